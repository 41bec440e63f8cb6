"""Failures that AirSim's users have reported, each met through the real client.

The numbers are those of threads at github.com/microsoft/AirSim.
"""

import itertools
import math
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from airsim_bridge.session import PICTURE_TRIES
from ttql_ros.errors import TtqlError
from ttql_ros.vehicle import AT_REST, BodyVelocity

FORWARD = BodyVelocity(1, 0, 0, 0)
INTO_THE_LEFT_WALL = BodyVelocity(0, 10, 0, 0)


def step(vehicle, velocity=FORWARD):
    vehicle.move(velocity, 0.4)
    return vehicle.sense()


def changed(index, **fields):
    """Return a fault that changes one picture of a reply."""
    return lambda pictures: [
        each | fields if i == index else each for i, each in enumerate(pictures)
    ]


BAD_REPLIES = {
    "no size": changed(0, width=0, height=0, image_data_uint8=b""),
    "one element": changed(1, image_data_float=[0.0]),
    "one pixel": changed(1, width=1, height=1, image_data_float=[5.0]),
    "wrong length": changed(0, image_data_uint8=bytes(1000)),
    "blank depth": changed(1, image_data_float=[0.0] * (128 * 72)),
    "short list": lambda pictures: pictures[:1],
}


@pytest.mark.parametrize("spoil", BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_01_empty_pictures_are_retried_counted_and_never_used(server, bridge, spoil):
    """1755"""
    vehicle, replies = bridge(server.port), itertools.count()
    server.faults.results["simGetImages"] = lambda good: spoil(good) if next(replies) < 2 else good
    frame = step(vehicle)
    assert (frame.interrupted, vehicle.bad_pictures) == (False, 2)
    assert frame.depth_m[35, 64] == pytest.approx(9.6, abs=0.01)

    server.faults.results["simGetImages"] = spoil
    last = step(vehicle)
    assert (last.interrupted, vehicle.bad_pictures) == (True, 2 + PICTURE_TRIES)
    assert np.array_equal(last.rgb, frame.rgb)


def test_02_drone_moves_in_every_episode_though_a_reset_drops_control(server, bridge):
    """553"""
    vehicle = bridge(server.port)
    for episode in (1, 2):
        vehicle.reset(0, episode)
        assert step(vehicle).distance_m == pytest.approx(0.4, abs=0.004)
    assert server.calls["reset"] == 3

    server.faults.results["isApiControlEnabled"] = lambda _: False
    with pytest.raises(TtqlError, match="not under API control"):
        bridge(server.port, reconnect_s=0)


@pytest.mark.ros
def test_03_collision_is_published_though_the_state_never_shows_it(
    server, bridge, bridge_settings, on_topics, client
):
    """4424"""
    remote = on_topics(bridge(server.port), bridge_settings(server.port))
    remote.reset(0, 0)
    assert step(remote, INTO_THE_LEFT_WALL).collided
    assert not client(server).getMultirotorState().collision.has_collided


@pytest.mark.parametrize("flag_is_seen", [True, False])
def test_04_brief_hit_is_exactly_one_event(server, bridge, flag_is_seen):
    """2433. The flag is missed if another client reads it first."""
    vehicle = bridge(server.port)
    if not flag_is_seen:
        server.faults.results["simGetCollisionInfo"] = lambda info: info | {"has_collided": False}
    moves = [FORWARD, INTO_THE_LEFT_WALL, BodyVelocity(0, -1, 0, 0), FORWARD]
    assert [step(vehicle, move).collided for move in moves] == [False, True, False, False]


def test_05_ground_is_no_crash_at_the_start_but_is_later(server, bridge):
    """1026"""
    seen = []
    server.faults.results["simGetCollisionInfo"] = lambda info: seen.append(info) or info

    def stand_on_the_ground(_):
        now_ns = server.api.clock.now_ns
        server.api.drone.advance(now_ns - 3_000_000, now_ns)

    server.faults.results["reset"] = stand_on_the_ground
    vehicle = bridge(server.port)
    assert (seen[0]["has_collided"], seen[0]["object_name"]) == (True, "Ground")
    assert not vehicle.sense().collided
    assert not step(vehicle).collided
    assert step(vehicle, BodyVelocity(0, 0, -5, 0)).collided
    assert seen[-1]["object_name"] == "Ground"


def test_06_first_picture_is_of_the_new_pose_and_the_drone_stays_there(server, bridge, tmp_path):
    """3049"""
    poses = tmp_path / "poses.yaml"
    poses.write_text("poses: [{x_m: 6, y_m: 4, z_m: 1, yaw_deg: 90}]")
    vehicle = bridge(server.port, starts=str(poses))
    step(vehicle, BodyVelocity(5, 0, 0, 1))
    vehicle.reset(0, 1)
    assert vehicle.sense().depth_m[35, 64] == pytest.approx(10 - 4, abs=0.01)
    assert vehicle.sense().velocity == pytest.approx(AT_REST)
    for _ in range(5):
        assert step(vehicle, AT_REST).pose == pytest.approx((6, 4, 1, math.pi / 2), abs=1e-3)

    stale = {"position": dict.fromkeys(("x_val", "y_val", "z_val"), 0.0)}
    server.faults.results["simGetVehiclePose"] = lambda pose: pose | stale
    with pytest.raises(TtqlError, match="did not go to its start"):
        bridge(server.port, reconnect_s=0)


def test_07_slow_agent_sees_the_same_step_length(server, bridge):
    """1043"""
    vehicle = bridge(server.port)
    # The server also starts each move late, so that a call sent after it would overtake it.
    server.faults.delays_s["moveByVelocityBodyFrame"] = 0.02
    for number, thinking_s in enumerate([0, 0.3, 0, 0.1], 1):
        time.sleep(thinking_s)
        frame = step(vehicle, BodyVelocity((-1) ** number, 0, 0, 0))
        assert frame.distance_m == pytest.approx(0.4 * number, rel=0.01)


def test_08_step_is_measured_on_the_simulators_clock(standin, bridge):
    """2285: a computer that can't keep up with ClockSpeed."""
    server = standin(clock_speed=200)
    vehicle = bridge(server.port)
    for number, server.faults.clock_share in enumerate([1, 0.3, 0.3, 0.1], 1):
        assert step(vehicle).distance_m == pytest.approx(0.4 * number, rel=0.01)


@pytest.mark.parametrize("stuck", ["never pauses", "clock stands still"])
def test_08_wait_for_the_pause_is_bounded(server, bridge, impatient, stuck):
    """2285"""
    vehicle = bridge(server.port)
    if stuck == "never pauses":
        server.faults.delays_s["simContinueForTime"] = math.inf
    else:
        server.faults.clock_share = 1e-9
    with impatient(vehicle):
        assert step(vehicle).interrupted


def test_09_threads_can_share_the_vehicle(server, bridge):
    """2893"""
    vehicle = bridge(server.port)

    def work(number):
        if number % 5 == 0:
            vehicle.reset(0, number)
        frame = step(vehicle)
        # The picture belongs to the pose that came with it.
        return frame.interrupted, round(float(frame.depth_m[35, 64]) + frame.pose.y_m, 1)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(60))) == {(False, 10.0)}


@pytest.mark.parametrize(
    ("dialect", "own", "other"),
    [("airsim", "airsim", "cosysairsim"), ("cosys", "cosysairsim", "airsim")],
)
def test_10_each_client_works_on_its_dialect_and_a_mismatch_names_it(
    standin, bridge, dialect, own, other
):
    """4754"""
    port = standin(dialect=dialect).port
    for name in ("auto", own):
        assert step(bridge(port, airsim_client=name)).distance_m == pytest.approx(0.4, abs=0.004)
    with pytest.raises(TtqlError, match=rf"needs the client {own}, .*pip install.* {own}=="):
        bridge(port, airsim_client=other)


def test_10_colosseum_names_its_own_client(standin, bridge):
    with pytest.raises(TtqlError, match=r"Colosseum 2\.3 or later.*Colosseum/PythonClient"):
        bridge(standin(dialect="colosseum").port)


@pytest.mark.ros
def test_11_slow_pictures_cost_one_request_a_step_and_never_queue(
    standin, bridge, bridge_settings, on_topics
):
    """4302. benchmarks/airsim_step.py times the decoding."""
    server = standin(camera_width=640, camera_height=360)
    remote = on_topics(bridge(server.port), bridge_settings(server.port))
    remote.reset(0, 0)
    server.faults.delays_s["simGetImages"] = 0.2
    before = server.calls["simGetImages"]
    for number in (1, 2, 3):
        remote.move(FORWARD, 0.4, copies=8)
        assert remote.sense().depth_m[35, 64] == pytest.approx(10 - 0.4 * number, abs=0.02)
    assert server.calls["simGetImages"] - before == 3


def test_12_depth_that_never_exceeds_one_is_warned_of_once(server, bridge, caplog):
    """3342"""
    step(bridge(server.port))
    assert caplog.text == ""
    server.faults.results["simGetImages"] = changed(1, image_data_float=[1.0] * (128 * 72))
    vehicle = bridge(server.port)
    for _ in range(6):
        step(vehicle)
    assert caplog.text.count("no depth beyond 1 m") == 1


def test_12_sky_is_clipped(server, bridge):
    """3342"""
    row = [65504.0, 10_000.0, math.inf, math.nan, 7.0] + [2.0] * 123
    server.faults.results["simGetImages"] = changed(1, image_data_float=row * 72)
    depth_m = bridge(server.port).sense().depth_m
    np.testing.assert_array_equal(depth_m[0, :5], [100, 100, 100, math.nan, 7])


@pytest.mark.parametrize(
    ("dialect", "order", "strongest"),
    [("airsim", "auto", 0), ("cosys", "auto", 0), ("airsim", "rgb", 2), ("cosys", "bgr", 2)],
)
def test_13_marker_is_red_on_each_dialect_unless_overridden(
    standin, bridge, dialect, order, strongest
):
    """3073"""
    top_left = bridge(standin(dialect=dialect).port, colour_order=order).sense().rgb[5, 10]
    assert np.flatnonzero(top_left > 30).tolist() == [strongest]


def test_14_killed_or_frozen_simulator_truncates_and_is_taken_back(
    standin_process, standin, bridge, impatient, wait_until, caplog
):
    """4120"""
    process, port = standin_process
    vehicle = bridge(port)

    def loses_and_regains(bring_back):
        with impatient(vehicle):
            frame = step(vehicle)
        assert (frame.interrupted, frame.collided) == (True, False)
        caplog.clear()
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(vehicle.reset, 0, 1)
            bring_back()
            waiting.result()
        frame = step(vehicle)
        assert not frame.interrupted
        assert frame.distance_m == pytest.approx(0.4, abs=0.004)

    def restart():
        wait_until(lambda: "Waiting up to" in caplog.text)
        standin(port=port)

    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    loses_and_regains(lambda: process.send_signal(signal.SIGCONT))
    process.kill()
    process.wait()
    loses_and_regains(restart)


@pytest.mark.ros
def test_15_topics_have_ros_units_frames_and_one_stamp(standin, bridge, bridge_settings, on_topics):
    """2369"""
    server, sent = standin(), []
    method, kinds = server.api.methods["moveByVelocityBodyFrame"]
    server.api.methods["moveByVelocityBodyFrame"] = (lambda *a: sent.append(a) or method(*a), kinds)
    server.faults.results["simGetImages"] = changed(1, time_stamp=1)
    remote = on_topics(bridge(server.port), bridge_settings(server.port))
    remote.reset(0, 0)
    remote.move(BodyVelocity(1, 0.5, 0.25, math.pi / 0.8), 0.4)

    assert sent[-1][:3] == (1, -0.5, -0.25)
    assert sent[-1][5] == {"is_rate": True, "yaw_or_rate": pytest.approx(-225)}
    headers = {topic: message.header for topic, message in remote.messages.items()}
    assert [header.stamp for header in headers.values()] == remote.stamps[-1:] * 5
    assert {topic: header.frame_id for topic, header in headers.items()} == {
        "camera/image_raw": "camera_optical_frame",
        "camera/camera_info": "camera_optical_frame",
        "depth/image_raw": "camera_optical_frame",
        "odom": "odom",
        "vehicle_state": "odom",
    }
    assert remote.messages["camera/camera_info"].k[0] == pytest.approx(76.27, abs=0.01)
    # After a quarter turn to the left, what was forward is now to the right.
    twist = remote.messages["odom"].twist.twist
    measured = twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z
    assert measured == pytest.approx((0.5, -1, 0.25, math.pi / 0.8), abs=0.01)
