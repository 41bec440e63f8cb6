"""A level pinhole camera that draws colour and depth.

Every solid is upright, so one ray on the floor plan serves a whole column of pixels. The ray's
forward component is 1, which makes its parameter the depth along the optical axis. Nearness, the
inverse of depth, is linear across the columns of a flat face.

A frame takes three passes. The first finds the nearest wall in each column, and the furniture in
view. The second draws walls, floor and ceiling row by row. The third draws the furniture over them.

The loops over columns are written for the compiler to vectorise: no calls, no branches that store,
unsigned indices (numba tests signed ones for being negative), and 32 bits for each pixel's numbers.
Numba's cache misses an edit to a function in another file, so these call only each other.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from drone_sim.appearance import Appearance
from drone_sim.scene import Scene
from drone_sim.textures import LEVELS, SIZE

FAR_M = 100.0
_NEAR_M = 1e-3
_SKIRTING_M = 0.12
_SHADOW = 0.55
_LIT, _DIM = uint32(256), uint32(round(256 * _SHADOW))
_FLOOR, _CEILING = 0, 1
# The view is searched in beams, and each beam in slices of depth.
_BEAMS = 4
_SLICE_M = 2.0
# The texture level whose texels are about a pixel wide, by the number of texels in a pixel.
_LEVEL = np.log2(np.arange(256).clip(1)).astype(np.int64)

# Kernels allocate nothing, so they needn't count references. Python never calls them, and
# without wrappers they compile sooner.
_kernel = njit(  # type: ignore[call-overload]
    fastmath=True,
    error_model="numpy",
    _nrt=False,
    forceinline=True,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)


class _View(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    cos: float
    sin: float
    focal_px: float
    width: int
    height: int


class _Hits(NamedTuple):
    """For each column, where its ray meets a solid."""

    enter: NDArray[np.float64]
    leave: NDArray[np.float64]
    """Nearness, in 1/m. The ray misses unless it enters nearer than it leaves."""
    edge: NDArray[np.int64]
    """The edge that it enters."""


class _Paint(NamedTuple):
    """A material at one distance and in one light."""

    first_texel: int32
    wrap: int32
    texels_per_m: float32
    colour: uint32
    accent: uint32
    """Red, green and blue, from the lowest byte up."""


# The rows of the two tables that describe each column's wall.
_DEPTH, _TEXELS_PER_M, _RAY_X, _RAY_Y = range(4)
_FIRST_TEXEL, _WRAP, _COLOUR, _ACCENT = range(4)


@_kernel
def _span(first: int, last: int) -> range:
    return range(uint64(first), uint64(last))


@_kernel
def _ray(view: _View, column: int) -> tuple[float, float]:
    left = ((view.width - 1) / 2 - column) / view.focal_px
    return view.cos - left * view.sin, view.sin + left * view.cos


@_kernel
def _slope(view: _View, row: int) -> float:
    return ((view.height - 1) / 2 - row) / view.focal_px


@_kernel
def _row_below(view: _View, rise_m: float, nearness: float) -> int:
    """Return the first row whose centre looks below a point this far above, and this near."""
    row = (view.height - 1) / 2 - view.focal_px * rise_m * nearness
    return math.ceil(min(max(row, 0.0), view.height))


@_kernel
def _columns_of(scene: Scene, view: _View, solid: int) -> tuple[int, int]:
    """Return the range of columns between a solid's leftmost and rightmost points."""
    leftmost, rightmost = -1e30, 1e30
    last_ahead_m = last_left_m = 0.0
    first, last = scene.first_edge[solid], scene.first_edge[solid + 1]
    for corner in range(first - 1, last):
        edge = uint64(last - 1 if corner < first else corner)
        x_m, y_m = scene.edges[edge, 0] - view.x_m, scene.edges[edge, 1] - view.y_m
        ahead_m, left_m = x_m * view.cos + y_m * view.sin, y_m * view.cos - x_m * view.sin
        if ahead_m > _NEAR_M:
            leftmost, rightmost = max(leftmost, left_m / ahead_m), min(rightmost, left_m / ahead_m)
        if corner >= first and (ahead_m > _NEAR_M) != (last_ahead_m > _NEAR_M):
            share = (_NEAR_M - ahead_m) / (last_ahead_m - ahead_m)
            left = (left_m + share * (last_left_m - left_m)) / _NEAR_M
            leftmost, rightmost = max(leftmost, left), min(rightmost, left)
        last_ahead_m, last_left_m = ahead_m, left_m
    centre = (view.width - 1) / 2
    return (
        math.ceil(min(max(centre - view.focal_px * leftmost - 1e-6, 0.0), view.width)),
        math.ceil(min(max(centre - view.focal_px * rightmost + 1e-6, 0.0), view.width)),
    )


@_kernel
def _cross(
    scene: Scene, view: _View, solid: int, lefts: NDArray[np.float64], hits: _Hits
) -> tuple[int, int]:
    """Cross a solid's footprint with the rays that may meet it, and return their columns."""
    first, last = _columns_of(scene, view, solid)
    if first >= last:
        return 0, 0
    for column in _span(first, last):
        hits.enter[column], hits.leave[column] = 1 / _NEAR_M, 1 / FAR_M
        hits.edge[column] = scene.first_edge[solid]
    for edge in _span(scene.first_edge[solid], scene.first_edge[solid + 1]):
        normal_x, normal_y = scene.edges[edge, 2], scene.edges[edge, 3]
        inside_m = (scene.edges[edge, 0] - view.x_m) * normal_x
        inside_m += (scene.edges[edge, 1] - view.y_m) * normal_y
        if abs(inside_m) < 1e-12:
            inside_m = 1e-12
        ahead = (view.cos * normal_x + view.sin * normal_y) / inside_m
        left = (view.cos * normal_y - view.sin * normal_x) / inside_m
        if inside_m > 0:
            for column in _span(first, last):
                hits.leave[column] = max(hits.leave[column], ahead + left * lefts[column])
        else:
            for column in _span(first, last):
                nearness, enter = ahead + left * lefts[column], hits.enter[column]
                hits.edge[column] = np.int64(edge) if nearness < enter else hits.edge[column]
                hits.enter[column] = min(nearness, enter)
    return first, last


@_kernel
def _cells_between(low: float, high: float, origin_m: float, cell_m: float, cells: int) -> range:
    first, last = math.floor((low - origin_m) / cell_m), math.floor((high - origin_m) / cell_m)
    return range(min(max(first, 0), cells), min(max(last + 1, 0), cells))


@_kernel
def _survey(
    scene: Scene,
    view: _View,
    lefts: NDArray[np.float64],
    hits: _Hits,
    walls: _Hits,
    seen: NDArray[np.bool_],
    furniture: NDArray[np.int32],
) -> int:
    """Find each column's wall, list the furniture that may be in view, and return its number.

    Each beam goes from near to far, and narrows as walls close its outermost columns.
    """
    pieces = 0
    for beam in range(_BEAMS):
        left, right = view.width * beam // _BEAMS, view.width * (beam + 1) // _BEAMS - 1
        near_m = 0.0
        while left <= right:
            far_m = near_m + _SLICE_M
            (ax, ay), (bx, by) = _ray(view, left), _ray(view, right)
            xs_m = near_m * ax, near_m * bx, far_m * ax, far_m * bx
            ys_m = near_m * ay, near_m * by, far_m * ay, far_m * by
            x_m, y_m = scene.origin_x_m - view.x_m, scene.origin_y_m - view.y_m
            across = _cells_between(min(xs_m), max(xs_m), x_m, scene.cell_m, scene.columns)
            for row in _cells_between(min(ys_m), max(ys_m), y_m, scene.cell_m, scene.rows):
                first = scene.first_member[row * scene.columns + across.start]
                for member in _span(first, scene.first_member[row * scene.columns + across.stop]):
                    solid = scene.members[member]
                    if seen[solid]:
                        continue
                    seen[solid] = True
                    bottom_m, top_m = scene.heights_m[solid, 0], scene.heights_m[solid, 1]
                    if bottom_m <= 0 and top_m >= scene.ceiling_m:
                        _keep_nearer(scene, view, solid, lefts, hits, walls)
                    else:
                        furniture[pieces] = solid
                        pieces += 1
            near_m = far_m
            while left <= right and walls.enter[left] * near_m >= 1:
                left += 1
            while left <= right and walls.enter[right] * near_m >= 1:
                right -= 1
    return pieces


@_kernel
def _keep_nearer(
    scene: Scene, view: _View, solid: int, lefts: NDArray[np.float64], hits: _Hits, walls: _Hits
) -> None:
    first, last = _cross(scene, view, solid, lefts, hits)
    # Of two faces in one plane the later solid's shows, and not whichever rounding favours.
    bias = 1 + 1e-12 * solid
    for column in _span(first, last):
        nearness, known = hits.enter[column] * bias, walls.enter[column]
        edge, known_edge = hits.edge[column], walls.edge[column]
        nearer = (nearness > hits.leave[column]) & (nearness > known)
        walls.enter[column] = nearness if nearer else known
        walls.edge[column] = edge if nearer else known_edge


@_kernel
def _packed(look: Appearance, material: int, which: int, light: float) -> uint32:
    packed = 0
    for channel in range(3):
        level = int(look.colours[uint64(material), which, channel] * light + 0.5)
        packed |= min(level, 255) << 8 * channel
    return uint32(packed)


@_kernel
def _mixed(colour: uint32, accent: uint32, texel: uint32, light: uint32) -> uint32:
    """Mix two packed colours. Red and blue share one product, with a byte of room above each."""
    some = uint32(uint32((texel + uint32(1)) * light) >> uint32(8))
    rest, outer, inner = uint32(light - some), uint32(0xFF00FF), uint32(0xFF00)
    red_blue = uint32((colour & outer) * rest + (accent & outer) * some) >> uint32(8)
    green = uint32((colour & inner) * rest + (accent & inner) * some) >> uint32(8)
    return uint32(red_blue & outer | green & inner)


@_kernel
def _paint(look: Appearance, material: int, pixel_m: float, light: float) -> _Paint:
    """Return a material's paint where one pixel covers this length of it."""
    texels_per_m = look.texels_per_m[uint64(material)]
    level = _LEVEL[uint64(min(abs(pixel_m) * texels_per_m, 255.0))]
    return _Paint(
        int32((look.pattern[uint64(material)] * LEVELS + level) * SIZE * SIZE),
        int32((SIZE >> level) - 1),
        float32(texels_per_m / (1 << level)),
        _packed(look, material, 0, light),
        _packed(look, material, 1, light),
    )


@_kernel
def _texel(position_m: float32, texels_per_m: float32, wrap: int32) -> int32:
    return int32(int32(np.floor(position_m * texels_per_m)) & wrap)


@_kernel
def _level_texel(view: _View, paint: _Paint, depth_m: float32, dx: float32, dy: float32) -> int32:
    """Return the texel at which a ray meets a level surface."""
    u = _texel(float32(view.x_m) + depth_m * dx, paint.texels_per_m, paint.wrap)
    v = _texel(float32(view.y_m) + depth_m * dy, paint.texels_per_m, paint.wrap)
    return int32(paint.first_texel + u * SIZE + v)


@_kernel
def _side_paint(
    scene: Scene, look: Appearance, view: _View, column: int, edge: int, depth_m: float
) -> _Paint:
    """Return the paint of a solid's side in one column, which shows one line of its texture."""
    dx, dy = _ray(view, column)
    normal_x, normal_y = scene.edges[uint64(edge), 2], scene.edges[uint64(edge), 3]
    pixel_m = depth_m / view.focal_px / math.sqrt(abs(dx * normal_x + dy * normal_y) + 0.01)
    light = 0.8 + normal_x * look.light_x + normal_y * look.light_y
    material = scene.material[uint64(scene.owner[uint64(edge)])]
    first, wrap, scale, colour, accent = _paint(look, material, pixel_m, light)
    along_m = (view.y_m + depth_m * dy) * normal_x - (view.x_m + depth_m * dx) * normal_y
    line = _texel(float32(along_m), scale, wrap)
    return _Paint(int32(first + line * SIZE), wrap, scale, colour, accent)


@_kernel
def _store(rgb: NDArray[np.uint8], pixel: uint64, packed: uint32) -> None:
    first = uint64(3) * pixel
    rgb[first] = packed
    rgb[first + uint64(1)] = packed >> uint32(8)
    rgb[first + uint64(2)] = packed >> uint32(16)


@_kernel
def _describe_walls(
    scene: Scene,
    look: Appearance,
    view: _View,
    walls: _Hits,
    reals: NDArray[np.float32],
    words: NDArray[np.int32],
) -> None:
    for column in range(view.width):
        depth_m = 1 / walls.enter[column]
        paint = _side_paint(scene, look, view, column, walls.edge[column], depth_m)
        reals[_DEPTH, column], reals[_TEXELS_PER_M, column] = depth_m, paint.texels_per_m
        reals[_RAY_X, column], reals[_RAY_Y, column] = _ray(view, column)
        words[_FIRST_TEXEL, column], words[_WRAP, column] = paint.first_texel, paint.wrap
        words[_COLOUR, column], words[_ACCENT, column] = paint.colour, paint.accent


@_kernel
def _draw_room(
    ceiling_m: float,
    look: Appearance,
    textures: NDArray[np.uint8],
    view: _View,
    reals: NDArray[np.float32],
    words: NDArray[np.int32],
    texels: NDArray[np.uint32],
    rgb: NDArray[np.uint8],
    depths_m: NDArray[np.float32],
) -> None:
    """Draw in each pixel the column's wall, or the row's floor or ceiling if that is nearer."""
    columns, z_m = _span(0, view.width), float32(view.z_m)
    for row in range(view.height):
        slope, first = _slope(view, row), uint64(row * view.width)
        rise_m = ceiling_m - view.z_m if slope > 0 else view.z_m
        level_m = float32(min(rise_m / max(abs(slope), 1e-9), FAR_M))
        paint = _paint(look, _CEILING if slope > 0 else _FLOOR, 2 * level_m / view.focal_px, 1.0)
        for column in columns:
            wall_m, dx, dy = reals[_DEPTH, column], reals[_RAY_X, column], reals[_RAY_Y, column]
            height_m = z_m + wall_m * float32(slope)
            up = _texel(height_m, reals[_TEXELS_PER_M, column], words[_WRAP, column])
            on_wall = int32(words[_FIRST_TEXEL, column] + up)
            on_level = _level_texel(view, paint, level_m, dx, dy)
            texels[column] = on_wall if wall_m < level_m else on_level
            depths_m[first + column] = min(wall_m, level_m)
        # Alone in their loop, the look-ups leave the other two free to be vectorised.
        for column in columns:
            texels[column] = textures[texels[column]]
        for column in columns:
            wall_m = reals[_DEPTH, column]
            colour, accent = uint32(words[_COLOUR, column]), uint32(words[_ACCENT, column])
            light = _DIM if z_m + wall_m * float32(slope) < float32(_SKIRTING_M) else _LIT
            if wall_m >= level_m:
                colour, accent, light = paint.colour, paint.accent, _LIT
            _store(rgb, first + column, _mixed(colour, accent, texels[column], light))


@_kernel
def _draw_furniture(
    scene: Scene,
    look: Appearance,
    textures: NDArray[np.uint8],
    view: _View,
    column: int,
    solid: int,
    hits: _Hits,
    rgb: NDArray[np.uint8],
    depths_m: NDArray[np.float32],
) -> None:
    """Draw one column of a solid's side, and of its top or underside, where nothing is nearer."""
    enter, leave, edge = hits.enter[column], hits.leave[column], hits.edge[column]
    bottom_m, top_m = scene.heights_m[solid, 0] - view.z_m, scene.heights_m[solid, 1] - view.z_m
    top_row, bottom_row = _row_below(view, top_m, enter), _row_below(view, bottom_m, enter)
    paint, depth_m = _side_paint(scene, look, view, column, edge, 1 / enter), float32(1 / enter)
    for row in range(top_row, bottom_row):
        pixel = uint64(row * view.width + column)
        if depth_m < depths_m[pixel]:
            height_m = float32(view.z_m + depth_m * _slope(view, row))
            texel = uint32(paint.first_texel + _texel(height_m, paint.texels_per_m, paint.wrap))
            _store(rgb, pixel, _mixed(paint.colour, paint.accent, uint32(textures[texel]), _LIT))
            depths_m[pixel] = depth_m
    if top_m < 0:
        lid_m, light, first, last = top_m, 1.0, _row_below(view, top_m, leave), top_row
    elif bottom_m > 0:
        lid_m, light, first, last = bottom_m, _SHADOW, bottom_row, _row_below(view, bottom_m, leave)
    else:
        return
    dx, dy = _ray(view, column)
    for row in range(first, last):
        pixel, depth_m = uint64(row * view.width + column), float32(lid_m / _slope(view, row))
        if depth_m < depths_m[pixel]:
            paint = _paint(look, scene.material[solid], 2 * depth_m / view.focal_px, light)
            texel = uint32(_level_texel(view, paint, depth_m, float32(dx), float32(dy)))
            _store(rgb, pixel, _mixed(paint.colour, paint.accent, uint32(textures[texel]), _LIT))
            depths_m[pixel] = depth_m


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
    view = _View(x_m, y_m, z_m, math.cos(yaw_rad), math.sin(yaw_rad), focal_px, width, height)
    lefts = ((width - 1) / 2 - np.arange(width)) / focal_px
    solids = len(scene.heights_m)

    hits = _Hits(np.empty(width), np.empty(width), np.empty(width, np.int64))
    walls = _Hits(np.full(width, 1 / FAR_M), np.empty(0), np.zeros(width, np.int64))
    furniture = np.empty(solids, np.int32)
    pieces = _survey(scene, view, lefts, hits, walls, np.zeros(solids, np.bool_), furniture)

    rgb, depths_m = np.empty(height * width * 3, np.uint8), np.empty(height * width, np.float32)
    reals, words = np.empty((4, width), np.float32), np.empty((4, width), np.int32)
    texels, flat = np.empty(width, np.uint32), textures.ravel()
    _describe_walls(scene, look, view, walls, reals, words)
    _draw_room(scene.ceiling_m, look, flat, view, reals, words, texels, rgb, depths_m)

    for piece in range(pieces):
        first, last = _cross(scene, view, furniture[piece], lefts, hits)
        for column in range(first, last):
            if hits.enter[column] > max(hits.leave[column], walls.enter[column]):
                _draw_furniture(
                    scene, look, flat, view, column, furniture[piece], hits, rgb, depths_m
                )
    return rgb.reshape(height, width, 3), depths_m.reshape(height, width)
