"""A transform as Numba sees it: its type says how it is put together, and it holds the numbers."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.imputils import impl_ret_borrowed, lower_cast
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._core.arrays import wider
from numbadist._in_kernel.transforms import structures
from numbadist._in_kernel.transforms.structures import Order
from numbadist._wrappers.structure import Made, described
from numbadist.transforms import Transform


class TransformType(types.Type):
    """Its value is the flat tuple `params`, of float64 numbers or arrays."""

    title: str
    """What a message calls it."""
    params: types.BaseTuple
    event_dim: int
    """The number of last axes of x that share a log-Jacobian."""

    @property
    def precision(self) -> np.dtype | None:
        """None if its parameters take the precision of a value."""
        return None

    def inverse(self) -> tuple[TransformType, Order]:
        raise NotImplementedError

    def widened(self, axes: int) -> TransformType:
        """The same transform, with more axes in its event."""
        raise NotImplementedError


class ElementwiseType(TransformType):
    """One that is traced. Its `params` are in the order of `structure_of`."""

    def __init__(self, structure: Made, params: Sequence[types.Type], event_dim: int = 0) -> None:
        self._stored, self.title = structures.stored(structure), structures.title_of(structure)
        self.params, self.event_dim = types.Tuple(params), event_dim
        shapes = "".join(
            f", {kind.ndim}-D" if kind != types.float64 else ", 0-D" for kind in params
        )
        details = "" if self.is_scalar else f"[event_dim={event_dim}{shapes}]"
        super().__init__(described(structure) + details)

    @property
    def structure(self) -> Made:
        return structures.restored(self._stored)

    @property
    def precision(self) -> np.dtype | None:
        return structures.precision_within(self.structure)

    @property
    def is_scalar(self) -> bool:
        """Whether it maps one number to one number."""
        return not self.event_dim and all(kind == types.float64 for kind in self.params)

    def inverse(self) -> tuple[TransformType, Order]:
        structure, order = structures.inverted(self.structure)
        return ElementwiseType(structure, [self.params[i] for i in order], self.event_dim), order

    def widened(self, axes: int) -> TransformType:
        return ElementwiseType(self.structure, list(self.params), self.event_dim + axes)

    def unify(self, context: TypingContext, other: types.Type) -> ElementwiseType | None:
        """Two that meet after an `if` may have been built from integers and from floats."""
        alike = isinstance(other, ElementwiseType) and other.event_dim == self.event_dim
        if not (alike and other.params == self.params):
            return None
        both = structures.unified(self.structure, other.structure)
        return both and ElementwiseType(both, list(self.params), self.event_dim)


@lower_cast(ElementwiseType, ElementwiseType)
def _cast(
    context: BaseContext, builder: IRBuilder, source: types.Type, target: types.Type, t: Value
) -> Value:
    return t


class VectorType(TransformType):
    """One of whole vectors, which has loops of its own and no parameters, or its inverse."""

    def __init__(self, kind: type[Transform], inverted: bool = False, extra: int = 0) -> None:
        self.kind, self.inverted, self.extra = kind, inverted, extra
        self.title = kind.__name__ + ".inv" * inverted
        self.params = types.Tuple(())
        self.event_dim = (kind.codomain if inverted else kind.domain).event_dim + extra
        super().__init__(f"{self.title}[event_dim={self.event_dim}]")

    def inverse(self) -> tuple[TransformType, Order]:
        return VectorType(self.kind, not self.inverted, self.extra), ()

    def widened(self, axes: int) -> TransformType:
        return VectorType(self.kind, self.inverted, self.extra + axes)


class Layout(NamedTuple):
    """Each pair is for x, and then for y. A stack has no `lengths`."""

    dim: int
    lengths: tuple[tuple[int, ...], ...]
    event_dims: tuple[int, ...]


class PiecewiseType(TransformType):
    """A CatTransform or a StackTransform."""

    def __init__(self, parts: Sequence[TransformType], layout: Layout) -> None:
        self.parts, self.layout, self.event_dim = tuple(parts), layout, layout.event_dims[0]
        self.title = "CatTransform" if layout.lengths else "StackTransform"
        self.params = types.Tuple([kind for part in parts for kind in part.params])
        super().__init__(f"{self.title}({', '.join(map(str, parts))}, {layout})")

    @property
    def precision(self) -> np.dtype | None:
        return functools.reduce(wider, [part.precision for part in self.parts])

    def places(self, index: int) -> Order:
        """Those of one part's parameters."""
        start = sum(len(part.params) for part in self.parts[:index])
        return tuple(range(start, start + len(self.parts[index].params)))

    def inverse(self) -> tuple[TransformType, Order]:
        parts, orders = zip(*(part.inverse() for part in self.parts), strict=True)
        order = tuple(self.places(i)[j] for i, own in enumerate(orders) for j in own)
        dim, lengths, event_dims = self.layout
        return PiecewiseType(parts, Layout(dim, lengths[::-1], event_dims[::-1])), order

    def widened(self, axes: int) -> TransformType:
        event_dims = tuple(own + axes for own in self.layout.event_dims)
        return PiecewiseType(self.parts, self.layout._replace(event_dims=event_dims))


@register_model(ElementwiseType)
@register_model(VectorType)
@register_model(PiecewiseType)
def _model(manager: DataModelManager, kind: TransformType) -> models.DataModel:
    return manager[kind.params]


def emit_same(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    """The value as it is, under another type."""
    return impl_ret_borrowed(context, builder, signature.return_type, args[0])


@intrinsic
def transform_params(typing_context: TypingContext, t: TransformType) -> Typed:
    return t.params(t), emit_same


def emit_rearranged(
    context: BaseContext, builder: IRBuilder, kind: TransformType, order: Order, source: Value
) -> Value:
    params = [builder.extract_value(source, i) for i in order]
    packed = context.make_tuple(builder, kind.params, params)
    return impl_ret_borrowed(context, builder, kind, packed)


@functools.cache
def rearranged(kind: TransformType, order: Order) -> Intrinsic:
    """The function that makes a transform of this kind from some parameters of another."""

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        return emit_rearranged(context, builder, kind, order, args[0])

    @intrinsic
    def rearrange(typing_context: TypingContext, source: types.Type) -> Typed:
        return kind(source), emit

    return rearrange
