"""How a report compares conditions."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section


class ReportOptions(Section):
    # Not optional, since that would read the label `none` as unset.
    baseline: str = Field(default_factory=str)
    """The label of the condition that the others are set against. Unset, it is the first."""
    measure: Literal["safe_flight_m", "coverage_m2", "reward"] = "safe_flight_m"
    """The drone's curve that gives the jumpstart, the area and the steps to the threshold."""
    threshold: float | None = None
    """The level to reach. Unset, it is the baseline's over the last quarter of its runs; in the
    gridworld, 1.25 times the shortest path."""

    def check_baseline(self, labels: Iterable[str]) -> None:
        known = list(dict.fromkeys(labels))
        if self.baseline and self.baseline not in known:
            listed = "; ".join(known[:12]) + ("; …" if len(known) > 12 else "")
            raise TtqlError(f"baseline: no condition is labelled {self.baseline!r}. See: {listed}.")
