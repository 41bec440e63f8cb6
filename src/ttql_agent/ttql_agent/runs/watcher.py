"""What a run shows of itself to whoever watches it, such as the learner node."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray


class LiveRun(Protocol):
    """No call changes what the run learns."""

    def values(self, observation: Any) -> NDArray[Any]:
        """Return the values that the agent acts on, one for each action."""

    def figures(self) -> Mapping[str, float]:
        """Return the newest `loss`, `exploration`, `transfer_share` and `tau`, where it has one."""

    def save(self) -> Path:
        """Write a checkpoint, and return the run folder."""


Watcher = Callable[[LiveRun], None]
"""Called between steps. The run is paused for as long as it doesn't return."""


def unwatched(run: LiveRun) -> None:
    pass
