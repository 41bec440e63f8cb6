"""The figures of Ikeda et al., from the results of the gridworld_paper sweep."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ttql_agent.runs.figures import save_figure
from ttql_agent.runs.grid_report import draw_curve, draw_rates
from ttql_agent.runs.grid_results import Results, mean_text
from ttql_agent.settings.sweep import Condition

Done = Sequence[tuple[Condition, Results]]

# The paper's four-way comparison (figure 10), without the best fixed rate, which is searched for.
_NO_TRANSFER = {"transfer": "none"}
_FIXED = {"transfer": "fixed", "tau": 0.1}
_SYMMETRIC = {"transfer": "symmetric", "d": 0.1}
_ASYMMETRIC = {"transfer": "asymmetric", "d1": 0.1, "d2": 0.3}


class MapResults:
    """The sweep's results on one map."""

    def __init__(self, name: str, done: Done) -> None:
        self.name = Path(name).name
        self._done = [pair for pair in done if pair[0].settings.map == name]

    def where(self, **wanted: Any) -> list[Results]:
        return [results for case, results in self._done if wanted.items() <= case.varied.items()]

    def compared(self) -> dict[str, Results]:
        return {
            "no transfer": self.where(**_NO_TRANSFER)[0],
            "fixed τ = 0.1": self.where(**_FIXED)[0],
            "best fixed τ": min(self.where(transfer="fixed"), key=lambda results: results.steps),
            "symmetric 0.1": self.where(**_SYMMETRIC)[0],
            "asymmetric 0.1, 0.3": self.where(**_ASYMMETRIC)[0],
        }


def _by_map(done: Done) -> list[MapResults]:
    return [MapResults(name, done) for name in dict.fromkeys(c.settings.map for c, _ in done)]


def _total(results: Results) -> tuple[float, float | None]:
    summary = results.summary()
    return summary["mean_total_steps"], summary["total_steps_interval"]


def comparison_table(done: Done) -> str:
    maps = _by_map(done)
    columns = [results.compared() for results in maps]
    rows = [
        ["mean total steps", *(results.name for results in maps)],
        *([name, *(mean_text(*_total(column[name])) for column in columns)] for name in columns[0]),
        ["best τ", *(f"{column['best fixed τ'].problem.settings.tau:g}" for column in columns)],
    ]
    return "\n".join(f"{row[0]:20}" + "".join(f"{cell:>22}" for cell in row[1:]) for row in rows)


def draw_figures(folder: Path, done: Done) -> None:
    maps = _by_map(done)
    for file, title, rows in (
        ("step_size", "The symmetric rule's step d", [_draw_step_totals, _draw_step_ends]),
        ("asymmetry", "Mean total steps (thousands) of the asymmetric rule", [_draw_heat_map]),
        (
            "rate",
            "τ in one trial: symmetric 0.1 above, asymmetric 0.1, 0.3 below",
            [_draw_symmetric, _draw_asymmetric],
        ),
        ("comparison", "The methods compared, with 95% intervals", [_draw_bars, _draw_curves]),
    ):
        size = max(4 * len(maps), 6), 0.8 + 3 * len(rows)
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(title)
        panels = figure.subplots(len(rows), len(maps), squeeze=False)
        for column, results in enumerate(maps):
            panels[0, column].set_title(results.name, parse_math=False)
            for row, draw in enumerate(rows):
                draw(panels[row, column], results)
        save_figure(figure, folder / f"{file}.png", dpi=80)


def _draw_step_totals(axes: Axes, results: MapResults) -> None:
    _draw_against_step(axes, results, "total_steps", "total steps")
    axes.legend(fontsize="small")


def _draw_step_ends(axes: Axes, results: MapResults) -> None:
    _draw_against_step(axes, results, "final_steps", "steps in each of the last 10 episodes")


def _draw_against_step(axes: Axes, results: MapResults, figure: str, label: str) -> None:
    runs = results.where(transfer="symmetric")
    summaries = [run.summary() for run in runs]
    axes.errorbar(
        [run.problem.settings.d for run in runs],
        [summary[f"mean_{figure}"] for summary in summaries],
        [summary[f"{figure}_interval"] or 0 for summary in summaries],
        marker=".",
        color="C3",
        label="symmetric",
    )
    compared = results.compared()
    for name, colour in (("no transfer", "C0"), ("fixed τ = 0.1", "C1")):
        axes.axhline(compared[name].summary()[f"mean_{figure}"], color=colour, ls="--", label=name)
    axes.set(xscale="log", yscale="log", xlabel="d", ylabel=label)


def _draw_heat_map(axes: Axes, results: MapResults) -> None:
    runs = results.where(transfer="asymmetric")
    totals = {(run.problem.settings.d1, run.problem.settings.d2): _total(run)[0] for run in runs}
    rises, falls = (sorted(set(steps)) for steps in zip(*totals, strict=True))
    table = np.array([[totals[rise, fall] for rise in rises] for fall in falls]) / 1000
    axes.imshow(np.log(table), origin="lower", cmap="Oranges", alpha=0.7, aspect="auto")
    for (row, column), total in np.ndenumerate(table):
        axes.text(column, row, f"{total:,.0f}", ha="center", va="center", fontsize="small")
    axes.set_xticks(range(len(rises)), [f"{rise:g}" for rise in rises])
    axes.set_yticks(range(len(falls)), [f"{fall:g}" for fall in falls])
    axes.set(xlabel="d₁, after a move", ylabel="d₂, after a collision")


def _draw_symmetric(axes: Axes, results: MapResults) -> None:
    if trial := results.where(**_SYMMETRIC)[0].first:
        draw_rates(axes, trial)


def _draw_asymmetric(axes: Axes, results: MapResults) -> None:
    if trial := results.where(**_ASYMMETRIC)[0].first:
        draw_rates(axes, trial)


def _draw_bars(axes: Axes, results: MapResults) -> None:
    for name, run in results.compared().items():
        mean, half_width = _total(run)
        axes.barh(name, mean / 1000, xerr=(half_width or 0) / 1000)
    axes.invert_yaxis()
    axes.set_xlabel("total steps (thousands)")


def _draw_curves(axes: Axes, results: MapResults) -> None:
    for name, run in results.compared().items():
        draw_curve(axes, run, name)
