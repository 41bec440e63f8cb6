"""Each profile against a mock of its driver, as real processes in real time."""

import math
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool
from ttql_msgs.msg import Action, Step

from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.supervisor import node_command
from ttql_ros.node import open_node

HERE = Path(__file__).parent
# A small policy learnt on techno with fov_deg:=55, which every mock's camera covers.
POLICY = HERE.parents[1] / "ttql_agent" / "test" / "data" / "drone_run_format_1"
HALL = """
start: {at_m: [0, 0]}
materials: {floor: {colour: [90, 90, 90]}, ceiling: {colour: [220, 220, 220]}}
walls: [{material: floor, closed: true, points_m: [[-9, -9], [9, -9], [9, 9], [-9, 9]]}]
"""
LAUNCH = "ros2 launch ttql_agent drone_transfer.launch.py"
TELLO = {"unguarded": "obstacles,fence,height"}
CALIBRATED = {"stick_speed_m_s": 1.5, "stick_climb_m_s": 0.8, "stick_turn_deg_s": 90}
# Except where the deadline is under test, a busy computer must not stop the drone.
PATIENT = {"stale_s": 2}


class Field:
    """A mock driver, and an operator who watches it."""

    def __init__(self, host, spawn, namespace):
        self.host, self.spawn, self.namespace = host, spawn, namespace
        self.truth, self.trail, self.steps = None, [], []
        self.status = {"state": None, "refusal": None}
        node = host.node
        node.create_subscription(Float64MultiArray, "truth", self._on_truth, 1)
        node.create_subscription(Step, "step", self.steps.append, 10)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self._switch = node.create_client(SetBool, "flight_guard/enable")

    def _on_truth(self, message):
        self.truth = np.array(message.data)
        self.trail.append(self.truth)

    def _on_diagnostics(self, message):
        if message.status[0].name == f"/{self.namespace}/flight_guard":
            self.status = {each.key: each.value for each in message.status[0].values}

    def mock(self, kind, world=None):
        Path("hall.yaml").write_text(HALL)
        script = HERE / "mock_driver.py"
        self.driver = self.spawn(sys.executable, script, kind, self.namespace, world or "hall.yaml")
        self.until(lambda: self.truth is not None)
        self.backend = kind.removesuffix("_body")

    def given(self, **more):
        tello = TELLO | CALIBRATED if self.backend.startswith("tello") else {}
        own = {"backend": self.backend, "namespace": self.namespace, "discovery": "localhost"}
        given = {**own, "mode": "fly", "policy": POLICY, **tello, **more}
        return {name: str(value) for name, value in given.items() if value is not None}

    def guard_alone(self, awaits_learner=False, **more):
        nodes = JOBS["drone"].task_nodes(job_settings(JOBS["drone"], self.given(**more)))
        guard = next(node for node in nodes if node.executable == "flight_guard")
        guard.parameters["awaits_learner"] = awaits_learner
        return self.spawn(*node_command(guard, f"/{self.namespace}"))

    def start(self, *command, **more):
        return self.spawn(*command, *(f"{n}:={v}" for n, v in self.given(**more).items()))

    def ttql(self, *command, **more):
        return self.start("ttql", *command, **more)

    def until(self, done, each=lambda: None, timeout_s=90):
        """Spin until done, and return how long that took."""
        began = sent = time.monotonic()
        while not done():
            assert time.monotonic() < began + timeout_s, f"timed out; the guard: {self.status}"
            if time.monotonic() >= sent:
                each()
                sent = time.monotonic() + 0.05
            self.host.spin_once(0.01)
        return time.monotonic() - began

    def wait(self, duration_s, each=lambda: None):
        end = time.monotonic() + duration_s
        self.until(lambda: time.monotonic() > end, each)

    def switch(self, on):
        """Return the answer to the newest request, so that none is left to arrive later."""
        self.until(self._switch.service_is_ready)
        for _ in range(40):  # A reply can be lost just after discovery.
            call = self._switch.call_async(SetBool.Request(data=on))
            self.host.executor.spin_until_future_complete(call, 2)
            if call.done():
                return call.result()
        pytest.fail("the guard doesn't answer")

    def enable(self):
        while not self.switch(True).success:
            self.status["refusal"] = None
            self.until(lambda: self.status["refusal"] == "")

    def moving(self):
        return bool(np.any(self.truth[4:8] != 0))


@pytest.fixture
def field(spawn, namespace):
    with ExitStack() as stack:
        yield Field(stack.enter_context(open_node("operator", namespace)), spawn, namespace)


def nodes_of(process):
    return {Path(each.cmdline()[1]).name: each for each in psutil.Process(process.pid).children()}


def finish(field, process, each=lambda: None):
    field.until(lambda: process.poll() is not None, each)
    output = process.stdout.read()
    assert "Traceback" not in output, output
    return process.returncode, output


@pytest.mark.realtime
@pytest.mark.parametrize("kind", ["generic", "mavros", "mavros_body", "tello_ros", "tello_ros2"])
def test_every_axis_comes_out_right_at_several_headings(field, kind):
    field.mock(kind)
    field.guard_alone(**PATIENT, max_acceleration_m_s2=20, step_m=0.25)
    commands = field.host.node.create_publisher(TwistStamped, "flight_guard/cmd_vel", 10)
    places = field.host.node.create_publisher(Float64MultiArray, "place", 1)
    field.enable()
    field.until(commands.get_subscription_count)

    def send(velocity):
        command = TwistStamped()
        command.header.stamp = field.host.node.get_clock().now().to_msg()
        linear = command.twist.linear
        linear.x, linear.y, linear.z, command.twist.angular.z = map(float, velocity)
        return lambda: commands.publish(command)

    def flown(heading_rad, velocity):
        """Return the change of pose, in the frame of that heading, once the drone is still."""
        place = Float64MultiArray(data=[0.0, 0.0, 1.5, heading_rad])
        field.until(lambda: np.allclose(field.truth[:4], place.data), lambda: places.publish(place))
        field.wait(0.15, send([0, 0, 0, 0]))
        field.wait(0.55, send(velocity))
        field.until(lambda: not field.moving(), send([0, 0, 0, 0]))
        x_m, y_m, z_m, yaw_rad = field.truth[:4]
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        turn_rad = math.remainder(yaw_rad - heading_rad, math.tau)
        return np.array([x_m * cos + y_m * sin, y_m * cos - x_m * sin, z_m - 1.5, turn_rad])

    for heading_rad in (2.0, -1.2):
        # Unequal parts, so that no swap of axes or of signs can pass.
        change = flown(heading_rad, [0.5, 0.3, 0.15, 0])
        assert change / change[0] == pytest.approx([1, 0.6, 0.3, 0], abs=0.04)
        assert change[0] == pytest.approx(0.5 * 0.55, rel=0.3)
    for heading_rad in (0.0, 3.0):
        # Without the guard's counter-rotation, the course would swing by half of the turn.
        change = flown(heading_rad, [0.5, 0, 0, 1])
        assert change[3] == pytest.approx(0.5, rel=0.2)
        assert abs(math.atan2(change[1], change[0])) < 0.12


@pytest.mark.parametrize("kind", ["generic", "mavros", "tello_ros", "tello_ros2"])
def test_a_trained_policy_flies_through_the_driver(field, kind, read_run):
    field.mock(kind, "techno")
    process = field.ttql("up", "drone", **PATIENT, steps=4, out="run")
    field.until(lambda: field.status["refusal"] == "")
    assert (field.status["state"], field.steps, field.moving()) == ("silent", [], False)
    field.enable()
    status, output = finish(field, process)
    assert status == 0, output
    summary, _ = read_run(Path("run"))
    assert (summary["steps"], summary["episodes"], summary["crashes"]) == (4, 1, 0)
    field.until(lambda: not field.moving(), timeout_s=10)  # Sooner than a Tello's driver gives up.
    # A busy computer lengthens the steps, so only the speed has an upper bound.
    trail = np.array(field.trail)
    assert np.linalg.norm(np.diff(trail[:, :3], axis=0), axis=1).sum() > 1.5
    assert np.linalg.norm(trail[:, 4:7], axis=1).max() == pytest.approx(0.5, abs=0.02)
    assert not trail[:, 8].any()
    scored = [step.reward > 0 and not step.unscored for step in field.steps if step.step]
    assert set(scored) == {not kind.startswith("tello")}


@pytest.mark.realtime
def test_the_drone_stops_when_the_learner_the_camera_or_the_guard_fails(field):
    """A Tello, since its driver would keep the last sticks. The camera is a relay of its own."""
    field.mock("tello_ros2")
    relay = (
        "import sys; from sensor_msgs.msg import Image; from ttql_ros.node import open_node\n"
        "with open_node('camera', sys.argv[1]) as host:\n"
        "    out = host.node.create_publisher(Image, '/relayed/image_raw', 5)\n"
        "    host.node.create_subscription(Image, '/image_raw', out.publish, 5)\n"
        "    host.spin()"
    )
    camera = field.spawn(sys.executable, "-c", relay, field.namespace)
    process = field.ttql("up", "drone", image_topic="/relayed/image_raw", out="run")
    field.until(Path("run", "episodes.csv").exists)

    def stops_after(victim, number):
        field.until(field.moving, lambda: field.status["state"] == "flying" or field.enable())
        victim.send_signal(number)
        took_s = field.until(lambda: not field.moving())
        if number == signal.SIGSTOP:
            victim.send_signal(signal.SIGCONT)
        field.wait(1)
        assert not field.moving()  # It needs enabling again.
        print(f"{number.name}: the driver had zero velocity after {took_s:.2f} s")
        return took_s

    assert stops_after(nodes_of(process)["learner"], signal.SIGSTOP) < 0.5
    assert stops_after(camera, signal.SIGSTOP) < 0.5
    assert stops_after(nodes_of(process)["flight_guard"], signal.SIGSTOP) < 2
    assert stops_after(camera, signal.SIGKILL) < 0.5
    field.spawn(sys.executable, "-c", relay, field.namespace)
    assert stops_after(nodes_of(process)["learner"], signal.SIGKILL) < 0.5
    assert finish(field, process)[0] == 1


@pytest.mark.parametrize("starter", ["ttql up drone", LAUNCH], ids=["up", "launch"])
def test_a_killed_guard_stops_the_drone_and_comes_back_holding(field, starter):
    if starter == LAUNCH:
        pytest.importorskip("ros2launch", reason="ros2launch is not installed")
    field.mock("tello_ros2")
    process = field.start(*starter.split(), **PATIENT)
    field.enable()
    field.until(field.moving)
    nodes_of(process)["flight_guard"].kill()
    took_s = field.until(lambda: not field.moving())
    print(f"SIGKILL of the guard: the driver had zero velocity after {took_s:.2f} s")
    assert took_s < 2
    field.until(lambda: field.status["state"] == "holding")
    assert not field.moving()
    field.enable()
    field.until(field.moving)
    os.killpg(process.pid, signal.SIGINT)
    assert "the guard was restarted" in finish(field, process)[1]
    field.until(lambda: not field.moving(), timeout_s=5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_on_ctrl_c_or_a_closed_terminal_the_drone_stops_and_the_guard_exits_last(field, number):
    field.mock("tello_ros")
    process = field.ttql("up", "drone", **PATIENT)
    field.enable()
    field.until(field.moving)
    nodes, ended = nodes_of(process), []
    os.killpg(process.pid, number)  # As a terminal does.

    def note_exits():
        for name in nodes.keys() - ended:
            try:
                gone = nodes[name].status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                gone = True
            ended.extend([name] * gone)
        return len(ended) == len(nodes)

    field.until(note_exits)
    field.until(lambda: not field.moving(), timeout_s=5)  # Sooner than the driver gives up.
    assert (ended[-1], finish(field, process)[0]) == ("flight_guard", 128 + number)


def test_it_will_not_be_enabled_before_a_learner_is_ready(field):
    field.mock("generic")
    field.guard_alone(awaits_learner=True, **PATIENT)
    field.until(lambda: field.status["refusal"] == "the learner is not ready yet.")
    assert not field.switch(True).success


def test_it_will_not_share_the_drivers_topic(field):
    field.mock("generic")
    field.guard_alone(**PATIENT)
    field.enable()
    field.until(lambda: field.status["state"] == "flying")
    assert field.host.node.count_publishers("driver/cmd_vel") <= 1  # The backstop has none.
    field.host.node.create_publisher(TwistStamped, "driver/cmd_vel", 1)
    field.until(lambda: field.status["state"] == "silent")
    switch = field.spawn("ttql", "guard", "enable", f"namespace:={field.namespace}")
    status, output = finish(field, switch)
    assert status == 1
    assert "operator also publishes on" in output


def test_shadow_decides_and_publishes_no_command(field):
    field.mock("generic", "techno")
    actions, commanders = [], set()
    field.host.node.create_subscription(Action, "action", actions.append, 10)
    process = field.ttql("up", "drone", **PATIENT, mode="shadow", steps=3)

    def look():
        for topic in ("driver/cmd_vel", "flight_guard/cmd_vel", "cmd_vel"):
            commanders.add(field.host.node.count_publishers(topic))

    status, output = finish(field, process, look)
    assert (status, output.count("would fly"), commanders) == (0, 3, {0})
    assert actions


def test_training_in_rehearsal_waits_for_the_operator_between_episodes(field, read_run):
    field.backend = "builtin"
    Path("hall.yaml").write_text(HALL)
    given = {"mode": "train", "policy": None, "source": POLICY, "fov_deg": 55, "rehearsal": True}
    given |= {"map": "hall.yaml", "starts": "fixed"}
    brief = {"episodes": 2, "episode_steps": 2, "warmup_steps": 0, "train_interval": 1}
    brief["trusted_interval_factor"] = 1
    process = field.ttql("up", "drone", **given, **brief, **PATIENT, step_timeout_s=20, out="run")
    field.enable()
    field.until(lambda: any(step.truncated for step in field.steps))
    field.until(lambda: (field.status["state"], field.status["refusal"]) == ("holding", ""))
    field.wait(0.5)
    assert (field.status["state"], field.steps[-1].episode) == ("holding", 0)
    field.spawn("ttql", "guard", "enable", f"namespace:={field.namespace}")
    status, output = finish(field, process)
    assert status == 0, output
    summary, rows = read_run(Path("run"))
    assert (summary["steps"], summary["updates"]) == (4, 4)
    flown_m = {step.episode: step.distance_m for step in field.steps}
    assert [float(row["safe_flight_m"]) for row in rows] == pytest.approx(
        [flown_m[0], flown_m[1]], abs=0.01
    )
    assert min(flown_m.values()) > 0.5


@pytest.mark.realtime  # A driver that is kept waiting looks as if it dropped pictures.
def test_the_doctor_reports_a_sound_driver(field):
    field.mock("mavros")
    status, output = finish(field, field.ttql("doctor", **PATIENT))
    assert status == 0, output
    for fact in (
        "160 × 120, bgr8, 90° across",
        "80 × 60, 16UC1, 17% holes",
        "best effort",
        "LOCAL_NED",
    ):
        assert fact in output


def test_the_doctor_says_what_is_wrong_with_a_driver(field):
    field.mock("mavros")
    wrong = {"depth_topic": "/depth", "policy": None, "mode": None, "fov_deg": 120}
    status, output = finish(field, field.ttql("doctor", **PATIENT, **wrong))
    assert status == 1
    assert "FIX  /depth: nothing publishes it. Of that type there are: /camera/" in output
    assert "Train one with fov_deg:=90." in output
