"""Find masked arrays where NumPy's conversions would drop their masks in silence."""

from __future__ import annotations

from collections import deque

import numpy as np

_NESTS = list, tuple, deque
_MOST_AXES = 64  # NumPy refuses deeper nests, such as a list that holds itself


def holds_a_mask(value: object, depth: int = 0) -> bool:
    if not isinstance(value, _NESTS):
        return isinstance(value, np.ma.MaskedArray)
    if depth == _MOST_AXES:
        raise ValueError(f"a list is nested more than {_MOST_AXES} deep")
    if not any(issubclass(kind, (*_NESTS, np.ma.MaskedArray)) for kind in set(map(type, value))):
        return False
    return any(holds_a_mask(item, depth + 1) for item in value)


def refuse_masks(value: object, what: str) -> None:
    if holds_a_mask(value):
        verb = "holds" if isinstance(value, _NESTS) else "is"
        raise TypeError(f"{what} {verb} a masked array: fill it or compress it first")
