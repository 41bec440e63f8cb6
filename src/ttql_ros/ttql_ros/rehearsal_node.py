"""Puts any vehicle on the topics as a real driver would be: in real time, waiting for nobody."""

import math
import time

from geometry_msgs.msg import TwistStamped
from std_srvs.srv import Trigger

from ttql_ros.lockstep import to_stamp
from ttql_ros.node import Host
from ttql_ros.vehicle import AT_REST, Vehicle, VehicleSettings
from ttql_ros.vehicle_topics import VehicleTopics, velocity_of

_PERIOD_S = 0.05
# Like an autopilot, it hovers when the commands stop.
_COMMAND_TIMEOUT_S = 1.0


def rehearse(host: Host, vehicle: Vehicle, settings: VehicleSettings) -> None:
    """Be the `generic` profile's driver. `driver/reset` carries the drone to another start."""
    topics = VehicleTopics(host.node, vehicle, settings)
    velocity, heard_s, starts = AT_REST, -math.inf, 0

    def on_command(command: TwistStamped) -> None:
        nonlocal velocity, heard_s
        velocity, heard_s = velocity_of(command), time.monotonic()

    def on_reset(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        nonlocal starts
        starts += 1
        topics.reset(0, starts)
        response.success = True
        return response

    topics.reset(0, starts)
    host.node.create_subscription(TwistStamped, "driver/cmd_vel", on_command, 1)
    host.node.create_service(Trigger, "driver/reset", on_reset)
    moved_s = time.monotonic()
    while True:
        while (early_s := moved_s + _PERIOD_S - time.monotonic()) > 0:
            host.spin_once(early_s)
        host.spin_once(0)
        before_s, moved_s = moved_s, time.monotonic()
        current = velocity if moved_s - heard_s < _COMMAND_TIMEOUT_S else AT_REST
        topics.move(current, min(moved_s - before_s, _COMMAND_TIMEOUT_S))
        topics.publish_sensors(to_stamp(time.time_ns()))
