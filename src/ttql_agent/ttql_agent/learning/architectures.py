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
    """A network's layers, from the frame to the values."""

    edges: bool = False
    """Begin by turning colours into the strength of level and upright edges."""
    convolutions: tuple[Convolution, ...] = ()
    shared: tuple[int, ...] = ()
    """Widths of the dense layers that both streams read."""
    hidden: tuple[int, ...] = ()
    """Widths of the dense layers in each of the two streams."""
    factored: bool = False
    """An action's advantage is the sum of one for its row and one for its column."""
    dense_deviation: float | None = None
    """Of the dense layers' first weights. Unset, it follows each layer's width (He)."""

    def channels(self, colours: int) -> list[int]:
        """Return the number of planes that enter each convolution, and that leave the last."""
        return [2 if self.edges else colours, *(layer.filters for layer in self.convolutions)]

    def features(self, frame_shape: tuple[int, ...]) -> int:
        """Return how many numbers reach the dense layers: 0 if the frame is too small."""
        height, width, colours = frame_shape
        return self.channels(colours)[-1] * self._side(height) * self._side(width)

    def _side(self, pixels: int) -> int:
        pixels -= self.edges
        for layer in self.convolutions:
            pixels = (pixels + 2 * layer.padding - layer.kernel) // layer.stride + 1
            if layer.pooled:
                pixels = (pixels - 3) // 2 + 1
            if pixels < 1:
                return 0
        return pixels


LAYOUTS: dict[Architecture, Layout] = {
    # Edges look much the same in any building, so little has to be learnt about colours, and
    # factored advantages let each transition teach a whole row and a whole column of actions.
    "compact": Layout(edges=True, shared=(128,), hidden=(64,), factored=True),
    # Figure A1, with its two slips mended: the last convolution has 256 filters, and the output
    # layers take 512 inputs.
    "paper": Layout(
        convolutions=(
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
