"""The one description of a graph, which both `ttql up` and the launch files start."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from typing import Any

from ttql_agent.settings.layers import CONFIG
from ttql_agent.settings.run import GraphSettings
from ttql_ros.discovery import DDS_PROFILE_VARIABLE, discovery_environment
from ttql_ros.errors import TtqlError

LARGE_IMAGES = (CONFIG / "dds" / "large_images.xml").resolve()
_LARGE_SEGMENT_BYTES = 2**24
# A few such pictures fit in Fast DDS's own segment of 512 KB.
_SMALL_PICTURE_BYTES = 150_000
# glibc would give each large picture's memory back, and fault it in again for the next one.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


@dataclass(frozen=True)
class NodeSpec:
    package: str
    executable: str
    parameters: dict[str, Any]
    remappings: dict[str, str] = field(default_factory=dict)
    ends_run: bool = False
    """When this node succeeds, the run is complete. Any other node's exit is a failure."""
    stop_timeout_s: float = 5.0
    """How long it may take to stop before it is killed."""
    restarts: int = 0
    """How often it is started again before its exit counts as a failure."""
    environment: dict[str, str] = field(default_factory=dict)
    """Variables for this node alone."""
    optional: bool = False
    """Its exit neither ends nor fails the run."""
    arguments: list[str] = field(default_factory=list)
    """Plain command-line arguments, which go before ROS's own."""


@dataclass(frozen=True)
class Graph:
    namespace: str
    environment: dict[str, str | None]
    """Changes to the nodes' environment. None removes a variable."""
    nodes: list[NodeSpec]


def picture_environment(picture_bytes: int) -> dict[str, str]:
    """Return what a node needs in order to publish pictures of this size without stalling."""
    if picture_bytes <= _SMALL_PICTURE_BYTES:
        return {}
    from ttql_ros.segments import remove_dead_segments

    remove_dead_segments()
    if sys.platform == "linux" and shutil.disk_usage("/dev/shm").free < 1.5 * _LARGE_SEGMENT_BYTES:
        raise TtqlError(
            "large pictures need 24 MB free in /dev/shm. Free some (`fastdds shm clean` removes "
            "what other killed nodes left), or lower camera_width and camera_height."
        )
    return {DDS_PROFILE_VARIABLE: str(LARGE_IMAGES)}


def learner_node(job: str, settings: GraphSettings) -> NodeSpec:
    parameters = {"job": job, **settings.values_of(type(settings))}
    # The learner saves its run before it stops.
    return NodeSpec("ttql_agent", "learner", parameters, ends_run=True, stop_timeout_s=30.0)


def describe_graph(settings: GraphSettings, nodes: list[NodeSpec]) -> Graph:
    wanted = discovery_environment(settings.discovery, os.environ)
    changes = {
        name: wanted.get(name)
        for name in sorted({*wanted, *os.environ})
        if wanted.get(name) != os.environ.get(name)
    }
    return Graph(f"/{settings.namespace}", changes, nodes)
