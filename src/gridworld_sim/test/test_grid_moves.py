from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from gridworld_sim.moves import EXPLORATION_NOISE, SLIP_NOISE, noise_key, uniform
from gridworld_sim.settings import GridSettings
from gridworld_sim.simulator import GridSimulator

UP, DOWN, RIGHT, LEFT = range(4)


def simulator(drawing, **settings):
    Path("room.txt").write_text(drawing)
    return GridSimulator(GridSettings(map="room.txt", **settings))


def test_walls_and_borders_cost_the_penalty_and_the_goal_pays():
    world, seen = simulator("S#G\n...\n"), []
    for action in (UP, LEFT, RIGHT, DOWN, RIGHT, RIGHT, UP):
        world.advance(action)
        seen.append((world.state, world.reward, world.collided, world.terminated))
    moves = [(state, 0.0, False, False) for state in (3, 4, 5)]
    assert seen == [(0, -0.5, True, False)] * 3 + moves + [(2, 1.0, False, True)]


def test_last_step_truncates_unless_it_reaches_the_goal():
    world = simulator("SG", episode_steps=1)
    for action, ending in ((UP, (False, True)), (RIGHT, (True, False))):
        world.reset(0, 0)
        world.advance(action)
        assert (world.terminated, world.truncated) == ending


@pytest.mark.parametrize(("action", "ahead", "sides"), [(UP, 1, (3, 5)), (LEFT, 3, (1, 7))])
def test_slip_goes_to_either_side_with_the_given_chance(action, ahead, sides):
    world, reached = simulator("...\n.S.\n..G\n", slip=0.3), Counter()
    for episode in range(4000):
        world.reset(7, episode)
        world.advance(action)
        reached[world.state] += 1 / 4000
    assert reached == pytest.approx({ahead: 0.7, **dict.fromkeys(sides, 0.15)}, abs=0.025)


def test_noise_is_uniform_and_unrelated_between_steps_and_keys():
    keys = [(SLIP_NOISE, 0, 0), (SLIP_NOISE, 0, 1), (SLIP_NOISE, 1, 0), (SLIP_NOISE, 2**32, 0)]
    keys.append((EXPLORATION_NOISE, 0, 0))
    draws = np.array([[uniform(noise_key(*key), step) for step in range(5000)] for key in keys])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    streams = np.vstack([draws[:, 1:], draws[:1, :-1]])
    assert np.abs(np.corrcoef(streams) - np.eye(len(streams))).max() < 0.05
