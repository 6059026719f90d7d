"""Arithmetic on a law in compiled code, which appends transforms as it does in Python."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global

from numbadist._compiler.intrinsics import Values
from numbadist._core.arithmetic import RULES
from numbadist._core.law import Function
from numbadist._in_kernel.batch import emit_univariate
from numbadist._in_kernel.calls import Kinds, emit_call, listed
from numbadist._in_kernel.value import LawType, precision_of
from numbadist._in_kernel.wrappers import Part, law_part, type_of_parts
from numbadist._tracing.arrays import nodes_of, symbols
from numbadist._tracing.graph import variable
from numbadist._tracing.primitives import where
from numbadist._tracing.printing import printed
from numbadist._wrappers import structure as parts
from numbadist._wrappers.arithmetic import Steps
from numbadist._wrappers.inner import has_masses
from numbadist._wrappers.transformed import TransformedDistribution

_NAMES: dict[Callable[..., object], str] = {
    operator.add: "add",
    operator.sub: "subtract",
    operator.mul: "multiply",
    operator.truediv: "divide",
    operator.pow: "power",
    operator.neg: "negative",
    abs: "absolute",
    **{ufunc: ufunc.__name__ for ufunc in (np.exp, np.log, np.sqrt)},
}
_OPERAND = variable("operand")


class _Rule(NamedTuple):
    transforms: tuple[parts.Structure, ...]
    size: int
    parameters: Function
    """From the other operand to the transforms' parameters, which are NaN if it is invalid."""


@functools.cache
def _rule(name: str, place: int, arity: int) -> _Rule:
    steps = RULES[name, place](Steps(), *[symbols(_OPERAND)] * (arity - 1)).transforms
    structure, values = parts.structure_of(list(steps))
    rules = [node for step in steps for node in nodes_of(getattr(step, "_meets_rules", True))]
    valid = functools.reduce(operator.and_, rules)
    outputs = [where(valid, nodes_of(value)[0], np.nan) for value in values]
    function = printed(f"arithmetic.{name}.{place}", [_OPERAND], outputs)
    return _Rule(tuple(parts.parts_of(structure)), len(values), function)


def _operands(name: str, kinds: Kinds) -> tuple[int, _Rule]:
    place, *others = [i for i, kind in enumerate(kinds) if isinstance(kind, LawType)]
    numbers = [isinstance(kind, types.Integer | types.Float) for kind in kinds]
    if others or (name, place) not in RULES or sum(numbers) != len(kinds) - 1:
        raise TypingError(
            f"in compiled code, {name} takes a law and a real number, got {listed(kinds)}"
        )
    return place, _rule(name, place, len(kinds))


def _register(function: Callable[..., object], name: str) -> None:
    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, args: Kinds, kwargs: dict[str, types.Type]) -> Signature | None:
            if kwargs or not any(isinstance(kind, LawType) for kind in args):
                return None
            place, rule = _operands(name, args := [types.unliteral(kind) for kind in args])
            try:
                law = law_part(args[place])
            except TypeError as error:
                raise TypingError(f"{name} in compiled code: {error}") from None
            base, earlier = law.structure, list[parts.Structure]()
            if (name, place) == ("divide", 0) and has_masses(parts.on_symbols(base).value):
                raise TypingError("a law with point masses cannot be divided: multiply it by 1 / a")
            if isinstance(base, parts.Made) and base.kind is TransformedDistribution:
                base, chain = parts.parts_of(base)
                earlier = parts.parts_of(chain)
            arguments = (
                ("base_distribution", base),
                ("transforms", parts.Sequence((*earlier, *rule.transforms))),
            )
            precision = precision_of(kind for kind in args if not isinstance(kind, LawType))
            added = Part(law.structure, [types.float64] * rule.size, precision, law.emit)
            structure = parts.Made(TransformedDistribution, arguments)
            return type_of_parts(self.context, structure, [law, added])(*args)

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        place, rule = _operands(name, signature.args)
        law, operand = law_part(signature.args[place]), context.get_constant(types.float64, 0.0)
        if len(args) > 1:
            operand = context.cast(
                builder, args[1 - place], signature.args[1 - place], types.float64
            )
        found = emit_call(context, builder, rule.parameters, [types.float64], [operand])
        values = law.emit(context, builder, args[place])
        values += [builder.extract_value(found, i) for i in range(rule.size)]
        kinds = [*law.kinds, *[types.float64] * rule.size]
        return emit_univariate(context, builder, signature.return_type, kinds, values)

    for kinds in [LawType], [LawType, types.Number], [types.Number, LawType]:
        lower_builtin(function, *kinds)(emit)


for _function, _name in _NAMES.items():
    _register(_function, _name)
