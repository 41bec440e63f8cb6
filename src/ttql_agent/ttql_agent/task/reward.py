"""The depth reward (PEDRA): how far the nearest things straight ahead are."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ttql_agent.task.settings import DEPTH_CAP_M
from ttql_ros.vehicle import CRASH_DISTANCE_M, LEVELS_PER_M

CRASH_REWARD = -1.0
_NEAREST_SHARE = 0.05
_LEAST_KNOWN_SHARE = 0.2


class DepthReward(NamedTuple):
    """`left`, `centre` and `right` score three windows from 0 (touching) to 1 (the cap)."""

    reward: float
    crashed: bool
    left: float
    centre: float
    right: float


def depth_reward(
    depth_m: ArrayLike,
    collided: bool = False,
    crash_distance_m: float = CRASH_DISTANCE_M,
    cap_m: float = DEPTH_CAP_M,
) -> DepthReward:
    """Score a depth image in metres, with row 0 on top.

    Pixels that are NaN are left out. A window that is nearly all NaN scores NaN, and is no crash.
    """
    capped_m = np.asarray(depth_m).clip(0, cap_m)
    height, width = capped_m.shape
    # The windows are 1/n of the picture each way, so open scenes get smaller ones.
    n = max(_mean(capped_m) * LEVELS_PER_M / 3, 1.0)
    top = math.floor(0.9 * height * (n - 1) / (2 * n))
    band_m = capped_m[top : round(top + height / n)]
    x0 = math.floor(width * (n - 1) / (2 * n))
    edges = [min(max(round(x0 + j * width / n), 0), width) for j in (-1, 0, 1, 2)]
    left_m, centre_m, right_m = (_nearest_m(band_m[:, edges[j] : edges[j + 1]]) for j in range(3))
    crashed = bool(collided) or centre_m < crash_distance_m
    reward = CRASH_REWARD if crashed else centre_m / cap_m
    return DepthReward(reward, crashed, left_m / cap_m, centre_m / cap_m, right_m / cap_m)


def _known(pixels: NDArray[np.floating]) -> NDArray[np.floating]:
    unknown = np.isnan(pixels)
    return pixels[~unknown] if unknown.any() else pixels.ravel()


def _mean(pixels: NDArray[np.floating]) -> float:
    known = _known(pixels)
    return float(known.sum(dtype=np.float64)) / max(known.size, 1)


def _nearest_m(window_m: NDArray[np.floating]) -> float:
    """Return the mean of the window's nearest twentieth, and 0 for an empty window."""
    known_m = _known(window_m)
    if window_m.size == 0:
        return 0.0
    if known_m.size < _LEAST_KNOWN_SHARE * window_m.size:
        return math.nan
    count = max(round(_NEAREST_SHARE * known_m.size), 1)
    return float(np.partition(known_m, count - 1)[:count].sum(dtype=np.float64)) / count
