"""report.png of a drone run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ttql_agent.runs.figures import draw_episodes, save_figure
from ttql_agent.runs.folder import Row
from ttql_agent.settings.drone import DroneSettings


def draw_report(
    path: Path, settings: DroneSettings, rows: Sequence[Row], summary: Mapping[str, Any]
) -> None:
    def column(name: str) -> NDArray[np.float64]:
        return np.array([row[name] for row in rows], float)

    figure = Figure(figsize=(11, 7), layout="constrained")
    figure.suptitle(
        f"{settings.place}: transfer {settings.transfer}, {settings.init} weights, "
        f"{settings.exploration}, seed {settings.seed}",
        parse_math=False,
    )
    flight, coverage, crashes, transfer = figure.subplots(2, 2, sharex=True).ravel()
    steps, evaluation = column("total_steps"), summary.get("evaluation", {})
    for axes, name, title in (
        (flight, "safe_flight_m", "Safe flight (m)"),
        (coverage, "coverage_m2", "Coverage (m²)"),
    ):
        draw_episodes(axes, rows, name, title)
        for (policy, figures), colour in zip(evaluation.items(), ("C2", "C3"), strict=False):
            label = f"{policy} policy, evaluated"
            axes.axhline(figures[f"mean_{name}"], color=colour, linestyle="--", label=label)
    for name, label in (("crashed", "all"), ("collided", "contacts")):
        crashes.step([0, *steps], [0, *column(name).cumsum()], where="post", label=label)
    crashes.set(title="Crashes so far", xlabel="step")
    draw_episodes(transfer, rows, "transfer_share", "Share of targets from the source")
    transfer.set(xlabel="step", ylim=(-0.02, 1.02))
    for axes in (flight, crashes):
        axes.legend(fontsize="small")
    save_figure(figure, path)
