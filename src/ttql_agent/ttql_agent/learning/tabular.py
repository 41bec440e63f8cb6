"""Tabular Q-learning with transfer (Ikeda et al.).

These are plain functions of numbers and arrays. The learner node calls them as they are, and the
in-process loop compiles them, so they allocate nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.exploration import (
    draw_action,
    exponential_decay,
    largest,
    linear_decay,
    progress,
    to_boltzmann_weights,
    to_epsilon_weights,
    ucb_bonus,
)
from ttql_agent.learning.routes import NONE, Moves, find_routes, remember, route_action
from ttql_agent.learning.tabular_draw import UNSURE, sure_boltzmann_action
from ttql_agent.learning.transfer_rate import next_sigma, transfer_rate
from ttql_agent.learning.ttql import bellman_error, q_target
from ttql_agent.learning.verified import checked_advice, vouched_value

Table = NDArray[np.float64]

# Compiled code compares numbers much faster than words.
FIXED_RATE, ADAPTIVE_RATE, TTQL, VERIFIED = range(4)
BOLTZMANN, EPSILON_LINEAR, EPSILON_EXPONENTIAL, UCB = range(4)
GATE_TRANSITION, GATE_MEAN, GATE_MAX = range(3)
SIGMA, TAU, LEVEL, SOURCE_ERROR, OWN_ERROR = range(5)


class Rules(NamedTuple):
    transfer: int
    learning_rate: float
    gamma: float
    replay: int
    gate: int
    gain: float
    rise: float
    fall: float
    sigma_min: float
    sigma_max: float
    exploration: int
    level_start: float
    level_end: float
    """The level is ε, the temperature or UCB's weight."""
    exploration_episodes: int


class Learner(NamedTuple):
    rules: Rules
    q: Table
    source: Table
    """Q_s(χ(s), χ(a))."""
    advice: Table
    """What τ multiplies: the source's values, or what VERIFIED has left of them."""
    counts: NDArray[np.int64]
    """How often each action has been taken."""
    moves: Moves
    now: NDArray[np.float64]
    """The numbers that change, indexed by SIGMA and the rest."""
    scratch: NDArray[np.float64]


def begin_episode(learner: Learner, episode: int) -> None:
    rules = learner.rules
    learner.now[SOURCE_ERROR] = learner.now[OWN_ERROR] = 0.0
    share = progress(episode, 0, rules.exploration_episodes)
    if rules.exploration == EPSILON_EXPONENTIAL:
        learner.now[LEVEL] = exponential_decay(rules.level_start, rules.level_end, share)
    else:
        learner.now[LEVEL] = linear_decay(rules.level_start, rules.level_end, share)


def acting_values(learner: Learner, state: int, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Fill `values` with Q_c = Q_t + τ Q_s (eq. 4), and return it."""
    tau = learner.now[TAU]
    for action in range(len(values)):
        values[action] = learner.q[state, action] + tau * learner.advice[state, action]
    return values


def choose_action(learner: Learner, state: int, uniform: float) -> int:
    exploration, level = learner.rules.exploration, learner.now[LEVEL]
    weights = acting_values(learner, state, learner.scratch)
    if exploration == BOLTZMANN:
        drawn = sure_boltzmann_action(weights, level, uniform)
        if drawn != UNSURE:
            return drawn
        to_boltzmann_weights(weights, level)
    elif exploration == UCB:
        counts = learner.counts[state]
        for action in range(len(weights)):
            weights[action] += ucb_bonus(counts[action], counts.sum(), level)
        to_epsilon_weights(weights, 0.0)
    else:
        to_epsilon_weights(weights, level)
    return draw_action(weights, uniform)


def learn(
    learner: Learner, state: int, action: int, reward: float, terminated: bool, successor: int
) -> None:
    rules, q, now = learner.rules, learner.q, learner.now
    ended = 1.0 if terminated else 0.0
    # The update sees Q_t alone. With Q_c inside the maximum, the learner deadlocks.
    next_value = largest(q[successor])
    if rules.transfer == TTQL:
        source_next = largest(learner.source[successor])
        source_error = bellman_error(
            learner.source[state, action], reward, ended, source_next, rules.gamma
        )
        own_error = bellman_error(q[state, action], reward, ended, next_value, rules.gamma)
        now[SOURCE_ERROR] = gathered_error(now[SOURCE_ERROR], source_error, rules.gate)
        now[OWN_ERROR] = gathered_error(now[OWN_ERROR], own_error, rules.gate)
        if gate_is_open(learner):
            next_value = source_next
    update(learner, state, action, q_target(reward, ended, next_value, rules.gamma))

    learner.counts[state, action] += 1
    if rules.transfer == ADAPTIVE_RATE:
        sigma = next_sigma(
            now[SIGMA], successor != state, rules.rise, rules.fall, rules.sigma_min, rules.sigma_max
        )
        if sigma != now[SIGMA]:
            now[SIGMA], now[TAU] = sigma, transfer_rate(sigma, rules.gain)
    if rules.replay or rules.transfer == VERIFIED:
        remember(learner.moves, state, action, reward, successor)
        if rules.transfer == VERIFIED:
            check_advice(learner, state, action)
        if terminated:
            sweep_routes(learner, successor)


def gate_is_open(learner: Learner) -> bool:
    return bool(learner.now[SOURCE_ERROR] < learner.now[OWN_ERROR])


def gathered_error(so_far: float, error: float, gate: int) -> float:
    """Return what TTQL's gate compares. Without a batch, it looks at the episode so far."""
    if gate == GATE_TRANSITION:
        return error
    return so_far + error if gate == GATE_MEAN else max(so_far, error)


def update(learner: Learner, state: int, action: int, target: float) -> None:
    """Equation 1."""
    learner.q[state, action] += learner.rules.learning_rate * (target - learner.q[state, action])


def check_advice(learner: Learner, state: int, action: int) -> None:
    usual = learner.moves.successors[state, action]
    ahead = learner.moves.rewards[state, action] + largest(learner.advice[usual])
    learner.advice[state, action] = checked_advice(
        learner.source[state, action], usual == state, ahead
    )


def sweep_routes(learner: Learner, goal: int) -> None:
    """Replay and commit the first move of each state's shortest known route, nearest first."""
    rules, moves = learner.rules, learner.moves
    routed = moves.nearest[1 : find_routes(moves, goal)]
    for _ in range(max(rules.replay, 1)):
        for state in routed:
            action = route_action(moves, state, acting_values(learner, state, learner.scratch))
            successor, reward = moves.successors[state, action], moves.rewards[state, action]
            ended = 1.0 if successor == goal else 0.0
            target = q_target(reward, ended, largest(learner.q[successor]), rules.gamma)
            if rules.replay:
                update(learner, state, action, target)
            if rules.transfer == VERIFIED:
                commit(learner, state, action, target)


def commit(learner: Learner, state: int, action: int, route_value: float) -> None:
    """Raise Q to the vouched value at once, rather than in steps of α."""
    q, advice, source = learner.q, learner.advice, learner.source
    vouched = vouched_value(source[state, action], largest(source[state]), route_value)
    if vouched > 0:
        q[state, action] = max(q[state, action], vouched)
        # That would shut out the actions not yet tried, and any shortcut behind them.
        rival = q[state, action] + advice[state, action]
        for other in range(len(learner.scratch)):
            if learner.moves.successors[state, other] == NONE:
                advice[state, other] = max(advice[state, other], rival)
