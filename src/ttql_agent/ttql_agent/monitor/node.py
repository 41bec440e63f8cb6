"""The `monitor` node. While nobody listens to it, it subscribes to nothing."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any, Protocol

import cv2
from ttql_msgs.msg import Choice

from ttql_agent.jobs import JOBS
from ttql_agent.monitor.demand import LOOK_S, OnDemand
from ttql_agent.monitor.drone_view import DroneView
from ttql_agent.monitor.grid_view import GridView
from ttql_agent.monitor.status_view import StatusView
from ttql_agent.nodes.learner_reports import CHOICE_TOPIC
from ttql_ros.errors import TtqlError
from ttql_ros.node import Host, run_node

_NICENESS = 10


class View(Protocol):
    def look(self) -> bool:
        """Adapt to who listens now, and say whether anyone needs the learner's choices."""

    def show(self, choice: Choice) -> None: ...

    def close(self) -> None: ...


_VIEWS: dict[str, Callable[[Host, Any], View]] = {"drone": DroneView, "gridworld": GridView}


def serve(host: Host) -> None:
    # On Linux this is for the calling thread alone. DDS's threads, which are running by now, share
    # locks with the other nodes, and so must not be kept waiting.
    os.nice(_NICENESS)
    cv2.setNumThreads(0)
    given = host.given_parameters()
    if (job := given.pop("job", "drone")) not in JOBS:
        raise TtqlError(f"job is {job!r}, but it should be {' or '.join(JOBS)}.")
    settings = JOBS[job].settings.parse(given)
    StatusView(host.node)
    with ExitStack() as stack:
        if job in _VIEWS:
            view = stack.enter_context(closing(_VIEWS[job](host, settings)))
            choices = OnDemand(host.node, Choice, CHOICE_TOPIC, view.show)
            host.node.create_timer(LOOK_S, lambda: choices.want(view.look()))
        host.spin()


def main() -> int:
    return run_node("monitor", serve)
