"""Loops and branches in a graph. Each is one node, whose code calls a routine of its own."""

from __future__ import annotations

import contextvars
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from numbadist._compiler.jit import routine_named, scalar_named
from numbadist._core.law import Numbers
from numbadist._engine.backend import Array
from numbadist._math.primitives import NAN
from numbadist._tracing.arrays import from_nodes, nodes_of, symbols
from numbadist._tracing.graph import CONSTANT, Node, Primitive, as_node, digest, in_order, variable
from numbadist._tracing.law_nodes import packed
from numbadist._tracing.primitives import NONE, items, real
from numbadist._tracing.printing import printed

Step = Callable[..., tuple[Sequence[Array], Array | bool]]
"""From the number of steps so far and the state, to the next state and whether to go on."""

_depth = contextvars.ContextVar("depth", default=0)
_LOOPS: dict[str, Primitive] = {}


def _outside(outputs: Sequence[Node], bound: frozenset[str]) -> list[Node]:
    """The last values on the way to the outputs that are the same at every step."""

    def stops(node: Node) -> bool:
        return node.variables.isdisjoint(bound) and (node.op.number or not node.args)

    nodes = in_order(outputs, lambda node: () if stops(node) else node.operands)
    return [node for node in nodes if stops(node) and node.op is not CONSTANT]


def _loop(own: Sequence[Node], outside: Sequence[Node], results: Sequence[Node]) -> Primitive:
    name = f"loop_{digest(*own, *outside, *results)}"
    if name in _LOOPS:
        return _LOOPS[name]
    body = printed(f"{name}.step", [own[0], own[1:], outside], (results[0], results[1:]))

    @routine_named(name)
    def steps(state: Numbers, known: Numbers) -> Numbers:
        count, going = 0.0, True
        while going:
            going, state = body(count, state, known)
            count += 1.0
        return state

    @scalar_named(name)
    def careful(wanted: bool, state: Numbers, known: Numbers) -> Numbers:
        return steps(state, known) if wanted else state

    @scalar_named(name)
    def quick(wanted: bool, state: Numbers) -> Numbers:
        return (NAN if wanted else state[0],) + state[1:]

    loop = Primitive(name, careful, active=NONE, number=False, quick=quick, quick_reads=slice(2))
    return _LOOPS.setdefault(name, loop)


def is_loop(node: Node) -> bool:
    return node.op.name in _LOOPS


def repeated(step: Step, wanted: Array, *state: Array) -> list[Array]:
    """The state after taking steps for as long as they ask, if any is `wanted`."""
    token = _depth.set(depth := _depth.get() + 1)
    names = (f"loop{depth}.{i}" for i in itertools.count())
    count, *own = [variable(next(names)) for _ in range(1 + sum(part.size for part in state))]
    try:
        after, going = step(symbols(count), *_shaped_like(state, own))
    finally:
        _depth.reset(token)
    results = [_any_of(going)]
    for old, new in zip(state, after, strict=True):
        results += map(real, nodes_of(np.broadcast_to(new, old.shape)))
    outside = _outside(results, frozenset(node.value for node in (count, *own)))
    start = packed(*(real(node) for part in state for node in nodes_of(part)))
    loop = _loop([count, *own], outside, results)(_any_of(wanted), start, packed(*outside))
    return _shaped_like(state, items(loop, len(own)))


def _any_of(flags: Array | bool) -> Node:
    found = as_node(False)
    for node in nodes_of(flags):
        found = found | node
    return found


def _shaped_like(models: Sequence[Array], nodes: Sequence[Node]) -> list[Array]:
    rest = iter(nodes)
    return [from_nodes(itertools.islice(rest, model.size), model.shape) for model in models]
