"""Deep Q-learning with Target Transfer (Jedlicka and Guy, figure B2)."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from ttql_agent.learning.architectures import LAYOUTS
from ttql_agent.learning.compute import Compute, QFunction
from ttql_agent.learning.exploration import linear_decay, picture_exploration, progress
from ttql_agent.learning.networks import QNetwork, seeded_dropout
from ttql_agent.learning.replay import Batch, Replay, Slots, ValueCache
from ttql_agent.learning.settings import DeepSettings
from ttql_agent.learning.ttql import bellman_error, gate_opens, q_target
from ttql_ros.errors import TtqlError
from ttql_ros.seeding import keyed_generator


class Diverged(TtqlError):
    """The loss is no longer a number, so the weights are of no use."""


@dataclass
class Totals:
    """Sums since the start of the run."""

    steps: int = 0
    exploration: float = 0.0
    updates: int = 0
    loss: float = 0.0
    transfer: float = 0.0
    """Each update adds the share of its batch for which the gate opened."""


class DeepAgent:
    def __init__(
        self,
        settings: DeepSettings,
        compute: Compute,
        frame_shape: tuple[int, ...],
        action_grid: tuple[int, ...],
        steps: int,
        seed: int,
        source_weights: Mapping[str, torch.Tensor] | None = None,
    ) -> None:
        """`steps` is the length of the run, which the schedules follow."""
        self._settings, self._compute, self._steps = settings, compute, steps
        self.totals = Totals()
        weights_seed, dropout_seed = keyed_generator("torch", seed).integers(2**62, size=2).tolist()

        actions = math.prod(action_grid)
        self._mirrored_action = np.arange(actions).reshape(action_grid)[..., ::-1].ravel()
        network = QNetwork(LAYOUTS[settings.network], frame_shape, action_grid)
        self.replay = Replay(settings.replay_size, frame_shape)
        self._source_values = None
        if settings.uses_source:
            if source_weights is None:
                raise ValueError("these settings need a source")
            network.load_state_dict(source_weights)
        if settings.transfer == "ttql":
            source = QFunction(copy.deepcopy(network), compute)
            self._source_values = ValueCache(self.replay, actions, source)
        if settings.init == "fresh":
            network.initialise(torch.Generator().manual_seed(weights_seed))
        self.main = QFunction(network, compute)
        self.lagged = QFunction(copy.deepcopy(network), compute)
        self._lagged_values = ValueCache(self.replay, actions, self.lagged)

        self._optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
        self._loss = functional.mse_loss if settings.loss == "mse" else functional.huber_loss
        generator = torch.Generator(compute.device).manual_seed(dropout_seed)
        self._dropout = seeded_dropout(settings.dropout, generator) if settings.dropout else None
        self._sampler = keyed_generator("replay", seed)
        self._exploration = picture_exploration(
            settings, actions, keyed_generator("exploration", seed)
        )
        self._exploration_steps = settings.exploration_steps or round(0.8 * steps)

    def begin_episode(self, observation: NDArray[np.uint8]) -> None:
        self.replay.begin_episode(observation)

    def act(self, observation: NDArray[np.uint8]) -> int:
        share = progress(self.totals.steps, self._settings.warmup_steps, self._exploration_steps)
        return self._exploration.choose(
            observation, lambda: self.main.advantages(observation), share
        )

    def learn(
        self, action: int, reward: float, terminated: bool, next_observation: NDArray[np.uint8]
    ) -> None:
        settings, totals = self._settings, self.totals
        self.replay.add(action, reward, terminated, next_observation)
        totals.steps += 1
        totals.exploration += self._exploration.level
        if totals.steps > settings.warmup_steps and totals.steps % settings.train_interval == 0:
            size, gamma, steps = settings.batch_size, settings.gamma, settings.return_steps
            self.update(self.replay.sample(size, self._sampler, gamma, steps))
        if totals.steps % settings.lagged_period == 0:
            self.refresh_lagged()

    def update(self, batch: Batch) -> None:
        """Take one step of Adam towards the batch's targets."""
        compute, network = self._compute, self.main.network
        taken = batch.actions.copy()
        if self._settings.mirror:
            taken[::2] = self._mirrored_action[taken[::2]]
        actions = compute.tensor(taken)[:, None]
        with compute.autocast():
            features = network.features(compute.tensor(self._frames(batch.states)))
            values = network.head(features, self._dropout).gather(1, actions)[:, 0]

        # A state and its mirror image are worth the same, so remembered values serve both.
        next_values = np.empty(len(batch.states), np.float32)
        transferred = np.zeros(len(batch.states), np.bool_)
        if self._source_values is not None:
            with torch.no_grad(), compute.autocast():
                own = network.head(features).gather(1, actions)[:, 0] if self._dropout else values
            transferred, next_values = self._consult(
                self._source_values, batch, own.detach().cpu().numpy()
            )
        next_values[~transferred] = self._lagged_values[batch.next_states[~transferred]].max(axis=1)
        targets = q_target(batch.rewards, batch.terminated, next_values, batch.discounts)

        loss = self._loss(values, compute.tensor(targets))
        if not math.isfinite(loss_value := loss.item()):
            raise Diverged(
                f"the loss became {loss_value} at step {self.totals.steps}. Lower learning_rate."
            )
        late = progress(self.totals.steps, self._steps // 2, self._steps)
        share = linear_decay(1.0, self._settings.final_rate_share, late)
        self._optimiser.param_groups[0]["lr"] = share * self._settings.learning_rate
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self.main.weights_changed()
        self.totals.updates += 1
        self.totals.loss += loss_value
        self.totals.transfer += float(transferred.mean())

    def _frames(self, slots: Slots) -> NDArray[np.uint8]:
        """Return frames as the main network learns them: with `mirror`, every other one flipped."""
        frames = self.replay.frames[slots]
        if self._settings.mirror:
            frames[::2] = frames[::2].take(np.arange(frames.shape[2])[::-1], axis=2)
        return frames

    def _consult(
        self, source: ValueCache, batch: Batch, own_values: NDArray[np.float32]
    ) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """Return where the gate opens, and the source's max Q(s′, ·)."""
        gamma, size = batch.discounts, len(batch.states)
        # One look-up, so that all the frames that are new to the source share a forward pass.
        both = source[np.concatenate([batch.states, batch.next_states])]
        source_values, source_next = both[np.arange(size), batch.actions], both[size:].max(axis=1)
        own_next = self.main(self._frames(batch.next_states)).max(axis=1)
        outcome = batch.rewards, batch.terminated
        source_error = bellman_error(source_values, *outcome, source_next, gamma)
        own_error = bellman_error(own_values, *outcome, own_next, gamma)
        return gate_opens(source_error, own_error, self._settings.gate), source_next

    @torch.no_grad()
    def refresh_lagged(self) -> None:
        pairs = zip(self.main.network.parameters(), self.lagged.network.parameters(), strict=True)
        for main, lagged in pairs:
            if self._settings.lagged_update == "average":  # Section 2.3: both become the average.
                main.lerp_(lagged, 0.5)
            lagged.copy_(main)
        self.main.weights_changed()
        self.lagged.weights_changed()
        self._lagged_values.clear()
