"""Gradients that are far smaller than their terms: at tiny means, and near even odds.

Unlike in test_gradients.py, nothing is allowed for what a change in the arguments would do.
"""

import itertools

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose

import numbadist as nd
from tests.exact import counts, elementary, vectors

exhaustive = pytest.mark.exhaustive


def slope(function, params, name):
    with mp.workdps(150):
        exact = {k: v if isinstance(v, int) else mpf(v) for k, v in params.items()}
        step = exact[name] * mpf(10) ** -30
        ahead, behind = (function(exact | {name: exact[name] + h}) for h in (step, -step))
        return float((ahead - behind) / (2 * step))


def assert_gradients(family, params, values, entropy_over=None):
    """The exact tails and entropy are plain sums of the exact masses."""
    d, law = family(**params), getattr(counts, family.__name__)

    def log_masses(params, support):
        return [law(**params).log_mass(mpf(k)) for k in support]

    def cdf(params, k):
        return mp.fsum(map(mp.exp, log_masses(params, range(k + 1))))

    functions = {
        "grad_log_prob": lambda params, k: log_masses(params, [k])[0],
        "grad_log_cdf": lambda params, k: mp.log(cdf(params, k)),
        "grad_log_sf": lambda params, k: mp.log(1 - cdf(params, k)),
    }
    for (method, function), k in itertools.product(functions.items(), values):
        for name, got in getattr(d, method)(k).items():
            want = slope(lambda params: function(params, k), params, name)  # noqa: B023
            assert_allclose(got, want, rtol=1e-11, err_msg=f"{method}({k}) in {name} at {params}")

    def entropy(params):
        return -mp.fsum(mp.exp(term) * term for term in log_masses(params, entropy_over))

    for name, got in d.grad_entropy().items() if entropy_over else ():
        want = slope(entropy, params, name)
        assert_allclose(got, want, rtol=1e-11, err_msg=f"the entropy in {name} at {params}")


@exhaustive
@pytest.mark.parametrize("mean", [1e-18, 1e-9, 1e-5, 1e-2, 1e4, 1e15])
def test_NegativeBinomial2(mean):
    for r in (3e-4, 0.3, 2.0, 50.0, 1e10):
        if mean < 1 or r < 1:
            params = {"loc": mean, "concentration": r}
            support = range(20) if mean < 1e-3 else None
            assert_gradients(nd.NegativeBinomial2, params, range(3), support)


@exhaustive
def test_NegativeBinomial2_where_the_square_of_the_mean_underflows():
    got = nd.NegativeBinomial2(1e-200, 2.0).grad_log_sf(0)["concentration"]
    assert_allclose(got, 1e-200 / 8, rtol=1e-14)  # mean/(2r²)


@exhaustive
@pytest.mark.parametrize("n", [1, 2, 7, 300])
def test_Binomial_entropy_near_even_odds(n):
    odds = [{"logits": y} for y in (-1e-9, 1e-6, 0.01, -0.25, 0.26)]
    for given in (*odds, {"probs": 0.5 + 1e-9}, {"probs": 0.45}):
        assert_gradients(nd.Binomial, {"total_count": n} | given, [], range(n + 1))


@exhaustive
@pytest.mark.parametrize(("n", "logit"), [(3999, 1e-9), (4001, 1e-9), (4000, 0.26), (5090, -1.0)])
def test_Binomial_entropy_where_the_series_takes_over(n, logit):
    mean = int(n / (1 + np.exp(-logit)))
    params = {"total_count": n, "logits": logit}
    assert_gradients(nd.Binomial, params, [], range(mean - 400, mean + 401))


@exhaustive
@pytest.mark.parametrize(
    ("family", "params"),
    [
        (nd.NegativeBinomial, {"total_count": 1900.0, "probs": 0.5}),
        (nd.NegativeBinomial, {"total_count": 2100.0, "probs": 0.5}),
        (nd.NegativeBinomial2, {"loc": 1100.0, "concentration": 1e12}),
    ],
)
def test_NegativeBinomial_entropy_where_the_series_takes_over(family, params):
    low, high = (int(f(1e-30)) for f in (family(**params).icdf, family(**params).isf))
    assert_gradients(family, params, [], range(low, high))


@pytest.mark.parametrize("rate", [999.0, 1001.0])
def test_Poisson_entropy_where_the_series_takes_over(rate):
    def entropy(params):
        rate = params["rate"]
        logs = [k * mp.log(rate) - rate - mp.loggamma(k + 1) for k in range(600, 1450)]
        return -mp.fsum(mp.exp(term) * term for term in logs)

    want = slope(entropy, {"rate": rate}, "rate")
    assert_allclose(nd.Poisson(rate).grad_entropy()["rate"], want, rtol=1e-11)


@exhaustive
@pytest.mark.parametrize(("a", "b"), [(1e-9, 1e-4), (1e-18, 1e-8), (0.4, 1e-12), (1e-9, 50.0)])
def test_BetaBinomial(a, b):
    params = {"concentration1": a, "concentration0": b, "total_count": 5}
    assert_gradients(nd.BetaBinomial, params, [0, 1, 4], range(6))


@exhaustive
def test_Geometric_near_even_odds():
    assert_allclose(nd.Geometric(logits=1e-9).grad_log_prob(1)["logits"], -5e-10, rtol=1e-14)
    want = slope(lambda q: mp.log(q["p"] * (1 - q["p"])), {"p": 0.5 + 1e-9}, "p")
    assert_allclose(nd.Geometric(0.5 + 1e-9).grad_log_prob(1)["probs"], want, rtol=1e-14)


def slopes(function, row):
    params = dict(enumerate(row))
    return [slope(lambda params: function(list(params.values())), params, i) for i in params]


@pytest.mark.parametrize("family", [nd.Categorical, nd.OneHotCategorical])
def test_the_entropy_of_nearly_even_categories(family):
    row = [1e-9, -2e-9, 5e-9]
    want = slopes(lambda logits: elementary.Categorical(logits=logits).entropy(), row)
    assert_allclose(family(logits=row).grad_entropy()["logits"], want, rtol=1e-13)


@pytest.mark.parametrize("row", [[2.0, 1e-12, 3e-12], [1e-6, 1e-15, 2e-16]])
def test_DirichletMultinomial_with_one_likely_category(row):
    d, counts = nd.DirichletMultinomial(row, 3), [x for x in np.ndindex(4, 4, 4) if sum(x) == 3]

    def log_prob(a, x):
        return vectors.DirichletMultinomial(a, 3).log_prob(list(map(mpf, x)))

    def entropy(a):
        return -mp.fsum(mp.exp(log_prob(a, x)) * log_prob(a, x) for x in counts)

    for x in ([3, 0, 0], [2, 1, 0]):
        want = slopes(lambda a: log_prob(a, x), row)  # noqa: B023
        assert_allclose(d.grad_log_prob(x)["concentration"], want, rtol=1e-11)
    assert_allclose(d.grad_entropy()["concentration"], slopes(entropy, row), rtol=1e-11)
