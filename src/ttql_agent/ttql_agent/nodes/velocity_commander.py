"""The `velocity_commander` node: `action` in, `cmd_vel` out."""

from geometry_msgs.msg import TwistStamped
from ttql_msgs.msg import Action

from ttql_agent.task.actions import action_velocity
from ttql_agent.task.settings import ActionSettings
from ttql_ros.node import LOCK_STEP_QOS, Host, run_node
from ttql_ros.vehicle import BODY_FRAME


def serve(host: Host) -> None:
    settings = host.settings(ActionSettings)
    publisher = host.node.create_publisher(TwistStamped, "cmd_vel", LOCK_STEP_QOS)

    def on_action(action: Action) -> None:
        try:
            velocity = action_velocity(
                action.action, settings, action.seed, action.episode, action.step
            )
        except ValueError as error:
            host.node.get_logger().error(f"ignored: {error}")
            return
        command = TwistStamped()
        command.header.stamp, command.header.frame_id = action.header.stamp, BODY_FRAME
        linear, angular = command.twist.linear, command.twist.angular
        linear.x, linear.y, linear.z, angular.z = velocity
        publisher.publish(command)

    host.node.create_subscription(Action, "action", on_action, LOCK_STEP_QOS)
    host.spin()


def main() -> int:
    return run_node("velocity_commander", serve)
