"""The gridworld for rviz: the agent, its path and the greedy arrows. Its own node has the map."""

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from numpy.typing import NDArray
from ttql_msgs.msg import Choice
from visualization_msgs.msg import Marker

from gridworld_sim.grid import ACTIONS, Grid
from gridworld_sim.settings import GridSettings
from ttql_agent.drawing.floor_plan import DRONE, PATH
from ttql_agent.monitor.demand import heard
from ttql_agent.monitor.markers import marker, points_of
from ttql_ros.node import Host

_ARROW_COLOUR = (20, 120, 60)
# The shaft and the two barbs as pairs of points, in cells ahead and to the left of the centre.
_ARROW = np.array([(-0.3, 0), (0.3, 0), (0.1, 0.15), (0.3, 0), (0.1, -0.15), (0.3, 0)])
# Lines in the map's own plane would flicker.
_ABOVE_MAP_M = (0.0, 0.0, 0.05)


class GridView:
    def __init__(self, host: Host, settings: GridSettings) -> None:
        self._grid = settings.load_grid()
        self._pose = host.node.create_publisher(PoseStamped, "~/pose", 1)
        self._agent, self._path, self._arrows = (
            host.node.create_publisher(Marker, name, 1)
            for name in ("~/agent", "~/path", "~/arrows")
        )

    def look(self) -> bool:
        return heard(self._pose, self._agent, self._path, self._arrows)

    def show(self, choice: Choice) -> None:
        header, pose = choice.step.header, Pose(position=choice.step.position)
        self._pose.publish(PoseStamped(header=header, pose=pose))
        agent = marker(header, "agent", Marker.SPHERE, DRONE, 0.8)
        agent.pose = pose
        self._agent.publish(agent)
        if heard(self._path):
            path_m = points_of(choice.path_m) + _ABOVE_MAP_M
            self._path.publish(marker(header, "path", Marker.LINE_STRIP, PATH, 0.08, path_m))
        if heard(self._arrows):
            lines_m = greedy_arrows(self._grid, np.reshape(choice.values, (-1, len(ACTIONS))))
            self._arrows.publish(
                marker(header, "arrows", Marker.LINE_LIST, _ARROW_COLOUR, 0.06, lines_m)
            )

    def close(self) -> None:
        pass


def greedy_arrows(grid: Grid, values: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the ends of the lines that show each cell's best actions, unless all are as good."""
    best = values == values.max(axis=1, keepdims=True)
    best[best.all(axis=1)] = False
    moves, lines_m = list(ACTIONS.values()), []
    for state, action in np.argwhere(best).tolist():
        if (cell := grid.cell(state)) != grid.goal and not grid.walls[cell[::-1]]:
            right, down = moves[action]
            axes = np.array([(right, -down, 0), (down, right, 0)])
            lines_m.append(_ARROW @ axes + grid.centre_m(cell) + _ABOVE_MAP_M)
    return np.reshape(lines_m, (-1, 3))
