"""A second process that stops the drone when the guard dies or freezes.

A restarted guard comes too late: it has to load, and may then wait 3 s for DDS to find the driver.
The backstop has found the driver already. It has no publisher until it is needed.
"""

import math
import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from flight_guard.driver import BACKSTOP_NAME, command_message, command_type
from flight_guard.settings import GuardSettings
from ttql_ros.errors import TtqlError
from ttql_ros.node import Host, run_node

_COMMANDING, _SILENT = b"1", b"0"
# Long enough for a restarted guard to carry on the stream, which PX4 needs unbroken.
_ZEROS_S = 4.0


class Backstop:
    """The guard's end. The pipe between the two closes however the guard dies."""

    def __init__(self, namespace: str, topic: str, settings: GuardSettings) -> None:
        given = settings.model_copy(update={"command_topic": topic}).model_dump_json()
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, given, "--ros-args", "-r", f"__ns:={namespace}"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-Z freezes the guard, and must not freeze this.
        )
        assert self._process.stdin
        assert self._process.stdout
        self._beats, self._answer = self._process.stdin, self._process.stdout
        for pipe in (self._beats, self._answer):
            os.set_blocking(pipe.fileno(), False)
        self._is_ready = False

    def beat(self, commanding: bool) -> None:
        """Show that the guard is alive, and whether the driver may hold a command of its."""
        with suppress(BrokenPipeError):
            self._beats.write(_COMMANDING if commanding else _SILENT)

    def check_alive(self) -> None:
        if self._process.poll() is not None:
            raise TtqlError("its backstop has ended, and it doesn't fly without one.")

    def fault(self) -> str | None:
        self._is_ready = self._is_ready or bool(self._answer.read(1))
        return None if self._is_ready else "its backstop has not found the driver yet."

    def dismiss(self) -> None:
        self.beat(commanding=False)
        self._beats.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)


def _stand_by(host: Host) -> None:
    """Watch the pipe. Signals are left to the guard, which dismisses this when it has stopped."""
    node, settings = host.node, GuardSettings.model_validate_json(sys.argv[1])
    publisher: Any = None
    commanding = found = False
    heard_s, leave_s, pipes = time.monotonic(), math.inf, [sys.stdin]
    while time.monotonic() < leave_s:
        if select.select(pipes, [], [], 1 / settings.rate_hz)[0]:
            if beats := os.read(sys.stdin.fileno(), 4096):
                commanding, heard_s = beats.endswith(_COMMANDING), time.monotonic()
            else:
                pipes, heard_s = [], -math.inf
                leave_s = time.monotonic() + _ZEROS_S * commanding
        # A guard that thaws after more than stale_s holds, so the two never disagree.
        if commanding and time.monotonic() - heard_s > 1.2 * settings.stale_s:
            if not publisher:
                publisher = node.create_publisher(command_type(settings), settings.command_topic, 1)
                node.get_logger().error("the guard has died or frozen. Sending zero velocity.")
            publisher.publish(command_message(node, settings, (0.0, 0.0, 0.0, 0.0)))
        elif publisher:
            node.destroy_publisher(publisher)
            publisher = None
        if not found and (found := node.count_subscribers(settings.command_topic) > 0):
            with suppress(BrokenPipeError):
                os.write(sys.stdout.fileno(), b"\n")


if __name__ == "__main__":
    sys.exit(run_node(f"{BACKSTOP_NAME}_{os.getpid()}", _stand_by))
