"""Systematic and stratified resampling (Kitagawa, 1996), with no search.

The total weight is cut into m equal strata, and each stratum has one point. A running sum of the
weights says at once how many points lie before each item. So each item marks the first place that
is its own, and a second pass fills the places between. No branch depends on a weight.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import maximum, minimum
from numbadist._math.primitives import INF, int64, where
from numbadist._rng.noise import uniform
from numbadist._rng.xoroshiro import U64, Stream, next_word

_F64 = np.float64
_RESCALE = 2.0**600


@routine
def _total(weights: np.ndarray, factor: float) -> tuple[float, bool]:
    """The sum of the weights times a factor, and whether none is negative or NaN."""
    total, valid = 0.0, True
    for j in range(weights.size):
        weight = _F64(weights[U64(j)])
        total += weight * factor
        valid &= weight >= 0.0
    return total, valid


@routine
def pick_by_strata(weights: np.ndarray, offsets: Sequence[float], out: np.ndarray) -> bool:
    """Fill `out` with rising indices, or return False if the weights are invalid.

    Point i lies `offsets[i]` into its stratum. A single offset serves them all.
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
    for i in range(count):
        out[U64(i)] = 0
    scale, running, final_offset = count / total, 0.0, len(offsets) - 1
    for j in range(last):
        running += _F64(weights[U64(j)]) * factor
        reached = running * scale
        whole = int64(reached)
        first = whole + int64(offsets[U64(minimum(whole, final_offset))] < reached - whole)
        if first >= count:
            break
        out[U64(first)] = j + 1  # if this item has no point, the next one writes over it
    owner = 0
    for i in range(count):
        owner = maximum(owner, int64(out[U64(i)]))
        out[U64(i)] = owner
    return True


@scalar
def pick_systematically(stream: Stream, weights: np.ndarray, out: np.ndarray) -> bool:
    return pick_by_strata(weights, (uniform(next_word(stream)),), out)
