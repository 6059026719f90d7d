"""Dirichlet and MultivariateNormal inside @njit."""

import numpy as np
import pytest
from numba import njit, prange
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.fit import assert_fits
from tests.processes import python

LOC, COV = np.array([1.0, -2.0, 0.0]), np.array([[2, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 0.7]])
exhaustive = pytest.mark.exhaustive


@njit
def draws(d, states):
    x = np.empty((states.size, 3))
    for i in range(states.size):
        for j, entry in enumerate(d.sample(states[i])):
            x[i, j] = entry
    return x


@njit
def dirichlet_density(a, x):
    return nd.Dirichlet(a).log_prob(x)


@njit
def normal_density(loc, cov, x):
    return nd.MultivariateNormal(loc, cov).log_prob(x)


@pytest.mark.parametrize("a", [[0.5, 2.0, 3.0], [0.05, 0.5, 30.0]])
def test_dirichlet(a):
    d, states = nd.Dirichlet(a), nd.default_rng(0).states(50_000)
    x = draws(d, states)
    assert_fits(x[:, 0], stats.beta(a[0], a[1] + a[2]))
    assert not np.array_equal(draws(d, states), x)
    for point in np.array([x[0], [0.0, 0.5, 0.5], [0.5, 0.5, 0.5], [np.nan, 0.5, 0.5]]):
        assert_allclose(dirichlet_density(np.array(a), point), d.log_prob(point), rtol=1e-13)
    assert np.isnan(dirichlet_density(np.array([1.0, -1.0, 1.0]), x[0]))
    assert np.isnan(dirichlet_density(np.array(a), np.array([0.5, 0.5])))
    assert np.isnan(draws(nd.Dirichlet([1, 0, 1], validate_args=False), states[:2])).all()


@exhaustive
def test_multivariate_normal():
    d = nd.MultivariateNormal(LOC, COV)
    x, v = draws(d, nd.default_rng(0).states(50_000)), np.array([1.0, -2.0, 3.0])
    assert_fits(x @ v, stats.norm(LOC @ v, np.sqrt(v @ COV @ v)))
    assert normal_density(LOC, COV, x[0]) == pytest.approx(d.log_prob(x[0]), rel=1e-13)
    for bad in (-COV, np.tril(COV), np.eye(2), np.ones((3, 3))):
        assert np.isnan(normal_density(LOC, bad, x[0]))


@exhaustive
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("build", "params"),
    [
        (lambda a: nd.Dirichlet(concentration=a), [[2.0, 3.0, 30.0]]),
        (lambda m, p: nd.MultivariateNormal(m, precision_matrix=p), [LOC, COV]),
        (lambda m, s: nd.MultivariateNormal(loc=m, scale_tril=s), [LOC, np.tril(COV)]),
    ],
)
def test_every_member_equals_that_of_arrays(build, params, dtype):
    def members(d, x):
        return d.mean, d.variance, d.stddev, d.mode, d.entropy(), d.prob(x), d.log_prob(x)

    params = [np.array(p, dtype, order="F") for p in params]
    d, compiled_build, compiled_members = build(*params), njit(build), njit(members)
    x, states = d.sample(), nd.default_rng(0).states(1)

    @njit
    def inside(params, x, states):
        d = compiled_build(*params)
        return d.sample(states[0]), compiled_members(d, x)

    drawn, results = inside(tuple(params), x, states)
    assert drawn.dtype == dtype
    assert np.isfinite(d.log_prob(drawn))
    for result, expected in zip(results, members(d, x), strict=True):
        assert_allclose(result, expected, rtol=100 * np.finfo(dtype).eps)


@exhaustive
def test_prange_and_a_captured_distribution():
    captured = nd.MultivariateNormal(LOC, COV)

    def mix(a, states):
        x = np.empty(states.size)
        for i in prange(states.size):
            x[i] = nd.Dirichlet(a[i]).sample(states[i])[0] + captured.sample(states[i])[1]
        return x

    a = np.arange(1, 301).reshape(100, 3)
    results = [njit(mix, parallel=p)(a, nd.default_rng(0).states(100)) for p in (False, True)]
    assert_array_equal(*results)


@exhaustive
def test_a_cached_function_loads_in_a_new_process(tmp_path):
    script = tmp_path / "cached.py"
    script.write_text(
        "import numba, numpy as np, numbadist as nd\n"
        "@numba.njit(cache=True)\n"
        "def f(d, x): return d.log_prob(x) + nd.Dirichlet(x).entropy()\n"
        "print(f(nd.Dirichlet([2.0, 3.0]), np.array([0.5, 0.5])), len(f.stats.cache_hits))\n"
    )
    first, second = (python(script).split() for _ in range(2))
    assert (first[1], second) == ("0", [first[0], "1"])


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (lambda a: nd.Dirichlet(a).mean, 1.0, "concentration must be a 1-D array"),
        (lambda a: nd.MultivariateNormal(a, a).mean, LOC, "covariance_matrix must be a 2-D array"),
        (lambda a: nd.LogisticNormal(a).mean, LOC, "compiled code has no LogisticNormal"),
        (lambda d: d.entropy(), nd.ExpRelaxedCategorical(1, [1, 1]), "has no entropy in compiled"),
        (lambda d: d.cdf(LOC), nd.Dirichlet([1, 1]), "Dirichlet has no cdf in compiled code"),
        (lambda d: d.grad_log_prob(COV), nd.Dirichlet([1, 1]), "takes a 1-D real array, got"),
        (lambda d: d.log_prob(0.5), nd.Dirichlet([1, 1]), "takes a 1-D real array"),
        (lambda d: d.sample(0), nd.Dirichlet([1, 1]), "takes one stream"),
        (lambda d: d.mean, nd.Dirichlet([[1, 1]]), "has batch shape"),
    ],
)
def test_misuse_names_its_cause(function, argument, message):
    with pytest.raises(TypingError, match=message):
        njit(function)(argument)
