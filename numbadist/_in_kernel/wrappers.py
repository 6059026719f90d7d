"""Wrappers in compiled code. Each is one law, whose parameters are all those within it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin
from numba.core.typing import Signature
from numba.extending import models, register_model, typeof_impl

from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._compiler.jit import scalar
from numbadist._core.arrays import wider
from numbadist._core.univariate import Univariate
from numbadist._in_kernel.batch import (
    BatchType,
    UnivariateType,
    emit_univariate,
    fields_of,
    type_of_law,
    univariate_type,
)
from numbadist._in_kernel.calls import (
    REAL_TYPES,
    ClassType,
    Kinds,
    bind_parameters,
    emit_call,
    require_cpu,
)
from numbadist._in_kernel.transforms.value import ElementwiseType
from numbadist._in_kernel.value import DistributionType, precision_of
from numbadist._math.primitives import NAN
from numbadist._wrappers import structure as parts
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.composed_law import ComposedLaw, form_of

Emit = Callable[[BaseContext, IRBuilder, Value], list[Value]]
_OPTIONS = "dtype", "device", "rng", "validate_args"
_INSTEAD = {
    "GaussianCopula": "draw a MultivariateNormal, and take each marginal's icdf",
    "StudentTCopula": "call it from Python",
    "Independent": "take log_likelihood of the batch instead",
    "MixtureSameFamily": "build it outside, or build a Mixture of a tuple of laws",
}


class Part(NamedTuple):
    """An argument of a wrapper: its structure, its parameters' types, and how to get at those."""

    structure: parts.Structure
    kinds: Kinds
    precision: np.dtype | None
    emit: Emit


def law_part(kind: types.Type) -> Part:
    if not isinstance(kind, DistributionType | BatchType):
        raise TypeError(f"a univariate law is needed, got {kind}")
    form = kind.form
    if form.has_rows or form.law.kind is complex:
        raise TypeError(f"it cannot wrap a {kind.family}")
    if isinstance(form.law, ComposedLaw):
        structure: parts.Structure = form.law.structure
    else:
        structure = parts.Family(Univariate, form, None, ((),) * len(form.names))

    def emit(context: BaseContext, builder: IRBuilder, d: Value) -> list[Value]:
        return fields_of(builder, kind, d)

    return Part(structure, list(kind.params), kind.precision, emit)


def _transform_part(kind: types.Type) -> Part:
    if not isinstance(kind, ElementwiseType) or kind.event_dim:
        raise TypeError(f"a transform of single numbers is needed, got {kind}")

    def emit(context: BaseContext, builder: IRBuilder, t: Value) -> list[Value]:
        return [builder.extract_value(t, i) for i in range(len(kind.params))]

    return Part(kind.structure, list(kind.params), kind.precision, emit)


def _number_part(kind: types.Type) -> Part:
    if kind == types.none:
        return Part(parts.Setting(None), [], None, lambda *_: [])
    if not isinstance(getattr(kind, "dtype", kind), REAL_TYPES) or isinstance(
        kind, types.BaseTuple
    ):
        raise TypeError(f"a real number or an array of them is needed, got {kind}")
    return Part(parts.Number(), [kind], precision_of([kind]), lambda context, builder, x: [x])


def _several(kind: types.Type, read: Callable[[types.Type], Part]) -> Part:
    """Numba gives a list of unlike items a type for each, as it does a tuple."""
    if not isinstance(kind, types.BaseTuple | types.LiteralList):
        raise TypeError(f"a tuple is needed, got {kind}")
    items = [read(types.unliteral(item)) for item in kind.types]

    def emit(context: BaseContext, builder: IRBuilder, group: Value) -> list[Value]:
        found = (
            item.emit(context, builder, builder.extract_value(group, i))
            for i, item in enumerate(items)
        )
        return [value for values in found for value in values]

    precision = functools.reduce(wider, [item.precision for item in items], None)
    structure = parts.Sequence(tuple(item.structure for item in items))
    return Part(structure, [own for item in items for own in item.kinds], precision, emit)


@scalar
def _weight(row: np.ndarray, index: int, count: int) -> float:
    """A GPU cannot raise, so a row of the wrong length makes the law invalid."""
    return np.float64(row[index]) if row.size == count else NAN


def _weights_part(kind: types.Type, count: int) -> Part:
    structure = parts.Number(None, (count,))
    if isinstance(kind, types.Array) and kind.ndim == 1 and isinstance(kind.dtype, REAL_TYPES):

        def emit(context: BaseContext, builder: IRBuilder, row: Value) -> list[Value]:
            kinds = kind, types.int64, types.int64
            whole = functools.partial(context.get_constant, types.int64)
            return [
                emit_call(context, builder, _weight, kinds, [row, whole(k), whole(count)])
                for k in range(count)
            ]

        return Part(structure, [types.float64] * count, precision_of([kind]), emit)
    if not (isinstance(kind, types.BaseTuple) and len(kind) == count):
        raise TypeError(
            f"the weights must be a 1-D array, or a tuple of {count} numbers, got {kind}"
        )
    return _several(kind, _number_part)._replace(structure=structure)


def _parts_of(wrapper: type[Wrapper], given: dict[str, types.Type]) -> dict[str, Part]:
    found = {}
    for name, kind in given.items():
        if name == "components":
            found[name] = _several(kind, law_part)
        elif name in wrapper._LAWS:
            found[name] = law_part(kind)
        elif name == "transforms" and isinstance(kind, ElementwiseType):
            one = _transform_part(kind)
            found[name] = one._replace(structure=parts.Sequence((one.structure,)))
        elif name == "transforms":
            found[name] = _several(kind, _transform_part)
        elif name in ("weights", "logits") and kind != types.none:
            found[name] = _weights_part(kind, len(given["components"].types))
        else:
            found[name] = _number_part(kind)
    if given.get("weights") == given.get("logits") == types.none:
        count = len(given["components"].types)

        def ones(context: BaseContext, builder: IRBuilder, _: Value) -> list[Value]:
            return [context.get_constant(types.float64, 1.0)] * count

        found["weights"] = Part(parts.Number(None, (count,)), [types.float64] * count, None, ones)
    return found


def type_of_parts(
    context: TypingContext, structure: parts.Made, found: Sequence[Part]
) -> UnivariateType:
    try:
        form = form_of(structure)
    except (ValueError, NotImplementedError) as error:
        raise TypingError(f"{error}, in compiled code") from None
    precision = functools.reduce(wider, [part.precision for part in found], None)
    kind = univariate_type(form, [own for part in found for own in part.kinds], precision)
    if isinstance(kind, BatchType):
        require_cpu(context, f"A batch of {kind.family} laws")
    return kind


class WrapperConstructorType(ClassType):
    def __init__(self, wrapper: type[Wrapper]) -> None:
        self.wrapper = wrapper
        super().__init__(f"numbadist.{wrapper.__name__}")

    def get_call_type(
        self, context: TypingContext, args: Sequence[types.Type], kwargs: dict[str, types.Type]
    ) -> Signature:
        name, declared = self.wrapper.__name__, inspect.signature(self.wrapper)
        if name in _INSTEAD:
            raise TypingError(f"a {name} cannot be built in compiled code: {_INSTEAD[name]}")
        names = [key for key in declared.parameters if key not in _OPTIONS]
        try:
            bound, order = bind_parameters(declared, names, args, kwargs)
            given = {key: bound.get(key, types.none) for key in names}
            given = {
                k: v if isinstance(v, types.LiteralList) else types.unliteral(v)
                for k, v in given.items()
            }
            found = _parts_of(self.wrapper, given)
        except TypeError as error:
            raise TypingError(f"{name} in compiled code: {error}") from None
        structure = parts.Made(
            self.wrapper, tuple((key, part.structure) for key, part in found.items())
        )
        result = type_of_parts(context, structure, list(found.values()))
        return result(*given.values()).replace(pysig=order)


register_model(WrapperConstructorType)(models.OpaqueModel)


@lower_builtin(WrapperConstructorType, types.VarArg(types.Any))
def _construct(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    kind = signature.return_type
    given = dict(zip(signature.pysig.parameters, signature.args, strict=True))
    found = _parts_of(kind.form.law.structure.kind, given).values()
    values = [
        v for part, arg in zip(found, args, strict=True) for v in part.emit(context, builder, arg)
    ]
    return emit_univariate(
        context, builder, kind, [own for part in found for own in part.kinds], values
    )


typeof_impl.register(Wrapper)(type_of_law)
