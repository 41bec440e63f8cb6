"""The simulator's side of lock-step, where one command yields one frame.

Standard messages carry no step number, so the stamp does: a command echoes the stamp of the frame
that it answers. That makes lost and repeated messages harmless.
"""

import time
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from builtin_interfaces.msg import Time
from rclpy.node import Node
from ttql_msgs.srv import Reset

CommandT_contra = TypeVar("CommandT_contra", contravariant=True)
CommandT = TypeVar("CommandT")


def to_nanoseconds(stamp: Time) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


def to_stamp(nanoseconds: int) -> Time:
    sec, nanosec = divmod(nanoseconds, 1_000_000_000)
    return Time(sec=sec, nanosec=nanosec)


class Simulation(Protocol[CommandT_contra]):
    def reset(self, seed: int, episode: int) -> None: ...

    def advance(self, command: CommandT_contra) -> None: ...

    def publish(self, stamp: Time, episode: int, step: int) -> None:
        """Publish the current frame. It may be asked for the same one again."""


class LockStep(Generic[CommandT]):
    """Serves `reset` for a simulation, and decides which commands advance it."""

    def __init__(
        self, node: Node, simulation: Simulation[CommandT], stamp_of: Callable[[CommandT], Time]
    ) -> None:
        self._simulation = simulation
        self._stamp_of = stamp_of
        self._request_id = self._episode = self._step = 0
        self._first_ns = self._current_ns = 0
        self._previous_ns: int | None = None
        node.create_service(Reset, "reset", self._on_reset)

    def on_command(self, command: CommandT) -> None:
        answered_ns = to_nanoseconds(self._stamp_of(command))
        if self._current_ns and answered_ns == self._current_ns:
            self._simulation.advance(command)
            self._step += 1
            self._previous_ns = self._current_ns
            self._new_stamp()
            self._publish()
        elif answered_ns == self._previous_ns:
            self._publish()

    def _on_reset(self, request: Reset.Request, response: Reset.Response) -> Reset.Response:
        if request.request_id == 0 or request.request_id != self._request_id:
            self._simulation.reset(request.seed, request.episode)
            self._request_id, self._episode, self._step = request.request_id, request.episode, 0
            self._previous_ns = None
            self._new_stamp()
            self._first_ns = self._current_ns
        self._publish()
        response.stamp = to_stamp(self._first_ns)
        return response

    def _new_stamp(self) -> None:
        # Wall time, so that rviz needs no simulated clock and a restarted simulator's stamps
        # still grow.
        self._current_ns = max(time.time_ns(), self._current_ns + 1)

    def _publish(self) -> None:
        self._simulation.publish(to_stamp(self._current_ns), self._episode, self._step)
