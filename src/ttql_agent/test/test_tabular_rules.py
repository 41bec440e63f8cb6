import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from ttql_agent.learning import routes, tabular
from ttql_agent.learning.tabular_agent import new_learner
from ttql_agent.learning.tabular_settings import TabularSettings
from ttql_agent.learning.transfer_rate import transfer_rate


def learner_with(source=None, **settings):
    source = np.zeros((4, 4)) if source is None else np.array(source, float)
    return new_learner(TabularSettings.parse(settings), source, episodes=100)


def chances(learner, state=0):
    actions = [tabular.choose_action(learner, state, (k + 0.5) / 2000) for k in range(2000)]
    return np.bincount(actions, minlength=4) / 2000


def chain_source():
    """Action 0 leads along the states 0, 1, 2 to the goal, 3."""
    return [[0.7, 0, 0, 0], [0.8, 0, 0, 0], [0.9, 0, 0, 0], [0, 0, 0, 0]]


def test_update_is_equation_1_and_ignores_the_source():
    learner = learner_with(np.full((4, 4), 5.0), transfer="fixed", tau=1)
    learner.q[1] = [0.2, 0.6, -1, 0]
    tabular.learn(learner, 0, 2, -0.5, False, 1)
    tabular.learn(learner, 0, 3, 1.0, True, 1)
    assert learner.q[0] == pytest.approx([0, 0, 0.1 * (-0.5 + 0.99 * 0.6), 0.1])


def test_boltzmann_acts_on_q_plus_tau_times_the_source():
    learner = learner_with([[0, 0.5, 0, 0]], transfer="fixed", tau=0.1)
    learner.q[0, 2] = 0.1
    weights = np.array([1, math.e, math.e**2, 1])
    assert chances(learner) == pytest.approx(weights / weights.sum(), abs=1e-3)


@pytest.mark.parametrize(
    ("exploration", "episode", "epsilon"),
    [
        ("epsilon_linear", 0, 1.0),
        ("epsilon_linear", 40, 0.525),
        ("epsilon_exponential", 40, math.sqrt(0.05)),
        ("epsilon_exponential", 99, 0.05),
        ("greedy", 0, 0.0),
    ],
)
def test_epsilon_follows_its_schedule_and_ties_share_their_chance(exploration, episode, epsilon):
    learner = learner_with(transfer="none", exploration=exploration)
    learner.q[0] = [0, 1, 0, 1]
    tabular.begin_episode(learner, episode)
    expected = epsilon / 4 + np.array([0, 0.5, 0, 0.5]) * (1 - epsilon)
    assert chances(learner) == pytest.approx(expected, abs=1e-3)


def test_ucb_tries_every_action_before_it_repeats_one():
    learner, tried = learner_with(transfer="none", exploration="ucb"), []
    for _ in range(4):
        tried.append(tabular.choose_action(learner, 0, 0.3))
        tabular.learn(learner, 0, tried[-1], 0.0, False, 1)
    assert sorted(tried) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("settings", "sigmas"),
    [
        ({"transfer": "asymmetric"}, [0.1, -0.2, -0.5, -0.8, -1.0, -0.9]),
        ({"transfer": "symmetric", "d": 0.2}, [0.2, 0.0, -0.2, -0.4, -0.6, -0.4]),
        ({"sigma_min": 0, "sigma_start": 3}, [1.0, 0.7, 0.4, 0.1, 0.0, 0.1]),
    ],
)
def test_rate_rises_after_a_move_and_falls_after_a_collision(settings, sigmas):
    learner, rates = learner_with(**settings), []
    for episode, successor in enumerate([1, 0, 0, 0, 0, 1]):
        tabular.begin_episode(learner, episode)
        tabular.learn(learner, 0, 0, 0.0, False, successor)
        rates.append(learner.now[tabular.TAU])
    assert rates == pytest.approx(1 / (1 + np.exp(-5 * np.array(sigmas))))


def test_steep_rate_does_not_overflow():
    assert (transfer_rate(-5, 1000), transfer_rate(5, 1000)) == pytest.approx((0, 1))


@pytest.mark.parametrize(
    ("gate", "transferred"), [("transition", True), ("mean", True), ("max", False)]
)
def test_ttql_takes_the_sources_value_when_its_error_is_smaller(gate, transferred):
    # The source's errors are 0.4 then 0, and the learner's 0.3 then 0.3.
    learner = learner_with(
        [[0.99, 0, 0, 0], [1, 0, 0, 0], [0.4, 0, 0, 0], [0] * 4], transfer="ttql", gate=gate
    )
    learner.q[2, 0] = learner.q[0, 0] = 0.3
    tabular.learn(learner, 2, 0, 0.0, False, 3)
    tabular.learn(learner, 0, 0, 0.0, False, 1)
    assert learner.q[0, 0] == pytest.approx(0.27 + 0.099 * transferred)


def test_refuted_advice_is_dropped_and_so_is_what_led_to_it():
    learner = learner_with(chain_source(), transfer="verified")
    tabular.learn(learner, 0, 0, 0.0, False, 1)
    tabular.learn(learner, 1, 0, -0.5, False, 1)
    assert learner.advice[:3, 0].tolist() == [0.7, 0.0, 0.9]
    tabular.learn(learner, 0, 0, 0.0, False, 1)
    assert learner.advice[:3, 0].tolist() == [0.0, 0.0, 0.9]


def test_slips_are_outvoted():
    learner, advice = learner_with(chain_source(), transfer="verified"), []
    for successor in (0, 1, 1, 1, 0):
        tabular.learn(learner, 0, 0, 0.0, False, successor)
        advice.append(learner.advice[0, 0])
    assert advice == [0.0, 0.0, 0.7, 0.7, 0.7]


@pytest.mark.parametrize(
    ("settings", "action", "values"),
    [
        ({"transfer": "verified"}, 0, [0.99**2, 0.99, 1.0]),
        ({"transfer": "verified", "replay": 0}, 1, [0.7, 0.8, 0.9]),
        ({"transfer": "none", "replay": 1}, 0, [0.19 * 0.099**2, 0.19 * 0.099, 0.19]),
    ],
)
def test_goal_commits_a_route_as_far_as_the_source_agrees(settings, action, values):
    learner = learner_with(chain_source(), **settings)
    for state in range(3):
        tabular.learn(learner, state, action, float(state == 2), state == 2, state + 1)
    assert learner.q[:3, action] == pytest.approx(values)


def test_commit_leaves_each_untried_action_one_fair_chance():
    learner = learner_with(chain_source(), transfer="verified")
    tabular.learn(learner, 2, 0, 1.0, True, 3)
    assert chances(learner, 2) == pytest.approx([0.25] * 4, abs=1e-3)
    tabular.learn(learner, 2, 1, 0.0, False, 1)
    assert chances(learner, 2) == pytest.approx([1 / 3, 0, 1 / 3, 1 / 3], abs=1e-3)


@given(st.lists(st.tuples(st.integers(1, 7), st.integers(0, 3), st.integers(0, 7)), max_size=60))
def test_routes_are_the_shortest_in_the_remembered_moves(steps):
    moves = routes.no_moves(8, 4)
    for state, action, successor in steps:
        routes.remember(moves, state, action, 0.0, successor)
        routes.find_routes(moves, goal=0)
    backwards = np.zeros((8, 8))
    for state, action in np.argwhere(moves.successors >= 0):
        backwards[moves.successors[state, action], state] = 1
    expected = shortest_path(backwards, indices=0)
    nearest = moves.nearest[: routes.find_routes(moves, goal=0)]
    assert moves.distances[nearest].tolist() == sorted(expected[np.isfinite(expected)])
    assert (moves.distances[nearest] == expected[nearest]).all()
