import pytest
import yaml

from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator


@pytest.fixture(scope="session")
def room_file(tmp_path_factory):
    """Write a 3 m high room whose inner faces are at x = ±5 and y = ±4."""

    def write(**changes):
        corners = [[-5.1, -4.1], [5.1, -4.1], [5.1, 4.1], [-5.1, 4.1]]
        plain = {
            "floor": [0, 0, 200],
            "ceiling": [0, 200, 0],
            "grey": [128] * 3,
            "red": [255, 0, 0],
        }
        world = {
            "ceiling_m": 3,
            "start": {"at_m": [0, 0]},
            "materials": {name: {"colour": rgb, "accent": [*rgb]} for name, rgb in plain.items()},
            "walls": [{"material": "grey", "closed": True, "points_m": corners}],
        }
        path = tmp_path_factory.mktemp("world") / "room.yaml"
        path.write_text(yaml.safe_dump(world | changes))
        return path

    return write


@pytest.fixture(scope="session")
def room(room_file):
    def make(world=None, **settings):
        given = {"map": str(room_file(**world or {})), "starts": "fixed", **settings}
        return Simulator(SimulatorSettings.parse(given))

    return make
