"""A world's solids as flat arrays, with a grid that says which of them lie in each square."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from drone_sim.world import Solid

CELL_M = 1.0


class Scene(NamedTuple):
    edges: NDArray[np.float64]
    """A row for each side of each solid: its first corner (x, y), outward normal and length."""
    first_edge: NDArray[np.int32]
    """Solid i has the edges from first_edge[i] up to first_edge[i + 1]."""
    owner: NDArray[np.int32]
    """The solid of each edge."""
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
    sides = [len(solid.corners_m) for solid in solids]
    first_edge = np.cumsum([0, *sides], dtype=np.int32)
    corners_m = np.array([corner for solid in solids for corner in solid.corners_m], np.float64)
    following = np.arange(1, len(corners_m) + 1)
    following[first_edge[1:] - 1] = first_edge[:-1]
    along_m = corners_m[following] - corners_m
    length_m = np.hypot(along_m[:, 0], along_m[:, 1])
    normals = along_m[:, ::-1] * (1, -1) / length_m[:, None]
    edges = np.ascontiguousarray(np.column_stack([corners_m, normals, length_m]))

    origin_m = corners_m.min(axis=0) - CELL_M
    columns, rows = np.ceil((corners_m.max(axis=0) - origin_m) / CELL_M).astype(int) + 1
    touches = _touches((corners_m - origin_m) / CELL_M, edges, first_edge, columns)
    cells, owners = touches[np.argsort(touches[:, 0], kind="stable")].T
    numbers = {name: number for number, name in enumerate(materials)}
    return Scene(
        edges=edges,
        first_edge=first_edge,
        owner=np.repeat(np.arange(len(solids), dtype=np.int32), sides),
        heights_m=np.array([(solid.bottom_m, min(solid.top_m, ceiling_m)) for solid in solids]),
        material=np.array([numbers[solid.material] for solid in solids], dtype=np.int32),
        members=owners.astype(np.int32),
        first_member=np.searchsorted(cells, np.arange(rows * columns + 1)).astype(np.int32),
        origin_x_m=float(origin_m[0]),
        origin_y_m=float(origin_m[1]),
        cell_m=CELL_M,
        columns=int(columns),
        rows=int(rows),
        ceiling_m=float(ceiling_m),
    )


@njit(cache=True)
def _touches(
    corners: NDArray[np.float64],
    edges: NDArray[np.float64],
    first_edge: NDArray[np.int32],
    columns: int,
) -> NDArray[np.int64]:
    """Return (cell, solid) for the cells of each bounding box that no side of its solid cuts off.

    The corners are measured in cells.
    """
    touches = []
    for solid in range(len(first_edge) - 1):
        first, last = first_edge[solid], first_edge[solid + 1]
        xs, ys = corners[first:last, 0], corners[first:last, 1]
        for row in range(int(ys.min()), int(ys.max()) + 1):
            for column in range(int(xs.min()), int(xs.max()) + 1):
                for edge in range(first, last):
                    normal_x, normal_y = edges[edge, 2], edges[edge, 3]
                    outside = (column + 0.5 - corners[edge, 0]) * normal_x
                    outside += (row + 0.5 - corners[edge, 1]) * normal_y
                    if outside > (abs(normal_x) + abs(normal_y)) / 2 + 1e-9:
                        break
                else:
                    touches.append((row * columns + column, solid))
    return np.array(touches)
