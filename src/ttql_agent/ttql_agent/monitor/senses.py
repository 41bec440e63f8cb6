"""The pictures and the odometry that belong to a step.

Each class subscribes on a side node when it is made, and costs nothing once that is destroyed.
"""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry
from numpy.typing import NDArray
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image
from ttql_msgs.msg import Step

from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.live_view import policy_view, scored_depth
from ttql_ros.errors import TtqlError
from ttql_ros.images import to_depth_m, to_rgb
from ttql_ros.lockstep import to_nanoseconds
from ttql_ros.node import Host
from ttql_ros.sensors import Cameras

Pictures = tuple[NDArray[np.uint8] | None, NDArray[np.float32] | None]

_STAMP_BYTES = 12
_MOST_FRAMES = 64
_MOST_BYTES = 2**24


class Queue:
    """A topic's last messages, which wait in DDS. A callback for each would cost a core."""

    def __init__(self, node: Node, kind: Any, topic: str, length: int) -> None:
        qos = QoSProfile(depth=length, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._kind, self._subscription = kind, node.create_subscription(kind, topic, _unused, qos)
        self._packed, self._stamp_ns = b"", -1

    def newest(self) -> Any:
        self._take()
        return deserialize_message(self._packed, self._kind) if self._packed else None

    def of(self, step: Step) -> Any:
        """Return the message with this step's stamp, or None if it was lost."""
        wanted_ns = to_nanoseconds(step.header.stamp)
        while self._stamp_ns < wanted_ns and self._take():
            pass
        return (
            deserialize_message(self._packed, self._kind) if self._stamp_ns == wanted_ns else None
        )

    def _take(self) -> bool:
        """Take the oldest message, and unpack only the stamp that it begins with."""
        with self._subscription.handle:
            taken = self._subscription.handle.take_message(self._kind, True)
        if taken:
            self._packed = taken[0]
            self._stamp_ns = to_nanoseconds(deserialize_message(self._packed[:_STAMP_BYTES], Time))
        return bool(taken)


def _unused(_: Any) -> None:
    pass


class Odometer:
    def __init__(self, side: Host, settings: DroneSettings) -> None:
        self._live = settings.real_time
        topic = settings.profile().odom_topic if self._live else "odom"
        length = 1 if self._live else _MOST_FRAMES
        self._queue = Queue(side.node, Odometry, topic, length) if topic else None

    def of(self, step: Step) -> Odometry | None:
        return self._queue and (self._queue.newest() if self._live else self._queue.of(step))


class SteppedCameras:
    """In lock-step, the frame that a step was made from has its stamp."""

    def __init__(self, side: Host, settings: DroneSettings) -> None:
        depth_bytes = 4 * settings.camera_width * settings.camera_height
        length = min(_MOST_BYTES // depth_bytes, _MOST_FRAMES)
        self._colour = Queue(side.node, Image, "camera/image_raw", length)
        self._depth = Queue(side.node, Image, "depth/image_raw", length)

    def of(self, step: Step) -> Pictures:
        colour, depth = self._colour.of(step), self._depth.of(step)
        return colour and to_rgb(colour), depth and to_depth_m(depth)


class LiveCameras:
    """In real time, the newest pictures, cut to the policy's view. Its node must be spun."""

    def __init__(self, side: Host, settings: DroneSettings) -> None:
        self._settings = settings
        self._cameras = Cameras(side.node, settings.profile(), lambda: None, lambda: None)

    def of(self, step: Step) -> Pictures:
        cameras, settings, rgb, depth_m = self._cameras, self._settings, None, None
        try:
            if colour := cameras.colour.newest():
                whole = to_rgb(colour)
                lens = cameras.colour_lens(*whole.shape[:2])
                rgb = lens and policy_view(whole, lens, settings)
            if cameras.depth and not step.unscored and (depth := cameras.depth.newest()):
                whole_m = to_depth_m(depth, settings.camera_width)
                lens = cameras.depth_lens(*whole_m.shape)
                depth_m = lens and scored_depth(whole_m, lens, settings)
        except TtqlError:  # depth_reward reports a damaged picture or an unfit camera.
            pass
        return rgb, depth_m
