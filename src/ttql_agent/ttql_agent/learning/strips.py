"""A network of strips in NumPy, on views of its float32 weights.

At this size torch spends longer on its calls and its graph than on the arithmetic.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ttql_agent.learning.edges import EDGE_DEVIATION, EDGE_MEAN
from ttql_agent.learning.networks import QNetwork

Floats = NDArray[np.float32]
Backward = Callable[[Floats], list[Tensor]]
"""From the loss's slope along each value to its gradient for each of the network's parameters."""

_MEAN, _SCALE, _ZERO = np.float32(EDGE_MEAN), np.float32(1 / EDGE_DEVIATION), np.float32(0)


def _layers(tensors: list[Tensor]) -> list[tuple[Floats, Floats]]:
    arrays = [each.detach().numpy() for each in tensors]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


class Strips:
    def __init__(self, network: QNetwork) -> None:
        parameters: list[Tensor] = list(network.parameters())
        self._gradients = [torch.empty_like(each) for each in parameters]
        self._slopes = _layers(self._gradients)
        *self._hidden, self._advantage, self._value = _layers(parameters)
        self._spread = network.spread.numpy()

    def advantages(self, frames: NDArray[np.uint8]) -> Floats:
        return self._advantages(self._units(frames)[-1])

    def values(self, frames: NDArray[np.uint8]) -> Floats:
        return self._values(self._units(frames)[-1])

    def train(self, frames: NDArray[np.uint8]) -> tuple[Floats, Backward]:
        """Return the values, and the way back from them."""
        units = self._units(frames)

        def learn(layer: int, inputs: Floats, slopes: Floats) -> None:
            weight, bias = self._slopes[layer]
            slopes.T.dot(inputs.reshape(len(slopes), -1), out=weight)
            np.ones(len(slopes), np.float32).dot(slopes, out=bias)

        def backward(slopes: Floats) -> list[Tensor]:
            of_value, of_parts = slopes.sum(1, keepdims=True), slopes.dot(self._spread.T)
            learn(-1, units[-1], of_value)
            learn(-2, units[-1], of_parts)
            slopes = of_parts.dot(self._advantage[0]) + of_value * self._value[0]
            for layer in reversed(range(len(self._hidden))):
                slopes = slopes.reshape(units[layer + 1].shape)
                slopes *= units[layer + 1] > 0
                learn(layer, units[layer], slopes)
                if layer:
                    slopes = slopes.dot(self._hidden[layer][0])
            return self._gradients

        return self._values(units[-1]), backward

    def _units(self, frames: NDArray[np.uint8]) -> list[Floats]:
        """Return the input and each hidden layer's output."""
        units = frames.astype(np.float32)
        units -= _MEAN
        units *= _SCALE
        every = [units]
        for weight, bias in self._hidden:
            units = units.reshape(-1, weight.shape[1]).dot(weight.T)
            units += bias
            every.append(np.maximum(units, _ZERO, out=units))
        return every

    def _advantages(self, units: Floats) -> Floats:
        weight, bias = self._advantage
        return (units.dot(weight.T) + bias).dot(self._spread)

    def _values(self, units: Floats) -> Floats:
        weight, bias = self._value
        return self._advantages(units) + (units.dot(weight.T) + bias)
