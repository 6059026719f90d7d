"""What every wrapper promises."""

import copy
import doctest
import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from numbadist._core import nested
from numbadist._core.arraymath import aligned, sum_to
from numbadist._registry import built_ins
from numbadist._wrappers.base import Wrapper
from tests.wrapper_cases import CASES, DIFFERENTIABLE, TAILS

QUICK = {
    *("truncated", "truncated tail", "censored", "inflated", "mixture", "mixture of vectors"),
    *("independent", "lognormal", "reversed", "squashed", "simplex", "hurdle", "one mixture"),
}
UNIVARIATE = [name for name in CASES if name.split()[-1] not in ("vectors", "squashed", "simplex")]
UNIVARIATE = [name for name in UNIVARIATE if not name.startswith("independent")]
WRAPPERS = list(built_ins(Wrapper).values())


def over(names):
    cases = [n if n in QUICK else pytest.param(n, marks=pytest.mark.exhaustive) for n in names]
    return pytest.mark.parametrize("d", cases, indirect=True)


@pytest.fixture
def d(request):
    return CASES[request.param]()


@over(CASES)
def test_draws(d):
    x = d.sample((5, 2), rng=1)
    assert (x.shape, x.dtype) == ((5, 2, *d.batch_shape, *d.event_shape), d.dtype)
    assert d.support.check(x).all()
    assert d.support.event_dim == len(d.event_shape)
    logs = d.log_prob(x)
    assert np.isfinite(logs).all()
    assert logs.shape == (5, 2, *d.batch_shape)
    assert_allclose(d.prob(x), np.exp(logs), rtol=1e-13)
    out = np.empty_like(x)
    assert d.sample(out=out, rng=1) is out
    assert_array_equal(out, x)
    assert d.sample(0).shape == (0, *x.shape[2:])
    assert d.log_prob(x[:0]).shape == (0, *logs.shape[1:])
    assert d.log_likelihood(x[:0]) == 0
    one = d.sample()
    assert isinstance(one, np.ndarray if x.ndim > 2 else np.generic)
    assert isinstance(d.log_prob(one), np.ndarray if d.batch_shape else np.float64)
    assert np.isnan(d.log_prob(one * np.nan)).all()
    if d.has_rsample:
        assert_array_equal(d.rsample((5, 2), rng=1), x)
    else:
        with pytest.raises(NotImplementedError, match="pathwise"):
            d.rsample()


@over(CASES)
def test_a_failed_draw_changes_nothing(d):
    rng = nd.default_rng(0)
    before, out = rng.state, np.zeros((3, *d.batch_shape, *d.event_shape))
    for bad in ({"shape": 4}, {"dtype": np.float32}, {"dtype": complex}, {"device": "tpu"}):
        with pytest.raises((ValueError, TypeError)):
            d.sample(out=out, rng=rng, **bad)
    with pytest.raises((ValueError, TypeError), match=r"too small|dtype must"):
        d.sample(3, rng=rng, dtype=bool)
    assert rng.state == before
    assert not out.any()


@over(UNIVARIATE)
def test_draws_fit_the_tails_and_the_summaries(d):
    count = 20_000
    x = d.sample(count, rng=2)
    levels = np.array([0.002, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.998])
    edges = d.icdf(aligned(levels, x.ndim))
    seen, law = (x[:, None] <= edges).sum(0), stats.binom(count, d.cdf(edges))
    assert np.minimum(law.cdf(seen), law.sf(seen - 1)).min() > 1e-6
    mean, variance = d.mean, d.variance
    assert_allclose(d.stddev**2, variance, rtol=1e-14)
    for terms, expected in (x, mean), ((x - mean) ** 2, variance), (-d.log_prob(x), d.entropy()):
        assert np.shape(expected) == d.batch_shape
        assert np.all(abs(terms.mean(0) - expected) < 5 * terms.std(0) / count**0.5)


@over(UNIVARIATE)
def test_tails(d):
    x = d.sample(30, rng=3)
    assert_allclose(d.cdf(x) + d.sf(x), 1, rtol=1e-14)
    assert_allclose(np.exp([d.log_cdf(x), d.log_sf(x)]), [d.cdf(x), d.sf(x)], rtol=1e-13)
    rtol = 0 if d.support.is_discrete else 1e-9
    assert_allclose(d.icdf(d.cdf(x)), x, rtol, rtol)
    assert_allclose(d.isf(d.sf(x)), x, rtol, rtol)
    assert_array_equal(d.icdf(0), d.isf(1))
    assert np.all((d.icdf(0) <= x) & (x <= d.icdf(1)))
    for name, expected in ("cdf", [0, 1]), ("sf", [1, 0]), ("prob", [0, 0]):
        for end, value in zip((-np.inf, np.inf), expected, strict=True):
            assert_array_equal(getattr(d, name)(end), value)
    assert np.isnan([d.icdf(-0.1), d.isf(1.1)] + [getattr(d, n)(np.nan) for n in TAILS]).all()
    for name in ("log_prob", *TAILS):
        levels = np.linspace(0.1, 0.9, x.size).reshape(x.shape)
        at = levels if name[0] == "i" else x.astype(float)
        expected = getattr(d, name)(at)
        assert getattr(d, name)(at, out=at) is at
        assert_array_equal(at, expected)


@over(CASES)
def test_float32(d):
    single = d.astype(np.float32)
    x = single.sample(200, rng=4)
    assert x.dtype == single.dtype == np.float32
    for law in d, single:
        logs = law.log_prob(x)
        assert logs.dtype == law.log_likelihood(x).dtype == np.float32
        assert np.isfinite(logs).all()
    if not d.event_shape:
        assert single.cdf(x).dtype == single.icdf(0.5).dtype == single.mean.dtype == np.float32
        assert_allclose(single.icdf(0.43), d.icdf(0.43), rtol=1e-5, atol=1e-6)


@over(DIFFERENTIABLE)
def test_gradients(d):
    x, rng = d.sample(40, rng=5), np.random.default_rng(0)
    weights = rng.uniform(0.5, 2, (40, *d.batch_shape))
    partials = d.grad_log_prob(x)
    total, gradient = d.log_likelihood_and_grad(x, weights)
    assert total == pytest.approx((weights * d.log_prob(x)).sum(), rel=1e-13)
    assert d.log_likelihood(x, weights) == pytest.approx(total, rel=1e-13)
    assert list(partials) == list(gradient) + ["value"] * (not d.support.is_discrete)
    for name, found in gradient.items():
        at = np.asarray(nested.look_up(d, name), float)
        assert np.shape(found) == at.shape
        each = partials[name]
        assert_allclose(sum_to(aligned(weights, each.ndim) * each, at.shape), found, 1e-10, 1e-10)
        move = 1e-7 * rng.uniform(0.5, 1, at.shape)
        ahead, behind = (d.replace(**{name: at + h}) for h in (move, -move))
        # A point mass moves with the parameter, and so does a value on it.
        on_mass = [moved.sample(40, rng=5) for moved in (ahead, behind)]
        stays = np.isin(x, np.unique(x)[np.unique(x, return_counts=True)[1] == 1])
        a, b = (np.where(stays | (abs(y - x) > 1e-5), x, y) for y in on_mass)
        change = ahead.log_likelihood(a, weights) - behind.log_likelihood(b, weights)
        assert (found * move).sum() == pytest.approx(change / 2, rel=1e-4, abs=2e-11), name
    if "value" in partials:
        move = 1e-7 * rng.standard_normal(x.shape)
        move -= move.mean(-1, keepdims=True) * (d.support is nd.constraints.simplex)
        change = (d.log_prob(x + move) - d.log_prob(x - move))[..., None]
        found = (partials["value"] * move).reshape(*change.shape[:-1], -1).sum(-1, keepdims=True)
        smooth = abs(d.log_prob(x + move) - d.log_prob(x)) < 1e-3
        assert smooth.any()
        assert_allclose(found[smooth], change[smooth] / 2, rtol=1e-5, atol=1e-12)


def assert_differences(d, gradient, function):
    """`gradient`, in the parameters' own shapes, is that of the number `function(d)`."""
    rng = np.random.default_rng(1)
    for name, found in gradient.items():
        at = np.asarray(nested.look_up(d, name), float)
        move = rng.uniform(0.5, 1, at.shape)
        ahead, behind = (function(d.replace(**{name: at + h * move})) for h in (1e-6, -1e-6))
        expected = pytest.approx((ahead - behind) / 2e-6, rel=1e-4, abs=1e-6)
        assert (found * move).sum() == expected, name


def totalled(d, partials):
    return {k: sum_to(g, np.shape(nested.look_up(d, k))) for k, g in partials.items()}


@over([name for name in UNIVARIATE if name in DIFFERENTIABLE])
@pytest.mark.parametrize("name", ["log_cdf", "log_sf"])
def test_tail_gradients(d, name):
    x, gradient = d.sample(12, rng=9), getattr(d, f"grad_{name}")
    low, high = d.icdf(0.001), d.isf(0.001)
    x = x + (high - low) * 0.0003  # off any point mass
    x = np.where(np.isfinite(getattr(d, name)(x)), x, d.icdf(0.3) + (high - low) * 0.0003)
    partials, scores = gradient(x), d.grad_log_prob(x)
    assert [(k, g.shape) for k, g in partials.items()] == [(k, g.shape) for k, g in scores.items()]
    if (slope := partials.pop("value", None)) is not None:
        change = getattr(d, name)(x + 1e-7) - getattr(d, name)(x - 1e-7)
        assert_allclose(slope, change / 2e-7, rtol=2e-5, atol=1e-6)
    assert_differences(d, totalled(d, partials), lambda law: getattr(law, name)(x).sum())
    assert not any(g.any() for end in (-np.inf, np.inf) for g in gradient(end).values())
    assert all(np.isnan(g).all() for g in gradient(np.nan).values())
    assert all(not g.size for g in gradient(x[:0]).values())


@over([name for name in UNIVARIATE if name in QUICK])
def test_tail_gradients_in_float32(d):
    x = d.sample(12, rng=9, dtype=np.float32)
    single, double = d.grad_log_sf(x), d.grad_log_sf(x.astype(float))
    for name, found in single.items():
        assert found.dtype == np.float32
        assert_allclose(found, double[name], rtol=1e-3, atol=1e-4)


@over(DIFFERENTIABLE)
def test_entropy_gradient(d):
    try:
        d.entropy()
    except NotImplementedError:
        with pytest.raises(NotImplementedError, match="has no grad_entropy"):
            d.grad_entropy()
        return
    partials, scores = d.grad_entropy(), d.grad_log_prob(d.sample(rng=0))
    scores.pop("value", None)
    assert [(k, g.shape) for k, g in partials.items()] == [(k, g.shape) for k, g in scores.items()]
    assert_differences(d, totalled(d, partials), lambda law: law.entropy().sum())


@over(DIFFERENTIABLE)
def test_pullback(d):
    with pytest.raises(NotImplementedError, match="has no fisher_information"):
        d.fisher_information()
    rng = nd.default_rng(1)
    state, out = rng.state, np.empty((30, *d.batch_shape, *d.event_shape))
    with pytest.raises(ValueError if d.has_rsample else NotImplementedError):
        d.rsample_vjp(4, out=out, rng=rng)
    assert rng.state == state
    if not d.has_rsample:
        return
    z, pullback = d.rsample_vjp(out=out, rng=rng)
    assert z is out
    assert_array_equal(z, d.sample(30, rng=1))
    upstream = np.random.default_rng(0).normal(size=z.shape)
    gradient = pullback(upstream)
    assert list(gradient) == list(d.log_likelihood_and_grad(z)[1])
    assert_differences(d, gradient, lambda law: (upstream * law.sample(30, rng=1)).sum())
    one, pull_one = d.rsample_vjp(rng=1)
    assert_array_equal(one, d.sample(rng=1), strict=True)
    single, pull_single = d.astype(np.float32).rsample_vjp(30, rng=1)
    assert_array_equal(single, d.astype(np.float32).sample(30, rng=1), strict=True)
    z, pullback = d.rsample_vjp(30, rng=1)
    z[...] = np.nan
    for name, found in gradient.items():
        assert found.shape == pull_one(1)[name].shape == np.shape(nested.look_up(d, name))
        assert_array_equal(pullback(upstream)[name], found)
        assert pull_single(upstream)[name].dtype == np.float32
        assert not d.rsample_vjp(0)[1](1.0)[name].any()
    with pytest.raises(ValueError, match="upstream has shape"):
        pullback(upstream[None])


@over(["truncated", "censored counts", "hurdle", "lognormal", "squashed", "independent counts"])
def test_values_outside_the_support_add_nothing_to_a_gradient(d):
    x = d.sample(4, rng=6)
    _, expected = d.log_likelihood_and_grad(x[1:])
    x[0] = [-9, x[0, 1]] if d.event_shape else -9
    total, gradient = d.log_likelihood_and_grad(x)
    assert total == -np.inf
    dropped, same = d.log_likelihood_and_grad(x, aligned(np.arange(4) > 0, 1 + len(d.batch_shape)))
    assert dropped == pytest.approx(d.log_likelihood(x[1:]))
    for name in expected:
        assert_allclose([gradient[name], same[name]], [expected[name]] * 2, rtol=1e-12)
    assert not any(g[0].any() for g in d.grad_log_prob(x).values())


@over(["truncated", "mixture", "squashed"])
def test_a_long_call_agrees_with_its_pieces(d):
    x = d.sample(70_000, rng=7)
    pieces = np.split(x, 10)
    assert_array_equal(d.log_prob(x), np.concatenate([d.log_prob(piece) for piece in pieces]))
    total, gradient = d.log_likelihood_and_grad(x)
    parts = [d.log_likelihood_and_grad(piece) for piece in pieces]
    assert total == pytest.approx(sum(part[0] for part in parts), rel=1e-12)
    for name, found in gradient.items():
        assert_allclose(found, sum(part[1][name] for part in parts), rtol=1e-9)


@over(CASES)
def test_copies(d):
    x = d.sample(3, rng=8)
    d.log_prob(x)
    for twin in pickle.loads(pickle.dumps(d)), copy.deepcopy(d), d.replace(), d.to("cpu"):
        assert (type(twin), repr(twin)) == (type(d), repr(d))
        assert_array_equal(twin.sample(3, rng=8), x)
        assert twin._precision is None
    assert d.__reduce__()[2] is None
    assert repr(type(d)(**d.params)).split("(")[:2] == repr(d).split("(")[:2]
    as_given = {k: v for k, v in d.params.items() if k not in ("weights", "logits")}  # normalised
    assert all(repr(getattr(d, name)) == repr(value) for name, value in as_given.items())
    wide = d.expand((4, *d.batch_shape))
    assert (wide.batch_shape, wide.event_shape) == ((4, *d.batch_shape), d.event_shape)
    assert_allclose(wide.log_prob(x[0]), [d.log_prob(x[0])] * 4, rtol=1e-14)
    draws = wide.sample(50, rng=0)
    assert (draws[:, 0] != draws[:, 1]).any()
    with pytest.raises(TypeError, match="takes"):
        d.replace(nonsense=1)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_doctests(wrapper):
    failed, attempted = doctest.testmod(inspect.getmodule(wrapper))
    assert attempted > failed == 0
