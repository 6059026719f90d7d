"""The generalized Pareto distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._core.declaration import Parameter
from numbadist._core.domains import MODERATE, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous.extreme_value import (
    ExtremeValue,
    declare_extreme_value,
    far_density,
    fit_of_extremes,
    level_of,
    log_of_scale,
    partials,
    tail_partials,
    value_at,
)
from numbadist._fit import Params, Sample, register_fit
from numbadist._fit.sample import now
from numbadist._fit.starts import half_range
from numbadist._math.elementary import log, xlogy
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_tail
from numbadist._math.unit import log_standard
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("GeneralizedPareto")


@LAW.formula
def lower_end(loc: float, scale: float, xi: float) -> float:
    return loc


@LAW.formula
def closed_ends() -> tuple[bool, bool]:
    return True, False


declare_extreme_value(LAW)


@family(LAW)
class GeneralizedPareto(ExtremeValue):
    r"""The generalized Pareto distribution, of the values that exceed a high threshold.

    With $z = (x - \mu)/\sigma$, the survival function is $(1 + \xi z)^{-1/\xi}$ and the density is

    $$ f(x) = \frac{1}{\sigma} (1 + \xi z)^{-1/\xi - 1}, \quad z \ge 0, \quad 1 + \xi z > 0 $$

    Parameters
    ----------
    loc : array_like
        The threshold $\mu$, at which the support starts.
    scale : array_like
        The scale $\sigma > 0$.
    concentration : array_like
        The shape $\xi$, which must be given. The tail is heavy if it is positive, and ends at
        $\mu - \sigma/\xi$ if it is negative. At 0 the distribution is exponential.

    Notes
    -----
    Values and gradients are smooth through $\xi = 0$. Unlike in torch, a moment that diverges is
    infinite, and for $\xi < -1$ the mode is the upper end. Draws invert the survival function.

    SciPy's `genpareto(c, loc, scale)` is `GeneralizedPareto(loc, scale, c)`.

    Examples
    --------
    >>> float(GeneralizedPareto(0.0, 1.0, 0.5).sf(2.0).round(12))
    0.25
    """

    loc: Parameter = Parameter(MODERATE, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    concentration: Parameter = Parameter(MODERATE, default=None, typical=0.2)
    log_survival_function = ExtremeValue.log_sf  # torch's name


@LAW.formula_with(noise=(EXPONENTIAL,))
def variate(hazard: float, loc: float, scale: float, xi: float) -> tuple[float, bool]:
    return hazard, True


@LAW.formula_with(prepare=log_of_scale)
def log_prob(x: float, loc: float, scale: float, xi: float, log_scale: float) -> float:
    return 0.0 - log_scale - xlogy(1.0 + xi, level_of(x, loc, scale, xi))


@LAW.formula
def far_prob(x: float, loc: float, scale: float, xi: float) -> float:
    return far_density(x, loc, scale, xi, False)


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float, xi: float) -> tuple[float, float, float]:
    return partials(x, loc, scale, xi, False)


@LAW.formula
def grad_x(x: float, loc: float, scale: float, xi: float) -> float:
    return -grad_log_prob(x, loc, scale, xi)[0]


@LAW.formula
def tail(x: float, loc: float, scale: float, xi: float) -> Tail:
    return hazard_tail(level_of(x, loc, scale, xi), log_standard(x - loc, scale, True))


@LAW.formula
def grad_tail(x: float, loc: float, scale: float, xi: float) -> TailGradient:
    return tail(x, loc, scale, xi), tail_partials(x, loc, scale, xi, False)


@LAW.formula
def quantile(p: float, upper: bool, loc: float, scale: float, xi: float) -> float:
    return value_at(hazard_at(p, upper), loc, scale, xi)


@LAW.formula
def mean(loc: float, scale: float, xi: float) -> float:
    return where(xi < 1.0, loc + scale / (1.0 - xi), INF)


@LAW.formula
def mode(loc: float, scale: float, xi: float) -> float:
    return where(xi < -1.0, loc - scale / xi, loc)


@LAW.formula
def stddev(loc: float, scale: float, xi: float) -> float:
    return where(xi < 0.5, scale / (1.0 - xi) / sqrt(1.0 - 2.0 * xi), INF)


@LAW.formula
def skewness(loc: float, scale: float, xi: float) -> float:
    value = 2.0 * ((1.0 + xi) / (1.0 - 3.0 * xi)) * sqrt(1.0 - 2.0 * xi)
    return where(3.0 * xi < 1.0, value, where(xi < 0.5, INF, NAN))


@LAW.formula
def kurtosis(loc: float, scale: float, xi: float) -> float:
    skew, rest = skewness(loc, scale, xi), 1.0 - 4.0 * xi
    value = 1.5 * skew * skew * ((1.0 - 3.0 * xi) / rest) + 6.0 * xi / rest
    return where(xi < 0.25, value, where(xi < 0.5, INF, NAN))


@LAW.formula
def entropy(loc: float, scale: float, xi: float) -> float:
    return log(scale) + (1.0 + xi)


@LAW.formula
def grad_entropy(loc: float, scale: float, xi: float) -> tuple[float, float, float]:
    return 0.0, 1.0 / scale, 1.0


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    x, shape = sample.x, known.get("concentration", 0.1)
    loc = known.get("loc", sample.least - 0.1 * half_range(sample, x - sample.least))
    excess = x - sample.per_row.get("loc", loc)
    scale = np.maximum(half_range(sample, excess) / math.log(2), -2 * shape * now(excess.max(0)))
    if "scale" in known:
        loc = np.where(
            shape < 0, (sample.least + sample.most + np.divide(known["scale"], shape)) / 2, loc
        )
    return {"loc": loc, "scale": scale, "concentration": shape}


def _heavy_start(sample: Sample, known: Params) -> Params:
    """In a small sample, the least excess may have a maximum of its own."""
    excess = sample.x - known.get("loc", sample.least)
    scale = now(np.where(excess > 0, excess, np.inf).min(0))
    return {"loc": sample.least, "scale": scale, "concentration": 3.0}


register_fit(GeneralizedPareto, fit_of_extremes(_fit_start, lower="loc", restarts=(_heavy_start,)))


scipy_names(
    genpareto=lambda c, loc, scale: GeneralizedPareto(loc, scale, c),
    lomax=lambda c, loc, scale: GeneralizedPareto(loc, scale / c, 1 / c),
)
