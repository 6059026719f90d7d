"""The logarithmic series distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.discrete import extreme
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.discrete.counts import BELOW_ONE, RARE, Counts
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._math.elementary import EPSILON, exp, log, log1p, log_of_normal, maximum, xlogy
from numbadist._math.masses import deviance
from numbadist._math.primitives import INF, floor, sqrt, where
from numbadist._math.sums import Profile, sums_of
from numbadist._math.tail import Tail, TailGradient, hazard_at
from numbadist._rng.noise import EXPONENTIAL, UNIFORM
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.geometric import geometric_draw, short_geometric

Series = tuple[float, float, float]
"""p, log p, and the log of -log(1 - p)/p."""

# From this k(1 - p), masses fall almost geometrically, and their logs are too large to subtract.
_GEOMETRIC_FROM = 1e9

LAW: Law = Law("LogSeries", int)


@family(LAW)
class LogSeries(Counts):
    r"""Fisher's logarithmic series distribution, of the abundance of species.

    $$ P(X = k) = \frac{-p^k}{k \log(1 - p)}, \quad k = 1, 2, \ldots $$

    Parameters
    ----------
    probs : array_like
        The shape $p$, with $0 \le p < 1$. At 0 every draw is 1, and the tail lengthens as $p$ nears
        1.

    Notes
    -----
    A draw is geometric, with a probability of success of $(1 - p)^U$ for a uniform $U$ (Kemp,
    1981). A large sample from one distribution comes from an alias table.

    SciPy's `logser(p)` is `LogSeries(p)`.

    Examples
    --------
    >>> float(LogSeries(0.9).icdf(0.5))
    2.0
    """

    probs: Parameter = Parameter(BELOW_ONE, typical=0.8)
    support = constraints.positive_integer

    def _draw_range(self) -> tuple[int, int]:
        most = extreme(self._params[0], "max")
        return 1, 1 + (int(-RARE / math.log(most)) if most else 0)


@LAW.formula
def quantile_ends(p: float) -> tuple[float, float]:
    return 1.0, where(p > 0.0, INF, 1.0)


@scalar
def _log_complement(p: float) -> tuple[float]:
    return (log1p(-p),)


@scalar
def _decay(u: float, log_q: float) -> float:
    return -log1p(-exp(u * log_q))


@scalar
def _careful_variate(
    stream: Stream, u: float, hazard: float, p: float, log_q: float
) -> tuple[int, bool]:
    return geometric_draw(stream, hazard, _decay(u, log_q)), True


@LAW.formula_with(noise=(UNIFORM, EXPONENTIAL), prepare=_log_complement, fallback=_careful_variate)
def variate(u: float, hazard: float, p: float, log_q: float) -> tuple[int, bool]:
    return short_geometric(hazard, _decay(u, log_q))


@LAW.formula
def draw(failures: int, p: float) -> int:
    return failures + 1


@scalar
def _curve(p: float) -> float:
    """(-log(1 - p) - p)/p², which is ½ + p/3 + …"""
    return where(p < EPSILON, 0.5, deviance(1.0, 1.0 - p, -p) / (p * p))


@scalar
def _logs(p: float) -> tuple[float, float]:
    return log(p), log1p(p * _curve(p))


@scalar
def _log_mass(k: float, t: float, series: Series) -> float:
    _, log_p, log_norm = series
    return xlogy(k - 1.0 + t, log_p) - log_of_normal(k + t) - log_norm


@LAW.formula_with(prepare=_logs)
def log_prob(k: float, p: float, log_p: float, log_norm: float) -> float:
    return _log_mass(k, 0.0, (p, log_p, log_norm))


@LAW.formula
def grad_log_prob(k: float, p: float) -> tuple[float]:
    """(k - mean)/p, with both measured from 1."""
    return (where(k == 1.0, 0.0, (k - 1.0) / p) - (1.0 - (1.0 - p) * _curve(p)) * mean(p),)


@scalar
def _ratio(k: float, series: Series) -> tuple[float, float]:
    p = series[0]
    return p * (k / (k + 1.0)), (p - 1.0) - p / (k + 1.0)


@scalar
def _profile(series: Series) -> Profile:
    return 1.0, INF, 1.0, True, 1.0 / (1.0 - series[0])


@scalar
def _score(k: float, t: float, i: int, series: Series) -> float:
    return grad_log_prob(k + t, series[0])[0]


_tail, _entropy, _tail_gradient, _entropy_slope = sums_of(
    "log_series", _log_mass, _ratio, _profile, _score
)


@LAW.formula_with(prepare=_logs)
def tail(x: float, p: float, log_p: float, log_norm: float) -> Tail:
    k, q, series = floor(x), 1.0 - p, (p, log_p, log_norm)
    if k * q > _GEOMETRIC_FROM:
        return (1.0 - p / (k * q)) / q, _log_mass(k, 1.0, series), True
    return _tail(k, 1.0 / sqrt(q), series)  # the median is near there, far below the mean


@LAW.formula_with(prepare=_logs)
def grad_tail(x: float, p: float, log_p: float, log_norm: float) -> TailGradient:
    k, q, series = floor(x), 1.0 - p, (p, log_p, log_norm)
    if p == 0.0:  # the sf is 0, but the cdf at 1 is still that one mass
        return (1.0, 0.0, False), (where(k == 1.0, _score(k, 0.0, 0, series), 0.0),)
    if k * q > _GEOMETRIC_FROM:
        return (1.0 / q, _log_mass(k, 1.0, series), True), (_score(k, 1.0 / q, 0, series),)
    smaller, by_p, _ = _tail_gradient(k, 1.0 / sqrt(q), series)
    return smaller, (by_p,)


@LAW.formula_with(prepare=_logs)
def guess(level: float, upper: bool, p: float, log_p: float, log_norm: float) -> float:
    """The cdf grows like log k up to 1/(1 - p), and beyond there the tail is geometric."""
    span = -log1p(-p)
    beyond = (hazard_at(level, upper) - log1p(span)) / -log_p
    return maximum(0.56 * exp(span * where(upper, 1.0 - level, level)), 0.8 * beyond)


@LAW.formula
def mean(p: float) -> float:
    return 1.0 / ((1.0 - p) * (1.0 + p * _curve(p)))


@LAW.formula
def mode(p: float) -> float:
    return 1.0


@LAW.formula
def variance(p: float) -> float:
    return p * _curve(p) * mean(p) * mean(p)


@LAW.formula
def entropy(p: float) -> float:
    return _entropy((p,) + _logs(p))


@LAW.formula
def grad_entropy(p: float) -> tuple[float]:
    return (_entropy_slope(0, (p,) + _logs(p)) if p > 0.0 else INF,)


@LAW.formula
def fisher_information(p: float) -> tuple[float]:
    return (_curve(p) * mean(p) * mean(p) / p,)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """With t = -log(1 - p), the mean is (eᵗ - 1)/t."""
    mean = sample.mean(sample.x)
    t = 2 * np.log(mean)
    for _ in range(5):
        t = np.log1p(mean * t)
    return {"probs": -np.expm1(-np.minimum(t, 36.0))}


register_fit(LogSeries, Method(start=_fit_start))


scipy_names(logser=lambda p: LogSeries(p))
