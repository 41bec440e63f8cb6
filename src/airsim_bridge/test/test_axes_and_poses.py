"""The geometry against SciPy's, and the file of poses as people write it."""

import math

import airsim
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from airsim_bridge import axes
from airsim_bridge.poses import read_poses
from ttql_ros.errors import TtqlError
from ttql_ros.vehicle import Pose, quaternion

METRES = st.floats(-1000, 1000)
VECTORS = st.tuples(METRES, METRES, METRES)
YAWS, TILTS = st.floats(-3.14, 3.14), st.floats(-1.4, 1.4)


@given(VECTORS, VECTORS, TILTS, TILTS, YAWS)
def test_tilted_state_comes_out_in_ros_axes(position, velocity, roll, pitch, yaw):
    in_ned = Rotation.from_euler("ZYX", [yaw, pitch, roll])
    state = airsim.KinematicsState()
    state.position, state.linear_velocity = airsim.Vector3r(*position), airsim.Vector3r(*velocity)
    state.orientation = airsim.Quaternionr(*in_ned.as_quat())
    state.angular_velocity = airsim.Vector3r(0, 0, 0.5)
    motion = axes.motion_of(state)

    signs = np.array([1, -1, -1])
    assert motion.pose == pytest.approx([*signs * position, -yaw], abs=1e-6)
    assert (motion.roll_rad, motion.pitch_rad) == pytest.approx((roll, -pitch), abs=1e-6)
    in_body = signs * in_ned.inv().apply(velocity)
    assert motion.velocity == pytest.approx([*in_body, -0.5], abs=1e-6)


@given(TILTS, TILTS, YAWS)
def test_quaternion_is_scipys(roll, pitch, yaw):
    expected = Rotation.from_euler("ZYX", [yaw, pitch, roll])
    assert (Rotation.from_quat(quaternion(roll, pitch, yaw)) * expected.inv()).magnitude() < 1e-6


@given(VECTORS, YAWS)
def test_pose_survives_the_way_there_and_back(position, yaw):
    pose = Pose(*position, yaw)
    state = axes.resting_at(pose, airsim)
    assert axes.motion_of(state).pose == pytest.approx(pose, abs=1e-6)
    assert axes.is_near(state, pose._replace(yaw_rad=yaw + math.tau), 0.05)
    assert not axes.is_near(state, pose._replace(yaw_rad=yaw + 0.06), 0.05)
    assert not axes.is_near(state, pose._replace(z_m=pose.z_m + 0.06), 0.05)


@given(place=VECTORS, yaw_deg=st.floats(-360, 360))
def test_both_axes_name_the_same_pose(tmp_path_factory, place, yaw_deg):
    path, (x_m, y_m, z_m) = tmp_path_factory.getbasetemp() / "poses.yaml", place
    for name, sign in (("ros", 1), ("NED", -1)):
        pose = {"x_m": x_m, "y_m": sign * y_m, "z_m": sign * z_m, "yaw_deg": sign * yaw_deg}
        path.write_text(yaml.safe_dump({"axes": name, "poses": [pose]}))
        assert read_poses(path)[0].pose == pytest.approx((*place, math.radians(yaw_deg)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "poses.yaml"
    path.write_bytes(
        "# Küche\r\nposes:\r\n- x_m: 1e1\r\n  y_m: '-2'\r\n  z_m: .5\r\n".encode(encoding)
    )
    (start,) = read_poses(path)
    assert (start.pose, start.any_heading) == ((10, -2, 0.5, 0), True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("poses: [{x_m: 0, y_m: 0, z_m: -2}]", "`axes: ned` or `axes: ros`"),
        ("poses: [{x_m: 0, y_m: 0}]", r"poses\[0\].z_m is missing"),
        ("poses: [{x_m: 0, y_m: 0, z_m: 1, yaw: 3}]", "Did you mean yaw_deg"),
        ("poses: [{x_m: 0, y_m: 0, z_m: 1,5}]", "unknown setting '5'"),
        ("poses: [{x_m: nan, y_m: 0, z_m: 1}]", r"poses\[0\].x_m is 'nan'"),
        ("poses: [{x_m: 1e9, y_m: 0, z_m: 1}]", "20000"),
        ("poses: [[0, 0, 1, 90]]", r"poses\[0\].*x_m"),
        ("poses: []", "at least 1"),
        ("", "empty"),
    ],
)
def test_faulty_file_is_one_line_with_its_name_and_the_cause(tmp_path, text, cause):
    path = tmp_path / "poses.yaml"
    path.write_text(text)
    with pytest.raises(TtqlError, match=f"^{path}: .*{cause}.*$"):
        read_poses(path)
