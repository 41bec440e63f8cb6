"""Distances to a scene's solids, and a sphere swept through them.

Numba's cache misses an edit to a function in another file, so these call only each other.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from drone_sim.scene import Scene

CONTACT_M = 1e-3


# Counting references to the scene's arrays would cost more than the arithmetic.
@njit(_nrt=False, forceinline=True)  # type: ignore[call-overload]
def _squared_distance(scene: Scene, solid: int, x_m: float, y_m: float, z_m: float) -> float:
    inside, squared = True, math.inf
    for edge in range(np.uint64(scene.first_edge[solid]), np.uint64(scene.first_edge[solid + 1])):
        dx, dy = x_m - scene.edges[edge, 0], y_m - scene.edges[edge, 1]
        normal_x, normal_y = scene.edges[edge, 2], scene.edges[edge, 3]
        across = dx * normal_x + dy * normal_y
        along = dy * normal_x - dx * normal_y
        beyond = max(-along, along - scene.edges[edge, 4], 0.0)
        inside &= across <= 0
        squared = min(squared, across * across + beyond * beyond)
    gap = max(scene.heights_m[solid, 0] - z_m, z_m - scene.heights_m[solid, 1], 0.0)
    return gap * gap + (0.0 if inside else squared)


@njit(cache=True)
def clearance_m(scene: Scene, x_m: float, y_m: float, z_m: float, limit_m: float) -> float:
    """Return the distance to the nearest solid, or the limit if that is less."""
    x, y = x_m - scene.origin_x_m, y_m - scene.origin_y_m
    first_column = max(int((x - limit_m) / scene.cell_m), 0)
    last_column = min(int((x + limit_m) / scene.cell_m), scene.columns - 1)
    first_row = max(int((y - limit_m) / scene.cell_m), 0)
    last_row = min(int((y + limit_m) / scene.cell_m), scene.rows - 1)
    nearest = limit_m * limit_m
    for row in range(first_row, last_row + 1):
        for cell in range(
            row * scene.columns + first_column, row * scene.columns + last_column + 1
        ):
            for member in range(scene.first_member[cell], scene.first_member[cell + 1]):
                nearest = min(
                    nearest, _squared_distance(scene, scene.members[member], x_m, y_m, z_m)
                )
    return math.sqrt(nearest)


@njit(cache=True)
def free_share(
    scene: Scene,
    start_m: tuple[float, float, float],
    move_m: tuple[float, float, float],
    radius_m: float,
) -> float:
    """Return how much of a straight move, from 0 to 1, a sphere makes before it touches anything.

    It advances by the free distance around it each time, so no wall is too thin to stop it.
    """
    length_m = math.sqrt(move_m[0] ** 2 + move_m[1] ** 2 + move_m[2] ** 2)
    share = 0.0
    while share < 1 and length_m > 0:
        x_m, y_m = start_m[0] + share * move_m[0], start_m[1] + share * move_m[1]
        z_m = start_m[2] + share * move_m[2]
        nearest_m = clearance_m(scene, x_m, y_m, z_m, radius_m + 0.5)
        free_m = min(nearest_m, z_m, scene.ceiling_m - z_m) - radius_m
        if free_m < CONTACT_M:
            return share
        share += free_m / length_m
    return 1.0


@njit(cache=True)
def clearance_map_m(
    scene: Scene, xs_m: NDArray[np.float64], ys_m: NDArray[np.float64], z_m: float, limit_m: float
) -> NDArray[np.float32]:
    """Return the clearance at each point of a level grid, a row for each y."""
    squares = np.full((len(ys_m), len(xs_m)), limit_m * limit_m)
    for solid in range(len(scene.heights_m)):
        corners_m = scene.edges[scene.first_edge[solid] : scene.first_edge[solid + 1]]
        columns = _within(xs_m, corners_m[:, 0].min() - limit_m, corners_m[:, 0].max() + limit_m)
        for row in _within(ys_m, corners_m[:, 1].min() - limit_m, corners_m[:, 1].max() + limit_m):
            for column in columns:
                squared = _squared_distance(scene, solid, xs_m[column], ys_m[row], z_m)
                squares[row, column] = min(squares[row, column], squared)
    return np.sqrt(squares).astype(np.float32)


@njit
def _within(rising: NDArray[np.float64], low: float, high: float) -> range:
    return range(np.searchsorted(rising, low), np.searchsorted(rising, high))
