"""Deep transfer learning on a camera drone: the same graph as `ttql up drone`."""

import runpy
from pathlib import Path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    # Launch files aren't in a package, so they can't import their neighbour.
    return runpy.run_path(str(Path(__file__).with_name("job_graph.py")))["describe"]("drone")
