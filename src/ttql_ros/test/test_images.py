from array import array

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ttql_ros.errors import TtqlError
from ttql_ros.images import (
    DamagedImage,
    colour_message,
    depth_message,
    to_depth_m,
    to_rgb,
    view_image,
)


def image(encoding, rows, width, **fields):
    data = array("B", b"".join(map(bytes, rows)))
    step = len(rows[0])
    return Image(encoding=encoding, height=len(rows), width=width, step=step, data=data, **fields)


def test_pictures_survive_serialisation():
    generator = np.random.default_rng(0)
    rgb = generator.integers(256, size=(5, 7, 3), dtype=np.uint8)[:, ::-1]
    depth_m = generator.random((5, 7), np.float32)

    def sent(message):
        return deserialize_message(serialize_message(message), Image)

    assert (to_rgb(sent(colour_message(rgb, Header()))) == rgb).all()
    assert (to_depth_m(sent(depth_message(depth_m, Header()))) == depth_m).all()


@pytest.mark.parametrize(
    ("encoding", "pixel", "rgb"),
    [
        ("rgb8", [1, 2, 3], [1, 2, 3]),
        ("bgr8", [3, 2, 1], [1, 2, 3]),
        ("rgba8", [1, 2, 3, 9], [1, 2, 3]),
        ("bgra8", [3, 2, 1, 9], [1, 2, 3]),
        ("mono8", [5], [5, 5, 5]),
    ],
)
def test_padded_rows_come_out_as_rgb(encoding, pixel, rgb):
    padded = [*pixel, *pixel, 77, 77, 77]
    assert to_rgb(image(encoding, [padded, padded], 2)).tolist() == [[rgb, rgb], [rgb, rgb]]


@pytest.mark.parametrize(("order", "row"), [(0, [0xDC, 0x05, 0, 0]), (1, [0x05, 0xDC, 0, 0])])
def test_millimetres_become_metres_and_holes_nan(order, row):
    depth_m = to_depth_m(image("16UC1", [row], 2, is_bigendian=order))
    np.testing.assert_array_equal(depth_m, [[1.5, np.nan]])


def test_short_data_and_unknown_encodings_are_refused():
    with pytest.raises(TtqlError, match="too few"):
        to_rgb(image("rgb8", [[1, 2, 3]], 2))
    with pytest.raises(TtqlError, match="rgb8"):
        to_depth_m(image("rgb8", [[1, 2, 3]], 1))


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colour_back(pattern):
    levels = [{"r": 200, "g": 100, "b": 20}[each] for each in pattern]
    rows = [levels[:2] * 4, levels[2:] * 4] * 4
    assert to_rgb(image(f"bayer_{pattern}8", rows, 8))[4, 4].tolist() == [200, 100, 20]


@pytest.mark.parametrize(
    ("encoding", "red"), [("yuv422", [90, 81, 240, 81]), ("yuv422_yuy2", [81, 90, 81, 240])]
)
def test_yuv_red_stays_red(encoding, red):
    assert to_rgb(image(encoding, [red, red], 2))[0, 0] == pytest.approx([255, 0, 0], abs=2)


def test_compressed_colour_and_depth():
    def compressed(kind, pixels, header=b""):
        data = header + cv2.imencode(".png", pixels)[1].tobytes()
        return CompressedImage(format=kind, data=array("B", data))

    assert to_rgb(compressed("png", np.array([[[3, 2, 1]]], np.uint8))).tolist() == [[[1, 2, 3]]]
    depth = compressed("16UC1; compressedDepth png", np.array([[1500, 0]], np.uint16), bytes(12))
    np.testing.assert_array_equal(to_depth_m(depth), [[1.5, np.nan]])
    with pytest.raises(TtqlError, match="not a whole JPEG or PNG"):
        to_rgb(CompressedImage(format="jpeg", data=array("B", b"\xff\xd8")))


@given(st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=9), st.integers(0, 5))
def test_a_view_of_a_serialised_image_has_what_rclpy_wrote(frame, width):
    header = Header(stamp=Time(sec=-7, nanosec=9), frame_id=frame)
    pixels = np.arange(6 * width, dtype=np.uint8).reshape(2, width, 3)
    image = colour_message(pixels, header)
    image.is_bigendian, image.encoding = width % 2, "bayer_rggb8"[width:]
    packed = serialize_message(image)
    view = view_image(packed)
    assert view[:-1] == tuple(getattr(image, name) for name in view._fields[:-1])
    assert view.data.tobytes() == pixels.tobytes()
    with pytest.raises(DamagedImage):
        view_image(packed[:20])
