"""`ttql sweep gridworld_paper`: runs every condition, and writes a table and figures."""

import csv
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ttql_agent.runs.folder import create_run_folder, write_summary
from ttql_agent.runs.grid_paper import comparison_table, draw_figures
from ttql_agent.runs.grid_problem import Problem
from ttql_agent.runs.grid_results import Results
from ttql_agent.runs.grid_trials import compile_loop, run_trials
from ttql_agent.runs.progress import Progress
from ttql_agent.settings.sweep import Condition, Sweep
from ttql_ros.stopping import Stopped, StopRequest

CONDITIONS = "conditions.csv"


def run_sweep(
    sweep: Sweep, conditions: Sequence[Condition], problems: Sequence[Problem], stop: StopRequest
) -> Path:
    compile_loop(problems[0])
    stop.check()
    folder = create_run_folder(problems[0].settings.out, sweep.name, sweep)
    began = time.perf_counter()
    done: list[tuple[Condition, Results]] = []
    try:
        _run_conditions(folder, sweep.name, conditions, problems, stop, done)
    except Stopped:
        print(
            f"Stopped after {len(done)} of {len(conditions)} conditions: {folder}", file=sys.stderr
        )
        raise
    finally:
        summary = {
            "completed": len(done) == len(conditions),
            "conditions": len(done),
            "steps": sum(results.steps for _, results in done),
            "source_steps": sum(results.source_steps for _, results in done),
            "wall_s": time.perf_counter() - began,
        }
        write_summary(folder, summary)
    draw_figures(folder, done)
    print(comparison_table(done), f"Table and figures: {folder}", sep="\n")
    return folder


def _run_conditions(
    folder: Path,
    name: str,
    conditions: Sequence[Condition],
    problems: Sequence[Problem],
    stop: StopRequest,
    done: list[tuple[Condition, Results]],
) -> None:
    varied = dict.fromkeys(key for condition in conditions for key in condition.varied)
    columns = ["experiment", *varied, *Results(problems[0]).summary()]
    trials = sum(problem.settings.trials for problem in problems)
    with (
        (folder / CONDITIONS).open("x", buffering=1, newline="", encoding="utf-8") as file,
        closing(Progress(name, trials, "trial")) as progress,
    ):
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for condition, problem in zip(conditions, problems, strict=True):
            results = Results(problem)
            for trial in run_trials(problem, stop):
                results.add(trial)
                progress.advance()
            stop.check()
            writer.writerow(
                {"experiment": condition.experiment} | condition.varied | results.summary()
            )
            done.append((condition, results))
