"""The bridge's settings, refusals and manners."""

import asyncio
import json
import math
import socket
import sys
import threading

import pytest

from airsim_bridge.settings import BridgeSettings
from airsim_bridge.vehicle import MAX_INTERRUPTIONS_IN_A_ROW, AirSimVehicle
from ttql_agent.settings.layers import CONFIG
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest
from ttql_ros.vehicle import BodyVelocity

FORWARD = BodyVelocity(1, 0, 0, 0)


def with_poses(tmp_path, *poses):
    path = tmp_path / "poses.yaml"
    path.write_text(json.dumps({"poses": poses}))
    return str(path)


def position_m(client):
    """Ask the server, since its thread moves the clock first and the drone after."""
    return client.getMultirotorState().kinematics_estimated.position.to_numpy_array()


def test_looking_at_a_simulator_changes_nothing_in_it(server, bridge_settings):
    AirSimVehicle(bridge_settings(server.port, level="pyramid")).close()
    assert all(name.startswith(("get", "simGet")) for name in server.calls)
    assert "simGetCollisionInfo" not in server.calls


def test_second_user_of_a_simulator_is_refused_until_the_first_closes(
    server, bridge, bridge_settings
):
    first = bridge(server.port)
    with pytest.raises(TtqlError, match="another run or environment is using AirSim at localhost"):
        AirSimVehicle(bridge_settings(server.port, host="localhost"))
    first.close()
    AirSimVehicle(bridge_settings(server.port, host="localhost")).close()


def test_closing_leaves_the_simulation_running_and_the_drone_still(
    server, bridge, client, wait_until
):
    vehicle = bridge(server.port)
    vehicle.move(FORWARD, 0.4)
    closed_ns = server.api.clock.now_ns
    vehicle.close()
    wait_until(lambda: server.api.clock.now_ns > closed_ns + 10e9)
    assert position_m(client(server)) == pytest.approx([0, -0.4, -1.29], abs=0.005)
    wait_until(lambda: "airsim client" not in [each.name for each in threading.enumerate()])


def test_real_time_runs_on_between_steps_and_the_drone_waits(standin, bridge, client, wait_until):
    server = standin(clock_speed=8)
    vehicle = bridge(server.port, stepping="realtime")
    vehicle.move(FORWARD, 0.4)
    moved_ns = server.api.clock.now_ns
    wait_until(lambda: server.api.clock.now_ns > moved_ns + 1e9)
    assert -position_m(client(server))[1] == pytest.approx(0.46, abs=0.005)


@pytest.mark.parametrize("clock_speed", [1.5, 20, 10_000])
def test_step_has_its_length_at_any_clock_speed(standin, bridge, clock_speed):
    vehicle = bridge(standin(clock_speed=clock_speed).port)
    vehicle.move(FORWARD, 0.4)
    assert vehicle.sense().distance_m == pytest.approx(0.4, abs=0.004)


def test_step_that_runs_long_is_warned_of(server, bridge, caplog):
    server.faults.clock_share = 0.5
    vehicle = bridge(server.port)
    server.faults.clock_share = 1
    vehicle.move(FORWARD, 0.4)
    assert "Lower its ClockSpeed" in caplog.text


def test_it_works_inside_a_running_event_loop_as_in_a_notebook(server, bridge):
    async def cell():
        return bridge(server.port).sense()

    assert asyncio.run(cell()).depth_m[35, 64] == pytest.approx(10)


def test_ceiling_limits_the_climb(server, bridge):
    vehicle = bridge(server.port, ceiling_m=1.8)
    for _ in range(4):
        vehicle.move(BodyVelocity(1, 0, 1, 0), 0.4)
    assert vehicle.sense().pose.z_m == pytest.approx(1.8, abs=0.01)


def test_starts_are_drawn_from_the_file_and_blocked_ones_left_out(server, bridge, tmp_path, caplog):
    free = [{"x_m": x_m, "y_m": 2, "z_m": 1, "yaw_deg": 0} for x_m in (1, 2, 3)]
    in_the_wall = {"x_m": -3.1, "y_m": 0, "z_m": 1}
    vehicle = bridge(server.port, starts=with_poses(tmp_path, *free, in_the_wall))
    drawn = set()
    for episode in range(25):
        vehicle.reset(0, episode)
        drawn.add(tuple(round(each, 3) for each in vehicle.sense().pose))
    assert drawn == {(1, 2, 1, 0), (2, 2, 1, 0), (3, 2, 1, 0)}
    assert caplog.text.count("poses[3]") == 1
    with pytest.raises(TtqlError, match=r"poses\[0\] of .*poses.yaml touches Building. Move it"):
        bridge(server.port, starts=with_poses(tmp_path, in_the_wall))


def test_drawn_heading_turns_away_from_a_near_wall(server, bridge, tmp_path):
    vehicle = bridge(server.port, starts=with_poses(tmp_path, {"x_m": -2, "y_m": 0, "z_m": 1.3}))
    for episode in range(15):
        vehicle.reset(0, episode)
        assert vehicle.sense().depth_m[36, 64] > 2.7


def test_given_heading_is_kept_at_a_near_wall_with_a_warning(server, bridge, tmp_path, caplog):
    poses = with_poses(tmp_path, {"x_m": -2, "y_m": 0, "z_m": 1.3, "yaw_deg": 180})
    assert bridge(server.port, starts=poses).sense().depth_m[36, 64] == pytest.approx(1, abs=0.01)
    assert "within crash_distance_m ahead of poses[0]" in caplog.text


def test_shipped_poses_are_free_in_the_default_map(standin, bridge, caplog):
    vehicle = bridge(standin(map="techno").port, starts=str(CONFIG / "airsim" / "poses.yaml"))
    places = set()
    for episode in range(60):
        vehicle.reset(0, episode)
        places.add(vehicle.sense().pose[:2])
    assert (len(places), caplog.text) == (12, "")


def test_shipped_settings_bind_to_loopback_and_fit_the_defaults(standin, bridge):
    shipped = json.loads((CONFIG / "airsim" / "settings.json").read_text())
    assert (shipped["LocalHostIp"], shipped["ApiServerPort"]) == (
        "127.0.0.1",
        BridgeSettings().port,
    )
    captures = shipped["CameraDefaults"]["CaptureSettings"]
    assert [each["ImageType"] for each in captures] == [0, 1]
    ((width, height, fov_deg),) = {(c["Width"], c["Height"], c["FOV_Degrees"]) for c in captures}
    server = standin(camera_width=width, camera_height=height, fov_deg=fov_deg)
    frame = bridge(server.port, vehicle=next(iter(shipped["Vehicles"]))).sense()
    assert frame.rgb.shape[:2] == frame.depth_m.shape == (72, 128)
    assert frame.depth_m[35, 64] == pytest.approx(10)


def test_level_is_loaded_once_and_an_unknown_one_is_warned_of(server, bridge, caplog):
    vehicle = bridge(server.port, level="pyramid")
    vehicle.reset(0, 1)
    assert vehicle.sense().depth_m[35, 64] == pytest.approx(10 - 0.15 - 2.5, abs=0.01)
    assert server.calls["simLoadLevel"] == 2
    assert "unknown" not in caplog.text
    bridge(server.port, level="pyramd")
    assert "pyramd is either open already, or unknown" in caplog.text


@pytest.mark.parametrize(
    ("served", "given", "message"),
    [
        ({}, {"camera": "nose"}, "refused a call .* the camera nose"),
        ({}, {"vehicle": "Drone2"}, "refused a call .* the vehicle Drone2"),
        ({"dialect": "cosys"}, {"vehicle": "Drone2"}, "refused a call .* the vehicle Drone2"),
        ({"fov_deg": 90}, {}, "sees 90°, but fov_deg is 80.*fov_deg:=90"),
        ({"camera_height": 96}, {}, "128 × 96.*camera_width:=128 camera_height:=96"),
        ({}, {"host": "127.0.0.1:41451"}, "Give the port as port:=N"),
    ],
)
def test_mismatch_is_refused_with_the_way_out(standin, bridge, served, given, message):
    server = standin(**served)
    with pytest.raises(TtqlError, match=message):
        bridge(server.port, **given)
    assert "reset" not in server.calls


def test_missing_client_is_named(standin, bridge, monkeypatch):
    monkeypatch.setitem(sys.modules, "cosysairsim", None)
    with pytest.raises(TtqlError, match=r"pip install cosysairsim==3\.5\.0"):
        bridge(standin(dialect="cosys").port)


def test_server_that_accepts_and_says_nothing_is_no_simulator(bridge):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        with pytest.raises(TtqlError, match=rf"127\.0\.0\.1:{port} \(no answer in 0.5 s\)"):
            bridge(port, airsim_timeout_s=0.5)


@pytest.mark.parametrize("stepping", ["lockstep", "teleport", "realtime"])
def test_reset_by_someone_else_is_an_interruption_and_no_crash(server, bridge, client, stepping):
    vehicle = bridge(server.port, stepping=stepping)
    client(server).reset()
    vehicle.move(FORWARD, 0.4)
    assert (vehicle.sense().interrupted, vehicle.sense().collided) == (True, False)


def test_endless_interruptions_end_the_run(server, bridge):
    vehicle = bridge(server.port)

    def interrupted_episode():
        server.faults.results["simGetImages"] = lambda _: []
        vehicle.move(FORWARD, 0.4)
        server.faults.results.clear()
        vehicle.reset(0, 0)

    for _ in range(MAX_INTERRUPTIONS_IN_A_ROW - 1):
        interrupted_episode()
    with pytest.raises(TtqlError, match=r"interrupted 10 episodes in a row .*0 pictures came"):
        interrupted_episode()


def test_stop_request_ends_the_wait_for_a_stuck_simulator(server, bridge_settings, monkeypatch):
    monkeypatch.setattr("airsim_bridge.session._FAREWELL_S", 0.1)
    stop = StopRequest()
    vehicle = AirSimVehicle(bridge_settings(server.port, airsim_timeout_s=600), stop)
    server.faults.delays_s["reset"] = math.inf
    stop.signal_number = 2
    with pytest.raises(Stopped):
        vehicle.reset(0, 0)
    vehicle.close()
