"""`ttql report`: fills a run's or a sweep's report/ folder."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ttql_agent.experiments.manifest import Entry, Manifest, read_json
from ttql_agent.reports import sheets
from ttql_agent.reports.drone_measures import measure_drone
from ttql_agent.reports.estimates import Band, band, grouped, tables
from ttql_agent.reports.grid_measures import measure_gridworld
from ttql_agent.reports.grid_paper import (
    PAPER_FIGURES,
    comparison_table,
    complete_maps,
    paper_figures,
)
from ttql_agent.reports.page import page, text_table
from ttql_agent.reports.plots import comparison_figure, curve_figure
from ttql_agent.reports.samples import Measures
from ttql_agent.reports.subject import ITSELF
from ttql_agent.runs.figures import save_figure
from ttql_agent.runs.folder import SUMMARY, write_whole
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

FOLDER = "report"
PAGE = "report.html"
_MEASURERS = {"drone": measure_drone, "gridworld": measure_gridworld}
# A figure of more curves would be too tall to draw, let alone to read.
_MOST_DRAWN = 200


def write_report(folder: Path, subject: Manifest, stop: StopRequest) -> None:
    """Write the page, the figures and the CSV files, and print the main table."""
    finished = [entry for entry in subject.runs if (folder / entry.folder).exists()]
    labels = list(dict.fromkeys(entry.label for entry in subject.runs))
    maps = list(dict.fromkeys(entry.map for entry in subject.runs))
    baseline = subject.baseline or labels[0]
    try:
        measures = _MEASURERS[subject.job](folder, finished, baseline, subject)
    except KeyError as error:
        raise TtqlError(f"{folder}: a run's files lack {error}.") from error
    present = {n for s in measures.samples for n, x in s.figures.items() if not math.isnan(x)}
    quantities = [quantity for quantity in measures.quantities if quantity.name in present]
    compared = [quantity for quantity in quantities if quantity.compared]
    notes = _notes(subject, finished, baseline if len(labels) > 1 else None)
    circlers = {
        place: {f"final_{name}": flown[f"mean_{name}"] for name in ("safe_flight_m", "coverage_m2")}
        for place, flown in _circlers(folder, subject, notes, stop)
    }
    found = tables(measures, maps, labels, baseline, circlers)
    bands = _bands(measures)
    of_the_paper = complete_maps(folder, measures) if subject.figures else []

    def figures() -> Iterator[tuple[str, str, Figure]]:
        if len(labels) * math.ceil(len(maps) / 5) > _MOST_DRAWN:
            notes.append("There are too many conditions to draw. curves.csv has their curves.")
            return
        if of_the_paper:
            yield from paper_figures(of_the_paper)
            return
        if len(labels) > 1:
            yield "means", "The means compared", comparison_figure(found[0], compared, baseline)
        for plot in measures.plots:
            if of_plot := bands[plot.name]:
                yield plot.name, plot.title, curve_figure(plot, of_plot, maps, labels, baseline)

    out, pictures = folder / FOLDER, {}
    out.mkdir(exist_ok=True)
    # An earlier report's figure must not pass for this one's.
    for name in ("means", *PAPER_FIGURES, *(plot.name for plot in measures.plots)):
        (out / f"{name}.png").unlink(missing_ok=True)
    for name, title, figure in figures():
        stop.check()
        save_figure(figure, out / f"{name}.png", dpi=90)
        pictures[out / f"{name}.png"] = title
    sheets.write_runs(out / "runs.csv", measures.samples, quantities)
    sheets.write_conditions(out / "conditions.csv", found, quantities)
    sheets.write_curves(out / "curves.csv", bands)
    text = page(subject.name, notes, found, quantities, baseline, measures.thresholds, pictures)
    write_whole(out / PAGE, text.encode())
    print(comparison_table(of_the_paper) if of_the_paper else text_table(found[0], compared))
    print(f"Report: {out / PAGE}")


def _bands(measures: Measures) -> dict[str, dict[tuple[str, str], Band]]:
    groups = grouped(measures.samples)
    return {
        name: {
            group: band(curves)
            for group, samples in groups.items()
            if (curves := [sample.curves[name] for sample in samples if name in sample.curves])
        }
        for name, *_ in measures.plots
    }


def _notes(subject: Manifest, finished: Sequence[Entry], baseline: str | None) -> list[str]:
    unit = "seeds" if subject.job == "drone" else "trials"
    notes = [
        f"Figures are means over n {unit}, with Student's 95% interval if n is more than 1. "
        "A curve ends where the shortest of its runs does."
    ]
    if baseline:
        notes.append(f"× is the ratio to the baseline, “{baseline}”, over the {unit} of both.")
    done = set(finished)
    if missing := [entry for entry in subject.runs if entry not in done]:
        names = "; ".join(f"{each.label} on {each.map}, seed {each.seed}" for each in missing[:5])
        notes.append(
            f"{len(missing):,} of {len(subject.runs):,} runs failed or have not finished, and are "
            f"left out: {names}{'; …' if len(missing) > 5 else '.'}"
        )
    return notes


def _circlers(
    folder: Path, subject: Manifest, notes: list[str], stop: StopRequest
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the summary of the blind circler on each map. For a single run, fly it now."""
    for place, name in subject.circlers.items():
        if (folder / name).exists():
            yield place, read_json(folder / name / SUMMARY)
    entry = subject.runs[0]
    if entry.folder != ITSELF:
        return
    summary = read_json(folder / SUMMARY)
    if not summary.get("completed", True):
        notes.append("The run was stopped before its end.")
    if "evaluation" in summary:
        from ttql_agent.experiments.circler import circler_settings, fly_circler
        from ttql_agent.runs.checkpoint import stored_settings

        try:
            if (learnt := stored_settings(folder)).backend != "builtin":
                raise TtqlError("a report flies only the built-in simulator.")
            yield entry.map, fly_circler(circler_settings(learnt), stop)
        except TtqlError as error:
            notes.append(f"The blind circler is left out: {error}")
