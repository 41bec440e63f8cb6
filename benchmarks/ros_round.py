"""Time one lock-step round through the four nodes, beside bare rclpy passing the same messages.

./run python benchmarks/ros_round.py [name:=value ...]

The settings are those of `ttql up drone`. The bare nodes render and score nothing: each sends a
message that it made at the start. The sides take turns, and this process is the learner of each.
Last comes the time from starting `ttql up` to its first action.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from gymnasium import Env
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from ttql_msgs.msg import Action, Step, VehicleState

from ttql_agent.graph import picture_environment
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.nodes.ros_env import RosEnv
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import parse_assignments
from ttql_agent.supervisor import node_command
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.executor import QuickExecutor
from ttql_ros.images import colour_message, depth_message
from ttql_ros.node import LOCK_STEP_QOS, Host, open_node

TURNS = 10
TURN_S = 0.25
STARTS = 3
JOB = JOBS["drone"]

Round = Callable[[], None]
Messages = dict[str, Any]


def bare_stages(settings: DroneSettings) -> list[Messages]:
    """Return what the learner, the commander, the simulator and the reward node publish."""
    size = settings.camera_height, settings.camera_width
    frame = colour_message(np.zeros(settings.frame_shape, np.uint8), Header())
    sensors = {
        "camera/image_raw": colour_message(np.zeros((*size, 3), np.uint8), Header()),
        "depth/image_raw": depth_message(np.zeros(size, np.float32), Header()),
        "vehicle_state": VehicleState(),
    }
    return [{"action": Action()}, {"cmd_vel": TwistStamped()}, sensors, {"step": Step(image=frame)}]


class BareNode:
    """Publishes its messages when it has heard one of each of the stage before."""

    def __init__(self, host: Host, settings: DroneSettings, stage: int, executor: type) -> None:
        node, stages = host.node, bare_stages(settings)
        self.inputs, self.outputs = stages[stage - 1], stages[stage]
        self.heard: dict[str, int] = {}
        self.answered, self.relays = 0, stage > 0
        self.publishers = [
            node.create_publisher(type(each), topic, LOCK_STEP_QOS)
            for topic, each in self.outputs.items()
        ]
        for topic, each in self.inputs.items():
            node.create_subscription(type(each), topic, partial(self.hear, topic), LOCK_STEP_QOS)
        self.executor = executor(context=node.context)
        self.executor.add_node(node)

    def hear(self, topic: str, message: Image) -> None:
        self.heard[topic] = number = message.header.stamp.sec
        if list(self.heard.values()).count(number) == len(self.inputs):
            self.answered = number
            if self.relays:
                self.send(number)

    def send(self, number: int) -> None:
        for publisher, message in zip(self.publishers, self.outputs.values(), strict=True):
            message.header.stamp.sec = number
            publisher.publish(message)


def relay(settings: DroneSettings, stage: int, namespace: str, executor: type) -> None:
    if stage == 2:
        os.environ.update(picture_environment(4 * settings.camera_width * settings.camera_height))
    with open_node(f"stage_{stage}", namespace) as host:
        BareNode(host, settings, stage, executor).executor.spin()


@contextmanager
def bare_rounds(settings: DroneSettings, executor: type) -> Iterator[Round]:
    namespace = f"bare_{executor.__name__}_{os.getpid()}"
    with ExitStack() as stack:
        for stage in (1, 2, 3):
            process = multiprocessing.get_context("spawn").Process(
                target=relay, args=(settings, stage, namespace, executor)
            )
            process.start()
            stack.callback(process.join)
            stack.callback(process.terminate)
        host = stack.enter_context(open_node("stage_0", namespace))
        learner, numbers = BareNode(host, settings, 0, executor), count(1)

        def one_round() -> None:
            learner.send(number := next(numbers))
            while learner.answered != number:
                learner.executor.spin_once()

        while not learner.answered:
            learner.send(next(numbers))
            learner.executor.spin_once(0.2)
        yield one_round


def rounds_of(env: Env[Any, Any]) -> Round:
    """A reset is left out of the count, but not of the time."""
    env.reset(seed=0)

    def one_round() -> None:
        _, _, terminated, truncated, _ = env.step(12)
        if terminated or truncated:
            env.reset()

    return one_round


@contextmanager
def graph_rounds(settings: DroneSettings) -> Iterator[Round]:
    namespace = f"round_{os.getpid()}"
    with ExitStack() as stack:
        for node in JOB.task_nodes(settings):
            command = node_command(node, f"/{namespace}")
            process = stack.enter_context(
                subprocess.Popen(command, env=os.environ | node.environment)
            )
            stack.callback(process.terminate)
        host = stack.enter_context(open_node("learner", namespace))
        yield rounds_of(RosEnv(host, *JOB.spaces(settings)))


def round_ms(one_round: Round) -> float:
    began_s = time.perf_counter()
    for done in count(1):
        one_round()
        if (elapsed_s := time.perf_counter() - began_s) > TURN_S:
            return 1e3 * elapsed_s / done
    raise AssertionError


def first_action_s(arguments: tuple[str, ...]) -> float:
    namespace = f"start_{os.getpid()}"
    with open_node("stopwatch", namespace) as host, tempfile.TemporaryDirectory() as out:
        actions: list[Action] = []
        host.node.create_subscription(Action, "action", actions.append, LOCK_STEP_QOS)
        command = ["ttql", "up", "drone", *arguments, f"namespace:={namespace}", f"out:={out}"]
        began_s = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as stack:
            while not actions and stack.poll() is None:
                host.spin_once()
            took_s = time.perf_counter() - began_s
            stack.terminate()
    if not actions:
        raise SystemExit("`ttql up` ended before its first action.")
    return took_s


def main(arguments: tuple[str, ...] = ()) -> None:
    settings = job_settings(JOB, parse_assignments(arguments))
    executors = {"bare rclpy": SingleThreadedExecutor, "bare, with ttql's executor": QuickExecutor}
    with ExitStack() as stack:
        sides = {"ttql's four nodes": stack.enter_context(graph_rounds(settings))}
        for name, executor in executors.items():
            sides[name] = stack.enter_context(bare_rounds(settings, executor))
        sides["the task alone, in one process"] = rounds_of(DroneEnv(settings))
        turns_ms = [[round_ms(side) for side in sides.values()] for _ in range(1 + TURNS)]
    low_ms, middle_ms, high_ms = np.percentile(turns_ms[1:], [0, 50, 100], axis=0)
    size = f"{settings.camera_width} × {settings.camera_height}"
    print(f"{f'One round at {size}':32}{'ms':>6}{'range':>15}  ttql takes")
    for number, name in enumerate(sides):
        spread = f"{low_ms[number]:.2f} to {high_ms[number]:.2f}"
        ratio = f"{middle_ms[0] / middle_ms[number]:.2f} ×" if name in executors else ""
        print(f"{name:32}{middle_ms[number]:6.2f}{spread:>15}  {ratio}")
    starts_s = ", ".join(f"{first_action_s(arguments):.1f}" for _ in range(STARTS))
    print(f"From `ttql up drone` to its first action: {starts_s} s")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
