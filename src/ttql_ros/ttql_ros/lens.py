"""A real camera's geometry, and the holes in its depth. This module imports no ROS."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ttql_ros.discovery import RosName
from ttql_ros.settings import Section
from ttql_ros.vehicle import focal_length_px


class FreshnessSettings(Section):
    stale_s: float = Field(0.35, ge=0.05, le=10)
    """The guard stops the drone when commands, pictures, depth or odometry are older than this."""


class SensorSettings(Section):
    """Where a driver's pictures are. Each one's camera_info is looked for beside it."""

    image_topic: RosName
    depth_topic: RosName | None = None
    image_fov_deg: float | None = Field(default=None, ge=10, le=170)
    """The colour camera's horizontal field of view, for a driver without camera info."""


class Lens(NamedTuple):
    """A pinhole, in shares of the picture's width and height, so that it fits any resolution."""

    focal_x: float
    focal_y: float
    centre_x: float = 0.5
    centre_y: float = 0.5

    @classmethod
    def with_fov(cls, fov_deg: float, width: int, height: int) -> "Lens":
        focal_px = focal_length_px(width, fov_deg)
        return cls(focal_px / width, focal_px / height)

    @property
    def fov_deg(self) -> float:
        return math.degrees(2 * math.atan(0.5 / self.focal_x))

    def covers(self, view: "Lens") -> bool:
        """Say whether this lens sees all of a view, give or take a tenth."""
        return self.focal_x <= 1.1 * view.focal_x and self.focal_y <= 1.1 * view.focal_y

    def window(self, view: "Lens", height: int, width: int) -> tuple[slice, slice]:
        """Return the rows and columns that show a view along the same axis, or as much as fits."""

        def span(pixels: int, share: float, centre: float) -> slice:
            size = min(max(round(pixels * share), 1), pixels)
            first = min(max(round(pixels * centre - size / 2), 0), pixels - size)
            return slice(first, first + size)

        return (
            span(height, self.focal_y / view.focal_y, self.centre_y),
            span(width, self.focal_x / view.focal_x, self.centre_x),
        )


def without_holes(depth_m: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return depth with NaN for 0 and -inf, which measure nothing. +inf stays: it means far."""
    return np.where(depth_m > 0, depth_m, np.float32("nan"))
