"""Subclasses that are written over arrays, as for torch."""

import copy
import pickle

import dask.array as da
import numba
import numpy as np
import pytest
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import numbadist as nd
from numbadist._kl import registry
from tests.wrapper_cases import TAILS


class Waiting(nd.Distribution):
    """An exponential law, whose formulas hold only inside its support."""

    arg_constraints = {"rate": nd.constraints.positive}  # noqa: RUF012
    support = nd.constraints.nonnegative

    def __init__(self, rate, validate_args=None):
        self.rate = np.asarray(rate, float)
        super().__init__(self.rate.shape, validate_args=validate_args)

    def rsample(self, sample_shape=(), rng=None):
        return nd.Exponential(self.rate).sample(sample_shape, rng=rng)

    def log_prob(self, value):
        return np.log(self.rate) - self.rate * value

    def cdf(self, value):
        return -np.expm1(-self.rate * value)

    @property
    def variance(self):
        return self.rate**-2


class Die(nd.Distribution):
    support = nd.constraints.integer_interval(0, 2)
    masses = np.array([0.2, 0.3, 0.5])

    def __init__(self):
        super().__init__()

    def sample(self, sample_shape=()):
        return nd.random.choice(3, self._extended_shape(sample_shape), p=self.masses) * 1.0

    def prob(self, value):
        return self.masses[value]

    def cdf(self, value):
        return np.cumsum(self.masses)[value]


class Tempered(nd.Normal):
    def __init__(self, loc, scale, power=0.5):
        super().__init__(loc, scale)
        self.power = power

    def log_prob(self, x, **options):
        return self.power * super().log_prob(x, **options)


X = np.array([[0.1], [0.7], [2.0]])


def test_members_follow_from_those_that_are_defined():
    d, same = Waiting([1.0, 3.0]), nd.Exponential([1.0, 3.0])
    for name in "prob", "sf", "log_cdf", "log_sf", "log_likelihood":
        assert_allclose(getattr(d, name)(X), getattr(same, name)(X), rtol=1e-12, err_msg=name)
    assert_allclose(d.log_likelihood([1, np.nan], [2, 0]), -2.0)
    assert_allclose(d.stddev, same.stddev)
    assert_array_equal(d.sample((4,), rng=0), same.sample(4, rng=0))
    assert d.sample_n(4).shape == (4, 2)
    out = np.empty((3, 2))
    assert d.prob(value=X, out=out) is out
    assert_allclose(out, same.prob(X))
    assert (Waiting.has_rsample, Die.has_rsample) == (True, False)
    assert (d.dtype, Die().dtype, d.event_shape) == (np.float64, np.int64, ())
    assert repr(d) == "Waiting(rate=[1. 3.])"
    assert_allclose(Die().log_prob(2), np.log(0.5))


def test_declared_constraints_are_checked():
    with pytest.raises(ValueError, match="Waiting: rate must be in greater_than"):
        Waiting([1.0, -1.0])
    assert Waiting(-1.0, validate_args=False).batch_shape == ()


def test_what_is_not_defined_raises():
    d = Waiting(1.0)
    for call in lambda: d.icdf(0.5), lambda: d.mean, d.entropy, lambda: d.to("cpu"):
        with pytest.raises(NotImplementedError, match="Waiting has no"):
            call()


@pytest.mark.parametrize("d", [Waiting(1.0), Tempered(0.0, 1.0)], ids=repr)
def test_what_cannot_honour_an_override_points_to_family(d):
    for call in d.grad_log_prob, d.log_likelihood_and_grad, d.fit:
        with pytest.raises(NotImplementedError, match=r"nd\.Family"):
            call([1.0, 2.0])
    with pytest.raises(NotImplementedError, match=r"nd\.Family"):
        nd.Censored(d, 0.5).grad_log_prob(1.0)
    with pytest.raises((TypingError, ValueError), match=r"nd\.Family"):
        numba.njit(lambda law: law.log_prob(1.0))(d)


WRAPPERS = {
    "truncated": lambda d: nd.Truncated(d, [[0.2], [-1.0]], 2.0),
    "censored": lambda d: nd.Censored(d, [[0.2], [-1.0]], 2.0),
    "inflated": lambda d: nd.ZeroInflated(d, [[0.2], [0.4]]),
    "mixture": lambda d: nd.MixtureSameFamily(nd.Categorical([[1, 2], [3, 1]]), d),
    "independent": lambda d: nd.Independent(d, 1),
    "transformed": lambda d: nd.TransformedDistribution(d, nd.AffineTransform([[1], [0]], -2.0)),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_gives_what_it_gives_for_the_built_in_law(name):
    inner = Waiting([1.0, 3.0])
    d, same = WRAPPERS[name](inner), WRAPPERS[name](nd.Exponential([1.0, 3.0]))
    assert d.base_dist is inner
    x = np.reshape([-2.0, 0.0, 0.2, 0.9, 2.0, np.inf, np.nan], (-1, 1, 1)) * np.ones(2)
    for method in "log_prob", "prob", *TAILS * (not d.event_shape):
        assert_allclose(getattr(d, method)(x), getattr(same, method)(x), 1e-9, err_msg=method)
    assert_allclose([d.mean, d.variance], [same.mean, same.variance], rtol=1e-7)
    assert_allclose(d.log_likelihood(x[2]), same.log_likelihood(x[2]))
    draws = d.expand((3, *d.batch_shape)).sample(3000, rng=0)
    assert_array_equal(pickle.loads(pickle.dumps(d)).sample(5, rng=0), d.sample(5, rng=0))
    assert (abs(draws.mean(0) - d.mean) < 4 * d.stddev / np.sqrt(3000)).all()
    assert (draws[:, 0] != draws[:, 1]).mean() > 0.5
    assert d.sample(2, dtype="float32").dtype == np.float32


def test_wrappers_of_integers():
    table = nd.Categorical(Die.masses)
    for wrap in lambda d: nd.Truncated(d, 1), lambda d: nd.ZeroInflated(d, 0.5):
        d, x = wrap(Die()), np.array([-1, 0, 0.5, 1, 2, 3])
        for method in "prob", "cdf":
            assert_allclose(getattr(d, method)(x), getattr(wrap(table), method)(x), atol=1e-15)
        assert d.icdf(0.9) == 2
        assert (draws := d.sample(2000)).dtype == np.int64
        assert stats.binomtest((draws == 2).sum(), 2000, d.prob(2)).pvalue > 1e-3


def test_a_wrapper_takes_dask_arrays():
    d = nd.Censored(Waiting([1.0, 3.0]), 0.2)
    assert_allclose(d.log_prob(da.from_array(X, 2)).compute(), d.log_prob(X))
    assert_allclose(Waiting(2.0).log_likelihood(da.from_array(X, 2)).compute(), 3 * np.log(2) - 5.6)


def test_an_override_of_a_family_is_honoured_throughout():
    d, half = Tempered([0.0, 1.0], 1.0, 0.25), 0.25 * stats.norm.logpdf(X, [0, 1])
    assert_allclose(d.prob(X), np.exp(half))
    assert_allclose(d.log_likelihood(X, X), (X * half).sum())
    for other in pickle.loads(pickle.dumps(d)), copy.copy(d), d.expand((1, 2)), d.astype(float):
        assert_allclose(other.log_prob(X), half)
    assert_allclose(nd.Independent(d, 1).log_likelihood(X * [1, 1]), half.sum())
    mixed = nd.MixtureSameFamily(nd.Categorical([1, 1]), d)
    assert_allclose(mixed.log_prob(X[:, 0]), special.logsumexp(half, 1) - np.log(2))


def test_the_tails_follow_an_overridden_cdf():
    class Squared(nd.Uniform):
        def cdf(self, x):
            return super().cdf(x) ** 2

    d = Squared(0.0, 1.0)
    assert_allclose([d.sf(0.5), d.log_cdf(0.5), d.log_sf(0.5)], [0.75, *np.log([0.25, 0.75])])
    with pytest.raises(NotImplementedError, match="defines cdf over arrays"):
        d.grad_log_sf(0.5)


def test_a_gradient_that_is_defined_is_summed():
    class Scored(Waiting):
        def grad_log_prob(self, x):
            return {"rate": 1 / self.rate - x, "value": -self.rate + 0 * x}

    for wrap in lambda d: d, lambda d: nd.ZeroInflated(d, 0.5):
        total, gradient = wrap(Scored([1.0, 3.0])).log_likelihood_and_grad(X, X)
        expected = wrap(nd.Exponential([1.0, 3.0])).log_likelihood_and_grad(X, X)
        assert_allclose(total, expected[0])
        for name, value in expected[1].items():
            assert_allclose(gradient[name], value)


def test_divergences_are_the_users_own(monkeypatch):
    monkeypatch.setattr(registry, "RULES", dict(registry.RULES))

    class Changed(Tempered):
        pass

    with pytest.raises(NotImplementedError, match="register_kl"):
        nd.kl_divergence(Changed(0.0, 1.0), nd.Normal())
    nd.register_kl(Changed, nd.Normal)(lambda p, q: p.power)
    assert nd.kl_divergence(Changed(0.0, 1.0), nd.Normal()) == 0.5

    class Ruled(Waiting):
        pass

    nd.register_kl(Ruled, Ruled)(lambda p, q: np.log(p.rate / q.rate) + q.rate / p.rate - 1)
    rates = [1.0, 3.0], [2.0, 2.0]
    found = nd.kl_divergence(*(nd.Independent(Ruled(rate), 1) for rate in rates))
    assert_allclose(found, nd.kl_divergence(*map(nd.Exponential, rates)).sum())


def test_flags_can_be_read_from_the_class():
    exceptions = "Through", "LKJ", "VonMisesFisher"
    for name in nd.__all__:
        family = getattr(nd, name)
        if getattr(family, "_FORMS", None) and not any(word in name for word in exceptions):
            discrete = family._FORMS[0].law.kind is int or family is nd.Empirical
            assert family.has_rsample is not discrete, name
            assert isinstance(family.has_enumerate_support, bool), name
    assert (nd.Bernoulli.has_enumerate_support, nd.Poisson.has_enumerate_support) == (True, False)


def test_paddles_name_follows_an_override():
    class Doubled(nd.Normal):
        def log_prob(self, value):
            return super().log_prob(value) + np.log(2)

    assert np.isclose(Doubled().probs(0.3), 2 * nd.Normal().probs(value=0.3))
