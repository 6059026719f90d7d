"""What a continuous family brings to a divergence from or to another family.

KL(p ‖ q) is the cross-entropy -E log q(x) less the entropy of p. As p, a family offers the
expectations that it has in closed form. As q, it writes its cross-entropy in those that it `needs`.

| Expectation | Of |
|---|---|
| `mean`, `stddev` | x |
| `mean_log`, `stddev_log` | log x |
| `mean_log_rest` | log(1 - x) |
| `mean_distance(c)` | abs(x - c) |
| `log_mean_decay(c, s)` | exp((c - x)/s), as a log |
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from numbadist._core.domains import LARGEST
from numbadist._core.events.kernel import Kernel
from numbadist._families.continuous.beta import Beta
from numbadist._families.continuous.chi2 import Chi2
from numbadist._families.continuous.continuous_bernoulli import ContinuousBernoulli
from numbadist._families.continuous.exponential import Exponential
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._families.continuous.half_normal import HalfNormal
from numbadist._families.continuous.inverse_gamma import InverseGamma
from numbadist._families.continuous.laplace import Laplace
from numbadist._families.continuous.log_normal import LogNormal
from numbadist._families.continuous.logistic import Logistic
from numbadist._families.continuous.normal import Normal
from numbadist._families.continuous.pareto import Pareto
from numbadist._families.continuous.rayleigh import Rayleigh
from numbadist._families.continuous.uniform import Uniform
from numbadist._families.continuous.weibull import Weibull
from numbadist._kl.duals import (
    Dual,
    Number,
    chained,
    choose,
    digamma,
    digamma_gap,
    exp,
    log,
    log1p,
    log_beta,
    log_gamma,
    normal_distance,
    root,
    tilted_log_norm,
    tilted_mean,
    tilted_stddev,
)
from numbadist._kl.ratios import known_ratio
from numbadist._math.elementary import EPSILON, EULER, LOG_2, LOG_SQRT_2PI, PI
from numbadist._math.primitives import INF, where

Ends = tuple[Number, Number]
LAWS: dict[type, type[Expectations]] = {}


class Expectations:
    """Each parameter that built the distribution is an attribute, with `probs` as `logits`."""

    needs: ClassVar[tuple[str, ...] | None] = None
    """None if the family has no `cross_entropy`."""
    least: ClassVar[tuple[float, float]] = -INF, INF
    """Every member's support starts at or below the first, and ends at or above the second."""
    most: ClassVar[tuple[float, float]] = -INF, INF
    """Every member's support lies between these."""
    cross_entropy: Callable[[Any], Dual]

    def __init_subclass__(cls, family: type | None = None) -> None:
        if family is not None:
            LAWS[family] = cls

    def __init__(self, params: dict[str, Dual]) -> None:
        vars(self).update(params)

    def ends(self) -> Ends:
        return self.most


class _OnHalfLine(Expectations):
    least = most = 0.0, INF


class _OnUnitInterval(Expectations):
    least = most = 0.0, 1.0


class _Located(Expectations):
    loc: Dual
    scale: Dual

    def mean(self) -> Dual:
        return self.loc


def _half_square(p: Any, loc: Number, scale: Dual) -> Dual:
    """E ½((x - loc)/scale)²."""
    shift, spread = (p.mean() - loc) / scale, p.stddev() / scale
    return 0.5 * shift * shift + 0.5 * spread * spread


class _Normal(_Located, family=Normal):
    needs = "mean", "stddev"

    def stddev(self) -> Dual:
        return self.scale

    def mean_distance(self, c: Dual) -> Dual:
        return self.scale * normal_distance((self.loc - c) / self.scale)

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        spread = self.scale / s
        return (c - self.loc) / s + 0.5 * spread * spread

    def cross_entropy(self, p: Any) -> Dual:
        return log(self.scale) + LOG_SQRT_2PI + _half_square(p, self.loc, self.scale)


class _Laplace(_Located, family=Laplace):
    needs = ("mean_distance",)

    def stddev(self) -> Dual:
        return math.sqrt(2.0) * self.scale

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        r = self.scale / s
        return choose(r.value < 1.0, (c - self.loc) / s - log1p(-r * r), INF)

    def cross_entropy(self, p: Any) -> Dual:
        return log(self.scale) + LOG_2 + p.mean_distance(self.loc) / self.scale


class _Logistic(_Located, family=Logistic):
    def stddev(self) -> Dual:
        return PI / math.sqrt(3.0) * self.scale


class _Gumbel(_Located, family=Gumbel):
    needs = "mean", "log_mean_decay"

    def mean(self) -> Dual:
        return self.loc + EULER * self.scale

    def stddev(self) -> Dual:
        return PI / math.sqrt(6.0) * self.scale

    def cross_entropy(self, p: Any) -> Dual:
        decay = exp(p.log_mean_decay(self.loc, self.scale))
        rest = log(self.scale) + (p.mean() - self.loc) / self.scale
        return choose(decay.value < INF, rest + decay, INF)


class _Gamma(_OnHalfLine, family=Gamma):
    needs: ClassVar[tuple[str, ...]] = "mean", "mean_log"
    concentration: Dual
    rate: Dual

    def __init__(self, params: dict[str, Dual]) -> None:
        super().__init__(params)
        if "scale" in params:
            self.rate = 1.0 / params["scale"]

    def mean(self) -> Dual:
        return self.concentration / self.rate

    def stddev(self) -> Dual:
        return root(self.concentration) / self.rate

    def mean_log(self) -> Dual:
        return digamma(self.concentration) - log(self.rate)

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        return c / s - self.concentration * log1p(1.0 / (self.rate * s))

    def cross_entropy(self, p: Any) -> Dual:
        a, linear = self.concentration, self.rate * p.mean()
        rest = log_gamma(a) - a * log(self.rate) + (1.0 - a) * p.mean_log()
        return choose(linear.value == INF, INF, rest + linear)


class _Exponential(_Gamma, family=Exponential):
    needs = ("mean",)

    def __init__(self, params: dict[str, Dual]) -> None:
        super().__init__(params)
        self.concentration = Dual(np.ones_like(self.rate.value))

    def cross_entropy(self, p: Any) -> Dual:
        return self.rate * p.mean() - log(self.rate)


class _Chi2(_Gamma, family=Chi2):
    def __init__(self, params: dict[str, Dual]) -> None:
        self.concentration = 0.5 * params["df"]
        self.rate = Dual(np.full_like(self.concentration.value, 0.5))


class _InverseGamma(_OnHalfLine, family=InverseGamma):
    concentration: Dual
    rate: Dual

    def mean(self) -> Dual:
        a = self.concentration
        return choose(a.value > 1.0, self.rate / (a - 1.0), INF)

    def stddev(self) -> Dual:
        a = self.concentration
        return choose(a.value > 2.0, self.mean() / root(a - 2.0), INF)

    def mean_log(self) -> Dual:
        return log(self.rate) - digamma(self.concentration)


class _HalfNormal(_OnHalfLine, family=HalfNormal):
    needs = "mean", "stddev"
    scale: Dual

    def mean(self) -> Dual:
        return math.sqrt(2.0 / PI) * self.scale

    def stddev(self) -> Dual:
        return math.sqrt(1.0 - 2.0 / PI) * self.scale

    def mean_log(self) -> Dual:
        return log(self.scale) - 0.5 * (EULER + LOG_2)

    def cross_entropy(self, p: Any) -> Dual:
        return log(self.scale) + (LOG_SQRT_2PI - LOG_2) + _half_square(p, 0.0, self.scale)


class _Rayleigh(_OnHalfLine, family=Rayleigh):
    needs = "mean", "stddev", "mean_log"
    scale: Dual

    def mean(self) -> Dual:
        return math.sqrt(PI / 2.0) * self.scale

    def stddev(self) -> Dual:
        return math.sqrt(2.0 - PI / 2.0) * self.scale

    def mean_log(self) -> Dual:
        return log(self.scale) + 0.5 * (LOG_2 - EULER)

    def cross_entropy(self, p: Any) -> Dual:
        return 2.0 * log(self.scale) - p.mean_log() + _half_square(p, 0.0, self.scale)


class _Weibull(_OnHalfLine, family=Weibull):
    scale: Dual
    concentration: Dual

    def mean(self) -> Dual:
        return self.scale * exp(log_gamma(1.0 + 1.0 / self.concentration))

    def mean_log(self) -> Dual:
        return log(self.scale) - EULER / self.concentration

    def stddev_log(self) -> Dual:
        return PI / math.sqrt(6.0) / self.concentration


class _LogNormal(_OnHalfLine, family=LogNormal):
    needs = "mean_log", "stddev_log"
    loc: Dual
    scale: Dual

    def mean(self) -> Dual:
        return exp(self.loc + 0.5 * self.scale * self.scale)

    def mean_log(self) -> Dual:
        return self.loc

    def cross_entropy(self, p: Any) -> Dual:
        shift, spread = (p.mean_log() - self.loc) / self.scale, p.stddev_log() / self.scale
        square = 0.5 * shift * shift + 0.5 * spread * spread
        return log(self.scale) + LOG_SQRT_2PI + p.mean_log() + square


class _Pareto(Expectations, family=Pareto):
    needs = ("mean_log",)
    least, most = (LARGEST, INF), (1e-300, INF)
    scale: Dual
    alpha: Dual

    def ends(self) -> Ends:
        return self.scale, INF

    def mean(self) -> Dual:
        return choose(self.alpha.value > 1.0, self.scale + self.scale / (self.alpha - 1.0), INF)

    def stddev(self) -> Dual:
        a = self.alpha
        return choose(a.value > 2.0, self.scale / (a - 1.0) * root(a / (a - 2.0)), INF)

    def mean_log(self) -> Dual:
        return log(self.scale) + self.stddev_log()

    def stddev_log(self) -> Dual:
        return 1.0 / self.alpha

    def cross_entropy(self, p: Any) -> Dual:
        mean_log = p.mean_log()
        return mean_log - log(self.alpha) + self.alpha * (mean_log - log(self.scale))


class _Beta(_OnUnitInterval, family=Beta):
    needs = "mean_log", "mean_log_rest"
    concentration1: Dual
    concentration0: Dual

    def mean(self) -> Dual:
        return 1.0 / (1.0 + self.concentration0 / self.concentration1)

    def stddev(self) -> Dual:
        a, b = self.concentration1, self.concentration0
        return root(a) * root(b) / (a + b) / root(a + b + 1.0)

    def mean_log(self) -> Dual:
        return -digamma_gap(self.concentration1, self.concentration0)

    def cross_entropy(self, p: Any) -> Dual:
        a, b = self.concentration1, self.concentration0
        return log_beta(a, b) + (1.0 - a) * p.mean_log() + (1.0 - b) * p.mean_log_rest()


class _ContinuousBernoulli(_OnUnitInterval, family=ContinuousBernoulli):
    needs = ("mean",)
    logits: Dual

    def mean(self) -> Dual:
        return tilted_mean(self.logits)

    def stddev(self) -> Dual:
        return tilted_stddev(self.logits)

    def cross_entropy(self, p: Any) -> Dual:
        return tilted_log_norm(self.logits) - self.logits * p.mean()


@Kernel
def _log_shrinkage(r: float, change: float) -> tuple[float, float]:
    """E log x for x uniform from r = 1 + change to 1, and its derivative."""
    bend = known_ratio(r, change)[2]
    slope = where(change > -EPSILON, 0.5, bend / (change * change))
    return change * (1.0 - r * slope), where(r == 0.0, INF, slope)


class _Uniform(Expectations, family=Uniform):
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
        return chained(value, (near / far, slope))

    def mean_log(self) -> Dual:
        return log(self.high) + self._shrinkage(self.low, self.high)

    def mean_log_rest(self) -> Dual:
        return log1p(-self.low) + self._shrinkage(1.0 - self.high, 1.0 - self.low)

    def mean_distance(self, c: Dual) -> Dual:
        shift, width = self.mean() - c, self.width()
        outside = choose(shift.value < 0.0, -shift, shift)
        inside = shift * (shift / width) + 0.25 * width
        return choose(2.0 * outside.value < width.value, inside, outside)

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        return (c - self.low) / s + tilted_log_norm(-self.width() / s)

    def cross_entropy(self, p: Any) -> Dual:
        return log(self.width())
