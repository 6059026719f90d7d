"""The beta distribution."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from numbadist import constraints
from numbadist._core.distribution import parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.law import Form, Law
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._math.beta import (
    beta_entropy,
    beta_norm,
    binomial_kernel,
    digamma_gap,
    far_binomial_kernel,
    shares_of,
)
from numbadist._math.elementary import log, log1p, maximum
from numbadist._math.incomplete_beta import beta_odds_quantile, beta_tail
from numbadist._math.jit import scalar
from numbadist._math.odds import inside_unit_interval
from numbadist._math.primitives import NAN, sqrt, where
from numbadist._math.tail import Tail
from numbadist._rng.keys import RngLike
from numbadist._samplers.beta import beta_shares
from numbadist._samplers.gamma import gamma_constants

LAW: Law = Law("Beta")
FORM = Form(LAW, {"concentration1": POSITIVE, "concentration0": POSITIVE})


class Beta(GammaBased):
    """The law on [0, 1] with density xᵃ⁻¹(1 - x)ᵇ⁻¹/B(a, b): a is `concentration1`.

    A draw is the share of one gamma variate in the sum of two, taken in logs where they are tiny.
    One that would round to 0 or 1 becomes the nearest float inside. If both concentrations are at
    most 1, the `mode` is the end with the smaller exponent, and NaN for the uniform law.

    >>> print(f"{Beta(0.02, 75.0).icdf(0.004):.6e}")
    9.709019e-123
    """

    _FORMS, _UNBOOSTED_FROM = (FORM,), (1.0, 1.0)
    concentration1, concentration0 = parameter("concentration1"), parameter("concentration0")

    def __init__(
        self,
        concentration1: ArrayLike,
        concentration0: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(FORM, (concentration1, concentration0), dtype, device, rng, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.unit_interval


@LAW.formula
def support(a: float, b: float) -> tuple[float, float]:
    return 0.0, 1.0


@scalar
def pair_constants(a: float, b: float) -> tuple[float, float, float, float, float, float]:
    return gamma_constants(a) + gamma_constants(b)


declare_gamma_variates(LAW, pair_constants, count=2, single=True)


@LAW.formula
def draw(gammas: tuple[float, float, float, float], a: float, b: float) -> float:
    return inside_unit_interval(beta_shares(gammas[:2], gammas[2:])[0])


@scalar
def _log_norm(a: float, b: float) -> tuple[float]:
    return (beta_norm(a, b),)


@scalar
def _far_log_prob(x: float, a: float, b: float, log_norm: float) -> float:
    return far_binomial_kernel(a - 1.0, b - 1.0, (x, 1.0 - x, log(x), log1p(-x))) + log_norm


@LAW.formula_with(prepare=_log_norm, otherwise=_far_log_prob)
def log_prob(x: float, a: float, b: float, log_norm: float) -> float:
    return binomial_kernel(a - 1.0, b - 1.0, x, 1.0 - x) + log_norm


@scalar
def _gaps(a: float, b: float) -> tuple[float, float]:
    return digamma_gap(a, b), digamma_gap(b, a)


@LAW.formula_with(prepare=_gaps)
def grad_log_prob(x: float, a: float, b: float, gap_a: float, gap_b: float) -> tuple[float, float]:
    return log(x) + gap_a, log1p(-x) + gap_b


@LAW.formula
def slope(x: float, a: float, b: float) -> float:
    return where(a == 1.0, 0.0, (a - 1.0) / x) - where(b == 1.0, 0.0, (b - 1.0) / (1.0 - x))


@LAW.formula
def tail(x: float, a: float, b: float) -> Tail:
    return beta_tail(a, b, x, 1.0 - x, log(x), log1p(-x))[0]


@LAW.formula
def quantile(p: float, upper: bool, a: float, b: float) -> float:
    return shares_of(*beta_odds_quantile(a, b, p, upper))[0]


@LAW.formula
def mean(a: float, b: float) -> float:
    return a / (a + b)


@LAW.formula
def mode(a: float, b: float) -> float:
    k, m = maximum(a - 1.0, 0.0), maximum(b - 1.0, 0.0)
    end = where((a == 1.0) & (b == 1.0), NAN, where(a > b, 1.0, 0.0))
    return where(k + m > 0.0, k / (k + m), end)


@LAW.formula
def stddev(a: float, b: float) -> float:
    return sqrt(a) * sqrt(b) / (a + b) / sqrt(a + b + 1.0)


@LAW.formula
def entropy(a: float, b: float) -> float:
    return beta_entropy(a, b)
