"""Time from a 640 × 480 picture's publication to the guard's command, through `ttql up`.

./run python benchmarks/flight_latency.py [RUN [STEPS]]

This process is the camera (colour and 16-bit depth at 30 Hz) and the driver, on loopback.
"""

import os
import subprocess
import sys
import tempfile
import time
from array import array
from bisect import bisect
from itertools import pairwise

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from ttql_msgs.msg import Step

from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator
from ttql_agent.graph import picture_environment
from ttql_agent.runs.source import SHIPPED
from ttql_ros.images import colour_message
from ttql_ros.lockstep import to_nanoseconds, to_stamp
from ttql_ros.node import Host, open_node
from ttql_ros.vehicle import focal_length_px

WIDTH, HEIGHT, FOV_DEG, RATE_HZ = 640, 480, 90, 30
# Short steps give more samples. The noise makes every command turn, which marks its first message.
FLIGHT = (
    "backend:=generic mode:=fly discovery:=localhost step_m:=0.1 angle_noise:=0.1 "
    "max_turn_deg_s:=720 max_acceleration_m_s2:=20"
)


def fly(
    host: Host, stack: subprocess.Popen[bytes]
) -> tuple[list[int], list[Step], list[TwistStamped]]:
    """Feed the graph until it has finished, and return the pictures' stamps and what came back."""
    camera = {"camera_width": WIDTH, "camera_height": HEIGHT, "fov_deg": FOV_DEG}
    frame = Simulator(SimulatorSettings.parse({**camera, "starts": "fixed"})).sense()
    colour = colour_message(frame.rgb, Header())
    depth_mm = array("B", (1000 * frame.depth_m.clip(0, 60)).astype("<u2").tobytes())
    depth = Image(height=HEIGHT, width=WIDTH, encoding="16UC1", step=2 * WIDTH, data=depth_mm)
    focal = focal_length_px(WIDTH, FOV_DEG)
    k = [focal, 0.0, WIDTH / 2, 0.0, focal, HEIGHT / 2, 0.0, 0.0, 1.0]
    odometry = Odometry()
    odometry.pose.pose.position.z = 1.5
    messages = {
        "camera/image_raw": colour,
        "depth/image_raw": depth,
        "camera/camera_info": CameraInfo(height=HEIGHT, width=WIDTH, k=k),
        "odom": odometry,
    }
    node = host.node
    publishers = [node.create_publisher(type(each), name, 5) for name, each in messages.items()]
    stamps_ns: list[int] = []
    steps: list[Step] = []
    commands: list[TwistStamped] = []
    node.create_subscription(Step, "step", steps.append, 100)
    node.create_subscription(TwistStamped, "driver/cmd_vel", commands.append, 100)
    switch = node.create_client(SetBool, "flight_guard/enable")
    due_s = time.monotonic()
    while stack.poll() is None:
        stamps_ns.append(time.time_ns())
        for publisher, message in zip(publishers, messages.values(), strict=True):
            message.header.stamp = to_stamp(stamps_ns[-1])
            publisher.publish(message)
        if not steps and len(stamps_ns) % RATE_HZ == 0:
            switch.call_async(SetBool.Request(data=True))
        # A camera takes no processor time from the graph, so the answers are read late.
        due_s = max(due_s + 1 / RATE_HZ, time.monotonic())
        time.sleep(max(due_s - 0.008 - time.monotonic(), 0))
        while (left_s := due_s - time.monotonic()) > 0:
            host.spin_once(left_s)
    return stamps_ns, steps, commands


def main() -> int:
    policy, count = [*sys.argv, SHIPPED][1], int(sys.argv[2]) if len(sys.argv) > 2 else 500
    namespace = f"latency_{os.getpid()}"
    with tempfile.TemporaryDirectory() as out:
        settings = [
            f"policy:={policy}",
            f"steps:={count}",
            f"namespace:={namespace}",
            f"out:={out}",
        ]
        stack = subprocess.Popen(["ttql", "up", "drone", *FLIGHT.split(), *settings])
        os.environ.update(picture_environment(3 * WIDTH * HEIGHT))
        try:
            with open_node("camera", namespace) as host:
                stamps_ns, steps, commands = fly(host, stack)
        finally:
            stack.terminate()
    turns = [(to_nanoseconds(each.header.stamp), each.twist.angular.z) for each in commands]
    steady_ns = [sent for (sent, turn), (_, after) in pairwise(turns) if turn == after != 0]
    pictures = {to_nanoseconds(s.image.header.stamp): to_nanoseconds(s.header.stamp) for s in steps}
    delays_ms, lost = [], 0
    for picture_ns, asked_ns in sorted(pictures.items())[1:-1]:
        delays_ms.append((steady_ns[bisect(steady_ns, picture_ns)] - picture_ns) / 1e6)
        # The step should have been made from the first picture after the request had arrived.
        lost += max(stamps_ns.index(picture_ns) - bisect(stamps_ns, asked_ns + 3_000_000), 0)
    median, high, worst = np.percentile(delays_ms, [50, 99, 100])
    print(
        f"{len(delays_ms)} steps: median {median:.1f} ms, 99th percentile {high:.1f} ms, "
        f"worst {worst:.1f} ms; {lost} frames lost"
    )
    return stack.returncode


if __name__ == "__main__":
    sys.exit(main())
