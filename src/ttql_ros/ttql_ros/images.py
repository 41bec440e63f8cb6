"""sensor_msgs/Image to and from NumPy, and compressed pictures.

Plain encodings are views. The rest go to OpenCV, as they do in cv_bridge, whose ROS binaries fail
under NumPy 2. It is loaded only for them, so that the flight guard starts quickly.
"""

import struct
from array import array
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage, Image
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
# Bytes in a pixel, and OpenCV's conversion. It names a Bayer pattern by its second row.
_CONVERTED = {
    "bayer_rggb8": (1, "COLOR_BayerBG2RGB"),
    "bayer_bggr8": (1, "COLOR_BayerRG2RGB"),
    "bayer_gbrg8": (1, "COLOR_BayerGR2RGB"),
    "bayer_grbg8": (1, "COLOR_BayerGB2RGB"),
    "yuv422": (2, "COLOR_YUV2RGB_UYVY"),
    "uyvy": (2, "COLOR_YUV2RGB_UYVY"),
    "yuv422_yuy2": (2, "COLOR_YUV2RGB_YUY2"),
    "yuyv": (2, "COLOR_YUV2RGB_YUY2"),
}
# What compressed_depth_image_transport puts before its PNG.
_DEPTH_HEADER_BYTES = 12


class DamagedImage(TtqlError):
    """One message is unreadable, and the next may be sound."""


class ImageView(NamedTuple):
    """An Image whose pixels stay in the buffer that they arrived in."""

    header: Header
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: memoryview


def view_image(packed: bytes) -> ImageView:
    """Read a serialised Image. rclpy would copy its pixels twice, a millisecond for 640 × 480."""
    # CDR: four bytes that give the byte order, then the fields, each number on a multiple of 4.
    order, at, view = "<" if packed[1] & 1 else ">", 4, memoryview(packed)

    def take(size: int) -> memoryview:
        nonlocal at
        at += size
        return view[at - size : at]

    def number(kind: str = "I") -> int:
        take(-at % 4)
        return struct.unpack(order + kind, take(4))[0]

    def text() -> str:
        return str(take(number())[:-1], errors="replace")

    try:
        header = Header(stamp=Time(sec=number("i"), nanosec=number()), frame_id=text())
        return ImageView(header, number(), number(), text(), take(1)[0], number(), take(number()))
    except (struct.error, IndexError) as error:
        raise DamagedImage("an image message is cut short.") from error


def colour_message(rgb: NDArray[np.uint8], header: Header) -> Image:
    return _message(rgb, "rgb8", header)


def depth_message(depth_m: NDArray[np.float32], header: Header) -> Image:
    return _message(depth_m.astype("<f4", copy=False), "32FC1", header)


def to_rgb(image: Image | ImageView | CompressedImage) -> NDArray[np.uint8]:
    if isinstance(image, CompressedImage):
        return _decoded(image, 0, "IMREAD_COLOR")[:, :, ::-1]
    if image.encoding in _COLOUR:
        channels, rgb = _COLOUR[image.encoding]
        return _pixels(image, "u1", channels)[:, :, rgb]
    if image.encoding not in _CONVERTED:
        known = ", ".join([*_COLOUR, *_CONVERTED])
        raise TtqlError(f"a colour image is {image.encoding!r}; use one of {known}.")
    import cv2

    channels, conversion = _CONVERTED[image.encoding]
    return np.asarray(cv2.cvtColor(_pixels(image, "u1", channels), getattr(cv2, conversion)))


def to_depth_m(
    image: Image | ImageView | CompressedImage, columns: int = 2**16
) -> NDArray[np.float32]:
    """Return depth in metres. The 0 with which a 16-bit image marks a hole becomes NaN.

    A wider image is thinned evenly, to no fewer than `columns`.
    """

    def thinned(pixels: NDArray[Any]) -> NDArray[Any]:
        stride = max(pixels.shape[1] // columns, 1)
        return pixels[stride // 2 :: stride, stride // 2 :: stride]

    compressed = isinstance(image, CompressedImage)
    encoding = image.format.split(";")[0] if isinstance(image, CompressedImage) else image.encoding
    if encoding == "32FC1" and not compressed:
        return thinned(_pixels(image, "f4", 1)[:, :, 0]).astype(np.float32, copy=False)
    if encoding not in ("16UC1", "mono16"):
        kind = "compressed depth image" if compressed else "depth image"
        raise TtqlError(f"a {kind} is {encoding!r}; use 16UC1, or 32FC1 without compression.")
    if compressed:
        depth_mm = _decoded(image, _DEPTH_HEADER_BYTES, "IMREAD_ANYDEPTH")
    else:
        depth_mm = _pixels(image, "u2", 1)[:, :, 0]
    depth_mm = thinned(depth_mm)
    depth_m = depth_mm / np.float32(1000)
    depth_m[depth_mm == 0] = np.nan
    return depth_m


def _decoded(image: CompressedImage, skipped: int, mode: str) -> NDArray[Any]:
    import cv2

    packed = np.frombuffer(image.data, np.uint8)[skipped:]
    pixels = cv2.imdecode(packed, getattr(cv2, mode)) if packed.size else None
    if pixels is None:
        raise DamagedImage(f"a compressed image ({image.format}) is not a whole JPEG or PNG.")
    return pixels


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


def _pixels(image: Image | ImageView, kind: str, channels: int) -> NDArray[Any]:
    """Return a view that honours the row stride and the byte order."""
    dtype = np.dtype((">" if image.is_bigendian else "<") + kind)
    pixel_bytes = channels * dtype.itemsize
    if image.step < image.width * pixel_bytes or len(image.data) < image.height * image.step:
        raise DamagedImage(
            f"a {image.width} × {image.height} {image.encoding} image came with "
            f"{len(image.data)} bytes in rows of {image.step}, which is too few."
        )
    shape = (image.height, image.width, channels)
    return np.ndarray(shape, dtype, image.data, strides=(image.step, pixel_bytes, dtype.itemsize))
