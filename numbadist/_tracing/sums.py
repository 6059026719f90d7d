"""A sum whose length is known only at run time. Its slopes are the sums of its terms'."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from numbadist._compiler.jit import routine_named, scalar, scalar_named
from numbadist._core.law import Function, Numbers
from numbadist._math.integers import small_integer
from numbadist._math.quadrature import NODES, WEIGHTS
from numbadist._tracing.derivatives import derivative
from numbadist._tracing.graph import Node, Primitive, digest, variable
from numbadist._tracing.law_nodes import packed
from numbadist._tracing.primitives import NONE, items, real, where
from numbadist._tracing.printing import printed

_INDEX = variable("sum.index")
_SUMS: dict[str, Primitive] = {}


def _loop(name: str, own: Sequence[Node], terms: Sequence[Node]) -> Function:
    totals = [variable(f"sum.total{j}") for j in range(len(terms))]
    grown = [total + term for total, term in zip(totals, terms, strict=True)]
    step, zeros = printed(f"{name}.step", [_INDEX, totals, own], grown), (0.0,) * len(terms)

    @routine_named(name)
    def add_up(count: float, known: Numbers) -> Numbers:
        i, state = 0.0, zeros
        while i < count:
            state = step(i, state, known)
            i += 1.0
        return state

    return add_up


def _primitive(name: str, own: Sequence[Node], term: Node) -> Primitive:
    add_up = _loop(name, own, [term])

    @scalar_named(name)
    def total(count: float, known: Numbers) -> float:
        return add_up(count, known)[0]

    @functools.cache
    def of_slopes() -> Primitive:
        code = _loop(f"{name}.slopes", own, [derivative(term, a.value) for a in own])
        return Primitive(f"{name}.slopes", code, number=False)

    def slopes(y: Node, *args: Node) -> list[Node]:
        return items(of_slopes()(*args[-2:]), len(own))

    return Primitive(name, total, slopes, slice(len(own)), slice(len(own)))


def summed(term: Callable[..., float], count: float, *arguments: float) -> float:
    """The sum of `term(i, *arguments)` for i = 0, 1, … below `count`. The term has no `if`."""
    own = [variable(f"sum.argument{j}") for j in range(len(arguments))]
    graph = real(term(_INDEX, *own))
    if (name := f"sum_{digest(graph, len(own))}") not in _SUMS:
        _SUMS.setdefault(name, _primitive(name, own, graph))
    given = list(map(real, arguments))
    return _SUMS[name](*given, count, packed(*given))  # type: ignore[return-value]


@scalar
def _node(i: float) -> float:
    return NODES[small_integer(i)]


@scalar
def _weight(i: float) -> float:
    return WEIGHTS[small_integer(i)]


_NODE = Primitive("legendre_node", _node, active=NONE)
_WEIGHT = Primitive("legendre_weight", _weight, active=NONE)


def averaged(function: Callable[..., float], wanted: bool, *arguments: float) -> float:
    """The mean of a smooth `function(t, *arguments)` over t from 0 to 1, by Gauss and Legendre.

    Where it is not `wanted` it is 0, and costs nothing.
    """

    def term(i: Node, *known: Node) -> Node:
        return _WEIGHT(i) * function(_NODE(i), *known)

    return summed(term, where(wanted, NODES.size, 0.0), *arguments)  # type: ignore[arg-type]
