"""An agent in a grid, for the node and for the Gymnasium environment."""

from gridworld_sim.moves import SLIP_NOISE, move, noise_key
from gridworld_sim.settings import GridSettings


class GridSimulator:
    """Its attributes describe the last step."""

    def __init__(self, settings: GridSettings) -> None:
        self.grid = settings.load_grid()
        self._task = settings.task(self.grid)
        self.reset(seed=0, episode=0)

    def reset(self, seed: int, episode: int) -> None:
        self._key = noise_key(SLIP_NOISE, seed, episode)
        self.state, self.reward, self.terminated = self._task.start, 0.0, False
        self.steps, self.cells_moved, self.collided = 0, 0, False

    def advance(self, action: int) -> None:
        left = self.state
        self.state, self.reward, self.terminated = move(
            self._task, left, action, self._key, self.steps
        )
        self.steps += 1
        self.collided = self.state == left
        self.cells_moved += not self.collided

    @property
    def truncated(self) -> bool:
        return not self.terminated and self.steps >= self._task.episode_steps

    @property
    def position_m(self) -> tuple[float, float, float]:
        return self.grid.centre_m(self.grid.cell(self.state))
