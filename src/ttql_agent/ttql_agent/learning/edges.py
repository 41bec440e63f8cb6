"""What the compact network sees of a picture: its edges, which look alike in any building."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Added to a picture's deviation, so that the grain of a blank wall stays faint.
_FLAT_LEVELS = 4.0
_GAIN = 80.0
# Roughly, over many buildings.
EDGE_MEAN, EDGE_DEVIATION = 55.0, 40.0


@njit(cache=True, fastmath=True, error_model="numpy")
def edge_columns(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return [column, row, 3]: the contrast with the pixel above, across three rows, and sideways.

    The camera is level and walls are upright, so each column tells its own distance. Reversing the
    columns gives the edges of the mirror image.
    """
    height, width, colours = picture.shape
    levels = picture.astype(np.int32)
    scale = _GAIN**2 / (levels.std() + _FLAT_LEVELS)
    edges = np.empty((width, height, 3), np.uint8)
    for row in range(height):
        above, higher, below = max(row - 1, 0), max(row - 2, 0), min(row + 1, height - 1)
        for column in range(width):
            left, right = max(column - 1, 0), min(column + 1, width - 1)
            sharp = broad = sideways = 0
            for colour in range(colours):
                level = levels[row, column, colour]
                sharp += abs(level - levels[above, column, colour])
                broad += abs(levels[below, column, colour] - levels[higher, column, colour])
                sideways += abs(level - levels[row, left, colour])
                sideways += abs(level - levels[row, right, colour])
            # The root lets a faint boundary between two walls count beside a bold pattern.
            edges[column, row, 0] = min(math.sqrt(scale * sharp), 255.0)
            edges[column, row, 1] = min(math.sqrt(scale * broad), 255.0)
            edges[column, row, 2] = min(math.sqrt(scale * sideways / 2), 255.0)
    return edges
