"""Confidence intervals and tests of fit, against their definitions and by simulation."""

import io
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import numbadist as nd

exhaustive = pytest.mark.exhaustive
GEV = nd.GeneralizedExtremeValue
X = nd.Gamma(2.5, 4.0).sample(30, rng=0)
DROP = stats.chi2.ppf(0.95, 1) / 2


def level(d):
    return d.isf(0.01)


def test_the_profile_of_a_parameter_ends_where_a_refit_has_fallen_far_enough():
    scheme = {"censoring": X > 1, "truncation": (0.02, None)}
    fit = nd.Gamma.fit(X, **scheme)
    low, high = fit.confidence_interval("rate")
    assert low < fit.params["rate"] < high
    falls = [
        fit.log_likelihood - nd.Gamma.fit(X, rate=r, **scheme).log_likelihood for r in (low, high)
    ]
    assert_allclose(falls, DROP, rtol=1e-6)


def test_the_profile_of_a_function():
    fit = nd.Gamma.fit(X)

    def best_with(quantile):
        def loss(a):
            return -stats.gamma.logpdf(X, a, scale=quantile / stats.gamma.isf(0.01, a)).sum()

        return -optimize.minimize_scalar(loss, bounds=(0.1, 50), options={"xatol": 1e-9}).fun

    falls = [fit.log_likelihood - best_with(end) for end in fit.confidence_interval(level, 0.9)]
    assert_allclose(falls, stats.chi2.ppf(0.9, 1) / 2, rtol=1e-6)


def test_the_profile_of_each_coefficient():
    """With a known scale, the normal likelihood is a parabola."""
    fit = nd.Normal.fit(X, loc=nd.Linear(1990 + np.arange(30)), scale=0.4)
    wald = fit.confidence_interval("loc", method="wald")
    assert_allclose(fit.confidence_interval("loc"), wald, rtol=1e-5)


def test_a_profile_that_reaches_an_end_of_the_range():
    assert nd.Poisson.fit(np.zeros(10)).confidence_interval("rate") == pytest.approx((0, DROP / 10))
    x = nd.StudentT(8.0).icdf((np.arange(100) + 0.5) / 100)
    assert nd.StudentT.fit(x).confidence_interval("df")[1] == np.inf


def test_the_delta_method():
    fit, z = nd.Normal.fit(X), stats.norm.isf(0.01)
    error = X.std() * np.sqrt((1 + z**2 / 2) / 30)
    expected = stats.norm.interval(0.95, X.mean() + z * X.std(), error)
    assert_allclose(fit.confidence_interval(level, method="wald"), expected, rtol=1e-6)


def test_the_bootstrap_comes_near_an_exact_interval():
    """Twice the rate times the sum of n exponential values is χ², with 2n degrees of freedom."""
    fit = nd.Exponential.fit(X[:10])
    found = fit.confidence_interval("rate", 0.9, method="bootstrap", resamples=40_000, rng=0)
    assert_allclose(found, np.divide(stats.chi2.interval(0.9, 20), 2 * X[:10].sum()), rtol=0.02)


def test_a_bootstrap_obeys_its_seed_or_the_default_generator():
    def interval(rng=None):
        return nd.Gamma.fit(X).confidence_interval(
            "rate", method="bootstrap", resamples=50, rng=rng
        )

    assert interval(1) == interval(1) != interval(np.random.default_rng(1))
    found = [nd.random.seed(5) or interval() for _ in range(2)]
    assert found[0] == found[1] != interval()


@pytest.mark.parametrize("method", ["profile", "wald"])
def test_the_intervals_of_a_batch_and_of_an_array(method):
    x, levels = X.reshape(15, 2), np.array([0.5, 0.1, 0.01])
    found = nd.Gamma.fit(x, axis=0).confidence_interval(
        lambda d: d.isf(levels[:, None]), method=method
    )
    for i, column in enumerate(x.T):
        alone = nd.Gamma.fit(column).confidence_interval(lambda d: d.isf(levels), method=method)
        assert_allclose(np.array(found)[..., i], alone, rtol=1e-5)


def coverage(x, truth, method, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*did not converge")
        fit = GEV.fit(x, axis=0)
    low, high = fit.confidence_interval(level, method=method, **options)
    assert np.isnan(low).mean() < 0.02
    return ((low <= truth) & (truth <= high))[~np.isnan(low)].mean()


@exhaustive
def test_coverage_of_a_hundred_year_level():
    d = GEV(10.0, 2.0, 0.1)
    x = d.sample((50, 2000), rng=0)
    assert 0.93 < coverage(x, level(d), "profile") < 0.96  # the standard error is 0.005
    assert coverage(x, level(d), "wald") < 0.92
    assert 0.91 < coverage(x[:, :300], level(d), "bootstrap", resamples=399, rng=1) < 0.98


def test_the_statistics_of_fit_are_the_classical_ones():
    fit = nd.Normal.fit(X)
    law = stats.norm(X.mean(), X.std())
    u, odd = law.cdf(np.sort(X)), 2 * np.arange(30) + 1
    expected = {
        "ks": stats.kstest(X, law.cdf).statistic,
        "cvm": stats.cramervonmises(X, law.cdf).statistic,
        "ad": -30 - odd @ np.log(u * (1 - u[::-1])) / 30,
    }
    for name, value in expected.items():
        assert fit.goodness_of_fit(name, resamples=1, rng=0).statistic == pytest.approx(value)


def test_a_wrong_law_is_rejected():
    x = nd.Gamma(1.0, 1.0).sample(200, rng=0)
    assert nd.Normal.fit(x).goodness_of_fit(resamples=199, rng=0).pvalue == 1 / 200
    counts = np.floor(5 * x)
    assert nd.Poisson.fit(counts).goodness_of_fit("ks", resamples=199, rng=0).pvalue == 1 / 200


def observed(scheme, d, shape):
    x, other = d.sample(shape, rng=0), d.sample(shape, rng=1)
    if scheme == "censored":
        return {"x": np.minimum(x, 1.5 * other), "censoring": x > 1.5 * other}
    if scheme == "truncated":
        return {"x": nd.Truncated(d, other / 2).sample(rng=2), "truncation": (other / 2, None)}
    return {"x": np.floor(x), "upper": np.floor(x) + 1} if scheme == "binned" else {"x": x}


@exhaustive
@pytest.mark.parametrize("scheme", ["plain", "censored", "truncated", "binned"])
def test_p_values_are_uniform_under_the_true_law(scheme):
    fit = nd.Weibull.fit(**observed(scheme, nd.Weibull(3.0, 1.7), (60, 150)), axis=0)
    p = fit.goodness_of_fit(resamples=99, rng=3).pvalue
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_a_fit_that_did_not_converge_has_no_inference():
    with pytest.warns(RuntimeWarning, match="did not converge"):
        fit = nd.StudentT.fit(np.linspace(0, 1, 20))
    for method in "profile", "wald", "bootstrap":
        assert np.isnan(fit.confidence_interval("loc", method=method)).all()
    assert np.isnan(fit.goodness_of_fit()).all()
    assert "NOT converged" in fit.summary()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_bootstrap_shows_progress_only_on_a_terminal(is_terminal, monkeypatch):
    seconds, screen = iter(range(10**6)), io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("tqdm.std.time", lambda: next(seconds))
    monkeypatch.setattr(sys, "stderr", screen)
    nd.Normal.fit(X).goodness_of_fit(resamples=20, rng=0)
    assert ("bootstrap: 100%" in screen.getvalue()) == is_terminal


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda fit: fit.confidence_interval("mu"), r"estimated parameters \(loc, scale\)"),
        (lambda fit: fit.confidence_interval("loc", 95), "confidence must be between 0 and 1"),
        (lambda fit: fit.confidence_interval("loc", method="bca"), "method must be"),
        (lambda fit: fit.goodness_of_fit("chi2"), "statistic must be"),
        (lambda fit: fit.goodness_of_fit(resamples=0), "resamples must be at least 1"),
        (lambda fit: fit.goodness_of_fit(), "weights must be whole numbers for a bootstrap"),
    ],
)
def test_inference_that_cannot_be(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt(nd.Normal.fit(X, weights=X))
