"""Anyone's Gymnasium environment, as the agents expect one."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import gymnasium
import numpy as np
import yaml
from gymnasium import spaces
from numpy.typing import NDArray

from ttql_agent.settings.gym import DeepGymSettings, GymSettings
from ttql_agent.task.keyed_env import KeyedEnv
from ttql_ros.errors import TtqlError
from ttql_ros.seeding import keyed_generator

MOST_VALUES = 10_000_000
_MOST_CHANNELS = 4

Reader = Callable[[Any], Any]


def make_env(settings: GymSettings) -> gymnasium.Env[Any, Any]:
    if not settings.env:
        raise TtqlError(
            "name the environment, as in env:=FrozenLake-v1. A run that was begun on an object in "
            "Python goes on there."
        )
    with _blamed(f"env:={settings.env} with env_options:={settings.env_options} can't be made"):
        return gymnasium.make(settings.env, **yaml.safe_load(settings.env_options))


@contextmanager
def _blamed(what: str) -> Iterator[None]:
    """Make the environment's own failure an error that a run saves itself on."""
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split())
        raise TtqlError(f"{what}: {cause} ({type(error).__name__})") from error


class ForeignEnv(KeyedEnv):
    """Numbers actions and states from 0, or resizes pictures, and seeds each episode by itself."""

    def __init__(self, env: gymnasium.Env[Any, Any], settings: GymSettings) -> None:
        if not isinstance(actions := env.action_space, spaces.Discrete):
            raise TtqlError(f"the actions are {actions}, but Q-learning needs Discrete ones.")
        self._env, self._episode_steps = env, settings.episode_steps
        self.actions, self._first_action = int(actions.n), int(actions.start)
        if isinstance(settings, DeepGymSettings):
            self.shape, self.read = _pictures(env.observation_space, settings)
        else:
            self.shape, self.read = _states(env.observation_space, self.actions)
        # Only then may a resumed run take its last episode's actions again. A wrapper may remember.
        spec = env.spec
        self.repeatable = bool(spec and not (spec.nondeterministic or spec.additional_wrappers))

    def own_action(self, action: int) -> int:
        return self._first_action + action

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        generator = keyed_generator("environment", *self._next_episode(seed, options))
        with _blamed("the environment's reset failed"):
            observation, info = self._env.reset(seed=int(generator.integers(2**31)))
        self._steps = 0
        return self.read(observation), info

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        action = self.own_action(action)
        with _blamed("the environment's step failed"):
            observation, reward, terminated, truncated, info = self._env.step(action)
            if not math.isfinite(reward := float(reward)):
                raise ValueError(f"its reward is {reward}")
        self._steps += 1
        truncated = truncated or self._steps >= self._episode_steps
        return self.read(observation), reward, bool(terminated), bool(truncated), info


def _states(space: spaces.Space[Any], actions: int) -> tuple[tuple[int, ...], Reader]:
    """Return the number of states, and what gives an observation its place among them."""
    parts = space.spaces if isinstance(space, spaces.Tuple) else (space,)
    if isinstance(space, spaces.MultiDiscrete):
        sizes, starts = space.nvec.ravel().tolist(), space.start.ravel()
    elif len(axes := [each for each in parts if isinstance(each, spaces.Discrete)]) == len(parts):
        sizes, starts = [int(each.n) for each in axes], np.array([each.start for each in axes])
    else:
        raise TtqlError(
            f"the observations are {space!s:.80}, but a table needs Discrete ones, a Tuple of them "
            "or MultiDiscrete. Only pictures go to `ttql train deep`."
        )
    if (states := math.prod(sizes)) * actions > MOST_VALUES:
        raise TtqlError(
            f"{states:,} states with {actions:,} actions need more than the table's "
            f"{MOST_VALUES:,} values."
        )
    return (states,), lambda seen: int(np.ravel_multi_index(tuple(np.ravel(seen) - starts), sizes))


def _pictures(
    space: spaces.Space[Any], settings: DeepGymSettings
) -> tuple[tuple[int, ...], Reader]:
    """Return the shape of a frame, and what makes one of an observation."""
    shape = space.shape or ()
    shape = (*shape, 1) if len(shape) == 2 else shape
    if not (
        isinstance(space, spaces.Box)
        and space.is_bounded()
        and len(shape) == 3
        and min(shape[0], shape[2]) <= _MOST_CHANNELS
    ):
        raise TtqlError(
            f"the observations are {space!s:.80}, but the deep learner needs pictures: a bounded "
            f"Box with up to {_MOST_CHANNELS} channels. Only discrete ones go to "
            "`ttql train tabular`."
        )
    channel_axis = 2 if shape[2] <= _MOST_CHANNELS else 0
    frame_shape = (settings.frame_height, settings.frame_width, shape[channel_axis])
    low, span = float(space.low.min()), float(space.high.max()) - float(space.low.min())

    def frame(seen: NDArray[Any]) -> NDArray[Any]:
        picture = np.moveaxis(np.reshape(seen, shape), channel_axis, 2)
        if (space.dtype, low, span) != (np.uint8, 0, 255):
            picture = ((picture - low) * (255 / span)).round().clip(0, 255)
        picture = np.ascontiguousarray(picture, np.uint8)
        resized = cv2.resize(picture, frame_shape[1::-1], interpolation=cv2.INTER_AREA)
        return resized.reshape(frame_shape)

    return frame_shape, frame
