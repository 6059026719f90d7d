"""The `indices` by which a caller picks some coordinates of a vector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

import numpy as np

Indices: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | np.ndarray


def picked_coordinates(indices: Indices, size: int, owner: str) -> tuple[list[int], bool]:
    """Their places from 0, and whether they were given as one bare integer."""
    array = np.asarray(indices)
    if array.ndim > 1 or (array.size and array.dtype.kind not in "iu"):
        raise TypeError(f"{owner}: indices must be an integer or a list of them, got {indices!r}")
    given = array.ravel().tolist()
    if not all(-size <= i < size for i in given):
        raise IndexError(f"{owner}: indices must be from {-size} to {size - 1}, got {indices!r}")
    places = [i % size for i in given]
    if not places or len(set(places)) < len(places):
        raise ValueError(f"{owner}: indices must be one or more, and distinct, got {indices!r}")
    return places, array.ndim == 0
