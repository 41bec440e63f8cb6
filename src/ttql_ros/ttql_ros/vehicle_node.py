"""Puts any vehicle on the topics, in lock-step unless it is a rehearsal."""

from contextlib import closing

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from std_msgs.msg import Header
from ttql_msgs.msg import VehicleState

from ttql_ros.lockstep import LockStep
from ttql_ros.node import LOCK_STEP_QOS, Host
from ttql_ros.rehearsal_node import rehearse
from ttql_ros.vehicle import ODOM_FRAME, Vehicle, VehicleSettings
from ttql_ros.vehicle_topics import VehicleTopics, position_of, velocity_of


class SteppedVehicle(VehicleTopics):
    """A vehicle as a lock-step simulation."""

    def __init__(self, node: Node, vehicle: Vehicle, settings: VehicleSettings) -> None:
        super().__init__(node, vehicle, settings)
        self._state = node.create_publisher(VehicleState, "vehicle_state", LOCK_STEP_QOS)

    def advance(self, command: TwistStamped) -> None:
        self.move(velocity_of(command), self._settings.period_s)

    def publish(self, stamp: Time, episode: int, step: int) -> None:
        self.publish_sensors(stamp)
        self._state.publish(
            VehicleState(
                header=Header(stamp=stamp, frame_id=ODOM_FRAME),
                episode=episode,
                step=step,
                position=position_of(self._frame.pose),
                distance_m=float(self._frame.distance_m),
                collided=bool(self._frame.collided),
                interrupted=bool(self._frame.interrupted),
            )
        )


def serve_vehicle(host: Host, vehicle: Vehicle, settings: VehicleSettings) -> None:
    """Fly the vehicle from `cmd_vel` and `reset` until the node is stopped."""
    with closing(vehicle):
        if settings.rehearsal:
            rehearse(host, vehicle, settings)
        else:
            stepped = SteppedVehicle(host.node, vehicle, settings)
            steps = LockStep(host.node, stepped, lambda command: command.header.stamp)
            host.node.create_subscription(TwistStamped, "cmd_vel", steps.on_command, LOCK_STEP_QOS)
            host.spin()
