from itertools import takewhile

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ttql_agent.learning.replay import Replay, ValueCache

episodes = st.lists(st.tuples(st.integers(1, 9), st.booleans()), min_size=1, max_size=12)


def frame(number):
    return np.full((2, 2, 3), number, np.uint8)


def fill(replay, flown):
    """Add the episodes, with frames numbered in order. Return the transitions and the count."""
    transitions, number = set(), 0
    for length, crashed in flown:
        replay.begin_episode(frame(number))
        for step in range(length):
            terminated = crashed and step == length - 1
            replay.add(number % 25, number / 4, terminated, frame(number + 1))
            transitions.add((number, number % 25, number / 4, terminated, number + 1))
            number += 1
        number += 1
    return transitions, number


@given(st.integers(4, 30), episodes)
def test_samples_are_exactly_the_transitions_that_are_still_held(capacity, flown):
    replay = Replay(capacity, (2, 2, 3))
    transitions, frames = fill(replay, flown)
    held = {each for each in transitions if each[0] >= frames - capacity}
    batch = replay.sample(1_000, np.random.default_rng(0), 0.5)
    states, next_states = (
        replay.frames[each, 0, 0, 0] for each in (batch.states, batch.next_states)
    )
    columns = (states, batch.actions, batch.rewards, batch.terminated, next_states)
    assert set(zip(*(column.tolist() for column in columns), strict=True)) == held
    assert len(replay) == len(held)


@given(st.integers(4, 30), episodes, st.integers(1, 5))
def test_a_return_stops_at_its_length_the_episodes_end_or_the_newest_frame(capacity, flown, steps):
    replay = Replay(capacity, (2, 2, 3))
    leaving = {each[0]: each for each in fill(replay, flown)[0]}
    batch = replay.sample(50, np.random.default_rng(0), 0.5, steps)
    for state, _, *outcome, next_state in zip(*batch, strict=True):
        first = int(replay.frames[state, 0, 0, 0])
        path = [leaving[n] for n in takewhile(leaving.get, range(first, first + steps))]
        reward = sum(0.5**k * each[2] for k, each in enumerate(path))
        assert outcome == [reward, path[-1][3], 0.5 ** len(path)]
        assert replay.frames[next_state, 0, 0, 0] == path[-1][4]


def test_sampling_is_uniform():
    replay = Replay(16, (2, 2, 3))
    fill(replay, [(5, True), (1, True), (4, False), (7, True)])
    counts = np.bincount(replay.sample(60_000, np.random.default_rng(0), 0.5).states)
    np.testing.assert_allclose(counts[counts > 0], 60_000 / len(replay), rtol=0.06)


def test_a_frames_values_are_computed_once_and_never_outlive_it():
    replay, computed = Replay(4, (2, 2, 3)), []

    def q_function(frames):
        computed.extend(frames[:, 0, 0, 0].tolist())
        return frames[:, 0, :, 0].astype(np.float32)

    cache = ValueCache(replay, 2, q_function)
    fill(replay, [(3, False)])
    assert cache[np.array([1, 0, 1])][:, 0].tolist() == [1, 0, 1]
    replay.add(0, 0, False, frame(9))  # Takes slot 0.
    assert cache[np.array([0, 1])][:, 0].tolist() == [9, 1]
    assert computed == [0, 1, 9]
    cache.clear()
    cache[np.array([1])]
    assert computed == [0, 1, 9, 1]
