"""A distribution as Numba sees it: a struct of its parameters, passed by value."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.imputils import lower_constant
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from numbadist._compiler.jit import libraries_of
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, F64, dtype_of
from numbadist._core.elements import element, shares_constants
from numbadist._core.elements.tuples import in_double
from numbadist._core.law import DEFINED_FORMS, Parameterization
from numbadist._core.overrides import cannot_honour
from numbadist._core.parametric import Parametric
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import wrap_to_int64
from numbadist._registry import built_ins


class DistributionType(types.Type):
    """Numba pickles types into a user's cache, so this holds names rather than objects."""

    def __init__(
        self, form: Parameterization, rows: Sequence[types.Type], precision: np.dtype | None
    ) -> None:
        self.family, self.law = form.law.title, form.law.name
        self.names, self.precision = form.names, precision
        arrays = iter(rows)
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
        fields = ", ".join(f"{n}={kind}" for n, kind in zip(form.names, self.params, strict=True))
        super().__init__(f"{self.law}({fields}{'' if precision else ', weak'})")

    @property
    def forms(self) -> tuple[Parameterization, ...]:
        if self.law in DEFINED_FORMS:
            return (DEFINED_FORMS[self.law],)
        return built_ins(Parametric)[self.family]._FORMS

    @property
    def form(self) -> Parameterization:
        return next(form for form in self.forms if form.names == self.names)


@register_model(DistributionType)
class _Model(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: DistributionType) -> None:
        super().__init__(manager, kind, [("params", kind.params), ("constants", kind.constants)])


def precision_of(kinds: Iterable[types.Type]) -> np.dtype | None:
    """NumPy's rule for Numba's types: integers take the precision of the floats that they meet."""
    scalars = (getattr(kind, "dtype", kind) for kind in kinds)
    floats = {getattr(kind, "underlying_float", kind) for kind in scalars}
    return F64 if types.float64 in floats else F32 if types.float32 in floats else None


def emit_distribution(
    context: BaseContext, builder: IRBuilder, kind: DistributionType, params: Any
) -> Value:
    struct = cgutils.create_struct_proxy(kind)(context, builder)
    struct.params = params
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


def _python_params(d: Univariate) -> tuple[Any, ...]:
    """Integers are taken modulo 2⁶⁴, as they are by the engines."""
    return tuple(
        wrap_to_int64(p) if type(p) is int else value
        for p, value in zip(d._params, d.params.values(), strict=True)
    )


_type_for = functools.cache(DistributionType)


@typeof_impl.register(Distribution)
def require_compilable(d: Distribution, context: object = None) -> None:
    if d._overridden or not d._HAS_FORMULAS:
        raise TypingError(cannot_honour(type(d), "form in compiled code", d._overridden))
    if d._lazy:
        raise TypingError(
            f"compiled code cannot take a {d._owner} of Dask arrays: compute them first"
        )
    if not isinstance(d, Parametric):
        raise TypingError(
            f"{d._owner} cannot be used in compiled code, as no wrapper can: call its methods on "
            "arrays outside, or pass the distribution that it wraps"
        )


@typeof_impl.register(Univariate)
def _type_of(d: Univariate, context: object) -> DistributionType:
    require_compilable(d)
    name = type(d).__name__
    if d.batch_shape:
        raise TypingError(
            f"compiled code takes a {name} with scalar parameters, but this one has batch shape "
            f"{d.batch_shape}: pass the arrays, and build a {name} for each element"
        )
    rows = [p for p, domain in zip(d._params, d._form.domains, strict=True) if domain.row]
    if not all(isinstance(row, np.ndarray) for row in rows):
        raise TypingError(
            f"this {name} is on {d.device}: pass its array, and build it in the kernel"
        )
    return _type_for(d._form, tuple(map(typeof, rows)), d._precision)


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
    return unbox_through(_python_params, kind.params, kind, obj, c, emit)


@lower_constant(DistributionType)
def _freeze(
    context: BaseContext, builder: IRBuilder, kind: DistributionType, d: Univariate
) -> Value:
    params = context.get_constant_generic(builder, kind.params, _python_params(d))
    return emit_distribution(context, builder, kind, params)
