"""The values that a deep agent acts on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.compute import QFunction


@dataclass
class DeepPolicy:
    """Q + τ Q_source (Ikeda et al., eq. 4). Without a transfer rate, τ is 0."""

    own: QFunction
    source: QFunction | None = None
    tau: float = 0.0

    def advantages(self, frame: NDArray[np.uint8]) -> NDArray[np.float32]:
        own = self.own.advantages(frame)
        return own + self.tau * self.source.advantages(frame) if self.source and self.tau else own

    def best_action(self, picture: NDArray[np.uint8]) -> int:
        return int(self.advantages(self.own.network.frame_of(picture)).argmax())

    def values(self, picture: NDArray[np.uint8]) -> NDArray[np.float32]:
        frames = self.own.network.frame_of(picture)[None]
        own = self.own(frames)[0]
        return own + self.tau * self.source(frames)[0] if self.source and self.tau else own
