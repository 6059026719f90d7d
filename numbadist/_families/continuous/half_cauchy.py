"""The half-Cauchy distribution."""

from __future__ import annotations

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous import cauchy
from numbadist._families.continuous.cauchy import cauchy_divergence
from numbadist._families.continuous.location_scale import declare_half_line, through_ratio
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.starts import half_range
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._math.elementary import PI, log, maximum, minimum
from numbadist._math.primitives import INF, NAN, where
from numbadist._math.single import as_factor, power_tail, power_tail_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigonometry import arctangent_elasticity, half_turns, times_tan_pi
from numbadist._rng.noise import CAUCHY

LAW: Law = Law("HalfCauchy")
declare_half_line(LAW)


@family(LAW)
class HalfCauchy(Univariate):
    r"""The half-Cauchy distribution, a heavy-tailed prior for a standard deviation.

    It is the distribution of the absolute value of `Cauchy(0, scale)`.

    $$ f(x) = \frac{2}{\pi\sigma\,(1 + x^2/\sigma^2)}, \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$, which is the median.

    Notes
    -----
    The mean and the variance are infinite. SciPy's `halfcauchy(scale=scale)` is
    `HalfCauchy(scale)`.

    Examples
    --------
    >>> float(HalfCauchy(3.0).icdf(0.5).round(12))
    3.0
    """

    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.nonnegative


@LAW.formula_with(noise=(CAUCHY,))
def variate(z: float, scale: float) -> tuple[float, bool]:
    return abs(z), True


@scalar
def _log_norm(scale: float) -> tuple[float]:
    return (log(0.5 * PI * scale),)


@scalar
def _far_log_prob(x: float, scale: float, log_norm: float) -> float:
    return cauchy.far_log_prob(x, 0.0, scale, log_norm)


@LAW.formula_with(prepare=_log_norm, fallback=_far_log_prob)
def log_prob(x: float, scale: float, log_norm: float) -> float:
    return cauchy.log_prob(x, 0.0, scale, log_norm)


@scalar
def _single_constants(scale: float) -> tuple[float, float, float, float]:
    return (as_factor(1.0 / scale),) + power_tail_of(-1.0, -_log_norm(scale)[0])


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(x: float, inverse: float, power: float, shift: float, norm: float) -> float:
    return power_tail(x * inverse, power, shift, norm)


@LAW.formula
def far_prob(x: float, scale: float) -> float:
    return 2.0 * cauchy.far_prob(x, 0.0, scale)


@LAW.formula
def grad_log_prob(x: float, scale: float) -> tuple[float]:
    return (cauchy.grad_log_prob(x, 0.0, scale)[1],)


@LAW.formula
def grad_x(x: float, scale: float) -> float:
    return cauchy.grad_x(x, 0.0, scale)


@LAW.formula
def tail(x: float, scale: float) -> Tail:
    factor, exponent = half_turns(minimum(x, scale), maximum(x, scale))
    return 2.0 * factor, exponent, x > scale


@LAW.formula
def grad_tail(x: float, scale: float) -> TailGradient:
    elasticity = arctangent_elasticity(minimum(x, scale) / maximum(x, scale))
    return tail(x, scale), through_ratio(where(x > scale, -elasticity, elasticity), x, scale)


@LAW.formula
def quantile(p: float, upper: bool, scale: float) -> float:
    return times_tan_pi(scale, 0.5 * where(upper, 1.0 - p, p), 0.5 * where(upper, p, 1.0 - p))


@LAW.formula
def mean(scale: float) -> float:
    return INF


@LAW.formula
def mode(scale: float) -> float:
    return 0.0


@LAW.formula
def stddev(scale: float) -> float:
    return INF


@LAW.formula
def skewness(scale: float) -> float:
    return NAN


@LAW.formula
def kurtosis(scale: float) -> float:
    return NAN


@LAW.formula
def entropy(scale: float) -> float:
    return log(2.0 * PI * scale)


@LAW.formula
def fisher_information(scale: float) -> tuple[float]:
    return (0.5 / scale / scale,)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"scale": half_range(sample, sample.x)}


register_fit(HalfCauchy, Method(start=_fit_start))


# Divergences


@fused((HalfCauchy, HalfCauchy))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    value, by_p, by_q = cauchy_divergence((0.0, p[0]), (0.0, q[0]))
    return value, (by_p[1],), (by_q[1],)


scipy_names(halfcauchy=lambda scale: HalfCauchy(scale))
