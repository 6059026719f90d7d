"""Calling a family's class inside compiled code."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Sequence
from typing import Any

from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.imputils import impl_ret_borrowed, lower_builtin
from numba.core.typing import Signature
from numba.extending import models, register_model

from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._compiler.jit import is_cpu
from numbadist._core.domains import Domain
from numbadist._core.events.distribution import Multivariate
from numbadist._core.overrides import cannot_honour
from numbadist._core.parametric import Parametric
from numbadist._in_kernel.events import EventType, compiled_family, emit_event
from numbadist._in_kernel.value import DistributionType, emit_distribution, precision_of

_SCALARS = {
    int: ("an integer", (types.Integer, types.Boolean)),
    float: ("a real scalar", (types.Integer, types.Boolean, types.Float)),
    complex: ("a scalar", (types.Number, types.Boolean)),
}


class ConstructorType(types.Callable, types.Opaque):
    def __init__(self, family: type[Parametric]) -> None:
        self.family = family
        super().__init__(f"numbadist.{family.__name__}")

    @property
    def key(self) -> type[Parametric]:
        """Two classes may have one name."""
        return self.family

    def get_call_type(
        self, context: TypingContext, args: Sequence[types.Type], kwargs: dict[str, types.Type]
    ) -> Signature:
        forms, name = self.family._FORMS, self.family.__name__
        if own := self.family._overridden:
            raise TypingError(cannot_honour(self.family, "form in compiled code", own))
        if not str(self.family.__init__.__module__).startswith("numbadist."):
            raise TypingError(f"{name} has an __init__ of its own: build it outside compiled code")
        if is_event := issubclass(self.family, Multivariate):
            compiled_family(forms[0].law.name)
            if not is_cpu(context):
                raise TypingError(f"{name} allocates arrays, so it works in @njit but not on CUDA")
        declared = inspect.signature(self.family)
        names = [p for p in declared.parameters if any(p in form.names for form in forms)]
        try:
            given = declared.bind(*args, **kwargs).arguments
            if options := [key for key in given if key not in names]:
                raise TypeError(f"it takes only its parameters, not {options[0]}=")
            defaults = {key: declared.parameters[key].default for key in names}
            kinds = {
                key: types.unliteral(given[key])
                if key in given
                else context.resolve_value_type(default)
                for key, default in defaults.items()
            }
            present = {key: kind for key, kind in kinds.items() if kind != types.none}
            form = next((form for form in forms if form.names == tuple(present)), None)
            if form is None:
                raise TypeError("give " + " or ".join(f"({', '.join(f.names)})" for f in forms))
            for key, domain in zip(form.names, form.domains, strict=True):
                _check(key, domain, present[key])
        except TypeError as error:
            raise TypingError(f"{name} in compiled code: {error}") from None
        rows = [kind for kind in present.values() if isinstance(kind, types.Array)]
        precision = precision_of(given.values())
        result = (
            EventType(form.law.name, precision)
            if is_event
            else DistributionType(form, rows, precision)
        )
        # Numba orders the call's arguments, and fills in the defaults, by this signature.
        plain = inspect.Parameter.POSITIONAL_OR_KEYWORD
        order = inspect.Signature([declared.parameters[key].replace(kind=plain) for key in names])
        return result(*kinds.values()).replace(pysig=order)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Signature) -> Hashable:
        return ConstructorType


register_model(ConstructorType)(models.OpaqueModel)


def _check(name: str, domain: Domain, kind: types.Type) -> None:
    wanted, accepted = _SCALARS[domain.kind]
    if domain.row:
        if not (
            isinstance(kind, types.Array)
            and kind.ndim == domain.row
            and isinstance(kind.dtype, accepted)
        ):
            raise TypeError(f"{name} must be a {domain.row:d}-D array of real numbers, got {kind}")
    elif not isinstance(kind, accepted):
        raise TypeError(f"{name} must be {wanted}, got {kind}")


@lower_builtin(ConstructorType, types.VarArg(types.Any))
def _construct(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    kind = signature.return_type
    given = [(arg, own) for arg, own in zip(args, signature.args, strict=True) if own != types.none]
    if isinstance(kind, EventType):
        named = zip(signature.pysig.parameters, signature.args, strict=True)
        last = [name for name, own in named if own != types.none][-1]
        return emit_event(context, builder, kind, last, given)
    fields = [
        context.cast(builder, arg, own, field)
        for (arg, own), field in zip(given, kind.params, strict=True)
    ]
    params = context.make_tuple(builder, kind.params, fields)
    return impl_ret_borrowed(
        context, builder, kind, emit_distribution(context, builder, kind, params)
    )
