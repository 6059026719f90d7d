"""Many densities, tails or quantiles of one discrete law, from a table of its few distinct ones.

A table comes from the law's own kernel, so a look-up gives the same bits. Each function returns an
operation and its inputs after x, or None if x needs too long a table or holds what none can answer.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64
from numbadist._engine.backend import Array, Operand
from numbadist._engine.operation import Noise, Operation, Slot
from numbadist._math.elementary import maximum, minimum
from numbadist._math.primitives import NAN, floor, int64, where

Results = Callable[[str, range], np.ndarray]
"""A quantity at each of some whole numbers."""
Plan = tuple[Operation, tuple[Operand, ...]]

QUANTILES = frozenset({"icdf", "isf"})
EVERY_FUNCTION = QUANTILES | {"log_prob", "prob", "cdf", "sf", "log_cdf", "log_sf"}
FEWEST = 2**13
_VALUES_EACH, _SHORT, _LONGEST, _EXACT = 8, 128, 2**15, 2**52
_OFF_THE_INTEGERS = {"log_prob": -math.inf, "prob": 0.0}


@scalar
def _value(noise: Noise, inputs: tuple[float, float, float, Array]) -> tuple[float]:
    """A tail is level between integers, which a NaN for `between` says."""
    x, lowest, between, table = inputs
    place = minimum(maximum(0.0, floor(x) - lowest), table.size - 1.0)
    entry = table[np.uint64(int64(place))]
    return (where(x == x, where((x == floor(x)) | (between != between), entry, between), NAN),)


@scalar
def _quantile(noise: Noise, inputs: tuple[float, float, float, Array]) -> tuple[float]:
    """Bisect a rising table, whose first entry is short of the level and whose last is not."""
    level, lowest, sign, table = inputs
    short, length = 0, table.size - 1
    while length > 1:
        half = length >> 1
        short += where(table[np.uint64(short + half)] < sign * level, half, 0)
        length -= half
    return (lowest + (short + 1),)


_SLOTS = ((Slot(F64), Slot(F64), Slot(F64), Slot(F64, True)),)
_VALUE = Operation("tabulated.value", _SLOTS, (F64,), _value)
_QUANTILE = Operation("tabulated.quantile", _SLOTS, (F64,), _quantile, loops=True)


def _longest(x: np.ndarray) -> int:
    return min(x.size // _VALUES_EACH, _LONGEST)


def values_by_table(
    quantity: str, x: np.ndarray, support: tuple[float, float], results: Results
) -> Plan | None:
    """A table of a whole short support, and a step beyond each end, saves reading x's range."""
    low, high = support[0] - 1, support[1] + 1
    if not high - low < _SHORT:
        low, high = float(x.min()), float(x.max())
    if not (-_EXACT < low <= high < _EXACT and high - low < _longest(x)):
        return None
    points = range(math.floor(low), math.floor(high) + 1)
    between = _OFF_THE_INTEGERS.get(quantity, math.nan)
    return _VALUE, (float(points.start), between, results(quantity, points))


def quantiles_by_table(
    upper: bool, levels: np.ndarray, likely: tuple[int, int], results: Results
) -> Plan | None:
    """`likely` is a range of counts that is likely to hold every answer."""
    least, most = float(levels.min()), float(levels.max())
    if not (0 < least <= most < 1 and likely[0] < _EXACT):
        return None
    points = range(likely[0] - 1, min(likely[1] + 1, likely[0] + _longest(levels)))
    sign, table = (-1.0, -results("sf", points)) if upper else (1.0, results("cdf", points))
    if not all(table[0] < sign * level <= table[-1] for level in (least, most)):
        return None
    return _QUANTILE, (float(points.start), sign, table)
