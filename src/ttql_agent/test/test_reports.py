"""Reports on runs that are written by hand, so that every figure can be worked out on paper."""

import csv
import json
import math
import re
from pathlib import Path

import pytest

from ttql_agent.reports.plots import families

# Mathtext that can't be parsed, markup, and a formula.
ODD = "=1+1 <script>$\\nope$"
# Student's t for two samples, at 97.5%.
T = 12.7062


def write_run(folder, flights_m, contacts, final_m):
    """Write twenty episodes of ten steps. The first half take every target from the source."""
    folder.mkdir(parents=True)
    lines = ["steps,reward,crashed,collided,safe_flight_m,coverage_m2,updates,transfer_share"]
    for index, flight_m in enumerate(flights_m):
        crashed = int(flight_m < 4)
        lines.append(f"10,1,{crashed},{int(index < contacts)},{flight_m},2,5,{int(index < 10)}")
    (folder / "episodes.csv").write_text("\n".join(lines))
    settings = "transfer: ttql\nbatch_size: 8\nepisode_steps: 10\nmap: techno\nseed: 0"
    (folder / "settings.yaml").write_text(settings)
    learnt = {"mean_safe_flight_m": final_m, "mean_coverage_m2": 3}
    (folder / "summary.json").write_text(json.dumps({"evaluation": {"learnt": learnt}}))


def rows(path, *key):
    with path.open() as file:
        return {tuple(row[name] for name in key): row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def report(tmp_path_factory, call_ttql):
    folder, entries = tmp_path_factory.mktemp("sweep"), []
    runs = {
        ("plain", "hall", 0): ([1] * 20, 4, 10),
        ("plain", "hall", 1): ([1] * 20, 6, 30),
        ("plain", ODD, 0): ([1] * 20, 0, 50),
        ("plain", ODD, 1): ([1] * 20, 0, 50),
        (ODD, "hall", 0): ([3] * 4 + [4] * 16, 1, 20),
        (ODD, "hall", 1): ([2] * 6 + [4] * 14, 1, 60),
        (ODD, ODD, 0): ([3] * 10 + [4] * 10, 0, 100),
        (ODD, ODD, 1): None,
    }
    for number, ((label, place, seed), run) in enumerate(runs.items()):
        entries.append({"label": label, "map": place, "seed": seed, "folder": str(number)})
        if run:
            write_run(folder / str(number), *run)
    (folder / "c").mkdir()
    (folder / "c/summary.json").write_text('{"mean_safe_flight_m": 90, "mean_coverage_m2": 5}')
    sweep = {"name": ODD, "job": "drone", "runs": entries, "circlers": {"hall": "c"}}
    (folder / "sweep.json").write_text(json.dumps(sweep))
    assert call_ttql("report", folder, "threshold:=4") == 0
    return folder / "report"


def test_table_has_the_figures_worked_out_by_hand(report):
    table = rows(report / "conditions.csv", "map", "condition")
    expected = {
        "samples": 2,
        "crashes": 5,
        "crashes_interval": T,
        "crashes_ratio": 0.25,
        "crashes_ratio_interval": T / 20,
        "contacts": 1,
        "depth_stops": 4,
        "final_safe_flight_m": 40,
        "final_safe_flight_m_ratio": 2,
        "final_safe_flight_m_ratio_interval": 0,  # It is twice the baseline's with either seed.
        "jumpstart": 1.5,
        "area": 3.6,
        "steps_to_threshold": 60,
        "reached_percent": 100,
        "transfer_instances": 10 * 5 * 8,
        "transfer_percent": 50,
    }
    row = table["hall", f"'{ODD}"]
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, rel=1e-4)
    never = table["hall", "plain"]
    assert (never["steps_to_threshold"], never["reached_percent"]) == ("200", "0")
    assert table["hall", "Blind circler"]["final_safe_flight_m"] == "90"


def test_all_maps_counts_only_seeds_that_finished_on_each(report):
    row = rows(report / "conditions.csv", "map", "condition")["all maps", f"'{ODD}"]
    assert (row["samples"], row["crashes"], row["crashes_interval"]) == ("1", "7", "")
    assert float(row["final_safe_flight_m_ratio"]) == (20 + 100) / (10 + 50)
    assert "1 of 8 runs failed or have not finished" in (report / "report.html").read_text()


def test_curves_are_means_over_seeds(report):
    curves = rows(report / "curves.csv", "curve", "map", "condition", "x")

    def at(curve, x):
        row = curves[curve, "hall", f"'{ODD}", str(x)]
        return float(row["mean"]), float(row["interval"] or math.nan)

    assert at("safe_flight_m_by_step", 50) == pytest.approx((3, T), rel=1e-4)
    assert at("safe_flight_m_by_episode", 1) == pytest.approx((2.5, T / 2), rel=1e-4)
    assert (at("transfer_by_step", 100), at("transfer_by_step", 110)) == ((100, 0), (0, 0))


def test_page_holds_its_figures_and_keeps_names_as_text(report):
    page = (report / "report.html").read_text()
    assert "<script" not in page
    assert "=1+1 &lt;script&gt;$\\nope$" in page
    sources = re.findall(r'(?:src|href)="([^"]{10})', page)
    assert sources == ["data:image"] * len(list(report.glob("*.png")))
    assert {"means.png", "transfer_by_step.png"} < {path.name for path in report.iterdir()}


def test_twelve_conditions_are_drawn_as_three_families():
    labels = [f"{family}, {number}" for family in "abc" for number in range(4)]
    assert families(labels) == [labels[:4], labels[4:8], labels[8:]]


def test_report_of_a_gridworld_run_agrees_with_its_summary(call_ttql, read_run):
    assert call_ttql("train", "gridworld", "out:=run", "trials:=3", "episodes:=30") == 0
    assert call_ttql("report", "run") == 0
    summary, _ = read_run(Path("run"))
    (row,) = rows(Path("run/report/conditions.csv"), "map").values()
    assert row["samples"] == "3"
    assert float(row["total_steps"]) == pytest.approx(summary["mean_total_steps"])
    assert float(row["final_steps_interval"]) == pytest.approx(summary["final_steps_interval"])


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("summary.json", None, "no summary.json"),
        ("summary.json", '{"steps"', "summary.json is damaged"),
        ("episodes.csv", "steps;reward\n1;0,5", "episodes.csv is damaged"),
        ("episodes.csv", "", "holds no episodes"),
        ("episodes.csv", "steps\n1", "no column crashed"),
    ],
)
def test_damaged_run_is_named(call_ttql, capsys, file, content, cause):
    write_run(Path("run"), [1] * 20, 0, 1)
    Path("run", file).unlink()
    if content is not None:
        Path("run", file).write_text(content)
    assert call_ttql("report", "run") == 1
    assert cause in capsys.readouterr().err
