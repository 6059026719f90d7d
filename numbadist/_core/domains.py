"""The values that a parameter may take."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

F32, F64, I64 = np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64)
_COMPLEX: dict[np.dtype, np.dtype] = {F32: np.dtype(np.complex64), F64: np.dtype(np.complex128)}
LARGEST = sys.float_info.max


def dtype_of(kind: type, precision: np.dtype) -> np.dtype:
    """The dtype of a `float`, `complex` or `int` in the given precision."""
    return precision if kind is float else I64 if kind is int else _COMPLEX[precision]


class Domain(NamedTuple):
    """A closed interval. Both parts of a complex number must lie in it."""

    rule: str
    """Completes "must be ..."."""
    low: float
    high: float
    kind: type = float
    row: int = 0
    """How many last axes belong to one distribution, not to the batch: 2 for a matrix."""

    def bounds(self, precision: np.dtype) -> tuple[float, float]:
        """Single-precision kernels serve a narrower interval; double ones take over beyond it."""
        if precision == F64 or self.kind is int:
            return self.low, self.high
        low = self.low if self.low == -np.inf else max(self.low, -(2.0**126))
        high = self.high if self.high == np.inf else min(self.high, 2.0**126)
        return max(low, 2.0**-124) if low > 0 else low, high


class Relation(NamedTuple):
    """A rule that ties parameters together."""

    rule: str
    holds: Callable[..., Any]
    """Takes the parameters as numbers or as arrays."""
    compiled: Callable[..., bool] | None = None
    """The same rule for kernels, on a formula's arguments. A row's `prepare` checks it instead."""


REAL = Domain("finite", -LARGEST, LARGEST)
COMPLEX = REAL._replace(kind=complex)
MODERATE = Domain("finite (at most 1e300 in magnitude)", -1e300, 1e300)
EXTENDED_REAL = Domain("a number or ±inf", -np.inf, np.inf)
POSITIVE = Domain("positive (from 1e-300 to 1e300)", 1e-300, 1e300)
NONNEGATIVE = Domain("non-negative (at most 1e300)", 0.0, 1e300)
PROBABILITY = Domain("in [0, 1]", 0.0, 1.0)
MEAN_COUNT = Domain("non-negative (at most 2**53)", 0.0, 2.0**53)
INTEGER = Domain("an integer that fits int64", -(2**63), 2**63 - 1, int)
