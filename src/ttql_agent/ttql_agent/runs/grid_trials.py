"""Trials of a gridworld problem: each learns a source of its own, then the target."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numba
import numpy as np
import psutil
from numpy.typing import NDArray

from gridworld_sim.grid import ACTIONS, Grid
from ttql_agent.learning.tabular import Learner, Table
from ttql_agent.learning.tabular_agent import TabularAgent, new_learner
from ttql_agent.runs.grid_loop import EPISODE, run_compiled_episodes
from ttql_agent.runs.grid_problem import Problem, SourceTask
from ttql_agent.runs.loop import run_episodes
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_ros.seeding import keyed_generator
from ttql_ros.stopping import StopRequest

# About a tenth of a second: compiled code can't see a stop request.
_STEPS_BETWEEN_CHECKS = 2_000_000
# Only a few trials run ahead of the reader, since each holds its tables.
_TRIALS_PER_THREAD = 2
_BYTES_PER_CELL = 256


@dataclass
class Trial:
    """A learner on one task. It is filled as it runs, so a stopped trial keeps its episodes."""

    settings: GridworldSettings
    grid: Grid
    seed: int
    learner: Learner
    source: "Trial | None" = None
    done: int = 0
    first_rates: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    last_rates: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """τ at each step of the first episode, and of the last."""

    def __post_init__(self) -> None:
        self._episodes = np.zeros(self.settings.episodes, EPISODE)

    @property
    def episodes(self) -> NDArray[np.void]:
        return self._episodes[: self.done]

    @property
    def total_steps(self) -> int:
        return int(self.episodes["steps"].sum())

    def run_compiled(self, stop: StopRequest) -> None:
        task, rates = self.settings.task(self.grid), np.empty(self.settings.episode_steps)
        while self.done < self.settings.episodes and not stop:
            budget = _STEPS_BETWEEN_CHECKS if self.done else 1
            self.done = run_compiled_episodes(
                task, self.learner, self.seed, self._episodes, self.done, budget, rates
            )
            self._keep_rates(rates[: self.episodes["steps"][-1]])

    def run_on(
        self, env: gymnasium.Env[Any, Any], stop: StopRequest, on_episode: Callable[[], object]
    ) -> None:
        agent = TabularAgent(self.learner, self.seed)
        for episode in run_episodes(env, agent, self.seed, stop, episodes=self.settings.episodes):
            # Summed in order, as the compiled loop does, so that the last digit agrees too.
            mean_tau = np.cumsum(agent.rates)[-1] / episode.steps if agent.rates else 0.0
            self._episodes[self.done] = episode.steps, episode.reward, mean_tau, agent.terminated
            self.done += 1
            self._keep_rates(np.array(agent.rates))
            on_episode()

    def _keep_rates(self, rates: NDArray[np.float64]) -> None:
        self.last_rates = rates.copy()
        if self.done == 1:
            self.first_rates = self.last_rates

    def final_path(self) -> list[int]:
        """Return the states that Q's best actions visit, without slip, up to the goal or a loop."""
        grid = self.grid
        state, goal = grid.state(grid.start), grid.state(grid.goal)
        path = {state: None}
        while state != goal:
            # Of tied actions the most taken, since the others' values may be stale optimism.
            action = np.lexsort((self.learner.counts[state], self.learner.q[state]))[-1]
            state = int(grid.successors[state, action])
            if state in path:
                break
            path[state] = None
        return list(path)

    def final_path_steps(self) -> int | None:
        """Return the length of the final path, or None if it doesn't reach the goal."""
        path = self.final_path()
        return len(path) - 1 if self.grid.cell(path[-1]) == self.grid.goal else None


def begin_trial(problem: Problem, number: int, stop: StopRequest) -> Trial:
    """Learn the trial's source, and return the trial on the target, yet to be run."""
    settings, grid = problem.settings, problem.grid
    source_seed, seed = keyed_generator("trial", settings.seed, number).integers(2**62, size=2)
    if problem.source:
        source = _learn_source(problem.source, int(source_seed), stop)
        values = problem.source.mapping.apply(source.learner.q)
    else:
        source, values = None, _no_values(grid)
    learner = new_learner(settings, values, settings.episodes)
    return Trial(settings, grid, int(seed), learner, source)


def _no_values(grid: Grid) -> Table:
    return np.zeros(grid.successors.shape)


def _learn_source(task: SourceTask, seed: int, stop: StopRequest) -> Trial:
    learner = new_learner(task.settings, _no_values(task.grid), task.settings.episodes)
    trial = Trial(task.settings, task.grid, seed, learner)
    trial.run_compiled(stop)
    return trial


def compile_loop(problem: Problem) -> None:
    """Compile the loop or load it from the cache, so that no trial's time includes that."""
    learner = new_learner(problem.settings, np.zeros((0, len(ACTIONS))), 1)
    task = problem.settings.task(problem.grid)
    run_compiled_episodes(task, learner, 0, np.zeros(0, EPISODE), 0, 0, np.empty(0))


def _thread_count(problem: Problem) -> int:
    """Return the threads asked for, or fewer if the tables of large maps wouldn't fit."""
    cells = problem.grid.walls.size + (problem.source.grid.walls.size if problem.source else 0)
    fitting = psutil.virtual_memory().available // (_TRIALS_PER_THREAD * _BYTES_PER_CELL * cells)
    cores = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return max(min(problem.settings.threads or cores, fitting), 1)


def run_trials(problem: Problem, stop: StopRequest) -> Iterator[Trial]:
    """Yield the trials in order, run in this process on several threads.

    After a stop request it yields those that were under way, as far as they got.
    """

    def run(number: int) -> Trial:
        trial = begin_trial(problem, number, stop)
        trial.run_compiled(stop)
        return trial

    threads = _thread_count(problem)
    numbers = iter(range(problem.settings.trials))
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Trial]] = deque()
        while True:
            room = 0 if stop else _TRIALS_PER_THREAD * threads - len(running)
            running.extend(pool.submit(run, number) for number in itertools.islice(numbers, room))
            if not running:
                return
            yield running.popleft().result()
