"""Whole runs on the stand-in, through the `ttql` command."""

import json
import signal
from contextlib import ExitStack
from pathlib import Path

import gymnasium
import pytest

from ttql_agent.cli import main
from ttql_agent.runs.checkpoint import stored_settings
from ttql_agent.runs.evaluation import fly
from ttql_agent.runs.source import stock_folder, stock_settings
from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.layers import resolve
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

QUICK = ("transfer:=none", "warmup_steps:=50", "episode_steps:=20", "out:=run")


def finish(process):
    output, _ = process.communicate(timeout=240)
    assert "Traceback" not in output, output
    return process.returncode, output


@pytest.fixture
def ttql(monkeypatch, capsys):
    """Run the command in this process, which loads torch once for all tests."""
    monkeypatch.setattr(StopRequest, "from_signals", StopRequest)
    return lambda *arguments: (main(arguments), "".join(capsys.readouterr()))


def episodes():
    log = Path("run", "episodes.csv")
    return max(len(log.read_text().splitlines()) - 1, 0) if log.exists() else 0


@pytest.mark.parametrize("command", [("up", "drone"), ("train", "drone"), ("evaluate", "random")])
def test_no_simulator_is_one_line_with_the_address(spawn, dead_port, command):
    status, output = finish(spawn("ttql", *command, "backend:=airsim", f"port:={dead_port}"))
    (line,) = output.splitlines()
    assert status == 1
    assert f"no working AirSim at 127.0.0.1:{dead_port} (Connection refused)" in line
    assert not Path("runs").exists()


def test_run_with_poses_is_evaluated_on_them_and_on_another_backend(ttql, server, read_run):
    Path("poses.yaml").write_text("poses: [{x_m: -1.5, y_m: 0, z_m: 1.3, yaw_deg: 180}]")
    settings = ("backend:=airsim", f"port:={server.port}", "starts:=poses.yaml", "steps:=60")
    status, output = ttql("train", "drone", *QUICK, *settings, "evaluation_flights:=3")
    assert status == 0, output
    # Facing a wall that is 1.5 m away, every first step is a crash.
    summary, _ = read_run(Path("run"))
    assert (summary["crashes"], summary["evaluation"]["random"]["steps"]) == (60, 3)

    resets = server.calls["reset"]
    flights = ("episodes:=2", "episode_steps:=2")
    on_airsim = ttql("evaluate", "run", *flights, "out:=airsim")
    on_builtin = ttql("evaluate", "run", *flights, "out:=builtin", "backend:=builtin")
    assert f"on AirSim at 127.0.0.1:{server.port}:" in on_airsim[1]
    assert "on techno:" in on_builtin[1]
    steps = [
        json.loads(Path(n, "summary.json").read_text())["steps"] for n in ("airsim", "builtin")
    ]
    assert (steps, server.calls["reset"] - resets) == ([2, 4], 2)


def assert_saved(read_run):
    summary, rows = read_run(Path("run"))
    assert not summary["completed"]
    assert summary["steps"] == sum(int(row["steps"]) for row in rows) > 0
    assert all(row["crashed"] == "0" for row in rows if row["interrupted"] == "1")
    assert stored_settings(Path("run")).backend == "airsim"
    return rows


def lose_control_in_the_second_episode(server):
    def lose_control_in_flight(_):
        if server.calls["reset"] > 1 and server.api.drone.velocity_m_s.any():
            server.faults.results["isApiControlEnabled"] = lambda _: False

    server.faults.results["simContinueForTime"] = lose_control_in_flight
    return "backend:=airsim", f"port:={server.port}", "steps:=1e6"


def test_run_in_one_process_saves_when_the_simulator_stays_away(ttql, server, read_run):
    settings = lose_control_in_the_second_episode(server)
    status, output = ttql("train", "drone", *QUICK, *settings, "reconnect_s:=1")
    assert "within 1 s (the vehicle is not under API" in output
    assert status == 1
    assert assert_saved(read_run)[-1]["interrupted"] == "1"


def test_ctrl_c_ends_the_wait_for_the_simulator_and_saves(spawn, server, read_run):
    settings = lose_control_in_the_second_episode(server)
    run = spawn("ttql", "train", "drone", *QUICK, *settings, "reconnect_s:=3600")
    assert any("Waiting up to" in line for line in run.stdout)
    run.send_signal(signal.SIGINT)
    assert finish(run)[0] == 130
    assert assert_saved(read_run)[-1]["interrupted"] == "1"


@pytest.mark.ros
def test_graph_outlives_a_freeze_and_a_kill_and_saves_when_the_simulator_stays_away(
    spawn, standin_process, standin, namespace, wait_until, read_run
):
    simulator, port = standin_process
    standin()  # The first in a process is slow to start.
    settings = ("backend:=airsim", f"port:={port}", f"namespace:={namespace}", "steps:=1e6")
    # The learner's own patience is the shorter, and must not end the run.
    patience = ("airsim_timeout_s:=3", "reconnect_s:=6", "step_timeout_s:=4")
    run = spawn("ttql", "up", "drone", *QUICK, *settings, *patience)

    def goes_on():
        enough = episodes() + 3
        wait_until(lambda: episodes() >= enough or run.poll() is not None, 180)
        assert run.poll() is None, run.stdout.read()

    def says(text):
        assert any(text in line for line in run.stdout)

    goes_on()
    with pytest.raises(TtqlError, match="another run"):
        gymnasium.make("ttql/Drone-v0", backend="airsim", port=port)
    simulator.send_signal(signal.SIGSTOP)
    says("no answer in")
    simulator.send_signal(signal.SIGCONT)
    goes_on()
    simulator.kill()
    simulator.wait()
    says("Waiting up to 6 s")
    with ExitStack() as running:
        standin(port=port, until=running)  # In this process it starts at once, whatever the load.
        goes_on()

    says(f"127.0.0.1:{port} did not come back within 6 s (Connection refused)")
    assert finish(run)[0] == 1
    assert_saved(read_run)


@pytest.mark.ros
def test_graph_completes_with_the_episodes_of_one_process(
    spawn, ttql, standin, namespace, read_run
):
    def arguments(command):
        settings = ("backend:=airsim", f"port:={standin().port}", f"namespace:={namespace}")
        sizes = ("steps:=120", "evaluation_flights:=1", "crash_distance_m:=2.5")
        return command, "drone", *QUICK, *settings, *sizes, f"out:={command}"

    graph = spawn("ttql", *arguments("up"))
    for status, output in (ttql(*arguments("train")), finish(graph)):
        assert status == 0, output
    (summary, over_ros), (_, in_process) = read_run(Path("up")), read_run(Path("train"))
    assert (summary["completed"], summary["steps"]) == (True, 120)
    assert summary["updates"] > 0
    # The rebound from a contact, of up to 1 cm, depends on how the server's clock was read.
    flown_m = [[float(row.pop("safe_flight_m")) for row in rows] for rows in (over_ros, in_process)]
    assert flown_m[0] == pytest.approx(flown_m[1], abs=0.011)
    assert over_ros == in_process


def test_interrupted_step_is_truncated_without_a_reward(server):
    with gymnasium.make("ttql/Drone-v0", backend="airsim", port=server.port) as env:
        env.reset(seed=0)
        assert env.step(12)[1] > 0
        server.faults.results["simGetImages"] = lambda _: []
        _, reward, terminated, truncated, info = env.step(12)
    assert (reward, terminated, truncated, info["interrupted"]) == (0, False, True, True)


def test_evaluation_replaces_an_interrupted_flight(server):
    given = {"backend": "airsim", "port": server.port, "episodes": 3, "episode_steps": 2}
    actions = []

    def policy(_):
        actions.append(12)
        if len(actions) == 3:
            server.api.drone.controlled = False
        return 12

    rows = fly(policy, resolve(EvaluationSettings, given), "evaluating", StopRequest())
    assert [(row["episode"], row["steps"]) for row in rows] == [(0, 2), (2, 2), (3, 2)]


def test_stock_source_is_the_built_in_simulators_whatever_the_backend():
    on_airsim = {"backend": "airsim", "port": 1, "starts": "poses.yaml", "stepping": "teleport"}
    stock, usual = (stock_settings(resolve(DroneSettings, given)) for given in (on_airsim, {}))
    assert stock.backend == "builtin"
    assert stock_folder(stock) == stock_folder(usual)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"starts": "poses.yaml"}, "needs backend:=airsim"),
        ({"backend": "airsim", "randomise": True}, "only the built-in simulator can randomise"),
        ({"backend": "airsim", "starts": "randon"}, "randon is not a file"),
    ],
)
def test_setting_that_the_backend_cannot_honour_is_refused(dead_port, settings, message):
    with pytest.raises(TtqlError, match=message):
        gymnasium.make("ttql/Drone-v0", port=dead_port, **settings)


def test_port_without_the_backend_is_pointed_out(ttql, dead_port):
    status, output = ttql("evaluate", "random", "episodes:=1", f"port:={dead_port}")
    assert status == 0
    assert "backend is builtin, and only backend:=airsim uses port." in output
