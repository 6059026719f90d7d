"""The Weibull distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.deferral import is_lazy
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import Moved, scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.gumbel import (
    CROSS_INFORMATION,
    SCALE_INFORMATION,
    gumbel_start,
    standard_divergence,
)
from numbadist._families.continuous.location_scale import through_ratio
from numbadist._fit import (
    Estimate,
    Method,
    Params,
    Problem,
    Sample,
    evaluated,
    maximize,
    register_fit,
    start_of,
)
from numbadist._fit.estimate import FOUND
from numbadist._fit.sample import LEFT, OBSERVED
from numbadist._fit.starts import log_ratios
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import ratio
from numbadist._math import tables
from numbadist._math.elementary import (
    EULER,
    HUGE,
    LOG_2,
    PI,
    exp,
    exp_over,
    expm1,
    finite_positive,
    log,
    log1p,
    minus_log,
    times_exp,
    xlogy,
)
from numbadist._math.gamma import log_factorial
from numbadist._math.primitives import NAN, muladd, polynomial, sqrt, where
from numbadist._math.single import NARROWEST, as_factor, shifted_log2, unless_cancelled
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_elasticity, hazard_tail
from numbadist._math.unit import log_standard
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("Weibull")
_log_gamma_gap = polynomial(tables.LOG_GAMMA_GAP)


@family(LAW)
class Weibull(Univariate):
    r"""The Weibull distribution, of lifetimes whose hazard rises or falls as a power of age.

    With $z = x/\sigma$, the survival function is $\exp(-z^k)$ and the density is

    $$ f(x) = \frac{k}{\sigma}\, z^{k - 1} \exp(-z^k), \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$, or characteristic life, by which 63% have failed.
    concentration : array_like
        The shape $k > 0$. The hazard falls if it is below 1, and rises if it is above.

    Notes
    -----
    Draws invert the survival function. SciPy's `weibull_min(c, scale=scale)` is
    `Weibull(scale, c)`.

    Examples
    --------
    >>> float(Weibull(1.0, 80.0).log_cdf(1e-5).round(6))
    -921.034037
    """

    scale: Parameter = Parameter(POSITIVE, typical=2.0)
    concentration: Parameter = Parameter(POSITIVE, typical=1.7)
    support = constraints.nonnegative


@LAW.formula_with(noise=(EXPONENTIAL,))
def variate(hazard: float, scale: float, k: float) -> tuple[float, bool]:
    return -minus_log(hazard), True


@LAW.formula
def draw(log_hazard: float, scale: float, k: float) -> float:
    return where(k > 0.0, finite_positive(times_exp(scale, log_hazard / k)), 0.0)


@LAW.formula
def pullback(upstream: float, log_hazard: float, scale: float, k: float) -> tuple[float, float]:
    weighted = upstream * times_exp(scale, log_hazard / k)
    return weighted / scale, -weighted * (log_hazard / k) / k


@scalar
def _log_norm(scale: float, k: float) -> tuple[float]:
    return (log_standard(k, scale, True),)


@LAW.formula_with(prepare=_log_norm)
def log_prob(x: float, scale: float, k: float, log_norm: float) -> float:
    log_z = log_standard(x, scale, True)
    return log_norm + xlogy(k - 1.0, log_z) - exp(k * log_z)


@scalar
def _single_constants(scale: float, k: float) -> tuple[float, float, float, float]:
    norm = where(k * NARROWEST <= 1.0, _log_norm(scale, k)[0], NAN)
    return as_factor(1.0 / scale), k, k - 1.0, norm


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(x: float, inverse: float, k: float, power: float, norm: float) -> float:
    z = x * inverse
    log_z = where(z <= HUGE, LOG_2 * shifted_log2(z, 0.0), NAN)
    log_prob = muladd(power, log_z, norm) - exp(k * log_z)
    return unless_cancelled(log_prob, power * log_z, 1.0 + abs(k * log_z))


@LAW.formula
def far_prob(x: float, scale: float, k: float) -> float:
    log_hazard = k * log_standard(x, scale, True)
    return exp_over(log(k) + log_hazard - exp(log_hazard), x)


@LAW.formula
def grad_log_prob(x: float, scale: float, k: float) -> tuple[float, float]:
    log_z = log_standard(x, scale, True)
    excess = expm1(k * log_z)
    return k * excess / scale, 1.0 / k - log_z * excess


@LAW.formula
def grad_x(x: float, scale: float, k: float) -> float:
    hazard = exp(k * log_standard(x, scale, True))
    return where(k == 1.0, -1.0 / scale, muladd(-k, hazard, k - 1.0) / x)


@LAW.formula
def tail(x: float, scale: float, k: float) -> Tail:
    log_hazard = k * log_standard(x, scale, True)
    return hazard_tail(exp(log_hazard), log_hazard)


@LAW.formula
def grad_tail(x: float, scale: float, k: float) -> TailGradient:
    log_z = log_standard(x, scale, True)
    elasticity = hazard_elasticity(exp(k * log_z))
    by_scale, by_x = through_ratio(k * elasticity, x, scale)
    return tail(x, scale, k), (by_scale, elasticity * log_z, by_x)


@LAW.formula
def quantile(p: float, upper: bool, scale: float, k: float) -> float:
    return times_exp(scale, log(hazard_at(p, upper)) / k)


@LAW.formula
def mean(scale: float, k: float) -> float:
    return times_exp(scale, log_factorial(1.0 / k))


@LAW.formula
def mode(scale: float, k: float) -> float:
    return where(k > 1.0, times_exp(scale, log1p(-1.0 / k) / k), 0.0)


@LAW.formula
def stddev(scale: float, k: float) -> float:
    # The variance is scale²·Γ(1 + 2t)·(1 - exp(-gap)). For small t the gap's two logs would cancel.
    t = 1.0 / k
    second = log_factorial(2.0 * t)
    gap = where(t < 0.5, t * t * _log_gamma_gap(t), second - 2.0 * log_factorial(t))
    spread = where(t < 1e-9, t * sqrt(_log_gamma_gap(t)), sqrt(-expm1(-gap)))
    return times_exp(scale * spread, 0.5 * second)


@LAW.formula
def entropy(scale: float, k: float) -> float:
    return 1.0 + EULER * (1.0 - 1.0 / k) - _log_norm(scale, k)[0]


@LAW.formula
def grad_entropy(scale: float, k: float) -> tuple[float, float]:
    return 1.0 / scale, (EULER / k - 1.0) / k


@LAW.formula
def fisher_information(scale: float, k: float) -> tuple[float, float, float]:
    """From that of -log x, which is Gumbel(-log scale, 1/k)."""
    return (k / scale) * (k / scale), CROSS_INFORMATION / scale, SCALE_INFORMATION / k / k


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """-log x has a Gumbel law."""
    unit = known.get("scale", sample.most)
    given = {"loc": 0.0} if "scale" in known else {}
    given |= {"scale": 1 / known["concentration"]} if "concentration" in known else {}
    found = given | gumbel_start(sample, given, -log_ratios(sample, unit))
    return {"scale": unit * np.exp(-found["loc"]), "concentration": np.divide(1, found["scale"])}


def _fit_solve(problem: Problem) -> Estimate:
    """Cohen's (1965) equation for the concentration k, which allows right censoring.

    With y = log x, the mean of y under the weights exp(k·y) is 1/k above its observed mean.
    """
    from scipy import optimize

    sample = problem.sample
    if problem.known or problem.batch or sample.has(LEFT) or is_lazy(sample.x):
        return maximize(problem)
    unit, events = sample.x.max(), sample.on(OBSERVED)
    y, tilt = log_ratios(sample, unit), np.empty(len(sample.x))
    observed_mean = events.mean(y if events is sample else y[sample.censoring == OBSERVED])

    def tilted(k: float) -> tuple[float, float, float]:
        """The sum of the weights, and the mean and variance of y under them."""
        np.exp(np.multiply(k, y, out=tilt), out=tilt)
        mass = (tilt if sample.weights is None else np.multiply(tilt, sample.weights, tilt)).sum()
        mean = np.multiply(tilt, y, out=tilt).sum() / mass
        return mass, mean, tilt @ y / mass - mean**2

    def equation(log_k: float) -> tuple[float, float]:
        """In logs it is nearly a line, so Newton's method has no need of a bracket."""
        _, mean, variance = tilted(k := np.exp(log_k))
        return np.log(k * (mean - observed_mean)), 1 + k * variance / (mean - observed_mean)

    guess = math.log(start_of(problem, problem.sample.few)["concentration"])
    root = optimize.root_scalar(equation, x0=guess, fprime=True, method="newton", xtol=1e-8)
    mass, mean, variance = tilted(k := float(np.exp(root.root)))
    shift = np.log(mass / events.total) / k
    params = {"scale": float(unit * np.exp(shift)), "concentration": k}
    if not (root.converged and all(1e-300 <= value <= 1e300 for value in params.values())):
        return maximize(problem)
    # The errors of log k, and of log scale: its own at a known k, and what it takes from k.
    of_k = 1 / math.sqrt(events.total * (1 + k * k * variance))
    shared = (mean - shift) * of_k
    of_scale = math.hypot(1 / (k * math.sqrt(events.total)), shared)
    errors = {"scale": params["scale"] * of_scale, "concentration": k * of_k}
    correlation = shared / of_scale
    return evaluated(problem, params, FOUND).with_errors(
        errors, [[1, correlation], [correlation, 1]]
    )


register_fit(Weibull, Method(start=_fit_start, solve=_fit_solve, interior=True))


# Divergences


@fused((Weibull, Weibull))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    """Minus the log of a Weibull variate is Gumbel(-log scale, 1/concentration)."""
    z = q[1] * ratio(q[0], p[0])[1]
    value, by_z, by_log_r = standard_divergence(z, q[1] / p[1], ratio(q[1], p[1]))
    by_q = by_z * (q[1] / q[0]), (by_log_r + by_z * z) / q[1]
    return value, (-by_z * (q[1] / p[0]), -by_log_r / p[1]), by_q


class _Expectations(Expectations, family=Weibull):
    scale: Dual
    concentration: Dual

    def mean(self) -> Dual:
        return self.scale * duals.exp(duals.log_gamma(1.0 + 1.0 / self.concentration))

    def mean_log(self) -> Dual:
        return duals.log(self.scale) - EULER / self.concentration

    def stddev_log(self) -> Dual:
        return PI / math.sqrt(6.0) / self.concentration


scipy_names(
    weibull_max=lambda c, loc, scale: Moved(Weibull(scale, c), loc, -1.0),
    weibull_min=lambda c, scale: Weibull(scale, c),
)
