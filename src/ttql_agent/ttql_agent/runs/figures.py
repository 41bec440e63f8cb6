"""What all plots need: saving, smoothing, and users' names as plain text."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ttql_agent.runs.folder import Row, write_whole

_SMOOTHING_EPISODES = 20


def save_figure(figure: Figure, path: Path, dpi: int = 100) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=dpi)
    write_whole(path, picture.getvalue())


def plain(text: str) -> str:
    """Return text that matplotlib draws as it is, and never as mathematics."""
    return text.replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    return plain(textwrap.fill(text, width, max_lines=3, placeholder=" …"))


def trailing_mean(values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    sums, ends = np.concatenate([[0], values.cumsum()]), np.arange(1, len(values) + 1)
    starts = np.maximum(ends - count, 0)
    return (sums[ends] - sums[starts]) / (ends - starts)


def draw_episodes(axes: Axes, rows: Sequence[Row], name: str, title: str) -> None:
    """Plot a column of episodes.csv against the run's steps."""
    points = [(row["total_steps"], row[name]) for row in rows if row[name] is not None]
    steps, values = np.array(points, float).reshape(-1, 2).T
    axes.plot(steps, values, ".", color="C0", alpha=0.3, label="training episodes")
    means = trailing_mean(values, _SMOOTHING_EPISODES)
    axes.plot(steps, means, color="C0", label=f"mean of the last {_SMOOTHING_EPISODES}")
    axes.set_title(title)
