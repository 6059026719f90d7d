"""Intrinsics over tuples of mixed types, which Numba cannot loop over cheaply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._engine.operation import NO_DRAW
from numbadist._interpreter.functions import interpreted_as
from numbadist._interpreter.numbers import Number, cast, number, select
from numbadist._math.primitives import join_complex


def _float_parts(builder: IRBuilder, values: Value, kinds: Any) -> Iterator[tuple[list[int], Any]]:
    """Each float in a tuple, both parts of a complex number included, with its path."""
    for i, kind in enumerate(kinds):
        if isinstance(kind, types.Float | types.Complex):
            for path in [[i]] if isinstance(kind, types.Float) else [[i, 0], [i, 1]]:
                yield path, builder.extract_value(values, path)


def _parts(value: Any) -> list[Number]:
    """The floats in one of the interpreter's values."""
    if not isinstance(value, Number) or not issubclass(value.kind, np.inexact):
        return []
    return [value] if issubclass(value.kind, np.floating) else [value.real, value.imag]


def _mapped(value: Any, change: Callable[[Number], Number]) -> Any:
    """One of the interpreter's values, with each float in it changed."""
    parts = list(map(change, _parts(value)))
    return join_complex.interpreted(*parts) if len(parts) == 2 else parts[0] if parts else value


def within(bounds: Sequence[tuple[float, float]]) -> Any:
    """The test that each float of a tuple lies in its own closed interval."""

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        inside = cgutils.true_bit
        for path, part in _float_parts(builder, args[0], signature.args[0]):
            for comparison, bound in zip((">=", "<="), bounds[path[0]], strict=True):
                holds = builder.fcmp_ordered(comparison, part, part.type(bound))
                inside = builder.and_(inside, holds)
        return inside

    def compute(values: tuple[Any, ...]) -> Number:
        inside = np.True_
        for value, (low, high) in zip(values, bounds, strict=False):
            for part in _parts(value):
                inside = inside & (part.data >= low) & (part.data <= high)
        return number(inside)

    @interpreted_as(compute)
    @intrinsic
    def test(typing_context: TypingContext, values: types.Type) -> Typed:
        return types.boolean(values), emit

    return test


def spread(dtypes: Sequence[np.dtype]) -> Any:
    """The function that repeats a float once for each dtype. An integer gets NO_DRAW."""
    results = types.Tuple([from_dtype(dtype) for dtype in dtypes])

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        values = context.make_tuple(
            builder, results, [context.get_constant_generic(builder, k, NO_DRAW) for k in results]
        )
        for path, part in list(_float_parts(builder, values, results)):
            kind = getattr(results[path[0]], "underlying_float", results[path[0]])
            part = context.cast(builder, args[0], signature.args[0], kind)
            values = builder.insert_value(values, part, path)
        return values

    def compute(value: Number) -> tuple[Number, ...]:
        blanks = [cast(NO_DRAW, dtype.type) for dtype in dtypes]
        return tuple([_mapped(blank, lambda part: cast(value, part.kind)) for blank in blanks])

    @interpreted_as(compute)
    @intrinsic
    def repeat(typing_context: TypingContext, value: types.Type) -> Typed:
        return results(value), emit

    return repeat


def _is_zero(builder: IRBuilder, x: Value) -> Value:
    return builder.fcmp_ordered("==", x, x.type(0))


def _has_no_weight(builder: IRBuilder, entry: Value, weight: Value) -> Value:
    return _is_zero(builder, weight)


def _has_a_zero_factor(builder: IRBuilder, entry: Value, weight: Value) -> Value:
    either = builder.or_(_is_zero(builder, entry), _is_zero(builder, weight))
    return builder.and_(either, builder.fcmp_ordered("ord", entry, weight))


def _product(emit_vanishes: Callable[..., Value], vanishes: Callable[..., Number]) -> Any:
    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        (result, weight), zero = args, args[1].type(0)
        for path, part in _float_parts(builder, args[0], signature.args[0]):
            product = builder.fmul(part, weight)
            product = builder.select(emit_vanishes(builder, part, weight), zero, product)
            result = builder.insert_value(result, product, path)
        return result

    def compute(values: tuple[Any, ...], weight: Number) -> tuple[Any, ...]:
        def product(part: Number) -> Number:
            return select(vanishes(part, weight), cast(0, part.kind), part * weight)

        return tuple([_mapped(value, product) for value in values])

    @interpreted_as(compute)
    @intrinsic
    def multiply(typing_context: TypingContext, values: types.Type, weight: types.Type) -> Typed:
        return values(values, weight), emit

    return multiply


weigh = _product(_has_no_weight, lambda entry, weight: weight == 0)
"""Multiply each entry by a weight. A weight of 0 drops the entry, even a NaN."""
scaled = _product(_has_a_zero_factor, lambda a, b: ((a == 0) | (b == 0)) & (a == a) & (b == b))
"""Multiply each entry by a factor, where 0·inf is 0 and a NaN stays."""


def in_double(kind: types.Type) -> types.Type:
    if isinstance(kind, types.BaseTuple):
        return types.Tuple([in_double(part) for part in kind])
    return types.float64 if isinstance(kind, types.Float) else kind


def _emit_cast(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    return context.cast(builder, args[0], signature.args[0], signature.return_type)


def _doubled(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_doubled, value))
    return cast(value, np.float64) if len(_parts(value)) == 1 else value


def _rounded_like(value: Any, model: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_rounded_like, value, model))
    return cast(value, number(model).kind)


@interpreted_as(_doubled)
@intrinsic
def doubled(typing_context: TypingContext, values: types.Type) -> Typed:
    """A tuple, perhaps of tuples, with each float in double precision."""
    return in_double(values)(values), _emit_cast


@interpreted_as(_rounded_like)
@intrinsic
def rounded_like(typing_context: TypingContext, values: types.Type, model: types.Type) -> Typed:
    """A tuple with each entry in the type of the model's."""
    return model(values, model), _emit_cast
