"""`nd.stream`, and the methods of a stream, under `@njit`."""

import numpy as np
import pytest
from numba import njit, prange
from numba.core.errors import TypingError
from numpy.testing import assert_array_equal

import numbadist as nd

NO_DRAW = np.iinfo(np.int64).min


def key_and_states(n):
    first, second = nd.default_rng(3), nd.default_rng(3)
    first.random(), second.random()
    key, states = first.stream_key(), second.states(n)
    assert first.state == second.state
    return key, states


@njit
def use(state, out, row):
    """Every use of a stream, each of which must go on where the last one ended."""
    out[0], out[1], out[2] = state.random(), nd.Laplace().sample(state), state.integers(-5, 1000)
    state.resample(out[:1], row)
    out[3] = state.random()


def overlap(key, out):
    """Streams from one call, kept alive in variables and a tuple while it makes others."""
    first = previous = nd.stream(key, 0)
    pair = (first, first)
    for i in range(1, len(out)):
        current = nd.stream(key, i)
        if i == 1:
            first = current
        out[i] = current.random() + 2 * previous.random() + 4 * first.random()
        out[i] += 8 * pair[0].random()
        pair, previous = (pair[1], previous), current


def overlap_by_array(n):
    states, draw, out = key_and_states(n)[1], njit(lambda state: state.random()), np.zeros(n)
    for i in range(1, n):
        for k, j in enumerate([i, i - 1, 1, max(i - 3, 0)]):  # `sum` would round otherwise
            out[i] += 2**k * draw(states[j])
    return out


def test_a_stream_is_that_of_states_under_prange():
    @njit(parallel=True)
    def run(key, out, rows):
        for i in prange(len(out)):
            use(nd.stream(key, i), out[i], rows[i])

    key, states = key_and_states(50)
    assert nd.stream(key, 49) == states[49]
    (found, expected), rows = np.zeros((2, 50, 4)), np.zeros((50, 2), np.int64)
    run(key, found, rows)
    for state, out in zip(states, expected, strict=True):
        use(state, out, rows[0])
    assert_array_equal(found, expected)
    assert np.unique(found[:, [0, 3]]).size == 100


def test_streams_from_one_call_stay_apart():
    out = np.zeros(12)
    njit(overlap)(key_and_states(0)[0], out)
    assert_array_equal(out, overlap_by_array(12))


def test_a_long_loop_takes_no_more_stack_and_a_stream_can_be_kept():
    key, states = key_and_states(3)

    @njit(inline="always")
    def make(i):
        return nd.stream(key, i=i)

    @njit
    def run(kept):
        total = 0.0
        for i in range(2_000_000):
            state = make(i) if i else kept[0]
            if i == 2:
                kept[1] = state
            total += state.random()
        return total / 2_000_000

    assert run(states) == pytest.approx(0.5, abs=4 * (12 * 2e6) ** -0.5)
    assert states[1] == states[2]


def test_integers_are_unbiased_over_any_range():
    draw = njit(lambda state, low, high, n: [state.integers(low, high) for _ in range(n)])
    state = key_and_states(1)[1][0]
    assert set(draw(state, -2, 3, 200)) == {-2, -1, 0, 1, 2}
    # Without rejection, half of these 3·2⁶² values would fall on a multiple of 3.
    wide = draw(state, -(2**63), 2**62, 6000)
    assert np.mean([(k + 2**63) % 3 == 0 for k in wide]) == pytest.approx(1 / 3, abs=0.025)
    assert np.mean(np.array(wide) >= 0) == pytest.approx(1 / 3, abs=0.025)
    assert draw(state, 3, 3, 1) == draw(state, 4, 3, 1) == [NO_DRAW]
    assert draw(state, np.uint64(2**63), np.uint64(2**63 + 5), 1) == [NO_DRAW]
    assert draw(np.zeros(1, state.dtype)[0], 0, 3, 1) == [NO_DRAW]


def test_shuffle_and_resample_are_those_of_the_generator():
    @njit
    def run(key, items, weights, out):
        nd.stream(key, 0).shuffle(items)
        nd.stream(key, 0).resample(weights, out=out)

    key, items = nd.default_rng(1).stream_key(), np.arange(60.0)[::2]
    weights, out = (np.arange(40) % 3).astype(np.float32)[::2], np.empty(33, np.int32)
    run(key, items, weights, out)
    assert_array_equal(items, 2 * nd.default_rng(1).permutation(30))
    assert_array_equal(out, nd.default_rng(1).resample(weights, 33))
    for bad in (-1.0, np.nan, np.inf):
        weights[4] = bad
        run(key, items, weights, out)
        assert (out == np.iinfo(np.int32).min).all()
    for nothing in (np.zeros(4, np.float32)[::2], weights[:0]):
        out[:] = 0
        run(key, items, nothing, out)
        assert (out == np.iinfo(np.int32).min).all()


def test_other_records_keep_their_fields():
    records = np.array([(1.5, 2)], [("random", float), ("s0", np.uint64)])
    assert njit(lambda r: r[0].random + r[0].s0)(records) == 3.5


def yields_from_a_stream(key):
    yield nd.stream(key, 0).s0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda key: nd.stream(key, 0), "neither return a stream"),
        (lambda key: (1, nd.stream(key, 0)), "neither return a stream"),
        (yields_from_a_stream, "nor be a generator"),
        (lambda key: nd.stream(5, 0).random(), r"key from Generator.stream_key\(\)"),
        (lambda key: nd.stream(key, 0.5).random(), "and an integer"),
        (lambda key: nd.stream(key, 0).normal(), "a stream has no normal"),
        (lambda key: nd.stream(key, 0).random(3), r"state.random\(\) in compiled code"),
        (lambda key: nd.stream(key, 0).integers(5), "missing a required argument: 'high'"),
        (lambda key: nd.stream(key, 0).integers(0, 2.0), "takes two integers"),
        (lambda key: nd.stream(key, 0).shuffle(key), "1-D array of numbers"),
        (lambda key: nd.stream(key, 0).resample(key, key), "int32 or int64"),
    ],
)
def test_a_misuse_is_named(function, message):
    with pytest.raises(TypingError, match=message):
        njit(function)(key_and_states(0)[0])
