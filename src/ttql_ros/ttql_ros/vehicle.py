"""The vehicle protocol: what the task needs of any simulator. This module imports no ROS.

Axes follow REP 103: x forward, y left, z up, and yaw counter-clockwise from the world's x axis.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from ttql_ros.settings import Section

ODOM_FRAME = "odom"
BODY_FRAME = "base_link"
CAMERA_FRAME = "camera_optical_frame"

# PEDRA's reward reads depth as grey levels, white (255) at 100 m.
LEVELS_PER_M = 2.55
CRASH_DISTANCE_M = 3.5 / LEVELS_PER_M

_START_WORDS = ("random", "fixed")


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

    starts: str = Field("random", min_length=1)
    """Where episodes start: random (with room ahead), fixed, or for AirSim a file of poses."""
    ceiling_m: float | None = Field(None, ge=1, le=50)
    """Height of the ceiling. Unset, it is the world's own. In AirSim it only limits the climb."""

    rehearsal: bool = False
    """Run the simulator in real time behind the flight guard, as if it were a real drone."""

    @field_validator("starts")
    @classmethod
    def _word_or_absolute_path(cls, starts: str) -> str:
        if starts.lower() in _START_WORDS:
            return starts.lower()
        return str(Path(starts).expanduser().absolute())

    @property
    def poses_file(self) -> Path | None:
        return None if self.starts in _START_WORDS else Path(self.starts)


class BodyVelocity(NamedTuple):
    """A velocity in the body frame as it stood at the start of the period."""

    forward_m_s: float
    left_m_s: float
    up_m_s: float
    yaw_rate_rad_s: float


AT_REST = BodyVelocity(0.0, 0.0, 0.0, 0.0)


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
    velocity: BodyVelocity | None = None
    """As measured, in the body frame as it stands now. None: the vehicle flew as commanded."""
    roll_rad: float = 0.0
    pitch_rad: float = 0.0


class Vehicle(Protocol):
    def reset(self, seed: int, episode: int) -> None:
        """Go to the start that this seed and episode select."""

    def move(self, velocity: BodyVelocity, period_s: float) -> None:
        """Fly at this velocity for one period."""

    def sense(self) -> Frame:
        """Return what the vehicle senses now."""

    def close(self) -> None:
        """Release whatever the vehicle holds."""


def displacement(velocity: BodyVelocity, period_s: float, yaw_rad: float) -> Pose:
    """Return how one period changes the pose, from this heading and with nothing in the way."""
    forward_m, left_m, up_m, turn_rad = (float(rate * period_s) for rate in velocity)
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return Pose(forward_m * cos - left_m * sin, forward_m * sin + left_m * cos, up_m, turn_rad)


def quaternion(roll_rad: float, pitch_rad: float, yaw_rad: float) -> tuple[float, ...]:
    """Return (x, y, z, w) for a turn about z, then about the new y, then about the new x."""
    (cr, sr), (cp, sp), (cy, sy) = (
        (math.cos(angle / 2), math.sin(angle / 2)) for angle in (roll_rad, pitch_rad, yaw_rad)
    )
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def focal_length_px(width: int, fov_deg: float) -> float:
    return width / 2 / math.tan(math.radians(fov_deg) / 2)
