"""The figures and curves of gridworld runs. Each trial has a seed of its own, so is a sample."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ttql_agent.experiments.manifest import Entry, read_json
from ttql_agent.reports.samples import (
    TIME_TO_THRESHOLD,
    Curve,
    Measures,
    Plot,
    Quantity,
    Sample,
    add_jumpstarts,
    add_time_to_threshold,
    read_episodes,
)
from ttql_agent.runs.figures import trailing_mean
from ttql_agent.runs.folder import SUMMARY
from ttql_agent.runs.grid_results import FINAL_EPISODES
from ttql_agent.settings.report import ReportOptions
from ttql_ros.errors import TtqlError

_NEAR_SHORTEST = 1.25
_QUANTITIES = (
    Quantity("total_steps", "Total steps", "The area under the curve of steps by episode.", True),
    Quantity("start", "Start", f"Steps in each of the first {FINAL_EPISODES} episodes."),
    Quantity("jumpstart", "Jumpstart", "The baseline's start in the same trial, less this one's."),
    Quantity("final_steps", "Final steps", f"Steps in each of the last {FINAL_EPISODES}.", True),
    *TIME_TO_THRESHOLD,
)
_PLOTS = (
    Plot("steps_by_episode", "Steps in an episode", "episode", logarithmic=True),
    Plot("goals_by_step", "Goals reached so far", "step"),
    Plot("tau_by_episode", "Mean transfer rate τ in an episode", "episode"),
)


def measure_gridworld(
    folder: Path, entries: Sequence[Entry], baseline: str, options: ReportOptions
) -> Measures:
    samples, thresholds = [], {}
    for entry in entries:
        summary = read_json(folder / entry.folder / SUMMARY)
        if not (trials := summary["trials"]):
            raise TtqlError(f"{folder / entry.folder} was stopped before its first trial ended.")
        level = options.threshold or _NEAR_SHORTEST * summary["optimal_steps"]
        thresholds[entry.map] = level
        columns = read_episodes(folder / entry.folder, ["trial", "steps", "reached_goal"])
        # A stop leaves some trials shorter than the finished ones.
        numbers, firsts, lengths = np.unique(columns["trial"], True, return_counts=True)
        episodes = np.arange(1.0, lengths.max() + 1)
        whole = lengths == len(episodes)
        for number, first in zip(numbers[whole][:trials], firsts[whole], strict=False):
            rows = slice(first, first + len(episodes))
            steps, goals = columns["steps"][rows], columns["reached_goal"][rows]
            figures = {
                "total_steps": steps.sum(),
                "start": steps[:FINAL_EPISODES].mean(),
                "final_steps": steps[-FINAL_EPISODES:].mean(),
            }
            curves = {
                "steps_by_episode": Curve(episodes, steps),
                "goals_by_step": Curve(np.append(0, steps.cumsum()), np.append(0, goals.cumsum())),
            }
            if columns["mean_tau"].any():
                curves["tau_by_episode"] = Curve(episodes, columns["mean_tau"][rows])
            samples.append(Sample(entry, int(number), figures, curves))
            add_time_to_threshold(
                samples[-1], steps.cumsum(), trailing_mean(steps, FINAL_EPISODES) <= level
            )
    add_jumpstarts(samples, baseline, sign=-1)
    return Measures(samples, _QUANTITIES, _PLOTS, thresholds)
