"""What is left of the logs of Landau's density and tail, once their leading terms are taken out.

They are piecewise polynomials in q = w/(4 + |w|), where w = ±log(1 + |x|), and level beyond.
"""

import numpy as np

from numbadist._compiler.jit import routine
from numbadist._math import special_tables
from numbadist._math.elementary import maximum, minimum
from numbadist._math.integers import small_integer
from numbadist._math.primitives import floor, muladd, where

_TABLE = np.array(special_tables.LANDAU)
_PIECES, _FIRST = float(special_tables.LANDAU_PIECES), float(special_tables.LANDAU_FIRST)
_COUNT, _TERMS = special_tables.LANDAU_LAST - _FIRST, special_tables.LANDAU_TERMS


@routine
def remainder(q: float, of_tail: float) -> tuple[float, float]:
    """The value, and its derivative in q. The piece to the left of 0 takes every q below 0."""
    scaled = where(q == q, minimum(maximum(q * _PIECES, _FIRST), _FIRST + _COUNT), 0.0)
    piece = minimum(floor(scaled), _FIRST + _COUNT - 1.0)
    t, first = scaled - piece - 0.5, small_integer(piece - _FIRST + of_tail * _COUNT) * _TERMS
    value = slope = 0.0
    for k in range(_TERMS):
        slope = muladd(slope, t, value)
        value = muladd(value, t, _TABLE[first + _TERMS - 1 - k])
    return value, where(scaled == q * _PIECES, slope * _PIECES, 0.0)
