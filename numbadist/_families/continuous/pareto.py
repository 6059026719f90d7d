"""The Pareto distribution."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Between, Parameter
from numbadist._core.domains import LARGEST, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.location_scale import through_ratio
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.sample import POSITIVE_VALUES
from numbadist._fit.starts import log_ratios
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Ends, Expectations, Offered
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import ratio
from numbadist._math.elementary import HUGE, exp_over, finite, log, log1p, times_exp
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_elasticity, hazard_tail
from numbadist._math.unit import log_standard
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("Pareto")


@family(LAW)
class Pareto(Univariate):
    r"""The Pareto distribution, a power law above a minimum, as of wealth or the sizes of cities.

    The survival function is $(x_m/x)^\alpha$ and the density is

    $$ f(x) = \frac{\alpha\, x_m^\alpha}{x^{\alpha + 1}}, \quad x \ge x_m $$

    Parameters
    ----------
    scale : array_like
        The minimum $x_m > 0$.
    alpha : array_like
        The tail index $\alpha > 0$. Moments of order $\alpha$ and above are infinite.

    Notes
    -----
    Draws invert the survival function.

    SciPy's `pareto(b, scale=scale)` is `Pareto(scale, b)`. `Generator.pareto` follows NumPy, and
    draws from the Lomax distribution, which is shifted to start at 0.

    Examples
    --------
    >>> float(Pareto(1.0, 3.0).mean)
    1.5
    """

    scale: Parameter = Parameter(POSITIVE, typical=2.0)
    alpha: Parameter = Parameter(POSITIVE, typical=3.5)
    support = Between("scale", INF)


@LAW.formula
def closed_ends() -> tuple[bool, bool]:
    return True, False


@LAW.formula_with(noise=(EXPONENTIAL,))
def variate(hazard: float, scale: float, alpha: float) -> tuple[float, bool]:
    return hazard, True


@LAW.formula
def draw(hazard: float, scale: float, alpha: float) -> float:
    return finite(times_exp(scale, hazard / alpha))


@LAW.formula
def pullback(upstream: float, hazard: float, scale: float, alpha: float) -> tuple[float, float]:
    weighted = upstream * draw(hazard, scale, alpha)
    return weighted / scale, -weighted * (hazard / alpha) / alpha


@scalar
def _log_ratio(x: float, scale: float) -> float:
    excess = (x - scale) / scale
    overflows = excess > HUGE
    return where(overflows, log(x) - log(scale), log1p(excess))


@scalar
def _log_peak(scale: float, alpha: float) -> tuple[float]:
    return (log_standard(alpha, scale, True),)


@LAW.formula_with(prepare=_log_peak)
def log_prob(x: float, scale: float, alpha: float, log_peak: float) -> float:
    return log_peak - (alpha + 1.0) * _log_ratio(x, scale)


@LAW.formula
def far_prob(x: float, scale: float, alpha: float) -> float:
    return exp_over(log(alpha) - alpha * _log_ratio(x, scale), x)


@LAW.formula
def grad_log_prob(x: float, scale: float, alpha: float) -> tuple[float, float]:
    return alpha / scale, 1.0 / alpha - _log_ratio(x, scale)


@LAW.formula
def grad_x(x: float, scale: float, alpha: float) -> float:
    return -(alpha + 1.0) / x


@LAW.formula
def tail(x: float, scale: float, alpha: float) -> Tail:
    log_ratio = _log_ratio(x, scale)
    return hazard_tail(alpha * log_ratio, log(alpha) + log(log_ratio))


@LAW.formula
def grad_tail(x: float, scale: float, alpha: float) -> TailGradient:
    log_ratio = _log_ratio(x, scale)
    elasticity = hazard_elasticity(alpha * log_ratio)
    by_scale, by_x = through_ratio(elasticity / log_ratio, x, scale)
    return tail(x, scale, alpha), (by_scale, elasticity / alpha, by_x)


@LAW.formula
def quantile(p: float, upper: bool, scale: float, alpha: float) -> float:
    return times_exp(scale, hazard_at(p, upper) / alpha)


@LAW.formula
def mean(scale: float, alpha: float) -> float:
    return where(alpha > 1.0, scale * (alpha / (alpha - 1.0)), INF)


@LAW.formula
def mode(scale: float, alpha: float) -> float:
    return scale


@LAW.formula
def stddev(scale: float, alpha: float) -> float:
    return where(alpha > 2.0, scale / (alpha - 1.0) * sqrt(alpha / (alpha - 2.0)), INF)


@LAW.formula
def skewness(scale: float, alpha: float) -> float:
    value = 2.0 * ((alpha + 1.0) / (alpha - 3.0)) * sqrt((alpha - 2.0) / alpha)
    return where(alpha > 3.0, value, where(alpha > 2.0, INF, NAN))


@LAW.formula
def kurtosis(scale: float, alpha: float) -> float:
    skew = skewness(scale, alpha)
    value = (1.5 * skew * skew * (alpha - 3.0) + 6.0) / (alpha - 4.0)
    return where(alpha > 4.0, value, where(alpha > 2.0, INF, NAN))


@LAW.formula
def entropy(scale: float, alpha: float) -> float:
    return 1.0 + 1.0 / alpha - _log_peak(scale, alpha)[0]


@LAW.formula
def grad_entropy(scale: float, alpha: float) -> tuple[float, float]:
    return 1.0 / scale, -(1.0 + 1.0 / alpha) / alpha


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    scale = known.get("scale", sample.least / 2)
    return {"scale": scale, "alpha": 1 / sample.mean(np.maximum(log_ratios(sample, scale), 0))}


register_fit(
    Pareto, Method(POSITIVE_VALUES, closed=True, lower="scale", by_row=False, start=_fit_start)
)


# Divergences


@fused((Pareto, Pareto))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    log_scales, (change, _, bend) = ratio(p[0], q[0])[1], ratio(q[1], p[1])
    value = where(p[0] < q[0], INF, q[1] * log_scales + bend)
    return value, (q[1] / p[0], -change / p[1]), (-q[1] / q[0], log_scales + change / q[1])


class _Expectations(Expectations, family=Pareto):
    needs = ("mean_log",)
    least, most = (LARGEST, INF), (1e-300, INF)
    scale: Dual
    alpha: Dual

    def ends(self) -> Ends:
        return self.scale, INF

    def mean(self) -> Dual:
        return duals.choose(
            self.alpha.value > 1.0, self.scale + self.scale / (self.alpha - 1.0), INF
        )

    def stddev(self) -> Dual:
        a = self.alpha
        return duals.choose(a.value > 2.0, self.scale / (a - 1.0) * duals.root(a / (a - 2.0)), INF)

    def mean_log(self) -> Dual:
        return duals.log(self.scale) + self.stddev_log()

    def stddev_log(self) -> Dual:
        return 1.0 / self.alpha

    def cross_entropy(self, p: Offered) -> Dual:
        mean_log = p.mean_log()
        return mean_log - duals.log(self.alpha) + self.alpha * (mean_log - duals.log(self.scale))


scipy_names(pareto=lambda b, scale: Pareto(scale, b))
