"""The surface patterns, drawn from formulas. 0 is a material's colour and 1 its accent."""

import functools
import typing

import numpy as np
from numpy.typing import NDArray

from drone_sim.world import Pattern
from ttql_ros.seeding import keyed_generator

PATTERNS: tuple[Pattern, ...] = typing.get_args(Pattern)
SIZE = 128
LEVELS = 8

Texture = NDArray[np.float64]


@functools.cache
def texture_pyramids() -> NDArray[np.uint8]:
    """Return [pattern, level, u, v]. Each level is half as fine, so that distance can't alias."""
    pyramids = np.zeros((len(PATTERNS), LEVELS, SIZE, SIZE), np.uint8)
    for number, pattern in enumerate(PATTERNS):
        texture = np.clip(_draw(pattern), 0, 1)
        for level in range(LEVELS):
            side, block = SIZE >> level, 1 << level
            means = texture.reshape(side, block, side, block).mean(axis=(1, 3))
            pyramids[number, level, :side, :side] = np.round(255 * means)
    return pyramids


def _draw(pattern: Pattern) -> Texture:
    generator = keyed_generator(pattern, 0)
    u, v = np.mgrid[:SIZE, :SIZE]

    def noise(width: float, height: float) -> Texture:
        """Return noise that tiles, in blobs of about this many texels, with deviation 1."""
        frequency = np.fft.fftfreq(SIZE)
        blur = np.exp(-((3 * width * frequency[:, None]) ** 2 + (3 * height * frequency) ** 2))
        field = np.fft.ifft2(np.fft.fft2(generator.normal(size=(SIZE, SIZE))) * blur).real
        return (field - field.mean()) / field.std()

    def blocks(width: int, height: int, shift: int, joint: int, variation: float) -> Texture:
        """Return courses of blocks, each course shifted, each block with its own tone."""
        course = v // height
        along = (u + course * shift) % SIZE
        tone = generator.uniform(0, variation, (SIZE, SIZE))[along // width, course]
        return np.where((along % width < joint) | (v % height < joint), 1.0, tone)

    match pattern:
        case "plaster":
            return 0.2 + 0.06 * noise(10, 10) + 0.04 * noise(1, 1)
        case "brick":
            return blocks(32, 16, 16, 2, 0.3) + 0.04 * noise(1, 1)
        case "stone":
            return blocks(64, 32, 32, 2, 0.45) + 0.1 * noise(3, 3)
        case "tiles":
            return blocks(64, 64, 0, 3, 0.2) + 0.03 * noise(4, 4)
        case "planks":
            return blocks(128, 16, 48, 1, 0.55) + 0.1 * noise(16, 1)
        case "panels":
            lamp = (abs(u - 48) < 14) & (abs(v - 48) < 14)
            return np.where(lamp, 1.0, 0.25 - 0.25 * blocks(32, 32, 0, 2, 0.1))
        case "carpet":
            return 0.3 + 0.15 * noise(1, 1) + 0.2 * ((u // 32 + v // 32) % 2)
        case "shelves":
            return np.where((v % 32 < 5) | (u % 64 < 4), 0.0, 0.4 + blocks(4, 32, 0, 0, 0.7))
