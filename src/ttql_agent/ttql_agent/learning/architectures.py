"""The networks' shapes, apart from torch, so that settings can be checked without loading it."""

from typing import NamedTuple

from ttql_agent.learning.settings import Architecture

EDGE_KINDS = 3


class Convolution(NamedTuple):
    filters: int
    kernel: int
    stride: int = 1
    padding: int = 0
    pooled: bool = False
    """Followed by a 3 × 3 maximum with stride 2."""


class Layout(NamedTuple):
    """A network's layers, from the frame to the values."""

    strips: tuple[int, ...] = ()
    """Widths of layers that each join neighbouring strips in pairs, with the same weights for all.
    With them, the network reads the columns of a picture's edges, and not its colours."""
    convolutions: tuple[Convolution, ...] = ()
    shared: tuple[int, ...] = ()
    """Widths of the dense layers that both streams read."""
    hidden: tuple[int, ...] = ()
    """Widths of the dense layers in each of the two streams."""
    factored: bool = False
    """An action's advantage is the sum of one for its row and one for its column."""
    dense_deviation: float | None = None
    """Of the dense layers' first weights. Unset, it follows each layer's width (He)."""

    def frame_shape(self, picture_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape of what the network reads, and the replay stores, of a picture."""
        height, width, _ = picture_shape
        return (width, height, EDGE_KINDS) if self.strips else picture_shape

    def features(self, picture_shape: tuple[int, ...]) -> int:
        """Return how many numbers reach the dense layers: 0 if the picture's size doesn't fit."""
        height, width, _ = picture_shape
        if self.strips:
            count, rest = divmod(width, 2 ** len(self.strips))
            return 0 if rest else count * self.strips[-1]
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
    # What is learnt about one strip of the picture holds for all, and factored advantages let each
    # transition teach a whole row and a whole column of actions.
    "compact": Layout(strips=(64, 64, 64), shared=(128, 128), factored=True),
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
    # Mnih et al., 2015, for tasks in which colour matters or walls aren't upright.
    "nature": Layout(
        convolutions=(Convolution(32, 8, 4), Convolution(64, 4, 2), Convolution(64, 3)),
        shared=(512,),
    ),
}


def check_frame(network: Architecture, width: int, height: int) -> None:
    if LAYOUTS[network].features((height, width, 3)) == 0:
        raise ValueError(
            f"a {width} × {height} frame doesn't fit the {network} network. compact needs a "
            "frame_width that 8 divides, paper 67 × 67 or more, and nature 36 × 36."
        )
