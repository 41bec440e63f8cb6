"""What the deep agent descends. The network's backward pass starts from these slopes."""

from ttql_agent.learning.strips import Floats


def loss_and_slopes(errors: Floats, loss: str) -> tuple[float, Floats]:
    """Return the mean loss, and its derivative by each error."""
    if loss == "mse":
        return float(errors.dot(errors)) / len(errors), errors * (2 / len(errors))
    clipped = errors.clip(-1, 1)
    return float(clipped.dot(errors - clipped / 2)) / len(errors), clipped / len(errors)


def anchor_slopes(values: Floats, source_values: Floats, weight: float) -> Floats:
    """Return the derivative of weight × mean (A − A_source)², where A = Q − mean Q in a state.

    A nearly greedy flight says little of the actions that it didn't take, and learning the others
    would wear away what the source knows of them.
    """
    drift = values - source_values
    drift -= drift.mean(1, keepdims=True)
    drift *= 2 * weight / drift.size
    return drift
