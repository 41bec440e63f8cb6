"""`ttql up`: starts a graph's nodes as child processes, and stops them together."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ttql_agent.graph import Graph, NodeSpec
from ttql_ros.errors import TtqlError
from ttql_ros.segments import remove_dead_segments
from ttql_ros.stopping import StopRequest

_POLL_S = 0.05
_PR_SET_PDEATHSIG = 1

Children = list[tuple[NodeSpec, subprocess.Popen[bytes]]]


def run_graph(graph: Graph, stop: StopRequest) -> int:
    """Run until a node exits or a stop is requested, and return the run's exit status."""
    with running(graph) as watch:
        return watch(stop)


@contextmanager
def running(graph: Graph) -> Iterator[Callable[[StopRequest], int]]:
    """Keep the nodes running for the block. It yields what waits for the run's exit status."""
    commands = [node_command(node, graph.namespace) for node in graph.nodes]
    merged = {**os.environ, **graph.environment}
    environment = {name: value for name, value in merged.items() if value is not None}
    children: Children = []

    def start(number: int) -> subprocess.Popen[bytes]:
        own = environment | graph.nodes[number].environment
        return subprocess.Popen(commands[number], env=own, preexec_fn=_tie_to_parent)

    try:
        for number, node in enumerate(graph.nodes):
            children.append((node, start(number)))
        yield lambda stop: _watch(children, start, stop)
    finally:
        _stop_all(children)
        remove_dead_segments()


def node_command(node: NodeSpec, namespace: str) -> list[str]:
    """Return what `ros2 run` would execute."""
    try:
        from ament_index_python.packages import get_package_prefix

        prefix = get_package_prefix(node.package)
    except (ImportError, KeyError, OSError) as error:
        raise TtqlError(
            f"the ROS 2 package {node.package} is not available here. Use ./run or source a built "
            "workspace; `ttql train` needs no ROS."
        ) from error
    program = Path(prefix, "lib", node.package, node.executable)
    command = [str(program), *node.arguments, "--ros-args"]
    for source, target in {"__ns": namespace, **node.remappings}.items():
        command += ["-r", f"{source}:={target}"]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command


def _tie_to_parent() -> None:
    # Until a node has set its own handlers, Ctrl-C would end it with a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # Nodes must not outlive a supervisor that is killed outright.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _watch(
    children: Children, start: Callable[[int], subprocess.Popen[bytes]], stop: StopRequest
) -> int:
    restarts = [node.restarts for node, _ in children]
    while True:
        statuses = [child.poll() for _, child in children]
        if stop:
            return stop.exit_status
        for number, ((node, _), status) in enumerate(zip(children, statuses, strict=True)):
            if status is None or node.optional:
                continue
            if node.ends_run and status == 0:
                return 0
            how = f"signal {-status}" if status < 0 else f"status {status}"
            next_step = "restarting it" if restarts[number] else "stopping"
            print(f"ttql: {node.executable} ended with {how}; {next_step}.", file=sys.stderr)
            if not restarts[number]:
                return 1
            restarts[number] -= 1
            children[number] = node, start(number)
        time.sleep(_POLL_S)


def _stop_all(children: Children) -> None:
    began = time.monotonic()
    for _, child in children:
        child.terminate()
    for node, child in sorted(children, key=lambda each: each[0].stop_timeout_s):
        try:
            child.wait(max(began + node.stop_timeout_s - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            late = f"did not stop within {node.stop_timeout_s:g} s"
            print(f"ttql: {node.executable} {late}, and was killed.", file=sys.stderr)
            child.kill()
            child.wait()
