"""The settings of flights in real time: the mode, the driver's profile and the guard."""

from pathlib import Path
from typing import Literal

from pydantic import field_validator

from flight_guard.profile import Profile
from flight_guard.settings import GuardSettings, LimitSettings
from ttql_agent.settings.layers import CONFIG
from ttql_agent.settings.run import AbsolutePath
from ttql_agent.task.settings import ActionSettings
from ttql_agent.task.vehicles import SIMULATORS
from ttql_ros.discovery import RosName
from ttql_ros.errors import TtqlError
from ttql_ros.yaml_file import read_yaml

PROFILES = {file.stem: file for file in sorted(CONFIG.glob("backends/*.yaml"))}


class RealFlightSettings(LimitSettings, ActionSettings):
    backend: str = "builtin"
    """The vehicle: builtin, airsim, or behind the flight guard mavros, tello_ros, tello_ros2,
    generic or the file of a driver's profile."""
    mode: Literal["train", "fly", "shadow"] = "train"
    """Learn; fly a policy greedily; or only show what it would do. A real drone has no default."""
    policy: AbsolutePath | None = None
    """The run folder to fly or shadow. Its camera and action grid become the defaults."""
    image_topic: RosName | None = None
    """A real drone's colour pictures. Unset, the profile's."""
    depth_topic: RosName | None = None
    """A real drone's depth pictures, or `off` if it has none. Unset, the profile's."""

    @field_validator("backend")
    @classmethod
    def _name_or_profile(cls, backend: str) -> str:
        if backend.lower() in (*SIMULATORS, *PROFILES):
            return backend.lower()
        if not backend.lower().endswith((".yaml", ".yml")):
            names = ", ".join([*SIMULATORS, *PROFILES])
            raise ValueError(f"{backend!r} is not one of {names}, or a profile's .yaml file.")
        return str(Path(backend).expanduser().absolute())

    @property
    def is_real(self) -> bool:
        return self.backend not in SIMULATORS

    def profile(self) -> Profile:
        """Return the driver's profile. A rehearsing simulator is a generic driver."""
        path = (
            PROFILES.get(self.backend, Path(self.backend)) if self.is_real else PROFILES["generic"]
        )
        values = read_yaml(path)
        if self.image_topic:
            values |= {"image_topic": self.image_topic}
        if self.depth_topic:
            values |= {
                "depth_topic": None if self.depth_topic.lower() == "off" else self.depth_topic
            }
        return Profile.parse(values, origin=str(path))

    def guard(self) -> GuardSettings:
        # Two cells from the centre, and the noise.
        reach = 2 + self.angle_noise
        return GuardSettings.parse(
            {
                **self.values_of(LimitSettings),
                **self.profile().model_dump(),
                "sharpest_turn_deg": reach * self.turn_step_deg,
                "steepest_climb_deg": reach * self.climb_step_deg,
                "training": self.mode == "train",
                "awaits_learner": True,
                "shadow": self.mode == "shadow",
            }
        )

    def check_drone(self) -> None:
        """Refuse a drone that lacks a sensor which this flight needs."""
        guard = self.guard()
        if guard.training and not guard.depth_topic:
            raise TtqlError(
                f"{self.backend} has no depth camera, so it gets no reward and can't train. "
                "Use mode:=fly or mode:=shadow, or name a depth_topic."
            )
        if not guard.shadow and (fault := guard.missing_sensor()):
            raise TtqlError(fault)
