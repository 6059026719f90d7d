"""What `fit` takes, what it refuses, and what it returns."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal

import numbadist as nd

FIXTURES = Path(__file__).parents[1] / "fixtures"
X = [1.0, 2.0, 4.0]
SHARES = [[0.2, 0.8], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("family", "x", "options", "cause"),
    [
        (nd.Normal, [], {}, "x is empty"),
        (nd.Normal, 1.0, {}, r"shape \(rows,\), got \(\)"),
        (nd.Normal, [X, X], {}, r"shape \(rows,\), got \(2, 3\)"),
        (nd.Normal, [2, 2], {}, "constant"),
        (nd.Normal, [2, 2], {"loc": 2}, "constant"),
        (nd.Weibull, [2, 3, 2], {"weights": [1, 0, 1]}, "constant"),
        (nd.Exponential, [0, 0], {}, "constant"),
        (nd.Zipf, [1, 1], {}, "constant"),
        (nd.Normal, [1, 5, np.nan], {"weights": [1, 0, 1]}, "NaN, got nan at index 2"),
        (nd.Normal, [1, -np.inf], {}, "finite, got -inf at index 1"),
        (nd.Gamma, [1, -2], {}, "outside the support.*positive, got -2.0 at index 1"),
        (nd.Beta, [0.5, 1], {}, "edge.*between 0 and 1, got 1.0"),
        (nd.Poisson, [1, 2.5], {}, "outside the support.*integer, got 2.5"),
        (nd.DiscreteUniform, [1, 7, 3], {"high": 5}, "outside the support.*7 at index 1"),
        (nd.Uniform, X, {"low": 5}, "outside the support"),
        (nd.Normal, X, {"weights": [1, -1, 1]}, "weights must be.*-1 at index 1"),
        (nd.Normal, X, {"weights": [1, np.nan, 1]}, "weights must be finite"),
        (nd.Normal, X, {"weights": [0, 0, 0]}, "weights are all 0"),
        (nd.Normal, X, {"weights": [1e308] * 3}, "weights overflow"),
        (nd.Normal, X, {"weights": [1, 1]}, r"weights has shape \(2,\), but x has 3 rows"),
        (nd.Normal, X, {"censoring": [0, 0, 2]}, "censoring must be.*2 at index 2"),
        (nd.Normal, X, {"censoring": [0]}, "censoring has shape"),
        (nd.Normal, X, {"censoring": [1, 1, 1]}, "every row is right-censored"),
        (nd.Weibull, X, {"censoring": -1}, "every row is left-censored"),
        (nd.Gamma, [1, 2, 0], {"censoring": [0, 0, -1]}, "censored to values outside.*index 2"),
        (nd.Gamma, [0, 0], {"censoring": 1}, "whole of the support"),
        (nd.Dirichlet, SHARES, {"censoring": [0, 1]}, "takes no censoring"),
        (nd.Normal, X, {"scale": -1}, "scale must be positive"),
        (nd.Normal, X, {"loc": [0, 1]}, "loc must have shape"),
        (nd.Uniform, X, {"low": 5, "high": 0}, "low must be less than high"),
        (nd.Binomial, X, {}, "needs total_count to be given"),
        (nd.Hypergeometric, X, {"total_count": 5}, "needs all but one of good, bad"),
        (nd.Categorical, [0, 1e12], {}, "category's index"),
        (nd.Dirichlet, X, {}, r"shape \(rows, size\)"),
        (nd.Dirichlet, [*SHARES, [0.5, 0.6]], {}, r"sum to 1, got \[0.5, 0.6\] at index 2"),
        (nd.Dirichlet, [SHARES[0]] * 2, {}, "constant"),
        (nd.MultivariateNormal, [[1, 3], [2, 3], [4, 3]], {}, "column 1 of x is constant"),
        (nd.MultivariateNormal, [[1, 2], [2, 4], [4, 8]], {}, "singular"),
        (nd.MultivariateNormal, SHARES, {"loc": X}, r"loc must have shape \(2,\)"),
    ],
)
def test_bad_input_is_refused_with_its_cause(family, x, options, cause):
    with pytest.raises(ValueError, match=rf"{family.__name__}\.fit.*{cause}"):
        family.fit(x, **options)


def test_wrong_types_and_names():
    with pytest.raises(TypeError, match=r"can fix any of \(loc, scale\), got \(mu\)"):
        nd.Normal.fit(X, mu=0)
    with pytest.raises(TypeError, match=r"got \(rate, scale\)"):
        nd.Gamma.fit(X, rate=1, scale=1)
    with pytest.raises(TypeError, match="x must be real"):
        nd.Normal.fit([1j, 2])


@pytest.mark.parametrize("family", [nd.Truncated, nd.Distribution])
def test_a_class_that_is_no_family_points_to_the_function(family):
    with pytest.raises(NotImplementedError, match=rf"{family.__name__} has no fit.*nd\.fit"):
        family.fit(X)


@pytest.mark.parametrize(
    "convert",
    [tuple, np.float32, np.int8, lambda v: np.array(v, ">f8"), lambda v: pd.Series(v, [7, 3, 5])],
)
def test_any_array_like_gives_the_same_fit(convert):
    columns = {"x": X, "weights": [2, 1, 3], "censoring": [0, 0, 1]}
    fit = nd.Gamma.fit(**{name: convert(column) for name, column in columns.items()})
    assert fit.params == nd.Gamma.fit(**columns).params


def test_the_callers_arrays_are_left_alone():
    x = nd.Gamma(2, 1).sample(3000, rng=0)
    weights, before = x + 1, x.copy()
    nd.Gamma.fit(x, weights=weights)
    assert_equal((x, weights), (before, before + 1))


def test_a_row_that_is_censored_to_a_certainty_says_nothing():
    assert nd.Gamma.fit([*X, 0], censoring=[0, 0, 0, 1]).params == nd.Gamma.fit(X).params


def test_constant_data_that_has_a_maximum():
    assert nd.Poisson.fit([3, 3]).params == {"rate": 3}
    assert nd.Normal.fit([3], scale=2).stderr == pytest.approx({"loc": 2})


def test_every_parameter_fixed():
    fit = nd.Gamma.fit(X, concentration=2, scale=3)
    assert (fit.stderr, fit.covariance.shape, fit.converged) == ({}, (0, 0), True)
    assert fit.log_likelihood == pytest.approx(nd.Gamma(2, scale=3).log_prob(X).sum())


class Heights(nd.Normal):
    pass


def test_a_subclass_fits_as_its_family():
    fit = pickle.loads(pickle.dumps(Heights.fit(X)))
    assert (type(fit.distribution), fit.params) == (Heights, nd.Normal.fit(X).params)


def test_a_result_is_immutable():
    fit = nd.Categorical.fit([0, 1, 1]), nd.Normal.fit(X)
    before = pickle.dumps(fit)
    fit[0].stderr["probs"][:] = fit[0].covariance[:] = fit[1].covariance[:] = 9
    fit[1].params.clear(), fit[1].stderr.clear()
    with pytest.raises(AttributeError):
        fit[1].converged = False
    assert pickle.dumps(fit) == before


def test_repr():
    assert repr(nd.Normal.fit([1, 2, 3, 6], scale=1)) == (
        "FitResult(Normal(loc=3 ± 0.5, scale=1 (fixed)), log_likelihood=-10.67575413, "
        "converged=True, message='the maximum has a closed form')"
    )


def stored_fits():
    """What tests/fixtures/fits-v1.pickle holds: each way of keeping a covariance."""
    vectors = [[0, 1], [2, 1], [1, 4]]
    return [nd.Normal.fit(X), nd.Categorical.fit([0, 1, 1]), nd.MultivariateNormal.fit(vectors)]


def test_results_of_version_1_open():
    stored = pickle.loads((FIXTURES / "fits-v1.pickle").read_bytes())
    for old, new in zip(stored, stored_fits(), strict=True):
        assert (type(old.distribution), old.converged) == (type(new.distribution), True)
        assert old.log_likelihood == pytest.approx(new.log_likelihood)
        assert_allclose(old.covariance, new.covariance, atol=1e-8)
        for name in new.params:
            assert_allclose(old.params[name], new.params[name])
            assert_allclose(old.stderr[name], new.stderr[name])


def test_a_result_of_version_1_does_all_that_needs_no_data():
    old = pickle.loads((FIXTURES / "fits-v1.pickle").read_bytes())[0]
    new = nd.Normal.fit(X)
    assert (old.aic, np.isnan(old.bic)) == (pytest.approx(new.aic), True)
    assert old.summary().splitlines()[:6] == new.summary().splitlines()[:6]
    wald = [fit.confidence_interval(lambda d: d.icdf(0.9), method="wald") for fit in (old, new)]
    assert_allclose(*wald, rtol=1e-6)
    with pytest.raises(ValueError, match="needs the data"):
        old.confidence_interval("loc")


def stored_fits_of_version_2():
    """What tests/fixtures/fits-v2.pickle holds: a regression, a wrapper and a batch."""
    t, load = np.array([1.0, 2.5, 2.0, 6.0, 4.0, 9.0, 7.5]), pd.Series(range(7), name="load")
    scheme = {"censoring": t > 8, "truncation": (0.5, None), "weights": [1, 2, 1, 1, 1, 1, 1]}
    return [
        nd.Weibull.fit(t, scale=nd.Linear(load, link="log", offset=0.1 * t), **scheme),
        nd.fit(nd.ZeroInflated(nd.Poisson(1.0), 0.5), [0, 1, 2, 3], weights=[60, 10, 20, 10]),
        nd.Normal.fit([t, np.where(t > 7, np.nan, -t)], axis=1, nan_policy="omit"),
    ]


def test_results_of_version_2_open_with_their_data():
    stored = pickle.loads((FIXTURES / "fits-v2.pickle").read_bytes())
    for old, new in zip(stored, stored_fits_of_version_2(), strict=True):
        assert old.summary().splitlines()[0] == new.summary().splitlines()[0]
        assert_allclose([old.log_likelihood, old.bic], [new.log_likelihood, new.bic])
        assert_allclose(old.distribution.cdf(2.0), new.distribution.cdf(2.0), rtol=1e-6)
        for key in new.stderr:
            assert_allclose(old.params[key], new.params[key], rtol=1e-6)
            assert_allclose(old.confidence_interval(key), new.confidence_interval(key), rtol=1e-4)
    assert "scale: load" in stored[0].summary()
    assert stored[0].predict(scale=[1.0, 2.0]).batch_shape == (2,)


@pytest.mark.parametrize("make", [lambda: nd.Normal.fit(X), lambda: nd.Linear(X)])
def test_what_a_later_release_stored_is_refused(make):
    load, (record,) = make().__reduce__()
    with pytest.raises(ValueError, match=f"version {record['version'] + 1}"):
        load(record | {"version": record["version"] + 1})


class Ramp(nd.Family):
    """A user's family, whose parameter has the name of one of the keywords of `fit`."""

    upper = nd.Parameter(nd.constraints.positive)
    power = nd.Parameter(nd.constraints.positive)

    def _as_distribution(self):
        return self.upper * nd.Beta(self.power, 1.0)


@pytest.mark.exhaustive
def test_a_parameter_that_is_named_like_a_keyword_stays_a_parameter():
    fit = Ramp.fit(X, upper=5.0)
    assert fit.params == pytest.approx({"upper": 5, "power": -1 / np.log(np.divide(X, 5)).mean()})
