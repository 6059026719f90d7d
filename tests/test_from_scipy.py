"""`from_scipy`, against the object that it was given."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import numbadist as nd
from numbadist._core.scipy_names import BY_NAME
from tests.catalogue.test_scipy import SHAPES

# SciPy's name: its shapes, and our family.
SHARED = {
    "arcsine": ((), nd.Beta),
    "beta": ((2.0, 3.5), nd.Beta),
    "cauchy": ((), nd.Cauchy),
    "chi2": ((3.5,), nd.Chi2),
    "erlang": ((3,), nd.Gamma),
    "expon": ((), nd.Exponential),
    "f": ((3.0, 7.0), nd.FisherSnedecor),
    "gamma": ((2.5,), nd.Gamma),
    "genextreme": ((0.3,), nd.GeneralizedExtremeValue),
    "genpareto": ((0.3,), nd.GeneralizedPareto),
    "gibrat": ((), nd.LogNormal),
    "gumbel_l": ((), nd.TransformedDistribution),
    "gumbel_r": ((), nd.Gumbel),
    "halfcauchy": ((), nd.HalfCauchy),
    "halfnorm": ((), nd.HalfNormal),
    "invgamma": ((2.5,), nd.InverseGamma),
    "invgauss": ((0.7,), nd.InverseGaussian),
    "laplace": ((), nd.Laplace),
    "levy": ((), nd.InverseGamma),
    "logistic": ((), nd.Logistic),
    "lognorm": ((0.7,), nd.LogNormal),
    "lomax": ((2.5,), nd.GeneralizedPareto),
    "ncf": ((3.0, 7.0, 1.5), nd.NoncentralF),
    "ncx2": ((3.0, 1.5), nd.NoncentralChi2),
    "norm": ((), nd.Normal),
    "pareto": ((2.5,), nd.Pareto),
    "powerlaw": ((2.5,), nd.Beta),
    "rayleigh": ((), nd.Rayleigh),
    "t": ((3.5,), nd.StudentT),
    "triang": ((0.3,), nd.Triangular),
    "truncnorm": ((-0.5, np.inf), nd.TruncatedNormal),
    "uniform": ((), nd.Uniform),
    "vonmises": ((2.5,), nd.VonMises),
    "wald": ((), nd.InverseGaussian),
    "weibull_max": ((2.5,), nd.TransformedDistribution),
    "weibull_min": ((2.5,), nd.Weibull),
    "bernoulli": ((0.3,), nd.Bernoulli),
    "betabinom": ((9, 2.0, 3.5), nd.BetaBinomial),
    "binom": ((9, 0.3), nd.Binomial),
    "geom": ((0.3,), nd.TransformedDistribution),
    "hypergeom": ((20, 7, 12), nd.Hypergeometric),
    "logser": ((0.7,), nd.LogSeries),
    "nbinom": ((4.5, 0.3), nd.NegativeBinomial),
    "poisson": ((4.5,), nd.Poisson),
    "randint": ((-2, 9), nd.DiscreteUniform),
    "zipf": ((2.5,), nd.Zipf),
}
QUICK = {"norm", "gamma", "poisson", "geom", "truncnorm"}
COVARIANCE = np.array([[2.0, 0.5], [0.5, 1.0]])
new_style = pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")


def assert_same_density(frozen):
    x = frozen.ppf([0.03, 0.3, 0.6, 0.97])
    expected = frozen.logpmf(x) if hasattr(frozen.dist, "pmf") else frozen.logpdf(x)
    assert np.isfinite(expected).all()
    assert_allclose(nd.from_scipy(frozen).log_prob(x), expected, rtol=1e-10, atol=1e-12)


def test_each_shared_family_becomes_ours():
    found = {
        n: type(nd.from_scipy(getattr(stats, n)(*SHARED[n][0])))
        for n in BY_NAME.keys() - SHAPES.keys()
    }
    assert found == {name: family for name, (_, family) in SHARED.items()}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, id=f"{n}-{f.__name__}", marks=[] if n in QUICK else pytest.mark.exhaustive)
        for n, (_, f) in SHARED.items()
    ],
)
def test_the_density_is_the_same_with_any_loc_and_scale(name):
    family, shapes = getattr(stats, name), SHARED[name][0]
    assert_same_density(family(*shapes))
    assert_same_density(family(*shapes, 2))
    if isinstance(family, stats.rv_continuous) and name != "vonmises":
        assert_same_density(family(*shapes, scale=3.0))
        assert_same_density(family(*shapes, -2.0, 0.3))


def test_arguments_may_be_keywords_and_arrays_of_any_type():
    frozen = stats.gamma(scale=np.float32([1, 2]), a=np.uint8(3), loc=np.zeros((3, 1)))
    d = nd.from_scipy(frozen)
    assert (type(d), d.batch_shape, d.dtype) == (nd.Gamma, (3, 2), np.float64)
    assert_allclose(d.log_prob(1.5), frozen.logpdf(1.5), rtol=1e-6)
    assert nd.from_scipy(stats.genextreme(np.uint8(1))).concentration == -1
    assert nd.from_scipy(stats.binom(9.0, 0.3)).total_count == 9


def test_a_shift_that_cancels_leaves_the_plain_family():
    assert repr(nd.from_scipy(stats.geom(0.25, loc=-1))) == "Geometric(probs=0.25)"


def test_a_negative_binomial_keeps_the_digits_of_its_chance():
    assert_allclose(nd.from_scipy(stats.nbinom(2, [1e-14, 1])).logits, [np.log(1e14), -np.inf])


def test_a_table_becomes_a_categorical():
    table = stats.rv_discrete(values=([1, 3], [0.25, 0.75]))
    assert_allclose(nd.from_scipy(table).params["probs"], [0, 0.25, 0, 0.75])
    assert_same_density(stats.rv_discrete(values=([-4, 3], [0.25, 0.75]))(loc=2))
    assert_same_density(stats.rv_discrete(values=([10**9, 10**9 + 3], [0.25, 0.75]))())


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("frozen", "family", "x"),
    [
        (stats.multivariate_normal([1, 2], COVARIANCE), nd.MultivariateNormal, [0.3, 0.7]),
        (stats.multivariate_normal(1, 2), nd.MultivariateNormal, [0.3]),
        (stats.multivariate_t([1, 2], COVARIANCE, 3.5), nd.MultivariateStudentT, [0.3, 0.7]),
        (stats.wishart(3.5, COVARIANCE), nd.Wishart, np.eye(2)),
        (stats.invwishart(3.5, COVARIANCE), nd.InverseWishart, np.eye(2)),
        (stats.matrix_normal([[1, 2]], 3, COVARIANCE), nd.MatrixNormal, [[0.3, 0.7]]),
        (stats.vonmises_fisher([0.6, 0.8], 3), nd.VonMisesFisher, [0.8, -0.6]),
        (stats.dirichlet([2, 3]), nd.Dirichlet, [0.3, 0.7]),
        (stats.multinomial(5, [0.25, 0.75]), nd.Multinomial, [2, 3]),
        (stats.multinomial([5, 5], [0.25, 0.75]), nd.Multinomial, [2, 3]),
        (stats.dirichlet_multinomial([2, 3], 5), nd.DirichletMultinomial, [2, 3]),
        (stats.multivariate_hypergeom([4, 7], 5), nd.MultivariateHypergeometric, [2, 3]),
        (stats.multivariate_hypergeom([[4, 7], [5, 5]], 5), nd.MultivariateHypergeometric, [2, 3]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_multivariate_families(frozen, family, x):
    d = nd.from_scipy(frozen)
    expected = frozen.logpmf(x) if hasattr(frozen, "logpmf") else frozen.logpdf(x)
    assert type(d) is family
    assert d.batch_shape == np.shape(expected)
    assert_allclose(d.log_prob(x), expected, rtol=1e-12)


@new_style
@pytest.mark.parametrize(
    ("make", "family"),
    [
        (lambda: stats.Normal(), nd.Normal),
        (lambda: 1 - 2 * stats.Normal(mu=[1, 2], sigma=3), nd.Normal),
        (lambda: stats.truncate(2 * stats.Normal() + 1, lb=0), nd.TruncatedNormal),
        (lambda: stats.Uniform(a=1, b=3), nd.Uniform),
        (lambda: 1 - 2 * stats.Uniform(a=1, b=3), nd.TransformedDistribution),
        (lambda: stats.Binomial(n=9, p=0.3), nd.Binomial),
        (
            lambda: stats.Mixture([stats.Normal(), stats.Normal(mu=3)], weights=[0.25, 0.75]),
            nd.MixtureSameFamily,
        ),
        (lambda: stats.Mixture([stats.Normal(), stats.Uniform(a=0, b=1)]), nd.Mixture),
    ],
)
def test_random_variables(make, family):
    variable = make()
    d, x = nd.from_scipy(variable), variable.icdf(0.3)
    expected = variable.logpmf(x) if family is nd.Binomial else variable.logpdf(x)
    assert type(d) is family
    assert_allclose(d.log_prob(x), expected, rtol=1e-12)


@pytest.mark.skipif(not hasattr(stats, "Logistic"), reason="needs SciPy 1.17")
def test_a_truncated_logistic_variable():
    d = nd.from_scipy(stats.truncate(1 - 2 * stats.Logistic(), 0, 3))
    assert repr(d) == "Truncated(d=Logistic(loc=1.0, scale=2.0), low=0.0, high=3.0)"


@new_style
def test_other_random_variables_are_refused():
    normal = stats.Normal()
    for variable in stats.exp(normal), 2 * stats.abs(normal):
        with pytest.raises(NotImplementedError, match="no counterpart"):
            nd.from_scipy(variable)


class _Impostor(stats.rv_continuous):
    def _pdf(self, x):
        return 2 * x


@pytest.mark.parametrize(
    ("frozen", "error", "message"),
    [
        (stats.kstwo(9), NotImplementedError, "scipy.stats.kstwo"),
        (stats.vonmises(2, scale=2), NotImplementedError, "with a scale"),
        (stats.ortho_group(3), NotImplementedError, "ortho_group"),
        (stats.rv_discrete(values=([0, 10**17], [0.5, 0.5])), NotImplementedError, "span"),
        (_Impostor(a=0, b=1, name="norm")(), NotImplementedError, "_Impostor"),
        (type(stats.norm)(a=0, name="norm")(), NotImplementedError, "norm_gen"),
        (stats.beta(2, 3, scale=-1), ValueError, "invalid parameters for beta"),
        (stats.nbinom(2, 1.5), ValueError, "invalid parameters for nbinom"),
        (stats.multinomial(-1, [0.5, 0.5]), ValueError, "invalid parameters for multinomial"),
        (
            stats.multivariate_normal([0, 0], np.ones((2, 2)), allow_singular=True),
            ValueError,
            "positive definite",
        ),
        (stats.norm, TypeError, "freeze"),
        (stats.dirichlet, TypeError, "freeze"),
        (nd.Normal(), TypeError, "got Normal"),
        (None, TypeError, "got NoneType"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(frozen, error, message):
    with pytest.raises(error, match=message):
        nd.from_scipy(frozen)
