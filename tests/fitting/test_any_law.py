"""`nd.fit`, on wrappers, mixtures and compositions; and the multivariate families."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import numbadist as nd
from tests.fitting.checks import assert_maximises

exhaustive = pytest.mark.exhaustive


def normals(weights, loc, scale):
    return nd.MixtureSameFamily(nd.Categorical(weights), nd.Normal(loc, scale))


TWO_MODES = normals([0.3, 0.7], [-2.0, 3.0], [1.0, 1.5])
X = TWO_MODES.sample(500, rng=0)


def test_a_family_is_fitted_as_by_its_own_method():
    fit = nd.fit(nd.Normal(50.0, 2.0), X, fixed=["scale"])
    assert fit.params == pytest.approx({"loc": X.mean(), "scale": 2})


def test_a_zero_inflated_regression():
    z = np.linspace(-1, 1, 600)
    y = nd.ZeroInflated(nd.Poisson(np.exp(1 + z)), 1 / (1 + np.exp(1 - z))).sample(rng=0)

    def log_likelihood(rate, gate):
        p = 1 / (1 + np.exp(-gate[0] - gate[1] * z))
        counted = stats.poisson.pmf(y, np.exp(rate[0] + rate[1] * z))
        return np.log(p * (y == 0) + (1 - p) * counted).sum()

    linear = {"d.rate": nd.Linear(z), "gate": nd.Linear(z)}
    assert_maximises(nd.fit(nd.ZeroInflated(nd.Poisson(1.0), 0.5), y, fixed=linear), log_likelihood)


def test_a_gate_on_its_boundary():
    fit = nd.fit(nd.ZeroInflated(nd.Poisson(1.0), 0.5), [0, 1, 1, 2, 2, 3])
    assert fit.converged
    assert fit.params == pytest.approx({"d.rate": 1.5, "gate": 0})
    assert "gate is on the boundary" in fit.message


def test_an_unidentified_parameter_is_reported():
    with pytest.warns(RuntimeWarning, match=r"d\.probs and gate are not identified"):
        assert not nd.fit(nd.ZeroInflated(nd.Bernoulli(0.5), 0.5), [0, 0, 1, 1, 0]).converged


def test_a_shifted_law():
    x = 100 + nd.Gamma(5.0, 2.0).sample(400, rng=0)
    fit = nd.fit(nd.Gamma(1.0, 1.0) + 0.0, x)
    assert list(fit.stderr)[-1] == "transforms.0.loc"
    assert_maximises(fit, lambda a, rate, loc: stats.gamma.logpdf(x, a, loc, 1 / rate).sum())


def em(x, weights, loc, scale):
    for _ in range(500):
        shares = weights * stats.norm.pdf(x[:, None], loc, scale)
        shares /= shares.sum(1, keepdims=True)
        weights, loc = shares.mean(0), x @ shares / shares.sum(0)
        scale = np.sqrt((shares * (x[:, None] - loc) ** 2).sum(0) / shares.sum(0))
    return weights, loc, scale


@pytest.mark.parametrize("loc", [[-1.0, 1.0], [0.0, 0.0], [400.0, 500.0]], ids=str)
def test_a_normal_mixture_from_any_start(loc):
    fit = nd.fit(normals([0.5, 0.5], loc, [1.0, 1.0]), X)
    assert fit.converged
    assert_allclose(list(fit.params.values()), em(X, 0.5, np.array([-1, 1]), 1), rtol=1e-6)
    assert fit.aic == 10 - 2 * fit.log_likelihood


def test_many_rows_give_the_maximum_of_them_all():
    x = TWO_MODES.sample(8000, rng=1)
    fit = nd.fit(TWO_MODES, x)
    assert_allclose(list(fit.params.values()), em(x, 0.5, np.array([-1, 1]), 1), rtol=1e-6)


def test_a_collapsed_component_is_reported():
    x = np.r_[np.zeros(30), nd.Normal(0.5, 1.0).sample(30, rng=0)]
    with pytest.warns(RuntimeWarning, match=r"scale\[0\].*may have collapsed"):
        fit = nd.fit(normals([0.5, 0.5], [0.0, 1.0], [0.1, 1.0]), x)
    assert not fit.converged
    assert np.isnan(fit.covariance).all()


@exhaustive
def test_a_mixture_of_different_families_with_censoring():
    start = nd.Mixture([nd.Exponential(1.0), nd.Normal(4.0, 1.0)], [0.5, 0.5])
    x = nd.Mixture([nd.Exponential(0.8), nd.Normal(6.0, 0.7)], [0.4, 0.6]).sample(500, rng=0)
    fit = nd.fit(start, np.minimum(x, 6.5), censoring=x > 6.5, fixed={"weights": [0.4, 0.6]})

    def log_likelihood(rate, loc, scale):
        a, b = stats.expon(0, 1 / rate), stats.norm(loc, scale)
        tail = 0.4 * a.sf(6.5) + 0.6 * b.sf(6.5)
        return np.log(np.where(x > 6.5, tail, 0.4 * a.pdf(x) + 0.6 * b.pdf(x))).sum()

    assert_maximises(fit, log_likelihood)


@exhaustive
def test_a_mixture_of_multivariate_normals_is_a_fixed_point_of_em():
    def mixture(loc, covariance):
        return nd.MixtureSameFamily(
            nd.Categorical([0.4, 0.6]), nd.MultivariateNormal(loc, covariance)
        )

    x = mixture([[0.0, 0], [4, 3]], [[[1, 0.5], [0.5, 1]], [[2, -1], [-1, 1]]]).sample(600, rng=0)
    fit = nd.fit(mixture(np.eye(2), np.array([np.eye(2)] * 2)), x)
    weights, loc, covariance = fit.params.values()
    assert fit.converged
    shares = weights * np.transpose(
        [stats.multivariate_normal.pdf(x, *own) for own in zip(loc, covariance, strict=True)]
    )
    shares /= shares.sum(1, keepdims=True)
    assert_allclose(weights, shares.mean(0), rtol=1e-6)
    assert_allclose(covariance, [np.cov(x.T, aweights=w, bias=True) for w in shares.T], rtol=1e-6)


class EqualSpreads(nd.Family):
    first = nd.Parameter(nd.constraints.real)
    gap = nd.Parameter(nd.constraints.positive)
    scale = nd.Parameter(nd.constraints.positive)

    def _as_distribution(self):
        parts = [nd.Normal(self.first, self.scale), nd.Normal(self.first + self.gap, self.scale)]
        return nd.Mixture(parts, [0.3, 0.7])


@exhaustive
def test_tied_parameters():
    def log_likelihood(first, gap, scale):
        return np.log(stats.norm.pdf(X[:, None], [first, first + gap], scale) @ [0.3, 0.7]).sum()

    assert_maximises(EqualSpreads.fit(X), log_likelihood)


def test_keys_that_the_law_lacks():
    with pytest.raises(TypeError, match=r"can fix any of \(d.rate, gate\), got \(rate\)"):
        nd.fit(nd.ZeroInflated(nd.Poisson(1.0), 0.5), [0, 1], fixed=["rate"])
    with pytest.raises(TypeError, match=r"call Normal\.fit"):
        nd.fit(nd.Normal, X)
    with pytest.raises(ValueError, match="gate must be"):
        nd.fit(nd.ZeroInflated(nd.Poisson(1.0), 0.5), [0, 1], fixed={"gate": 2.0})


SPREAD = np.array([[2.0, 0.6, 0.0], [0.6, 1.0, -0.3], [0.0, -0.3, 0.5]])
MULTIVARIATE = [
    nd.Multinomial(9, [0.2, 0.3, 0.5]),
    nd.OneHotCategorical([0.2, 0.3, 0.5]),
    nd.DirichletMultinomial([1.0, 2.0, 3.0], total_count=20),
    nd.MultivariateStudentT(4.0, [1.0, 0.0, -1.0], np.linalg.cholesky(SPREAD)),
    nd.LowRankMultivariateNormal(np.zeros(4), [[1.0], [2.0], [-1.0], [0.5]], np.ones(4)),
    nd.Wishart(6.0, SPREAD),
    nd.LKJCholesky(3, 2.5),
    nd.RelaxedOneHotCategorical(0.8, [0.2, 0.3, 0.5]),
    nd.ExpRelaxedCategorical(0.8, [0.2, 0.3, 0.5]),
    nd.InverseWishart(6.0, SPREAD),
    nd.LKJ(3, 2.5),
    nd.MatrixNormal([[1.0, 0.0], [2.0, -1.0]], SPREAD[:2, :2], SPREAD[1:, 1:] * 3),
    nd.VonMisesFisher([0.0, -3.0, 4.0], 6.0),
]


@exhaustive
@pytest.mark.parametrize("d", MULTIVARIATE, ids=lambda d: type(d).__name__)
def test_a_multivariate_family(d):
    x = d.sample(800, rng=0)
    fit = type(d).fit(x)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(fit.distribution.log_prob(x).sum(), rel=1e-11)
    # Twice the gain over the truth is about χ², with at most ten degrees of freedom.
    assert 0 < fit.log_likelihood - d.log_prob(x).sum() < 15
    assert nd.fit(d, x).log_likelihood == pytest.approx(fit.log_likelihood, rel=1e-10)
