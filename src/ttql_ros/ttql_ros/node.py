"""Starting, spinning and stopping a node."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from ttql_ros.discovery import (
    DEFAULT_NAMESPACE,
    DISCOVERY_VARIABLE,
    applied_discovery,
    claimed_name,
)
from ttql_ros.errors import exit_status
from ttql_ros.executor import QuickExecutor
from ttql_ros.segments import note_segments, remove_dead_segments
from ttql_ros.settings import Section, SectionT
from ttql_ros.stopping import Stopped, StopRequest

LOCK_STEP_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)

# The longest that a waiting node leaves a stop request unanswered.
POLL_S = 0.1


@dataclass(frozen=True)
class Host:
    """A node with its own context and its one executor."""

    node: Node
    executor: QuickExecutor
    stop: StopRequest

    def spin_once(self, timeout_s: float = POLL_S) -> None:
        """Run the callbacks that are ready. Raises Stopped once a stop has been requested."""
        self.stop.check()
        self.executor.spin_once(min(timeout_s, POLL_S))

    def spin(self) -> None:
        while True:
            self.spin_once()

    def given_parameters(self) -> dict[str, Any]:
        """Return the parameters that the node was started with, without ROS's own."""
        # rclpy has no public view of parameters that are not declared yet, and only those can
        # show a misspelt name.
        given = self.node._parameter_overrides
        return {name: item.value for name, item in given.items() if name != "use_sim_time"}

    def declare(self, settings: Section) -> None:
        """Show the settings as read-only parameters, for `ros2 param` and rqt."""
        model = type(settings)
        for name, value in settings.values_of(model).items():
            description = model.model_fields[name].description or ""
            descriptor = ParameterDescriptor(description=description, read_only=True)
            self.node.declare_parameter(name, value, descriptor, ignore_override=True)

    def settings(self, model: type[SectionT]) -> SectionT:
        """Read the node's parameters into a settings model."""
        settings = model.parse(self.given_parameters())
        self.declare(settings)
        return settings


@contextmanager
def open_node(
    name: str,
    namespace: str = DEFAULT_NAMESPACE,
    discovery: str = "localhost",
    arguments: Sequence[str] = (),
    stop: StopRequest | None = None,
) -> Iterator[Host]:
    """Make a node in a private context. A second node of the same name is refused."""
    remove_dead_segments()
    with ExitStack() as stack:
        stack.callback(remove_dead_segments)
        context = rclpy.Context()
        with applied_discovery(discovery):
            # rclpy's own handlers would shut the context down before anything could be saved.
            rclpy.init(
                args=list(arguments),
                context=context,
                signal_handler_options=SignalHandlerOptions.NO,
            )
            stack.callback(context.try_shutdown)
            node = Node(name, namespace=namespace, context=context)
        stack.callback(node.destroy_node)
        note_segments()
        stack.enter_context(claimed_name(node.get_namespace(), node.get_name()))
        executor = QuickExecutor(context=context)
        stack.callback(executor.shutdown)
        executor.add_node(node)
        yield Host(node, executor, StopRequest() if stop is None else stop)


def run_node(name: str, serve: Callable[[Host], None], has_an_end: bool = False) -> int:
    """Be a node's process: serve until done or asked to stop, and return the exit status.

    Being stopped is a success, except for a node whose work has an end that it didn't reach.
    """
    stop = StopRequest.from_signals()

    def work() -> int:
        discovery = os.environ.get(DISCOVERY_VARIABLE, "localhost")
        try:
            with open_node(name, discovery=discovery, arguments=sys.argv, stop=stop) as host:
                serve(host)
        except Stopped:
            return stop.exit_status if has_an_end else 0
        return 0

    return exit_status(name, work)
