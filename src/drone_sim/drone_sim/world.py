"""The world file: a building as walls and furniture. docs/worlds.md describes the format."""

import math
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from pydantic import Field, model_validator

from drone_sim.settings import SHIPPED_WORLDS
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section
from ttql_ros.yaml_file import read_yaml

if TYPE_CHECKING:
    from drone_sim.floor_plan import FloorPlan

MAX_COORDINATE_M = 250
MAX_SOLIDS = 20_000
MAX_LENGTH_M = 50_000

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Length = Annotated[float, Field(ge=0.01, le=MAX_COORDINATE_M)]
Point = tuple[Coordinate, Coordinate]
Level = Annotated[int, Field(ge=0, le=255)]
Colour = tuple[Level, Level, Level]
Pattern = Literal["plaster", "brick", "stone", "tiles", "planks", "panels", "carpet", "shelves"]

_ARC_STEP_DEG = 3.0
_COLUMN_SIDES = 12


class Solid(NamedTuple):
    """An upright convex prism, the one shape that the camera and the collisions know."""

    corners_m: list[Point]
    """Counter-clockwise."""
    bottom_m: float
    top_m: float
    material: str


class Material(Section):
    pattern: Pattern = "plaster"
    colour: Colour
    accent: Colour | None = None
    """The colour of the joints and the grain. Unset, it is a darker `colour`."""
    size_m: float = Field(2.0, ge=0.05, le=50)
    """The pattern repeats after this length."""


class Start(Section):
    at_m: Point
    height_m: Length = 1.5
    yaw_deg: float = 0.0


class Wall(Section):
    material: str
    points_m: list[Point] = Field(min_length=2)
    closed: bool = False
    thickness_m: Length = 0.2

    def solids(self) -> list[Solid]:
        points = self.points_m + self.points_m[:1] * self.closed
        return _wall_solids(points, self.thickness_m, self.material)


class Arc(Section):
    """A curved wall."""

    material: str
    centre_m: Point
    radius_m: Length
    from_deg: float = Field(0.0, ge=-360, le=360)
    to_deg: float = Field(360.0, ge=-360, le=720)
    thickness_m: Length = 0.2

    def solids(self) -> list[Solid]:
        sweep_deg = self.to_deg - self.from_deg
        pieces = max(1, math.ceil(abs(sweep_deg) / _ARC_STEP_DEG))
        angles_deg = [self.from_deg + sweep_deg * i / pieces for i in range(pieces + 1)]
        points = _on_circle(self.centre_m, self.radius_m, angles_deg)
        return _wall_solids(points, self.thickness_m, self.material)


class _Furniture(Section):
    material: str
    at_m: Point
    height_m: Length | None = None
    """Unset, it reaches the ceiling."""
    base_m: float = Field(0.0, ge=0, le=50)
    """Height of the underside, for table tops, lintels and lamps."""

    def _solids(self, corners_m: list[Point]) -> list[Solid]:
        top_m = math.inf if self.height_m is None else self.base_m + self.height_m
        return [Solid(corners_m, self.base_m, top_m, self.material)]


class Box(_Furniture):
    size_m: tuple[Length, Length]
    yaw_deg: float = 0.0

    def solids(self) -> list[Solid]:
        return self._solids(_rectangle(self.at_m, *self.size_m, math.radians(self.yaw_deg)))


class Column(_Furniture):
    radius_m: Length

    def solids(self) -> list[Solid]:
        angles_deg = [360 * i / _COLUMN_SIDES for i in range(_COLUMN_SIDES)]
        return self._solids(_on_circle(self.at_m, self.radius_m, angles_deg))


class Interior(Section):
    """What a world file and a floor plan may both hold."""

    ceiling_m: float = Field(3.2, ge=1, le=50)
    walls: list[Wall] = Field([])
    arcs: list[Arc] = Field([])
    boxes: list[Box] = Field([])
    columns: list[Column] = Field([])

    @model_validator(mode="after")
    def _check_size(self) -> "Interior":
        count, length_m = 0, 0.0
        for part in self._parts():
            for solid in part.solids():
                count += 1
                length_m += math.dist(solid.corners_m[0], solid.corners_m[2])
            if count > MAX_SOLIDS:
                raise ValueError(f"it is over the limit of {MAX_SOLIDS:,} pieces.")
        if length_m > MAX_LENGTH_M:
            raise ValueError(f"its pieces are over the limit of {MAX_LENGTH_M:,} m, end to end.")
        return self

    def _parts(self) -> list[Wall | Arc | Box | Column]:
        return [*self.walls, *self.arcs, *self.boxes, *self.columns]

    def solids(self) -> list[Solid]:
        return [solid for part in self._parts() for solid in part.solids()]


class World(Interior):
    start: Start
    materials: dict[str, Material]

    @model_validator(mode="after")
    def _check_parts(self) -> "World":
        for name in ("floor", "ceiling", *(part.material for part in self._parts())):
            if name not in self.materials:
                raise ValueError(f"the material {name!r} is not defined under `materials`.")
        if not self._parts():
            raise ValueError("it has no walls.")
        return self


def load_world(path: Path) -> World:
    """Read a world file or a floor plan."""
    content = _read(path)
    return content if isinstance(content, World) else content.world(path)


def world_files(path: Path) -> list[Path]:
    """Return the file and any image that it names. They work when copied into one folder."""
    content = _read(path)
    return [path] if isinstance(content, World) else [path, content.image_file(path)]


def _read(path: Path) -> "World | FloorPlan":
    if not path.is_file():
        raise TtqlError(
            f"map: {path} is not a file. The shipped maps: {', '.join(SHIPPED_WORLDS)}, "
            "and generated:N."
        )
    if path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise TtqlError(f"map: {path} is an image. Give the YAML file that was saved with it.")
    values = read_yaml(path)
    if values.keys().isdisjoint(("image", "resolution")):
        return World.parse(values, origin=str(path))
    # Floor plans build on this module, and load image libraries that world files can do without.
    from drone_sim.floor_plan import FloorPlan

    return FloorPlan.read(values, path)


def _rectangle(centre_m: Point, length_m: float, width_m: float, yaw_rad: float) -> list[Point]:
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    halves = [(a * length_m / 2, b * width_m / 2) for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    return [(centre_m[0] + u * cos - v * sin, centre_m[1] + u * sin + v * cos) for u, v in halves]


def _on_circle(centre_m: Point, radius_m: float, angles_deg: list[float]) -> list[Point]:
    return [
        (centre_m[0] + radius_m * math.cos(angle), centre_m[1] + radius_m * math.sin(angle))
        for angle in map(math.radians, angles_deg)
    ]


def _wall_solids(points_m: list[Point], thickness_m: float, material: str) -> list[Solid]:
    solids = []
    for (x0, y0), (x1, y1) in pairwise(points_m):
        # Each piece overhangs by half its thickness, which closes the corners.
        length_m = math.hypot(x1 - x0, y1 - y0) + thickness_m
        centre_m = ((x0 + x1) / 2, (y0 + y1) / 2)
        corners_m = _rectangle(centre_m, length_m, thickness_m, math.atan2(y1 - y0, x1 - x0))
        solids.append(Solid(corners_m, 0.0, math.inf, material))
    return solids
