"""Low-latency versions of hot formulas, for scalar code on the CPU.

One value at a time, the division in our logarithm leaves the core waiting on latency. A table
shortens the chain. SIMD loops and GPUs are better off without one.
"""

import math

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import HUGE, LOG_2, TINY
from numbadist._math.gamma import count_norm, poisson_kernel
from numbadist._math.primitives import (
    NAN,
    bits_of_float,
    float_from_bits,
    int64,
    muladd,
    polynomial,
    where,
)
from numbadist._math.tables import STIRLING_FROM

_U64 = np.uint64
_CELLS = 256
_INVERSES = 1 / (1 + (np.arange(_CELLS) + 0.5) / _CELLS)
_LOGS = np.array([-math.log(inverse) for inverse in _INVERSES])
# Up to here k·log(y/k), with an error of about 3k·2⁻⁵³, is within 1e-13.
_SMALL_COUNT = 256.0
_log1pmx = polynomial(tables.LOG1PMX)


@scalar
def _log(y: float) -> float:
    """log y for a normal y, to an absolute error of 2⁻⁵³ or a relative one, whichever is larger."""
    bits = bits_of_float(y)
    cell = (bits >> _U64(44)) & _U64(_CELLS - 1)
    mantissa = float_from_bits((bits & _U64(2**52 - 1)) | _U64(1023 << 52))
    r = muladd(mantissa, _INVERSES[cell], -1.0)
    square = r * r
    series = muladd(square, muladd(r, 1 / 5, -1 / 4), muladd(r, 1 / 3, -1 / 2))
    return muladd(square, series, r) + muladd(
        np.float64(int64(bits >> _U64(52)) - 1023), LOG_2, _LOGS[cell]
    )


@scalar
def lone_poisson_kernel(k: float, y: float) -> float:
    """`poisson_kernel`, to the same absolute error."""
    if k >= _SMALL_COUNT:
        f = (y - k) * (1.0 / k)
        return k * f * f * _log1pmx(f) if abs(f) <= 0.125 else poisson_kernel(k, y)
    large = k >= STIRLING_FROM
    ratio = y * where(large, 1.0 / k, 1.0)
    return muladd(k, _log(ratio), where(large, k, 0.0) - y) if TINY <= ratio <= HUGE else NAN


_LOG_FACTORIALS = np.array([math.log(math.factorial(k)) for k in range(40)])


@scalar
def lone_poisson_log_mass(k: float, rate: float, log_rate: float) -> float:
    """For a whole k. With small counts, the plain formula loses at most 2e-14."""
    if k < _LOG_FACTORIALS.size:
        return where(k == 0.0, 0.0, k * log_rate) - rate - _LOG_FACTORIALS[_U64(k)]
    return lone_poisson_kernel(k, rate) + count_norm(k)
