import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from drone_sim.collision import clearance_m
from drone_sim.generator import generate_world
from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator, world_of


@given(st.integers(0, 10**9 - 1))
def test_any_building_is_closed_and_has_room_to_start(number):
    settings = SimulatorSettings(map=f"generated:{number}", camera_width=32, camera_height=18)
    simulator = Simulator(settings)
    for episode in range(5):
        simulator.reset(0, episode)
        assert clearance_m(simulator.scene, *simulator.pose[:3], 2) >= settings.crash_distance_m
        assert simulator.sense().depth_m.max() < 90  # No ray leaves through a gap.


def test_a_number_always_gives_the_same_building():
    assert generate_world(3) == world_of(SimulatorSettings(map="Generated:3"), seed=5, episode=6)
    assert generate_world(3) != generate_world(4)


def test_the_changing_building_follows_the_seed_and_the_episode():
    settings = SimulatorSettings(map="generated")
    first, second = Simulator(settings), Simulator(settings)
    for episode in (1, 2, 3):
        first.reset(7, episode)
    second.reset(7, 3)
    assert np.array_equal(first.sense().rgb, second.sense().rgb)
    assert world_of(settings, 7, 3) != world_of(settings, 7, 2)
