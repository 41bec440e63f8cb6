"""A tabular learner made from the settings, and as an agent for any discrete environment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridworld_sim.moves import EXPLORATION_NOISE, noise_key, uniform
from ttql_agent.learning import tabular
from ttql_agent.learning.routes import no_moves
from ttql_agent.learning.tabular import Learner, Rules, Table
from ttql_agent.learning.tabular_settings import ADAPTIVE_RATES, TabularSettings
from ttql_agent.learning.transfer_rate import transfer_rate
from ttql_ros.errors import TtqlError


def new_learner(settings: TabularSettings, source: Table, episodes: int) -> Learner:
    """`source` holds the source's value for each state and action of this task, or zeros."""
    rules = _rules(settings, episodes)
    sigma = min(max(settings.sigma_start, settings.sigma_min), settings.sigma_max)
    if settings.transfer in ADAPTIVE_RATES:
        tau = transfer_rate(sigma, settings.gain)
    else:
        tau = {"fixed": settings.tau, "verified": 1.0}.get(settings.transfer, 0.0)
    states, actions = source.shape
    verified = settings.transfer == "verified"
    fresh = settings.init == "fresh"
    return Learner(
        rules,
        q=np.full(source.shape, settings.initial_value) if fresh else source.copy(),
        source=source,
        advice=np.maximum(source, 0.0) if verified else source,
        counts=np.zeros(source.shape, np.int64),
        moves=no_moves(states if verified or settings.replay else 0, actions),
        now=np.array([sigma, tau, rules.level_start, 0.0, 0.0]),
        scratch=np.zeros(actions),
    )


def learnt_arrays(learner: Learner) -> dict[str, NDArray[Any]]:
    """Return the arrays that carry over from one episode to the next. They are not copies."""
    arrays: dict[str, NDArray[Any]] = {"q": learner.q, "counts": learner.counts, "now": learner.now}
    if learner.advice is not learner.source:
        arrays["advice"] = learner.advice
    if len(learner.moves.known):
        remembered = ("successors", "rewards", "votes", "known", "known_count")
        arrays |= {f"moves.{name}": getattr(learner.moves, name) for name in remembered}
    return arrays


def _rules(settings: TabularSettings, episodes: int) -> Rules:
    epsilons = settings.epsilon_start, settings.epsilon_end
    temperatures = settings.temperature, settings.temperature_end or settings.temperature
    exploration, level_start, level_end = {
        "boltzmann": (tabular.BOLTZMANN, *temperatures),
        "epsilon_linear": (tabular.EPSILON_LINEAR, *epsilons),
        "epsilon_exponential": (tabular.EPSILON_EXPONENTIAL, *epsilons),
        "ucb": (tabular.UCB, settings.ucb_weight, settings.ucb_weight),
        "greedy": (tabular.EPSILON_LINEAR, 0.0, 0.0),
    }[settings.exploration]
    transfers = {
        **dict.fromkeys(("none", "fixed"), tabular.FIXED_RATE),
        **dict.fromkeys(ADAPTIVE_RATES, tabular.ADAPTIVE_RATE),
        "ttql": tabular.TTQL,
        "verified": tabular.VERIFIED,
    }
    gates = {
        "transition": tabular.GATE_TRANSITION,
        "mean": tabular.GATE_MEAN,
        "max": tabular.GATE_MAX,
    }
    symmetric = settings.transfer == "symmetric"
    return Rules(
        transfer=transfers[settings.transfer],
        learning_rate=settings.learning_rate,
        gamma=settings.gamma,
        replay=settings.replay,
        gate=gates[settings.gate],
        gain=settings.gain,
        rise=settings.d if symmetric else settings.d1,
        fall=settings.d if symmetric else settings.d2,
        sigma_min=settings.sigma_min,
        sigma_max=settings.sigma_max,
        exploration=exploration,
        level_start=level_start,
        level_end=level_end,
        exploration_episodes=settings.exploration_episodes or round(0.8 * episodes),
    )


class TabularAgent:
    """Takes a learner through the episode loop, with the same draws as the compiled loop."""

    def __init__(self, learner: Learner, seed: int, first_episode: int = 0) -> None:
        self._learner, self._seed, self._episode = learner, seed, first_episode - 1
        self._source_targets = 0
        self.rates: list[float] = []
        """τ at each step of this episode."""
        self.terminated = False

    def begin_episode(self, observation: int) -> None:
        self._episode += 1
        self._key = noise_key(EXPLORATION_NOISE, self._seed, self._episode)
        self._state, self.rates, self.terminated = self._checked(observation), [], False
        self._source_targets = 0
        tabular.begin_episode(self._learner, self._episode)

    def act(self, observation: int) -> int:
        draw = uniform(self._key, len(self.rates))
        return tabular.choose_action(self._learner, observation, draw)

    def learn(self, action: int, reward: float, terminated: bool, next_observation: int) -> None:
        self.rates.append(float(self._learner.now[tabular.TAU]))
        successor = self._checked(next_observation)
        tabular.learn(self._learner, self._state, action, reward, terminated, successor)
        self._state, self.terminated = successor, terminated
        self._source_targets += tabular.gate_is_open(self._learner)

    def values(self, state: int) -> NDArray[np.float64]:
        values = np.empty_like(self._learner.scratch)
        return tabular.acting_values(self._learner, self._checked(state), values)

    def figures(self) -> dict[str, float]:
        """Return the level of exploration, and τ or TTQL's share of this episode's targets."""
        now = self._learner.now
        figures = {"exploration": float(now[tabular.LEVEL])}
        if self._learner.rules.transfer == tabular.TTQL:
            return figures | {"transfer_share": self._source_targets / max(len(self.rates), 1)}
        return figures | {"tau": float(now[tabular.TAU])}

    def _checked(self, state: int) -> int:
        if not 0 <= state < len(self._learner.q):
            raise TtqlError(
                f"the task is in state {state}, but the learner's map has {len(self._learner.q)} "
                "cells. Give both the same map."
            )
        return state
