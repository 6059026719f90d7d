"""Fits against exact answers and SciPy's, at any scale, and where the maximum is irregular."""

import itertools
import sys

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import numbadist as nd
from numbadist._fit import likelihood
from tests.fitting.checks import assert_is_a_maximum, differenced_covariance

exhaustive = pytest.mark.exhaustive
Z = np.random.default_rng(0).standard_t(5, 500)
TIMES = np.random.default_rng(1).gamma(2.5, 2.0, 500)


def values(mapping):
    return list(mapping.values())


# Exact answers


def test_normal():
    fit, n = nd.Normal.fit(Z), len(Z)
    assert_allclose(values(fit.params), [Z.mean(), Z.std()], rtol=1e-14)
    assert_allclose(fit.covariance, np.diag([1, 0.5]) * Z.var() / n, rtol=1e-8, atol=1e-12)
    assert nd.Normal.fit(Z, loc=1).params["scale"] == pytest.approx(np.mean((Z - 1) ** 2) ** 0.5)


def test_complex_normal():
    x = Z + 1j * Z[::-1]
    fit, scale = nd.ComplexNormal.fit(x), x.std()
    assert_allclose(values(fit.params), [x.mean(), scale], rtol=1e-14)
    assert_allclose(values(fit.stderr), np.array([1, 0.5]) * scale / len(x) ** 0.5)


@pytest.mark.parametrize("offset", [0, 200, 1000, 1e9])
def test_gamma_to_full_precision(offset):
    x, n = TIMES + offset, len(TIMES)
    fit = nd.Gamma.fit(x)
    with mpmath.workdps(60):
        mean = mpmath.fsum(x) / n
        gap = mpmath.log(mean) - mpmath.fsum(map(mpmath.log, x)) / n
        a = mpmath.findroot(lambda a: (mpmath.log(a) - mpmath.digamma(a)) / gap - 1, 1 / (2 * gap))
        information = mpmath.matrix([[mpmath.psi(1, a), -mean / a], [-mean / a, mean**2 / a]])
        covariance = np.array(((n * information) ** -1).tolist(), float)
    assert_allclose(values(fit.params), [float(a), float(a / mean)], rtol=2e-11)
    assert_allclose(fit.covariance, covariance, rtol=1e-6)


def test_censored_exponential():
    x, above = np.minimum(TIMES, 6), TIMES > 6
    fit, events = nd.Gamma.fit(x, censoring=above, concentration=1), (~above).sum()
    assert fit.params["rate"] == pytest.approx(events / x.sum(), rel=1e-12)
    assert fit.stderr["rate"] == pytest.approx(events**0.5 / x.sum(), rel=1e-6)


def test_every_row_censored_to_one_side_or_the_other():
    fit = nd.Gamma.fit([2, 2], weights=[30, 10], censoring=[-1, 1], concentration=1)
    assert fit.params["rate"] == pytest.approx(np.log(4) / 2, rel=1e-12)


@exhaustive
def test_a_censored_count_is_at_most_x_or_above_x():
    fit = nd.Geometric.fit([1, 4], censoring=[0, 1])  # p(1 - p)·(1 - p)⁵
    assert fit.params["probs"] == pytest.approx(1 / 7, rel=1e-12)
    fit = nd.Geometric.fit([3, 0.5], censoring=[0, -1])  # p(1 - p)³·p
    assert fit.params["probs"] == pytest.approx(2 / 5, rel=1e-12)


@exhaustive
def test_a_total_count_for_each_row():
    fit = nd.Binomial.fit([3, 4, 9, 7], weights=[1, 1, 1, 0], total_count=[10, 5, 9, 7])
    assert fit.params["probs"] == pytest.approx(2 / 3, rel=1e-12)
    assert fit.stderr["probs"] == pytest.approx((2 / 9 / 24) ** 0.5, rel=1e-6)
    assert fit.distribution.batch_shape == (4,)


def test_a_fixed_parameter_for_each_row():
    scales = 1 + TIMES
    fit = nd.Normal.fit(Z, scale=scales)
    assert fit.params["loc"] == pytest.approx(np.average(Z, weights=scales**-2), rel=1e-12)
    assert fit.stderr["loc"] == pytest.approx(np.sum(scales**-2) ** -0.5, rel=1e-6)


@exhaustive
def test_laplace_and_pareto():
    fit, spread = nd.Laplace.fit(Z), np.abs(Z - np.median(Z)).mean()
    assert_allclose(values(fit.params), [np.median(Z), spread], rtol=1e-14)
    assert_allclose(values(fit.stderr), spread / len(Z) ** 0.5)
    fit, alpha = nd.Pareto.fit(TIMES), 1 / np.log(TIMES / TIMES.min()).mean()
    assert_allclose(values(fit.params), [TIMES.min(), alpha], rtol=1e-14)
    assert_allclose(values(fit.stderr), [np.nan, alpha / len(TIMES) ** 0.5], rtol=1e-8)


@exhaustive
def test_a_censored_row_holds_an_end_out():
    assert values(nd.Uniform.fit([1, 4, 2]).params) == [1, 4]
    fit = nd.Uniform.fit([1, 4, 2, 3.5], censoring=[0, 0, 0, 1], low=0)  # (high - 3.5)/high⁴
    assert fit.params["high"] == pytest.approx(14 / 3, rel=1e-10)
    fit = nd.Uniform.fit([1, 4, 2, 0.5], censoring=[0, 0, 0, 1], low=0)
    assert (fit.converged, fit.params["high"]) == (True, 4)


def test_discrete_uniform_is_exact_across_int64():
    assert values(nd.DiscreteUniform.fit([2**63 - 1, -(2**62) - 1]).params) == [-(2**62) - 1, 2**63]


@exhaustive
def test_an_integer_parameter_that_alone_is_free():
    x = [3, 4, 9]
    counts = np.arange(9, 500)
    best = counts[stats.binom.logpmf(x, counts[:, None], 0.1).sum(axis=1).argmax()]
    assert nd.Binomial.fit(x, probs=0.1).params["total_count"] == best
    # Lincoln and Petersen: 7 of a catch of 50 are among the 100 marked, so there are 714 in all.
    assert nd.Hypergeometric.fit([7], good=100, total_count=50).params["bad"] == 614


@exhaustive
def test_angles_wrap():
    x = nd.VonMises(3.1, 4.0).sample(500, rng=0)
    turns = 2 * np.pi * (np.arange(500) % 3)
    concentration, loc, _ = stats.vonmises.fit(x, fscale=1)
    assert_allclose(values(nd.VonMises.fit(x + turns).params), [loc, concentration], rtol=1e-10)


@exhaustive
@pytest.mark.parametrize("seed", range(3))
def test_the_triangular_peak_is_the_best_of_all(seed):
    x = nd.Triangular(0, 0.2 * seed, 1).sample(60, rng=seed)
    best = max(nd.Triangular.fit(x, peak=peak).log_likelihood for peak in x)
    assert nd.Triangular.fit(x).log_likelihood == pytest.approx(best, abs=1e-9)


def test_categorical():
    fit, p = nd.Categorical.fit([0, 2, 1, 2], weights=[1, 3, 2, 4]), np.array([0.1, 0.2, 0.7])
    assert_allclose(fit.params["probs"], p)
    assert_allclose(fit.covariance, (np.diag(p) - np.outer(p, p)) / 10)
    assert_allclose(fit.stderr["probs"] ** 2, p * (1 - p) / 10)
    fit = nd.Categorical.fit([0, 2])
    assert np.isnan(fit.stderr["probs"]).tolist() == [False, True, False]
    assert "boundary" in fit.message


@pytest.mark.parametrize("a", [[2.0, 3.0, 4.0], [0.01, 0.05, 3.0], [1e5, 2e5]])
def test_dirichlet(a):
    x, weights = nd.Dirichlet(a).sample(400, rng=0), 1 + np.arange(400) % 2
    fit = nd.Dirichlet.fit(x, weights=weights)
    found, mean_log = fit.params["concentration"], np.average(np.log(x), 0, weights)
    assert_allclose(special.digamma(found) - special.digamma(found.sum()), mean_log, rtol=1e-12)
    information = np.diag(special.polygamma(1, found)) - special.polygamma(1, found.sum())
    assert_allclose(fit.covariance, np.linalg.inv(600 * information), rtol=1e-6)
    assert_allclose(fit.stderr["concentration"] ** 2, np.diag(fit.covariance))
    assert (abs(found - a) < 4 * fit.stderr["concentration"]).all()


def test_multivariate_normal():
    x, weights = np.column_stack([Z, Z + TIMES]), 1 + np.arange(500) % 2
    fit, spread = (
        nd.MultivariateNormal.fit(x, weights=weights),
        np.cov(x.T, None, ddof=0, fweights=weights),
    )
    assert_allclose(fit.params["loc"], np.average(x, 0, weights), rtol=1e-13)
    assert_allclose(fit.params["covariance_matrix"], spread, rtol=1e-13)
    expected = np.zeros((6, 6))
    expected[:2, :2] = spread
    for i, j, k, m in itertools.product(range(2), repeat=4):
        pairs = spread[i, k] * spread[j, m] + spread[i, m] * spread[j, k]
        expected[2 + 2 * i + j, 2 + 2 * k + m] = pairs
    assert_allclose(fit.covariance, expected / 750)
    assert_allclose(np.append(*values(fit.stderr)) ** 2, np.diag(fit.covariance))
    about_zero = nd.MultivariateNormal.fit(x, loc=[0, 0])
    assert_allclose(about_zero.params["covariance_matrix"], x.T @ x / 500)
    assert about_zero.covariance.shape == (4, 4)
    known = nd.MultivariateNormal.fit(x, precision_matrix=np.diag([4.0, 1.0]))
    assert_allclose(known.covariance, np.diag([0.25, 1]) / 500)


# SciPy


@pytest.mark.parametrize(
    ("family", "law", "options", "x"),
    [
        (nd.Weibull, stats.weibull_min, {"floc": 0}, TIMES),
        (nd.StudentT, stats.t, {}, Z),
        pytest.param(nd.Cauchy, stats.cauchy, {}, Z, marks=exhaustive),
        pytest.param(nd.Gumbel, stats.gumbel_r, {}, Z, marks=exhaustive),
        pytest.param(nd.Beta, stats.beta, {"floc": 0, "fscale": 1}, TIMES / 30, marks=exhaustive),
        pytest.param(nd.GeneralizedExtremeValue, stats.genextreme, {}, TIMES, marks=exhaustive),
    ],
)
def test_no_worse_than_scipy(family, law, options, x):
    fit = family.fit(x)
    assert_is_a_maximum(fit, x)
    assert fit.log_likelihood >= law.logpdf(x, *law.fit(x, **options)).sum() - 1e-10
    assert_allclose(*differenced_covariance(fit, x), rtol=1e-3, atol=1e-8)


@pytest.mark.parametrize(
    ("family", "law"), [(nd.Gamma, stats.gamma), (nd.Weibull, stats.weibull_min)]
)
def test_no_worse_than_scipy_when_most_rows_are_censored(family, law):
    x, above = np.minimum(TIMES, 2), TIMES > 2
    theirs = law(*law.fit(stats.CensoredData.right_censored(x, above), floc=0))
    to_beat = theirs.logpdf(x[~above]).sum() + theirs.logsf(x[above]).sum()
    assert family.fit(x, censoring=above).log_likelihood >= to_beat - 1e-10


# Scale and size


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e-200, 0), (1e200, 0), (1, 1e9)])
@pytest.mark.parametrize(
    "family",
    [nd.Normal, nd.StudentT]
    + [pytest.param(f, marks=exhaustive) for f in (nd.Gumbel, nd.GeneralizedExtremeValue)],
)
def test_units_and_offset_do_not_matter(family, scale, offset):
    usual, fit = family.fit(Z), family.fit(Z * scale + offset)
    for name, error in usual.stderr.items():
        unit = scale if name in ("loc", "scale") else 1
        found = (fit.params[name] - offset * (name == "loc")) / unit
        assert found == pytest.approx(usual.params[name], abs=(1e-5 if offset else 1e-9) * error)
        assert fit.stderr[name] / unit == pytest.approx(error, rel=1e-3 if offset else 1e-5)


def test_weibull_at_a_large_offset_is_gumbels_law_of_minima():
    fit, (_, spread) = nd.Weibull.fit(Z + 1e9), stats.gumbel_l.fit(Z)
    assert fit.params["concentration"] == pytest.approx(1e9 / spread, rel=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", [2.5, 0.02], ids=["sketch accepted", "sketch refused"])
def test_a_large_sample_gives_what_all_its_rows_do(shape, weighted, monkeypatch):
    d = nd.Gamma(shape, 0.5)
    life, limits = d.sample((2, 8000), rng=0)
    weights = 1 + np.arange(8000) % 3 if weighted else None
    data = {"x": np.minimum(life, limits), "censoring": life > limits, "weights": weights}
    quick = nd.Gamma.fit(**data)
    monkeypatch.setattr(likelihood, "WORTHWHILE", np.inf)
    plain = nd.Gamma.fit(**data)
    assert_allclose(values(quick.params), values(plain.params), rtol=1e-10)
    assert_allclose(quick.covariance, plain.covariance, rtol=1e-5)
    assert quick.log_likelihood == pytest.approx(plain.log_likelihood, rel=1e-13)


def test_one_censored_count_among_many_zeros():
    fit = nd.Poisson.fit(np.zeros(5000), censoring=np.arange(5000) == 7)
    assert fit.params["rate"] == pytest.approx(-np.log1p(-1 / 5000), rel=1e-11)


@exhaustive
@pytest.mark.parametrize("seed", range(4))
def test_many_angles_that_barely_lean_or_lie_about_pi(seed):
    x = nd.VonMises(np.pi, 0.05).sample(20_000, rng=seed)
    assert nd.VonMises.fit(x).params["loc"] == pytest.approx(np.angle(np.exp(1j * x).sum()))
    concentration = nd.VonMises.fit(x, loc=np.pi).params["concentration"]
    assert special.i1(concentration) / special.i0(concentration) == pytest.approx(-np.cos(x).mean())
    assert nd.VonMises.fit(x, loc=0).params["concentration"] == 0


def test_an_outlier_does_not_stop_the_search():
    x = np.append(Z, 1e12)
    assert_is_a_maximum(nd.StudentT.fit(x), x)


# Maxima on the boundary, and none


@pytest.mark.parametrize(
    ("family", "x", "name", "end"),
    [
        (nd.Poisson, [0, 0, 0], "rate", 0),
        pytest.param(nd.Bernoulli, [True, True], "probs", 1, marks=exhaustive),
        pytest.param(nd.LogSeries, [1, 1], "probs", 0, marks=exhaustive),
        pytest.param(nd.NoncentralChi2, TIMES[:200] ** 0.7, "noncentrality", 0, marks=exhaustive),
    ],
)
def test_a_maximum_on_the_boundary_is_reported(family, x, name, end):
    fit = family.fit(x)
    assert (fit.converged, fit.params[name]) == (True, end)
    assert [n for n, error in fit.stderr.items() if np.isnan(error)] == [name]
    assert f"{name} is on the boundary" in fit.message


UNDERDISPERSED = np.random.default_rng(0).binomial(20, 0.5, 500)


@pytest.mark.parametrize(
    ("family", "x", "name", "limit"),
    [
        (nd.StudentT, np.linspace(0, 1, 300), "df", nd.Normal),
        (nd.StudentT, np.linspace(0, 1, 5000), "df", nd.Normal),
        pytest.param(
            nd.NegativeBinomial, UNDERDISPERSED, "total_count", nd.Poisson, marks=exhaustive
        ),
        pytest.param(
            nd.NegativeBinomial2, UNDERDISPERSED, "concentration", nd.Poisson, marks=exhaustive
        ),
    ],
)
def test_a_maximum_at_infinity_is_reported_and_approached(family, x, name, limit):
    with pytest.warns(RuntimeWarning, match=f"did not converge.*{name} tends to inf") as caught:
        fit = family.fit(x)
    assert [warning.filename for warning in caught] == [__file__]
    assert not fit.converged
    assert np.isnan(fit.covariance).all()
    assert fit.log_likelihood == pytest.approx(limit.fit(x).log_likelihood, abs=1e-6)


@pytest.mark.parametrize("family", [nd.Normal, nd.Weibull])
def test_an_unbounded_likelihood_is_reported(family):
    with pytest.warns(RuntimeWarning, match="did not converge"):
        assert not family.fit([2.0, 2.0, 1.0], censoring=[0, 0, 1]).converged


def test_an_optimiser_that_stops_early_is_not_believed(monkeypatch):
    monkeypatch.setattr(sys.modules["numbadist._fit.search"], "climb", lambda *arguments: None)
    with pytest.warns(RuntimeWarning, match="did not converge"):
        assert not nd.Gamma.fit(np.minimum(TIMES, 2), censoring=TIMES > 2).converged
