"""AirSim as a vehicle: episodes, the three kinds of stepping, and riding out a lost simulator."""

import dataclasses
import logging
import math
import threading
import time
from contextlib import ExitStack

import numpy as np

from airsim_bridge.axes import Motion
from airsim_bridge.claim import claim_simulator
from airsim_bridge.link import POLL_S, Lost, Refused
from airsim_bridge.poses import Start, Starts
from airsim_bridge.session import TICK_S, Session
from airsim_bridge.settings import BridgeSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest
from ttql_ros.vehicle import AT_REST, BodyVelocity, Frame, Pose, displacement

MAX_INTERRUPTIONS_IN_A_ROW = 10

# After a reset the rotors are still, and the drone sags until they have spun up.
_SPIN_UP_S = 1.0
_RETRY_S = 0.25
_DISTURBED_M = 0.05
_LONG_STEP = 1.25
_SHALLOW_FRAMES = 3

_log = logging.getLogger(__name__)


class AirSimVehicle:
    """Making one only looks at the simulator; the first reset takes it over.

    A step during which the simulator is lost gives the last real frame again, marked as
    interrupted. The next reset waits for the simulator to return.
    """

    _frame: Frame

    def __init__(
        self, settings: BridgeSettings, stop: StopRequest | None = None, claim: bool = True
    ) -> None:
        """Without `claim`, it is for the caller to keep other runs off the simulator."""
        self._settings = settings
        self._stop = StopRequest() if stop is None else stop
        self._starts = Starts(settings)
        self._lock = threading.Lock()
        self._said: set[str] = set()
        self._interruptions = self._shallow_frames = self._earlier_bad_pictures = 0
        self._depth_is_sound = self._level_is_loading = False
        self._level_is_settled = settings.level is None
        self._cause = ""
        with ExitStack() as held:
            if claim:
                held.callback(claim_simulator(settings).release)
            try:
                self._session: Session | None = self._connect()
            except Lost as error:
                raise TtqlError(
                    f"no working AirSim at {settings.address} ({error}). Start it, or "
                    "`ttql airsim-standin`, and check host and port."
                ) from None
            self._held = held.pop_all()

    @property
    def bad_pictures(self) -> int:
        """How many replies had no usable picture."""
        return self._earlier_bad_pictures + (self._session.bad_pictures if self._session else 0)

    def reset(self, seed: int, episode: int) -> None:
        with self._lock:
            self._interruptions = 0 if self._session else self._interruptions + 1
            if self._interruptions >= MAX_INTERRUPTIONS_IN_A_ROW:
                raise TtqlError(
                    f"AirSim at {self._settings.address} interrupted {self._interruptions} "
                    f"episodes in a row ({self._cause}). See that nothing else uses it."
                )
            self._start_patiently(seed, episode)

    def move(self, velocity: BodyVelocity, period_s: float) -> None:
        with self._lock:
            if (session := self._session) is None:
                return
            velocity = self._capped(velocity, period_s)
            try:
                self._frame = session.at_once(lambda: self._step(session, velocity, period_s))
            except (Lost, Refused) as error:
                self._drop(error)
                self._frame = dataclasses.replace(self._frame, collided=False, interrupted=True)
                self._say(f"was lost ({error}). The episode is truncated, and not scored.")

    def sense(self) -> Frame:
        return self._frame

    def close(self) -> None:
        with self._lock, self._held:
            if self.bad_pictures:
                self._say_once(f"sent {self.bad_pictures} unusable pictures, which were left out.")
            if self._session:
                self._session.release()

    def _connect(self) -> Session:
        try:
            with ExitStack() as on_failure:
                session = Session(self._settings, self._stop)
                on_failure.callback(session.close)
                session.check_camera()
                on_failure.pop_all()
        except Refused as error:
            raise self._refusal(error) from None
        return session

    def _refusal(self, error: Refused) -> TtqlError:
        settings = self._settings
        return TtqlError(
            f"AirSim at {settings.address} refused a call ({error}). Check that it is 1.7 or "
            f"later, with SimMode Multirotor, the vehicle {settings.vehicle or 'SimpleFlight'} "
            f"and the camera {settings.camera}."
        )

    def _drop(self, cause: object) -> None:
        self._cause = str(cause)
        self._level_is_settled = self._settings.level is None
        if self._session:
            self._earlier_bad_pictures += self._session.bad_pictures
            self._session.close()
            self._session = None

    def _start_patiently(self, seed: int, episode: int) -> None:
        patience_s = self._settings.reconnect_s
        deadline, waited = time.monotonic() + patience_s, False
        while True:
            try:
                self._frame = self._start(self._session_on_level(), seed, episode)
                break
            except Refused as error:
                raise self._refusal(error) from None
            except Lost as error:
                self._drop(error)
            if time.monotonic() >= deadline:
                raise TtqlError(
                    f"AirSim at {self._settings.address} did not come back within {patience_s:g} s "
                    f"({self._cause}). Restart it, or raise reconnect_s."
                )
            if not waited:
                self._say(f"is away ({self._cause}). Waiting up to {patience_s:g} s.")
                waited = True
            for _ in range(round(_RETRY_S / POLL_S)):
                self._stop.check()
                time.sleep(POLL_S)
        if waited:
            self._say("is back.")

    def _session_on_level(self) -> Session:
        session = self._session = self._session or self._connect()
        level = self._settings.level
        if level and not self._level_is_settled:
            if session.load_level(level):
                self._level_is_loading = True
                raise Lost(f"it is loading {level}")
            if not self._level_is_loading:
                # AirSim gives the same answer in both cases.
                self._say_once(f"stays on its level: {level} is either open already, or unknown.")
            self._level_is_settled, self._level_is_loading = True, False
        return session

    def _start(self, session: Session, seed: int, episode: int) -> Frame:
        session.take_control()
        home_yaw_rad = session.motion().pose.yaw_rad
        wanted_m = 2 * self._settings.crash_distance_m
        tried: list[tuple[float, Start]] = []
        blocked: dict[str, str] = {}
        for number, start in enumerate(self._starts.candidates(seed, episode, home_yaw_rad)):
            if number == 0:
                session.teleport(start.pose, through_walls=True)
                session.motion()
                session.fly_paused(AT_REST, _SPIN_UP_S)
            frame, obstacle = self._place(session, start.pose)
            if obstacle:
                blocked[start.name] = f"{start.name} touches {obstacle}"
                continue
            room_m = _room_ahead_m(frame)
            if room_m >= wanted_m or not start.any_heading:
                break
            tried.append((room_m, start))
        else:
            if not tried:
                raise TtqlError(f"{blocked[start.name]}. Move it, or list other poses in `starts`.")
            room_m, start = max(tried)
            frame, _ = self._place(session, start.pose)
        for fault in blocked.values():
            self._say_once(f"finds that {fault}, so another start was drawn.")
        if room_m < self._settings.crash_distance_m:
            self._say_once(f"has an obstacle within crash_distance_m ahead of {start.name}.")
        if self._settings.stepping == "realtime":
            session.unpause()
        return frame

    def _place(self, session: Session, pose: Pose) -> tuple[Frame, str | None]:
        """Return the first frame at a pose, and what the drone touches there."""
        arrived = session.teleport(pose, through_walls=True)
        session.contact()  # The ground that it stood on is no crash.
        session.run_frame()
        obstacle = session.contact()
        if not arrived and not obstacle:
            raise Lost("the vehicle did not go to its start")
        return self._capture(session, session.motion(), before=None, collided=False), obstacle

    def _step(self, session: Session, velocity: BodyVelocity, period_s: float) -> Frame:
        before, stepping, arrived = self._frame, self._settings.stepping, True
        if stepping == "realtime":
            session.fly_running(velocity, period_s)
        elif math.dist(session.motion().pose[:3], before.pose[:3]) > _DISTURBED_M:
            raise Lost("something else moved the vehicle")
        elif stepping == "teleport":
            change = displacement(velocity, period_s, before.pose.yaw_rad)
            goal = Pose(*(own + more for own, more in zip(before.pose, change, strict=True)))
            arrived = session.teleport(goal, through_walls=False)
        elif session.fly_paused(velocity, period_s) > _LONG_STEP * period_s + TICK_S:
            self._say_once("ran a step over a quarter too long. Lower its ClockSpeed.")
        session.check_control()
        collided = session.contact() is not None
        if not arrived and not collided:
            raise Lost("the vehicle did not follow a teleport")
        motion = session.last_motion if stepping == "lockstep" else session.motion()
        return self._capture(session, motion, before, collided)

    def _capped(self, velocity: BodyVelocity, period_s: float) -> BodyVelocity:
        if self._settings.ceiling_m is None:
            return velocity
        headroom_m = max(self._settings.ceiling_m - self._frame.pose.z_m, 0.0)
        return velocity._replace(up_m_s=min(velocity.up_m_s, headroom_m / period_s))

    def _capture(
        self, session: Session, motion: Motion, before: Frame | None, collided: bool
    ) -> Frame:
        pose, roll_rad, pitch_rad, velocity = motion
        rgb, depth_m = session.pictures()
        if not self._depth_is_sound:
            self._depth_is_sound = bool((depth_m > 1).any())
            self._shallow_frames += not self._depth_is_sound
            if self._shallow_frames == _SHALLOW_FRAMES:
                self._say_once(
                    "has sent no depth beyond 1 m, so every step will be a crash. Some maps "
                    "clamp DepthPlanar: check it in AirSim's own view, or use another map."
                )
        distance_m = before.distance_m + math.dist(pose[:2], before.pose[:2]) if before else 0.0
        return Frame(rgb, depth_m, pose, distance_m, collided, False, velocity, roll_rad, pitch_rad)

    def _say(self, text: str) -> None:
        _log.warning("AirSim at %s %s", self._settings.address, text)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say(text)


def _room_ahead_m(frame: Frame) -> float:
    """Return the nearest depth in the middle fifth of the picture, each way."""
    rows, columns = (slice(2 * size // 5, 3 * size // 5 + 1) for size in frame.depth_m.shape)
    return float(np.fmin.reduce(frame.depth_m[rows, columns], axis=None, initial=math.inf))
