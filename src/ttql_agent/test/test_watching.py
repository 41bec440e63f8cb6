"""The monitor and the learner's services, as real processes on real DDS."""

import ast
import json
import os
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Float64
from std_srvs.srv import SetBool
from ttql_msgs.msg import Choice, Step
from visualization_msgs.msg import Marker, MarkerArray

from gridworld_sim.map_file import read_grid
from ttql_agent.drawing.overlay import CAMERA_WIDTH_PX, CHOSEN, WINDOW
from ttql_agent.graph import NodeSpec, learner_node
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.monitor.graph import watching_nodes
from ttql_agent.monitor.grid_view import greedy_arrows
from ttql_agent.nodes.learner_requests import ask_learner
from ttql_agent.settings.layers import CONFIG, parse_assignments
from ttql_agent.settings.run import ReachSettings
from ttql_agent.supervisor import node_command
from ttql_ros.errors import TtqlError
from ttql_ros.images import to_rgb
from ttql_ros.node import open_node
from ttql_ros.stopping import StopRequest

HALL = """
start: {at_m: [0, 0]}
materials: {floor: {colour: [90, 90, 90]}, ceiling: {colour: [220, 220, 220]}}
walls: [{material: floor, closed: true, points_m: [[-9, -6], [9, -6], [9, 6], [-9, 6]]}]
"""
# From rviz_default_plugins' plugins_description.xml. Grid has no topic, and TF's is fixed.
DISPLAYS = {"Image": Image, "Map": OccupancyGrid, "Marker": Marker, "MarkerArray": MarkerArray}


def view_topics(job):
    """Yield the type, topic and QoS of each subscription that the job's views make."""
    view = yaml.safe_load((CONFIG / "rviz" / f"{job}.rviz").read_text())
    for display in view["Visualization Manager"]["Displays"]:
        if (name := display["Class"].removeprefix("rviz_default_plugins/")) not in ("Grid", "TF"):
            topic = display["Topic"]
            qos = QoSProfile(
                depth=topic["Depth"],
                reliability=ReliabilityPolicy[topic["Reliability Policy"].upper()],
                durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
            )
            yield DISPLAYS[name], topic["Value"], qos

    perspective = json.loads((CONFIG / "rqt" / f"{job}.perspective").read_text())
    manager = perspective["groups"]["pluginmanager"]
    for plugin, numbers in ast.literal_eval(manager["keys"]["running-plugins"]["repr"]).items():
        if plugin == "rqt_runtime_monitor/RuntimeMonitor":
            yield DiagnosticArray, "/diagnostics", 10
            continue
        for number in numbers:
            group = manager["groups"][f"plugin__{plugin.replace('/', '__')}__{number}"]
            keys = group["groups"]["plugin"]["keys"]
            if plugin == "rqt_image_view/ImageView":
                topic = ast.literal_eval(keys["topic"]["repr"])
                yield Image, topic.removeprefix("/ttql/"), qos_profile_sensor_data
            else:
                for field in ast.literal_eval(keys["topics"]["repr"]):
                    yield Float64, field.removeprefix("/ttql/").removesuffix("/data"), 10


class Viewer:
    def __init__(self, host, spawn, namespace):
        self.host, self.spawn, self.namespace = host, spawn, namespace
        self.heard, self.subscriptions, self.nodes = defaultdict(list), [], {}

    def start(self, job, **given):
        settings = job_settings(JOBS[job], {"namespace": self.namespace, "out": "run", **given})
        nodes = [*JOBS[job].task_nodes(settings), *watching_nodes(job, settings)]
        for node in [*nodes, learner_node(job, settings)]:
            self.nodes[node.executable] = self.spawn(*node_command(node, f"/{self.namespace}"))

    def listen(self, kind, topic, qos=10):
        """Each subscription has a list of its own, so that each QoS is shown to match."""
        messages = self.heard[topic] = []
        node = self.host.node
        self.subscriptions.append(node.create_subscription(kind, topic, messages.append, qos))
        return messages

    def open_views(self, job, unused_figure=None):
        """Wait for a message on every topic, except a figure that this run's transfer lacks."""
        lists = [(topic, self.listen(kind, topic, qos)) for kind, topic, qos in view_topics(job)]
        self.until(lambda: all(messages or topic == unused_figure for topic, messages in lists))

    def close_views(self):
        while self.subscriptions:
            self.host.node.destroy_subscription(self.subscriptions.pop())

    def until(self, done):
        deadline = time.monotonic() + 120
        while not done():
            for name, node in self.nodes.items():
                assert node.poll() is None, f"{name}: {node.stdout.read()}"
            silent = [topic for topic, messages in self.heard.items() if not messages]
            assert time.monotonic() < deadline, f"timed out; silent: {silent}"
            self.host.spin_once(0.02)

    def ask(self, request):
        return ask_learner(request, ReachSettings(namespace=self.namespace), StopRequest())

    def diagnosis(self, node="learner"):
        name = f"/{self.namespace}/{node}"
        reports = [each.status[0] for each in self.heard["/diagnostics"]]
        return next((each.message for each in reversed(reports) if each.name == name), None)

    def subscribers(self, topic):
        return self.host.node.count_subscribers(self.host.node.resolve_topic_name(topic))


@pytest.fixture
def viewer(spawn, namespace):
    Path("hall.yaml").write_text(HALL)
    with open_node("viewer", namespace) as host:
        yield (viewer := Viewer(host, spawn, namespace))
    for node in viewer.nodes.values():  # All at once, since the guard outwaits the learner.
        node.terminate()


def points(marker):
    return np.array([(each.x, each.y, each.z) for each in marker.points])


def has_colour(image, colour):
    return bool((to_rgb(image)[:, :CAMERA_WIDTH_PX] == colour).all(axis=2).any())


def test_a_drone_run_feeds_its_views_and_learns_the_same_when_watched_paused_and_saved(
    viewer, drone_run, brief, call_ttql, read_run
):
    given = parse_assignments(brief(steps=10**6, map="hall.yaml", source=drone_run))
    given["transfer"] = "ttql+rate"
    viewer.start("drone", **given)
    viewer.open_views("drone")
    heard = viewer.heard
    viewer.until(lambda: heard["monitor/crashes"][-1].points)
    viewer.until(lambda: has_colour(heard["monitor/overlay"][-1], WINDOW))
    assert has_colour(heard["monitor/overlay"][-1], CHOSEN)
    walls = points(heard["monitor/world"][-1].markers[-1])
    assert np.allclose([walls.min(axis=0), walls.max(axis=0)], [(-9.1, -6.1, 0), (9.1, 6.1, 3.2)])
    assert os.getpriority(os.PRIO_PROCESS, viewer.nodes["monitor"].pid) == min(os.nice(0) + 10, 19)

    assert viewer.ask("pause") == "Paused."
    choices = viewer.listen(Choice, "learner/choice", qos_profile_sensor_data)
    viewer.until(lambda: len(choices) > 1 and viewer.diagnosis() == "paused")
    assert {(each.action, each.step.episode, each.step.step) for each in choices} == {
        (Choice.NO_ACTION, choices[0].step.episode, choices[0].step.step)
    }
    here = choices[0].step.position
    viewer.until(lambda: heard["monitor/drone"][-1].markers[0].pose.position == here)
    viewer.until(lambda: len(heard["monitor/path"][-1].points) == choices[0].step.step + 1)
    Path("run", "checkpoint.safetensors").unlink(missing_ok=True)
    assert viewer.ask("save") == f"Saved: {Path('run').absolute()}"
    assert Path("run", "checkpoint.safetensors").exists()
    viewer.ask("resume")
    viewer.until(lambda: choices[-1].step.episode > choices[0].step.episode + 1)
    episodes = choices[-1].step.episode
    returns = {each.data for each in heard["monitor/return"]}

    # Once nobody listens, only depth_reward is left with a subscription.
    viewer.close_views()
    inputs = ("camera/image_raw", "depth/image_raw", "odom", "learner/choice")
    viewer.until(lambda: [viewer.subscribers(topic) for topic in inputs] == [1, 1, 0, 0])
    viewer.nodes["learner"].terminate()
    viewer.nodes["learner"].wait()
    rows = read_run(Path("run"))[1]
    assert returns <= {float(row["reward"]) for row in rows}
    alone = [f"{name}:={value}" for name, value in given.items()]
    assert call_ttql("train", "drone", *alone, f"episodes:={episodes}", "out:=alone") == 0
    assert read_run(Path("alone"))[1] == rows[:episodes]


def test_a_gridworld_run_feeds_its_views_and_its_arrows_lead_to_the_goal(viewer):
    Path("room.txt").write_text("S#\n.G\n")
    viewer.start("gridworld", map="room.txt", source_map="room.txt", episodes=10**6)
    viewer.open_views("gridworld", unused_figure="monitor/transfer_share")

    def shafts():
        lines = viewer.heard["monitor/arrows"][-1].points
        return [
            (lines[i].x, lines[i].y, lines[i + 1].x, lines[i + 1].y) for i in (0, 6) if lines[6:]
        ]

    down_then_right = [(0.5, 1.8, 0.5, 1.2), (0.2, 0.5, 0.8, 0.5)]
    viewer.until(lambda: shafts() and np.allclose(shafts(), down_then_right))
    assert viewer.ask("resume") == "The run is not paused."


def test_arrows_show_every_best_action_and_nothing_where_all_are_as_good():
    Path("room.txt").write_text("S.#G\n....\n")
    values = np.zeros((8, 4))
    values[1] = 1, 0, 0, 1  # Up and left.
    values[2] = values[3] = 0, 1, 0, 0  # A wall and the goal.
    tips = greedy_arrows(read_grid(Path("room.txt")), values)[1::6, :2]
    assert np.allclose(tips, [(1.5, 1.8), (1.2, 1.5)])


def test_a_pause_stops_the_drone_and_only_the_operator_moves_it_again(viewer, drone_run):
    # With so long a deadline, nothing but the pause can have stopped the drone.
    flight = {"mode": "fly", "policy": drone_run, "map": "hall.yaml", "starts": "fixed"}
    viewer.start("drone", **flight, rehearsal=True, stale_s=10, step_timeout_s=120)
    commands = viewer.listen(TwistStamped, "driver/cmd_vel", 1)
    overlays = viewer.listen(Image, "monitor/overlay", 1)
    steps = viewer.listen(Step, "step")
    viewer.listen(DiagnosticArray, "/diagnostics")
    switch = viewer.host.node.create_client(SetBool, "flight_guard/enable")

    def moving():
        return bool(commands) and commands[-1].twist != TwistStamped().twist

    def enable():
        call = switch.call_async(SetBool.Request(data=True))
        viewer.host.executor.spin_until_future_complete(call, 1)
        if call.done() and call.result().success:
            return True
        time.sleep(0.1)
        return False

    def stays_still():
        commands.clear()
        viewer.until(lambda: len(commands) >= 10)
        return all(each.twist == TwistStamped().twist for each in commands)

    viewer.until(lambda: viewer.diagnosis() == "waiting for the operator")
    viewer.ask("pause")
    viewer.until(lambda: viewer.diagnosis() == "paused")
    viewer.ask("resume")
    # On a slow computer the drone may crash first, and then it is enabled again.
    viewer.until(
        lambda: (
            (moving() or enable()) and moving() and overlays and has_colour(overlays[-1], WINDOW)
        )
    )

    viewer.ask("pause")
    viewer.until(lambda: not moving() and viewer.diagnosis("flight_guard") != "enabled")
    viewer.until(enable)  # Enabling during the pause must not carry over.
    assert stays_still()
    viewer.heard["/diagnostics"].clear()
    viewer.ask("resume")
    viewer.until(lambda: viewer.diagnosis() == "waiting for the operator")
    assert stays_still()
    viewer.until(enable)
    viewer.until(lambda: moving() and steps[-1].episode > 0)


def test_tf_follows_the_pose_and_the_camera_looks_ahead(viewer):
    messages = pytest.importorskip("tf2_msgs.msg", reason="ROS from wheels has no tf2")
    from scipy.spatial.transform import Rotation

    viewer.spawn(*node_command(NodeSpec("ttql_agent", "pose_tf", {}), f"/{viewer.namespace}"))
    kept = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    fixed = viewer.listen(messages.TFMessage, "tf_static", kept)
    moving = viewer.listen(messages.TFMessage, "tf", 100)
    poses, pose = viewer.host.node.create_publisher(PoseStamped, "monitor/pose", 1), PoseStamped()
    pose.header.frame_id, pose.pose.position.y = "odom", 2.0
    viewer.until(lambda: poses.publish(pose) or (fixed and moving))
    body, turn = moving[0].transforms[0], fixed[0].transforms[0].transform.rotation
    assert (body.header.frame_id, body.child_frame_id) == ("odom", "base_link")
    assert body.transform.translation.y == 2.0
    right_down_ahead = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix().T
    assert np.allclose(right_down_ahead, [(0, -1, 0), (0, 0, -1), (1, 0, 0)])


def test_rviz_is_opened_where_it_is_installed_and_a_real_drone_keeps_its_own_tf(monkeypatch):
    def nodes(**given):
        settings = job_settings(JOBS["drone"], {"rviz": True, **given})
        return {node.executable: node for node in watching_nodes("drone", settings)}

    monkeypatch.setenv("PATH", str(Path.cwd()))
    with pytest.raises(TtqlError, match="rviz:=true needs rviz2"):
        nodes()
    Path("rviz2").touch(mode=0o755)
    Path("tf2_msgs").mkdir()
    monkeypatch.syspath_prepend(Path.cwd())
    simulated, real = nodes(), nodes(backend="mavros", mode="train")
    assert all(node.optional for node in simulated.values())
    assert Path(simulated["rviz2"].arguments[1]).samefile(CONFIG / "rviz" / "drone.rviz")
    assert ("pose_tf" in simulated, simulated["rviz2"].remappings["/tf"]) == (True, "tf")
    assert ("pose_tf" in real, real["rviz2"].remappings) == (False, {})
