"""Stand-in servers on free loopback ports, and the vehicles and nodes that fly them."""

import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from unittest import mock

import pytest

from airsim_bridge.settings import BridgeSettings, StandinSettings
from airsim_bridge.standin.server import Server
from airsim_bridge.vehicle import AirSimVehicle
from ttql_ros.stopping import Stopped, StopRequest

ROOM = str(Path(__file__).with_name("room.yaml"))


@contextmanager
def in_thread(work):
    """Run work(stop) until the block ends."""
    stop = StopRequest()

    def run():
        with suppress(Stopped):
            work(stop)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.signal_number = 15
        thread.join()


@pytest.fixture
def room():
    return ROOM


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def standin(stack):
    """Start a stand-in in this process, where a test can reach its faults."""

    def start(until=stack, **settings):
        server = Server(StandinSettings.parse({"port": 0, "map": ROOM} | settings))
        until.enter_context(closing(server))
        until.enter_context(in_thread(server.run))
        return server

    return start


@pytest.fixture
def server(standin):
    return standin()


@pytest.fixture
def standin_process(spawn):
    """`ttql airsim-standin` and its port, which no other test can take after it is killed."""
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        process = spawn("ttql", "airsim-standin", f"map:={ROOM}", f"port:={port}")
        line = process.stdout.readline()
        assert f"on 127.0.0.1:{port}." in line, line
        yield process, port
        process.kill()  # It may have been left frozen.


@pytest.fixture
def impatient():
    """Shorten a vehicle's timeout for a call that must time out, and for no healthy one."""

    @contextmanager
    def shortened(vehicle):
        with mock.patch.dict(vars(vehicle._settings), airsim_timeout_s=0.3):
            yield vehicle

    return shortened


@pytest.fixture
def bridge_settings():
    # The stand-in's origin is 0.21 m above the floor, so this starts at the room's own 1.5 m.
    usual = {"starts": "fixed", "start_height_m": 1.29}
    return lambda port, **settings: BridgeSettings.parse({"port": port} | usual | settings)


@pytest.fixture
def bridge(stack, bridge_settings):
    """Return an AirSimVehicle on a port, at the start of an episode, in place of the last one."""
    current = stack.enter_context(ExitStack())

    def connect(port, **settings):
        current.close()
        vehicle = AirSimVehicle(bridge_settings(port, **settings))
        stack.callback(vehicle.close)
        current.enter_context(closing(vehicle)).reset(0, 0)
        return vehicle

    return connect


@pytest.fixture
def client(stack):
    """Return another user's own client of a server."""

    def connect(server, package="airsim"):
        made = __import__(package).MultirotorClient("127.0.0.1", server.port, timeout_value=30)
        stack.callback(made.client.close)
        return made

    return connect


@pytest.fixture
def dead_port():
    """A loopback port that is ours, and that nothing listens on."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def on_topics(stack, namespace):
    """Put a vehicle on the topics, and return a remote control with the vehicle's own methods."""

    def serve(vehicle, settings):
        from ttql_ros.node import open_node
        from ttql_ros.vehicle_node import serve_vehicle

        host = stack.enter_context(open_node("vehicle", namespace))
        remote = Remote(stack.enter_context(open_node("remote", namespace)))
        stack.enter_context(
            in_thread(
                lambda stop: serve_vehicle(
                    type(host)(host.node, host.executor, stop), vehicle, settings
                )
            )
        )
        return remote

    return serve


class Remote:
    """Flies a vehicle's node with nothing but its topics and its service."""

    def __init__(self, host):
        from geometry_msgs.msg import TwistStamped
        from nav_msgs.msg import Odometry
        from sensor_msgs.msg import CameraInfo, Image
        from ttql_msgs.msg import VehicleState
        from ttql_msgs.srv import Reset

        from ttql_ros.node import LOCK_STEP_QOS

        self._host, self.messages, self.stamps, self._resets = host, {}, [], 0
        self._kinds = {
            "camera/image_raw": Image,
            "camera/camera_info": CameraInfo,
            "depth/image_raw": Image,
            "odom": Odometry,
            "vehicle_state": VehicleState,
        }
        for topic, kind in self._kinds.items():
            host.node.create_subscription(
                kind, topic, lambda heard, t=topic: self.messages.update({t: heard}), LOCK_STEP_QOS
            )
        self._commands = host.node.create_publisher(TwistStamped, "cmd_vel", LOCK_STEP_QOS)
        self._reset = host.node.create_client(Reset, "reset")

    def reset(self, seed, episode):
        self._resets += 1
        request = self._reset.srv_type.Request(seed=seed, episode=episode, request_id=self._resets)
        self._until_new_frame(lambda: self._reset.call_async(request))

    def move(self, velocity, _period_s, copies=1):
        command = self._commands.msg_type()
        command.header.stamp = self.stamps[-1]
        linear = command.twist.linear
        linear.x, linear.y, linear.z, command.twist.angular.z = map(float, velocity)
        self._until_new_frame(lambda: [self._commands.publish(command) for _ in range(copies)])

    def sense(self):
        from scipy.spatial.transform import Rotation

        from ttql_ros.images import to_depth_m, to_rgb
        from ttql_ros.vehicle import Frame, Pose

        state, pose = self.messages["vehicle_state"], self.messages["odom"].pose.pose
        place, turn = pose.position, pose.orientation
        yaw_rad = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_euler("ZYX")[0]
        return Frame(
            to_rgb(self.messages["camera/image_raw"]),
            to_depth_m(self.messages["depth/image_raw"]),
            Pose(place.x, place.y, place.z, yaw_rad),
            state.distance_m,
            state.collided,
            state.interrupted,
        )

    def _until_new_frame(self, send):
        resend_at = began = time.monotonic()
        while (now := time.monotonic()) < began + 90:
            if now >= resend_at:
                send()
                resend_at = now + max(now - began, 0.03)
            self._host.spin_once(0.01)
            stamps = [message.header.stamp for message in self.messages.values()]
            if stamps and stamps == stamps[:1] * len(self._kinds) and stamps[0] not in self.stamps:
                self.stamps.append(stamps[0])
                return
        pytest.fail("no new frame with one stamp on every topic")
