"""Many tails or quantiles of each row of weights, from one table of its tails.

A table is made by the same steps as a single tail, so a look-up gives the same bits.
"""

from __future__ import annotations

import dataclasses

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.univariate import Plan
from numbadist._engine.backend import Array, Backend
from numbadist._engine.casts import cast
from numbadist._families.discrete.row_weights import (
    NOTHING,
    added,
    as_tail,
    is_past_half,
    last_with_weight,
    norm,
)
from numbadist._math.elementary import maximum, minimum
from numbadist._math.primitives import NAN, floor, int64, where
from numbadist._math.tail import Tail, log_tail_probability, tail_probability

QUANTITIES = frozenset({"cdf", "sf", "log_cdf", "log_sf", "icdf", "isf"})


@scalar
def _entry(tail: Tail, upper: bool, in_logs: bool) -> float:
    return log_tail_probability(tail, upper) if in_logs else tail_probability(tail, upper)


@Kernel
def _tabulate(row: Row, is_logit: int, upper: int, in_logs: int, table: Row) -> float:
    """Entry k + 1 is the tail at k. The result is the last category with weight, or NaN."""
    logits, options = is_logit == 1, (upper == 1, in_logs == 1)
    peak, total, _ = norm(row, logits)
    table[0] = _entry(*(((0.0, 0.0, False),) + options))
    running, middle = NOTHING, 0
    while middle < row.size:
        running = added(running, row, middle, logits, peak)
        if is_past_half(running, peak, total):
            break
        table[middle + 1] = _entry(*((as_tail(running, peak, total, False),) + options))
        middle += 1
    running = NOTHING
    for k in range(row.size - 1, middle - 1, -1):
        table[k + 1] = _entry(*((as_tail(running, peak, total, True),) + options))
        running = added(running, row, k, logits, peak)
    return where(peak == peak, np.float64(last_with_weight(row, logits)), NAN)


@Kernel
def _tail(x: float, last: float, table: Row) -> float:
    known = (x == x) & (last == last)
    place = minimum(maximum(floor(where(known, x, 0.0)) + 1.0, 0.0), table.size - 1.0)
    return where(known, table[np.uint64(int64(place))], NAN)


@Kernel
def _quantile(level: float, sign: float, last: float, table: Row) -> float:
    """Bisect for the first category at which sign·tail, which rises, reaches sign·level."""
    short, length = 0, table.size - 1
    while length > 1:
        half = length >> 1
        short += where(sign * table[np.uint64(short + half)] < sign * level, half, 0)
        length -= half
    found = where(level == where(sign > 0.0, 1.0, 0.0), last, np.float64(short))
    return where((level >= 0.0) & (level <= 1.0) & (last == last), found, NAN)


_BISECT = dataclasses.replace(_quantile.operation, loops=True)


def look_up(quantity: str, rows: Array, is_logit: bool, backend: Backend) -> Plan:
    """The operation for one of QUANTITIES, and its inputs after x."""
    upper = quantity.endswith("sf")
    with backend.selected():
        rows = cast(backend.put(rows), F64, copy=not rows.flags.c_contiguous)
    table = backend.empty((*rows.shape[:-1], rows.shape[-1] + 1), F64)
    last = _tabulate(rows, int(is_logit), int(upper), int(quantity.startswith("log")), table)
    if quantity in ("icdf", "isf"):
        return _BISECT, (-1.0 if upper else 1.0, last, table)
    return _tail.operation, (last, table)
