"""Episodes in real time: serves `reset`, and marks the end of each step on `vehicle_state`."""

import math
import time

from rclpy.node import Node
from std_msgs.msg import Header
from ttql_msgs.msg import Action, VehicleState
from ttql_msgs.srv import Reset

from flight_guard.guard import Guard, State
from flight_guard.settings import GuardSettings
from ttql_ros.lockstep import to_nanoseconds, to_stamp
from ttql_ros.node import LOCK_STEP_QOS
from ttql_ros.vehicle import ODOM_FRAME
from ttql_ros.vehicle_topics import position_of


class Pacer:
    def __init__(self, node: Node, guard: Guard, settings: GuardSettings) -> None:
        self._guard, self._settings = guard, settings
        self._request_id = self._episode = self._step = self._stamp_ns = self._first_ns = 0
        self._previous_ns = -1
        self._state: VehicleState | None = None
        self._pose = guard.pose
        self._distance_m = 0.0
        self._in_episode = False
        self._asked_s = -math.inf
        self.step_ends_s = math.inf
        self._publisher = node.create_publisher(VehicleState, "vehicle_state", LOCK_STEP_QOS)
        node.create_subscription(Action, "action", self._on_action, LOCK_STEP_QOS)
        node.create_service(Reset, "reset", self._on_reset)

    @property
    def _may_run(self) -> bool:
        return self._settings.shadow or self._guard.state is State.FLYING

    def awaits_answer(self, answered_ns: int) -> bool:
        """Say whether a step has ended since the one that the last command answered."""
        return self._in_episode and answered_ns < self._stamp_ns

    def learner_is_waiting(self, now_s: float) -> bool:
        return not self._in_episode and now_s - self._asked_s < self._settings.stale_s

    def tick(self, now_s: float) -> None:
        if self.step_ends_s == math.inf:
            return
        restraint = self._guard.restraint if self._settings.training else None
        if restraint:
            self._guard.hold(f"the guard had to protect the drone ({restraint})")
        if now_s >= self.step_ends_s or not self._may_run:
            # The camera can't see the fence, so meeting it is no fault of the policy.
            crashed = restraint in ("obstacles", "height")
            self._end_step(collided=crashed, interrupted=not crashed and not self._may_run)

    def _on_reset(self, request: Reset.Request, response: Reset.Response) -> Reset.Response:
        self._asked_s = time.monotonic()
        if request.request_id == 0 or request.request_id != self._request_id:
            if self._in_episode:
                self._guard.hold("the episode has ended")
            self._request_id, self._episode = request.request_id, request.episode
            self._in_episode, self._first_ns, self.step_ends_s = False, 0, math.inf
        if not self._first_ns and self._may_run:
            self._in_episode, self._step, self._distance_m = True, 0, 0.0
            self._pose = self._guard.pose
            self._publish_new()
            self._first_ns, self._previous_ns = self._stamp_ns, -1
        elif self._first_ns:
            self._publisher.publish(self._state)
        response.stamp = to_stamp(self._first_ns)
        return response

    def _on_action(self, action: Action) -> None:
        answered_ns = to_nanoseconds(action.header.stamp)
        if answered_ns == self._previous_ns:
            self._publisher.publish(self._state)
        elif not self._stamp_ns:  # The learner is in an episode that a guard before this one began.
            self._episode, self._step, self._stamp_ns = action.episode, action.step, answered_ns
            self._end_step(collided=False, interrupted=True)
        elif self._in_episode and answered_ns == self._stamp_ns and self.step_ends_s == math.inf:
            self.step_ends_s = time.monotonic() + self._settings.period_s

    def _end_step(self, collided: bool, interrupted: bool) -> None:
        self._step += 1
        self._previous_ns, self.step_ends_s = self._stamp_ns, math.inf
        self._publish_new(collided, interrupted)

    def _publish_new(self, collided: bool = False, interrupted: bool = False) -> None:
        before, self._pose = self._pose, self._guard.pose
        self._distance_m += math.dist(before[:2], self._pose[:2]) if self._in_episode else 0.0
        self._stamp_ns = max(time.time_ns(), self._stamp_ns + 1)
        self._state = VehicleState(
            header=Header(stamp=to_stamp(self._stamp_ns), frame_id=ODOM_FRAME),
            episode=self._episode,
            step=self._step,
            position=position_of(self._pose),
            distance_m=self._distance_m,
            collided=collided,
            interrupted=interrupted,
        )
        self._publisher.publish(self._state)
