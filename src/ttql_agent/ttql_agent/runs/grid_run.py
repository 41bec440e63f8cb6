"""A gridworld run: learn the trials, and fill the run folder."""

import csv
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
from safetensors.numpy import save

from ttql_agent.runs.folder import (
    CHECKPOINT,
    EPISODES,
    EVENTS,
    REPORT,
    create_run_folder,
    write_summary,
    write_whole,
)
from ttql_agent.runs.grid_loop import EPISODE
from ttql_agent.runs.grid_problem import Problem, load_problem
from ttql_agent.runs.grid_report import draw_report
from ttql_agent.runs.grid_results import Results, mean_text
from ttql_agent.runs.grid_trials import Trial, begin_trial, compile_loop, run_trials
from ttql_agent.runs.progress import Progress
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest

_COLUMNS = EPISODE.names or ()
_MOST_EVENTS = 1000


def run_gridworld(
    settings: GridworldSettings, stop: StopRequest, env: gymnasium.Env[Any, Any] | None = None
) -> Path:
    """Run the job on `env`, or in this process, print the result and return the run folder."""
    problem = load_problem(settings)
    for name in settings.without_effect():
        rule = f"transfer:={settings.transfer} exploration:={settings.exploration}"
        print(f"Note: {name} has no effect with {rule}.", file=sys.stderr)
    if env is None or problem.source:
        compile_loop(problem)
    stop.check()
    folder = create_run_folder(settings.out, "gridworld", settings)
    write_whole(folder / "map.txt", problem.grid.text().encode())
    if problem.source:
        write_whole(folder / "source_map.txt", problem.source.grid.text().encode())

    results, began = Results(problem), time.perf_counter()
    try:
        _learn(folder, results, stop, env)
    except (Stopped, TtqlError):
        _save(folder, results, began)
        print(f"Stopped after {results.steps:,} steps: {folder}", file=sys.stderr)
        raise
    summary = _save(folder, results, began)
    print(_result(results, summary), f"Plot: {folder / REPORT}", sep="\n", flush=True)
    return folder


def _learn(
    folder: Path, results: Results, stop: StopRequest, env: gymnasium.Env[Any, Any] | None
) -> None:
    problem, settings = results.problem, results.problem.settings
    title = f"learning {Path(settings.map).stem}"
    with (
        (folder / EPISODES).open("x", newline="") as file,
        closing(Progress(title, settings.trials * settings.episodes, "episode")) as progress,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["trial", "episode", *_COLUMNS])
        trials = _trials_on(env, problem, stop, progress) if env else run_trials(problem, stop)
        for number, trial in enumerate(trials):
            results.add(trial)
            rows = enumerate(trial.episodes.tolist())
            writer.writerows((number, episode, *row) for episode, row in rows)
            file.flush()
            if not env:
                progress.advance(trial.done)
    if len(results.finished) < settings.trials:
        raise Stopped


def _trials_on(
    env: gymnasium.Env[Any, Any], problem: Problem, stop: StopRequest, progress: Progress
) -> Iterator[Trial]:
    """Yield the trials, with each target learnt on `env`. The last may have been cut short."""
    for number in range(problem.settings.trials):
        trial = begin_trial(problem, number, stop)
        try:
            trial.run_on(env, stop, progress.advance)
        except (Stopped, TtqlError):
            yield trial
            raise
        yield trial


def _save(folder: Path, results: Results, began: float) -> dict[str, Any]:
    wall_s = time.perf_counter() - began
    summary = results.summary() | {"wall_s": wall_s, "steps_per_s": results.steps / wall_s}
    write_summary(folder, summary)
    if first := results.first:
        tables = {"q": first.learner.q}
        if first.source:
            tables["source_q"] = first.source.learner.q
        settings = first.settings.model_dump_json(exclude={"out"})
        write_whole(folder / CHECKPOINT, save(tables, {"job": "gridworld", "settings": settings}))
    if results.finished:
        _write_events(folder, results)
        draw_report(folder / REPORT, results)
    return summary


def _write_events(folder: Path, results: Results) -> None:
    """Give TensorBoard the means over the trials."""
    from tensorboard.summary import Writer

    with closing(Writer(str(folder / EVENTS))) as events:
        for name in _COLUMNS:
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
