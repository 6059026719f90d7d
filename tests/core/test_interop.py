"""Other libraries' names for our methods, and our methods in other libraries' hands."""

import inspect
import pickle
import pydoc
from unittest import mock

import joblib
import numpy as np
import pytest
from joblib.externals.loky import get_reusable_executor
from numba import njit
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

import numbadist as nd

LAWS = [nd.Normal(), nd.Poisson(2.0), nd.Censored(nd.Normal(), 0)]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("logpdf", "log_prob"),
        ("ppf", "icdf"),
        ("rvs", "sample"),
        ("pmf", "prob"),
        ("logccdf", "log_sf"),
        ("var", "variance"),
        ("survival_function", "sf"),
    ],
)
def test_a_foreign_name_gives_ours(theirs, ours):
    for owner in (*LAWS, nd.Dirichlet):
        with pytest.raises(AttributeError, match=f"has no {theirs}: use {ours}$"):
            getattr(owner, theirs)


def test_every_hint_names_something_of_ours():
    hinted = [name for name in dir(nd.Normal) if name[0] != "_" and name not in dir(nd.Normal())]
    assert len(hinted) == 20
    for name in hinted:
        with pytest.raises(AttributeError) as caught:
            getattr(nd.Normal(), name)
        ours = str(caught.value).split("use ")[1].split("(")[0]
        assert hasattr(nd.Normal, ours) or hasattr(nd, ours.removeprefix("numbadist."))


class Aliases:
    def ppf(self, level):
        return self.icdf(level)


class Mine(nd.Normal, Aliases):
    def pdf(self, x):
        return self.prob(x)


class MyWrapper(nd.Censored):
    pass


def test_a_subclass_or_a_later_mixin_may_define_the_names():
    d = Mine(3.0)
    assert (d.pdf(1.0), d.ppf(0.5), Mine.ppf(d, 0.5)) == (d.prob(1.0), 3, 3)
    assert {"pdf", "ppf"} <= set(dir(d))
    assert not hasattr(d, "rvs")


@pytest.mark.parametrize("d", [Mine(), MyWrapper(nd.Normal(), 0)], ids=["family", "wrapper"])
def test_an_attribute_of_such_a_name_survives_a_pickle(d):
    d.std = 7
    assert pickle.loads(pickle.dumps(d)).std == 7


def test_introspection_is_unharmed():
    d = nd.Normal()
    assert "rvs" not in dir(d)
    assert "sample" in dict(inspect.getmembers(nd.Normal, callable))
    assert "log_prob" in pydoc.render_doc(nd.Normal)
    assert not hasattr(mock.Mock(spec=d), "rvs")
    assert callable(mock.create_autospec(nd.Normal).log_prob)
    with mock.patch.object(nd.Normal, "rvs", nd.Normal.sample, create=True):
        assert d.rvs(2).shape == (2,)
    assert not hasattr(d, "rvs")


def test_compiled_code_refuses_the_names_too():
    with pytest.raises(TypingError, match="logpdf"):
        njit(lambda d: d.logpdf(0.0))(nd.Normal())


def test_kstest_takes_our_cdf():
    d = nd.Gamma(2.5, 4.0)
    x = d.sample(2000, rng=0)
    ours, theirs = stats.kstest(x, d.cdf), stats.kstest(x, stats.gamma(2.5, scale=0.25).cdf)
    assert ours.statistic == pytest.approx(theirs.statistic, rel=1e-10)
    assert ours.pvalue > 0.01
    assert stats.kstest(1.2 * x, d.cdf).pvalue < 1e-6


def test_sobol_points_through_icdf_beat_random_draws():
    points = stats.qmc.Sobol(2, seed=0).random_base2(12)
    x = nd.Normal([1.0, -1.0], [2.0, 0.5]).icdf(points)
    assert_allclose(x, stats.norm([1, -1], [2, 0.5]).ppf(points), rtol=1e-12, atol=1e-14)
    assert_allclose(x.mean(axis=0), [1, -1], atol=1e-3)  # the error of random draws is 0.03


def test_minimize_takes_our_value_and_gradient():
    x = np.random.default_rng(0).gamma(2.5, 0.25, 2000)

    def loss(theta):
        total, grads = nd.Gamma(*theta).log_likelihood_and_grad(x)
        return -total, [-gradient for gradient in grads.values()]

    result = optimize.minimize(loss, [1.0, 1.0], jac=True, bounds=[(1e-3, None)] * 2)
    shape, _, scale = stats.gamma.fit(x, floc=0)
    assert result.success
    assert_allclose(result.x, [shape, 1 / scale], rtol=1e-4)


@pytest.fixture
def parallel():
    """A `Parallel` that is called again may still be deleting the memory maps that it reuses."""
    yield lambda tasks: joblib.Parallel(n_jobs=2, max_nbytes=1000)(tasks)
    get_reusable_executor(reuse=True).shutdown()


def test_joblib_workers(parallel):
    d = nd.Normal(np.arange(500.0))
    seeded = parallel(joblib.delayed(d.sample)(rng=rng) for rng in nd.default_rng(0).spawn(4))
    assert_array_equal(seeded, [d.sample(rng=rng) for rng in nd.default_rng(0).spawn(4)])
    unseeded = parallel(joblib.delayed(d.sample)() for _ in range(4))
    assert np.unique(unseeded).size == 4 * 500
    # Arrays of this size reach a worker as read-only memory maps.
    assert_array_equal(parallel(map(joblib.delayed(d.log_prob), seeded)), d.log_prob(seeded))
