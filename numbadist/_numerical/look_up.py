"""Tails, quantiles and draws of one law from its tables. These kernels serve every family.

Each gives NaN for what its table does not hold. Its two groups of inputs are the values, with the
choices of `elements.chosen`, and the tables.
"""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.domains import F64, I64
from numbadist._core.elements.edges import quantile_edge
from numbadist._engine.operation import NO_DRAW, Operation, Slot
from numbadist._math.elementary import expm1, log, log1mexp, log1p, maximum, minimum
from numbadist._math.primitives import (
    NAN,
    bits_of_float,
    float_from_bits,
    floor,
    int64,
    muladd,
    where,
)
from numbadist._math.tail import log_tail_probability, tail_probability
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import U64, Stream

Row = np.ndarray
Tables = tuple[float, float, Row, Row, Row]
"""The least and greatest result; the quantiles' polynomials; the cells' edges; and the cells."""

TERMS = 16
"""A cell has so many Chebyshev coefficients of the log of a tail, in the log of a distance."""
BASE, OFFSET, WIDTH, UPPER, LOG_CDF, LOG_SF, SERIES = range(7)
"""A cell's columns. Its variable is log1p((x - base)/offset)/width, from 0 to 1, and the two logs
are those at its left edge."""
CELL = SERIES + TERMS

OCTAVES, SPLIT_BITS, QUANTILE_TERMS = 10, 3, 8
"""The bits of a level below ½ pick a polynomial: 2³ to each of so many powers of two."""
POLYNOMIALS = OCTAVES << SPLIT_BITS
_FRACTION_BITS = 52 - SPLIT_BITS
_FIRST_POLYNOMIAL = (1022 - OCTAVES) << SPLIT_BITS


@scalar
def _last_below(row: Row, start: int, stride: int, count: int, sign: float, limit: float) -> int:
    """The last i below `count` with sign·row[start + i·stride] < limit, or else 0."""
    i = 0
    while count > 1:
        half = count >> 1
        i += where(sign * row[U64(start + (i + half) * stride)] < limit, half, 0)
        count -= half
    return i


@scalar
def _series(cells: Row, start: int, t: float) -> tuple[float, float]:
    """Clenshaw's recurrence, for the value and its slope in t."""
    s, b1, b2, d1, d2 = 2.0 * t - 1.0, 0.0, 0.0, 0.0, 0.0
    for k in range(TERMS - 1, 0, -1):
        d1, d2 = muladd(2.0 * s, d1, 2.0 * b1 - d2), d1
        b1, b2 = muladd(2.0 * s, b1, cells[U64(start + SERIES + k)] - b2), b1
    return muladd(s, b1, -b2) + cells[U64(start + SERIES)], 2.0 * muladd(s, d1, b1 - d2)


@scalar
def _tail(noise: tuple[()], values: tuple[float, int, int], tables: Tables) -> tuple[float]:
    (x, upper, logged), edges, cells = values, tables[3], tables[4]
    start = CELL * _last_below(edges, 0, 1, edges.size, 1.0, x)
    width = cells[U64(start + WIDTH)]
    t = log1p((x - cells[U64(start + BASE)]) / cells[U64(start + OFFSET)]) / width
    log_tail = _series(cells, start, where(width == 0.0, 0.0, t))[0]
    tail = 1.0, where(x == x, log_tail, NAN), cells[U64(start + UPPER)] != 0.0
    if logged != 0:
        return (log_tail_probability(tail, upper != 0) + 0.0,)
    return (tail_probability(tail, upper != 0),)


@scalar
def _by_polynomial(p: float, upper: bool, polynomials: Row) -> float:
    bits = bits_of_float(p)
    i = int64(bits >> U64(_FRACTION_BITS)) - _FIRST_POLYNOMIAL
    held = (i >= 0) & (i < POLYNOMIALS)
    start = U64(QUANTILE_TERMS * where(held, i + where(upper, POLYNOMIALS, 0), 0))
    s = float_from_bits((bits << U64(12 + SPLIT_BITS) >> U64(12)) | (U64(1024) << U64(52))) - 3.0
    x = polynomials[start + U64(QUANTILE_TERMS - 1)]
    for k in range(QUANTILE_TERMS - 2, -1, -1):
        x = muladd(x, s, polynomials[start + U64(k)])
    return where(held, x, NAN)


@routine
def _by_cells(p: float, upper: bool, cells: Row) -> float:
    """Newton's method on a cell's series, within a bracket."""
    level, sign = log(p), where(upper, -1.0, 1.0)
    column = where(upper, LOG_SF, LOG_CDF)
    start = CELL * _last_below(cells, column, CELL, cells.size // CELL, sign, sign * level)
    is_upper, offset = cells[start + UPPER] != 0.0, cells[start + OFFSET]
    level = level if is_upper == upper else log1mexp(level)
    rises, low, high = is_upper == (offset < 0.0), 0.0, 1.0
    linear = (level - cells[start + SERIES]) / cells[start + SERIES + 1]
    t = minimum(maximum(0.0, 0.5 + 0.5 * linear), 1.0)
    for _ in range(64):
        value, slope = _series(cells, start, t)
        if value != value:
            return NAN
        short = (value < level) == rises
        low, high, step = where(short, t, low), where(short, high, t), (level - value) / slope
        if abs(step) < 1e-9:
            t += step
            break
        t = t + step if low < t + step < high else 0.5 * (low + high)
    return muladd(offset, expm1(t * cells[start + WIDTH]), cells[start + BASE])


@scalar
def _within(x: float, tables: Tables) -> tuple[float]:
    return (minimum(maximum(x, tables[0]), tables[1]),)


@scalar
def _quantile(noise: tuple[()], values: tuple[float, int], tables: Tables) -> tuple[float]:
    p, upper = values[0], (values[1] != 0) != (values[0] > 0.5)
    return _within(_by_polynomial(minimum(p, 1.0 - p), upper, tables[2]), tables)


@scalar
def _at_an_end(values: tuple[float, int], low: float, high: float) -> tuple[bool, float]:
    levels = where(values[1] != 0, 1.0, 0.0), where(values[1] != 0, 0.0, 1.0)
    return quantile_edge(values[0], (low, high), False, levels)


@scalar
def _careful_quantile(
    stream: Stream, noise: tuple[()], values: tuple[float, int], tables: Tables
) -> tuple[float]:
    p, upper = values[0], (values[1] != 0) != (values[0] > 0.5)
    settled, end = _at_an_end(values, tables[0], tables[1])
    return (end,) if settled else _within(_by_cells(minimum(p, 1.0 - p), upper, tables[4]), tables)


@scalar
def _level(u: float) -> float:
    """The smaller tail, at the middle of the step between two values of a uniform variate."""
    return where(u < 0.5, u + 2.0**-54, (1.0 - u) - 2.0**-54)


@scalar
def _draw(noise: tuple[float], values: tuple[()], tables: Tables) -> tuple[float]:
    return _within(_by_polynomial(_level(noise[0]), noise[0] >= 0.5, tables[2]), tables)


@scalar
def _careful_draw(
    stream: Stream, noise: tuple[float], values: tuple[()], tables: Tables
) -> tuple[float]:
    return _within(_by_cells(_level(noise[0]), noise[0] >= 0.5, tables[4]), tables)


Counts = tuple[float, float, float, Row]
"""The ends of the support; the first count; and from there on its cdf, sf and their logs."""


@scalar
def _count_tail(noise: tuple[()], values: tuple[float, int, int], tables: Counts) -> tuple[float]:
    (x, upper, logged), (low, high, first, row) = values, tables
    place = minimum(maximum(floor(x), low - 1.0), high) - first
    held = (place >= 0.0) & (place < row.size >> 2)
    entry = row[U64(4 * int64(where(held, place, 0.0)) + upper + 2 * logged)]
    return (where(held, entry, NAN),)


@scalar
def _least_count(p: float, upper: bool, tables: Counts) -> float:
    first, row, count = tables[2], tables[3], tables[3].size >> 2
    column, sign = where(upper, 1, 0), where(upper, -1.0, 1.0)
    i = _last_below(row, column, 4, count, sign, sign * p)
    held = (sign * row[U64(column)] < sign * p) & (i + 1 < count)
    return where(held, first + (i + 1), NAN)


@scalar
def _count_quantile(noise: tuple[()], values: tuple[float, int], tables: Counts) -> tuple[float]:
    settled, end = _at_an_end(values, tables[0], tables[1])
    return (where(settled, end, _least_count(values[0], values[1] != 0, tables)),)


@scalar
def _count_draw(noise: tuple[float], values: tuple[()], tables: Counts) -> tuple[int]:
    k = _least_count(_level(noise[0]), noise[0] >= 0.5, tables)
    return (where(k == k, int64(where(k == k, k, 0.0)), NO_DRAW),)


_REAL, _CHOICE, _ROW, _NOISE = Slot(F64), Slot(I64), Slot(F64, True), (UNIFORM.double,)
_TAIL, _QUANTILE = (_REAL, _CHOICE, _CHOICE), (_REAL, _CHOICE)
_TABLES, _COUNTS = (_REAL, _REAL, _ROW, _ROW, _ROW), (_REAL, _REAL, _REAL, _ROW)

CONTINUOUS = {
    "any_tail": Operation("table.tail", (_TAIL, _TABLES), (F64,), _tail, loops=True),
    "any_quantile": Operation(
        "table.quantile", (_QUANTILE, _TABLES), (F64,), _quantile, _careful_quantile
    ),
    "draw": Operation("table.draw", ((), _TABLES), (F64,), _draw, _careful_draw, _NOISE),
}
DISCRETE = {
    "any_tail": Operation("counts.tail", (_TAIL, _COUNTS), (F64,), _count_tail),
    "any_quantile": Operation("counts.quantile", (_QUANTILE, _COUNTS), (F64,), _count_quantile),
    "draw": Operation("counts.draw", ((), _COUNTS), (I64,), _count_draw, noise=_NOISE),
}
