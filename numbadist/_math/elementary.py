"""Logarithms and exponentials with no branch and no libm call, so that loops vectorise."""

import math
from typing import TypeVar

from numbadist._compiler.jit import ByPrecision, scalar
from numbadist._math import tables
from numbadist._math.primitives import (
    INF,
    NAN,
    muladd,
    polynomial,
    power_of_two,
    split_exponent,
    sqrt,
    where,
)

Number = TypeVar("Number", int, float)

LOG_2 = math.log(2)
LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
PI, EULER = math.pi, 0.5772156649015329
SQRT_2PI = math.sqrt(2 * math.pi)
TINY = ByPrecision(double=2.0**-1022, single=2.0**-126)
# `x <= HUGE` is `x < INF`, which LLVM would merge into a class test that is slow on x86.
HUGE = ByPrecision(double=(2 - 2.0**-52) * 2.0**1023, single=(2 - 2.0**-23) * 2.0**127)
SMALLEST = ByPrecision(double=2.0**-1074, single=2.0**-149)
EPSILON = ByPrecision(double=2.0**-53, single=2.0**-24)
ULP = 2.0**-52
"""The spacing of float64 numbers above 1, which is twice their `EPSILON`."""

_LOG2_E = 1 / LOG_2
# log 2 in two parts. The first is short, so its product with any exponent is exact.
_LOG_2_HEAD = ByPrecision(double=0.6931471803691238, single=0.693145751953125)
_LOG_2_TAIL = ByPrecision(double=1.9082149292705877e-10, single=1.4286068203094173e-06)
# Adding and removing this rounds to a whole number.
_ROUNDER = ByPrecision(double=1.5 * 2.0**52, single=1.5 * 2.0**23)
# Beyond this, exp is 0 or infinite.
_EXP_REACH = ByPrecision(double=760.0, single=110.0)
_NORMAL_REACH = ByPrecision(double=700.0, single=80.0)

_atanh_remainder = polynomial(tables.ATANH)
_exp_remainder = polynomial(tables.EXP)


@scalar
def maximum(a: Number, b: Number) -> Number:
    """The larger of the two, or `a` if either is NaN."""
    return where(a < b, b, a)


@scalar
def minimum(a: Number, b: Number) -> Number:
    """The smaller of the two, or `a` if either is NaN."""
    return where(a > b, b, a)


@scalar
def next_above(x: float) -> float:
    """The next float. The step is between ⅝ and 1¼ of their spacing, so it rounds to that."""
    return x + maximum(1.25 * EPSILON * abs(x), SMALLEST)


@scalar
def finite(x: float) -> float:
    """Move a draw that has overflowed, and so has no density, to the last float."""
    return minimum(maximum(x, -HUGE), HUGE)


@scalar
def finite_positive(x: float) -> float:
    return minimum(maximum(x, SMALLEST), HUGE)


@scalar
def log1pmx_near_zero(f: float) -> float:
    """log(1 + f) - f for 1 + f in [√½, √2], from log(1 + f) = 2 atanh(f/(2 + f))."""
    s = f / (2.0 + f)
    z = s * s
    return s * muladd(z, _atanh_remainder(z), -f)


@scalar
def _log_of_parts(exponent: float, mantissa: float) -> float:
    f = mantissa - 1.0
    return muladd(exponent, LOG_2, f + log1pmx_near_zero(f))


@scalar
def log_of_normal(x: float) -> float:
    """log x, for an x known to be positive, finite and not subnormal."""
    exponent, mantissa = split_exponent(x)
    return _log_of_parts(exponent, mantissa)


@scalar
def minus_log(x: float) -> float:
    """-`log_of_normal(x)` in fewer steps, with an error of up to 2 ULP where that has 1."""
    exponent, mantissa = split_exponent(x)
    s = (1.0 - mantissa) / (1.0 + mantissa)
    z = s * s
    return muladd(s, muladd(z, _atanh_remainder(z), 2.0), -LOG_2 * exponent)


@scalar
def log(x: float) -> float:
    subnormal = x < TINY
    exponent, mantissa = split_exponent(x * where(subnormal, 2.0**54, 1.0))
    result = _log_of_parts(exponent - where(subnormal, 54.0, 0.0), mantissa)
    return where(x > 0.0, where(x <= HUGE, result, x), where(x == 0.0, -INF, NAN))


@scalar
def log1p(x: float) -> float:
    u = 1.0 + x
    # The second term restores, to first order, what the sum above rounded away.
    result = log_of_normal(u) + (x - (u - 1.0)) / u
    return where(u > 0.0, where(x <= HUGE, result, x), where(u == 0.0, -INF, NAN))


@scalar
def _exp_parts(x: float) -> tuple[float, float]:
    """Return (p, n) with exp x = (1 + p)·2ⁿ."""
    n = muladd(x, _LOG2_E, _ROUNDER) - _ROUNDER
    r = muladd(n, -_LOG_2_TAIL, muladd(n, -_LOG_2_HEAD, x))
    return muladd(r * r, _exp_remainder(r), r), n


@scalar
def _reduce_exp(x: float) -> tuple[float, float, float]:
    """Return (p, a, b) with exp x = (1 + p)·a·b. Two powers of two reach the subnormals."""
    p, n = _exp_parts(minimum(maximum(x, -_EXP_REACH), _EXP_REACH))
    half = muladd(n, 0.5, _ROUNDER) - _ROUNDER
    return p, power_of_two(half), power_of_two(n - half)


@scalar
def exp(x: float) -> float:
    p, a, b = _reduce_exp(x)
    return muladd(p, a, a) * b


@scalar
def exp_of_negative(x: float) -> float:
    """`exp`, of an x that is held between 0 and nearly the log of the least normal float."""
    p, n = _exp_parts(minimum(maximum(x, -_NORMAL_REACH), 0.0))
    power = power_of_two(n)
    return muladd(p, power, power)


@scalar
def times_exp(factor: float, x: float) -> float:
    """factor·exp x, even where exp x alone would underflow."""
    root = exp(0.5 * x)
    return factor * root * root


@scalar
def exp_over(x: float, divisor: float) -> float:
    """exp(x)/divisor, for a positive divisor of any size."""
    root = exp(0.5 * x) / sqrt(divisor)
    return root * root


@scalar
def expm1(x: float) -> float:
    p, a, b = _reduce_exp(x)
    power = a * b
    return where(x > 40.0, muladd(p, a, a) * b, muladd(p, power, power - 1.0))


@scalar
def log1mexp(x: float) -> float:
    """log(1 - exp x) for x ≤ 0."""
    near, power = x > -LOG_2, exp(x)
    rest = where(near, -expm1(x), 1.0 - power)
    return log(rest) + where(near, 0.0, ((1.0 - rest) - power) / rest)


@scalar
def hypotenuse(a: float, b: float) -> float:
    """√(a² + b²), with no square that could overflow. They may not both be 0."""
    long, short = maximum(abs(a), abs(b)), minimum(abs(a), abs(b))
    return long * sqrt(muladd(short / long, short / long, 1.0))


@scalar
def times_or_zero(a: float, b: float) -> float:
    """a·b, with 0·∞ = 0."""
    return where((a == 0.0) | (b == 0.0), 0.0, a * b)


@scalar
def exact_difference(a: float, b: float) -> tuple[float, float]:
    """a - b as rounded, and what the rounding lost (Knuth's two-sum)."""
    difference = a - b
    restored = difference - a
    return difference, (a - (difference - restored)) - (b + restored)


@scalar
def xlogy(x: float, log_y: float) -> float:
    """x·log y from log y, with 0·log 0 = 0."""
    return where(x == 0.0, 0.0, x * log_y)


@scalar
def half_distance(x: float, loc: float) -> float:
    """(x - loc)/2. Halving first is exact, and keeps the difference from overflowing."""
    return muladd(x, 0.5, -0.5 * loc)


@scalar
def standardize(x: float, loc: float, scale: float) -> float:
    """(x - loc)/scale."""
    return half_distance(x, loc) / (0.5 * scale)


@scalar
def standardize_quickly(x: float, loc: float, scale: float) -> float:
    """The same with one more rounding, and with no division in a loop over one scale."""
    return half_distance(x, loc) * (2.0 / scale)
