"""rclpy's single-threaded executor, with a short cut for messages.

rclpy makes a wait set, a timer, a task and two coroutines for each callback, and wakes itself once
more after it, which costs more than the work in most of ours. Its EventsExecutor is not in Humble,
and logs a callback's refusal as a fatal error.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation

# Parameter services and QoS warnings don't end the wait, and are looked for this often instead.
_SWEEP_S = 0.2


class _Waiting:
    """A wait set for the nodes' entities, which is good until one is made or destroyed."""

    def __init__(self, nodes: list[Any], guard: Any, context: Any) -> None:
        self.subscriptions = [each for node in nodes for each in node.subscriptions]
        services = [
            each
            for node in nodes
            for each in node.services
            if not each.srv_type.__module__.startswith("rcl_interfaces.")
        ]
        entities = {
            "subscription": self.subscriptions,
            "guard_condition": [guard],
            "timer": [each for node in nodes for each in node.timers],
            "client": [each for node in nodes for each in node.clients],
            "service": services,
        }
        self._set = rclpy_implementation.WaitSet(*map(len, entities.values()), 0, context.handle)
        self._additions: list[Callable[[], object]] = [
            partial(getattr(self._set, f"add_{kind}"), each.handle)
            for kind, group in entities.items()
            for each in group
        ]
        self._other_kinds = [kind for kind in list(entities)[1:] if entities[kind]]

    def wait(self, timeout_s: float) -> tuple[list[Any], bool]:
        """Return the subscriptions that have a message, and whether anything else is ready."""
        self._set.clear_entities()
        for add in self._additions:
            add()
        self._set.wait(max(int(timeout_s * 1e9), 0))
        is_ready = self._set.is_ready
        heard = [each for at, each in enumerate(self.subscriptions) if is_ready("subscription", at)]
        return heard, any(map(self._set.get_ready_entities, self._other_kinds))


class QuickExecutor(SingleThreadedExecutor):
    """A subscription's callback must be a plain function of the message."""

    _waiting: _Waiting | None = None
    _sweep_s = 0.0

    def wake(self) -> None:
        """A node calls this whenever it makes or destroys an entity."""
        self._waiting = None
        super().wake()

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Wait for work, or without a timeout until the next sweep, and run what is ready."""
        # rclpy triggers its guard condition when it has a task, such as a finished call's callback.
        waiting = self._waiting or _Waiting(self.get_nodes(), self._guard, self.context)
        self._waiting = waiting
        heard, others = waiting.wait(_SWEEP_S if timeout_sec is None else timeout_sec)
        for subscription in heard:
            _deliver(subscription)
        if others or time.monotonic() > self._sweep_s:
            self._sweep()

    def _sweep(self) -> None:
        self._waiting, self._sweep_s = None, time.monotonic() + _SWEEP_S
        with suppress(TimeoutException):
            while True:
                task, _, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # Raises what the callback raised.


def _deliver(subscription: Any) -> None:
    try:
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    except InvalidHandle:  # An earlier callback has destroyed it.
        return
    if taken:
        subscription.callback(taken[0])
