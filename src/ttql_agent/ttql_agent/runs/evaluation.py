"""Greedy flights from seeded random starts."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from ttql_agent.learning.agent import FixedAgent
from ttql_agent.runs.flights import FlightMeter, flight_summary
from ttql_agent.runs.folder import Row
from ttql_agent.runs.loop import run_episodes
from ttql_agent.runs.progress import Progress
from ttql_agent.settings.drone import EVALUATION_STEPS, DroneSettings, EvaluationSettings
from ttql_agent.task.actions import ACTIONS
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.seeding import keyed_generator
from ttql_ros.stopping import StopRequest

Policy = Callable[[Any], int]

# Training seeds are below this, so no evaluation flight repeats a training episode.
_SEED_OFFSET = 2**32


def evaluation_defaults(learnt: DroneSettings | None) -> dict[str, Any]:
    """Return the run's own task, flown as every evaluation is, so that figures compare."""
    own = learnt.values_of(EvaluationSettings) if learnt else {}
    for name in ("seed", "episodes", "out", "device", "precision", "threads"):
        own.pop(name, None)
    if learnt and learnt.is_real:  # Evaluation never flies a real drone.
        del own["backend"]
    # A file of poses is what random starts are drawn from.
    starts = learnt.starts if learnt and learnt.poses_file else "random"
    return own | {"starts": starts, "episode_steps": EVALUATION_STEPS}


def random_policy(seed: int) -> Policy:
    generator = keyed_generator("random policy", seed)
    return lambda _: int(generator.integers(ACTIONS))


def fly(
    policy: Policy,
    settings: EvaluationSettings,
    title: str,
    stop: StopRequest,
    drone: DroneEnv | None = None,
) -> list[Row]:
    """Return a row for each flight. Another takes the place of one that is interrupted."""
    rows: list[Row] = []
    with (
        FlightMeter(drone or DroneEnv(settings, stop=stop)) as env,
        closing(Progress(title, settings.episodes, "flight")) as progress,
    ):
        seed = settings.seed + _SEED_OFFSET
        flights = run_episodes(env, FixedAgent(policy), seed, stop)
        while len(rows) < settings.episodes:
            row = {**next(flights)._asdict(), **env.columns()}
            if not row["interrupted"]:
                rows.append(row)
                progress.advance()
    return rows


def evaluation_summary(rows: list[Row]) -> dict[str, Any]:
    capped = sum(not row["crashed"] for row in rows)
    return flight_summary(rows) | {"capped_share": capped / len(rows)}


def evaluation_table(summaries: Mapping[str, Mapping[str, Any]]) -> str:
    width = max(map(len, summaries))
    lines = [f"{'':{width}}  safe flight     median   coverage  capped"]
    lines += [
        f"{name:{width}}  {each['mean_safe_flight_m']:9.1f} m {each['median_safe_flight_m']:8.1f} m"
        f" {each['mean_coverage_m2']:7.1f} m² {each['capped_share']:7.0%}"
        for name, each in summaries.items()
    ]
    return "\n".join(lines)
