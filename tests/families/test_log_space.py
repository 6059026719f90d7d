"""The log of a gamma variate and the logit of a beta one, where the variate itself underflows."""

import pickle

import mpmath as mp
import numpy as np
import pytest

import numbadist as nd
from numbadist._registry import built_ins

LEVELS = np.array([1e-30, 0.03, 0.4, 0.9])


def image(d, kind):
    return d._IMAGES[kind]._assemble(d._given(), **d._options())


def gamma_exact(standard, sign=1):
    """The log density and both tails, from a map of the parameters to a shape and a rate."""

    def exact(y, *params):
        a, rate = standard(*params)
        g = mp.exp(log_g := sign * y + mp.log(rate))
        lower = mp.exp(a * log_g - g - mp.loggamma(a + 1)) * mp.hyp1f1(1, a + 1, g)
        return a * log_g - g - mp.loggamma(a), *(lower, 1 - lower)[::sign]

    return exact


def beta_exact(is_log):
    def exact(y, a, b):
        x, rest = (mp.exp(y), -mp.expm1(y)) if is_log else (mp.sigmoid(y), mp.sigmoid(-y))
        density = a * mp.log(x) + b * mp.log(rest) - mp.log(mp.beta(a, b))
        shape, share, order = (a, x, 1) if x < rest else (b, rest, -1)
        near = mp.exp(density) / shape * mp.hyp2f1(a + b, 1, shape + 1, share)
        return density - is_log * mp.log(rest), *(near, 1 - near)[::order]

    return exact


def gamma_entropy(a):
    return mp.loggamma(a) + a - a * mp.psi(0, a)


def beta_entropy(a, b):
    return gamma_entropy(a) + gamma_entropy(b) - gamma_entropy(a + b)


def slopes(function, point):
    """Central differences with relative steps, since the arguments span hundreds of decades."""
    h, found = mp.mpf(10) ** -25, []
    for i, value in enumerate(point):
        up, down = ([*point[:i], value * (1 + step), *point[i + 1 :]] for step in (h, -h))
        found.append((np.array(function(*up)) - np.array(function(*down))) / (2 * h * value))
    return np.array(found)


SHAPES = np.array([1e-100, 1e-8, 1e-3, 0.7, 3.0, 400.0])
UNITS = np.array([2.0, 1e-200, 0.3, 1e200, 1.0, 400.0])
OTHERS = np.array([3e-100, 2.0, 1e-3, 30.0, 0.2, 90.0])
CASES = {
    "scale": (nd.Gamma(SHAPES, scale=UNITS), "log", gamma_exact(lambda a, s: (a, 1 / s))),
    "inverse": (nd.InverseGamma(SHAPES, UNITS), "log", gamma_exact(lambda a, r: (a, r), -1)),
    "chi2": (nd.Chi2(2 * SHAPES), "log", gamma_exact(lambda df: (df / 2, 0.5))),
    "logit": (nd.Beta(SHAPES, OTHERS), "logit", beta_exact(False)),
    "log": (nd.Beta(SHAPES, OTHERS + 0.1), "log", beta_exact(True)),
    "rate": (nd.Gamma(SHAPES, UNITS), "log", gamma_exact(lambda a, r: (a, r))),
}
# The others share every formula with one of these two.
NAMES = [
    name if name in ("inverse", "log") else pytest.param(name, marks=pytest.mark.exhaustive)
    for name in CASES
]


def close(found, expected, rtol=2e-11):
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol, 1e-300)


def points(d, y):
    for index in np.ndindex(y.shape):
        yield index, [mp.mpf(y[index]), *(mp.mpf(p[index[-1]]) for p in d.params.values())]


@pytest.mark.parametrize("name", NAMES)
def test_densities_tails_and_quantiles_with_their_gradients(name):
    d, kind, exact = CASES[name]
    law, keys = image(d, kind), ["value", *d.params]
    y = np.stack([law.icdf(LEVELS[:, None]), law.isf(LEVELS[:, None])])
    values = [law.log_prob(y), law.log_cdf(y), law.log_sf(y)]
    gradients = [law.grad_log_prob(y), law.grad_log_cdf(y), law.grad_log_sf(y)]
    assert all(set(gradient) == set(keys) for gradient in gradients)

    def logs(*point):
        density, lower, upper = exact(*point)
        return density, mp.log(lower), mp.log(upper)

    with mp.workdps(200):
        for index, point in points(d, y):
            if point[0] == 0:  # the log of a beta variate, less than any float from its end
                assert exact(-mp.mpf(5e-324), *point[1:])[2] > LEVELS[index[1]]
                continue
            close(exact(*point)[1 + index[0]], LEVELS[index[1]])
            close([value[index] for value in values], logs(*point))
            close([[g[key][index] for g in gradients] for key in keys], slopes(logs, point))


@pytest.mark.parametrize("name", NAMES)
def test_draws_are_logs_of_the_familys_and_keep_their_levels(name):
    d, kind, exact = CASES[name]
    law = image(d, kind)
    x, (y, pullback) = d.sample(300, rng=1), law.rsample_vjp(300, rng=1)
    usable = (x > 1e-300) & (x < (1 - 1e-4 if name in ("log", "logit") else 1e300))
    plain = np.log(x) - (np.log1p(-x) if kind == "logit" else 0)
    np.testing.assert_allclose(y[usable], plain[usable], rtol=1e-11, atol=1e-14)
    assert usable[:, 3:].mean() > 0.8
    assert not usable[:, 0].any()
    assert (abs(law.cdf(y).mean(0) - 0.5) < 0.07).all()
    upstream = np.zeros(y.shape)
    upstream[0] = 1.5
    gradient = pullback(upstream)
    with mp.workdps(200):
        for (i,), point in points(d, y[0]):
            by_y, *by_parameter = slopes(lambda *at: exact(*at)[1], point)
            close([gradient[key][i] for key in d.params], [-1.5 * g / by_y for g in by_parameter])


def summaries_of_log_gamma(a, rate):
    return (
        mp.log(rate) - mp.psi(0, a),
        mp.psi(1, a),
        mp.log(rate / a),
        gamma_entropy(a),
    )


def summaries_of_log_beta(a, b):
    return (
        mp.psi(0, a) - mp.psi(0, a + b),
        mp.psi(1, a) - mp.psi(1, a + b),
        mp.log(a / (a + max(b - 1, 0))),
        beta_entropy(a, b) + mp.psi(0, b) - mp.psi(0, a + b),
    )


def summaries_of_logit_beta(a, b):
    mean, variance = mp.psi(0, a) - mp.psi(0, b), mp.psi(1, a) + mp.psi(1, b)
    return mean, variance, mp.log(a / b), beta_entropy(a, b)


@pytest.mark.parametrize(
    ("name", "exact"),
    [
        ("inverse", summaries_of_log_gamma),
        ("log", summaries_of_log_beta),
        pytest.param("logit", summaries_of_logit_beta, marks=pytest.mark.exhaustive),
    ],
)
def test_summaries(name, exact):
    d, kind, _ = CASES[name]
    law = image(d, kind)
    found, gradient = [law.mean, law.stddev**2, law.mode, law.entropy()], law.grad_entropy()
    with mp.workdps(200):
        for (i,), (_, *point) in points(d, SHAPES):
            close([value[i] for value in found], exact(*point), 1e-13)
            expected = slopes(lambda *at: exact(*at)[3], point)
            close([gradient[key][i] for key in d.params], expected, 1e-13)


def test_the_least_concentration():
    law = image(nd.InverseGamma(np.array([1e-300]), np.ones(1)), "log")
    y = law.isf(np.array([0.25]))
    close(y, [np.log(4) * 1e300], 1e-14)
    close(law.log_prob(y), [np.log(0.25e-300)], 1e-14)
    close(law.grad_log_sf(y)["concentration"], -y, 1e-14)
    close(law.stddev, [1e300], 1e-14)


def test_the_density_of_the_log_of_a_beta_variate_at_its_end():
    law = image(nd.Beta(np.full(3, 2.0), np.array([0.5, 1.0, 2.0])), "log")
    assert law.log_prob(np.zeros(3)).tolist() == [np.inf, pytest.approx(np.log(2)), -np.inf]


def test_single_precision_draws_use_the_familys_noise():
    d = nd.Chi2(np.float32(0.5))
    y = image(d, "log").sample(200, rng=2)
    assert y.dtype == np.float32
    np.testing.assert_allclose(y, np.log(d.sample(200, rng=2)), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_an_image_is_private_and_has_its_familys_forms(name):
    d, kind, _ = CASES[name]
    law = image(d, kind)
    assert type(law) not in built_ins(nd.Distribution).values()
    for own, theirs in zip(law._FORMS, d._FORMS, strict=True):
        assert (own.names, own.domains, own.flags) == (theirs.names, theirs.domains, theirs.flags)
    assert type(pickle.loads(pickle.dumps(law))) is type(law)
