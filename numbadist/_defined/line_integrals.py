"""An integral over the line as a part of a formula, which can be differentiated."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from numbadist._core.domains import REAL
from numbadist._defined.definition import Definition, X
from numbadist._defined.integrals import Integrals
from numbadist._numerical.trapezoid import node, trapezoidal_rule
from numbadist._tracing.derivatives import derivative
from numbadist._tracing.graph import Node, Primitive, as_node, digest, substituted, variable
from numbadist._tracing.law_nodes import packed, parameter
from numbadist._tracing.primitives import HELD, NONE, WITH_SLOPES_OF, items, real, where
from numbadist._tracing.printing import printed
from numbadist._tracing.sums import summed

Integrand = Callable[..., float]
_NODE = Primitive("trapezoid_node", node, active=NONE, number=False)
_WALKS: dict[str, Integrals] = {}
_RULES: dict[str, Primitive] = {}


def _names(count: int) -> list[str]:
    return [f"argument{j}" for j in range(count)]


def log_integral(log_integrand: Integrand, wanted: bool, *arguments: float) -> float:
    """Of exp(`log_integrand(t, *arguments)`), to 1e-10, or else NaN.

    Where it is not `wanted` it is -inf, and costs nothing. The integrand has no `if`.
    """
    names = _names(len(arguments))
    graph = real(log_integrand(X, *map(parameter, names)))
    ends, domains = (as_node(-math.inf), as_node(math.inf)), dict.fromkeys(names, REAL)
    given = {"log_prob": graph}
    definition = Definition("integrand", domains, False, False, ends, as_node(True), "", given)
    if (name := definition.name) not in _WALKS:
        _WALKS.setdefault(name, Integrals(definition))
    values = {parameter(n).value: real(a) for n, a in zip(names, arguments, strict=True)}
    mass = _WALKS[name].mass(variable("low"), math.inf)
    low = HELD(where(wanted, -math.inf, math.inf))
    return substituted(mass, values | {"low": low})  # type: ignore[return-value]


def _rule(log_integrand: Integrand, switch: Integrand, count: int) -> Primitive:
    own = list(map(parameter, _names(count)))
    integrand, level = real(log_integrand(X, *own)), real(switch(X, *own))
    if (name := f"trapezoid_{digest(integrand, level, count)}") not in _RULES:
        code = trapezoidal_rule(
            name,
            printed(f"{name}.integrand", [X, own], integrand, inline=False),
            printed(f"{name}.switch", [X, own], (level, derivative(level, X.value))),
        )
        _RULES.setdefault(name, Primitive(name, code, active=NONE, number=False))
    return _RULES[name]


def smooth_log_integral(
    log_integrand: Integrand, switch: Integrand, wanted: bool, *arguments: float
) -> float:
    """`log_integral`, sooner, for an integrand and a switch that `trapezoidal_rule` takes."""

    def term(i: Node, unit: Node, *rest: Node) -> Node:
        centre, width, start, step, *known = rest
        place, weight = items(_NODE(start + i * step, centre, width), 2)
        return step * weight * np.exp(log_integrand(place, *known) - unit)

    rule = _rule(log_integrand, switch, len(arguments))
    found, *nodes, count = items(rule(wanted, packed(*map(real, arguments))), 6)
    again = np.log(summed(term, count, found, *nodes, *arguments))  # type: ignore[arg-type]
    walked = log_integral(log_integrand, wanted & (found != found), *arguments)
    return where(found != found, walked, WITH_SLOPES_OF(found, again))  # type: ignore[return-value]
