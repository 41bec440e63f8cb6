"""What the learner's side of the graph needs when the vehicle is AirSim."""

from typing import Any

import gymnasium

from airsim_bridge.claim import claim_simulator
from airsim_bridge.settings import AirSimSettings


class AirSimGraph(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Keeps other runs off the simulator until it is closed."""

    def __init__(self, env: gymnasium.Env[Any, Any], settings: AirSimSettings) -> None:
        super().__init__(env)
        self._claim = claim_simulator(settings)

    def close(self) -> None:
        self._claim.release()
        super().close()
