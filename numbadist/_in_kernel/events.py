"""A multivariate distribution as Numba sees it: a tuple of float64 arrays and numbers."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.imputils import lower_constant
from numba.core.typing import Signature
from numba.extending import (
    intrinsic,
    models,
    overload_attribute,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._core.arrays import wider
from numbadist._core.domains import F64
from numbadist._core.events.compiled import COMPILED, Compiled
from numbadist._core.events.distribution import Multivariate
from numbadist._in_kernel.methods import require_stream
from numbadist._in_kernel.value import precision_of, require_compilable, unbox_through
from numbadist._math.elementary import exp


def compiled_family(name: str) -> Compiled:
    if name not in COMPILED:
        offered = " and ".join(sorted(COMPILED))
        raise TypingError(f"compiled code has no {name}: its multivariate families are {offered}")
    return COMPILED[name]


class EventType(types.Type):
    def __init__(self, family: str, precision: np.dtype | None) -> None:
        self.family, self.precision, self.fields = family, precision, compiled_family(family).fields
        super().__init__(f"{family}({precision or 'weak'})")


@register_model(EventType)
def _model(manager: DataModelManager, kind: EventType) -> Any:
    return models.TupleModel(manager, kind.fields)


@intrinsic
def _fields(typing_context: TypingContext, d: types.Type) -> Typed:
    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        context.nrt.incref(builder, d, args[0])
        return args[0]

    return d.fields(d), emit


def emit_event(
    context: BaseContext, builder: IRBuilder, kind: EventType, name: str, given: Any
) -> Value:
    """`given` pairs each parameter with its type, and `name` is that of the last."""
    values, kinds = zip(*given, strict=True)
    build = COMPILED[kind.family].builders[name]
    function = context.typing_context.resolve_value_type(build)
    call = function.get_call_type(context.typing_context, kinds, {})
    cast = [context.cast(builder, *pair) for pair in zip(values, kinds, call.args, strict=True)]
    return context.get_function(function, call)(builder, cast)


_type_for = functools.cache(EventType)


@typeof_impl.register(Multivariate)
def _type_of(d: Multivariate, context: object) -> EventType:
    require_compilable(d)
    kind = _type_for(d._form.law.name, d._precision)
    if d.batch_shape or d.device != "cpu":
        raise TypingError(
            f"compiled code takes one {kind.family} on the CPU, but this has batch shape "
            f"{d.batch_shape} on {d.device}: pass the arrays, and build one for each element"
        )
    return kind


def _python_fields(d: Multivariate) -> tuple[Any, ...]:
    validity = 1.0 if d._validity is None else d._validity[0]
    names = COMPILED[d._form.law.name].names
    return tuple([getattr(d._law, name)[0] * validity for name in names])


@unbox(EventType)
def _unbox(kind: EventType, obj: Value, c: Any) -> Any:
    return unbox_through(_python_fields, kind.fields, kind, obj, c, lambda fields: fields)


@lower_constant(EventType)
def _freeze(context: BaseContext, builder: IRBuilder, kind: EventType, d: Multivariate) -> Value:
    return context.get_constant_generic(builder, kind.fields, _python_fields(d))


@overload_method(EventType, "sample")
def _sample(d, state):  # type: ignore[no-untyped-def]
    require_stream(f"{d.family}.sample in compiled code", (state,))
    draw, dtype = COMPILED[d.family].sample, d.precision or F64
    least, real = float(np.finfo(dtype).smallest_subnormal), dtype.type
    if dtype == F64:
        return lambda d, state: draw(state, least, *_fields(d))
    return lambda d, state: draw(state, least, *_fields(d)).astype(real)


def _density(d: EventType, x: Any, method: str) -> tuple[Any, Any]:
    if not (
        isinstance(x, types.Array)
        and x.ndim == 1
        and x.dtype in types.real_domain | types.integer_domain
    ):
        raise TypingError(f"{d.family}.{method} in compiled code takes a 1-D real array, got {x}")
    return COMPILED[d.family].log_prob, (wider(d.precision, precision_of([x])) or F64).type


@overload_method(EventType, "log_prob")
def _log_prob(d, x):  # type: ignore[no-untyped-def]
    log_prob, real = _density(d, x, "log_prob")
    return lambda d, x: real(log_prob(np.asarray(x, np.float64), *_fields(d)))


@overload_method(EventType, "prob")
def _prob(d, x):  # type: ignore[no-untyped-def]
    log_prob, real = _density(d, x, "prob")
    return lambda d, x: real(exp(log_prob(np.asarray(x, np.float64), *_fields(d))))


@overload_method(EventType, "entropy")
def _entropy(d):  # type: ignore[no-untyped-def]
    entropy, real = COMPILED[d.family].entropy, (d.precision or F64).type
    return lambda d: real(entropy(*_fields(d)))


def _array_attribute(name: str) -> None:
    @overload_attribute(EventType, name)
    def attribute(d):  # type: ignore[no-untyped-def]
        read, real = COMPILED[d.family].arrays.get(name), (d.precision or F64).type
        return read and (lambda d: read(*_fields(d)).astype(real))


def teach_array_attributes() -> None:
    for name in {name for family in COMPILED.values() for name in family.arrays}:
        _array_attribute(name)
