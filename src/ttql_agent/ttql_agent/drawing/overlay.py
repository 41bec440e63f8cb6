"""The overlay: the camera with the Q-values and the reward's windows, beside a floor plan."""

import math
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from drone_sim.world import Colour
from ttql_agent.drawing.buildings import Building
from ttql_agent.drawing.floor_plan import CRASH, DRONE, FloorPlan
from ttql_agent.task.actions import GRID
from ttql_agent.task.reward import depth_reward, reward_windows
from ttql_agent.task.settings import OutcomeSettings
from ttql_ros.vehicle import Pose

# Small enough for Fast DDS's default segment of 512 KB, which rqt's best effort can't exceed.
CAMERA_WIDTH_PX, CAMERA_HEIGHT_PX, CAPTION_PX = 384, 216, 20
WIDTH_PX, HEIGHT_PX = CAMERA_WIDTH_PX + CAMERA_HEIGHT_PX, CAMERA_HEIGHT_PX + CAPTION_PX
CHOSEN = DRONE
WINDOW: Colour = (0, 230, 255)

_DARK: Colour = (25, 27, 32)
_WHITE: Colour = (255, 255, 255)
_WORST, _BEST = np.array((70, 50, 90)), np.array((20, 150, 60))
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.38


class Moment(NamedTuple):
    """One decision of a flight. What a backend or a policy doesn't have is None."""

    rgb: NDArray[np.uint8]
    depth_m: NDArray[np.float32] | None
    values: NDArray[np.floating] | None
    action: int | None
    pose: Pose
    building: Building
    path_m: NDArray[np.floating]
    crashes_m: NDArray[np.floating]
    episode: int
    step: int
    distance_m: float
    note: str = ""


class Overlay:
    def __init__(self, settings: OutcomeSettings) -> None:
        self._settings = settings
        self._plan: FloorPlan | None = None

    def draw(self, moment: Moment) -> NDArray[np.uint8]:
        """Return an RGB picture of WIDTH_PX × HEIGHT_PX."""
        picture = np.full((HEIGHT_PX, WIDTH_PX, 3), _DARK, np.uint8)
        camera = _enlarged(moment.rgb)
        if moment.depth_m is not None:
            self._draw_windows(camera, moment.depth_m)
        _draw_actions(camera, moment.values, moment.action)
        top, left = (CAMERA_HEIGHT_PX - len(camera)) // 2, (CAMERA_WIDTH_PX - camera.shape[1]) // 2
        picture[top : top + len(camera), left : left + camera.shape[1]] = camera

        if not self._plan or self._plan.building is not moment.building:
            self._plan = FloorPlan(moment.building, CAMERA_HEIGHT_PX)
        plan = self._plan.draw(moment.pose, moment.path_m, moment.crashes_m)
        picture[:CAMERA_HEIGHT_PX, CAMERA_WIDTH_PX:] = plan

        caption = (
            f"episode {moment.episode:,}   step {moment.step:,}   "
            f"flown {moment.distance_m:,.1f} m   height {moment.pose.z_m:.1f} m"
        )
        _write(picture, caption, (6, HEIGHT_PX - 6), _WHITE)
        if moment.note:
            middle = CAMERA_WIDTH_PX + CAMERA_HEIGHT_PX // 2, HEIGHT_PX - CAPTION_PX // 2
            _label(picture, moment.note, middle, _WHITE, CRASH)
        return picture

    def _draw_windows(self, camera: NDArray[np.uint8], depth_m: NDArray[np.float32]) -> None:
        """Outline the three windows, each with its free distance. The reward is the middle's."""
        cap_m = self._settings.depth_cap_m
        top, bottom, edges = reward_windows(depth_m, cap_m)
        down, across = np.divide(camera.shape[:2], depth_m.shape)
        top_px, bottom_px = round(top * down), min(round(bottom * down), len(camera)) - 1
        score = depth_reward(depth_m, cap_m=cap_m)
        shares = score.left, score.centre, score.right
        # Between two rows of values, so that neither hides the other.
        label_px = round(len(camera) * 2 / GRID)
        for (start, end), share in zip(pairwise(edges), shares, strict=True):
            if end > start:
                left_px, right_px = round(start * across), round(end * across) - 1
                cv2.rectangle(camera, (left_px, top_px), (right_px, bottom_px), WINDOW)
                text = "?" if math.isnan(share) else f"{share * cap_m:.1f} m"
                _label(camera, text, ((left_px + right_px) // 2, label_px), WINDOW, _DARK)


def _enlarged(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Fit a picture to the camera's panel, and keep its shape and its own pixels."""
    height, width = rgb.shape[:2]
    scale = min(CAMERA_WIDTH_PX / width, CAMERA_HEIGHT_PX / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    method = cv2.INTER_NEAREST if scale >= 1 else cv2.INTER_AREA
    return np.asarray(cv2.resize(rgb, size, interpolation=method), np.uint8)


def _draw_actions(
    camera: NDArray[np.uint8], values: NDArray[np.floating] | None, chosen: int | None
) -> None:
    """Action 0 is the top left cell. The greener a value, the nearer it is to the best."""
    cell_px = np.divide(camera.shape[1::-1], GRID)

    def corner(action: int, inset: float) -> tuple[int, int]:
        x, y = (np.array(divmod(action, GRID)[::-1]) + inset) * cell_px
        return round(x), round(y)

    if chosen is not None:
        cv2.rectangle(camera, corner(chosen, 0.2), corner(chosen, 0.8), CHOSEN, 2)
    if values is None:
        return
    shares = np.nan_to_num((values - values.min()) / (np.ptp(values) or 1.0))
    for action, (value, share) in enumerate(zip(values, shares, strict=True)):
        # A few shades are enough to read, and keep a GIF small.
        red, green, blue = (_WORST + round(5 * share**2) / 5 * (_BEST - _WORST)).tolist()
        text = f"{value:.2f}" if abs(value) < 100 else f"{value:.3g}"
        _label(camera, text, corner(action, 0.5), _WHITE, (int(red), int(green), int(blue)))


def _label(
    picture: NDArray[np.uint8], text: str, centre: tuple[int, int], ink: Colour, ground: Colour
) -> None:
    (width, _), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    left, middle = centre[0] - width // 2, centre[1]
    cv2.rectangle(picture, (left - 2, middle - 6), (left + width + 1, middle + 6), ground, -1)
    _write(picture, text, (left, middle + 4), ink)


def _write(picture: NDArray[np.uint8], text: str, origin: tuple[int, int], ink: Colour) -> None:
    cv2.putText(picture, text, origin, _FONT, _FONT_SCALE, ink, 1, cv2.LINE_AA)
