"""A vehicle's sensors as the standard topics."""

import math

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ttql_ros.images import colour_message, depth_message
from ttql_ros.node import LOCK_STEP_QOS
from ttql_ros.vehicle import (
    AT_REST,
    BODY_FRAME,
    CAMERA_FRAME,
    ODOM_FRAME,
    BodyVelocity,
    Frame,
    Pose,
    Vehicle,
    VehicleSettings,
    focal_length_px,
    quaternion,
)


def velocity_of(command: TwistStamped) -> BodyVelocity:
    linear = command.twist.linear
    return BodyVelocity(linear.x, linear.y, linear.z, command.twist.angular.z)


def position_of(pose: Pose) -> Point:
    # A NumPy scalar in a field can abort rclpy.
    return Point(x=float(pose.x_m), y=float(pose.y_m), z=float(pose.z_m))


class VehicleTopics:
    _frame: Frame

    def __init__(self, node: Node, vehicle: Vehicle, settings: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._settings = settings
        self._velocity, self._period_s = AT_REST, 0.0
        self._colour = node.create_publisher(Image, "camera/image_raw", LOCK_STEP_QOS)
        self._info = node.create_publisher(CameraInfo, "camera/camera_info", LOCK_STEP_QOS)
        self._depth = node.create_publisher(Image, "depth/image_raw", LOCK_STEP_QOS)
        self._odom = node.create_publisher(Odometry, "odom", LOCK_STEP_QOS)

    def reset(self, seed: int, episode: int) -> None:
        self._vehicle.reset(seed, episode)
        self._velocity = AT_REST
        self._frame = self._vehicle.sense()

    def move(self, velocity: BodyVelocity, period_s: float) -> None:
        self._velocity = velocity if all(map(math.isfinite, velocity)) else AT_REST
        self._period_s = period_s
        self._vehicle.move(self._velocity, period_s)
        self._frame = self._vehicle.sense()

    def publish_sensors(self, stamp: Time) -> None:
        camera = Header(stamp=stamp, frame_id=CAMERA_FRAME)
        self._colour.publish(colour_message(self._frame.rgb, camera))
        self._depth.publish(depth_message(self._frame.depth_m, camera))
        # Lock-step needs neither of these, so they cost nothing until someone listens.
        if self._info.get_subscription_count():
            self._info.publish(self._camera_info(camera))
        if self._odom.get_subscription_count():
            self._odom.publish(self._odometry(Header(stamp=stamp, frame_id=ODOM_FRAME)))

    def _camera_info(self, header: Header) -> CameraInfo:
        height, width = self._frame.depth_m.shape
        focal = focal_length_px(width, self._settings.fov_deg)
        centre_x, centre_y = (width - 1) / 2, (height - 1) / 2
        return CameraInfo(
            header=header,
            height=height,
            width=width,
            distortion_model="plumb_bob",
            d=[0.0] * 5,
            k=[focal, 0.0, centre_x, 0.0, focal, centre_y, 0.0, 0.0, 1.0],
            r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
            p=[focal, 0.0, centre_x, 0.0, 0.0, focal, centre_y, 0.0, 0.0, 0.0, 1.0, 0.0],
        )

    def _odometry(self, header: Header) -> Odometry:
        odometry = Odometry(header=header, child_frame_id=BODY_FRAME)
        frame = self._frame
        x, y, z, w = quaternion(frame.roll_rad, frame.pitch_rad, frame.pose.yaw_rad)
        odometry.pose.pose.position = position_of(frame.pose)
        odometry.pose.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
        linear, angular = odometry.twist.twist.linear, odometry.twist.twist.angular
        linear.x, linear.y, linear.z, angular.z = map(float, frame.velocity or self._as_commanded())
        return odometry

    def _as_commanded(self) -> BodyVelocity:
        forward, left, up, yaw_rate = AT_REST if self._frame.collided else self._velocity
        # The command is in the body frame before the turn, and odometry in the one after it.
        turn_rad = yaw_rate * self._period_s
        cos, sin = math.cos(turn_rad), math.sin(turn_rad)
        return BodyVelocity(forward * cos + left * sin, left * cos - forward * sin, up, yaw_rate)
