"""Transforms that are not one-to-one on the base's support, or not defined on all of it."""

import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import numbadist as nd
from numbadist import transforms as T

LEVELS = np.array([1e-60, 1e-9, 0.1, 0.45])


def power(exponent, base=None, **options):
    base = nd.Normal() if base is None else base
    return nd.TransformedDistribution(base, T.PowerTransform(exponent), **options)


@pytest.mark.parametrize(
    ("d", "law"),
    [
        (lambda: power(2.0), nd.Chi2(1.0)),
        (lambda: power(2.0, nd.Normal(1.5)), nd.NoncentralChi2(1.0, 2.25)),
        (lambda: power(-2.0), nd.InverseGamma(0.5, 0.5)),
        (lambda: power(-1.0, nd.Cauchy(1.0, 1.0)), nd.Cauchy(0.5, 0.5)),
        (lambda: nd.TransformedDistribution(nd.Normal(), T.AbsTransform()), nd.HalfNormal(1.0)),
    ],
)
def test_known_laws(d, law):
    d, x = d(), np.r_[law.icdf(LEVELS), law.isf(LEVELS), -1.0, -np.inf, np.inf, np.nan]
    for name in ("log_prob", "cdf", "sf", "log_cdf", "log_sf"):
        assert_allclose(getattr(d, name)(x), getattr(law, name)(x), 1e-11, err_msg=name)
    for name in ("icdf", "isf"):
        levels = np.r_[0, LEVELS, 1]
        assert_allclose(getattr(d, name)(levels), getattr(law, name)(levels), 1e-11, err_msg=name)


def test_a_batch_of_odd_and_even_exponents():
    d = power([3.0, 2.0, 1.0, -1.0])
    ndtr = stats.norm.cdf
    assert_allclose(d.cdf(-8.0), [ndtr(-2), 0, ndtr(-8), 0.5 - ndtr(-1 / 8)], 1e-13)
    assert_allclose(d.support.lower_bound, [-np.inf, 0, -np.inf, -np.inf])
    assert_allclose(d.cdf(d.icdf(0.2)), 0.2, 1e-13)
    assert_allclose(pickle.loads(pickle.dumps(d)).prob(-8.0)[0], float(mp.npdf(2)) / 12, 1e-14)


def test_a_bounded_base():
    d = power(2.0, nd.Uniform(-1.0, 2.0))
    assert (d.support.lower_bound, d.support.upper_bound) == (0, 4)
    assert_allclose(d.prob([0.25, 2.25, 4.5]), [2 / 3, 1 / 9, 0], 1e-14)
    assert_allclose(
        power(-1.0, nd.Uniform(-1.0, 2.0)).cdf([-2, 0, 0.3, 1]), [1 / 6, 1 / 3, 1 / 3, 2 / 3]
    )
    assert_allclose(power(-1.0, nd.Uniform(-2.0, 0.0)).icdf([0, 0.5, 1]), [-np.inf, -1, -0.5])


def test_summaries():
    assert_allclose([power(2.0).mean, power(2.0).entropy()], [1, nd.Chi2(1.0).entropy()], 1e-10)
    assert np.isnan(power(-1.0, nd.Normal(10.0)).mean)


def chain(loc, shift, exponent, scale):
    parts = [T.AffineTransform(shift, 2.0), T.PowerTransform(exponent), T.AffineTransform(1, scale)]
    return nd.TransformedDistribution(nd.Normal(loc), parts)


@pytest.mark.parametrize("exponent", [2.0, 3.0, -1.0, -2.0])
@pytest.mark.parametrize("name", ["log_prob", "log_cdf", "log_sf"])
def test_gradients(name, exponent):
    point, y = np.array([0.3, -0.2, exponent, -1.5]), np.array([-9.0, -1.0, 0.7, 0.99])
    y = np.r_[y, 1.2, 6.0] if exponent % 2 else y
    got, step = getattr(chain(*point), "grad_" + name)(y), 1e-6
    keys = {"base_distribution.loc": 0, "transforms.0.loc": 1, "transforms.2.scale": 3, "value": 4}
    for key, i in keys.items():
        after, before = (
            getattr(chain(*(point + move[:4])), name)(y + move[4])
            for move in (step * np.eye(5)[i], -step * np.eye(5)[i])
        )
        assert_allclose(got[key], (after - before) / (2 * step), 1e-6, 1e-8, err_msg=key)
    if name == "log_prob":
        for key, total in chain(*point).log_likelihood_and_grad(y)[1].items():
            assert_allclose(total, got[key].sum(), 1e-12, 1e-13, err_msg=key)


@pytest.mark.parametrize("name", ["grad_log_prob", "grad_log_cdf", "grad_log_sf"])
def test_the_exponent_has_the_gradient_that_it_has_after_abs(name):
    y = np.array([-1.0, 0.1, 3.0])
    got = getattr(power(2.0), name)(y)["transforms.0.exponent"]
    assert_allclose(got, getattr(power(2.0, nd.HalfNormal(1.0)), name)(y)["transforms.0.exponent"])


@pytest.mark.exhaustive
def test_gradient_of_the_entropy():
    d = nd.TransformedDistribution(nd.Normal(0.0, 4.0), T.AbsTransform())
    assert_allclose(d.grad_entropy()["base_distribution.scale"], 0.25, 1e-9)
    assert_allclose(power(2.0, nd.Normal(0.0, 4.0)).grad_entropy()["base_distribution.scale"], 0.5)


def test_what_has_no_meaning_is_refused():
    for transform in T.PowerTransform(0.5), T.ExpTransform().inv, T.TanhTransform().inv:
        with pytest.raises(ValueError, match="mass outside the domain"):
            nd.TransformedDistribution(nd.Normal(), transform)
    with pytest.raises(ValueError, match="mass outside the domain"):
        nd.TransformedDistribution(nd.Normal(), [T.PowerTransform(3), T.PowerTransform(0.5)])
    d = power(0.5, nd.Normal([0.0, 100.0]), validate_args=False)
    assert_allclose(d.cdf(10.0), [np.nan, 0.5])


def test_what_cannot_be_taken_by_branches_is_refused():
    pair = nd.MultivariateNormal(np.zeros(2), np.eye(2))
    for base in nd.DiscreteUniform(-3, 3), nd.VonMises(3.0, 1.0), pair:
        d = power(2.0, base)
        with pytest.raises(NotImplementedError, match="needs a continuous law on the line"):
            d.log_prob(d.sample(rng=0))
    with pytest.raises(NotImplementedError, match="bijective"):
        nd.kl_divergence(power(2.0), power(2.0, nd.Normal(1.0)))
    assert nd.kl_divergence(power(3.0), power(3.0, nd.Normal(1.0))) == 0.5


def test_independent_entries_are_each_taken_by_branches():
    each = 2 * nd.Normal([0.5, 100.0], 1.0) ** 2
    d, y = 2 * nd.Independent(nd.Normal([0.5, 100.0], 1.0), 1) ** 2, np.array([1.0, 2e4])
    assert d.log_prob(y) == pytest.approx(each.log_prob(y).sum(), rel=1e-14)
    assert d.entropy() == pytest.approx(each.entropy().sum(), rel=1e-10)
    found, expected = (law.log_likelihood_and_grad(y)[1] for law in (d, each))
    assert [key.replace("base_distribution.base", "base") for key in found] == list(expected)
    for ours, theirs in zip(found.values(), expected.values(), strict=True):
        assert_allclose(ours, theirs, rtol=1e-12)
