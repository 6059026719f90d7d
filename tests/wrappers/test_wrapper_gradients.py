"""Wrappers' gradients of tails, draws and entropies, against mpmath."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist import transforms as T
from numbadist._core import nested
from numbadist._core.arraymath import sum_to
from tests.transform_cases import TRANSFORMS, argument
from tests.wrapper_cases import mixture, transformed

exhaustive = pytest.mark.exhaustive
INF = np.inf


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(80):
        yield


def assert_gradient(found, d, exact, floor=0.0):
    """`found` is the gradient of `exact`, which takes the entries of d's parameters in turn."""
    point = [mp.mpf(float(v)) for name in found for v in np.ravel(nested.look_up(d, name))]
    step, expected = mp.mpf(10) ** -15, []
    for i, value in enumerate(point):
        ahead, behind = (exact(*point[:i], value + h, *point[i + 1 :]) for h in (step, -step))
        expected.append(float((ahead - behind) / (2 * step)))
    totals = [sum_to(g, np.shape(nested.look_up(d, name))).ravel() for name, g in found.items()]
    assert_allclose(np.concatenate(totals), expected, 1e-9, floor)


# Each law is a function of its parameters, which returns P(a < X ≤ b) as a function of a and b.


def normal(loc, scale):
    def mass(a, b):
        a, b = (a - loc) / scale, (b - loc) / scale
        return mp.ncdf(-a) - mp.ncdf(-b) if a > 0 else mp.ncdf(b) - mp.ncdf(a)

    return mass


def gamma(shape, rate):
    def above(x):
        return mp.gammainc(shape, rate * max(x, 0), mp.inf, regularized=True) if x < INF else 0

    return lambda a, b: above(a) - above(b)


def uniform(low, high):
    return lambda a, b: max(min(b, high) - max(a, low), 0) / (high - low)


def cut(law, low=-mp.inf, high=mp.inf):
    return lambda a, b: law(max(a, low), max(min(b, high), a, low)) / law(low, high)


def blend(weights, *laws):
    return lambda a, b: mp.fdot(weights, [law(a, b) for law in laws]) / sum(weights)


def at_zero(a, b):
    return 1 if a < 0 <= b else 0


def two_normals(u, v, m, n, s):
    return blend([mp.exp(u), mp.exp(v)], normal(m, s), normal(n, s))


def window(low, high):
    return nd.Truncated(nd.Normal(0.0, 1.0), low, high), lambda m, s, a, b: cut(normal(m, s), a, b)


WINDOWS = {
    "bulk": window(-1.0, 2.0),
    "open": window(-INF, 0.5),
    "far": window(40.0, INF),
    "far left": window(-41.0, -40.0),
    "narrow": window(2.0, 2.0 + 2.0**-14),
    "gamma": (
        nd.Truncated(nd.Gamma(0.5, 2.0), high=3.0),
        lambda a, r, high: cut(gamma(a, r), high=high),
    ),
    "far gamma": (
        nd.Truncated(nd.Gamma(2.0, 1.0), 1000.0),
        lambda a, r, low: cut(gamma(a, r), low),
    ),
    "moving support": (
        nd.Truncated(nd.Uniform(0.0, 3.0), -1.0, 2.0),
        lambda a, b, low, high: cut(uniform(a, b), low, high),
    ),
    "twice": (
        nd.Truncated(nd.Truncated(nd.Normal(0.0, 1.0), 1.0), 0.5, 2.0),
        lambda m, s, inner, low, high: cut(cut(normal(m, s), inner), low, high),
    ),
}
LAWS = WINDOWS | {
    "mixture": (mixture(nd.Normal([-2.0, 3.0], 1.5), logits=[0.0, 0.0]), two_normals),
    "lopsided": (mixture(nd.Normal([-2.0, 3.0], 1.5), logits=[40.0, 0.0]), two_normals),
    "steps": (
        mixture(nd.Uniform([0.0, 1.0], [2.0, 4.0]), [1.0, 1e-9]),
        lambda u, v, a, b, c, e: blend([u, v], uniform(a, c), uniform(b, e)),
    ),
    "cut mixture": (
        nd.Truncated(mixture(nd.Normal([-2.0, 3.0], 1.5), logits=[0.0, 1.0]), 0.0),
        lambda u, v, m, n, s, low: cut(two_normals(u, v, m, n, s), low),
    ),
    "inflated": (
        nd.ZeroInflated(nd.Truncated(nd.Normal(0.0, 1.0), -1.0), 1e-3),
        lambda m, s, low, gate: blend([gate, 1 - gate], at_zero, cut(normal(m, s), low)),
    ),
    "reciprocal": (
        transformed(nd.Gamma(1.0, 2.0), T.PowerTransform(-1.0)),
        lambda k, r, p: lambda a, b: gamma(k, r)(b ** (1 / p), a ** (1 / p) if a > 0 else INF),
    ),
}


def over(laws, quick=("bulk", "far", "narrow", "lopsided", "inflated")):
    cases = [pytest.param(*laws[n], id=n, marks=[exhaustive] * (n not in quick)) for n in laws]
    return pytest.mark.parametrize(("d", "law"), cases)


def density(law, x):
    h = mp.mpf(10) ** -35 * (abs(x) or 1)
    return law(x - h, x + h) / (2 * h)


def law_at(d, law, names):
    return law(*(mp.mpf(float(v)) for k in names for v in np.ravel(nested.look_up(d, k))))


@over(LAWS)
@pytest.mark.parametrize("level", [1e-6, 0.2, 0.7, 1 - 1e-6])
def test_tails_and_density(d, law, level):
    x = mp.mpf(float(d.icdf(level)))
    for method, ends, sign in (d.grad_log_cdf, (-mp.inf, x), 1), (d.grad_log_sf, (x, mp.inf), -1):
        found = method(float(x))
        slope, exact = found.pop("value"), law_at(d, law, found)
        assert_allclose(slope, float(sign * density(exact, x) / exact(*ends)), 1e-9)
        assert_gradient(found, d, lambda *p, ends=ends: mp.log(law(*p)(*ends)), 1e-14 * abs(slope))
    found = d.grad_log_prob(float(x))
    del found["value"]
    assert_gradient(found, d, lambda *p: mp.log(density(law(*p), x)), 1e-14)


@over(WINDOWS)
def test_a_truncated_draw_keeps_its_quantile(d, law):
    z, pullback = d.rsample_vjp(6, rng=0)
    for x, upstream in zip(map(mp.mpf, z), np.eye(6), strict=True):
        found = pullback(upstream)
        height = density(law_at(d, law, found), x)
        assert_gradient(found, d, lambda *p, x=x, f=height: law(*p)(x, mp.inf) / f, 1e-15)


def entropy_between(law, *cuts):
    def term(x):
        height = density(law, x)
        return -height * mp.log(height) if height > 0 else 0

    return mp.quad(term, cuts, method="gauss-legendre", maxdegree=4)


def surprise(*masses):
    return -sum(m * mp.log(m) for m in masses)


def window_entropy(m, s, low, high):
    ends = [(end - m) / s for end in (low, high)]
    mass, (a, b) = normal(m, s)(low, high), [z * mp.npdf(z) if abs(z) < INF else 0 for z in ends]
    return mp.log(mp.sqrt(2 * mp.pi * mp.e) * s * mass) + (a - b) / (2 * mass)


def censored_entropy(m, s, low, high):
    law = normal(m, s)
    masses = law(-mp.inf, low), law(low, high), law(high, mp.inf)
    return surprise(*masses) + masses[1] * window_entropy(m, s, low, high)


def steps_entropy(u, v, a, b, c, e):
    return entropy_between(blend([u, v], uniform(a, c), uniform(b, e)), a, b, c, e)


def poisson_masses(rate, counts):
    return [mp.exp(-rate) * rate**k / mp.factorial(k) for k in counts]


def counts_entropy(rate, gate):
    masses = poisson_masses(rate, range(1, 90))
    return surprise(gate, *((1 - gate) * m / sum(masses) for m in masses))


def inflated_entropy(rate, gate):
    zero, *rest = ((1 - gate) * m for m in poisson_masses(rate, range(90)))
    return surprise(gate + zero, *rest)


def power_entropy(k, r, p):
    own = k - mp.log(r) + mp.loggamma(k) + (1 - k) * mp.digamma(k)
    return own + mp.log(abs(p)) + (p - 1) * (mp.digamma(k) - mp.log(r))


ENTROPIES = {
    **{name: (WINDOWS[name][0], window_entropy) for name in ("bulk", "open", "far", "narrow")},
    "censored": (nd.Censored(nd.Normal(0.3, 2.0), -1.0, 2.0), censored_entropy),
    "moving support": (WINDOWS["moving support"][0], lambda a, b, low, high: mp.log(high - a)),
    "steps": (mixture(nd.Uniform([0.0, 1.0], [2.0, 4.0]), [1.0, 2.0]), steps_entropy),
    "mixture": (
        LAWS["mixture"][0],
        lambda *p: entropy_between(two_normals(*p), -16, -5, 0.5, 6, 17),
    ),
    "apart": (
        mixture(nd.Normal([-200.0, 300.0], 1.5), [1.0, 3.0]),
        lambda u, v, m, n, s: surprise(u / (u + v), v / (u + v)) + mp.log(s),
    ),
    "hurdle": (nd.ZeroInflated(nd.Truncated(nd.Poisson(2.0), 1), 0.4), counts_entropy),
    "extra zeros": (nd.ZeroInflated(nd.Poisson(2.0), 0.4), inflated_entropy),
    "power": (transformed(nd.Gamma(0.7, 2.0), T.PowerTransform(-3.0)), power_entropy),
    "exp of uniform": (
        transformed(nd.Uniform(1.0, 4.0), T.ExpTransform()),
        lambda a, b: mp.log(b - a) + (a + b) / 2,
    ),
    "shifted gamma": (
        nd.Truncated(transformed(nd.Gamma(3.0, 1.0), T.AffineTransform(-1.0, 2.0)), high=500.0),
        lambda k, r, loc, scale, high: power_entropy(k, r, 1) + mp.log(scale),
    ),
}


@over(ENTROPIES, quick=("bulk", "censored"))
def test_entropy(d, law):
    assert_gradient(d.grad_entropy(), d, law, 1e-11)


@exhaustive
def test_an_entropy_gradient_that_diverges_term_by_term_is_refused():
    spike = transformed(nd.Gamma(0.5, 1.0), T.AffineTransform(1.0, 1.0))
    with pytest.raises(NotImplementedError, match="no grad_entropy that can be computed"):
        nd.Truncated(spike, high=3).grad_entropy()


@exhaustive
def test_a_bound_at_an_infinite_density_has_no_pull():
    d = nd.Truncated(nd.Gamma(0.002, 1.0), 0.0, 3.0)
    z, pullback = d.rsample_vjp(500, rng=0)
    for gradient in pullback(np.cos(np.arange(500))), d.log_likelihood_and_grad(z[z > 0])[1]:
        assert np.isfinite(list(gradient.values())).all()
    assert d.grad_log_prob(1.0)["low"] == 0


@exhaustive
def test_a_window_on_an_angle_moves_with_the_turn():
    d = nd.Truncated(nd.VonMises(1.0, 0.5), -INF, 2.0)
    gradient = d.rsample_vjp(50, rng=0)[1](1.0)
    assert gradient["low"] == 0
    assert gradient["d.loc"] + gradient["high"] == pytest.approx(50, rel=1e-10)


def test_a_long_pullback_is_summed_in_pieces():
    z, pullback = nd.Truncated(nd.Normal(0.5, 2.0), -1.0, 3.0).rsample_vjp(70_000, rng=0)
    loc, scale, low, high = pullback(1).values()
    # A shift or a scaling of every parameter does the same to the draw.
    assert_allclose([loc + low + high, 0.5 * loc + 2 * scale - low + 3 * high], [z.size, z.sum()])


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_draw_passes_through_every_transform(name, inverse):
    t, shape = TRANSFORMS[name]
    x = argument(shape)
    x, t = (t(x), t.inv) if inverse else (x, t)
    # A scale of 1e-300 leaves the draw at loc, and so on a simplex or among symmetric matrices.
    d = transformed(nd.Normal(x, 1e-300), t)
    z, pullback = d.rsample_vjp(2, rng=0)
    assert_array_equal(z, d.sample(2, rng=0))
    rng = np.random.default_rng(0)
    upstream = rng.normal(size=z.shape)
    gradient = pullback(upstream)
    del gradient["base_distribution.scale"]
    assert len(gradient) > 1 or not t._has_parameters
    for key, found in gradient.items():
        at, move = nested.look_up(d, key), 1e-6 * rng.uniform(0.5, 1, found.shape)
        move = move + move.T if name == "definite" else move
        ahead, behind = (d.replace(**{key: at + h}).sample(2, rng=0) for h in (move, -move))
        assert_allclose((found * move).sum(), (upstream * (ahead - behind)).sum() / 2, 1e-6, 1e-14)


class Falling(T.Transform):
    domain = codomain = nd.constraints.real
    bijective, sign = True, -1

    def _call(self, x):
        return -np.sinh(x)

    def _inverse(self, y):
        return -np.arcsinh(y)

    def log_abs_det_jacobian(self, x, y):
        return np.log(np.cosh(x))


class Running(T.Transform):
    domain = codomain = nd.constraints.real_vector

    def _call(self, x):
        return np.cumsum(x, -1)


def test_a_users_monotone_transform_needs_no_more():
    d = transformed(nd.Normal(0.3, 1.0), Falling())
    z, pullback = d.rsample_vjp(5, rng=0)
    assert_allclose(pullback(1)["base_distribution.loc"], -np.hypot(1, z).sum(), 1e-13)
    z, pullback = nd.Truncated(d, -2.0, 1.0).rsample_vjp(200, rng=0)
    expected = nd.TransformedDistribution(
        nd.Truncated(nd.Normal(0.3, 1.0), *np.arcsinh([-1, 2])), Falling()
    ).grad_log_cdf(z)
    velocity = -expected["base_distribution.d.loc"] / expected["value"]
    assert_allclose(pullback(1)["d.base_distribution.loc"], velocity.sum(), 1e-10)


def test_any_other_transform_needs_a_vjp():
    rng = nd.default_rng(0)
    state, d = rng.state, transformed(nd.Normal([[0.0, 1.0]]), T.ComposeTransform([Running()]))
    for law in d, nd.Independent(d, 1), transformed(d, T.ExpTransform()):
        assert law.rsample(rng=0).shape == (1, 2)
        with pytest.raises(NotImplementedError, match="Running needs a _vjp"):
            law.rsample_vjp(rng=rng)
    assert rng.state == state

    class WithVjp(Running):
        def _vjp(self, x, y, upstream):
            return np.cumsum(upstream[..., ::-1], -1)[..., ::-1]

    _, pullback = transformed(nd.Normal([0.0, 1.0]), WithVjp()).rsample_vjp(3)
    assert pullback(1)["base_distribution.loc"].tolist() == [6, 3]


@exhaustive
def test_other_kinds_of_base():
    through = nd.OneHotCategoricalStraightThrough(logits=[[0.0, 1.0]])
    dirichlet, circular = nd.Dirichlet([[1.0, 2.0]]), nd.ComplexNormal([1j, 2.0], 1.0)
    for base, upstream in (through, [0.5, 2]), (dirichlet, [0.5, 2]), (circular, [1j, 2]):
        expected = base.rsample_vjp(3, rng=0)[1](upstream)
        found = nd.Independent(base, 1).rsample_vjp(3, rng=0)[1](upstream)
        for name, gradient in expected.items():
            assert_array_equal(found[f"base_distribution.{name}"], gradient, strict=True)
    law = nd.MultivariateNormal([0.0, 1.0], np.eye(2))
    d = transformed(law, T.AffineTransform(0.0, [[1.0, 2.0], [3.0, -4.0]]))
    assert d.rsample_vjp(5)[1](1)["base_distribution.loc"].tolist() == [20, -10]
    assert_allclose(d.grad_entropy()["transforms.0.scale"], 1 / d.transforms[0].scale)


def test_invalid_elements_give_nan():
    d = nd.Censored(nd.Normal([0.0, 0.0]), [0.0, 2.0], [1.0, 1.0], validate_args=False)
    for gradient in d.rsample_vjp(40, rng=0)[1](1), d.grad_log_cdf(0.5):
        assert all(np.isnan(gradient[k]).tolist() == [False, True] for k in ("d.loc", "low"))
