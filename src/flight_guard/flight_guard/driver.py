"""The one publisher to the driver."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from flight_guard.profile import driver_values
from flight_guard.settings import GuardSettings
from ttql_ros.vehicle import BODY_FRAME, ODOM_FRAME, BodyVelocity, displacement

BACKSTOP_NAME = "flight_guard_backstop"
# What a publisher's node is called until its name has arrived, a moment after the publisher.
_UNNAMED = "_NODE_NAME_UNKNOWN_"
_MAV_FRAMES = {"LOCAL_NED": "world", "BODY_NED": "body"}


def command_type(settings: GuardSettings) -> Any:
    return TwistStamped if settings.command_type == "twist_stamped" else Twist


def command_message(
    node: Node, settings: GuardSettings, values: Sequence[float], frame: str = BODY_FRAME
) -> Any:
    """Return the driver's message for linear x, y and z and angular z."""
    message = TwistStamped()
    message.header.stamp, message.header.frame_id = node.get_clock().now().to_msg(), frame
    linear = message.twist.linear
    linear.x, linear.y, linear.z, message.twist.angular.z = values
    return message if command_type(settings) is TwistStamped else message.twist


class MavFrame:
    """Keeps asking MAVROS for its `mav_frame`, which can be changed at any time."""

    def __init__(self, node: Node, mavros_node: str) -> None:
        self._name = mavros_node
        self._client = node.create_client(GetParameters, f"{mavros_node}/get_parameters")
        self._call: Any = None
        self.value: str | None = None

    def ask(self) -> None:
        if self._call:
            self._client.remove_pending_request(self._call)
        self._call = self._client.call_async(GetParameters.Request(names=["mav_frame"]))
        self._call.add_done_callback(self._on_answer)

    def _on_answer(self, call: Any) -> None:
        self.value = next((each.string_value for each in call.result().values), None)

    def fault(self) -> str | None:
        if self.value is None:
            return f"{self._name} has not told its mav_frame. Is MAVROS running?"
        if self.value not in _MAV_FRAMES:
            return f"{self._name} has mav_frame {self.value}. Set it to {' or '.join(_MAV_FRAMES)}."
        return None


class Driver:
    def __init__(self, node: Node, settings: GuardSettings, restarted: bool) -> None:
        self._node, self._settings, self._restarted = node, settings, restarted
        self._publisher = node.create_publisher(command_type(settings), settings.command_topic, 1)
        self.topic: str = self._publisher.topic_name
        self._mav_frame = (
            MavFrame(node, settings.mav_frame_node) if settings.mav_frame_node else None
        )

    @property
    def frame(self) -> str | None:
        if self._mav_frame:
            return _MAV_FRAMES.get(self._mav_frame.value or "")
        return self._settings.command_frame

    def look(self) -> None:
        if self._mav_frame:
            self._mav_frame.ask()

    def rival(self, holding: bool = False) -> str | None:
        """Name another node that publishes on the driver's topic.

        A backstop's zeros are welcome while the guard is holding.
        """
        topic, own = self.topic, self._node.get_fully_qualified_name()
        names = [
            f"{each.node_namespace.rstrip('/')}/{each.node_name}"
            for each in self._node.get_publishers_info_by_topic(topic)
            if not (holding and each.node_name.startswith((BACKSTOP_NAME, _UNNAMED)))
        ]
        if self._restarted:  # A killed guard stays in the graph until its lease runs out.
            names = [name for name in names if name != own]
        elif own in names:
            names.remove(own)
        if names and BACKSTOP_NAME in names[0]:
            return "a backstop is still stopping the drone."
        return f"{names[0]} also publishes on {topic}. Stop it first." if names else None

    def fault(self) -> str | None:
        if rival := self.rival():
            return rival
        if not self._publisher.get_subscription_count():
            return f"no driver listens on {self.topic}."
        return self._mav_frame.fault() if self._mav_frame else None

    def send(self, velocity: BodyVelocity, yaw_rad: float) -> None:
        world = self.frame == "world"
        if world:
            velocity = BodyVelocity(*displacement(velocity, 1.0, yaw_rad))
        values = driver_values(velocity, self._settings, self._settings)
        frame = ODOM_FRAME if world else BODY_FRAME
        self._publisher.publish(command_message(self._node, self._settings, values, frame))
