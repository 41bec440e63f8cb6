"""The exploration rules (Jedlicka and Guy, section 2.5).

The rules are pure functions of plain numbers and arrays, so compiled loops can call them too. None
of them changes when a constant is added to all of a state's values.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.settings import ExplorationSettings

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


class Exploration(Protocol):
    level: float
    """How much the last choice explored: ε, λ, or for UCB 1 if the action wasn't greedy."""

    def choose(self, observation: Any, values: Callable[[], Values], share: float) -> int:
        """Choose at this `progress`. `values` costs a forward pass, so call it only if needed."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return what it remembers, which a resumed run restores by copying into it."""
        return {}


class EpsilonGreedy(Exploration):
    """Equation 9."""

    def __init__(
        self, epsilon: Callable[[float], float], actions: int, generator: np.random.Generator
    ) -> None:
        self._epsilon, self._actions, self._generator = epsilon, actions, generator
        self.level = epsilon(0.0)

    def choose(self, observation: Any, values: Callable[[], Values], share: float) -> int:
        self.level = self._epsilon(share)
        if self._generator.random() < self.level:
            return int(self._generator.integers(self._actions))
        return int(values().argmax())


class Boltzmann(Exploration):
    def __init__(self, start: float, end: float, generator: np.random.Generator) -> None:
        self._start, self._end, self._generator = start, end, generator
        self.level = start

    def choose(self, observation: Any, values: Callable[[], Values], share: float) -> int:
        self.level = linear_decay(self._start, self._end, share)
        return boltzmann_action(values(), self.level, self._generator.random())


class UpperConfidence(Exploration):
    """UCB with counts kept for groups of states."""

    def __init__(
        self, weight: float, group: Callable[[Any], int], groups: int, actions: int
    ) -> None:
        self._weight, self._group = weight, group
        self._counts = np.zeros((groups, actions), np.int64)
        self.level = 0.0

    def choose(self, observation: Any, values: Callable[[], Values], share: float) -> int:
        counts, estimates = self._counts[self._group(observation)], values()
        action = ucb_action(estimates, counts, self._weight)
        counts[action] += 1
        self.level = float(action != estimates.argmax())
        return action

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"counts": self._counts}


class PictureHash:
    """Groups pictures by the signs of random projections of their coarse layout (SimHash).

    No picture ever recurs, so with exact counts every bonus would be equal and UCB would only
    exploit. A short code makes similar views share their counts.
    """

    _BLOCKS = 6

    def __init__(self, bits: int, generator: np.random.Generator) -> None:
        self._projections = generator.normal(size=(bits, self._BLOCKS**2))
        self._powers = 1 << np.arange(bits)

    def __call__(self, picture: NDArray[np.uint8]) -> int:
        height, width = (side // self._BLOCKS for side in picture.shape[:2])
        whole_blocks = picture[: height * self._BLOCKS, : width * self._BLOCKS]
        blocks = whole_blocks.reshape(self._BLOCKS, height, self._BLOCKS, -1).mean(axis=(1, 3))
        # Each band loses its own mean, or the floor's and ceiling's colours would fix the code.
        layout = (blocks - blocks.mean(axis=1, keepdims=True)).ravel()
        return int((self._projections @ layout > 0) @ self._powers)


def picture_exploration(
    settings: ExplorationSettings, actions: int, generator: np.random.Generator
) -> Exploration:
    """Return the rule that the settings name, for a task whose states are pictures."""
    if settings.exploration == "boltzmann":
        return Boltzmann(settings.temperature_start, settings.temperature_end, generator)
    if settings.exploration == "ucb":
        group = PictureHash(settings.ucb_bits, generator)
        return UpperConfidence(settings.ucb_weight, group, 2**settings.ucb_bits, actions)
    decay = linear_decay if settings.exploration == "epsilon_linear" else exponential_decay
    start, end = settings.epsilon_start, settings.epsilon_end
    return EpsilonGreedy(lambda share: decay(start, end, share), actions, generator)
