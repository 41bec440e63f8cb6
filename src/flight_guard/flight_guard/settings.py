"""The guard's section of the settings."""

import math
import re
from typing import Any

from pydantic import Field, field_validator

from flight_guard.profile import Profile, StickSettings
from ttql_ros.lens import FreshnessSettings
from ttql_ros.vehicle import BodyVelocity, MotionSettings

PROTECTIONS = ("obstacles", "fence", "height")


def _words(value: Any) -> list[str]:
    """Split `a,b`, `a b` and `[a, b]` alike."""
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return re.findall(r"[^\s,\[\]]+", text.lower())


class LimitSettings(FreshnessSettings, StickSettings, MotionSettings):
    max_speed_m_s: float = Field(1.0, gt=0, le=20)
    """The guard's limit on horizontal speed."""
    max_climb_m_s: float = Field(0.3, gt=0, le=10)
    """The guard's limit on climbing and sinking."""
    max_turn_deg_s: float = Field(60.0, gt=0, le=720)
    """The guard's limit on turning."""
    max_acceleration_m_s2: float = Field(1.5, gt=0, le=20)
    """The guard's limit on acceleration. Braking for safety may exceed it."""
    clearance_m: float = Field(0.5, ge=0.1, le=5)
    """The guard stops the drone's centre this far from what the depth camera has seen."""
    reaction_s: float = Field(0.7, ge=0.05, le=5)
    """How long the drone may take to obey, with the sensors' delay. The guard brakes this early."""
    fence_m: float = Field(5.0, ge=0.5, le=10_000)
    """The drone stays within this distance of the place of enabling."""
    height_band_m: str = "0.5,2.5"
    """The lowest and the highest z of the odometry that the drone may fly at."""
    unguarded: str = "none"
    """Protections to fly without, of obstacles, fence and height, with commas between."""
    turn_away: bool = False
    """When the fence or an obstacle holds the drone back, the guard turns it until it is free."""

    @field_validator("height_band_m", mode="before")
    @classmethod
    def _is_a_band(cls, value: Any) -> str:
        try:
            low_m, high_m = map(float, _words(value))
        except ValueError:
            low_m = high_m = math.nan
        if not 0.4 <= high_m - low_m < math.inf:
            raise ValueError(f"{value!r} is not two heights, 0.4 m or more apart, as in 0.5,2.5.")
        return f"{low_m},{high_m}"

    @field_validator("unguarded", mode="before")
    @classmethod
    def _names_protections(cls, value: Any) -> str:
        if unknown := set(_words(value)) - {*PROTECTIONS, "none"}:
            raise ValueError(f"{unknown.pop()!r} is not one of {', '.join(PROTECTIONS)}.")
        return ",".join(name for name in PROTECTIONS if name in _words(value)) or "none"

    @property
    def band_m(self) -> tuple[float, float]:
        low_m, high_m = map(float, self.height_band_m.split(","))
        return low_m, high_m

    def guards(self, protection: str) -> bool:
        return protection not in self.unguarded.split(",")


class GuardSettings(LimitSettings, Profile):
    """The parameters of the flight_guard node."""

    sharpest_turn_deg: float = Field(0.0, ge=0, le=180)
    """The most that the policy turns in one step."""
    steepest_climb_deg: float = Field(0.0, ge=0, le=90)
    """The policy's steepest climb."""
    training: bool = False
    """Holding the drone back ends the episode."""
    awaits_learner: bool = False
    """Refuse to enable until a learner asks for an episode, so the drone never sets off later."""
    shadow: bool = False
    """Only pace the episodes: never publish to the driver."""

    @property
    def limits(self) -> BodyVelocity:
        """The most that the guard asks for, within what the sticks may give."""
        speed, turn = self.max_speed_m_s, math.radians(self.max_turn_deg_s)
        own = BodyVelocity(speed, speed, self.max_climb_m_s, turn)
        if not self.full_stick:
            return own
        sticks = (self.stick_cap * full for full in self.at_full_stick)
        return BodyVelocity(*map(min, own, sticks))

    def missing_sensor(self) -> str | None:
        """Name the protections that are on, but that this drone has no sensor for."""
        sensors = {
            "obstacles": self.depth_topic,
            "fence": self.odom_topic,
            "height": self.odom_topic,
        }
        lacking = [name for name, topic in sensors.items() if not topic]
        if not any(map(self.guards, lacking)):
            return None
        return (
            f"this drone has no sensor for guarding {', '.join(lacking)}. "
            f"To fly without, say unguarded:={','.join(lacking)}."
        )

    def clipped_policy(self) -> str | None:
        """Name a limit that would make the drone fly other moves than the policy has learnt."""
        turn_rad, speed_m_s, limits = (
            math.radians(self.sharpest_turn_deg),
            self.speed_m_s,
            self.limits,
        )
        climb_m_s = speed_m_s * math.sin(math.radians(self.steepest_climb_deg))
        swerve_m_s2 = 2 * speed_m_s * math.sin(turn_rad / 2) / self.period_s
        needs = {
            "max_turn_deg_s": (self.sharpest_turn_deg / self.period_s, math.degrees(limits[3])),
            "max_speed_m_s": (speed_m_s, limits.forward_m_s),
            "max_climb_m_s": (climb_m_s, limits.up_m_s),
            "max_acceleration_m_s2": (swerve_m_s2, self.max_acceleration_m_s2),
        }
        for name, (needed, allowed) in needs.items():
            if needed > allowed + 1e-9:
                own = math.isclose(allowed, getattr(self, name))
                way = f"raise {name}" if own else "calibrate the sticks"
                return (
                    f"the policy needs {name} of {needed:.2f}, and {allowed:.2f} would clip it. "
                    f"Lower speed_m_s, or {way}."
                )
        return None
