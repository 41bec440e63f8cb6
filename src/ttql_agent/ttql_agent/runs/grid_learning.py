"""Learning a gridworld run's trials, with their rows and checkpoints written on the way."""

import csv
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.tabular_agent import TabularAgent
from ttql_agent.runs.folder import EPISODES
from ttql_agent.runs.grid_checkpoint import load_checkpoint, save_checkpoint
from ttql_agent.runs.grid_loop import COLUMNS
from ttql_agent.runs.grid_problem import Problem
from ttql_agent.runs.grid_trials import Trial, begin_trial, kept_steps, run_trials
from ttql_agent.runs.progress import Progress
from ttql_agent.runs.watcher import Watcher
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest

# The compiled loop takes checkpoint_every steps in far less time than a disk needs for a file.
_RUN_TIME_PER_CHECKPOINT_TIME = 200


class GridLearning:
    """Goes on from the folder's checkpoint, if it has one. It is the `LiveRun` of a watcher."""

    def __init__(self, folder: Path, problem: Problem) -> None:
        self._folder, self._problem = folder, problem
        self.results, self._kept, earlier_s = load_checkpoint(folder, problem)
        self._began = time.perf_counter() - earlier_s
        self._saved_steps, self._rest_until = self._steps(), 0.0
        self._cut_short: list[Trial] = []
        """The first unfinished trial, and those after it."""
        self._written = 0
        """Episodes of the leading trial that have their rows."""

    @property
    def wall_s(self) -> float:
        return time.perf_counter() - self._began

    def learn(self, stop: StopRequest, env: gymnasium.Env[Any, Any] | None, watch: Watcher) -> None:
        """Learn to the end or to a stop. Either way `results` then counts every row."""
        settings = self._problem.settings
        left = (settings.trials - len(self.results.finished)) * settings.episodes
        with (
            (self._folder / EPISODES).open("w", newline="") as self._file,
            closing(Progress(f"learning {Path(settings.map).stem}", left, "episode")) as progress,
        ):
            self._progress, self._writer = progress, csv.writer(self._file, lineterminator="\n")
            self._writer.writerow(["trial", "episode", *COLUMNS])
            for number, episodes in enumerate(self.results.finished):
                self._write_rows(number, episodes)
            try:
                self._follow(self._trials_on(env, stop, watch) if env else self._trials(stop), env)
            except (Stopped, TtqlError):
                self._conclude()
                raise
            self._conclude()
        if len(self.results.finished) < settings.trials:
            raise Stopped

    def values(self, observation: Any) -> NDArray[Any]:
        return self._agent.values(observation)

    def figures(self) -> Mapping[str, float]:
        return self._agent.figures()

    def save(self) -> Path:
        """The checkpoint ends with the last whole episode."""
        began, self._saved_steps = time.perf_counter(), self._steps()
        save_checkpoint(self._folder, self.results, self._kept, self.wall_s)
        now = time.perf_counter()
        self._rest_until = now + _RUN_TIME_PER_CHECKPOINT_TIME * (now - began)
        return self._folder

    def _trials(self, stop: StopRequest) -> Generator[Trial, None, None]:
        first = len(self.results.finished)
        return run_trials(self._problem, stop, first, self._kept, self._save_if_rested)

    def _trials_on(
        self, env: gymnasium.Env[Any, Any], stop: StopRequest, watch: Watcher
    ) -> Generator[Trial, None, None]:
        """Yield the trials, with each target learnt on `env`. The last may have been cut short."""

        def on_step(agent: TabularAgent) -> None:
            self._agent = agent
            watch(self)

        def on_episode() -> None:
            self._log(trial)
            self._save_if_due()

        for number in range(len(self.results.finished), self._problem.settings.trials):
            trial = begin_trial(self._problem, number, stop, self._kept)
            try:
                stop.check()
                trial.run_on(env, stop, on_episode, on_step)
            except (Stopped, TtqlError):
                yield trial
                raise
            yield trial

    def _follow(
        self, trials: Generator[Trial, None, None], env: gymnasium.Env[Any, Any] | None
    ) -> None:
        with closing(trials):
            for number, trial in enumerate(trials, len(self.results.finished)):
                if trial.finished and not self._cut_short:
                    self._log(trial)
                    self._written = 0
                    self.results.add(trial)
                    self._kept.pop(number, None)
                    if not env:
                        self._save_if_rested()
                else:
                    self._cut_short.append(trial)
                    if trial.finished:
                        self._kept[number] = trial.state()

    def _conclude(self) -> None:
        self.save()
        for number, trial in enumerate(self._cut_short, len(self.results.finished)):
            self._write_rows(number, trial.episodes, self._written)
            self._written = 0
            self.results.add(trial)

    def _log(self, leading: Trial) -> None:
        self._write_rows(len(self.results.finished), leading.episodes, self._written)
        self._file.flush()
        self._progress.advance(leading.done - self._written)
        self._written = leading.done

    def _write_rows(self, number: int, episodes: NDArray[np.void], first: int = 0) -> None:
        rows = enumerate(episodes[first:].tolist(), first)
        self._writer.writerows((number, episode, *row) for episode, row in rows)

    def _steps(self) -> int:
        return self.results.steps + self.results.source_steps + kept_steps(self._kept)

    def _save_if_due(self) -> None:
        if self._steps() - self._saved_steps >= self._problem.settings.checkpoint_every:
            self.save()

    def _save_if_rested(self) -> None:
        if time.perf_counter() >= self._rest_until:
            self._save_if_due()
