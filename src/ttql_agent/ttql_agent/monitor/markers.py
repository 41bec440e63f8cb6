"""The shapes that rviz is given."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from numpy.typing import NDArray
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from drone_sim.world import Colour, Solid
from ttql_agent.drawing.buildings import Building
from ttql_agent.drawing.floor_plan import DRONE

# Walls would hide the drone if they were opaque.
_WALL_OPACITY = 0.6


def points_of(flat: Sequence[float]) -> NDArray[np.float64]:
    return np.array(flat, np.float64).reshape(-1, 3)


def marker(
    header: Header,
    name: str,
    kind: int,
    colour: Colour,
    size_m: float,
    points_m: NDArray[Any] | None = None,
) -> Marker:
    """Return a shape. One with an empty list of points deletes what was there."""
    red, green, blue = (level / 255 for level in colour)
    return Marker(
        header=header,
        ns=name,
        type=kind,
        action=Marker.DELETE if points_m is not None and not len(points_m) else Marker.ADD,
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
        scale=Vector3(x=size_m, y=size_m, z=size_m),
        points=[] if points_m is None else [Point(x=x, y=y, z=z) for x, y, z in points_m.tolist()],
    )


def drone_markers(header: Header, pose: Pose, radius_m: float) -> MarkerArray:
    """Four rotors, and an arrow along the camera's axis."""
    hubs_m = radius_m / 2 * np.array([(1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)])
    rotors = marker(header, "rotors", Marker.SPHERE_LIST, DRONE, radius_m, hubs_m)
    heading = marker(header, "heading", Marker.ARROW, DRONE, radius_m / 2)
    rotors.scale.z, heading.scale.x = radius_m / 4, 5 * radius_m
    rotors.pose = heading.pose = pose
    return MarkerArray(markers=[rotors, heading])


def building_markers(header: Header, building: Building) -> MarkerArray:
    """One mesh for each material, since rviz crawls under thousands of markers."""
    corners_m: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
    for solid in building.solids:
        corners_m[solid.material] += _triangles(solid)
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for number, (name, corners) in enumerate(corners_m.items(), 1):
        colour = building.colours[name]
        mesh = marker(header, name, Marker.TRIANGLE_LIST, colour, 1.0, np.array(corners, float))
        mesh.id, mesh.color.a = number, _WALL_OPACITY
        markers.append(mesh)
    return MarkerArray(markers=markers)


def _triangles(solid: Solid) -> list[tuple[float, float, float]]:
    """Return the corners of the sides and the top, counter-clockwise from outside."""
    low = [(x, y, solid.bottom_m) for x, y in solid.corners_m]
    high = [(x, y, solid.top_m) for x, y in solid.corners_m]
    corners = []
    for i in range(len(low)):
        corners += [low[i - 1], low[i], high[i], low[i - 1], high[i], high[i - 1]]
    for i in range(2, len(high)):
        corners += [high[0], high[i - 1], high[i]]
    return corners
