"""Where the drone may fly: clear of obstacles, inside the fence and within the height band."""

import math

import numpy as np

from flight_guard.obstacles import Obstacles, Vector
from flight_guard.settings import LimitSettings

# Stop this far inside the fence and the band, which leaves room for jitter and overshoot.
_INSIDE_M = 0.15
# The drone may slide along what is in its way, but only in directions that the camera sees.
_SLIDES_RAD = np.radians(np.arange(-45, 46, 5))
_SIGHT_RAD = math.radians(26)


class Envelope:
    """It only takes parts of a velocity away, so a drone that is told to hover never moves."""

    def __init__(self, settings: LimitSettings) -> None:
        self._settings = settings
        speed_m_s = math.hypot(settings.max_speed_m_s, settings.max_climb_m_s)
        braking_m = speed_m_s * (
            settings.reaction_s + speed_m_s / 2 / settings.max_acceleration_m_s2
        )
        (low_m, high_m), margin_m = settings.band_m, settings.clearance_m - _INSIDE_M
        heights_m = (low_m - margin_m, high_m + margin_m)
        self.obstacles = Obstacles(
            settings.clearance_m + braking_m + 0.5,
            heights_m if settings.guards("height") else (-math.inf, math.inf),
        )
        self.centre_m: Vector = np.zeros(3)

    def approach_m_s(self, gap_m: Vector | float) -> Vector:
        """Return the speed from which the drone, reacting late, still stops within a gap."""
        braking, reaction_s = self._settings.max_acceleration_m_s2, self._settings.reaction_s
        return braking * (np.sqrt(reaction_s**2 + 2 * np.maximum(gap_m, 0) / braking) - reaction_s)

    def restrain(
        self, position_m: Vector, yaw_rad: float, velocity_m_s: Vector
    ) -> tuple[Vector, str | None]:
        """Return the safe part of a velocity, and the protection that took most of it, if any."""
        settings, restraint = self._settings, None
        velocity_m_s = velocity_m_s.copy()
        if settings.guards("height"):
            low_m, high_m = settings.band_m
            gap_m = high_m - position_m[2] if velocity_m_s[2] > 0 else position_m[2] - low_m
            most_m_s = float(self.approach_m_s(gap_m - _INSIDE_M))
            restraint = "height" if abs(velocity_m_s[2]) > 2 * most_m_s + 1e-9 else None
            velocity_m_s[2] = min(max(velocity_m_s[2], -most_m_s), most_m_s)

        shares = self._shares(position_m, velocity_m_s[None])
        if not shares or min(share[0] for share in shares.values()) == 1:
            return velocity_m_s, restraint
        parts_m_s = _parts(velocity_m_s, yaw_rad)
        safe_m_s = parts_m_s * np.min([*self._shares(position_m, parts_m_s).values()], 0)[:, None]
        progress = safe_m_s @ velocity_m_s / (velocity_m_s @ velocity_m_s)
        if progress.max() < 0.5:
            restraint = min(shares, key=lambda name: shares[name][0])
        return safe_m_s[progress.argmax()], restraint

    def _shares(self, position_m: Vector, velocities_m_s: Vector) -> dict[str, Vector]:
        """Return how much of each velocity each protection allows."""
        shares = {}
        if self._settings.guards("obstacles"):
            offsets_m = self.obstacles.points_m - position_m
            distances_m = np.sqrt(np.einsum("ij,ij->i", offsets_m, offsets_m)) + 1e-9
            closing_m_s = velocities_m_s @ offsets_m.T / distances_m
            allowed_m_s = self.approach_m_s(distances_m - self._settings.clearance_m)
            shares["obstacles"] = _share(allowed_m_s, closing_m_s).min(axis=1, initial=1.0)
        if self._settings.guards("fence"):
            offset_m, level_m_s = (position_m - self.centre_m)[:2], velocities_m_s[:, :2]
            speeds_m_s = np.hypot(*level_m_s.T)
            outward_m = level_m_s @ offset_m / (speeds_m_s + 1e-9)
            room_m2 = (self._settings.fence_m - _INSIDE_M) ** 2 - offset_m @ offset_m
            # The distance to the fence along the flight, so that skimming it is braked too. From
            # outside, only a way that leads back in is open.
            chord_m2 = outward_m**2 + room_m2
            gaps_m = np.where(chord_m2 > 0, np.sqrt(abs(chord_m2)) - outward_m, 0.0)
            shares["fence"] = _share(self.approach_m_s(gaps_m), speeds_m_s)
        return shares


def _share(allowed_m_s: Vector, closing_m_s: Vector) -> Vector:
    return np.where(closing_m_s > allowed_m_s + 1e-9, allowed_m_s / (abs(closing_m_s) + 1e-12), 1.0)


def _parts(velocity_m_s: Vector, yaw_rad: float) -> Vector:
    """Return a velocity's projections on nearby directions, with and without its climb."""
    x, y, up = velocity_m_s
    course_rad = math.atan2(y, x)
    courses_rad = course_rad + _SLIDES_RAD
    in_sight = (np.cos(courses_rad - yaw_rad) >= math.cos(_SIGHT_RAD)) | (_SLIDES_RAD == 0)
    level = math.hypot(x, y) * np.column_stack([np.cos(courses_rad), np.sin(courses_rad)])
    # The climb shrinks with the rest: the camera sees nothing straight above or below.
    shares = (np.cos(_SLIDES_RAD) * in_sight)[:, None]
    return np.concatenate([shares * np.column_stack([level, 0 * courses_rad + z]) for z in (up, 0)])
