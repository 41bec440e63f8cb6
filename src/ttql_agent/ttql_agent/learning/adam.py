"""Adam, through torch's functional form: its optimiser classes take two seconds to import."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, weights: Iterable[Tensor]) -> None:
        self._weights = list(weights)
        self._means = [torch.zeros_like(each) for each in self._weights]
        self._squares = [torch.zeros_like(each) for each in self._weights]
        self._steps = [torch.zeros((), device=each.device) for each in self._weights]

    def descend(self, gradients: list[Tensor], learning_rate: float) -> None:
        # The fused step pairs elements by their place in memory, so the layouts must agree.
        gradients = [
            found if found.stride() == weight.stride() else torch.empty_like(weight).copy_(found)
            for found, weight in zip(gradients, self._weights, strict=True)
        ]
        with torch.no_grad():
            adam(
                self._weights,
                gradients,
                self._means,
                self._squares,
                [],
                self._steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=learning_rate,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )

    def tensors(self) -> dict[str, Tensor]:
        """Return its state, which is restored by copying into it."""
        parts = {"mean": self._means, "square": self._squares, "step": self._steps}
        return {
            f"{name}.{number}": tensor
            for name, tensors in parts.items()
            for number, tensor in enumerate(tensors)
        }
