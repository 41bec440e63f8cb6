"""`depth_reward` in real time: the first picture after each `vehicle_state` makes the step."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from ttql_msgs.msg import Step, VehicleState

from ttql_agent.nodes.step_message import step_message
from ttql_agent.task.live_view import policy_view, scored_depth
from ttql_agent.task.outcome import judge
from ttql_agent.task.settings import LiveSettings
from ttql_ros.images import DamagedImage, to_depth_m, to_rgb
from ttql_ros.lockstep import to_nanoseconds
from ttql_ros.node import LOCK_STEP_QOS
from ttql_ros.sensors import Cameras, info_topic


class LiveReward:
    def __init__(self, node: Node, settings: LiveSettings) -> None:
        self._node, self._settings = node, settings
        self._waiting: VehicleState | None = None
        self._depth_m: NDArray[Any] | None = None
        self._camera_fits = False
        self._step = Step()
        self._depth_heard_s = -np.inf
        self._publisher = node.create_publisher(Step, "step", LOCK_STEP_QOS)
        self._cameras = Cameras(node, settings, self._make_step, self._on_depth)
        node.create_subscription(VehicleState, "vehicle_state", self._on_state, LOCK_STEP_QOS)

    def _on_depth(self) -> None:
        self._depth_heard_s = time.monotonic()

    def _on_state(self, state: VehicleState) -> None:
        if to_nanoseconds(state.header.stamp) <= to_nanoseconds(self._step.header.stamp):
            self._publisher.publish(self._step)
            return
        # Read now, so that the picture finds it ready.
        self._waiting, self._depth_m = state, self._read_depth_m()
        if state.interrupted or state.collided:  # Perhaps because no picture will come.
            self._make_step()

    def _make_step(self) -> None:
        # The first picture is always read, so that an unfit camera is refused on the ground.
        state = self._waiting
        if (self._camera_fits and not state) or not (colour := self._cameras.colour.newest()):
            return
        if (rgb := self._decoded(to_rgb, colour)) is None:
            return
        if not (lens := self._cameras.colour_lens(*rgb.shape[:2])):
            topic = info_topic(self._settings.image_topic)
            message = f"waiting for a calibrated {topic}; or give the profile an image_fov_deg"
            self._node.get_logger().warning(message, throttle_duration_sec=5.0)
            return
        seen = policy_view(rgb, lens, self._settings)
        self._camera_fits = True
        if not state:
            return
        outcome = judge(
            seen, self._depth_m, state.collided, state.interrupted, state.step, self._settings
        )
        self._waiting, self._step = None, step_message(outcome, state, colour.header)
        self._publisher.publish(self._step)

    def _read_depth_m(self) -> NDArray[Any] | None:
        """Return the newest depth, whatever its stamp and rate, if it is fresh."""
        feed = self._cameras.depth
        if not feed or time.monotonic() - self._depth_heard_s > self._settings.stale_s:
            return None
        depth_m = self._decoded(to_depth_m, feed.newest(), self._settings.camera_width)
        if depth_m is None:
            return None
        lens = self._cameras.depth_lens(*depth_m.shape)
        return scored_depth(depth_m, lens, self._settings) if lens else None

    def _decoded(self, decode: Callable[..., NDArray[Any]], *given: Any) -> NDArray[Any] | None:
        try:
            return decode(*given)
        except DamagedImage as error:
            self._node.get_logger().warning(f"skipped: {error}", throttle_duration_sec=5.0)
            return None
