"""The `depth_reward` node: a frame's colour, depth and vehicle state in, `step` out."""

from functools import partial
from typing import Any

import cv2
from rclpy.node import Node
from sensor_msgs.msg import Image
from ttql_msgs.msg import Step, VehicleState

from ttql_agent.nodes.live_reward import LiveReward
from ttql_agent.nodes.step_message import step_message
from ttql_agent.task.outcome import judge
from ttql_agent.task.settings import LiveSettings, OutcomeSettings
from ttql_ros.images import to_depth_m, to_rgb
from ttql_ros.node import LOCK_STEP_QOS, Host, run_node

_INPUTS = {"camera/image_raw": Image, "depth/image_raw": Image, "vehicle_state": VehicleState}


class DepthReward:
    """Keeps nothing from one frame to the next, so a repeated frame gives the same step again."""

    def __init__(self, node: Node, settings: OutcomeSettings) -> None:
        self._settings = settings
        self._latest: dict[str, Any] = {}
        self._publisher = node.create_publisher(Step, "step", LOCK_STEP_QOS)
        for topic, kind in _INPUTS.items():
            node.create_subscription(kind, topic, partial(self._on_message, topic), LOCK_STEP_QOS)

    def _on_message(self, topic: str, message: Any) -> None:
        self._latest[topic] = message
        stamp = message.header.stamp
        if sum(each.header.stamp == stamp for each in self._latest.values()) == len(_INPUTS):
            self._publisher.publish(self._step(*(self._latest.pop(name) for name in _INPUTS)))

    def _step(self, colour: Image, depth: Image, state: VehicleState) -> Step:
        rgb, depth_m = to_rgb(colour), to_depth_m(depth)
        outcome = judge(rgb, depth_m, state.collided, state.interrupted, state.step, self._settings)
        return step_message(outcome, state, colour.header)


def serve(host: Host) -> None:
    cv2.setNumThreads(0)  # Waking a pool takes longer than shrinking one picture.
    if "image_topic" in host.given_parameters():
        LiveReward(host.node, host.settings(LiveSettings))
    else:
        DepthReward(host.node, host.settings(OutcomeSettings))
    host.spin()


def main() -> int:
    return run_node("depth_reward", serve)
