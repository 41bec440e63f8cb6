"""The learner's status as topics to plot, and as /diagnostics."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Float64
from ttql_msgs.msg import Status

from ttql_agent.monitor.demand import LOOK_S, OnDemand, heard
from ttql_agent.nodes.learner_reports import STATUS_TOPIC
from ttql_ros.lockstep import to_nanoseconds

FIGURES = ("return", "loss", "exploration", "transfer_share", "tau")

_DIAGNOSE_S = 1.0
_SILENT_S = 5.0
_STATES = {
    Status.RUNNING: (DiagnosticStatus.OK, "running"),
    Status.PAUSED: (DiagnosticStatus.WARN, "paused"),
    Status.WAITING: (DiagnosticStatus.WARN, "waiting for the operator"),
}
_SILENT = (DiagnosticStatus.STALE, "no steps: starting, learning a source, evaluating or stuck")


class StatusView:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._figures = {name: node.create_publisher(Float64, f"~/{name}", 10) for name in FIGURES}
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._newest = self._diagnosed = Status()
        self._heard_s = -math.inf
        statuses = OnDemand(node, Status, STATUS_TOPIC, self._on_status)
        publishers = (self._diagnostics, *self._figures.values())
        node.create_timer(LOOK_S, lambda: statuses.want(heard(*publishers)))
        node.create_timer(_DIAGNOSE_S, self._diagnose)

    def _on_status(self, status: Status) -> None:
        self._newest, self._heard_s = status, time.monotonic()
        for name, value in zip(status.figure_names, status.figure_values, strict=True):
            # rqt_plot can't scale its axis to a NaN.
            if name in self._figures and math.isfinite(value):
                self._figures[name].publish(Float64(data=value))

    def _diagnose(self) -> None:
        if not heard(self._diagnostics):
            return
        now, before, self._diagnosed = self._newest, self._diagnosed, self._newest
        values = {"steps": str(now.steps), "episodes": str(now.episodes)}
        began_ns, ended_ns = (to_nanoseconds(each.header.stamp) for each in (before, now))
        if 0 < began_ns < ended_ns:
            values["steps_per_s"] = (
                f"{(now.steps - before.steps) * 1e9 / (ended_ns - began_ns):.1f}"
            )
        for name, value in zip(now.figure_names, now.figure_values, strict=True):
            values[name] = f"{value:.4g}"
        silent = time.monotonic() - self._heard_s > _SILENT_S
        level, message = _SILENT if silent else _STATES[now.state]
        report = DiagnosticArray()
        report.header.stamp = self._node.get_clock().now().to_msg()
        report.status = [
            DiagnosticStatus(
                level=level,
                name=self._node.resolve_topic_name("learner"),
                message=message,
                values=[KeyValue(key=key, value=value) for key, value in values.items()],
            )
        ]
        self._diagnostics.publish(report)
