"""Many counts as their few distinct values, so that a likelihood evaluates each just once."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F32, F64, I64
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.operation import Noise, Operation, Slot
from numbadist._math.primitives import int64

_BINS = 4096
_FEWEST, _MOST_AT_ONCE = 4 * _BINS, 2**22  # to repay the table, and to answer Ctrl-C


@scalar
def _tally(noise: Noise, inputs: tuple[Array, int, Array]) -> tuple[float]:
    """1 if every value has a bin, and otherwise 0."""
    values, lowest, table = inputs
    for i in range(values.size):
        place = values[i] - lowest
        if not (0 <= place < _BINS and int64(place) + lowest == values[i]):
            return (0.0,)
        table[np.uint64(int64(place))] += 1
    return (1.0,)


_TALLIES = {
    dtype: Operation(
        f"histogram.{dtype}", ((Slot(dtype, True), Slot(I64), Slot(I64, True)),), (F64,), _tally
    )
    for dtype in (I64, F64, F32)
}


def histogram(x: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The distinct values and their frequencies, if x is many whole numbers from a short range."""
    if x.size < _FEWEST or x.dtype not in _TALLIES or not x.flags.forc:
        return None
    flat = x.ravel("K")
    if not 0 <= flat[0] < 2**52:
        return None
    lowest, table, fits = max(int(flat[0]) - _BINS // 2, 0), np.zeros(_BINS, I64), np.empty(())
    for start in range(0, flat.size, _MOST_AT_ONCE):
        CPU.map(_TALLIES[x.dtype], (flat[start : start + _MOST_AT_ONCE], lowest, table, fits), ())
        if not fits:
            return None
    (seen,) = table.nonzero()
    return (seen + lowest).astype(F64), table[seen].astype(F64)


def tallied(operands: Operands) -> Operands:
    """The same likelihood under one law, over the histogram if there is one."""
    if operands.backend is CPU and operands.weights is None and (tally := histogram(operands.x)):
        return operands._replace(values=tally, shape=tally[0].shape)
    return operands
