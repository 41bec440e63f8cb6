"""Trials of a gridworld problem: each learns a source of its own, then the target."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numba
import numpy as np
import psutil
from numpy.typing import NDArray

from gridworld_sim.grid import ACTIONS, Grid
from ttql_agent.learning.tabular import Learner, Table
from ttql_agent.learning.tabular_agent import TabularAgent, learnt_arrays, new_learner
from ttql_agent.runs.grid_loop import COLUMNS, EPISODE, episode_records, run_compiled_episodes
from ttql_agent.runs.grid_problem import Problem, SourceTask
from ttql_agent.runs.loop import run_episodes
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_ros.seeding import keyed_generator
from ttql_ros.stopping import StopRequest

# About a tenth of a second: compiled code can't see a stop request.
_STEPS_BETWEEN_CHECKS = 2_000_000
# Only a few trials run ahead of the reader, since each holds its tables.
_TRIALS_PER_THREAD = 2
_BYTES_PER_CELL = 512
# Copying a cell's tables takes about as long as a step.
_STEPS_PER_COPIED_CELL = 200
_WAIT_S = 0.1
_SOURCE = "source_"

Arrays = dict[str, NDArray[Any]]
Kept = dict[int, Arrays]
"""For trials under way, by number: the state at the end of a recent episode."""


def under(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    """Return the arrays whose names begin with the prefix, without it."""
    return {name[len(prefix) :]: array for name, array in arrays.items() if name.startswith(prefix)}


def prefixed(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


class _AtEpisode(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Begins the given episode of a seed, and not its first."""

    episode = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self.env.reset(seed=seed, options={"episode": self.episode})


class _Halt(StopRequest):
    """The run's stop request, which the reader of the trials can also make by leaving."""

    def __init__(self, stop: StopRequest) -> None:
        super().__init__()
        self._stop, self.abandoned = stop, False

    def __bool__(self) -> bool:
        return self.abandoned or bool(self._stop)


@dataclass
class Trial:
    """A learner on one task. It is filled as it runs, so a stopped trial keeps its episodes."""

    settings: GridworldSettings
    grid: Grid
    seed: int
    learner: Learner
    source: "Trial | None" = None
    keep: Callable[[Arrays], object] = lambda state: None
    """Given the state between episodes: now and then, and before a stop."""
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

    @property
    def finished(self) -> bool:
        return self.done == self.settings.episodes

    def state(self) -> Arrays:
        """Return what `restore` needs, between episodes. Running on doesn't change it."""
        state = prefixed(_SOURCE, self.source.state()) if self.source else {}
        if self.done:
            for name, array in learnt_arrays(self.learner).items():
                state[name] = array if self.finished else array.copy()
            state |= {name: self.episodes[name] for name in COLUMNS}
            state |= {"first_rates": self.first_rates, "last_rates": self.last_rates}
        return state

    def restore(self, state: Arrays) -> None:
        """Take up this task's part of a state, if it had begun."""
        if "q" in state:
            for name, array in learnt_arrays(self.learner).items():
                array[:] = state[name]
            self.done = len(state["steps"])
            self.episodes[:] = episode_records(state)
            self.first_rates, self.last_rates = state["first_rates"], state["last_rates"]

    def run_compiled(self, stop: StopRequest) -> None:
        task, rates = self.settings.task(self.grid), np.empty(self.settings.episode_steps)
        steps_between_copies = _STEPS_PER_COPIED_CELL * self.grid.walls.size
        unkept_steps = 0
        while not self.finished and not stop:
            if unkept_steps >= max(steps_between_copies, _STEPS_BETWEEN_CHECKS):
                self.keep(self.state())
                unkept_steps = 0
            begun, budget = self.done, _STEPS_BETWEEN_CHECKS if self.done else 1
            self.done = run_compiled_episodes(
                task, self.learner, self.seed, self._episodes, self.done, budget, rates
            )
            steps = self._episodes["steps"][begun : self.done]
            self._keep_rates(rates[: steps[-1]])
            unkept_steps += steps.sum()
        if not self.finished:
            self.keep(self.state())

    def run_on(
        self,
        env: gymnasium.Env[Any, Any],
        stop: StopRequest,
        on_episode: Callable[[], object],
        on_step: Callable[[TabularAgent], object] = lambda agent: None,
    ) -> None:
        """An episode that is cut short doesn't count: a resumed run takes it again."""
        agent, task = TabularAgent(self.learner, self.seed, self.done), _AtEpisode(env)
        self.keep(self.state())
        while not self.finished:
            task.episode = self.done
            (episode,) = run_episodes(
                task, agent, self.seed, stop, episodes=1, on_step=lambda: on_step(agent)
            )
            # Summed in order, as the compiled loop does, so that the last digit agrees too.
            mean_tau = np.cumsum(agent.rates)[-1] / episode.steps if agent.rates else 0.0
            self._episodes[self.done] = episode.steps, episode.reward, mean_tau, agent.terminated
            self.done += 1
            self._keep_rates(np.array(agent.rates))
            self.keep(self.state())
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


def begin_trial(
    problem: Problem, number: int, stop: StopRequest, kept: Kept | None = None
) -> Trial:
    """Learn the trial's source, and return the trial on the target, yet to be run.

    It goes on from what `kept` has of it, and keeps its later states there.
    """
    settings, grid, states = problem.settings, problem.grid, {} if kept is None else kept
    source_seed, seed = keyed_generator("trial", settings.seed, number).integers(2**62, size=2)
    state = states.get(number, {})
    if problem.source:
        source = _source_trial(problem.source, int(source_seed))
        source.keep = lambda state: states.update({number: prefixed(_SOURCE, state)})
        source.restore(under(_SOURCE, state))
        source.run_compiled(stop)
        values = problem.source.mapping.apply(source.learner.q)
    else:
        source, values = None, _no_values(grid)
    learner = new_learner(settings, values, settings.episodes)
    trial = Trial(settings, grid, int(seed), learner, source, lambda s: states.update({number: s}))
    trial.restore(state)
    return trial


def kept_steps(kept: Kept) -> int:
    """Return the steps that these states hold, with those of their sources."""
    names = ("steps", f"{_SOURCE}steps")
    states = list(kept.values())
    return sum(int(state[name].sum()) for state in states for name in names if name in state)


def _no_values(grid: Grid) -> Table:
    return np.zeros(grid.successors.shape)


def _source_trial(task: SourceTask, seed: int) -> Trial:
    learner = new_learner(task.settings, _no_values(task.grid), task.settings.episodes)
    return Trial(task.settings, task.grid, seed, learner)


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


def run_trials(
    problem: Problem,
    stop: StopRequest,
    first: int = 0,
    kept: Kept | None = None,
    on_wait: Callable[[], object] = lambda: None,
) -> Generator[Trial, None, None]:
    """Yield the trials in order from `first`, run in this process on several threads.

    After a stop request it yields those that were under way, as far as they got. While a trial
    keeps the reader waiting, it calls `on_wait` on the reader's thread.
    """
    halt = _Halt(stop)

    def run(number: int) -> Trial:
        trial = begin_trial(problem, number, halt, kept)
        trial.run_compiled(halt)
        return trial

    threads = _thread_count(problem)
    numbers = iter(range(first, problem.settings.trials))
    running: deque[Future[Trial]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            while True:
                room = 0 if stop else _TRIALS_PER_THREAD * threads - len(running)
                running.extend(pool.submit(run, each) for each in itertools.islice(numbers, room))
                if not running:
                    return
                while not wait([running[0]], _WAIT_S).done:
                    on_wait()
                yield running.popleft().result()
        finally:
            halt.abandoned = True
