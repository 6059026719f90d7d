"""What the generalized Pareto and extreme value laws share.

Both are laws of loc + scale·z with z = (exp(ξ·level) - 1)/ξ, where ξ is the concentration. The
level is a standard exponential for the first, and a standard Gumbel variate for the second.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.arraymath import beside
from numbadist._core.law import Law
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._fit import Estimate, Method, Problem
from numbadist._fit.diagnosis import NO_MAXIMUM
from numbadist._fit.method import Start
from numbadist._math import tables
from numbadist._math.elementary import (
    EPSILON,
    HUGE,
    LOG_2,
    TINY,
    exact_difference,
    exp,
    exp_over,
    expm1,
    finite,
    log,
    maximum,
    minimum,
    next_above,
    times_exp,
    times_or_zero,
)
from numbadist._math.primitives import INF, NAN, fma, muladd, polynomial, split_exponent, where
from numbadist._math.removable import exprel_secant
from numbadist._math.tail import hazard_elasticity

_log1pmx = polynomial(tables.LOG1PMX)


class ExtremeValue(Univariate):
    @property
    def support(self) -> constraints.Constraint:
        return constraints.interval(self._summary("lower_end"), self._summary("upper_end"))

    def _end_slopes(self, end: Array, upper: bool) -> dict[str, ArrayLike]:
        """An end is loc - scale/ξ, or loc itself."""
        loc, scale, xi = (beside(end, p) for p in self._params)
        reach = np.where(end == loc, 0.0, 1 / xi)
        return dict(zip(self._form.names, (1.0, -reach, scale * reach**2), strict=True))


@scalar
def _stretch(x: float, loc: float, scale: float, xi: float) -> tuple[float, float, float]:
    """z, the base 1 + ξz, and the level log(base)/ξ."""
    distance, lost = exact_difference(x, loc)
    z = distance / scale
    y = times_or_zero(xi, z)
    # Towards the end of the support the base cancels, so it is formed with one rounding.
    closing, overflows = y < -0.5, y > HUGE
    remaining = muladd(xi, lost, fma(xi, distance, scale)) / scale
    base = where(closing, where(remaining > 0.0, remaining, 0.0), 1.0 + y)
    (a, xi_part), (b, distance_part) = split_exponent(abs(xi)), split_exponent(abs(distance))
    c, scale_part = split_exponent(scale)
    log_base = log(where(overflows, xi_part * distance_part / scale_part, base))
    log_base += where(
        overflows, (a + b - c) * LOG_2, where(closing, 0.0, (y - (base - 1.0)) / base)
    )
    return z, base, where(abs(y) < EPSILON, z, log_base / xi)


@scalar
def level_of(x: float, loc: float, scale: float, xi: float) -> float:
    return _stretch(x, loc, scale, xi)[2]


@scalar
def far_density(x: float, loc: float, scale: float, xi: float, of_maxima: bool) -> float:
    """The density of the level, over the slope of x in the level."""
    _, base, level = _stretch(x, loc, scale, xi)
    slope = where(base <= HUGE, scale * base, xi * (x - loc))
    log_density = -level - where(of_maxima, exp(-level), 0.0)
    return exp_over(log_density, slope) if TINY <= slope <= HUGE else NAN


@scalar
def _growth(level: float, scale: float, xi: float) -> float:
    """scale·z, in two halves so that a small scale can save it from overflow."""
    half = expm1(0.5 * (xi * level))
    return scale * where(abs(half) < 0.25 * EPSILON, 0.5 * level, half / xi) * (half + 2.0)


@scalar
def value_at(level: float, loc: float, scale: float, xi: float) -> float:
    """From whichever of `loc` and the finite end is nearer, as that may be 0."""
    power = xi * level
    from_end = (loc - scale / xi) + times_exp(scale / xi, power)
    return where(
        (power < -1.0) & (abs(scale / xi) <= HUGE), from_end, loc + _growth(level, scale, xi)
    )


@scalar
def log_of_scale(loc: float, scale: float, xi: float) -> tuple[float]:
    return (log(scale),)


@scalar
def _level_parts(x: float, loc: float, scale: float, xi: float) -> tuple[float, ...]:
    """`_stretch`, then reach and bend: the level's slopes in log z and ξ are reach·(1, -bend)."""
    z, base, level = _stretch(x, loc, scale, xi)
    level = minimum(maximum(level, -HUGE), HUGE)
    reach = where(base <= HUGE, z / base, 1.0 / xi)
    share = times_or_zero(xi, reach)
    bend = where(abs(share) < 0.125, -reach * _log1pmx(-share), (level / reach - 1.0) / xi)
    return z, base, level, reach, bend


@scalar
def tail_partials(
    x: float, loc: float, scale: float, xi: float, of_maxima: bool
) -> tuple[float, float, float, float]:
    """The gradient of the log of `hazard_tail`, whose hazard is exp(-level) or else the level."""
    z, base, level, reach, bend = _level_parts(x, loc, scale, xi)
    if of_maxima or level > LOG_2:
        by_level = where(of_maxima, -hazard_elasticity(exp(-level)), -1.0)
        by_log_z = times_or_zero(by_level, reach)
        by_x = times_or_zero(by_level, where(base <= HUGE, 1.0 / base / scale, reach / (x - loc)))
    else:  # the cdf is nearly z, which may underflow
        by_log_z = hazard_elasticity(level) * where(z < TINY, 1.0, reach / level)
        by_x = by_log_z / (x - loc)
    return -by_x, -by_log_z / scale, -times_or_zero(by_log_z, bend), by_x


@scalar
def partials(
    x: float, loc: float, scale: float, xi: float, of_maxima: bool
) -> tuple[float, float, float]:
    """The gradient of -log scale - (1 + ξ)·level, less exp(-level) for the law of maxima."""
    z, base, level, reach, bend = _level_parts(x, loc, scale, xi)
    rate = where(of_maxima, exp(-level), 0.0)
    rest = where(of_maxima, -expm1(-level), 1.0)
    pull = where(rate < 0.5, (1.0 + xi) - rate, xi + rest)
    # Each has two forms. The first cancels for a large ξ, and the second near ξ = -1.
    bounded = xi < -0.5
    collected = times_or_zero(times_or_zero(rest, z) - 1.0, 1.0 / base)
    unbounded = where(base <= HUGE, collected, times_or_zero(rest, reach))
    by_scale = where(bounded, times_or_zero(pull, reach) - 1.0, unbounded)
    by_xi = where(
        bounded,
        times_or_zero(pull, reach * bend) - level,
        times_or_zero(reach, times_or_zero(rest, bend) - 1.0),
    )
    return times_or_zero(pull, 1.0 / base) / scale, by_scale / scale, by_xi


def declare_extreme_value(law: Law) -> None:
    """Give a law, whose variate is the level, the formulas that the two have in common."""

    @law.formula
    def upper_end(loc: float, scale: float, xi: float) -> float:
        """It stays above `loc`, where all the mass is if the scale is lost beside that."""
        return where(xi < 0.0, maximum(loc - scale / xi, next_above(loc)), INF)

    lower_end = law.formulas["lower_end"].function

    @law.formula
    def support(loc: float, scale: float, xi: float) -> tuple[float, float]:
        return lower_end(loc, scale, xi), upper_end(loc, scale, xi)

    @law.formula
    def draw(level: float, loc: float, scale: float, xi: float) -> float:
        # The density at the end is 0 or infinite, so a draw keeps clear of it and of its rounding.
        reach = scale / xi
        end, doubt = loc - reach, abs(fma(reach, xi, -scale) / xi)
        x = value_at(level, loc, scale, xi)
        highest = maximum(-next_above(doubt - end), loc)
        x = where(xi < 0.0, minimum(x, highest), maximum(x, next_above(end + doubt)))
        return finite(maximum(x, lower_end(loc, scale, xi)))

    @law.formula
    def pullback(
        upstream: float, level: float, loc: float, scale: float, xi: float
    ) -> tuple[float, float, float]:
        t = minimum(xi * level, 1e3)
        near = muladd(t - 1.0, exprel_secant(t), 1.0) * level * level
        by_xi = where(abs(t) < 1.0, near, muladd(exp(t), t - 1.0, 1.0) / xi / xi)
        return upstream, upstream * _growth(level, 1.0, xi), upstream * scale * by_xi


# Fitting


def fit_of_extremes(start: Start, **options: Any) -> Method:
    """Below a concentration of -1 the likelihood is unbounded, and below -1/2 it is irregular."""

    def finish(problem: Problem, estimate: Estimate) -> Estimate:
        if "concentration" in problem.regressions:
            return estimate
        is_free = "concentration" in problem.free
        trend = "the likelihood rises as concentration tends to -1, below which it is unbounded"
        at_the_limit = np.less(estimate.params["concentration"], -1 + 1e-6)
        estimate = estimate.failing(f"{NO_MAXIMUM}: {trend}", at_the_limit & is_free)
        reason = "standard errors do not hold at a concentration of -1/2 or less"
        irregular = np.less_equal(estimate.params["concentration"], -0.5)
        return estimate.without_errors(reason, irregular & estimate.converged)

    searched = {"concentration": (-1.0, np.inf)}
    return Method(start=start, finish=finish, searched=searched, **options)
