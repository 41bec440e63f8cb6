"""A report's CSV files."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ttql_agent.reports.estimates import CIRCLER, Band, Table
from ttql_agent.reports.samples import Quantity, Sample
from ttql_agent.runs.folder import write_whole


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would take such a name for a formula.
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return None if value is None or math.isnan(value) else f"{value:.12g}"


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    write_whole(path, text.getvalue().encode())


def write_runs(path: Path, samples: Sequence[Sample], quantities: Sequence[Quantity]) -> None:
    names = [quantity.name for quantity in quantities]
    rows = (
        [s.entry.map, s.entry.label, *s.key, *map(s.figures.get, names), s.entry.folder]
        for s in samples
    )
    _write(path, ["map", "condition", "seed", "trial", *names, "folder"], rows)


def write_conditions(path: Path, tables: Sequence[Table], quantities: Sequence[Quantity]) -> None:
    header = ["map", "condition", "samples"]
    for name, _, _, compared in quantities:
        ends = ("", "_interval", "_ratio", "_ratio_interval")[: 4 if compared else 2]
        header += [name + end for end in ends]

    def rows() -> Iterator[dict[str, Any]]:
        for table in tables:
            for row in table.rows:
                cells: dict[str, Any] = {"condition": row.label, "samples": row.seeds}
                for end, estimates in (("", row.means), ("_ratio", row.ratios)):
                    for name, (mean, half_width) in estimates.items():
                        cells |= {name + end: mean, f"{name}{end}_interval": half_width}
                yield {"map": table.map, **cells}
            if table.circler:
                yield {"map": table.map, "condition": CIRCLER, **table.circler}

    _write(path, header, ([cells.get(name) for name in header] for cells in rows()))


def write_curves(path: Path, bands: Mapping[str, Mapping[tuple[str, str], Band]]) -> None:
    rows = (
        [name, place, label, x, mean, half_width]
        for name, of_plot in bands.items()
        for (place, label), band in of_plot.items()
        for x, mean, half_width in zip(
            band.x,
            band.mean,
            band.x * math.nan if band.half_width is None else band.half_width,
            strict=True,
        )
    )
    _write(path, ["curve", "map", "condition", "x", "mean", "interval"], rows)
