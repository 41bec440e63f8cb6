"""The guard's decisions, without ROS. All times are from one monotonic clock."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flight_guard.envelope import Envelope
from flight_guard.obstacles import Vector
from flight_guard.settings import GuardSettings
from ttql_ros.lens import Lens
from ttql_ros.vehicle import AT_REST, BodyVelocity, Pose, displacement

# Zeros go out for this long before the guard falls silent, since a driver may drop some.
RELEASE_S = 1.0


class State(Enum):
    SILENT = "silent"
    """Nothing goes to the driver."""
    FLYING = "flying"
    HOLDING = "holding"
    """Zero velocity goes to the driver."""


class _Command(NamedTuple):
    world_m_s: Vector
    yaw_rate_rad_s: float
    began_s: float


def level_rotation(yaw_rad: float) -> Vector:
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


class Guard:
    def __init__(self, settings: GuardSettings) -> None:
        self._settings = settings
        self._envelope = Envelope(settings)
        self._fence_is_placed = False
        self.state, self.reason = State.SILENT, "not enabled"
        self.restraint: str | None = None
        """The protection that is holding the drone back."""
        self._position_m: Vector = np.zeros(3)
        self._rotation = level_rotation(0)
        self._heard_s = {"picture": -math.inf}
        if settings.depth_topic and (settings.guards("obstacles") or settings.training):
            self._heard_s["usable depth"] = -math.inf
        if settings.odom_topic:
            self._heard_s["odometry"] = -math.inf
        self._command: _Command | None = None
        self._stamp_ns, self._commanded_s = -1, -math.inf
        self._world_m_s: Vector = np.zeros(3)
        self._yaw_rate_rad_s = self._away_rad_s = 0.0
        self._output_s, self._silent_at_s = -math.inf, math.inf

    @property
    def pose(self) -> Pose:
        """From odometry, or without it from the commands that were sent."""
        x_m, y_m, z_m = self._position_m.tolist()
        return Pose(x_m, y_m, z_m, math.atan2(self._rotation[1, 0], self._rotation[0, 0]))

    def see_picture(self, taken_s: float) -> None:
        self._heard_s["picture"] = taken_s

    def see_depth(self, depth_m: NDArray[np.float32], lens: Lens, taken_s: float) -> None:
        obstacles = self._envelope.obstacles
        if "usable depth" in self._heard_s and obstacles.see(
            depth_m, lens, self._position_m, self._rotation
        ):
            self._heard_s["usable depth"] = taken_s

    def see_odometry(self, position_m: Vector, rotation: Vector, taken_s: float) -> None:
        if not (np.isfinite(position_m).all() and np.isfinite(rotation).all()):
            self.hold("the odometry is not finite")
            return
        # The fence and the remembered obstacles mean nothing in a frame that has moved.
        reach_m = 0.5 + 3 * self._settings.max_speed_m_s * self._settings.stale_s
        if np.linalg.norm(position_m - self._position_m) > reach_m:
            self.hold("the odometry jumped")
            self._envelope.obstacles.clear()
            self._fence_is_placed = False
        self._position_m, self._rotation = position_m, rotation
        self._heard_s["odometry"] = taken_s

    def command(self, stamp_ns: int, velocity: BodyVelocity, now_s: float) -> bool:
        """Take a command for one period, and say whether it is new. A repeat is a sign of life."""
        if not all(map(math.isfinite, velocity)):
            self.hold("a command is not finite")
            return False
        if stamp_ns >= self._stamp_ns:
            self._commanded_s = now_s
        if stamp_ns <= self._stamp_ns:
            return False
        self._stamp_ns = stamp_ns
        if self.state is not State.FLYING:
            return False
        speed_m_s, _, climb_m_s, turn_rad_s = self._settings.limits
        forward, left, up, turn = velocity
        share = speed_m_s / max(math.hypot(forward, left), speed_m_s)
        limited = BodyVelocity(
            share * forward, share * left, min(max(up, -climb_m_s), climb_m_s), 0
        )
        # The command keeps its direction in the world while the drone turns under it.
        world_m_s = np.array(displacement(limited, 1.0, self.pose.yaw_rad)[:3])
        if self._settings.turn_away and self.restraint in ("obstacles", "fence"):
            # Always the same way until it is free, or it could dither in a corner.
            turn = self._away_rad_s = self._away_rad_s or math.copysign(turn_rad_s, turn)
        else:
            self._away_rad_s = 0.0
        self._command = _Command(world_m_s, min(max(turn, -turn_rad_s), turn_rad_s), now_s)
        return True

    def refusal(self, now_s: float) -> str | None:
        """Return why the guard can't be enabled now."""
        settings = self._settings
        if settings.shadow:
            return "mode:=shadow never commands the drone."
        if fault := settings.missing_sensor() or settings.clipped_policy():
            return fault
        if stale := self._stale_sensor(now_s):
            return f"{stale}. `ttql doctor` shows why."
        low_m, high_m = settings.band_m
        if settings.guards("height") and not low_m <= self._position_m[2] <= high_m:
            return (
                f"the drone is at {self._position_m[2]:.2f} m, outside height_band_m of {low_m} to "
                f"{high_m}. Take off yourself first."
            )
        return None

    def enable(self, now_s: float) -> str | None:
        """Start to fly, or return the refusal."""
        if self.state is State.FLYING:
            return None
        if refusal := self.refusal(now_s):
            return refusal
        # Enabling after a stop keeps the fence, or each stop at it would move it further out.
        if self.state is State.SILENT or not self._fence_is_placed:
            self._envelope.centre_m, self._fence_is_placed = self._position_m, True
        self.state, self.reason = State.FLYING, "enabled"
        self._output_s, self._silent_at_s = now_s, math.inf
        return None

    def hold(self, reason: str) -> None:
        """Stop a drone that is flying. It needs enabling again."""
        if self.state is State.FLYING:
            self.take_over(reason)

    def take_over(self, reason: str) -> None:
        """Send zeros, whatever the state."""
        self.state, self.reason, self.restraint = State.HOLDING, reason, None
        self._command, self._world_m_s, self._yaw_rate_rad_s = None, np.zeros(3), 0.0

    def release(self, reason: str, now_s: float) -> None:
        """Stop the drone, then leave the driver to others."""
        if self.state is not State.SILENT:
            self.take_over(reason)
            self._silent_at_s = min(self._silent_at_s, now_s + RELEASE_S)

    def output(self, now_s: float) -> BodyVelocity | None:
        """Return what the driver gets now, along the current heading. None is silence."""
        elapsed_s, self._output_s = now_s - self._output_s, now_s
        if now_s >= self._silent_at_s:
            self.state, self._silent_at_s = State.SILENT, math.inf
        if self.state is State.FLYING:
            if elapsed_s > self._settings.stale_s:  # What queued up meanwhile only looks fresh.
                self.hold("the guard itself was held up")
            elif stale := self._stale_sensor(now_s) or self._stale_command(now_s):
                self.hold(stale)
        if self.state is State.SILENT:
            return None
        return self._fly(self._command, now_s, elapsed_s) if self._command else AT_REST

    def _stale_sensor(self, now_s: float) -> str | None:
        limit_s = self._settings.stale_s
        late = [name for name, heard_s in self._heard_s.items() if now_s - heard_s > limit_s]
        return f"there is no fresh {' and no fresh '.join(late)}" if late else None

    def _stale_command(self, now_s: float) -> str | None:
        if not self._command:
            return None
        overdue_s = now_s - self._command.began_s - self._settings.period_s
        late = max(now_s - self._commanded_s, overdue_s) > self._settings.stale_s
        return "there is no fresh command" if late else None

    def _fly(self, command: _Command, now_s: float, elapsed_s: float) -> BodyVelocity:
        settings = self._settings
        if not settings.odom_topic:
            self._position_m = self._position_m + self._world_m_s * elapsed_s
            self._rotation = level_rotation(self.pose.yaw_rad + self._yaw_rate_rad_s * elapsed_s)
        place = self._position_m, self.pose.yaw_rad
        wanted_m_s, self.restraint = self._envelope.restrain(*place, command.world_m_s)
        change_m_s = wanted_m_s - self._world_m_s
        most_m_s, needed_m_s = settings.max_acceleration_m_s2 * elapsed_s, math.hypot(*change_m_s)
        if needed_m_s > most_m_s:
            smooth_m_s = self._world_m_s + change_m_s * most_m_s / needed_m_s
            # Again, because safety comes before smoothness.
            wanted_m_s, _ = self._envelope.restrain(*place, smooth_m_s)
        self._world_m_s = wanted_m_s
        # The turn lasts exactly one period, however late the next command is.
        ticks_left = (command.began_s + settings.period_s - now_s) * settings.rate_hz
        self._yaw_rate_rad_s = command.yaw_rate_rad_s * min(max(ticks_left, 0.0), 1.0)
        forward, left, up = (self._world_m_s @ level_rotation(self.pose.yaw_rad)).tolist()
        return BodyVelocity(forward, left, up, self._yaw_rate_rad_s)
