"""Turns the graph that `ttql graph JOB` prints into launch actions.

`ros2` runs the system's Python, which can't see a venv, so nothing of ttql is imported here.
"""

import itertools
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

# What launch and launch_ros keep among the arguments for themselves.
LAUNCH_OWN = {
    "emulate_tty",
    "global_params",
    "launch-prefix",
    "launch-prefix-filter",
    "ros_namespace",
    "ros_remaps",
    "sigkill_timeout",
    "sigterm_timeout",
}


def describe(job: str) -> LaunchDescription:
    # Empty defaults, since any other would override the preset and the params file.
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ask_ttql("graph", job, "--arguments").items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start_nodes, args=[job])])


def ask_ttql(*arguments: str) -> Any:
    ttql = Path(get_package_prefix("ttql_agent"), "lib", "ttql_agent", "ttql")
    answer = subprocess.run([ttql, *arguments], capture_output=True, text=True, check=False)
    if answer.returncode != 0:
        raise RuntimeError(answer.stderr.strip())
    return json.loads(answer.stdout)


def start_nodes(context: LaunchContext, job: str) -> list[Node]:
    # Undeclared arguments go to ttql too, which refuses them. Launch alone would ignore them.
    settings = [
        f"{name}:={value}"
        for name, value in context.launch_configurations.items()
        if value != "" and name not in LAUNCH_OWN
    ]
    graph = ask_ttql("graph", job, *settings)
    environment = {**os.environ, **graph["environment"]}
    return [
        node_action(
            node,
            graph["namespace"],
            {name: value for name, value in environment.items() if value is not None},
        )
        for node in graph["nodes"]
    ]


def node_action(node: dict[str, Any], namespace: str, environment: dict[str, str]) -> Node:
    exits = itertools.count(1)

    def on_exit(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
        if context.is_shutdown or node["optional"] or next(exits) <= node["restarts"]:
            return None
        if node["ends_run"] and event.returncode == 0:
            return Shutdown(reason="the run is complete")
        # Only an exception gives `ros2 launch` a non-zero status.
        raise RuntimeError(f"{node['executable']} ended with status {event.returncode}")

    parameters = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in node["parameters"].items()
    }
    return Node(
        package=node["package"],
        executable=node["executable"],
        namespace=namespace,
        arguments=node["arguments"],
        parameters=[parameters],
        remappings=list(node["remappings"].items()),
        env=environment | node["environment"],
        respawn=node["restarts"] > 0,
        output="screen",
        sigterm_timeout=str(node["stop_timeout_s"]),
        on_exit=on_exit,
    )
