"""Image responses and camera info, as Unreal makes them."""

import math

import cv2
import numpy as np

from airsim_bridge.settings import StandinSettings
from airsim_bridge.standin.wire import Struct
from ttql_ros.vehicle import Frame, focal_length_px

NAMES = ("0", "front_center")

_SCENE, _PLANAR, _PERSPECTIVE, _VISIBLE = range(4)
_WHITE_M = 100.0
_NEAR_CM = 10.0
# CameraInfo's fov is that of the main capture, which CaptureSettings for a picture don't change.
_MAIN_FOV_DEG = 90.0


def image_response(
    request: Struct, frame: Frame, pose: Struct, now_ns: int, settings: StandinSettings
) -> Struct:
    kind, as_floats = request["image_type"], request["pixels_as_float"]
    served = kind in (_SCENE, _PLANAR, _PERSPECTIVE, _VISIBLE)
    height, width = frame.depth_m.shape if served else (0, 0)
    data, floats = b"", []
    if served and as_floats:
        # Unreal reads a float picture back at half precision.
        floats = _first_channel(kind, frame, settings).astype(np.float16).ravel().tolist()
    elif served:
        rgb = frame.rgb
        if kind != _SCENE:
            grey = (_first_channel(kind, frame, settings).clip(0, 1) * 255).astype(np.uint8)
            rgb = np.dstack([grey] * 3)
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        if request["compress"]:
            data = cv2.imencode(".png", bgr)[1].tobytes()
        else:
            data = (rgb if settings.dialect == "cosys" else bgr).tobytes()
    return {
        "image_data_uint8": data,
        "image_data_float": floats,
        "camera_position": pose["position"],
        "camera_name": request["camera_name"],
        "camera_orientation": pose["orientation"],
        "time_stamp": now_ns,
        "message": "" if served else "the stand-in draws only the scene and its depth",
        "pixels_as_float": as_floats,
        "compress": request["compress"],
        "width": width,
        "height": height,
        "image_type": kind,
    } | ({"annotation_name": ""} if settings.dialect == "cosys" else {})


def camera_info(pose: Struct, settings: StandinSettings) -> Struct:
    across = 1 / math.tan(math.radians(settings.fov_deg) / 2)
    down = across * settings.camera_width / settings.camera_height
    matrix = [
        [0.0, across, 0.0, 0.0],
        [0.0, 0.0, -down, 0.0],
        [0.0, 0.0, 0.0, _NEAR_CM],
        [-1.0, 0.0, 0.0, 0.0],
    ]
    return {"pose": pose, "fov": _MAIN_FOV_DEG, "proj_mat": {"matrix": matrix}}


def _first_channel(kind: int, frame: Frame, settings: StandinSettings) -> np.ndarray:
    if kind == _SCENE:
        return frame.rgb[:, :, 0] / 255
    if kind == _VISIBLE:
        return frame.depth_m / _WHITE_M
    if kind == _PLANAR:
        return frame.depth_m
    height, width = frame.depth_m.shape
    rows, columns = np.ogrid[:height, :width]
    off_axis_px = np.hypot(rows - (height - 1) / 2, columns - (width - 1) / 2)
    return frame.depth_m * np.hypot(1, off_axis_px / focal_length_px(width, settings.fov_deg))
