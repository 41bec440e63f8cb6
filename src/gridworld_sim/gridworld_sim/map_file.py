"""Reading a map: a plain drawing, or a MovingAI `.map` file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gridworld_sim.grid import UNREACHABLE, Cell, Grid
from ttql_ros.errors import TtqlError

MAX_CELLS = 1024 * 1024
MAX_BYTES = 4 * MAX_CELLS

# The free symbols and the walls of each format. MovingAI's G and S are ground and swamp.
_DRAWING = ".FSG", "#H"
_MOVING_AI = ".GS", "@OTW"

Lines = list[tuple[int, str]]


def read_grid(
    path: Path, start: Cell | None = None, goal: Cell | None = None, prefix: str = ""
) -> Grid:
    """Return the file's grid. `prefix` begins the names of the start and goal settings."""
    lines = _read_lines(path)
    moving_ai = lines[0][1].startswith("TYPE")
    free, walls = _MOVING_AI if moving_ai else _DRAWING
    rows = _moving_ai_rows(path, lines) if moving_ai else lines
    symbols = _symbols(path, rows, free + walls)

    def end(name: str, given: Cell | None) -> Cell:
        symbol, setting = name[0].upper(), f"{prefix}{name}:=x,y"
        if given:
            return given
        if moving_ai:
            raise TtqlError(f"{path}: a MovingAI map has no {name}. Give one as {setting}.")
        marked = np.argwhere(symbols == ord(symbol)).tolist()
        if not marked:
            raise TtqlError(f"{path}: there is no {name}. Mark it {symbol}, or give {setting}.")
        if len(marked) > 1:
            raise TtqlError(f"{path}, line {rows[marked[1][0]][0]}: a second {name}. Keep one.")
        return marked[0][1], marked[0][0]

    blocked = np.isin(symbols, list(walls.encode()))
    return checked(Grid(str(path), blocked, end("start", start), end("goal", goal)))


def checked(grid: Grid) -> Grid:
    """Return the grid, or refuse one in which no episode could succeed."""
    for name, (x, y) in (("start", grid.start), ("goal", grid.goal)):
        if x >= grid.width or y >= grid.height:
            cause = f"outside the {grid.width} × {grid.height} map"
        elif grid.walls[y, x]:
            cause = "in a wall"
        else:
            continue
        raise TtqlError(
            f"{grid.name}: the {name} {x},{y} is {cause}. "
            "Give a free cell as column,row, from 0,0 at the top left."
        )
    if grid.start == grid.goal:
        raise TtqlError(f"{grid.name}: the start and the goal are the same cell. Move one.")
    if grid.optimal_steps == UNREACHABLE:
        raise TtqlError(
            f"{grid.name}: the goal can't be reached from the start. "
            "Open a way between them; there are no diagonal moves."
        )
    return grid


def _read_lines(path: Path) -> Lines:
    """Return the lines that aren't blank, numbered, trimmed and in upper case."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TtqlError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise TtqlError(f"{path}: this is not text in UTF-8. Save it as UTF-8.") from error
    if len(text) > MAX_BYTES:
        raise TtqlError(f"{path}: the file is over the limit of {MAX_BYTES:,} bytes.")
    numbered = enumerate(text.upper().split("\n"), start=1)
    if lines := [(number, line.strip()) for number, line in numbered if line.strip()]:
        return lines
    raise TtqlError(f"{path}: the file is empty. Draw a map with #, ., S and G.")


def _moving_ai_rows(path: Path, lines: Lines) -> Lines:
    header, rows = {" ".join(line.split()) for _, line in lines[1:4]}, lines[4:]
    if "MAP" not in header or not rows:
        raise TtqlError(
            f"{path}: expected MovingAI's lines type, height, width and map, then rows."
        )
    height, width = len(rows), len(rows[0][1])
    if header != {f"HEIGHT {height}", f"WIDTH {width}", "MAP"}:
        raise TtqlError(
            f"{path}: the rows make a map of height {height} and width {width}, and the header "
            "says otherwise. Correct it, or copy the whole file again."
        )
    return rows


def _symbols(path: Path, rows: Lines, known: str) -> NDArray[np.uint8]:
    first_number, width = rows[0][0], len(rows[0][1])
    for number, row in rows:
        if rest := row.lstrip(known):
            raise TtqlError(
                f"{path}, line {number}: {rest[0]!r} is not a cell. "
                f"Use only {' '.join(known)}, with nothing between them."
            )
        if len(row) != width:
            raise TtqlError(
                f"{path}, line {number}: the row has {len(row)} cells, but line {first_number} "
                f"has {width}. Make all rows the same length."
            )
    if width * len(rows) > MAX_CELLS:
        raise TtqlError(f"{path}: {width} × {len(rows)} is over the limit of {MAX_CELLS:,} cells.")
    return np.frombuffer("".join(row for _, row in rows).encode(), np.uint8).reshape(-1, width)
