"""The continuous Bernoulli distribution."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative
from numbadist._core.domains import MODERATE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parameters import one_of
from numbadist._core.univariate import Univariate
from numbadist._engine.devices import Device
from numbadist._families.discrete.trials import UNCERTAIN, declare_odds
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations, Offered
from numbadist._math.elementary import expm1, log1p, maximum, minimum
from numbadist._math.odds import by_odds, log_odds
from numbadist._math.primitives import muladd, sqrt, where
from numbadist._math.removable import exprel
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.tilted import (
    pivot_of,
    tilted_log_norm,
    tilted_mean,
    tilted_offset,
    tilted_quantile,
    tilted_variance,
)
from numbadist._rng.keys import RngLike
from numbadist._rng.noise import UNIFORM

LAW: Law = Law("ContinuousBernoulli")
declare_odds(LAW)


@family(LAW)
class ContinuousBernoulli(Univariate):
    r"""The continuous Bernoulli distribution, of values from 0 to 1 such as pixel intensities.

    Loaiza-Ganem and Cunningham (2019) proposed it as the likelihood of a variational autoencoder.

    $$ f(x) = \frac{\log(p/(1 - p))}{2p - 1}\, p^x (1 - p)^{1 - x}, \quad 0 \le x \le 1 $$

    At $p = 1/2$ it is the uniform distribution.

    Parameters
    ----------
    probs : array_like, optional
        The shape $p$, with $0 < p < 1$. It is not the mean.
    logits : array_like, optional
        The log odds $\log(p/(1 - p))$, which can express a $p$ closer to 0 or 1. Give this or
        `probs`.
    lims : pair of float, optional
        Ignored. In torch it sets the range about $p = 1/2$ in which a series is used. Here every
        formula is smooth through that point.

    Notes
    -----
    A $p$ of 0 or 1 has no density and is refused, where torch clamps it. Draws invert the cdf.

    Examples
    --------
    >>> float(ContinuousBernoulli(0.5).log_prob(0.3))
    0.0
    """

    probs: Alternative = Alternative(UNCERTAIN, default=None)
    logits: Alternative = Alternative(MODERATE, default=None, typical=-2.0)
    support = constraints.unit_interval

    def __init__(
        self,
        probs: ArrayLike | None = None,
        logits: ArrayLike | None = None,
        lims: tuple[float, float] = (0.499, 0.501),
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        form, odds = one_of(self._FORMS, probs, logits)
        self._setup(form, (odds,), dtype, device, rng, validate_args)


@LAW.formula
def closed_ends() -> tuple[bool, bool]:
    return True, True


@scalar
def _decay(odds: float, is_logit: bool) -> tuple[float, float]:
    rate = maximum(abs(log_odds(odds, is_logit)), 1e-100)  # no float can tell a flatter law
    return rate, expm1(-rate)


@LAW.formula_with(noise=(UNIFORM,), prepare=_decay)
def variate(u: float, odds: float, is_logit: bool, rate: float, loss: float) -> tuple[float, bool]:
    """The distance from the heavy end."""
    return minimum(abs(log1p(u * loss)) / rate, 1.0), True


@LAW.formula
def draw(distance: float, odds: float, is_logit: bool) -> float:
    return where(odds > where(is_logit, 0.0, 0.5), 1.0 - distance, distance)


@LAW.formula
def pullback(upstream: float, distance: float, odds: float, is_logit: bool) -> tuple[float]:
    rate = abs(log_odds(odds, is_logit))
    shift = tilted_mean(-rate) - distance * tilted_mean(-rate * distance)
    return (upstream * by_odds(distance * exprel(rate * distance) * shift, odds, is_logit),)


@scalar
def _log_norm(odds: float, is_logit: bool) -> tuple[float, float]:
    tilt = log_odds(odds, is_logit)
    return tilt, tilted_log_norm(tilt)


@LAW.formula_with(prepare=_log_norm)
def log_prob(x: float, odds: float, is_logit: bool, tilt: float, log_norm: float) -> float:
    return 0.0 + muladd(tilt, x - pivot_of(tilt), -log_norm)


@scalar
def _centre(odds: float, is_logit: bool) -> tuple[float, float]:
    tilt = log_odds(odds, is_logit)
    return pivot_of(tilt), tilted_offset(tilt)


@LAW.formula_with(prepare=_centre)
def grad_log_prob(
    x: float, odds: float, is_logit: bool, pivot: float, offset: float
) -> tuple[float]:
    return (by_odds((x - pivot) - offset, odds, is_logit),)


@LAW.formula
def grad_x(x: float, odds: float, is_logit: bool) -> float:
    return log_odds(odds, is_logit)


@scalar
def _mass(odds: float, is_logit: bool) -> tuple[float, float]:
    tilt = log_odds(odds, is_logit)
    return tilt, exprel(-abs(tilt))


@LAW.formula_with(prepare=_mass)
def tail(x: float, odds: float, is_logit: bool, tilt: float, mass: float) -> Tail:
    rate, rising = abs(tilt), tilt > 0.0
    distance, rest = where(rising, (1.0 - x, x), (x, 1.0 - x))
    heavy = distance * (exprel(-rate * distance) / mass)
    if heavy < 0.5:
        return heavy, 0.0, rising
    return rest * (exprel(-rate * rest) / mass), -rate * distance, not rising


@LAW.formula_with(prepare=_mass)
def grad_tail(x: float, odds: float, is_logit: bool, tilt: float, mass: float) -> TailGradient:
    smaller = tail(x, odds, is_logit, tilt, mass)
    rate, rising, upper = abs(tilt), tilt > 0.0, smaller[2]
    # The derivative in the tilt is the tail's mean less the law's, here taken from the heavy end.
    length, heavy = where(upper, 1.0 - x, x), upper == rising
    start = where(heavy, 0.0, where(upper, x, 1.0 - x))
    shift = start + length * tilted_mean(-rate * length) - tilted_mean(-rate)
    by_x = where(upper, -1.0, 1.0) / (length * exprel(where(heavy, rate, -rate) * length))
    return smaller, (by_odds(where(rising, -shift, shift), odds, is_logit), by_x)


@LAW.formula_with(prepare=_mass)
def quantile(p: float, upper: bool, odds: float, is_logit: bool, tilt: float, mass: float) -> float:
    below, above = where(upper, (1.0 - p, p), (p, 1.0 - p))
    return tilted_quantile(below, above, tilt)


@LAW.formula
def mean(odds: float, is_logit: bool) -> float:
    return tilted_mean(log_odds(odds, is_logit))


@LAW.formula
def mode(odds: float, is_logit: bool) -> float:
    tilt = log_odds(odds, is_logit)
    return where(tilt > 0.0, 1.0, where(tilt < 0.0, 0.0, 0.5))


@LAW.formula
def stddev(odds: float, is_logit: bool) -> float:
    scaled, divisor = tilted_variance(log_odds(odds, is_logit))
    return sqrt(scaled) / divisor


@LAW.formula
def entropy(odds: float, is_logit: bool) -> float:
    tilt, log_norm = _log_norm(odds, is_logit)
    return log_norm - tilt * tilted_offset(tilt)


@LAW.formula
def grad_entropy(odds: float, is_logit: bool) -> tuple[float]:
    tilt, spread = log_odds(odds, is_logit), stddev(odds, is_logit)
    return (by_odds(0.0 - tilt * spread * spread, odds, is_logit),)


@LAW.formula
def fisher_information(odds: float, is_logit: bool) -> tuple[float]:
    spread = by_odds(stddev(odds, is_logit), odds, is_logit)
    return (spread * spread,)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """The mean is the Langevin function of half the logit, which Cohen (1991) inverts."""
    y = 2 * sample.mean(sample.x) - 1
    logit = 2 * y * (3 - y * y) / (1 - y * y)
    return {"probs": np.where(abs(y) < 1, 1 / (1 + np.exp(-np.clip(logit, -700, 30))), np.nan)}


register_fit(ContinuousBernoulli, Method(start=_fit_start))


# Divergences


class _Expectations(Expectations, family=ContinuousBernoulli):
    needs = ("mean",)
    logits: Dual

    def mean(self) -> Dual:
        return duals.tilted_mean(self.logits)

    def stddev(self) -> Dual:
        return duals.tilted_stddev(self.logits)

    def cross_entropy(self, p: Offered) -> Dual:
        return duals.tilted_log_norm(self.logits) - self.logits * p.mean()
