"""A wrapper's formulas as graphs, and those graphs as kernels."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from numbadist._cached import cached_property
from numbadist._compiler.jit import calls_a_routine
from numbadist._core.arraymath import sum_to, working_on
from numbadist._core.domains import F64
from numbadist._engine.backend import Array, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.operation import Operation, Slot
from numbadist._tracing.arrays import nodes_of, symbols
from numbadist._tracing.draws import STREAM
from numbadist._tracing.graph import Node, as_node, digest, variable
from numbadist._tracing.law_nodes import TracedLaw
from numbadist._tracing.loops import is_loop
from numbadist._tracing.primitives import real
from numbadist._tracing.printing import hoistable, may_decline, needed, printed
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.formulas import as_results
from numbadist._wrappers.structure import Family, Made, Number, Structure, on_symbols, parts_of

Kinds = tuple[np.dtype | bool | None, ...]
"""For each argument of a formula, the dtype of an array, or else a setting itself."""
BOOL = np.dtype(bool)
_COMPOSITIONS: dict[Structure, Composition] = {}
_OPERATIONS: dict[str, Operation] = {}


class Graph(NamedTuple):
    values: list[Node]
    """The variables for a formula's arrays."""
    results: dict[str, Array]

    @property
    def outputs(self) -> list[Node]:
        return [real(node) for result in self.results.values() for node in nodes_of(result)]


class Composition:
    """All the laws of one structure."""

    def __init__(self, structure: Structure) -> None:
        with working_on(CPU):
            self.structure, self.traced = structure, on_symbols(structure)
            self.law: Wrapper = self.traced.value
            self.params = self.traced.variables
            self.paths: list[str] = [p.value.removeprefix("self.") for p in self.params]
            self.valid = _holds(self.law)

    @cached_property
    def keeps_own_rules(self) -> Node:
        """`valid`, taking the laws within for valid."""
        alone = object.__new__(type(self.law))
        vars(alone).update(vars(self.law), _invalid=None)
        with working_on(CPU):
            alone._check()
        return _holds(alone)

    @cached_property
    def integrates_tails(self) -> bool:
        """Whether some family within has its tails or quantiles only by integration."""
        laws = [part.form.law for part in _within(self.structure) if isinstance(part, Family)]
        own = [law for law in laws if isinstance(law, TracedLaw)]
        return any(law.integrates("sf") or law.integrates("isf") for law in own)

    @cached_property
    def may_copy_entries(self) -> bool:
        """Whether `values_of` may read numbers out of an array, whose owner may then change it."""
        parts = list(_within(self.structure))
        families = [part for part in parts if isinstance(part, Family)]
        return any(isinstance(part, Number) for part in parts) or any(
            any(f.shapes) for f in families
        )

    @cached_property
    def has_dear_setup(self) -> bool:
        made = [part.kind for part in _within(self.structure) if isinstance(part, Made)]
        return any(getattr(kind, "_HAS_DEAR_SETUP", False) for kind in made)

    @functools.cache  # noqa: B019 (a composition lasts as long as its kernels do)
    def graph(self, formula: str, kinds: Kinds) -> Graph:
        """It assumes valid parameters."""
        values: list[Node] = []

        def argument(kind: np.dtype | bool | None) -> Array | bool | None:
            if not isinstance(kind, np.dtype):
                return kind
            values.append(node := variable(f"value{len(values)}"))
            return symbols(node != 0) if kind == BOOL else symbols(node, kind)

        with working_on(CPU):
            results = as_results(getattr(self.law, formula)(*map(argument, kinds)))
            if formula == "_terms":  # a parameter that components share has one total
                shapes = {"": (), **self.traced.shapes}
                results = {name: sum_to(terms, shapes[name]) for name, terms in results.items()}
        return Graph(values, results)


def composition_of(structure: Structure) -> Composition:
    if (found := _COMPOSITIONS.get(structure)) is None:
        found = _COMPOSITIONS.setdefault(structure, Composition(structure))
    return found


def _holds(law: Wrapper) -> Node:
    return ~nodes_of(law._invalid[0])[0] if law._invalid else as_node(True)


def _within(structure: Structure) -> Iterator[Structure]:
    yield structure
    for part in parts_of(structure):
        yield from _within(part)


def operation_of(
    inputs: Sequence[Sequence[Node]], outputs: Sequence[Node], passes: str, long: bool = True
) -> Operation:
    """`passes` is "quick", which gives NaN for what it cannot do, "careful", or "both" in turn."""
    known = [node for group in inputs for node in group]
    name = f"fused_{digest(passes, long, [len(group) for group in inputs], *known, *outputs)}"
    if name not in _OPERATIONS:
        first = printed(name, [(), *inputs], outputs, quick=passes != "careful")
        second = None
        if passes == "both" and may_decline(outputs, known):
            second = printed(f"{name}.careful", [STREAM, (), *inputs], outputs)
        groups = tuple((Slot(F64),) * len(group) for group in inputs)
        results = (F64,) * len(outputs)
        _OPERATIONS[name] = Operation(name, groups, results, first, second, long=long)
    return _OPERATIONS[name]


class Setup:
    """From the parameters to some constants. The rare paths are compiled only if one is taken."""

    def __init__(self, params: list[Node], constants: list[Node]) -> None:
        self._params, self.constants = params, constants
        self._outputs = [as_node(0.0), *constants]  # the first says whether it has declined

    @cached_property
    def quick(self) -> Operation:
        return operation_of([self._params], self._outputs, "quick")

    @cached_property
    def careful(self) -> Operation:
        return operation_of([self._params], self._outputs, "careful")


class Kernel:
    """One formula of one composition."""

    def __init__(self, composition: Composition, graph: Graph, long: bool) -> None:
        self._graph, self._params, self._long = graph, composition.params, long
        self.endings: dict[str, Shape] = {k: result.shape for k, result in graph.results.items()}
        self.entries = [
            (k, index) for k, ending in self.endings.items() for index in np.ndindex(ending)
        ]
        """For each output, the result that it belongs to and its place along the last axes."""
        constants = hoistable(graph.outputs, frozenset(p.value for p in self._params))
        self.setup = Setup(self._params, constants)
        read = {node.key for node in needed(graph.outputs, constants)}
        self.read = [i for i, p in enumerate(self._params) if p.key in read]
        """The parameters that it needs beside the constants."""
        nodes = needed(graph.outputs, [])
        self.size, self.has_loops = len(nodes), any(map(is_loop, nodes))

    @cached_property
    def prepared(self) -> Operation:
        known = [*(self._params[i] for i in self.read), *self.setup.constants]
        return operation_of([self._graph.values, known], self._graph.outputs, "both", self._long)

    @cached_property
    def whole(self) -> Operation:
        """For a batch so large that its constants are better computed in passing."""
        return operation_of(
            [self._graph.values, self._params], self._graph.outputs, "both", self._long
        )

    @cached_property
    def is_slow(self) -> bool:
        """It would gain too little from another kernel for numbers, so takes them as arrays."""
        return self._long or calls_a_routine(self.prepared.first)
