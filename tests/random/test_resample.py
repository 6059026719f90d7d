"""`Generator.resample`."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._samplers.resampling import pick_by_strata
from tests.faults import hostile

METHODS = "systematic", "stratified", "residual", "multinomial"
over_methods = pytest.mark.parametrize("method", METHODS)
WEIGHTS = np.array([0, 0, 5, 1, 0, 11, 2, 0, 0, 4, 0])


def picks(weights, size=None, **options):
    return nd.default_rng(0).resample(weights, size, **options)


def variances(method, expected):
    """Those of the counts, which tell the methods apart."""
    size, fraction = round(expected.sum()), expected % 1
    if method == "systematic":
        return fraction * (1 - fraction)
    if method == "stratified":
        edges = np.r_[0, expected.cumsum()][:, None] - np.arange(size)
        chances = np.diff(edges.clip(0, 1), axis=0)
        return (chances * (1 - chances)).sum(1)
    means = fraction if method == "residual" else expected
    return means * (1 - means / means.sum())


@over_methods
def test_counts_have_the_mean_and_the_variance_of_the_method(method):
    rng, expected, repeats = nd.default_rng(0), 7 * WEIGHTS / WEIGHTS.sum(), 4000
    drawn = np.array([rng.resample(WEIGHTS, 7, method=method) for _ in range(repeats)])
    counts, variance = (drawn[..., None] == np.arange(11)).sum(1), variances(method, expected)
    assert (abs(counts.mean(0) - expected) <= 4 * np.sqrt(variance / repeats)).all()
    assert_allclose(counts.var(0), variance, rtol=0.12)
    assert (np.diff(drawn) >= 0).all() == (method != "multinomial")


@njit
def uniforms(state, count):
    return np.array([state.random() for _ in range(count)])


@njit
def by_strata(weights, offset, out):
    pick_by_strata(weights, (offset,), out)


@pytest.mark.parametrize("size", [1, 300, 5000])
@pytest.mark.parametrize("method", ["systematic", "stratified", "multinomial"])
def test_indices_are_those_of_a_search(method, size):
    weights = np.random.default_rng(0).exponential(size=1000) ** 3
    u = uniforms(nd.default_rng(0).states(1)[0], 1 if method == "systematic" else size)
    levels = u if method == "multinomial" else (np.arange(size) + u) / size
    expected = np.searchsorted(weights.cumsum(), levels * weights.sum(), side="right")
    assert_array_equal(picks(weights, size, method=method), expected)


@pytest.mark.parametrize("offset", [0.0, 1 - 2.0**-53])
def test_no_offset_and_no_rounding_picks_a_weight_of_zero(offset):
    rng = np.random.default_rng(0)
    for size in range(1, 200):
        weights, out = np.r_[0, rng.integers(0, 2, 20) * 0.1, 0.1, 0, 0], np.full(size, -1)
        by_strata(weights, offset, out)
        assert weights[out].all()


@pytest.mark.parametrize("method", METHODS[:3])
def test_equal_weights_keep_every_particle(method):
    for n in (1, 49, 98, 1003):
        assert_array_equal(picks(np.full(n, 0.1), method=method), np.arange(n))


@over_methods
def test_scale_dtype_and_layout_change_nothing(method):
    expected = picks(WEIGHTS, 40, method=method)
    for weights in (
        WEIGHTS.tolist(),
        WEIGHTS * 2.0**1020,  # the sum overflows
        WEIGHTS * 2.0**-1074,
        WEIGHTS.astype(np.float16),
        WEIGHTS.astype(">f8"),
        WEIGHTS.astype(np.uint8),
        np.repeat(WEIGHTS[::-1] * 1.0, 2)[::-2],
    ):
        assert_array_equal(picks(weights, 40, method=method), expected)
    with np.errstate(divide="ignore"):
        logs = np.log(WEIGHTS)
    for shift in (-1e5, 1e5):
        assert_array_equal(picks(logs + shift, 40, method=method, log=True), expected)
    assert_array_equal(picks([False, True], method=method), [1, 1])
    assert picks(WEIGHTS, 0, method=method).shape == (0,)


@over_methods
def test_bad_input_changes_nothing(method):
    rng = nd.default_rng(0)
    for arguments, options, error, message in [
        (([1.0, -1.0],), {}, ValueError, "at least 0, got weights=-1.0 at index 1"),
        (([1.0, np.nan],), {}, ValueError, "nan at index 1"),
        (([np.inf, 1.0],), {}, ValueError, "finite"),
        (([0.0, 0.0],), {}, ValueError, "must be positive"),
        (([-np.inf],), {"log": True}, ValueError, "must be positive"),
        (([0.0, np.inf],), {"log": True}, ValueError, "below inf"),
        (([0.0, np.nan],), {"log": True}, ValueError, "nan at index 1"),
        (([],), {}, ValueError, "vector"),
        (([[1.0]],), {}, ValueError, "vector"),
        (([1j],), {}, TypeError, "real"),
        ((np.ma.array([1.0], mask=True),), {}, TypeError, "mask"),
        (([1.0], -1), {}, ValueError, "size"),
        (([1.0], 2.0), {}, TypeError, "size"),
        (([1.0], 2**62), {}, (ValueError, MemoryError), None),
        (([1.0],), {"method": "best"}, ValueError, "systematic"),
        (([1.0],), {"log": "no"}, TypeError, "log"),
    ]:
        with hostile.unchanged(rng), pytest.raises(error, match=message):
            rng.resample(*arguments, **{"method": method} | options)
