"""Ratios that are 0/0 at the origin, with full accuracy through it and no branch."""

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import EPSILON, expm1, log1p
from numbadist._math.primitives import polynomial, where

_exp_remainder = polynomial(tables.EXP)
_REMAINDER_WITHIN = 0.34


@scalar
def exprel(t: float) -> float:
    """(exp t - 1)/t, for t below +∞."""
    return where(abs(t) < EPSILON, 1.0, expm1(t) / t)


@scalar
def exprel_secant(t: float) -> float:
    """(exprel t - 1)/t."""
    return where(abs(t) < _REMAINDER_WITHIN, _exp_remainder(t), (expm1(t) - t) / t / t)


@scalar
def logrel(y: float) -> float:
    """log(1 + y)/y."""
    return where(abs(y) < EPSILON, 1.0, log1p(y) / y)
