"""Calling a family's class inside compiled code."""

from __future__ import annotations

import inspect
from collections.abc import Sequence

from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin
from numba.core.typing import Signature
from numba.extending import models, register_model

from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._core.domains import Domain
from numbadist._core.events.distribution import Multivariate
from numbadist._core.overrides import cannot_honour
from numbadist._core.parametric import Parametric
from numbadist._in_kernel.batch import BatchType, emit_univariate, univariate_type
from numbadist._in_kernel.calls import REAL_TYPES, ClassType, bind_parameters, require_cpu
from numbadist._in_kernel.events import EventType, compiled_family, emit_event
from numbadist._in_kernel.operands import axes_of
from numbadist._in_kernel.value import precision_of

_NUMBERS = {
    int: ("an integer", "integers", (types.Integer, types.Boolean)),
    float: ("a real number", "real numbers", REAL_TYPES),
    complex: ("a number", "numbers", (types.Number, types.Boolean)),
}


class ConstructorType(ClassType):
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
            require_cpu(context, name)
        declared = inspect.signature(self.family)
        names = [p for p in declared.parameters if any(p in form.names for form in forms)]
        try:
            given, order = bind_parameters(declared, names, args, kwargs)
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
                _check(key, domain, present[key], not is_event)
        except TypeError as error:
            raise TypingError(f"{name} in compiled code: {error}") from None
        precision = precision_of(given.values())
        result = (
            EventType(form, precision)
            if is_event
            else univariate_type(form, list(present.values()), precision)
        )
        if isinstance(result, BatchType):
            require_cpu(context, f"A batch of {name}s")
        return result(*kinds.values()).replace(pysig=order)


register_model(ConstructorType)(models.OpaqueModel)


def _check(name: str, domain: Domain, kind: types.Type, may_be_batch: bool) -> None:
    (one, many, accepted), is_array = _NUMBERS[domain.kind], isinstance(kind, types.Array)
    extra = axes_of(kind) - domain.row
    fits = extra >= 0 if may_be_batch else extra == 0 and is_array == bool(domain.row)
    if not (fits and isinstance(kind.dtype if is_array else kind, accepted)):
        wanted = f"a {domain.row:d}-D array of {many}" if domain.row else one
        raise TypeError(
            f"{name} must be {wanted}{', or an array of those' * may_be_batch}, got {kind}"
        )


@lower_builtin(ConstructorType, types.VarArg(types.Any))
def _construct(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    kind = signature.return_type
    given = [(own, arg) for own, arg in zip(signature.args, args, strict=True) if own != types.none]
    kinds, values = [own for own, _ in given], [arg for _, arg in given]
    emit = emit_event if isinstance(kind, EventType) else emit_univariate
    return emit(context, builder, kind, kinds, values)
