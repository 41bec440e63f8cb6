"""The episode loop for a tabular learner in a grid, compiled from the rules that the nodes call."""

import hashlib
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from gridworld_sim import moves
from gridworld_sim.grid import ACTIONS
from gridworld_sim.moves import EXPLORATION_NOISE, SLIP_NOISE, Task, move, noise_key, uniform
from ttql_agent.learning import (
    exploration,
    routes,
    tabular,
    tabular_draw,
    transfer_rate,
    ttql,
    verified,
)
from ttql_agent.learning.tabular import TAU, Learner, begin_episode, choose_action, learn

EPISODE = np.dtype(
    [("steps", np.int64), ("reward", float), ("mean_tau", float), ("reached_goal", np.int64)]
)
COLUMNS = EPISODE.names or ()

_ACTIONS = len(ACTIONS)
_RULE_MODULES = (moves, exploration, routes, tabular, tabular_draw, transfer_rate, ttql, verified)
# The rules allocate nothing, and counting references to their arrays would take most of the time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def episode_records(columns: Mapping[str, NDArray[Any]]) -> NDArray[np.void]:
    records = np.empty(columns["steps"].shape, EPISODE)
    for name in COLUMNS:
        records[name] = columns[name]
    return records


def _run_episodes(
    task: Task,
    learner: Learner,
    seed: int,
    episodes: NDArray[np.void],
    episode: int,
    step_budget: int,
    rates: NDArray[np.float64],
) -> int:
    """Fill `episodes` from this one on, and return the number of the next.

    It returns after the episode that spends the budget, leaving that episode's τ in `rates`.
    """
    # Besides guarding the unchecked indexing, this lets the compiler unroll loops over actions.
    if len(learner.scratch) != _ACTIONS or learner.q.shape[1] != _ACTIONS:
        raise ValueError("the learner must have the gridworld's actions")
    while episode < len(episodes) and step_budget > 0:
        slip_key = noise_key(SLIP_NOISE, seed, episode)
        action_key = noise_key(EXPLORATION_NOISE, seed, episode)
        begin_episode(learner, episode)
        state, step, total_reward, total_tau, terminated = task.start, 0, 0.0, 0.0, False
        while not terminated and step < task.episode_steps:
            rates[step] = learner.now[TAU]
            action = choose_action(learner, state, uniform(action_key, step))
            successor, reward, terminated = move(task, state, action, slip_key, step)
            learn(learner, state, action, reward, terminated, successor)
            total_reward += reward
            total_tau += rates[step]
            state, step = successor, step + 1
        record = episodes[episode]
        record["steps"], record["reward"] = step, total_reward
        record["mean_tau"], record["reached_goal"] = total_tau / step, terminated
        episode, step_budget = episode + 1, step_budget - step
    return episode


for _module in _RULE_MODULES:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__:
            register_jitable(forceinline=True, **_OPTIONS)(_function)

# Numba's cache misses an edit in another file, so the name that it files the loop under has a
# digest of them all.
_sources = b"".join(Path(inspect.getfile(module)).read_bytes() for module in _RULE_MODULES)
_run_episodes.__qualname__ += f"_{hashlib.sha256(_sources).hexdigest()[:16]}"
run_compiled_episodes = njit(cache=True, nogil=True, **_OPTIONS)(_run_episodes)
