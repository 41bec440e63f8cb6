"""The drone for rviz and rqt: its building, pose, path and crash sites, and the overlay."""

import math
from contextlib import ExitStack

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped, Quaternion
from numpy.typing import NDArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from ttql_msgs.msg import Choice, Step
from visualization_msgs.msg import Marker, MarkerArray

from ttql_agent.drawing.buildings import Building, Buildings
from ttql_agent.drawing.floor_plan import CRASH, PATH
from ttql_agent.drawing.overlay import Moment, Overlay
from ttql_agent.monitor.demand import heard
from ttql_agent.monitor.markers import building_markers, drone_markers, marker, points_of
from ttql_agent.monitor.senses import LiveCameras, Odometer, SteppedCameras
from ttql_agent.nodes.side_node import side_node
from ttql_agent.settings.drone import DroneSettings
from ttql_ros.images import colour_message, to_rgb
from ttql_ros.node import Host
from ttql_ros.vehicle import CAMERA_FRAME, ODOM_FRAME, Pose, quaternion


class DroneView:
    def __init__(self, host: Host, settings: DroneSettings) -> None:
        self._host, self._settings, node = host, settings, host.node
        kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._world = node.create_publisher(MarkerArray, "~/world", kept)
        self._drone = node.create_publisher(MarkerArray, "~/drone", 1)
        self._path = node.create_publisher(Marker, "~/path", 1)
        self._crashes = node.create_publisher(Marker, "~/crashes", 1)
        self._pose = node.create_publisher(PoseStamped, "~/pose", 1)
        self._picture = node.create_publisher(Image, "~/overlay", 1)
        self._buildings, self._overlay = Buildings(settings, settings.backend), Overlay(settings)
        self._shown: Building | None = None
        self._subscriptions = ExitStack()
        self._wanted = False, False
        self._odometer: Odometer | None = None
        self._cameras: LiveCameras | SteppedCameras | None = None

    def look(self) -> bool:
        draws = heard(self._picture)
        if (wanted := (draws or heard(self._drone, self._pose), draws)) != self._wanted:
            self._wanted = wanted
            self._subscribe(*wanted)
        if not self._buildings.change:
            self._show_building(0, 0)
        follows_buildings = self._buildings.change and heard(self._world)
        return any(wanted) or follows_buildings or heard(self._path, self._crashes)

    def _subscribe(self, odometry: bool, pictures: bool) -> None:
        self.close()
        host, settings, enter = self._host, self._settings, self._subscriptions.enter_context
        if odometry:
            self._odometer = Odometer(enter(side_node(host, "monitor_odometry")), settings)
        if pictures:
            side = enter(side_node(host, "monitor_cameras"))
            self._cameras = (LiveCameras if settings.real_time else SteppedCameras)(side, settings)
            if settings.real_time:
                host.executor.add_node(side.node)
                self._subscriptions.callback(host.executor.remove_node, side.node)

    def close(self) -> None:
        self._odometer = self._cameras = None
        self._subscriptions.close()

    def show(self, choice: Choice) -> None:
        step, header = choice.step, Header(stamp=choice.step.header.stamp, frame_id=ODOM_FRAME)
        path_m = points_of(choice.path_m)
        # Earlier crashes may have been in other buildings.
        crashes_m = points_of([] if self._buildings.change else choice.terminals_m)
        pose = PoseMessage(position=step.position, orientation=self._orientation(step, path_m))
        # Before anything slow, while the frame is still in its queue.
        rgb, depth_m = self._cameras.of(step) if self._cameras else (None, None)

        self._show_building(choice.seed, step.episode)
        self._pose.publish(PoseStamped(header=header, pose=pose))
        if heard(self._drone):
            self._drone.publish(drone_markers(header, pose, self._settings.drone_radius_m))
        if heard(self._path):
            self._path.publish(marker(header, "path", Marker.LINE_STRIP, PATH, 0.08, path_m))
        if heard(self._crashes):
            sites = marker(header, "crashes", Marker.SPHERE_LIST, CRASH, 0.35, crashes_m)
            self._crashes.publish(sites)
        if self._cameras:
            paused, at = choice.action == Choice.NO_ACTION, step.position
            moment = Moment(
                rgb=to_rgb(step.image) if rgb is None else rgb,
                depth_m=depth_m,
                values=np.array(choice.values),
                action=None if paused else choice.action,
                pose=Pose(at.x, at.y, at.z, _yaw_rad(pose.orientation)),
                building=self._buildings.of(choice.seed, step.episode),
                path_m=path_m,
                crashes_m=crashes_m,
                episode=step.episode,
                step=step.step,
                distance_m=step.distance_m,
                note="paused" if paused else "",
            )
            camera = Header(stamp=header.stamp, frame_id=CAMERA_FRAME)
            self._picture.publish(colour_message(self._overlay.draw(moment), camera))

    def _show_building(self, seed: int, episode: int) -> None:
        if (
            heard(self._world)
            and (building := self._buildings.of(seed, episode)) is not self._shown
        ):
            self._shown = building
            self._world.publish(building_markers(Header(frame_id=ODOM_FRAME), building))

    def _orientation(self, step: Step, path_m: NDArray[np.float64]) -> Quaternion:
        """Without odometry, the drone faces the way it last flew, as every action leaves it."""
        if self._odometer and (odometry := self._odometer.of(step)):
            return odometry.pose.pose.orientation
        east_m, north_m, _ = path_m[-1] - path_m[-2:][0]
        x, y, z, w = quaternion(0.0, 0.0, math.atan2(north_m, east_m))
        return Quaternion(x=x, y=y, z=z, w=w)


def _yaw_rad(turn: Quaternion) -> float:
    return math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), 1 - 2 * (turn.y**2 + turn.z**2))
