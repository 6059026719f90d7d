"""Scalar functions of numbers and rows, which Python calls on arrays as it would a gufunc."""

from __future__ import annotations

import dataclasses
import functools
import typing
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numba import types

from numbadist._cached import cached_property
from numbadist._compiler.jit import Known, scalar, scalar_named
from numbadist._compiler.lanes import WIDTH
from numbadist._compiler.lanes.rows import WINDOW_BYTES
from numbadist._core.arrays import broadcast
from numbadist._core.domains import F32, F64, I64
from numbadist._engine.backend import NO_CALL, Array, Backend, Operand, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_of
from numbadist._engine.operation import Noise, Numbers, Operation, Slot
from numbadist._math.primitives import NAN
from numbadist._rng.layout import Call
from numbadist._rng.xoroshiro import Stream

Row = Annotated[Any, Slot(F64, True)]
Singles = Annotated[Any, Slot(F32, True)]
Counts = Annotated[Any, Slot(I64, True)]
Words = Annotated[Any, Slot(np.dtype(np.uint64), True)]

LONGEST_SCAN = WINDOW_BYTES // F64.itemsize
"""A `Scan` passes quickly, and as often as it likes, over rows of up to this many floats."""
_SCALARS = float, int, np.generic
_NUMBERS = {float: Slot(F64), int: Slot(I64)}


class Kernel:
    """A function whose arguments are annotated `float`, `int`, `Row`, or another kind of row.

    It returns a float or a tuple of floats, and may write to its rows. Compiled code calls it as it
    would any scalar function. Python gives it arrays, whose other axes broadcast. If its first
    argument is named `stream`, each element gets a random stream of its own. `fallback` takes over
    where it returns NaN.
    """

    def __init__(self, function: Callable[..., Any], fallback: Any = None) -> None:
        self._function, self._otherwise = function, fallback
        self._scalar: Any = scalar(function)

    @property
    def _numba_type_(self) -> types.Function:
        return self._scalar._numba_type_

    @cached_property
    def operation(self) -> Operation:
        hints = typing.get_type_hints(self._function, include_extras=True)
        results, draws = typing.get_args(hints.pop("return")), bool(hints.pop("stream", None))
        slots = tuple(_NUMBERS.get(hint) or hint.__metadata__[0] for hint in hints.values())
        name = f"{self._function.__module__}.{self._function.__qualname__}"
        function, fallback, named = self._scalar, self._otherwise, scalar_named(name)

        @named
        def several(noise: Noise, inputs: Known) -> Numbers:
            return function(*inputs)

        @named
        def one(noise: Noise, inputs: Known) -> Numbers:
            return (function(*inputs),)

        @named
        def careful(stream: Stream, noise: Noise, inputs: Known) -> Numbers:
            return (fallback(*inputs),)

        @named
        def unsettled(noise: Noise, inputs: Known) -> Numbers:
            return (NAN,)

        @named
        def drawn(stream: Stream, noise: Noise, inputs: Known) -> Numbers:
            return (function(*((stream,) + inputs)),)

        if draws:  # only the second pass has a stream
            return Operation(name, (slots,), (F64,), unsettled, drawn)
        first, second = several if results else one, fallback and careful
        return Operation(name, (slots,), (F64,) * (len(results) or 1), first, second)

    @cached_property
    def _row_strides(self) -> tuple[int, ...]:
        """For each input, the size of an entry if it is a row, and otherwise 0."""
        return tuple([slot.row * slot.dtype.itemsize for slot in self.operation.inputs])

    def _read(self, operands: tuple[Any, ...]) -> tuple[tuple[Any, ...], Shape, Backend]:
        inputs: list[Any] = []
        shape: Shape = ()
        for operand, stride in zip(operands, self._row_strides, strict=False):
            if not isinstance(operand, _SCALARS):
                own, array = operand.shape[:-1] if stride else operand.shape, operand
                if own != shape:
                    shape = broadcast(shape, own, self.operation.name) if shape else own
                if stride and operand.strides[-1] != stride:
                    operand = operand.copy(order="C")
            elif isinstance(operand, np.generic):
                operand = operand.item()
            inputs.append(operand)
        return tuple(inputs), shape, backend_of(array)

    def __call__(self, *operands: Operand, out: Any = None, call: Call = NO_CALL) -> Any:
        inputs, shape, backend = self._read(operands)
        if out is not None:
            self._map(backend, inputs, out if type(out) is tuple else (out,), call)
            return out
        results = tuple([backend.empty(shape, F64) for _ in self.operation.outputs])
        self._map(backend, inputs, results, call)
        return results if len(results) > 1 else results[0]

    def _map(
        self, backend: Backend, inputs: tuple[Any, ...], results: tuple[Array, ...], call: Call
    ) -> None:
        backend.map(self.operation, inputs + results, results[0].shape, call)

    def rows(self, length: int, *operands: Operand) -> Array:
        """Call with new rows of the given length as the last argument, and return those."""
        inputs, shape, backend = self._read(operands)
        rows = backend.empty((*shape, length), self.operation.groups[0][-1].dtype)
        self._map(backend, (*inputs, rows), (backend.empty(shape, F64),), NO_CALL)
        return rows

    def total(self, target: Shape, *operands: Operand) -> Array:
        """The results, summed down to the shape `target` without being stored."""
        inputs, shape, backend = self._read(operands)
        shape = broadcast(shape, target, self.operation.name)
        return backend.sum(self.operation, inputs, shape, [target])[0]


class Scan(Kernel):
    """A kernel that loops over its rows, several events to a vector. No two rows may overlap.

    It is fastest if no branch depends on the rows' entries. An axis along which the rows repeat is
    walked first, so that a vector reads a law's parameters once for all its events.
    """

    def __init__(self, function: Callable[..., Any], fallback: Any = None) -> None:
        super().__init__(function, fallback)
        self._sharing: dict[tuple[bool, ...], Operation] = {}

    def _in_vectors(self, shared: tuple[bool, ...]) -> Operation:
        if shared not in self._sharing:
            plain, marks = self.operation, "".join("s" if own else "-" for own in shared)
            slots = [s._replace(shared=own) for s, own in zip(plain.inputs, shared, strict=True)]
            self._sharing[shared] = dataclasses.replace(
                plain, name=f"{plain.name}.{marks}", groups=(tuple(slots),), loops=True
            )
        return self._sharing[shared]

    def _map(
        self, backend: Backend, inputs: tuple[Any, ...], results: tuple[Array, ...], call: Call
    ) -> None:
        shape = results[0].shape
        if backend is not CPU or results[0].size < WIDTH:
            return backend.map(self.operation, inputs + results, shape, call)
        are_rows = [stride > 0 for stride in self._row_strides]
        rows = [x if is_row else None for x, is_row in zip(inputs, are_rows, strict=True)]
        axis, shared = _most_shared(rows, shape)
        if axis != -1:
            pairs = zip(inputs, are_rows, strict=True)
            inputs = tuple([_walked_first(x, axis, is_row) for x, is_row in pairs])
            results = tuple([result.swapaxes(axis, -1) for result in results])
        step = self._in_vectors(shared)
        return backend.map(step, inputs + results, results[0].shape, call)


def _most_shared(rows: list[Any], shape: Shape) -> tuple[int, tuple[bool, ...]]:
    """The axis, from the end, along which most entries repeat, and which of the rows do."""
    best, most, shared = -1, 0, (False,) * len(rows)
    for axis in range(-1, -len(shape) - 1, -1):
        if shape[axis] >= WIDTH:
            own = [x is not None and (x.ndim <= -axis or x.shape[axis - 1] == 1) for x in rows]
            entries = sum([x.shape[-1] for x, repeats in zip(rows, own, strict=True) if repeats])
            if entries > most:
                best, most, shared = axis, entries, tuple(own)
    return best, shared


def _walked_first(operand: Any, axis: int, is_row: bool) -> Any:
    if not isinstance(operand, np.ndarray):
        return operand
    padded = operand[(*[None] * (is_row - axis - operand.ndim), ...)]
    return padded.swapaxes(axis - is_row, -1 - is_row)


def kernel_with(fallback: Any) -> Callable[[Callable[..., Any]], Kernel]:
    return functools.partial(Kernel, fallback=fallback)


def scan_with(fallback: Any) -> Callable[[Callable[..., Any]], Scan]:
    return functools.partial(Scan, fallback=fallback)
