"""Random numbers keyed by what they are for, so that no result depends on which process draws."""

import hashlib
import struct
import zlib

import numpy as np


def keyed_generator(
    purpose: str, seed: int, episode: int = 0, step: int = 0
) -> np.random.Generator:
    """Return a generator that depends on these four values and on nothing else."""
    # Fixed-width words: NumPy would give the lists [2**32, 0] and [0, 1] the same stream.
    key = np.array([zlib.crc32(purpose.encode()), seed, episode, step], dtype="<u8")
    return np.random.default_rng(key.view("<u4"))


def keyed_noise(purpose: str, seed: int, episode: int, step: int, count: int) -> list[float]:
    """Return up to 16 uniform numbers in [−1, 1), far sooner than a generator can be seeded."""
    key = purpose.encode() + struct.pack("<3Q", seed, episode, step)
    return [
        word / 2**31 for word in struct.unpack_from(f"<{count}i", hashlib.blake2b(key).digest())
    ]
