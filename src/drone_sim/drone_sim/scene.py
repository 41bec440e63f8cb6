"""A world's solids as flat arrays, with a grid that says which of them lie in each square."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drone_sim.world import Solid

CELL_M = 1.0


class Scene(NamedTuple):
    edges: NDArray[np.float64]
    """A row for each side of each solid: its first corner (x, y), outward normal and length."""
    first_edge: NDArray[np.int32]
    """Solid i has the edges from first_edge[i] up to first_edge[i + 1]."""
    heights_m: NDArray[np.float64]
    """The bottom and the top of each solid."""
    material: NDArray[np.int32]
    members: NDArray[np.int32]
    first_member: NDArray[np.int32]
    """Cell c = row × columns + column holds members[first_member[c]:first_member[c + 1]]."""
    origin_x_m: float
    origin_y_m: float
    cell_m: float
    columns: int
    rows: int
    ceiling_m: float


def build_scene(solids: Sequence[Solid], materials: Sequence[str], ceiling_m: float) -> Scene:
    sides = [_edges(np.array(solid.corners_m)) for solid in solids]
    edges = np.concatenate(sides)
    origin_m = edges[:, :2].min(axis=0) - CELL_M
    columns, rows = np.ceil((edges[:, :2].max(axis=0) - origin_m) / CELL_M).astype(int) + 1
    touched = [_touched_cells(side, origin_m, columns) for side in sides]
    cells = np.concatenate(touched)
    owners = np.repeat(np.arange(len(solids), dtype=np.int32), [len(each) for each in touched])
    order = np.argsort(cells, kind="stable")
    numbers = {name: number for number, name in enumerate(materials)}
    return Scene(
        edges=edges,
        first_edge=np.cumsum([0, *map(len, sides)], dtype=np.int32),
        heights_m=np.array([(solid.bottom_m, min(solid.top_m, ceiling_m)) for solid in solids]),
        material=np.array([numbers[solid.material] for solid in solids], dtype=np.int32),
        members=owners[order],
        first_member=np.searchsorted(cells[order], np.arange(rows * columns + 1)).astype(np.int32),
        origin_x_m=float(origin_m[0]),
        origin_y_m=float(origin_m[1]),
        cell_m=CELL_M,
        columns=int(columns),
        rows=int(rows),
        ceiling_m=float(ceiling_m),
    )


def _edges(corners_m: NDArray[np.float64]) -> NDArray[np.float64]:
    along = np.roll(corners_m, -1, axis=0) - corners_m
    length_m = np.hypot(along[:, 0], along[:, 1])
    return np.column_stack([corners_m, along[:, 1] / length_m, -along[:, 0] / length_m, length_m])


def _touched_cells(
    edges: NDArray[np.float64], origin_m: NDArray[np.float64], columns: int
) -> NDArray[np.int64]:
    """Return the cells of a solid's bounding box, less those wholly outside one of its sides."""
    corners = (edges[:, :2] - origin_m) / CELL_M
    low, high = corners.min(axis=0).astype(int), corners.max(axis=0).astype(int)
    cells = np.mgrid[low[0] : high[0] + 1, low[1] : high[1] + 1].reshape(2, -1).T
    normals = edges[:, 2:4]
    outside = (cells + 0.5) @ normals.T - (corners * normals).sum(axis=1)
    near = cells[outside.max(axis=1) <= math.sqrt(0.5) + 1e-9]
    return near[:, 1] * columns + near[:, 0]
