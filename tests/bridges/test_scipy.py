"""`to_scipy` and `to_numpy`, in the hands of the libraries that they serve."""

import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.stats import qmc, sampling

import numbadist as nd
from numbadist._core.univariate import Univariate
from numbadist._registry import built_ins
from tests.bridges import laws

UNIVARIATE = [name for name in built_ins(Univariate) if name != "ComplexNormal"]
TWINS = {
    "continuous": (nd.Gamma(2.5, scale=4.0), stats.gamma(2.5, scale=4.0)),
    "discrete": (nd.Poisson(3.5), stats.poisson(3.5)),
    "catalogue": (nd.Maxwell(2.0), stats.maxwell(scale=2.0)),
    "wrapper": (nd.Truncated(nd.Normal(0, 2), 1.0, 6.0), stats.truncnorm(0.5, 3, scale=2)),
    "shifted counts": (nd.Geometric(0.3) + 1, stats.geom(0.3)),
    "batch": (nd.Normal([[0.0], [1.0]], 2.0), stats.norm([[0.0], [1.0]], 2.0)),
}


@pytest.mark.parametrize("name", TWINS)
def test_each_method_agrees_with_scipy_s_own_law(name):
    law, theirs = TWINS[name]
    ours = law.to_scipy()
    assert isinstance(ours, type(theirs))
    density = "pmf" if hasattr(theirs, "pmf") else "pdf"
    x, q = [-1, 0, 1, 2, 2.5, 5, np.nan], [-0.1, 0, 0.01, 0.4, 0.9, 1, 1.1]
    calls = [(method, x) for method in (density, f"log{density}", "cdf", "sf", "logcdf", "logsf")]
    calls += [("ppf", q), ("isf", q), ("interval", 0.9), ("stats", "mvsk"), ("moment", 3)]
    calls += [(method,) for method in ("mean", "median", "var", "std", "entropy", "support")]
    for method, *arguments in calls:
        found, expected = (getattr(d, method)(*arguments) for d in (ours, theirs))
        assert np.shape(found) == np.shape(expected), method
        assert_allclose(found, expected, rtol=1e-9, atol=1e-14, err_msg=method)


@pytest.mark.matrix
@pytest.mark.parametrize("name", UNIVARIATE)
def test_every_family(name):
    family, arguments = laws.typical(name)
    law = family(**arguments)
    frozen = law.to_scipy()
    x = frozen.rvs(5, random_state=0)
    assert np.all((frozen.a <= x) & (x <= frozen.b))
    log_density = frozen.logpmf if law.support.is_discrete else frozen.logpdf
    assert_array_equal(log_density(x), law.log_prob(x))


def test_the_tails_are_ours():
    frozen = nd.Gamma(2.0, 1.0).to_scipy()
    assert frozen.logsf(1000.0) == pytest.approx(math.log(1001) - 1000, rel=1e-15)
    assert frozen.dist.logsf(1000.0) == frozen.logsf(1000.0)
    level = 1 - 2**-53  # (1 + level)/2 would round to 1
    assert frozen.sf(frozen.interval(level)[1]) == pytest.approx(2**-54, rel=1e-12)


def test_point_masses_are_kept():
    censored = nd.Censored(nd.Normal(0, 1), 0.0, 2.0).to_scipy()
    assert censored.cdf(0.0) == censored.pdf(0.0) == 0.5
    listed = nd.Empirical([0.5, 1.7, 3.0]).to_scipy()
    assert_allclose(listed.pmf([0.5, 1.0]), [1 / 3, 0])
    assert set(listed.rvs(50, 0)) == {0.5, 1.7, 3.0}


@pytest.mark.parametrize("name", ["continuous", "discrete"])
@pytest.mark.parametrize("conditional", [False, True])
def test_expect(name, conditional):
    law, theirs = TWINS[name]
    for bounds in {}, {"lb": 2}, {"lb": 2, "ub": 6}:
        options = bounds | {"conditional": conditional}
        found = law.to_scipy().expect(math.sqrt, **options)
        assert found == pytest.approx(theirs.expect(np.sqrt, **options), rel=1e-7)
    assert law.to_scipy().expect(ub=-1) == 0
    with pytest.raises(TypeError, match="does not take weight"):
        law.to_scipy().expect(weight="cos")


def test_draws_follow_scipy_s_conventions():
    frozen = nd.Normal([0.0, 100.0], 1.0).to_scipy()
    assert frozen.rvs().shape == (2,)
    assert_allclose(frozen.rvs((1000, 2), random_state=0).mean(0), [0, 100], atol=0.1)
    assert np.unique(nd.Normal([0.0], 1.0).to_scipy().rvs(3)).size == 3
    with pytest.raises(ValueError, match="broadcast"):
        frozen.rvs(3)
    for source in int, np.random.RandomState, np.random.default_rng, nd.Generator:
        assert_array_equal(frozen.rvs(random_state=source(1)), frozen.rvs(random_state=source(1)))
    frozen.random_state = 5
    first, second = frozen.rvs(), frozen.rvs()
    assert_array_equal(first, frozen.rvs(random_state=5))
    assert (first != second).all()
    assert nd.Poisson(np.float32([3])).to_scipy().rvs().dtype == np.int64


def test_angles_are_drawn_where_the_cdf_has_them():
    frozen = nd.VonMises(3.0, 1.0).to_scipy()
    assert stats.kstest(frozen.rvs(500, 0), frozen.cdf).pvalue > 0.01


def test_it_computes_in_double_precision():
    frozen = nd.Normal(np.float32(0), np.float32(1)).to_scipy()
    assert frozen.sf(np.float32(30)) == pytest.approx(stats.norm.sf(30.0), rel=1e-12, abs=0)
    assert frozen.mean().dtype == frozen.rvs().dtype == np.float64


def test_what_takes_a_frozen_distribution():
    law, theirs = TWINS["continuous"]
    frozen, x = law.to_scipy(), law.sample(300, rng=0)
    assert_allclose(stats.probplot(x, dist=frozen)[1], stats.probplot(x, dist=theirs)[1])
    for test in stats.kstest, stats.cramervonmises:
        assert test(x, frozen.cdf).pvalue == pytest.approx(test(x, theirs.cdf).pvalue)
    sampler = sampling.NumericalInversePolynomial(frozen, center=10.0, random_state=0)
    assert sampler.ppf(0.3) == pytest.approx(theirs.ppf(0.3))
    counts = sampling.DiscreteGuideTable(nd.Binomial(5, 0.3).to_scipy(), random_state=0)
    assert counts.ppf(0.9) == stats.binom(5, 0.3).ppf(0.9)


def test_the_unfrozen_law_takes_a_loc_and_a_scale():
    family = nd.Logistic(0.0, 1.0).to_scipy().dist
    x = family(loc=3, scale=2).rvs(200, random_state=0)
    assert_allclose(family.fit(x), stats.logistic.fit(x), rtol=1e-3)
    assert_allclose(family.stats(3, 2, moments="mvsk"), stats.logistic.stats(3, 2, moments="mvsk"))
    assert nd.Poisson(3.0).to_scipy().dist(loc=2).pmf(3) == pytest.approx(stats.poisson.pmf(1, 3))
    for law in nd.Normal([0.0, 1.0], 1.0), nd.Empirical([0.5, 1.5]):
        with pytest.raises(NotImplementedError, match="no unfrozen form"):
            law.to_scipy().dist.cdf([0.0, 1.0])


@pytest.mark.parametrize("name", ["continuous", "discrete"])
def test_copies(name):
    frozen = TWINS[name][0].to_scipy()
    frozen.random_state = 3
    copies = copy.deepcopy(frozen), pickle.loads(stored := pickle.dumps(frozen))
    assert b"_bridges" not in stored
    assert repr(nd.from_scipy(frozen)) == repr(TWINS[name][0])
    assert copies[0].rvs() == copies[1].rvs() == frozen.rvs()


@pytest.mark.parametrize("law", [nd.Dirichlet([1.0, 2.0]), nd.ComplexNormal(0j, 1.0)], ids=repr)
def test_a_law_must_be_of_real_numbers(law):
    with pytest.raises(NotImplementedError, match="to_scipy"):
        law.to_scipy()


def test_to_numpy_takes_one_call_of_the_generator():
    rng, twin = nd.Generator(0), nd.Generator(0)
    first, second = rng.to_numpy(), rng.to_numpy()
    assert first.random() == twin.to_numpy().random() != second.random()
    twin.random()
    assert rng.state == twin.state


def test_what_takes_a_numpy_generator():
    def results(seed):
        rng = nd.Generator(seed)
        rows = pd.Series(range(100)).sample(3, random_state=rng.to_numpy())
        resampled = stats.bootstrap((range(9),), np.mean, random_state=rng.to_numpy())
        points = qmc.Sobol(2, seed=rng.to_numpy()).random(2)
        return rows.tolist(), resampled.standard_error, points.tolist()

    assert results(0) == results(0)
    assert all(a != b for a, b in zip(results(0), results(1), strict=True))
