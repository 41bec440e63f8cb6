"""Boltzmann's draw without exp, whose four calls take a quarter of a compiled step.

Rough weights nearly always settle which action the exact ones would draw. The result is the same,
since a draw that falls within their error of a boundary is left to the exact rule.
"""

import numpy as np
from numpy.typing import NDArray

from ttql_agent.learning.exploration import largest

UNSURE = -1
ROUGH_EXP_ERROR = 1e-4


def rough_exp(x: float) -> float:
    """Return exp(x) for x ≤ 0 to within ROUGH_EXP_ERROR, as a cubic for exp(x / 16) to the 16th."""
    y = max(x / 16, -1.0)
    power = (1.0 + y) + (y * y) * (0.5 + y * (1 / 6))
    for _ in range(4):
        power *= power
    return power


def sure_boltzmann_action(values: NDArray[np.float64], temperature: float, uniform: float) -> int:
    """Return what `boltzmann_action` would, or UNSURE."""
    best, coldness = largest(values), 1.0 / temperature
    total = 0.0
    for action in range(len(values)):
        total += rough_exp((values[action] - best) * coldness)
    drawn, margin = uniform * total, len(values) * ROUGH_EXP_ERROR
    below, least, most = 0.0, 0, 0
    for action in range(len(values) - 1):
        below += rough_exp((values[action] - best) * coldness)
        least += 1 if below <= drawn - margin else 0
        most += 1 if below <= drawn + margin else 0
    return least if least == most else UNSURE
