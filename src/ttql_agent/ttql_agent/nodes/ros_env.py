"""The graph as a Gymnasium environment: it calls `reset`, publishes `action` and hears `step`."""

import secrets
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from gymnasium import Space, spaces
from std_msgs.msg import Header
from ttql_msgs.msg import Action, Step
from ttql_msgs.srv import Reset

from ttql_agent.task.keyed_env import KeyedEnv
from ttql_agent.task.outcome import StepInfo
from ttql_ros.discovery import name_taken
from ttql_ros.errors import TtqlError
from ttql_ros.images import to_rgb
from ttql_ros.lockstep import to_nanoseconds
from ttql_ros.node import LOCK_STEP_QOS, Host

# The wait before a resend doubles, so a slow simulator isn't flooded.
_FIRST_RESEND_S = 0.1
_OPEN_CALLS = 1_000


class RosEnv(KeyedEnv):
    """This is the only node that resends, which makes up for a message lost anywhere."""

    def __init__(
        self,
        host: Host,
        observation_space: Space[Any],
        action_space: Space[Any],
        timeout_s: float = 30.0,
        longest_resend_s: float = 2.0,
    ) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self._host, self._timeout_s, self._longest_resend_s = host, timeout_s, longest_resend_s
        self._silence_s = 0.0
        self._newest = Step()
        self._actions = host.node.create_publisher(Action, "action", LOCK_STEP_QOS)
        self._reset = host.node.create_client(Reset, "reset")
        self._steps = host.node.create_subscription(Step, "step", self._on_step, LOCK_STEP_QOS)
        self._check_alone()
        self._wait(lambda: not self._missing())
        self._check_alone()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._check_alone()
        self._key = run_seed, episode = self._next_episode(seed, options)
        request = Reset.Request(seed=run_seed, episode=episode, request_id=secrets.randbits(63) + 1)
        calls: deque[Any] = deque()
        first_ns = 0

        def on_answer(call: Any) -> None:
            nonlocal first_ns
            if not (first_ns := to_nanoseconds(call.result().stamp)):
                self._silence_s = 0.0  # The guard is waiting for the operator, who has no deadline.

        def ask() -> None:
            calls.append(self._reset.call_async(request))
            calls[-1].add_done_callback(on_answer)
            if len(calls) > _OPEN_CALLS:
                self._reset.remove_pending_request(calls.popleft())

        try:
            self._wait(lambda: 0 < first_ns == to_nanoseconds(self._newest.header.stamp), ask)
        finally:
            for call in calls:
                self._reset.remove_pending_request(call)
        return self._accept()

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"action {action} is not in {self.action_space}")
        answered = self._current
        message = Action(
            header=Header(stamp=answered.header.stamp),
            seed=self._key[0],
            episode=answered.episode,
            step=answered.step,
            action=int(action),
        )
        expected = (answered.episode, answered.step + 1)
        self._wait(
            lambda: (self._newest.episode, self._newest.step) == expected,
            lambda: self._actions.publish(message),
        )
        observation, info = self._accept()
        step = self._current
        return observation, step.reward, step.terminated, step.truncated, info

    def _on_step(self, step: Step) -> None:
        if to_nanoseconds(step.header.stamp) > to_nanoseconds(self._newest.header.stamp):
            self._newest = step

    def _accept(self) -> tuple[Any, dict[str, Any]]:
        self._current = step = self._newest
        info = StepInfo(
            position_m=(step.position.x, step.position.y, step.position.z),
            distance_m=step.distance_m,
            collided=step.collided,
            interrupted=step.interrupted,
            unscored=step.unscored,
        )
        if isinstance(self.observation_space, spaces.Discrete):
            return step.state, dict(info)
        picture = to_rgb(step.image)
        if picture.shape != self.observation_space.shape:
            raise TtqlError(
                f"`step` carries frames of {picture.shape}, but the learner expects "
                f"{self.observation_space.shape}. Give both the same frame_width and frame_height."
            )
        return picture, dict(info)

    def _wait(self, done: Callable[[], bool], send: Callable[[], object] = lambda: None) -> None:
        """Send, and send again now and then, until done."""
        now = resend_at = time.monotonic()
        self._silence_s, pause_s = 0.0, min(_FIRST_RESEND_S, self._longest_resend_s)
        while not done():
            if self._silence_s > self._timeout_s:
                cause = " and no ".join(self._missing()) or "answer on `step`"
                namespace = self._host.node.get_namespace()
                raise TtqlError(
                    f"after {self._timeout_s:g} s there is no {cause} in {namespace}. "
                    "Check that the other nodes are running, or raise step_timeout_s."
                )
            if now >= resend_at:
                send()
                resend_at, pause_s = now + pause_s, min(2 * pause_s, self._longest_resend_s)
            self._host.spin_once(resend_at - now)
            # Capped, so that time spent suspended (Ctrl-Z) doesn't count as the graph's silence.
            before, now = now, time.monotonic()
            self._silence_s += min(now - before, 1.0)

    def _missing(self) -> list[str]:
        present = {
            "`reset` service": self._reset.service_is_ready(),
            "publisher of `step`": self._host.node.count_publishers(self._steps.topic_name),
            "subscriber to `action`": self._actions.get_subscription_count(),
        }
        return [name for name, found in present.items() if not found]

    def _check_alone(self) -> None:
        if self._host.node.count_publishers(self._actions.topic_name) > 1:
            raise name_taken(self._host.node.get_namespace(), "learner")
