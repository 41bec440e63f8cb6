"""Tabular transfer learning in a gridworld: the same graph as `ttql up gridworld`."""

import runpy
from pathlib import Path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    # Launch files aren't in a package, so they can't import their neighbour.
    job_graph = runpy.run_path(str(Path(__file__).with_name("job_graph.py")))
    return job_graph["describe"]("gridworld")
