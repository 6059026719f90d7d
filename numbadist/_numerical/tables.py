"""Tabulate one law, so that its many tails, quantiles and draws cost a polynomial each.

The idea is that of Derflinger, Hörmann and Leydold (2010). Here the log of the smaller tail is what
is interpolated, so that accuracy is relative. Every value in a table is a sum of checked integrals:
the density's own values only suggest where to put them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from numbadist._cached import cached_property
from numbadist._core.domains import LARGEST
from numbadist._engine.cpu.backend import CPU
from numbadist._numerical import look_up
from numbadist._numerical.look_up import CELL, LOG_CDF, LOG_SF, SERIES, TERMS

DEEPEST = -240.0
"""The log of the least tail that a table is meant to hold."""
NEGLIGIBLE = DEEPEST - 80.0
_LEAST_LEVEL = -54 * math.log(2)
_TOLERANCE, _MOST_ROUNDS, _MOST_CELLS, _MOST_COUNTS = 1e-11, 14, 600, 2**15
_LADDER = 2.0 ** np.arange(-996, 997)
_NEAREST = 2.0**-36  # to an anchor, as a share of it: nearer floats are too coarse
_FAINTEST = DEEPEST - 5.0
_STRIDES = [
    s * n for n in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 40, 80, 200, 500, 2000) for s in (1, -1)
]

_POINTS = chebyshev.chebpts2(TERMS)
_NODES = 0.5 + 0.5 * _POINTS
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_POINTS, TERMS - 1)).T
_TO_SLOPES = _TO_SERIES @ chebyshev.chebval(_POINTS, chebyshev.chebder(np.eye(TERMS), scl=2))


class Source(NamedTuple):
    """One law, with a mass of 1."""

    anchors: np.ndarray
    """The ends of the support and the finite places between, in order."""
    log_density: Callable[[np.ndarray], np.ndarray]
    log_mass: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """Between pairs of limits. An error below exp(NEGLIGIBLE) is none."""


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b, whose bits would depend on the BLAS library and on its threads."""
    return np.einsum("ij,jk->ik", a, b)


def _ladders(source: Source) -> list[tuple[float, float, float, np.ndarray, np.ndarray]]:
    """For each side of each anchor: it, the side, the piece's end, distances, and log heights."""
    found = []
    for low, high in itertools.pairwise(source.anchors):
        middle = 0.5 * low + 0.5 * high
        for anchor, side in (low, 1.0), (high, -1.0):
            if math.isfinite(anchor):
                first, last = _LADDER.searchsorted([_NEAREST * abs(anchor), abs(middle - anchor)])
                distances = _LADDER[first:last]
                heights = source.log_density(anchor + side * distances)
                heights[~(heights < np.inf)] = -np.inf
                found.append((anchor, side, middle, distances, heights))
    return found


def _reach(heights: np.ndarray) -> float:
    """How far past a rung, as a ratio, the height falls to the faintest on its way to the next."""
    if len(heights) < 2:
        return 1.0
    here, there = np.log(np.clip(-heights, 1.0, 1e6))
    return 2.0 ** ((math.log(-_FAINTEST) - here) / (there - here))


def _first_cells(source: Source) -> np.ndarray:
    """Rows of a left edge, a right edge and an anchor, with no gaps between them."""
    cells = []
    for anchor, side, middle, distances, heights in _ladders(source):
        heights += np.log(distances)
        at_end, edges = anchor in source.anchors[[0, -1]], [anchor]
        if (seen := np.flatnonzero(heights > _FAINTEST)).size:
            peak, last = int(heights.argmax()), int(seen[-1])
            first = int(seen[0]) if at_end else max(peak - 1, 0)
            rungs = sorted({min(max(peak + stride, first), last) for stride in _STRIDES})
            cuts = [*distances[rungs], distances[last] * _reach(heights[last : last + 2])]
            if at_end:
                cuts.insert(0, distances[first] / _reach(heights[first::-1][:2]))
            edges += [anchor + side * cut for cut in cuts]
        edges += [middle] * math.isfinite(middle)
        cells += [(min(pair), max(pair), anchor) for pair in itertools.pairwise(edges)]
    return np.array(sorted(cell for cell in cells if cell[0] < cell[1])).reshape(-1, 3)


def _frames(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's base, offset and width. One that touches its anchor has a nearly linear scale."""
    left, right, anchor = cells[:, 0], cells[:, 1], cells[:, 2]
    above = left >= anchor
    base, span = np.where(above, left, right), np.where(above, right - left, left - right)
    offset = np.where(base == anchor, 4.0 * span, base - anchor)
    return base, offset, np.log1p(span / offset)


def _nodes(cells: np.ndarray) -> np.ndarray:
    """Rising along each row."""
    base, offset, width = (column[:, None] for column in _frames(cells))
    x = np.sort(base + offset * np.expm1(width * _NODES), axis=1)
    x[:, 0], x[:, -1] = cells[:, 0], cells[:, 1]
    return np.clip(x, cells[:, :1], cells[:, 1:2])


def _halves(cells: np.ndarray) -> np.ndarray:
    base, offset, width = _frames(cells)
    cut = base + offset * np.where(base == cells[:, 2], 1 / 32, np.expm1(0.5 * width))
    left, right, anchor = cells.T
    return np.r_[np.c_[left, cut, anchor], np.c_[cut, right, anchor]]


def _fitted(cells: np.ndarray, x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The rows of the table, from the logs of both tails at the nodes."""
    base, offset, width = _frames(cells)
    is_upper, falls = upper[:, 0] < lower[:, -1], offset[:, None] < 0
    values = np.where(is_upper[:, None], upper, lower)
    values, x = np.where(falls, values[:, ::-1], values), np.where(falls, x[:, ::-1], x)
    # Each node was rounded to a float, so its value is moved to where it was meant to be.
    misplaced = _NODES - np.log1p((x - base[:, None]) / offset[:, None]) / width[:, None]
    level = values[:, :1].copy()
    values = moved = values - level
    for _ in range(2):
        moved = values + misplaced * _product(moved, _TO_SLOPES)
    series = _product(moved, _TO_SERIES)
    series[:, 0] += level[:, 0]
    good = np.abs(series[:, -2:]).sum(axis=1) <= _TOLERANCE
    good &= (values.max(axis=1) + level[:, 0] < -0.1) & (np.abs(misplaced).max(axis=1) < 1e-4)
    good &= values.min(axis=1) + level[:, 0] > NEGLIGIBLE + 5.0
    series[~good] = np.nan
    return np.column_stack([base, offset, width, is_upper, lower[:, 0], upper[:, 0], series])


def _constant(log_tail: float, is_upper: bool, lower: float, upper: float) -> list[float]:
    return [0.0, 1.0, 0.0, is_upper, lower, upper, log_tail] + [0.0] * (TERMS - 1)


class ContinuousTable:
    operations = look_up.CONTINUOUS

    def __init__(self, source: Source) -> None:
        low, high = self._ends = float(source.anchors[0]), float(source.anchors[-1])
        cells = _first_cells(source)
        cells = cells[(cells[:, 0] > low) & (cells[:, 1] < high)]
        first, last = (cells[0, 0], cells[-1, 1]) if len(cells) else (low, low)
        outer = source.log_mass(np.array([low, last]), np.array([first, high]))
        cells, rows = self._refined(source, cells, outer)
        ahead = [_constant(-np.inf, False, -np.inf, 0.0), _constant(np.nan, False, -np.inf, 0.0)]
        beyond = _constant(np.nan, True, np.log1p(-np.exp(outer[1])), outer[1])
        table = np.vstack([ahead, rows, beyond, _constant(-np.inf, True, 0.0, -np.inf)])
        # A cell holds what is above its left edge.
        self._edges = np.r_[-np.inf, low, cells[:, 0], last, np.nextafter(high, low)]
        if np.isnan(table[:, :SERIES]).any():  # nothing can be looked up by its level
            table[1:-1, SERIES] = np.nan
            table[1:-1, [LOG_CDF, LOG_SF]] = -np.inf, 0.0
        holes = np.flatnonzero(np.isnan(table[:, SERIES]))
        likeliest = np.minimum(table[holes + 1, LOG_CDF], table[holes, LOG_SF])
        self.holds_every_draw = bool((likeliest < _LEAST_LEVEL - 1.0).all())
        self._cells = table.ravel()

    @staticmethod
    def _refined(source: Source, new: np.ndarray, outer: np.ndarray) -> tuple[np.ndarray, ...]:
        cells, x, masses = np.empty((0, 3)), np.empty((0, TERMS)), np.empty((0, TERMS - 1))
        rows, kept = np.empty((0, CELL)), np.empty(0, bool)
        for _ in range(_MOST_ROUNDS):
            if not 0 < len(new) <= _MOST_CELLS - kept.sum():
                break
            nodes = _nodes(new)
            cells, x = np.vstack([cells[kept], new]), np.vstack([x[kept], nodes])
            masses = np.vstack([masses[kept], source.log_mass(nodes[:, :-1], nodes[:, 1:])])
            order = cells[:, 0].argsort()
            cells, x, masses = cells[order], x[order], masses[order]
            places = (TERMS - 1) * np.arange(len(cells))[:, None] + np.arange(TERMS)
            lower = np.logaddexp.accumulate(np.append(outer[0], masses))[places]
            upper = np.logaddexp.accumulate(np.append(masses, outer[1])[::-1])[::-1][places]
            rows = _fitted(cells, x, lower, upper)
            wanted = np.minimum(lower[:, -1], upper[:, 0]) > DEEPEST
            wanted &= cells[:, 1] - cells[:, 0] > _NEAREST * np.abs(cells[:, :2]).max(axis=1)
            kept = ~(np.isnan(rows[:, SERIES]) & wanted)
            if kept.all():
                break
            new = _halves(cells[~kept])
        return cells, rows

    @cached_property
    def _polynomials(self) -> np.ndarray:
        """Of the quantile in the level. One that is not accurate is NaN, and the cells serve."""
        terms, count = look_up.QUANTILE_TERMS, 1 << look_up.SPLIT_BITS
        octaves = 2.0 ** np.arange(-1 - look_up.OCTAVES, -1)[:, None, None]
        levels = octaves * (1 + (np.arange(count)[:, None] + 0.5 + 0.5 * _LEVEL_POINTS) / count)
        x, blank = np.empty((2, levels.size)), np.full(2 * look_up.POLYNOMIALS * terms, np.nan)
        inputs = levels.ravel(), np.arange(2)[:, None], *self._ends, blank, self._edges, self._cells
        CPU.map(self.operations["any_quantile"], (*inputs, x), x.shape)
        x = x.reshape(-1, _LEVEL_POINTS.size)
        series = _product(x - x[:, :1], _TO_LEVEL_SERIES)
        # The floats near x may be coarser than the level asks for.
        allowed = 5 * _TOLERANCE * np.abs(series[:, 1]) + np.spacing(np.abs(x[:, 0]))
        polynomials = _product(series[:, :terms], _TO_POWERS)
        polynomials[:, 0] += x[:, 0]
        polynomials[~(np.abs(series[:, terms:]).sum(axis=1) <= allowed)] = np.nan
        return polynomials.ravel()

    def inputs(self, quantity: str, precision: np.dtype) -> tuple[float | np.ndarray, ...]:
        low, high = self._ends
        if quantity == "draw":  # it keeps off the ends, even when it is rounded
            near = np.clip([low, high], -LARGEST, LARGEST).astype(precision)
            inward = np.nextafter(near, np.array([np.inf, -np.inf], precision))
            inside = (near > low) & (near < high)
            least, most = map(float, np.where(inside, near, inward))
            low, high = (least, most) if least <= most else (low, high)
        polynomials = self._edges if quantity == "any_tail" else self._polynomials
        return low, high, polynomials, self._edges, self._cells


_LEVEL_POINTS = chebyshev.chebpts2(look_up.QUANTILE_TERMS + 2)
_TO_LEVEL_SERIES = np.linalg.inv(chebyshev.chebvander(_LEVEL_POINTS, _LEVEL_POINTS.size - 1)).T
_TO_POWERS = np.array(
    [
        np.pad(chebyshev.cheb2poly(row), (0, row.size))[: row.size]
        for row in np.eye(look_up.QUANTILE_TERMS)
    ]
)


class DiscreteTable:
    operations = look_up.DISCRETE

    def __init__(self, source: Source) -> None:
        self._ends = float(source.anchors[0]) + 0.5, float(source.anchors[-1]) - 0.5
        first, last = self._likely_range(source)
        masses = source.log_density(np.arange(first, last + 1.0))
        masses[~(masses < np.inf)] = -np.inf
        outer = source.log_mass(np.array([-np.inf, last + 0.5]), np.array([first - 0.5, np.inf]))
        lower = np.logaddexp.accumulate(np.append(outer[0], masses))
        upper = np.logaddexp.accumulate(np.append(masses, outer[1])[::-1])[::-1]
        is_upper = upper < lower
        smaller = np.where(is_upper, upper, lower)
        small, large = np.exp(smaller), np.log1p(-np.exp(smaller)) + 0.0
        columns = [(1 - small, small), (small, 1 - small), (large, smaller), (smaller, large)]
        table = np.column_stack([np.where(is_upper, *pair) for pair in columns])
        # Beside a remainder that was cut short, the least tails are not accurate.
        exact = np.where(is_upper, last == self._ends[1], first == self._ends[0])
        held = np.flatnonzero((smaller > DEEPEST) | exact)
        if np.isnan(outer).any() or not held.size:
            table, held = np.full((1, 4), np.nan), np.zeros(1, int)
        self._first, self._row = first - 1.0 + held[0], table[held[0] : held[-1] + 1].ravel()
        self.holds_every_draw = bool(self._row[0] < 2.0**-54 and self._row[-3] < 2.0**-54)

    def _likely_range(self, source: Source) -> tuple[float, float]:
        """All counts that are not negligible, or else as many of the likeliest as a table takes."""
        steps = np.r_[0.5, _LADDER[_LADDER.searchsorted(1.0) : _LADDER.searchsorted(2.0**51)] + 0.5]
        anchors = source.anchors[np.abs(source.anchors) < 2.0**51, None]
        k = np.unique(np.clip(np.append(anchors + np.r_[steps, -steps], 0.0), *self._ends))
        heights = np.nan_to_num(np.fmax(*source.log_density(k + [[0], [1]])), nan=-np.inf)
        seen, peak = np.flatnonzero(heights > _FAINTEST), float(k[heights.argmax()])
        if not seen.size or abs(peak) > 2.0**51:
            return peak, peak
        first, last = k[max(seen[0] - 1, 0)], k[min(seen[-1] + 1, k.size - 1)]
        first = max(first, min(peak - _MOST_COUNTS // 2, last - _MOST_COUNTS))
        return float(first), float(min(last, first + _MOST_COUNTS))

    def inputs(self, quantity: str, precision: np.dtype) -> tuple[float | np.ndarray, ...]:
        return *self._ends, float(self._first), self._row
