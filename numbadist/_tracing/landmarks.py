"""Read from a graph where it may peak, bend or jump, so that quadrature cannot step over a place.

These are where the argument of a curved function is 0, or is level, and where the two sides of a
comparison meet. Each is a formula in the parameters, which is NaN or infinite if there is no place.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from numbadist._tracing import primitives as p
from numbadist._tracing.derivatives import derivative
from numbadist._tracing.graph import (
    CONSTANT,
    Node,
    Primitive,
    apply,
    as_node,
    in_order,
    substituted,
)

_ZERO = as_node(0.0)
_COMPARISONS = (p.LESS, p.CROSSES, p.AT_MOST, p.EQUAL)
_LINEAR = (p.ADD, p.SUBTRACT, p.NEGATIVE, p.WHERE, p.HELD, p.BOTH, p.EITHER, p.NOT)

# The values of an argument that give the result y.
_INVERSES: dict[Primitive, Callable[[Node], list[Node]]] = {
    p.NEGATIVE: lambda y: [-y],
    p.HELD: lambda y: [y],
    p.ABS: lambda y: [y, -y],
    p.SQRT: lambda y: [y * y],
    p.EXP: lambda y: [] if y.equals(0) else [p.LOG(y)],
    p.EXPM1: lambda y: [y if y.equals(0) else p.LOG1P(y)],
    p.LOG: lambda y: [as_node(1.0) if y.equals(0) else p.EXP(y)],
    p.LOG1P: lambda y: [y if y.equals(0) else p.EXPM1(y)],
    p.EXPIT: lambda y: [p.LOGIT(y)],
    p.LOGIT: lambda y: [p.EXPIT(y)],
    p.NDTR: lambda y: [p.NDTRI(y)],
    p.NDTRI: lambda y: [p.NDTR(y)],
    p.ARCSINH: lambda y: [y if y.equals(0) else apply("sinh", y)],
    p.ARCTAN: lambda y: [p.SIN(y) / p.COS(y)],
}
# The values of the first of two arguments, given the second; and of the second, given the first.
_SOLUTIONS: dict[Primitive, tuple[Callable[[Node, Node], list[Node]], ...]] = {
    p.ADD: (lambda y, b: [y - b], lambda y, a: [y - a]),
    p.SUBTRACT: (lambda y, b: [y + b], lambda y, a: [a - y]),
    p.MULTIPLY: (lambda y, b: [y if y.equals(0) else y / b],) * 2,
    p.TIMES_OR_ZERO: (lambda y, b: [y if y.equals(0) else y / b],) * 2,
    p.DIVIDE: (
        lambda y, b: [y if y.equals(0) else y * b],
        lambda y, a: [] if y.equals(0) else [a / y],
    ),
    p.POWER: (
        lambda y, b: [y] if y.equals(0) else [abs(y) ** (1 / b), -(abs(y) ** (1 / b))],
        lambda y, a: [] if y.equals(0) else [p.LOG(y) / p.LOG(a)],
    ),
}


class Landmarks(NamedTuple):
    places: list[Node]
    """Those where the graph may jump come first."""
    complete: bool
    """Each jump that moves with a parameter is among them."""
    smooth: bool
    """Away from them, the values between the integers follow those at the integers."""


def solutions(node: Node, target: Node, x: Node) -> list[Node] | None:
    """Each x at which a node may equal the target, and perhaps others. None if some are unknown."""
    if node.key == x.key:
        return [target]
    moving = [x.value in arg.variables for arg in node.args]
    if not any(moving):
        return []
    steps: list[tuple[Node, Node]] = []
    if node.op in _INVERSES:
        steps = [(node.args[0], y) for y in _INVERSES[node.op](target)]
    elif node.op in _SOLUTIONS and not all(moving):
        side = moving.index(True)
        inner, other = node.args[side], node.args[1 - side]
        steps = [(inner, y) for y in _SOLUTIONS[node.op][side](target, other)]
    elif node.op is p.WHERE:
        steps = [(branch, target) for branch in node.args[1:]]
    elif node.op in (p.MULTIPLY, p.DIVIDE) and target.equals(0):
        steps = [(factor, target) for factor in node.args[: 1 + (node.op is p.MULTIPLY)]]
    elif node.op is p.MULTIPLY and node.args[0].key == node.args[1].key:
        steps = [(node.args[0], sign * p.SQRT(target)) for sign in (1, -1)]
    else:
        return _if_linear(node, target, x)
    found = [solutions(inner, y, x) for inner, y in steps]
    if any(places is None for places in found):
        return None
    return [place for places in found for place in places or ()]


def _if_linear(node: Node, target: Node, x: Node) -> list[Node] | None:
    with contextlib.suppress(NotImplementedError):
        slope, parts = derivative(node, x.value), in_order([node])
        jumps = any(
            n.op in (p.WHERE, p.LEVEL, p.HELD) or n.op.stepwise
            for n in parts
            if x.value in n.variables
        )
        if x.value not in slope.variables and not jumps and not slope.equals(0):
            return [(target - substituted(node, {x.value: _ZERO})) / slope]
    return None


def _zeros(node: Node, x: Node) -> Iterator[Node]:
    """Where a curved function's arguments are 0, or for an exponential are level."""
    moving = [arg for arg in node.args if x.value in arg.variables]
    is_scaling = node.op in (p.MULTIPLY, p.TIMES_OR_ZERO) and len(moving) == 1
    if node.op is p.DIVIDE:
        moving = [arg for arg in moving if arg is node.args[1]]
    if node.op in _LINEAR or is_scaling or node.op.landmarks or not node.op.number:
        return
    for arg in moving:
        yield from solutions(arg, as_node(-1.0 if node.op is p.LOG1P else 0.0), x) or ()
        if node.op in (p.EXP, p.LOG_ADD_EXP, p.LEVEL):
            with contextlib.suppress(NotImplementedError):
                yield from solutions(derivative(arg, x.value), _ZERO, x) or ()


def landmarks(graph: Node, x: Node) -> Landmarks:
    breaks: list[Node] = []
    bends: list[Node] = []
    complete = smooth = True
    for node in in_order([graph]):
        if x.value not in node.variables or not node.args:
            continue
        equations = []
        if node.op in _COMPARISONS:
            a, b = node.args if x.value in node.args[0].variables else node.args[::-1]
            if a.key != b.key and not (b.equals(np.inf) or b.equals(-np.inf)):
                equations = [(a - b, _ZERO) if x.value in b.variables else (a, b)]
        elif node.op.landmarks:
            equations = [(node.args[0], y) for y in node.op.landmarks(*node.args[1:])]
        else:
            bends += _zeros(node, x)
        found = [solutions(side, y, x) for side, y in equations if not _is_nowhere(y)]
        breaks += [place for places in found for place in places or ()]
        unknown = any(places is None for places in found)
        smooth &= not (unknown or node.op.stepwise)
        if (unknown and node.op is not p.CROSSES) or node.op in (p.FLOOR, p.RINT):
            complete &= node.variables == {x.value}
    # Of two that coincide the first is kept, so it should be the one that carries mass as it moves.
    ranked = [place for kind in (breaks, bends) for place in sorted(kind, key=_is_still)]
    places = {place.key: place for place in ranked if not _is_nowhere(place)}
    return Landmarks(list(places.values()), complete, smooth)


def _is_still(place: Node) -> bool:
    return not place.variables


def _is_nowhere(place: Node) -> bool:
    return place.op is CONSTANT and not np.isfinite(place.value)
