"""Ctrl-C and its kin as a request, so that work stops between steps and can still be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Stopped(Exception):
    """Raised out of a wait when a stop was requested."""


class StopRequest:
    """True once a stop has been asked for."""

    def __init__(self) -> None:
        self.signal_number = 0

    @classmethod
    def from_signals(cls) -> "StopRequest":
        """Return a request that the stopping signals set. Call it from the main thread."""
        request = cls()
        for number in STOPPING_SIGNALS:
            # A closed terminal must stop a drone and save a run too, unless this is under nohup.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, request._receive)
        return request

    @classmethod
    @contextmanager
    def as_keyboard_interrupt(cls) -> Iterator["StopRequest"]:
        """For a library call: Ctrl-C stops the block between steps, and is then raised as usual."""
        request = cls()
        if threading.current_thread() is not threading.main_thread():
            yield request
            return
        before = signal.signal(signal.SIGINT, request._receive)
        try:
            yield request
        except Stopped:
            raise KeyboardInterrupt from None
        finally:
            signal.signal(signal.SIGINT, before)

    def _receive(self, number: int, _frame: FrameType | None) -> None:
        self.signal_number = self.signal_number or number

    def __bool__(self) -> bool:
        return self.signal_number != 0

    @property
    def exit_status(self) -> int:
        """The shell's status for a program that this signal stopped, and 0 without one."""
        return 128 + self.signal_number if self else 0

    def check(self) -> None:
        if self:
            raise Stopped
