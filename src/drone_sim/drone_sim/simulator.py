"""The built-in vehicle."""

import functools
import math
from typing import NamedTuple

from drone_sim.appearance import Appearance, material_names, own_appearance, random_appearance
from drone_sim.camera import render
from drone_sim.collision import free_share
from drone_sim.disturbances import Disturbances
from drone_sim.generator import generate_world
from drone_sim.scene import Scene, build_scene
from drone_sim.settings import GENERATED, SimulatorSettings
from drone_sim.starts import Starts
from drone_sim.textures import texture_pyramids
from drone_sim.world import World, load_world
from ttql_ros.errors import TtqlError
from ttql_ros.seeding import keyed_generator
from ttql_ros.vehicle import BodyVelocity, Frame, Pose, displacement, focal_length_px

# `map:=generated` draws from these, which leaves the low numbers as buildings that it never shows.
CHANGING_BUILDINGS = range(1_000, 1_500)


def world_of(settings: SimulatorSettings, seed: int = 0, episode: int = 0) -> World:
    """Return the building of an episode. Only with `map:=generated` do episodes differ."""
    return _world(settings, _building_number(settings, seed, episode))


def _building_number(settings: SimulatorSettings, seed: int, episode: int) -> int:
    if settings.map == GENERATED:
        return int(keyed_generator("which building", seed, episode).choice(CHANGING_BUILDINGS))
    return 0 if settings.world_file else int(settings.map.partition(":")[2])


def _world(settings: SimulatorSettings, number: int) -> World:
    return load_world(settings.world_file) if settings.world_file else generate_world(number)


class _Building(NamedTuple):
    scene: Scene
    starts: Starts
    appearance: Appearance

    @classmethod
    def of(cls, settings: SimulatorSettings, number: int) -> "_Building":
        world = _world(settings, number)
        ceiling_m = settings.ceiling_m or world.ceiling_m
        scene = build_scene(world.solids(), material_names(world), ceiling_m)
        return cls(scene, Starts(scene, world.start, settings), own_appearance(world))


class Simulator:
    """Unless it is given disturbances, it flies exactly as commanded until it touches something."""

    def __init__(self, settings: SimulatorSettings) -> None:
        if settings.poses_file:
            raise TtqlError(
                f"starts is {settings.starts}, but it should be random or fixed. "
                "A file of poses needs backend:=airsim."
            )
        self._settings = settings
        self._building = functools.cache(functools.partial(_Building.of, settings))
        self.reset(seed=0, episode=0)

    def reset(self, seed: int, episode: int) -> None:
        self._key = seed, episode
        number = _building_number(self._settings, seed, episode)
        self.scene, starts, self._appearance = self._building(number)
        self.place(starts.pose(seed, episode))
        if self._settings.randomise:
            generator = keyed_generator("appearance", seed, episode)
            self._appearance = random_appearance(len(self._appearance.pattern), generator)

    def place(self, pose: Pose) -> None:
        """Put the drone at a pose, with no flight behind it."""
        self.pose = Pose(*map(float, pose))
        self._distance_m = 0.0
        self.collided = False
        self._disturbances = Disturbances(self._settings, *self._key)

    def move(self, velocity: BodyVelocity, period_s: float) -> None:
        wanted = displacement(velocity, period_s, self.pose.yaw_rad)
        self.collided = False
        for change in self._disturbances.motions(wanted, period_s):
            self._sweep(change)

    def _sweep(self, change: Pose) -> None:
        (x_m, y_m, z_m, yaw_rad), (dx_m, dy_m, up_m, turn_rad) = self.pose, change
        radius_m = self._settings.drone_radius_m
        share = free_share(self.scene, (x_m, y_m, z_m), (dx_m, dy_m, up_m), radius_m)
        self.pose = Pose(
            x_m + share * dx_m,
            y_m + share * dy_m,
            z_m + share * up_m,
            math.remainder(yaw_rad + share * turn_rad, math.tau),
        )
        self._distance_m += share * math.hypot(dx_m, dy_m)
        self.collided |= share < 1

    def sense(self) -> Frame:
        width, height = self._settings.camera_width, self._settings.camera_height
        focal_px = focal_length_px(width, self._settings.fov_deg)
        rgb, depth_m = render(
            self.scene, self._appearance, texture_pyramids(), self.pose[:], focal_px, width, height
        )
        rgb, depth_m = self._disturbances.noisy(rgb, depth_m)
        return Frame(rgb, depth_m, self.pose, self._distance_m, self.collided)

    def close(self) -> None:
        pass
