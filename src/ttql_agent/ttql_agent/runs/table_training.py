"""The tabular agent learning on any environment, with the log and checkpoints of its run folder."""

import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray

from ttql_agent.learning.tabular import Table
from ttql_agent.learning.tabular_agent import TabularAgent, learnt_arrays, new_learner
from ttql_agent.runs.checkpoint import copy_stored, save_checkpoint
from ttql_agent.runs.folder import Row, open_episode_log
from ttql_agent.runs.loop import Position, run_episodes
from ttql_agent.runs.progress import Progress
from ttql_agent.settings.gym import TabularGymSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest


def source_table(source: Path | None, shape: tuple[int, ...]) -> Table:
    table = np.zeros(shape)
    if source:
        copy_stored(source, "q", torch.from_numpy(table))
    return table


class TableTraining:
    """Checkpoints fall between episodes, and a stop ends the episode that it cuts short."""

    def __init__(
        self, settings: TabularGymSettings, source: Table, folder: Path, facts: Mapping[str, object]
    ) -> None:
        self._settings, self._folder, self._facts = settings, folder, facts
        self._learner = new_learner(settings, source, settings.episodes)
        arrays = {**learnt_arrays(self._learner), "source": source}
        self._tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        self._agent, self._position = TabularAgent(self._learner, settings.seed), Position()
        self.rows: list[Row] = []
        self._began_s, self._completed = time.perf_counter(), False

    def restore(self, progress: Mapping[str, Any], repeatable: bool) -> None:
        for name, tensor in self._tensors.items():
            copy_stored(self._folder, name, tensor)
        self.rows = progress["rows"]
        self._position = Position(progress["steps"], len(self.rows) - 1)
        self._agent = TabularAgent(self._learner, self._settings.seed, len(self.rows))
        self._began_s -= progress["wall_s"]

    def run(self, env: gymnasium.Env[Any, Any], title: str, stop: StopRequest) -> None:
        settings, at = self._settings, self._position
        left, saved_steps = max(settings.episodes - len(self.rows), 1), at.total_steps
        with (
            open_episode_log(self._folder, self.rows) as log,
            closing(Progress(title, left, "episode")) as progress,
        ):
            self.rows = log.rows
            try:
                for episode in run_episodes(
                    env, self._agent, settings.seed, stop, episodes=settings.episodes, position=at
                ):
                    log.add({**episode._asdict(), **self._agent.figures()})
                    progress.advance()
                    # A checkpoint holds every row, so a long run spaces them out.
                    if at.total_steps - saved_steps >= max(settings.checkpoint_every, at.episode):
                        self._save()
                        saved_steps = at.total_steps
            except (Stopped, TtqlError):
                self._save()
                raise
            self._completed = True
            self._save()

    def summary(self) -> dict[str, Any]:
        wall_s = time.perf_counter() - self._began_s
        steps_per_s = self._position.total_steps / wall_s
        return {"completed": self._completed, "steps_per_s": steps_per_s, "wall_s": wall_s}

    def values(self, observation: int) -> NDArray[np.float64]:
        return self._agent.values(observation)

    def _save(self) -> None:
        steps = self._position.total_steps
        progress = self.summary() | {"rows": self.rows, "steps": steps}
        facts = {**self._facts, "steps": steps}
        save_checkpoint(self._folder, facts, self._settings, self._tensors, progress)
