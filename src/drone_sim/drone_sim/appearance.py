"""How a world looks: its own materials, or ones drawn at random."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drone_sim.textures import PATTERNS, SIZE
from drone_sim.world import World


class Appearance(NamedTuple):
    """A row for each material. The floor is material 0 and the ceiling material 1."""

    colours: NDArray[np.float32]
    """[material, colour or accent, RGB], from 0 to 255."""
    pattern: NDArray[np.int64]
    texels_per_m: NDArray[np.float64]
    light_x: float
    light_y: float
    """Towards the light. The longer this vector, the more walls differ by the way they face."""


def material_names(world: World) -> list[str]:
    return list(dict.fromkeys(["floor", "ceiling", *world.materials]))


def own_appearance(world: World) -> Appearance:
    materials = [world.materials[name] for name in material_names(world)]
    colours = [
        (each.colour, np.multiply(each.colour, 0.55) if each.accent is None else each.accent)
        for each in materials
    ]
    return Appearance(
        colours=np.array(colours, np.float32),
        pattern=np.array([PATTERNS.index(each.pattern) for each in materials], np.int64),
        texels_per_m=np.array([SIZE / each.size_m for each in materials]),
        light_x=0.15,
        light_y=0.08,
    )


def random_appearance(materials: int, generator: np.random.Generator) -> Appearance:
    """Draw every material anew, from grey to vivid and from nearly plain to boldly patterned."""
    grey = generator.uniform(30, 240, (materials, 2, 1))
    vivid = generator.uniform(0, 255, (materials, 2, 3))
    # Most buildings are muted throughout, and their walls then differ least from their floors.
    saturation = generator.uniform(0.2, 1) * generator.uniform(0, 1, (materials, 1, 1))
    colours = grey + saturation * (vivid - grey)
    darker = generator.random((materials, 1)) < 0.5
    shaded = colours[:, 0] * generator.uniform(0.45, 0.9, (materials, 1))
    contrast = generator.uniform(0.3, 1, (materials, 1)) ** 2
    mixed = colours[:, 0] + contrast * (colours[:, 1] - colours[:, 0])
    colours[:, 1] = np.where(darker, shaded, mixed)
    light_rad, light = generator.uniform(-math.pi, math.pi), generator.uniform(0.05, 0.2)
    return Appearance(
        colours=colours.astype(np.float32),
        pattern=generator.integers(len(PATTERNS), size=materials),
        texels_per_m=SIZE / generator.uniform(0.8, 4, materials),
        light_x=light * math.cos(light_rad),
        light_y=light * math.sin(light_rad),
    )
