"""What a test can make go wrong in the stand-in. Any of it may change while it serves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Faults:
    delays_s: dict[str, float] = field(default_factory=dict)
    """These methods start late, while other calls overtake them. Infinity: they never do."""
    results: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    """These methods' results pass through a function on their way out."""
    clock_share: float = 1.0
    """The share of its ClockSpeed that the simulation reaches, as on a busy computer."""
