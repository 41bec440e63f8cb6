"""What the learner tells the monitor: a sample of its run, and only while someone subscribes."""

import time
from array import array
from collections import deque
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from gymnasium import Space, spaces
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from ttql_msgs.msg import Choice, Status, Step

from ttql_agent.runs.watcher import LiveRun

REPORT_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
STATUS_TOPIC, CHOICE_TOPIC = "learner/status", "learner/choice"
MOST_STATES = 10_000
"""A task with more discrete states reports no values."""

_PATH_POINTS = 1_000
_TERMINALS = 500
# A large network or table reports less often, so that choices take at most this share of the time.
_TIME_SHARE = 0.02


class Reports:
    def __init__(self, node: Node, observation_space: Space[Any]) -> None:
        self._node = node
        self._states = (
            int(observation_space.n) if isinstance(observation_space, spaces.Discrete) else None
        )
        self._status = node.create_publisher(Status, STATUS_TOPIC, REPORT_QOS)
        self._choices = node.create_publisher(Choice, CHOICE_TOPIC, REPORT_QOS)
        self._path: deque[Point] = deque(maxlen=_PATH_POINTS)
        self._terminals: deque[Point] = deque(maxlen=_TERMINALS)
        self._steps = self._episodes = 0
        self._reward, self._next_choice_s = 0.0, 0.0
        self._figures: dict[str, float] = {}

    def record(self, step: Step) -> None:
        """Take note of every step that the learner hears."""
        if step.step == 0:
            self._path.clear()
            self._reward = 0.0
        else:
            self._steps += 1
            self._reward += step.reward
        self._path.append(step.position)
        if step.terminated:
            self._terminals.append(step.position)
        if step.terminated or step.truncated:
            self._episodes += 1
            self._figures["return"] = self._reward

    def publish_status(self, state: int, run: LiveRun | None) -> None:
        if not self._status.get_subscription_count():
            return
        figures = {**self._figures, **(run.figures() if run else {})}
        status = Status(
            state=state,
            steps=self._steps,
            episodes=self._episodes,
            figure_names=list(figures),
            figure_values=[float(value) for value in figures.values()],
        )
        status.header.stamp = self._node.get_clock().now().to_msg()
        self._status.publish(status)

    def publish_choice(
        self, run: LiveRun, seed: int, step: Step, observation: Any, action: int
    ) -> None:
        if time.monotonic() < self._next_choice_s or not self._choices.get_subscription_count():
            return
        began_s = time.thread_time()
        if self._states is None:
            observations: Iterable[Any] = [observation]
        else:
            observations = range(self._states if self._states <= MOST_STATES else 0)
        values = np.array([run.values(each) for each in observations], np.float32)
        self._choices.publish(
            Choice(
                step=step,
                seed=seed,
                action=int(action),
                values=array("f", values.tobytes()),
                path_m=_flat(self._path),
                terminals_m=_flat(self._terminals),
            )
        )
        self._next_choice_s = time.monotonic() + (time.thread_time() - began_s) / _TIME_SHARE


def _flat(points: Iterable[Point]) -> "array[float]":
    return array("f", chain.from_iterable((each.x, each.y, each.z) for each in points))
