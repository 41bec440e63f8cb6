"""A deep agent learning on an environment, with the log and the checkpoints of its run folder."""

import functools
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import gymnasium
from numpy.typing import NDArray

from ttql_agent.learning.compute import set_up_compute
from ttql_agent.learning.deep_agent import DeepAgent, Diverged, Totals
from ttql_agent.runs.checkpoint import POLICY_PARTS, copy_stored, save_checkpoint, stored_weights
from ttql_agent.runs.folder import Row, open_episode_log
from ttql_agent.runs.loop import Position, run_episodes
from ttql_agent.runs.progress import Progress
from ttql_agent.runs.watcher import Watcher, unwatched
from ttql_agent.settings.run import DeepRunSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest

SettingsT = TypeVar("SettingsT", bound=DeepRunSettings)


def new_agent(
    settings: SettingsT,
    picture_shape: tuple[int, ...],
    action_grid: tuple[int, ...],
    source: Path | None,
) -> tuple[SettingsT, DeepAgent]:
    """Return the settings with every `auto` decided, and their agent."""
    compute = set_up_compute(settings)
    settings = settings.replace(**compute._asdict())
    weights = stored_weights(source) if source else None
    return settings, DeepAgent(
        settings, compute, picture_shape, action_grid, settings.steps, settings.seed, weights
    )


class Training:
    """`facts` go into the checkpoint, and name its `job`. `columns` describes the current episode.

    Unless it is `resumable`, its checkpoint holds only the policy.
    """

    def __init__(
        self,
        settings: DeepRunSettings,
        agent: DeepAgent,
        folder: Path,
        facts: Mapping[str, object],
        columns: Callable[[], Row] = dict,
        resumable: bool = True,
    ) -> None:
        self.agent, self.folder = agent, folder
        self._settings, self._facts, self._columns = settings, facts, columns
        self._resumable = resumable
        self.rows: list[Row] = []
        self._position, self._episode_began = Position(), Totals()
        self._figures_read, self._figures = Totals(), dict[str, float]()
        self._saved_steps, self._began_s, self.steps_per_s = 0, time.perf_counter(), 0.0
        self.completed = False

    def restore(self, progress: Mapping[str, Any], repeatable: bool) -> None:
        """Go on from the checkpoint. Only a `repeatable` environment takes up its last episode."""
        self.agent.restore(progress["agent"], functools.partial(copy_stored, self.folder))
        self.rows, self._position = progress["rows"], Position(**progress["position"])
        at = self._position
        self._saved_steps, self.steps_per_s = at.total_steps, progress["steps_per_s"]
        self._began_s -= progress["wall_s"]
        if repeatable and not at.ended:
            self._episode_began = Totals(**progress["episode_began"])
            del self.rows[at.episode :]
        else:
            self._episode_began = replace(self.agent.totals)
            at.episode, at.ended = len(self.rows) - 1, True

    def run(
        self,
        env: gymnasium.Env[Any, Any],
        title: str,
        stop: StopRequest,
        watch: Watcher = unwatched,
    ) -> None:
        """Learn, and leave a checkpoint however that ends, unless the weights are ruined."""
        settings, at = self._settings, self._position
        left = max(settings.steps - at.total_steps, 1)
        untimed = max(settings.warmup_steps - at.total_steps, 0)
        with (
            open_episode_log(self.folder, self.rows) as log,
            closing(Progress(title, left, untimed=untimed)) as progress,
        ):

            def on_step() -> None:
                progress.advance()
                self.steps_per_s = progress.rate
                if at.total_steps % settings.checkpoint_every == 0 and self._resumable:
                    self.save()
                watch(self)

            self.rows, budget = log.rows, (settings.steps, settings.episodes)
            crashes = sum(bool(row.get("crashed")) for row in self.rows)
            try:
                for _ in run_episodes(env, self.agent, settings.seed, stop, *budget, on_step, at):
                    log.add(row := self._row())
                    if at.ended:
                        self._episode_began = replace(self.agent.totals)
                    if row.get("crashed"):
                        progress.note(f"{(crashes := crashes + 1)} crashes")
            except (Stopped, TtqlError) as error:
                if not isinstance(error, Diverged):
                    self.save()
                raise
            self.save()
            self.completed = True

    def summary(self) -> dict[str, Any]:
        totals = self.agent.totals
        return {
            "completed": self.completed,
            "updates": totals.updates,
            "transfer_share": totals.transfer / max(totals.updates, 1),
            "steps_per_s": self.steps_per_s,
            "wall_s": time.perf_counter() - self._began_s,
        }

    def values(self, observation: Any) -> NDArray[Any]:
        return self.agent.policy.values(observation)

    def figures(self) -> Mapping[str, float]:
        means, self._figures_read = self._means(self._figures_read), replace(self.agent.totals)
        del means["updates"]
        self._figures |= {name: mean for name, mean in means.items() if mean is not None}
        return self._figures

    def save(self) -> Path:
        at, (agent, tensors) = self._position, self.agent.state()
        if at.total_steps == self._saved_steps:
            return self.folder
        if not all(each.isfinite().all() for each in self.agent.main.network.parameters()):
            raise Diverged(f"the weights overflowed at step {at.total_steps}. Lower learning_rate.")
        unlogged = [self._row()] if at.steps and len(self.rows) == at.episode else []
        progress = self.summary() | {
            "agent": agent,
            "position": asdict(at),
            "episode_began": asdict(self._episode_began),
            "rows": self.rows + unlogged,
        }
        if not self._resumable:
            tensors = {
                name: each for name, each in tensors.items() if name.startswith(POLICY_PARTS)
            }
        facts = {**self._facts, "steps": at.total_steps, "tau": self.agent.policy.tau}
        save_checkpoint(
            self.folder, facts, self._settings, tensors, progress if self._resumable else None
        )
        self._saved_steps = at.total_steps
        return self.folder

    def _row(self) -> Row:
        episode = self._position.as_episode()._asdict()
        return {**episode, **self._columns(), **self._means(self._episode_began)}

    def _means(self, since: Totals) -> dict[str, float | None]:
        """Return the learner's means from then until now."""
        totals = self.agent.totals
        steps, updates = totals.steps - since.steps, totals.updates - since.updates
        return {
            "exploration": (totals.exploration - since.exploration) / steps if steps else None,
            "tau": (totals.tau - since.tau) / steps if steps and self._settings.trusts else None,
            "updates": updates,
            "loss": (totals.loss - since.loss) / updates if updates else None,
            "transfer_share": (totals.transfer - since.transfer) / updates if updates else None,
        }
