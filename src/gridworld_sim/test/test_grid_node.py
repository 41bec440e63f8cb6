from pathlib import Path

import pytest

pytestmark = pytest.mark.ros


def test_node_draws_the_map_upright_and_moves_once_for_a_resent_action(
    spawn, namespace, wait_until
):
    from ament_index_python.packages import get_package_prefix
    from nav_msgs.msg import OccupancyGrid
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from ttql_msgs.msg import Action, Step
    from ttql_msgs.srv import Reset
    from visualization_msgs.msg import Marker

    from ttql_ros.node import open_node

    Path("room.txt").write_text("S..#\n...G\n")
    executable = Path(get_package_prefix("gridworld_sim"), "lib", "gridworld_sim", "gridworld")
    spawn(executable, "--ros-args", "-r", f"__ns:=/{namespace}", "-p", "map:=room.txt")
    with open_node("watcher", namespace) as host:
        maps, goals, steps = [], [], []
        kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        host.node.create_subscription(OccupancyGrid, "map", maps.append, kept)
        host.node.create_subscription(Marker, "goal", goals.append, kept)
        host.node.create_subscription(Step, "step", steps.append, 10)
        actions = host.node.create_publisher(Action, "action", 10)
        reset = host.node.create_client(Reset, "reset")

        def repeat_until(send, condition):
            def attempt():
                send()
                for _ in range(10):
                    host.spin_once(0.01)
                return condition()

            wait_until(attempt)

        request = Reset.Request(request_id=1)
        repeat_until(lambda: reset.call_async(request), lambda: maps and goals and steps)

        def send():
            for action in (9, 2):  # The first is no action, and must be ignored.
                actions.publish(Action(header=steps[0].header, action=action))

        repeat_until(send, lambda: sum(step.step for step in steps) >= 2)

    assert (maps[0].info.width, maps[0].info.height) == (4, 2)
    assert list(maps[0].data) == [0, 0, 0, 0, 0, 0, 0, 100]
    places = (goals[0].pose.position, steps[0].position, steps[-1].position)
    centres = [(each.x, each.y) for each in places]
    assert centres == [(3.5, 0.5), (0.5, 1.5), (1.5, 1.5)]
    assert {(step.step, step.state) for step in steps} == {(0, 0), (1, 1)}
