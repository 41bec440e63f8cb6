"""The drone job."""

from pathlib import Path
from typing import Any

from gymnasium import Env, Space

from drone_sim.settings import SimulatorSettings
from ttql_agent.graph import NodeSpec
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.settings import ActionSettings, OutcomeSettings
from ttql_ros.stopping import StopRequest


class DroneJob:
    summary = "deep Target Transfer Q-learning on a camera drone"
    settings = DroneSettings

    def check(self, settings: DroneSettings) -> None:
        from ttql_agent.runs.drone_checks import check_drone_run

        check_drone_run(settings)

    def task_nodes(self, settings: DroneSettings) -> list[NodeSpec]:
        return [
            NodeSpec("drone_sim", "drone_sim", settings.values_of(SimulatorSettings)),
            NodeSpec("ttql_agent", "depth_reward", settings.values_of(OutcomeSettings)),
            NodeSpec("ttql_agent", "velocity_commander", settings.values_of(ActionSettings)),
        ]

    def spaces(self, settings: DroneSettings) -> tuple[Space[Any], Space[Any]]:
        from ttql_agent.task.drone_env import drone_spaces

        return drone_spaces(settings)

    def run(
        self, settings: DroneSettings, stop: StopRequest, env: Env[Any, Any] | None = None
    ) -> Path:
        from ttql_agent.runs.drone_run import run_drone

        return run_drone(settings, stop, env)
