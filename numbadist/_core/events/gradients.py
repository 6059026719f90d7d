"""From the partial derivatives at each event to gradients, event by event or summed."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from numbadist._core.domains import F64
from numbadist._core.events.kernel import Kernel
from numbadist._core.events.law import Outer
from numbadist._core.events.pieces import Piece, cut
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast, widened
from numbadist._math.elementary import exp
from numbadist._math.primitives import NAN, where

# Each run of pieces has its own totals. These bound the runs, and the memory of all the totals.
_MOST_RUNS, _MOST_TOTALS = 16, 2**18


@Kernel
def settled(value: float, inside: float, fallback: float) -> float:
    """A formula's value in the support, and the given answer outside it."""
    return where(inside == 1.0, value, where(inside == 0.0, fallback, NAN))


@Kernel
def settled_exp(log_prob: float, inside: float) -> float:
    return settled(exp(log_prob), inside, 0.0)


@Kernel
def weighted(value: float, inside: float, fallback: float, weight: float) -> float:
    """A weight of 0 drops the term, even a NaN."""
    return where(weight == 0.0, 0.0, weight * settled(value, inside, fallback))


def trailing(array: Any, axes: int) -> Any:
    """One number for each event, ready to broadcast over `axes` event axes."""
    return array if np.isscalar(array) else array[(..., *[None] * axes)]


def expanded(partial: Array | Outer) -> Array:
    if not isinstance(partial, Outer):
        return partial
    matrix = partial.left[..., :, None] * partial.right[..., None, :]
    matrix = matrix if partial.offset is None else matrix + partial.offset
    return np.tril(matrix) if partial.lower else matrix


def summed(
    partial: Array | Outer, inside: Array | float, weights: Any, target: Shape, axes: int
) -> Array:
    """The weighted sum over events, down to a shape that ends in `axes` event axes."""
    if not isinstance(partial, Outer):
        return weighted.total(target, partial, trailing(inside, axes), 0.0, trailing(weights, axes))
    context = trailing(inside, 1), 0.0
    left = weighted(partial.left, *context, trailing(weights, 1))
    right = weighted(partial.right, *context, trailing((widened(weights) != 0) * 1.0, 1))
    matrix = _contracted(left, right, target[:-2])
    if partial.offset is not None:
        laws = np.broadcast_shapes(target, partial.offset.shape)[:-2]
        count = weighted.total(laws, 1.0, inside, 0.0, weights)
        matrix += weighted.total(target, partial.offset, 1.0, 0.0, trailing(count, 2))
    return np.tril(matrix) if partial.lower else matrix


def _contracted(left: Array, right: Array, batch: Shape) -> Array:
    """Σ left·rightᵀ down to the shape `batch`, as one matrix product for each of its elements."""
    shape = np.broadcast_shapes(left.shape[:-1], right.shape[:-1], batch)
    padded = (1,) * (len(shape) - len(batch)) + batch
    order = [*sorted(range(len(shape)), key=lambda axis: padded[axis] == 1), len(shape)]
    rows, columns = (
        np.broadcast_to(side, (*shape, side.shape[-1]))
        .transpose(order)
        .reshape(math.prod(batch), -1, side.shape[-1])
        for side in (left, right)
    )
    return (rows.swapaxes(-2, -1) @ columns).reshape(*batch, left.shape[-1], right.shape[-1])


class Totals:
    """Sums that threads add to piece by piece, in an order that does not depend on their number.

    Each shape has `axes` batch axes, and then its own event axes.
    """

    def __init__(self, shapes: list[Shape], axes: int, pieces: int, backend: Backend) -> None:
        self.runs = max(
            min(pieces, _MOST_RUNS, _MOST_TOTALS // max(sum(map(math.prod, shapes)), 1)), 1
        )
        self._axes, self._backend = axes, backend
        self._sums = [backend.empty((self.runs, *shape), F64) for shape in shapes]
        with backend.selected():
            for total in self._sums:
                total.fill(0.0)

    def parts(self, piece: Piece, run: int) -> list[Array]:
        """The views that a piece adds to."""
        return [cut(total[run], self._axes, piece) for total in self._sums]

    def results(self, shapes: list[Shape], precision: np.dtype) -> list[Array]:
        with self._backend.selected(), np.errstate(all="ignore"):
            return [
                cast(total.sum(axis=0).reshape(shape), precision)[()]
                for total, shape in zip(self._sums, shapes, strict=True)
            ]
