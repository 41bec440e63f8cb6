"""Verified transfer: the source's values count as far as the target's own moves bear them out.

The learner acts on Q + advice, and the advice starts as the source's positive values. Neither rule
has a parameter.
"""


def checked_advice(source_value: float, stayed: bool, advice_ahead: float) -> float:
    """Return the advice for an action, given its usual outcome.

    A positive value promises at least as much one step on. An action that collides, or that leads
    to less, breaks the promise and loses its advice, until its usual outcome changes.
    """
    return 0.0 if stayed or source_value > advice_ahead else max(source_value, 0.0)


def vouched_value(source_value: float, source_best: float, route_value: float) -> float:
    """Return what the source and a known route to the goal both grant the route's first move.

    If the move is the source's own choice, the route has proved it right and its value counts in
    full. Otherwise it counts up to the source's value of the state.
    """
    if source_value > 0 and source_value == source_best:
        return route_value
    return min(source_best, route_value)
