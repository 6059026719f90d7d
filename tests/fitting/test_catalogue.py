"""Every univariate family can be fitted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist._core.parametric import Parametric
from numbadist._fit.method import has_method
from numbadist._registry import built_ins
from tests.cases import over_cases
from tests.fitting.checks import assert_is_a_maximum, censor, differenced_covariance, log_likelihood

COUNTS_TO_GIVE = {
    "BetaBinomial": ["total_count"],
    "Binomial": ["total_count"],
    "Empirical": ["values"],
    "Histogram": ["edges"],
    "Hypergeometric": ["bad", "total_count"],
}


def is_real(case):
    return not case.row and case.family is not nd.ComplexNormal


def fixed_for(d, *names):
    """Those named, the counts, and any parameter that picks a second form."""
    first = type(d)._FORMS[0].names
    names = [*names, *COUNTS_TO_GIVE.get(type(d).__name__, [])]
    return {name: value for name, value in d.params.items() if name in names or name not in first}


def test_every_family_has_a_method():
    assert [name for name, cls in built_ins(Parametric).items() if not has_method(cls)] == []


def check(d, x, censoring, fixed):
    fit = type(d).fit(x, censoring=censoring, **fixed)
    assert list(fit.params) == list(d.params)
    assert list(fit.stderr) == [name for name in d.params if name not in fixed]
    assert {name: fit.params[name] for name in fixed} == fixed
    assert_is_a_maximum(fit, x, censoring)
    # Twice the gain over the truth is about χ², with at most four degrees of freedom.
    assert -1e-9 <= fit.log_likelihood - log_likelihood(d, x, censoring) < 10
    for name, error in fit.stderr.items():
        assert not abs(fit.params[name] - d.params[name]) > 4.5 * error
        assert np.isfinite(error) or "standard error" in fit.message
    if np.isfinite(fit.covariance).any() and type(d) is not nd.Laplace:
        assert_allclose(*differenced_covariance(fit, x, censoring), rtol=1e-4, atol=1e-8)
    assert_allclose(np.sqrt(np.diag(fit.covariance)), list(fit.stderr.values()))


@over_cases(is_real)
def test_estimates_and_errors_with_each_parameter_fixed_in_turn(case):
    d = case.typical()
    x = d.sample(600, rng=1)
    for names in [(), *([name] for name in d.params), d.params]:
        check(d, x, None, fixed_for(d, *names))


@over_cases(is_real)
@pytest.mark.parametrize("sides", [(1,), (-1, 1)], ids=["right", "both"])
def test_censored_estimates_and_errors(case, sides):
    d = case.typical()
    check(d, *censor(d, 600, sides), fixed_for(d))


@over_cases()
def test_weights_are_frequencies(case):
    d = case.typical()
    x, fixed = d.sample(400, rng=1), fixed_for(d)
    weights = np.arange(400) % 4
    weighted = case.family.fit(np.where(weights > 0, x, np.nan), weights=weights, **fixed)
    repeated = case.family.fit(np.repeat(x, weights), **fixed)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood, rel=1e-12)
    for name, value in repeated.params.items():
        assert_allclose(weighted.params[name], value, rtol=1e-9)
    assert_allclose(weighted.covariance, repeated.covariance, rtol=1e-4, atol=1e-9)
