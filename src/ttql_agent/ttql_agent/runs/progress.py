"""A run's progress: a bar on a terminal, and a line for each tenth in a log."""

import sys
import time

from tqdm import tqdm


class Progress:
    def __init__(self, title: str, total: int, unit: str = "step", untimed: int = 0) -> None:
        """`untimed` units at the start are left out of `rate`, if the run gets past them."""
        self._title, self._total, self._unit, self._untimed = title, total, unit, untimed
        self._bar = tqdm(desc=title, total=total, unit=unit, disable=None, dynamic_ncols=True)
        self._note = ""
        self._done = self._timed_from = 0
        self._began = self._timed_since = self._latest = time.perf_counter()

    def advance(self, count: int = 1) -> None:
        before, self._done = self._done, self._done + count
        if before == self._untimed:
            self._timed_from, self._timed_since = before, self._latest
        self._latest = time.perf_counter()
        self._bar.update(count)
        if self._bar.disable and self._done * 10 // self._total > before * 10 // self._total:
            done = f"{self._done:,} of {self._total:,} {self._unit}s"
            elapsed = f"{self._latest - self._began:.0f} s"
            parts = filter(None, [done, elapsed, self._note])
            print(f"{self._title}: {', '.join(parts)}", file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        self._note = text
        self._bar.set_postfix_str(text, refresh=False)

    def say(self, line: str) -> None:
        """Print a line without breaking the bar."""
        self._bar.write(line, file=sys.stderr)

    @property
    def rate(self) -> float:
        """Units a second."""
        return (self._done - self._timed_from) / max(self._latest - self._timed_since, 1e-9)

    @property
    def elapsed_s(self) -> float:
        return self._latest - self._began

    def close(self) -> None:
        self._bar.close()
