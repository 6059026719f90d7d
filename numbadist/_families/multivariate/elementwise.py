"""Functions of numbers that several families apply to arrays.

NumPy's own log and exp use no SIMD on most CPUs, and it is slow to broadcast over short rows.
"""

from numbadist._core.events.kernel import Kernel
from numbadist._math.beta import digamma_gap, log_gamma_gap
from numbadist._math.elementary import exp, log, minimum
from numbadist._math.gamma import gamma_entropy, poisson_norm
from numbadist._math.primitives import muladd


@Kernel
def scaled_sum(a: float, scale: float, b: float) -> float:
    """a·scale + b."""
    return muladd(a, scale, b)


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
