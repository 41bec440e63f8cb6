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


def committed_value(value: float, source_state_value: float, route_value: float) -> float:
    """Return Q for the first move of a known route to the goal.

    What both the source and the route vouch for is taken at once, rather than in steps of α.
    """
    vouched = min(source_state_value, route_value)
    return max(value, vouched) if vouched > 0 else value
