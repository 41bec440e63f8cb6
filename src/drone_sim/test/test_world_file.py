import pytest

from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator
from ttql_ros.errors import TtqlError

BOX = {"material": "red", "at_m": [3, 3], "size_m": [1, 1]}


@pytest.mark.parametrize(
    ("world", "settings", "cause"),
    [
        ({"boxs": []}, {}, "unknown setting 'boxs'. Did you mean boxes?"),
        ({"boxes": [BOX | {"material": "oak"}]}, {}, "the material 'oak' is not defined"),
        ({"boxes": [BOX | {"size_m": [1, -1]}]}, {}, "boxes[0].size_m[1] is '-1'"),
        ({"boxes": [BOX | {"at_m": [3000, 3000]}]}, {}, "less than or equal to 250"),
        ({"boxes": [{"material": "red", "at_m": [3, 3]}]}, {}, "boxes[0].size_m is missing"),
        ({"walls": []}, {}, "no walls"),
        ({"walls": [], "boxes": [BOX]}, {}, "don't enclose the start"),
        ({"start": {"at_m": [40, 0]}}, {}, "don't enclose the start"),
        ({"start": {"at_m": [4.5, 0]}}, {}, "is 0.50 m from an obstacle and needs 1.37 m"),
        ({}, {"ceiling_m": 1.2}, "doesn't fit between the floor and a ceiling of 1.2 m"),
        # A tenth of this floor is 3 m from the walls.
        ({}, {"starts": "random", "crash_distance_m": 4.5}, "Set crash_distance_m:=3.0 or less"),
        (
            {"arcs": [{"material": "red", "centre_m": [0, 0], "radius_m": 9}] * 200},
            {},
            "limit of 20,000",
        ),
        (
            {"walls": [{"material": "red", "points_m": [[-200, 9], [200, 9]] * 70}]},
            {},
            "limit of 50,000 m",
        ),
    ],
)
def test_a_faulty_world_is_refused_with_its_file_and_the_cause(room, world, settings, cause):
    with pytest.raises(TtqlError, match=r"room\.yaml: ") as error:
        room(world, **settings)
    assert cause in str(error.value)


def test_an_unknown_map_lists_the_shipped_ones():
    with pytest.raises(TtqlError, match="complex, gallery, garage, pyramid, techno, warehouse"):
        Simulator(SimulatorSettings(map="tecno"))


def test_a_round_room_is_as_deep_as_its_radius(room):
    simulator = room(
        {"walls": [], "arcs": [{"material": "red", "centre_m": [0, 0], "radius_m": 4}]}
    )
    assert simulator.sense().depth_m[36, 64] == pytest.approx(3.9, abs=0.01)
