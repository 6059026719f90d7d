"""The numbers and arrays of one call in a user's function: their shapes, and new arrays."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from numbadist._math.memory import emit_pointer

WORD = ir.IntType(64)
Lengths = tuple[ir.Value, ...]
_MEMORY = types.MemInfoPointer(types.voidptr)
_SMALL = 1024


class Operand(NamedTuple):
    """A number, or an array of numbers, or an array of rows."""

    entry: types.Type
    value: ir.Value
    """The number, or the address of the first entry."""
    shape: Lengths = ()
    strides: Lengths = ()
    row: ir.Value | None = None
    """The length of a contiguous last axis, which `shape` leaves out."""
    memory: ir.Value | None = None
    """Numba's record of the allocation, if this call made it."""

    @property
    def is_number(self) -> bool:
        return not self.shape and self.row is None

    @property
    def dtype(self) -> np.dtype:
        """In memory a bool is a byte."""
        return as_dtype(types.uint8 if self.entry == types.boolean else self.entry)

    def as_rows(self) -> Operand:
        return self._replace(shape=self.shape[:-1], strides=self.strides[:-1], row=self.shape[-1])

    def with_last_axis(self) -> Operand:
        """As `x[..., None]`."""
        if not self.shape:
            return self
        return self._replace(shape=(*self.shape, WORD(1)), strides=(*self.strides, WORD(0)))


def whole_number(value: int) -> Operand:
    return Operand(types.int64, WORD(value))


def axes_of(kind: types.Type) -> int:
    return kind.ndim if isinstance(kind, types.Array) else 0


def result_type(entry: types.Type, axes: int) -> types.Type:
    return types.Array(entry, axes, "C") if axes else entry


class Call:
    """Emits the code of one call, and frees the arrays that it makes and does not return."""

    def __init__(self, context: BaseContext, builder: ir.IRBuilder, name: str) -> None:
        self.context, self.builder, self.name = context, builder, name
        self._temporaries: list[ir.Value] = []

    def raise_if(self, condition: ir.Value, error: type[Exception], message: str) -> None:
        with self.builder.if_then(condition, likely=False):
            self.context.call_conv.return_user_exc(
                self.builder, error, (f"{self.name}: {message}",)
            )

    def equals(self, length: ir.Value, other: ir.Value | int) -> ir.Value:
        other = WORD(other) if isinstance(other, int) else other
        return self.builder.icmp_signed("==", length, other)

    def size(self, shape: Lengths) -> ir.Value:
        return functools.reduce(self.builder.mul, shape, WORD(1))

    def operand(self, kind: types.Type, value: ir.Value) -> Operand:
        if not isinstance(kind, types.Array):
            return Operand(kind, value)
        array = self.context.make_array(kind)(self.context, self.builder, value)
        if not kind.ndim:
            return Operand(
                kind.dtype, self.context.unpack_value(self.builder, kind.dtype, array.data)
            )
        shape, strides = (
            tuple(cgutils.unpack_tuple(self.builder, part)) for part in (array.shape, array.strides)
        )
        return Operand(kind.dtype, self.builder.ptrtoint(array.data, WORD), shape, strides)

    def broadcast(self, operands: Iterable[Operand], what: str) -> Lengths:
        """Their common shape. `what` names them in the ValueError if they have none."""
        builder, clash = self.builder, cgutils.false_bit
        lengths: list[ir.Value] = []
        for operand in operands:
            for axis, own in enumerate(reversed(operand.shape)):
                if axis == len(lengths):
                    lengths.append(own)
                    continue
                lengths[axis] = builder.select(self.equals(lengths[axis], 1), own, lengths[axis])
                fits = builder.or_(self.equals(own, 1), self.equals(own, lengths[axis]))
                clash = builder.or_(clash, builder.not_(fits))
        self.raise_if(clash, ValueError, f"the shapes of {what} do not broadcast together")
        return tuple(reversed(lengths))

    def _spans(self, entry: types.Type, shape: Lengths) -> list[ir.Value]:
        """The bytes of a C array, and then its strides."""
        builder, overflows = self.builder, cgutils.false_bit
        spans = [WORD(as_dtype(entry).itemsize)]
        for length in reversed(shape):
            product = builder.smul_with_overflow(spans[0], length)
            spans.insert(0, builder.extract_value(product, 0))
            overflows = builder.or_(overflows, builder.extract_value(product, 1))
        self.raise_if(overflows, ValueError, "the result is too big")
        return spans

    def empties(self, layouts: Sequence[tuple[types.Type, Lengths]]) -> list[Operand]:
        """New C arrays. Small ones share an allocation, which costs more than filling them does."""
        builder, nrt = self.builder, self.context.nrt
        spans = [self._spans(*layout) for layout in layouts]
        if not spans:
            return []
        bits = functools.reduce(builder.or_, [own[0] for own in spans])
        share, offsets = builder.icmp_unsigned("<", bits, WORD(_SMALL)), [WORD(0)]
        for own in spans:
            offsets.append(
                builder.add(offsets[-1], builder.and_(builder.add(own[0], WORD(15)), WORD(-16)))
            )
        first = nrt.meminfo_alloc(builder, builder.select(share, offsets[-1], spans[0][0]))
        arrays: list[Operand] = []
        for (entry, shape), (size, *strides), offset in zip(layouts, spans, offsets, strict=False):
            memory = self._shared_or_new(share, first, size) if arrays else first
            self._temporaries.append(memory)
            start = builder.ptrtoint(nrt.meminfo_data(builder, memory), WORD)
            address = builder.add(start, builder.select(share, offset, WORD(0)))
            arrays.append(Operand(entry, address, shape, tuple(strides), memory=memory))
        return arrays

    def _shared_or_new(self, share: ir.Value, shared: ir.Value, size: ir.Value) -> ir.Value:
        builder, nrt = self.builder, self.context.nrt
        memory = cgutils.alloca_once_value(builder, shared)
        with builder.if_else(share) as (sharing, apart):
            with sharing:
                nrt.incref(builder, _MEMORY, shared)
            with apart:
                builder.store(nrt.meminfo_alloc(builder, size), memory)
        return builder.load(memory)

    def empty(self, entry: types.Type, shape: Lengths) -> Operand:
        return self.empties([(entry, shape)])[0]

    def reshaped(self, array: Operand, shape: Lengths) -> Operand:
        """A C array in another shape of the same size."""
        itemsize = WORD(array.dtype.itemsize)
        strides = tuple(self.size((itemsize, *shape[axis + 1 :])) for axis in range(len(shape)))
        return array._replace(shape=shape, strides=strides)

    def clear(self, array: Operand) -> None:
        """Fill a new array with zeros."""
        start = self.builder.inttoptr(array.value, cgutils.voidptr_t)
        cgutils.memset(self.builder, start, self.builder.mul(array.shape[0], array.strides[0]), 0)

    def view(self, kind: types.Array, array: Operand, memory: ir.Value | None) -> ir.Value:
        """An operand as Numba's own array, with no change to any count of references."""
        result = self.context.make_array(kind)(self.context, self.builder)
        data = emit_pointer(self.context, self.builder, array.value, kind.dtype)
        populate_array(result, data, array.shape, array.strides, array.dtype.itemsize, memory)
        return result._getvalue()

    def result(self, operand: Operand) -> ir.Value:
        """A number, or a new array, which passes to the caller."""
        if operand.is_number:
            return operand.value
        self._temporaries = [other for other in self._temporaries if other is not operand.memory]
        return self.view(result_type(operand.entry, len(operand.shape)), operand, operand.memory)

    def finish(self) -> None:
        for memory in self._temporaries:
            self.context.nrt.decref(self.builder, _MEMORY, memory)
