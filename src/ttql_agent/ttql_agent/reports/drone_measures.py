"""The figures and curves of drone runs."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from ttql_agent.experiments.manifest import Entry, read_json
from ttql_agent.reports.samples import (
    TIME_TO_THRESHOLD,
    Curve,
    Measures,
    Plot,
    Quantity,
    Sample,
    Values,
    add_jumpstarts,
    add_time_to_threshold,
    read_episodes,
)
from ttql_agent.runs.figures import trailing_mean
from ttql_agent.runs.folder import SETTINGS, SUMMARY
from ttql_agent.settings.report import ReportOptions
from ttql_ros.yaml_file import read_yaml

WINDOWS = 20
_SMOOTHING_EPISODES = 10
_PER_EPISODE = {
    "safe_flight_m": "Safe flight in an episode (m)",
    "coverage_m2": "Coverage in an episode (m²)",
    "reward": "Reward in an episode",
}
_PLOTS = (
    Plot("crashes_by_step", "Crashes so far", "step"),
    *(Plot(f"{name}_by_step", title, "step") for name, title in _PER_EPISODE.items()),
    *(
        Plot(f"{name}_by_episode", f"{title}, mean of the last {_SMOOTHING_EPISODES}", "episode")
        for name, title in _PER_EPISODE.items()
    ),
    Plot("transfer_by_step", "Transfer instances, as a share of all targets (%)", "step"),
    Plot("tau_by_step", "Transfer rate τ", "step"),
)


def _quantities(measure: str) -> tuple[Quantity, ...]:
    curve = _PER_EPISODE[measure].lower()
    flights = "of greedy flights from random starts, after learning"
    return (
        Quantity("crashes", "Crashes", "All crashes while learning.", compared=True),
        Quantity("contacts", "Contacts", "Crashes in which the drone touched something."),
        Quantity("depth_stops", "Depth stops", "Crashes by coming too near, without contact."),
        Quantity("final_safe_flight_m", "Final safe flight (m)", f"The mean {flights}.", True),
        Quantity("final_coverage_m2", "Final coverage (m²)", f"The mean {flights}.", True),
        Quantity("start", "Start", f"The curve of {curve}, in the first twentieth of the run."),
        Quantity("jumpstart", "Jumpstart", "The start, less the baseline's with the same seed."),
        Quantity("area", "Area under curve", "That curve's area, over the run's length.", True),
        *TIME_TO_THRESHOLD,
        Quantity("transfer_instances", "Transfer instances", "Targets that the source supplied."),
        Quantity("transfer_percent", "Transfer (%)", "Their share of all targets."),
    )


def measure_drone(
    folder: Path, entries: Sequence[Entry], baseline: str, options: ReportOptions
) -> Measures:
    samples = [_sample(folder / entry.folder, entry) for entry in entries]
    scores = [sample.curves[f"{options.measure}_by_step"] for sample in samples]
    ends: dict[str, list[float]] = {}
    for sample, score in zip(samples, scores, strict=True):
        sample.figures |= {"start": score.y[0], "area": score.y.mean()}
        if sample.entry.label == baseline:
            ends.setdefault(sample.entry.map, []).append(score.y[-WINDOWS // 4 :].mean())
    add_jumpstarts(samples, baseline, sign=1)
    thresholds = {place: fmean(levels) for place, levels in ends.items()}
    if options.threshold is not None:
        thresholds = {entry.map: options.threshold for entry in entries}
    for sample, score in zip(samples, scores, strict=True):
        if (level := thresholds.get(sample.entry.map)) is not None:
            add_time_to_threshold(sample, score.x, (score.y >= level) | np.isclose(score.y, level))
    return Measures(samples, _quantities(options.measure), _PLOTS, thresholds)


def _sample(folder: Path, entry: Entry) -> Sample:
    columns = read_episodes(folder, ["steps", "crashed", "collided", *_PER_EPISODE])
    settings, summary = read_yaml(folder / SETTINGS), read_json(folder / SUMMARY)
    steps, crashed = columns["steps"], columns["crashed"]
    ends = steps.cumsum()
    edges = np.linspace(0, ends[-1], WINDOWS + 1)

    def by_step(amounts: Values, weights: Values) -> Curve:
        """Return Σ amounts / Σ weights in each window. An episode counts by its share in it."""
        top, bottom = (
            np.diff(np.interp(edges, np.append(0, ends), np.append(0, each.cumsum())))
            for each in (np.nan_to_num(amounts), weights)
        )
        known = bottom > 1e-9
        return Curve(edges[1:][known], top[known] / bottom[known])

    # The run's end cuts its last episode short, which says nothing of how long that would last.
    whole = np.ones(len(steps))
    if len(steps) > 1 and not crashed[-1] and steps[-1] < int(settings["episode_steps"]):
        whole[-1] = 0
    curves = {"crashes_by_step": Curve(np.append(0, ends), np.append(0, crashed.cumsum()))}
    for name in _PER_EPISODE:
        known = by_step(columns[name] * whole, whole)
        curves[f"{name}_by_step"] = Curve(edges[1:], np.interp(edges[1:], *known))
        means = trailing_mean(columns[name][whole > 0], _SMOOTHING_EPISODES)
        curves[f"{name}_by_episode"] = Curve(np.arange(1.0, len(means) + 1), means)

    final = summary.get("evaluation", {}).get("learnt", {})
    contacts = (crashed * columns["collided"]).sum()
    figures = {
        "crashes": crashed.sum(),
        "contacts": contacts,
        "depth_stops": crashed.sum() - contacts,
        "final_safe_flight_m": final.get("mean_safe_flight_m", math.nan),
        "final_coverage_m2": final.get("mean_coverage_m2", math.nan),
    }
    if "ttql" in settings["transfer"] and (updates := columns.get("updates", 0 * steps)).any():
        transferred = np.nan_to_num(columns["transfer_share"]) * updates
        curves["transfer_by_step"] = by_step(100 * transferred, updates)
        figures["transfer_instances"] = round(transferred.sum() * int(settings["batch_size"]))
        figures["transfer_percent"] = 100 * transferred.sum() / updates.sum()
    if "tau" in columns and np.nan_to_num(columns["tau"]).any():
        curves["tau_by_step"] = by_step(columns["tau"] * steps, steps * ~np.isnan(columns["tau"]))
    return Sample(entry, 0, figures, curves)
