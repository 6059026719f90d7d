"""Scalar functions of numbers and rows, which Python calls on arrays as it would a gufunc."""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numba import types

from numbadist._cached import cached_property
from numbadist._compiler.jit import Known, scalar, scalar_named
from numbadist._core.arrays import broadcast
from numbadist._core.domains import F64, I64
from numbadist._engine.backend import NO_CALL, Array, Backend, Operand, Shape
from numbadist._engine.devices import backend_of
from numbadist._engine.operation import Noise, Numbers, Operation, Slot
from numbadist._math.primitives import NAN
from numbadist._rng.layout import Call
from numbadist._rng.xoroshiro import Stream

Row = Annotated[Any, Slot(F64, True)]
Counts = Annotated[Any, Slot(I64, True)]
Words = Annotated[Any, Slot(np.dtype(np.uint64), True)]

_NUMBERS = {float: Slot(F64), int: Slot(I64)}


class Kernel:
    """A function whose arguments are annotated `float`, `int`, `Row`, `Counts` or `Words`.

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

    def _read(self, operands: tuple[Any, ...]) -> tuple[tuple[Any, ...], Shape, Backend]:
        inputs, shape = [], ()
        for operand, slot in zip(operands, self.operation.inputs, strict=False):
            if isinstance(operand, np.generic):
                operand = operand.item()
            elif not isinstance(operand, float | int):
                own = operand.shape[:-1] if slot.row else operand.shape
                shape, array = broadcast(shape, own, self.operation.name), operand  # type: ignore[assignment]
                if slot.row and operand.strides[-1] != slot.dtype.itemsize:
                    operand = operand.copy(order="C")
            inputs.append(operand)
        return tuple(inputs), shape, backend_of(array)

    def __call__(self, *operands: Operand, out: Array | None = None, call: Call = NO_CALL) -> Any:
        inputs, shape, backend = self._read(operands)
        if out is not None:
            backend.map(self.operation, (*inputs, out), out.shape, call)
            return out
        results = tuple(backend.empty(shape, F64) for _ in self.operation.outputs)
        backend.map(self.operation, inputs + results, shape, call)
        return results if len(results) > 1 else results[0]

    def rows(self, length: int, *operands: Operand) -> Array:
        """Call with new rows of the given length as the last argument, and return those."""
        _, shape, backend = self._read(operands)
        rows = backend.empty((*shape, length), self.operation.inputs[-1].dtype)
        self(*operands, rows)
        return rows

    def total(self, target: Shape, *operands: Operand) -> Array:
        """The results, summed down to the shape `target` without being stored."""
        inputs, shape, backend = self._read(operands)
        shape = broadcast(shape, target, self.operation.name)
        return backend.sum(self.operation, inputs, shape, [target])[0]


def kernel_with(fallback: Any) -> Callable[[Callable[..., Any]], Kernel]:
    return functools.partial(Kernel, fallback=fallback)
