"""A gridworld run in a sweep: it keeps what a report reads, and draws nothing."""

import csv
import json
import time

from ttql_agent.runs.folder import EPISODES, create_run_folder, write_summary, write_whole
from ttql_agent.runs.grid_loop import EPISODE
from ttql_agent.runs.grid_problem import load_problem
from ttql_agent.runs.grid_results import Results
from ttql_agent.runs.grid_trials import compile_loop, run_trials
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_ros.stopping import StopRequest

# τ through the start of the first trial's first and last episodes.
RATES = "rates.json"
_RATE_STEPS = 300


def run_briefly(settings: GridworldSettings, stop: StopRequest) -> None:
    results = Results(load_problem(settings))
    compile_loop(results.problem)
    folder, began = create_run_folder(settings.out, "gridworld", settings), time.perf_counter()
    for trial in run_trials(results.problem, stop):
        results.add(trial)
    stop.check()
    wall_s = time.perf_counter() - began
    with (folder / EPISODES).open("x", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["trial", "episode", *(EPISODE.names or ())])
        for number, episodes in enumerate(results.finished):
            writer.writerows((number, index, *row) for index, row in enumerate(episodes.tolist()))
    assert results.first
    rates = {"first": results.first.first_rates, "last": results.first.last_rates}
    starts = {name: each[:_RATE_STEPS].tolist() for name, each in rates.items()}
    write_whole(folder / RATES, json.dumps(starts).encode())
    speed = {"wall_s": wall_s, "steps_per_s": results.steps / wall_s}
    write_summary(folder, results.summary() | speed)
