"""What wrappers have in common if their arguments have the same types, dtypes and shapes.

A model's inner loop builds the same composition again and again, with other numbers. Only the first
works out its shapes and its precision, is traced, and finds its kernels.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from numbadist._core.domains import F32, F64, I64

Outline: TypeAlias = object
"""A key of types, dtypes and shapes, or None for what has none."""
_MOST_PROTOTYPES = 1024
_BY_TYPE = {float, type(None), np.float64, np.float32}
PROTOTYPES: dict[Outline, Prototype] = {}


class Prototype:
    def __init__(self, attributes: dict[str, object], keeps_arguments: bool) -> None:
        self.attributes = attributes | {"_prototype": self}
        self.keeps_arguments = keeps_arguments
        """No argument is copied or converted."""
        self.compositions: dict[object, Any] = {}
        """By the wrapper's `_facts`."""
        self.calls: dict[object, Any] = {}
        """By composition."""


def outline_of(value: Any) -> Outline:
    """All that a wrapper's constructor reads of an argument but its values, if that is simple."""
    if (kind := type(value)) in _BY_TYPE:
        return kind
    if kind is int:
        return kind if -(2**53) <= value <= 2**53 else None
    if kind is np.ndarray:
        return (value.dtype, value.shape) if value.dtype in (F64, F32, I64) else None
    if kind is list or kind is tuple:
        parts = tuple(map(outline_of, value))
        return None if None in parts else parts
    return getattr(value, "_outline", None)


def remember(outline: Outline, prototype: Prototype) -> Prototype:
    if len(PROTOTYPES) >= _MOST_PROTOTYPES:  # the shapes of some programs never repeat
        PROTOTYPES.clear()
    return PROTOTYPES.setdefault(outline, prototype)
