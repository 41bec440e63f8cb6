"""When a sensor's message was really taken, on the guard's own clock."""

import math

# How fast the driver's clock may drift from ours.
_DRIFT = 1e-3


class Arrivals:
    """The clocks may differ, so a stamp counts as late by how far it trails the promptest one.

    That shows a queue that is building up, and a driver that repeats a frozen message.
    """

    def __init__(self) -> None:
        self._stamp_ns, self._arrived_s, self._least_delay_s = 0, 0.0, math.inf

    def taken_s(self, stamp_ns: int, now_s: float) -> float:
        delay_s = now_s - stamp_ns / 1e9
        if stamp_ns == 0 or stamp_ns < self._stamp_ns:  # No stamps, or the driver has restarted.
            self._least_delay_s = math.inf
        self._least_delay_s = min(self._least_delay_s + _DRIFT * (now_s - self._arrived_s), delay_s)
        self._stamp_ns, self._arrived_s = stamp_ns, now_s
        return now_s - (delay_s - self._least_delay_s)
