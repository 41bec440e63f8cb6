"""Buildings drawn from a number: rooms and corridors on a crooked grid, with furniture."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drone_sim.appearance import random_appearance
from drone_sim.textures import PATTERNS, SIZE
from drone_sim.world import World
from ttql_ros.seeding import keyed_generator

_WALLS = ("wall_a", "wall_b", "wall_c")
_THINGS = ("thing_a", "thing_b", "thing_c", "thing_d")
_MATERIALS = ("floor", "ceiling", *_WALLS, *_THINGS)
# Furniture in the open leaves this much room beside the walls, so that no room is a trap.
_AISLE_M = 3.0

Cell = tuple[int, int]
Vector = NDArray[np.float64]


def generate_world(number: int) -> World:
    return World.parse(_Plan(keyed_generator("building", number)).values())


class _Plan:
    def __init__(self, generator: np.random.Generator) -> None:
        self._generator = generator
        self._ceiling_m = generator.uniform(2.8, 3.8)
        self._parts: dict[str, list[dict[str, Any]]] = {"walls": [], "boxes": [], "columns": []}
        sizes_m = [
            np.where(generator.random(count) < 0.35, 4.0, 8.0) * generator.uniform(0.95, 1.5, count)
            for count in generator.integers(3, 6, 2)
        ]
        lines_m = [np.cumsum([0, *each]) for each in sizes_m]
        self._corners_m = np.stack(np.meshgrid(*lines_m, indexing="ij"), -1)
        if generator.random() < 0.5:
            self._corners_m += generator.uniform(-0.7, 0.7, self._corners_m.shape)
        columns, rows = map(len, sizes_m)
        self._rooms = set(itertools.product(range(columns), range(rows)))
        # Solid blocks that touch neither each other nor the outside, so corridors loop round them.
        for column, row in itertools.product(range(1, columns - 1, 2), range(1, rows - 1, 2)):
            if generator.random() < 0.6:
                self._rooms.remove((column, row))

    def values(self) -> dict[str, Any]:
        start, *others = sorted(self._rooms)
        for room in (start, *others):
            self._enclose(room)
        for room in others:
            self._furnish(self._outline(room))
        return {
            "ceiling_m": self._ceiling_m,
            "start": {"at_m": self._outline(start).mean(axis=0).tolist()},
            "materials": self._materials(),
            **self._parts,
        }

    def _outline(self, room: Cell) -> Vector:
        """Return a room's corners, counter-clockwise from the south-west."""
        column, row = room
        return self._corners_m[
            [column, column + 1, column + 1, column], [row, row, row + 1, row + 1]
        ]

    def _enclose(self, room: Cell) -> None:
        generator, corners_m = self._generator, self._outline(room)
        sides = ((0, -1), (1, 0), (0, 1), (-1, 0))
        closed = [(room[0] + dx, room[1] + dy) not in self._rooms for dx, dy in sides]
        for side in range(4):
            before_m, start_m, end_m = corners_m[[side - 1, side, (side + 1) % 4]]
            if closed[side]:
                self._wall(start_m, end_m)
                if closed[side - 1] and generator.random() < 0.4:
                    self._round_off(before_m, start_m, end_m)
            elif side in (1, 2) and generator.random() < 0.7:
                self._doorway(start_m, end_m)

    def _round_off(self, before_m: Vector, corner_m: Vector, after_m: Vector) -> None:
        """Cut a corner with a slanting or a curved wall."""
        cut = self._generator.uniform(0.2, 0.4)
        first_m, last_m = (corner_m + cut * (end_m - corner_m) for end_m in (before_m, after_m))
        along = np.linspace(0, 1, self._pick((2, 6)))[:, None]
        curve_m = (
            (1 - along) ** 2 * first_m + 2 * along * (1 - along) * corner_m + along**2 * last_m
        )
        self._parts["walls"].append({"material": self._pick(_WALLS), "points_m": curve_m.tolist()})

    def _doorway(self, start_m: Vector, end_m: Vector) -> None:
        length_m, width_m = math.dist(start_m, end_m), self._generator.uniform(3.0, 5.0)
        if length_m < width_m + 0.5:
            return
        offset_m = self._pick(
            (0.0, length_m - width_m, self._generator.uniform(0, length_m - width_m))
        )
        along = (end_m - start_m) / length_m
        left_m, right_m = start_m + offset_m * along, start_m + (offset_m + width_m) * along
        for piece in ((start_m, left_m), (right_m, end_m)):
            if math.dist(*piece) > 0.1:
                self._wall(*piece)
        if self._generator.random() < 0.4:
            lintel_m = self._ceiling_m - self._generator.uniform(0.3, 0.6)
            self._box((left_m + right_m) / 2, along, width_m, 0.2, _WALLS, base_m=lintel_m)

    def _wall(self, start_m: Vector, end_m: Vector) -> None:
        """Add a wall, with now and then a window, a pillar or a cupboard against it."""
        generator, points_m = self._generator, [start_m.tolist(), end_m.tolist()]
        self._parts["walls"].append({"material": self._pick(_WALLS), "points_m": points_m})
        length_m, kind = math.dist(start_m, end_m), generator.random()
        if length_m < 3 or kind > 0.6:
            return
        along, width_m = (end_m - start_m) / length_m, generator.uniform(0.8, min(length_m - 1, 4))
        at_m = start_m + along * generator.uniform(width_m / 2, length_m - width_m / 2)
        if kind < 0.2:
            base_m, height_m = generator.uniform(0.0, 1.2), generator.uniform(0.8, 1.6)
            self._box(at_m, along, width_m, 0.25, base_m=base_m, height_m=height_m)
        elif kind < 0.28:
            self._column(at_m)
        else:
            depth_m, height_m = generator.uniform(0.3, 0.8), generator.uniform(0.5, 2.4)
            inward = np.array([-along[1], along[0]])
            self._box(at_m + inward * depth_m / 2, along, width_m, depth_m, height_m=height_m)

    def _furnish(self, corners_m: Vector) -> None:
        generator = self._generator
        spare_m = corners_m[2] - corners_m[0] - 2 * _AISLE_M
        centre_m, along = corners_m.mean(axis=0), np.array([1.0, 0.0])
        for _ in range(generator.integers(3)):  # Low enough to fly over.
            at_m = centre_m + generator.uniform(-0.3, 0.3, 2) * (corners_m[2] - corners_m[0])
            top_m, size_m = generator.uniform(0.4, 1.0), generator.uniform(0.6, 2.5, 2)
            base_m = self._pick((0.0, top_m - 0.08))
            self._box(at_m, along, *size_m, base_m=base_m, height_m=top_m - base_m)
        if spare_m.min() < 0.5:
            return
        length_m, width_m = generator.uniform(0.5, 1, 2) * spare_m
        height_m, kind = generator.uniform(1.4, 2.4), generator.random()
        if kind < 0.25:
            for _ in range(generator.integers(1, 3)):
                self._column(centre_m + generator.uniform(-0.5, 0.5, 2) * spare_m)
        elif kind < 0.55:  # Crossed partitions.
            material, shift = [self._pick(_THINGS)], self._pick((0.0, length_m / 2))
            self._box(centre_m, along, length_m, 0.15, material, height_m=height_m)
            self._box(centre_m + shift * along, along, 0.15, width_m, material, height_m=height_m)
        elif kind < 0.9:
            turn_rad = self._pick((0.0, math.pi / 2, generator.uniform(0, math.pi)))
            along = np.array([math.cos(turn_rad), math.sin(turn_rad)])
            shelf_m = min(length_m, width_m), generator.uniform(0.3, 1.5)
            self._box(centre_m, along, *shelf_m, height_m=self._pick((height_m, height_m, None)))

    def _box(
        self,
        at_m: Vector,
        along: Vector,
        length_m: float,
        width_m: float,
        materials: Any = _THINGS,
        **heights_m: float | None,
    ) -> None:
        place = {"at_m": at_m.tolist(), "yaw_deg": math.degrees(math.atan2(along[1], along[0]))}
        shape = {"material": self._pick(materials), "size_m": (length_m, width_m)}
        self._parts["boxes"].append(place | shape | heights_m)

    def _column(self, at_m: Vector) -> None:
        material, radius_m = self._pick(_MATERIALS[2:]), self._generator.uniform(0.2, 0.6)
        self._parts["columns"].append(
            {"material": material, "at_m": at_m.tolist(), "radius_m": radius_m}
        )

    def _materials(self) -> dict[str, Any]:
        look = random_appearance(len(_MATERIALS), self._generator)
        return {
            name: {
                "pattern": PATTERNS[look.pattern[row]],
                "colour": look.colours[row, 0].astype(int).tolist(),
                "accent": look.colours[row, 1].astype(int).tolist(),
                "size_m": SIZE / look.texels_per_m[row],
            }
            for row, name in enumerate(_MATERIALS)
        }

    def _pick(self, choices: Any) -> Any:
        return choices[self._generator.integers(len(choices))]
