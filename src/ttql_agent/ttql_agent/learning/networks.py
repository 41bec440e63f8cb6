"""The duelling Q-network."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ttql_agent.learning.architectures import Layout

Dropout = Callable[[Tensor], Tensor]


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


class QNetwork(nn.Module):
    """Maps uint8 frames [batch, height, width, channels] to float32 values [batch, actions]."""

    def __init__(self, layout: Layout, frame_shape: tuple[int, ...], actions: int) -> None:
        super().__init__()
        self.layout = layout
        height, width, channels = frame_shape
        inputs = [channels, *(layer.filters for layer in layout.convolutions)]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(count, layer.filters, layer.kernel, layer.stride, layer.padding)
            for count, layer in zip(inputs, layout.convolutions, strict=False)
        )
        widths = (layout.features(height, width), *layout.hidden)
        self.advantage = Stream(widths, actions)
        self.value = Stream(widths, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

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
        # Layer norm over a whole frame is PEDRA's standardisation of each image.
        units = functional.layer_norm(frames.float(), frames.shape[1:], eps=1e-2)
        units = units.permute(0, 3, 1, 2).to(next(self.parameters()).dtype)
        for layer, shape in zip(self.convolutions, self.layout.convolutions, strict=True):
            units = layer(units)
            if shape.pooled:  # Pooling commutes with ReLU, and leaves it less to do.
                units = functional.max_pool2d(units, 3, 2)
            units = units.relu_()
        return units.permute(0, 2, 3, 1).flatten(1)

    def head(self, features: Tensor, dropout: Dropout | None = None) -> Tensor:
        advantages = self.advantage(features, dropout)
        return self.value(features, dropout) + advantages - advantages.mean(1, keepdim=True)

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.features(frames))
