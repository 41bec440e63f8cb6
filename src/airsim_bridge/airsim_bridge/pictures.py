"""From AirSim's image responses to a frame's colour and depth."""

import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ttql_ros.errors import TtqlError
from ttql_ros.vehicle import CameraSettings

# The sky is some huge number that depends on the map.
FAR_M = 100.0
_SHAPE_TOLERANCE = 0.02
_FOV_TOLERANCE_DEG = 0.5


class BadPicture(Exception):
    """AirSim sends one now and then, and the next request usually works."""


class Pictures(NamedTuple):
    rgb: NDArray[np.uint8]
    depth_m: NDArray[np.float32]


def decode(responses: Sequence[Any], bgr: bool, camera: CameraSettings) -> Pictures:
    """Read a Scene and a DepthPlanar response, and scale both to the camera's size."""
    if len(responses) != 2:
        raise BadPicture(f"{len(responses)} pictures came instead of 2")
    scene, planar = responses
    _check(scene, len(scene.image_data_uint8), 3, "colour", camera)
    _check(planar, count := len(planar.image_data_float), 1, "depth", camera)
    colour = np.frombuffer(scene.image_data_uint8, np.uint8).reshape(scene.height, scene.width, 3)
    # Several times as fast as NumPy's own conversion of a list.
    packed = struct.Struct(f"{count}f").pack(*planar.image_data_float)
    depth_m = np.frombuffer(packed, np.float32).reshape(planar.height, planar.width)
    if not (depth_m > 0).any():
        raise BadPicture("the depth picture is blank")
    size = camera.camera_width, camera.camera_height
    rgb = cv2.resize(colour, size, interpolation=cv2.INTER_AREA)
    if bgr:
        rgb = cv2.cvtColor(rgb, cv2.COLOR_BGR2RGB)
    # A mean of two depths would be a surface that isn't there.
    scaled_m = cv2.resize(depth_m, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return Pictures(np.asarray(rgb, np.uint8), np.asarray(scaled_m, np.float32).clip(0, FAR_M))


def check_field_of_view(projection: Sequence[Sequence[float]], camera: CameraSettings) -> None:
    """Go by the projection matrix: CameraInfo's `fov` is that of another capture."""
    fov_deg = math.degrees(2 * math.atan2(1, projection[0][1]))
    if abs(fov_deg - camera.fov_deg) > _FOV_TOLERANCE_DEG:
        raise TtqlError(
            f"AirSim's camera sees {fov_deg:.4g}°, but fov_deg is {camera.fov_deg:g}. Set "
            f"FOV_Degrees for ImageType 0 and 1 in its settings.json, or fov_deg:={fov_deg:.4g}."
        )


def _check(response: Any, values: int, channels: int, kind: str, camera: CameraSettings) -> None:
    width, height = response.width, response.height
    if min(width, height) <= 1 or values != width * height * channels:
        reason = f" ({response.message})" if response.message else ""
        raise BadPicture(f"a {width} × {height} {kind} picture came with {values} values{reason}")
    wanted = camera.camera_width / camera.camera_height
    if not math.isclose(width / height, wanted, rel_tol=_SHAPE_TOLERANCE):
        raise TtqlError(
            f"AirSim's {kind} pictures are {width} × {height}, which doesn't scale to "
            f"{camera.camera_width} × {camera.camera_height}. Change Width and Height in its "
            f"settings.json, or use camera_width:={width} camera_height:={height}."
        )
