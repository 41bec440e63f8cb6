"""The self-adjusting transfer rate (Ikeda et al., sections 2.3 and 3)."""

import math


def transfer_rate(sigma: float, gain: float) -> float:
    """Return τ, the weight of the source's values (eq. 5)."""
    return 1.0 / (1.0 + math.exp(min(-gain * sigma, 700.0)))  # Beyond that, exp overflows.


def next_sigma(
    sigma: float, moved: bool, rise: float, fall: float, least: float, greatest: float
) -> float:
    """Return σ after a step (eq. 6 and 9). With rise = fall it is Kono et al.'s rule (eq. 7)."""
    return min(max(sigma + (rise if moved else -fall), least), greatest)
