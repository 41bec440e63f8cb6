"""What every vehicle must do, in the room of room.yaml. A new vehicle adds a line to VEHICLES."""

import math

import numpy as np
import pytest

from airsim_bridge.vehicle import AirSimVehicle
from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator
from ttql_ros.vehicle import BodyVelocity

PERIOD_S = 0.4
FORWARD = BodyVelocity(1, 0, 0, 0)

VEHICLES = [
    "builtin",
    "airsim lockstep",
    "airsim teleport",
    "airsim realtime",
    "cosys lockstep",
    pytest.param("builtin topics", marks=pytest.mark.ros),
    pytest.param("airsim lockstep topics", marks=pytest.mark.ros),
]


@pytest.fixture(params=VEHICLES)
def kind(request):
    return request.param.split()


@pytest.fixture
def make(kind, room, stack, standin, bridge_settings, on_topics):
    def vehicle(starts):
        if kind[0] == "builtin":
            settings = SimulatorSettings(map=room, starts=starts)
            made = Simulator(settings)
        else:
            port = standin(dialect=kind[0]).port
            settings = bridge_settings(port, stepping=kind[1], starts=starts)
            made = AirSimVehicle(settings)
        stack.callback(made.close)
        return on_topics(made, settings) if "topics" in kind else made

    return vehicle


@pytest.fixture
def vehicle(make):
    vehicle = make("fixed")
    vehicle.reset(0, 0)
    return vehicle


@pytest.fixture
def about(kind):
    """Compare what a step did. In real time, a drone coasts for up to 60 ms more."""
    return lambda value: pytest.approx(value, rel=0.16 if "realtime" in kind else 0.01, abs=0.002)


def step(vehicle, velocity):
    """Return how far one step went forward, left and up, and how far it turned."""
    before = vehicle.sense().pose
    vehicle.move(velocity, PERIOD_S)
    dx_m, dy_m, dz_m, turn_rad = np.subtract(vehicle.sense().pose, before)
    cos, sin = math.cos(before.yaw_rad), math.sin(before.yaw_rad)
    turn_rad = math.remainder(turn_rad, math.tau)
    return [dx_m * cos + dy_m * sin, dy_m * cos - dx_m * sin, dz_m, turn_rad]


def test_each_axis_has_its_sign_and_unit_at_any_heading(vehicle, about):
    assert vehicle.sense().pose.yaw_rad == pytest.approx(math.pi / 2)
    for _ in range(3):
        for axis in range(4):
            for rate in (0.75, -0.5):
                velocity = BodyVelocity(*(rate * np.eye(4)[axis]))
                assert step(vehicle, velocity) == about([each * PERIOD_S for each in velocity])
        vehicle.move(BodyVelocity(0, 0, 0, 3), PERIOD_S)


def test_camera_agrees_with_the_axes(vehicle, about):
    def clearances_m():
        """To the wall ahead, the wall on the left and the floor, by the pinhole model."""
        depth_m, focal_px = vehicle.sense().depth_m, 64 / math.tan(math.radians(40))
        return np.array(
            [depth_m[35, 64], depth_m[35, 0] * 63.5 / focal_px, depth_m[71, 64] * 35.5 / focal_px]
        )

    assert clearances_m() == pytest.approx([10, 3, 1.5], abs=0.01)
    vehicle.move(BodyVelocity(10, 2.5, 2.5, 0), PERIOD_S)
    assert (clearances_m() - [10, 3, 1.5]).tolist() == about([-4, -1, 1])


def test_depth_is_planar_and_in_metres(vehicle):
    depth_m = vehicle.sense().depth_m
    assert (depth_m.shape, depth_m.dtype) == ((72, 128), np.float32)
    # Along the rays, the far end of this stretch of wall would be 13 m away.
    assert depth_m[30:40, 50:] == pytest.approx(10, abs=0.01)


def test_red_marker_is_red_and_top_left(vehicle):
    rgb = vehicle.sense().rgb
    assert (rgb.shape, rgb.dtype) == ((72, 128, 3), np.uint8)
    rows, columns = np.nonzero((rgb[:, :, 0] > 100) & (rgb[:, :, 1:].max(axis=2) < 30))
    assert len(rows) > 100
    assert rows.max() < 72 / 4
    assert columns.max() < 128 / 4


def test_step_goes_straight_while_it_turns(vehicle, about):
    assert step(vehicle, BodyVelocity(1, 0, 0, 1)) == about([0.4, 0, 0, 0.4])


def test_distance_is_the_horizontal_path(vehicle, about):
    for velocity in [FORWARD] * 4 + [BodyVelocity(-1, 0, 1, 0)]:
        vehicle.move(velocity, PERIOD_S)
    frame = vehicle.sense()
    assert frame.distance_m == about(2.0)
    assert not frame.collided
    assert not frame.interrupted


def test_wall_stops_the_drone_and_a_reset_forgets_it(vehicle):
    start = vehicle.sense()
    vehicle.move(BodyVelocity(0, 5, 0, 0), PERIOD_S)
    assert not vehicle.sense().collided
    vehicle.move(BodyVelocity(0, 5, 0, 0), PERIOD_S)
    for frame in (vehicle.sense(), vehicle.sense()):
        assert frame.collided
        assert not frame.interrupted
        assert frame.distance_m == pytest.approx(3 - 0.2, abs=0.02)

    vehicle.reset(0, 1)
    again = vehicle.sense()
    assert (again.collided, again.distance_m) == (False, 0)
    assert again.pose == pytest.approx(start.pose, abs=1e-3)
    assert np.array_equal(again.rgb, start.rgb)
    assert step(vehicle, FORWARD)[0] > 0.39
    assert not vehicle.sense().collided


def test_random_starts_follow_the_seed_and_have_room_ahead(make):
    vehicle = make("random")

    def start(seed, episode):
        vehicle.reset(seed, episode)
        assert vehicle.sense().depth_m[36, 64] > 2.7
        return tuple(np.round(vehicle.sense().pose, 3))

    assert len({start(1, 0), start(1, 1), start(2, 0)}) == 3
    assert start(1, 1) == start(1, 1)
