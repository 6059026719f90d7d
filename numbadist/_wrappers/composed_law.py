"""A composition as a law of flat parameters, which users' kernels take as they take a family."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping

from numbadist._cached import cached_property
from numbadist._compiler.jit import scalar
from numbadist._core.arraymath import sum_to, working_on
from numbadist._core.domains import EXTENDED_REAL, F64, INTEGER
from numbadist._core.elements import Element
from numbadist._core.law import DEFINED_FORMS, Formula, Law, Parameterization
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.operation import NO_DRAW
from numbadist._math.primitives import int64
from numbadist._math.primitives import where as select
from numbadist._registry import built_ins
from numbadist._tracing.arrays import nodes_of
from numbadist._tracing.draws import STREAM
from numbadist._tracing.graph import Node, Primitive, as_node, digest, in_order
from numbadist._tracing.loops import is_loop
from numbadist._tracing.primitives import real, where
from numbadist._tracing.printing import hoistable, may_decline, printed
from numbadist._wrappers.composition import BOOL, Graph, composition_of
from numbadist._wrappers.formulas import FORMULAS
from numbadist._wrappers.stream_draws import Stream
from numbadist._wrappers.structure import Leaf, Made, Number, described, with_leaves

_SUMMARIES = "mean", "variance", "stddev", "mode", "entropy"
_OF_A_VALUE = "log_prob", "prob", "cdf", "sf", "log_cdf", "log_sf"
_BY_FORMULA = {
    **{name: name for name in (*_OF_A_VALUE, *_SUMMARIES, "grad_log_prob")},
    "quantile": "any_quantile",
    "grad_tail": "any_tail_gradient",
    "variate": "draw",
}
"""The quantity that stands for each of a family's formulas."""
_WITH_A_SIDE = {"any_quantile": "_quantile", "any_tail_gradient": "_grad_log_tail"}
_GRADIENTS = "grad_log_prob", "any_tail_gradient", "likelihood"


@scalar
def _count(x: float) -> int:
    return select(abs(x) <= 2.0**53, int64(select(abs(x) <= 2.0**53, x, 0.0)), NO_DRAW)


_COUNT = Primitive("count", _count, number=False)


class ComposedLaw(Law):
    """Its parameters are named by their paths, such as "d.loc" and "weights.0"."""

    def __init__(self, structure: Made) -> None:
        self.structure, self._composition = structure, composition_of(structure)
        self._params, self._traced = self._composition.params, self._composition.traced
        title = structure.kind.__name__
        super().__init__(f"{title}_{digest(described(structure))}", self._composition.law._kind)
        self.title, self.dear_constants = title, self._composition.has_dear_setup
        self.formulas = _Formulas(self)  # type: ignore[assignment]
        names, whole = self._composition.paths, self._traced.whole
        domains = {
            name: INTEGER if name in whole or name.rpartition(".")[0] in whole else EXTENDED_REAL
            for name in names
        }
        self.form = DEFINED_FORMS[self.name] = Parameterization(self, domains)

    def _graph(self, quantity: str) -> Graph:
        composition, law = self._composition, self._composition.law
        if quantity == "draw":
            return Graph([], {"": law._from_stream(Stream())})  # type: ignore[attr-defined]
        if quantity in _SUMMARIES:
            return Graph([], {"": law._compute_summary(quantity)})
        if quantity == "likelihood":
            return composition.graph("_terms", (F64, None, True, False))
        if quantity in _WITH_A_SIDE:
            return composition.graph(_WITH_A_SIDE[quantity], (F64, BOOL))
        formula, settings = FORMULAS[quantity]
        return composition.graph(formula, (F64, *settings))

    def _by_parameter(self, partials: dict[str, Array]) -> list[Node]:
        """A discrete law's bounds and transforms have no gradient in Python, and here one of 0."""
        found: list[Node] = []
        for path, shape in self._traced.shapes.items():
            if path in partials:
                found += nodes_of(sum_to(partials[path], shape))
            elif path not in self._traced.whole:
                unknown = "transforms." in path and not self._composition.law.support.is_discrete
                found += [as_node(math.nan if unknown else 0.0)] * math.prod(shape)
        return found

    @functools.cache  # noqa: B019 (a law lasts as long as its kernels do)
    def _outputs(self, quantity: str) -> tuple[list[Node], list[Node]]:
        """The variables of a quantity's values, and its results."""
        with working_on(CPU):
            values, results = graph = self._graph(quantity)
            outputs = graph.outputs if quantity not in _GRADIENTS else self._by_parameter(results)
        if quantity == "likelihood":
            outputs = nodes_of(results[""]) + outputs
        elif quantity in _GRADIENTS and self.kind is float:
            outputs += nodes_of(results.get("value", 0.0))
        # It is a number, so that it is worked out with the other constants.
        valid = real(self._composition.valid) > 0
        return values, [where(valid, output, math.nan) for output in outputs]

    def _hoistable(self, quantity: str) -> list[Node]:
        return hoistable(self._outputs(quantity)[1], frozenset(p.value for p in self._params))

    @cached_property
    def _kept(self) -> list[Node]:
        """The density's constants, with the tails that they came from, which other methods need."""
        constants = self._hoistable("log_prob")
        dear = [n for n in in_order(constants) if n.op.steep or (n.args and is_loop(n.args[0]))]
        return list({node.key: node for node in (*constants, *dear)}.values())

    def _constants(self, quantity: str) -> tuple[str, list[Node]]:
        """A name for them, which is the same for quantities that share them, and their nodes."""
        if self.dear_constants and quantity not in _GRADIENTS:
            return "kept", self._kept
        return quantity, self._hoistable(quantity)

    @functools.cache  # noqa: B019
    def _preparation(self, name: str, flat: bool) -> object:
        constants = self._kept if name == "kept" else self._hoistable(name)
        inputs = self._params if flat else [self._params]
        return printed(f"{self.name}.{name}.constants.{flat}", inputs, constants)

    @functools.cache  # noqa: B019
    def element(self, quantity: str) -> Element:
        quantity = quantity.removeprefix("lone_")
        (values, outputs), (shared, constants) = self._outputs(quantity), self._constants(quantity)
        name, groups = f"{self.name}.{quantity}", [(), values, self._params, constants]
        kinds: tuple[tuple[type, ...], ...] = (float, int)[: len(values)], (float,) * len(outputs)
        if quantity == "draw":  # its one pass is the second, which has the stream
            declined = [as_node(math.nan)]
            if self.kind is int:
                outputs, declined = [_COUNT(*outputs)], [_COUNT(*declined)]
            first, kinds = printed(name, groups, declined), ((), (self.kind,))
        else:
            first = printed(name, groups, outputs, quick=bool(values))
        has_second = quantity == "draw" or (values and may_decline(outputs, constants))
        second = printed(f"{name}.careful", [STREAM, *groups], outputs) if has_second else None
        return Element(first, second, self._preparation(shared, False), len(constants), *kinds)  # type: ignore[arg-type]

    def formula_for(self, quantity: str) -> Formula:
        """All that is asked of it is how it prepares, and whether it has a second pass."""
        inner, prepare = (
            self.element(quantity),
            self._preparation(self._constants(quantity)[0], True),
        )
        return Formula(inner.first, prepare, inner.second or inner.first, None, False, (), False)  # type: ignore[arg-type]


class _Formulas(Mapping[str, Formula]):
    """Each is traced when it is first asked for."""

    def __init__(self, law: ComposedLaw) -> None:
        self._law = law

    def __contains__(self, name: object) -> bool:
        return name in _BY_FORMULA

    def __getitem__(self, name: str) -> Formula:
        return self._law.formula_for(_BY_FORMULA[name])

    def __iter__(self) -> Iterator[str]:
        return iter(_BY_FORMULA)

    def __len__(self) -> int:
        return len(_BY_FORMULA)


_law_of = functools.cache(ComposedLaw)


@functools.cache
def form_of(structure: Made) -> Parameterization:
    """It ignores precision and values, so that Numba gives laws of one structure one type."""

    def general(leaf: Leaf) -> Leaf:
        if isinstance(leaf, Number):
            return leaf._replace(precision=None)
        owners = [cls for cls in built_ins(Univariate).values() if leaf.form in _declared(cls)]
        return leaf._replace(family=next(iter(owners), Univariate), precision=None)

    return _law_of(with_leaves(structure, general)).form


def _declared(family: type) -> tuple[Parameterization, ...]:
    """A family that is traced has none, and is not traced just to ask."""
    return vars(family).get("_FORMS", ())
