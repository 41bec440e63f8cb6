"""The sections that every job has."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from ttql_ros.discovery import DEFAULT_NAMESPACE, Discovery
from ttql_ros.settings import Section

AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class RunSettings(Section):
    seed: int = Field(0, ge=0, lt=2**32)
    """Decides every random draw of the run."""
    out: AbsolutePath | None = None
    """The run folder, which must be new or empty. Unset, it is a new one under runs/."""


class ReachSettings(Section):
    namespace: str = DEFAULT_NAMESPACE
    """The nodes' namespace. The default keeps a simulation off a robot's /cmd_vel."""
    discovery: Discovery = "localhost"
    """Who can see the nodes: this computer, or the subnet, which is a real drone's default."""

    @field_validator("namespace")
    @classmethod
    def _is_a_ros_name(cls, namespace: str) -> str:
        name = namespace.strip("/")
        parts = name.split("/")
        if len(name) > 150 or not all(part.isascii() and part.isidentifier() for part in parts):
            raise ValueError(
                f"{namespace!r:.60} is not a ROS name. Use up to 150 letters, digits, _ and /, "
                "with no digit at the start of a part."
            )
        return name


class GraphSettings(ReachSettings):
    step_timeout_s: float = Field(30.0, gt=0, le=86_400)
    """How long the learner waits for the other nodes, at the start and for each step."""

    @property
    def patience_s(self) -> float:
        """How long the learner really waits."""
        return self.step_timeout_s

    @property
    def longest_resend_s(self) -> float:
        return 2.0
