"""The graph as real processes on real DDS."""

import os
import random
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from ttql_msgs.msg import Action, Step, VehicleState
from ttql_msgs.srv import Reset

from ttql_agent.graph import Graph, NodeSpec
from ttql_agent.jobs import JOBS
from ttql_agent.nodes.ros_env import RosEnv
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.supervisor import node_command, run_graph
from ttql_ros.errors import TtqlError
from ttql_ros.node import LOCK_STEP_QOS, open_node
from ttql_ros.stopping import StopRequest

NODES = {"drone_sim", "depth_reward", "velocity_commander", "learner", "monitor"}
JOB = JOBS["drone"]
SETTINGS = resolve(DroneSettings, {"randomise": True, "episode_steps": 12})


@pytest.fixture
def flying(drone_run, brief, namespace, spawn, wait_until):
    """Start an endless `ttql up`, and return it and its nodes once episodes are being written."""

    def start(**options):
        given = brief(steps=10**6, out="run", namespace=namespace)
        process = spawn("ttql", "up", "drone", *given, **options)
        rows = Path("run", "episodes.csv")
        wait_until(lambda: rows.exists() and rows.read_text().count("\n") > 2)
        children = psutil.Process(process.pid).children()
        return process, {Path(child.cmdline()[1]).name: child for child in children}

    return start


def finish(process):
    output, _ = process.communicate(timeout=120)
    assert "Traceback" not in output, output
    return process.returncode, output


def running(nodes):
    return [
        name
        for name, node in nodes.items()
        if node.is_running() and node.status() != psutil.STATUS_ZOMBIE
    ]


def segments_of(node):
    """Return the shared memory that Fast DDS has made for a node, and its lock."""
    locks = [
        each.path for each in node.open_files() if re.search(r"/fastrtps_\w{16}_el", each.path)
    ]
    return [Path(path) for lock in locks for path in (lock, lock.removesuffix("_el"))]


def test_one_seed_gives_the_same_episodes_over_ros_and_in_process(
    drone_run, brief, namespace, spawn
):
    out = Path("a run: é, 'quoted' \"twice\" \\ #1")
    status, output = finish(
        spawn("ttql", "up", "drone", *brief(seed=3, out=out, namespace=namespace))
    )
    assert status == 0, output
    assert (out / "episodes.csv").read_text() == (drone_run / "episodes.csv").read_text()


def test_dropped_and_repeated_messages_change_nothing(namespace, spawn):
    kinds = {
        "action": Action,
        "cmd_vel": TwistStamped,
        "camera/image_raw": Image,
        "depth/image_raw": Image,
        "vehicle_state": VehicleState,
        "step": Step,
    }
    heard_by = {
        "velocity_commander": ["action"],
        "drone_sim": ["cmd_vel"],
        "depth_reward": ["camera/image_raw", "depth/image_raw", "vehicle_state"],
    }
    for node in JOB.task_nodes(SETTINGS):
        node.remappings.update({topic: f"lossy/{topic}" for topic in heard_by[node.executable]})
        spawn(*node_command(node, f"/{namespace}"))

    # Dice for each topic, since the order in which topics arrive differs from run to run.
    chance = {topic: random.Random(topic) for topic in kinds}
    faults, history = set(), {topic: [] for topic in kinds}

    def relay(topic, publisher, message):
        history[topic].append(message)
        fault = chance[topic].choices(["none", "dropped", "repeated", "late"], [80, 6, 7, 7])[0]
        faults.add((topic, fault))
        copies = {
            "dropped": [],
            "repeated": [message] * 2,
            "late": [message, history[topic][-3:][0]],
        }
        for each in copies.get(fault, [message]):
            publisher.publish(each)

    lossy_step = ["--ros-args", "-r", "learner:step:=lossy/step"]
    with open_node("learner", namespace, arguments=lossy_step) as host:
        network = Node("network", namespace=namespace, context=host.node.context)
        host.executor.add_node(network)
        for topic, kind in kinds.items():
            publisher = network.create_publisher(kind, f"lossy/{topic}", LOCK_STEP_QOS)
            network.create_subscription(
                kind, topic, partial(relay, topic, publisher), LOCK_STEP_QOS
            )
        remote = RosEnv(host, *JOB.spaces(SETTINGS), timeout_s=90)
        local = gymnasium.make("ttql/Drone-v0", randomise=True, episode_steps=12)
        np.testing.assert_equal(remote.reset(seed=8), local.reset(seed=8))
        for action in np.random.default_rng(0).integers(25, size=120).tolist():
            expected = local.step(action)
            np.testing.assert_equal(remote.step(action), expected)
            if expected[2] or expected[3]:
                np.testing.assert_equal(remote.reset(), local.reset())
    assert len(faults) == 4 * len(kinds)


def test_the_vehicle_moves_once_for_a_stamp_and_resets_once_for_a_request(namespace, spawn):
    spawn(*node_command(NodeSpec("drone_sim", "drone_sim", {"starts": "fixed"}), f"/{namespace}"))
    with open_node("pilot", namespace) as host:
        heard = {Odometry: [], CameraInfo: [], VehicleState: []}
        for topic, kind in zip(("odom", "camera/camera_info", "vehicle_state"), heard, strict=True):
            host.node.create_subscription(kind, topic, heard[kind].append, LOCK_STEP_QOS)
        commands = host.node.create_publisher(TwistStamped, "cmd_vel", LOCK_STEP_QOS)
        resets = host.node.create_client(Reset, "reset")

        def repeat(send, done):
            deadline = time.monotonic() + 90
            while not done():
                assert time.monotonic() < deadline
                send()
                for _ in range(5):
                    host.spin_once(0.05)

        def reset():
            resets.call_async(Reset.Request(episode=4, request_id=1))

        states = heard[VehicleState]
        repeat(reset, lambda: all(heard.values()))
        command = TwistStamped(header=states[0].header)
        command.twist.linear.x = 1.0
        repeat(lambda: commands.publish(command), lambda: sum(each.step for each in states) > 3)
        count = len(states)
        repeat(reset, lambda: len(states) > count + 5)
        repeat(reset, lambda: len({str(each[-1].header.stamp) for each in heard.values()}) == 1)

    assert {(each.episode, each.step) for each in states} == {(4, 0), (4, 1)}
    assert (states[-1].step, states[-1].distance_m) == (1, pytest.approx(0.4))
    odometry, info = heard[Odometry][-1], heard[CameraInfo][-1]
    assert odometry.header.stamp == info.header.stamp == states[-1].header.stamp
    assert odometry.pose.pose.position == states[-1].position
    assert (info.width, info.k[0]) == (128, pytest.approx(64 / np.tan(np.radians(40))))


def test_a_missing_node_is_named(namespace, spawn, wait_until):
    commander = NodeSpec("ttql_agent", "velocity_commander", {})
    spawn(*node_command(commander, f"/{namespace}"))
    with open_node("learner", namespace) as host:
        host.node.create_publisher(Step, "step", LOCK_STEP_QOS)
        wait_until(lambda: host.node.count_subscribers("action"))
        with pytest.raises(TtqlError, match=f"there is no `reset` service in /{namespace}"):
            RosEnv(host, *JOB.spaces(SETTINGS), timeout_s=1)


def test_a_node_refuses_a_misspelt_parameter(namespace, spawn):
    node = NodeSpec("ttql_agent", "depth_reward", {"crash_distance": 1})
    status, output = finish(spawn(*node_command(node, f"/{namespace}")))
    assert status == 1
    assert "Did you mean crash_distance_m?" in output


def test_an_optional_node_gets_its_arguments_and_may_fail(capfd, wait_until):
    node = NodeSpec("ttql_agent", "ttql", {}, optional=True, arguments=["sideways"])
    stop, before = StopRequest(), set(psutil.Process().children())
    with ThreadPoolExecutor() as pool:
        status = pool.submit(run_graph, Graph("/unused", {}, [node]), stop)
        try:
            wait_until(lambda: "sideways" in capfd.readouterr().err)
            wait_until(lambda: set(psutil.Process().children()) <= before)
            time.sleep(0.2)  # Time in which the run must not end.
        finally:
            stop.signal_number = signal.SIGINT
    assert status.result() == 130


def test_ctrl_c_stops_every_node_and_saves_the_run(flying, read_run):
    process, nodes = flying()
    assert set(nodes) - {"pose_tf"} == NODES
    os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
    status, output = finish(process)
    assert (status, running(nodes)) == (130, [])
    assert "killed" not in output
    summary, rows = read_run(Path("run"))
    assert (summary["completed"], summary["episodes"]) == (False, len(rows))
    assert Path("run", "checkpoint.safetensors").exists()


def test_when_one_node_dies_the_rest_stop_and_a_frozen_one_is_killed(flying):
    process, nodes = flying()
    segments = {name: segments_of(node) for name, node in nodes.items()}
    nodes["velocity_commander"].suspend()
    nodes["depth_reward"].kill()
    status, output = finish(process)
    assert (status, running(nodes)) == (1, [])
    assert "depth_reward ended with signal 9" in output
    assert "velocity_commander did not stop within 5 s" in output
    assert not [path for paths in segments.values() for path in paths if path.exists()]
    assert Path("run", "checkpoint.safetensors").exists()


def test_a_run_keeps_to_loopback_and_to_itself_and_ends_with_its_supervisor(
    flying, brief, namespace, spawn, wait_until
):
    sourced = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "127.0.0.1"}
    process, nodes = flying(env=os.environ | sourced)
    segments = segments_of(nodes["learner"])
    for node in nodes.values():
        assert node.environ()["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in node.environ()

    status, output = finish(spawn("ttql", "up", "drone", *brief(namespace=namespace)))
    assert (status, output.count("\n")) == (1, 1)
    assert "already has a learner" in output
    # A learner of another name, or on another computer, is found by discovery instead.
    with open_node("other", namespace) as host:
        wait_until(lambda: host.node.count_publishers("action"))
        with pytest.raises(TtqlError, match="already has a learner"):
            RosEnv(host, *JOB.spaces(SETTINGS))
    assert set(running(nodes)) - {"pose_tf"} == NODES
    assert all(path.exists() for path in segments)  # Only dead nodes' memory is removed.

    process.kill()
    wait_until(lambda: not running(nodes))
