"""The figures of Ikeda et al., from the results of the gridworld_paper sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ttql_agent.experiments.manifest import read_json
from ttql_agent.reports.estimates import Estimate, band, estimate, grouped
from ttql_agent.reports.plots import draw_band
from ttql_agent.reports.samples import Measures, Sample
from ttql_agent.runs.folder import SETTINGS
from ttql_agent.runs.grid_results import mean_text
from ttql_agent.runs.grid_sweep import RATES
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_ros.yaml_file import read_yaml

# The paper's four-way comparison (figure 10), without the best fixed rate, which is searched for.
_NO_TRANSFER = {"transfer": "none"}
_FIXED = {"transfer": "fixed", "tau": 0.1}
_SYMMETRIC = {"transfer": "symmetric", "d": 0.1}
_ASYMMETRIC = {"transfer": "asymmetric", "d1": 0.1, "d2": 0.3}


class Results(NamedTuple):
    """One condition on one map."""

    folder: Path
    """Of its first run."""
    settings: GridworldSettings
    trials: list[Sample]

    def mean(self, figure: str = "total_steps") -> Estimate:
        return estimate([trial.figures[figure] for trial in self.trials])


class MapResults(NamedTuple):
    name: str
    conditions: list[Results]

    def where(self, **wanted: Any) -> list[Results]:
        return [each for each in self.conditions if wanted.items() <= vars(each.settings).items()]

    def compared(self) -> dict[str, Results]:
        return {
            "no transfer": self.where(**_NO_TRANSFER)[0],
            "fixed τ = 0.1": self.where(**_FIXED)[0],
            "best fixed τ": min(self.where(transfer="fixed"), key=lambda run: run.mean().mean),
            "symmetric 0.1": self.where(**_SYMMETRIC)[0],
            "asymmetric 0.1, 0.3": self.where(**_ASYMMETRIC)[0],
        }


def complete_maps(folder: Path, measures: Measures) -> list[MapResults]:
    """Return the maps on which the conditions that the paper compares have all been run."""
    maps: dict[str, MapResults] = {}
    for (name, _), trials in grouped(measures.samples).items():
        first = folder / trials[0].entry.folder
        # Without its files, which may since have moved.
        values = {k: v for k, v in read_yaml(first / SETTINGS).items() if k != "state_mapping"}
        results = Results(first, GridworldSettings.parse(values), trials)
        maps.setdefault(name, MapResults(name, [])).conditions.append(results)
    needed = (_NO_TRANSFER, _FIXED, _SYMMETRIC, _ASYMMETRIC)
    return [each for each in maps.values() if all(each.where(**wanted) for wanted in needed)]


def comparison_table(maps: Sequence[MapResults]) -> str:
    columns = [results.compared() for results in maps]
    rows = [
        ["mean total steps", *(results.name for results in maps)],
        *([name, *(mean_text(*column[name].mean()) for column in columns)] for name in columns[0]),
        ["best τ", *(f"{column['best fixed τ'].settings.tau:g}" for column in columns)],
    ]
    return "\n".join(f"{row[0]:20}" + "".join(f"{cell:>22}" for cell in row[1:]) for row in rows)


def paper_figures(maps: Sequence[MapResults]) -> Iterator[tuple[str, str, Figure]]:
    """Yield each figure after its file's name and its title."""
    for file, (title, rows) in PAPER_FIGURES.items():
        size = max(4 * len(maps), 6), 0.8 + 3 * len(rows)
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(title)
        panels = figure.subplots(len(rows), len(maps), squeeze=False)
        for column, results in enumerate(maps):
            panels[0, column].set_title(results.name, parse_math=False)
            for row, draw in enumerate(rows):
                draw(panels[row, column], results)
        yield file, title, figure


def _draw_step_totals(axes: Axes, results: MapResults) -> None:
    _draw_against_step(axes, results, "total_steps", "total steps")
    axes.legend(fontsize="small")


def _draw_step_ends(axes: Axes, results: MapResults) -> None:
    _draw_against_step(axes, results, "final_steps", "steps in each of the last 10 episodes")


def _draw_against_step(axes: Axes, results: MapResults, figure: str, label: str) -> None:
    runs = results.where(transfer="symmetric")
    means = [run.mean(figure) for run in runs]
    axes.errorbar(
        [run.settings.d for run in runs],
        [each.mean for each in means],
        [each.half_width or 0 for each in means],
        marker=".",
        color="C3",
        label="symmetric",
    )
    compared = results.compared()
    for name, colour in (("no transfer", "C0"), ("fixed τ = 0.1", "C1")):
        axes.axhline(compared[name].mean(figure).mean, color=colour, ls="--", label=name)
    axes.set(xscale="log", yscale="log", xlabel="d", ylabel=label)


def _draw_heat_map(axes: Axes, results: MapResults) -> None:
    runs = results.where(transfer="asymmetric")
    totals = {(run.settings.d1, run.settings.d2): run.mean().mean for run in runs}
    rises, falls = (sorted(set(steps)) for steps in zip(*totals, strict=True))
    table = np.array([[totals.get((rise, fall), np.nan) for rise in rises] for fall in falls])
    table /= 1000
    axes.imshow(np.log(table), origin="lower", cmap="Oranges", alpha=0.7, aspect="auto")
    for (row, column), total in np.ndenumerate(table):
        if not np.isnan(total):
            axes.text(column, row, f"{total:,.0f}", ha="center", va="center", fontsize="small")
    axes.set_xticks(range(len(rises)), [f"{rise:g}" for rise in rises])
    axes.set_yticks(range(len(falls)), [f"{fall:g}" for fall in falls])
    axes.set(xlabel="d₁, after a move", ylabel="d₂, after a collision")


def _draw_symmetric(axes: Axes, results: MapResults) -> None:
    _draw_rates(axes, results.where(**_SYMMETRIC)[0])


def _draw_asymmetric(axes: Axes, results: MapResults) -> None:
    _draw_rates(axes, results.where(**_ASYMMETRIC)[0])


def _draw_rates(axes: Axes, run: Results) -> None:
    rates, steps = read_json(run.folder / RATES), run.trials[0].curves["steps_by_episode"].y
    for name, index in (("first", 0), ("last", -1)):
        axes.plot(rates[name], label=f"{name} episode, {steps[index]:,.0f} steps")
    axes.set(xlabel="step", ylabel="τ", ylim=(-0.02, 1.02))
    axes.legend(fontsize="small")


def _draw_bars(axes: Axes, results: MapResults) -> None:
    for name, run in results.compared().items():
        mean, half_width = run.mean()
        axes.barh(name, mean / 1000, xerr=(half_width or 0) / 1000)
    axes.invert_yaxis()
    axes.set_xlabel("total steps (thousands)")


def _draw_curves(axes: Axes, results: MapResults) -> None:
    axes.set(yscale="log", xlabel="episode", ylabel="steps")
    for run in results.compared().values():
        draw_band(axes, band([trial.curves["steps_by_episode"] for trial in run.trials]))


PAPER_FIGURES = {
    "step_size": ("The symmetric rule's step d", [_draw_step_totals, _draw_step_ends]),
    "asymmetry": ("Mean total steps (thousands) of the asymmetric rule", [_draw_heat_map]),
    "rate": (
        "τ in one trial: symmetric 0.1 above, asymmetric 0.1, 0.3 below",
        [_draw_symmetric, _draw_asymmetric],
    ),
    "comparison": ("The methods compared, with 95% intervals", [_draw_bars, _draw_curves]),
}
