"""From a graph to a scalar function, which every engine can compile."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.law import Function
from numbadist._math.primitives import where
from numbadist._tracing.graph import CONSTANT, Node, in_order

Outputs = Node | Sequence["Outputs"]
"""A node, or tuples of them to any depth."""


def flattened(outputs: Outputs) -> list[Node]:
    if isinstance(outputs, Node):
        return [outputs]
    return [node for part in outputs for node in flattened(part)]


def hoistable(outputs: Outputs, fixed: frozenset[str]) -> list[Node]:
    """The last numbers on the way to the outputs that depend on the `fixed` variables alone."""

    def stops(node: Node) -> bool:
        return node.variables <= fixed and node.op.number and not node.boolean

    nodes = in_order(flattened(outputs), lambda node: () if stops(node) else node.operands)
    return [node for node in nodes if node.args and stops(node)]


def may_decline(outputs: Outputs, given: Sequence[Node]) -> bool:
    """Whether printing it as `quick` makes any difference."""
    return any(node.op.quick for node in needed(outputs, given))


def _operands(node: Node, quick: bool) -> list[Node]:
    return node.operands[node.op.quick_reads if quick else slice(None)]


def needed(outputs: Outputs, given: Sequence[Node], quick: bool = False) -> list[Node]:
    """The nodes that must be computed, in order."""
    known = {node.key for node in given}
    nodes = in_order(flattened(outputs), lambda n: () if n.key in known else _operands(n, quick))
    return [node for node in nodes if node.key not in known]


def printed(
    name: str,
    inputs: Sequence[Node | Sequence[Node]],
    outputs: Outputs,
    *,
    quick: bool = False,
    inline: bool = True,
) -> Function:
    """The function from `inputs` to `outputs`. Its name must be unique to what it computes.

    An input may be any node, whose value the caller then supplies, or a tuple of variables. With
    `quick`, the results are NaN wherever the quick version of a primitive declines.
    """
    namespace: dict[str, object] = {
        "INF": math.inf,
        "NAN": math.nan,
        "where": where,
        "float64": np.float64,
    }
    labels: dict[str, str] = {}
    lines: list[str] = []
    declined = []

    def assign(node: Node, source: str) -> None:
        labels[node.key] = f"v{len(lines)}"
        lines.append(f"{labels[node.key]} = {source}")

    for i, given in enumerate(inputs):
        for j, node in enumerate(flattened(given)):
            source = f"a{i}" if isinstance(given, Node) else f"a{i}[{j}]"
            assign(node, f"float64({source})" if node.op.number and not node.boolean else source)
    for node in needed(outputs, flattened(inputs), quick):
        if node.op is CONSTANT:
            labels[node.key] = _literal(node.value)
            continue
        code = node.op.quick if quick and node.op.quick else node.op.code
        arguments = [labels[arg.key] for arg in _operands(node, quick)]
        if isinstance(code, str):
            assign(node, code.format(*arguments))
        else:
            namespace[callee := f"f{len(lines)}"] = code
            assign(node, f"{callee}({', '.join(arguments)})")
        if code is node.op.quick:
            result = labels[node.key] + ("" if node.op.number else "[0]")
            declined.append(f"({result} != {result})")
    result = _result(outputs, labels)
    if declined:  # a comparison would otherwise swallow the NaN
        first = flattened(outputs)[0]
        lines.append(f"first = where({' | '.join(declined)}, NAN, {labels[first.key]})")
        result = result.replace(labels[first.key], "first", 1)
    arguments = [f"a{i}" for i in range(len(inputs))]
    header = f"def formula({', '.join(arguments)}) -> {_annotation(outputs)}:"
    source = "\n    ".join([header, *lines, f"return {result}"])
    exec(compile(source, f"<{name}>", "exec"), namespace)
    function: Function = namespace["formula"]  # type: ignore[assignment]
    function.__qualname__, function.__module__ = name, __name__
    return scalar(function) if inline else routine(function)


def _literal(value: float) -> str:
    return f"({value!r})".replace("inf", "INF").replace("nan", "NAN")


def _annotation(outputs: Outputs) -> str:
    if isinstance(outputs, Node):
        return "bool" if outputs.boolean else "float"
    return f"tuple[{', '.join(map(_annotation, outputs)) or '()'}]"


def _result(outputs: Outputs, labels: Mapping[str, str]) -> str:
    if isinstance(outputs, Node):
        return labels[outputs.key]
    return f"({''.join(f'{_result(part, labels)}, ' for part in outputs)})"
