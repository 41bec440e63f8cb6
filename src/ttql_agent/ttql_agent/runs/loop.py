"""The one episode loop: any agent, on any Gymnasium environment."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium

from ttql_agent.learning.agent import Agent
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest


class Episode(NamedTuple):
    episode: int
    steps: int
    reward: float
    total_steps: int
    """Steps of the whole run when this episode ended."""


def run_episodes(
    env: gymnasium.Env[Any, Any],
    agent: Agent,
    seed: int,
    stop: StopRequest,
    steps: int | None = None,
    episodes: int | None = None,
    on_step: Callable[[], object] = lambda: None,
) -> Iterator[Episode]:
    """Yield each episode as it ends, until the steps or the episodes are spent.

    An episode that the budget, a stop or an error cuts short is yielded too, so that the episodes
    always add up to the run.
    """
    total, budget = 0, steps or math.inf
    for episode in range(episodes) if episodes else itertools.count():
        if total >= budget:
            return
        observation, _ = env.reset(seed=None if episode else seed)
        agent.begin_episode(observation)
        begun, episode_reward, ended = total, 0.0, False
        try:
            while not ended and total < budget:
                stop.check()
                action = agent.act(observation)
                observation, reward, terminated, truncated, info = env.step(action)
                total += 1
                episode_reward += float(reward)
                ended = terminated or truncated
                if info.get("interrupted") or info.get("unscored"):
                    agent.begin_episode(observation)  # Nothing links it to the frame before.
                else:
                    agent.learn(action, float(reward), terminated, observation)
                on_step()
        except (Stopped, TtqlError):
            if total > begun:
                yield Episode(episode, total - begun, episode_reward, total)
            raise
        yield Episode(episode, total - begun, episode_reward, total)
