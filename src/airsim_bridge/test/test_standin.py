"""The stand-in has the real server's habits, as a user's own client sees them."""

import math
import socket

import airsim
import cosysairsim
import cv2
import msgpack
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgpackrpc.error import RPCError

from ttql_ros.errors import TtqlError

# The client's transport never tidies up after itself.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


def position(drone):
    return drone.getMultirotorState().kinematics_estimated.position.to_numpy_array()


def take_off(drone):
    drone.enableApiControl(True)
    assert drone.armDisarm(True)
    assert drone.takeoffAsync().get()
    return drone


def raw_call(connection, *call):
    connection.sendall(msgpack.packb([0, 7, *call]))
    return next(msgpack.Unpacker(connection.makefile("rb", buffering=0)))


@pytest.fixture
def connection(server):
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        yield connection


def test_take_off_climbs_two_metres_and_the_ground_is_read_once(server, client):
    drone = client(server)
    drone.simContinueForFrames(1)
    drone.simPause(False)
    assert position(take_off(drone)) == pytest.approx([0, 0, -2], abs=0.01)
    first, second = drone.simGetCollisionInfo(), drone.simGetCollisionInfo()
    assert (first.has_collided, second.has_collided) == (True, False)
    assert (second.object_name, second.time_stamp) == ("Ground", first.time_stamp)


def test_after_a_reset_a_move_succeeds_and_does_nothing(server, client):
    drone = take_off(client(server))
    drone.reset()
    assert not drone.isApiControlEnabled()
    assert not drone.armDisarm(True)
    assert drone.moveByVelocityAsync(1, 0, -1, 1).get()
    assert position(drone) == pytest.approx([0, 0, 0], abs=0.01)


def test_move_waits_on_simulated_time_and_a_new_one_cancels_it(server, client):
    drone = take_off(client(server))
    drone.simPause(True)
    first = drone.moveByVelocityAsync(1, 0, 0, 1)
    drone.simContinueForTime(0.0006)
    assert drone.simIsPause()
    assert first.result is None
    assert position(drone)[0] == pytest.approx(0.6)
    with pytest.raises(RPCError, match="Cannot perform takeoff"):
        drone.takeoffAsync().get()
    second = drone.moveByVelocityAsync(0, 1, 0, 1)
    assert first.get() is False
    drone.simContinueForTime(0.003)
    assert second.get() is True
    assert position(drone) == pytest.approx([0.6, 1.06, -2], abs=0.005)


def test_teleport_shows_at_the_next_frame_and_the_old_goal_pulls_back(server, client):
    drone = take_off(client(server))
    drone.simPause(True)
    drone.simSetVehiclePose(airsim.Pose(airsim.Vector3r(3, 0, -2)), True)
    assert (position(drone)[0], drone.simGetVehiclePose().position.x_val) == (3, 0)
    drone.simContinueForFrames(1)
    assert drone.simGetVehiclePose().position.x_val == pytest.approx(3, abs=0.1)
    drone.simContinueForTime(0.007)
    assert position(drone)[0] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("dialect", "package", "other", "red", "counts"),
    [
        ("airsim", airsim, cosysairsim, 2, "Expected: 2, got: 3"),
        ("cosys", cosysairsim, airsim, 0, "Expected: 3, got: 2"),
    ],
)
def test_dialects_differ_in_channels_and_arguments(
    standin, client, dialect, package, other, red, counts
):
    server = standin(dialect=dialect)
    drone = take_off(client(server, package.__name__))
    requests = [package.ImageRequest("0", 0, False, compress) for compress in (False, True)]
    raw, png = (np.frombuffer(r.image_data_uint8, np.uint8) for r in drone.simGetImages(requests))
    assert np.flatnonzero(raw.reshape(72, 128, 3)[20, 10] > 30).tolist() == [red]
    assert np.flatnonzero(cv2.imdecode(png, cv2.IMREAD_COLOR)[20, 10] > 30).tolist() == [2]
    with pytest.raises(RPCError, match=f"C0002.*{counts}"):
        client(server, other.__name__).simGetImages([other.ImageRequest("0", 0)])


def test_depth_has_half_precision_in_each_of_its_kinds(server, client):
    drone = take_off(client(server))
    responses = drone.simGetImages([airsim.ImageRequest("0", kind, True) for kind in (1, 2, 3)])
    planar, perspective, visible = (np.reshape(r.image_data_float, (72, 128)) for r in responses)
    assert np.array_equal(planar, planar.astype(np.float16))
    corner = planar[35, 127], perspective[35, 127], visible[35, 127]
    assert corner == pytest.approx((10, 10 / math.cos(math.radians(39.8)), 0.1), rel=0.002)
    assert drone.simGetCameraInfo("0").fov == 90


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (("fly", []), "could not find function 'fly'"),
        (("simPause", [1]), "std::bad_cast."),
        (("simSetVehiclePose", [[[0, 0, 0], [1, 0, 0, 0]], True, ""]), "std::bad_cast."),
    ],
)
def test_wrong_call_gets_the_librarys_error(connection, call, error):
    assert error in raw_call(connection, *call)[2]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats() | st.sampled_from(["", "0"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["position", "x_val", "camera_name"]), inner, max_size=2)
    ),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    call=st.tuples(st.just("simSetVehiclePose"), st.tuples(VALUES, st.booleans(), st.just("")))
    | st.tuples(st.just("simGetImages"), st.tuples(VALUES, st.just(""), st.booleans()))
    | st.tuples(st.sampled_from(["armDisarm", "simLoadLevel"]), st.lists(VALUES, max_size=2))
)
def test_any_arguments_get_an_answer(connection, call):
    assert raw_call(connection, *call)[:2] == [1, 7]


def test_other_protocol_is_hung_up_on_and_the_server_lives(server, connection, client):
    connection.sendall(b"GET / HTTP/1.1\r\n\r\n")
    assert connection.recv(1) == b""
    assert client(server).ping()


def test_taken_port_is_refused(server, standin):
    with pytest.raises(TtqlError, match=rf"127\.0\.0\.1:{server.port} .*port:=0"):
        standin(port=server.port)
