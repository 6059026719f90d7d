"""The graph of every member of a family: as it was given, or else derived from the density."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from numbadist._defined.definition import Definition, X
from numbadist._defined.integrals import Integrals
from numbadist._math.elementary import HUGE, LOG_2, next_above
from numbadist._numerical.integrand import (
    LOG_DENSITY,
    LOG_DENSITY_SLOPE,
    MASS_SLOPE,
    MOMENT,
    SCORE_PRODUCT,
)
from numbadist._numerical.walk import TOLERANCE
from numbadist._tracing.derivatives import derivative
from numbadist._tracing.graph import Node, Primitive, apply, as_node, substituted
from numbadist._tracing.primitives import (
    EXP,
    FLOOR,
    HELD,
    LOG,
    LOG1MEXP,
    NONE,
    TIMES_OR_ZERO,
    where,
)

MASS_TOLERANCE = 2 * TOLERANCE
"""How far from 1 the mass of a density may be, if it is said to be normalised."""
_LOG_MOST = math.log(0.9)
"""A tail up to this size gives the other by subtraction."""
_LEAST_COMPLEMENT = 1e-3
"""A formula for one tail serves for the other down to here."""
NEXT_ABOVE = Primitive("next_above", next_above, active=NONE)
_TRUE, _FALSE, _INF, _NAN = as_node(True), as_node(False), math.inf, math.nan


def level_of(u: Node) -> tuple[Node, Node]:
    """The smaller tail, at the middle of the step between two uniform draws, and its side."""
    return where(u < 0.5, u + 2.0**-54, (1 - u) - 2.0**-54), u >= 0.5


class Members:
    """An integral costs nothing where its limits are equal, or its level is NaN. So each that is
    not always wanted takes a condition, `wanted`, and is meaningless where that is false."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self._given = definition, definition.given
        self.integrals = Integrals(definition)
        self.whole = self.integrals.mass(-_INF, _INF)
        """The log of the integral of the density as it was given."""

    def _log_total(self, wanted: Node = _TRUE) -> Node:
        """`whole`, or NaN if that should have been 0 and is not."""
        if not self.definition.normalized:
            return where(np.isfinite(self.whole), self.whole, _NAN)
        if self.definition.has_atom:  # the density has only a part of the mass
            return as_node(0.0)
        whole = HELD(self.integrals.mass(where(wanted, -_INF, _INF), _INF))
        return where(abs(whole) <= MASS_TOLERANCE, whole, _NAN)

    def _at(self, name: str, x: Node) -> Node:
        return substituted(self._given[name], {X.value: x})

    def log_prob(self) -> Node:
        given = self._given["log_prob"]
        return given if self.definition.normalized else given - self._log_total()

    def gradient(self, graph: Node, in_x: bool) -> list[Node]:
        variables = self.definition.real_params + [X] * (in_x and not self.definition.discrete)
        return [derivative(graph, variable.value) for variable in variables]

    # Tails

    def given_tail(self, name: str) -> Node | None:
        if name not in self._given:
            return None
        return self._at(name, FLOOR(X)) if self.definition.discrete else self._given[name]

    def _given_log_tail(self, name: str) -> Node | None:
        logged, plain = self.given_tail(f"log_{name}"), self.given_tail(name)
        return logged if logged is not None or plain is None else apply("log", plain)

    def _integrated(self, upper: bool, wanted: Node, log_total: Node) -> Node:
        cut = FLOOR(X) + 0.5 if self.definition.discrete else X
        low, high = (
            (where(wanted, cut, _INF), _INF) if upper else (-_INF, where(wanted, cut, -_INF))
        )
        return self.integrals.mass(low, high, HELD(log_total)) - log_total

    def _log_tail(self, upper: bool, wanted: Node) -> Node:
        """One side directly: by its formula, unless that is missing or has underflowed."""
        name = "sf" if upper else "cdf"
        given = self._given_log_tail(name)
        if given is not None and f"log_{name}" in self._given:
            return given
        if given is None:
            return self._integrated(upper, wanted, self._log_total(wanted))
        lost = wanted & (given < -690.0)
        return where(lost, self._integrated(upper, lost, self._log_total(lost)), given)

    @functools.cached_property
    def tail(self) -> tuple[Node, Node]:
        """The log of a tail that is not near 1, and whether it is the upper."""
        has = [self._given_log_tail(name) is not None for name in ("cdf", "sf")]
        upper_first = has[1] or not has[0]
        first = self._log_tail(upper_first, _TRUE)
        stands = first < (-LOG_2 if all(has) else _LOG_MOST)
        if not any(has):
            other = self._integrated(False, ~stands, self._log_total())
        elif all(has):
            other = self._log_tail(False, ~stands)
        else:
            far = ~(first < math.log1p(-_LEAST_COMPLEMENT))
            other = where(far, self._log_tail(not upper_first, far), LOG1MEXP(first))
        smaller = where(stands, first, where(other < math.log(0.95), other, _NAN))
        return smaller, stands if upper_first else ~stands

    def probability(self, upper: Node) -> Node:
        """The sf or the cdf, rounded as the method of that name rounds it."""
        log_tail, is_upper = self.tail
        tail, (sf, cdf) = np.exp(log_tail), map(self.given_tail, ("sf", "cdf"))
        return where(
            upper,
            where(is_upper, tail, 1 - tail) if sf is None else sf,
            where(is_upper, 1 - tail, tail) if cdf is None else cdf,
        )

    # Quantiles and draws

    def inverse(self, p: Node, upper: Node, exact: bool) -> Node:
        """For a level up to ½. Unless `exact`, a level need be right only to about 1e-16."""
        sides = [name for name in ("icdf", "isf") if name in self._given]
        if len(sides) == 2:
            return where(upper, self._at("isf", p), self._at("icdf", p))
        if not sides:
            return self.integrals.quantile(LOG(p), upper, self._log_total())
        own = upper if sides == ["isf"] else ~upper
        given = self._at(sides[0], where(own, p, np.minimum(1 - p, 1 - 2.0**-53)))
        if not exact:
            return given
        far = ~own & (p < _LEAST_COMPLEMENT)
        level = where(far, LOG(p), _NAN)
        return where(far, self.integrals.quantile(level, upper, self._log_total(far)), given)

    def quantile(self, p: Node, upper: Node) -> Node:
        if "icdf" in self._given and "isf" in self._given:
            return apply("clip", self.inverse(p, upper, True), *self.definition.ends)
        return self.inverse(np.minimum(p, 1 - p), upper ^ (p > 0.5), True)

    def centre(self) -> Node:
        """A place from which to search for a quantile: the mode, the mean or a landmark."""
        (low, high), found = self.definition.ends, as_node(0.0)
        found = where(np.isfinite(low), low + 1, where(np.isfinite(high), high - 1, found))
        found = where(np.isfinite(low) & np.isfinite(high), 0.5 * low + 0.5 * high, found)
        summaries = [self._given[name] for name in ("mean", "mode") if name in self._given]
        for place in reversed([*summaries, *self.integrals.landmarks.places[:1]]):
            found = where((place > low) & (place < high), place, found)
        return found

    def beside_the_atom(self, quantile: Node, p: Node, upper: Node) -> Node:
        if not self.definition.has_atom:
            return quantile
        low = self.definition.ends[0]
        log_mass = self._at("log_prob", low)
        return where(where(upper, p >= -np.expm1(log_mass), p <= np.exp(log_mass)), low, quantile)

    def inside(self, x: Node) -> Node:
        """Move a draw off an end of the support, where the density may be 0 or infinite."""
        low, high = self.definition.ends
        least = where(low == -_INF, -HUGE, low if self.definition.has_atom else NEXT_ABOVE(low))
        return apply("clip", x, least, where(high == _INF, HUGE, -NEXT_ABOVE(-high)))

    # Summaries

    def _mean_of(self, weight: tuple[Node | float, ...], at_the_atom: Callable[[], Node]) -> Node:
        """The integral of a weight, and its value at the point mass if there is one."""
        mean = self.integrals.mean(weight, self._log_total())
        if not self.definition.has_atom:
            return mean
        term = TIMES_OR_ZERO(EXP(self._given["log_prob"]), at_the_atom())
        return mean + substituted(term, {X.value: self.definition.ends[0]})

    def _moment(self, order: int, centre: Node | float) -> Node:
        return self._mean_of((MOMENT, order, 0.0, centre), lambda: (X - centre) ** order)

    def _score(self, i: int) -> Node:
        """As the integrals have it, that of the index -1 is 0."""
        return as_node(0.0) if i < 0 else self.gradient(self._given["log_prob"], False)[i]

    def _score_product(self, i: int, j: int, a: Node | float, b: Node | float) -> Node:
        return self._mean_of(
            (SCORE_PRODUCT, i, j, a, b), lambda: (self._score(i) - a) * (self._score(j) - b)
        )

    def summary(self, name: str) -> Node:
        """The mean, variance, entropy or mode."""
        if name in self._given:
            return self._given[name]
        if name == "mode":
            return self.integrals.mode(self._log_total())
        if name == "entropy":
            return -self._mean_of((LOG_DENSITY, 0.0, 0.0, self._log_total()), self.log_prob)
        if name == "mean":
            return self._moment(1, 0.0)
        mean = self.summary("mean")
        variance = self._moment(2, where(np.isfinite(mean), mean, 0.0))
        return where(np.isfinite(mean) | (variance == _INF), variance, _NAN)

    def grad_entropy(self) -> list[Node]:
        if "entropy" in self._given:
            try:
                return self.gradient(self._given["entropy"], False)
            except NotImplementedError:
                pass  # it is a built-in law's, whose integral serves as well
        centre = self._log_total() - self.summary("entropy")

        def slope(i: int) -> Node:
            weight = LOG_DENSITY_SLOPE, i, 0.0, centre
            found = -self._mean_of(weight, lambda: self._score(i) * (self.log_prob() - centre + 1))
            if self.definition.normalized:
                return found
            return found + self.integrals.mean((MASS_SLOPE, i), self._log_total())

        return [slope(i) for i in range(len(self.definition.real_params))]

    def speed_of_ends(self) -> Node:
        """0 unless the support moves with a real parameter."""
        speed = as_node(0.0)
        for end in self.definition.ends:
            for slope in self.gradient(end, False):
                speed = speed + where(np.isfinite(end), abs(slope), 0.0)
        return speed

    def fisher_information(self) -> list[Node]:
        indices = range(len(self.definition.real_params))
        means = [self._score_product(i, -1, 0.0, -1.0) for i in indices]
        pairs = itertools.combinations_with_replacement(indices, 2)
        # Centred exactly, a score that is constant would be nothing but rounding.
        near, off = [mean * (1 - 2.0**-10) for mean in means], [mean * 2.0**-10 for mean in means]
        return [self._score_product(i, j, near[i], near[j]) - off[i] * off[j] for i, j in pairs]
