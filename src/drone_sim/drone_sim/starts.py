"""Where an episode may start."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from drone_sim.collision import clearance_m, clearance_map_m, free_share
from drone_sim.scene import Scene
from drone_sim.settings import SimulatorSettings
from drone_sim.world import Start
from ttql_ros.errors import TtqlError
from ttql_ros.seeding import keyed_generator
from ttql_ros.vehicle import Pose

_SPACING_M = 0.25
_TRIES = 100
# The crash distance that a refusal suggests leaves this share of the floor to start from.
_ROOMY_SHARE = 0.1


class Starts:
    """The world's own start, or random ones in the space that can be reached from it."""

    def __init__(self, scene: Scene, start: Start, settings: SimulatorSettings) -> None:
        self._scene = scene
        self._settings = settings
        self._fixed = Pose(*start.at_m, start.height_m, math.radians(start.yaw_deg))
        self._room_m = max(settings.crash_distance_m, 2 * settings.drone_radius_m)
        self._check_height()
        self._check_start(settings.drone_radius_m, "Move it.")
        self._places_m = self._roomy_places_m()
        if settings.starts == "fixed":
            advice = self._advice(self._start_room_m())
            self._check_start(self._room_m, f"{advice} Or move the start.")

    def pose(self, seed: int, episode: int) -> Pose:
        if self._settings.starts == "fixed":
            return self._fixed
        # A drone that starts facing a near wall can't turn in time, whatever its policy.
        ahead_m = 2 * self._room_m
        generator = keyed_generator("start", seed, episode)
        best, best_share = self._fixed, -1.0
        for _ in range(_TRIES):
            x_m, y_m = self._places_m[generator.integers(len(self._places_m))].tolist()
            pose = Pose(x_m, y_m, self._fixed.z_m, generator.uniform(-math.pi, math.pi))
            move_m = (ahead_m * math.cos(pose.yaw_rad), ahead_m * math.sin(pose.yaw_rad), 0.0)
            share = free_share(self._scene, pose[:3], move_m, self._settings.drone_radius_m)
            if share == 1:
                return pose
            if share > best_share:
                best, best_share = pose, share
        return best

    def _refusal(self, cause: str) -> TtqlError:
        return TtqlError(f"{self._settings.world_file or self._settings.map}: {cause}")

    def _check_height(self) -> None:
        z_m, radius_m = self._fixed.z_m, self._settings.drone_radius_m
        if not radius_m < z_m < self._scene.ceiling_m - radius_m - 0.01:
            raise self._refusal(
                f"a start {z_m} m high doesn't fit between the floor and a ceiling of "
                f"{self._scene.ceiling_m} m. Change the start's height_m, or ceiling_m."
            )

    def _start_room_m(self) -> float:
        return clearance_m(self._scene, *self._fixed[:3], self._room_m + 1)

    def _check_start(self, needed_m: float, advice: str) -> None:
        if (found_m := self._start_room_m()) < needed_m:
            raise self._refusal(
                f"the start ({self._fixed.x_m}, {self._fixed.y_m}) is {found_m:.2f} m from an "
                f"obstacle and needs {needed_m:.2f} m. {advice}"
            )

    def _advice(self, room_m: float) -> str:
        """Name the settings with which this much room is enough."""
        room_m = math.floor(room_m * 10) / 10
        if room_m >= 2 * self._settings.drone_radius_m:
            return f"Set crash_distance_m:={room_m} or less."
        if room_m > 0:
            return f"Set crash_distance_m:={room_m} and drone_radius_m:={room_m / 2}, or less."
        return "Check the map's scale."

    def _roomy_places_m(self) -> NDArray[np.float64]:
        scene, (x_m, y_m, z_m, _) = self._scene, self._fixed
        # The grid passes through the start, and reaches past every wall.
        left, below = (
            math.ceil((x_m - scene.origin_x_m) / _SPACING_M),
            math.ceil((y_m - scene.origin_y_m) / _SPACING_M),
        )
        xs_m = x_m + _SPACING_M * (np.arange(scene.columns * scene.cell_m / _SPACING_M) - left)
        ys_m = y_m + _SPACING_M * (np.arange(scene.rows * scene.cell_m / _SPACING_M) - below)
        clearances_m = clearance_map_m(scene, xs_m, ys_m, z_m, self._room_m + 0.1)
        passable = clearances_m > max(self._settings.drone_radius_m, _SPACING_M / 2)
        _, regions = cv2.connectedComponents(passable.view(np.uint8), connectivity=4)
        within = 0 <= left < len(xs_m) and 0 <= below < len(ys_m)
        if not within or regions[below, left] in (0, regions[0, 0]):
            raise self._refusal(f"the walls don't enclose the start ({x_m}, {y_m}). Close the gap.")
        reachable = regions == regions[below, left]
        rows, columns = np.nonzero(reachable & (clearances_m >= self._room_m))
        if len(rows) == 0:
            # The roomiest place alone would be a start with nowhere to fly.
            fitting_m = float(np.quantile(clearances_m[reachable], 1 - _ROOMY_SHARE))
            if self._settings.starts == "fixed":
                fitting_m = min(fitting_m, self._start_room_m())
            raise self._refusal(
                f"no place is {self._room_m:.2f} m from every obstacle. {self._advice(fitting_m)}"
            )
        return np.column_stack([xs_m[columns], ys_m[rows]])
