"""What a map's name stands for: a shipped pair, a generated pair, or a file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from gridworld_sim.generator import DEFAULT_SIZE, KINDS, SIZES, generate_pair
from gridworld_sim.grid import Cell, Grid
from gridworld_sim.map_file import checked, read_grid
from ttql_ros.errors import TtqlError

SHIPPED_PAIRS = ("mild", "medium", "severe")
_GENERATED = re.compile(rf"({'|'.join(KINDS)}):(\d{{1,9}})(?::(\d{{1,9}}))?")


def is_pair(name: str) -> bool:
    return name in SHIPPED_PAIRS or bool(_GENERATED.fullmatch(name))


def load_grid(
    name: str,
    role: Literal["source", "target"] = "target",
    start: Cell | None = None,
    goal: Cell | None = None,
) -> Grid:
    """Return a file's grid, or the one that has this role in a pair."""
    if generated := _GENERATED.fullmatch(name):
        size = int(generated[3] or DEFAULT_SIZE)
        if size not in SIZES:
            raise TtqlError(f"{name}: a generated map's size is from {SIZES[0]} to {SIZES[-1]}.")
        grid = generate_pair(generated[1], int(generated[2]), size)[role == "target"]
    elif name in SHIPPED_PAIRS:
        grid = read_grid(Path(__file__).with_name("maps") / f"{name}_{role}.txt")
    elif Path(name).exists():
        return read_grid(Path(name), start, goal, "source_" if role == "source" else "")
    else:
        raise TtqlError(
            f"{name}: there is no such file. Name a map file, {', '.join(SHIPPED_PAIRS)}, "
            f"or a generated pair: {', '.join(f'{kind}:SEED' for kind in KINDS)}."
        )
    return checked(replace(grid, name=name, start=start or grid.start, goal=goal or grid.goal))
