"""A row of weights whose dtype is known only at run time, as after an `if` between two laws.

Converting either row would take an allocation, which a cast may not make and a GPU cannot.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.imputils import lower_builtin, lower_cast, lower_getattr
from numba.core.typing import Signature
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import models, register_model

from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._in_kernel.calls import Kinds


class MixedRow(types.Type):
    """It has a field for each dtype. All but one of them are empty."""

    def __init__(self, entries: set[types.Type]) -> None:
        self.entries = tuple(sorted(entries, key=str))
        self.fields = [types.Array(entry, 1, "A", readonly=True) for entry in self.entries]
        super().__init__(f"row({' or '.join(map(str, self.entries))})")


@register_model(MixedRow)
def _model(manager: DataModelManager, kind: MixedRow) -> models.TupleModel:
    return models.TupleModel(manager, types.Tuple(kind.fields))


def _fields(kind: types.Type) -> list[types.Array]:
    return kind.fields if isinstance(kind, MixedRow) else [kind]


def common_row(context: TypingContext, first: types.Type, second: types.Type) -> types.Type:
    entries = {field.dtype for row in (first, second) for field in _fields(row)}
    return context.unify_pairs(first, second) if len(entries) == 1 else MixedRow(entries)


@lower_cast(types.Array, MixedRow)
@lower_cast(MixedRow, MixedRow)
def _widen(
    context: BaseContext, builder: ir.IRBuilder, own: types.Type, wide: MixedRow, row: ir.Value
) -> ir.Value:
    result = context.get_constant_null(wide)
    parts = cgutils.unpack_tuple(builder, row) if isinstance(own, MixedRow) else [row]
    for kind, part in zip(_fields(own), parts, strict=True):
        result = builder.insert_value(result, part, wide.entries.index(kind.dtype))
    return result


def _arrays(
    context: BaseContext, builder: ir.IRBuilder, kind: MixedRow, row: ir.Value
) -> Iterator[tuple[types.Array, cgutils.Structure]]:
    for i, field in enumerate(kind.fields):
        yield field, context.make_array(field)(context, builder, builder.extract_value(row, i))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = MixedRow

    def resolve_size(self, kind: MixedRow) -> types.Type:
        return types.int64


@lower_getattr(MixedRow, "size")
def _size(context: BaseContext, builder: ir.IRBuilder, kind: MixedRow, row: ir.Value) -> ir.Value:
    sizes = [array.nitems for _, array in _arrays(context, builder, kind, row)]
    return functools.reduce(builder.add, sizes)


@infer_global(operator.getitem)
class _Entry(AbstractTemplate):
    def generic(self, args: Kinds, kwargs: dict[str, types.Type]) -> Signature | None:
        return types.float64(args[0], types.int64) if isinstance(args[0], MixedRow) else None


@lower_builtin(operator.getitem, MixedRow, types.Integer)
def _entry(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
) -> ir.Value:
    """The index must lie in the row."""
    kind, (row, i) = signature.args[0], args
    entry = cgutils.alloca_once(builder, ir.DoubleType(), zfill=True)
    for field, array in _arrays(context, builder, kind, row):
        with builder.if_then(cgutils.is_not_null(builder, array.nitems)):
            place = cgutils.get_item_pointer(context, builder, field, array, [i])
            own = context.unpack_value(builder, field.dtype, place)
            builder.store(context.cast(builder, own, field.dtype, types.float64), entry)
    return builder.load(entry)
