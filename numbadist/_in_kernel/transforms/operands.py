"""Operands that are numbers or arrays, for loops over the flat index of a larger array."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic
from numba.np.arrayobj import load_item

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import allocating_named, routine, scalar
from numbadist._core.law import Function
from numbadist._engine.backend import Shape
from numbadist._in_kernel.calls import emit_call
from numbadist._math.primitives import where
from numbadist._tracing.graph import digest


def compiled(*facts: object) -> Callable[[Function], Function]:
    """For a closure that may allocate. Its symbol is named for all that its body depends on."""
    return allocating_named(f"transform_{digest(*map(str, facts))}")


def _leafwise(kind: types.Type, change: Callable[[types.Type], types.Type]) -> types.Type:
    return (
        types.Tuple(list(map(change, kind))) if isinstance(kind, types.BaseTuple) else change(kind)
    )


def _emit_leafwise(leaf: Callable[..., Value]) -> Callable[..., Value]:
    """Apply `leaf(context, builder, signature, args)` to the first argument, or to its entries."""

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        (kind, other), result = signature.args, signature.return_type
        if not isinstance(kind, types.BaseTuple):
            return leaf(context, builder, signature, args)
        entries = zip(result, kind, cgutils.unpack_tuple(builder, args[0], len(kind)), strict=True)
        found = [leaf(context, builder, r(k, other), [value, args[1]]) for r, k, value in entries]
        return context.make_tuple(builder, result, found)

    return emit


@routine
def _fill(array: np.ndarray, own: Shape, result: np.ndarray) -> None:
    for axis in range(result.ndim):
        if own[axis] != result.shape[axis] and own[axis] != 1:
            raise ValueError("a transform's operand does not broadcast to the shape of its value")
    for i in range(result.size):
        rest, place, stride = i, 0, 1
        for axis in range(result.ndim - 1, -1, -1):
            index, rest = rest % result.shape[axis], rest // result.shape[axis]
            if own[axis] != 1:
                place, stride = place + index * stride, stride * own[axis]
        result.flat[i] = array.flat[place]


@functools.cache
def _spreader(kind: types.Array, ndim: int) -> Function:
    ones, dtype = (1,) * (ndim - kind.ndim), kind.dtype

    @compiled(kind, ndim)
    def copied(array: np.ndarray, shape: Shape) -> np.ndarray:
        result = np.empty(shape, dtype)
        _fill(array, ones + array.shape, result)
        return result

    @compiled(kind, ndim)
    def kept_if_it_fits(array: np.ndarray, shape: Shape) -> np.ndarray:
        return array if array.shape == shape else copied(array, shape)

    return kept_if_it_fits if kind.layout == "C" and not ones else copied


@intrinsic
def spread(typing_context: TypingContext, value: types.Type, shape: types.Type) -> Typed:
    """An array broadcast to a shape, in C order. A number stays one, and a tuple stays a tuple."""

    def result(kind: types.Type) -> types.Type:
        if not isinstance(kind, types.Array):
            return kind
        return types.Array(kind.dtype, len(shape), "C", readonly=True, aligned=kind.aligned)

    def leaf(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        if not isinstance(kind := signature.args[0], types.Array):
            return args[0]
        return emit_call(context, builder, _spreader(kind, len(shape)), signature.args, args)

    return _leafwise(value, result)(value, shape), _emit_leafwise(leaf)


@intrinsic
def at(typing_context: TypingContext, value: types.Type, index: types.Type) -> Typed:
    """An entry of what `spread` gave, by its flat index, as a float64."""

    def leaf(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        kind, entry = signature.args[0], args[0]
        if isinstance(kind, types.Array):
            data = context.make_array(kind)(context, builder, entry).data
            kind, entry = kind.dtype, load_item(context, builder, kind, builder.gep(data, args[1:]))
        return context.cast(builder, entry, kind, types.float64)

    return _leafwise(value, lambda _: types.float64)(value, types.int64), _emit_leafwise(leaf)


@intrinsic
def size_of(typing_context: TypingContext, shape: types.Type) -> Typed:
    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        lengths = cgutils.unpack_tuple(builder, args[0], len(shape))
        return functools.reduce(builder.mul, lengths, context.get_constant(types.intp, 1))

    return types.intp(shape), emit


@intrinsic
def shape_of(typing_context: TypingContext, value: types.Type) -> Typed:
    is_array = isinstance(value, types.Array)
    result = types.Tuple([types.intp] * (value.ndim if is_array else 0))

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        if is_array:
            return context.make_array(value)(context, builder, args[0]).shape
        return context.make_tuple(builder, result, [])

    return result(value), emit


@scalar
def weighted(weight: float, term: float) -> float:
    """The product, in which a weight of 0 drops even an infinite term, or a NaN."""
    return where(weight == 0.0, 0.0, weight * term)
