"""The derivative of a graph, as another graph that shares its nodes.

Derivatives are carried forward, so that a `where` selects one and never meets the other side's NaN.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Mapping

from numbadist._tracing.graph import (
    CONSTANT,
    VARIABLE,
    Node,
    as_node,
    in_order,
    substituted,
    variable,
)
from numbadist._tracing.primitives import DIVIDE, EXP, LOG, MULTIPLY, TIMES_OR_ZERO, WHERE, where

_ZERO, _NAN = as_node(0.0), as_node(math.nan)


def derivative(output: Node, name: str) -> Node:
    """The partial derivative in one variable. NotImplementedError if a primitive has none."""
    return along(output, {name: as_node(1.0)})


def slope_at(function: Callable[[Node], Node], place: Node) -> Node:
    """The derivative of a function of one argument."""
    argument = variable("slope.argument")
    return substituted(derivative(function(argument), argument.value), {argument.value: place})


def along(output: Node, direction: Mapping[str, Node]) -> Node:
    """The rate of change when each of some variables moves at its own rate."""
    # A rate that is known only at run time may be 0 beside an infinite slope.
    may_rest = any(rate.op is not CONSTANT for rate in direction.values())
    rates: dict[str, Node] = {}
    for node in in_order([output], lambda node: node.args[node.op.active]):
        moves = [rates.get(arg.key) for arg in node.args[node.op.active]]
        if node.op is VARIABLE and node.value in direction:
            rates[node.key] = direction[node.value]
        elif node.op is LOG and moves[0] is not None:
            rates[node.key] = _relative(node.args[0], rates, may_rest)
        elif any(move is not None for move in moves):
            rates[node.key] = _chained(node, moves, may_rest)
    return rates.get(output.key, _ZERO)


def _relative(node: Node, rates: Mapping[str, Node], may_rest: bool) -> Node:
    """The rate of a node's log. Taken a factor at a time, it does not underflow as the node may."""
    if node.key not in rates:
        return _ZERO
    if node.op is EXP:
        return rates[node.args[0].key]
    if node.op is WHERE and _NAN.key not in (side.key for side in node.args):
        return where(node.args[0], *(_relative(side, rates, may_rest) for side in node.args[1:]))
    if node.op is MULTIPLY or node.op is DIVIDE:
        first, second = (_relative(factor, rates, may_rest) for factor in node.args)
        return first + second if node.op is MULTIPLY else first - second
    return TIMES_OR_ZERO(1 / node, rates[node.key]) if may_rest else rates[node.key] * (1 / node)


def _chained(node: Node, moves: list[Node | None], may_rest: bool) -> Node:
    if node.op is WHERE:
        # A side that is NaN stands for a fault, which its derivative must not hide.
        stills = [side if side.key == _NAN.key else _ZERO for side in node.args[1:]]
        rates = [still if move is None else move for move, still in zip(moves, stills, strict=True)]
        return where(node.args[0], *rates)
    if node.op.slopes is None:
        raise NotImplementedError(f"{node.op.name} has no derivative")
    terms = []
    for slope, move in zip(map(as_node, node.op.slopes(node, *node.args)), moves, strict=True):
        if move is not None and not slope.equals(0):
            guarded = (may_rest or node.op.steep) and CONSTANT not in (slope.op, move.op)
            terms.append(TIMES_OR_ZERO(slope, move) if guarded else slope * move)
    return functools.reduce(operator.add, terms, _ZERO)
