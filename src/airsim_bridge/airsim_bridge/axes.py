"""Between AirSim's axes (north, east, down) and REP 103's (forward, left, up).

They differ by half a turn about x, so y, z, pitch and yaw change sign. The origin stays AirSim's:
the place where the vehicle starts.
"""

import math
from typing import Any, NamedTuple

from ttql_ros.vehicle import BodyVelocity, Pose, quaternion


class Motion(NamedTuple):
    pose: Pose
    roll_rad: float
    pitch_rad: float
    velocity: BodyVelocity


def flipped(pose: Pose) -> Pose:
    """Return the pose in the other axes. It works both ways."""
    return Pose(pose.x_m, -pose.y_m, -pose.z_m, -pose.yaw_rad)


def position_m(vector: Any) -> tuple[float, float, float]:
    return vector.x_val, -vector.y_val, -vector.z_val


def motion_of(kinematics: Any) -> Motion:
    """Read a KinematicsState, whose linear velocity is the world's and angular one the body's."""
    turn = kinematics.orientation
    w, (x, y, z) = turn.w_val, position_m(turn)
    forward = (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y))
    left = (2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x))
    up = (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y))
    vx, vy, vz = position_m(kinematics.linear_velocity)
    ahead, aside, aloft = (
        vx * axis[0] + vy * axis[1] + vz * axis[2] for axis in (forward, left, up)
    )
    return Motion(
        pose=Pose(*position_m(kinematics.position), math.atan2(forward[1], forward[0])),
        roll_rad=math.atan2(left[2], up[2]),
        pitch_rad=math.atan2(-forward[2], math.hypot(forward[0], forward[1])),
        velocity=BodyVelocity(ahead, aside, aloft, -kinematics.angular_velocity.z_val),
    )


def resting_at(pose: Pose, package: Any) -> Any:
    """Return the client package's KinematicsState for a level drone that doesn't move."""
    north_m, east_m, down_m, yaw_rad = map(float, flipped(pose))
    state = package.KinematicsState()
    state.position = package.Vector3r(north_m, east_m, down_m)
    state.orientation = package.Quaternionr(*quaternion(0.0, 0.0, yaw_rad))
    # The client sends only the fields that were assigned.
    state.linear_velocity = state.angular_velocity = package.Vector3r()
    state.linear_acceleration = state.angular_acceleration = package.Vector3r()
    return state


def body_command(velocity: BodyVelocity) -> tuple[float, float, float, float]:
    """Return metres a second forward, right and down, and degrees a second to the right."""
    # Plain floats: the client can't send NumPy's, and says nothing.
    forward, left, up, yaw_rate = map(float, velocity)
    return forward, -left, -up, -math.degrees(yaw_rate)


def is_near(airsim_pose: Any, pose: Pose, tolerance: float) -> bool:
    """Return whether AirSim's Pose is within so many metres, and radians, of a level one."""
    turn = airsim_pose.orientation
    _, _, z, w = quaternion(0.0, 0.0, pose.yaw_rad)
    aligned = abs(turn.w_val * w - turn.z_val * z) >= math.cos(tolerance / 2)
    return aligned and math.dist(position_m(airsim_pose.position), pose[:3]) <= tolerance
