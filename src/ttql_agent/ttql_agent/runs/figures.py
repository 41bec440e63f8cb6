"""Saving a plot."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from ttql_agent.runs.folder import write_whole


def save_figure(figure: Figure, path: Path, dpi: int = 100) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=dpi)
    write_whole(path, picture.getvalue())
