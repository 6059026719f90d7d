"""The Poisson distribution."""

from __future__ import annotations

import math

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.discrete import extreme
from numbadist._core.domains import MEAN_COUNT
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.discrete.counts import (
    NEARLY_NORMAL,
    Counts,
    entropy_elasticities,
    skewed_guess,
)
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import any_ratio, weighted_bend
from numbadist._math.elementary import log
from numbadist._math.gamma import count_norm, far_poisson_kernel, poisson_kernel
from numbadist._math.incomplete_gamma import gamma_tail
from numbadist._math.lookup import lone_poisson_log_mass
from numbadist._math.masses import deviance, factorial_error, factorial_spread, log_of_mass
from numbadist._math.primitives import INF, NAN, floor, sqrt, where
from numbadist._math.sums import Profile, sums_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.tail_slopes import log_tail_slope
from numbadist._rng.noise import UNIFORM, uniform
from numbadist._rng.xoroshiro import Stream, next_word
from numbadist._samplers.poisson import (
    REJECTION_FROM,
    poisson_attempt,
    poisson_constants,
    poisson_inversion,
    poisson_mixed_attempt,
    poisson_scalar_attempt,
    poisson_short_inversion,
)

LAW: Law = Law("Poisson", int)
# Less than 2⁻⁶⁴ of the mass lies beyond this many deviations plus this many counts from the mean.
_DEVIATIONS, _COUNTS = 10.0, 20.0


@family(LAW)
class Poisson(Counts):
    r"""The Poisson distribution, of the number of independent events in a fixed period.

    $$ P(X = k) = \frac{\lambda^k e^{-\lambda}}{k!}, \quad k = 0, 1, \ldots $$

    Parameters
    ----------
    rate : array_like
        The mean $\lambda$, from 0 to $2^{53}$. It is also the variance.

    Notes
    -----
    Draws invert the cdf if the rate is below 10, and otherwise use Hörmann's (1993) transformed
    rejection. A large sample at one rate comes from an alias table.

    SciPy's `poisson(mu)` is `Poisson(mu)`.

    Examples
    --------
    >>> float(Poisson(3.0).icdf(0.5))
    3.0
    """

    rate: Parameter = Parameter(MEAN_COUNT, typical=12.0)
    support = constraints.nonnegative_integer

    def _draw_quantity(self) -> str:
        rate = self._params[0]
        with self._backend.selected():
            if 0 in self._batch_shape or extreme(rate, "max") < REJECTION_FROM:
                return "draw_by_inversion"
            return "draw_by_either" if extreme(rate, "min") < REJECTION_FROM else "draw"

    def _draw_range(self) -> tuple[int, int]:
        least, most = (extreme(self._params[0], which) for which in ("min", "max"))
        low = max(least - _DEVIATIONS * math.sqrt(least), 0)
        return int(low), int(most + _DEVIATIONS * math.sqrt(most) + _COUNTS)


@LAW.formula
def quantile_ends(rate: float) -> tuple[float, float]:
    return 0.0, where(rate > 0.0, INF, 0.0)


@scalar
def _careful_variate(
    stream: Stream, u: float, v: float, rate: float, b: float, sure: float
) -> tuple[int, bool]:
    return poisson_scalar_attempt(u, v, rate, b, sure)


@LAW.formula_with(
    noise=(UNIFORM, UNIFORM), prepare=poisson_constants, fallback=_careful_variate, rejects=True
)
def variate(u: float, v: float, rate: float, b: float, sure: float) -> tuple[int, bool]:
    return poisson_attempt(u, v, rate, b, sure)


@scalar
def _careful_inversion(stream: Stream, u: float, rate: float) -> tuple[int, bool]:
    return poisson_inversion(u, rate)


@LAW.formula_with(noise=(UNIFORM,), fallback=_careful_inversion)
def inversion(u: float, rate: float) -> tuple[int, bool]:
    """For a batch whose rates are all small."""
    return poisson_short_inversion(u, rate)


@scalar
def _careful_either(stream: Stream, u: float, v: float, rate: float) -> tuple[int, bool]:
    """An inversion goes on with its noise, but a rejection was final."""
    if rate < REJECTION_FROM:
        return poisson_inversion(u, rate)
    u, v = uniform(next_word(stream)), uniform(next_word(stream))
    return poisson_attempt(*((u, v, rate) + poisson_constants(rate)))


@LAW.formula_with(noise=(UNIFORM, UNIFORM), fallback=_careful_either, retries=True)
def either(u: float, v: float, rate: float) -> tuple[int, bool]:
    """For a batch with both small rates and large ones."""
    return poisson_mixed_attempt(u, v, rate)


@LAW.formula
def draw(k: int, rate: float) -> int:
    return k


@scalar
def _far_log_prob(k: float, rate: float) -> float:
    return far_poisson_kernel(k, rate, log(rate)) + count_norm(k)


@scalar
def _lone_log_prob(k: float, rate: float) -> float:
    return lone_poisson_log_mass(k, rate, log(rate))


@LAW.formula_with(fallback=_far_log_prob, scalar_variant=_lone_log_prob)
def log_prob(k: float, rate: float) -> float:
    return poisson_kernel(k, rate) + count_norm(k)


@LAW.formula
def grad_log_prob(k: float, rate: float) -> tuple[float]:
    return (where(k == 0.0, -1.0, (k - rate) / rate),)


@LAW.formula
def tail(x: float, rate: float) -> Tail:
    factor, exponent, upper = gamma_tail(floor(x) + 1.0, rate, log(rate))[0]
    return factor, exponent, not upper


@LAW.formula
def grad_tail(x: float, rate: float) -> TailGradient:
    if rate == 0.0:  # the sf is 0, but the cdf at 0 is still exp(-rate)
        return (1.0, 0.0, False), (where(x < 1.0, -1.0, 0.0),)
    smaller, log_ratio = gamma_tail(floor(x) + 1.0, rate, log(rate))
    return (smaller[0], smaller[1], not smaller[2]), (log_tail_slope(smaller, log_ratio) / rate,)


@LAW.formula
def guess(p: float, upper: bool, rate: float) -> float:
    return skewed_guess(p, upper, rate, rate, 1.0)


@LAW.formula
def mean(rate: float) -> float:
    return rate


@LAW.formula
def mode(rate: float) -> float:
    return floor(rate)


@LAW.formula
def variance(rate: float) -> float:
    return rate


@LAW.formula
def skewness(rate: float) -> float:
    return where(rate > 0.0, 1.0 / sqrt(rate), NAN)


@LAW.formula
def kurtosis(rate: float) -> float:
    return where(rate > 0.0, 1.0 / rate, NAN)


@scalar
def _log_mass(k: float, t: float, rate: float) -> float:
    count = k + t
    exponent = -factorial_error(count) - deviance(count, rate / count, (rate - k) - t)
    return (
        log_of_mass((exponent, factorial_spread(count))) if rate >= 1.0 else _far_log_prob(k, rate)
    )


@scalar
def _ratio(k: float, rate: float) -> tuple[float, float]:
    return rate / (k + 1.0), (rate - k - 1.0) / (k + 1.0)


@scalar
def _profile(rate: float) -> Profile:
    return 0.0, INF, floor(rate), True, 4.0 + 4.0 * sqrt(rate)


@scalar
def _score(k: float, t: float, i: int, rate: float) -> float:
    return grad_log_prob(k + t, rate)[0]


_SUMS = sums_of("poisson", _log_mass, _ratio, _profile, _score)
_entropy, _entropy_slope = _SUMS.entropy, _SUMS.entropy_slope


@LAW.formula
def entropy(rate: float) -> float:
    return _entropy(rate)


@LAW.formula
def grad_entropy(rate: float) -> tuple[float]:
    if rate == 0.0:
        return (INF,)
    if rate > NEARLY_NORMAL:
        return (entropy_elasticities(1.0 / rate, 0.0)[0] / rate,)
    return (_entropy_slope(0, rate),)


@LAW.formula
def fisher_information(rate: float) -> tuple[float]:
    return (1.0 / rate,)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"rate": sample.mean(sample.x)}


register_fit(Poisson, Method(start=_fit_start, closed=True))


# Divergences


@fused((Poisson, Poisson))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    rates, excess = any_ratio(q[0], p[0]), q[0] - p[0]
    by_q = where(p[0] == 0.0, 1.0, excess / q[0])
    return weighted_bend(p[0], excess, rates), (0.0 - rates[1],), (by_q,)


scipy_names(poisson=lambda mu: Poisson(mu))
