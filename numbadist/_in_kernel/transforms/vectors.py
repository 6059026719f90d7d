"""The bijections of whole vectors, as loops. Their array code must stay, as CuPy runs that.

The arrays are in C order and hold `rows` events, each with n unconstrained numbers. For each of
those, `saved` has two float64 numbers that the gradient needs, and a term of the log-Jacobian.
The first loop of a map has all its exponentials, and nothing that stops it vectorising.
"""

from __future__ import annotations

import inspect
import math
from typing import NamedTuple

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.law import Function
from numbadist._engine.backend import Array, Shape
from numbadist._in_kernel.transforms.operands import at, weighted
from numbadist._math.elementary import TINY, exp, log, log_of_normal, maximum
from numbadist._math.odds import half_tanh
from numbadist._math.primitives import sqrt, where
from numbadist._math.whole_line import arcsinh
from numbadist.transforms import (
    CorrCholeskyTransform,
    StickBreakingTransform,
    Transform,
    _elementwise,
)

_TINY = float(TINY)
_sigmoid, _softplus, _log_sech_squared = (
    scalar(inspect.unwrap(function))
    for function in (_elementwise.sigmoid, _elementwise.softplus, _elementwise.log_sech_squared)
)


class VectorMap(NamedTuple):
    forward_shape: Function
    inverse_shape: Function
    forward: Function
    """(x, y, saved, rows, n, the least normal number of y's dtype)"""
    inverse: Function
    """(y, x, rows, n, that least number)"""
    pull: Function
    """(saved, dy, dlog_det, dx, rows, n, the number of rows that share a log-Jacobian)"""


@scalar
def _not_zero(value: float, least: float) -> float:
    return where(value == 0.0, least, value)


# Breaking a stick


@scalar
def _simplex_shape(shape: Shape) -> Shape:
    return shape[:-1] + (shape[-1] + 1,)


@scalar
def _breaks_shape(shape: Shape) -> Shape:
    if shape[-1] == 0:
        raise ValueError("StickBreakingTransform: a simplex needs an entry")
    return shape[:-1] + (shape[-1] - 1,)


@routine
def _break_stick(x: Array, y: Array, saved: Array, rows: int, n: int, least: float) -> None:
    """It saves the fractions that each break takes and leaves."""
    for row in range(rows):
        start = np.uint64(row * n)
        for i in range(n):
            k, later = start + np.uint64(i), np.float64(n - i)
            logit = at(x, k) - log_of_normal(later)
            saved[0, k], saved[1, k] = _sigmoid(logit)[0], _sigmoid(-logit)[0]
            saved[2, k] = -(_softplus(-logit)[0] + later * _softplus(logit)[0])
        left = 1.0
        for i in range(n):
            y.flat[row * (n + 1) + i] = saved[0, row * n + i] * left
            left *= saved[1, row * n + i]
        y.flat[row * (n + 1) + n] = left


@routine
def _find_breaks(y: Array, x: Array, rows: int, n: int, least: float) -> None:
    for row in range(rows):
        after = _not_zero(at(y, row * (n + 1) + n), least)
        for i in range(n - 1, -1, -1):
            share = _not_zero(at(y, row * (n + 1) + i), least)
            x.flat[row * n + i] = log(share) - log(after / (n - i))
            after += share


@routine
def _pull_stick(
    saved: Array, dy: Array, dlog_det: Array, dx: Array, rows: int, n: int, sharing: int
) -> None:
    for row in range(rows):
        # `rest` is the derivative in what a break leaves, were the stick's length 1 there.
        rest, weight = at(dy, row * (n + 1) + n), at(dlog_det, row // sharing)
        for i in range(n - 1, -1, -1):
            k, own = row * n + i, at(dy, row * (n + 1) + i)
            dx.flat[k], rest = own - rest, saved[0, k] * own + saved[1, k] * rest
        left = 1.0
        for i in range(n):
            k = row * n + i
            taken, kept = saved[0, k], saved[1, k]
            left *= kept
            dx.flat[k] = dx.flat[k] * taken * left + weighted(weight, kept - (n - i) * taken)


# The Cholesky factor of a correlation matrix


@scalar
def _side(n: int) -> int:
    return int(0.5 * (1.0 + math.sqrt(1.0 + 8.0 * n)))


@scalar
def _factor_shape(shape: Shape) -> Shape:
    side = _side(shape[-1])
    if side * (side - 1) != 2 * shape[-1]:
        raise ValueError("CorrCholeskyTransform: the numbers do not fill a lower triangle")
    return shape[:-1] + (side, side)


@scalar
def _triangle_shape(shape: Shape) -> Shape:
    if shape[-2] != shape[-1]:
        raise ValueError("CorrCholeskyTransform needs square matrices")
    return shape[:-2] + (shape[-1] * (shape[-1] - 1) // 2,)


@routine
def _fill_factor(x: Array, y: Array, saved: Array, rows: int, n: int, least: float) -> None:
    """It saves the tanh and the sech of each number."""
    for k in range(x.size):
        number = at(x, k)
        log_sech = 0.5 * _log_sech_squared(number)[0]
        saved[0, k], saved[1, k], saved[2, k] = half_tanh(2.0 * number), exp(log_sech), log_sech
    side, k = _side(n), 0
    for row in range(rows):
        for i in range(side):
            left, start = 1.0, (row * side + i) * side
            for j in range(i):
                y.flat[start + j] = saved[0, k] * left
                left = maximum(left * saved[1, k], least)
                saved[2, k] *= i - j + 1
                k += 1
            y.flat[start + i] = left
            for j in range(i + 1, side):
                y.flat[start + j] = 0.0


@routine
def _empty_factor(y: Array, x: Array, rows: int, n: int, least: float) -> None:
    side = _side(n)
    for row in range(rows if n else 0):
        for i in range(1, side):
            start, rest = (row * side + i) * side, 0.0
            for j in range(side - 1, -1, -1):
                entry = at(y, start + j)
                if j < i:
                    x.flat[row * n + i * (i - 1) // 2 + j] = arcsinh(
                        entry / sqrt(_not_zero(rest, _TINY))
                    )
                rest += entry * entry


@routine
def _pull_factor(
    saved: Array, dy: Array, dlog_det: Array, dx: Array, rows: int, n: int, sharing: int
) -> None:
    side = _side(n)
    for row in range(rows):
        weight = at(dlog_det, row // sharing)
        for i in range(1, side):
            start, first = (row * side + i) * side, row * n + i * (i - 1) // 2
            rest = at(dy, start + i)
            for j in range(i - 1, -1, -1):
                tanh, sech, own = saved[0, first + j], saved[1, first + j], at(dy, start + j)
                dx.flat[first + j], rest = sech * own - tanh * rest, tanh * own + sech * rest
            left = 1.0
            for j in range(i):
                k = first + j
                left *= saved[1, k]
                dx.flat[k] = dx.flat[k] * left - weighted(weight, (i - j + 1) * saved[0, k])


VECTOR_MAPS: dict[type[Transform], VectorMap] = {
    StickBreakingTransform: VectorMap(
        _simplex_shape, _breaks_shape, _break_stick, _find_breaks, _pull_stick
    ),
    CorrCholeskyTransform: VectorMap(
        _factor_shape, _triangle_shape, _fill_factor, _empty_factor, _pull_factor
    ),
}
