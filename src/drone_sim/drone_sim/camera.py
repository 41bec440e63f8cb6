"""A level pinhole camera that draws colour and depth.

Every solid is upright, so one ray on the floor plan serves a whole column of pixels. The ray's
forward component is 1, which makes its parameter the depth along the optical axis.

Numba's cache misses an edit to a function in another file, so these call only each other.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from drone_sim.appearance import Appearance
from drone_sim.scene import Scene

FAR_M = 100.0
_NEAR_M = 1e-3
_SKIRTING_M = 0.12
_FLOOR, _CEILING = 0, 1
# Rows of a column's surface table: the floor, the ceiling, then a side and a lid for each solid.
_FIRST_SOLID = 2
# The texture level whose texels are about a pixel wide, by the number of texels in a pixel.
_LEVEL = np.log2(np.arange(256).clip(1)).astype(np.int64)

_Ray = tuple[float, float, float, float]


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _cross_solid(scene: Scene, solid: int, ray: _Ray) -> tuple[float, float, int]:
    """Return where the ray enters and leaves a solid's footprint, and the edge that it enters."""
    x_m, y_m, dx, dy = ray
    enter_m, leave_m, entered = _NEAR_M, FAR_M, -1
    for edge in range(scene.first_edge[solid], scene.first_edge[solid + 1]):
        normal_x, normal_y = scene.edges[edge, 2], scene.edges[edge, 3]
        inside_m = (scene.edges[edge, 0] - x_m) * normal_x + (scene.edges[edge, 1] - y_m) * normal_y
        outward = dx * normal_x + dy * normal_y
        if outward > 1e-12:
            leave_m = min(leave_m, inside_m / outward)
        elif outward < -1e-12:
            if inside_m / outward > enter_m:
                enter_m, entered = inside_m / outward, edge
        elif inside_m < 0:
            leave_m = 0.0
    return enter_m, leave_m, entered


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _first_crossing(position: float, direction: float) -> tuple[float, float]:
    """Return the ray's parameter at the first grid line, and between lines, on one axis."""
    if abs(direction) < 1e-12:
        return 1e30, 1e30
    line = math.floor(position) + (1 if direction > 0 else 0)
    return (line - position) / direction, 1 / abs(direction)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _trace(
    scene: Scene,
    ray: _Ray,
    ray_number: int,
    seen_by: NDArray[np.int32],
    hits: NDArray[np.int64],
    spans_m: NDArray[np.float64],
) -> int:
    """List the solids on the ray, cell by cell up to the first wall, and return their number."""
    x, y = (ray[0] - scene.origin_x_m) / scene.cell_m, (ray[1] - scene.origin_y_m) / scene.cell_m
    column, row = math.floor(x), math.floor(y)
    next_x_m, every_x_m = _first_crossing(x, ray[2] / scene.cell_m)
    next_y_m, every_y_m = _first_crossing(y, ray[3] / scene.cell_m)
    count, wall_m = 0, FAR_M
    while True:
        if 0 <= column < scene.columns and 0 <= row < scene.rows:
            cell = row * scene.columns + column
            for member in range(scene.first_member[cell], scene.first_member[cell + 1]):
                solid = scene.members[member]
                if seen_by[solid] == ray_number:
                    continue
                seen_by[solid] = ray_number
                enter_m, leave_m, edge = _cross_solid(scene, solid, ray)
                if enter_m < min(leave_m, wall_m):
                    hits[count, 0], hits[count, 1] = solid, edge
                    spans_m[count, 0], spans_m[count, 1] = enter_m, leave_m
                    count += 1
                    if _is_wall(scene, solid):
                        wall_m = enter_m
        if min(next_x_m, next_y_m) >= wall_m:
            return count
        if next_x_m < next_y_m:
            column += 1 if ray[2] > 0 else -1
            next_x_m += every_x_m
        else:
            row += 1 if ray[3] > 0 else -1
            next_y_m += every_y_m


@njit(cache=True, inline="always")
def _is_wall(scene: Scene, solid: int) -> bool:
    return scene.heights_m[solid, 0] <= 0 and scene.heights_m[solid, 1] >= scene.ceiling_m


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _row_below(rise_m: float, depth_m: float, focal_px: float, height: int) -> int:
    """Return the first row whose centre looks below a point this far above and ahead."""
    return math.ceil(min(max((height - 1) / 2 - focal_px * rise_m / depth_m, 0.0), height))


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _keep_nearest(
    scene: Scene,
    solid: int,
    side: int,
    span_m: tuple[float, float],
    z_m: float,
    focal_px: float,
    slopes: NDArray[np.float64],
    depths_m: NDArray[np.float64],
    surfaces: NDArray[np.int64],
) -> None:
    """Enter a solid's side, and its top or underside, in the rows where nothing is nearer."""
    height, (enter_m, leave_m) = len(slopes), span_m
    bottom_m, top_m = scene.heights_m[solid, 0] - z_m, scene.heights_m[solid, 1] - z_m
    top_row = _row_below(top_m, enter_m, focal_px, height)
    bottom_row = _row_below(bottom_m, enter_m, focal_px, height)
    for row in range(top_row, bottom_row):
        if enter_m < depths_m[row]:
            depths_m[row], surfaces[row] = enter_m, side
    if top_m < 0:
        lid_m, first, last = top_m, _row_below(top_m, leave_m, focal_px, height), top_row
    elif bottom_m > 0:
        lid_m, first, last = bottom_m, bottom_row, _row_below(bottom_m, leave_m, focal_px, height)
    else:
        return
    for row in range(first, last):
        if lid_m / slopes[row] < depths_m[row]:
            depths_m[row], surfaces[row] = lid_m / slopes[row], side + 1


@njit(cache=True, fastmath=True, error_model="numpy")
def render(
    scene: Scene,
    look: Appearance,
    textures: NDArray[np.uint8],
    pose: tuple[float, float, float, float],
    focal_px: float,
    width: int,
    height: int,
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Return the colour picture and the depth in metres, seen from (x, y, z, yaw)."""
    x_m, y_m, z_m, yaw_rad = pose
    rgb = np.empty((height, width, 3), np.uint8)
    depth_m = np.empty((height, width), np.float32)
    wrap = textures.shape[2] - 1

    slopes = ((height - 1) / 2 - np.arange(height)) / focal_px
    empty_depths_m, empty_surfaces = np.empty(height), np.empty(height, np.int64)
    for row in range(height):
        up = slopes[row] > 0
        rise_m = scene.ceiling_m - z_m if up else z_m
        empty_depths_m[row] = min(rise_m / max(abs(slopes[row]), 1e-9), FAR_M)
        empty_surfaces[row] = _CEILING if up else _FLOOR

    solids = len(scene.material)
    seen_by = np.full(solids, -1, np.int32)
    hits, spans_m = np.empty((solids, 2), np.int64), np.empty((solids, 2))
    depths_m, surfaces = np.empty(height), np.empty(height, np.int64)
    for column in range(width):
        left = ((width - 1) / 2 - column) / focal_px
        dx = math.cos(yaw_rad) - left * math.sin(yaw_rad)
        dy = math.sin(yaw_rad) + left * math.cos(yaw_rad)

        for row in range(height):
            depths_m[row], surfaces[row] = empty_depths_m[row], empty_surfaces[row]
        for hit in range(_trace(scene, (x_m, y_m, dx, dy), column, seen_by, hits, spans_m)):
            side, span_m = _FIRST_SOLID + 2 * hit, (spans_m[hit, 0], spans_m[hit, 1])
            _keep_nearest(
                scene, hits[hit, 0], side, span_m, z_m, focal_px, slopes, depths_m, surfaces
            )

        # Shade each run of rows that shows one surface.
        row = 0
        while row < height:
            surface = surfaces[row]
            material, upright, skirting_m = surface, False, -1.0
            light, along_m, stretch = 1.0, 0.0, 1.0
            if surface >= _FIRST_SOLID:
                hit = (surface - _FIRST_SOLID) // 2
                solid, edge = hits[hit, 0], hits[hit, 1]
                material, upright = scene.material[solid], surface % 2 == 0 and edge >= 0
                if upright:
                    normal_x, normal_y = scene.edges[edge, 2], scene.edges[edge, 3]
                    light = 0.8 + normal_x * look.light_x + normal_y * look.light_y
                    along_m = (y_m + depths_m[row] * dy) * normal_x
                    along_m -= (x_m + depths_m[row] * dx) * normal_y
                    stretch = 1 / math.sqrt(abs(dx * normal_x + dy * normal_y) + 0.01)
                    skirting_m = _SKIRTING_M if _is_wall(scene, solid) else -1.0
                elif slopes[row] > 0:
                    light = 0.55
            pattern, scale = look.pattern[material], look.texels_per_m[material]
            colours = look.colours[material]
            blur = scale / focal_px * (stretch if upright else 2.0)
            while row < height and surfaces[row] == surface:
                distance_m = depths_m[row]
                if upright:
                    u_m, v_m = along_m, z_m + distance_m * slopes[row]
                    shade = light * 0.55 if v_m < skirting_m else light
                else:
                    u_m, v_m, shade = x_m + distance_m * dx, y_m + distance_m * dy, light
                level = _LEVEL[min(int(distance_m * blur), 255)]
                u = (math.floor(u_m * scale) & wrap) >> level
                v = (math.floor(v_m * scale) & wrap) >> level
                accent = textures[pattern, level, u, v] * (shade / 255)
                for channel in range(3):
                    mixed = (shade - accent) * colours[0, channel] + accent * colours[1, channel]
                    rgb[row, column, channel] = int(mixed)
                depth_m[row, column] = distance_m
                row += 1
    return rgb, depth_m
