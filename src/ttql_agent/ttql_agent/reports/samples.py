"""A sample is what one seed gave: a drone run, or a gridworld trial."""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttql_agent.experiments.manifest import Entry
from ttql_agent.runs.folder import EPISODES
from ttql_ros.errors import TtqlError

Values = NDArray[np.float64]


class Curve(NamedTuple):
    x: Values
    y: Values


@dataclass
class Sample:
    entry: Entry
    trial: int
    figures: dict[str, float]
    """NaN stands for a figure that this run doesn't have."""
    curves: dict[str, Curve]

    @property
    def key(self) -> tuple[int, int]:
        """Pairs it with the samples of other conditions."""
        return self.entry.seed, self.trial


class Quantity(NamedTuple):
    """A column of the tables."""

    name: str
    title: str
    meaning: str
    compared: bool = False
    """Whether it is given as a ratio to the baseline's too, and drawn."""


class Plot(NamedTuple):
    name: str
    title: str
    against: str
    logarithmic: bool = False


class Measures(NamedTuple):
    samples: list[Sample]
    quantities: Sequence[Quantity]
    plots: Sequence[Plot]
    thresholds: Mapping[str, float]
    """The level to reach on each map."""


def read_episodes(folder: Path, needed: Sequence[str]) -> dict[str, Values]:
    """Return the columns of episodes.csv, with NaN for an empty cell."""
    path = folder / EPISODES
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(filter(None, csv.reader(file)))
        table = np.array([[float(cell or "nan") for cell in row] for row in rows[1:]])
    except (ValueError, csv.Error) as error:
        raise TtqlError(f"{path} is damaged, or was saved by another program.") from error
    if len(rows) < 2:
        raise TtqlError(f"{path} holds no episodes.")
    columns = dict(zip(rows[0], table.T, strict=False))
    if missing := [name for name in needed if name not in columns]:
        raise TtqlError(f"{path} has no column {missing[0]}.")
    return columns


def add_jumpstarts(samples: Sequence[Sample], baseline: str, sign: int) -> None:
    """Set each start against the baseline's of the same seed (Taylor and Stone's jumpstart)."""
    starts = {
        (s.entry.map, s.key): s.figures["start"] for s in samples if s.entry.label == baseline
    }
    for sample in samples:
        if sample.entry.label != baseline:
            theirs = starts.get((sample.entry.map, sample.key), math.nan)
            sample.figures["jumpstart"] = sign * (sample.figures["start"] - theirs)


def add_time_to_threshold(sample: Sample, steps: Values, reached: NDArray[np.bool_]) -> None:
    """A run that never gets there counts with its whole length."""
    sample.figures["steps_to_threshold"] = steps[reached.argmax() if reached.any() else -1]
    sample.figures["reached_percent"] = 100.0 * reached.any()


TIME_TO_THRESHOLD = (
    Quantity(
        "steps_to_threshold",
        "Steps to threshold",
        "Steps until the curve first reaches the map's threshold. A run that never does counts "
        "with its whole length, so this is a lower bound unless all have reached it.",
        compared=True,
    ),
    Quantity("reached_percent", "Reached (%)", "The share of runs that reach the threshold."),
)
