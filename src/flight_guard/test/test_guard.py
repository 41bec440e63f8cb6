import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flight_guard.arrivals import Arrivals
from flight_guard.guard import Guard, State, level_rotation
from flight_guard.obstacles import Obstacles
from flight_guard.profile import driver_values
from flight_guard.settings import GuardSettings
from ttql_ros.errors import TtqlError
from ttql_ros.lens import Lens
from ttql_ros.vehicle import AT_REST, BodyVelocity

DRONE = {"command_topic": "c", "image_topic": "i", "depth_topic": "d", "odom_topic": "o"}
FORWARD = BodyVelocity(0.5, 0, 0, 0)
LENS = Lens.with_fov(80, 64, 36)
TICK_S = 0.05


class Bench:
    """A guard, and an ideal drone with a wall across its view."""

    def __init__(self, **settings):
        self.guard = Guard(GuardSettings.parse({**DRONE, "speed_m_s": 0.5, **settings}))
        self.now_s, self.stamp = 0.0, 0
        self.position_m, self.yaw_rad = np.array([0, 0, 1.5]), 0.0
        self.wall_x_m, self.silent = 50.0, set()
        self.sense()

    def sense(self):
        if "odometry" not in self.silent:
            self.guard.see_odometry(self.position_m, level_rotation(self.yaw_rad), self.now_s)
        if "picture" not in self.silent:
            self.guard.see_picture(self.now_s)
        if "depth" not in self.silent:
            left = (0.5 - (np.arange(64) + 0.5) / 64) / LENS.focal_x
            along_x = np.maximum(math.cos(self.yaw_rad) - left * math.sin(self.yaw_rad), 1e-6)
            depth_m = np.tile((self.wall_x_m - self.position_m[0]) / along_x, (36, 1))
            self.guard.see_depth(depth_m.astype(np.float32), LENS, self.now_s)

    def tick(self, velocity):
        if "command" not in self.silent:
            self.guard.command(self.stamp, velocity, self.now_s)
        output = self.guard.output(self.now_s)
        moved = output or AT_REST
        self.position_m = self.position_m + level_rotation(self.yaw_rad) @ moved[:3] * TICK_S
        self.yaw_rad += moved.yaw_rate_rad_s * TICK_S
        self.now_s += TICK_S
        self.sense()
        return output

    def fly(self, velocity, periods=1):
        outputs = []
        for _ in range(periods):
            self.stamp += 1
            outputs += [self.tick(velocity) for _ in range(16)]
        return outputs


def flying(**settings):
    bench = Bench(**settings)
    assert bench.guard.enable(0) is None
    return bench


def test_nothing_goes_out_until_it_is_enabled_and_an_older_command_never_does():
    bench = Bench()
    assert set(bench.fly(FORWARD)) == {None}
    bench.guard.enable(bench.now_s)
    assert {bench.tick(FORWARD) for _ in range(20)} == {AT_REST}
    assert bench.fly(FORWARD)[-1] == FORWARD


@pytest.mark.parametrize("lost", ["command", "picture", "depth", "odometry"])
def test_a_stale_input_stops_the_drone_until_it_is_enabled_again(lost):
    bench = flying()
    bench.fly(FORWARD)
    bench.silent = {lost}
    assert set(bench.fly(FORWARD)[8:]) == {AT_REST}
    assert lost in bench.guard.reason
    assert lost == "command" or lost in bench.guard.enable(bench.now_s)
    bench.silent = set()
    assert set(bench.fly(FORWARD)) == {AT_REST}
    assert bench.guard.enable(bench.now_s) is None
    assert bench.fly(FORWARD)[-1] == FORWARD


def test_repeating_one_command_does_not_keep_the_drone_flying():
    bench = flying()
    bench.fly(FORWARD)
    assert [bench.tick(FORWARD) for _ in range(10)][-1] == AT_REST


@pytest.mark.parametrize(
    ("upset", "reason"),
    [
        (lambda b: b.guard.command(9, BodyVelocity(0, math.nan, 0, 0), b.now_s), "not finite"),
        (lambda b: b.guard.see_odometry(np.full(3, np.inf), np.eye(3), b.now_s), "not finite"),
        (lambda b: b.guard.see_odometry(np.array([9, 0, 1.5]), np.eye(3), b.now_s), "jumped"),
        (lambda b: setattr(b, "now_s", b.now_s + 5) or b.sense(), "held up"),
    ],
)
def test_nonsense_stops_the_drone_at_once(upset, reason):
    bench = flying()
    bench.fly(FORWARD)
    upset(bench)
    assert bench.guard.output(bench.now_s) == AT_REST
    assert reason in bench.guard.reason


def test_a_blind_camera_counts_as_none():
    bench = flying()
    bench.wall_x_m = math.nan
    assert bench.fly(FORWARD)[-1] == AT_REST
    assert "usable depth" in bench.guard.reason


def test_release_sends_zeros_for_a_second_and_then_nothing():
    bench = flying()
    bench.fly(FORWARD)
    bench.guard.release("done", bench.now_s)
    outputs = bench.fly(FORWARD, 2)
    assert (set(outputs[:19]), set(outputs[21:])) == ({AT_REST}, {None})


@given(st.lists(st.tuples(*[st.floats(-50, 50)] * 4), min_size=1, max_size=4))
def test_speed_climb_turn_and_acceleration_are_limited(commands):
    bench = flying(unguarded="obstacles,fence,height")
    before_m_s = np.zeros(3)
    for command in commands:
        bench.stamp += 1
        for _ in range(8):
            heading = level_rotation(bench.yaw_rad)
            output = bench.tick(BodyVelocity(*command))
            assert math.hypot(*output[:2]) <= 1 + 1e-9
            assert abs(output.up_m_s) <= 0.3 + 1e-9
            assert abs(output.yaw_rate_rad_s) <= math.radians(60) + 1e-9
            assert np.linalg.norm(heading @ output[:3] - before_m_s) <= 1.5 * TICK_S + 1e-9
            before_m_s = heading @ output[:3]


def test_a_turn_keeps_its_course_in_the_world_and_lasts_one_period():
    bench = flying(max_acceleration_m_s2=20)
    turn_rad = math.radians(20)
    command = BodyVelocity(0.5 * math.cos(turn_rad), 0.5 * math.sin(turn_rad), 0, turn_rad / 0.8)
    bench.fly(command)
    for _ in range(4):  # The next command is late.
        bench.tick(command)
    assert bench.yaw_rad == pytest.approx(turn_rad)
    assert math.atan2(bench.position_m[1], bench.position_m[0]) == pytest.approx(turn_rad)


def test_it_stops_short_of_a_wall_and_remembers_it_after_turning_away():
    bench = flying()
    bench.wall_x_m = 2
    bench.fly(FORWARD, 8)
    assert bench.position_m[0] == pytest.approx(1.5, abs=0.02)
    assert bench.guard.restraint == "obstacles"
    bench.fly(BodyVelocity(0, 0, 0, math.pi / 3.2), 4)
    bench.fly(BodyVelocity(-0.5, 0, 0, 0), 4)
    assert bench.position_m[0] < 1.55


def test_an_obstacle_that_has_gone_is_forgotten():
    bench = flying()
    bench.wall_x_m = 2
    bench.fly(FORWARD, 6)
    bench.wall_x_m = 50
    bench.fly(FORWARD, 3)
    assert bench.position_m[0] > 2.3


@pytest.mark.parametrize("turn_away", [False, True])
def test_the_fence_is_around_the_place_of_enabling(turn_away):
    bench = Bench(fence_m=2, turn_away=turn_away)
    bench.position_m = np.array([10, 0, 1.5])
    bench.sense()
    bench.guard.enable(0)
    radii_m = [bench.fly(FORWARD) and math.dist(bench.position_m[:2], (10, 0)) for _ in range(25)]
    assert 1.7 < max(radii_m) < 2
    assert (bench.yaw_rad != 0) == turn_away


@pytest.mark.parametrize(("climb_m_s", "height_m"), [(0.3, 1.85), (-0.3, 1.15)])
def test_the_height_band_stops_the_climb_and_not_the_flight(climb_m_s, height_m):
    bench = flying(height_band_m="[1, 2]")
    assert bench.fly(BodyVelocity(0.5, 0, climb_m_s, 0), 6)[-1].forward_m_s == 0.5
    assert bench.position_m[2] == pytest.approx(height_m, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"depth_topic": None}, "say unguarded:=obstacles."),
        ({"odom_topic": None, "unguarded": "fence"}, "say unguarded:=fence,height."),
        ({"sharpest_turn_deg": 21, "max_turn_deg_s": 20}, "raise max_turn_deg_s"),
        ({"sharpest_turn_deg": 21, "max_acceleration_m_s2": 0.1}, "raise max_acceleration_m_s2"),
        ({"speed_m_s": 2}, "raise max_speed_m_s"),
        ({"speed_m_s": 0.9, "full_stick": 1}, "calibrate the sticks"),
        ({"height_band_m": "2,3"}, "Take off yourself"),
        ({"shadow": True}, "never commands"),
    ],
)
def test_it_refuses_to_enable_and_says_why(settings, cause):
    bench = Bench(**settings)
    assert cause in bench.guard.enable(0)
    assert bench.guard.state is State.SILENT


def test_sticks_stay_small_until_all_three_speeds_are_calibrated():
    def values(**calibration):
        settings = GuardSettings.parse({**DRONE, "full_stick": 100, **calibration})
        return driver_values(BodyVelocity(9, -9, 0.25, 0), settings, settings)

    assert values(stick_speed_m_s=1) == pytest.approx((30, -30, 25, 0))
    calibrated = values(stick_speed_m_s=1, stick_climb_m_s=0.5, stick_turn_deg_s=90)
    assert calibrated == pytest.approx((100, -100, 50, 0))


@pytest.mark.parametrize(
    "fault",
    [
        {"height_band_m": "2"},
        {"height_band_m": "0,5,2,5"},
        {"height_band_m": "2.5,0.5"},
        {"height_band_m": "0,inf"},
        {"unguarded": "walls"},
        {"command_topic": "/my-drone/cmd_vel"},
        {"linear_x": "left"},
        {"command_frame": "world", "odom_topic": None},
    ],
)
def test_ambiguous_settings_are_refused(fault):
    with pytest.raises(TtqlError):
        GuardSettings.parse(DRONE | fault)


@pytest.mark.ros
def test_the_guard_loads_no_heavy_library():
    script = "import sys, flight_guard.node; print({'torch', 'numba', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_fence_stays_put_after_a_stop_and_moves_only_after_a_release():
    bench = flying(fence_m=2)
    for _ in range(3):
        bench.fly(FORWARD, 8)
        bench.guard.hold("the episode has ended")
        assert bench.guard.enable(bench.now_s) is None
    assert bench.position_m[0] < 2
    bench.guard.release("disabled", bench.now_s)
    bench.fly(FORWARD, 2)
    bench.guard.enable(bench.now_s)
    bench.fly(FORWARD, 8)
    assert 3 < bench.position_m[0] < 4


@pytest.mark.parametrize(("post", "nearest_m"), [([0.5, np.nan], 0.5), ([-np.inf], 0.3)])
def test_a_post_that_turns_into_holes_or_is_too_near_is_still_there(post, nearest_m):
    obstacles, depth_m = Obstacles(2), np.full((90, 160), 9, np.float32)
    for value in post:
        depth_m[:, 80:82] = value
        assert obstacles.see(depth_m, LENS, np.zeros(3), np.eye(3))
    assert obstacles.points_m[:, 0].min() == pytest.approx(nearest_m)


@pytest.mark.parametrize(
    ("stamps_s", "age_s"),
    [
        ([500, 501, 502], 0),
        ([0, 0, 0], 0),
        ([500, 500, 500], 2),
        ([500, 500.5, 501], 1),
        ([500, 501, 7], 0),
    ],
)
def test_a_frozen_or_ever_later_sensor_shows_its_age_whatever_its_clock(stamps_s, age_s):
    arrivals = Arrivals()
    taken_s = [arrivals.taken_s(int(stamp * 1e9), 10 + now) for now, stamp in enumerate(stamps_s)]
    assert 12 - taken_s[-1] == pytest.approx(age_s, abs=0.01)


def test_a_table_seen_from_afar_is_known_when_the_drone_is_above_it():
    obstacles, depth_m = Obstacles(2), np.full((36, 64), np.inf, np.float32)
    depth_m[-1, 32] = 4  # 1.84 m below the camera.
    obstacles.see(depth_m, LENS, np.zeros(3), np.eye(3))
    obstacles.see(np.full_like(depth_m, np.inf), LENS, np.array([4, 0, -1]), np.eye(3))
    assert obstacles.points_m.tolist() == [pytest.approx([4, 0, -1.84], abs=0.06)]


def test_a_drone_that_is_held_back_does_not_sink_blindly():
    bench = flying()
    bench.wall_x_m = 0.5
    bench.fly(BodyVelocity(0.5, 0, -0.1, 0), 5)
    assert bench.position_m[2] > 1.48
