"""A Python transform on its way into compiled code, as an argument or as a global."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.imputils import lower_constant
from numba.core.pythonapi import _UnboxContext
from numba.extending import NativeValue, typeof_impl, unbox

from numbadist._in_kernel.transforms.structures import Order
from numbadist._in_kernel.transforms.value import (
    ElementwiseType,
    Layout,
    PiecewiseType,
    TransformType,
    VectorType,
)
from numbadist._in_kernel.transforms.vectors import VECTOR_MAPS
from numbadist._in_kernel.value import emit_constant, unbox_through
from numbadist._wrappers.structure import Untraceable, structure_of
from numbadist.transforms import (
    AffineTransform,
    CatTransform,
    IndependentTransform,
    StackTransform,
    Transform,
)
from numbadist.transforms._base import _InverseTransform

Params = tuple[float | np.ndarray, ...]


# A passed transform is read at every call, and making a type takes far longer than finding it.
_elementwise_type: Callable[..., TransformType] = functools.cache(ElementwiseType)
_vector_type: Callable[..., TransformType] = functools.cache(VectorType)
_piecewise_type: Callable[..., TransformType] = functools.cache(PiecewiseType)


@functools.cache
def _widened(kind: TransformType, axes: int) -> TransformType:
    return kind.widened(axes)


@functools.cache
def _inverse(kind: TransformType) -> tuple[TransformType, Order]:
    return kind.inverse()


def _read(t: Transform) -> tuple[TransformType, Params]:
    if t._cache_size:
        raise TypingError(f"compiled code cannot keep this {t._name}'s cache: pass with_cache(0)")
    if type(t) in VECTOR_MAPS:
        return _vector_type(type(t)), ()
    if type(t) is _InverseTransform:
        kind, params = _read(t.inv)
        kind, order = _inverse(kind)
        return kind, tuple(params[i] for i in order)
    if type(t) is IndependentTransform:
        kind, params = _read(t.base_transform)
        return _widened(kind, t.reinterpreted_batch_ndims), params
    if type(t) is AffineTransform and t.event_dim:
        return _read(IndependentTransform(AffineTransform(t.loc, t.scale), t.event_dim))
    if type(t) is CatTransform or type(t) is StackTransform:
        parts, groups = zip(*map(_read, t.transforms), strict=True)
        lengths = tuple(map(tuple, t._lengths)) if type(t) is CatTransform else ()
        layout = Layout(t.dim, lengths, (t.domain.event_dim, t.codomain.event_dim))
        return _piecewise_type(parts, layout), sum(groups, ())
    try:
        structure, values = structure_of(t)
    except Untraceable as error:
        raise TypingError(f"compiled code cannot take {error}") from None
    if not all(isinstance(value, float | np.ndarray) for value in values):
        raise TypingError(f"compiled code takes a {t._name} only with NumPy arrays or numbers")
    params = tuple(v if type(v) is float else np.ascontiguousarray(v, float) for v in values)
    return _elementwise_type(structure, tuple(map(_param_type, params))), params


def _param_type(value: float | np.ndarray) -> types.Type:
    if isinstance(value, float):
        return types.float64
    return types.Array(types.float64, value.ndim, "C", readonly=True)


def _python_params(t: Transform) -> Params:
    return _read(t)[1]


@typeof_impl.register(Transform)
def type_of(t: Transform, context: object = None) -> TransformType:
    return _read(t)[0]


def _unbox(kind: TransformType, obj: Value, c: _UnboxContext) -> NativeValue:
    return unbox_through(_python_params, kind.params, kind, obj, c, lambda params: params)


def _freeze(context: BaseContext, builder: IRBuilder, kind: TransformType, t: Transform) -> Value:
    return emit_constant(context, builder, kind.params, _python_params(t))


for _kind in (ElementwiseType, VectorType, PiecewiseType):
    unbox(_kind)(_unbox)
    lower_constant(_kind)(_freeze)
