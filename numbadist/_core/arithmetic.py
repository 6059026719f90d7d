"""Arithmetic on a law, which gives the law of that function of a draw."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.deferral import extension

if TYPE_CHECKING:
    from numbadist._wrappers.transformed import TransformedDistribution

# By the name of a ufunc, and the position of the law among its arguments. The rules call only
# `_affine`, `_power`, `_magnitude`, `_exp` and `_log`, so they also serve a law inside a formula.
RULES: dict[tuple[str, int], Callable[..., Any]] = {
    **dict.fromkeys([("add", 0), ("add", 1)], lambda d, b: d._affine(1, b)),
    **dict.fromkeys([("multiply", 0), ("multiply", 1)], lambda d, a: d._affine(a, 0)),
    ("subtract", 0): lambda d, b: d._affine(1, -b),
    ("subtract", 1): lambda d, b: d._affine(-1, b),
    ("negative", 0): lambda d: d._affine(-1, 0),
    ("positive", 0): lambda d: d,
    ("divide", 0): lambda d, a: d._affine(1 / a, 0),
    ("divide", 1): lambda d, a: d._power(-1)._affine(a, 0),
    ("reciprocal", 0): lambda d: d._power(-1),
    ("power", 0): lambda d, k: d._power(k),
    ("sqrt", 0): lambda d: d._power(0.5),
    ("square", 0): lambda d: d._power(2),
    ("absolute", 0): lambda d: d._magnitude(),
    ("exp", 0): lambda d: d._exp(),
    ("log", 0): lambda d: d._log(),
}


def _applied(name: str, *operands: object) -> TransformedDistribution:
    return extension("_wrappers.arithmetic").applied(name, operands)


class Arithmetic:
    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> TransformedDistribution:
        if method != "__call__" or options:
            return NotImplemented
        return _applied(ufunc.__name__, *inputs)

    def __add__(self, other: ArrayLike) -> TransformedDistribution:
        return _applied("add", self, other)

    def __sub__(self, other: ArrayLike) -> TransformedDistribution:
        return _applied("subtract", self, other)

    def __rsub__(self, other: ArrayLike) -> TransformedDistribution:
        return _applied("subtract", other, self)

    def __mul__(self, other: ArrayLike) -> TransformedDistribution:
        return _applied("multiply", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: ArrayLike) -> TransformedDistribution:
        return _applied("divide", self, other)

    def __rtruediv__(self, other: ArrayLike) -> TransformedDistribution:
        return _applied("divide", other, self)

    def __pow__(self, other: ArrayLike) -> TransformedDistribution:
        return _applied("power", self, other)

    def __neg__(self) -> TransformedDistribution:
        return _applied("negative", self)

    def __pos__(self) -> TransformedDistribution:
        return _applied("positive", self)

    def __abs__(self) -> TransformedDistribution:
        return _applied("absolute", self)
