"""Where an episode may start in AirSim: the file of poses, and the draw from it."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, model_validator

from airsim_bridge.axes import flipped
from airsim_bridge.settings import BridgeSettings
from ttql_ros.errors import TtqlError
from ttql_ros.seeding import keyed_generator
from ttql_ros.settings import Section
from ttql_ros.vehicle import Pose
from ttql_ros.yaml_file import read_yaml

MAX_COORDINATE_M = 20_000
_DRAWS = 20

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class GivenPose(Section):
    x_m: Coordinate
    y_m: Coordinate
    z_m: Coordinate
    yaw_deg: float | None = Field(None, ge=-360, le=360)
    """Unset, each episode draws a heading with room ahead."""

    @model_validator(mode="before")
    @classmethod
    def _has_names(cls, values: object) -> object:
        if not isinstance(values, Mapping):
            raise ValueError("write a pose as {x_m: 0, y_m: 0, z_m: 1.3, yaw_deg: 90}.")
        return values


class PosesFile(Section):
    axes: Literal["ros", "ned"] | None = None
    poses: list[GivenPose] = Field(min_length=1)

    @model_validator(mode="after")
    def _axes_are_clear(self) -> "PosesFile":
        if self.axes is None and any(pose.z_m < 0 for pose in self.poses):
            raise ValueError(
                "a z_m is negative, which is up for AirSim and down for ROS. "
                "Add a line `axes: ned` or `axes: ros`."
            )
        return self


class Start(NamedTuple):
    name: str
    """What a message calls it."""
    pose: Pose
    any_heading: bool


def read_poses(path: Path) -> list[Start]:
    if not path.is_file():
        raise TtqlError(f"starts: {path} is not a file. Name a file of poses, random or fixed.")
    file = PosesFile.parse(read_yaml(path), origin=str(path))
    starts = []
    for number, given in enumerate(file.poses):
        pose = Pose(given.x_m, given.y_m, given.z_m, math.radians(given.yaw_deg or 0))
        name = f"poses[{number}] of {path}"
        starts.append(
            Start(name, flipped(pose) if file.axes == "ned" else pose, given.yaw_deg is None)
        )
    return starts


class Starts:
    """The poses of the file, or else the one place above AirSim's own start."""

    def __init__(self, settings: BridgeSettings) -> None:
        self._settings = settings
        self._given = read_poses(settings.poses_file) if settings.poses_file else []

    def candidates(self, seed: int, episode: int, home_yaw_rad: float) -> Iterator[Start]:
        """Yield this episode's start, and then others in case that one is blocked."""
        height_m = self._settings.start_height_m
        home = Start(
            f"the start {height_m:g} m (start_height_m) above AirSim's own",
            Pose(0.0, 0.0, height_m, home_yaw_rad),
            any_heading=self._settings.starts == "random",
        )
        starts = self._given or [home]
        generator = keyed_generator("start", seed, episode)
        for _ in range(_DRAWS):
            start = starts[generator.integers(len(starts))]
            if start.any_heading:
                yaw_rad = generator.uniform(-math.pi, math.pi)
                start = start._replace(pose=start.pose._replace(yaw_rad=yaw_rad))
            yield start
