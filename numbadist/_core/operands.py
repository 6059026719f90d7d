"""The arguments of a density or a likelihood, read once for every kind of distribution."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from numbadist._core.arrays import as_array, broadcast, wider
from numbadist._core.domains import F64
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.cpu.backend import CPU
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


class Layout(NamedTuple):
    """What a distribution brings to the shape, the precision and the device of a result."""

    batch_shape: Shape
    event_shape: Shape
    kind: type
    precision: np.dtype | None
    backend: Backend


def read_operands(
    what: str, layout: Layout, x: object, weights: object = None, out: Array | None = None
) -> Operands:
    shape, event, kind, precision, backend = layout
    array, own = as_array(x, f"{what}: x", kind)
    batch = array.shape[: max(array.ndim - len(event), 0)]
    if batch + event != array.shape:
        raise ValueError(
            f"{what}: x must end in {event}, but its shape {array.shape} does not end in that"
        )
    shape = broadcast(shape, batch, f"{what}: {'the batch of x' if event else 'x'}")
    values, precision = [array], wider(precision, own)
    if weights is not None:
        array, own = as_array(weights, f"{what}: weights")
        shape, precision = broadcast(shape, array.shape, f"{what}: weights"), wider(precision, own)
        values.append(array)
    for array in values if out is None else [*values, out]:
        backend = backend_of(array) if backend is CPU else backend
    if backend is not CPU:
        values = list(map(backend.put, values))
    return Operands(tuple(values), shape, precision or F64, backend)


def require_on(backend: Backend, out: Array) -> None:
    if backend_of(out) is not backend:
        raise ValueError(f"out is on {backend_of(out).name}, but the work is on {backend.name}")
