"""The depth reward (PEDRA): how far the nearest things straight ahead are."""

import math
from itertools import pairwise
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
    depth_m = np.asarray(depth_m)
    top, bottom, edges = reward_windows(depth_m, cap_m)
    left_m, centre_m, right_m = (
        _nearest_m(depth_m[top:bottom, start:end], cap_m) for start, end in pairwise(edges)
    )
    reward, crashed = _scored(centre_m, collided, crash_distance_m, cap_m)
    return DepthReward(reward, crashed, left_m / cap_m, centre_m / cap_m, right_m / cap_m)


def centre_reward(
    depth_m: NDArray[np.floating], collided: bool, crash_distance_m: float, cap_m: float
) -> tuple[float, bool]:
    """Return `depth_reward`'s reward and crash, without scoring the windows that neither needs."""
    top, bottom, (_, start, end, _) = reward_windows(depth_m, cap_m)
    centre_m = _nearest_m(depth_m[top:bottom, start:end], cap_m)
    return _scored(centre_m, collided, crash_distance_m, cap_m)


def reward_windows(
    depth_m: NDArray[np.floating], cap_m: float = DEPTH_CAP_M
) -> tuple[int, int, tuple[int, ...]]:
    """Return the three windows' top and bottom rows, and the four columns that bound them."""
    height, width = depth_m.shape
    known_m, total_m = _known(depth_m, cap_m)
    # The windows are 1/n of the picture each way, so open scenes get smaller ones.
    n = max(total_m / max(known_m.size, 1) * LEVELS_PER_M / 3, 1.0)
    top = math.floor(0.9 * height * (n - 1) / (2 * n))
    x0 = math.floor(width * (n - 1) / (2 * n))
    edges = [min(max(round(x0 + j * width / n), 0), width) for j in (-1, 0, 1, 2)]
    return top, round(top + height / n), tuple(edges)


def _scored(
    centre_m: float, collided: bool, crash_distance_m: float, cap_m: float
) -> tuple[float, bool]:
    crashed = bool(collided) or centre_m < crash_distance_m
    return CRASH_REWARD if crashed else centre_m / cap_m, crashed


def _known(depth_m: NDArray[np.floating], cap_m: float) -> tuple[NDArray[np.floating], float]:
    """Return a copy of the pixels that aren't NaN, capped, and their sum."""
    capped_m = np.maximum(np.minimum(depth_m, cap_m), 0.0).ravel()
    if math.isnan(total_m := float(np.add.reduce(capped_m))):
        return _known(capped_m[~np.isnan(capped_m)], cap_m)
    return capped_m, total_m


def _nearest_m(window_m: NDArray[np.floating], cap_m: float) -> float:
    """Return the mean of the window's nearest twentieth, and 0 for an empty window."""
    if window_m.size == 0:
        return 0.0
    known_m, _ = _known(window_m, cap_m)
    if known_m.size < _LEAST_KNOWN_SHARE * window_m.size:
        return math.nan
    count = max(round(_NEAREST_SHARE * known_m.size), 1)
    known_m.partition(count - 1)
    return float(np.add.reduce(known_m[:count], dtype=np.float64)) / count
