"""What `gymnasium.make` calls."""

from typing import Any

from ttql_agent.settings.drone import DroneTaskSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.task.drone_env import DroneEnv


def make_drone(render_mode: str | None = None, **settings: Any) -> DroneEnv:
    """Return the drone task. It takes `preset`, `params_file` and any setting of the task."""
    return DroneEnv(resolve(DroneTaskSettings, settings), render_mode)


# Gymnasium reads the render modes from the entry point.
make_drone.metadata = DroneEnv.metadata  # type: ignore[attr-defined]
