"""rclpy's single-threaded executor, with a short cut for messages.

rclpy makes a timer, a task and two coroutines for each callback, and wakes itself once more after
it, which costs more than the work in most of ours. Its EventsExecutor is not in Humble, and turns
a callback's refusal into a logged traceback.
"""

import time
from contextlib import suppress
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.utilities import timeout_sec_to_nsec

# QoS warnings and other waitables don't end the wait, so they are looked for this often.
_SWEEP_S = 1.0


class QuickExecutor(SingleThreadedExecutor):
    """A subscription's callback must be a plain function of the message."""

    _sweep_s = 0.0

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Wait for work, then run each callback that is ready, once."""
        subscriptions: list[Any] = []
        timers: list[Any] = []
        clients: list[Any] = []
        services: list[Any] = []
        for node in self.get_nodes():
            subscriptions += node.subscriptions
            timers += node.timers
            clients += node.clients
            services += node.services
        waiting = rclpy_implementation.WaitSet(
            len(subscriptions), 1, len(timers), len(clients), len(services), 0, self.context.handle
        )
        # rclpy triggers this when it has a task to run, such as a finished call's callback.
        waiting.add_guard_condition(self._guard.handle)
        for add, entities in (
            (waiting.add_subscription, subscriptions),
            (waiting.add_timer, timers),
            (waiting.add_client, clients),
            (waiting.add_service, services),
        ):
            for entity in entities:
                add(entity.handle)
        waiting.wait(timeout_sec_to_nsec(timeout_sec))

        ready = waiting.get_ready_entities
        others = ready("guard_condition") or ready("timer") or ready("client") or ready("service")
        for subscription in [
            each for at, each in enumerate(subscriptions) if waiting.is_ready("subscription", at)
        ]:
            _deliver(subscription)
        if others or time.monotonic() > self._sweep_s:
            self._run_all_that_is_ready()

    def _run_all_that_is_ready(self) -> None:
        self._sweep_s = time.monotonic() + _SWEEP_S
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
