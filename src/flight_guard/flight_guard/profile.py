"""A driver's profile: its topics, and what its command message means."""

import math
from typing import Literal

from pydantic import Field, model_validator

from ttql_ros.discovery import RosName
from ttql_ros.lens import SensorSettings
from ttql_ros.settings import Section
from ttql_ros.vehicle import BodyVelocity

Direction = Literal["forward", "backward", "left", "right"]

# Until the sticks are calibrated, their speeds are guesses, so they are kept small.
UNCALIBRATED_STICK = 0.3
_GUESSED = BodyVelocity(2.0, 2.0, 1.0, math.radians(100))


class Profile(SensorSettings):
    command_topic: RosName
    command_type: Literal["twist_stamped", "twist"] = "twist_stamped"
    command_frame: Literal["body", "world"] = "body"
    """Linear velocities follow the drone's heading, or the odometry's axes."""
    mav_frame_node: RosName | None = None
    """A MAVROS node whose `mav_frame` parameter decides the frame instead."""
    rate_hz: float = Field(20.0, ge=10, le=200)
    linear_x: Direction = "forward"
    linear_y: Direction = "left"
    linear_z: Literal["up", "down"] = "up"
    angular_z: Literal["left", "right"] = "left"
    full_stick: float | None = Field(None, gt=0)
    """The value of a full deflection, if the driver takes sticks and not SI units."""
    whole_sticks: bool = False
    """The driver drops the fraction of a stick value."""
    odom_topic: RosName | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> "Profile":
        if (self.command_frame == "world" or self.mav_frame_node) and not self.odom_topic:
            raise ValueError("commands in the world's frame need an odom_topic.")
        if sum(axis in ("left", "right") for axis in (self.linear_x, self.linear_y)) != 1:
            raise ValueError("one of linear_x and linear_y must be left or right, and not both.")
        return self


class StickSettings(Section):
    stick_speed_m_s: float | None = Field(None, gt=0)
    """For a driver that takes sticks: the measured speed for a full stick."""
    stick_climb_m_s: float | None = Field(None, gt=0)
    """The measured climb for a full stick."""
    stick_turn_deg_s: float | None = Field(None, gt=0)
    """The measured turn rate for a full stick. Until all three are set, sticks stay below 30%."""

    @property
    def _calibrated(self) -> BodyVelocity | None:
        speed, climb, turn = self.stick_speed_m_s, self.stick_climb_m_s, self.stick_turn_deg_s
        return (
            BodyVelocity(speed, speed, climb, math.radians(turn))
            if speed and climb and turn
            else None
        )

    @property
    def at_full_stick(self) -> BodyVelocity:
        return self._calibrated or _GUESSED

    @property
    def stick_cap(self) -> float:
        return 1.0 if self._calibrated else UNCALIBRATED_STICK


def driver_values(
    velocity: BodyVelocity, profile: Profile, sticks: StickSettings
) -> tuple[float, float, float, float]:
    """Return linear x, y and z and angular z, as this driver understands them."""
    if profile.full_stick:
        cap = sticks.stick_cap
        shares = (value / full for value, full in zip(velocity, sticks.at_full_stick, strict=True))
        velocity = BodyVelocity(*(profile.full_stick * min(max(s, -cap), cap) for s in shares))
    if profile.whole_sticks:
        velocity = BodyVelocity(*(float(round(value)) for value in velocity))
    forward, left, up, turn = velocity
    level = {"forward": forward, "backward": -forward, "left": left, "right": -left}
    return (
        level[profile.linear_x],
        level[profile.linear_y],
        up if profile.linear_z == "up" else -up,
        turn if profile.angular_z == "left" else -turn,
    )
