"""Seeded pairs of a source task and a target task."""

from dataclasses import replace

import numpy as np

from gridworld_sim.grid import UNREACHABLE, Cell, Grid
from ttql_ros.seeding import keyed_generator

KINDS = ("blocked", "moved", "unrelated")
DEFAULT_SIZE = 10
SIZES = range(5, 101)
_WALL_SHARE = 0.2
_CHANGES_TRIED = 20


def generate_pair(kind: str, seed: int, size: int = DEFAULT_SIZE) -> tuple[Grid, Grid]:
    """Return a source and a target, each with its goal at least `size` steps from its start.

    blocked: a new wall across the source's shortest path makes the way longer.
    moved: the goal is elsewhere, at least a third of `size` from where it was.
    unrelated: the walls, the start and the goal are all drawn anew.
    """
    change = {"blocked": _block_path, "moved": _move_goal, "unrelated": _redraw}[kind]
    generator = keyed_generator(f"{kind} pair of size {size}", seed)
    name = f"{kind}:{seed}" + ("" if size == DEFAULT_SIZE else f":{size}")
    while True:
        source = _random_grid(name, size, generator)
        for _ in range(_CHANGES_TRIED):
            if target := change(source, generator):
                return source, target


def _random_grid(name: str, size: int, generator: np.random.Generator) -> Grid:
    while True:
        walls = np.zeros((size, size), np.bool_)
        while walls.mean() < _WALL_SHARE:
            x, y = generator.integers(size, size=2).tolist()
            walls[_segment((x, y), size, generator)] = True
        y, x = generator.choice(np.argwhere(~walls)).tolist()
        if grid := _with_far_goal(Grid(name, walls, (x, y), (x, y)), generator):
            return grid


def _segment(through: Cell, size: int, generator: np.random.Generator) -> tuple[slice, slice]:
    """Return the rows and the columns of a straight wall."""
    length = int(generator.integers(2, size // 2 + 2))
    before = int(generator.integers(length))
    x, y = through
    if generator.random() < 0.5:
        return slice(y, y + 1), slice(max(x - before, 0), x - before + length)
    return slice(max(y - before, 0), y - before + length), slice(x, x + 1)


def _with_far_goal(grid: Grid, generator: np.random.Generator) -> Grid | None:
    far = np.flatnonzero(grid.distances >= grid.width)
    return replace(grid, goal=grid.cell(int(generator.choice(far)))) if len(far) else None


def _block_path(source: Grid, generator: np.random.Generator) -> Grid | None:
    state = source.state(source.goal)
    for _ in range(generator.integers(1, source.optimal_steps)):
        neighbours = source.successors[state]
        state = int(neighbours[source.distances[neighbours].argmin()])
    walls = source.walls.copy()
    walls[_segment(source.cell(state), source.width, generator)] = True
    target = replace(source, walls=walls)
    # A wall on the start or the goal makes the goal unreachable too.
    longer = target.optimal_steps != UNREACHABLE and target.optimal_steps > source.optimal_steps
    return target if longer else None


def _move_goal(source: Grid, generator: np.random.Generator) -> Grid | None:
    target = _with_far_goal(source, generator)
    if target and 3 * np.abs(np.subtract(target.goal, source.goal)).sum() >= source.width:
        return target
    return None


def _redraw(source: Grid, generator: np.random.Generator) -> Grid:
    return _random_grid(source.name, source.width, generator)
