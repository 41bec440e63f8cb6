import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import gymnasium
import psutil
import pytest
import torch
from safetensors.torch import load_file

from drone_sim.settings import SHIPPED_WORLDS
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.runs import checkpoint
from ttql_agent.runs.checkpoint import stored_facts
from ttql_agent.runs.drone_run import run_drone
from ttql_agent.runs.folder import held
from ttql_agent.settings.layers import parse_assignments
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest

CHECKPOINT = "checkpoint.safetensors"


@pytest.fixture(autouse=True)
def _no_plots(monkeypatch):
    monkeypatch.setattr("ttql_agent.runs.drone_report.draw_report", lambda *_: None)


class Eventful(gymnasium.Wrapper):
    """Lets a test act at the nth step, after the action has been chosen and before its answer."""

    def __init__(self, env, at, event):
        super().__init__(env)
        self._left, self._event = at, event

    def step(self, action):
        self._left -= 1
        return self._event(self.env.step(action)) if self._left == 0 else self.env.step(action)


def stop(_):
    raise Stopped


def run(*arguments, at=0, event=stop, **more):
    settings = job_settings(JOBS["drone"], parse_assignments(arguments))
    return run_drone(settings, StopRequest(), Eventful(DroneEnv(settings), at, event), **more)


def outcome(folder):
    tensors = load_file(Path(folder, CHECKPOINT))
    del tensors["progress"]  # It holds the time taken.
    return Path(folder, "episodes.csv").read_text(), {
        name: tensor.numpy().tobytes() for name, tensor in tensors.items()
    }


@pytest.mark.parametrize(
    "method",
    [
        {"transfer": "ttql+rate", "init": "fresh", "gate": "transition", "dropout": 0.1},
        {"transfer": "none", "exploration": "ucb", "map": "generated", "wind_m_s": 0.1},
        {"exploration": "boltzmann", "lagged_update": "average", "precision": "bfloat16"},
    ],
)
def test_a_run_that_is_stopped_again_and_again_ends_like_a_whole_one(brief, method, monkeypatch):
    monkeypatch.setattr(checkpoint, "_COPIED_BYTES", 100_000)
    arguments = brief(batch_size=8, **method)
    whole = outcome(run(*arguments))
    with pytest.raises(Stopped):
        run(*arguments, "out:=run", at=31)
    for at in (1, 60, 97, 170):
        with pytest.raises(Stopped):
            run("resume:=run", at=at)
    assert outcome(run("resume:=run")) == whole
    assert outcome(run("resume:=run")) == whole  # A finished run stays as it is.


@pytest.mark.parametrize("command", ["train", pytest.param("up", marks=pytest.mark.ros)])
def test_sigkill_at_any_moment_loses_and_doubles_no_episode(
    brief, spawn, wait_until, namespace, command
):
    arguments = brief(steps=2_500, checkpoint_every=40, namespace=namespace)
    moments = random.Random(0)
    given, saved = [*arguments, "out:=run"], 0

    def steps_saved():
        return int(stored_facts(Path("run"))["steps"]) if Path("run", CHECKPOINT).exists() else 0

    for _ in range(2 if command == "up" else 3):
        process = spawn("ttql", command, "drone", *given)
        wait_until(lambda before=saved: steps_saved() > before)
        time.sleep(moments.uniform(0, 0.15))
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        wait_until(lambda family=family: not any(map(is_alive, family)))
        given, saved = ["resume:=run"], steps_saved()
    assert 0 < saved < 2_500
    assert outcome(run("resume:=run")) == outcome(run(*arguments))
    assert not list(Path("run").glob(".*draft"))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_run_killed_before_its_first_checkpoint_begins_again(drone_run):
    shutil.copytree(drone_run, "run")
    Path("run", CHECKPOINT).unlink()
    with pytest.raises(TtqlError, match="has results but no"):  # This one had finished.
        run("resume:=run")
    Path("run", "summary.json").unlink()
    assert outcome(run("resume:=run")) == outcome(drone_run)


def test_watching_and_saving_change_nothing(brief, drone_run):
    figures = {}

    def watch(live):
        figures.update(live.figures())
        if live.agent.totals.steps == 123:
            shutil.copytree(live.save(), "asked")

    assert outcome(run(*brief(seed=3), watch=watch)) == outcome(drone_run)
    assert outcome(run("resume:=asked")) == outcome(drone_run)
    assert figures.keys() >= {"loss", "exploration", "transfer_share"}


def test_more_steps_extend_a_finished_run(drone_run, read_run):
    shutil.copytree(drone_run, "run")
    run("resume:=run", "steps:=450")
    (summary, rows), (_, before) = read_run(run("resume:=run")), read_run(drone_run)
    assert summary["steps"] == sum(int(row["steps"]) for row in rows) == 450
    assert rows[: len(before) - 1] == before[:-1]


def test_a_full_disk_keeps_the_previous_checkpoint(brief, drone_run):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(answer):
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
        return answer

    try:
        with pytest.raises(TtqlError, match=r"no checkpoint can be written.*resume:="):
            run(*brief(seed=3, checkpoint_every=100, out="run"), at=150, event=fill_the_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stored_facts(Path("run"))["steps"] == "100"
    assert outcome(run("resume:=run")) == outcome(drone_run)


def test_a_loss_that_is_not_finite_leaves_the_good_checkpoint(brief):
    def spoil(answer):
        return answer[0], float("nan"), *answer[2:]

    with pytest.raises(TtqlError, match="the loss became nan"):
        run(*brief(checkpoint_every=100, batch_size=512, out="run"), at=150, event=spoil)
    assert stored_facts(Path("run"))["steps"] == "100"
    assert all(torch.isfinite(each).all() for each in load_file(f"run/{CHECKPOINT}").values())


def test_a_vehicle_that_does_not_repeat_itself_is_never_flown_through_old_actions(brief, read_run):
    with pytest.raises(Stopped):
        run(*brief(rehearsal=True, out="run"), at=4)
    flown = []
    run("resume:=run", "steps:=5", watch=flown.append, at=3)  # A third step would stop it.
    assert [row["steps"] for row in read_run(Path("run"))[1]] == ["3", "2"]


def test_resume_refuses_what_would_make_another_run(brief, call_ttql, capsys):
    shutil.copy(SHIPPED_WORLDS["pyramid"], "map.yaml")
    with pytest.raises(Stopped):
        run(*brief(map="map.yaml", out="run"), at=8)
    before = Path("run", CHECKPOINT).read_bytes()

    def refusal(*arguments):
        assert call_ttql("train", "drone", *arguments) == 1
        assert Path("run", CHECKPOINT).read_bytes() == before
        return capsys.readouterr().err

    assert "seed:=0, which can't change" in refusal("resume:=run", "seed:=1")
    assert "has already taken 7 steps" in refusal("resume:=run", "steps:=5")
    assert "has no settings.yaml" in refusal("resume:=gone")
    with held(Path("run")):
        assert "is in use by a run that is still going" in refusal("resume:=run")
    shutil.copy(SHIPPED_WORLDS["complex"], "map.yaml")
    assert "the map or the environment has changed" in refusal("resume:=run")
    settings = Path("run", "settings.yaml")
    settings.write_text(settings.read_text().replace("mirror: true", "mirror: false"))
    assert "has been edited" in refusal("resume:=run")
