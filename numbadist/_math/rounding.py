"""How far rounding can move a sum, such as that of shares which were meant to add up to 1.

The precision is read from the numbers and not from their dtype, so a float32 result is judged the
same after it has been widened to float64, or been through a list.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar

Array = np.ndarray

SLACK = 1e-6
"""How far from 1 a sum may be in any precision, as in torch."""
ASYMMETRY = 1e-5
"""Likewise for an entry and its mirror image, over the root of their two diagonal entries."""
SMALLEST_SINGLE = 2.0**-149

# The bits of a float64 that are 0 if it came from a float32, and if it came from a float16.
_PAST_SINGLE, _PAST_HALF = np.uint64(2**29 - 1), np.uint64(2**42 - 1)
_NONE = np.uint64(0)
_SPARE_ROUNDINGS = 128  # exp(logit - logsumexp) errs by as many as the logits are large
_MOST = 2**17  # so that an error of 1% is never taken for rounding


def _of_singles(count: int, bits: Any) -> Any:
    """Each of `count` float32 additions may err by 2⁻²⁴ of the total, in whatever order."""
    return ((bits & _PAST_SINGLE) == _NONE) * min(count + _SPARE_ROUNDINGS, _MOST) * 2.0**-24


def single_rounding_of(count: int) -> float:
    """For numbers that are known to be float32."""
    return float(_of_singles(count, _NONE))


def _of_halves(bits: Any) -> Any:
    """Libraries add float16 numbers in float32, so only the last few steps round coarsely."""
    return ((bits & _PAST_HALF) == _NONE) * 2.0**-9


single_rounding, _half_rounding = scalar(_of_singles), scalar(_of_halves)


@scalar
def share_rounding(count: int, bits: Any) -> float:
    """For the sum of `count` shares. `bits` is the union of their bits as float64 numbers."""
    return single_rounding(count, bits) + _half_rounding(bits)


def _bits(x: Array) -> Array:
    return x.astype(np.float64, order="C").view(np.uint64)


def rounding_of_shares(x: Array) -> Array:
    """`share_rounding` along the last axis of an array."""
    bits = _bits(x)
    return (_of_singles(x.shape[-1], bits) + _of_halves(bits)).min(axis=-1)


def rounding_of_entries(matrix: Array) -> Array:
    """`single_rounding` for each entry and its mirror image, as sums along a row."""
    bits = _bits(matrix)
    return _of_singles(matrix.shape[-1], bits | bits.swapaxes(-2, -1))
