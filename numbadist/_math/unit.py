"""A unit of measure given either as a rate or as a scale.

`is_scale` is a constant of each form, so the compiler keeps only the one exact operation.
"""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import HUGE, TINY, log
from numbadist._math.primitives import where


@scalar
def to_standard(x: float, unit: float, is_scale: bool) -> float:
    return where(is_scale, x / unit, x * unit)


@scalar
def from_standard(y: float, unit: float, is_scale: bool) -> float:
    return where(is_scale, y * unit, y / unit)


@scalar
def log_rate(unit: float, is_scale: bool) -> float:
    logarithm = log(unit)
    return where(is_scale, -logarithm, logarithm)


@scalar
def log_standard(x: float, unit: float, is_scale: bool) -> float:
    """The log of `to_standard`, even where that underflows or overflows."""
    y = to_standard(x, unit, is_scale)
    normal = (y >= TINY) & (y <= HUGE)
    return log(where(normal, y, x)) + where(normal, 0.0, log_rate(unit, is_scale))


@scalar
def by_unit(by_log_rate: float, unit: float, is_scale: bool) -> float:
    """Turn a derivative in log(rate) into one in the unit as it was given."""
    return by_log_rate * (where(is_scale, -1.0, 1.0) / unit)
