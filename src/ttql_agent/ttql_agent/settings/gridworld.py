"""The gridworld job's settings."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator, model_validator

from gridworld_sim.grid import ACTIONS
from gridworld_sim.settings import CellText, GridSettings, MapName, default_penalty
from ttql_agent.learning.tabular_settings import ADAPTIVE_RATES, TabularSettings
from ttql_agent.settings.run import GraphSettings, TrainingSettings
from ttql_agent.task.grid_mapping import GEOMETRIES, SAME

MAX_EPISODES = 10_000_000


def _paper_penalty(given: dict[str, Any]) -> float:
    """Ikeda et al. leave the penalty out when the rate adjusts itself (section 4)."""
    return 0.0 if given.get("transfer") in ADAPTIVE_RATES else default_penalty(given.get("slip", 0))


class GridworldSettings(GridSettings, TabularSettings, TrainingSettings, GraphSettings):
    penalty: float = Field(default_factory=_paper_penalty, ge=0, le=1e6)
    """Cost of a collision, as a positive number. Unset, it is 0.5; or 0 with slip, and as in the
    paper with transfer:=symmetric or asymmetric."""
    episodes: int = Field(300, ge=1, le=MAX_EPISODES)
    """Episodes in a trial."""
    trials: int = Field(1, ge=1, le=100_000)
    """Independent repeats, each with a source of its own. The paper has 100."""
    threads: int = Field(0, ge=0, le=1024)
    """Trials that run at once in-process; 0 is one for each core."""

    source_map: MapName | None = None
    """The source task, which each trial learns first. A pair's name means its source. Unset, it
    is the source of the pair that map names."""
    source_start: CellText | None = None
    """The source's start as column,row. Unset, it is its map's S."""
    source_goal: CellText | None = None
    """The source's goal as column,row. Unset, it is its map's G."""
    source_episodes: int = Field(300, ge=1, le=MAX_EPISODES)
    """Episodes in which the source is learnt, without transfer or replay."""
    source_slip: float | None = Field(None, ge=0, lt=1)
    """Slip in the source task. Unset, it is the target's."""
    source_penalty: float | None = Field(None, ge=0, le=1e6)
    """Cost of a collision in the source task. Unset, it is 0.5, or 0 with slip."""
    state_mapping: str = Field(SAME, min_length=1)
    """How the target's cells relate to the source's: same, scale, flip_left_right, flip_up_down,
    transpose, rotate_90, rotate_180, rotate_270, or a file of `x,y: x,y` lines."""
    action_mapping: str | None = None
    """The source's actions for the target's up, down, right and left, as in up,down,left,right.
    Unset, they turn with state_mapping."""

    @field_validator("state_mapping")
    @classmethod
    def _geometry_or_absolute_path(cls, name: str) -> str:
        if name.lower() in GEOMETRIES:
            return name.lower()
        if not (path := Path(name).expanduser().absolute()).exists():
            raise ValueError(f"{path} is no file. Name one, or one of {', '.join(GEOMETRIES)}.")
        return str(path)

    @field_validator("action_mapping", mode="before")
    @classmethod
    def _four_actions(cls, written: Any) -> str | None:
        if written is None:
            return None
        names = re.findall(r"\w+", str(written).lower())
        if len(names) != len(ACTIONS) or not set(names) <= set(ACTIONS):
            raise ValueError(
                f"{written!r:.60} is not four actions. Write as in up,down,left,right."
            )
        return ",".join(names)

    @model_validator(mode="after")
    def _episodes_fit(self) -> "GridworldSettings":
        if self.trials * self.episodes > MAX_EPISODES:
            raise ValueError(
                f"trials × episodes is {self.trials * self.episodes:,}, over the limit of "
                f"{MAX_EPISODES:,}. Lower one of them."
            )
        return self

    def of_source(self) -> "GridworldSettings":
        """Return the settings that the source is learnt with, the same for every transfer."""
        slip = self.slip if self.source_slip is None else self.source_slip
        kept = (
            "seed goal_reward episode_steps learning_rate gamma initial_value exploration "
            "exploration_episodes temperature temperature_end epsilon_start epsilon_end ucb_weight"
        )
        return self.parse(
            {
                **self.model_dump(include=set(kept.split())),
                "map": self.source_map or self.map,
                "start": self.source_start,
                "goal": self.source_goal,
                "episodes": self.source_episodes,
                "transfer": "none",
                "slip": slip,
                **({} if self.source_penalty is None else {"penalty": self.source_penalty}),
            }
        )
