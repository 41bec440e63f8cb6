"""The built-in simulator behind a real driver's topics, units and quirks.

    python mock_driver.py mavros|mavros_body|tello_ros|tello_ros2|generic NAMESPACE WORLD

It is written from the drivers' sources, and reads no profile. On `truth` it tells where the drone
really is and what it was last told, in SI units; `place` carries the drone to a pose.
"""

import math
import sys
import time
from array import array

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Float64MultiArray, Header

from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator
from ttql_ros.node import open_node
from ttql_ros.stopping import Stopped, StopRequest
from ttql_ros.vehicle import BodyVelocity, Pose

# This Tello at full stick. The tests calibrate with the same figures.
TELLO_M_S, TELLO_CLIMB_M_S, TELLO_RAD_S = 1.5, 0.8, math.radians(90)


class MockDriver:
    def __init__(self, host, kind, world):
        self.node, self.kind = node, _ = host.node, kind
        tello, mavros = kind.startswith("tello"), kind.startswith("mavros")
        self.fov_deg, width, height = (55, 160, 120) if tello else (90, 160, 120)
        camera = {"camera_width": width, "camera_height": height, "fov_deg": self.fov_deg}
        self.simulator = Simulator(SimulatorSettings(map=world, starts="fixed", **camera))
        self.told, self.told_at, self.in_world = [0.0] * 4, 0.0, kind == "mavros"
        # PX4 gives up on offboard control after a second. A Tello keeps its last sticks.
        self.timeout_s = {"tello_ros": 12, "tello_ros2": math.inf}.get(kind, 1)
        self.publishers = {}
        if mavros:
            plugin = Node("setpoint_velocity", namespace="/mavros", context=node.context)
            plugin.declare_parameter("mav_frame", "LOCAL_NED" if self.in_world else "BODY_NED")
            plugin.create_subscription(
                TwistStamped, "~/cmd_vel", self.on_si, qos_profile_sensor_data
            )
            host.executor.add_node(plugin)
            self.offer("odom", Odometry, "/mavros/local_position/odom", qos_profile_sensor_data)
            self.offer("colour", Image, "/camera/camera/color/image_raw")
            self.offer("info", CameraInfo, "/camera/camera/color/camera_info")
            self.offer("depth", Image, "/camera/camera/depth/image_rect_raw")
            self.offer("depth info", CameraInfo, "/camera/camera/depth/camera_info")
        elif kind == "tello_ros":
            node.create_subscription(Twist, "/cmd_vel", self.on_tello_ros, 1)
            self.offer("colour", Image, "/image_raw")
            self.offer("info", CameraInfo, "/camera_info", qos_profile_sensor_data)
        elif kind == "tello_ros2":
            node.create_subscription(Twist, "/control", self.on_tello_ros2, 1)
            self.offer("colour", Image, "/image_raw")
        else:
            node.create_subscription(TwistStamped, "driver/cmd_vel", self.on_si, 1)
            self.offer("odom", Odometry, "odom")
            self.offer("colour", Image, "camera/image_raw", qos_profile_sensor_data)
            self.offer("info", CameraInfo, "camera/camera_info", qos_profile_sensor_data)
            self.offer("depth", Image, "depth/image_raw", qos_profile_sensor_data)
        self.offer("truth", Float64MultiArray, "truth")
        node.create_subscription(Float64MultiArray, "place", self.on_place, 1)
        self.moved_at, self.ticks = time.monotonic(), 0
        node.create_timer(0.04, self.tick)

    def offer(self, name, kind, topic, qos=5):
        self.publishers[name] = self.node.create_publisher(kind, topic, qos)

    def send(self, name, message):
        if name in self.publishers:
            self.publishers[name].publish(message)

    def on_place(self, message):
        self.simulator.place(Pose(*message.data))

    def obey(self, *velocity):
        self.move()
        self.told, self.told_at = list(velocity), time.monotonic()

    def on_si(self, message):
        linear = message.twist.linear
        self.obey(linear.x, linear.y, linear.z, message.twist.angular.z)

    def rc(self, right, forward, up, clockwise):
        """The Tello's own command, in hundredths of a stick."""
        level = TELLO_M_S / 100
        self.obey(
            forward * level,
            -right * level,
            up * TELLO_CLIMB_M_S / 100,
            -clockwise * TELLO_RAD_S / 100,
        )

    def on_tello_ros(self, twist):
        linear = twist.linear
        self.rc(*(round(100 * each) for each in (-linear.y, linear.x, linear.z, -twist.angular.z)))

    def on_tello_ros2(self, twist):
        self.rc(*map(int, (twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z)))

    def move(self):
        before, self.moved_at = self.moved_at, time.monotonic()
        if self.moved_at - self.told_at > self.timeout_s:
            self.told = [0.0] * 4
        x, y, up, turn = self.told
        if self.in_world:
            cos, sin = math.cos(self.simulator.pose.yaw_rad), math.sin(self.simulator.pose.yaw_rad)
            x, y = x * cos + y * sin, y * cos - x * sin
        self.simulator.move(BodyVelocity(x, y, up, turn), self.moved_at - before)

    def header(self):
        stamped = self.kind != "tello_ros2"
        return Header(stamp=self.node.get_clock().now().to_msg()) if stamped else Header()

    def picture(self, pixels, encoding):
        height, width = pixels.shape[:2]
        padded = np.pad(pixels.reshape(height, -1), ((0, 0), (0, 4)), constant_values=7)
        size = {"height": height, "width": width, "step": padded[0].nbytes}
        return Image(
            header=self.header(), encoding=encoding, data=array("B", padded.tobytes()), **size
        )

    def info(self, height, width):
        focal = width / 2 / math.tan(math.radians(self.fov_deg / 2))
        k = [focal, 0.0, (width - 1) / 2, 0.0, focal, (height - 1) / 2, 0.0, 0.0, 1.0]
        return CameraInfo(header=self.header(), height=height, width=width, k=k)

    def tick(self):
        self.move()
        self.ticks += 1
        frame = self.simulator.sense()
        self.send("truth", Float64MultiArray(data=[*frame.pose, *self.told, float(frame.collided)]))
        odometry = Odometry(header=self.header())
        position, orientation = odometry.pose.pose.position, odometry.pose.pose.orientation
        position.x, position.y, position.z, yaw_rad = frame.pose
        orientation.z, orientation.w = math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)
        self.send("odom", odometry)
        self.send("colour", self.picture(frame.rgb[:, :, ::-1], "bgr8"))
        self.send("info", self.info(*frame.depth_m.shape))
        if self.ticks % 2 == 0:  # Depth comes at half the rate, with holes.
            depth_m = frame.depth_m.copy()
            if self.kind == "generic":
                depth_m[::7, ::3], depth_m[1::7, ::5], depth_m[2::7, ::4] = np.nan, -np.inf, 0
                self.send("depth", self.picture(depth_m, "32FC1"))
            else:
                depth_mm = (1000 * depth_m[::2, ::2].clip(0, 60)).astype("<u2")
                depth_mm[::3, ::2] = 0
                self.send("depth", self.picture(depth_mm, "16UC1"))
                self.send("depth info", self.info(*depth_mm.shape))


if __name__ == "__main__":
    kind, namespace, world = sys.argv[1:]
    with open_node("mock_driver", namespace, stop=StopRequest.from_signals()) as host:
        MockDriver(host, kind, world)
        try:
            host.spin()
        except Stopped:
            sys.exit(0)
