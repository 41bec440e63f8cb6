"""`mode:=fly` and `mode:=shadow`: a stored policy acts greedily, and nothing is learnt."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
from numpy.typing import NDArray

from ttql_agent.learning.agent import FixedAgent
from ttql_agent.runs.flights import FlightMeter, flight_summary
from ttql_agent.runs.folder import Row, create_run_folder, open_episode_log, write_summary
from ttql_agent.runs.loop import run_episodes
from ttql_agent.runs.progress import Progress
from ttql_agent.runs.stored_policy import stored_policy
from ttql_agent.runs.watcher import Watcher, unwatched
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.actions import describe_action
from ttql_ros.stopping import StopRequest


def run_policy(
    settings: DroneSettings,
    stop: StopRequest,
    env: gymnasium.Env[Any, Any],
    watch: Watcher = unwatched,
) -> Path:
    with closing(PolicyRun(settings)) as run:
        run.fly(env, stop, watch)
    return run.folder


class PolicyRun:
    def __init__(self, settings: DroneSettings) -> None:
        assert settings.policy
        self._settings = settings
        self._q = stored_policy(settings.policy, settings)
        self.folder = create_run_folder(settings.out, settings.mode, settings)
        self._progress = Progress(settings.mode, settings.steps)
        self._rows: list[Row] = []
        self._completed = False

    def fly(self, env: gymnasium.Env[Any, Any], stop: StopRequest, watch: Watcher) -> None:
        def on_step() -> None:
            self._progress.advance()
            watch(self)

        settings, meter, agent = self._settings, FlightMeter(env), FixedAgent(self._act)
        with open_episode_log(self.folder) as log:
            self._rows = log.rows
            for episode in run_episodes(
                meter, agent, settings.seed, stop, settings.steps, settings.episodes, on_step
            ):
                log.add({**episode._asdict(), **meter.columns()})
        self._completed = True

    def _act(self, observation: Any) -> int:
        action = self._q.best_action(observation)
        if self._settings.mode == "shadow":
            print(f"would fly {describe_action(action, self._settings)}", flush=True)
        return action

    def values(self, observation: Any) -> NDArray[Any]:
        return self._q.values(observation)

    def figures(self) -> Mapping[str, float]:
        return {}

    def save(self) -> Path:
        """There is no checkpoint to write, only the summary of the flights that have ended."""
        summary = flight_summary(self._rows) | {
            "policy": str(self._settings.policy),
            "wall_s": self._progress.elapsed_s,
            "steps_per_s": self._progress.rate,
            "completed": self._completed,
        }
        write_summary(self.folder, summary)
        return self.folder

    def close(self) -> None:
        self._progress.close()
        self.save()
        summary = flight_summary(self._rows)
        print(
            f"{summary['steps']:,} steps and {summary['crashes']:,} crashes, with "
            f"{summary['mean_safe_flight_m']:.1f} m a flight: {self.folder}",
            flush=True,
        )
