"""Calling a transform's class inside compiled code."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin
from numba.core.typing import Signature
from numba.core.typing.templates import infer_global
from numba.extending import models, register_model

import numbadist.transforms as transforms
from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._in_kernel.calls import REAL_TYPES, ClassType, emit_call, signature_of
from numbadist._in_kernel.transforms.formulas import validated
from numbadist._in_kernel.transforms.passing import type_of
from numbadist._in_kernel.transforms.structures import composed
from numbadist._in_kernel.transforms.value import ElementwiseType, TransformType
from numbadist._in_kernel.value import precision_of
from numbadist._registry import built_ins
from numbadist.transforms import ComposeTransform, Transform

_PARAMETERS: dict[type[Transform], tuple[str, ...]] = {
    transforms.AbsTransform: (),
    transforms.AffineTransform: ("loc", "scale"),
    transforms.ComposeTransform: ("parts",),
    transforms.CorrCholeskyTransform: (),
    transforms.ExpTransform: (),
    transforms.PowerTransform: ("exponent",),
    transforms.SigmoidTransform: (),
    transforms.SoftplusTransform: (),
    transforms.StickBreakingTransform: (),
    transforms.TanhTransform: (),
}


class TransformConstructorType(ClassType):
    def __init__(self, kind: type[Transform]) -> None:
        self.kind = kind
        super().__init__(f"numbadist.transforms.{kind.__name__}")

    def get_call_type(
        self, context: TypingContext, args: Sequence[types.Type], kwargs: dict[str, types.Type]
    ) -> Signature:
        name = self.kind.__name__
        if self.kind not in _PARAMETERS:
            raise TypingError(f"a {name} cannot be built in compiled code")
        order = signature_of(_PARAMETERS[self.kind])
        try:
            given = order.bind(*args, **kwargs).arguments
            if self.kind is ComposeTransform:
                result = _composition(given["parts"])
            else:
                build: Callable[..., Transform] = self.kind
                result = type_of(build(*(_example(*pair) for pair in given.items())))
        except TypeError as error:
            raise TypingError(f"{name}{order} in compiled code: {error}") from None
        return result(*given.values()).replace(pysig=order)


register_model(TransformConstructorType)(models.OpaqueModel)


def _example(name: str, kind: types.Type) -> float | np.floating:
    """A valid parameter that affects the precision as one of this type does."""
    if not isinstance(kind, REAL_TYPES):
        raise TypeError(f"{name} must be a real scalar, got {kind}")
    precision = precision_of([kind])
    return 1.0 if precision is None else precision.type(1)


def _composition(parts: types.Type) -> TransformType:
    """Numba gives a list of unlike items a type for each, as it does a tuple."""
    if not isinstance(parts, types.BaseTuple | types.LiteralList):
        raise TypeError(f"give the parts as a tuple, got {parts}")
    for part in parts.types:
        if not (isinstance(part, ElementwiseType) and part.is_scalar):
            raise TypeError(f"each part must be a transform of single numbers, got {part}")
    params = [kind for part in parts.types for kind in part.params]
    return ElementwiseType(composed([part.structure for part in parts.types]), params)


@lower_builtin(TransformConstructorType, types.VarArg(types.Any))
def _construct(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    kind = signature.return_type
    if not kind.params:
        return context.make_tuple(builder, kind.params, [])
    if kind.structure.kind is ComposeTransform:
        parts = enumerate(signature.args[0].types)
        places = [[i, j] for i, part in parts for j in range(len(part.params))]
        params = [builder.extract_value(args[0], place) for place in places]
        return context.make_tuple(builder, kind.params, params)
    pairs = zip(args, signature.args, strict=True)
    params = [context.cast(builder, arg, own, types.float64) for arg, own in pairs]
    packed = context.make_tuple(builder, kind.params, params)
    return emit_call(context, builder, validated(kind.structure), (kind.params,), [packed])


for _kind in built_ins(Transform).values():
    infer_global(_kind, TransformConstructorType(_kind))
