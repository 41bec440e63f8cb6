"""What a real drone adds to an ideal one: late and sluggish motion, wind, and noisy pictures."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from drone_sim.settings import SimulatorSettings
from ttql_ros.seeding import keyed_generator
from ttql_ros.vehicle import Pose

_SLICE_S = 0.05
_GUST_S = 2.0


class Disturbances:
    """One episode's worth, keyed by its seed and number."""

    def __init__(self, settings: SimulatorSettings, seed: int, episode: int) -> None:
        self._settings, self._key = settings, (seed, episode)
        self._time_s, self._moves = 0.0, 0
        self._pending: deque[tuple[float, NDArray[np.float64]]] = deque()
        self._obeyed, self._rates, self._wind = np.zeros(4), np.zeros(4), np.zeros(4)

    def motions(self, wanted: Pose, period_s: float) -> Iterator[Pose]:
        """Yield the changes of pose that a period really brings, when this change is commanded."""
        settings = self._settings
        self._moves += 1
        if not (settings.velocity_lag_s or settings.latency_s or settings.wind_m_s) or not period_s:
            yield wanted
            return
        gusts = keyed_generator("wind", *self._key, self._moves)
        self._pending.append((self._time_s + settings.latency_s, np.array(wanted) / period_s))
        end_s = self._time_s + period_s
        while end_s - self._time_s > 1e-9:
            while self._pending and self._pending[0][0] <= self._time_s + 1e-9:
                self._obeyed = self._pending.popleft()[1]
            until_s = min(end_s, self._pending[0][0] if self._pending else math.inf)
            slice_s = min(_SLICE_S, until_s - self._time_s)
            self._time_s += slice_s
            # A first-order lag, integrated exactly.
            lag_s, behind = settings.velocity_lag_s, self._rates - self._obeyed
            left = math.exp(-slice_s / lag_s) if lag_s else 0.0
            self._rates = self._obeyed + behind * left
            kept = math.exp(-slice_s / _GUST_S)
            gust = gusts.normal(0, settings.wind_m_s * math.sqrt(1 - kept**2), 2)
            self._wind[:2] = kept * self._wind[:2] + gust
            change = (self._obeyed + self._wind) * slice_s + behind * lag_s * (1 - left)
            yield Pose(*change.tolist())

    def noisy(
        self, rgb: NDArray[np.uint8], depth_m: NDArray[np.float32]
    ) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        settings = self._settings
        if not (settings.image_noise or settings.depth_noise):
            return rgb, depth_m
        generator = keyed_generator("sensors", *self._key, self._moves)
        if settings.image_noise:
            grain = settings.image_noise * generator.standard_normal(rgb.shape, np.float32)
            rgb = (rgb + grain).round().clip(0, 255).astype(np.uint8)
        if settings.depth_noise:
            error = settings.depth_noise * generator.standard_normal(depth_m.shape, np.float32)
            depth_m = depth_m * np.exp(error)
        return rgb, depth_m
