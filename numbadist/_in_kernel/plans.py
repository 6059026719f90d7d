"""From a quantity of a law and the values of one call to the loops that compute it."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from llvmlite.ir import Value
from numba import types

from numbadist._compiler.jit import calls_a_routine, scalar, scalar_named
from numbadist._core.constants import reads
from numbadist._core.domains import F64, I64
from numbadist._core.elements import element, shares_constants
from numbadist._core.elements.sequential import sampler
from numbadist._core.events.kernel import Row
from numbadist._core.law import Numbers, Parameterization
from numbadist._core.operations import operation, preparation
from numbadist._core.routes import route_of
from numbadist._engine.operation import Operation, Slot
from numbadist._in_kernel.batch import UnivariateType, fields_of, parameters_of
from numbadist._in_kernel.calls import Kinds, emit_call
from numbadist._in_kernel.loops import in_order, mapped, summed
from numbadist._in_kernel.methods import takes_exactly, working_precision
from numbadist._in_kernel.operands import Call, Lengths, Operand, whole_number
from numbadist._in_kernel.value import DistributionType
from numbadist._math.memory import record_at
from numbadist._rng.xoroshiro import STATE

_ROW_TYPE = types.float64[::1]


@scalar
def _row_size(row: Row) -> int:
    return row.size


@scalar
def _copy_row(row: Row, out: Row) -> None:
    for i in range(row.size):
        out[i] = row[i]


def _single_row(call: Call, kind: types.Type, row: Value) -> Operand:
    """A single law keeps its row as it was given, but a loop needs contiguous doubles."""
    if isinstance(kind, types.Array) and (kind.dtype, kind.layout) == (types.float64, "C"):
        return call.operand(kind, row).as_rows()
    emit = functools.partial(emit_call, call.context, call.builder)
    copy = call.empty(types.float64, (emit(_row_size, [kind], [row]),))
    emit(_copy_row, [kind, _ROW_TYPE], [row, call.view(_ROW_TYPE, copy, None)])
    return copy.as_rows()


@functools.cache
def _drawing(form: Parameterization, working: np.dtype) -> Operation:
    """Its value is the address of the stream from which each element draws in turn."""
    usual = operation(form, "draw", working, False, F64 if form.has_rows else None)
    draw, prepare = sampler(form, working), element(form, "draw", working).prepare
    name = f"{usual.name}.in_order"

    @scalar_named(name)
    def step(values: tuple[int], params: Numbers) -> Numbers:
        return draw(record_at(values[0], STATE, 0), params, prepare(params))

    return in_order(name, ((Slot(I64),), usual.groups[1]), usual.outputs, step)


class BoundLaw:
    """A law's parameters in one call. Nothing is allocated until the shapes have been checked."""

    def __init__(
        self,
        call: Call,
        kind: UnivariateType,
        d: Value,
        values: Sequence[Operand],
        precision: np.dtype,
    ) -> None:
        self.call, self.kind, self.form, self.precision = call, kind, kind.form, precision
        self._kept: list[Operand] = []
        if isinstance(kind, DistributionType):
            kept = [call.builder.extract_value(d, [1, i]) for i in range(len(kind.constants))]
            self._kept = [Operand(types.float64, constant) for constant in kept]
        what = "the parameters and x" if len(values) < 2 else "the parameters, x and the weights"
        if isinstance(kind, DistributionType) and kind.rows:
            self.shape = call.broadcast(values, what)
            rows = zip(kind.rows, fields_of(call.builder, kind, d), strict=True)
            self.params = [_single_row(call, *row) for row in rows]
        else:
            self.params = parameters_of(call, kind, d)
            self.shape = call.broadcast([*self.params, *values], what)

    def _constants(
        self, quantity: str, working: np.dtype, params: Sequence[Operand], shape: Lengths
    ) -> list[Operand] | None:
        """A quantity's constants, or None if its loop had better compute them itself.

        LLVM hoists those that depend on numbers alone, unless they take a loop of their own.
        """
        form, inner = self.form, element(self.form, quantity, working)
        if not inner.constants:
            return None
        if len(self._kept) == inner.constants and shares_constants(form, quantity):
            return self._kept
        pairs = zip(params, reads(form, quantity), strict=True)
        needed = [p if read or p.row is not None else whole_number(0) for p, read in pairs]
        may_repeat = len(shape) > 1 and any(p.shape for p in needed)
        if not (may_repeat or form.has_rows or calls_a_routine(inner.prepare)):
            return None
        step = preparation(form, quantity, working, F64 if form.has_rows else None)
        return mapped(self.call, step, needed, self.call.broadcast(needed, "the parameters"))

    def plan(
        self, quantity: str, values: Sequence[Operand], params: Sequence[Operand], shape: Lengths
    ) -> tuple[Operation, list[Operand]]:
        form, route = self.form, route_of(self.form, quantity)
        working = working_precision(form, quantity, self.precision)
        constants = self._constants(route.quantity, working, params, shape)
        exact = bool(values) and takes_exactly(form, quantity, values[0].entry)
        rows = F64 if form.has_rows else None
        step = operation(form, route.quantity, working, constants is not None, rows, exact)
        return step, [*values, *map(whole_number, route.choices), *params, *(constants or ())]

    def values(self, quantity: str, values: Sequence[Operand], entries: Kinds) -> list[Operand]:
        step, inputs = self.plan(quantity, values, self.params, self.shape)
        return mapped(self.call, step, inputs, self.shape, entries)

    def totals(
        self, quantity: str, values: Sequence[Operand], targets: Sequence[Lengths]
    ) -> list[Operand]:
        step, inputs = self.plan(quantity, values, self.params, self.shape)
        return summed(self.call, step, inputs, self.shape, targets)

    def draws(self, stream: Operand, entries: Kinds) -> list[Operand]:
        step = _drawing(self.form, working_precision(self.form, "draw", self.precision))
        return mapped(self.call, step, [stream, *self.params], self.shape, entries)
