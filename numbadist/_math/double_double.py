"""Numbers held as the sum of two floats (Dekker, 1971).

A probability near 1e-300 is the exponential of about -690, and one rounding of that costs it 1e-13.
These give such a logarithm more digits than a float has.
"""

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import LOG_2, exact_difference
from numbadist._math.primitives import fma, polynomial, split_exponent

Wide = tuple[float, float]
"""The nearest float, and the rest."""

_LOG_2_REST = 2.3190468138462996e-17
_atanh_remainder = polynomial(tables.ATANH)


@scalar
def exact_sum(a: float, b: float) -> Wide:
    return exact_difference(a, -b)


@scalar
def wide_sum(a: Wide, b: Wide) -> Wide:
    head, lost = exact_sum(a[0], b[0])
    return exact_sum(head, lost + (a[1] + b[1]))


@scalar
def wide_product(a: Wide, b: Wide) -> Wide:
    head = a[0] * b[0]
    return exact_sum(head, fma(a[0], b[0], -head) + (a[0] * b[1] + a[1] * b[0]))


@scalar
def wide_quotient(a: Wide, b: Wide) -> Wide:
    head = a[0] / b[0]
    return exact_sum(head, (fma(-head, b[0], a[0]) + (a[1] - head * b[1])) / b[0])


@scalar
def wide_log(x: Wide) -> Wide:
    """For a positive normal x. Only the terms of 2·atanh s from s³ on are rounded."""
    exponent, mantissa = split_exponent(x[0])
    change = exact_sum(mantissa - 1.0, x[1] * (mantissa / x[0]))
    s, rest = wide_quotient(change, wide_sum((2.0, 0.0), change))
    curve = s * (s * s) * _atanh_remainder(s * s)
    binades = wide_product((exponent, 0.0), (LOG_2, _LOG_2_REST))
    return wide_sum(binades, wide_sum((2.0 * s, 2.0 * rest), (curve, 0.0)))
