"""The `flight_guard` node. It must restart in a moment, so it loads neither torch nor numba."""

import math
import os
import re
import time
from collections import defaultdict

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Quaternion, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import SetBool

from flight_guard.arrivals import Arrivals
from flight_guard.backstop import Backstop
from flight_guard.driver import Driver
from flight_guard.guard import RELEASE_S, Guard, State
from flight_guard.obstacles import Vector
from flight_guard.pacer import Pacer
from flight_guard.settings import GuardSettings
from ttql_ros.discovery import node_file
from ttql_ros.errors import TtqlError
from ttql_ros.images import to_depth_m
from ttql_ros.lockstep import to_nanoseconds
from ttql_ros.node import LOCK_STEP_QOS, Host, run_node
from ttql_ros.sensors import Cameras
from ttql_ros.vehicle import AT_REST, BodyVelocity
from ttql_ros.vehicle_topics import velocity_of

NEWEST_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_LOOK_S = 0.25
# More depth than this would only delay the commands.
_DEPTH_EVERY_S = 0.08
_DEPTH_COLUMNS = 160
# Depth arrives with the picture that a command is being made of, and waits this long for it.
_DEPTH_YIELDS_S = 0.02
# As Linux shortens them.
_STACK = {name[:15] for name in ("learner", "depth_reward", "velocity_commander")}
_LEARNER_SAVES_WITHIN_S = 32.0


def rotation_of(orientation: Quaternion) -> Vector:
    """Return the matrix whose columns are the body's axes. It is NaN for an empty quaternion."""
    parts = np.array([orientation.x, orientation.y, orientation.z, orientation.w])
    x, y, z, w = parts / (np.linalg.norm(parts) or math.nan)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def _stack_is_running() -> bool:
    """Say whether whatever started this guard still has one of the nodes that feed it."""
    try:
        siblings = psutil.Process(os.getppid()).children()
        return any(each.name()[:15] in _STACK and each.status() != "zombie" for each in siblings)
    except psutil.NoSuchProcess:  # One of them has just gone, so look again next time.
        return True


class GuardNode:
    def __init__(self, host: Host, settings: GuardSettings) -> None:
        self._host, self._settings, node = host, settings, host.node
        self._guard = Guard(settings)
        self._next_output_s = self._next_look_s = self._next_depth_s = 0.0
        self._depth_due_s, self._depth_taken_s, self._answered_ns = math.inf, 0.0, 0
        self._reported = ""
        self._frame: str | None = None
        self._arrivals: dict[str, Arrivals] = defaultdict(Arrivals)
        # It exists while the driver may hold a command of ours, and names whoever started us.
        self._marker = node_file(node.get_namespace(), node.get_name(), "flying")
        restarted = self._marker.exists() and self._marker.read_text() == str(os.getppid())
        if restarted and not settings.shadow:
            self._guard.take_over("the guard was restarted")
        self._driver = None if settings.shadow else Driver(node, settings, restarted)
        self._backstop = self._driver and Backstop(
            node.get_namespace(), self._driver.topic, settings
        )
        self._pacer = Pacer(node, self._guard, settings)
        self._cameras = Cameras(node, settings, self._on_colour, self._on_depth)
        if settings.odom_topic:
            node.create_subscription(Odometry, settings.odom_topic, self._on_odometry, NEWEST_QOS)
        node.create_subscription(TwistStamped, "~/cmd_vel", self._on_command, LOCK_STEP_QOS)
        node.create_service(SetBool, "~/enable", self._on_enable)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def run(self) -> None:
        try:
            while not self._host.stop:
                self._spin_once()
        finally:
            self._stop_last()

    def _spin_once(self) -> None:
        now_s = time.monotonic()
        if now_s >= self._next_output_s:
            self._output(now_s)
        if self._depth_due_s < math.inf and (
            now_s >= self._depth_due_s or not self._pacer.awaits_answer(self._answered_ns)
        ):
            self._read_depth(now_s)
        self._pacer.tick(now_s)
        if now_s >= self._next_look_s:
            self._next_look_s = now_s + _LOOK_S
            self._check_driver(now_s)
            self._report(now_s)
        due_s = min(self._next_output_s, self._pacer.step_ends_s, self._depth_due_s)
        self._host.executor.spin_once(max(due_s - time.monotonic(), 0.0))

    def _output(self, now_s: float) -> None:
        self._next_output_s = now_s + 1 / self._settings.rate_hz
        self._send(self._guard.output(now_s))

    def _send(self, velocity: BodyVelocity | None) -> None:
        if self._driver and self._backstop:
            if velocity is not None:
                self._driver.send(velocity, self._guard.pose.yaw_rad)
            self._backstop.beat(commanding=velocity is not None)

    def _stop_last(self) -> None:
        """Send zeros until the others have gone. No callback runs, since one may have failed."""
        self._guard.hold("the guard is shutting down")
        deadline_s = time.monotonic() + _LEARNER_SAVES_WITHIN_S
        exit_s = math.inf
        while (now_s := time.monotonic()) < min(exit_s, deadline_s):
            self._send(None if self._guard.state is State.SILENT else AT_REST)
            if exit_s == math.inf and not (self._host.stop and _stack_is_running()):
                exit_s = now_s + RELEASE_S
            time.sleep(1 / self._settings.rate_hz)
        self._marker.unlink(missing_ok=True)
        if self._backstop:
            self._backstop.dismiss()

    def _check_driver(self, now_s: float) -> None:
        if not (self._driver and self._backstop):
            return
        if not self._host.stop:
            self._backstop.check_alive()
        self._driver.look()
        if self._guard.state is State.SILENT:
            self._marker.unlink(missing_ok=True)
        elif rival := self._driver.rival(holding=self._guard.state is State.HOLDING):
            self._guard.release(rival, now_s)  # Perhaps the pilot's joystick: don't fight it.
        elif self._driver.frame != self._frame:
            self._guard.hold("the driver's frame has changed")

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        now_s, refusal = time.monotonic(), None
        if not request.data:
            self._guard.release("disabled by the operator", now_s)
        elif self._guard.state is not State.FLYING:
            refusal = self._refusal(now_s) or self._guard.enable(now_s)
            if self._driver and not refusal:
                self._frame = self._driver.frame
                self._marker.write_text(str(os.getppid()))
        self._output(now_s)
        response.success, response.message = not refusal, refusal or self._guard.reason
        return response

    def _refusal(self, now_s: float) -> str | None:
        if fault := self._guard.refusal(now_s) or (self._driver and self._driver.fault()):
            return fault
        if self._backstop and (fault := self._backstop.fault()):
            return fault
        if self._settings.awaits_learner and not self._pacer.learner_is_waiting(now_s):
            return "the learner is not ready yet."
        return None

    def _on_command(self, command: TwistStamped) -> None:
        now_s, self._answered_ns = time.monotonic(), to_nanoseconds(command.header.stamp)
        if self._guard.command(self._answered_ns, velocity_of(command), now_s):
            self._output(now_s)

    def _on_colour(self) -> None:
        if self._cameras.colour_lens(1, 1):  # Without a lens, no step can be made of it.
            self._guard.see_picture(self._taken_s("colour", self._cameras.colour.stamp_ns))

    def _on_depth(self) -> None:
        assert self._cameras.depth
        if (now_s := time.monotonic()) >= self._next_depth_s:
            self._depth_taken_s = self._taken_s("depth", self._cameras.depth.stamp_ns)
            self._depth_due_s = min(self._depth_due_s, now_s + _DEPTH_YIELDS_S)

    def _read_depth(self, now_s: float) -> None:
        assert self._cameras.depth
        self._depth_due_s = math.inf
        self._next_depth_s = now_s + min(_DEPTH_EVERY_S, self._settings.stale_s / 4)
        try:
            depth_m = to_depth_m(self._cameras.depth.newest(), _DEPTH_COLUMNS)
        except TtqlError as error:  # The depth then goes stale, which stops the drone.
            self._host.node.get_logger().error(str(error), throttle_duration_sec=5.0)
            return
        if lens := self._cameras.depth_lens(*depth_m.shape):
            self._guard.see_depth(depth_m, lens, self._depth_taken_s)

    def _on_odometry(self, odometry: Odometry) -> None:
        pose = odometry.pose.pose
        position_m = np.array([pose.position.x, pose.position.y, pose.position.z])
        taken_s = self._taken_s("odometry", to_nanoseconds(odometry.header.stamp))
        self._guard.see_odometry(position_m, rotation_of(pose.orientation), taken_s)

    def _taken_s(self, sensor: str, stamp_ns: int) -> float:
        return self._arrivals[sensor].taken_s(stamp_ns, time.monotonic())

    def _report(self, now_s: float) -> None:
        guard, node = self._guard, self._host.node
        flying = guard.state is State.FLYING
        refusal = None if flying else self._refusal(now_s)
        status = f"{guard.state.value}: {guard.reason.rstrip('.')}."
        if refusal:
            status += f" It can't be enabled: {refusal}"
        elif not flying:
            status += f" Ready for: ttql guard enable namespace:={node.get_namespace()}"
        # A figure in the text, such as the height, is no news.
        if (news := re.sub(r"[-\d]", "", status)) != self._reported and self._driver:
            self._reported = news
            node.get_logger().info(status)
        values = {
            "state": guard.state.value,
            "refusal": refusal or "",
            "restraint": guard.restraint or "",
            "unguarded": self._settings.unguarded,
        }
        report = DiagnosticArray()
        report.header.stamp = node.get_clock().now().to_msg()
        report.status = [
            DiagnosticStatus(
                level=DiagnosticStatus.OK if flying else DiagnosticStatus.WARN,
                name=node.get_fully_qualified_name(),
                hardware_id=self._settings.command_topic,
                message=guard.reason,
                values=[KeyValue(key=key, value=value) for key, value in values.items()],
            )
        ]
        self._diagnostics.publish(report)


def main() -> int:
    return run_node(
        "flight_guard", lambda host: GuardNode(host, host.settings(GuardSettings)).run()
    )
