"""Parts of log densities that keep their accuracy in float32 arithmetic.

A density may err by a few roundings of its value, or of the change that a rounding of an argument
makes in it. So x may be scaled by a rounded factor, if every term then uses that same product, but
no two large terms may cancel. The constants are computed in double precision.
"""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import (
    HUGE,
    LOG_2,
    LOG_SQRT_2PI,
    TINY,
    log_of_normal,
    maximum,
    minimum,
)
from numbadist._math.masses import factorial_error
from numbadist._math.primitives import (
    NAN,
    floor,
    muladd,
    polynomial,
    power_of_two,
    split_exponent,
    where,
)

Place = tuple[float, float, float]
"""A location as a float32 and the rest of it, and the inverse of a scale."""

NARROWEST = 2.0**-11
"""A law with a smaller relative width bends within one rounding of x, so x may not be scaled."""
LARGEST_SHAPE = NARROWEST**-2
_LEAST, _MOST = 2.0**-126, 2.0**127
_binary_log = polynomial(tables.BINARY_LOG)


@scalar
def as_factor(factor: float) -> float:
    """A positive constant, or NaN if a float32 would not have all its digits."""
    return where((factor >= _LEAST) & (factor <= _MOST), factor, NAN)


@scalar
def place_of(loc: float, scale: float) -> Place:
    head = np.float64(np.float32(loc))
    return head, loc - head, as_factor(1.0 / scale)


@scalar
def placed(x: float, head: float, rest: float, inverse: float) -> float:
    """(x - loc)/scale, from their `Place`."""
    return ((x - head) - rest) * inverse


@scalar
def shift_of(power: float, norm: float, wanted: bool) -> tuple[float, float]:
    """Write power·log r + norm as power·log(r/2^shift) + rest, with a rest too small to cancel."""
    shift = where(wanted, floor(0.5 - norm / (power * LOG_2)), 0.0)
    return shift, muladd(power * LOG_2, shift, norm)


@scalar
def _log2_of_parts(r: float, exponent: float, excess: float) -> float:
    s = excess / (2.0 + excess)
    return where(r >= TINY, muladd(s, _binary_log(s * s), exponent), NAN)


@scalar
def shifted_log2(r: float, shift: float) -> float:
    """log₂ r - shift, or NaN below the normal floats. An infinite r gives a finite result."""
    exponent, mantissa = split_exponent(r)
    return _log2_of_parts(r, exponent - shift, mantissa - 1.0)


@scalar
def shifted_log2_1p(r: float, excess: float, shift: float) -> float:
    """`shifted_log2`, for a caller who knows r - 1 better than r does."""
    exponent, mantissa = split_exponent(r)
    return _log2_of_parts(r, exponent - shift, where(exponent == 0.0, excess, mantissa - 1.0))


@scalar
def unless_cancelled(result: float, term: float, allowance: float) -> float:
    """NaN if a term dwarfs both the result and a lower bound on its sensitivity to rounding."""
    return where(abs(term) > 2.0 * maximum(abs(result), allowance), NAN, result)


@scalar
def gamma_norm(a: float, factor: float) -> float:
    """log(factor·cᶜe⁻ᶜ/(√c·Γ(a))) with c = a + 1, or NaN where a gamma law is too narrow."""
    product = a * factor
    norm = log_of_normal(product) - factorial_error(a + 1.0) - LOG_SQRT_2PI
    return where((product >= TINY) & (product <= HUGE) & (a <= LARGEST_SHAPE), norm, NAN)


@scalar
def hump_of(k: float, c: float, norm: float, steep: bool) -> tuple[float, float, float, float]:
    """The constants of `hump`, which is k·log t - c·(t - 1) + norm, where t = r/`peak`.

    A `steep` power could cancel the norm, which therefore moves under its logarithm.
    """
    shift, rest = shift_of(k, norm, steep)
    peak = power_of_two(-minimum(maximum(shift, -200.0), 200.0))
    return as_factor(peak), k * LOG_2, as_factor(c / peak), rest


@scalar
def hump(r: float, peak: float, power: float, slope: float, norm: float) -> float:
    return muladd(power, shifted_log2(r, 0.0), muladd(slope, peak - r, norm))


@scalar
def power_tail_of(power: float, log_peak: float) -> tuple[float, float, float]:
    """The constants of `power_tail`, which is log_peak + power·log(1 + w²)."""
    return (power * LOG_2,) + shift_of(power, log_peak, True)


@scalar
def power_tail(w: float, power: float, shift: float, norm: float) -> float:
    square = w * w
    log_prob = muladd(power, shifted_log2_1p(1.0 + square, square, shift), norm)
    return muladd(square, 0.0, log_prob)  # NaN if the square has overflowed
