"""AirSim's methods, on the stand-in's drone and clock."""

import json
import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from airsim_bridge.settings import LOOPBACK, StandinSettings
from airsim_bridge.standin import camera
from airsim_bridge.standin.clock import Clock
from airsim_bridge.standin.drone import Contact, Drone, Vector
from airsim_bridge.standin.faults import Faults
from airsim_bridge.standin.wire import (
    IMAGE_REQUEST,
    KINEMATICS,
    POSE,
    VECTOR,
    YAW_MODE,
    CallError,
    Kind,
    Struct,
    heading,
    vector,
    yaw_of,
)
from drone_sim.settings import SHIPPED_WORLDS

VEHICLE = "SimpleFlight"
# The kind of the argument that names a vehicle. It is checked, and not passed on.
NAMED = "vehicle"

_FRAME_TICKS = 5
_TAKEOFF_M, _TAKEOFF_M_S, _STILL_M_S = 2.0, 0.5, 0.05
_FORWARD_ONLY = 1

Method = tuple[Callable[..., Any], list[Kind]]


class Api:
    """A method that waits for simulated time returns a Future, which `catch_up` completes."""

    def __init__(self, settings: StandinSettings, faults: Faults) -> None:
        self._settings = settings
        self.drone = Drone(settings, settings.map)
        self.clock = Clock(settings.clock_speed, faults)
        self.restarted = False
        """Set when the real server would drop its connections."""
        self._task: Future[bool] | None = None
        self._task_ends_ns = math.inf
        self._until_paused: list[Future[None]] = []
        self.methods = self._methods()

    def catch_up(self) -> float:
        """Simulate up to now, and return the real seconds until a waiting call is due."""
        before_ns = self.clock.now_ns
        self.clock.catch_up()
        if self.clock.now_ns > before_ns:
            self.drone.advance(before_ns, self.clock.now_ns)
        if self.clock.now_ns >= self._task_ends_ns:
            self._end_task(finished=True)
        while self.clock.paused and self._until_paused:
            self._until_paused.pop().set_result(None)
        return self.clock.wall_s_until(self._task_ends_ns)

    def _methods(self) -> dict[str, Method]:
        cosys = self._settings.dialect == "cosys"
        external = [] if cosys else [bool]
        move = [float, float, float, float, int, YAW_MODE, NAMED]
        return {
            "ping": (lambda: True, []),
            "getServerVersion": (lambda: 4 if cosys else 1, []),
            "getMinRequiredClientVersion": (lambda: 4 if cosys else 1, []),
            "getSettingsString": (self._settings_text, []),
            "listVehicles": (lambda: [VEHICLE], []),
            "reset": (self._reset, []),
            "simLoadLevel": (self._load_level, [str]),
            "enableApiControl": (self._enable_control, [bool, NAMED]),
            "isApiControlEnabled": (lambda: self.drone.controlled, [NAMED]),
            "armDisarm": (self._arm, [bool, NAMED]),
            "takeoff": (self._take_off, [float, NAMED]),
            "hover": (self._hover, [NAMED]),
            "cancelLastTask": (self._cancel, [NAMED]),
            "moveByVelocity": (self._move, move),
            "moveByVelocityBodyFrame": (self._move_in_body_frame, move),
            "simPause": (lambda paused: self.clock.run(0 if paused else math.inf), [bool]),
            "simIsPaused": (lambda: self.clock.paused, []),
            "simContinueForTime": (lambda s: self._continue(self.clock.ticks_in(s)), [float]),
            "simContinueForFrames": (lambda frames: self._continue(frames * _FRAME_TICKS), [int]),
            "simGetVehiclePose": (self._shown_pose, [NAMED]),
            "simSetVehiclePose": (self._set_pose, [POSE, bool, NAMED]),
            "simSetKinematics": (self._set_kinematics, [KINEMATICS, bool, NAMED]),
            "getMultirotorState": (self._state, [NAMED]),
            "simGetCollisionInfo": (lambda: _collision(self.drone.read_contact()), [NAMED]),
            "simGetImages": (self._images, [[IMAGE_REQUEST], NAMED, *external]),
            "simGetCameraInfo": (self._camera_info, [str, NAMED, *external]),
        }

    def _settings_text(self) -> str:
        return json.dumps(
            {
                "SettingsVersion": 2.0 if self._settings.dialect == "cosys" else 1.2,
                "SimMode": "Multirotor",
                "LocalHostIp": LOOPBACK,
                "ClockSpeed": self._settings.clock_speed,
            }
        )

    def _reset(self) -> None:
        self._end_task(finished=False)
        self.drone.reset()

    def _load_level(self, name: str) -> bool:
        if name == self.drone.level or name not in SHIPPED_WORLDS:
            return False
        self._end_task(finished=False)
        self.drone, self.restarted = Drone(self._settings, name), True
        self.clock.run()
        return True

    def _enable_control(self, enabled: bool) -> None:
        self.drone.controlled = enabled

    def _arm(self, armed: bool) -> bool:
        if self.drone.controlled:
            self.drone.armed = armed
        return self.drone.controlled

    def _begin_task(self, duration_s: float) -> "Future[bool]":
        self._cancel()
        self._task, self._task_ends_ns = Future(), self.clock.now_ns + round(duration_s * 1e9)
        return self._task

    def _end_task(self, finished: bool) -> None:
        task, self._task, self._task_ends_ns = self._task, None, math.inf
        if task:
            task.set_result(finished)

    def _cancel(self) -> None:
        if self._task:
            self.drone.end_command(self.clock.now_ns)
        self._end_task(finished=False)

    def _take_off(self, timeout_s: float) -> "Future[bool]":
        if (speed_m_s := math.hypot(*self.drone.velocity_m_s)) > _STILL_M_S:
            raise CallError(f"Cannot perform takeoff because vehicle is moving at {speed_m_s} m/s")
        task = self._begin_task(min(_TAKEOFF_M / _TAKEOFF_M_S, timeout_s))
        if self.drone.controlled:
            self.drone.fly_to(self.drone.position_m - (0, 0, _TAKEOFF_M), _TAKEOFF_M_S)
        return task

    def _hover(self) -> bool:
        self._cancel()
        self.drone.fly_to(self.drone.position_m)
        return True

    def _move_in_body_frame(self, forward: float, right: float, *rest: Any) -> Any:
        # Turned by the heading once, so the path doesn't bend with the yaw.
        cos, sin = math.cos(self.drone.yaw_rad), math.sin(self.drone.yaw_rad)
        return self._move(forward * cos - right * sin, forward * sin + right * cos, *rest)

    def _move(
        self, north: float, east: float, down: float, duration_s: float, drive: int, yaw: Struct
    ) -> Any:
        if duration_s <= 0:
            self._cancel()
            return True
        rate_rad_s = math.radians(yaw["yaw_or_rate"])
        if not yaw["is_rate"]:
            goal_rad = rate_rad_s + (math.atan2(east, north) if drive == _FORWARD_ONLY else 0)
            rate_rad_s = math.remainder(goal_rad - self.drone.yaw_rad, math.tau) / duration_s
        task = self._begin_task(duration_s)
        if self.drone.controlled:
            self.drone.fly_at(np.array([north, east, down]), rate_rad_s, int(self._task_ends_ns))
        return task

    def _continue(self, ticks: int) -> "Future[None]":
        self.clock.run(max(ticks, 0))
        self._until_paused.append(Future())
        return self._until_paused[-1]

    def _shown_pose(self) -> Struct:
        return _pose(self.drone.shown_m, self.drone.shown_yaw_rad)

    def _set_pose(self, pose: Struct, ignore_collision: bool) -> None:
        self.drone.jump(_array(pose["position"]), yaw_of(pose["orientation"]), not ignore_collision)

    def _set_kinematics(self, state: Struct, ignore_collision: bool) -> None:
        self._set_pose(state, ignore_collision)
        self.drone.velocity_m_s = _array(state["linear_velocity"])
        self.drone.yaw_rate_rad_s = state["angular_velocity"]["z_val"]

    def _state(self) -> Struct:
        drone = self.drone
        sticks = dict.fromkeys(("pitch", "roll", "throttle", "yaw", "left_z", "right_z"), 0.0)
        state = {
            "collision": _collision(Contact()),  # AirSim never fills it.
            "kinematics_estimated": _pose(drone.position_m, drone.yaw_rad)
            | {
                "linear_velocity": vector(*drone.velocity_m_s),
                "angular_velocity": vector(z=drone.yaw_rate_rad_s),
                "linear_acceleration": vector(),
                "angular_acceleration": vector(),
            },
            "gps_location": {"latitude": 0.0, "longitude": 0.0, "altitude": 0.0},
            "timestamp": self.clock.now_ns,
            "landed_state": int(drone.flying and drone.position_m[2] < 0),
            "rc_data": {"timestamp": 0, **sticks, "switches": 0, "vendor_id": ""}
            | {"is_initialized": False, "is_valid": False},
        }
        if self._settings.dialect == "colosseum":
            state |= {"ready": True, "ready_message": "", "can_arm": True}
        return state

    def _images(self, requests: list[Struct], external: bool = False) -> list[Struct]:
        if external or any(each["camera_name"] not in camera.NAMES for each in requests):
            raise CallError("map::at")
        frame, pose = self.drone.look(), self._shown_pose()
        # While the simulation runs, the pictures of one call have different stamps.
        gap_ns = 0 if self.clock.paused else 1_000_000
        return [
            camera.image_response(each, frame, pose, self.clock.now_ns + i * gap_ns, self._settings)
            for i, each in enumerate(requests)
        ]

    def _camera_info(self, name: str, external: bool = False) -> Struct | None:
        if external or name not in camera.NAMES:
            self.restarted = True  # Unreal crashes.
            return None
        return camera.camera_info(self._shown_pose(), self._settings)


def _array(struct: Struct) -> Vector:
    return np.array([struct[name] for name in VECTOR])


def _pose(position_m: Vector, yaw_rad: float) -> Struct:
    return {"position": vector(*position_m), "orientation": heading(yaw_rad)}


def _collision(contact: Contact) -> Struct:
    return {
        "has_collided": contact.unread,
        "penetration_depth": 0.0,
        "time_stamp": contact.time_ns,
        "normal": vector(),
        "impact_point": vector(*contact.position_m),
        "position": vector(*contact.position_m),
        "object_name": contact.name,
        "object_id": -1,
    }
