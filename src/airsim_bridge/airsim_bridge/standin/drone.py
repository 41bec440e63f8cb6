"""A SimpleFlight drone in the built-in world, without inertia, in AirSim's axes.

Positions are metres north, east and down from where it stands at the start; yaw is clockwise.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from airsim_bridge.settings import StandinSettings
from drone_sim.collision import clearance_m, free_share
from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator, world_of
from ttql_ros.vehicle import CameraSettings, Frame, Pose

Vector = NDArray[np.float64]

# SimpleFlight holds its position this long after the last goal.
GOAL_TIMEOUT_NS = 60_000_000
_RETURN_M_S = 2.0
_FALL_M_S = 3.0
_BOUNCE_M = 0.01
_WORLD_SIGNS = np.array([1.0, -1.0, -1.0])


@dataclass(frozen=True)
class Contact:
    unread: bool = False
    time_ns: int = 0
    name: str = ""
    position_m: tuple[float, ...] = (0.0, 0.0, 0.0)


class Drone:
    def __init__(self, settings: StandinSettings, level: str) -> None:
        # The crash distance is the task's business, so it mustn't rule out a narrow world.
        own = SimulatorSettings.parse(
            {**settings.values_of(CameraSettings), "map": level, "crash_distance_m": 0.01}
        )
        self.level = own.map
        self._simulator = Simulator(own)
        self._radius_m = own.drone_radius_m
        start = world_of(own).start
        self._origin_m = np.array([*start.at_m, self._radius_m + _BOUNCE_M])
        self._home_yaw_rad = -math.radians(start.yaw_deg)
        self.reset()
        # Numba compiles now, and not during a client's first call.
        self.look()
        self.advance(0, 1)
        self.reset()

    def reset(self) -> None:
        self.position_m: Vector = np.zeros(3)
        self.velocity_m_s: Vector = np.zeros(3)
        self.yaw_rad, self.yaw_rate_rad_s = self._home_yaw_rad, 0.0
        self.shown_m, self.shown_yaw_rad = self.position_m, self.yaw_rad
        self.controlled = self.armed = False
        self.contact = Contact()
        self._jump_is_swept = False
        self.fly_to(self.position_m)

    @property
    def flying(self) -> bool:
        return self.controlled and self.armed

    def fly_to(self, goal_m: Vector, speed_m_s: float = _RETURN_M_S) -> None:
        self._goal_m: Vector | None = goal_m
        self._goal_speed_m_s = speed_m_s

    def fly_at(self, velocity_m_s: Vector, yaw_rate_rad_s: float, until_ns: int) -> None:
        self._goal_m = None
        self._command = velocity_m_s, yaw_rate_rad_s
        self.end_command(until_ns)

    def end_command(self, at_ns: int) -> None:
        self._command_ends_ns = at_ns + GOAL_TIMEOUT_NS

    def jump(self, position_m: Vector, yaw_rad: float, swept: bool) -> None:
        """Move the body. Its goal stays, and what the camera sees follows at the next frame."""
        self.position_m, self.yaw_rad, self._jump_is_swept = position_m, yaw_rad, swept

    def read_contact(self) -> Contact:
        contact, self.contact = self.contact, replace(self.contact, unread=False)
        return contact

    def advance(self, from_ns: int, to_ns: int) -> None:
        """Run the physics, and then a frame."""
        if self._jump_is_swept:
            goal_m, self.position_m, self._jump_is_swept = self.position_m, self.shown_m, False
            self._sweep(goal_m - self.position_m, to_ns)
        if self.flying and self._goal_m is None:
            until_ns = max(min(to_ns, self._command_ends_ns), from_ns)
            self._fly(*self._command, from_ns, until_ns)
            if until_ns < to_ns:
                self.fly_to(self.position_m)
            from_ns = until_ns
        if not self.flying:
            self._fly(np.array([0.0, 0.0, _FALL_M_S]), 0.0, from_ns, to_ns)
        elif self._goal_m is not None:
            way_m = self._goal_m - self.position_m
            needed_s = math.hypot(*way_m) / self._goal_speed_m_s
            self._fly(way_m / max(needed_s, (to_ns - from_ns) / 1e9), 0.0, from_ns, to_ns)
        self.shown_m, self.shown_yaw_rad = self.position_m, self.yaw_rad

    def look(self) -> Frame:
        self._simulator.place(Pose(*self._in_world(self.shown_m), -self.shown_yaw_rad))
        return self._simulator.sense()

    def _fly(self, velocity_m_s: Vector, yaw_rate_rad_s: float, from_ns: int, to_ns: int) -> None:
        duration_s = (to_ns - from_ns) / 1e9
        # A fall always looks far enough to find the ground that the drone stands on.
        reach_s = duration_s if self.flying else max(duration_s, 2 * _BOUNCE_M / _FALL_M_S)
        free = self._sweep(velocity_m_s * reach_s, to_ns)
        self.velocity_m_s, self.yaw_rate_rad_s = velocity_m_s * free, yaw_rate_rad_s
        self.yaw_rad = math.remainder(self.yaw_rad + yaw_rate_rad_s * duration_s, math.tau)

    def _sweep(self, move_m: Vector, now_ns: int) -> bool:
        """Go as far as the move is free, and return whether all of it was."""
        scene, radius_m = self._simulator.scene, self._radius_m
        x_m, y_m, z_m = place_m = self._in_world(self.position_m)
        room_m = min(clearance_m(scene, x_m, y_m, z_m, 2 * radius_m), z_m, scene.ceiling_m - z_m)
        world_move_m = tuple((move_m * _WORLD_SIGNS).tolist())
        share = free_share(scene, place_m, world_move_m, radius_m) if room_m > radius_m else 0.0
        if share < 1:
            touched_m = self.position_m + share * move_m
            on_ground = self._in_world(touched_m)[2] < radius_m + _BOUNCE_M / 2
            name = "Ground" if on_ground else "Building"
            self.contact = Contact(True, now_ns, name, tuple(touched_m))
            share = max(share - _BOUNCE_M / max(math.hypot(*move_m), _BOUNCE_M), 0.0)
        self.position_m = self.position_m + share * move_m
        return share == 1

    def _in_world(self, position_m: Vector) -> tuple[float, float, float]:
        x_m, y_m, z_m = (self._origin_m + _WORLD_SIGNS * position_m).tolist()
        return x_m, y_m, z_m
