"""`mode:=fly` and `mode:=shadow`: a stored policy acts greedily, and nothing is learnt."""

from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium

from ttql_agent.learning.agent import FixedAgent
from ttql_agent.runs.checkpoint import stored_policy
from ttql_agent.runs.flights import FlightMeter, flight_summary
from ttql_agent.runs.folder import create_run_folder, open_episode_log, write_summary
from ttql_agent.runs.loop import run_episodes
from ttql_agent.runs.progress import Progress
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.actions import describe_action
from ttql_ros.stopping import StopRequest


def run_policy(settings: DroneSettings, stop: StopRequest, env: gymnasium.Env[Any, Any]) -> Path:
    assert settings.policy
    greedy = stored_policy(settings.policy, settings)

    def shown(observation: Any) -> int:
        action = greedy(observation)
        print(f"would fly {describe_action(action, settings)}", flush=True)
        return action

    agent = FixedAgent(shown if settings.mode == "shadow" else greedy)
    folder, completed = create_run_folder(settings.out, settings.mode, settings), False
    meter = FlightMeter(env)
    with (
        open_episode_log(folder) as log,
        closing(Progress(settings.mode, settings.steps)) as progress,
    ):
        try:
            for episode in run_episodes(
                meter,
                agent,
                settings.seed,
                stop,
                settings.steps,
                settings.episodes,
                progress.advance,
            ):
                log.add({**episode._asdict(), **meter.columns()})
            completed = True
        finally:
            summary = flight_summary(log.rows) | {"policy": str(settings.policy)}
            summary |= {"wall_s": progress.elapsed_s, "steps_per_s": progress.rate}
            write_summary(folder, summary | {"completed": completed})
            print(
                f"{summary['steps']:,} steps and {summary['crashes']:,} crashes, with "
                f"{summary['mean_safe_flight_m']:.1f} m a flight: {folder}",
                flush=True,
            )
    return folder
