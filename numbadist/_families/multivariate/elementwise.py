"""Functions of numbers that several families apply to arrays.

NumPy's own log and exp use no SIMD on most CPUs, and it is slow to broadcast over short rows.
"""

from numbadist._core.events.kernel import Kernel
from numbadist._math.beta import digamma_gap, log_gamma_gap
from numbadist._math.elementary import exp, log, minimum
from numbadist._math.gamma import gamma_entropy, poisson_norm
from numbadist._math.incomplete_gamma import gamma_log_velocity
from numbadist._math.primitives import muladd, where
from numbadist._math.trigamma import trigamma_bend


@Kernel
def scaled_sum(a: float, scale: float, b: float) -> float:
    """a·scale + b."""
    return muladd(a, scale, b)


@Kernel
def product(weight: float, term: float) -> float:
    """A weight of 0 drops even an infinite term."""
    return where(weight == 0.0, 0.0, weight * term)


@Kernel
def log_plus(x: float, shift: float) -> float:
    return log(x) + shift


@Kernel
def scaled_exp(x: float, rate: float) -> float:
    """exp(rate·x)."""
    return exp(rate * x)


@Kernel
def gap(a: float, d: float) -> float:
    """ψ(a + d) - ψ(a)."""
    return digamma_gap(a, d)


@Kernel
def log_rising(a: float, d: float) -> float:
    """log Γ(a + d) - log Γ(a), in the steps that `log_gamma_gap` allows."""
    result = 0.0
    while d > 0.0:
        step = minimum(d, 8.0)
        result += log_gamma_gap(a, step)
        a, d = a + step, d - step
    return result


@Kernel
def gamma_norm(a: float) -> float:
    """The part of the standard gamma log density that `poisson_kernel` leaves out."""
    return poisson_norm(a - 1.0, a)


@Kernel
def entropy_of_gamma(a: float) -> float:
    return gamma_entropy(a)


@Kernel
def trigamma_term(a: float, k: float) -> float:
    """a·((a - k)·ψ'(a) - 1), which neither cancels at a large a nor overflows at a small one."""
    return (1.0 - k / a) * (0.5 + trigamma_bend(a)) - k


@Kernel
def log_velocity(a: float, log_ratio: float, unit: float) -> float:
    """∂(log g)/∂a at a fixed quantile, for the gamma variate g = unit·exp(log_ratio)."""
    root = exp(0.5 * log_ratio)
    return gamma_log_velocity(a, unit * root * root, log_ratio + log(unit))
