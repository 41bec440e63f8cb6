"""The duelling Q-network."""

import math
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ttql_agent.learning.architectures import Layout

Dropout = Callable[[Tensor], Tensor]

# Added to a frame's variance, so that a blank wall doesn't divide by zero.
_FLAT = 1e-2


def seeded_dropout(rate: float, generator: torch.Generator) -> Dropout:
    """Return dropout with a generator of its own, which torch's doesn't take."""

    def drop(units: Tensor) -> Tensor:
        kept = torch.rand(units.shape, generator=generator, device=units.device) >= rate
        return units * kept / (1 - rate)

    return drop


class Stream(nn.Module):
    def __init__(self, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.output = nn.Linear(widths[-1], outputs)

    def forward(self, units: Tensor, dropout: Dropout | None = None) -> Tensor:
        for layer in self.hidden:
            units = layer(units).relu_()
            if dropout:
                units = dropout(units)
        if units.dtype == torch.float32:
            return self.output(units)
        # Q is large and the gaps between actions are small: bfloat16 would round them away.
        with torch.autocast(units.device.type, enabled=False):
            return self.output(units.float())


def edge_strengths(planes: Tensor) -> Tensor:
    """Return how much each pixel differs from the one above and from the one to its left."""
    corner = planes[:, :, 1:, 1:]
    steps = torch.stack([corner - planes[:, :, :-1, 1:], corner - planes[:, :, 1:, :-1]], 1)
    # The root lets a faint boundary between two walls count beside a bold pattern.
    return steps.abs_().sum(2).sqrt_().sub_(0.5)


class QNetwork(nn.Module):
    """Maps uint8 frames [batch, height, width, colours] to float32 values [batch, actions].

    `action_grid` is the shape in which the actions lie, such as (5, 5).
    """

    def __init__(
        self, layout: Layout, frame_shape: tuple[int, ...], action_grid: tuple[int, ...]
    ) -> None:
        super().__init__()
        self.layout = layout
        self._grid = action_grid if layout.factored else (math.prod(action_grid),)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(count, layer.filters, layer.kernel, layer.stride, layer.padding)
            for count, layer in zip(
                layout.channels(frame_shape[2]), layout.convolutions, strict=False
            )
        )
        shared = (layout.features(frame_shape), *layout.shared)
        self.shared = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(shared))
        self.advantage = Stream((shared[-1], *layout.hidden), sum(self._grid))
        self.value = Stream((shared[-1], *layout.hidden), 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def hidden_layers(self) -> tuple[nn.Module, ...]:
        return self.convolutions, self.shared, self.advantage.hidden, self.value.hidden

    def initialise(self, generator: torch.Generator) -> None:
        deviation = self.layout.dense_deviation
        outputs = (self.advantage.output, self.value.output)
        for layer in self.modules():
            if not isinstance(layer, nn.Conv2d | nn.Linear):
                continue
            nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
            if deviation and isinstance(layer, nn.Linear):
                limit = 2 * deviation
                nn.init.trunc_normal_(layer.weight, 0, deviation, -limit, limit, generator)
            elif layer in outputs:
                # Nearly equal values, so that no action starts as a favourite.
                nn.init.normal_(layer.weight, 0, 0.01, generator)
            else:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu", generator=generator)

    def features(self, frames: Tensor) -> Tensor:
        """Return what both streams read."""
        # Layer norm over a whole frame is PEDRA's standardisation of each image.
        if self.layout.edges:
            planes = frames.permute(0, 3, 1, 2).contiguous().float()
            units = edge_strengths(functional.layer_norm(planes, planes.shape[1:], eps=_FLAT))
        else:
            units = functional.layer_norm(frames.float(), frames.shape[1:], eps=_FLAT)
            units = units.permute(0, 3, 1, 2)
        units = units.to(next(self.parameters()).dtype)
        for layer, shape in zip(self.convolutions, self.layout.convolutions, strict=True):
            units = layer(units)
            if shape.pooled:  # Pooling commutes with ReLU, and leaves it less to do.
                units = functional.max_pool2d(units, 3, 2)
            units = units.relu_()
        units = units.flatten(1)
        for layer in self.shared:
            units = layer(units).relu_()
        return units

    def advantages(self, features: Tensor, dropout: Dropout | None = None) -> Tensor:
        total, *axes = self.advantage(features, dropout).split(self._grid, dim=1)
        for axis in axes:
            total = (total[:, :, None] + axis[:, None, :]).flatten(1)
        return total

    def head(self, features: Tensor, dropout: Dropout | None = None) -> Tensor:
        advantages = self.advantages(features, dropout)
        return self.value(features, dropout) + advantages - advantages.mean(1, keepdim=True)

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.features(frames))
