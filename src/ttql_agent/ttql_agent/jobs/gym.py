"""`ttql train deep` and `ttql train tabular`: either agent on any Gymnasium environment."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ttql_agent.runs.folder import REPORT
from ttql_agent.settings.gym import DeepGymSettings, TabularGymSettings
from ttql_ros.stopping import StopRequest


@dataclass
class GymJob:
    summary: str
    settings: type[Any]

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        return {} if chosen.get("source") else {"transfer": "none"}

    def run(self, settings: Any, stop: StopRequest) -> Path:
        from ttql_agent.runs.gym_run import run_gym
        from ttql_agent.task.foreign_env import make_env

        with closing(make_env(settings)) as env:
            folder, summary, _ = run_gym(settings, env, stop)
        print(
            f"Learnt {settings.env} in {summary['steps']:,} steps. The last tenth of the "
            f"{summary['episodes']:,} episodes earned {summary['final_reward']:.4g} each.",
            f"Plot: {folder / REPORT}",
            sep="\n",
        )
        return folder


GYM_JOBS = {
    "deep": GymJob("the deep agent on a Gymnasium environment of pictures", DeepGymSettings),
    "tabular": GymJob("the tabular agent on one with discrete states", TabularGymSettings),
}
