"""The drone task in one process, from the same parts as the nodes."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ttql_agent.task.actions import ACTIONS, action_velocity
from ttql_agent.task.keyed_env import KeyedEnv
from ttql_agent.task.outcome import Outcome, StepInfo, judge
from ttql_agent.task.settings import FlightSettings, OutcomeSettings
from ttql_agent.task.vehicles import open_vehicle
from ttql_ros.stopping import StopRequest


def drone_spaces(settings: OutcomeSettings) -> tuple[spaces.Box, spaces.Discrete]:
    """Return the observation space and the action space."""
    return spaces.Box(0, 255, settings.frame_shape, np.uint8), spaces.Discrete(ACTIONS)


class DroneEnv(KeyedEnv):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        settings: FlightSettings,
        render_mode: str | None = None,
        stop: StopRequest | None = None,
    ) -> None:
        self.observation_space, self.action_space = drone_spaces(settings)
        self.render_mode = render_mode
        self._settings = settings
        self._vehicle = open_vehicle(settings, stop)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.uint8], dict[str, Any]]:
        self._key = self._next_episode(seed, options)
        self._step = 0
        self._vehicle.reset(*self._key)
        outcome, info = self._observe()
        return outcome.observation, info

    def step(self, action: int) -> tuple[NDArray[np.uint8], float, bool, bool, dict[str, Any]]:
        velocity = action_velocity(int(action), self._settings, *self._key, self._step)
        self._vehicle.move(velocity, self._settings.period_s)
        self._step += 1
        outcome, info = self._observe()
        return outcome.observation, outcome.reward, outcome.terminated, outcome.truncated, info

    def render(self) -> Any:
        """Return the camera's whole picture."""
        return self._frame.rgb if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._vehicle.close()

    def _observe(self) -> tuple[Outcome, dict[str, Any]]:
        self._frame = frame = self._vehicle.sense()
        outcome = judge(
            frame.rgb, frame.depth_m, frame.collided, frame.interrupted, self._step, self._settings
        )
        info = StepInfo(
            position_m=frame.pose[:3],
            distance_m=frame.distance_m,
            collided=frame.collided,
            interrupted=frame.interrupted,
            unscored=outcome.unscored,
        )
        return outcome, dict(info)
