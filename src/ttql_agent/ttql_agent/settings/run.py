"""The sections that every job has."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from ttql_agent.learning.settings import DeepSettings
from ttql_ros.discovery import DEFAULT_NAMESPACE, Discovery, RosName
from ttql_ros.settings import Section

UNUSED_SOURCE = "Note: source has no effect with transfer:=none. To fine-tune it, add init:=source."

AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class RunSettings(Section):
    seed: int = Field(0, ge=0, lt=2**32)
    """Decides every random draw of the run."""
    out: AbsolutePath | None = None
    """The run folder, which must be new or empty. Unset, it is a new one under runs/."""


class TrainingSettings(RunSettings):
    resume: AbsolutePath | None = None
    """The folder of a stopped or killed run to go on with, under the settings that it stores."""
    checkpoint_every: int = Field(10_000, ge=1)
    """Steps between checkpoints. One is also written when the run ends or is stopped."""


class DeepRunSettings(DeepSettings, TrainingSettings):
    steps: int = Field(ge=1, le=1_000_000_000)
    """Length of the run."""
    episodes: int | None = Field(None, ge=1)
    """End the run sooner, after this many episodes."""


class ReachSettings(Section):
    namespace: RosName = DEFAULT_NAMESPACE
    """The nodes' namespace. The default keeps a simulation off a robot's /cmd_vel."""
    discovery: Discovery = "localhost"
    """Who can see the nodes: this computer, or the subnet, which is a real drone's default."""

    @field_validator("namespace", mode="before")
    @classmethod
    def _without_outer_slashes(cls, namespace: object) -> str:
        return str(namespace).strip("/")


class GraphSettings(ReachSettings):
    step_timeout_s: float = Field(30.0, gt=0, le=86_400)
    """How long the learner waits for the other nodes, at the start and for each step."""
    rviz: bool = False
    """Open rviz with the job's view. It needs a sourced ROS 2 installation."""

    @property
    def patience_s(self) -> float:
        """How long the learner really waits."""
        return self.step_timeout_s

    @property
    def longest_resend_s(self) -> float:
        return 2.0
