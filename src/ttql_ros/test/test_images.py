from array import array

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ttql_ros.errors import TtqlError
from ttql_ros.images import colour_message, depth_message, to_depth_m, to_rgb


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
