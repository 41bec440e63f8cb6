"""The gridworld job."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from gymnasium import Env, Space

from gridworld_sim.settings import GridSettings
from ttql_agent.graph import NodeSpec
from ttql_agent.runs.watcher import Watcher, unwatched
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.task.grid_env import grid_spaces
from ttql_ros.stopping import StopRequest


class GridworldJob:
    summary = "tabular Q-learning with a transfer rate, in a gridworld"
    settings = GridworldSettings

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        return {}

    def check(self, settings: GridworldSettings) -> None:
        from ttql_agent.runs.folder import check_run_folder
        from ttql_agent.runs.grid_problem import load_problem

        check_run_folder(settings)
        load_problem(settings)

    def task_nodes(self, settings: GridworldSettings) -> list[NodeSpec]:
        return [NodeSpec("gridworld_sim", "gridworld", settings.values_of(GridSettings))]

    def spaces(self, settings: GridworldSettings) -> tuple[Space[Any], Space[Any]]:
        return grid_spaces(settings.load_grid())

    def load(self) -> None:
        import_module("ttql_agent.runs.grid_run")

    def run(
        self,
        settings: GridworldSettings,
        stop: StopRequest,
        env: Env[Any, Any] | None = None,
        watch: Watcher = unwatched,
    ) -> Path:
        from ttql_agent.runs.grid_run import run_gridworld

        return run_gridworld(settings, stop, env, watch)
