import signal
import sys
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from ttql_agent.jobs import JOBS
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.settings.layers import resolve
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

SMALL = {"map": "blocked:1:6", "episodes": 8, "episode_steps": 80, "trials": 2}


def arguments(settings):
    return [f"{name}:={value}" for name, value in settings.items()]


def train(**given):
    settings = resolve(GridworldSettings, given)
    JOBS["gridworld"].check(settings)
    return JOBS["gridworld"].run(settings, StopRequest())


def finish(process):
    output, _ = process.communicate(timeout=180)
    return process.returncode, output


def test_run_folder_adds_up_and_repeats_from_its_own_files(read_run, capsys):
    folder = train(transfer="verified", trials=3, tau=0.5)
    summary, rows = read_run(folder)
    assert summary["episodes"] == len(rows) == 900
    assert summary["steps"] == sum(int(row["steps"]) for row in rows)
    assert summary["total_reward"] == sum(float(row["reward"]) for row in rows)
    assert summary["mean_total_steps"] == summary["steps"] / 3
    assert (summary["optimal_steps"], summary["completed"]) == (22, True)
    assert (folder / "report.png").read_bytes().startswith(b"\x89PNG")
    assert load_file(folder / "checkpoint.safetensors")["q"].max() == pytest.approx(1)
    assert "tau has no effect with transfer:=verified" in capsys.readouterr().err

    Path("windows.txt").write_bytes(
        (folder / "map.txt").read_text().lower().replace("\n", " \r\n\r\n").encode("utf-8-sig")
    )
    again = train(
        params_file=folder / "settings.yaml",
        map="windows.txt",
        source_map=str(folder / "source_map.txt"),
    )
    assert read_run(again)[1] == rows


def test_run_that_never_reaches_a_goal_says_so(read_run, capsys):
    summary, _ = read_run(train(episodes=2, source_episodes=2, episode_steps=22))
    assert (summary["goal_share"], summary["mean_path_steps"]) == (0, None)
    output = capsys.readouterr().out
    assert "Q has no path to the goal" in output
    assert "the source never reached its goal" in output


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"map": "room.txt"}, "room.txt has no source task"),
        ({"map": "room.txt", "source_map": "mild"}, "room.txt is 3 × 1, but the source mild is 10"),
        ({"map": "mlid"}, "no such file. Name a map file, mild"),
        ({"state_mapping": "mirror"}, "flip_left_right"),
        ({"action_mapping": "up,down"}, "not four actions"),
        ({"sigma_min": 2}, "above sigma_max"),
        ({"trials": 100_000}, "over the limit"),
        ({"out": "."}, "never overwritten"),
    ],
)
def test_run_that_cannot_succeed_is_refused_before_it_makes_a_folder(given, cause):
    Path("room.txt").write_text("S.G")
    with pytest.raises(TtqlError, match=cause):
        train(**given)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("command", "status", "unwanted"),
    [
        ("train gridworld map:=missing.txt", 1, "numba torch rclpy matplotlib"),
        ("sweep gridworld_paper d:=0.5", 1, "numba torch rclpy matplotlib"),
        ("train gridworld episodes:=1", 0, "torch rclpy"),
    ],
)
def test_command_loads_only_what_it_needs(spawn, command, status, unwanted):
    script = (
        "import sys; from ttql_agent.cli import main; "
        f"print(main({command.split()}), set({unwanted.split()}) & set(sys.modules))"
    )
    assert finish(spawn(sys.executable, "-c", script))[1].endswith(f"{status} set()\n")


@pytest.mark.ros
@pytest.mark.parametrize(
    "settings", [{"transfer": "asymmetric"}, {"transfer": "verified", "slip": 0.2}]
)
def test_one_seed_gives_the_same_episodes_over_ros_and_in_process(
    spawn, namespace, read_run, settings
):
    settings = SMALL | settings | {"seed": 5, "start": "0,0", "namespace": namespace}
    local = train(**settings)
    status, output = finish(spawn("ttql", "up", "gridworld", "out:=ros", *arguments(settings)))
    assert status == 0, output
    rows = read_run(Path("ros"))[1]
    assert {row["reached_goal"] for row in rows} == {"0", "1"}
    assert rows == read_run(local)[1]
    tables = [load_file(folder / "checkpoint.safetensors") for folder in (local, Path("ros"))]
    assert (tables[0]["q"] == tables[1]["q"]).all()


@pytest.mark.parametrize("command", ["train", pytest.param("up", marks=pytest.mark.ros)])
def test_ctrl_c_keeps_the_episodes_so_far(spawn, namespace, wait_until, read_run, command):
    settings = SMALL | {"trials": 100_000, "out": "run", "namespace": namespace}
    process = spawn("ttql", command, "gridworld", *arguments(settings))
    log = Path("run/episodes.csv")
    wait_until(lambda: log.exists() and log.stat().st_size)
    process.send_signal(signal.SIGINT)
    status, output = finish(process)
    summary, rows = read_run(Path("run"))
    assert (status, summary["completed"]) == (130, False)
    assert summary["steps"] == sum(int(row["steps"]) for row in rows) > 0
    assert "Traceback" not in output


@pytest.mark.ros
def test_launch_file_writes_the_same_episodes_as_training(spawn, namespace, read_run):
    pytest.importorskip("ros2launch", reason="ros2launch is not installed")
    launch = ("ros2", "launch", "ttql_agent", "gridworld_transfer.launch.py")
    status, output = finish(
        spawn(*launch, *arguments(SMALL | {"out": "ros", "namespace": namespace}))
    )
    assert status == 0, output
    assert read_run(Path("ros"))[1] == read_run(train(**SMALL))[1]
