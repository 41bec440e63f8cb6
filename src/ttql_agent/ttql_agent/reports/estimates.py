"""Means over seeds, with their 95% intervals: of figures, of their ratios, and of curves."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ttql_agent.reports.samples import Curve, Measures, Sample, Values
from ttql_agent.runs.grid_results import interval

ALL_MAPS = "all maps"
CIRCLER = "Blind circler"
_MOST_POINTS = 300

Seeds = dict[tuple[int, int], Mapping[str, float]]


class Estimate(NamedTuple):
    mean: float
    half_width: float | None
    """None with a single seed."""

    def text(self) -> str:
        size = max(abs(self.mean), self.half_width or 0)
        digits = 0 if size >= 100 or size == 0 else 1 if size >= 10 else 2 if size >= 0.1 else 3
        spread = "" if self.half_width is None else f" ± {self.half_width:,.{digits}f}"
        return f"{self.mean:,.{digits}f}{spread}"


class Row(NamedTuple):
    label: str
    seeds: int
    means: dict[str, Estimate]
    ratios: dict[str, Estimate]


class Table(NamedTuple):
    map: str
    rows: list[Row]
    circler: Mapping[str, float]


class Band(NamedTuple):
    x: Values
    mean: Values
    half_width: Values | None
    lowest: Values
    """The lowest of the seeds."""


def estimate(values: Sequence[float]) -> Estimate:
    half_width = interval(values)
    return Estimate(fmean(values), None if half_width is None else float(half_width))


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> Estimate | None:
    """Return the ratio of two paired means, with the delta method's interval."""
    if not ours or (below := fmean(theirs)) <= 0:
        return None
    quotient = fmean(ours) / below
    residuals = [(our - quotient * their) / below for our, their in zip(ours, theirs, strict=True)]
    return Estimate(quotient, estimate(residuals).half_width)


def band(curves: Sequence[Curve]) -> Band:
    """Return the mean of the curves over the stretch that all of them cover."""
    shortest = min(curves, key=lambda curve: curve.x[-1])
    x = shortest.x[shortest.x >= max(curve.x[0] for curve in curves)]
    x = x[np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).round().astype(int)]
    values = np.array([np.interp(x, *curve) for curve in curves])
    return Band(x, values.mean(axis=0), interval(values), values.min(axis=0))


def grouped(samples: Sequence[Sample]) -> dict[tuple[str, str], list[Sample]]:
    """Return the samples by map and label."""
    groups: dict[tuple[str, str], list[Sample]] = {}
    for sample in samples:
        groups.setdefault((sample.entry.map, sample.entry.label), []).append(sample)
    return groups


def tables(
    measures: Measures,
    maps: Sequence[str],
    labels: Sequence[str],
    baseline: str,
    circlers: Mapping[str, Mapping[str, float]],
) -> list[Table]:
    """Return a table over all maps, if there are several, and then one for each."""
    groups = grouped(measures.samples)

    def table(title: str, places: Sequence[str]) -> Table:
        seeds = {
            label: _over_maps([groups.get((place, label), []) for place in places])
            for label in labels
        }
        rows = [
            _row(label, own, {} if label == baseline else seeds[baseline], measures)
            for label, own in seeds.items()
            if own
        ]
        return Table(title, rows, _means([circlers.get(place, {}) for place in places]))

    found = [table(ALL_MAPS, maps)] if len(maps) > 1 else []
    return [each for each in (*found, *(table(place, [place]) for place in maps)) if each.rows]


def _over_maps(per_map: Sequence[Sequence[Sample]]) -> Seeds:
    """Return each seed's means over the maps. A seed that lacks a map is left out."""
    keyed = [{sample.key: sample.figures for sample in samples} for samples in per_map]
    complete = [key for key in keyed[0] if all(key in each for each in keyed)]
    return {key: _means([each[key] for each in keyed]) for key in complete}


def _means(figures: Sequence[Mapping[str, float]]) -> dict[str, float]:
    means = {name: fmean([each.get(name, math.nan) for each in figures]) for name in figures[0]}
    return {name: mean for name, mean in means.items() if not math.isnan(mean)}


def _row(label: str, own: Seeds, baseline: Seeds, measures: Measures) -> Row:
    row = Row(label, len(own), {}, {})
    for name, _, _, compared in measures.quantities:
        if not (values := {key: each[name] for key, each in own.items() if name in each}):
            continue
        row.means[name] = estimate(list(values.values()))
        if name == "reached_percent":  # A count of runs, which Student's interval doesn't suit.
            row.means[name] = Estimate(row.means[name].mean, None)
        shared = [key for key in values if compared and name in baseline.get(key, {})]
        if found := ratio([values[key] for key in shared], [baseline[key][name] for key in shared]):
            row.ratios[name] = found
    return row
