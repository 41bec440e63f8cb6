"""The one episode loop: any agent, on any Gymnasium environment."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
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


@dataclass
class Position:
    """How far a run has come: between steps, enough to take it up again."""

    total_steps: int = 0
    episode: int = -1
    steps: int = 0
    reward: float = 0.0
    ended: bool = True
    actions: list[int] = field(default_factory=list)
    """Of this episode. One more than `steps` if a stop came before the last one's answer."""

    def as_episode(self) -> Episode:
        return Episode(self.episode, self.steps, self.reward, self.total_steps)


def run_episodes(
    env: gymnasium.Env[Any, Any],
    agent: Agent,
    seed: int,
    stop: StopRequest,
    steps: int | None = None,
    episodes: int | None = None,
    on_step: Callable[[], object] = lambda: None,
    position: Position | None = None,
) -> Iterator[Episode]:
    """Yield each episode as it ends, until the steps or the episodes are spent.

    An episode that the budget, a stop or an error cuts short is yielded too, so that the episodes
    always add up to the run. `position` is kept up to date. If it starts within an episode, that is
    flown again up to there, which only an environment that repeats itself can do.
    """
    at, budget, first = position or Position(), steps or math.inf, True

    def reset(episode: int) -> Any:
        nonlocal first
        options = {"episode": episode} if first and episode else None
        observation, _ = env.reset(seed=seed if first else None, options=options)
        first = False
        return observation

    while not at.ended or (at.total_steps < budget and at.episode + 1 < (episodes or math.inf)):
        if at.ended:
            observation = reset(at.episode + 1)
            agent.begin_episode(observation)
            at.episode, at.steps, at.reward, at.ended, at.actions = (
                at.episode + 1,
                0,
                0.0,
                False,
                [],
            )
        else:
            observation = _retrace(env, reset(at.episode), at)
        try:
            while not at.ended and at.total_steps < budget:
                stop.check()
                if len(at.actions) == at.steps:
                    at.actions.append(agent.act(observation))
                observation, reward, terminated, truncated, info = env.step(at.actions[-1])
                at.total_steps, at.steps = at.total_steps + 1, at.steps + 1
                at.reward, at.ended = at.reward + float(reward), bool(terminated or truncated)
                if info.get("interrupted") or info.get("unscored"):
                    agent.begin_episode(observation)  # Nothing links it to the frame before.
                else:
                    agent.learn(at.actions[-1], float(reward), terminated, observation)
                on_step()
        except (Stopped, TtqlError):
            if at.steps:
                yield at.as_episode()
            raise
        yield at.as_episode()
        if not at.ended:
            return


def _retrace(env: gymnasium.Env[Any, Any], observation: Any, at: Position) -> Any:
    total_reward = 0.0
    for action in at.actions[: at.steps]:
        observation, reward, *_ = env.step(action)
        total_reward += float(reward)
    if not math.isclose(total_reward, at.reward, rel_tol=1e-3, abs_tol=1e-3):
        raise TtqlError(
            f"resume: episode {at.episode} no longer goes as it did, so the map or the "
            "environment has changed. Put it back, or start a new run with this one as its source."
        )
    return observation
