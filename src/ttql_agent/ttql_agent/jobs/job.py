"""What a job provides."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from gymnasium import Env, Space

from ttql_agent.graph import NodeSpec
from ttql_agent.runs.resumption import resumed_settings
from ttql_agent.runs.watcher import Watcher, unwatched
from ttql_agent.settings.layers import chosen_values, resolve
from ttql_ros.settings import SectionT
from ttql_ros.stopping import StopRequest


class Configurable(Protocol[SectionT]):
    summary: str
    settings: type[SectionT]

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Return the defaults that the user's choices imply. They override the preset.

        `chosen` includes `params_file`, if there is one, beside the values read from it.
        """


class Job(Configurable[SectionT], Protocol):
    """Its methods import what they need when called, so that --help and refusals stay quick."""

    def check(self, settings: SectionT) -> None:
        """Refuse a run that can't succeed, before anything has started."""

    def task_nodes(self, settings: SectionT) -> list[NodeSpec]:
        """Return the nodes that the learner talks to."""

    def spaces(self, settings: SectionT) -> tuple[Space[Any], Space[Any]]:
        """Return the observation space and the action space."""

    def load(self) -> None:
        """Import what is slow to load. The learner does so while the other nodes start."""

    def run(
        self,
        settings: SectionT,
        stop: StopRequest,
        env: Env[Any, Any] | None = None,
        watch: Watcher = unwatched,
    ) -> Path:
        """Learn on `env`, or in this process. Print the result and return the run folder."""


def job_settings(job: Configurable[SectionT], given: Mapping[str, Any]) -> SectionT:
    chosen = chosen_values(job.settings, given)
    # Before a resume too, since this is what refuses a params file that is unsafe on a real drone.
    defaults = job.defaults({**chosen, **given})
    if chosen.get("resume"):
        return resumed_settings(job.settings, chosen, job.defaults)
    return resolve(job.settings, chosen, defaults)
