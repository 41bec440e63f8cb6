"""sensor_msgs/Image to and from NumPy, for the plain encodings."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ttql_ros.errors import TtqlError

# Channels in a pixel, and which of them are red, green and blue.
_COLOUR: dict[str, tuple[int, slice | list[int]]] = {
    "rgb8": (3, slice(0, 3)),
    "bgr8": (3, slice(2, None, -1)),
    "rgba8": (4, slice(0, 3)),
    "bgra8": (4, slice(2, None, -1)),
    "mono8": (1, [0, 0, 0]),
}


def colour_message(rgb: NDArray[np.uint8], header: Header) -> Image:
    return _message(rgb, "rgb8", header)


def depth_message(depth_m: NDArray[np.float32], header: Header) -> Image:
    return _message(depth_m.astype("<f4", copy=False), "32FC1", header)


def to_rgb(image: Image) -> NDArray[np.uint8]:
    if image.encoding not in _COLOUR:
        raise TtqlError(f"a colour image is {image.encoding!r}; use one of {', '.join(_COLOUR)}.")
    channels, rgb = _COLOUR[image.encoding]
    return _pixels(image, "u1", channels)[:, :, rgb]


def to_depth_m(image: Image) -> NDArray[np.float32]:
    """Return depth in metres. The 0 with which a 16-bit image marks a hole becomes NaN."""
    if image.encoding == "32FC1":
        return _pixels(image, "f4", 1)[:, :, 0].astype(np.float32, copy=False)
    if image.encoding == "16UC1":
        depth_mm = _pixels(image, "u2", 1)[:, :, 0]
        return np.where(depth_mm == 0, np.nan, depth_mm / 1000).astype(np.float32)
    raise TtqlError(f"a depth image is {image.encoding!r}; use 32FC1 or 16UC1.")


def _message(pixels: NDArray[Any], encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    return Image(
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        step=pixels.nbytes // height,
        # rclpy copies anything but an array('B') element by element.
        data=array("B", pixels.tobytes()),
    )


def _pixels(image: Image, kind: str, channels: int) -> NDArray[Any]:
    """Return a view that honours the row stride and the byte order."""
    dtype = np.dtype((">" if image.is_bigendian else "<") + kind)
    pixel_bytes = channels * dtype.itemsize
    if image.step < image.width * pixel_bytes or len(image.data) < image.height * image.step:
        raise TtqlError(
            f"a {image.width} × {image.height} {image.encoding} image came with "
            f"{len(image.data)} bytes in rows of {image.step}, which is too few."
        )
    shape = (image.height, image.width, channels)
    return np.ndarray(shape, dtype, image.data, strides=(image.step, pixel_bytes, dtype.itemsize))
