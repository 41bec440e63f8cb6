"""What the depth camera has seen nearby, remembered after it has left the picture.

A forward camera loses sight of a wall or a door frame well before the drone is past it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttql_ros.lens import Lens, without_holes

Vector = NDArray[np.float64]

# A picture is reduced to about this many blocks across, each as near as its nearest pixel.
_BLOCKS = 40
_VOXEL_M = 0.1
# A table 2 m below the camera leaves the bottom of the picture while it is still this far away.
_MEMORY_M = 4.5
# Depth cameras see nothing nearer than this, so they can't show that it is empty there.
_BLIND_M = 0.3
_LEAST_KNOWN_SHARE = 0.3


def _by_block(operation: np.ufunc, pixels: NDArray[Any], size: int) -> NDArray[Any]:
    bands = operation.reduce(pixels.reshape(len(pixels) // size, size, -1), axis=1)
    return operation.reduce(bands.reshape(len(bands), -1, size), axis=2)


class Obstacles:
    def __init__(self, reach_m: float, heights_m: tuple[float, float] = (-np.inf, np.inf)) -> None:
        """`reach_m` is how far away a thing can slow the drone, and only at these heights."""
        self._reach_m, self._heights_m = reach_m, heights_m
        self._memory_m = max(reach_m, _MEMORY_M)
        self.clear()

    def clear(self) -> None:
        self._remembered_m: Vector = np.empty((0, 3))
        self.points_m = self._remembered_m
        """Those within reach when the last picture was taken."""

    def see(
        self, depth_m: NDArray[np.float32], lens: Lens, position_m: Vector, rotation: Vector
    ) -> bool:
        """Take in a picture from a camera that looks along the body's x axis.

        Return False if its middle is mostly holes, so that the way ahead is unknown.
        """
        height, width = depth_m.shape
        size = max(min(width // _BLOCKS, height), 1)
        rows, columns = height // size, width // size
        depth_m = depth_m[: rows * size, : columns * size]
        known_m = without_holes(depth_m)
        holes = np.isnan(known_m)
        middle = holes[height // 4 : height - height // 4, width // 4 : width - width // 4]
        if middle.mean() > 1 - _LEAST_KNOWN_SHARE:
            return False
        blocks_m = proven_m = _by_block(np.fmin, known_m, size)
        if holes.any():
            # Stereo turns a near thing into holes, so only a whole block shows that it has gone.
            proven_m = _by_block(np.minimum, known_m, size)
            too_near = _by_block(np.add, (depth_m == -np.inf) * 1, size) >= size * size / 2
            blocks_m = np.where(too_near, _BLIND_M, blocks_m)

        # Forget a point once the camera sees as far as it again: it is seen anew, or has gone.
        ahead_m, left_m, up_m = ((self._remembered_m - position_m) @ rotation).T
        visible_m = np.maximum(ahead_m, _BLIND_M)
        row = np.floor((lens.centre_y - lens.focal_y * up_m / visible_m) * height / size)
        column = np.floor((lens.centre_x - lens.focal_x * left_m / visible_m) * width / size)
        in_view = (
            (ahead_m > _BLIND_M) & (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        )
        measured_m = proven_m[(row * in_view).astype(int), (column * in_view).astype(int)]
        near = ahead_m**2 + left_m**2 + up_m**2 < (1.3 * self._memory_m) ** 2
        kept_m = self._remembered_m[near & ~(in_view & (measured_m > ahead_m - _VOXEL_M))]

        row, column = np.nonzero(blocks_m < self._memory_m)
        left = (lens.centre_x - (column + 0.5) * size / width) / lens.focal_x
        up = (lens.centre_y - (row + 0.5) * size / height) / lens.focal_y
        seen_m = np.column_stack([np.ones(len(row)), left, up]) * blocks_m[row, column, None]
        points_m = np.concatenate([seen_m @ rotation.T + position_m, kept_m])
        low_m, high_m = self._heights_m
        points_m = points_m[(points_m[:, 2] > low_m) & (points_m[:, 2] < high_m)]
        voxels = np.floor(points_m / _VOXEL_M).astype(np.int64) @ np.array([1, 2**20, 2**40])
        self._remembered_m = points_m = points_m[np.unique(voxels, return_index=True)[1]]
        self.points_m = points_m[np.linalg.norm(points_m - position_m, axis=1) < self._reach_m]
        return True
