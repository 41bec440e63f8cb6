"""From what the vehicle senses to what the learner hears."""

import math
from typing import NamedTuple, TypedDict

import cv2
import numpy as np
from numpy.typing import NDArray

from ttql_agent.task.reward import centre_reward
from ttql_agent.task.settings import OutcomeSettings

_UNKNOWN_M = np.full((1, 1), np.nan, np.float32)


class StepInfo(TypedDict):
    """The `info` of a step, in-process and over ROS."""

    position_m: tuple[float, float, float]
    distance_m: float
    collided: bool
    interrupted: bool
    unscored: bool


class Outcome(NamedTuple):
    observation: NDArray[np.uint8]
    reward: float
    terminated: bool
    truncated: bool
    unscored: bool = False
    """There was no depth to judge by."""


def prepare_frame(rgb: NDArray[np.uint8], settings: OutcomeSettings) -> NDArray[np.uint8]:
    width, height = settings.frame_width, settings.frame_height
    if settings.framing == "crop":
        top, left = (rgb.shape[0] - height) // 2, (rgb.shape[1] - width) // 2
        return rgb[top : top + height, left : left + width].copy()
    if rgb.shape[:2] == (4 * height, 4 * width):  # OpenCV halves far faster than it quarters.
        rgb = np.asarray(cv2.resize(rgb, (2 * width, 2 * height), interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def judge(
    rgb: NDArray[np.uint8],
    depth_m: NDArray[np.float32] | None,
    collided: bool,
    interrupted: bool,
    step: int,
    settings: OutcomeSettings,
) -> Outcome:
    """Return the outcome of the frame that followed `step` actions."""
    observation = prepare_frame(rgb, settings)
    if step == 0 or interrupted:
        return Outcome(observation, 0.0, terminated=False, truncated=step > 0)
    depth_m = _UNKNOWN_M if depth_m is None else depth_m
    reward, crashed = centre_reward(
        depth_m, collided, settings.crash_distance_m, settings.depth_cap_m
    )
    truncated = not crashed and step >= settings.episode_steps
    if math.isnan(reward):
        return Outcome(observation, 0.0, False, truncated, unscored=True)
    return Outcome(observation, reward, crashed, truncated)
