"""Steps per second of the compiled gridworld loop, against a plain Python loop, on one thread.

    ./run python benchmarks/tabular_speed.py [name:=value ...]

Both learn the same trials: a source, then the target with the asymmetric rate. They take turns,
and each is timed by the processor time that it used.
"""

import math
import random
import statistics
import sys
import time
from collections.abc import Callable

from ttql_agent.runs.grid_problem import Problem, load_problem
from ttql_agent.runs.grid_trials import compile_loop, run_trials
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_ros.stopping import StopRequest

ROUNDS = 7
PLAIN_TRIALS = 2
Table = list[list[float]]


def plain_learning(
    problem: Problem, source: Table | None, draw: Callable[[], float]
) -> tuple[Table, int]:
    """The same method as one would write it for speed without numba: lists, locals, unrolled."""
    settings, grid = problem.settings, problem.grid
    successors, start, goal = (
        grid.successors.tolist(),
        grid.state(grid.start),
        grid.state(grid.goal),
    )
    alpha, gamma, coldness = settings.learning_rate, settings.gamma, 1 / settings.temperature
    rise, fall, gain, limit = settings.d1, settings.d2, settings.gain, settings.episode_steps
    prize, penalty, exp = settings.goal_reward, settings.penalty, math.exp
    q = [[0.0] * 4 for _ in successors]
    sigma, tau, total = 0.0, 0.5, 0
    for _ in range(settings.episodes):
        state, steps = start, 0
        while state != goal and steps < limit:
            up, down, right, left = own = q[state]
            if source:
                advice = source[state]
                up, down = up + tau * advice[0], down + tau * advice[1]
                right, left = right + tau * advice[2], left + tau * advice[3]
            best = max(up, down, right, left)
            first = exp((up - best) * coldness)
            second = first + exp((down - best) * coldness)
            third = second + exp((right - best) * coldness)
            drawn = draw() * (third + exp((left - best) * coldness))
            action = 0 if drawn < first else 1 if drawn < second else 2 if drawn < third else 3
            successor = successors[state][action]
            reward = prize if successor == goal else -penalty if successor == state else 0.0
            own[action] += alpha * (reward + gamma * max(q[successor]) - own[action])
            if source:
                sigma = min(sigma + rise, 1.0) if successor != state else max(sigma - fall, -1.0)
                tau = 1 / (1 + exp(-gain * sigma))
            state, steps = successor, steps + 1
        total += steps
    return q, total


def plain_trials(problem: Problem, seed: int) -> tuple[int, float]:
    """Return all the steps, and the mean of the target's."""
    assert problem.source
    source_problem = Problem(problem.source.settings, problem.source.grid, None)
    draw, source_steps, target_steps = random.Random(seed).random, 0, 0
    for _ in range(PLAIN_TRIALS):
        source, steps = plain_learning(source_problem, None, draw)
        source_steps += steps
        target_steps += plain_learning(problem, source, draw)[1]
    return source_steps + target_steps, target_steps / PLAIN_TRIALS


def compiled_trials(problem: Problem, seed: int) -> tuple[int, float]:
    problem = Problem(problem.settings.replace(seed=seed), problem.grid, problem.source)
    source_steps = target_steps = 0
    for trial in run_trials(problem, StopRequest()):
        source_steps += trial.source.total_steps if trial.source else 0
        target_steps += trial.total_steps
    return source_steps + target_steps, target_steps / problem.settings.trials


def main() -> None:
    defaults = {"map": "severe", "trials": 40}
    given = parse_assignments(sys.argv[1:]) | {"transfer": "asymmetric", "threads": "1"}
    problem = load_problem(resolve(GridworldSettings, given, defaults))
    compile_loop(problem)
    loops = {"plain Python": plain_trials, "compiled": compiled_trials}
    rates: dict[str, list[float]] = {name: [] for name in loops}
    totals: dict[str, list[float]] = {name: [] for name in loops}
    for seed in range(ROUNDS):
        for name, loop in loops.items():
            began = time.process_time()
            steps, target_steps = loop(problem, seed)
            rates[name].append(steps / (time.process_time() - began))
            totals[name].append(target_steps)
    for name in loops:
        print(
            f"{name:13} {statistics.median(rates[name]) / 1e6:6.2f} million steps/s; "
            f"a trial took {statistics.mean(totals[name]):,.0f} steps on the target"
        )
    ratios = [fast / slow for slow, fast in zip(*rates.values(), strict=True)]
    spread = f"{min(ratios):.1f} to {max(ratios):.1f} in {ROUNDS} rounds"
    print(f"ratio {statistics.median(ratios):.1f} ({spread})")


if __name__ == "__main__":
    main()
