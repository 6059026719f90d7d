"""Zipf's law on the positive integers, which is also called the zeta distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.discrete import extreme
from numbadist._core.domains import Domain
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.discrete.counts import RARE, UnboundedCounts
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._math.elementary import LOG_2, exp, log, log1p, log_of_normal
from numbadist._math.primitives import INF, floor, sqrt
from numbadist._math.tail import Tail, TailGradient, hazard_at
from numbadist._math.zeta import harmonic_sums, hurwitz_moments, zeta_excess
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.poisson import LARGEST_DRAW
from numbadist._samplers.zipf import zipf_attempt, zipf_constants, zipf_squeeze

LAW: Law = Law("Zipf", int)
POWER = Domain("greater than 1 (at most 1e300)", 1 + 2.0**-52, 1e300)


@family(LAW, flags=(False,))
class Zipf(UnboundedCounts):
    r"""Zipf's law, or the zeta distribution: a power law on the positive integers.

    With the Riemann zeta function $\zeta$,

    $$ P(X = k) = \frac{k^{-s}}{\zeta(s)}, \quad k = 1, 2, \ldots $$

    Parameters
    ----------
    power : array_like
        The exponent $s > 1$. Moments of order $s - 1$ and above are infinite.

    Notes
    -----
    Draws use the rejection-inversion method of Hörmann and Derflinger (1996). A draw too large for
    int64 becomes $2^{63} - 1$, with a `RuntimeWarning`. That happens to 1 draw in 4e9 at a power of
    1.5, and to 1 in 80 at 1.1. `Generator.zipf` follows NumPy, and draws those again.

    SciPy's `zipf(a)` is `Zipf(a)`. `Zipfian` has a largest value.

    Examples
    --------
    >>> float(Zipf(2.0).icdf(0.9))
    6.0
    """

    power: Parameter = Parameter(POWER, typical=2.5)
    support = constraints.positive_integer

    def _draw_range(self) -> tuple[int, int]:
        """The mass beyond k is less than k¹⁻ˢ/(s - 1)."""
        excess = extreme(self._params[0], "min") - 1
        return 1, min(int(math.exp(min((RARE - math.log(excess)) / excess, 44))) + 1, LARGEST_DRAW)


# With `bounded`, draws are conditioned to fit int64.


@scalar
def _careful_variate(
    stream: Stream,
    u: float,
    v: float,
    s: float,
    bounded: bool,
    one: float,
    area: float,
    bulge: float,
) -> tuple[int, bool]:
    return zipf_attempt(stream, u, v, s, bounded, (one, area, bulge))


@LAW.formula_with(noise=(UNIFORM, UNIFORM), prepare=zipf_constants, fallback=_careful_variate)
def variate(
    u: float, v: float, s: float, bounded: bool, one: float, area: float, bulge: float
) -> tuple[int, bool]:
    return zipf_squeeze(u, v, s, (one, area, bulge))


@LAW.formula
def draw(k: int, s: float, bounded: bool) -> int:
    return k


@scalar
def _log_zeta(s: float, bounded: bool) -> tuple[float]:
    return (log1p(zeta_excess(s)[0]),)


@scalar
def _mean_log(s: float, bounded: bool) -> tuple[float]:
    excess, fall = zeta_excess(s)
    return (fall / (1.0 + excess),)


@scalar
def _zeta(s: float, bounded: bool) -> tuple[float]:
    return (1.0 + zeta_excess(s)[0],)


@LAW.formula_with(prepare=_log_zeta)
def log_prob(k: float, s: float, bounded: bool, log_zeta: float) -> float:
    return -s * log_of_normal(k) - log_zeta


@LAW.formula_with(prepare=_mean_log)
def grad_log_prob(k: float, s: float, bounded: bool, mean_log: float) -> tuple[float]:
    return (mean_log - log_of_normal(k),)


@scalar
def _tail_and_mean_log(k: float, s: float, zeta: float) -> tuple[Tail, float]:
    """The smaller tail, and the mean log of a count in it."""
    total, moment, _ = hurwitz_moments(s, k + 1.0)
    exponent = (1.0 - s) * log(k + 1.0)
    if total / zeta * exp(exponent) <= 0.5:
        return (total / zeta, exponent, True), log(k + 1.0) + moment / total
    total, moment = harmonic_sums(s, k)
    return (total / zeta, 0.0, False), moment / total


@LAW.formula_with(prepare=_zeta)
def tail(x: float, s: float, bounded: bool, zeta: float) -> Tail:
    return _tail_and_mean_log(floor(x), s, zeta)[0]


@scalar
def _zeta_and_mean_log(s: float, bounded: bool) -> tuple[float, float]:
    return _zeta(s, bounded) + _mean_log(s, bounded)


@LAW.formula_with(prepare=_zeta_and_mean_log)
def grad_tail(x: float, s: float, bounded: bool, zeta: float, mean_log: float) -> TailGradient:
    smaller, own_mean_log = _tail_and_mean_log(floor(x), s, zeta)
    return smaller, (mean_log - own_mean_log,)


@LAW.formula_with(prepare=_zeta)
def guess(level: float, upper: bool, s: float, bounded: bool, zeta: float) -> float:
    return exp((hazard_at(level, upper) - log((s - 1.0) * zeta)) / (s - 1.0)) + 0.5


@LAW.formula
def mean(s: float, bounded: bool) -> float:
    return _zeta(s - 1.0, bounded)[0] / _zeta(s, bounded)[0] if s > 2.0 else INF


@LAW.formula
def mode(s: float, bounded: bool) -> float:
    return 1.0


@LAW.formula
def variance(s: float, bounded: bool) -> float:
    """(ζ(s)·ζ(s - 2) - ζ(s - 1)²)/ζ(s)², with the 1 in each ζ cancelled by hand."""
    if s <= 3.0:
        return INF
    z0, z1, z2 = zeta_excess(s)[0], zeta_excess(s - 1.0)[0], zeta_excess(s - 2.0)[0]
    return ((z2 - 2.0 * z1 + z0) + (z0 * z2 - z1 * z1)) / ((1.0 + z0) * (1.0 + z0))


@LAW.formula
def stddev(s: float, bounded: bool) -> float:
    return sqrt(variance(s, bounded)) if s < 200.0 else exp(-0.5 * LOG_2 * s)


@LAW.formula
def entropy(s: float, bounded: bool) -> float:
    return s * _mean_log(s, bounded)[0] + _log_zeta(s, bounded)[0]


@LAW.formula
def fisher_information(s: float, bounded: bool) -> tuple[float]:
    """The variance of log k, to whose moments k = 1 adds nothing."""
    (zeta, mean_log), (total, first, second) = (
        _zeta_and_mean_log(s, bounded),
        hurwitz_moments(s, 2.0),
    )
    squares = exp((1.0 - s) * LOG_2) * (second + LOG_2 * (2.0 * first + LOG_2 * total))
    return (squares / zeta - mean_log * mean_log,)


@LAW.formula
def grad_entropy(s: float, bounded: bool) -> tuple[float]:
    return (-s * fisher_information(s, bounded)[0],)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """After Clauset, Shalizi and Newman (2009). If x is all 1 there is no maximum."""
    mean_log = sample.mean(np.log(sample.x))
    return {"power": np.where(mean_log > 0, 1 + 1 / (mean_log + np.log(2)), np.inf)}


register_fit(Zipf, Method(start=_fit_start))


scipy_names(zipf=lambda a: Zipf(a))
