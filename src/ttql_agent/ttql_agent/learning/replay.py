"""Experience replay that stores each frame once, and the values that are remembered beside it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Slots = NDArray[np.int64]


class Batch(NamedTuple):
    """Transitions whose states are named by their slots in `Replay.frames`."""

    states: Slots
    actions: NDArray[np.int64]
    rewards: NDArray[np.float32]
    """The discounted sum over the steps to the next state."""
    terminated: NDArray[np.float32]
    discounts: NDArray[np.float32]
    """γ to the power of the number of those steps."""
    next_states: Slots


class Replay:
    """A ring of frames. The transition that leaves slot i arrives in the slot after it."""

    def __init__(self, capacity: int, frame_shape: tuple[int, ...]) -> None:
        self.frames = np.zeros((capacity, *frame_shape), np.uint8)
        # Which frame, counted from the start of the run, each slot holds.
        self.serials = np.full(capacity, -1, np.int64)
        self._actions = np.zeros(capacity, np.int64)
        self._rewards = np.zeros(capacity, np.float32)
        self._terminated = np.zeros(capacity, np.float32)
        # False for the newest frame, and for the last one of each episode.
        self._has_transition = np.zeros(capacity, np.bool_)
        self._stored = 0
        self._transitions = 0

    def __len__(self) -> int:
        return self._transitions

    def begin_episode(self, frame: NDArray[np.uint8]) -> None:
        self._store(frame)

    def add(
        self, action: int, reward: float, terminated: bool, next_frame: NDArray[np.uint8]
    ) -> None:
        """Add the transition from the newest frame to `next_frame`."""
        slot = (self._stored - 1) % len(self.frames)
        self._actions[slot], self._rewards[slot] = action, reward
        self._terminated[slot], self._has_transition[slot] = terminated, True
        self._transitions += 1
        self._store(next_frame)

    def sample(
        self, size: int, generator: np.random.Generator, gamma: float, steps: int = 1
    ) -> Batch:
        """Draw transitions uniformly, with replacement, and follow each for up to `steps`."""
        if not self._transitions:
            raise ValueError("the replay holds no transition")
        slots = np.empty(0, np.int64)
        while len(slots) < size:
            drawn = generator.integers(min(self._stored, len(self.frames)), size=2 * size)
            slots = np.concatenate([slots, drawn[self._has_transition[drawn]]])[:size]
        rewards, terminated = np.zeros(size, np.float32), np.zeros(size, np.float32)
        discounts, ends = np.ones(size, np.float32), slots
        for _ in range(steps):
            goes_on = self._has_transition[ends] & (terminated == 0)
            rewards += goes_on * discounts * self._rewards[ends]
            terminated += goes_on * self._terminated[ends]
            discounts[goes_on] *= gamma
            ends = (ends + goes_on) % len(self.frames)
        return Batch(slots, self._actions[slots], rewards, terminated, discounts, ends)

    def _store(self, frame: NDArray[np.uint8]) -> None:
        slot = self._stored % len(self.frames)
        self._transitions -= int(self._has_transition[slot])
        self.frames[slot], self.serials[slot] = frame, self._stored
        self._has_transition[slot] = False
        self._stored += 1


class ValueCache:
    """A fixed Q-function's values of the replay's frames, each computed once, when first needed."""

    def __init__(
        self,
        replay: Replay,
        actions: int,
        q_function: Callable[[NDArray[np.uint8]], NDArray[np.float32]],
    ) -> None:
        self._replay = replay
        self._q_function = q_function
        self._values = np.zeros((len(replay.frames), actions), np.float32)
        self._serials = np.full(len(replay.frames), -1, np.int64)

    def __getitem__(self, slots: Slots) -> NDArray[np.float32]:
        missing = np.unique(slots[self._serials[slots] != self._replay.serials[slots]])
        if len(missing):
            self._values[missing] = self._q_function(self._replay.frames[missing])
            self._serials[missing] = self._replay.serials[missing]
        return self._values[slots]

    def clear(self) -> None:
        """Forget everything, because the Q-function has changed."""
        self._serials.fill(-1)


def replay_bytes(capacity: int, frame_bytes: int, actions: int) -> int:
    """Return the memory that a full replay takes, with the source's and the lagged values."""
    return capacity * (frame_bytes + 25 + 2 * (4 * actions + 8))
