"""Whole floats as integers, read from their bits: AVX2 has no vector conversion to int64.

A float outside the stated range gives some integer, and never an error.
"""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math.primitives import bits_of_float, int64, where

# From 2⁵² to 2⁵³ the floats are the integers, in the order of their bits.
_START, _MIDDLE = 2.0**52, 1.5 * 2.0**52
_START_BITS, _MIDDLE_BITS = np.array([_START, _MIDDLE]).view(np.int64).tolist()


@scalar
def small_integer(x: float) -> int:
    """For |x| ≤ 2⁵¹."""
    return int64(bits_of_float(x + _MIDDLE)) - _MIDDLE_BITS


@scalar
def count_of(x: float) -> int:
    """For x from 0 to 2⁵³."""
    small = x < _START
    bits = int64(bits_of_float(x + where(small, _START, 0.0)))
    return bits - where(small, _START_BITS, _START_BITS - 2**52)
