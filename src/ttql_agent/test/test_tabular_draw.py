import numpy as np
import pytest

from ttql_agent.learning.exploration import boltzmann_action
from ttql_agent.learning.tabular import choose_action
from ttql_agent.learning.tabular_agent import new_learner
from ttql_agent.learning.tabular_draw import (
    ROUGH_EXP_ERROR,
    UNSURE,
    rough_exp,
    sure_boltzmann_action,
)
from ttql_agent.learning.tabular_settings import TabularSettings


def test_rough_exp_keeps_to_its_stated_error():
    xs = [*np.linspace(-20, 0, 20_001).tolist(), -1e3, -1e300, -np.inf]
    assert np.abs([rough_exp(x) for x in xs] - np.exp(xs)).max() < 0.7 * ROUGH_EXP_ERROR


@pytest.mark.parametrize("actions", [2, 4, 25])
def test_learner_draws_what_the_exact_rule_does_even_at_a_boundary(actions):
    learner = new_learner(TabularSettings(temperature=0.05), np.zeros((1, actions)), 1)
    generator, sure = np.random.default_rng(0), 0
    for _ in range(200):
        values = learner.q[0] = generator.normal(size=actions) * generator.choice([0, 0.05, 0.3, 9])
        weights = np.exp((values - values.max()) / 0.05)
        boundary = generator.choice(weights.cumsum()[:-1]) / weights.sum()
        near = boundary + np.outer([-1, 1], [1e-9, 1e-6, 1e-5, 1e-4, 1e-3]).ravel()
        for uniform in near[(near >= 0) & (near < 1)]:
            assert choose_action(learner, 0, uniform) == boltzmann_action(values, 0.05, uniform)
        sure += sure_boltzmann_action(values, 0.05, generator.random()) != UNSURE
    assert sure > 190
