"""The networks' shapes, apart from torch, so that settings can be checked without loading it."""

from typing import NamedTuple

from ttql_agent.learning.settings import Architecture


class Convolution(NamedTuple):
    filters: int
    kernel: int
    stride: int = 1
    padding: int = 0
    pooled: bool = False
    """Followed by a 3 × 3 maximum with stride 2."""


class Layout(NamedTuple):
    convolutions: tuple[Convolution, ...]
    hidden: tuple[int, ...]
    """Widths of the dense layers in each of the two streams."""
    dense_deviation: float | None = None
    """Of the dense layers' first weights. Unset, it follows each layer's width (He)."""

    def features(self, height: int, width: int) -> int:
        """Return how many numbers the convolutions make of a frame: 0 if it is too small."""
        return self.convolutions[-1].filters * self._side(height) * self._side(width)

    def _side(self, pixels: int) -> int:
        for layer in self.convolutions:
            pixels = (pixels + 2 * layer.padding - layer.kernel) // layer.stride + 1
            if layer.pooled:
                pixels = (pixels - 3) // 2 + 1
            if pixels < 1:
                return 0
        return pixels


LAYOUTS: dict[Architecture, Layout] = {
    "compact": Layout((Convolution(24, 4, 4), Convolution(32, 3, 2)), hidden=(96,)),
    # Figure A1, with its two slips mended: the last convolution has 256 filters, and the output
    # layers take 512 inputs.
    "paper": Layout(
        (
            Convolution(96, 11, 4, pooled=True),
            Convolution(256, 5, padding=2, pooled=True),
            Convolution(384, 3, padding=1),
            Convolution(384, 3, padding=1),
            Convolution(256, 3, padding=1, pooled=True),
        ),
        hidden=(2048, 1024, 1024, 512),
        dense_deviation=0.05,
    ),
}
