"""The von Mises distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as constraints
from numbadist._compiler.jit import routine, scalar
from numbadist._core.declaration import Parameter
from numbadist._core.distribution import Distribution
from numbadist._core.domains import MODERATE, NONNEGATIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import refuse, scipy_names
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._fit import Estimate, Method, Params, Problem, Sample, maximize, register_fit
from numbadist._fit.solve import retried
from numbadist._math.bessel import bessel_ratio, ratio_shortfall, ratio_slope, scaled_i0
from numbadist._math.elementary import PI, TINY, exp, log, maximum, minimum
from numbadist._math.normal import normal_quantile
from numbadist._math.primitives import NAN, muladd, sqrt, where
from numbadist._math.quadrature import gauss_legendre
from numbadist._math.roots import continuous_quantile
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigonometry import (
    MODEST_ANGLE,
    angle_between,
    arctangent,
    folded,
    half_sine,
    modest,
    sin_cos_pi,
    to_half_turn,
)
from numbadist._rng.noise import CAUCHY, UNIFORM
from numbadist._rng.xoroshiro import Stream

LAW: Law = Law("VonMises")
# A tail's integral stops where the log density has fallen this far.
_DEPTH = 38.0
Angles = tuple[float, float]
"""A draw, and its angle from `loc`, whose digits the draw loses if the law is narrow."""


@family(LAW)
class VonMises(Univariate):
    r"""The von Mises distribution of an angle, the counterpart of the normal on a circle.

    With the modified Bessel function $I_0$ of the first kind,

    $$ f(x) = \frac{e^{\kappa \cos(x - \mu)}}{2\pi I_0(\kappa)} $$

    Parameters
    ----------
    loc : array_like
        The mean direction $\mu$, in radians.
    concentration : array_like
        The concentration $\kappa \ge 0$, which must be given. At 0 the angle is uniform. For a
        large $\kappa$ it is nearly normal, with variance $1/\kappa$.

    Notes
    -----
    The density repeats with period $2\pi$. Draws lie in $[-\pi, \pi]$, but the cdf and the
    quantiles run from $\mu - \pi$ to $\mu + \pi$. As in torch, `mean` is the circular mean and
    `variance` is the circular variance, $1 - I_1(\kappa)/I_0(\kappa)$.

    Draws use the method of Best and Fisher (1979), rearranged to stay accurate for every $\kappa$.
    The gradient of a draw is that of the angle before it is wrapped. In $\kappa$ it is found by
    implicit reparameterization.

    SciPy's `vonmises(kappa, loc)` is `VonMises(loc, kappa)`.

    Examples
    --------
    >>> float(VonMises(0.0, 2.0).icdf(0.875).round(12))
    0.932999156141
    """

    loc: Parameter = Parameter(MODERATE, default=0.0, typical=0.1)
    concentration: Parameter = Parameter(NONNEGATIVE, default=None, typical=4.0)
    support = constraints.real
    _PERIODIC = True

    def _end_slopes(self, end: Array, upper: bool) -> dict[str, ArrayLike]:
        """The quantiles end at loc ± π."""
        return {"loc": 1.0}


@LAW.formula
def quantile_ends(loc: float, kappa: float) -> tuple[float, float]:
    return loc - PI, loc + PI


@scalar
def _hat(loc: float, kappa: float) -> tuple[float, float]:
    """The hat is a wrapped Cauchy law, with tan(angle/2) = width·(a standard Cauchy variate)."""
    least = 0.5 + 0.5 / (sqrt(muladd(4.0 * kappa, kappa, 1.0)) + 2.0 * kappa)
    return least, sqrt(least / muladd(2.0, kappa, least))


@scalar
def _accepts(tangent: float, u: float, kappa: float, least: float) -> bool:
    """The density over the hat is in proportion to y·exp(-y), which peaks at y = 1."""
    y = least + 2.0 * kappa * tangent * tangent / muladd(tangent, tangent, 1.0)
    return u < y * exp(1.0 - y)


@scalar
def _far_variate(
    stream: Stream,
    first: float,
    u: float,
    second: float,
    v: float,
    loc: float,
    kappa: float,
    least: float,
    width: float,
) -> tuple[Angles, bool]:
    return variate(first, u, second, v, modest(loc), kappa, least, width)


@LAW.formula_with(noise=(CAUCHY, UNIFORM) * 2, prepare=_hat, fallback=_far_variate, rejects=True)
def variate(
    first: float,
    u: float,
    second: float,
    v: float,
    loc: float,
    kappa: float,
    least: float,
    width: float,
) -> tuple[Angles, bool]:
    """Two tries at once, as a third of tries fail and a second pass costs more than a try."""
    early, late = (
        _accepts(width * first, u, kappa, least),
        _accepts(width * second, v, kappa, least),
    )
    angle = 2.0 * arctangent(width * where(early, first, second))
    return (folded(angle_between(loc, 0.0) + angle), angle), (early | late) & (
        abs(loc) <= MODEST_ANGLE
    )


@LAW.formula
def draw(angles: Angles, loc: float, kappa: float) -> float:
    return angles[0]


@LAW.formula
def pullback(upstream: float, angles: Angles, loc: float, kappa: float) -> tuple[float, float]:
    angle = angles[1]
    by_kappa = _scaled_velocity(abs(angle), kappa) / maximum(kappa, 1.0)
    return upstream, upstream * where(angle < 0.0, -by_kappa, by_kappa)


@scalar
def _angle(x: float, loc: float) -> float:
    """NaN for angles so large that the second pass must reduce them."""
    return where(maximum(abs(x), abs(loc)) <= MODEST_ANGLE, angle_between(x, loc), NAN)


@scalar
def _norm(loc: float, kappa: float) -> tuple[float]:
    return (2.0 * PI * scaled_i0(kappa),)


@scalar
def _log_norm(loc: float, kappa: float) -> tuple[float]:
    return (log(_norm(loc, kappa)[0]),)


@scalar
def _far_log_prob(x: float, loc: float, kappa: float, log_norm: float) -> float:
    return log_prob(modest(x), modest(loc), kappa, log_norm)


@LAW.formula_with(prepare=_log_norm, fallback=_far_log_prob)
def log_prob(x: float, loc: float, kappa: float, log_norm: float) -> float:
    sine = half_sine(_angle(x, loc))
    return muladd(-2.0 * kappa * sine, sine, -log_norm)


@scalar
def _variance(loc: float, kappa: float) -> tuple[float]:
    return (ratio_shortfall(kappa),)


@scalar
def _far_gradient(x: float, loc: float, kappa: float, variance: float) -> tuple[float, float]:
    return grad_log_prob(modest(x), modest(loc), kappa, variance)


@LAW.formula_with(prepare=_variance, fallback=_far_gradient)
def grad_log_prob(x: float, loc: float, kappa: float, variance: float) -> tuple[float, float]:
    sine = half_sine(_angle(x, loc))
    return -grad_x(x, loc, kappa), muladd(-2.0 * sine, sine, variance)


@scalar
def _far_slope(x: float, loc: float, kappa: float) -> float:
    return grad_x(modest(x), modest(loc), kappa)


@LAW.formula_with(fallback=_far_slope)
def grad_x(x: float, loc: float, kappa: float) -> float:
    angle = _angle(x, loc)
    return -2.0 * kappa * half_sine(angle) * half_sine(to_half_turn(abs(angle)))


@scalar
def _fall(step: float, kappa: float, sine: float, cosine: float) -> float:
    """How far κ·cos falls over a step from the angle with this sine and cosine."""
    quarter_sine, quarter_cosine = sin_cos_pi(step * (0.25 / PI))
    along, across = 2.0 * quarter_sine * quarter_cosine, 1.0 - 2.0 * quarter_sine * quarter_sine
    return 2.0 * kappa * along * muladd(sine, across, cosine * along)


@scalar
def _relative_density(step: float, kappa: float, sine: float, cosine: float) -> float:
    return exp(-_fall(step, kappa, sine, cosine))


@scalar
def _scored_density(step: float, kappa: float, sine: float, cosine: float, score: float) -> float:
    """Weighted by κ's score, which is `score` at step 0. Both are scaled by max(κ, 1)."""
    fall = _fall(step, maximum(kappa, 1.0), sine, cosine)
    return (score - fall) * exp(-minimum(kappa, 1.0) * fall)


_integral, _score_integral = gauss_legendre(_relative_density), gauss_legendre(_scored_density)


@scalar
def _beyond(angle: float, kappa: float) -> tuple[float, float, tuple[float, float, float]]:
    """For an angle in [0, π]: its half's sine, the width of its tail, and what `_fall` needs."""
    width = to_half_turn(angle)
    sine, cosine = half_sine(angle), half_sine(width)
    depth = 0.5 * _DEPTH / kappa  # in units of sin²(angle/2)
    if depth < cosine * cosine:
        reach = depth / (cosine * sqrt(sine * sine + depth) + sine * sqrt(cosine * cosine - depth))
        width = minimum(width, reach * muladd(PI - 2.0, reach * reach, 2.0))  # ≥ 2 asin(reach)
    return sine, width, (kappa, 2.0 * sine * cosine, (cosine - sine) * (cosine + sine))


@routine
def _centred_tail(angle: float, kappa: float, norm: float) -> Tail:
    if angle == 0.0 or abs(angle) >= PI:
        return where(angle == 0.0, 0.5, 0.0), 0.0, angle > 0.0
    sine, width, known = _beyond(abs(angle), kappa)
    return (
        minimum(_integral(0.0, width, known) / norm, 0.5),
        -2.0 * kappa * sine * sine,
        angle > 0.0,
    )


@routine
def _scaled_velocity(angle: float, kappa: float) -> float:
    """max(κ, 1)·∂angle/∂κ at a fixed cdf, for an angle in [0, π]."""
    sine, width, known = _beyond(angle, kappa)
    scaling = maximum(kappa, 1.0)
    score = scaling * ratio_shortfall(kappa) - 2.0 * scaling * sine * sine
    # The score's mean over [0, π] is 0, so the integral may run to whichever end keeps one sign.
    return _score_integral(0.0, where(score > 0.0, -angle, width), known + (score,))


@LAW.formula_with(prepare=_norm)
def tail(x: float, loc: float, kappa: float, norm: float) -> Tail:
    return _centred_tail(x - loc, kappa, norm)


@LAW.formula_with(prepare=_norm)
def grad_tail(x: float, loc: float, kappa: float, norm: float) -> TailGradient:
    angle, smaller = x - loc, tail(x, loc, kappa, norm)
    if abs(angle) >= PI:
        return smaller, (0.0, 0.0, 0.0)
    hazard = 1.0 / (smaller[0] * norm)
    by_loc = where(smaller[2], hazard, -hazard)
    by_kappa = _scaled_velocity(abs(angle), kappa) * hazard / maximum(kappa, 1.0)
    return smaller, (by_loc, by_kappa, -by_loc)


@scalar
def _centred_log_density(angle: float, kappa: float, norm: float) -> float:
    return log_prob(angle, 0.0, kappa, log(norm))


_solve = continuous_quantile(LAW.name, _centred_tail, _centred_log_density)


@LAW.formula_with(prepare=_norm)
def quantile(p: float, upper: bool, loc: float, kappa: float, norm: float) -> float:
    z = abs(normal_quantile(p))
    # The law is nearly normal in 2 sin(angle/2), and its tails are thinner than the uniform's.
    chord = z / sqrt(maximum(kappa - 0.25, TINY))
    size = minimum(chord * muladd(chord, chord / 24.0, 1.0), PI * abs(1.0 - 2.0 * p))
    guess = where((p < 0.5) == upper, size, -size)
    return loc + _solve(p, upper, guess, (-PI, PI), (kappa, norm))


@LAW.formula
def mean(loc: float, kappa: float) -> float:
    return loc


@LAW.formula
def mode(loc: float, kappa: float) -> float:
    return loc


@LAW.formula
def variance(loc: float, kappa: float) -> float:
    return ratio_shortfall(kappa)


@LAW.formula
def entropy(loc: float, kappa: float) -> float:
    return muladd(kappa, ratio_shortfall(kappa), _log_norm(loc, kappa)[0])


@LAW.formula
def grad_entropy(loc: float, kappa: float) -> tuple[float, float]:
    return 0.0, ratio_slope(kappa, 0.0 - kappa)


@LAW.formula
def fisher_information(loc: float, kappa: float) -> tuple[float, float, float]:
    return kappa * bessel_ratio(kappa), 0.0, ratio_slope(kappa, 1.0)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    x, censored = sample.x, sample.censoring is not None
    if "loc" in known:
        loc = known["loc"]
    elif censored:  # the tails span loc ± π, which must hold every censoring point
        loc = (sample.least + sample.most) / 2
    else:
        loc = np.arctan2(sample.mean(np.sin(x)), sample.mean(np.cos(x)))
    shortfall = 2 * sample.mean(np.sin((x - loc) / 2) ** 2)  # of the mean cosine from 1
    length = np.maximum(1 - shortfall, 0.05)
    # The approximation of Banerjee, Dhillon, Ghosh and Sra (2005)
    return {"loc": loc, "concentration": length * (2 - length**2) / (shortfall * (1 + length))}


def _fit_finish(problem: Problem, estimate: Estimate) -> Estimate:
    """Angles that lean no way have a maximum all the same, at a concentration of 0."""
    if "loc" not in problem.free or not problem.is_plain:
        return estimate

    def without_a_direction(own: Problem, params: Params) -> Estimate:
        found = maximize(own.holding({"loc": params["loc"]}))
        return found.noting("so loc is not identified", found.converged)

    if "concentration" in problem.free:
        level = (estimate.params["concentration"] < 1e-5) & ~np.asarray(estimate.converged)
        estimate = retried(problem, estimate, level, without_a_direction)
    loc = estimate.params["loc"]
    return estimate._replace(
        params=estimate.params | {"loc": loc - math.tau * np.round(loc / math.tau)}
    )


register_fit(VonMises, Method(start=_fit_start, finish=_fit_finish))


def _from_scipy(kappa: Any, loc: Any, scale: Any) -> Distribution:
    if np.any(scale != 1):
        refuse("scipy.stats.vonmises with a scale: a turn is 2π here")
    return VonMises(loc, kappa)


scipy_names(vonmises=_from_scipy)
