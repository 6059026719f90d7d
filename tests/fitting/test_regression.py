"""Parameters that are `Linear` in covariates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import numbadist as nd
from tests.fitting.checks import assert_maximises

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 2))
ONES_AND_X = np.c_[np.ones(300), X]
Y = ONES_AND_X @ [1.0, 2.0, -1.0] + RNG.normal(size=300)
FRAME = pd.DataFrame(X, columns=["dose", "age"])


def test_least_squares():
    fit = nd.Normal.fit(Y, loc=nd.Linear(X))
    coefficients, (squares,), *_ = np.linalg.lstsq(ONES_AND_X, Y)
    assert_allclose(fit.params["loc"], coefficients, rtol=1e-9)
    covariance = squares / 300 * np.linalg.inv(ONES_AND_X.T @ ONES_AND_X)
    assert_allclose(fit.covariance[:3, :3], covariance, rtol=1e-5)
    assert_allclose(fit.distribution.loc, ONES_AND_X @ coefficients, atol=1e-9)
    assert fit.aic == 8 - 2 * fit.log_likelihood
    assert fit.bic == 4 * np.log(300) - 2 * fit.log_likelihood


def test_two_regressions_with_censoring_truncation_and_weights():
    life = nd.Weibull(np.exp(X @ [0.5, -0.3]), np.exp(0.5 + 0.2 * X[:, 0])).sample(rng=0)
    t, entry, weights = np.minimum(life, 1.5), 0.3 * np.minimum(life, 1), 1 + np.arange(300) % 2

    def log_likelihood(scale, shape):
        law = stats.weibull_min(np.exp(ONES_AND_X[:, :2] @ shape), scale=np.exp(X @ scale))
        return weights @ (np.where(life > t, law.logsf(t), law.logpdf(t)) - law.logsf(entry))

    linear = {"scale": nd.Linear(X, intercept=False), "concentration": nd.Linear(X[:, 0])}
    scheme = {"censoring": life > t, "truncation": (entry, None), "weights": weights}
    assert_maximises(nd.Weibull.fit(t, **scheme, **linear), log_likelihood)


@pytest.mark.parametrize("rows", [300, 60_000])
def test_raw_columns_need_no_scaling(rows):
    """A year, its square and a sum insured span what their standardised versions do."""
    rng = np.random.default_rng(1)
    year, insured = rng.integers(1990, 2020, rows) * 1.0, rng.lognormal(14, 1, rows)
    z = np.c_[(year - 2005) / 10, ((year - 2005) / 10) ** 2, insured / 1e7]
    claims = nd.Gamma(2.0, np.exp(-8 - z @ [0.3, 0.1, 0.2])).sample(rng=0)
    scaled = nd.Gamma.fit(claims, rate=nd.Linear(z))
    raw = nd.Gamma.fit(claims, rate=nd.Linear(np.c_[year, year**2, insured]))
    assert raw.log_likelihood == pytest.approx(scaled.log_likelihood, rel=1e-11)
    for field in "params", "stderr":
        found, expected = (getattr(fit, field)["rate"][2:] for fit in (raw, scaled))
        assert_allclose(found * [100, 1e7], expected, rtol=1e-3 if field == "stderr" else 1e-6)


@pytest.mark.parametrize(
    ("link", "inverse"),
    [
        (None, special.expit),
        ("probit", special.ndtr),
        ("cloglog", lambda eta: -np.expm1(-np.exp(eta))),
        (nd.SigmoidTransform(), special.expit),
    ],
)
def test_links_of_a_probability(link, inverse):
    y = nd.Bernoulli(special.expit(X @ [0.8, -0.5])).sample(rng=0)
    fit = nd.Bernoulli.fit(y, probs=nd.Linear(X, link=link))
    assert_maximises(fit, lambda b: stats.bernoulli.logpmf(y, inverse(ONES_AND_X @ b)).sum())


@pytest.mark.parametrize(
    ("link", "inverse"),
    [("log", np.exp), ("identity", np.positive), ("sqrt", np.square), ("inverse", np.reciprocal)],
)
def test_links_of_a_rate(link, inverse):
    y = nd.Poisson(10 + X[:, 0]).sample(rng=0)
    fit = nd.Poisson.fit(y, rate=nd.Linear(X, link=link))
    assert_maximises(fit, lambda b: stats.poisson.logpmf(y, inverse(ONES_AND_X @ b)).sum())


def test_an_offset_and_prediction():
    exposure = np.linspace(0.1, 5, 300)
    y = nd.Poisson(exposure * np.exp(0.3 * X[:, 0])).sample(rng=0)
    fit = nd.Poisson.fit(y, rate=nd.Linear(FRAME, offset=np.log(exposure)))
    assert_maximises(
        fit, lambda b: stats.poisson.logpmf(y, exposure * np.exp(ONES_AND_X @ b)).sum()
    )
    rates = np.exp(ONES_AND_X[:4] @ fit.params["rate"])
    shuffled = FRAME[:4].assign(name="a")[["age", "name", "dose"]]
    for new in X[:4], shuffled:
        assert_allclose(fit.predict(rate=new).rate, rates)
    assert_allclose(fit.predict(rate=nd.Linear(X[:4], offset=np.log(2))).rate, 2 * rates)
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\]"):
        fit.predict(rate=FRAME[["dose"]])
    with pytest.raises(ValueError, match=r"must have shape \(rows, 2\)"):
        fit.predict(rate=ONES_AND_X)
    with pytest.raises(TypeError, match=r"new covariates for each of \(rate\)"):
        fit.predict(loc=X)


def test_a_summary_names_the_columns():
    lines = nd.Normal.fit(Y, loc=nd.Linear(FRAME)).summary().splitlines()
    names = [line.split("  ")[0] for line in lines[3:7]]
    assert names == ["loc: intercept", "loc: dose", "loc: age", "scale"]
    assert "Link of loc: identity" in lines
    assert lines[-1].startswith("Converged")


def test_collinear_columns_are_named():
    frame = FRAME.assign(total=FRAME.dose + FRAME.age, other=Y**2)
    with pytest.warns(RuntimeWarning, match="dose, age and total are collinear"):
        fit = nd.Normal.fit(Y, loc=nd.Linear(frame))
    assert not fit.converged
    assert np.isnan(fit.stderr["loc"]).all()


@pytest.mark.parametrize("is_complete", [True, False])
def test_separation_is_named(is_complete):
    frame = FRAME.assign(dose=FRAME.dose if is_complete else FRAME.dose > 1)
    y = FRAME.dose > 0 if is_complete else frame.dose | (np.arange(300) % 2 == 0)
    with pytest.warns(RuntimeWarning, match="there is separation: .*dose"):
        assert not nd.Bernoulli.fit(y, probs=nd.Linear(frame)).converged


@pytest.mark.exhaustive
def test_least_absolute_deviations():
    costs, equations = np.r_[[0] * 3, [1] * 600], np.c_[ONES_AND_X, np.eye(300), -np.eye(300)]
    bounds = [(None, None)] * 3 + [(0, None)] * 600
    best = optimize.linprog(costs, A_eq=equations, b_eq=Y, bounds=bounds)
    fit = nd.Laplace.fit(Y, loc=nd.Linear(X))
    assert fit.converged
    assert_allclose([*fit.params["loc"], fit.params["scale"]], [*best.x[:3], best.fun / 300], 1e-5)


@pytest.mark.exhaustive
def test_a_multinomial_logit_is_relative_to_the_first_category():
    y = nd.Categorical(logits=X @ [[0, 1, -1], [0, 0.5, 0.5]]).sample(rng=0)

    def log_likelihood(b):
        return special.log_softmax(np.c_[np.zeros(300), ONES_AND_X @ b], 1)[np.arange(300), y].sum()

    assert_maximises(nd.Categorical.fit(y, probs=nd.Linear(X)), log_likelihood)


def test_rows_with_a_missing_covariate():
    gapped = np.where(np.arange(300)[:, None] == 7, [np.nan, 0], X)
    with pytest.raises(ValueError, match=r"covariates of loc must not be NaN.* at index 7"):
        nd.Normal.fit(Y, loc=nd.Linear(gapped))
    fit = nd.Normal.fit(Y, loc=nd.Linear(gapped), nan_policy="omit")
    rest = nd.Normal.fit(np.delete(Y, 7), loc=nd.Linear(np.delete(X, 7, 0)))
    assert_allclose(fit.params["loc"], rest.params["loc"], rtol=1e-9)


def test_the_covariates_are_copied():
    table = X.copy()
    linear = nd.Linear(table)
    table[:] = 0
    assert nd.Normal.fit(Y, loc=linear).converged


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: nd.Linear(X, link="cubic"), "link must be a transform or one of"),
        (lambda: nd.Linear(X[None]), r"X must have shape \(rows, columns\)"),
        (lambda: nd.Normal.fit(Y[1:], loc=nd.Linear(X)), "have 300 rows, but x has 299"),
        (lambda: nd.Binomial.fit(Y > 0, total_count=nd.Linear(X)), "cannot be estimated by a"),
        (lambda: nd.Normal.fit(Y, loc=nd.Linear(X), start={"loc": [1, 2]}), r"coefficients, \(3,"),
    ],
)
def test_a_regression_that_cannot_be(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()
