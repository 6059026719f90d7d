"""A distribution as Numba sees it: a struct of its parameters, passed by value."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeGuard, cast

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.imputils import lower_cast, lower_constant
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from numbadist._compiler.intrinsics import TypingContext
from numbadist._compiler.jit import is_cpu, libraries_of
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, F64, dtype_of
from numbadist._core.elements import element, shares_constants
from numbadist._core.elements.tuples import in_double
from numbadist._core.law import DEFINED_FORMS, Parameterization
from numbadist._core.overrides import cannot_honour
from numbadist._core.parametric import Parametric
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import wrap_to_int64
from numbadist._in_kernel.mixed_rows import common_row
from numbadist._in_kernel.running_sums import SUMS_TYPE, emit_sums, has_sums, surveyed
from numbadist._registry import built_ins
from numbadist._wrappers.composed_law import form_of
from numbadist._wrappers.structure import Made, Untraceable, structure_of


class LawType(types.Type):
    """Numba pickles types into a user's cache, so this holds names rather than objects."""

    def __init__(self, form: Parameterization, precision: np.dtype | None, fields: str) -> None:
        self.family, self.law = form.law.title, form.law.name
        self.names, self.precision = form.names, precision
        super().__init__(f"{self.law}({fields})[{precision or 'weak'}]")

    @property
    def forms(self) -> tuple[Parameterization, ...]:
        if self.law in DEFINED_FORMS:
            return (DEFINED_FORMS[self.law],)
        return built_ins(Parametric)[self.family]._FORMS

    @property
    def form(self) -> Parameterization:
        return next(form for form in self.forms if form.names == self.names)

    def is_like(self, other: types.Type) -> TypeGuard[Self]:
        """Whether another type is of the same kind and form, so that the two may unify."""
        return type(other) is type(self) and (other.law, other.names) == (self.law, self.names)

    def common_precision(self, other: LawType) -> np.dtype | None:
        """A weak law may hold any float64, so only that has room for two that differ."""
        return self.precision if str(self.precision) == str(other.precision) else F64


class DistributionType(LawType):
    """One univariate law."""

    def __init__(
        self, form: Parameterization, rows: Sequence[types.Type], precision: np.dtype | None
    ) -> None:
        self.rows, arrays = tuple(rows), iter(rows)
        self.params = types.Tuple(
            [
                next(arrays) if domain.row else from_dtype(dtype_of(domain.kind, precision or F64))
                for domain in form.domains
            ]
        )
        # Other constants are recomputed in each method, where LLVM hoists them out of loops. A
        # row's, or an integral, come from a loop, which it cannot hoist.
        kept = shares_constants(form, "log_prob")
        count = element(form, "log_prob", F64).constants if kept else 0
        self.constants = types.Tuple([types.float64] * count)
        self.sums = SUMS_TYPE if has_sums(form) else types.Tuple([])
        super().__init__(form, precision, named_fields(form, self.params))

    def unify(self, context: TypingContext, other: types.Type) -> DistributionType | None:
        if not self.is_like(other):
            return None
        rows = [common_row(context, *pair) for pair in zip(self.rows, other.rows, strict=True)]
        return DistributionType(self.form, rows, self.common_precision(other))


def named_fields(form: Parameterization, kinds: Iterable[types.Type]) -> str:
    return ", ".join(f"{name}={kind}" for name, kind in zip(form.names, kinds, strict=True))


@register_model(DistributionType)
class _Model(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: DistributionType) -> None:
        members = [(name, getattr(kind, name)) for name in ("params", "constants", "sums")]
        super().__init__(manager, kind, members)


@lower_cast(DistributionType, DistributionType)
def _widen(
    context: BaseContext,
    builder: IRBuilder,
    own: DistributionType,
    wide: DistributionType,
    d: Value,
) -> Value:
    before = cgutils.create_struct_proxy(own)(context, builder, d)
    after = cgutils.create_struct_proxy(wide)(context, builder)
    after.params = context.cast(builder, before.params, own.params, wide.params)
    after.constants, after.sums = before.constants, before.sums
    return after._getvalue()


def precision_of(kinds: Iterable[types.Type]) -> np.dtype | None:
    """NumPy's rule for Numba's types: integers take the precision of the floats that they meet."""
    scalars = (getattr(kind, "dtype", kind) for kind in kinds)
    floats = {getattr(kind, "underlying_float", kind) for kind in scalars}
    return F64 if types.float64 in floats else F32 if types.float32 in floats else None


def emit_distribution(
    context: BaseContext, builder: IRBuilder, kind: DistributionType, params: Any
) -> Value:
    """The result takes over the caller's reference to any row."""
    struct = cgutils.create_struct_proxy(kind)(context, builder)
    struct.params = params
    if has_sums(kind.form):
        struct.sums = emit_sums(context, builder, kind.rows[0], builder.extract_value(params, 0))
    if kind.constants:
        prepare: Any = element(kind.form, "log_prob", F64).prepare
        doubles = in_double(kind.params)
        params = context.cast(builder, params, kind.params, doubles)
        compiled = prepare.compile(context.typing_context, (doubles,))
        context.add_linking_libs(libraries_of(compiled))
        # It cannot raise, and while a Python object is being unboxed there is no caller to tell.
        _, struct.constants = context.call_internal_no_propagate(
            builder, compiled.fndesc, compiled.signature, [params]
        )
    return struct._getvalue()


def flattened(d: Distribution) -> tuple[Parameterization, tuple[Any, ...]]:
    """A law's form and parameters. Integers are taken modulo 2⁶⁴, as they are by the engines."""
    if isinstance(d, Parametric):
        pairs = zip(d._params, d.params.values(), strict=True)
        return d._form, tuple(wrap_to_int64(p) if type(p) is int else value for p, value in pairs)
    try:
        structure, values = structure_of(d)
    except Untraceable as error:
        raise TypingError(f"compiled code cannot take this {d._owner}: it holds {error}") from None
    form = form_of(cast(Made, structure))
    numbers = zip(values, form.domains, strict=True)
    return form, tuple(domain.kind(p) if isinstance(p, float) else p for p, domain in numbers)


def python_params(d: Distribution) -> tuple[Any, ...]:
    return flattened(d)[1]


@typeof_impl.register(Distribution)
def require_compilable(d: Distribution, context: object = None) -> None:
    if d._overridden or not d._HAS_FORMULAS:
        raise TypingError(cannot_honour(type(d), "form in compiled code", d._overridden))
    if d._lazy:
        raise TypingError(
            f"compiled code cannot take a {d._owner} of Dask arrays: compute them first"
        )
    if not isinstance(d, Parametric) and d.event_shape:
        raise TypingError(
            f"compiled code takes a wrapper only of single numbers, which this {d._owner} is not: "
            "pass the distribution that it wraps"
        )


_FROZEN: list[np.ndarray] = []
"""Numba compiles in only the address of a large array, and does not keep the array alive."""


def emit_constant(context: BaseContext, builder: IRBuilder, kind: types.Type, value: Any) -> Value:
    """A number, an array or a tuple of them, which may have been made just for this."""
    if isinstance(kind, types.BaseTuple):
        parts = [emit_constant(context, builder, *pair) for pair in zip(kind, value, strict=True)]
        return context.make_tuple(builder, kind, parts)
    if not isinstance(kind, types.Array):
        return context.get_constant_generic(builder, kind, value)
    _FROZEN.append(np.ascontiguousarray(value))
    return context.make_constant_array(builder, kind.copy(layout="C"), _FROZEN[-1])


def unbox_through(
    read: Callable[[Any], Any],
    parts: Any,
    kind: Any,
    obj: Value,
    c: Any,
    emit: Callable[[Any], Any],
) -> NativeValue:
    """`read(obj)` gives a tuple of the type `parts`, from which `emit` makes a `kind`."""
    function = c.pyapi.unserialize(c.pyapi.serialize_object(read))
    boxed = c.pyapi.call_function_objargs(function, [obj])
    c.pyapi.decref(function)
    result = cgutils.alloca_once(c.builder, c.context.get_value_type(kind), zfill=True)
    with c.builder.if_then(cgutils.is_not_null(c.builder, boxed), likely=True):
        native = c.unbox(parts, boxed)
        c.pyapi.decref(boxed)
        with c.builder.if_then(c.builder.not_(native.is_error), likely=True):
            c.builder.store(emit(native.value), result)
    return NativeValue(c.builder.load(result), is_error=c.pyapi.c_api_error())


@unbox(DistributionType)
def _unbox(kind: DistributionType, obj: Value, c: Any) -> NativeValue:
    emit = functools.partial(emit_distribution, c.context, c.builder, kind)
    return unbox_through(python_params, kind.params, kind, obj, c, emit)


@lower_constant(DistributionType)
def _freeze(
    context: BaseContext, builder: IRBuilder, kind: DistributionType, d: Univariate
) -> Value:
    params = emit_constant(context, builder, kind.params, python_params(d))
    if not (has_sums(kind.form) and is_cpu(context.typing_context)):
        return emit_distribution(context, builder, kind, params)
    # A constant is loaded anew wherever it is named, so its passes over the row are made now.
    constants, sums = surveyed(d._params[0], d._form.flags[0])
    struct = cgutils.create_struct_proxy(kind)(context, builder)
    struct.params = params
    struct.constants = emit_constant(context, builder, kind.constants, constants)
    struct.sums = emit_constant(context, builder, kind.sums, sums)
    return struct._getvalue()
