"""Inter-task mappings χ(s) and χ(a), from the target task to the source (Ikeda et al., eq. 3)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridworld_sim.grid import ACTIONS, Grid
from gridworld_sim.settings import parse_cell
from ttql_ros.errors import TtqlError
from ttql_ros.yaml_file import read_yaml

SAME = "same"
UNMAPPED = -1

# Each is named for what turns the source's drawing into the target's. Its matrix takes an offset
# (x, y) in the target back to the source. Rotations are clockwise, and y points down the page.
GEOMETRIES = {
    SAME: ((1, 0), (0, 1)),
    "scale": ((1, 0), (0, 1)),
    "flip_left_right": ((-1, 0), (0, 1)),
    "flip_up_down": ((1, 0), (0, -1)),
    "transpose": ((0, 1), (1, 0)),
    "rotate_90": ((0, 1), (-1, 0)),
    "rotate_180": ((-1, 0), (0, -1)),
    "rotate_270": ((0, -1), (1, 0)),
}


@dataclass(frozen=True, eq=False)
class InterTaskMapping:
    states: NDArray[np.int64]
    actions: list[int]

    def apply(self, source_values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return Q_s(χ(s), χ(a)) for each s and a of the target; 0 where s has no counterpart."""
        values = source_values.take(self.states, axis=0).take(self.actions, axis=1)
        values[self.states == UNMAPPED] = 0.0
        return values


def inter_task_mapping(
    source: Grid, target: Grid, state_mapping: str, action_mapping: str | None
) -> InterTaskMapping:
    if state_mapping == SAME and source.walls.shape != target.walls.shape:
        raise TtqlError(
            f"{target.name} is {target.width} × {target.height}, but the source {source.name} is "
            f"{source.width} × {source.height}. Give a state_mapping, such as state_mapping:=scale."
        )
    matrix = np.array(GEOMETRIES.get(state_mapping, GEOMETRIES[SAME]))
    if state_mapping in GEOMETRIES:
        states = _transformed_states(matrix, source, target)
    else:
        states = _listed_states(Path(state_mapping), source, target)
    if action_mapping:
        actions = [list(ACTIONS).index(name) for name in action_mapping.split(",")]
    else:
        offsets = list(ACTIONS.values())
        actions = [offsets.index(tuple(matrix @ offset)) for offset in offsets]
    return InterTaskMapping(states, actions)


def _transformed_states(matrix: NDArray[np.int64], source: Grid, target: Grid) -> NDArray[np.int64]:
    """Lay the source over the target, and take the cell under each cell's centre."""
    y, x = np.indices(target.walls.shape).reshape(2, -1)
    from_middle = np.array([(x + 0.5) / target.width, (y + 0.5) / target.height]) - 0.5
    across, down = matrix @ from_middle + 0.5
    return (down * source.height).astype(int) * source.width + (across * source.width).astype(int)


def _listed_states(path: Path, source: Grid, target: Grid) -> NDArray[np.int64]:
    """Read lines of `x,y: x,y`: a cell of the target, then its cell in the source."""

    def state(written: Any, grid: Grid, role: str) -> int:
        try:
            x, y = parse_cell(written)
        except ValueError as error:
            raise TtqlError(f"{path}: {error}") from None
        if x >= grid.width or y >= grid.height:
            raise TtqlError(
                f"{path}: {x},{y} is outside the {grid.width} × {grid.height} {role} map. "
                "Each line is the target's column,row, a colon, then the source's, from 0."
            )
        return grid.state((x, y))

    states = np.full(target.walls.size, UNMAPPED)
    for target_cell, source_cell in read_yaml(path).items():
        if states[listed := state(target_cell, target, "target")] != UNMAPPED:
            raise TtqlError(f"{path}: {target_cell} is given twice. Keep one.")
        states[listed] = state(source_cell, source, "source")
    return states
