import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drone_sim.settings import SHIPPED_WORLDS, SimulatorSettings
from drone_sim.simulator import Simulator, world_of
from drone_sim.textures import PATTERNS, texture_pyramids
from drone_sim.world import load_world
from ttql_ros.vehicle import Pose


@functools.cache
def shipped(name, **settings):
    return Simulator(SimulatorSettings(map=name, camera_width=32, camera_height=18, **settings))


def traced_depth_m(world, pose, width, height, fov_deg):
    """Intersect every pixel's ray with every solid in three dimensions, without any shortcut."""
    focal = width / 2 / math.tan(math.radians(fov_deg / 2))
    up, left = np.meshgrid(
        ((height - 1) / 2 - np.arange(height)) / focal,
        ((width - 1) / 2 - np.arange(width)) / focal,
        indexing="ij",
    )
    cos, sin = math.cos(pose.yaw_rad), math.sin(pose.yaw_rad)
    rays = np.stack([cos - left * sin, sin + left * cos, up], axis=-1)
    depth_m = np.where(up > 0, world.ceiling_m - pose.z_m, -pose.z_m) / up
    for solid in world.solids():
        corners = np.array(solid.corners_m)
        along = np.roll(corners, -1, axis=0) - corners
        normals = np.vstack(
            [np.c_[along[:, 1], -along[:, 0], 0 * along[:, 0]], [0, 0, 1], [0, 0, -1]]
        )
        offsets = np.r_[(normals[:-2, :2] * corners).sum(1), min(solid.top_m, 99), -solid.bottom_m]
        facing = rays @ normals.T
        crossings = (offsets - normals @ pose[:3]) / facing
        enter = np.where(facing < 0, crossings, 0).max(axis=-1)
        leave = np.where(facing > 0, crossings, np.inf).min(axis=-1)
        depth_m = np.where(enter < leave, np.minimum(depth_m, enter), depth_m)
    return depth_m


@pytest.mark.parametrize("name", SHIPPED_WORLDS)
@given(episode=st.integers(0, 10**6), z_m=st.floats(1.0, 2.5))
def test_depth_agrees_with_a_plain_ray_tracer(name, episode, z_m):
    simulator = shipped(name)
    simulator.reset(0, episode)
    simulator.place(simulator.pose._replace(z_m=z_m))
    expected_m = traced_depth_m(shipped_world(name), simulator.pose, 32, 18, 80)
    np.testing.assert_allclose(simulator.sense().depth_m, expected_m, rtol=1e-5)


@pytest.mark.parametrize(("width", "height", "fov_deg"), [(67, 10, 150), (9, 40, 20)])
def test_any_lens_sees_a_generated_building_as_the_ray_tracer_does(width, height, fov_deg):
    settings = SimulatorSettings(
        map="generated:3", camera_width=width, camera_height=height, fov_deg=fov_deg
    )
    simulator, world = Simulator(settings), world_of(settings)
    for episode in range(12):
        simulator.reset(0, episode)
        expected_m = traced_depth_m(world, simulator.pose, width, height, fov_deg)
        np.testing.assert_allclose(simulator.sense().depth_m, expected_m, rtol=1e-5)


def test_colours_agree_with_a_plain_statement_of_the_shading(room):
    colour, accent, size_m = np.array([200, 120, 30]), np.array([20, 90, 250]), 1.7
    brick = {"pattern": "brick", "colour": colour.tolist(), "accent": accent.tolist()}
    materials = {name: brick | {"size_m": size_m} for name in ("floor", "ceiling", "grey")}
    simulator = room({"materials": materials}, camera_width=131, camera_height=90, fov_deg=90)
    simulator.place(Pose(1.9, 0.37, 1.21, 0))
    frame, focal_px = simulator.sense(), 131 / 2

    depth_m = frame.depth_m.astype(float)
    y_m = 0.37 + depth_m * (65 - np.arange(131)) / focal_px
    z_m = 1.21 + depth_m * (44.5 - np.arange(90)[:, None]) / focal_px
    wall = np.isclose(depth_m, 3.1)  # It faces -x, away from the light.
    light = np.where(wall, (0.8 - 0.15) * np.where(z_m < 0.12, 0.55, 1), 1)[..., None]
    texels_per_pixel = depth_m / focal_px * 128 / size_m * np.where(wall, 1.01**-0.5, 2)
    level = np.log2(texels_per_pixel.clip(1)).astype(int)
    u, v = (
        np.floor(m * 128 / size_m).astype(int) % 128 >> level
        for m in (np.where(wall, -y_m, 1.9 + depth_m), np.where(wall, z_m, y_m))
    )
    share = texture_pyramids()[PATTERNS.index("brick"), level, u, v, None] / 255
    expected = light * (colour + share * (accent - colour))
    assert 0.3 < wall.mean() < 0.8
    # A ray that meets the very edge of a texel may fall either way.
    assert (abs(frame.rgb - expected).max(axis=-1) > 2.5).mean() < 0.002


@functools.cache
def shipped_world(name):
    return load_world(SHIPPED_WORLDS[name])


def test_depth_is_planar_and_in_metres(room):
    simulator = room()
    simulator.place(Pose(2, 0, 1.5, 0))
    assert simulator.sense().depth_m[36] == pytest.approx(3.0)


def test_red_marker_stays_red_and_top_left(room):
    marker = {"material": "red", "at_m": [4, 2], "size_m": [0.2, 1], "base_m": 2, "height_m": 0.6}
    rgb = room({"boxes": [marker]}).sense().rgb
    rows, columns = np.nonzero((rgb[..., 0] > 100) & (rgb[..., 1:].sum(axis=-1) == 0))
    assert len(rows) > 100
    assert rows.max() < 36
    assert columns.max() < 64
    assert rgb[0, 64].argmax() == 1  # The green ceiling.
    assert rgb[-1, 64].argmax() == 2  # The blue floor.


def test_a_table_top_shows_from_directly_above_it(room):
    table = {"material": "red", "at_m": [0, 0], "size_m": [6, 6], "height_m": 1}
    frame = room({"boxes": [table]}, starts="random", crash_distance_m=0.4, fov_deg=90)
    frame.place(Pose(0, 0, 1.5, 0))
    # The bottom row looks down by 35.5 pixels in a focal length of 64.
    assert frame.sense().depth_m[-1, 64] == pytest.approx(0.5 * 64 / 35.5)


def test_the_ceiling_setting_overrides_the_worlds(room):
    assert room(ceiling_m=2, fov_deg=90).sense().depth_m[0, 64] == pytest.approx(0.5 * 64 / 35.5)


@pytest.mark.parametrize("randomise", [False, True])
def test_appearance_follows_the_episode_only_when_randomised(randomise):
    simulator = shipped("pyramid", starts="fixed", randomise=randomise)
    frames = []
    for episode in (1, 2, 1):
        simulator.reset(5, episode)
        frames.append(simulator.sense())
    assert (frames[0].rgb == frames[2].rgb).all()
    assert (frames[0].rgb == frames[1].rgb).all() != randomise
    assert (frames[0].depth_m == frames[1].depth_m).all()
