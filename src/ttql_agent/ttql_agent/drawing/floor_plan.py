"""A flight from above, on its building if that is known."""

import math
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from drone_sim.world import Colour, Solid
from ttql_agent.drawing.buildings import Building
from ttql_ros.vehicle import Pose

FLOOR: Colour = (245, 243, 238)
WALL: Colour = (60, 64, 72)
FURNITURE: Colour = (175, 178, 185)
PATH: Colour = (30, 110, 220)
CRASH: Colour = (220, 40, 40)
DRONE: Colour = (255, 130, 0)

# OpenCV takes whole numbers, of which this many bits are the fraction of a pixel.
_SHIFT = 4
_MARGIN_PX = 6
_LEAST_SPAN_M = 10.0


def shade(solid: Solid, highest_m: float) -> Colour:
    """What reaches from the floor to the ceiling is dark. The rest can be flown over or under."""
    return WALL if solid.bottom_m == 0 and solid.top_m == highest_m else FURNITURE


def painting_order(building: Building) -> list[tuple[Solid, Colour]]:
    shaded = [(solid, shade(solid, building.solids[-1].top_m)) for solid in building.solids]
    return sorted(shaded, key=lambda each: each[1] == WALL)


class FloorPlan:
    """x points right and y up. Without a building, the view follows what has been flown."""

    def __init__(self, building: Building, size_px: int) -> None:
        self.building, self._size_px = building, size_px
        if building.solids:
            self._fit(np.concatenate([solid.corners_m for solid in building.solids]), 0.0)

    def draw(
        self, pose: Pose, path_m: NDArray[np.floating], crashes_m: NDArray[np.floating]
    ) -> NDArray[np.uint8]:
        picture = self._background.copy()
        if not self.building.solids:
            self._fit(np.concatenate([[pose[:2]], path_m[:, :2], crashes_m[:, :2]]), _LEAST_SPAN_M)
        for x, y in (self._pixels(crashes_m) >> _SHIFT).tolist():
            cv2.drawMarker(picture, (x, y), CRASH, cv2.MARKER_TILTED_CROSS, 5)
        cv2.polylines(picture, [self._pixels(path_m)], False, PATH, 1, cv2.LINE_AA, _SHIFT)
        angles_rad = pose.yaw_rad + np.array([0, 2.5, math.pi, -2.5])
        arrow_px = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)]) * [[7], [6], [2], [6]]
        arrow = self._pixels(pose[:2] + arrow_px / self._px_per_m)
        cv2.fillPoly(picture, [arrow], DRONE, cv2.LINE_AA, _SHIFT)
        return picture

    @cached_property
    def _background(self) -> NDArray[np.uint8]:
        picture = np.full((self._size_px, self._size_px, 3), FLOOR, np.uint8)
        for solid, colour in painting_order(self.building):
            corners = self._pixels(np.array(solid.corners_m))
            cv2.fillConvexPoly(picture, corners, colour, cv2.LINE_8, _SHIFT)
        return picture

    def _fit(self, points_m: NDArray[np.floating], least_span_m: float) -> None:
        low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
        self._centre_m = (low_m + high_m) / 2
        self._px_per_m = (self._size_px - 2 * _MARGIN_PX) / max(*(high_m - low_m), least_span_m)

    def _pixels(self, points_m: NDArray[np.floating]) -> NDArray[np.int32]:
        offsets_px = (points_m[:, :2] - self._centre_m) * self._px_per_m * (1, -1)
        return np.rint((offsets_px + (self._size_px - 1) / 2) * 2**_SHIFT).astype(np.int32)
