"""Listening to a real driver's sensors."""

import posixpath
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ttql_ros.images import view_image
from ttql_ros.lens import Lens, SensorSettings

_LOOK_AGAIN_S = 0.25
_COMPRESSED = ("compressed", "compressedDepth")


def picture_type(topic: str) -> Any:
    """Return the message type that image_transport gives a topic of this name."""
    return CompressedImage if posixpath.basename(topic) in _COMPRESSED else Image


def info_topic(topic: str) -> str:
    """Return the camera_info that belongs to a picture topic, by ROS's convention."""
    plain = posixpath.dirname(topic) if picture_type(topic) is CompressedImage else topic
    return posixpath.join(posixpath.dirname(plain), "camera_info")


def lens_of(info: CameraInfo) -> Lens | None:
    """Return the lens, or None for a camera that isn't calibrated."""
    focal_x, _, centre_x, _, focal_y, centre_y = map(float, info.k[:6])
    if not (focal_x > 0 and focal_y > 0 and info.width and info.height):
        return None
    width, height = info.width, info.height
    return Lens(
        focal_x / width, focal_y / height, (centre_x + 0.5) / width, (centre_y + 0.5) / height
    )


class PictureFeed:
    """The newest message of a picture topic, which is only unpacked when it is wanted.

    It matches the publisher's reliability: a reliable subscriber hears nothing from a best-effort
    camera, and a best-effort one loses large pictures that a reliable camera would send again.
    """

    def __init__(self, node: Node, topic: str, on_arrival: Callable[[], object]) -> None:
        self._node, self._topic, self._on_arrival = node, topic, on_arrival
        self._subscription: Any = None
        self._reliability: ReliabilityPolicy | None = None
        self._packed: bytes | None = None

    def newest(self) -> Any:
        if self._packed and picture_type(self._topic) is Image:
            return view_image(self._packed)
        return self._packed and deserialize_message(self._packed, CompressedImage)

    @property
    def stamp_ns(self) -> int:
        """The newest message's stamp, which in CDR follows the four bytes that give its order."""
        assert self._packed
        sec, nanosec = struct.unpack_from("<iI" if self._packed[1] & 1 else ">iI", self._packed, 4)
        return sec * 1_000_000_000 + nanosec

    def match_publisher(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(
            self._node.resolve_topic_name(self._topic)
        )
        kinds = {each.qos_profile.reliability for each in publishers}
        wanted = kinds.pop() if len(kinds) == 1 else ReliabilityPolicy.BEST_EFFORT
        if publishers and wanted != self._reliability:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self._reliability, qos = wanted, QoSProfile(depth=1, reliability=wanted)
            self._subscription = self._node.create_subscription(
                picture_type(self._topic), self._topic, self._receive, qos, raw=True
            )

    def _receive(self, packed: bytes) -> None:
        self._packed = packed
        self._on_arrival()


class Cameras:
    """A driver's colour and depth pictures, and their lenses."""

    def __init__(
        self,
        node: Node,
        settings: SensorSettings,
        on_colour: Callable[[], object],
        on_depth: Callable[[], object],
    ) -> None:
        self._node, self._settings = node, settings
        self._lenses: dict[str, Lens] = {}
        self._info_subscriptions = {}
        self.colour = PictureFeed(node, settings.image_topic, on_colour)
        self.depth = (
            PictureFeed(node, settings.depth_topic, on_depth) if settings.depth_topic else None
        )
        described = [None if settings.image_fov_deg else settings.image_topic, settings.depth_topic]
        for topic in {info_topic(each) for each in described if each}:
            self._info_subscriptions[topic] = node.create_subscription(
                CameraInfo,
                topic,
                partial(self._on_info, topic),
                qos_profile_sensor_data,
            )
        node.create_timer(_LOOK_AGAIN_S, self._match_publishers)

    def colour_lens(self, height: int, width: int) -> Lens | None:
        if self._settings.image_fov_deg:
            return Lens.with_fov(self._settings.image_fov_deg, width, height)
        return self._lenses.get(info_topic(self._settings.image_topic))

    def depth_lens(self, height: int, width: int) -> Lens | None:
        """Depth that nobody describes is taken to be aligned with the colour."""
        topic = info_topic(self._settings.depth_topic or "")
        if topic in self._lenses or self._node.count_publishers(topic):
            return self._lenses.get(topic)
        return self.colour_lens(height, width)

    def _on_info(self, topic: str, info: CameraInfo) -> None:
        if lens := lens_of(info):
            self._lenses[topic] = lens
            # A lens doesn't change, and its message would cost a callback for every picture.
            self._node.destroy_subscription(self._info_subscriptions[topic])

    def _match_publishers(self) -> None:
        for feed in filter(None, (self.colour, self.depth)):
            feed.match_publisher()
