"""The inverse Gaussian, or Wald, distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import ratio
from numbadist._math.elementary import (
    HUGE,
    LOG_SQRT_2PI,
    SQRT_2PI,
    TINY,
    exp,
    expm1,
    finite_positive,
    log,
    maximum,
    minimum,
    times_or_zero,
)
from numbadist._math.incomplete_gamma import gamma_tail
from numbadist._math.normal import (
    normal_cdf,
    normal_middle,
    normal_quantile,
    scaled_normal_tail,
    scaled_normal_tail_fall,
)
from numbadist._math.normal_slice import normal_mean_excess
from numbadist._math.primitives import INF, NAN, muladd, sqrt, where
from numbadist._math.removable import logrel
from numbadist._math.roots import continuous_quantile
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.unit import log_standard
from numbadist._rng.noise import NORMAL, UNIFORM

LAW: Law = Law("InverseGaussian")


@family(LAW)
class InverseGaussian(Univariate):
    r"""The inverse Gaussian, or Wald, distribution of first passage times.

    It describes the time that a Brownian motion with drift takes to reach a fixed level.

    $$
    f(x) = \sqrt{\frac{\lambda}{2\pi x^3}} \exp\left(-\frac{\lambda (x - \mu)^2}{2\mu^2 x}\right),
    \quad x > 0
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu > 0$.
    concentration : array_like
        The shape $\lambda > 0$. The variance is $\mu^3/\lambda$.

    Notes
    -----
    Draws use the method of Michael, Schucany and Haas (1976), in a form that stays accurate however
    small $\lambda/\mu$ is.

    SciPy's `invgauss(mu, scale=scale)` is `InverseGaussian(mu * scale, scale)`.

    Examples
    --------
    >>> float(InverseGaussian(2.0, 4.0).variance.round(12))
    2.0
    """

    loc: Parameter = Parameter(POSITIVE, typical=1.5)
    concentration: Parameter = Parameter(POSITIVE, typical=2.0)
    support = constraints.positive


@scalar
def _variation(mu: float, lam: float) -> tuple[float]:
    return (sqrt(mu) / sqrt(lam),)


@scalar
def _root_ratio(z: float, variation: float) -> float:
    """√(x/μ) for the x above μ whose `_deviate` is |z|. For -|z| it is the reciprocal."""
    half = 0.5 * abs(z) * variation
    return half + where(half < 1e9, sqrt(muladd(half, half, 1.0)), half)


@LAW.formula_with(noise=(NORMAL, UNIFORM), prepare=_variation)
def variate(
    z: float, u: float, mu: float, lam: float, variation: float
) -> tuple[tuple[float, float], bool]:
    """√(x/μ), and the `_deviate`, whose digits that loses if the law is narrow."""
    root = _root_ratio(z, variation)
    above = (1.0 - u) * muladd(root, root, 1.0) <= 1.0
    return where(above, (root, abs(z)), (1.0 / root, -abs(z))), True


@LAW.formula
def draw(place: tuple[float, float], mu: float, lam: float) -> float:
    return finite_positive(mu * place[0] * place[0])


@scalar
def _shares(gap: float, nearness: float, larger: float) -> tuple[float, float]:
    """At a fixed cdf, log x follows log μ and log λ with weights that sum to 1.

    These are the first over min(x/μ, 1), and the second. `gap` is (x - μ)/max(x, μ), `nearness` is
    1 - |gap|, and `larger` is max(c, h) of `_deviate`.
    """
    excess = minimum(normal_mean_excess(larger * (1.0 + nearness)) / larger, HUGE)
    whole = 1.0 + nearness + excess
    return 2.0 / whole, (excess - gap) / whole


@LAW.formula
def pullback(
    upstream: float, place: tuple[float, float], mu: float, lam: float
) -> tuple[float, float]:
    root, z = place
    variation, lesser = _variation(mu, lam)[0], minimum(root, 1.0 / root)
    larger = 1.0 / times_or_zero(lesser, variation)
    of_mu, of_lam = _shares(z / maximum(larger, abs(z)), lesser * lesser, larger)
    root_mu, root_lam = root * minimum(root, 1.0), times_or_zero(root, variation)
    by_mu = times_or_zero(root_mu, times_or_zero(root_mu, of_mu))
    return upstream * by_mu, upstream * times_or_zero(root_lam, times_or_zero(root_lam, of_lam))


@scalar
def _deviate(x: float, mu: float, lam: float) -> tuple[float, float, float]:
    """(c - h, c, h), for c = √(λx)/μ and h = √(λ/x). The cdf is Φ(c - h) + e²ᶜʰ·Φ(-c - h)."""
    centre, half = sqrt(lam) * sqrt(x) / mu, sqrt(lam) / sqrt(x)
    return (x - mu) / maximum(x, mu) * maximum(centre, half), centre, half


@scalar
def _log_norm(mu: float, lam: float) -> tuple[float]:
    return (0.5 * log(lam) - LOG_SQRT_2PI,)


@LAW.formula_with(prepare=_log_norm)
def log_prob(x: float, mu: float, lam: float, log_norm: float) -> float:
    z = _deviate(x, mu, lam)[0]
    return where(x > 0.0, muladd(-0.5 * z, z, muladd(-1.5, log(x), log_norm)), -INF)


@LAW.formula
def prob(x: float, mu: float, lam: float) -> float:
    z, _, half = _deviate(x, mu, lam)
    root = exp(-0.25 * z * z)
    return where((x > 0.0) & (root > 0.0), half * root / SQRT_2PI * (root / x), 0.0)


@LAW.formula
def grad_log_prob(x: float, mu: float, lam: float) -> tuple[float, float]:
    z = _deviate(x, mu, lam)[0]
    root = sqrt(lam) / mu
    by_mu = times_or_zero(times_or_zero((x - mu) / mu, root), root)
    return by_mu, (1.0 - z) * (0.5 / lam) * (1.0 + z)


@LAW.formula
def grad_x(x: float, mu: float, lam: float) -> float:
    z, centre, half = _deviate(x, mu, lam)
    return -0.5 * (3.0 + z * (centre + half)) / x


@scalar
def _rare_tail(x: float, mu: float, lam: float) -> Tail:
    z, centre, half = _deviate(x, mu, lam)
    exponent, mirrored = -0.5 * z * z, centre + half
    first, second = scaled_normal_tail_fall(z, mirrored)
    # The law is so skewed that the sf is small below the mean.
    middle = 0.5 * (mirrored * normal_middle(mirrored) - z * normal_middle(-z))
    skewed = middle - expm1(2.0 * centre * half) * normal_cdf(-mirrored)
    vanished, above = exponent < -HUGE, z >= 0.0
    return (
        where(vanished, 1.0, where(above, 2.0 * first, skewed)),
        where(vanished, exponent, where(above, exponent + log(half) + log(second), 0.0)),
        above | (not vanished),
    )


@scalar
def _any_tail(x: float, mu: float, lam: float) -> Tail:
    usual = tail(x, mu, lam)
    return usual if usual[0] == usual[0] else _rare_tail(x, mu, lam)


@LAW.formula_with(fallback=_any_tail)
def tail(x: float, mu: float, lam: float) -> Tail:
    z, centre, half = _deviate(x, mu, lam)
    upper, mirrored = z >= 0.0, centre + half
    first, second = scaled_normal_tail_fall(abs(z), mirrored)
    # The two terms are added below the mean and subtracted above it.
    difference = 2.0 * minimum(centre, half) * second * first
    factor = where(upper, difference, 2.0 * scaled_normal_tail(abs(z)) - difference)
    return where((factor >= TINY) & (upper | (mirrored > 0.25)), factor, NAN), -0.5 * z * z, upper


@LAW.formula
def grad_tail(x: float, mu: float, lam: float) -> TailGradient:
    usual, (z, centre, half) = tail(x, mu, lam), _deviate(x, mu, lam)
    smaller = where(usual[0] == usual[0], usual, _rare_tail(x, mu, lam))  # with no branch
    factor, exponent, upper = smaller
    # x times the density is h·φ(z), and the tail's factor leaves out the same exponential or none.
    first, second = scaled_normal_tail_fall(abs(z), centre + half)
    below = half * where(exponent == 0.0, exp(-0.5 * z * z), 1.0) / factor
    by_log_x = where(upper, -1.0, 1.0) / SQRT_2PI * where(z < 0.0, below, 0.5 / first / second)
    most = maximum(x, mu)
    of_mu, of_lam = _shares((x - mu) / most, minimum(x, mu) / most, maximum(centre, half))
    by_mu = times_or_zero(where(x < mu, by_log_x * x / mu, by_log_x), of_mu)
    return smaller, (-by_mu / mu, -times_or_zero(by_log_x, of_lam) / lam, by_log_x / x)


@scalar
def _log_density(x: float, mu: float, lam: float) -> float:
    return log_prob(x, mu, lam, _log_norm(mu, lam)[0])


_solve = continuous_quantile(LAW.name, _any_tail, _log_density)


@LAW.formula
def quantile(p: float, upper: bool, mu: float, lam: float) -> float:
    below, above = where(upper, (1.0 - p, p), (p, 1.0 - p))
    z = where(upper, -1.0, 1.0) * normal_quantile(p)
    # The cdf is Φ(z) + φ(z)/mirrored, roughly, and so Φ at a shifted z.
    inverse = 1.0 / sqrt(muladd(z, z, 4.0 * lam / mu + 1.6))
    z -= inverse * logrel(-z * inverse)
    root = _root_ratio(z, _variation(mu, lam)[0])
    guess = where(z < 0.0, mu / root / root, mu * root * root)
    if lam < 0.1 * mu and below > 0.1:  # nearly Lévy's law, whose sf is 2Φ(√(λ/x)) - 1
        half = normal_quantile(0.5 * below) if below < 0.9 else 1.25 * above
        guess = minimum(lam / half / half, mu * (mu / lam) * (1.0 - 2.0 * log(above)))
    return _solve(p, upper, guess, (0.0, INF), (mu, lam))


@LAW.formula
def mean(mu: float, lam: float) -> float:
    return mu


@LAW.formula
def mode(mu: float, lam: float) -> float:
    skew = 1.5 * mu / lam
    return where(skew < 1e9, mu / (skew + sqrt(muladd(skew, skew, 1.0))), lam / 3.0)


@LAW.formula
def stddev(mu: float, lam: float) -> float:
    return mu * _variation(mu, lam)[0]


@LAW.formula
def skewness(mu: float, lam: float) -> float:
    return 3.0 * _variation(mu, lam)[0]


@LAW.formula
def kurtosis(mu: float, lam: float) -> float:
    return 15.0 * (mu / lam)


@scalar
def _log_shortfall(mu: float, lam: float) -> tuple[float, float]:
    """The logs of y = 2λ/μ and of log μ - E log x = exp(y)·E₁(y). E₁ is Γ(a, y) as a nears 0."""
    y, log_y = minimum(2.0 * lam / mu, 1e300), log_standard(2.0 * lam, mu, True)
    return minimum(log_y, log(1e300)), gamma_tail(1e-100, y, log_y)[1]


@LAW.formula
def entropy(mu: float, lam: float) -> float:
    mean_log = log(mu) - exp(_log_shortfall(mu, lam)[1])
    return 0.5 + 1.5 * mean_log - _log_norm(mu, lam)[0]


@LAW.formula
def grad_entropy(mu: float, lam: float) -> tuple[float, float]:
    log_y, log_shortfall = _log_shortfall(mu, lam)
    share = 1.5 * exp(log_y + log_shortfall)
    return share / mu, (1.0 - share) / lam


@LAW.formula
def fisher_information(mu: float, lam: float) -> tuple[float, float, float]:
    spread = stddev(mu, lam)
    return 1.0 / spread / spread, 0.0, 0.5 / lam / lam


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    loc = known["loc"] if "loc" in known else sample.mean(sample.x)
    spread = sample.mean(np.square((sample.x - loc) / loc) / sample.x)
    return {"loc": loc, "concentration": 1 / spread}


register_fit(InverseGaussian, Method(start=_fit_start, closed=True, interior=True))


# Divergences


@fused((InverseGaussian, InverseGaussian))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    change, _, bend = ratio(q[1], p[1])
    shift = (p[0] - q[0]) / q[0]
    pull = where(shift == 0.0, 0.0, (q[1] / p[0]) * shift)
    apart = 0.5 * pull * shift
    by_p = 0.5 * pull * (2.0 + shift) / p[0], -0.5 * change / p[1]
    return 0.5 * bend + apart, by_p, (-pull * (p[0] / q[0]) / q[0], (0.5 * change + apart) / q[1])


scipy_names(
    invgauss=lambda mu, scale: InverseGaussian(mu * scale, scale),
    wald=lambda scale: InverseGaussian(scale, scale),
)
