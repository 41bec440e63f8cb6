"""What all plots need: saving, smoothing, and users' names as plain text."""

import io
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ttql_agent.runs.folder import write_whole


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
