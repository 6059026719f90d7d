"""Rejected draws that are retried in lockstep are those that scalar code would give."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_array_equal
from scipy import stats

import numbadist as nd
from numbadist._math.integers import count_of, small_integer
from numbadist._samplers.integers import offset_attempt
from numbadist._samplers.poisson import poisson_inversion, poisson_short_inversion
from tests.compiler.test_vectors import assert_lockstep_changes_nothing
from tests.fit import assert_fits
from tests.samplers.test_samplers import N

exhaustive = pytest.mark.exhaustive
SIZE = 3001
SPREAD = np.random.default_rng(0).permutation(np.geomspace(0.01, 300, SIZE))
CHANCES = np.linspace(0, 0.99, SIZE)
INVALID = np.where(np.arange(SIZE) % 7, SPREAD, -1)


@pytest.mark.parametrize(
    ("d", "dtype"),
    [
        (nd.Poisson(SPREAD), None),
        (nd.Gamma(INVALID, 2.0, validate_args=False), None),
        pytest.param(nd.Poisson(10 + SPREAD), None, marks=exhaustive),
        pytest.param(nd.Gamma(np.float32(SPREAD), 2.0), None, marks=exhaustive),
        pytest.param(nd.Beta(SPREAD, 1.5), None, marks=exhaustive),
        pytest.param(nd.VonMises(0.0, SPREAD), np.float32, marks=exhaustive),
        pytest.param(nd.Binomial(np.int64(3 * SPREAD), CHANCES), None, marks=exhaustive),
        pytest.param(nd.Binomial(np.int64(50 + SPREAD), 0.4), None, marks=exhaustive),
        pytest.param(nd.NegativeBinomial(SPREAD, CHANCES), None, marks=exhaustive),
        pytest.param(nd.Hypergeometric(300, 500, np.int64(99 + SPREAD)), None, marks=exhaustive),
    ],
    ids=lambda value: type(value).__name__,
)
def test_retries_in_lockstep_give_the_draws_of_scalar_code(d, dtype, monkeypatch):
    assert_lockstep_changes_nothing(lambda: d.sample(3, rng=0, dtype=dtype), monkeypatch)


def test_Poisson_rates_on_both_sides_of_the_switch_each_keep_their_law():
    rates = [0.0, 0.3, 9.99, 10.0, 17.5]
    draws = nd.Poisson(rates).sample(N, rng=0)
    assert not draws[:, 0].any()
    for rate, column in zip(rates[1:], draws.T[1:], strict=True):
        assert_fits(column, stats.poisson(rate))


def test_the_short_Poisson_inversion_agrees_with_the_long_one():
    both = njit(lambda u, rate: (poisson_short_inversion(u, rate), poisson_inversion(u, rate)))
    for rate in [0.0, -0.0, 5e-324, 1e-300, 1e-12, 0.3, 4.0, 9.999]:
        for u in [0.0, *np.random.default_rng(0).random(300), 1 - 1e-9]:
            (few, enough), (count, accepted) = both(u, rate)
            assert accepted
            assert enough == (count < 18)
            assert few == count or not enough


@pytest.mark.parametrize("p", [0.02, 0.2, 1.0])
def test_many_Geometric_draws_come_from_a_table(p):
    d, size = nd.Geometric(p), 2**17
    assert d._prefers_table(size)
    failures = d.sample(size, rng=nd.default_rng(0))
    assert_array_equal(nd.default_rng(0).geometric(p, size, dtype=np.int32), failures + 1)
    if p < 1:
        assert_fits(failures, stats.geom(p, loc=-1))
    else:
        assert not failures.any()


def test_whole_floats_are_read_exactly_from_their_bits():
    count, small = njit(lambda x: count_of(x)), njit(lambda x: small_integer(x))
    for k in [0, 1, 2**51, 2**52 - 1, 2**52, 2**52 + 1, 2**53 - 1, 2**53]:
        assert count(float(k)) == k
    for k in [-(2**51), -1, 0, 1, 2**51]:
        assert small(float(k)) == k


@pytest.mark.parametrize("count", [1, 3, 1000, 2**32 - 1, 2**32, 2**32 + 1, 3 * 2**62])
def test_offsets_are_those_of_Lemire_on_both_sides_of_32_bits(count):
    """The words lie just past the start of an offset's range, where the rejections are."""
    starts = [-(-(k * count // 50) * 2**64 // count) for k in range(50)]
    for word in [start + step for start in starts for step in (0, 1, 2**33)]:
        offset, rest = divmod(word * count, 2**64)
        assert _attempt(np.uint64(word), np.uint64(count)) == (offset, rest >= 2**64 % count)


@njit
def _attempt(word, count):
    return offset_attempt(word, count)
