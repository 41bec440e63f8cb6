"""Deep Q-learning with Target Transfer (Jedlicka and Guy, figure B2)."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ttql_agent.learning.adam import Adam
from ttql_agent.learning.architectures import LAYOUTS
from ttql_agent.learning.compute import Compute, QFunction
from ttql_agent.learning.exploration import linear_decay, progress
from ttql_agent.learning.losses import anchor_slopes, loss_and_slopes
from ttql_agent.learning.networks import QNetwork, seeded_dropout
from ttql_agent.learning.picture_exploration import exploration_rule
from ttql_agent.learning.policy import DeepPolicy
from ttql_agent.learning.replay import Batch, Replay, ValueCache
from ttql_agent.learning.settings import DeepSettings
from ttql_agent.learning.strips import Floats
from ttql_agent.learning.transfer_rate import next_sigma, transfer_rate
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
    tau: float = 0.0
    updates: int = 0
    loss: float = 0.0
    transfer: float = 0.0
    """Each update adds the share of its batch for which the gate opened."""


class DeepAgent:
    def __init__(
        self,
        settings: DeepSettings,
        compute: Compute,
        picture_shape: tuple[int, ...],
        action_grid: tuple[int, ...],
        steps: int,
        seed: int,
        source_weights: Mapping[str, Tensor] | None = None,
    ) -> None:
        """`steps` is the length of the run, which the schedules follow."""
        self._settings, self._steps = settings, steps
        self.totals, self._sigma = Totals(), 1.0
        weights_seed, dropout_seed = keyed_generator("torch", seed).integers(2**62, size=2).tolist()

        actions, layout = math.prod(action_grid), LAYOUTS[settings.network]
        network = QNetwork(layout, picture_shape, action_grid)
        self.replay = Replay(settings.replay_size, layout.frame_shape(picture_shape))
        if source_weights:
            network.load_state_dict(source_weights)
        self.source, self._caches = None, {}
        if settings.transfer != "none":
            self.source = QFunction(copy.deepcopy(network), compute)
            if settings.gated:
                self._caches["source"] = ValueCache(self.replay, actions, self.source)
        if settings.init == "fresh":
            network.initialise(torch.Generator().manual_seed(weights_seed))
        self.main = QFunction(network, compute)
        self.lagged = QFunction(copy.deepcopy(network), compute)
        self._caches["lagged"] = ValueCache(self.replay, actions, self.lagged)

        self._adam = Adam(network.parameters())
        self._dropper = torch.Generator(compute.device).manual_seed(dropout_seed)
        self._dropout = (
            seeded_dropout(settings.dropout, self._dropper) if settings.dropout else None
        )
        self._generators = {name: keyed_generator(name, seed) for name in ("replay", "exploration")}
        rule = exploration_rule(settings.exploration)
        self.exploration = rule(settings, actions, self._generators["exploration"])
        self._exploration_steps = settings.exploration_steps or round(0.8 * steps)

    @property
    def tau(self) -> float:
        return transfer_rate(self._sigma, self._settings.gain)

    @property
    def policy(self) -> DeepPolicy:
        tau = self.tau if self._settings.rated else 0.0
        return DeepPolicy(self.main, self.source, tau, self._settings.mirror_acting)

    def begin_episode(self, observation: NDArray[np.uint8]) -> None:
        self.replay.begin_episode(self.main.network.frame_of(observation))

    def act(self, observation: NDArray[np.uint8]) -> int:
        """Choose an action for the observation that it was last told of."""
        share = progress(self.totals.steps, self._settings.warmup_steps, self._exploration_steps)
        frame = self.replay.frames[self.replay.newest]
        return self.exploration.choose(observation, lambda: self.policy.advantages(frame), share)

    def learn(
        self, action: int, reward: float, terminated: bool, next_observation: NDArray[np.uint8]
    ) -> None:
        settings, totals = self._settings, self.totals
        crashed = terminated and reward < 0
        reward = min(reward, settings.reward_cap or math.inf) - settings.crash_penalty * crashed
        self.replay.add(action, reward, terminated, self.main.network.frame_of(next_observation))
        totals.steps += 1
        totals.exploration += self.exploration.level
        totals.tau += self.tau
        # Once the learner has taken over, a safe step is no merit of the source's.
        rise = settings.d1 * (self.tau if settings.guards_weights else 1.0)
        self._sigma = next_sigma(self._sigma, not crashed, rise, settings.d2, -1.0, 1.0)
        trusted = settings.guards_weights and self._sigma > 0
        interval = settings.train_interval * (settings.trusted_interval_factor if trusted else 1)
        if totals.steps > settings.warmup_steps and totals.steps % interval == 0:
            size, gamma, steps = settings.batch_size, settings.gamma, settings.return_steps
            self.update(self.replay.sample(size, self._generators["replay"], gamma, steps))
        if totals.steps % settings.lagged_period == 0:
            self.refresh_lagged()

    def update(self, batch: Batch) -> None:
        """Take one step of Adam towards the batch's targets."""
        settings, network = self._settings, self.main.network
        frames, taken = self.replay.frames[batch.states], batch.actions.copy()
        # A state and its mirror image are worth the same, so one target serves both.
        flipped = slice(0, None if settings.mirror else 0, 2)
        frames[flipped] = frames[flipped][network.mirror_image]
        taken[flipped] = network.mirror_action[taken[flipped]]
        values, undropped, backward = self.main.train(frames, self._dropout)
        chosen = np.arange(len(taken)), taken
        next_values, transferred = self._next_values(batch, lambda: undropped()[chosen])
        targets = q_target(batch.rewards, batch.terminated, next_values, batch.discounts)

        slopes = np.zeros_like(values)
        loss, slopes[chosen] = loss_and_slopes(values[chosen] - targets, settings.loss)
        if settings.guards_weights:
            theirs = self._caches["source"][batch.states]
            theirs[flipped] = theirs[flipped][:, network.mirror_action]
            slopes += anchor_slopes(values, theirs, settings.anchor * self.tau)
        if not math.isfinite(loss):
            raise Diverged(
                f"the loss became {loss} at step {self.totals.steps}. Lower learning_rate."
            )
        self._adam.descend(backward(slopes), self._learning_rate())
        self.main.weights_changed()
        self.totals.updates += 1
        self.totals.loss += loss
        self.totals.transfer += float(transferred.mean())

    def _learning_rate(self) -> float:
        settings = self._settings
        late = progress(self.totals.steps, self._steps // 2, self._steps)
        trust = settings.trusted_rate_share**self.tau if settings.guards_weights else 1.0
        return settings.learning_rate * trust * linear_decay(1.0, settings.final_rate_share, late)

    def _next_values(
        self, batch: Batch, own_values: Callable[[], Floats]
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the value of each next state, and where the source has supplied it."""
        settings, size = self._settings, len(batch.states)
        next_values, opened = np.empty(size, np.float32), np.zeros(size, np.bool_)
        gate = settings.gate if settings.gated else "shut"
        if gate != "shut" or settings.double:
            own_next = self.main(self.replay.frames[batch.next_states])
        if gate != "shut":
            # One look-up, so that all the frames that are new to the source share a forward pass.
            both = self._caches["source"][np.concatenate([batch.states, batch.next_states])]
            source_values, next_values = both[np.arange(size), batch.actions], both[size:].max(1)
            outcome, gamma = (batch.rewards, batch.terminated), batch.discounts
            source_error = bellman_error(source_values, *outcome, next_values, gamma)
            own_error = bellman_error(own_values(), *outcome, own_next.max(1), gamma)
            opened = gate_opens(source_error, own_error, gate)
        lagged = self._caches["lagged"][batch.next_states[~opened]]
        chosen = (own_next[~opened] if settings.double else lagged).argmax(1)
        next_values[~opened] = lagged[np.arange(len(lagged)), chosen]
        return next_values, opened

    @torch.no_grad()
    def refresh_lagged(self) -> None:
        pairs = zip(self.main.network.parameters(), self.lagged.network.parameters(), strict=True)
        for main, lagged in pairs:
            if self._settings.lagged_update == "average":  # Section 2.3: both become the average.
                main.lerp_(lagged, 0.5)
            lagged.copy_(main)
        self.main.weights_changed()
        self.lagged.weights_changed()
        self._caches["lagged"].clear()

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Return all that it needs to go on: plain values, and tensors that share its memory."""
        values = {
            "totals": asdict(self.totals),
            "sigma": self._sigma,
            "slots": self.replay.filled,
            "exploration": self.exploration.level,
            "generators": {
                name: each.bit_generator.state for name, each in self._generators.items()
            },
            "dropout": self._dropper.get_state().numpy().tobytes().hex(),
        }
        return values, self._tensors(self.replay.filled)

    def restore(self, values: Mapping[str, Any], fill: Callable[[str, Tensor], None]) -> None:
        """Become the agent that gave this state. `fill` copies a stored tensor into a live one."""
        self.totals, self._sigma = Totals(**values["totals"]), values["sigma"]
        self.exploration.level = values["exploration"]
        for name, generator in self._generators.items():
            generator.bit_generator.state = values["generators"][name]
        dropout = torch.tensor(list(bytes.fromhex(values["dropout"])), dtype=torch.uint8)
        if len(dropout) == len(self._dropper.get_state()):  # Another device has another kind.
            self._dropper.set_state(dropout)
        for name, tensor in self._tensors(values["slots"]).items():
            fill(name, tensor)
        for each in filter(None, (self.main, self.lagged, self.source)):
            each.weights_changed()

    def _tensors(self, slots: int) -> dict[str, Tensor]:
        parts: dict[str, Mapping[str, Any]] = {
            "network": self.main.network.state_dict(),
            "source": self.source.network.state_dict() if self.source else {},
            "lagged": self.lagged.network.state_dict(),
            "adam": self._adam.tensors(),
            "replay": self.replay.arrays(slots),
            "exploration": self.exploration.arrays(),
            **{f"{name}_values": cache.arrays(slots) for name, cache in self._caches.items()},
        }
        return {
            f"{part}.{name}": torch.as_tensor(array)
            for part, arrays in parts.items()
            for name, array in arrays.items()
        }
