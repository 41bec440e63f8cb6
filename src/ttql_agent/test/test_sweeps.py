import csv
import json
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml

from ttql_agent.experiments.parcel import Reply, unpack
from ttql_agent.experiments.plan import plan_sweep
from ttql_agent.experiments.schedule import run_all
from ttql_agent.learning.settings import ExplorationSettings
from ttql_agent.runs.checkpoint import stored_settings
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.settings.sweep import read_sweep
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

SMALL = {"map": "blocked:1:6", "episodes": 8, "episode_steps": 80, "trials": 2}
# A run that only a signal ends.
ENDLESS = {"map": "severe", "trials": 1000, "episodes": 10_000, "sigma_min": 0}
PLAIN = {"transfer": "none"}


def arguments(settings):
    return [f"{name}:={value}" for name, value in settings.items()]


def write(conditions, job="gridworld", **keys):
    content = {"job": job, "conditions": conditions, **keys}
    Path("s.yaml").write_text(yaml.safe_dump(content, sort_keys=False))


def planned(name="s.yaml", **given):
    return plan_sweep(read_sweep(name, given)[0], Path("runs/s").absolute(), StopRequest())


def finished(folder="runs/s"):
    """Return the folders of the runs that the sweep lists and has, by label and seed."""
    entries = json.loads(Path(folder, "sweep.json").read_text())["runs"]
    paths = {(each["label"], each["seed"]): Path(folder, each["folder"]) for each in entries}
    return {key: path for key, path in paths.items() if path.exists()}


def test_sweep_runs_the_papers_conditions_as_train_would(call_ttql, read_run):
    assert call_ttql("sweep", "gridworld_paper", "out:=s", "workers:=1", *arguments(SMALL)) == 0
    with Path("s/report/conditions.csv").open() as file:
        rows = {row["condition"]: row for row in csv.DictReader(file)}
    assert len(rows) == 1 + 5 + 14 + 36
    assert call_ttql("train", "gridworld", "out:=t", "d1:=0.05", "d2:=0.25", *arguments(SMALL)) == 0
    alone, episodes = read_run(Path("t"))
    label = "Asymmetric, d1 0.05, d2 0.25"
    assert read_run(finished("s")[label, 0])[1] == episodes
    interval = float(rows[label]["total_steps_interval"])
    assert interval == pytest.approx(alone["total_steps_interval"])
    assert interval > 0
    figures = {path.stem for path in Path("s/report").glob("*.png")}
    assert figures == {"step_size", "asymmetry", "rate", "comparison"}


def test_sweep_goes_on_with_only_what_is_new_or_changed(call_ttql):
    write({"a": PLAIN, "b": {"transfer": "fixed"}}, settings=SMALL, seeds=2)
    assert call_ttql("sweep", "s.yaml", "workers:=1", "max_runs:=3", "report:=false") == 0
    before = finished()
    assert set(before) == {("a", 0), ("b", 0), ("a", 1)}
    for folder in before.values():
        (folder / "kept").touch()

    write({"renamed": PLAIN, "b": {"transfer": "fixed", "tau": 0.9}}, settings=SMALL, seeds=3)
    assert call_ttql("sweep", "s.yaml", "workers:=1", "report:=false") == 0
    after = finished()
    assert len(after) == 6
    kept = {key for key, folder in after.items() if (folder / "kept").exists()}
    assert kept == {("renamed", 0), ("renamed", 1)}
    assert before["b", 0].exists()


def test_edited_map_makes_new_runs_and_fails_those_planned_before():
    Path("room.txt").write_text("S.G")
    write({"a": PLAIN}, settings={"map": "room.txt"})
    (old,), _ = planned()
    Path("room.txt").write_text("S..G")
    (new,), _ = planned()
    assert new.folder != old.folder
    with pytest.raises(TtqlError, match=r"room\.txt has changed"):
        old.check_inputs()


def test_killed_worker_costs_one_run_and_ctrl_c_none(spawn, call_ttql, wait_until, capsys):
    write({"doomed": ENDLESS, "quick": SMALL, "last": ENDLESS | {"d1": 0.2}})

    def worker_in(process, label):
        wait_until(lambda: list(Path("runs/s/unfinished").glob(f"{label}-*/settings.yaml")))
        (worker,) = psutil.Process(process.pid).children()
        return worker

    process = spawn("ttql", "sweep", "s.yaml", "workers:=1")
    worker = worker_in(process, "doomed")
    assert call_ttql("sweep", "s.yaml") == 1
    assert "is in use" in capsys.readouterr().err
    worker.kill()
    worker = worker_in(process, "last")
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=90)
    assert process.returncode == 130
    assert "Traceback" not in output
    assert not worker.is_running()
    assert set(finished()) == {("quick", 0)}
    (failed,) = json.loads(Path("runs/s/summary.json").read_text())["failed"].items()
    assert failed[0] == "doomed on severe, seed 0"
    assert "its worker died (Killed" in failed[1]


def test_failed_source_fails_only_the_runs_that_need_it(call_ttql, monkeypatch, capsys):
    def run(self, run, out, log, abandoned):
        if run.title == "source room":
            raise TtqlError("it diverged.")
        out.mkdir()
        log.touch()

    monkeypatch.setattr("ttql_agent.experiments.runners.LocalRunner.run", run)
    shared = {"source": "room", "evaluation_flights": 0}
    sources = {"room": {"map": "pyramid"}}
    write({"with": {}, "without": PLAIN}, "drone", settings=shared, sources=sources)
    assert call_ttql("sweep", "s.yaml", "report:=false") == 1
    assert set(finished()) == {("without", 0)}
    assert "with on techno, seed 0: the source room failed" in capsys.readouterr().err


def test_runs_on_one_airsim_never_overlap(monkeypatch):
    monkeypatch.setattr("ttql_agent.jobs.drone.DroneJob.check", lambda *_: None)
    shared = PLAIN | {"backend": "airsim", "evaluation_flights": 0, "port": [41001, 41002]}
    write({"a": {"host": ["127.0.0.1", "localhost"]}}, "drone", settings=shared, seeds=2)
    runs, _ = planned()
    # Each run waits for one on the other simulator, so two are always under way.
    both, going, faults = threading.Barrier(2, timeout=60), [], []

    class Runner:
        def capacity(self):
            return 8

        def run(self, run, out, log, abandoned):
            going.append(run.airsim_port)
            both.wait()
            assert going.count(run.airsim_port) == 1
            going.remove(run.airsim_port)
            out.mkdir()
            log.touch()

    Path("runs/s").mkdir(parents=True)
    run_all(runs, Runner(), Path("runs/s"), StopRequest(), lambda _, fault: faults.append(fault))
    assert faults == [None] * 8


def test_drone_transfer_gives_every_condition_the_same_exploration_on_five_maps():
    planned_runs = [resolve(DroneSettings, run.values) for run in planned("drone_transfer")[0]]
    runs = [run for run in planned_runs if run.map != "pyramid"]
    explorations = {str(run.values_of(ExplorationSettings)) for run in runs}
    assert (len(explorations), len({(run.map, run.seed) for run in runs})) == (1, 25)


def test_drone_paper_has_twelve_conditions_on_two_maps_seed_by_seed():
    runs, manifest = planned("drone_paper")
    source, *learners = (run for run in runs if run.kind == "drone")
    assert (source.values["map"], source.values["randomise"]) == ("pyramid", False)
    assert [run.values["seed"] for run in learners] == sorted([*range(5)] * 24)
    kinds = {tuple(map(run.values.get, ("transfer", "init", "exploration"))) for run in learners}
    assert len(kinds) == 12
    assert {kind[:2] for kind in kinds} == {
        ("none", "fresh"),
        ("none", "source"),
        ("ttql", "fresh"),
    }
    assert sum(run.source is source for run in learners) == 80
    assert set(manifest.circlers) == {"techno", "complex"}


@pytest.mark.parametrize(
    ("last", "keys", "cause"),
    [
        ({"gama": 0.9}, {}, "'last': unknown setting 'gama'. Did you mean gamma?"),
        ({"map": "nowhere.yaml"}, {}, "nowhere.yaml is not a file"),
        ({"backend": "mavros", "mode": "train"}, {}, "never commands a real drone"),
        ({"params_file": "real.yaml"}, {}, "never commands a real drone"),
        ({"rehearsal": True}, {}, "can't rehearse"),
        ({"mode": "fly"}, {}, "only trains"),
        ({"source": "a", "gamma": 0.5}, {"sources": {"a": {}}}, "gamma"),
        ({"source": "b"}, {"sources": {"a": {}}}, "b does not exist"),
        ({}, {"sources": {"a": {"steps": [1, 2]}}}, "must be one run"),
        ({"seed": [1, 2]}, {}, "under `seeds`"),
        ({"gamma": []}, {}, "list of gamma is empty"),
        ({"gamma": {"from": 0.9}}, {}, "a list of values"),
        ({}, {"seeds": "0-4"}, "neither a count"),
        ({}, {"seeds": [1, 1]}, "a seed twice"),
        ({}, {"baseline": "none"}, "no condition is labelled 'none'. See: first; last"),
        (dict.fromkeys("abcdefghijkl", tuple(range(10))), {}, "over the limit of 10,000"),
    ],
)
def test_sweep_that_cannot_succeed_is_refused_before_any_run(call_ttql, capsys, last, keys, cause):
    Path("real.yaml").write_text("backend: tello_ros\nmode: train")
    write({"first": PLAIN, "last": last}, "drone", **keys)
    assert call_ttql("sweep", "s.yaml") == 1
    assert cause in capsys.readouterr().err
    assert not Path("runs").exists()


def test_folder_of_other_files_is_left_alone(call_ttql, capsys):
    write({"a": SMALL})
    assert call_ttql("sweep", "s.yaml", "out:=.") == 1
    assert "never overwritten" in capsys.readouterr().err


def test_missing_dask_is_named_with_its_install_command(call_ttql, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "ttql_agent.experiments.cluster", raising=False)
    write({"a": SMALL})
    assert call_ttql("sweep", "s.yaml", "scheduler:=127.0.0.1:0") == 1
    assert "pip install distributed" in capsys.readouterr().err


def test_cluster_needs_no_shared_disk_and_gives_the_same_episodes(
    call_ttql, brief, read_run, monkeypatch, tmp_path_factory
):
    distributed = pytest.importorskip("distributed")
    from ttql_agent.experiments import cluster

    # While a run is on the cluster, none of this computer's files is where the settings say.
    pack, here = cluster.pack, Path("here").absolute()

    def pack_and_hide(*run):
        parcel = pack(*run)
        here.rename("hidden")
        return parcel

    def reveal_and_unpack(*reply):
        Path("hidden").rename(here)
        unpack(*reply)

    monkeypatch.setattr(cluster, "pack", pack_and_hide)
    monkeypatch.setattr(cluster, "unpack", reveal_and_unpack)
    (here / "images").mkdir(parents=True)
    cells = np.pad(np.full((60, 60), 254, np.uint8), 2)
    (here / "images/room.pgm").write_bytes(b"P5 64 64 255\n" + cells.tobytes())
    (room := here / "room.yaml").write_text(
        f"image: {here}/images/room.pgm\nresolution: 0.1\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196"
    )
    settings = brief(steps=120, map=room, evaluation_flights=1, seed=4)
    write({"TTQL": {"source": "room"}}, "drone", sources={"room": {"evaluation_flights": 0}})
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(tmp_path_factory.mktemp("elsewhere")),
    ) as local:
        own = {"scheduler": local.scheduler_address, "workers": 1, "out": "here/s", "report": False}
        assert call_ttql("sweep", "s.yaml", *settings, *arguments(own)) == 0

    run = finished("here/s")["TTQL", 4]
    (source,) = here.glob("s/runs/source-room-*")
    assert (stored_settings(run).map, stored_settings(run).source) == (str(room), str(source))
    assert call_ttql("train", "drone", f"params_file:={run}/settings.yaml", "out:=again") == 0
    summary, episodes = read_run(run)
    assert summary["updates"] > 0
    assert episodes == read_run(Path("again"))[1]

    (circler,) = (json.loads(path.read_text()) for path in here.glob("s/runs/blind-*/summary.json"))
    assert call_ttql("evaluate", circler["policy"], f"map:={room}", "episodes:=1", "out:=e") == 0
    assert circler == read_run(Path("e"))[0]


@pytest.mark.parametrize("name", ["../outside", "deep/../../outside", "{here}/outside"])
def test_reply_from_a_cluster_cannot_write_outside_its_run(name):
    files = {"summary.json": b"{}", name.format(here=Path.cwd()): b""}
    with pytest.raises(TtqlError, match="outside the run's folder"):
        unpack(Reply(None, b"", files), Path("run"), Path("log"))
    assert list(Path().iterdir()) == [Path("log")]


def test_help_loads_no_command(spawn):
    script = (
        "import atexit, sys; from ttql_agent.cli import main; "
        "atexit.register(lambda: print({'pydantic', 'yaml'} & set(sys.modules))); main(['--help'])"
    )
    output, _ = spawn(sys.executable, "-c", script).communicate(timeout=90)
    assert "sweep" in output
    assert output.endswith("set()\n")
