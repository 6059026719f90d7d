"""Reductions of one vector, and tests of whether it lies in a support."""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.events.kernel import Kernel, Row
from numbadist._engine.backend import Array
from numbadist._math.elementary import HUGE, exp, maximum
from numbadist._math.primitives import INF, NAN, bits_of_float, floor, sqrt, where
from numbadist._math.rounding import SLACK, share_rounding


@Kernel
def total(x: Row) -> float:
    result = 0.0
    for i in range(x.size):
        result += x[i]
    return result


@Kernel
def largest(x: Row) -> float:
    result = -INF
    for i in range(x.size):
        result = maximum(result, x[i])
    return result


@scalar
def place_of_largest(x: Row) -> int:
    """The first, if several tie."""
    best = 0
    for i in range(x.size):
        best = where(x[i] > x[best], i, best)
    return best


@Kernel
def length(x: Row) -> float:
    """The Euclidean length, even where squares would overflow or underflow. NaN counts as inf."""
    square = 0.0
    for i in range(x.size):
        square += x[i] * x[i]
    if 1e-280 < square < 1e280:
        return sqrt(square)
    scale, square = where(square < 1.0, 2.0**600, 2.0**-600), 0.0
    for i in range(x.size):
        square += (x[i] * scale) * (x[i] * scale)
    return where(square == square, sqrt(square) / scale, INF)


@Kernel
def totals_after(x: Row, out: Row) -> float:
    """For each entry, the sum of those that follow it."""
    rest = 0.0
    for i in range(x.size - 1, -1, -1):
        out[i] = rest
        rest += x[i]
    return rest


@Kernel
def totals_without(x: Row, out: Row) -> float:
    """For each entry, the sum of the others. Taking it from the whole would cancel."""
    whole, before = totals_after(x, out), 0.0
    for i in range(x.size):
        out[i] += before
        before += x[i]
    return whole


@Kernel
def normalize(x: Row, least: float) -> float:
    """Scale positive numbers to sum to 1, in place, with none below `least`."""
    whole = total(x)
    for i in range(x.size):
        x[i] = maximum(x[i] / whole, least)
    return whole


@Kernel
def softmax(x: Row, temperature: float, least: float) -> float:
    """Turn x into shares in proportion to exp(x/temperature), in place."""
    peak, inverse = largest(x), 1.0 / temperature
    for i in range(x.size):
        x[i] = exp((x[i] - peak) * inverse)
    return normalize(x, least)


@Kernel
def centred(shares: Row, x: Row, out: Row) -> float:
    """x less its mean under the shares. From the heaviest entry, a share near 1 loses no digits."""
    heaviest, mean = place_of_largest(shares), 0.0
    for i in range(x.size):
        mean += shares[i] * (x[i] - x[heaviest])
    for i in range(x.size):
        out[i] = (x[i] - x[heaviest]) - mean
    return mean


# Each of these gives 1 in the support, 0 outside it, and NaN if x holds a NaN.


@Kernel
def in_space(x: Row) -> float:
    finite, known = True, True
    for i in range(x.size):
        finite &= abs(x[i]) <= HUGE
        known &= x[i] == x[i]
    return where(finite, 1.0, where(known, 0.0, NAN))


def in_space_given(x: Array, witness: Array) -> Array:
    """`in_space`, which need not look at x if a `witness` that depends on all of it is finite."""
    return np.ones_like(witness) if np.isfinite(witness).all() else in_space(x)


@Kernel
def in_simplex(x: Row, least: float) -> float:
    whole, above, bits = 0.0, True, np.uint64(0)
    for i in range(x.size):
        whole += x[i]
        above &= x[i] >= least
        bits |= bits_of_float(x[i])
    sums_to_one = abs(whole - 1.0) < SLACK + share_rounding(x.size, bits)
    return 1.0 if above and sums_to_one else 0.0 * in_space(x)


@scalar
def are_counts(x: Row, count: float) -> bool:
    """Whole numbers that sum to `count`. Counting down is exact where adding up need not be."""
    whole = True
    for i in range(x.size):
        whole &= (x[i] >= 0.0) & (x[i] == floor(x[i]))
        count -= x[i]
    return whole & (count == 0.0)


@Kernel
def in_counts(x: Row, count: float) -> float:
    return 1.0 if are_counts(x, count) else 0.0 * in_space(x)
