"""The settings for learning any Gymnasium environment."""

from typing import Literal

from pydantic import Field, model_validator

from ttql_agent.learning.architectures import check_frame
from ttql_agent.learning.tabular_settings import TabularSettings
from ttql_agent.settings.run import AbsolutePath, DeepRunSettings, TrainingSettings


class GymSettings(TrainingSettings):
    env: str | None = None
    """The environment's id, such as FrozenLake-v1. MODULE:ID imports the module first."""
    env_options: str = "{}"
    """Keywords for gymnasium.make, as YAML text: '{map_name: 8x8, is_slippery: false}'."""
    episode_steps: int = Field(10_000, ge=1, le=1_000_000_000)
    """An episode that the environment hasn't ended is truncated after this many steps."""
    source: AbsolutePath | None = None
    """The folder of a run of the same kind to transfer from. Without one, transfer is none."""


class DeepGymSettings(DeepRunSettings, GymSettings):
    preset: Literal["general"] = "general"
    """The values to start from."""
    frame_width: int = Field(64, ge=8, le=512)
    """Pictures are resized to this width, in pixels."""
    frame_height: int = Field(64, ge=8, le=512)
    """Pictures are resized to this height, in pixels."""

    @model_validator(mode="after")
    def _frame_fits_the_network(self) -> "DeepGymSettings":
        check_frame(self.network, self.frame_width, self.frame_height)
        return self


class TabularGymSettings(TabularSettings, GymSettings):
    episodes: int = Field(1_000, ge=1, le=1_000_000)
    """Length of the run."""
