"""Give elements the operand types that an engine needs."""

from __future__ import annotations

import functools

import numpy as np

from numbadist._compiler.jit import scalar_named
from numbadist._core.domains import F32, I64, dtype_of
from numbadist._core.elements import element
from numbadist._core.law import Parameterization
from numbadist._engine.operation import Noise, Numbers, Operation, Slot
from numbadist._rng.xoroshiro import Stream


def _param_slots(
    form: Parameterization, precision: np.dtype, rows: np.dtype | None
) -> tuple[Slot, ...]:
    return tuple(
        Slot(rows or precision, True) if domain.row else Slot(dtype_of(domain.kind, precision))
        for domain in form.domains
    )


@functools.cache
def operation(
    form: Parameterization,
    quantity: str,
    precision: np.dtype,
    prepared: bool,
    rows: np.dtype | None = None,
    integer_value: bool = False,
) -> Operation:
    """Its inputs are the values, the parameters and, if `prepared`, the constants.

    `rows` is the dtype of the parameters that are rows, which are read where they lie.
    """
    inner = element(form, quantity, precision)
    name = f"{form.name}.{quantity}.{precision}.{prepared}.{rows}.{integer_value}"
    own = F32 if inner.single else precision
    values = tuple(Slot(dtype_of(kind, own)) for kind in inner.values)
    if integer_value:
        values = (Slot(I64), *values[1:])
    groups = values, _param_slots(form, precision, rows)
    outputs = tuple(dtype_of(kind, own) for kind in inner.outputs)
    quick, careful, prepare = inner.first, inner.second, inner.prepare
    turn = None if form.has_rows else inner.attempt
    loops = form.has_rows or turn is not None
    if prepared or not inner.constants:
        constants = (Slot(own),) * inner.constants
        passes = quick, careful, inner.noise, turn
        return Operation(name, (*groups, constants), outputs, *passes, loops=loops)

    # Where the parameters are numbers, the compiler hoists `prepare` out of the loop.
    @scalar_named(f"{name}.inline")
    def first(noise: Noise, values: Numbers, params: Numbers) -> Numbers:
        return quick(noise, values, params, prepare(params))

    @scalar_named(f"{name}.inline")
    def second(stream: Stream, noise: Noise, values: Numbers, params: Numbers) -> Numbers:
        return careful(stream, noise, values, params, prepare(params))  # type: ignore[misc]

    @scalar_named(f"{name}.inline")
    def attempt(
        stream: Stream, number: int, noise: Noise, values: Numbers, params: Numbers
    ) -> tuple[Numbers, bool]:
        return turn(stream, number, noise, values, params, prepare(params))  # type: ignore[misc]

    passes = first, careful and second, inner.noise, turn and attempt
    return Operation(name, groups, outputs, *passes, loops=turn is not None)


@functools.cache
def preparation(
    form: Parameterization, quantity: str, precision: np.dtype, rows: np.dtype | None
) -> Operation:
    """From the parameters to the constants of a quantity."""
    inner = element(form, quantity, precision)
    name = f"{form.name}.{quantity}.{precision}.constants.{rows}"
    prepare = inner.prepare

    @scalar_named(name)
    def first(noise: Noise, params: Numbers) -> Numbers:
        return prepare(params)

    inputs = _param_slots(form, precision, rows)
    outputs = (F32 if inner.single else precision,) * inner.constants
    return Operation(name, (inputs,), outputs, first, loops=form.has_rows)
