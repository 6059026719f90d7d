"""The private law of a function of a family's draw, such as its log, with formulas of its own."""

from __future__ import annotations

import inspect
import typing

from numbadist._compiler.jit import scalar
from numbadist._core.declaration import parameters_of
from numbadist._core.elements.context import return_type
from numbadist._core.family import family
from numbadist._core.law import Function, Law
from numbadist._families.continuous.gamma_based import GammaBased
from numbadist.constraints import Constraint

# The noise is the family's own, and a bijection changes neither parameters nor information.
_UNCHANGED = "variate", "unboosted", "rate", "scale", "fisher_information"
_GRADIENTS = "pullback", "grad_log_prob", "grad_entropy"


def image_of(
    source: type[GammaBased],
    name: str,
    support: Constraint,
    general: Law,
    arguments: Function,
    slopes: tuple[float, ...] = (1.0, 1.0),
) -> type[GammaBased]:
    """A family with the parameters, the forms and the noise of `source`.

    Its formulas are those of `general`, whose parameters start with one named `a`. The scalar
    function `arguments` finds those parameters from the arguments of a formula of `source`. Each
    parameter of `source` moves only the one in its own place, at the rate given in `slopes`.
    """
    law, inherited = Law(name), source._FORMS[0].law.formulas
    law.formulas.update({key: inherited[key] for key in _UNCHANGED if key in inherited})
    for key, formula in general.formulas.items():
        function, prepare, fallback = (
            part and _adapted(f"{name}.{key}", part, arguments, slopes, role)
            for part, role in (
                (formula.function, key),
                (formula.prepare, "prepare"),
                (formula.fallback, key),
            )
        )
        assert function is not None
        law.formulas[key] = formula._replace(function=function, prepare=prepare, fallback=fallback)
    members = {"support": support, "_UNBOOSTED_FROM": source._UNBOOSTED_FROM}
    members |= {"__module__": source.__module__, **parameters_of(source)}
    return family(law)(type(name, (GammaBased,), members))


def _names(function: Function) -> list[str]:
    return list(inspect.signature(inspect.unwrap(function)).parameters)


def _adapted(
    name: str, general: Function, arguments: Function, slopes: tuple[float, ...], role: str
) -> Function:
    """It is written out, because the elements count a formula's arguments and its results."""
    names, own = _names(general), [f"given_{given}" for given in _names(arguments)]
    start = names.index("a")
    stop = start + len(typing.get_args(return_type(arguments)))
    chained = "".join(f"{slope!r} * found[{i}], " for i, slope in enumerate(slopes))
    lines = [
        f"def formula({', '.join(names[:start] + own + names[stop:])}):",
        f"{', '.join(names[start:stop])} = arguments({', '.join(own)})",
        f"found = general({', '.join(names)})",
    ]
    returned = return_type(general)
    if role == "grad_tail":
        lines += ["tail, found = found", f"return tail, ({chained}found[-1])"]
    elif role in _GRADIENTS:
        lines.append(f"return ({chained})")
        returned = tuple[(float,) * len(slopes)]  # type: ignore[misc]
    else:
        lines.append("return found")
    namespace = {"__name__": __name__, "arguments": arguments, "general": general}
    exec(compile("\n    ".join(lines), f"<{name}>", "exec"), namespace)
    function = typing.cast(Function, namespace["formula"])
    function.__qualname__, function.__annotations__ = f"{name}.{general}", {"return": returned}
    return scalar(function)
