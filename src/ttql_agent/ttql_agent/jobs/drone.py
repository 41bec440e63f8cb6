"""The drone job."""

from contextlib import closing
from pathlib import Path
from typing import Any

from gymnasium import Env, Space

from airsim_bridge.settings import BridgeSettings
from drone_sim.settings import SimulatorSettings
from ttql_agent.graph import NodeSpec
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.settings import ActionSettings, OutcomeSettings
from ttql_ros.settings import Section
from ttql_ros.stopping import StopRequest

_VEHICLE_NODES: dict[str, tuple[str, type[Section]]] = {
    "builtin": ("drone_sim", SimulatorSettings),
    "airsim": ("airsim_bridge", BridgeSettings),
}


class DroneJob:
    summary = "deep Target Transfer Q-learning on a camera drone"
    settings = DroneSettings

    def check(self, settings: DroneSettings) -> None:
        from ttql_agent.runs.drone_checks import check_drone_run

        check_drone_run(settings)

    def task_nodes(self, settings: DroneSettings) -> list[NodeSpec]:
        vehicle, section = _VEHICLE_NODES[settings.backend]
        return [
            NodeSpec(vehicle, vehicle, settings.values_of(section)),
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
        from ttql_agent.task.airsim_graph import AirSimGraph
        from ttql_agent.task.drone_env import DroneEnv

        if env is None:
            env = DroneEnv(settings, stop=stop)
        elif settings.backend == "airsim":
            env = AirSimGraph(env, settings, settings.step_timeout_s)
        with closing(env):
            return run_drone(settings, stop, env)
