"""The arguments of a density or a likelihood, as every kind of distribution is given them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.devices import backend_of


class Operands(NamedTuple):
    values: tuple[Array, ...]
    """x, and then the weights if there are any. They are on the device of the result."""
    shape: Shape
    """That of the result, which has no event axes."""
    precision: np.dtype
    backend: Backend

    @property
    def x(self) -> Array:
        return self.values[0]

    @property
    def weights(self) -> Array | None:
        return self.values[1] if len(self.values) > 1 else None


def require_on(backend: Backend, out: Array) -> None:
    if backend_of(out) is not backend:
        raise ValueError(f"out is on {backend_of(out).name}, but the work is on {backend.name}")
