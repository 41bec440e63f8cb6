"""A second node in a process, for what must stay out of the first one's executor."""

from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.node import Node

from ttql_ros.executor import QuickExecutor
from ttql_ros.node import Host


@contextmanager
def side_node(host: Host, name: str) -> Iterator[Host]:
    """Make a node whose callbacks run only when it is spun itself."""
    context = host.node.context
    node = Node(
        name,
        namespace=host.node.get_namespace(),
        context=context,
        use_global_arguments=False,
        enable_rosout=False,
        start_parameter_services=False,
    )
    executor = QuickExecutor(context=context)
    executor.add_node(node)
    try:
        yield Host(node, executor, host.stop)
    finally:
        executor.shutdown()
        node.destroy_node()
