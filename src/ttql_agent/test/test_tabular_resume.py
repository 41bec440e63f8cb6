import contextlib
import json
import os
import random
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.runs import grid_trials
from ttql_agent.runs.folder import held
from ttql_agent.runs.grid_run import run_gridworld
from ttql_agent.runs.watcher import unwatched
from ttql_agent.task.grid_env import GridEnv
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest

FIXTURE = Path(__file__).parent / "data" / "gridworld_run_format_1"
SMALL = {"map": "blocked:1:6", "episodes": 8, "episode_steps": 80, "trials": 3, "slip": 0.1}
CHECKPOINT = "checkpoint.safetensors"


@pytest.fixture(autouse=True)
def _no_plots(monkeypatch):
    """A plot takes a hundred times as long as these runs. The graph does draw its own."""
    monkeypatch.setattr("ttql_agent.runs.grid_run.draw_report", lambda path, results: None)


class StopAfter(StopRequest):
    """Asks for a stop once it has been looked at so many times."""

    def __init__(self, looks):
        super().__init__()
        self._looks = looks

    def __bool__(self):
        self._looks -= 1
        return self._looks < 0


def run(stop=None, watch=None, **given):
    """Run on an environment if there is a watcher, and otherwise in the compiled loop."""
    settings = job_settings(JOBS["gridworld"], given)
    env = GridEnv(settings) if watch else None
    return run_gridworld(settings, StopRequest() if stop is None else stop, env, watch or unwatched)


def stopped(**given):
    with pytest.raises(Stopped):
        run(StopAfter(400), unwatched, out="run", **SMALL | given)
    return Path("run")


def outcome(folder):
    summary = json.loads((folder / "summary.json").read_text())
    del summary["wall_s"], summary["steps_per_s"]
    arrays = {name: array.tolist() for name, array in load_file(folder / CHECKPOINT).items()}
    return summary, (folder / "episodes.csv").read_text(), arrays


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def test_watcher_sees_every_step_and_changes_nothing():
    seen = []

    def watch(live):
        seen.append((live.figures(), [live.values(state) for state in range(36)]))

    settings = SMALL | {"transfer": "fixed", "tau": 0.3, "trials": 1}
    watched = outcome(run(watch=watch, **settings))
    summary, _, arrays = watched
    assert watched == outcome(run(**settings))
    assert len(seen) == summary["steps"]
    figures, values = seen[-1]
    assert figures == {"exploration": 0.05, "tau": 0.3}
    assert np.allclose(values, np.add(arrays["q"], np.multiply(0.3, arrays["source_q"])))
    assert not np.allclose(values, seen[0][1])


def test_watcher_sees_the_share_of_targets_that_ttql_takes_from_the_source():
    shares = []
    watch = lambda live: shares.append(live.figures()["transfer_share"])  # noqa: E731
    run(watch=watch, **SMALL | {"transfer": "ttql", "gate": "transition", "episodes": 30})
    assert min(shares) == 0 < max(shares) <= 1


def test_checkpoints_come_at_the_interval_or_when_the_watcher_asks():
    steps, stored = 0, set()

    def watch(live):
        nonlocal steps
        if (steps := steps + 1) == 100:
            shutil.copytree(live.save(), "asked")
        if Path("run", CHECKPOINT).exists():
            stored.add(int(load_file(Path("run", CHECKPOINT))["steps"].sum()))

    # No episode reaches the goal, so each has 22 steps.
    settings = {"transfer": "none", "episodes": 30, "episode_steps": 22, "checkpoint_every": 200}
    whole = outcome(run(watch=watch, out="run", **settings))
    assert sorted(stored) == [88, 308, 528]
    assert outcome(run(resume="asked")) == whole


@pytest.mark.parametrize(
    "method",
    [
        {"transfer": "asymmetric"},
        {"transfer": "verified"},
        {"transfer": "ttql", "exploration": "epsilon_linear"},
        {"transfer": "none", "init": "source", "exploration": "ucb", "replay": 1},
    ],
    ids=lambda method: method["transfer"],
)
def test_run_stopped_again_and_again_equals_an_uninterrupted_one(method, monkeypatch, read_run):
    settings = SMALL | method | {"source_episodes": 20, "threads": 2}
    whole = outcome(run(**settings))
    monkeypatch.setattr(grid_trials, "_STEPS_BETWEEN_CHECKS", 1)
    draws, given, stops = random.Random(1), settings | {"out": "run"}, 0
    while True:
        # Each part is in the compiled loop or on an environment, whichever the last one was.
        watch = draws.choice([None, unwatched])
        try:
            run(StopAfter(draws.randint(1, 120 if watch else 12)), watch, **given)
            break
        except Stopped:
            summary, rows = read_run(Path("run"))
            assert summary["steps"] == sum(int(row["steps"]) for row in rows)
            given, stops = {"resume": "run"}, stops + 1
    assert stops > 2
    assert outcome(Path("run")) == whole
    assert len(list(Path("run/tensorboard").iterdir())) == 1


def test_long_trials_are_saved_while_they_run(monkeypatch):
    class StopOnceBothAreSaved(StopRequest):
        def __bool__(self):
            path = Path("run", CHECKPOINT)
            return path.exists() and {"source_q", "1.source_q"} <= load_file(path).keys()

    monkeypatch.setattr("ttql_agent.runs.grid_learning._RUN_TIME_PER_CHECKPOINT_TIME", 0)
    with pytest.raises(Stopped):
        run(StopOnceBothAreSaved(), out="run", trials=2, threads=2, source_episodes=10_000_000)
    assert len(load_file(Path("run", CHECKPOINT))["source_steps"]) < 10_000_000


# Each run is a fork, since loading takes far longer. It kills itself at a random call or return,
# which no load on the machine can move past the end. Most of them are within a checkpoint.
_KILLED_RUNS = """
import os, random, signal, sys
from ttql_agent.cli import main
from ttql_agent.jobs import JOBS
from ttql_agent.runs import grid_learning, grid_run

def die_later(frame, event, argument):
    global calls
    if (calls := calls - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)

def fill(*arguments, fill=grid_run._fill):
    sys.setprofile(die_later)
    fill(*arguments)

grid_run.compile_loop(grid_run.load_problem(JOBS["gridworld"].settings()))
grid_run._fill, grid_learning._RUN_TIME_PER_CHECKPOINT_TIME = fill, 0
given = sys.argv[1:]
for calls in [1, *random.Random(2).sample(range(1, 5000), 11)]:
    if not os.fork():
        os._exit(main(["train", "gridworld", *given]))
    assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
    given = ["resume:=run"]
"""


def arguments(settings):
    return [f"{name}:={value}" for name, value in settings.items()]


def test_killed_at_random_moments_a_run_loses_and_doubles_no_row(spawn):
    settings = SMALL | {"transfer": "verified", "trials": 150, "checkpoint_every": 1}
    whole = outcome(run(**settings))
    killed = spawn(sys.executable, "-c", _KILLED_RUNS, "out:=run", *arguments(settings))
    output, _ = killed.communicate(timeout=180)
    assert killed.returncode == 0, output
    assert 0 < len(load_file(Path("run", CHECKPOINT))["finished.steps"]) < 150
    assert outcome(run(resume="run")) == whole


@pytest.mark.ros
def test_graph_killed_at_a_random_moment_goes_on_over_ros(spawn, namespace, wait_until):
    settings = SMALL | {"trials": 2, "episodes": 12, "checkpoint_every": 100}
    whole = outcome(run(**settings))
    given = arguments(settings | {"out": "run", "namespace": namespace})
    graph = spawn("ttql", "up", "gridworld", *given)
    wait_until(Path("run", CHECKPOINT).exists)
    time.sleep(random.Random(3).uniform(0, 0.3))
    family = [psutil.Process(graph.pid), *psutil.Process(graph.pid).children(recursive=True)]
    for member in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()
    graph.communicate(timeout=90)  # The output ends when the last of them has gone.

    again = spawn("ttql", "up", "gridworld", "resume:=run", f"namespace:={namespace}_again")
    output, _ = again.communicate(timeout=180)
    assert again.returncode == 0, output
    assert outcome(Path("run")) == whole


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("watch", [None, unwatched], ids=["compiled", "environment"])
def test_full_disk_keeps_the_previous_checkpoint(watch):
    folder = stopped(checkpoint_every=1)
    before = (folder / CHECKPOINT).read_bytes()
    (drafts := folder / f".{CHECKPOINT}.draft").mkdir()
    (drafts / CHECKPOINT).symlink_to("/dev/full")
    with pytest.raises(TtqlError, match=r"No space left.*resume:="):
        run(watch=watch, resume=folder)
    assert (folder / CHECKPOINT).read_bytes() == before
    assert outcome(run(resume=folder)) == outcome(run(**SMALL))


def test_resuming_a_finished_run_changes_nothing(capsys):
    folder = run(**SMALL)
    before = contents(folder)
    assert run(resume=folder) == folder
    assert contents(folder) == before
    assert "is complete" in capsys.readouterr().out


def test_run_killed_before_its_summary_is_finished_by_a_resume():
    folder = run(**SMALL)
    whole = outcome(folder)
    (folder / "summary.json").unlink()
    assert outcome(run(resume=folder)) == whole


def test_two_runs_cannot_share_a_folder():
    with held(stopped()), pytest.raises(TtqlError, match="in use"):
        run(resume="run")


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


def relabel(**changes):
    with safe_open(Path("run", CHECKPOINT), framework="numpy") as file:
        metadata = file.metadata()
    save_file(load_file(Path("run", CHECKPOINT)), Path("run", CHECKPOINT), metadata | changes)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda: os.truncate(Path("run", CHECKPOINT), 2000), "damaged or cut short"),
        (lambda: relabel(format="2"), "needs a later ttql"),
        (lambda: relabel(job="drone"), "not the checkpoint of a gridworld run"),
        (lambda: edit("run/settings.yaml", "episodes: 8", "episodes: 9"), "episodes:=8"),
        (lambda: edit("room.txt", "#", "."), "a map or the state_mapping has changed"),
    ],
)
def test_resume_that_would_be_another_run_is_refused_and_changes_nothing(harm, cause):
    Path("room.txt").write_text("S.....\n..#...\n......\n.....G\n")
    folder = stopped(map="room.txt", transfer="none")
    harm()
    before = contents(folder)
    with pytest.raises(TtqlError, match=cause):
        run(resume=folder)
    assert contents(folder) == before


def test_run_folder_of_format_1_goes_on():
    # Never make this folder again. It was stopped in its second trial.
    folder = shutil.copytree(FIXTURE, Path("old"))
    rows = (folder / "episodes.csv").read_text()
    steps = []
    resumed = outcome(run(watch=steps.append, resume=folder))
    assert resumed == outcome(run(params_file=FIXTURE / "settings.yaml"))
    assert resumed[1].startswith(rows)
    earlier = json.loads((FIXTURE / "summary.json").read_text())["steps"]
    assert len(steps) == resumed[0]["steps"] - earlier > 0
