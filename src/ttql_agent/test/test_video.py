"""The overlay, and `ttql evaluate video:=FILE`."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from drone_sim.world import Solid
from ttql_agent.drawing.buildings import Building
from ttql_agent.drawing.floor_plan import CRASH, DRONE, WALL, FloorPlan
from ttql_agent.drawing.overlay import CHOSEN, WINDOW, Moment, Overlay
from ttql_agent.task.settings import OutcomeSettings
from ttql_ros.vehicle import Pose

NOWHERE, NO_POINTS = Building([], {}), np.empty((0, 3))


def drawn(**changes):
    grey = np.full((72, 128, 3), 128, np.uint8)
    moment = Moment(
        grey, None, None, None, Pose(0, 0, 1, 0), NOWHERE, NO_POINTS, NO_POINTS, 0, 0, 0
    )
    return Overlay(OutcomeSettings()).draw(moment._replace(**changes))[:216, :384]


def extent(picture, colour):
    """Return the left, top, right and bottom of the pixels with this colour."""
    rows, columns = np.nonzero((picture == colour).all(axis=2))
    return columns.min(), rows.min(), columns.max(), rows.max()


@pytest.mark.parametrize(("action", "row", "column"), [(0, 0, 0), (4, 0, 4), (21, 4, 1)])
def test_the_chosen_cell_and_the_best_value_are_where_the_action_points(action, row, column):
    picture = drawn(action=action, values=np.eye(25)[action])
    for colour in (CHOSEN, (20, 150, 60)):
        left, top, right, bottom = extent(picture, colour)
        assert (left * 5 // 384, right * 5 // 384) == (column, column)
        assert (top * 5 // 216, bottom * 5 // 216) == (row, row)


def test_the_windows_are_the_rewards():
    # At this depth PEDRA's windows are each a quarter of the picture wide and high.
    picture = drawn(depth_m=np.full((72, 128), 4 * 3 / 2.55 + 1e-4, np.float32))
    assert extent(picture, WINDOW) == (48, 72, 335, 125)


@pytest.mark.parametrize("number", [np.nan, np.inf, 0])
@pytest.mark.parametrize("shape", [(8, 8), (1080, 8), (480, 640)])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_any_camera_and_any_numbers_can_be_drawn(number, shape):
    rgb, depth_m = np.zeros((*shape, 3), np.uint8), np.full(shape, number, np.float32)
    picture = drawn(rgb=rgb, depth_m=depth_m, values=np.full(25, number), action=12)
    assert picture.shape == (216, 384, 3)


def test_the_floor_plan_has_x_to_the_right_and_y_up():
    def post(x, y):
        return Solid([(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)], 0, 3, "wall")

    plan = FloorPlan(Building([post(0, 0), post(19, 19)], {}), 212)  # 10 pixels a metre.
    picture = plan.draw(Pose(15, 5, 1, math.pi / 2), NO_POINTS, np.array([[5.0, 15.0]]))
    assert extent(picture[:100], WALL) == pytest.approx((196, 6, 205, 15), abs=1)
    assert extent(picture, CRASH) == pytest.approx((53, 53, 57, 57), abs=1)
    left, top, right, _ = extent(picture, DRONE)
    assert ((left + right) / 2, top) == pytest.approx((155.5, 150), abs=2)
    assert (picture[top] == DRONE).all(axis=1).sum() <= 3  # Its tip.


def test_a_video_has_each_step_and_changes_no_flight(call_ttql, drone_run, read_run):
    flights = ("evaluate", drone_run, "episodes:=2", "episode_steps:=6")
    assert call_ttql(*flights, "out:=plain") == 0
    assert call_ttql(*flights, "out:=filmed é", "video:=filmed é/a flight.MP4") == 0
    summary, rows = read_run(Path("filmed é"))
    assert (summary, rows) == read_run(Path("plain"))
    video = cv2.VideoCapture("filmed é/a flight.MP4")
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == summary["steps"] + 2 * 5
    assert video.read()[1].shape == (236, 600, 3)
    assert Image.open("filmed é/flights.png").format == "PNG"


def test_a_gif_ends_at_its_length_in_buildings_that_change(call_ttql):
    video = ("video:=new/flight.gif", "video_s:=0.7")
    assert call_ttql("evaluate", "random", "map:=generated", "episodes:=2", *video) == 0
    with Image.open("new/flight.gif") as gif:
        durations_ms = [gif.seek(frame) or gif.info["duration"] for frame in range(gif.n_frames)]
    assert sum(durations_ms) == 700


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("video:=a.avi", "should end in .mp4 or .gif"),
        ("video:=a.gif video_s:=61", "over the limit of 60"),
        ("video:=a.mp4 video_s:=601", "over the limit of 600"),
        ("video:=old.gif", "never overwritten"),
        ("video:=old.gif/a.gif", "not a folder that you can write in"),
    ],
)
def test_refusals_come_before_any_flight(call_ttql, capsys, arguments, cause):
    Path("old.gif").touch()
    assert call_ttql("evaluate", "random", *arguments.split()) == 1
    assert cause in capsys.readouterr().err
    assert not Path("runs").exists()
