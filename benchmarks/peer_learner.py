"""Stable-Baselines3's DQN with the layers, the frames and the schedule of one of our runs."""

from itertools import pairwise
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from ttql_agent.learning.architectures import EDGE_KINDS, LAYOUTS
from ttql_agent.learning.edges import edge_columns
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.actions import ACTIONS, GRID
from ttql_agent.task.drone_env import DroneEnv

SCALE = np.float32(255)


def dense(widths: tuple[int, ...], dropout: float) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU(), *([nn.Dropout(dropout)] if dropout else [])]
    return layers


class SameLayers(BaseFeaturesExtractor):
    """The duelling network in plain torch. DQN adds a 25 × 25 layer, which costs nothing."""

    def __init__(self, space: Box, settings: DroneSettings) -> None:
        super().__init__(space, ACTIONS)
        layout, layers = LAYOUTS[settings.network], list[nn.Module]()
        planes = (3, *(each.filters for each in layout.convolutions))
        for count, each in zip(planes, layout.convolutions, strict=False):
            layers += [nn.Conv2d(count, *each[:4]), nn.ReLU()]
            layers += [nn.MaxPool2d(3, 2)] if each.pooled else []
        for before, after in pairwise((settings.frame_height * EDGE_KINDS, *layout.strips)):
            layers += [nn.Flatten(), nn.Unflatten(1, (-1, 2 * before))]
            layers += dense((2 * before, after), 0)
        shared = (layout.features(settings.frame_shape), *layout.shared)
        self.trunk = nn.Sequential(*layers, nn.Flatten(), *dense(shared, settings.dropout))
        widths, self.factored = (shared[-1], *layout.hidden), layout.factored
        self.advantage, self.value = (
            nn.Sequential(*dense(widths, settings.dropout), nn.Linear(widths[-1], outputs))
            for outputs in (2 * GRID if self.factored else ACTIONS, 1)
        )

    def forward(self, frames: Tensor) -> Tensor:
        advantages = self.advantage(units := self.trunk(frames))
        if self.factored:
            advantages = (advantages[:, :GRID, None] + advantages[:, None, GRID:]).flatten(1)
        return self.value(units) + advantages - advantages.mean(1, keepdim=True)


def same_dqn(settings: DroneSettings) -> DQN:
    env: gymnasium.Env[Any, Any] = DroneEnv(settings)
    if LAYOUTS[settings.network].strips:
        size = settings.frame_width * settings.frame_height * EDGE_KINDS
        # Flat, or it would be taken for a picture and transposed.
        space = Box(0, 1, (size,), np.float32)
        env = TransformObservation(env, lambda seen: edge_columns(seen).ravel() / SCALE, space)
    return DQN(
        "MlpPolicy",
        env,
        learning_rate=settings.learning_rate,
        buffer_size=settings.replay_size,
        learning_starts=settings.warmup_steps,
        batch_size=settings.batch_size,
        gamma=settings.gamma,
        train_freq=settings.train_interval,
        n_steps=settings.return_steps,
        target_update_interval=settings.lagged_period,
        exploration_initial_eps=settings.epsilon_start,
        exploration_final_eps=settings.epsilon_end,
        policy_kwargs={
            "features_extractor_class": SameLayers,
            "features_extractor_kwargs": {"settings": settings},
            "net_arch": [],
        },
        seed=settings.seed,
        device=settings.device,
    )
