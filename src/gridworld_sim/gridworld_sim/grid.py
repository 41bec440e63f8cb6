"""A grid of free cells and walls, with one start and one goal."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Cell = tuple[int, int]
"""x and y: the column and the row, from 0 at the top left."""

# The paper's forward, backward, right and left (Ikeda et al., eq. 12), as seen on the page.
ACTIONS = {"up": (0, -1), "down": (0, 1), "right": (1, 0), "left": (-1, 0)}
UNREACHABLE = -1


@dataclass(frozen=True, eq=False)
class Grid:
    """A state is the number of a cell in reading order. The border is a wall."""

    name: str
    walls: NDArray[np.bool_]
    start: Cell
    goal: Cell

    @property
    def width(self) -> int:
        return self.walls.shape[1]

    @property
    def height(self) -> int:
        return self.walls.shape[0]

    def state(self, cell: Cell) -> int:
        return cell[1] * self.width + cell[0]

    def cell(self, state: int) -> Cell:
        return state % self.width, state // self.width

    def centre_m(self, cell: Cell) -> tuple[float, float, float]:
        """Return a cell's centre in ROS's axes: cells are 1 m, and y points up the page."""
        return cell[0] + 0.5, self.height - cell[1] - 0.5, 0.0

    @cached_property
    def successors(self) -> NDArray[np.int32]:
        """Where each action leads from each state. A collision leaves the state as it was."""
        states = np.arange(self.walls.size, dtype=np.int32).reshape(self.walls.shape)
        blocked = np.pad(self.walls, 1, constant_values=True)
        columns = []
        for dx, dy in ACTIONS.values():
            ahead = blocked[1 + dy : 1 + dy + self.height, 1 + dx : 1 + dx + self.width]
            columns.append(np.where(ahead | self.walls, states, states + dy * self.width + dx))
        return np.stack(columns, axis=-1).reshape(-1, len(ACTIONS))

    @cached_property
    def distances(self) -> NDArray[np.int64]:
        """The fewest steps from the start to each state, by breadth-first search."""
        steps = [UNREACHABLE] * self.walls.size
        frontier = deque([self.state(self.start)])
        steps[frontier[0]] = 0
        while frontier:
            state = frontier.popleft()
            for successor in self.successors[state].tolist():
                if steps[successor] == UNREACHABLE:
                    steps[successor] = steps[state] + 1
                    frontier.append(successor)
        return np.array(steps)

    @property
    def optimal_steps(self) -> int:
        return int(self.distances[self.state(self.goal)])

    def text(self) -> str:
        """Return the grid as a map file has it."""
        symbols = np.where(self.walls, "#", ".")
        symbols[self.start[::-1]], symbols[self.goal[::-1]] = "S", "G"
        return "".join("".join(row) + "\n" for row in symbols.tolist())
