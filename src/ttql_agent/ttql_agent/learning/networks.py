"""The duelling Q-network."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ttql_agent.learning.architectures import EDGE_KINDS, Layout
from ttql_agent.learning.edges import EDGE_DEVIATION, EDGE_MEAN, edge_columns

Dropout = Callable[[Tensor], Tensor]

# Added to a frame's variance, so that a blank wall doesn't divide by zero.
_FLAT = 1e-2


def seeded_dropout(rate: float, generator: torch.Generator) -> Dropout:
    """Return dropout with a generator of its own, which torch's doesn't take."""

    def drop(units: Tensor) -> Tensor:
        kept = torch.rand(units.shape, generator=generator, device=units.device) >= rate
        return units * kept / (1 - rate)

    return drop


def _dense(layers: Iterable[nn.Module], units: Tensor, dropout: Dropout | None = None) -> Tensor:
    """Apply rectified layers. One that is narrower than its input works on each piece of it."""
    for layer in layers:
        assert isinstance(layer, nn.Linear)
        pieces = units.view(-1, layer.in_features)
        units = functional.linear(pieces, layer.weight, layer.bias).relu_()
        if dropout:
            units = dropout(units)
    return units


def _layers(widths: Iterable[int], joined: int = 1) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(joined * before, after) for before, after in pairwise(widths))


class Stream(nn.Module):
    def __init__(self, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.hidden = _layers(widths)
        self.output = nn.Linear(widths[-1], outputs)

    def forward(self, units: Tensor, dropout: Dropout | None = None) -> Tensor:
        units = _dense(self.hidden, units, dropout)
        if units.dtype == torch.float32:
            return self.output(units)
        # Q is large and the gaps between actions are small: bfloat16 would round them away.
        with torch.autocast(units.device.type, enabled=False):
            return self.output(units.float())


class QNetwork(nn.Module):
    """Maps a batch of uint8 frames (see `frame_of`) to float32 values [batch, actions].

    `action_grid` is the shape in which the actions lie, such as (5, 5).
    """

    spread: Tensor

    def __init__(
        self, layout: Layout, picture_shape: tuple[int, ...], action_grid: tuple[int, ...]
    ) -> None:
        super().__init__()
        self.layout = layout
        self.mirror_image = np.s_[:, ::-1] if layout.strips else np.s_[:, :, ::-1]
        """The index that swaps left and right in a batch of frames."""
        self.mirror_action = (
            np.arange(math.prod(action_grid)).reshape(action_grid)[..., ::-1].ravel()
        )
        grid = action_grid if layout.factored else (math.prod(action_grid),)
        planes = (picture_shape[2], *(layer.filters for layer in layout.convolutions))
        self.convolutions = nn.ModuleList(
            nn.Conv2d(count, layer.filters, layer.kernel, layer.stride, layer.padding)
            for count, layer in zip(planes, layout.convolutions, strict=False)
        )
        self.strips = _layers((picture_shape[0] * EDGE_KINDS, *layout.strips), joined=2)
        shared = (layout.features(picture_shape), *layout.shared)
        self.shared = _layers(shared)
        self.advantage = Stream((shared[-1], *layout.hidden), sum(grid))
        self.value = Stream((shared[-1], *layout.hidden), 1)
        # Adds up an action's advantage along each axis, and takes away the mean of all actions.
        places = torch.unravel_index(torch.arange(math.prod(grid)), grid)
        spread = torch.cat([functional.one_hot(place).T for place in places]).float()
        self.register_buffer("spread", spread - spread.mean(1, keepdim=True), persistent=False)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def frame_of(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Return what the network reads of a picture [height, width, colours]."""
        # A writable copy, so that numba meets only one type of array.
        picture = np.array(picture, order="C")
        return edge_columns(picture) if self.layout.strips else picture

    def hidden_layers(self) -> tuple[nn.Module, ...]:
        streams = self.advantage.hidden, self.value.hidden
        return self.convolutions, self.strips, self.shared, *streams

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

    def features(self, frames: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """Return what the dense layers read. `dtype` is that of the hidden layers' weights."""
        if self.layout.strips:
            units = frames.to(dtype).mul_(1 / EDGE_DEVIATION).sub_(EDGE_MEAN / EDGE_DEVIATION)
            return _dense(self.strips, units).view(len(frames), -1)
        # Layer norm over a whole frame is PEDRA's standardisation of each image.
        units = functional.layer_norm(frames.float(), frames.shape[1:], eps=_FLAT)
        units = units.permute(0, 3, 1, 2).to(dtype)
        for layer, shape in zip(self.convolutions, self.layout.convolutions, strict=True):
            units = layer(units)
            if shape.pooled:  # Pooling commutes with ReLU, and leaves it less to do.
                units = functional.max_pool2d(units, 3, 2)
            units = units.relu_()
        return units.flatten(1).contiguous()

    def advantages(self, features: Tensor) -> Tensor:
        return self._advantages(_dense(self.shared, features))

    def _advantages(self, units: Tensor, dropout: Dropout | None = None) -> Tensor:
        parts = self.advantage(units, dropout)
        if not torch.is_autocast_enabled(parts.device.type):
            return parts @ self.spread
        with torch.autocast(parts.device.type, enabled=False):
            return parts @ self.spread

    def head(self, features: Tensor, dropout: Dropout | None = None) -> Tensor:
        units = _dense(self.shared, features, dropout)
        return self._advantages(units, dropout) + self.value(units, dropout)

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.features(frames))
