"""The rules of a move, as plain functions that the node calls and that numba can compile."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_WORD = 0xFFFF_FFFF
SLIP_NOISE, EXPLORATION_NOISE = 1, 2


class Task(NamedTuple):
    successors: NDArray[np.int32]
    start: int
    goal: int
    goal_reward: float
    penalty: float
    slip: float
    episode_steps: int


def scramble(word: int) -> int:
    """Hash 32 bits. The products stay below 2^63, so Python and compiled code agree."""
    word = ((word ^ (word >> 16)) * 0x21F0_AAAD) & _WORD
    word = ((word ^ (word >> 15)) * 0x735A_2D97) & _WORD
    return word ^ (word >> 15)


def noise_key(purpose: int, seed: int, episode: int) -> int:
    """Return the key of an episode's noise. Compiled code can't make a NumPy generator."""
    key = scramble(purpose)
    for word in (seed, seed >> 32, episode):
        key = scramble(key ^ (word & _WORD))
    return key


def uniform(key: int, step: int) -> float:
    """Return a number in [0, 1) that depends on the key and the step alone."""
    return scramble(key ^ scramble(step)) / 2.0**32


def move(task: Task, state: int, action: int, key: int, step: int) -> tuple[int, float, bool]:
    """Return the next state, the reward and whether the goal is reached.

    A slip goes to either side of the intended direction, as on Gymnasium's FrozenLake.
    """
    draw = uniform(key, step) if task.slip > 0 else 1.0
    if draw < task.slip:
        action = (2 if action < 2 else 0) + (1 if 2 * draw < task.slip else 0)
    successor = int(task.successors[state, action])
    if successor == task.goal:
        return successor, task.goal_reward, True
    return successor, 0.0 - task.penalty * (successor == state), False
