"""The continuous uniform distribution."""

from __future__ import annotations

import math
from typing import Any

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Between, Parameter
from numbadist._core.distribution import paddles_probs
from numbadist._core.domains import LARGEST, MODERATE, Relation
from numbadist._core.events.kernel import Kernel
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import number, scipy_classes, scipy_names
from numbadist._core.univariate import Univariate
from numbadist._fit import Method, register_fit
from numbadist._fit.starts import ends_with_room
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Ends, Expectations, Offered
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import any_ratio, known_ratio
from numbadist._math.elementary import EPSILON, TINY, log, log1p, maximum, minimum
from numbadist._math.primitives import INF, muladd, where
from numbadist._math.tail import TailGradient
from numbadist._rng.noise import UNIFORM


def _ordered(low: Any, high: Any) -> Any:
    return low < high


LAW: Law = Law("Uniform", float32_safe=True)
_SQRT_12 = math.sqrt(12)


@family(LAW, relation=Relation("low must be less than high", _ordered, scalar(_ordered)))
class Uniform(Univariate):
    r"""The uniform distribution on an interval.

    $$ f(x) = \frac{1}{b - a}, \quad a \le x \le b $$

    Parameters
    ----------
    low, high : array_like
        The ends $a < b$ of the interval.

    Notes
    -----
    Draws can equal `low` but never `high`. Each has 53 random bits in float64, and 24 in float32.
    There is no `mode`.

    SciPy's `uniform(loc, scale)` is `Uniform(loc, loc + scale)`.

    Examples
    --------
    >>> float(Uniform(-1.0, 3.0).cdf(0.0))
    0.25
    """

    low: Parameter = Parameter(MODERATE, constraint=constraints.dependent, typical=-1.0)
    high: Parameter = Parameter(MODERATE, constraint=constraints.dependent, typical=2.0)
    support = Between("low", "high")

    probs = paddles_probs


@LAW.formula
def closed_ends() -> tuple[bool, bool]:
    return True, False


@LAW.formula_with(noise=(UNIFORM,))
def variate(u: float, low: float, high: float) -> tuple[float, bool]:
    return u, True


@LAW.formula
def draw(u: float, low: float, high: float) -> float:
    x = muladd(high - low, u, low)
    # Rounding gives each end half a float's share. Handing high's half to low evens them out.
    return where(x < high, x, low)


@LAW.formula
def pullback(upstream: float, u: float, low: float, high: float) -> tuple[float, float]:
    return upstream * (1.0 - u), upstream * u


@scalar
def _log_width(low: float, high: float) -> tuple[float]:
    return (log(high - low),)


@LAW.formula_with(prepare=_log_width)
def log_prob(x: float, low: float, high: float, log_width: float) -> float:
    return 0.0 - log_width


@LAW.formula
def prob(x: float, low: float, high: float) -> float:
    return 1.0 / (high - low)


@LAW.formula
def grad_log_prob(x: float, low: float, high: float) -> tuple[float, float]:
    density = prob(x, low, high)
    return density, -density


@LAW.formula
def grad_x(x: float, low: float, high: float) -> float:
    return 0.0


@LAW.formula
def cdf(x: float, low: float, high: float) -> float:
    return (x - low) / (high - low)


@LAW.formula
def sf(x: float, low: float, high: float) -> float:
    return (high - x) / (high - low)


@scalar
def _log_share(part: float, rest: float, width: float) -> float:
    if rest < part:
        return log1p(-rest / width)
    underflows = part / width < TINY
    return log(where(underflows, part, part / width)) - where(underflows, log(width), 0.0)


@LAW.formula
def log_cdf(x: float, low: float, high: float) -> float:
    return _log_share(x - low, high - x, high - low)


@LAW.formula
def log_sf(x: float, low: float, high: float) -> float:
    return _log_share(high - x, x - low, high - low)


@LAW.formula
def grad_tail(x: float, low: float, high: float) -> TailGradient:
    upper, width = high - x < x - low, high - low
    part, rest = minimum(x - low, high - x), maximum(x - low, high - x)
    factor, exponent = part / width, 0.0
    if factor < TINY:
        factor, exponent = 1.0, log(part) - log(width)
    by_end, by_far_end = rest / width / part, 1.0 / width
    gradient = where(upper, (by_far_end, by_end, -1.0 / part), (-by_end, -by_far_end, 1.0 / part))
    return (factor, exponent, upper), gradient


@LAW.formula
def quantile(p: float, upper: bool, low: float, high: float) -> float:
    start, end = where(upper, high, low), where(upper, low, high)
    return where(p < 0.5, muladd(end - start, p, start), muladd(end - start, p - 1.0, end))


@LAW.formula
def mean(low: float, high: float) -> float:
    return 0.5 * (low + high)


@LAW.formula
def variance(low: float, high: float) -> float:
    return (high - low) * ((high - low) / 12.0)


@LAW.formula
def stddev(low: float, high: float) -> float:
    return (high - low) / _SQRT_12


@LAW.formula
def skewness(low: float, high: float) -> float:
    return 0.0


@LAW.formula
def kurtosis(low: float, high: float) -> float:
    return -1.2


@LAW.formula
def entropy(low: float, high: float) -> float:
    return _log_width(low, high)[0]


@LAW.formula
def grad_entropy(low: float, high: float) -> tuple[float, float]:
    return -1.0 / (high - low), 1.0 / (high - low)


register_fit(
    Uniform,
    Method(start=ends_with_room, closed=True, lower="low", upper="high", by_row=False),
)


# Divergences


@fused((Uniform, Uniform))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    inner, outer, margin = p[1] - p[0], q[1] - q[0], (q[1] - p[1]) + (p[0] - q[0])
    value = where(margin < inner, log1p(margin / inner), any_ratio(outer, inner)[1])
    value = where((p[0] >= q[0]) & (p[1] <= q[1]), value, INF)
    return value, (1.0 / inner, -1.0 / inner), (-1.0 / outer, 1.0 / outer)


@Kernel
def _log_shrinkage(r: float, change: float) -> tuple[float, float]:
    """E log x for x uniform from r = 1 + change to 1, and its derivative."""
    bend = known_ratio(r, change)[2]
    slope = where(change > -EPSILON, 0.5, bend / (change * change))
    return change * (1.0 - r * slope), where(r == 0.0, INF, slope)


class _Expectations(Expectations, family=Uniform):
    needs = ()
    least, most = (LARGEST, -LARGEST), (-LARGEST, LARGEST)
    low: Dual
    high: Dual

    def ends(self) -> Ends:
        return self.low, self.high

    def width(self) -> Dual:
        return self.high - self.low

    def mean(self) -> Dual:
        return 0.5 * (self.low + self.high)

    def stddev(self) -> Dual:
        return self.width() / math.sqrt(12.0)

    def _shrinkage(self, near: Dual, far: Dual) -> Dual:
        change = -self.width() / far
        value, slope = _log_shrinkage(near.value / far.value, change.value)
        return duals.chained(value, (near / far, slope))

    def mean_log(self) -> Dual:
        return duals.log(self.high) + self._shrinkage(self.low, self.high)

    def mean_log_rest(self) -> Dual:
        return duals.log1p(-self.low) + self._shrinkage(1.0 - self.high, 1.0 - self.low)

    def mean_distance(self, c: Dual) -> Dual:
        shift, width = self.mean() - c, self.width()
        outside = duals.choose(shift.value < 0.0, -shift, shift)
        inside = shift * (shift / width) + 0.25 * width
        return duals.choose(2.0 * outside.value < width.value, inside, outside)

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        return (c - self.low) / s + duals.tilted_log_norm(-self.width() / s)

    def cross_entropy(self, p: Offered) -> Dual:
        return duals.log(self.width())


scipy_names(uniform=lambda loc, scale: Uniform(loc, loc + scale))
scipy_classes(Uniform=lambda x: Uniform(number(x.a), number(x.b)))
