"""Listens to a real driver for `ttql doctor`. It publishes nothing."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile

from flight_guard.driver import MavFrame, command_type
from flight_guard.settings import GuardSettings
from ttql_agent.doctor import Finding
from ttql_agent.graph import LARGE_IMAGES
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.live_view import check_covers
from ttql_ros.errors import TtqlError
from ttql_ros.images import to_depth_m, to_rgb
from ttql_ros.lens import without_holes
from ttql_ros.lockstep import to_nanoseconds
from ttql_ros.node import Host, open_node
from ttql_ros.sensors import Cameras, info_topic, picture_type
from ttql_ros.stopping import StopRequest

# A participant that missed the first announcements hears the next ones every 3 s.
_DISCOVERY_S = 7.0
_SETTLE_S = 0.5
_LISTEN_S = 3
_TOLERATED_LOSS = 0.1


def survey_driver(settings: DroneSettings, stop: StopRequest) -> Iterator[Finding]:
    guard = settings.guard()
    with open_node("doctor", settings.namespace, settings.discovery, stop=stop) as host:
        cameras = Cameras(host.node, guard, lambda: None, lambda: None)
        mav_frame = MavFrame(host.node, guard.mav_frame_node) if guard.mav_frame_node else None
        topics = [each for each in (guard.image_topic, guard.depth_topic, guard.odom_topic) if each]
        _listen(host, _DISCOVERY_S, lambda: all(map(host.node.count_publishers, topics)))
        _listen(host, _SETTLE_S)
        colour = _Stream(host, guard.image_topic, picture_type(guard.image_topic))
        depth = odometry = None
        if guard.depth_topic:
            depth = _Stream(host, guard.depth_topic, picture_type(guard.depth_topic))
        if guard.odom_topic:
            odometry = _Stream(host, guard.odom_topic, Odometry)
        for _ in range(_LISTEN_S):
            if mav_frame:
                mav_frame.ask()
            _listen(host, 1.0)

        for stream in filter(None, (colour, depth, odometry)):
            yield stream.finding(guard.stale_s)
        if colour.newest:
            yield _colour(colour.newest, cameras, guard, settings)
        if depth and depth.newest:
            yield _depth(depth.newest, cameras)
        yield _commands(host, guard)
        if mav_frame:
            yield Finding(not mav_frame.fault(), "frame", mav_frame.fault() or str(mav_frame.value))
    fault = guard.missing_sensor() or guard.clipped_policy()
    yield Finding(not fault, "guard", fault or f"unguarded: {guard.unguarded}")


def _listen(host: Host, duration_s: float, done: Callable[[], bool] = bool) -> None:
    end_s = time.monotonic() + duration_s
    while time.monotonic() < end_s and not done():
        host.spin_once()


def _type_name(kind: Any) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


class _Stream:
    def __init__(self, host: Host, topic: str, kind: Any) -> None:
        self._node, self._kind = host.node, _type_name(kind)
        self._topic = host.node.resolve_topic_name(topic)
        self._publishers = host.node.get_publishers_info_by_topic(self._topic)
        self._arrivals_s: list[float] = []
        self._stamps_ns: list[int] = []
        self.newest: Any = None
        if self._publishers:
            qos = QoSProfile(depth=30, reliability=self._publishers[0].qos_profile.reliability)
            host.node.create_subscription(kind, topic, self._receive, qos)

    def _receive(self, message: Any) -> None:
        self.newest = message
        self._arrivals_s.append(time.monotonic())
        self._stamps_ns.append(to_nanoseconds(message.header.stamp))

    def finding(self, stale_s: float) -> Finding:
        if not self._publishers:
            topics = self._node.get_topic_names_and_types()
            others = [
                n for n, kinds in topics if self._kind in kinds and self._node.count_publishers(n)
            ]
            way = f"Of that type there are: {', '.join(others)}." if others else "Start the driver."
            return Finding(False, self._topic, f"nothing publishes it. {way}")
        publisher = self._publishers[0]
        if publisher.topic_type != self._kind:
            return Finding(False, self._topic, f"it is {publisher.topic_type}, not {self._kind}.")
        facts = f"{self._kind}, {publisher.qos_profile.reliability.name.lower().replace('_', ' ')}"
        way = f"Start its publisher with FASTRTPS_DEFAULT_PROFILES_FILE={LARGE_IMAGES}"
        if len(self._arrivals_s) < 3:
            return Finding(False, self._topic, f"{facts}, but next to nothing arrives. {way}")
        gaps_s = np.diff(self._arrivals_s)
        facts += f", {1 / gaps_s.mean():.1f} Hz"
        # A lost message shows as a multiple of the usual step between stamps.
        steps_ns, lost = np.diff(self._stamps_ns), 0
        if (usual_ns := np.median(steps_ns)) > 0:
            lost = int(np.maximum(np.round(steps_ns / usual_ns) - 1, 0).sum())
            facts += f", {lost} of {lost + len(self._stamps_ns)} dropped"
        if gaps_s.max() > stale_s:
            gap = f"A gap of {gaps_s.max():.2f} s is over stale_s, and would stop the drone."
            return Finding(False, self._topic, f"{facts}. {gap} Raise its rate, or: {way}")
        if lost > _TOLERATED_LOSS * len(self._stamps_ns):
            return Finding(False, self._topic, f"{facts}. {way}")
        return Finding(True, self._topic, facts)


def _described(picture: Any, shape: tuple[int, ...]) -> str:
    return f"{shape[1]} × {shape[0]}, {getattr(picture, 'encoding', None) or picture.format}"


def _colour(
    picture: Any, cameras: Cameras, guard: GuardSettings, settings: DroneSettings
) -> Finding:
    try:
        shape = to_rgb(picture).shape
        if not (lens := cameras.colour_lens(*shape[:2])):
            topic = info_topic(guard.image_topic)
            raise TtqlError(
                f"no calibration on {topic}. Calibrate, or set the profile's image_fov_deg."
            )
        check_covers(lens, settings)
    except TtqlError as error:
        return Finding(False, "colour", str(error))
    return Finding(True, "colour", f"{_described(picture, shape)}, {lens.fov_deg:.0f}° across")


def _depth(picture: Any, cameras: Cameras) -> Finding:
    try:
        depth_m = without_holes(to_depth_m(picture))
    except TtqlError as error:
        return Finding(False, "depth", str(error))
    holes = np.isnan(depth_m).mean()
    facts = f"{_described(picture, depth_m.shape)}, {holes:.0%} holes"
    if not cameras.depth_lens(*depth_m.shape):
        return Finding(False, "depth", f"{facts}, but it has no calibrated camera_info.")
    if holes > 0.5:
        return Finding(False, "depth", f"{facts}. Face something with texture, within its range.")
    return Finding(True, "depth", f"{facts}, median {np.nanmedian(depth_m):.1f} m")


def _commands(host: Host, guard: GuardSettings) -> Finding:
    topic, kind = host.node.resolve_topic_name(guard.command_topic), _type_name(command_type(guard))
    kinds = {each.topic_type for each in host.node.get_subscriptions_info_by_topic(topic)}
    publishers = {each.node_name for each in host.node.get_publishers_info_by_topic(topic)}
    if not kinds:
        return Finding(False, topic, "no driver listens. Start it, or mend command_topic.")
    if kind not in kinds:
        return Finding(False, topic, f"the driver takes {kinds.pop()}. Mend command_type.")
    if rivals := publishers - {"flight_guard"}:
        return Finding(False, topic, f"{', '.join(sorted(rivals))} also publishes here. Stop it.")
    return Finding(True, topic, f"the driver takes {kind}")
