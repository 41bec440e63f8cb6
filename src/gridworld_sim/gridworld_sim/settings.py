"""The gridworld's section of the settings."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gridworld_sim.catalogue import is_pair, load_grid
from gridworld_sim.grid import Cell, Grid
from gridworld_sim.moves import Task
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section

PAPER_PENALTY = 0.5
_CELL = re.compile(r"[(\[]?\s*(\d{1,9})\s*[,\s]\s*(\d{1,9})\s*[)\]]?")


def parse_cell(written: Any) -> Cell:
    """Read `3,4`, `(3, 4)`, `3 4` or a list of two numbers."""
    text = ",".join(map(str, written)) if isinstance(written, list | tuple) else str(written)
    if not (match := _CELL.fullmatch(" ".join(text.split()))):
        raise ValueError(f"{text!r:.60} is not a cell. Write its column and row from 0, as in 3,4.")
    return int(match[1]), int(match[2])


def _pair_or_absolute_path(given: Any) -> str:
    if not (name := str(given)):
        raise ValueError("the name is empty. Name a pair, such as mild, or a map file.")
    return name.lower() if is_pair(name.lower()) else str(Path(name).expanduser().absolute())


MapName = Annotated[str, BeforeValidator(_pair_or_absolute_path)]
# Text, so that it passes through a ROS parameter and a launch argument unchanged.
CellText = Annotated[str, BeforeValidator(lambda written: "{},{}".format(*parse_cell(written)))]


def default_penalty(slip: float) -> float:
    """On a slippery floor the paper's penalty makes keeping off walls worth more than the goal."""
    return 0.0 if slip else PAPER_PENALTY


class GridSettings(Section):
    map: MapName = "mild"
    """mild, medium, severe; a generated pair (blocked:SEED, moved:SEED or unrelated:SEED, with an
    optional :SIZE); or a file."""
    start: CellText | None = None
    """The start as column,row, from 0,0 at the top left. Unset, it is the map's S."""
    goal: CellText | None = None
    """The goal as column,row. Unset, it is the map's G."""
    slip: float = Field(0.0, ge=0, lt=1)
    """Chance that a move goes to one side instead of ahead."""
    goal_reward: float = Field(1.0, gt=0, le=1e6)
    """Reward for reaching the goal."""
    penalty: float = Field(
        default_factory=lambda given: default_penalty(given.get("slip", 0)), ge=0, le=1e6
    )
    """Cost of a collision, as a positive number. Unset, it is 0.5, or 0 with slip."""
    episode_steps: int = Field(10_000, ge=1, le=10_000_000)
    """An episode that hasn't reached the goal is truncated after this many steps."""

    def load_grid(self, is_source: bool = False) -> Grid:
        start, goal = (parse_cell(cell) if cell else None for cell in (self.start, self.goal))
        grid = load_grid(self.map, "source" if is_source else "target", start, goal)
        if grid.optimal_steps > self.episode_steps:
            raise TtqlError(
                f"{grid.name}: the goal is {grid.optimal_steps:,} steps away, but episode_steps is "
                f"{self.episode_steps:,}. Raise it."
            )
        return grid

    def task(self, grid: Grid) -> Task:
        start, goal = grid.state(grid.start), grid.state(grid.goal)
        return Task(
            grid.successors,
            start,
            goal,
            self.goal_reward,
            self.penalty,
            self.slip,
            self.episode_steps,
        )
