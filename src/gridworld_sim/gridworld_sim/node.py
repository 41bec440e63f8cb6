"""The `gridworld` node: the grid on `step`, `action` and `reset`, and its picture for rviz."""

from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import ColorRGBA, Header
from ttql_msgs.msg import Action, Step
from visualization_msgs.msg import Marker

from gridworld_sim.grid import ACTIONS, Grid
from gridworld_sim.settings import GridSettings
from gridworld_sim.simulator import GridSimulator
from ttql_ros.lockstep import LockStep
from ttql_ros.node import LOCK_STEP_QOS, Host, run_node

MAP_FRAME = "map"
_KEPT_FOR_LATECOMERS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_OCCUPIED = 100


class GridTopics:
    """The grid as a lock-step simulation."""

    def __init__(self, node: Node, simulator: GridSimulator) -> None:
        self._simulator = simulator
        self._steps = node.create_publisher(Step, "step", LOCK_STEP_QOS)
        grid = simulator.grid
        header = Header(stamp=node.get_clock().now().to_msg(), frame_id=MAP_FRAME)
        node.create_publisher(Marker, "goal", _KEPT_FOR_LATECOMERS).publish(_goal(header, grid))
        node.create_publisher(OccupancyGrid, "map", _KEPT_FOR_LATECOMERS).publish(
            _occupancy(header, grid)
        )

    def reset(self, seed: int, episode: int) -> None:
        self._simulator.reset(seed, episode)

    def advance(self, command: Action) -> None:
        self._simulator.advance(command.action)

    def publish(self, stamp: Time, episode: int, step: int) -> None:
        simulator, header = self._simulator, Header(stamp=stamp, frame_id=MAP_FRAME)
        x_m, y_m, _ = simulator.position_m
        self._steps.publish(
            Step(
                header=header,
                episode=episode,
                step=step,
                state=simulator.state,
                reward=simulator.reward,
                terminated=simulator.terminated,
                truncated=simulator.truncated,
                position=Point(x=x_m, y=y_m),
                distance_m=float(simulator.cells_moved),
                collided=simulator.collided,
            )
        )


def _occupancy(header: Header, grid: Grid) -> OccupancyGrid:
    # An OccupancyGrid starts with its bottom row.
    cells = array("b", (grid.walls[::-1] * np.int8(_OCCUPIED)).tobytes())
    message = OccupancyGrid(header=header, data=cells)
    message.info.resolution, message.info.width, message.info.height = 1.0, grid.width, grid.height
    return message


def _goal(header: Header, grid: Grid) -> Marker:
    marker = Marker(header=header, type=Marker.SPHERE, color=ColorRGBA(g=0.7, a=1.0))
    position = marker.pose.position
    position.x, position.y, position.z = grid.centre_m(grid.goal)
    marker.scale.x = marker.scale.y = marker.scale.z = 0.8
    return marker


def serve(host: Host) -> None:
    topics = GridTopics(host.node, GridSimulator(host.settings(GridSettings)))
    lock_step = LockStep(host.node, topics, lambda command: command.header.stamp)

    def on_action(command: Action) -> None:
        if command.action < len(ACTIONS):
            lock_step.on_command(command)
        else:
            text = f"ignoring action {command.action}: the actions are 0 to {len(ACTIONS) - 1}"
            host.node.get_logger().warning(text, throttle_duration_sec=5.0)

    host.node.create_subscription(Action, "action", on_action, LOCK_STEP_QOS)
    host.spin()


def main() -> int:
    return run_node("gridworld", serve)
