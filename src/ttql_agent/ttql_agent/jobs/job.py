"""What a job provides."""

from pathlib import Path
from typing import Any, Protocol

from gymnasium import Env, Space

from ttql_agent.graph import NodeSpec
from ttql_ros.settings import SectionT
from ttql_ros.stopping import StopRequest


class Job(Protocol[SectionT]):
    """Its methods import what they need when called, so that --help and refusals stay quick."""

    summary: str
    settings: type[SectionT]

    def check(self, settings: SectionT) -> None:
        """Refuse a run that can't succeed, before anything has started."""

    def task_nodes(self, settings: SectionT) -> list[NodeSpec]:
        """Return the nodes that the learner talks to."""

    def spaces(self, settings: SectionT) -> tuple[Space[Any], Space[Any]]:
        """Return the observation space and the action space."""

    def run(self, settings: SectionT, stop: StopRequest, env: Env[Any, Any] | None = None) -> Path:
        """Learn on `env`, or in this process. Print the result and return the run folder."""
