"""P(X ≤ limits) in up to three dimensions, for a standard normal or Student t vector.

An infinite `df` stands for the normal law. Every term is positive, so a small probability keeps
its digits.
"""

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.events.kernel import Kernel, Row
from numbadist._families.continuous import student_t
from numbadist._math.elementary import PI, exp, hypotenuse, log, log1p, maximum, minimum
from numbadist._math.normal import normal_cdf, normal_quantile
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.quadrature import gauss_legendre
from numbadist._math.tail import tail_probability

_FARTHEST, _FARTHEST_NORMAL = 1e300, 40.0
_WIDEST_PANEL, _MOST_PANELS = 2.0, 2000


@routine
def _cdf(z: float, df: float) -> float:
    if df == INF:
        return normal_cdf(z)
    return tail_probability(student_t.tail(z, df, 0.0, 1.0), False)


@routine
def _quantile(p: float, df: float) -> float:
    if df == INF:
        return normal_quantile(p)
    return maximum(student_t.quantile(p, False, df, 0.0, 1.0), -_FARTHEST)


# Two dimensions. The derivative of the probability in the correlation ρ is elementary (Plackett,
# 1954; Genz, 2004, for the t law), and is integrated from ρ = -1. In s = artanh ρ it is
# sech(s)·P(R² > q)/2π, where R is the length of a spherical pair, and q is the squared Mahalanobis
# distance of the corner (h, k). That is log-concave, so it is followed outwards from its peak.


@scalar
def _corner(odds: float, a: float, c: float) -> float:
    """q, at odds = exp(s), where a and c are half the sum and half the difference of h and k."""
    return (1.0 + odds * odds) * ((a / odds) * (a / odds) + c * c)


@scalar
def _radial_hazard(q: float, unit: float, df: float) -> float:
    """-log P(R² > unit²·q)."""
    if df == INF:
        return 0.5 * unit * unit * q
    stretch = unit * q / df * unit
    return 0.5 * df * (log1p(stretch) if stretch < 1e300 else 2.0 * log(unit) + log(q) - log(df))


@scalar
def _height(s: float, a: float, c: float, unit: float, df: float) -> float:
    odds = exp(s)
    return exp(-_radial_hazard(_corner(odds, a, c), unit, df)) * odds / (1.0 + odds * odds)


@routine
def _log_height(s: float, a: float, c: float, unit: float, df: float) -> float:
    odds = exp(s)
    return s - log1p(odds * odds) - _radial_hazard(_corner(odds, a, c), unit, df)


@scalar
def _rises(s: float, a: float, c: float, unit: float, df: float) -> bool:
    odds = exp(s)
    growth = (c * odds) * (c * odds) - (a / odds) * (a / odds)
    damping = 1.0 / unit / unit + _corner(odds, a, c) / df
    return (1.0 - odds * odds) / (1.0 + odds * odds) * damping > growth


_panel = gauss_legendre(_height)


@routine
def _outwards(peak: float, end: float, a: float, c: float, unit: float, df: float) -> float:
    """The integral from the peak towards `end`, in panels over which the height falls by e⁴⁰."""
    top = _log_height(peak, a, c, unit, df)
    total, s, fallen = 0.0, peak, 0.0
    while top > -750.0 and fallen < 37.0 and s != end:
        step = minimum(maximum(end - s, -_WIDEST_PANEL), _WIDEST_PANEL)
        ahead = top - _log_height(s + step, a, c, unit, df)
        while ahead > 45.0 + 2.0 * fallen:
            step *= 0.7
            ahead = top - _log_height(s + step, a, c, unit, df)
        total += abs(_panel(s, step, (a, c, unit, df)))
        s, fallen = where(step == end - s, end, s + step), ahead
    return total


@routine
def _bivariate(h: float, k: float, rho: float, root: float, df: float) -> float:
    """`root` is √(1 - ρ²), which keeps the digits of a ρ near ±1."""
    far = where(df == INF, _FARTHEST_NORMAL, _FARTHEST)
    h, k = minimum(maximum(h, -far), far), minimum(maximum(k, -far), far)
    low, high = minimum(h, k), maximum(h, k)
    unit = maximum(maximum(-low, high), 1.0)
    a, c = 0.5 * (high + low) / unit, 0.5 * (high - low) / unit
    end = log(minimum(where(rho > 0.0, (1.0 + rho) / root, root / (1.0 - rho)), 1e100))
    before, peak = -8.0, minimum(end, 8.0)
    if peak > before and not _rises(peak, a, c, unit, df):
        for _ in range(12):
            middle = 0.5 * (before + peak)
            before, peak = where(_rises(middle, a, c, unit, df), (middle, peak), (before, middle))
    opposed = maximum(_cdf(low, df) - _cdf(-high, df), 0.0) if a > 0.0 else 0.0
    gained = _outwards(peak, -INF, a, c, unit, df) + _outwards(peak, end, a, c, unit, df)
    return minimum(opposed + gained / PI, 1.0)


# Three dimensions. Given the first variable, the other two are normal, or t with df + 1 degrees.
# Their probability is integrated over the logit of the first one's cdf.


def _clenshaw_curtis(intervals: int) -> np.ndarray:
    """The weights on [0, 1], for the nodes (1 - cos(πi/intervals))/2."""
    angles, orders = np.linspace(0.0, np.pi, intervals + 1), np.arange(0, intervals + 1, 2)
    terms = np.where(orders % intervals == 0, 1.0, 2.0) / (1.0 - orders**2)
    weights = (np.cos(angles[:, None] * orders) * terms).sum(-1) / intervals
    weights[[0, -1]] /= 2.0
    return weights


# This rule has the ends among its nodes, so it sees the step of a nearly singular law at a limit.
_NODES = np.sin(np.linspace(0.0, 0.5 * np.pi, 33)) ** 2
_FINE, _COARSE = _clenshaw_curtis(32), np.zeros(33)
_COARSE[::2] = _clenshaw_curtis(16)


@scalar
def _slice(logit: float, size: int, lower: Row, limits: Row, df: float) -> float:
    odds = exp(-abs(logit))
    tail = odds / (1.0 + odds)
    x = where(logit > 0.0, -1.0, 1.0) * _quantile(tail, df)
    spread = 1.0 if df == INF else hypotenuse(sqrt(df), abs(x)) / sqrt(df + 1.0)
    along, across = lower[2 * size + 1], lower[2 * size + 2]
    third = hypotenuse(abs(along), across)
    h = (limits[1] - lower[size] * x) / spread / lower[size + 1]
    k = (limits[2] - lower[2 * size] * x) / spread / third
    return tail * (1.0 - tail) * _bivariate(h, k, along / third, across / third, df + 1.0)


@scalar
def _trivariate(size: int, lower: Row, limits: Row, df: float) -> float:
    logit = minimum(log(_cdf(limits[0], df)) - log(_cdf(-limits[0], df)), 37.0)
    # The fine rule is far better than the coarse one, unless a nearly singular law has a kink.
    allowed = 1e-13 + 1e-10 * minimum(lower[size + 1], lower[2 * size + 2])
    total, width = 0.0, 3.0
    for _ in range(_MOST_PANELS):
        if logit <= -740.0 or exp(logit) < 1e-16 * total:
            return minimum(total, 1.0)
        width, fine, coarse, tallest = minimum(width, logit + 741.0), 0.0, 0.0, 0.0
        for i in range(33):
            height = _slice(logit - width * _NODES[i], size, lower, limits, df)
            fine, coarse = fine + width * _FINE[i] * height, coarse + width * _COARSE[i] * height
            tallest = maximum(tallest, height)
        rounding = 1e-15 * (1.0 + abs(logit)) * tallest + 1e-305
        error = abs(fine - coarse) / (allowed * (total + fine) + rounding)
        if error <= 1.0:
            total, logit = total + fine, logit - width
        width *= where(error <= 1.0, where(error < 0.01, 2.5, 1.4), 0.5)
    return NAN


@Kernel
def small_orthant(count: float, lower: Row, limits: Row, df: float) -> float:
    """For the first `count` variables of L·z, where L has unit rows. The least limit is first."""
    size = limits.size
    if count == 1.0:
        return _cdf(limits[0], df)
    for i in range(int(count) if count > 1.0 and df < 1.2 else 0):
        if abs(limits[i]) > 1e280:  # so heavy a tail still has mass where the arithmetic overflows
            return NAN
    if count == 2.0:
        return _bivariate(limits[0], limits[1], lower[size], lower[size + 1], df)
    if count == 3.0:
        return _trivariate(size, lower, limits, df)
    return where(count == 0.0, 1.0, where(count < 0.0, 0.0, NAN))
