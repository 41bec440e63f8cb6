import math
import os
import re
import shutil
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drone_sim.collision import clearance_m, free_share
from drone_sim.settings import SHIPPED_WORLDS, SimulatorSettings
from drone_sim.simulator import Simulator
from drone_sim.world import load_world, world_files
from ttql_ros.errors import TtqlError
from ttql_ros.vehicle import Pose

FREE, UNKNOWN, OCCUPIED = 254, 205, 0
KEYS = {
    "image": "office.pgm",
    "resolution": 0.05,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.25,
}


def office():
    """Free for x from 1 to 11 m and y from 1 to 7 m, but for a 2 × 1 m block at the top left."""
    grey = np.full((160, 240), UNKNOWN, np.uint8)
    grey[18:142, 18:222] = OCCUPIED
    grey[20:140, 20:220] = FREE
    grey[20:40, 20:60] = OCCUPIED
    return grey


def save(pixels, file="office.yaml", **changes):
    """Write a plan into the test's own working folder. The pixels may be a file's bytes."""
    file, keys = Path(file).absolute(), KEYS | changes
    image = file.parent / keys["image"]
    file.parent.mkdir(exist_ok=True)
    is_array = isinstance(pixels, np.ndarray)
    image.write_bytes(cv2.imencode(image.suffix, pixels)[1].tobytes() if is_array else pixels)
    given = {name: value for name, value in keys.items() if value is not None}
    file.write_text(yaml.safe_dump(given, allow_unicode=True), encoding="utf-8")
    return file


def fly(file, **changes):
    values = {"map": str(file), "camera_width": 9, "camera_height": 9, **changes}
    return Simulator(SimulatorSettings.parse(values))


def ahead_m(simulator, x_m, y_m, yaw_deg):
    simulator.place(Pose(x_m, y_m, 1.5, math.radians(yaw_deg)))
    return float(simulator.sense().depth_m[4, 4])


def test_walls_stand_where_the_cells_are_with_the_first_row_on_top():
    file = save(office())
    assert len(load_world(file).solids()) == 6
    found_m = [ahead_m(fly(file), 2, 3, yaw_deg) for yaw_deg in (0, 90, 180, 270)]
    assert found_m == pytest.approx([9, 3, 1, 2], abs=0.006)


def test_the_origin_moves_and_turns_the_plan():
    simulator = fly(save(office(), resolution=0.1, origin=[-3, 5, math.pi / 2]))
    # The image's (4 m, 6 m) is now at (-3 - 6, 5 + 4), and its x axis is the world's y.
    found_m = [ahead_m(simulator, -9, 9, yaw_deg) for yaw_deg in (90, 180, 270, 0)]
    assert found_m == pytest.approx([18, 6, 2, 4], abs=0.006)


def rgba(grey):
    """As the `scale` mode is saved, but with unknown cells white, so that only alpha tells."""
    known = grey == FREE
    return np.dstack([np.full_like(grey, 255)] * 3 + [known * np.uint8(255)])


def plain_pgm(grey):
    return b"P2\n# CREATOR: a scanner\n240 160\n255\n" + " ".join(map(str, grey.ravel())).encode()


@pytest.mark.parametrize(
    ("convert", "keys"),
    [
        (np.copy, {"image": "office.png"}),
        (np.copy, {"image": "office.bmp"}),
        (np.copy, {"mode": "Trinary", "negate": False, "frame_id": "map"}),
        (plain_pgm, {}),
        (lambda grey: b"P5 240 160 15\n" + (grey // 17 * (grey == FREE)).tobytes(), {}),
        (lambda grey: grey.astype(np.uint16) * 257, {}),
        (lambda grey: grey.astype(np.uint16) * 257, {"image": "office.png"}),
        (lambda grey: np.dstack([grey] * 3), {"image": "office.bmp"}),
        (lambda grey: 255 - grey, {"negate": 1}),
        (rgba, {"image": "office.png", "mode": "scale"}),
        (rgba, {"image": "office.png"}),
        (lambda grey: np.where(grey == FREE, 10, 255).astype(np.uint8), {"mode": "raw"}),
        (
            lambda grey: np.where(grey == FREE, 0, 100).astype(np.uint8),
            {"mode": "raw", "negate": 1},
        ),
    ],
)
def test_every_way_to_save_a_plan_gives_the_same_world(convert, keys):
    expected = load_world(save(office()))
    assert load_world(save(convert(office()), **keys)) == expected


@pytest.mark.parametrize(
    ("grey", "keys", "solid"),
    [
        (UNKNOWN, {}, True),
        (204, {}, False),
        (192, {}, False),
        (191, {}, True),
        (191, {"free_thresh": 0.3}, False),
        (150, {"mode": "scale"}, True),
    ],
)
def test_a_grey_is_solid_by_the_free_threshold_and_205_always(grey, keys, solid):
    pixels = office()
    pixels[20:140, 200:220] = grey
    assert ahead_m(fly(save(pixels, **keys)), 2, 3, 0) == pytest.approx(8 if solid else 9, abs=0.01)


def test_the_images_border_is_a_wall():
    simulator = fly(save(np.full((100, 120), FREE, np.uint8)))
    assert ahead_m(simulator, 1, 1, 0) == pytest.approx(5, abs=0.01)


def test_specks_go_while_a_post_and_a_dotted_wall_stay():
    noisy = office()
    noisy[50:130:7, 30:200:9] = OCCUPIED
    noisy[25:27, 100:103] = UNKNOWN
    assert load_world(save(noisy)) == load_world(save(office()))
    assert len(load_world(save(noisy, speck_m2=0)).walls) > 200

    pixels = office()
    pixels[99:101, 100:102] = pixels[20:140:2, 160] = OCCUPIED
    simulator = fly(save(pixels))
    assert ahead_m(simulator, 2, 3, 0) == pytest.approx(3, abs=0.01)
    assert ahead_m(simulator, 2, 4.025, 0) == pytest.approx(6, abs=0.01)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 180), st.sampled_from([0.025, 0.05, 0.1]))
def test_a_thin_wall_at_any_angle_stops_the_drone_and_its_doorway_does_not(angle_deg, cell_m):
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    y_m, x_m = (np.mgrid[: round(8 / cell_m), : round(8 / cell_m)] + 0.5) * cell_m - 4
    # The thinnest line that has no gap: its cells may touch only at their corners.
    wall = abs(y_m * cos - x_m * sin) <= cell_m / 2 * max(abs(cos), abs(sin)) + 1e-9
    door = abs(x_m * cos + y_m * sin) < 0.4
    pixels = np.where(wall & ~door, OCCUPIED, FREE).astype(np.uint8)[::-1]
    scene = fly(save(pixels, resolution=cell_m, origin=[-4, -4, 0]), crash_distance_m=0.5).scene

    def passes(along_m, radius_m):
        start_m = along_m * cos + sin, along_m * sin - cos, 1.5
        return free_share(scene, start_m, (-2 * sin, 2 * cos, 0.0), radius_m) == 1

    assert passes(0.0, 0.4 - 1.5 * cell_m)
    assert not any(passes(side * m, 0.001) for side in (1, -1) for m in np.arange(0.6, 3.5, 0.03))


def test_starts_have_room_and_are_in_the_largest_space_that_can_be_flown():
    pixels = np.full((200, 400), OCCUPIED, np.uint8)
    pixels[10:90, 10:390] = FREE  # A hall, 19 × 4 m.
    pixels[95:195, 10:110] = FREE  # A wider but smaller room, behind a slit.
    pixels[90:95, 50:54] = FREE
    simulator = fly(save(pixels))
    for episode in range(100):
        simulator.reset(0, episode)
        assert 5.5 + 1.37 <= simulator.pose.y_m <= 9.5 - 1.37
        assert 0.5 + 1.37 <= simulator.pose.x_m <= 19.5 - 1.37
    assert fly(save(pixels), starts="fixed").sense().depth_m[4, 4] > 9


def test_a_given_start_is_kept_and_chooses_the_room():
    pixels = office()
    pixels[:, 140] = OCCUPIED
    file = save(pixels, start={"at_m": [9, 4], "height_m": 1, "yaw_deg": 90})
    assert fly(file, starts="fixed").pose == pytest.approx((9, 4, 1, math.pi / 2))
    assert fly(file).pose.x_m > 7


def test_a_plan_takes_a_ceiling_materials_and_furniture():
    box = {"material": "red", "at_m": [5, 4], "size_m": [5, 5]}
    red = {"colour": [255, 0, 0], "accent": [255, 0, 0]}
    simulator = fly(save(office(), ceiling_m=2.5, materials={"red": red}, boxes=[box]))
    assert simulator.scene.ceiling_m == 2.5
    assert simulator.pose.x_m > 7.5
    assert ahead_m(simulator, 9, 4, 180) == pytest.approx(1.5)
    assert simulator.sense().rgb[4, 4, 1] == 0


@pytest.mark.parametrize("starts", ["random", "fixed"])
@pytest.mark.parametrize("cell_m", [0.005, 0.02])
def test_a_tight_plan_is_refused_with_settings_that_fit(starts, cell_m):
    file = save(office(), resolution=cell_m)
    with pytest.raises(TtqlError, match=r"no place is 1\.37 m .* crash_distance_m:=") as error:
        fly(file, starts=starts)
    advice = dict(re.findall(r"(\w+):=([\d.]+\d)", str(error.value)))
    simulator = fly(file, starts=starts, **advice)
    room_m = clearance_m(simulator.scene, *simulator.pose[:3], 9.0)
    assert room_m >= float(advice["crash_distance_m"]) >= 30 * cell_m


def png_header(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b"")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the image is empty"),
        (b"<html>", "not a whole PGM, PNG or BMP"),
        (b"P5 6001 6000 255\n", "limit of 36,000,000 cells"),
        (b"P5 10000 10000 255\n", "limit of 36,000,000 cells"),
        (png_header(10**6, 10**6), "limit of 36,000,000 cells"),
    ],
)
def test_a_faulty_image_is_refused_by_name(content, cause):
    with pytest.raises(TtqlError, match=rf"office\.pgm: .*{cause}"):
        load_world(save(content))


@pytest.mark.parametrize("suffix", [".pgm", ".png", ".bmp"])
def test_an_image_cut_anywhere_is_refused_by_name(suffix):
    whole = cv2.imencode(suffix, office())[1].tobytes()
    for length in (*range(1, 60, 3), len(whole) // 2, len(whole) - 40):
        with pytest.raises(TtqlError, match=rf"office\{suffix}: .*(truncated|not a whole)"):
            load_world(save(whole[:length], image=f"office{suffix}"))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"free_thresh": None}, "free_thresh is missing"),
        ({"origin": [0, 0]}, "origin[2] is missing"),
        ({"resolution": 0}, "resolution is '0'"),
        ({"mode": "binary"}, "'trinary', 'scale' or 'raw'"),
        ({"free_thresh": 0.7}, "free_thresh is above occupied_thresh"),
        ({"free_thresh": 0}, "no cell is free"),
        ({"resolution": 0.001}, "no free space is 0.15 m wide"),
        ({"resolution": 5}, "reaches 1,100 m from (0, 0), over the limit"),
        ({"strat": {"at_m": [5, 4]}}, "Did you mean start?"),
        ({"start": {"at_m": [0.5, 4]}}, "not in the plan's free space"),
        ({"start": {"at_m": [2, 6.5]}}, "not in the plan's free space"),
        ({"start": {"at_m": [1.1, 4]}}, "from an obstacle and needs 0.20 m"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_file_and_the_cause(keys, cause):
    with pytest.raises(TtqlError, match=r"office\.yaml: ") as error:
        fly(save(office(), **keys))
    assert cause in str(error.value)


@pytest.mark.parametrize("side", [600, 2000])
def test_a_plan_with_too_many_obstacles_is_refused(side):
    pixels = np.full((side, side), FREE, np.uint8)
    pixels[::5, ::5] = OCCUPIED
    with pytest.raises(TtqlError, match=r"limit of 20,000 walls.*speck_m2"):
        load_world(save(pixels, speck_m2=0))


def test_the_image_in_place_of_its_yaml_and_a_missing_image_are_explained():
    file = save(office())
    with pytest.raises(TtqlError, match="Give the YAML file"):
        load_world(file.with_suffix(".pgm"))
    file.with_suffix(".pgm").unlink()
    with pytest.raises(TtqlError, match=r"office\.pgm, is not a file"):
        load_world(file)


def test_a_maps_files_work_from_another_folder_whatever_their_names(tmp_path):
    image = tmp_path / "étage 2" / "plan d'été.png"
    file = save(office(), "étage 2/bureau à côté.yaml", image=str(image))
    expected = load_world(file)
    assert world_files(file) == [file, image]
    for each in world_files(file):
        shutil.move(each, tmp_path)
    assert load_world(tmp_path / file.name) == expected
    assert world_files(SHIPPED_WORLDS["techno"]) == [SHIPPED_WORLDS["techno"]]


@pytest.fixture
def nav2_maps():
    if "TTQL_NAV2_MAPS" not in os.environ:
        pytest.skip("TTQL_NAV2_MAPS doesn't name the maps folder of nav2_bringup")
    return Path(os.environ["TTQL_NAV2_MAPS"])


def test_nav2s_depot_has_few_walls_and_no_start_near_a_cell_that_is_not_free(nav2_maps):
    assert len(load_world(nav2_maps / "depot.yaml").solids()) < 400
    simulator = fly(nav2_maps / "depot.yaml")
    solid = cv2.imread(str(nav2_maps / "depot.pgm"), cv2.IMREAD_GRAYSCALE)[::-1] != FREE
    _, groups, statistics, _ = cv2.connectedComponentsWithStats(solid.astype(np.uint8))
    cells_m = (np.argwhere(solid & (statistics[groups, cv2.CC_STAT_AREA] > 2)) + 0.5) * 0.05
    for episode in range(100):
        simulator.reset(0, episode)
        assert np.hypot(*(cells_m - simulator.pose[1::-1]).T).min() > 1.3


def test_nav2s_sandbox_needs_the_crash_distance_that_its_refusal_names(nav2_maps):
    with pytest.raises(TtqlError, match=r"Set crash_distance_m:=0\.5 or less"):
        fly(nav2_maps / "tb3_sandbox.yaml")
    assert math.hypot(*fly(nav2_maps / "tb3_sandbox.yaml", crash_distance_m=0.5).pose[:2]) < 2.5
