import math
from collections import Counter

import gymnasium
import numpy as np
import pytest

from ttql_agent.learning.exploration import (
    boltzmann_action,
    progress,
    ucb_action,
)
from ttql_agent.learning.picture_exploration import exploration_rule
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import resolve

VALUES = np.linspace(0, 0.2, 25, dtype=np.float32)


def rule(name, **settings):
    settings = resolve(DroneSettings, {"preset": "paper", "exploration": name, **settings})
    return exploration_rule(name)(settings, 25, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("epsilon_linear", [1, 1, 0.525, 0.05, 0.05]),
        ("epsilon_exponential", [1, 1, 0.2236068, 0.05, 0.05]),
        ("boltzmann", [1, 1, 0.535, 0.07, 0.07]),
    ],
)
def test_the_papers_schedules(name, levels):
    exploration = rule(name)
    for step, level in zip([0, 5_000, 62_500, 120_000, 150_000], levels, strict=True):
        exploration.choose(None, lambda: VALUES, progress(step, 5_000, 120_000))
        assert exploration.level == pytest.approx(level)


def test_only_a_greedy_action_asks_for_values():
    exploration, asked = rule("epsilon_linear", epsilon_start=0.5), []
    actions = Counter(
        exploration.choose(None, lambda: asked.append(1) or VALUES, 0) for _ in range(5_000)
    )
    assert len(asked) == pytest.approx(2_500, abs=120)
    assert actions[24] == pytest.approx(2_600, abs=120)
    assert len(actions) == 25


def test_boltzmann_draws_in_proportion_to_the_exponentials():
    values = 1e4 + 0.5 * np.log([1, 2, 5])  # Large, so that a plain exponential would overflow.
    drawn = [boltzmann_action(values, 0.5, u) for u in (0, 0.12, 0.13, 0.37, 0.38, 0.9999)]
    assert drawn == [0, 0, 1, 1, 2, 2]


def test_ucb_takes_the_rarer_action_once_its_bonus_covers_the_gap():
    bonus_gap = math.sqrt(math.log(4) / 1) - math.sqrt(math.log(4) / 4)
    counts = np.array([3, 0])
    assert ucb_action(np.array([bonus_gap - 0.01, 0]), counts, 1.0) == 1
    assert ucb_action(np.array([bonus_gap + 0.01, 0]), counts, 1.0) == 0


def test_ucb_explores_on_pictures_that_never_recur_and_then_settles():
    env, exploration = gymnasium.make("ttql/Drone-v0"), rule("ucb")
    observation, _ = env.reset(seed=0)
    seen, actions = set(), []
    for _ in range(12_000):
        seen.add(observation.tobytes())
        actions.append(exploration.choose(observation, lambda: VALUES, 0))
        observation, _, terminated, truncated, _ = env.step(env.unwrapped.np_random.integers(25))
        if terminated or truncated:
            observation, _ = env.reset()
    assert len(seen) > 11_900
    assert len(set(actions)) == 25
    assert np.mean(np.array(actions[:2_000]) != 24) > 0.5
    assert VALUES[actions[-3_000:]].mean() > VALUES[actions[3_000:6_000]].mean()
