"""The `pose_tf` node: the monitor's pose as TF. It is apart because ROS from wheels has no tf2."""

from geometry_msgs.msg import PoseStamped, Quaternion, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from ttql_agent.monitor.demand import LOOK_S, OnDemand, heard
from ttql_ros.node import Host, run_node
from ttql_ros.settings import Section
from ttql_ros.vehicle import BODY_FRAME, CAMERA_FRAME


class TfSettings(Section):
    camera: bool = True
    """Also publish the frame of a camera that looks ahead from the body's centre."""


def serve(host: Host) -> None:
    node = host.node
    if host.settings(TfSettings).camera:
        camera = TransformStamped(child_frame_id=CAMERA_FRAME)
        camera.header.stamp, camera.header.frame_id = node.get_clock().now().to_msg(), BODY_FRAME
        # An optical frame has z ahead, x to the right and y down (REP 103).
        camera.transform.rotation = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)
        kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(TFMessage, "tf_static", kept).publish(TFMessage(transforms=[camera]))
    publisher = node.create_publisher(TFMessage, "tf", 100)

    def on_pose(pose: PoseStamped) -> None:
        body = TransformStamped(header=pose.header, child_frame_id=BODY_FRAME)
        position, shift = pose.pose.position, body.transform.translation
        shift.x, shift.y, shift.z = position.x, position.y, position.z
        body.transform.rotation = pose.pose.orientation
        publisher.publish(TFMessage(transforms=[body]))

    poses = OnDemand(node, PoseStamped, "monitor/pose", on_pose)
    node.create_timer(LOOK_S, lambda: poses.want(heard(publisher)))
    host.spin()


def main() -> int:
    return run_node("pose_tf", serve)
