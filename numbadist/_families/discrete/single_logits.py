"""The norm and the entropy of rows of float32 logits, for results that are float32 too.

The exponentials are in float32 and their sums in float64. Short rows share vectors, and a long one
fills its own.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F32
from numbadist._core.events.kernel import Kernel, Scan, Singles
from numbadist._engine.backend import Array, Backend
from numbadist._engine.operation import Noise, Operation, Slot
from numbadist._math import tables
from numbadist._math.elementary import LOG_2, exact_difference, log1p, maximum, minimum
from numbadist._math.primitives import INF, NAN, muladd, polynomial, power_of_two, where

Survey = tuple[float, float, float, float]
"""A row's `norm` and its entropy. The total is 0 if it has no weight, and NaN for a bad logit."""

LONGEST_SHARED = 256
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


@scalar
def _terms(noise: Noise, inputs: tuple[float, float]) -> tuple[float, float, float]:
    """Of one logit: whether it is the peak, its weight if it is not, and that times its log."""
    logit, peak = inputs
    (weight, gap), is_peak = _weight(logit, peak), logit == peak
    return where(is_peak, 1.0, 0.0), where(is_peak, 0.0, weight), weight * gap


@scalar
def _first_terms(noise: Noise, inputs: tuple[float, float]) -> tuple[float, float]:
    return _terms(noise, inputs)[:2]


_SLOTS = ((Slot(F32), Slot(F32)),)
_TERMS = {
    False: Operation("logits.terms", _SLOTS, (F32,) * 2, _first_terms),
    True: Operation("logits.terms_of_entropy", _SLOTS, (F32,) * 3, _terms),
}


@Kernel
def _from_sums(peak: float, peaks: float, others: float, moment: float) -> Survey:
    rest = muladd(others, _UNIT, peaks - 1.0)
    total, log_total = 1.0 + rest, log1p(rest)
    entropy = log_total - moment * _UNIT / total
    return where((abs(peak) < INF) & (rest == rest), peak, NAN), total, log_total, entropy


def surveyed(rows: Array, with_entropy: bool, backend: Backend) -> tuple[Array, ...]:
    """The parts of each row's `Survey`. The entropy means nothing unless it was asked for."""
    if rows.shape[-1] <= LONGEST_SHARED:
        return (_with_entropy if with_entropy else _without_entropy)(rows)
    step = _TERMS[with_entropy]
    with backend.selected():
        peak = rows.max(axis=-1, keepdims=True)
    sums = backend.sum(step, (rows, peak), rows.shape, [peak.shape] * len(step.outputs))
    peaks, others, *moment = (total[..., 0] for total in sums)
    return _from_sums(peak[..., 0], peaks, others, moment[0] if moment else 0.0)
