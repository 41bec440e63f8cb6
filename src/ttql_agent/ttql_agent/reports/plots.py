"""A report's figures. Many conditions are spread over rows of panels, a few to each."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from ttql_agent.reports.estimates import CIRCLER, Band, Table
from ttql_agent.reports.samples import Plot, Quantity
from ttql_agent.runs.figures import plain, wrapped

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_BASELINE_STYLE: dict[str, Any] = {"color": "0.15", "linestyle": "--"}
_MAPS_ACROSS = 5


def families(labels: Sequence[str]) -> list[list[str]]:
    """Split labels into panels. Those that agree up to their first comma stay together."""
    most, panels = len(_COLOURS), list[list[str]]()
    if len(labels) <= most - 1:
        return [list(labels)]
    for _, members in itertools.groupby(labels, lambda label: label.split(",")[0]):
        family = list(members)
        if panels and len(panels[-1]) + len(family) <= most - 2:
            panels[-1] += family
        else:
            panels += [family[start : start + most] for start in range(0, len(family), most)]
    return panels


def draw_band(axes: Axes, band: Band, shaded: bool = True, **style: Any) -> Line2D:
    (line,) = axes.plot(band.x, band.mean, linewidth=1.4, marker="." * (len(band.x) == 1), **style)
    if shaded and band.half_width is not None:
        # No interval reaches below zero where no seed does, and a logarithm needs more than that.
        floor = band.lowest if axes.get_yscale() == "log" else np.where(band.lowest < 0, -np.inf, 0)
        low, high = np.maximum(band.mean - band.half_width, floor), band.mean + band.half_width
        axes.fill_between(band.x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    return line


def curve_figure(
    plot: Plot,
    bands: Mapping[tuple[str, str], Band],
    maps: Sequence[str],
    labels: Sequence[str],
    baseline: str,
) -> Figure:
    """Return a column for each map and a row for each family, with the baseline in all."""
    drawn = {label for _, label in bands}
    panels = [family for family in families(labels) if drawn & set(family)]
    across = min(len(maps), _MAPS_ACROSS)
    blocks = [maps[start : start + across] for start in range(0, len(maps), across)]
    rows = list(itertools.product(blocks, panels))
    # Laid out in inches, which is several times quicker than a layout engine.
    width, height = max(4.0 * across, 6.5) + 3.2, 2.7 * len(rows) + 0.9
    figure = Figure(figsize=(width, height))
    figure.suptitle(plot.title, y=1 - 0.12 / height)
    margins = {"left": 0.7 / width, "right": 1 - 2.9 / width, "wspace": 0.2, "hspace": 0.36}
    margins |= {"top": 1 - 0.7 / height, "bottom": 0.55 / height}
    cells = figure.add_gridspec(len(rows), across, **margins)
    firsts: dict[str, Axes] = {}
    for row, (block, family) in enumerate(rows):
        styles = {label: {"color": _COLOURS[index]} for index, label in enumerate(family)}
        styles = {baseline: {}} | styles | {baseline: _BASELINE_STYLE}
        lines = {}
        for column, place in enumerate(block):
            axes = figure.add_subplot(cells[row, column], sharey=firsts.get(place))
            firsts.setdefault(place, axes)
            _label_axes(axes, plot, place)
            for label, style in styles.items():
                if found := bands.get((place, label)):
                    lines[label] = draw_band(axes, found, label in family, **style)
        axes.legend(
            lines.values(),
            [wrapped(label, 30) for label in lines],
            loc="upper left",
            bbox_to_anchor=(1.02, 1),
            frameon=False,
            fontsize="small",
        )
    return figure


def _label_axes(axes: Axes, plot: Plot, place: str) -> None:
    axes.set_title(plain(place[-40:]), fontsize="medium")
    axes.set_xlabel(plot.against, labelpad=1)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)
    if plot.logarithmic:
        axes.set_yscale("log")
        axes.minorticks_off()


def comparison_figure(table: Table, quantities: Sequence[Quantity], baseline: str) -> Figure:
    """Return a panel for each quantity, with a bar and its interval for each condition."""
    labels = [wrapped(row.label, 40) for row in table.rows]
    lines = max(label.count("\n") + 1 for label in labels)
    size = 2.6 + 2.3 * len(quantities), 1.3 + (0.12 + 0.16 * lines) * max(len(labels), 3)
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(plain(f"Means and 95% intervals: {table.map}"))
    panels = figure.subplots(1, len(quantities), squeeze=False)[0]
    for axes, quantity in zip(panels, quantities, strict=True):
        found = [(y, row) for y, row in enumerate(table.rows) if quantity.name in row.means]
        axes.barh(
            [y for y, _ in found],
            [row.means[quantity.name].mean for _, row in found],
            xerr=[row.means[quantity.name].half_width or 0 for _, row in found],
            color=["0.6" if row.label == baseline else _COLOURS[5] for _, row in found],
        )
        if quantity.name in table.circler:
            line = axes.axvline(table.circler[quantity.name], color=_COLOURS[1], linestyle="--")
            if not figure.legends:
                figure.legend([line], [CIRCLER], loc="upper right", frameon=False)
        axes.set_title(quantity.title, fontsize="medium")
        axes.set(ylim=(len(labels) - 0.4, -0.6), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if axes.get_xlim()[1] > 1000:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    panels[0].set_yticks(range(len(labels)), labels)
    return figure
