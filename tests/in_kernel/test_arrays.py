"""Univariate laws on arrays inside `@njit`, held to the methods that Python calls."""

import gc
import re

import numba
import numpy as np
import pytest
from numba import njit, prange
from numba.core.runtime import _nrt_python, rtsys
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.defined.examples import Lindley
from tests.processes import python

RNG = np.random.default_rng(0)


def assert_same(got, want, rtol=1e-13):
    """Values, shapes and dtypes agree, and a named tuple stands for a dict."""
    if isinstance(want, dict):
        assert got._fields == tuple(want)
        want = tuple(want.values())
    if isinstance(want, tuple):
        for part, expected in zip(got, want, strict=True):
            assert_same(part, expected, rtol)
        return
    assert np.shape(got) == np.shape(want)
    assert not np.ndim(got) or got.dtype == want.dtype
    assert_allclose(got, want, rtol=rtol)


def agrees(function, *arguments, rtol=1e-13):
    assert_same(function(*arguments), function.py_func(*arguments), rtol)


@njit
def normal(loc, scale, x, weights):
    d = nd.Normal(loc, scale)
    return d.log_prob(x), d.log_likelihood_and_grad(x, weights=weights)


@pytest.mark.parametrize(
    "shapes",
    [
        [(7, 1, 90), (5, 1), (7, 5, 90), (90,)],
        [(300, 2, 3), (1, 3), (300, 1, 1), (1,)],
        [(1, 1, 1), (2, 600), (1, 2, 600), (600,)],
        [(2, 1, 1), (1, 1), (2, 3, 0), (1,)],
    ],
)
def test_shapes_broadcast_at_any_strides_and_dtypes(shapes):
    def spaced(shape, dtype):
        return RNG.uniform(1, 4, (*shape, 2)).astype(dtype)[::-1, ..., 0]

    loc, scale, x, weights = map(spaced, shapes, ("f8", "f4", "f8", "i2"))
    # One type serves all the shapes, though some of them happen to be contiguous.
    kinds = tuple(numba.typeof(a).copy(layout="A") for a in (loc, scale, x, weights))
    got = normal.compile(kinds)(loc, scale, x, weights)
    assert_same(got, normal.py_func(loc, scale, x, weights), 1e-11)


@njit
def gamma(a, rate, x, states):
    d, one = nd.Gamma(a, rate), nd.Gamma(2, rate)
    each = np.array([d[i].sample(states[1]) for i in range(d.batch_shape[0])])
    values = d.prob(x), d.grad_log_prob(x), d.mean, d.concentration, one.log_likelihood(x)
    return values, d.sample(states[0]), each


def test_a_batch_of_float32_with_invalid_entries_and_a_second_pass():
    a, x = RNG.uniform(0.2, 30, (2, 300)).astype(np.float32)
    a[3], x[4:8], rate = -1, [0, -1, np.nan, 1e-42], np.float32(1.5)
    states = nd.default_rng(0).states(1).repeat(2)
    values, drawn, each = gamma(a, rate, x, states)
    d, one = nd.Gamma(a, rate, validate_args=False), nd.Gamma(2, rate)
    want = d.prob(x), d.grad_log_prob(x), d.mean, a, one.log_likelihood(x)
    assert_same(values, want, 1e-6)
    assert_array_equal(drawn, each, strict=True)
    assert np.isnan(drawn).tolist() == [i == 3 for i in range(300)]
    assert states[0] == states[1] != nd.default_rng(0).states(1)[0]


def test_a_batch_may_be_passed_in_captured_and_indexed():
    d = nd.Binomial(np.array([3, 10, 50], np.uint8), logits=[[0.5], [-1.0]])

    @njit
    def members(given, i, j):
        return given[i, j].total_count, d[i][j].logits, given[i].log_likelihood_and_grad(2)

    for i, j in (0, 0), (-1, 1), (1, -3), (0, 2):
        row = nd.Binomial([3, 10, 50], logits=d.params["logits"][i])
        want = row.total_count[j], row.logits[0], row.log_likelihood_and_grad(2)
        assert_same(members(d, i, j), want)
    for i, j in (2, 0), (-3, 0), (0, 3):
        with pytest.raises(IndexError, match="Binomial: the index is out of bounds"):
            members(d, i, j)


@njit
def lindley(rate, x):
    return Lindley(rate).log_likelihood_and_grad(x, None)


def test_a_family_of_ones_own_and_shapes_that_do_not_fit():
    agrees(lindley, np.array([0.5, 2.0, 3.0]), RNG.exponential(size=(200, 3)), rtol=1e-12)
    code = lindley.inspect_llvm(lindley.signatures[0])
    assert re.search(r"llvm\.fmuladd\.v\d+f64", code), "its logarithms are not in vectors"
    with pytest.raises(ValueError, match="log_likelihood_and_grad: the shapes of the parameters"):
        lindley(np.ones(3), np.ones((3, 2)))
    with pytest.raises(ValueError, match="Normal: the shapes of the parameters do not broadcast"):
        njit(lambda x: nd.Normal(x, x[1:]).batch_shape)(np.ones(3))


def test_the_gradients_of_tails_and_other_kinds_of_value():
    @njit
    def results(x, flags):
        d, z = nd.Logistic(1.0, 2.0), nd.ComplexNormal(1j, 2.0)
        tails = d.grad_log_cdf(x[0]), d.grad_log_sf(x[0]), d.grad_log_sf(x), d.isf(x)
        exact = nd.DiscreteUniform(2**62, 2**62 + 4).cdf(flags + 2**62)
        return tails, nd.Bernoulli(0.2).log_prob(flags), z.log_likelihood_and_grad(x), exact

    agrees(results, np.array([0.3, -800.0, 900.0, np.inf]), np.array([True, False]))


@njit
def categorical(weights, x, counted):
    d = nd.Categorical(weights)
    return d.probs, d.mode, d.grad_log_sf(x), d.log_likelihood_and_grad(x, counted)


def test_categorical_gradients():
    weights = np.array([[1.0, 0.0, 3.0, 2.0], [5.0, 1.0, 1.0, 1e-9]])
    x, counted = np.array([[0.0, 2], [3, 1], [2, 2], [1, 4], [np.nan, 0.5]]), np.ones((5, 1))
    agrees(categorical, weights, x[:3], counted[:3])
    agrees(categorical, weights, x, counted)
    agrees(categorical, weights, x, counted * [[2], [0.5], [1], [0], [0]])

    @njit
    def single(logits, k):
        d = nd.Categorical(logits=logits)
        return d.grad_log_prob(k[0]), d.log_likelihood_and_grad(k), d.log_prob(k)

    agrees(single, np.arange(6)[::2], np.array([1, 2, 2, 0]))


def scanned(weights, uniforms):
    return np.searchsorted(np.cumsum(weights), uniforms * weights.sum(), side="right")


@njit
def uniforms(state):
    return np.array([nd.Uniform(0, 1).sample(state) for _ in range(3000)])


def test_draws_from_a_long_row_are_those_of_a_scan():
    weights = RNG.integers(0, 4, 500).astype(float)
    weights[[0, -1]] = 0
    captured = nd.Categorical(weights)

    @njit
    def draws(given, rows, states):
        out, built, batch = (
            np.empty((4, 3000), np.int64),
            nd.Categorical(rows[1]),
            nd.Categorical(rows),
        )
        for i in range(3000):
            out[0, i], out[1, i] = built.sample(states[0]), given.sample(states[1])
            out[2, i], out[3, i] = captured.sample(states[2]), batch[1].sample(states[3])
        return out, batch[0].sample(states[0]), built.sample(np.zeros_like(states)[0])

    states = nd.default_rng(0).states(1).repeat(4)
    want = scanned(weights, uniforms(states.copy()[0]))
    out, invalid, stuck = draws(captured, np.array([-weights, weights]), states)
    assert_array_equal(out, [want] * 4)
    assert (invalid, stuck) == (np.iinfo(np.int64).min, 1 + np.flatnonzero(weights[1:])[0])


def test_a_draw_from_a_long_row_does_not_read_it_again():
    @njit
    def draws(weights, states):
        d = nd.Categorical(weights)
        last = max([d.sample(states[0]) for _ in range(2000)])
        weights[:] = 0.0  # a scan would now find nothing
        return last, min([d.sample(states[0]) for _ in range(2000)])

    assert draws(np.ones(100), nd.default_rng(0).states(1)) == (99, 0)


def test_threads_share_a_long_row_and_a_captured_one_stays_alive():
    weights = RNG.integers(0, 4, 200_000).astype(float)  # Numba only points to so large a constant
    captured = nd.Categorical(weights)

    @njit(parallel=True)
    def draws(weights, first, second):
        d, out = nd.Categorical(weights), np.empty((2, first.size), np.int64)
        for i in prange(first.size):
            out[0, i], out[1, i] = d.sample(first[i]), captured.sample(second[i])
        return out

    states = nd.default_rng(0).states(40)
    want = scanned(weights, np.array([uniforms(state)[0] for state in states.copy()]))
    draws(weights, states.copy(), states.copy())
    gc.collect()
    litter = [np.full(weights.size + 2, -1.0) for _ in range(4)]
    assert_array_equal(draws(weights, states.copy(), states.copy()), [want] * 2)
    del litter


def test_laws_of_one_family_unify():
    @njit
    def chosen(which, whole, single):
        if which == 0:
            d, batch, row = nd.Normal(1, 3), nd.Normal(whole, 1), nd.Categorical(whole)
        elif which == 1:
            d, batch, row = nd.Normal(single[0], 2), nd.Normal(single, 2), nd.Categorical(single)
        else:
            double = np.array([0.1, 0.7])
            d, batch, row = nd.Normal(0.1, 2.5), nd.Normal(double, 0.1), nd.Categorical(double)
        return d.loc, d.stddev, batch.loc, batch[1].scale, row.prob(1)

    whole, single = np.array([1, 2, 5]), np.array([0.5, 1.5], np.float32)
    assert_same(chosen(0, whole, single), (1, 3, whole * 1.0, 1, 0.25))
    assert_same(chosen(1, whole, single), (0.5, 2, single.astype(float), 2, 0.75))
    assert_same(chosen(2, whole, single), (0.1, 2.5, np.array([0.1, 0.7]), 0.1, 0.875))


def live_allocations():
    stats = rtsys.get_allocation_stats()
    return stats.mi_alloc - stats.mi_free


def test_every_array_is_freed():
    @njit
    def work(given, rows):
        built = nd.Categorical(rows)[1]
        return built.log_likelihood_and_grad(np.arange(3))[1].probs[0] + given.mean

    arguments = nd.Categorical(np.ones(50)), np.ones((2, 50), np.int32)
    work(*arguments)
    was_counting = _nrt_python.memsys_stats_enabled()
    _nrt_python.memsys_enable_stats()
    try:
        before, made = live_allocations(), rtsys.get_allocation_stats().mi_alloc
        work(*arguments)
        assert (live_allocations(), rtsys.get_allocation_stats().mi_alloc > made) == (before, True)
    finally:
        if not was_counting:
            _nrt_python.memsys_disable_stats()


@pytest.mark.exhaustive
def test_a_cached_function_of_a_batch(tmp_path):
    script = tmp_path / "cached.py"
    script.write_text(
        "import numba, numbadist as nd\n"
        "@numba.njit(cache=True)\n"
        "def f(d): return d.log_likelihood_and_grad(3.0)\n"
        "print(f(nd.Normal([1.0, 2.0]))[1].loc[0], len(f.stats.cache_hits))\n"
    )
    assert [python(script).split() for _ in range(2)] == [["2.0", "0"], ["2.0", "1"]]
