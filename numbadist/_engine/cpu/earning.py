"""When an operation has earned its kernel. Until then it is interpreted, with the same results.

A compile takes a second or more, and the interpreter takes about a millisecond for a small call.
"""

from __future__ import annotations

import math
from typing import ClassVar

import numba

from numbadist._compiler.native import is_running

MOST_CALLS = 64
_DISCOUNT = 4
"""A first compile also starts Numba and builds the driver, so later ones cost this much less."""
MOST_SECONDS = 0.5
MOST_ELEMENTS = 4096
"""The most that is interpreted: a call's elements, a row's entries, or ¼ of all rows' entries."""
MOST_BESIDE_LARGE_CALLS = 2


class Account:
    """What one program has spent in the interpreter."""

    large_calls: ClassVar[int] = 0
    """Over all programs. A small call that keeps recurring between them is part of their work."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._calls = self._beside = 0
        self._large_calls = Account.large_calls

    def has_earned(self, size: int) -> bool:
        """Count one more call."""
        self._calls += 1
        self._beside += self._large_calls != Account.large_calls
        self._large_calls = Account.large_calls
        calls = self._calls * (_DISCOUNT if is_running() else 1)
        recurs = calls > MOST_CALLS or self._beside > MOST_BESIDE_LARGE_CALLS
        return recurs or size > MOST_ELEMENTS or self.seconds >= MOST_SECONDS

    @property
    def seconds_left(self) -> float:
        return math.inf if is_jit_disabled() else MOST_SECONDS - self.seconds


def is_jit_disabled() -> bool:
    return bool(numba.config.DISABLE_JIT)
