"""The calls that the bridge makes to a simulator, from one connection until it is lost."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from airsim_bridge import axes
from airsim_bridge.clients import COSYS, open_link
from airsim_bridge.link import POLL_S, Lost, Refused, ResultT
from airsim_bridge.pictures import BadPicture, Pictures, check_field_of_view, decode
from airsim_bridge.settings import BridgeSettings
from ttql_ros.stopping import StopRequest
from ttql_ros.vehicle import AT_REST, BodyVelocity, Pose

PICTURE_TRIES = 5
# AirSim's clock moves in ticks of this length.
TICK_S = 0.003

_HOVER_S = 60.0
_ARRIVED_M = 0.05
_ARRIVAL_FRAMES = 10
# Too high a guess only makes the first run too short, which the next one makes up for.
_FIRST_CLOCK_SPEED = 100.0
_MEASURABLE_S = 15 * TICK_S
_FAREWELL_S = 2.0


class Session:
    last_motion: axes.Motion

    def __init__(self, settings: BridgeSettings, stop: StopRequest) -> None:
        self._settings = settings
        self._vehicle = settings.vehicle or ""
        self._link = open_link(settings, stop)
        self._package = package = self._link.package
        own_order = "rgb" if package.__name__ == COSYS else "bgr"
        self._bgr = settings.colour_order.replace("auto", own_order) == "bgr"
        self._requests = [
            package.ImageRequest(settings.camera, package.ImageType.Scene, False, False),
            package.ImageRequest(settings.camera, package.ImageType.DepthPlanar, True, False),
        ]
        self._move: Any = None
        self._in_control = False
        self._clock_speed = _FIRST_CLOCK_SPEED
        self._clock_ns = self._contact_ns = 0
        self.bad_pictures = 0

    def at_once(self, work: Callable[[], ResultT]) -> ResultT:
        """Do work that makes several of these calls, with one change of threads for them all."""
        return self._call(lambda _: work())

    def check_camera(self) -> None:
        # Pictures first: they refuse an unknown camera, on which simGetCameraInfo crashes Unreal.
        self.pictures()
        camera = self._settings.camera
        info = self._call(lambda client: client.simGetCameraInfo(camera, self._vehicle))
        check_field_of_view(info.proj_mat.matrix, self._settings)

    def load_level(self, level: str) -> bool:
        """Return whether the level is loading, which ends this session."""
        try:
            if not self._call(lambda client: client.simLoadLevel(level)):
                return False
            # The old level's server answers for a moment longer.
            for _ in range(math.ceil(self._settings.airsim_timeout_s / POLL_S)):
                self._call(lambda _: time.sleep(POLL_S))
        except Lost:
            pass
        return True

    def take_control(self) -> None:
        """Reset and pause the simulation, and take back the control that a reset drops."""

        def work(client: Any) -> bool:
            client.simPause(True)
            client.reset()
            client.enableApiControl(True, self._vehicle)
            return client.armDisarm(True, self._vehicle)

        self._in_control = True
        if not self._call(work):
            raise Lost("the vehicle did not arm")
        self.check_control()

    def check_control(self) -> None:
        # Without control a move is ignored, and still succeeds.
        if not self._call(lambda client: client.isApiControlEnabled(self._vehicle)):
            raise Lost("the vehicle is not under API control")

    def unpause(self) -> None:
        self._call(lambda client: client.simPause(False))

    def motion(self) -> axes.Motion:
        state = self._call(lambda client: client.getMultirotorState(self._vehicle))
        self._clock_ns = state.timestamp
        self.last_motion = axes.motion_of(state.kinematics_estimated)
        if not all(map(math.isfinite, self.last_motion.pose)):
            raise Lost("the vehicle's pose is not a number")
        return self.last_motion

    def contact(self) -> str | None:
        """Return what the vehicle has touched since the last call, if anything."""
        # AirSim clears the flag when anyone reads it, but the time stamp stays.
        info = self._call(lambda client: client.simGetCollisionInfo(self._vehicle))
        before_ns, self._contact_ns = self._contact_ns, info.time_stamp
        if info.has_collided or info.time_stamp not in (0, before_ns):
            return info.object_name or "something"
        return None

    def pictures(self) -> Pictures:
        for _ in range(PICTURE_TRIES):
            responses = self._call(
                lambda client: client.simGetImages(self._requests, self._vehicle)
            )
            try:
                return decode(responses, self._bgr, self._settings)
            except BadPicture as error:
                self.bad_pictures += 1
                cause = str(error)
        raise Lost(f"{PICTURE_TRIES} times in a row, {cause}")

    def fly_paused(self, velocity: BodyVelocity, period_s: float) -> float:
        """Let the paused simulation fly for a period, and return how long it really was.

        The time counts from the last call of `motion`, and `last_motion` is that of its end.
        """
        # The move outlasts the period, so that the drone doesn't brake before the next one.
        self._call(lambda client: self._replace_move(client, velocity, 2 * period_s + 10 * TICK_S))
        began_ns, flown_s = self._clock_ns, 0.0
        stalled_at = time.monotonic() + self._settings.airsim_timeout_s
        while (left_s := period_s - flown_s) > TICK_S * 2 / 3 or flown_s == 0:
            ran_s = self._continue(max(left_s, TICK_S))
            flown_s = (self._clock_ns - began_ns) / 1e9
            if ran_s > 0:
                stalled_at = time.monotonic() + self._settings.airsim_timeout_s
            elif ran_s < 0 or time.monotonic() > stalled_at:
                raise Lost("its clock has stopped")
        return flown_s

    def fly_running(self, velocity: BodyVelocity, period_s: float) -> None:
        """Fly for a period of the running simulation. The drone then stops by itself."""

        def work(client: Any) -> bool:
            self._replace_move(client, velocity, period_s)
            return self._move.get()

        if not self._call(work, extra_s=period_s / self._clock_speed):
            raise Lost("something else cancelled the move")

    def teleport(self, pose: Pose, through_walls: bool) -> bool:
        """Put the drone at rest at a pose, and return whether the camera got there."""
        state = axes.resting_at(pose, self._package)

        def work(client: Any) -> Any:
            # The old goal would pull the drone back, and the camera follows only when a frame runs.
            self._replace_move(client, AT_REST, _HOVER_S)
            client.simSetKinematics(state, through_walls, self._vehicle)
            client.simContinueForFrames(1)
            return client.simGetVehiclePose(self._vehicle)

        shown = (self._call(work) for _ in range(_ARRIVAL_FRAMES))
        return any(axes.is_near(each, pose, _ARRIVED_M) for each in shown)

    def run_frame(self) -> None:
        self._call(lambda client: client.simContinueForFrames(1))

    def release(self) -> None:
        """Leave the simulation running and the drone hovering, if this session took it over."""

        def work(client: Any) -> None:
            self._replace_move(client, AT_REST, _MEASURABLE_S)
            client.simPause(False)

        if self._in_control:
            with suppress(Lost, Refused):
                self._link.call(work, _FAREWELL_S, stoppable=False)
        self.close()

    def close(self) -> None:
        self._link.close()

    def _continue(self, wanted_s: float) -> float:
        """Run for about this much simulated time, and return how much it was."""
        # simContinueForTime counts real time, and a busy simulator falls short of its ClockSpeed.
        wall_s, before_ns = wanted_s / self._clock_speed, self._clock_ns
        self._call(lambda client: client.simContinueForTime(wall_s), extra_s=wall_s)
        self.motion()
        ran_s = (self._clock_ns - before_ns) / 1e9
        if ran_s <= 0:
            self._clock_speed = max(self._clock_speed / 2, min(self._clock_speed, 0.5))
        elif wanted_s >= _MEASURABLE_S:
            self._clock_speed = ran_s / wall_s
        return ran_s

    def _replace_move(self, client: Any, velocity: BodyVelocity, duration_s: float) -> None:
        """Start a move without waiting for its end, which never comes while AirSim is paused."""
        *linear, yaw_rate = axes.body_command(velocity)
        previous, self._move = (
            self._move,
            client.moveByVelocityBodyFrameAsync(
                *linear,
                float(duration_s),
                self._package.DrivetrainType.MaxDegreeOfFreedom,
                self._package.YawMode(True, yaw_rate),
                self._vehicle,
            ),
        )
        # The server's threads take calls in any order. The old move answers when the new one
        # cancels it, so after this the clock can't start before the new one has.
        if previous is not None:
            previous.get()

    def _call(self, work: Callable[[Any], ResultT], extra_s: float = 0.0) -> ResultT:
        return self._link.call(work, self._settings.airsim_timeout_s + extra_s)
