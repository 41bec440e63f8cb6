"""What `gymnasium.make` calls."""

from typing import Any

from gridworld_sim.settings import GridSettings
from ttql_agent.settings.drone import DroneTaskSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.task.drone_env import DroneEnv
from ttql_agent.task.grid_env import GridEnv


def make_drone(render_mode: str | None = None, **settings: Any) -> DroneEnv:
    """Return the drone task. It takes `preset`, `params_file` and any setting of the task."""
    return DroneEnv(resolve(DroneTaskSettings, settings), render_mode)


def make_gridworld(render_mode: str | None = None, **settings: Any) -> GridEnv:
    """Return the gridworld task. It takes `params_file` and any setting of the task."""
    return GridEnv(resolve(GridSettings, settings), render_mode)


# Gymnasium reads the render modes from the entry point.
make_drone.metadata = DroneEnv.metadata  # type: ignore[attr-defined]
make_gridworld.metadata = GridEnv.metadata  # type: ignore[attr-defined]
