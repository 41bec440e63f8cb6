"""The drone job."""

from collections.abc import Mapping
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

from gymnasium import Env, Space, Wrapper

from ttql_agent.graph import KEEP_MEMORY, NodeSpec, picture_environment
from ttql_agent.runs.watcher import Watcher, unwatched
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.settings import ActionSettings, LiveSettings, OutcomeSettings
from ttql_agent.task.vehicles import SIMULATORS
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest


class DroneJob:
    summary = "deep Target Transfer Q-learning on a camera drone"
    settings = DroneSettings

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        from ttql_agent.runs.drone_defaults import implied_defaults

        return implied_defaults(chosen)

    def check(self, settings: DroneSettings) -> None:
        from ttql_agent.runs.drone_checks import check_drone_run

        check_drone_run(settings)

    def task_nodes(self, settings: DroneSettings) -> list[NodeSpec]:
        nodes = [] if settings.is_real else [_vehicle_node(settings)]
        reward = NodeSpec("ttql_agent", "depth_reward", settings.values_of(OutcomeSettings))
        reward.environment.update(KEEP_MEMORY)
        commander = NodeSpec("ttql_agent", "velocity_commander", settings.values_of(ActionSettings))
        if not settings.real_time:
            return [*nodes, reward, commander]
        guard = settings.guard()
        reward.parameters.update(settings.values_of(LiveSettings) | guard.values_of(LiveSettings))
        commander.remappings["cmd_vel"] = "flight_guard/cmd_vel"
        # It stops last, after the learner has saved.
        parameters = guard.values_of(type(guard))
        nodes.append(
            NodeSpec("flight_guard", "flight_guard", parameters, restarts=3, stop_timeout_s=35)
        )
        nodes[-1].environment.update(KEEP_MEMORY)
        return [*nodes, reward] if guard.shadow else [*nodes, reward, commander]

    def spaces(self, settings: DroneSettings) -> tuple[Space[Any], Space[Any]]:
        from ttql_agent.task.drone_env import drone_spaces

        return drone_spaces(settings)

    def load(self) -> None:
        import_module("ttql_agent.runs.drone_run")

    def run(
        self,
        settings: DroneSettings,
        stop: StopRequest,
        env: Env[Any, Any] | None = None,
        watch: Watcher = unwatched,
    ) -> Path:
        from ttql_agent.task.drone_env import DroneEnv

        if env is None:
            if settings.real_time:
                raise TtqlError("a flight in real time needs the flight guard: use `ttql up`.")
            env = DroneEnv(settings, stop=stop)
        elif not settings.is_real:
            env = _Claiming(env, settings)
        with closing(env):
            if settings.mode == "train":
                from ttql_agent.runs.drone_run import run_drone

                return run_drone(settings, stop, env, watch)
            from ttql_agent.runs.policy_run import run_policy

            return run_policy(settings, stop, env, watch)


class _Claiming(Wrapper[Any, Any, Any, Any]):
    """Holds the graph's simulator until training closes it, and the evaluation claims it."""

    def __init__(self, env: Env[Any, Any], settings: DroneSettings) -> None:
        super().__init__(env)
        self._claim = SIMULATORS[settings.backend].claim(settings)

    def close(self) -> None:
        with self._claim:
            super().close()


def _vehicle_node(settings: DroneSettings) -> NodeSpec:
    backend = SIMULATORS[settings.backend]
    parameters = settings.values_of(backend.node_settings)
    depth_bytes = 4 * settings.camera_width * settings.camera_height
    environment = picture_environment(depth_bytes) | KEEP_MEMORY
    return NodeSpec(backend.node, backend.node, parameters, environment=environment)
