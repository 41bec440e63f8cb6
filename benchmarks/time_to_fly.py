"""Wall time until a policy flies 50 m and covers 40 m² on a new map, beside Stable-Baselines3.

    ./run python benchmarks/time_to_fly.py [MAP ...]

Each side is a new process with one thread, timed from its start. It stops now and then, off the
clock, for 30 greedy flights. The peer is DQN with its CnnPolicy, on frames of 64 × 36 since that
takes none smaller. It gets our capped reward and crash penalty, and was tuned on generated:0.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from statistics import fmean
from typing import Any

from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.layers import resolve
from ttql_ros.stopping import StopRequest

SAFE_FLIGHT_M, COVERAGE_M2, FLIGHTS = 50, 40, 30
MOST_STEPS = 100_000
PEER = {"learning_rate": 5e-4, "batch_size": 32, "train_freq": 4, "target_update_interval": 500}

# The steps so far, and the policy after them.
Stages = Iterator[tuple[int, Callable[[Any], int]]]


def ours(settings: DroneSettings) -> Stages:
    from ttql_agent.runs.loop import Position, run_episodes
    from ttql_agent.runs.source import shipped_source
    from ttql_agent.runs.training import new_agent
    from ttql_agent.task.actions import ACTION_GRID
    from ttql_agent.task.drone_env import DroneEnv

    source = shipped_source(settings) if settings.uses_source else None
    _, agent = new_agent(settings, settings.frame_shape, ACTION_GRID, source)
    env, at = DroneEnv(settings), Position()
    for steps in range(1_000, MOST_STEPS + 1, 1_000):
        at.ended = True
        list(run_episodes(env, agent, settings.seed, StopRequest(), steps, position=at))
        yield steps, agent.policy.best_action


def theirs(settings: DroneSettings, tuned: dict[str, Any] = PEER) -> Stages:
    import torch
    from gymnasium.wrappers import TransformReward
    from stable_baselines3 import DQN

    from ttql_agent.task.drone_env import DroneEnv

    def shaped(reward: Any) -> float:
        return min(reward, settings.reward_cap) - settings.crash_penalty * (reward < 0)

    torch.set_num_threads(1)
    model = DQN(
        "CnnPolicy",
        TransformReward(DroneEnv(settings), shaped),
        buffer_size=MOST_STEPS,
        learning_starts=200,
        gamma=settings.gamma,
        n_steps=settings.return_steps,
        exploration_initial_eps=0.1,
        exploration_final_eps=0.1,
        seed=settings.seed,
        device="cpu",
        **tuned,
    )
    for steps in range(1_000, MOST_STEPS + 1, 1_000):
        model.learn(1_000, reset_num_timesteps=False)
        yield steps, lambda seen: int(model.predict(seen, deterministic=True)[0])


def race(
    side: Callable[[DroneSettings], Stages], given: dict[str, Any], began_s: float
) -> tuple[float, int, bool]:
    """Return the seconds and the steps that it took, and whether it got there."""
    from ttql_agent.runs.evaluation import evaluation_defaults, fly

    settings = resolve(DroneSettings, given)
    flights = resolve(EvaluationSettings, {"episodes": FLIGHTS}, evaluation_defaults(settings))
    for steps, policy in side(settings):
        taken_s = time.time() - began_s
        with redirect_stderr(StringIO()):
            rows = fly(policy, flights, "", StopRequest())
        means = (fmean(row[name] or 0 for row in rows) for name in ("safe_flight_m", "coverage_m2"))
        if next(means) >= SAFE_FLIGHT_M and next(means) >= COVERAGE_M2:
            return taken_s, steps, True
        began_s = time.time() - taken_s
    return taken_s, steps, False


SIDES: dict[str, tuple[Callable[[DroneSettings], Stages], dict[str, Any]]] = {
    "Stable-Baselines3": (theirs, {"frame_width": 64, "frame_height": 36}),
    "from scratch": (ours, {"transfer": "none"}),
    "with transfer": (ours, {}),
}


def main(maps: list[str]) -> None:
    new_process = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    print(f"{'map':12}{'':18}{'seconds':>9}{'steps':>9}{'ahead':>8}")
    for name in maps:
        peer_s = 0.0
        for title, (side, given) in SIDES.items():
            with new_process() as process:
                task = process.submit(race, side, {**given, "map": name, "seed": 41}, time.time())
                taken_s, steps, reached = task.result()
            peer_s = peer_s or taken_s
            figures = f"{taken_s:9.1f}{steps:9,}{peer_s / taken_s:7.1f}×"
            print(f"{name:12}{title:18}{figures}{'' if reached else '  not reached'}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["techno", "warehouse", "gallery"])
