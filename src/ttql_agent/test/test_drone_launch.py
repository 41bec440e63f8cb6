"""The launch file under the real `ros2 launch`, wherever that is installed."""

import os
import signal
from pathlib import Path

import psutil
import pytest

pytest.importorskip("launch_ros", reason="launch_ros is not installed")
pytest.importorskip("ros2launch", reason="ros2launch is not installed")

LAUNCH = ("ros2", "launch", "ttql_agent", "drone_transfer.launch.py")


@pytest.fixture
def launched(drone_run, brief, namespace, spawn, wait_until):
    environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    process = spawn(*LAUNCH, *brief(steps=10**6, out="run", namespace=namespace), env=environment)
    rows = Path("run", "episodes.csv")
    wait_until(lambda: rows.exists() and rows.read_text())
    return process, psutil.Process(process.pid).children()


def test_a_launch_writes_the_same_episodes_as_training(drone_run, brief, namespace, spawn):
    process = spawn(*LAUNCH, *brief(seed=3, out="a run: é", namespace=namespace))
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0, output
    assert Path("a run: é", "episodes.csv").read_text() == (drone_run / "episodes.csv").read_text()


def test_the_arguments_are_described(spawn):
    output, _ = spawn(*LAUNCH, "--show-args").communicate(timeout=60)
    assert "'gamma':\n        The discount." in output


def test_a_misspelt_argument_fails_before_any_node_starts(spawn):
    process = spawn(*LAUNCH, "stpes:=5")
    output, _ = process.communicate(timeout=60)
    assert process.returncode != 0
    assert "Did you mean steps?" in output
    assert "process started" not in output


def test_a_failed_node_fails_the_launch(launched):
    process, nodes = launched
    assert {node.environ()["ROS_AUTOMATIC_DISCOVERY_RANGE"] for node in nodes} == {"LOCALHOST"}
    next(node for node in nodes if node.name() == "drone_sim").kill()
    output, _ = process.communicate(timeout=90)
    assert process.returncode != 0
    assert "drone_sim ended with status -9" in output
    assert not any(node.is_running() for node in nodes)
    assert Path("run", "checkpoint.safetensors").exists()


def test_ctrl_c_stops_a_launch_and_saves_the_run(launched):
    process, nodes = launched
    os.killpg(process.pid, signal.SIGINT)
    output, _ = process.communicate(timeout=90)
    assert "Traceback" not in output
    assert not any(node.is_running() for node in nodes)
    assert Path("run", "checkpoint.safetensors").exists()
