"""The drone task's sections of the settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from airsim_bridge.settings import BridgeSettings
from drone_sim.settings import SimulatorSettings
from ttql_ros.lens import FreshnessSettings, SensorSettings
from ttql_ros.vehicle import LEVELS_PER_M, CameraSettings, CrashSettings, MotionSettings

DEPTH_CAP_M = 50 / LEVELS_PER_M


class ActionSettings(MotionSettings):
    turn_step_deg: float = Field(32 / 3, gt=0, le=45)
    """Turn between neighbouring columns of the 5 × 5 action grid."""
    climb_step_deg: float = Field(6.0, ge=0, le=30)
    """Climb angle between neighbouring rows."""
    angle_noise: float = Field(1 / 6, ge=0, le=1)
    """Uniform noise on each angle, as a share of the step between neighbours."""
    speed_noise: float = Field(0.05, ge=0, lt=1)
    """Uniform noise on the speed, as a share of it."""


class OutcomeSettings(CrashSettings):
    depth_cap_m: float = Field(DEPTH_CAP_M, gt=0, le=100)
    """Free distance that earns the full reward of 1."""
    episode_steps: int = Field(500, ge=1, le=1_000_000_000)
    """An episode without a crash is truncated after this many steps."""
    framing: Literal["resize", "crop"] = "resize"
    """Squeeze the whole picture into the network's frame, or cut the frame from its centre."""
    frame_width: int = Field(64, ge=8, le=512)
    """Width of the network's frame, in pixels."""
    frame_height: int = Field(36, ge=8, le=512)
    """Height of the network's frame, in pixels."""

    @model_validator(mode="after")
    def _crash_is_within_the_cap(self) -> "OutcomeSettings":
        if self.crash_distance_m >= self.depth_cap_m:
            raise ValueError("crash_distance_m must be less than depth_cap_m.")
        return self

    @property
    def frame_shape(self) -> tuple[int, int, int]:
        return self.frame_height, self.frame_width, 3


class LiveSettings(OutcomeSettings, CameraSettings, SensorSettings, FreshnessSettings):
    """The parameters of depth_reward in real time. The camera is the one that the policy knows."""


class FlightSettings(ActionSettings, OutcomeSettings, BridgeSettings, SimulatorSettings):
    """All that defines the drone's task."""

    backend: Literal["builtin", "airsim"] = "builtin"
    """The vehicle: the built-in simulator, or AirSim at `host` and `port`."""

    @property
    def place(self) -> str:
        """What results call the world that is flown."""
        if self.backend == "airsim":
            return self.level or f"AirSim at {self.address}"
        return Path(self.map if self.backend == "builtin" else self.backend).stem

    @model_validator(mode="after")
    def _backend_can_randomise(self) -> "FlightSettings":
        if self.randomise and self.backend != "builtin":
            raise ValueError("only the built-in simulator can randomise. Use randomise:=false.")
        return self

    @model_validator(mode="after")
    def _crop_fits(self) -> "FlightSettings":
        fits = self.frame_width <= self.camera_width and self.frame_height <= self.camera_height
        if self.framing == "crop" and not fits:
            raise ValueError(
                f"a {self.frame_width} × {self.frame_height} frame can't be cropped from a "
                f"{self.camera_width} × {self.camera_height} picture. Raise camera_width and "
                "camera_height, or use framing:=resize."
            )
        return self
