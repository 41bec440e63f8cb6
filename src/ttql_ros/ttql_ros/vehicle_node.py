"""Puts any vehicle on the topics, in lock-step."""

import math
from contextlib import closing

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from ttql_msgs.msg import VehicleState

from ttql_ros.images import colour_message, depth_message
from ttql_ros.lockstep import LockStep
from ttql_ros.node import LOCK_STEP_QOS, Host
from ttql_ros.vehicle import (
    AT_REST,
    BODY_FRAME,
    CAMERA_FRAME,
    ODOM_FRAME,
    BodyVelocity,
    Frame,
    Vehicle,
    VehicleSettings,
    focal_length_px,
    quaternion,
)


class VehicleTopics:
    """A vehicle as a lock-step simulation."""

    _frame: Frame

    def __init__(self, node: Node, vehicle: Vehicle, settings: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._settings = settings
        self._velocity = AT_REST
        self._colour = node.create_publisher(Image, "camera/image_raw", LOCK_STEP_QOS)
        self._info = node.create_publisher(CameraInfo, "camera/camera_info", LOCK_STEP_QOS)
        self._depth = node.create_publisher(Image, "depth/image_raw", LOCK_STEP_QOS)
        self._odom = node.create_publisher(Odometry, "odom", LOCK_STEP_QOS)
        self._state = node.create_publisher(VehicleState, "vehicle_state", LOCK_STEP_QOS)

    def reset(self, seed: int, episode: int) -> None:
        self._vehicle.reset(seed, episode)
        self._velocity = AT_REST
        self._frame = self._vehicle.sense()

    def advance(self, command: TwistStamped) -> None:
        linear = command.twist.linear
        velocity = BodyVelocity(linear.x, linear.y, linear.z, command.twist.angular.z)
        self._velocity = velocity if all(map(math.isfinite, velocity)) else AT_REST
        self._vehicle.move(self._velocity, self._settings.period_s)
        self._frame = self._vehicle.sense()

    def publish(self, stamp: Time, episode: int, step: int) -> None:
        frame = self._frame
        camera = Header(stamp=stamp, frame_id=CAMERA_FRAME)
        world = Header(stamp=stamp, frame_id=ODOM_FRAME)
        x_m, y_m, z_m, _ = map(float, frame.pose)  # A NumPy scalar in a field can abort rclpy.
        position = Point(x=x_m, y=y_m, z=z_m)
        self._colour.publish(colour_message(frame.rgb, camera))
        self._depth.publish(depth_message(frame.depth_m, camera))
        self._state.publish(
            VehicleState(
                header=world,
                episode=episode,
                step=step,
                position=position,
                distance_m=float(frame.distance_m),
                collided=bool(frame.collided),
                interrupted=bool(frame.interrupted),
            )
        )
        # Learning needs neither of these, so they cost nothing until someone listens.
        if self._info.get_subscription_count():
            self._info.publish(self._camera_info(camera))
        if self._odom.get_subscription_count():
            self._odom.publish(self._odometry(world, position))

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

    def _odometry(self, header: Header, position: Point) -> Odometry:
        odometry = Odometry(header=header, child_frame_id=BODY_FRAME)
        frame = self._frame
        x, y, z, w = quaternion(frame.roll_rad, frame.pitch_rad, frame.pose.yaw_rad)
        odometry.pose.pose.position = position
        odometry.pose.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
        linear, angular = odometry.twist.twist.linear, odometry.twist.twist.angular
        linear.x, linear.y, linear.z, angular.z = map(float, frame.velocity or self._as_commanded())
        return odometry

    def _as_commanded(self) -> BodyVelocity:
        forward, left, up, yaw_rate = AT_REST if self._frame.collided else self._velocity
        # The command is in the body frame before the turn, and odometry in the one after it.
        turn_rad = yaw_rate * self._settings.period_s
        cos, sin = math.cos(turn_rad), math.sin(turn_rad)
        return BodyVelocity(forward * cos + left * sin, left * cos - forward * sin, up, yaw_rate)


def serve_vehicle(host: Host, vehicle: Vehicle, settings: VehicleSettings) -> None:
    """Fly the vehicle from `cmd_vel` and `reset` until the node is stopped."""
    with closing(vehicle):
        topics = VehicleTopics(host.node, vehicle, settings)
        lock_step = LockStep(host.node, topics, lambda command: command.header.stamp)
        host.node.create_subscription(TwistStamped, "cmd_vel", lock_step.on_command, LOCK_STEP_QOS)
        host.spin()
