"""How the deep agent explores: our four rules, and those that other packages add."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.exploration import (
    Values,
    boltzmann_action,
    exponential_decay,
    linear_decay,
    ucb_action,
)
from ttql_agent.learning.settings import ExplorationSettings
from ttql_ros.errors import TtqlError
from ttql_ros.settings import choices

ENTRY_POINTS = "ttql.exploration"


class Exploration(Protocol):
    level: float = 0.0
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


Rule = Callable[[ExplorationSettings, int, np.random.Generator], Exploration]
"""Makes an exploration from the settings, the number of actions and the generator to draw from."""


def exploration_rule(name: str) -> Rule:
    if name in (own := choices(ExplorationSettings.model_fields["exploration"].annotation)):
        return _own_rule
    from importlib.metadata import entry_points  # Searching them is slow.

    added = {each.name.lower(): each for each in entry_points(group=ENTRY_POINTS)}
    if name.lower() not in added:
        known = ", ".join([*own, *sorted(added)])
        raise TtqlError(f"exploration is {name!r:.60}, but it should be one of {known}.")
    return added[name.lower()].load()


def _own_rule(
    settings: ExplorationSettings, actions: int, generator: np.random.Generator
) -> Exploration:
    if settings.exploration == "boltzmann":
        return Boltzmann(settings.temperature_start, settings.temperature_end, generator)
    if settings.exploration == "ucb":
        group = PictureHash(settings.ucb_bits, generator)
        return UpperConfidence(settings.ucb_weight, group, 2**settings.ucb_bits, actions)
    decay = linear_decay if settings.exploration == "epsilon_linear" else exponential_decay
    start, end = settings.epsilon_start, settings.epsilon_end
    return EpsilonGreedy(lambda share: decay(start, end, share), actions, generator)
