"""A law's members in compiled code: their names, their arguments and who serves them."""

from __future__ import annotations

import functools
from collections.abc import Hashable

from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.datamodel.models import DataModel
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin, lower_getattr_generic
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import register_model

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import is_cpu
from numbadist._core.domains import F64
from numbadist._in_kernel import event_methods
from numbadist._in_kernel.array_methods import (
    LIKELIHOODS,
    array_member,
    parameter_member,
    shape_member,
)
from numbadist._in_kernel.batch import BatchType, UnivariateType
from numbadist._in_kernel.calls import REAL_TYPES, Kinds, listed, require_cpu, signature_of
from numbadist._in_kernel.events import EventType
from numbadist._in_kernel.methods import require_stream, scalar_member
from numbadist._in_kernel.value import DistributionType, LawType
from numbadist._in_kernel.weight_gradients import is_by_category

_PROPERTIES = "mean", "variance", "stddev", "mode", "median", "skewness", "kurtosis", "batch_shape"
_OF_A_VALUE = (
    *("log_prob", "prob", "cdf", "log_cdf", "sf", "log_sf", "icdf", "isf"),
    *("grad_log_prob", "grad_log_cdf", "grad_log_sf"),
)
_ARGUMENTS: dict[str, tuple[str, ...]] = {
    "sample": ("state",),
    "entropy": (),
    **dict.fromkeys(_OF_A_VALUE, ("x",)),
    **dict.fromkeys(LIKELIHOODS, ("x", "weights")),
}


def _offered(kind: LawType) -> list[str]:
    """Beside its own parameters, a law may have one that they imply, such as `logits`."""
    if isinstance(kind, EventType):
        return event_methods.offered(kind)
    implied = {name for form in kind.forms for name in form.names} - set(kind.names)
    if not kind.form.has_rows:
        implied &= set(kind.form.law.formulas)
    return [*_ARGUMENTS, *_PROPERTIES, *kind.names, *sorted(implied)]


def _check_arguments(kind: LawType, name: str, args: Kinds) -> None:
    what, names = f"{kind.family}.{name} in compiled code", _ARGUMENTS[name]
    if name == "sample":
        return require_stream(what, args)
    if not min(len(names), 1) <= len(args) <= len(names):
        wanted = " and perhaps ".join(names) or "no arguments"
        raise TypingError(f"{what} takes {wanted}, got {listed(args)}")
    for argument, own in zip(names, args, strict=False):
        is_complex = argument == "x" and kind.form.law.kind is complex
        entry = own.dtype if isinstance(own, types.Array) else own
        if not isinstance(entry, (*REAL_TYPES, types.Complex) if is_complex else REAL_TYPES):
            wanted = "a number" if is_complex else "a real number"
            raise TypingError(f"{what}: {argument} must be {wanted} or an array of them, got {own}")


def _univariate_member(
    context: TypingContext, kind: UnivariateType, name: str, args: Kinds
) -> Typed:
    by_category = is_by_category(kind.form, name)
    has_arrays = isinstance(kind, BatchType) or any(isinstance(arg, types.Array) for arg in args)
    if name == "batch_shape":
        return shape_member(kind)
    if name in kind.names and not by_category:
        return parameter_member(kind, name)
    if name == "median":
        return _median(context, kind)
    if not (has_arrays or by_category or name in LIKELIHOODS):
        return scalar_member(context, kind, name, args)
    require_cpu(context, f"This {kind.family}.{name}")
    return array_member(kind, name, args)


def _median(context: TypingContext, kind: UnivariateType) -> Typed:
    level = from_dtype(kind.precision or F64)
    signature, quantile = _univariate_member(context, kind, "icdf", (level,))

    def emit(context: BaseContext, builder: IRBuilder, _: Signature, args: Values) -> Value:
        return quantile(context, builder, signature, [args[0], context.get_constant(level, 0.5)])

    return signature.return_type(kind), emit


def _member(context: TypingContext, kind: LawType, name: str, args: Kinds) -> Typed:
    if not isinstance(kind, DistributionType):
        require_cpu(context, f"This {kind.family}")
    if isinstance(kind, EventType):
        return event_methods.event_member(context, kind, name, args)
    return _univariate_member(context, kind, name, args)


def _present(name: str, args: Kinds) -> Kinds:
    """`weights=None` is as if there were none."""
    return args[:1] if name in LIKELIHOODS and args[1:] == (types.none,) else args


class _BoundMethod(types.BoundFunction):
    """Unlike Numba's own, this lets a typing error through as it was written."""

    def get_call_type(
        self, context: TypingContext, args: Kinds, kwargs: dict[str, types.Type]
    ) -> Signature:
        kind, (name, _) = self.this, self.typing_key
        names = _ARGUMENTS[name][: len(args) + len(kwargs)]
        if stray := set(kwargs) - set(names[len(args) :]):
            raise TypingError(
                f"{kind.family}.{name} in compiled code has no keyword {min(stray)} here"
            )
        args = tuple(map(types.unliteral, (*args, *(kwargs[key] for key in names[len(args) :]))))
        _check_arguments(kind, name, _present(name, args))
        result = _member(context, kind, name, _present(name, args))[0].return_type
        return result(*args).replace(recvr=kind, pysig=signature_of(names))

    def get_impl_key(self, signature: Signature) -> Hashable:
        return _BoundMethod, self.typing_key[0]


@register_model(_BoundMethod)
def _model(manager: DataModelManager, method: _BoundMethod) -> DataModel:
    return manager[method.this]


def _emit_member(
    context: BaseContext, builder: IRBuilder, kinds: Kinds, values: Values, name: str
) -> Value:
    args = _present(name, tuple(kinds[1:]))
    signature, emit = _member(context.typing_context, kinds[0], name, args)
    return emit(context, builder, signature, values[: 1 + len(args)])


def _lower_method(name: str) -> None:
    @lower_builtin((_BoundMethod, name), types.VarArg(types.Any))
    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        return _emit_member(context, builder, signature.args, args, name)


for _name in _ARGUMENTS:
    _lower_method(_name)


@functools.cache
def _template(name: str, on_cpu: bool) -> type:
    return type(name, (AbstractTemplate,), {"key": (name, on_cpu)})


@infer_getattr
class _Attributes(AttributeTemplate):
    key = LawType

    def generic_resolve(self, kind: LawType, name: str) -> types.Type:
        if name not in (offered := _offered(kind)):
            raise TypingError(
                f"{kind.family} has no {name} in compiled code, where it has: {', '.join(offered)}"
            )
        if name in _ARGUMENTS:
            return _BoundMethod(_template(name, is_cpu(self.context)), kind)
        return _member(self.context, kind, name, ())[0].return_type


@lower_getattr_generic(LawType)
def _get_attribute(
    context: BaseContext, builder: IRBuilder, kind: LawType, d: Value, name: str
) -> Value:
    return _emit_member(context, builder, [kind], [d], name)
