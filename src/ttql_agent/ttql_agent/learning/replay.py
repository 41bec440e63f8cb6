"""Experience replay that stores each frame once, and the values that are remembered beside it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

from ttql_ros.errors import TtqlError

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
        # Frames since the start of the run, and the transitions that are held.
        self._counts = np.zeros(2, np.int64)

    def __len__(self) -> int:
        return int(self._counts[1])

    @property
    def newest(self) -> int:
        """The slot of the newest frame."""
        return (int(self._counts[0]) - 1) % len(self.frames)

    @property
    def filled(self) -> int:
        return min(int(self._counts[0]), len(self.frames))

    def arrays(self, slots: int) -> dict[str, NDArray[Any]]:
        """Return the state of the first slots, which is restored by copying into it."""
        columns: dict[str, NDArray[Any]] = {
            "frames": self.frames,
            "serials": self.serials,
            "actions": self._actions,
            "rewards": self._rewards,
            "terminated": self._terminated,
            "has_transition": self._has_transition,
        }
        return {name: column[:slots] for name, column in columns.items()} | {"counts": self._counts}

    def begin_episode(self, frame: NDArray[np.uint8]) -> None:
        self._store(frame)

    def add(
        self, action: int, reward: float, terminated: bool, next_frame: NDArray[np.uint8]
    ) -> None:
        """Add the transition from the newest frame to `next_frame`."""
        slot = self.newest
        self._actions[slot], self._rewards[slot] = action, reward
        self._terminated[slot], self._has_transition[slot] = terminated, True
        self._counts[1] += 1
        self._store(next_frame)

    def sample(
        self, size: int, generator: np.random.Generator, gamma: float, steps: int = 1
    ) -> Batch:
        """Draw transitions uniformly, with replacement, and follow each for up to `steps`."""
        if not len(self):
            raise ValueError("the replay holds no transition")
        slots = np.empty(0, np.int64)
        while len(slots) < size:
            drawn = generator.integers(self.filled, size=2 * size)
            slots = np.concatenate([slots, drawn[self._has_transition[drawn]]])[:size]
        # A row for each transition, of the slots that follow it and whether it gets to leave them.
        ahead = (slots[:, None] + np.arange(steps)) % len(self.frames)
        terminal = self._terminated[ahead] > 0
        left = self._has_transition[ahead]
        left[:, 1:] &= ~terminal[:, :-1]
        left = np.logical_and.accumulate(left, axis=1)
        taken, powers = left.sum(axis=1), (gamma ** np.arange(steps + 1)).astype(np.float32)
        return Batch(
            states=slots,
            actions=self._actions[slots],
            rewards=np.where(left, self._rewards[ahead] * powers[:-1], 0).sum(axis=1),
            terminated=np.asarray((terminal & left).any(axis=1), np.float32),
            discounts=powers[taken],
            next_states=(slots + taken) % len(self.frames),
        )

    def _store(self, frame: NDArray[np.uint8]) -> None:
        slot = (self.newest + 1) % len(self.frames)
        self._counts[1] -= int(self._has_transition[slot])
        self.frames[slot], self.serials[slot] = frame, self._counts[0]
        self._has_transition[slot] = False
        self._counts[0] += 1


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

    def arrays(self, slots: int) -> dict[str, NDArray[Any]]:
        """A value's last bits depend on the batch it was computed in, so a resume needs these."""
        return {"values": self._values[:slots], "serials": self._serials[:slots]}

    def clear(self) -> None:
        """Forget everything, because the Q-function has changed."""
        self._serials.fill(-1)


def check_replay_fits(capacity: int, frame_bytes: int, actions: int) -> None:
    """Refuse a replay that, with the source's and the lagged values, would outgrow the memory."""
    needed = capacity * (frame_bytes + 25 + 2 * (4 * actions + 8))
    if needed > (available := psutil.virtual_memory().available):
        raise TtqlError(
            f"replay_size is {capacity}, which needs {needed / 1e9:.1f} GB, and "
            f"{available / 1e9:.1f} GB is free. Lower it."
        )
