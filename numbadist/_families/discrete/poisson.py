"""The Poisson distribution."""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from numbadist import constraints
from numbadist._core.discrete import extreme
from numbadist._core.distribution import parameter
from numbadist._core.domains import MEAN_COUNT
from numbadist._core.law import Form, Law
from numbadist._families.discrete.counts import Counts, skewed_guess
from numbadist._math.elementary import exp, log, maximum
from numbadist._math.gamma import count_norm, far_poisson_kernel, poisson_kernel
from numbadist._math.incomplete_gamma import gamma_tail
from numbadist._math.jit import scalar
from numbadist._math.lookup import lone_poisson_log_mass
from numbadist._math.primitives import INF, floor, sqrt, where
from numbadist._math.tail import Tail
from numbadist._rng.keys import RngLike
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.poisson import (
    REJECTION_FROM,
    poisson_attempt,
    poisson_constants,
    poisson_inversion,
    poisson_scalar_attempt,
    poisson_short_inversion,
)

LAW: Law = Law("Poisson", int)
FORM = Form(LAW, {"rate": MEAN_COUNT})
# Less than 2⁻⁶⁴ of the mass lies beyond this many deviations plus this many counts from the mean.
_DEVIATIONS, _COUNTS = 10.0, 20.0


class Poisson(Counts):
    """The law with mass rateᵏ·exp(-rate)/k! for k = 0, 1, …, and a rate from 0 to 2⁵³.

    Draws are by inversion below a rate of 10 and by Hörmann's transformed rejection (1993) above.
    Many draws at one rate come from an alias table.

    >>> float(Poisson(3.0).icdf(0.5))
    3.0
    """

    _FORMS = (FORM,)
    rate = parameter("rate")

    def __init__(
        self,
        rate: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(FORM, (rate,), dtype, device, rng, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.nonnegative_integer

    def _draw_quantity(self) -> str:
        with self._backend.selected():
            small = 0 in self._batch_shape or extreme(self._params[0], "max") < REJECTION_FROM
        return "draw_by_inversion" if small else "draw"

    def _draw_range(self) -> tuple[int, int]:
        least, most = (extreme(self._params[0], which) for which in ("min", "max"))
        low = max(least - _DEVIATIONS * math.sqrt(least), 0)
        return int(low), int(most + _DEVIATIONS * math.sqrt(most) + _COUNTS)


@LAW.formula
def support(rate: float) -> tuple[float, float]:
    return 0.0, INF


@LAW.formula
def quantile_ends(rate: float) -> tuple[float, float]:
    return 0.0, where(rate > 0.0, INF, 0.0)


@scalar
def _careful_variate(
    stream: Stream, u: float, v: float, rate: float, b: float, sure: float
) -> tuple[int, bool]:
    return poisson_scalar_attempt(u, v, rate, b, sure)


@LAW.formula_with(
    noise=(UNIFORM, UNIFORM), prepare=poisson_constants, otherwise=_careful_variate, rejects=True
)
def variate(u: float, v: float, rate: float, b: float, sure: float) -> tuple[int, bool]:
    return poisson_attempt(u, v, rate, b, sure)


@scalar
def _careful_inversion(stream: Stream, u: float, rate: float) -> tuple[int, bool]:
    return poisson_inversion(u, rate)


@LAW.formula_with(noise=(UNIFORM,), otherwise=_careful_inversion)
def inversion(u: float, rate: float) -> tuple[int, bool]:
    """For a batch whose rates are all small."""
    return poisson_short_inversion(u, rate)


@LAW.formula
def draw(k: int, rate: float) -> int:
    return k


@scalar
def _far_log_prob(k: float, rate: float) -> float:
    return far_poisson_kernel(k, rate, log(rate)) + count_norm(k)


@scalar
def _lone_log_prob(k: float, rate: float) -> float:
    return lone_poisson_log_mass(k, rate, log(rate))


@LAW.formula_with(otherwise=_far_log_prob, alone=_lone_log_prob)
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
def entropy(rate: float) -> float:
    # The terms are so smooth that every ⌊σ/2⌋-th one gives the same sum, to about exp(-8π²).
    deviation = sqrt(rate)
    stride = 2.0 * floor(0.25 * deviation) if deviation >= 8.0 else 1.0
    k = stride * floor(maximum(rate - _DEVIATIONS * deviation, 0.0) / stride)
    total = 0.0
    while k <= rate + _DEVIATIONS * deviation + _COUNTS:
        log_mass = log_prob(k, rate)
        log_mass = log_mass if log_mass == log_mass else _far_log_prob(k, rate)
        total -= exp(log_mass) * maximum(log_mass, -1e300)
        k += stride
    return stride * total
