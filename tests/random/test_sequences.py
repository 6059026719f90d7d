"""Generator's choice, shuffle, permutation, permuted and bytes."""

import collections

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import numbadist as nd
from tests.fit import SIGNIFICANCE, assert_fits

P = [0.5, 0.0, 0.3, 0.15, 0.05]


def shuffled(rng, items):
    rng.shuffle(items)
    return items


# Each gives one small outcome, so that the whole joint law can be compared.
OUTCOMES = {
    "choice": lambda rng: rng.choice(5, 2),
    "choice with p": lambda rng: rng.choice(5, 2, p=P),
    "choice without replacement": lambda rng: rng.choice(5, 3, replace=False),
    "sparse choice": lambda rng: rng.choice(32, 2, replace=False) // 4,
    "choice with p, without replacement": lambda rng: rng.choice(5, 3, replace=False, p=P),
    "permutation": lambda rng: rng.permutation(4),
    "shuffle": lambda rng: shuffled(rng, np.arange(4.0)),
    "shuffle a list": lambda rng: shuffled(rng, list("abcd")),
    "permuted": lambda rng: rng.permuted(np.arange(6).reshape(3, 2), axis=0).ravel(),
    "bytes": lambda rng: [byte % 3 for byte in rng.bytes(11)[-3:]],
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_matches_numpy(name):
    counts = [
        collections.Counter(tuple(OUTCOMES[name](rng)) for _ in range(4000))
        for rng in (nd.default_rng(0), np.random.default_rng(0))
    ]
    table = [[side[outcome] for outcome in counts[0] | counts[1]] for side in counts]
    assert stats.chi2_contingency(table).pvalue > SIGNIFICANCE


def test_a_long_permutation_has_no_trend_and_few_fixed_points():
    order = nd.random.permutation(10**6)
    assert_array_equal(np.sort(order), np.arange(10**6))
    assert_fits((order - np.arange(10**6)) % 10**6, stats.randint(0, 10**6))
    assert (order == np.arange(10**6)).sum() < 10


@pytest.mark.parametrize("population", [1000, 16_000, 2**63 - 1])
def test_picks_without_replacement_differ(population):
    picks = nd.random.choice(population, (10, 100), replace=False)
    assert (picks.shape, np.unique(picks).size) == ((10, 100), 1000)
    assert stats.kstest(picks.ravel() / population, "uniform").pvalue > SIGNIFICANCE


def test_a_tiny_weight_is_picked_before_a_zero_one():
    assert nd.random.choice(3, 2, replace=False, p=[0.0, 5e-324, 1.0]).tolist() == [2, 1]


@pytest.mark.parametrize("size", [None, (), 3, (2, 1), 0])
@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize(
    ("a", "axis"), [(7, 0), (list("abcd"), 0), (np.ones((2, 3, 4), np.float32), 1), (np.eye(3), -1)]
)
def test_choice_has_numpys_shapes(a, axis, replace, size):
    ours, theirs = (
        np.asarray(rng.choice(a, size, replace, axis=axis))
        for rng in (nd.default_rng(0), np.random.default_rng(0))
    )
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)


def test_choice_takes_any_items_and_out():
    assert nd.random.choice([None, None]) is None
    assert isinstance(nd.random.choice(["a", "b"]), str)
    assert nd.random.choice([], 0).shape == nd.random.choice(0, 0, False).shape == (0,)
    table, out = np.arange(12.0).reshape(3, 4), np.empty((3, 5), np.float32)
    assert nd.default_rng(0).choice(table, axis=1, out=out) is out
    assert_array_equal(out, table[:, nd.default_rng(0).choice(4, 5, dtype=np.int8)])


ARRAYS = {
    "words": np.arange(24.0),
    "strided": np.arange(48)[::-2],
    "bytes": np.arange(24, dtype=np.uint8),
    "objects": np.arange(24).astype(object),
    "text": np.arange(24).astype("U2"),
    "masked": np.ma.masked_less(np.arange(24), 5),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_every_dtype_is_moved_alike(kind):
    x, order = ARRAYS[kind], nd.default_rng(0).permutation(24)
    for result in (
        nd.default_rng(0).permutation(x),
        nd.default_rng(0).permuted(x.reshape(4, 6)).ravel(),
        nd.default_rng(0).permuted(x, axis=0),
        shuffled(nd.default_rng(0), np.repeat(x, 2)[::2] if kind == "strided" else x.copy()),
    ):
        assert result.tolist() == x[order].tolist()


def test_axes():
    x = np.arange(600).reshape(20, 30)
    assert_array_equal(nd.default_rng(0).permutation(x, 1), x[:, nd.default_rng(0).permutation(30)])
    y = x.copy()
    nd.default_rng(0).shuffle(y, axis=-1)
    assert_array_equal(y, nd.default_rng(0).permutation(x, 1))
    y = x.copy()
    assert nd.random.permuted(y, axis=0, out=y) is y
    assert_array_equal(np.sort(y, axis=0), x)
    assert len({tuple(column) for column in (y // 30).T}) == 30
    assert nd.random.permuted(np.empty((0, 3)), axis=0).shape == (0, 3)


def test_bytes_are_the_raw_words():
    words = nd.default_rng(0).integers(2**64, size=2, dtype=np.uint64)
    assert nd.default_rng(0).bytes(13) == words.astype("<u8").tobytes()[:13]
    assert nd.random.bytes(0) == b""


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "empty", lambda rng: rng.choice([])),
        (ValueError, "sequence or an int", lambda rng: rng.choice(2.5)),
        (ValueError, "from 0 to", lambda rng: rng.choice(-1)),
        (ValueError, "4 of 3", lambda rng: rng.choice(3, 4, replace=False)),
        (ValueError, "only 4", lambda rng: rng.choice(5, 5, replace=False, p=P)),
        (ValueError, "sum to 1", lambda rng: rng.choice(2, p=[0.5, 0.6])),
        (ValueError, "non-negative.*index 1", lambda rng: rng.choice(2, p=[1.5, -0.5])),
        (ValueError, "got nan", lambda rng: rng.choice(2, p=[1.0, np.nan])),
        (ValueError, "shape", lambda rng: rng.choice(3, p=P)),
        (ValueError, "too small", lambda rng: rng.choice(300, dtype=np.int8)),
        (TypeError, "cannot be given", lambda rng: rng.choice([0.5], dtype=int)),
        (ValueError, "out has shape", lambda rng: rng.choice(3, 2, out=np.empty(3, int))),
        (ValueError, "read-only", lambda rng: rng.shuffle(np.broadcast_to(1.0, 3))),
        (TypeError, "must be an array", lambda rng: rng.shuffle((1, 2))),
        (NotImplementedError, "axis", lambda rng: rng.shuffle([[1], [2]], axis=1)),
        (np.exceptions.AxisError, "axis", lambda rng: rng.permutation(1.5)),
        (np.exceptions.AxisError, "axis", lambda rng: rng.permuted([1, 2], axis=1)),
        (TypeError, "dtype", lambda rng: rng.permuted([0.5], out=np.empty(1, int))),
        (ValueError, "negative", lambda rng: rng.bytes(-1)),
    ],
)
def test_bad_input_changes_nothing(error, message, call):
    rng = nd.default_rng(0)
    with pytest.raises(error, match=message):
        call(rng)
    assert rng.state["calls"] == 0
