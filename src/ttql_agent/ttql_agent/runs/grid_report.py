"""report.png of a gridworld run."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ttql_agent.runs.figures import save_figure
from ttql_agent.runs.grid_results import Results, interval
from ttql_agent.runs.grid_trials import Trial

_RATE_STEPS_SHOWN = 300


def draw_report(path: Path, results: Results) -> None:
    settings, first = results.problem.settings, results.first
    assert first
    figure = Figure(figsize=(11, 7), layout="constrained")
    figure.suptitle(
        f"{Path(settings.map).name}: transfer {settings.transfer}, {settings.exploration}, "
        f"seed {settings.seed}",
        parse_math=False,
    )
    adaptive = bool(np.ptp(np.concatenate([first.first_rates, first.last_rates])))
    layout: Any = [
        ["source" if first.source else "target", "target"],
        ["curve", "rate" if adaptive else "curve"],
    ]
    panels = figure.subplot_mosaic(layout)
    if first.source:
        draw_map(panels["source"], first.source, "Source")
    draw_map(panels["target"], first, "Target")
    trials = len(results.finished)
    label = f"mean of {trials:,} trials, with its 95% interval" if trials > 1 else "one trial"
    draw_curve(panels["curve"], results, label)
    panels["curve"].axhline(first.grid.optimal_steps, color="C2", ls="--", label="shortest path")
    panels["curve"].legend(fontsize="small")
    if adaptive:
        draw_rates(panels["rate"], first)
    save_figure(figure, path)


def draw_map(axes: Axes, trial: Trial, title: str) -> None:
    grid = trial.grid
    values = np.ma.masked_array(trial.learner.q.max(axis=1).reshape(grid.walls.shape), grid.walls)
    axes.set_facecolor("0.2")
    axes.figure.colorbar(axes.imshow(values, cmap="Blues"), ax=axes, label="max Q")
    axes.plot(*np.transpose([grid.cell(state) for state in trial.final_path()]), color="C1")
    for letter, cell in (("S", grid.start), ("G", grid.goal)):
        box = {"boxstyle": "circle", "facecolor": "white"}
        axes.text(*cell, letter, ha="center", va="center", bbox=box)
    axes.set_title(f"{title}: final path of the first trial")


def draw_curve(axes: Axes, results: Results, label: str) -> None:
    steps = results.column("steps")
    episodes, mean = np.arange(steps.shape[1]), steps.mean(axis=0)
    (line,) = axes.plot(episodes, mean, label=label, linewidth=1)
    if (half := interval(steps)) is not None:
        low = np.maximum(mean - half, steps.min(axis=0))
        axes.fill_between(episodes, low, mean + half, color=line.get_color(), alpha=0.25, lw=0)
    axes.set(yscale="log", xlabel="episode", ylabel="steps")


def draw_rates(axes: Axes, trial: Trial) -> None:
    for rates, name in ((trial.first_rates, "first"), (trial.last_rates, "last")):
        axes.plot(rates[:_RATE_STEPS_SHOWN], label=f"{name} episode, {len(rates):,} steps")
    axes.set(xlabel="step", ylabel="τ", ylim=(-0.02, 1.02))
    axes.legend(fontsize="small")
