"""A row of weights or of logits: its total, and the running sums that make its tails."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import LARGEST, NONNEGATIVE
from numbadist._core.events.kernel import Row
from numbadist._math.elementary import TINY, exp, log, log1p, maximum, minimum, xlogy
from numbadist._math.primitives import INF, NAN, where
from numbadist._math.tail import Tail

Norm = tuple[float, float, float]
Running = tuple[float, float]
"""(mass, level): a sum of weights, in units of the weight of a logit at that level."""

_HEAVIEST = NONNEGATIVE.high
_UNDERFLOWS = 600.0
NOTHING: Running = 0.0, -LARGEST


@scalar
def weight_at(row: Row, i: int, is_logit: bool, peak: float) -> float:
    return exp(row[i] - peak) if is_logit else np.float64(row[i])


@scalar
def log_share(row: Row, i: int, is_logit: bool, peak: float) -> float:
    """The log of a weight over the largest."""
    entry = np.float64(row[i])
    if is_logit:
        return entry - peak
    return log(entry / peak) if entry / peak >= TINY else log(entry) - log(peak)


@scalar
def may_be_heaviest(entry: float, is_logit: bool) -> bool:
    return where(is_logit, -INF, 0.0) < entry <= where(is_logit, LARGEST, _HEAVIEST)


@scalar
def last_with_weight(row: Row, is_logit: bool) -> int:
    """The place of the last entry whose weight is not 0, or else of the first."""
    last = row.size - 1
    while last > 0 and row[last] == where(is_logit, -INF, 0.0):
        last -= 1
    return last


@scalar
def survey(row: Row, is_logit: bool) -> tuple[float, float, float, float]:
    """The `norm`, and the mean of -`log_share`. The compiler drops what a caller does not use."""
    if row.size == 0:
        return NAN, NAN, NAN, NAN
    largest = row[0]
    for i in range(1, row.size):
        largest = maximum(largest, row[i])
    peak, least = np.float64(largest), where(is_logit, -INF, 0.0)
    valid, unit = may_be_heaviest(peak, is_logit), where(is_logit, 1.0, peak)
    # Keeping the rest apart from the heaviest keeps the digits of a probability near 1.
    heaviest, rest, moment = 0.0, 0.0, 0.0
    for i in range(row.size):
        weight = weight_at(row, i, is_logit, peak)
        valid &= row[i] >= least
        heaviest, rest = maximum(heaviest, weight), rest + minimum(heaviest, weight)
        moment -= xlogy(weight / unit, log_share(row, i, is_logit, peak))
    total, log_total = unit + rest, log1p(rest / unit)
    return where(valid, peak, NAN), total, log_total, where(valid, moment / (total / unit), NAN)


@scalar
def norm(row: Row, is_logit: bool) -> Norm:
    """The largest entry (NaN for an invalid row), the total weight, and log(total/largest)."""
    return survey(row, is_logit)[:3]


@scalar
def added(running: Running, row: Row, i: int, is_logit: bool, peak: float) -> Running:
    """A sum far below the peak is kept at its own level, so that its log survives an underflow."""
    (mass, level), entry = running, np.float64(row[i])
    if not is_logit:
        return mass + entry, peak
    own = where(peak - entry < _UNDERFLOWS, peak, entry)
    if own > level:
        mass, level = mass * exp(level - own), own
    return mass + exp(entry - level), level


@scalar
def as_tail(running: Running, peak: float, total: float, upper: bool) -> Tail:
    return running[0] / total, running[1] - peak, upper


@scalar
def is_past_half(running: Running, peak: float, total: float) -> bool:
    return (running[1] == peak) & (running[0] > 0.5 * total)
