"""flights.png of an evaluation: its flights on the floor plan."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from ttql_agent.drawing.buildings import Building, Buildings
from ttql_agent.drawing.floor_plan import CRASH, PATH, painting_order
from ttql_agent.runs.figures import save_figure
from ttql_agent.runs.filmed_env import Track

FLIGHTS = "flights.png"
_MOST_BUILDINGS = 9


def draw_flights(path: Path, place: str, buildings: Buildings, tracks: Sequence[Track]) -> None:
    """Where each flight has a building of its own, the first few get a panel each."""
    groups = [[each] for each in tracks[:_MOST_BUILDINGS]] if buildings.change else [list(tracks)]
    shown = sum(map(len, groups))
    crashes = sum(track.crashed for track in tracks)
    title = f"{place}: {crashes:,} of {len(tracks):,} flights crashed"
    figure = Figure(figsize=(9, 8), layout="constrained")
    figure.suptitle(
        title + (f"; the first {shown}" if shown < len(tracks) else ""), parse_math=False
    )
    columns = math.ceil(math.sqrt(len(groups)))
    for number, group in enumerate(groups, 1):
        axes = figure.add_subplot(math.ceil(len(groups) / columns), columns, number)
        _draw_group(axes, buildings.of(group[0].seed, group[0].episode), group)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    save_figure(figure, path)


def _draw_group(axes: Axes, building: Building, tracks: Sequence[Track]) -> None:
    painted = painting_order(building)
    shades = [np.divide(colour, 255) for _, colour in painted]
    outlines = [solid.corners_m for solid, _ in painted]
    axes.add_collection(PolyCollection(outlines, color=shades, linewidth=0.3))
    paths, opacity = [track.points_m for track in tracks], max(len(tracks) ** -0.3, 0.1)
    axes.add_collection(LineCollection(paths, color=np.divide(PATH, 255), alpha=opacity, lw=1))
    starts = np.array([points[0] for points in paths])
    ends = np.reshape([track.points_m[-1] for track in tracks if track.crashed], (-1, 2))
    axes.plot(*starts.T, "o", color="C2", markersize=4, label="start")
    axes.plot(*ends.T, "x", color=np.divide(CRASH, 255), label="crash")
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
