"""Q-learning's target, and the gate of Target Transfer Q-learning (Jedlicka and Guy, 2.4).

The functions take one transition or an array of them.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.settings import Gate

Number = TypeVar("Number", float, NDArray[np.float32])


def q_target(
    reward: Number, terminated: Number, next_value: Number, gamma: Number | float
) -> Number:
    """Return r + γ max Q(s′, ·) (eq. 3). A truncated episode still bootstraps."""
    return reward + gamma * (1 - terminated) * next_value


def bellman_error(
    value: Number, reward: Number, terminated: Number, next_value: Number, gamma: Number | float
) -> Number:
    """Return the term of eq. 6, where Q(s, a) and max Q(s′, ·) come from the same function."""
    return abs(value - q_target(reward, terminated, next_value, gamma))


def gate_opens(
    source_error: NDArray[np.float32], own_error: NDArray[np.float32], gate: Gate
) -> NDArray[np.bool_]:
    """Return the transitions whose next value the source supplies.

    Figure B2 decides for each transition but speaks of mean errors, and eq. 6 takes the maximum:
    `gate` chooses among those readings. A tie keeps the learner's own value.
    """
    if gate == "transition":
        return source_error < own_error
    summary = np.mean if gate == "mean" else np.max
    return np.full(len(own_error), summary(source_error) < summary(own_error))
