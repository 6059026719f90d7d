"""The branches and loops of a wrapper's formulas, on arrays and on symbols.

On arrays, the rows that do not need the work are left out. On symbols, each is a loop of the graph.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from numbadist._core.arraymath import aligned, beside, spread_to, weighted
from numbadist._core.domains import I64
from numbadist._engine.backend import Array, Shape, StandIn
from numbadist._tracing.loops import repeated

Arrays = Sequence[Array]


def redone(
    batch: Shape, wanted: Array, function: Callable[..., Arrays], results: Arrays, *columns: Array
) -> Arrays:
    """`function(wanted, *columns, *results)` for the few elements that are `wanted`.

    It must return the others' results as they were. Results may have further last axes.
    """
    if not wanted.any():
        return results
    given = [wanted, *(spread_to(column, wanted.shape) for column in columns)]
    if isinstance(wanted, StandIn):

        def step(_: Array, *state: Array) -> tuple[Arrays, bool]:
            old, (flags, *rest) = state[: len(results)], state[len(results) :]
            return [*function(flags > 0, *rest, *old), flags, *rest], False

        return repeated(step, wanted, *results, *given)[: len(results)]
    rows = wanted[None].any(tuple(range(-len(batch), 0)))
    found = function(*(array[None][rows] for array in (*given, *results)))
    copies = [result[None].copy() for result in results]
    for copy, part in zip(copies, found, strict=True):
        copy[rows] = part
    return [copy[0] for copy in copies]


def sums_of_exponentials(
    count: Array, terms: Callable[[Array], tuple[Array, Arrays]]
) -> tuple[Array, Arrays]:
    """`terms(j)` gives an exponent and some factors, and the exponent is -inf from `count` on.

    The results are the largest exponent, and each factor's Σ factor·exp(exponent - largest).
    """

    def share(exponent: Array, peak: Array, factor: Array) -> Array:
        ratio = np.exp(exponent - np.where(peak == -np.inf, 0, peak))
        return weighted(aligned(ratio, factor.ndim), factor)

    def step(j: Array, before: Array, *totals: Array) -> tuple[Arrays, Array]:
        exponent, factors = terms(j)
        peak, pairs = np.maximum(before, exponent), zip(totals, factors, strict=True)
        sums = [share(before, peak, total) + share(exponent, peak, new) for total, new in pairs]
        return [peak, *sums], j + 1 < count

    if isinstance(count, StandIn):
        exponent, factors = terms(count)
        start = np.zeros_like(exponent) - np.inf, *map(np.zeros_like, factors)
        peak, *totals = repeated(step, count > 0, *start)
        return peak, totals
    steps = beside(count, np.arange(int(count.max())))
    exponent, factors = terms(aligned(steps, count.ndim + 1))
    peak = exponent.max(0)
    # The terms are added in turn, so that an element's bits do not depend on its neighbours.
    return peak, [share(exponent, peak, factor).cumsum(0)[-1] for factor in factors]


def iterated(
    batch: Shape, step: Callable[..., Arrays], most: int, wanted: Array, *state: Array
) -> Array:
    """Apply `step(count, x, low, high, *fixed)` where `wanted`, and return the last x.

    A step gives the next x, low and high, and then a positive number if it wants another.
    """
    shape = np.broadcast_shapes(batch, wanted.shape, *(a.shape for a in state))
    going, *columns = (np.broadcast_to(a, shape) for a in (wanted, *state))
    if isinstance(going, StandIn):

        def once(
            count: Array, x: Array, low: Array, high: Array, live: Array
        ) -> tuple[Arrays, Array]:
            after, low, high, more = step(count, x, low, high, *columns[3:])
            going = (live > 0) & (more > 0) & (count + 1 < most)
            return [np.where(live > 0, after, x), low, high, going], going

        return repeated(once, going, *columns[:3], going)[0]
    ending = shape[len(shape) - len(batch) :]
    rows = math.prod(shape[: len(shape) - len(batch)])
    going, *columns = (a.reshape(rows, *ending) for a in (going, *columns))
    result, index = columns[0].copy(), beside(wanted, np.arange(rows), I64)
    for count in range(most):
        if not (kept := going.any(tuple(range(1, going.ndim)))).all():
            index, going, columns = index[kept], going[kept], [a[kept] for a in columns]
        if not going.size:
            break
        x, columns[1], columns[2], more = step(beside(result, float(count)), *columns)
        result[index] = columns[0] = np.where(going, x, columns[0])
        going = going & (more > 0)
    return result.reshape(shape)
