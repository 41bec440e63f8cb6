"""A scanned floor plan as a world. docs/your-building.md describes the format."""

import difflib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from drone_sim import outlines
from drone_sim.occupancy import FREE, OCCUPIED, OccupancyMap
from drone_sim.world import MAX_COORDINATE_M, MAX_SOLIDS, Interior, Length, Material, Point, World
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section

MAX_CORNERS = 400_000

_WALL_THICKNESS_M = 0.01
# Free space that is narrower is a crack in a wall, or a stray beam of the scanner.
_CRACK_M = 0.15
# An unknown cell is weaker evidence of an obstacle than an occupied one.
_UNKNOWN_WEIGHT = 0.25
# A staircase strays up to √2 cells from its wall. Coarse cells are drawn, and their steps meant.
_TOLERANCE_CELLS, _TOLERANCE_M = 1.5, (0.05, 0.15)
# Half the width of a passage that joins two spaces into one, when a start is chosen.
_PASSAGE_M = 0.3
# By default a speck is one cell, within these bounds: two cells of 5 cm, and one of 10 cm.
_SPECK_M2 = 0.005, 0.01
_MATERIALS = {
    "floor": {"pattern": "tiles", "colour": (150, 145, 135)},
    "ceiling": {"pattern": "panels", "colour": (190, 190, 190), "accent": (255, 255, 255)},
    "wall": {"pattern": "stone", "colour": (220, 212, 195), "accent": (150, 140, 125)},
    "obstacle": {"pattern": "planks", "colour": (175, 125, 80)},
}

Mask = NDArray[np.bool_]


class PlanStart(Section):
    """What is left out is chosen."""

    at_m: Point | None = None
    height_m: Length = 1.5
    yaw_deg: float | None = None


class FloorPlan(Interior, OccupancyMap):
    """A map_server file, with keys of ours that Nav2 ignores."""

    start: PlanStart = PlanStart()
    materials: dict[str, Material] = Field({})
    speck_m2: float | None = Field(None, ge=0, le=1)
    """An obstacle that stands alone and is no larger than this is noise."""

    @classmethod
    def read(cls, values: Mapping[str, Any], file: Path) -> "FloorPlan":
        """Ignore other programs' keys, as Nav2 does, but not what looks like a slip in ours."""
        ours = {
            name: value
            for name, value in values.items()
            if difflib.get_close_matches(str(name).lower(), cls.model_fields, cutoff=0.8)
        }
        return cls.parse(ours, origin=str(file))

    def world(self, file: Path) -> World:
        return _Survey(self, file).world()


class _Survey:
    """The part of a plan that has free cells. Positions are (column, row) within that part."""

    def __init__(self, plan: FloorPlan, file: Path) -> None:
        self._plan, self._file = plan, file
        cells = plan.cells(file)
        left, bottom, width, height = cv2.boundingRect((cells == FREE).view(np.uint8))
        if width == 0:
            raise self._refusal("no cell is free. Check negate, mode and free_thresh.")
        self._corner = np.array([left, bottom], np.float64)
        self._check_extent(width, height)
        cells = np.pad(
            cells[bottom : bottom + height, left : left + width], 1, constant_values=OCCUPIED
        )
        self._corner -= 1
        self._free = _without_cracks(_without_specks(cells, plan), plan)
        if not self._free.any():
            raise self._refusal(
                f"no free space is {_CRACK_M} m wide. Check resolution, negate and free_thresh."
            )

    def world(self) -> World:
        plan = self._plan
        cell, at_m, yaw_deg = self._start()
        _, regions = cv2.connectedComponents(self._free.view(np.uint8), connectivity=4)
        walls = self._walls(solid=regions != regions[cell])
        values = {name: getattr(plan, name) for name in Interior.model_fields} | {
            "start": {"at_m": at_m, "height_m": plan.start.height_m, "yaw_deg": yaw_deg},
            "materials": {**_MATERIALS, **plan.materials},
            "walls": [*plan.walls, *walls],
        }
        return World.parse(values, origin=str(self._file))

    def _refusal(self, cause: str) -> TtqlError:
        return TtqlError(f"{self._file}: {cause}")

    def _in_metres(self, positions: NDArray[np.float64]) -> Any:
        return self._plan.in_metres(positions + self._corner).round(4).tolist()

    def _in_cells(self, points_m: Point | list[Point]) -> NDArray[np.float64]:
        return self._plan.in_cells(np.array(points_m)) - self._corner

    def _check_extent(self, width: int, height: int) -> None:
        corners_m = self._in_metres(np.array([(0, 0), (width, 0), (0, height), (width, height)]))
        if (farthest_m := np.abs(corners_m).max()) > MAX_COORDINATE_M - 1:
            raise self._refusal(
                f"free space reaches {farthest_m:,.0f} m from (0, 0), over the limit of "
                f"{MAX_COORDINATE_M - 1} m. Check resolution, or change origin to centre the plan."
            )

    def _start(self) -> tuple[tuple[int, int], Point, float]:
        """Return the start's cell as (row, column), its position and its heading."""
        start, room_m = self._plan.start, self._room_m()
        if start.at_m is None:
            cell = _roomiest(room_m)
            at_m = self._in_metres(np.array(cell[::-1]) + 0.5)
        else:
            column, row = np.floor(self._in_cells(start.at_m)).astype(int)
            cell, at_m = (row, column), start.at_m
            within = 0 <= row < room_m.shape[0] and 0 <= column < room_m.shape[1]
            if not (within and self._free[cell]):
                raise self._refusal(
                    f"the start {at_m} is not in the plan's free space. Give it in metres, in "
                    "the map's frame, or leave `start` out to have one chosen."
                )
        if start.yaw_deg is not None:
            return cell, at_m, start.yaw_deg
        yaw_rad = _longest_run_rad(room_m, cell) + self._plan.origin[2]
        return cell, at_m, round(math.degrees(math.remainder(yaw_rad, math.tau)), 1)

    def _room_m(self) -> NDArray[np.float32]:
        """Return each cell's distance from the scanned obstacles, and from those that are added."""
        free, height_m = self._free.astype(np.uint8), self._plan.start.height_m
        for solid in self._plan.solids():
            if solid.bottom_m - _PASSAGE_M < height_m < solid.top_m + _PASSAGE_M:
                cv2.fillConvexPoly(free, self._in_cells(solid.corners_m).astype(np.int32), 0)
        cells = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_5)
        return (np.asarray(cells, np.float32) - np.float32(0.5)) * np.float32(self._plan.resolution)

    def _walls(self, solid: Mask) -> list[dict[str, Any]]:
        too_ragged = self._refusal(
            f"its outlines are over the limit of {MAX_SOLIDS:,} walls or {MAX_CORNERS:,} corners "
            "of cells. Raise speck_m2 to drop more noise, or crop the image."
        )
        steps = np.diff(np.diff(solid.view(np.int8), axis=0), axis=1)
        if np.count_nonzero(steps) > MAX_CORNERS:
            raise too_ragged
        traced = sorted(outlines.trace(solid), key=outlines.area, reverse=True)
        cell_m = self._plan.resolution
        tolerance = float(np.clip(_TOLERANCE_CELLS * cell_m, *_TOLERANCE_M)) / cell_m
        walls: list[dict[str, Any]] = []
        sides = 0
        for done, outline in enumerate(traced):
            if sides + 3 * (len(traced) - done) > MAX_SOLIDS:
                raise too_ragged
            corners = outlines.straighten(outline, tolerance)
            sides += len(corners)
            walls.append(
                {
                    "material": "obstacle" if walls else "wall",
                    "points_m": self._in_metres(np.column_stack([corners.real, corners.imag])),
                    "closed": True,
                    "thickness_m": _WALL_THICKNESS_M,
                }
            )
        if sides > MAX_SOLIDS:
            raise too_ragged
        return walls


def _without_specks(cells: NDArray[np.uint8], plan: FloorPlan) -> Mask:
    """Return the free cells. Specks that are one cell apart count together, as a dotted wall."""
    solid = cells != FREE
    grown = cv2.dilate(solid.view(np.uint8), np.ones((2, 2), np.uint8))
    _, groups = cv2.connectedComponents(grown, connectivity=8)
    weights = np.where(cells[solid] == OCCUPIED, 1.0, _UNKNOWN_WEIGHT)
    cell_m2 = plan.resolution**2
    speck_m2 = np.clip(cell_m2, *_SPECK_M2) if plan.speck_m2 is None else plan.speck_m2
    speck = np.bincount(groups[solid], weights) * cell_m2 <= speck_m2 * (1 + 1e-6)
    speck[groups[0, 0]] = False  # The border.
    free = ~solid
    free[solid] = speck[groups[solid]]
    return free


def _without_cracks(free: Mask, plan: FloorPlan) -> Mask:
    side = 2 * int((_CRACK_M / plan.resolution - 1) / 2 + 1e-6) + 1
    square = np.ones((side, side), np.uint8)
    return cv2.morphologyEx(free.view(np.uint8), cv2.MORPH_OPEN, square).astype(bool)


def _roomiest(room_m: NDArray[np.float32]) -> tuple[int, int]:
    """Return the cell farthest from any obstacle, in the largest space that can be flown."""
    flyable = room_m >= min(_PASSAGE_M, room_m.max())
    _, spaces = cv2.connectedComponents(flyable.view(np.uint8), connectivity=8)
    largest = spaces == np.bincount(spaces[flyable]).argmax()
    return divmod(int((room_m * largest).argmax()), room_m.shape[1])


def _longest_run_rad(room_m: NDArray[np.float32], cell: tuple[int, int]) -> float:
    """Return the heading, from the image's x axis, along which the most room stretches."""
    headings_rad = np.radians(np.arange(0, 360, 5))
    steps = np.arange(max(room_m.shape))[:, None]
    rows = (cell[0] + 0.5 + steps * np.sin(headings_rad)).astype(int).clip(0, room_m.shape[0] - 1)
    columns = (
        (cell[1] + 0.5 + steps * np.cos(headings_rad)).astype(int).clip(0, room_m.shape[1] - 1)
    )
    narrowest_m = np.minimum.accumulate(room_m[rows, columns].clip(0), axis=0)
    return float(headings_rad[narrowest_m.sum(axis=0).argmax()])
