"""A gridworld run: learn the trials, and fill the run folder."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium

from ttql_agent.runs.folder import (
    EVENTS,
    REPORT,
    SUMMARY,
    open_run_folder,
    write_summary,
    write_whole,
)
from ttql_agent.runs.grid_learning import GridLearning
from ttql_agent.runs.grid_loop import COLUMNS
from ttql_agent.runs.grid_problem import Problem, load_problem
from ttql_agent.runs.grid_report import draw_report
from ttql_agent.runs.grid_results import Results, mean_text
from ttql_agent.runs.grid_trials import compile_loop
from ttql_agent.runs.watcher import Watcher, unwatched
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest

_MOST_EVENTS = 1000


def run_gridworld(
    settings: GridworldSettings,
    stop: StopRequest,
    env: gymnasium.Env[Any, Any] | None = None,
    watch: Watcher = unwatched,
) -> Path:
    """Run the job on `env`, or in this process, print the result and return the run folder.

    Only a run on an `env` is watched: the compiled loop has no time between its steps.
    """
    problem = load_problem(settings)
    settings.note_unused()
    if env is None or problem.source:
        compile_loop(problem)
    stop.check()
    with open_run_folder(settings, "gridworld") as folder:
        if (folder / SUMMARY).exists() and json.loads((folder / SUMMARY).read_bytes())["completed"]:
            print(f"{folder} is complete, so there is nothing to go on with.", flush=True)
            return folder
        try:
            _fill(folder, problem, stop, env, watch)
        except OSError as error:
            raise TtqlError(
                f"{folder}: {error.strerror}. Mend that, and go on with resume:={folder}"
            ) from error
    return folder


def _fill(
    folder: Path,
    problem: Problem,
    stop: StopRequest,
    env: gymnasium.Env[Any, Any] | None,
    watch: Watcher,
) -> None:
    learning = GridLearning(folder, problem)
    results = learning.results
    write_whole(folder / "map.txt", problem.grid.text().encode())
    if problem.source:
        write_whole(folder / "source_map.txt", problem.source.grid.text().encode())
    try:
        learning.learn(stop, env, watch)
    except (Stopped, TtqlError):
        _report(folder, results, learning.wall_s)
        print(
            f"Stopped after {results.steps:,} steps. Go on with resume:={folder}", file=sys.stderr
        )
        raise
    summary = _report(folder, results, learning.wall_s)
    print(_result(results, summary), f"Plot: {folder / REPORT}", sep="\n", flush=True)


def _report(folder: Path, results: Results, wall_s: float) -> dict[str, Any]:
    if results.finished:
        _write_events(folder, results)
        draw_report(folder / REPORT, results)
    summary = results.summary() | {"wall_s": wall_s, "steps_per_s": results.steps / wall_s}
    write_summary(folder, summary)  # Last, since it says that the run is complete.
    return summary


def _write_events(folder: Path, results: Results) -> None:
    """Give TensorBoard the means over the trials."""
    from tensorboard.summary import Writer

    for earlier in (folder / EVENTS).glob("events.*"):
        earlier.unlink()
    with closing(Writer(str(folder / EVENTS))) as events:
        for name in COLUMNS:
            means = results.column(name).mean(axis=0)
            for episode in range(0, len(means), 1 + (len(means) - 1) // _MOST_EVENTS):
                events.add_scalar(f"episode/{name}", means[episode], step=episode)


def _result(results: Results, summary: dict[str, Any]) -> str:
    settings, trials = results.problem.settings, summary["trials"]
    total = mean_text(summary["mean_total_steps"], summary["total_steps_interval"])
    lines = [
        f"{Path(settings.map).name} with transfer:={settings.transfer}: {total} steps in "
        f"{settings.episodes:,} episodes"
        + (f" (mean of {trials:,} trials, 95% interval)" if trials > 1 else "")
        + f", at {summary['steps_per_s']:,.0f} steps/s."
    ]
    shortest = f"the shortest has {summary['optimal_steps']:,}"
    if not summary["path_found_share"]:
        lines.append(f"Q has no path to the goal yet ({shortest} steps).")
    elif trials == 1:
        lines.append(f"The final path has {summary['mean_path_steps']:,.0f} steps; {shortest}.")
    else:
        lines.append(
            f"The final path reaches the goal in {summary['path_found_share']:.0%} of the trials, "
            f"and in {summary['optimal_path_share']:.0%} takes the fewest steps, "
            f"{summary['optimal_steps']:,}."
        )
    if summary["goal_share"] < 0.5:
        lines.append(
            f"Only {summary['goal_share']:.0%} of the episodes reached the goal. "
            "A large map needs more episode_steps; a misleading source, another transfer."
        )
    if results.sources_without_goal:
        lines.append(
            f"In {results.sources_without_goal:,} of {trials:,} trials the source never reached "
            "its goal. Raise source_episodes or episode_steps."
        )
    return "\n".join(lines)
