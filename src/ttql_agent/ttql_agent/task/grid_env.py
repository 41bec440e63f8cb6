"""The gridworld task in one process, on the same simulator as the node."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gridworld_sim.grid import ACTIONS, Grid
from gridworld_sim.settings import GridSettings
from gridworld_sim.simulator import GridSimulator
from ttql_agent.task.keyed_env import KeyedEnv

_PICTURE_PX = 320
_FLOOR, _WALL, _GOAL, _AGENT = (255, 255, 255), (60, 60, 60), (0, 170, 0), (255, 128, 0)


def grid_spaces(grid: Grid) -> tuple[spaces.Discrete, spaces.Discrete]:
    """Return the observation space and the action space."""
    return spaces.Discrete(grid.walls.size), spaces.Discrete(len(ACTIONS))


class GridEnv(KeyedEnv):
    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, settings: GridSettings, render_mode: str | None = None) -> None:
        self._simulator = GridSimulator(settings)
        self.grid = self._simulator.grid
        self.observation_space, self.action_space = grid_spaces(self.grid)
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        self._simulator.reset(*self._next_episode(seed, options))
        return self._simulator.state, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < len(ACTIONS):
            raise ValueError(f"action {action} is not in {self.action_space}")
        world = self._simulator
        world.advance(int(action))
        return world.state, world.reward, world.terminated, world.truncated, self._info()

    def render(self) -> Any:
        """Return the map as text with the agent as A, or as a picture."""
        grid = self.grid
        x, y = grid.cell(self._simulator.state)
        if self.render_mode == "ansi":
            text, index = grid.text(), y * (grid.width + 1) + x
            return f"{text[:index]}A{text[index + 1 :]}"
        if self.render_mode == "rgb_array":
            picture = np.where(grid.walls[..., None], _WALL, _FLOOR).astype(np.uint8)
            picture[grid.goal[::-1]], picture[y, x] = _GOAL, _AGENT
            cell_px = max(_PICTURE_PX // max(grid.walls.shape), 1)
            return picture.repeat(cell_px, axis=0).repeat(cell_px, axis=1)
        return None

    def _info(self) -> dict[str, Any]:
        return {
            "position_m": self._simulator.position_m,
            "distance_m": float(self._simulator.cells_moved),
            "collided": self._simulator.collided,
            "interrupted": False,
        }
