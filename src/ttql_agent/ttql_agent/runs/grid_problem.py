"""A gridworld run's maps and the mapping between them, loaded and checked."""

from dataclasses import dataclass

from gridworld_sim.catalogue import is_pair
from gridworld_sim.grid import Grid
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.task.grid_mapping import InterTaskMapping, inter_task_mapping
from ttql_ros.errors import TtqlError


@dataclass(frozen=True)
class SourceTask:
    settings: GridworldSettings
    grid: Grid
    mapping: InterTaskMapping


@dataclass(frozen=True)
class Problem:
    settings: GridworldSettings
    grid: Grid
    source: SourceTask | None


def load_problem(settings: GridworldSettings) -> Problem:
    grid = settings.load_grid()
    if not settings.uses_source:
        return Problem(settings, grid, None)
    if not settings.source_map and not is_pair(settings.map):
        raise TtqlError(
            f"{settings.map} has no source task to transfer from. "
            "Name its map as source_map:=FILE, or learn without one: transfer:=none."
        )
    source_settings = settings.of_source()
    source = source_settings.load_grid(is_source=True)
    mapping = inter_task_mapping(source, grid, settings.state_mapping, settings.action_mapping)
    return Problem(settings, grid, SourceTask(source_settings, source, mapping))
