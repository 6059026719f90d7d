"""The norm and the entropy of rows of float32 logits, for results that are float32 too.

The exponentials are in float32 and their sums in float64. A long row is cut into segments, which
fill vectors and threads as short rows do. The cuts depend only on the row's length.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64
from numbadist._core.events.kernel import Kernel, Row, Scan, Singles
from numbadist._engine.backend import Array, Backend
from numbadist._math import tables
from numbadist._math.elementary import LOG_2, exact_difference, exp, log1p, maximum, minimum
from numbadist._math.primitives import INF, NAN, muladd, polynomial, power_of_two, where

Survey = tuple[float, float, float, float]
"""A row's `norm` and its entropy. The total is 0 if it has no weight, and NaN for a bad logit."""

SEGMENT, LONGEST_WHOLE = 128, 1024
_LOWEST = float(np.finfo(np.float32).min)
# Weights are in units of 2⁻¹²⁰, so that any that could show in a result is a normal float32.
_LIFT, _UNIT, _DEEPEST = 120.0, 2.0**-120, 170.0
# The first part of log 2 is short, so its product with any exponent is exact.
_LOG2_E, _LOG_2_HEAD = 1 / LOG_2, 0.693145751953125
_LOG_2_TAIL, _ROUNDER = LOG_2 - _LOG_2_HEAD, 1.5 * 2.0**23
_exp_remainder = polynomial(tables.EXP)
_single: Any = np.float32


@scalar
def _weight(logit: float, peak: float) -> tuple[float, float]:
    """The weight and its log. It takes in what the subtraction rounds away, which `exp` cannot."""
    gap, lost = exact_difference(logit, peak)
    n = muladd(gap, _LOG2_E, _ROUNDER) - _ROUNDER
    r = muladd(n, -_LOG_2_HEAD, gap) + muladd(n, -_LOG_2_TAIL, lost)
    power = power_of_two(n + _LIFT)
    weight = muladd(muladd(r * r, _exp_remainder(r), r), power, power)
    return where(gap < -_DEEPEST, 0.0, weight), maximum(gap, -_DEEPEST)


@scalar
def _survey(row: Singles) -> Survey:
    peak = _single(_LOWEST)
    for i in range(row.size):
        peak = maximum(peak, row[i])
    # Keeping the rest apart from the heaviest keeps the digits of a probability near 1.
    heaviest, rest, moment = _single(0.0), 0.0, 0.0
    for i in range(row.size):
        weight, gap = _weight(row[i], peak)
        rest, heaviest = rest + np.float64(minimum(weight, heaviest)), maximum(heaviest, weight)
        moment = muladd(np.float64(weight), np.float64(gap), moment)
    whole, log_total = np.float64(heaviest) + rest, log1p(rest * _UNIT)
    entropy = log_total - moment / whole
    return where(whole > 0.0, np.float64(peak), NAN), whole * _UNIT, log_total, entropy


@Scan
def _with_entropy(row: Singles) -> Survey:
    return _survey(row)


@Scan
def _without_entropy(row: Singles) -> Survey:
    peak, total, log_total, _ = _survey(row)
    return peak, total, log_total, 0.0


@Kernel
def _merged(peaks: Row, totals: Row, log_totals: Row, entropies: Row) -> Survey:
    """The entropy is that of the choice of a segment, and the mean of the segments' own."""
    peak, top = -INF, 0
    for i in range(peaks.size):
        peak, top = where(peaks[i] > peak, (peaks[i], i), (peak, top))
    others, moment = 0.0, 0.0
    for i in range(peaks.size):
        if i != top and totals[i] != 0.0:
            weight = totals[i] * exp(peaks[i] - peak)
            others += weight
            moment += weight * ((entropies[i] - log_totals[i]) + (peak - peaks[i]))
    total, beyond = totals[top] + others, log1p(others / totals[top])
    entropy = (totals[top] * entropies[top] + others * log_totals[top] + moment) / total + beyond
    return where(total > 0.0, peak, NAN), total, log_totals[top] + beyond, entropy


def surveyed(rows: Array, with_entropy: bool, backend: Backend) -> tuple[Array, ...]:
    """The parts of each row's `Survey`. The entropy means nothing unless it was asked for."""
    scan, (*batch, length) = _with_entropy if with_entropy else _without_entropy, rows.shape
    if length <= LONGEST_WHOLE:
        return scan(rows)
    whole, left = divmod(length, SEGMENT)
    parts = backend.empty((4, *batch, whole + bool(left)), F64)
    scan(rows[..., : length - left].reshape(*batch, whole, SEGMENT), out=tuple(parts[..., :whole]))
    if left:
        scan(rows[..., None, length - left :], out=tuple(parts[..., whole:]))
    return _merged(*parts)
