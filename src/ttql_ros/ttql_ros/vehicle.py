"""The vehicle protocol: what the task needs of any simulator. This module imports no ROS.

Axes follow REP 103: x forward, y left, z up, and yaw counter-clockwise from the world's x axis.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ttql_ros.settings import Section

ODOM_FRAME = "odom"
BODY_FRAME = "base_link"
CAMERA_FRAME = "camera_optical_frame"

# PEDRA's reward reads depth as grey levels, white (255) at 100 m.
LEVELS_PER_M = 2.55
CRASH_DISTANCE_M = 3.5 / LEVELS_PER_M


class MotionSettings(Section):
    step_m: float = Field(0.4, ge=0.01, le=10)
    """Horizontal length of one action."""
    speed_m_s: float = Field(1.0, ge=0.01, le=20)
    """Horizontal speed. One action lasts step_m / speed_m_s seconds."""

    @property
    def period_s(self) -> float:
        return self.step_m / self.speed_m_s


class CrashSettings(Section):
    crash_distance_m: float = Field(CRASH_DISTANCE_M, gt=0, le=20)
    """An obstacle nearer than this, straight ahead, counts as a crash."""


class CameraSettings(Section):
    camera_width: int = Field(128, ge=8, le=1920)
    """Width of the camera's pictures, in pixels."""
    camera_height: int = Field(72, ge=8, le=1080)
    """Height of the camera's pictures, in pixels."""
    fov_deg: float = Field(80.0, ge=20, le=150)
    """The camera's horizontal field of view."""


class VehicleSettings(CameraSettings, MotionSettings, CrashSettings):
    """What every vehicle is told."""


class BodyVelocity(NamedTuple):
    """A velocity in the body frame as it stood at the start of the period."""

    forward_m_s: float
    left_m_s: float
    up_m_s: float
    yaw_rate_rad_s: float


class Pose(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    yaw_rad: float


@dataclass(frozen=True)
class Frame:
    """All that a vehicle senses at one moment."""

    rgb: NDArray[np.uint8]
    """Height × width × 3, with row 0 on top."""
    depth_m: NDArray[np.float32]
    """Height × width, measured along the optical axis (REP 118)."""
    pose: Pose
    distance_m: float
    """Horizontal path length since the reset."""
    collided: bool
    interrupted: bool = False
    """The episode can't go on, through no fault of the policy."""


class Vehicle(Protocol):
    def reset(self, seed: int, episode: int) -> None:
        """Go to the start that this seed and episode select."""

    def move(self, velocity: BodyVelocity, period_s: float) -> None:
        """Fly at this velocity for one period."""

    def sense(self) -> Frame:
        """Return what the vehicle senses now."""

    def close(self) -> None:
        """Release whatever the vehicle holds."""


def focal_length_px(width: int, fov_deg: float) -> float:
    return width / 2 / math.tan(math.radians(fov_deg) / 2)
