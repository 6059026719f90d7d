"""A multivariate distribution as Numba sees it: a tuple of float64 arrays and numbers."""

from __future__ import annotations

import functools

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.imputils import lower_cast, lower_constant
from numba.core.pythonapi import _UnboxContext
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

import numbadist._families.multivariate.compiled  # noqa: F401 (fills COMPILED)
from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._core.events.compiled import COMPILED, Compiled
from numbadist._core.events.distribution import Multivariate
from numbadist._core.law import Parameterization
from numbadist._engine.backend import Array
from numbadist._in_kernel.calls import Kinds, emit_call
from numbadist._in_kernel.value import LawType, emit_constant, require_compilable, unbox_through


def compiled_family(name: str) -> Compiled:
    if name not in COMPILED:
        offered = ", ".join(sorted(COMPILED))
        raise TypingError(f"compiled code has no {name}: its multivariate families are {offered}")
    return COMPILED[name]


class EventType(LawType):
    """All the forms of a family have the same fields. A `mixed` law may be of any of them."""

    def __init__(self, form: Parameterization, precision: np.dtype | None, mixed: bool = False):
        self.mixed = mixed
        self.fields = types.Tuple(list(compiled_family(form.law.name).fields.values()))
        super().__init__(form, precision, "any form" if mixed else ", ".join(form.names))

    def unify(self, context: TypingContext, other: types.Type) -> EventType | None:
        if not (isinstance(other, EventType) and other.law == self.law):
            return None
        mixed = self.mixed or other.mixed or self.names != other.names
        return EventType(self.forms[0] if mixed else self.form, self.common_precision(other), mixed)


@register_model(EventType)
def _model(manager: DataModelManager, kind: EventType) -> models.TupleModel:
    return models.TupleModel(manager, kind.fields)


@lower_cast(EventType, EventType)
def _widen(
    context: BaseContext, builder: IRBuilder, own: EventType, wide: EventType, d: Value
) -> Value:
    return d


def emit_event(
    context: BaseContext, builder: IRBuilder, kind: EventType, kinds: Kinds, values: Values
) -> Value:
    return emit_call(context, builder, COMPILED[kind.law].builders[kind.names[-1]], kinds, values)


_type_for = functools.cache(EventType)


@typeof_impl.register(Multivariate)
def _type_of(d: Multivariate, context: object) -> EventType:
    require_compilable(d)
    kind = _type_for(d._form, d._precision)
    if d.batch_shape or d.device != "cpu":
        raise TypingError(
            f"compiled code takes one {kind.family} on the CPU, but this has batch shape "
            f"{d.batch_shape} on {d.device}: pass the arrays, and build one for each element"
        )
    return kind


def _python_fields(d: Multivariate) -> tuple[object, ...]:
    validity = 1.0 if d._validity is None else d._validity[0]

    def unbatched(field: Array) -> object:
        if isinstance(field, tuple):
            return tuple(map(unbatched, field))
        return np.multiply(field[0], validity, order="C")

    return tuple([unbatched(getattr(d._law, name)) for name in COMPILED[d._form.law.name].fields])


@unbox(EventType)
def _unbox(kind: EventType, obj: Value, c: _UnboxContext) -> NativeValue:
    return unbox_through(_python_fields, kind.fields, kind, obj, c, lambda fields: fields)


@lower_constant(EventType)
def _freeze(context: BaseContext, builder: IRBuilder, kind: EventType, d: Multivariate) -> Value:
    return emit_constant(context, builder, kind.fields, _python_fields(d))
