"""Subscribing only for as long as someone wants the result."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher

from ttql_agent.nodes.learner_reports import REPORT_QOS

LOOK_S = 0.5
"""How often a node looks for listeners."""


def heard(*publishers: Publisher) -> bool:
    return any(each.get_subscription_count() for each in publishers)


class OnDemand:
    """A best-effort subscription to the newest message, which can be switched off."""

    def __init__(self, node: Node, kind: Any, topic: str, callback: Callable[[Any], None]) -> None:
        self._node, self._arguments = node, (kind, topic, callback, REPORT_QOS)
        self._subscription: Any = None

    def want(self, wanted: bool) -> None:
        if wanted and not self._subscription:
            self._subscription = self._node.create_subscription(*self._arguments)
        elif self._subscription and not wanted:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
