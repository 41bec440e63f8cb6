"""The values that a deep agent acts on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.compute import QFunction
from ttql_agent.learning.strips import Floats

Frames = NDArray[np.uint8]


@dataclass
class DeepPolicy:
    """Q + τ Q_source (Ikeda et al., eq. 4). Without a transfer rate, τ is 0."""

    own: QFunction
    source: QFunction | None = None
    tau: float = 0.0
    mirrored: bool = False
    """Take the mean over the picture and its mirror image, whose errors partly cancel."""

    def advantages(self, frame: Frames) -> Floats:
        return self._combined(QFunction.advantages, frame)

    def best_action(self, picture: NDArray[np.uint8]) -> int:
        return int(self.advantages(self.own.network.frame_of(picture)).argmax())

    def values(self, picture: NDArray[np.uint8]) -> Floats:
        return self._combined(QFunction.__call__, self.own.network.frame_of(picture))

    def _combined(self, of: Callable[[QFunction, Frames], Floats], frame: Frames) -> Floats:
        network, frames = self.own.network, frame[None]
        if self.mirrored:
            frames = np.concatenate([frames, frames[network.mirror_image]])
        values = of(self.own, frames)
        if self.source and self.tau:
            values = values + self.tau * of(self.source, frames)
        return (values[0] + values[1][network.mirror_action]) / 2 if self.mirrored else values[0]
