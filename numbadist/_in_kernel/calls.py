"""Calls to compiled functions, from the code that types and lowers a distribution's members."""

from __future__ import annotations

import collections
import functools
import inspect
from collections.abc import Iterable, Sequence

from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.typing import Signature

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import is_cpu
from numbadist._compiler.pipeline import link_callers_first
from numbadist._core.by_entry import score_formulas
from numbadist._core.law import Function, Parameterization

Kinds = Sequence[types.Type]

REAL_TYPES = types.Integer, types.Float, types.Boolean
_BY_PLACE_OR_NAME = inspect.Parameter.POSITIONAL_OR_KEYWORD


def listed(args: Kinds) -> str:
    """The types of a call's arguments, for an error message."""
    return f"({', '.join(map(str, args))})"


def signature_of(names: Iterable[str]) -> inspect.Signature:
    """Numba puts the arguments of a call, keywords included, in the order of such a signature."""
    return inspect.Signature([inspect.Parameter(name, _BY_PLACE_OR_NAME) for name in names])


def bind_parameters(
    declared: inspect.Signature, names: Sequence[str], args: Kinds, kwargs: dict[str, types.Type]
) -> tuple[dict[str, types.Type], inspect.Signature]:
    """The arguments that a law's constructor was given, which must be among `names`.

    With them comes the signature by which Numba orders them and fills in the defaults.
    """
    given = declared.bind(*args, **kwargs).arguments
    if options := [key for key in given if key not in names]:
        raise TypeError(f"it takes only its parameters, not {options[0]}=")
    parameters = [declared.parameters[key].replace(kind=_BY_PLACE_OR_NAME) for key in names]
    return given, inspect.Signature(parameters)


def require_cpu(context: TypingContext, what: str) -> None:
    if not is_cpu(context):
        raise TypingError(f"{what} needs arrays, so it works in @njit but not on CUDA")


def _resolved(
    context: TypingContext, function: Function, kinds: Kinds
) -> tuple[types.Function, Signature]:
    own = context.resolve_value_type(function)
    return own, own.get_call_type(context, tuple(kinds), {})


def emit_call(
    context: BaseContext, builder: IRBuilder, function: Function, kinds: Kinds, values: Values
) -> Value:
    link_callers_first(context.active_code_library)
    own, call = _resolved(context.typing_context, function, kinds)
    cast = [context.cast(builder, *each) for each in zip(values, kinds, call.args, strict=True)]
    return context.get_function(own, call)(builder, cast)


def calling(typing_context: TypingContext, function: Function, kinds: Kinds) -> Typed:
    """The member that is a call of `function`."""

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        return emit_call(context, builder, function, kinds, args)

    return _resolved(typing_context, function, kinds)[1].return_type(*kinds), emit


@functools.cache
def gradient_class(form: Parameterization, with_value: bool) -> type:
    """The named tuple of the real parameters and, if asked and the law is continuous, the value."""
    names = [name.replace(".", "_") for name in form.real_names]
    by_entry = score_formulas(form, "density_score")
    has_slope = "value" in by_entry if by_entry else form.law.kind is not int
    return _named_tuple((*names, "value") if with_value and has_slope else (*names,))


@functools.cache
def _named_tuple(names: tuple[str, ...]) -> type:
    return collections.namedtuple("Gradient", names)


class ClassType(types.Callable, types.Opaque):
    """One of our classes. A subclass types a call of it, and is the key of that call's lowering."""

    def get_call_signatures(self) -> tuple[list[Signature], bool]:
        return [], True

    def get_impl_key(self, signature: Signature) -> type:
        return type(self)
