"""report.html, which holds its own pictures and loads nothing; and the table for the terminal."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from ttql_agent.reports.estimates import CIRCLER, Estimate, Table
from ttql_agent.reports.samples import Quantity

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: white; margin: 2em; }
p, dl { max-width: 60em; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3em 0.6em; border-bottom: 1px solid #ddd; text-align: right; }
td { white-space: nowrap; vertical-align: top; }
th:first-child { text-align: left; min-width: 14em; }
tbody th { font-weight: normal; vertical-align: top; }
.reference { background: #f1f1f1; }
small { display: block; color: #0b5d91; }
dt { font-weight: bold; }
img { display: block; max-width: 100%; margin: 1.5em 0; }
</style>"""


def page(
    title: str,
    notes: Sequence[str],
    tables: Sequence[Table],
    quantities: Sequence[Quantity],
    baseline: str,
    thresholds: Mapping[str, float],
    pictures: Mapping[Path, str],
) -> str:
    parts = [_HEAD, f"<title>{escape(title)}</title>", f"<h1>{escape(title)}</h1>"]
    parts += [f"<p>{escape(note)}</p>" for note in notes]
    for table in tables:
        parts.append(f"<h2>On {escape(table.map)}</h2>")
        if table.map in thresholds:
            parts.append(f"<p>The threshold is {thresholds[table.map]:,.4g}.</p>")
        parts += _table(table, quantities, baseline)
    parts.append("<h2>Figures</h2>")
    for path, text in pictures.items():
        data = base64.b64encode(path.read_bytes()).decode()
        parts.append(f'<img alt="{escape(text)}" src="data:image/png;base64,{data}">')
    parts.append("<h2>The columns</h2>\n<dl>")
    parts += [f"<dt>{escape(q.title)}</dt><dd>{escape(q.meaning)}</dd>" for q in quantities]
    return "\n".join([*parts, "</dl>\n</html>\n"])


def _table(table: Table, quantities: Sequence[Quantity], baseline: str) -> Iterator[str]:
    titles = "".join(f"<th>{escape(quantity.title)}</th>" for quantity in quantities)
    yield f'<div class="wide"><table>\n<thead><tr><th>Condition</th><th>n</th>{titles}</tr></thead>'
    yield "<tbody>"
    for label, count, means, ratios in _rows(table):
        cells = "".join(
            f"<td>{means[name].text() if name in means else ''}"
            + (f"<small>× {ratios[name].text()}</small></td>" if name in ratios else "</td>")
            for name, *_ in quantities
        )
        kind = ' class="reference"' if label == baseline or not count else ""
        yield f"<tr{kind}><th>{escape(label)}</th><td>{count or ''}</td>{cells}</tr>"
    yield "</tbody></table></div>"


def _rows(table: Table) -> Iterator[tuple[str, int, dict[str, Estimate], dict[str, Estimate]]]:
    yield from table.rows
    if table.circler:
        yield CIRCLER, 0, {name: Estimate(value, None) for name, value in table.circler.items()}, {}


def text_table(table: Table, quantities: Sequence[Quantity]) -> str:
    lines = [[f"On {table.map}", "n", *(quantity.title for quantity in quantities)]]
    for label, count, means, _ in _rows(table):
        cells = (means[name].text() if name in means else "" for name, *_ in quantities)
        lines.append([label, str(count or ""), *cells])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for label, *cells in lines
    )
