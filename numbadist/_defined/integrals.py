"""The integrals of one density, as primitives that a graph can hold and differentiate."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from numbadist._compiler.jit import routine_named
from numbadist._defined.definition import Definition, X
from numbadist._numerical import walk
from numbadist._numerical.integrand import MASS, MASS_SLOPE, Density, Numbers, Weight
from numbadist._numerical.mode import mode
from numbadist._numerical.pieces import new_anchor
from numbadist._tracing.derivatives import along
from numbadist._tracing.graph import (
    Node,
    Primitive,
    apply,
    as_node,
    digest,
    in_order,
    substituted,
    variable,
)
from numbadist._tracing.landmarks import landmarks
from numbadist._tracing.law_nodes import packed
from numbadist._tracing.primitives import EXP, FLOOR, NONE, WHERE, real, where
from numbadist._tracing.printing import hoistable, printed

_NEW_ANCHOR = Primitive("new_anchor", new_anchor, active=NONE)
_INDEX, _VELOCITY = variable("index"), variable("velocity")
_NAN = as_node(math.nan)


def _rate(graph: Node, direction: dict[str, Node]) -> Node:
    """NaN if it has no derivative, which spoils only the integrals that need one."""
    try:
        return along(graph, direction)
    except NotImplementedError:
        return _NAN


def _calls_a_function(graph: Node) -> bool:
    return any(callable(node.op.code) and node.op is not WHERE for node in in_order([graph]))


def _packed_weight(*entries: Node | float) -> Node:
    return packed(*entries, *(MASS, 0.0, 0.0, 0.0, 0.0, -math.inf)[len(entries) :])


class Integrals:
    """Limits of ±inf stand for the ends of the support. Masses are logs, and are not normalised."""

    def __init__(self, definition: Definition) -> None:
        self._definition, self._density = definition, definition.given["log_prob"]
        self.landmarks = landmarks(self._density, X)
        self._places = self._candidates()
        self.anchors = self._places[:2]
        for place in self._places[2:]:
            self.anchors.append(_NEW_ANCHOR(place, packed(*self.anchors)))
        settings = definition.domains, definition.discrete, *definition.ends, self._density
        self._compile(f"density_{digest(*settings, definition.never_jumps)}")

    def _candidates(self) -> list[Node]:
        (low, high), places = self._definition.ends, self.landmarks.places
        places = [
            place
            for place in places
            if place.key not in (low.key, high.key)
            and not any(test.equals(True) for test in (place <= low, place >= high))
        ]
        # A walk needs one finite anchor.
        lost = functools.reduce(np.logical_and, [~np.isfinite(p) for p in (low, high, *places)])
        if not any((abs(place) < math.inf).equals(True) for place in (low, high, *places)):
            places.append(where(lost, 0.0, _NAN))
        if self._definition.discrete:
            return [low - 0.5, high + 0.5, *(FLOOR(place) + 0.5 for place in places)]
        return [low, high, *places]

    def _compile(self, name: str) -> None:
        definition, named = self._definition, routine_named(name)
        # A tuple of parameters may be empty, and Numba cannot pass that within another.
        params = definition.params or [variable("unused")]
        discrete, smooth = definition.discrete, self.landmarks.smooth
        rates = {p.value: real(i == _INDEX) for i, p in enumerate(definition.real_params)}
        slope = _rate(self._density, {X.value: as_node(1.0)})
        score = _rate(self._density, rates if discrete else rates | {X.value: _VELOCITY})
        known = discrete or definition.never_jumps or self.landmarks.complete
        velocities = [_rate(place, rates) if known else _NAN for place in self._places]
        # Special functions of the parameters alone are computed once for each integral.
        constants = hoistable((self._density, slope), frozenset(p.value for p in params))
        given = [*params, *filter(_calls_a_function, constants)]
        largest = functools.reduce(lambda a, p: apply("maximum", a, abs(p)), params, as_node(1.0))
        prepare = printed(f"{name}.prepare", [params], (given, largest), inline=False)
        log_and_slope = printed(f"{name}.log_and_slope", [X, given], (self._density, slope))
        scored = printed(f"{name}.score", [X, _VELOCITY, _INDEX, given], score, inline=False)
        anchors_of = printed(f"{name}.anchors", [params], self.anchors, inline=False)
        velocities_of = printed(f"{name}.velocities", [_INDEX, params], velocities, inline=False)
        at_rest = (0.0,) * len(velocities)

        @named
        def density(params: Numbers) -> Density:
            (given, largest), anchors = prepare(params), anchors_of(params)
            return Density(log_and_slope, scored, given, largest, anchors, discrete, smooth)

        @named
        def integral(low: float, high: float, unit: float, w: Numbers, params: Numbers) -> float:
            moves = velocities_of(w[1], params) if w[0] >= MASS_SLOPE else at_rest
            return walk.integral(density(params), moves, Weight(*w), low, high, unit)

        @named
        def quantile(level: float, upper: bool, whole: float, params: Numbers) -> float:
            return walk.quantile(density(params), at_rest, level, upper, whole)

        @named
        def highest(whole: float, params: Numbers) -> float:
            return mode(density(params), at_rest, whole)

        count = len(definition.params)
        self._params = packed(*definition.params or [_NAN])
        self._integral = Primitive(f"{name}.integral", integral)
        self._quantile = Primitive(f"{name}.quantile", quantile)
        self._mode = Primitive(f"{name}.mode", highest)
        self._mass = Primitive(
            f"{name}.mass", integral, self._mass_slopes, slice(count + 2), slice(count), steep=True
        )
        self.primitives = self._integral, self._quantile, self._mode, self._mass

    def integral(self, weight: Sequence[Node | float], *limits_and_unit: Node | float) -> Node:
        """`walk.integral`, for a `Weight` whose last entries may be left out."""
        return self._integral(*limits_and_unit, _packed_weight(*weight), self._params)

    def mean(self, weight: Sequence[Node | float], whole: Node) -> Node:
        """The expectation of a weight."""
        return self.integral(weight, -math.inf, math.inf, whole)

    def mass(self, low: Node | float, high: Node | float, whole: Node | float = math.nan) -> Node:
        entries = _packed_weight(MASS)
        return self._mass(*self._definition.params, low, high, whole, entries, self._params)

    def _mass_slopes(self, mass: Node, *args: Node) -> list[Node | float]:
        kinds = [domain.kind for domain in self._definition.domains.values()]
        low, high = args[len(kinds) : len(kinds) + 2]
        slopes: list[Node | float] = [
            self.integral((MASS_SLOPE, kinds[:i].count(float)), low, high, mass)
            if kind is float
            else 0.0
            for i, kind in enumerate(kinds)
        ]
        for limit, sign in (low, -1.0), (high, 1.0):
            ratio = EXP(substituted(self._density, {X.value: limit}) - mass)
            slopes.append(sign * where(abs(mass) < 1e7, ratio, _NAN))
        # Within another formula, the parameters are that one's own values.
        values = {p.value: arg for p, arg in zip(self._definition.params, args, strict=False)}
        return [substituted(as_node(slope), values) for slope in slopes]

    def quantile(self, level: Node, upper: Node, whole: Node) -> Node:
        """Where the log of a tail's probability is `level`. NaN, at no cost, if that is NaN."""
        return self._quantile(level + whole, upper, whole, self._params)

    def mode(self, whole: Node) -> Node:
        return self._mode(whole, self._params)
