"""The median, skewness, kurtosis, `moment`, `expect` and `interval`."""

import dataclasses
import math
import pickle

import dask.array as da
import mpmath as mp
import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import numbadist as nd
from tests.cases import over_cases

INF, NAN = math.inf, math.nan


class Lomax(nd.Family):
    alpha = nd.Parameter(nd.constraints.positive)
    support = nd.constraints.nonnegative

    def _log_prob(self, x):
        return np.log(self.alpha) - (self.alpha + 1) * np.log1p(x)


class YuleSimon(nd.Family):
    rho = nd.Parameter(nd.constraints.positive)
    support = nd.constraints.positive_integer

    def _log_prob(self, x):
        log_ratio = special.gammaln(x) - special.gammaln(x + self.rho + 1)
        return np.log(self.rho) + special.gammaln(self.rho + 1) + log_ratio


class OnlyADensity(nd.Distribution):
    support = nd.constraints.nonnegative

    def __init__(self, alpha):
        self.alpha = np.asarray(alpha)
        super().__init__(self.alpha.shape)

    def log_prob(self, value):
        return np.log(self.alpha / (1 + value) ** (self.alpha + 1))


class WithACdf(OnlyADensity):
    def cdf(self, value):
        return 1 - (1 + value) ** -self.alpha


def lomax_moment(alpha, n):
    return math.factorial(n) / math.prod(alpha - k for k in range(1, n + 1)) if alpha > n else INF


def has_closed_forms(case):
    return any("skewness" in form.law.formulas for form in case.family._FORMS)


@over_cases(has_closed_forms, compiles=True)
def test_closed_forms_agree_with_integrals(case):
    d = case.batched((3,))
    mean, stddev = d.mean, d.stddev
    for n, found in (3, d.skewness), (4, d.kurtosis + 3):
        assert_allclose(found, d.expect(lambda x, n=n: ((x - mean) / stddev) ** n), 1e-9, 1e-12)


@pytest.mark.parametrize(
    "theirs",
    [
        stats.beta(2, 0.5),
        stats.chi2(3),
        stats.f(3, 11),
        stats.genpareto(0.1),
        stats.genpareto(-0.7),
        stats.gumbel_r(),
        stats.halfnorm(),
        stats.invgamma(6.5),
        stats.invgauss(0.4),
        stats.lognorm(0.7, loc=3),
        stats.ncx2(2, 3),
        stats.pareto(5.2),
        stats.rayleigh(),
        stats.t(5.1),
        stats.triang(0.2),
        stats.binom(9, 0.3),
        stats.geom(0.3),
        stats.nbinom(3, 0.4),
        stats.randint(2, 9),
        stats.weibull_min(0.5),
        pytest.param(stats.genextreme(-0.24), marks=pytest.mark.exhaustive),
        pytest.param(stats.zipf(5.5), marks=pytest.mark.exhaustive),
        pytest.param(stats.hypergeom(30, 8, 11), marks=pytest.mark.matrix),
        pytest.param(stats.ncf(3, 12, 2), marks=pytest.mark.matrix),
    ],
    ids=lambda frozen: frozen.dist.name,
)
def test_against_scipy(theirs):
    d = nd.from_scipy(theirs)
    assert_allclose([d.skewness, d.kurtosis], theirs.stats("sk"), 1e-11, 1e-14)


def test_closed_forms_do_not_cancel():
    assert_allclose(nd.LogNormal(0.0, 1e-10).kurtosis, 16e-20, 1e-14)
    assert_allclose(nd.Bernoulli(logits=1e-20).skewness, -1e-20, 1e-14)
    assert_allclose(nd.Bernoulli(logits=800.0).skewness, -math.exp(400), 1e-13)
    assert_allclose(nd.Beta(1e200, 3e200).skewness, 2 / math.sqrt(3) * 1e-100, 1e-14)
    assert_allclose((1e12 - 1e-3 * nd.Gamma(1e8, 1.0)).skewness, -2e-4, 1e-14)


def test_a_sure_value_has_no_shape():
    sure = nd.Poisson(0.0), nd.Binomial(4, 1.0), nd.Categorical([0, 1.0]), nd.Geometric(1.0)
    for d in *sure, nd.ZeroInflated(nd.Normal(), 1.0):
        assert np.isnan([d.skewness, d.kurtosis]).all()
        assert d.moment(4, central=True) == 0


def test_moments_that_do_not_exist():
    t = nd.StudentT([1.0, 2.0, 3.0, 4.0, 4.01, 7.0])
    assert_allclose(t.moment(4), [INF, INF, INF, INF, 3 * 4.01**2 / 2.01 / 0.01, 9.8], 1e-12)
    assert_array_equal(t.moment(3), [NAN, NAN, NAN, 0, 0, 0])
    assert_allclose(t.moment(6), [INF] * 5 + [343], 1e-11)
    assert_array_equal(t.kurtosis[:4], [NAN, NAN, INF, INF])
    pareto = nd.Pareto(1.0, [0.01, 0.5, 5.0, 5.001, 9.0])
    assert_allclose(pareto.moment(5), [INF, INF, INF, 5001, 2.25], 1e-9)
    assert_allclose((-pareto).moment(5), [-INF, -INF, -INF, -5001, -2.25], 1e-9)
    assert_array_equal(pareto.moment(3, central=True)[:2], NAN)
    assert_array_equal(pareto.moment(4, central=True)[:2], INF)
    assert np.isnan(nd.Cauchy().expect(lambda x: x))
    assert nd.Cauchy().expect(abs) == INF


def test_a_sum_with_a_power_tail():
    d, s = nd.Zipf([2.0, 5.0, 5.02, 6.0]), [5.02, 6.0]
    expected = [INF, INF, *(float(mp.zeta(each - 4) / mp.zeta(each)) for each in s)]
    assert_allclose(d.moment(4), expected, 1e-9)
    assert_array_equal(d.kurtosis[:2], [NAN, INF])


def test_a_long_sum():
    d, p = nd.Geometric(1e-7), 1e-7
    assert_allclose(d.expect(lambda k: k * k), (1 - p) * (2 - p) / p**2, 1e-10)
    with pytest.raises(NotImplementedError, match="not smooth"):
        d.expect(lambda k: k % 2)


def test_a_law_that_floats_cannot_resolve_is_refused():
    assert_allclose(nd.Normal(1e6, 1.0).moment(6, central=True), 15, 1e-9)
    with pytest.raises(NotImplementedError, match="too close together"):
        nd.Normal(1e9, 1e-12).moment(6, central=True)


def test_mixtures():
    slight = nd.Mixture([nd.Normal(), nd.StudentT(3.0)], [1.0, 1e-200])
    assert slight.kurtosis == slight.moment(4) == INF
    assert np.isnan(slight.skewness)
    assert_allclose(slight.replace(weights=[1.0, 0.0]).moment(4), 3, 1e-14)
    assert nd.Truncated(slight.replace(weights=[1.0, 1e-9]), 0.0).moment(3) == INF
    loc = np.array([[0.0, 3.0], [1.0, -1.0], [5.0, 6.0]])
    d = nd.MixtureSameFamily(nd.Categorical([0.25, 0.75]), nd.Normal(loc, 1.0))
    gaps = loc - d.mean[:, None]
    fourth = (gaps**4 + 6 * gaps**2 + 3) @ [0.25, 0.75]
    assert_allclose(d.kurtosis, fourth / d.variance**2 - 3, 1e-13)
    assert_allclose(d.expect(lambda x: (x - d.mean) ** 4), fourth, 1e-12)
    assert_allclose(nd.ZeroInflated(nd.Poisson(2.0), 0.5).moment(3), 11, 1e-14)


def test_transforms_and_bounds():
    assert_allclose((1 / nd.Gamma([2.0, 3.0, 6.0], 1.0)).moment(3), [INF, INF, 1 / 60], 1e-11)
    assert_allclose(np.exp(nd.Exponential([2.0, 3.0, 3.01])).moment(3), [INF, INF, 301], 1e-9)
    assert (1 / nd.Normal(2.0, 1.0)).moment(4) == (nd.StudentT(5.0) ** 2).moment(3) == INF
    assert_allclose(np.exp(nd.Poisson(1.0)).moment(4), math.exp(math.expm1(4)), 1e-12)
    assert np.exp(nd.Geometric(0.9)).moment(3) == INF
    assert_allclose(nd.Censored(nd.Normal(), low=0.0).moment(4), 1.5, 1e-12)
    assert_allclose(nd.Truncated(nd.Pareto(1.0, 1.0), high=1e50).moment(3), 5e99, 1e-11)
    assert nd.Truncated(nd.Cauchy(), low=0.0).moment(3) == INF


def test_expect():
    normal = nd.Normal(0.0, np.array([1.0, 20.0]))
    assert_allclose(normal.expect(np.exp), np.exp([0.5, 200.0]), 1e-11)
    assert_allclose(nd.Normal().expect(lambda x: x > 30), stats.norm.sf(30), 1e-10)
    assert_allclose(nd.Poisson(3.0).expect(lambda k: k > 100), stats.poisson.sf(100, 3), 1e-12)
    assert_allclose(nd.Gamma(0.5, 1.0).expect(np.log), special.digamma(0.5), 1e-11)
    assert_allclose(nd.Exponential([0.5, 1.0, 2.0]).expect(np.exp), [INF, INF, 2], 1e-11)
    assert nd.Exponential(1.0).expect(lambda x: 1 / x) == INF
    assert_allclose(nd.Uniform(0.0, 1.0).expect(lambda x: 2), 2, 1e-13)
    assert np.isnan(nd.Normal().expect(np.log))


@pytest.mark.exhaustive
def test_an_angle_is_taken_on_the_turn_about_loc():
    d = nd.VonMises(1.0, 0.0)
    assert_allclose([d.moment(2, central=True), d.kurtosis], [math.pi**2 / 3, -1.2], 1e-11)


@pytest.mark.parametrize(
    "family", [OnlyADensity, WithACdf, pytest.param(Lomax, marks=pytest.mark.exhaustive)]
)
def test_a_users_law(family):
    alphas = [0.5, 3.0, 4.0, 4.05, 9.0]
    d = family(alphas)
    assert_allclose(d.moment(4), [lomax_moment(alpha, 4) for alpha in alphas], 1e-9)
    assert_allclose(d.kurtosis, [NAN, INF, INF, *stats.lomax.stats(alphas[3:], moments="k")], 1e-9)
    assert_allclose(family(9.0).skewness, stats.lomax.stats(9.0, moments="s"), 1e-10)
    if family is not OnlyADensity:
        assert_allclose(d.median, stats.lomax.median(alphas), 1e-9)
        assert_allclose(d.interval(0.9), stats.lomax.interval(0.9, alphas), 1e-9)


@pytest.mark.matrix
def test_a_users_family_of_counts():
    found = YuleSimon([2.5, 3.0, 3.5]).skewness
    assert_allclose(found, [INF, INF, stats.yulesimon.stats(3.5, moments="s")], 1e-9)


def test_a_subclass_that_changes_the_law_does_not_take_its_parents_formulas():
    class Disguised(nd.Normal):
        def log_prob(self, x):
            return nd.Logistic().log_prob(x)

    assert_allclose(Disguised().kurtosis, 1.2, 1e-11)


def test_median_and_interval():
    d = nd.Normal(0.0, np.float32([1, 2]))
    assert d.median.dtype == d.interval(0.9)[0].dtype == d.moment(6).dtype == np.float32
    assert d.skewness.dtype == d.expect(abs).dtype == (d**2).kurtosis.dtype == np.float32
    assert nd.Poisson(3.0).median == 3
    low, high = nd.Normal().interval([0.0, 1 - 2.0**-53, 1.0, -0.5, 1.5, NAN])
    assert_allclose(high, [0, stats.norm.isf(2.0**-54), INF, NAN, NAN, NAN], 1e-14)
    assert_array_equal(low, -high)
    assert nd.Binomial(10, 0.5).interval(1) == (0, 10)


def test_invalid_and_empty_batches():
    d = nd.Weibull([1.0, -1.0], 1.0, validate_args=False)
    for found in d.moment(0), d.moment(3) / 6, d.skewness / 2, (2 * d).expect(lambda x: x / 2):
        assert_allclose(found, [1, NAN], 1e-12)
    assert_allclose(nd.Poisson([1.0, -1.0], validate_args=False).moment(5), [52, NAN], 1e-13)
    empty = nd.Weibull(np.ones((0, 2)), 1.0)
    assert empty.kurtosis.shape == empty.expect(abs).shape == (0, 2)


def test_bad_arguments():
    d = nd.Normal()
    for n in -1, 1.5, NAN, INF:
        with pytest.raises(ValueError, match="non-negative integer"):
            d.moment(n)
    for call in lambda: d.moment([2]), lambda: d.expect(2), lambda: d.expect(lambda x: 1j * x):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(ValueError, match="each number"):
        d.expect(lambda x: x[..., None])
    with pytest.raises(AttributeError):
        d.median = 1


@pytest.mark.parametrize(
    "d", [nd.Dirichlet([1.0, 2.0]), nd.Independent(nd.Normal([0.0], 1.0), 1), nd.ComplexNormal()]
)
def test_laws_that_are_not_on_the_line(d):
    for name in "median", "skewness", "kurtosis":
        with pytest.raises(NotImplementedError, match=name):
            getattr(d, name)
    for name, argument in ("moment", 2), ("expect", abs), ("interval", 0.5):
        with pytest.raises(NotImplementedError, match=name):
            getattr(d, name)(argument)


class ByMedian(nd.LogNormal):
    def __init__(self, median):
        super().__init__(math.log(median), 1.0)
        self.median, self.interval = median, "daily"


def test_a_subclass_may_use_the_names():
    class Mixin:
        kurtosis = "theirs"

    class Mixed(nd.Normal, Mixin):
        pass

    @dataclasses.dataclass
    class Fields(nd.Distribution):
        median: float
        spread: float

    class Skewed(nd.Family):
        skewness = nd.Parameter(nd.constraints.real)
        support = nd.constraints.real

        def _log_prob(self, x):
            return nd.Normal(self.skewness, 1.0).log_prob(x)

    d = pickle.loads(pickle.dumps(ByMedian(7)))
    assert (d.median, d.interval, Mixed().kurtosis) == (7, "daily", "theirs")
    assert Fields(1, 2).median == 1
    assert Skewed(3.0).skewness == 3


def test_dask():
    shapes = np.array([0.5, 1.0, 2.0, 4.0])
    for family in lambda k: nd.Weibull(1.0, k), lambda k: -nd.Gamma(k, 1.0):
        lazy, d = family(da.from_array(shapes, 2)), family(shapes)
        for member in (
            lambda d: d.median,
            lambda d: d.skewness,
            lambda d: d.moment(5, central=True),
            lambda d: d.expect(np.tanh),
            lambda d: d.interval(0.5)[1],
        ):
            assert_allclose(member(lazy).compute(), member(d), 1e-12)


@pytest.mark.exhaustive
def test_in_compiled_code():
    @numba.njit
    def shape_of(d):
        return d.median, d.skewness, d.kurtosis

    for d in nd.Exponential(3.0), nd.Exponential([1.0, 2.0]):
        assert_array_equal(shape_of(d), (d.median, d.skewness, d.kurtosis))


def test_every_member_has_a_docstring():
    names = [name for name in vars(nd.Distribution) if not name.startswith("_")]
    assert [name for name in names if not getattr(nd.Distribution, name).__doc__] == []
