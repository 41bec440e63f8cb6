"""What a tabular learner remembers of its moves, and the shortest routes that they make."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NONE = -1


class Moves(NamedTuple):
    """The usual outcome of each state and action."""

    successors: NDArray[np.int32]
    """NONE until the action has been tried."""
    rewards: NDArray[np.float64]
    votes: NDArray[np.int64]
    known: NDArray[np.int32]
    """The states that have been left, so that a search costs nothing for the rest of the map."""
    known_count: NDArray[np.int64]
    distances: NDArray[np.int32]
    """Steps to the goal by usual outcomes, or NONE. `find_routes` fills this and `nearest`."""
    nearest: NDArray[np.int32]
    """The goal, then the states that have a route to it, in order of distance."""
    first_arrival: NDArray[np.int32]
    next_arrival: NDArray[np.int32]
    """With first_arrival, a linked list for each state of the moves that lead to it."""


def no_moves(states: int, actions: int) -> Moves:
    def blank(*shape: int) -> NDArray[np.int32]:
        return np.full(shape, NONE, np.int32)

    return Moves(
        successors=blank(states, actions),
        rewards=np.zeros((states, actions)),
        votes=np.zeros((states, actions), np.int64),
        known=blank(states),
        known_count=np.zeros(1, np.int64),
        distances=blank(states),
        nearest=blank(states),
        first_arrival=blank(states),
        next_arrival=blank(states * actions),
    )


def remember(moves: Moves, state: int, action: int, reward: float, successor: int) -> None:
    """Count a move in Boyer and Moore's majority vote, so that slips are outvoted."""
    if moves.votes[state, action] == 0:
        tried = 0
        for other in range(moves.successors.shape[1]):
            tried += 1 if moves.successors[state, other] != NONE else 0
        if tried == 0:
            moves.known[moves.known_count[0]] = state
            moves.known_count[0] += 1
        moves.successors[state, action], moves.rewards[state, action] = successor, reward
    moves.votes[state, action] += 1 if moves.successors[state, action] == successor else -1


def find_routes(moves: Moves, goal: int) -> int:
    """Search breadth-first back from the goal. Return how much of `nearest` is filled."""
    actions = moves.successors.shape[1]
    known = moves.known[: moves.known_count[0]]
    for state in known:
        moves.distances[state] = moves.first_arrival[state] = NONE
    moves.distances[goal], moves.first_arrival[goal], moves.nearest[0] = 0, NONE, goal
    for state in known:
        for action in range(actions):
            successor = moves.successors[state, action]
            if successor != NONE:
                moves.next_arrival[state * actions + action] = moves.first_arrival[successor]
                moves.first_arrival[successor] = state * actions + action

    searched, found = 0, 1
    while searched < found:
        reached = moves.nearest[searched]
        searched += 1
        arrival = moves.first_arrival[reached]
        while arrival != NONE:
            origin = arrival // actions
            if moves.distances[origin] == NONE:
                moves.distances[origin] = moves.distances[reached] + 1
                moves.nearest[found] = origin
                found += 1
            arrival = moves.next_arrival[arrival]
    return found


def route_action(moves: Moves, state: int, values: NDArray[np.float64]) -> int:
    """Return the action of highest value among those that begin a shortest route."""
    best = NONE
    for action in range(len(values)):
        successor = moves.successors[state, action]
        nearer = successor != NONE and moves.distances[successor] == moves.distances[state] - 1
        if nearer and (best == NONE or values[action] > values[best]):
            best = action
    return best
