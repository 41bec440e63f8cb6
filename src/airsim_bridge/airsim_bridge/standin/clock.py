"""AirSim's clock: ticks of 3 ms, ClockSpeed times as fast as real time, and pauses."""

import math
import time

from airsim_bridge.standin.faults import Faults

TICK_NS = 3_000_000


class Clock:
    def __init__(self, clock_speed: float, faults: Faults) -> None:
        # SimpleFlight's clock drops the fraction of a speed above 1.
        self._speed = math.floor(clock_speed) if clock_speed >= 1 else clock_speed
        self._faults = faults
        self.now_ns = time.time_ns()
        self.run()

    @property
    def paused(self) -> bool:
        return self.now_ns >= self._pause_ns

    def run(self, ticks: float = math.inf) -> None:
        """Run from now, and pause after so many ticks."""
        self._pause_ns = self.now_ns + ticks * TICK_NS
        self._read_at = time.monotonic()

    def ticks_in(self, wall_s: float) -> int:
        return round(wall_s / self._tick_wall_s)

    def catch_up(self) -> None:
        if not self.paused:
            ticks = int((time.monotonic() - self._read_at) / self._tick_wall_s)
            self._read_at += ticks * self._tick_wall_s
            self.now_ns = int(min(self.now_ns + ticks * TICK_NS, self._pause_ns))

    def wall_s_until(self, event_ns: float) -> float:
        """Return how long it is to this time or to the pause. While paused, neither comes."""
        if self.paused:
            return math.inf
        ticks = (min(event_ns, self._pause_ns) - self.now_ns) / TICK_NS
        return self._read_at + max(ticks, 1) * self._tick_wall_s - time.monotonic()

    @property
    def _tick_wall_s(self) -> float:
        return TICK_NS / 1e9 / (self._speed * self._faults.clock_share)
