"""Parts of log densities that keep their accuracy in float32 arithmetic.

A density may err by a few roundings of its value, or of the change that a rounding of an argument
makes in it. So x may be scaled by a rounded factor, if every term then uses that same product, but
no two large terms may cancel. The constants are computed in double precision.
"""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import LOG_2, TINY, log, maximum
from numbadist._math.gamma import peak_of, poisson_norm
from numbadist._math.primitives import NAN, floor, muladd, polynomial, split_exponent, where

Place = tuple[float, float, float]
"""A location as a float32 and the rest of it, and the inverse of a scale."""
Hump = tuple[float, float, float, float]
"""(k, c, shift, norm) stands for k·log(r/2^shift) - c·(r - 1) + norm."""

NARROWEST = 2.0**-11
"""A law with a smaller relative width bends within one rounding of x, so x may not be scaled."""
_LEAST, _MOST = 2.0**-126, 2.0**127
_atanh_remainder = polynomial(tables.ATANH)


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
def _log_of_parts(exponent: float, excess: float) -> float:
    s = excess / (2.0 + excess)
    z = s * s
    return muladd(s, muladd(z, _atanh_remainder(z), 2.0), LOG_2 * exponent)


@scalar
def shifted_log(r: float, shift: float) -> float:
    """log(r/2^shift), or NaN below the normal floats. An infinite r gives a finite result."""
    exponent, mantissa = split_exponent(r)
    return where(r >= TINY, _log_of_parts(exponent - shift, mantissa - 1.0), NAN)


@scalar
def shifted_log1p(r: float, excess: float, shift: float) -> float:
    """`shifted_log`, for a caller who knows r - 1 better than r does."""
    exponent, mantissa = split_exponent(r)
    excess = where(exponent == 0.0, excess, mantissa - 1.0)
    return where(r >= TINY, _log_of_parts(exponent - shift, excess), NAN)


@scalar
def unless_cancelled(result: float, term: float, allowance: float) -> float:
    """NaN if a term dwarfs both the result and a lower bound on its sensitivity to rounding."""
    return where(abs(term) > 2.0 * maximum(abs(result), allowance), NAN, result)


@scalar
def hump_of(k: float, a: float, log_factor: float) -> Hump:
    """For log(yᵏe⁻ʸ/Γ(a)) + `log_factor`, where a = k + 1 and y = c·r. It peaks at r = 1."""
    c = maximum(k, 1.0)
    to_peak = where(peak_of(k) > 0.0, 0.0, k * log(c) - c)
    norm = where(k * NARROWEST**2 <= 1.0, poisson_norm(k, a) + to_peak + log_factor, NAN)
    return (k, c) + shift_of(k, norm, a < 0.5)


@scalar
def hump(r: float, k: float, c: float, shift: float, norm: float) -> float:
    return muladd(k, shifted_log(r, shift), muladd(c, 1.0 - r, norm))


@scalar
def power_tail_of(power: float, log_peak: float) -> tuple[float, float, float]:
    """The constants of `power_tail`, which is log_peak + power·log(1 + w²)."""
    return (power,) + shift_of(power, log_peak, True)


@scalar
def power_tail(w: float, power: float, shift: float, norm: float) -> float:
    square = w * w
    log_prob = muladd(power, shifted_log1p(1.0 + square, square, shift), norm)
    return muladd(square, 0.0, log_prob)  # NaN if the square has overflowed
