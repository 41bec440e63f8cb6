import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drone_sim.settings import SHIPPED_WORLDS, SimulatorSettings
from drone_sim.simulator import Simulator
from ttql_ros.vehicle import CRASH_DISTANCE_M, BodyVelocity, Pose

speeds = st.floats(-30, 30)


@pytest.fixture(scope="module")
def empty_room(room):
    return room()


def test_a_command_is_in_the_body_frame_at_the_start_of_the_period(empty_room):
    empty_room.place(Pose(0, 0, 1, math.pi / 2))
    empty_room.move(BodyVelocity(2, 1.5, 0.5, 1), 0.4)
    frame = empty_room.sense()
    assert frame.pose == pytest.approx((-0.6, 0.8, 1.2, math.pi / 2 + 0.4))
    assert frame.distance_m == pytest.approx(1.0)
    assert not frame.collided


@given(speeds, speeds, speeds)
def test_the_drone_stops_where_it_first_touches_the_room(empty_room, forward, left, up):
    empty_room.place(Pose(0, 0, 1.5, 0))
    empty_room.move(BodyVelocity(forward, left, up, 0), 1)
    x_m, y_m, z_m, _ = empty_room.pose
    gap_m = min(4.8 - abs(x_m), 3.8 - abs(y_m), 1.3 - abs(z_m - 1.5))
    assert gap_m > -1e-9
    if empty_room.sense().collided:
        assert gap_m < 0.002
    else:
        assert (x_m, y_m, z_m) == pytest.approx((forward, left, 1.5 + up))


@pytest.mark.parametrize(
    ("screen", "stops"),
    [({}, True), ({"height_m": 1.4}, True), ({"height_m": 1.2}, False), ({"base_m": 1.8}, False)],
)
def test_a_thin_screen_stops_a_fast_drone_unless_it_passes_over_or_under(room, screen, stops):
    simulator = room(
        {"boxes": [{"material": "red", "at_m": [2, 0], "size_m": [0.01, 3], **screen}]}
    )
    simulator.move(BodyVelocity(40, 0, 0, 0), 0.1)
    assert simulator.sense().collided == stops
    assert (simulator.pose.x_m < 2) == stops


@pytest.mark.parametrize("name", SHIPPED_WORLDS)
def test_starts_differ_and_have_room_ahead(name):
    simulator = Simulator(SimulatorSettings(map=name))
    poses = set()
    for episode in range(100):
        simulator.reset(3, episode)
        poses.add(simulator.pose)
        simulator.move(BodyVelocity(2 * CRASH_DISTANCE_M, 0, 0, 0), 1)
        assert not simulator.sense().collided
    assert len(poses) == 100
    simulator.reset(3, 17)
    assert simulator.pose in poses
    Simulator(SimulatorSettings(map=name, starts="fixed"))  # Its own start has room too.


def test_no_start_is_outside_the_walls_or_in_a_sealed_room(room):
    outer = [[-5.1, -4.1], [5.1, -4.1], [5.1, 4.1], [-5.1, 4.1]]
    walls = [
        {"material": "grey", "closed": True, "points_m": outer},
        {"material": "grey", "points_m": [[1, -4], [1, 4]]},
    ]
    simulator = room({"walls": walls, "start": {"at_m": [-2, 0]}}, starts="random")
    for episode in range(200):
        simulator.reset(0, episode)
        assert -5 + CRASH_DISTANCE_M <= simulator.pose.x_m <= 0.9 - CRASH_DISTANCE_M
        assert abs(simulator.pose.y_m) <= 4 - CRASH_DISTANCE_M
