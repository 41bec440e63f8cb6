"""A real camera's pictures, made to look like those that the policy learnt with."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ttql_ros.errors import TtqlError
from ttql_ros.lens import Lens, without_holes
from ttql_ros.vehicle import CameraSettings


def learnt_lens(settings: CameraSettings) -> Lens:
    return Lens.with_fov(settings.fov_deg, settings.camera_width, settings.camera_height)


def check_covers(lens: Lens, settings: CameraSettings) -> None:
    view = learnt_lens(settings)
    if not lens.covers(view):
        focal = view.focal_x * max(lens.focal_x / view.focal_x, lens.focal_y / view.focal_y)
        fits_deg = round(Lens(focal, focal).fov_deg)
        raise TtqlError(
            f"the camera sees too little for a policy learnt with fov_deg:={settings.fov_deg:g}. "
            f"Train one with fov_deg:={fits_deg}."
        )


def policy_view(rgb: NDArray[np.uint8], lens: Lens, settings: CameraSettings) -> NDArray[np.uint8]:
    """Return the part of a picture that the policy's camera would see, at that camera's size."""
    check_covers(lens, settings)
    seen = rgb[lens.window(learnt_lens(settings), *rgb.shape[:2])]
    width, height = settings.camera_width, settings.camera_height
    # OpenCV would first copy a whole BGR picture that is only viewed as RGB, which is slow.
    order = -1 if seen.strides[2] < 0 else 1
    # Area averaging is quick only by whole factors, so the bilinear step goes to twice the size.
    if seen.shape[1] > 2 * width:
        seen = cv2.resize(seen[:, :, ::order], (2 * width, 2 * height))[:, :, ::order]  # type: ignore[assignment]
    small = cv2.resize(seen[:, :, ::order], (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(small[:, :, ::order], np.uint8)


def scored_depth(
    depth_m: NDArray[np.float32], lens: Lens, settings: CameraSettings
) -> NDArray[np.float32]:
    """Return the depth in the policy's view, with NaN for holes."""
    return without_holes(depth_m[lens.window(learnt_lens(settings), *depth_m.shape)])
