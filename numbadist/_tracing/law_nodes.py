"""Any law's density, tails and quantiles as primitives, whose slopes are its own gradients."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.domains import F64
from numbadist._core.elements import element
from numbadist._core.elements.context import validity
from numbadist._core.law import Function, Law, Parameterization
from numbadist._math.primitives import NAN, int64
from numbadist._rng.xoroshiro import U64, local_stream
from numbadist._tracing.graph import Node, Primitive, as_node, substituted, variable
from numbadist._tracing.primitives import EXP, FLOOR, HELD, NONE, TIMES_OR_ZERO, items, where

_LARGEST_INTEGER = 2.0**63 - 1024


class TracedLaw(Law):
    """A law whose formulas were printed from graphs, of which another law's formula needs these."""

    ends: Sequence[Node]
    landmarks: Sequence[Node]

    def integrates(self, quantity: str) -> bool:
        """Whether a quantity is found by numerical integration."""
        return False


def parameter(name: str) -> Node:
    """The variable of a parameter, which no other variable can be mistaken for."""
    return variable(f"self.{name}")


@scalar
def _whole(x: float) -> int:
    return int64(x if abs(x) <= _LARGEST_INTEGER else 0.0)


_TRUNCATED = Primitive("int64", _whole, active=NONE, number=False)
as_float = Primitive("as_float", "float64({})", active=NONE)


def _ones(group: Node, *entries: Node) -> list[float]:
    """Any slopes will do: a result that moves with a tuple has no derivative, and must say so."""
    return [1.0] * len(entries)


@functools.cache
def _tuple(length: int) -> Primitive:
    return Primitive(f"tuple{length}", f"({'{}, ' * length})", _ones, number=False)


def packed(*entries: Node | float) -> Node:
    return _tuple(len(entries))(*entries)


def _typed(form: Parameterization, params: Sequence[Node]) -> Node:
    pairs = zip(params, form.domains, strict=True)
    return packed(*(_TRUNCATED(p) if domain.kind is int else p for p, domain in pairs))


@functools.cache
def _passes(form: Parameterization, quantity: str) -> tuple[Function, Function | None]:
    """(values, params, constants) → outputs; and its first pass, if it has a second."""
    inner, named = element(form, quantity, F64), scalar_named(f"{form.name}.{quantity}.node")
    first, second = inner.first, inner.second

    @named
    def quick(values: tuple, params: tuple, constants: tuple) -> tuple:
        return first((), values, params, constants)

    @named
    def careful(values: tuple, params: tuple, constants: tuple) -> tuple:
        outputs = first((), values, params, constants)
        if outputs[0] == outputs[0]:
            return outputs
        return second(local_stream((U64(0), U64(0))), (), values, params, constants)  # type: ignore[misc]

    return (careful, quick) if second else (quick, None)


@functools.cache
def _outputs_primitive(form: Parameterization, quantity: str) -> Primitive:
    careful, quick = _passes(form, quantity)
    return Primitive(f"{form.name}.{quantity}.outputs", careful, number=False, quick=quick)


@functools.cache
def _prepare(form: Parameterization, quantity: str) -> Primitive:
    prepare = element(form, quantity, F64).prepare
    return Primitive(f"{form.name}.{quantity}.constants", prepare, number=False)


def arguments(form: Parameterization, quantity: str, params: Sequence[Node]) -> tuple[Node, Node]:
    """The parameters and the constants, which are nodes of their own so as to leave the loop."""
    typed, count = _typed(form, params), element(form, quantity, F64).constants
    return typed, packed(*items(_prepare(form, quantity)(typed), count))


def outputs(
    form: Parameterization, quantity: str, values: Sequence[Node], params: Sequence[Node]
) -> list[Node]:
    """All the results of a quantity, which have no derivatives."""
    groups = packed(*values), *arguments(form, quantity, params)
    count = len(element(form, quantity, F64).outputs)
    return items(_outputs_primitive(form, quantity)(*groups), count)


def _log_slopes(
    form: Parameterization, quantity: str, x: Node, params: Sequence[Node]
) -> list[Node]:
    """The derivatives of the log of a density or tail: in x, and then in each parameter."""
    if quantity.endswith("prob"):
        found = outputs(form, "grad_log_prob", [x], params)
    else:
        found = outputs(form, "any_tail_gradient", [x, as_node(quantity.endswith("sf"))], params)
    by_x = as_node(0.0) if form.law.kind is int else found.pop()
    return [by_x, *(as_node(0.0) if d.kind is int else found.pop(0) for d in form.domains)]


def _slopes(form: Parameterization, quantity: str, y: Node, x: Node, *rest: Node) -> list[Node]:
    params = rest[: len(form.names)]
    if quantity not in ("icdf", "isf"):
        slopes = _log_slopes(form, quantity, x, params)
        return slopes if "log" in quantity else [TIMES_OR_ZERO(y, slope) for slope in slopes]
    if form.law.kind is int:
        return [as_node(0.0)] * (1 + len(params))
    # A quantile moves so as to keep its tail at the level x.
    by_value, *slopes = _log_slopes(form, quantity[1:], y, params)
    return [1 / (x * by_value), *(-slope / by_value for slope in slopes)]


def _landmarks(form: Parameterization, *rest: Node) -> list[Node]:
    params = rest[: len(form.names)]
    if isinstance(form.law, TracedLaw):
        return _of_params(form, (*form.law.ends, *form.law.landmarks), params)
    # A built-in density is continuous at its mode, so no mass crosses there as it moves.
    modes = outputs(form, "mode", [], params) if "mode" in form.law.formulas else []
    return [*support_of(form, params), *map(HELD, modes)]


@functools.cache
def _primitive(form: Parameterization, quantity: str) -> Primitive:
    count = len(form.names)

    def of_one_value(call: Function) -> Function:
        @scalar_named(f"{call}")
        def value(x: float, params: tuple, constants: tuple) -> float:
            return call((x,), params, constants)[0]

        return value

    careful, quick = _passes(form, quantity)
    return Primitive(
        f"{form.name}.{quantity}",
        of_one_value(careful),
        functools.partial(_slopes, form, quantity),
        active=slice(1 + count),
        steep=True,
        quick=quick and of_one_value(quick),
        landmarks=None if quantity[0] == "i" else functools.partial(_landmarks, form),
        stepwise=form.law.kind is int,
        unread=slice(1, 1 + count),
    )


def evaluated(form: Parameterization, quantity: str, x: Node, params: Sequence[Node]) -> Node:
    """A density, tail or quantile at x. It is NaN if the parameters are invalid."""
    if quantity == "prob":
        return EXP(evaluated(form, "log_prob", x, params))
    groups = arguments(form, quantity, params)
    return where(_are_whole(form, params), _primitive(form, quantity)(x, *params, *groups), NAN)


@functools.cache
def _already_found(form: Parameterization, quantity: str) -> Primitive:
    """`_primitive`, with its slopes and landmarks, where the value is given as a last argument."""
    own = _primitive(form, quantity)
    return dataclasses.replace(
        own, name=f"{own.name}.found", code="{}", quick=None, unread=own.active
    )


def log_tails(form: Parameterization, x: Node, params: Sequence[Node]) -> list[Node]:
    """`log_cdf` and `log_sf`, for the cost of one if the law has a formula for its smaller tail."""
    names = "log_cdf", "log_sf"
    if "tail" not in form.law.formulas:
        return [evaluated(form, name, x, params) for name in names]
    pairs = zip(names, outputs(form, "log_tails", [x], params), strict=True)
    found = [_already_found(form, name)(x, *params, value) for name, value in pairs]
    return [where(_are_whole(form, params), value, NAN) for value in found]


def _are_whole(form: Parameterization, params: Sequence[Node]) -> Node:
    """Whether the integer parameters are valid, which kernels leave to the constructor."""
    good = as_node(True)
    for p, domain in zip(params, form.domains, strict=True):
        if domain.kind is int:
            good &= (p == FLOOR(p)) & (p >= domain.low) & (p <= min(domain.high, _LARGEST_INTEGER))
    return good


@functools.cache
def _validity(form: Parameterization) -> Primitive:
    return Primitive(f"{form.name}.valid", validity(form, F64), active=NONE, boolean=True)


def are_valid(form: Parameterization, params: Sequence[Node]) -> Node:
    return _validity(form)(_typed(form, params), packed()) & _are_whole(form, params)


def support_of(form: Parameterization, params: Sequence[Node]) -> list[Node]:
    """The two ends. Most laws' are parameters or constants, which makes them differentiable."""
    if isinstance(form.law, TracedLaw):
        return _of_params(form, form.law.ends, params)
    support = form.law.formulas["support"].function.__wrapped__  # type: ignore[attr-defined]
    try:
        return [as_node(end) for end in support(*params, *form.flags)]
    except TypeError:  # it calls compiled code
        ends = outputs(form, "support", [], params)
        return [HELD(end) for end in ends] if form.law.kind is int else ends


def _of_params(
    form: Parameterization, graphs: Sequence[Node], params: Sequence[Node]
) -> list[Node]:
    values = {parameter(name).value: p for name, p in zip(form.names, params, strict=True)}
    return [substituted(graph, values) for graph in graphs]
