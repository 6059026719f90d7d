"""Resampling: indices in proportion to weights, with no binary search.

The total weight is cut into equal strata. A running sum of the weights says at once in which
stratum each item begins. So each item marks the first place that is its own, and a second pass
fills the places between, with no branch that depends on a weight.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import maximum, minimum
from numbadist._math.primitives import INF, floor, int64, where
from numbadist._rng.noise import uniform
from numbadist._rng.xoroshiro import U64, Stream, next_word

_F64: Any = np.float64
_RESCALE = 2.0**600
_ROUNDING = 2.0**-47
"""An expected count within this fraction below a whole number is that number, as n·(1/n) is 1."""


@routine
def _total(weights: np.ndarray, factor: float) -> tuple[float, bool]:
    """The sum of the weights times a factor, and whether none is negative or NaN."""
    total, valid = 0.0, True
    for j in range(weights.size):
        weight = _F64(weights[U64(j)])
        total += weight * factor
        valid &= weight >= 0.0
    return total, valid


@scalar
def _clear(marks: np.ndarray) -> None:
    for i in range(marks.size):
        marks[U64(i)] = 0


@scalar
def _fill_between(marks: np.ndarray) -> None:
    owner = 0
    for i in range(marks.size):
        owner = maximum(owner, int64(marks[U64(i)]))
        marks[U64(i)] = owner


@routine
def pick_by_strata(
    weights: np.ndarray, offsets: np.ndarray | tuple[float], out: np.ndarray
) -> bool:
    """Fill `out` with rising indices, or return False if the weights are invalid.

    Point i lies `offsets[i]` into its stratum. A single offset serves them all (Kitagawa, 1996).
    """
    factor, (total, valid) = 1.0, _total(weights, 1.0)
    if not 1.0 / _RESCALE < total < _RESCALE:  # the sum or its reciprocal may overflow
        factor = where(total < 1.0, _RESCALE, 1.0 / _RESCALE)
        total = _total(weights, factor)[0]
    if not (valid and 0.0 < total < INF):
        return False

    # The last item with any weight takes all the points that are left, whatever the rounding.
    last, count = weights.size - 1, out.size
    while weights[last] == 0:
        last -= 1
    _clear(out)
    scale, running, final_offset = count / total, 0.0, len(offsets) - 1
    for j in range(last):
        running += _F64(weights[U64(j)]) * factor
        reached = running * scale
        whole = int64(reached)
        offset = offsets[U64(minimum(whole, final_offset))]
        first = whole + int64(offset < reached - whole)
        if first >= count:
            break
        out[U64(first)] = j + 1  # if this item has no point, the next one writes over it
    _fill_between(out)
    return True


@scalar
def pick_systematically(stream: Stream, weights: np.ndarray, out: np.ndarray) -> bool:
    return pick_by_strata(weights, (uniform(next_word(stream)),), out)


@scalar
def pick_stratified(
    stream: Stream, weights: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    for i in range(offsets.size):
        offsets[U64(i)] = uniform(next_word(stream))
    pick_by_strata(weights, offsets, out)


@routine
def pick_independently(
    stream: Stream, ends: np.ndarray, guide: np.ndarray, out: np.ndarray, count: int
) -> None:
    """`count` draws by a guide table (Chen and Asau, 1974), from weights of a moderate total.

    The weights in `ends` become their running sums. `guide` is work space of 3 entries or more.
    """
    total = 0.0
    for j in range(ends.size):
        total += ends[U64(j)]
        ends[U64(j)] = total
    scale = (guide.size - 2) / total
    _clear(guide)
    for j in range(ends.size):
        guide[U64(int64(ends[U64(j)] * scale) + 1)] = j + 1
    _fill_between(guide)
    for i in range(count):
        point = uniform(next_word(stream)) * total  # which rounds to less than the total
        j = guide[U64(int64(point * scale))]
        while ends[U64(j)] <= point:
            j += 1
        out[U64(i)] = j


@scalar
def pick_by_residuals(
    stream: Stream, counts: np.ndarray, fractions: np.ndarray, guide: np.ndarray, out: np.ndarray
) -> None:
    """Each item gets the whole part of its expected count. The rest are drawn (Liu and Chen, 1998).

    The expected `counts` become the actual ones. `fractions` and `guide` are work space.
    """
    rest = out.size
    for j in range(counts.size):
        expected = counts[U64(j)]
        whole = floor(expected * (1.0 + _ROUNDING))
        counts[U64(j)], fractions[U64(j)] = whole, maximum(expected - whole, 0.0)
        rest -= int64(whole)
    if rest > 0:
        pick_independently(stream, fractions, guide, out, rest)
        for i in range(rest):
            counts[U64(out[U64(i)])] += 1.0
    pick_by_strata(counts, (0.5,), out)  # whole counts end where strata do
