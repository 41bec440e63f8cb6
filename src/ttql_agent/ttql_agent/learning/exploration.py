"""The exploration rules (Jedlicka and Guy, section 2.5).

The rules are pure functions of plain numbers and arrays, so compiled loops can call them too. None
of them changes when a constant is added to all of a state's values.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.floating[Any]]


def progress(step: int, warmup_steps: int, exploration_steps: int) -> float:
    """Return how far a schedule has run: 0 through the warm-up, 1 from exploration_steps on."""
    return min(max((step - warmup_steps) / max(exploration_steps - warmup_steps, 1), 0.0), 1.0)


def linear_decay(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


def exponential_decay(start: float, end: float, share: float) -> float:
    return start ** (1 - share) * end**share


def largest(values: Values) -> float:
    """Return values.max(), without the search for NaN that slows a compiled loop."""
    best = values[0]
    for action in range(1, len(values)):
        best = max(best, values[action])
    return best


def draw_action(weights: Values, uniform: float) -> int:
    """Return the action that a uniform number in [0, 1) draws, in proportion to the weights."""
    total = 0.0
    for action in range(len(weights)):
        total += weights[action]
    # Counting rather than leaving the loop early: a random branch costs more than the sums.
    drawn, below = 0, 0.0
    for action in range(len(weights) - 1):
        below += weights[action]
        drawn += 1 if below <= uniform * total else 0
    return drawn


def to_boltzmann_weights(values: Values, temperature: float) -> None:
    """Replace each Q by exp(Q / λ) (eq. 10), scaled so that none overflows."""
    best, coldness = largest(values), 1.0 / temperature
    for action in range(len(values)):
        values[action] = math.exp((values[action] - best) * coldness)


def to_epsilon_weights(values: Values, epsilon: float) -> None:
    """Replace each Q by its action's chance under ε-greedy (eq. 9). Tied actions share theirs."""
    best, ties = largest(values), 0
    for action in range(len(values)):
        ties += 1 if values[action] == best else 0
    for action in range(len(values)):
        greedy = (1 - epsilon) / ties if values[action] == best else 0.0
        values[action] = greedy + epsilon / len(values)


def boltzmann_action(values: Values, temperature: float, uniform: float) -> int:
    weights = values.astype(np.float64)
    to_boltzmann_weights(weights, temperature)
    return draw_action(weights, uniform)


def ucb_bonus(count: Any, total: int, weight: float) -> Any:
    """Return UCB1's bonus for a count or an array of them, each begun at one so it is finite."""
    return weight * np.sqrt(math.log(total + 1) / (count + 1))


def ucb_action(values: Values, counts: NDArray[np.int64], weight: float) -> int:
    return int(np.argmax(values + ucb_bonus(counts, counts.sum(), weight)))
