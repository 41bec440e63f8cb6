"""The one description of a graph, which both `ttql up` and the launch files start."""

import os
from dataclasses import dataclass, field
from typing import Any

from ttql_agent.settings.run import GraphSettings
from ttql_ros.discovery import discovery_environment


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


@dataclass(frozen=True)
class Graph:
    namespace: str
    environment: dict[str, str | None]
    """Changes to the nodes' environment. None removes a variable."""
    nodes: list[NodeSpec]


def describe_graph(job: str, settings: GraphSettings, task_nodes: list[NodeSpec]) -> Graph:
    parameters = {"job": job, **settings.values_of(type(settings))}
    # The learner saves its run before it stops.
    learner = NodeSpec("ttql_agent", "learner", parameters, ends_run=True, stop_timeout_s=30.0)
    wanted = discovery_environment(settings.discovery, os.environ)
    changes = {
        name: wanted.get(name)
        for name in sorted({*wanted, *os.environ})
        if wanted.get(name) != os.environ.get(name)
    }
    return Graph(f"/{settings.namespace}", changes, [*task_nodes, learner])
