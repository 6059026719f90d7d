"""A univariate law with array parameters as Numba sees it: building one, and taking `d[i]`.

Its arrays are int64 or of double precision, whatever its own precision, so that any two batches
of one form and the same numbers of axes have a common type.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin, lower_cast, lower_constant
from numba.core.pythonapi import _UnboxContext
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, Domain, dtype_of
from numbadist._core.law import Parameterization
from numbadist._core.univariate import Univariate
from numbadist._in_kernel.calls import Kinds, require_cpu
from numbadist._in_kernel.loops import converted
from numbadist._in_kernel.operands import WORD, Call, Operand, axes_of
from numbadist._in_kernel.value import (
    DistributionType,
    LawType,
    emit_constant,
    emit_distribution,
    flattened,
    named_fields,
    require_compilable,
    unbox_through,
)
from numbadist._math.memory import emit_pointer


def _field_type(domain: Domain, axes: int) -> types.Type:
    entry = from_dtype(dtype_of(domain.kind, F64))
    return types.Array(entry, axes, "C" if domain.row else "A", readonly=True) if axes else entry


class BatchType(LawType):
    def __init__(
        self, form: Parameterization, axes: Sequence[int], precision: np.dtype | None
    ) -> None:
        self.axes = tuple(axes)
        """How many each parameter has."""
        self.batch_axes = _batch_axes(form, axes)
        self.params = types.Tuple(list(map(_field_type, form.domains, axes)))
        shapes = [f"{own}-D array" if own else "number" for own in axes]
        super().__init__(form, precision, named_fields(form, shapes))

    def unify(self, context: TypingContext, other: types.Type) -> BatchType | None:
        if not (self.is_like(other) and self.axes == other.axes):
            return None
        return BatchType(self.form, self.axes, self.common_precision(other))


@register_model(BatchType)
class _Model(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: BatchType) -> None:
        super().__init__(manager, kind, [("params", kind.params)])


@lower_cast(BatchType, BatchType)
def _widen(
    context: BaseContext, builder: IRBuilder, own: BatchType, wide: BatchType, d: Value
) -> Value:
    return d


UnivariateType = DistributionType | BatchType


def _batch_axes(form: Parameterization, axes: Sequence[int]) -> int:
    return max(
        (own - domain.row for own, domain in zip(axes, form.domains, strict=True)), default=0
    )


def univariate_type(
    form: Parameterization, kinds: Kinds, precision: np.dtype | None
) -> UnivariateType:
    """That of the law whose parameters are numbers or arrays of these types."""
    axes = [axes_of(kind) for kind in kinds]
    if _batch_axes(form, axes):
        return BatchType(form, axes, precision)
    return DistributionType(form, [kind for kind in kinds if axes_of(kind)], precision)


def _emit_law(
    context: BaseContext, builder: IRBuilder, kind: UnivariateType, params: Value
) -> Value:
    if isinstance(kind, DistributionType):
        return emit_distribution(context, builder, kind, params)
    return builder.insert_value(context.get_constant_null(kind), params, 0)


def emit_field(call: Call, field: types.Type, own: types.Type, value: Value) -> Value:
    """A new reference to a parameter in the type `field`. An array is copied only if need be."""
    context, builder = call.context, call.builder
    if not axes_of(field):
        return converted(call, call.operand(own, value), field).value
    if own.dtype != field.dtype or field.layout not in ("A", own.layout):
        return call.result(converted(call, call.operand(own, value), field.dtype))
    if context.enable_nrt:
        context.nrt.incref(builder, own, value)
    return value


def emit_univariate(
    context: BaseContext, builder: IRBuilder, kind: UnivariateType, kinds: Kinds, values: Values
) -> Value:
    """The law of `univariate_type`, from its parameters as they were given."""
    call = Call(context, builder, kind.family)
    if isinstance(kind, BatchType):
        call.broadcast(_operands(call, kind.form, kinds, values), "the parameters")
    fields = [emit_field(call, *each) for each in zip(kind.params, kinds, values, strict=True)]
    return _emit_law(context, builder, kind, context.make_tuple(builder, kind.params, fields))


def _operands(call: Call, form: Parameterization, kinds: Kinds, values: Values) -> list[Operand]:
    arrays = zip(map(call.operand, kinds, values), form.domains, strict=True)
    return [array.as_rows() if domain.row else array for array, domain in arrays]


def fields_of(builder: IRBuilder, kind: UnivariateType, d: Value) -> list[Value]:
    return [builder.extract_value(d, [0, i]) for i in range(len(kind.params))]


def parameters_of(call: Call, kind: UnivariateType, d: Value) -> list[Operand]:
    return _operands(call, kind.form, kind.params, fields_of(call.builder, kind, d))


# Laws from Python

_single_type, _batch_type = functools.cache(DistributionType), functools.cache(BatchType)


@typeof_impl.register(Univariate)
def type_of_law(d: Distribution, context: object) -> UnivariateType:
    require_compilable(d)
    form, params = (d._form, d._params) if isinstance(d, Univariate) else flattened(d)
    arrays = [p for p in params if getattr(p, "ndim", 0)]
    if not all(isinstance(array, np.ndarray) for array in arrays):
        raise TypingError(
            f"this {type(d).__name__} is on {d.device}: pass its arrays, and build it in the kernel"
        )
    if d.batch_shape:
        return _batch_type(form, tuple(map(np.ndim, params)), d._precision)
    return _single_type(form, tuple(map(typeof, arrays)), d._precision)


def _python_fields(d: Distribution) -> tuple[object, ...]:
    form, params = flattened(d)
    return tuple(
        np.asarray(p, dtype_of(domain.kind, F64), "C" if domain.row else "K")[()]
        for p, domain in zip(params, form.domains, strict=True)
    )


@unbox(BatchType)
def _unbox(kind: BatchType, obj: Value, c: _UnboxContext) -> NativeValue:
    emit = functools.partial(_emit_law, c.context, c.builder, kind)
    return unbox_through(_python_fields, kind.params, kind, obj, c, emit)


@lower_constant(BatchType)
def _freeze(context: BaseContext, builder: IRBuilder, kind: BatchType, d: Univariate) -> Value:
    params = emit_constant(context, builder, kind.params, _python_fields(d))
    return _emit_law(context, builder, kind, params)


# d[i]


def _positions(index: types.Type) -> Kinds:
    return list(index) if isinstance(index, types.BaseTuple) else [index]


@infer_global(operator.getitem)
class _Indexing(AbstractTemplate):
    def generic(self, args: Kinds, kwargs: dict[str, types.Type]) -> Signature | None:
        kind, index = args
        if not isinstance(kind, LawType):
            return None
        positions = _positions(index)
        if not isinstance(kind, BatchType) or len(positions) > kind.batch_axes:
            raise TypingError(f"{kind} has too few batch axes for the index {index}")
        if not all(isinstance(position, types.Integer) for position in positions):
            raise TypingError(f"{kind.family} in compiled code is indexed by integers, not {index}")
        require_cpu(self.context, f"A batch of {kind.family}s")
        left, form = kind.batch_axes - len(positions), kind.form
        kinds = [
            _field_type(domain, min(axes, left + domain.row))
            for axes, domain in zip(kind.axes, form.domains, strict=True)
        ]
        return univariate_type(form, kinds, kind.precision)(kind, index)


def _checked(call: Call, own: types.Integer, position: Value, length: Value) -> Value:
    builder = call.builder
    position = call.context.cast(builder, position, own, types.int64)
    if own.signed:
        from_end = builder.icmp_signed("<", position, WORD(0))
        position = builder.select(from_end, builder.add(position, length), position)
    outside = builder.icmp_unsigned(">=", position, length)
    call.raise_if(outside, IndexError, "the index is out of bounds for the batch")
    return position


@lower_builtin(operator.getitem, BatchType, types.Any)
def _index(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
    (kind, index), part = signature.args, signature.return_type
    call = Call(context, builder, kind.family)
    shape = call.broadcast(parameters_of(call, kind, args[0]), "the parameters")
    given = (
        cgutils.unpack_tuple(builder, args[1]) if isinstance(index, types.BaseTuple) else args[1:]
    )
    positions = list(map(functools.partial(_checked, call), _positions(index), given, shape))
    fields = []
    for own, field, value in zip(
        kind.params, part.params, fields_of(builder, kind, args[0]), strict=True
    ):
        if taken := axes_of(own) - axes_of(field):
            value, own = _entry(call, own, value, positions[-taken:], field)
        fields.append(emit_field(call, field, own, value))
    return _emit_law(context, builder, part, context.make_tuple(builder, part.params, fields))


def _entry(
    call: Call, own: types.Array, value: Value, positions: Values, field: types.Type
) -> tuple[Value, types.Type]:
    """`value[positions]` and its type, where an axis of length 1 is repeated."""
    context, builder, array = call.context, call.builder, call.operand(own, value)
    address, taken = array.value, len(positions)
    for position, length, stride in zip(positions, array.shape, array.strides, strict=False):
        step = builder.select(call.equals(length, 1), WORD(0), stride)
        address = builder.add(address, builder.mul(position, step))
    if not axes_of(field):
        return builder.load(emit_pointer(context, builder, address, own.dtype)), own.dtype
    rest = Operand(own.dtype, address, array.shape[taken:], array.strides[taken:])
    return call.view(field, rest, context.make_array(own)(context, builder, value).meminfo), field
