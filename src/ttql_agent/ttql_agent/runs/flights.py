"""What is measured of a flight."""

import math
from collections.abc import Sequence
from statistics import fmean, median
from typing import Any, SupportsFloat

import gymnasium

from ttql_agent.runs.folder import Row


class FlightMeter(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Measures the current episode of a drone environment."""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._cells: set[tuple[int, int]] = set()
        self._record(info, crashed=False)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        self._record(result[4], crashed=result[2])
        return result

    def _record(self, info: dict[str, Any], crashed: bool) -> None:
        self._info, self._crashed = info, crashed
        x_m, y_m, _ = info["position_m"]
        self._cells.add((math.floor(x_m), math.floor(y_m)))

    def columns(self) -> Row:
        return {
            "crashed": int(self._crashed),
            "collided": int(self._info["collided"]),
            "interrupted": int(self._info["interrupted"]),
            "safe_flight_m": self._info["distance_m"],
            "coverage_m2": len(self._cells),
        }


def flight_summary(rows: Sequence[Row]) -> dict[str, Any]:
    def column(name: str) -> list[float]:
        return [row[name] or 0 for row in rows]

    flights_m = column("safe_flight_m") or [0.0]
    return {
        "steps": sum(column("steps")),
        "episodes": len(rows),
        "total_reward": math.fsum(column("reward")),
        "crashes": sum(column("crashed")),
        "collisions": sum(column("collided")),
        "mean_safe_flight_m": fmean(flights_m),
        "median_safe_flight_m": median(flights_m),
        "mean_coverage_m2": fmean(column("coverage_m2") or [0.0]),
    }
