"""Walker's alias method (1977), in integers.

A table has 2ᵇ columns, each worth 2⁶³⁻ᵇ of a total mass of 2⁶³. An entry keeps the column's own
share in its high bits, and the outcome that gets the rest in its low b bits. So each outcome is
drawn with its probability rounded to a multiple of 2⁻⁶³, and one of mass 0 never is.
"""

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math.primitives import int64, where
from numbadist._rng.xoroshiro import U64, Word

_TOTAL = U64(2**63)


@scalar
def _mass(weights: np.ndarray, scale: float, heaviest: int, leftover: Word, i: int) -> Word:
    if i >= weights.size:
        return U64(0)
    return U64(weights[i] * scale + 0.5) + where(i == heaviest, leftover, U64(0))


@scalar
def _next(
    masses: tuple[np.ndarray, float, int, Word], start: int, columns: int, heavy: bool
) -> int:
    """The first column from `start` that is heavy, or that is light; else `columns`."""
    i = start
    while i < columns and (_mass(*(masses + (i,))) >= _TOTAL // U64(columns)) != heavy:
        i += 1
    return i


@routine
def build_alias_table(weights: np.ndarray, table: np.ndarray) -> float:
    """Fill a table by one sweep (Hübschle-Schneider and Sanders, 2019); return the total weight."""
    total, lost, heaviest = 0.0, 0.0, 0
    for i in range(weights.size):
        # Kahan's sum: the heaviest outcome absorbs this sum's error, so it must stay small.
        term = weights[i] - lost
        total, lost = total + term, ((total + term) - total) - term
        heaviest = where(weights[i] > weights[heaviest], i, heaviest)
    scale, leftover, columns = 2.0**63 / total, _TOTAL, table.size
    for i in range(columns):
        leftover -= _mass(weights, scale, heaviest, U64(0), i)
        table[i] = U64(i)

    masses, full = (weights, scale, heaviest, leftover), _TOTAL // U64(columns)
    light, heavy = _next(masses, 0, columns, False), _next(masses, 0, columns, True)
    spare = _mass(*(masses + (heavy,)))
    while heavy < columns and (light < columns or spare < full):
        if spare >= full:
            column, share = light, _mass(*(masses + (light,)))
            light = _next(masses, light + 1, columns, False)
        else:  # the donor has become light itself
            column, share = heavy, spare
            heavy = _next(masses, heavy + 1, columns, True)
            spare = _mass(*(masses + (heavy,)))
        table[column] = share * U64(2 * columns) | U64(heavy)
        spare -= full - share
    return total


@scalar
def alias_draw(word: Word, table: np.ndarray) -> int:
    low_bits = U64(table.size - 1)
    column = word & low_bits
    entry = table[column]
    # Masks, as a compiler would turn a choice into a branch that no predictor can learn.
    keep = U64(0) - U64(word < (entry & ~low_bits))
    return int64(((column ^ entry) & keep ^ entry) & low_bits)
