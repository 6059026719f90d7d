"""Student's t distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._fit import Method, register_fit
from numbadist._fit.starts import by_quartiles
from numbadist._math.beta import (
    Shares,
    digamma_gap,
    digamma_gap_excess,
    log1pmx,
    log_gamma_gap,
    shares_of,
)
from numbadist._math.beta_slopes import beta_tail_gradient, beta_velocities
from numbadist._math.elementary import (
    EPSILON,
    HUGE,
    LOG_2,
    PI,
    TINY,
    exp,
    exp_over,
    expm1,
    finite,
    half_distance,
    hypotenuse,
    log,
    log1pmx_near_zero,
    log_of_normal,
    minimum,
    standardize,
    times_exp,
    times_or_zero,
)
from numbadist._math.incomplete_beta import beta_odds_quantile, beta_tail
from numbadist._math.normal import central_normal_quantile
from numbadist._math.primitives import INF, NAN, copysign, like, muladd, sqrt, where
from numbadist._math.single import place_of, placed, power_tail, power_tail_of
from numbadist._math.tail import Tail, TailGradient, tail_probability
from numbadist._math.tail_slopes import carried_to
from numbadist._math.trigamma import trigamma_bend_gap
from numbadist._rng.noise import NORMAL
from numbadist._samplers.gamma import gamma_constants

LAW: Law = Law("StudentT")


@family(LAW)
class StudentT(GammaBased):
    r"""Student's t distribution, of a t statistic, or of errors with heavier tails than the normal.

    With $z = (x - \mu)/\sigma$,

    $$
    f(x) = \frac{\Gamma((\nu + 1)/2)}{\sigma \sqrt{\nu\pi}\, \Gamma(\nu/2)} \left(1 +
    \frac{z^2}{\nu}\right)^{-(\nu + 1)/2}
    $$

    Parameters
    ----------
    df : array_like
        The degrees of freedom $\nu > 0$. The distribution is `Cauchy` at 1, and approaches the
        normal as $\nu$ grows.
    loc : array_like
        The median $\mu$.
    scale : array_like
        The scale $\sigma > 0$. The variance is $\sigma^2 \nu/(\nu - 2)$.

    Notes
    -----
    As in torch, the mean and the variance are NaN for $\nu \le 1$, and the variance is infinite for
    $1 < \nu \le 2$. A draw is a normal draw divided by the square root of a gamma draw.

    SciPy's `t(df, loc, scale)` is `StudentT(df, loc, scale)`.

    Examples
    --------
    >>> float(StudentT(250.0).log_sf(900.0).round(6))
    -1014.135166
    """

    df: Parameter = Parameter(POSITIVE, typical=5.0)
    loc: Parameter = Parameter(REAL, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.real
    _UNBOOSTED_FROM = (2.0,)


@scalar
def _constants(df: float, loc: float, scale: float) -> tuple[float, float, float]:
    return gamma_constants(0.5 * df)


declare_gamma_variates(LAW, _constants, others=(NORMAL,), float32_safe=True)


@LAW.formula
def draw(variates: tuple[float, float, float], df: float, loc: float, scale: float) -> float:
    g, s, z = variates
    root = where(s == 0.0, 1.0, exp(-0.25 * s))  # a half on each factor, so that neither overflows
    return finite(muladd(scale * root, z * sqrt(0.5 * df / g) * root, loc))


@scalar
def _spread(x: float, df: float, loc: float, scale: float) -> float:
    """w = z/√df."""
    return standardize(x, loc, scale) * (1.0 / sqrt(df))


@scalar
def _log_unit(df: float, scale: float) -> float:
    """log w² is 2·log|half_distance| less this."""
    return 2.0 * (log(scale) - LOG_2) + log(df)


@scalar
def _log_widening(x: float, df: float, loc: float, scale: float, log_unit: float) -> float:
    """log(1 + w²), even where w² overflows, for the price of one logarithm."""
    w = _spread(x, df, loc, scale)
    wide, u = w * w > HUGE, 1.0 + w * w
    logarithm = log_of_normal(where(wide, abs(half_distance(x, loc)), u))
    return where(wide, 2.0 * logarithm - log_unit, logarithm + (w * w - (u - 1.0)) / u)


@scalar
def _log_peak(df: float, loc: float, scale: float) -> tuple[float, float]:
    return log_gamma_gap(0.5 * df, 0.5) - 0.5 * log(PI * df) - log(scale), _log_unit(df, scale)


@LAW.formula_with(prepare=_log_peak)
def log_prob(
    x: float, df: float, loc: float, scale: float, log_peak: float, log_unit: float
) -> float:
    return muladd(-0.5 * (df + 1.0), _log_widening(x, df, loc, scale, log_unit), log_peak)


@scalar
def _single_constants(
    df: float, loc: float, scale: float
) -> tuple[float, float, float, float, float, float]:
    """Past 2⁶⁰ degrees of freedom, a w² that underflows would still count."""
    log_peak = where(df < 2.0**60, _log_peak(df, loc, scale)[0], NAN)
    return place_of(loc, scale * sqrt(df)) + power_tail_of(-0.5 * (df + 1.0), log_peak)


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(
    x: float, head: float, rest: float, inverse: float, power: float, shift: float, norm: float
) -> float:
    return power_tail(placed(x, head, rest, inverse), power, shift, norm)


@LAW.formula
def far_prob(x: float, df: float, loc: float, scale: float) -> float:
    log_peak = _log_peak(df, loc, 1.0)[0]
    widening = _log_widening(x, df, loc, scale, _log_unit(df, scale))
    # The half power of 1 + w² that does not depend on df is taken outside the logarithm.
    length = hypotenuse(scale, 2.0 * half_distance(x, loc) / sqrt(df))
    return exp_over(muladd(-0.5 * df, widening, log_peak), length) if length <= HUGE else NAN


@scalar
def _shares(x: float, df: float, loc: float, scale: float) -> tuple[float, float]:
    """w²/(1 + w²) and 1/(1 + w²)."""
    w = _spread(x, df, loc, scale)
    rest = 1.0 / (1.0 + w * w)
    return where(rest < 0.5, 1.0 - rest, w * w * rest), rest


@LAW.formula
def grad_x(x: float, df: float, loc: float, scale: float) -> float:
    share, rest = _shares(x, df, loc, scale)
    near = (1.0 + 1.0 / df) * rest * standardize(x, loc, scale)
    over, under = where(
        rest < 0.5, (0.5 * (df + 1.0) * share, half_distance(x, loc)), (near, scale)
    )
    return -over / under


@scalar
def _peak_by_df(df: float, loc: float, scale: float) -> tuple[float, float]:
    """Twice the derivative of the log peak is ψ(df/2 + ½) - ψ(df/2) - 1/df."""
    return digamma_gap_excess(0.5 * df, 0.5) + log1pmx(1.0 / df), _log_unit(df, scale)


@LAW.formula_with(prepare=_peak_by_df)
def grad_log_prob(
    x: float, df: float, loc: float, scale: float, peak_by_df: float, log_unit: float
) -> tuple[float, float, float]:
    share, rest = _shares(x, df, loc, scale)
    far = share - _log_widening(x, df, loc, scale, log_unit)
    curve = where(share < 0.29, log1pmx_near_zero(-share), far)
    by_df = 0.5 * (muladd(share, 1.0 / df, curve) + peak_by_df)
    return by_df, -grad_x(x, df, loc, scale), muladd(df, share, -rest) * (1.0 / scale)


@scalar
def _beta_shares(x: float, df: float, loc: float, scale: float) -> Shares:
    """w² is the odds of Beta(½, df/2)."""
    w = _spread(x, df, loc, scale)
    normal = TINY <= w * w <= HUGE
    log_odds = (
        log(w * w) if normal else 2.0 * log(abs(half_distance(x, loc))) - _log_unit(df, scale)
    )
    return shares_of(w * w, log_odds)


@scalar
def _one_side(both: Tail, upper: bool) -> Tail:
    factor, exponent = both[:2] if both[2] else (tail_probability(both, True), 0.0)
    return 0.5 * factor, exponent, upper


@LAW.formula
def tail(x: float, df: float, loc: float, scale: float) -> Tail:
    return _one_side(beta_tail(*((0.5, 0.5 * df) + _beta_shares(x, df, loc, scale)))[0], x > loc)


@LAW.formula
def grad_tail(x: float, df: float, loc: float, scale: float) -> TailGradient:
    shares = _beta_shares(x, df, loc, scale)
    both, _, by_b, by_log_odds = beta_tail_gradient(0.5, 0.5 * df, shares, True)
    outer = carried_to(both, True)
    by_log_z = 2.0 * by_log_odds * outer
    by_x = 0.5 * by_log_z / half_distance(x, loc)
    if shares[0] * (1.0 + df) < EPSILON * EPSILON:  # the density is flat, and the tail is ½
        by_x = where(x > loc, -2.0, 2.0) * exp(_log_peak(df, loc, scale)[0])
    by_df = 0.5 * times_or_zero(by_b, outer)
    return _one_side(both, x > loc), (by_df, -by_x, -by_log_z / scale, by_x)


@LAW.formula
def pullback(
    upstream: float, variates: tuple[float, float, float], df: float, loc: float, scale: float
) -> tuple[float, float, float]:
    g, s, normal = np.float64(variates[0]), np.float64(variates[1]), np.float64(variates[2])
    z, odds = draw((g, s, normal), np.float64(df), 0.0, 1.0), 0.5 * normal * normal / g
    shares = shares_of(odds * exp(-s), log(odds) - s)
    velocity = beta_velocities(0.5, 0.5 * np.float64(df), shares, True)[1]
    by_scale = times_or_zero(np.float64(upstream), z)
    by_df = times_or_zero(by_scale * scale, 0.25 * velocity)
    return like(by_df, df), upstream, like(by_scale, df)


@scalar
def _odds_guess(p: float, df: float) -> float:
    """Hill's normalising transform (1970), inverted: (df - ½)·log(1 + w²) is nearly χ²."""
    z, rest = central_normal_quantile(p), df - 0.5
    z -= z * (z * z + 3.0) / (48.0 * rest * rest)
    return where(df >= 2.0, expm1(z * z / rest), NAN)


@LAW.formula
def quantile(p: float, upper: bool, df: float, loc: float, scale: float) -> float:
    if p == 0.5:
        return loc
    both_tails = 2.0 * minimum(p, 1.0 - p)
    odds, log_odds = beta_odds_quantile(0.5, 0.5 * df, both_tails, True, _odds_guess(p, df))
    if TINY <= odds <= HUGE:
        distance = scale * (sqrt(df) * sqrt(odds))
    else:
        distance = times_exp(scale, 0.5 * (log(df) + log_odds))
    return loc + copysign(distance, 0.5 - p if upper else p - 0.5)


@LAW.formula
def mean(df: float, loc: float, scale: float) -> float:
    return where(df > 1.0, loc, NAN)


@LAW.formula
def mode(df: float, loc: float, scale: float) -> float:
    return loc


@LAW.formula
def stddev(df: float, loc: float, scale: float) -> float:
    return where(df > 2.0, scale * sqrt(df / (df - 2.0)), where(df > 1.0, INF, NAN))


@LAW.formula
def skewness(df: float, loc: float, scale: float) -> float:
    return where(df > 3.0, 0.0, NAN)


@LAW.formula
def kurtosis(df: float, loc: float, scale: float) -> float:
    return where(df > 4.0, 6.0 / (df - 4.0), where(df > 2.0, INF, NAN))


@LAW.formula
def entropy(df: float, loc: float, scale: float) -> float:
    return 0.5 * (df + 1.0) * digamma_gap(0.5 * df, 0.5) - _log_peak(df, loc, scale)[0]


# Both hold ψ'(df/2) - ψ'(df/2 + ½), whose two leading orders are cancelled by hand.


@LAW.formula
def grad_entropy(df: float, loc: float, scale: float) -> tuple[float, float, float]:
    bend = 0.25 * (df + 1.0) * trigamma_bend_gap(0.5 * df, 0.5)
    return -(df + 0.5) / (df + 1.0) / df / df - bend, 0.0, 1.0 / scale


@LAW.formula
def fisher_information(
    df: float, loc: float, scale: float
) -> tuple[float, float, float, float, float, float]:
    pair, third = 1.0 / df / (df + 1.0), 1.0 / (df + 3.0)
    of_df = 0.25 * trigamma_bend_gap(0.5 * df, 0.5) + (2.5 * df + 1.5) * third * pair * pair
    of_loc, of_scale = (df + 1.0) * third / scale / scale, 2.0 * df * third / scale / scale
    return of_df, 0.0, -2.0 * third / scale / (df + 1.0), of_loc, 0.0, of_scale


register_fit(
    StudentT, Method(start=by_quartiles(0.74, df=4.0), restarts=(by_quartiles(8.0, df=0.4),))
)


scipy_names(t=lambda df, loc, scale: StudentT(df, loc, scale))
