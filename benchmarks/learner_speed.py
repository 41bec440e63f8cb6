"""Steps per second beside Stable-Baselines3's DQN with the same layers, schedule and environment.

    ./run python benchmarks/learner_speed.py [fast] [paper] [name:=value ...]

All sides act greedily, have the same threads, and take turns. Our sides do all that their preset
asks, so in `fast` they also mirror frames and take double targets, which the peer doesn't. The last
column sets a side's multiplications in torch against a large float32 product on those threads.
"""

import statistics
import sys
from collections.abc import Callable

import torch
from peer_learner import same_dqn
from stopwatch import seconds
from torch.utils.flop_counter import FlopCounterMode

from ttql_agent.learning.compute import set_up_compute
from ttql_agent.learning.deep_agent import DeepAgent
from ttql_agent.runs.checkpoint import stored_weights
from ttql_agent.runs.loop import Position, run_episodes
from ttql_agent.runs.source import shipped_source
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_agent.task.actions import ACTION_GRID
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.stopping import StopRequest

TURNS = 5
STEPS_IN_A_TURN = {"fast": 2_000, "paper": 64}
GREEDY = {"epsilon_start": 0, "epsilon_end": 0, "map": "gallery", "seed": 41, "device": "cpu"}
SAME_SCHEDULE = {"trusted_interval_factor": 1}

Turn = Callable[[int], object]


def ours(settings: DroneSettings) -> Turn:
    def agent(weights: dict[str, torch.Tensor] | None) -> DeepAgent:
        shape, compute = settings.frame_shape, set_up_compute(settings)
        return DeepAgent(settings, compute, shape, ACTION_GRID, settings.steps, 0, weights)

    source = shipped_source(settings) if settings.uses_source else None
    # Where no source ships, random weights take as long as any.
    learner = agent(stored_weights(source) if source else None)
    env, at = DroneEnv(settings), Position()

    def turn(steps: int) -> None:
        at.ended = True
        budget = at.total_steps + steps
        list(run_episodes(env, learner, settings.seed, StopRequest(), budget, position=at))

    return turn


def theirs(settings: DroneSettings) -> Turn:
    model = same_dqn(settings)
    return lambda steps: model.learn(steps, reset_num_timesteps=False)


def compare(preset: str, given: dict[str, str]) -> None:
    steps = STEPS_IN_A_TURN[preset]
    # A long warm-up, so that batches seldom meet a frame twice, as in the middle of a real run.
    shared = {**GREEDY, **SAME_SCHEDULE, "preset": preset, "warmup_steps": 1_000, **given}
    plain = resolve(DroneSettings, {**shared, "transfer": "none"})
    sides = {"no transfer": ours(plain), "TTQL": ours(resolve(DroneSettings, shared))}
    sides["Stable-Baselines3"] = theirs(plain)
    for turn in sides.values():
        turn(plain.warmup_steps + steps)
    turns = [
        [seconds(lambda turn=turn: turn(steps)) for turn in sides.values()] for _ in range(TURNS)
    ]
    square = torch.rand(2048, 2048)
    peak = 2 * 2048**3 / min(seconds(lambda: square @ square) for _ in range(5))
    compute = set_up_compute(plain)
    print(f"\n{preset}: {compute.threads} threads, {compute.precision}, {peak / 1e9:.0f} GFLOP/s")
    print(f"{'':18}{'steps/s':>9}{'ahead':>8}{'range':>15}{'of the peak':>13}")
    for number, (name, turn) in enumerate(sides.items()):
        rate = steps / statistics.median(each[number] for each in turns)
        ratios = [each[-1] / each[number] for each in turns]
        with FlopCounterMode(display=False) as counter:
            turn(counted := 2 * plain.train_interval)
        share = counter.get_total_flops() / counted * rate / peak
        print(
            f"{name:18}{rate:9,.1f}{statistics.median(ratios):7.2f}×"
            f"{f'{min(ratios):.2f} to {max(ratios):.2f}':>15}" + (f"{share:13.0%}" if share else "")
        )


def main(arguments: tuple[str, ...] = ()) -> None:
    given = parse_assignments(each for each in arguments if each not in STEPS_IN_A_TURN)
    for preset in [each for each in arguments if each in STEPS_IN_A_TURN] or STEPS_IN_A_TURN:
        compare(preset, given)


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
