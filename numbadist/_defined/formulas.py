"""Print a family's graphs as the formulas of a law, which the engines then serve like any other."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence

import numpy as np

from numbadist._compiler.jit import calls_a_routine, scalar_named
from numbadist._core.domains import F64, Relation
from numbadist._core.elements import origin
from numbadist._core.law import DEFINED_FORMS, Formula, Function, Parameterization
from numbadist._core.operations import operation
from numbadist._defined.definition import Definition, X
from numbadist._defined.members import NEXT_ABOVE, Members, level_of
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_of
from numbadist._engine.operation import NO_DRAW
from numbadist._math.elementary import HUGE
from numbadist._math.primitives import NAN
from numbadist._math.roots import continuous_quantile
from numbadist._math.search import discrete_quantile
from numbadist._numerical.integrand import MASS_SLOPE, Numbers
from numbadist._rng.noise import UNIFORM, Noise
from numbadist._tracing.derivatives import derivative
from numbadist._tracing.draws import STREAM, noise_of
from numbadist._tracing.graph import Node, Primitive, as_node, flag, in_order, substituted, variable
from numbadist._tracing.law_nodes import TracedLaw, packed
from numbadist._tracing.laws import QUANTILES, TAILS
from numbadist._tracing.primitives import NONE, where
from numbadist._tracing.printing import Outputs, flattened, hoistable, may_decline, printed

_AVERAGES = "mean", "variance", "entropy"
_UPPER, _UPSTREAM = flag("upper"), variable("upstream")
_WHOLE = Primitive("whole", "int({})", active=NONE, number=False)


class DefinedLaw(TracedLaw):
    """The formulas of a `Family`."""

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition.name, int if definition.discrete else float)
        self.title, self.has_atom = definition.owner, definition.has_atom
        self.definition, self._members = definition, Members(definition)
        self.ends, self.landmarks = definition.ends, self._members.integrals.landmarks.places
        self._numerical: dict[str, int] = {}
        """The formulas that integrate, and how many of `_shared` are their constants."""
        integrals, whole = self._members.integrals, self._members.whole
        indices = range(len(definition.real_params))
        self._shared = [whole, *(integrals.mean((MASS_SLOPE, i), whole) for i in indices)]
        self._prepares: dict[int, Function] = {}
        self._declare_density()
        self._declare_tools()
        given = set(definition.given)
        self._inverts_its_tails = {"log_cdf", "log_sf"} <= given and not given & set(QUANTILES)
        """Quantiles and draws search the formulas for the tails, and integrate nothing."""
        self._declare_draws(self._declare_tails())
        self._declare_summaries()
        self.dear_constants = "log_prob" in self._numerical
        self.tabulated = set() if given & set(QUANTILES) else {"any_quantile", "draw"}
        """What a single law takes from its table."""
        if given & set(TAILS) and self.kind is int:  # its quantiles must agree with those tails
            self.tabulated -= {"any_quantile"}
        self.tabulated -= {"draw"} if "sample" in given else set()
        self.tabulated |= set() if given & set(TAILS) else {"any_tail"}
        rule = definition.rule
        if definition.valid.equals(True):
            relation = None
        else:
            compiled = printed(f"{self.name}.valid", definition.params, definition.valid)
            relation = Relation(rule, self._holds, compiled)
        self.form = Parameterization(
            self, definition.domains, relation=relation, owner=definition.owner
        )
        DEFINED_FORMS[self.name] = self.form

    @functools.cache  # noqa: B019 (a law lasts as long as its kernels do)
    def integrates(self, quantity: str) -> bool:
        return origin(self.form, quantity)[0] in self._numerical

    @functools.cache  # noqa: B019
    def prepares_slowly(self, quantity: str) -> bool:
        """Whether its constants take a series, which LLVM cannot move out of a loop."""
        prepare = origin(self.form, quantity)[1].prepare
        return prepare is not None and calls_a_routine(prepare)

    def constants_of(self, quantity: str) -> list[int]:
        """Those of a quantity that integrates are runs of so many of `_shared`, from its start."""
        counts = [self._numerical[origin(self.form, quantity)[0]]]
        return [self._numerical["log_prob"], *counts] if quantity.endswith("likelihood") else counts

    def _holds(self, *params: Array) -> Array | bool:
        """The support's kernel gives NaN for parameters that break the relation."""
        arrays = [p for p in params if np.ndim(p)]
        backend = backend_of(arrays[0]) if arrays else CPU
        shape = np.broadcast_shapes(*map(np.shape, arrays))
        low, high = backend.empty(shape, F64), backend.empty(shape, F64)
        backend.map(operation(self.form, "support", F64, False), (*params, low, high), shape)
        return low == low if shape else bool(low == low)

    def _declare(
        self,
        name: str,
        leading: Sequence[Node],
        outputs: Outputs,
        *,
        prepared: bool = True,
        noise: tuple[Noise, ...] = (),
        rejects: bool = False,
    ) -> list[Node]:
        """Return its constants. A sampler that `rejects` may give NaN, and is then tried again."""
        params, title = self.definition.params, f"{self.name}.{name}"
        nodes = in_order(flattened(outputs), lambda node: node.operands)
        constants: list[Node] = []
        prepare = None
        if any(node.op in self._members.integrals.primitives for node in nodes):
            # The integrals of the parameters alone are dear, and one kernel computes them for all.
            keys = {node.key for node in nodes}
            used = [i + 1 for i, node in enumerate(self._shared) if node.key in keys]
            count = self._numerical[name] = max(used, default=0) * prepared
            if constants := self._shared[:count]:
                if count not in self._prepares:
                    self._prepares[count] = printed(f"{self.name}.{count}", params, constants)
                prepare = self._prepares[count]
        elif prepared and leading:
            constants = hoistable(outputs, frozenset(p.value for p in params))
            prepare = printed(f"{title}.constants", params, constants) if constants else None
        inputs = [*leading, *params, *constants]
        careful = printed(title, [STREAM] * rejects + inputs, outputs)
        function, fallback = careful, None
        if rejects or (name in ("log_prob", "grad_log_prob") and may_decline(outputs, constants)):
            function, fallback = printed(f"{title}.quick", inputs, outputs, quick=True), careful
        self.formulas[name] = Formula(
            function, prepare, fallback, None, False, noise, False, retries=rejects
        )
        return constants

    def _declare_density(self) -> None:
        members, density = self._members, self._members.log_prob()
        self._declare("support", [], self.ends, prepared=False)
        if self.definition.has_atom:  # the engines take an end's tails for 0 and 1, so it moves out
            self.formulas["quantile_ends"] = self.formulas["support"]
            self._declare("support", [], (-NEXT_ABOVE(-self.ends[0]), self.ends[1]), prepared=False)
        self._declare("log_prob", [X], density)
        with contextlib.suppress(NotImplementedError):
            if self.kind is float:
                self._declare("grad_x", [X], derivative(density, X.value), prepared=False)
            self._declare("grad_log_prob", [X], members.gradient(density, False))
            # The gradient's first pass may decline only where that of the density does.
            if self.formulas["log_prob"].fallback is None:
                gradient = self.formulas["grad_log_prob"]
                careful = gradient.fallback or gradient.function
                self.formulas["grad_log_prob"] = gradient._replace(function=careful, fallback=None)

    def _declare_tools(self) -> None:
        """What a `Solver` works with, and the ends one at a time."""
        members, names = self._members, ("kind", "i", "negligible", "low", "high", "unit")
        arguments = kind, i, negligible, *limits_and_unit = [variable(name) for name in names]
        integral = members.integrals.integral((kind, i, 0, 0, 0, negligible), *limits_and_unit)
        self._declare("integral", arguments, integral)
        self._declare("given_log_prob", [X], self.definition.given["log_prob"], prepared=False)
        for name, end in zip(("low_end", "high_end"), self.ends, strict=True):
            self._declare(name, [], end)
        self._declare("anchors", [], members.integrals.anchors, prepared=False)

    def _declare_tails(self) -> Node:
        """Return the quantile, at the level X of the tail that `_UPPER` chooses."""
        members = self._members
        log_tail, upper = members.tail
        tail = as_node(1.0), log_tail, upper
        constants = self._declare("tail", [X], tail)
        for name in TAILS:
            if (formula := members.given_tail(name)) is not None:
                self._declare(name, [X], formula)
        with contextlib.suppress(NotImplementedError):
            self._declare("grad_tail", [X], (tail, members.gradient(log_tail, True)))
        given, params = self.definition.given, self.definition.params
        quantile = members.centre() if self._inverts_its_tails else members.quantile(X, _UPPER)
        known = packed(*params, *constants)
        if self.kind is int and not set(QUANTILES) <= set(given):
            inputs = [X, _UPPER, *params, *constants]
            probability = printed(f"{self.name}.probability", inputs, members.probability(_UPPER))
            search = _search(self.name, probability)
            quantile = search(X, _UPPER, quantile, packed(*self.ends), known)
        elif self._inverts_its_tails:
            density = printed(f"{self.name}.density", [X, *params, *constants], members.log_prob())
            search = _newton(self.name, self.formulas["tail"].function, density)
            found = search(X, _UPPER, quantile, packed(*self.ends), known)
            quantile = members.beside_the_atom(found, X, _UPPER)
        self._declare("quantile", [X, _UPPER], quantile)
        return quantile

    def _declare_sampler(self) -> None:
        drawn = self.definition.given["sample"]
        leading, noise = noise_of(drawn)
        for node in in_order([drawn]):
            # A comparison must not swallow a draw that is not finished.
            if node.op.quick and node.op.number:
                drawn = where(node != node, NAN, drawn)
        if self.kind is int:
            # A count beyond int64 is an error, and to draw again would hide it.
            finished = _WHOLE(where(abs(X) < 2.0**63, X, float(NO_DRAW)))
        else:
            finished = self._members.inside(X)
        self._declare("variate", leading, (drawn, drawn == drawn), noise=noise, rejects=True)
        self._declare("draw", [X], finished, prepared=False)

    def _declare_draws(self, quantile: Node) -> None:
        if "sample" in self.definition.given:
            return self._declare_sampler()
        members, (level, upper) = self._members, level_of(X)
        if self._inverts_its_tails:
            drawn = substituted(quantile, {X.value: level, _UPPER.value: upper})
            self._numerical["variate"] = 0  # a single law still draws from its table
        else:
            drawn = members.inverse(level, upper, exact=False)
        declare_variate = functools.partial(
            self._declare, "variate", [X], noise=(UNIFORM,), prepared=not self._inverts_its_tails
        )
        if self.kind is int:
            fits = abs(drawn) < 2.0**63
            declare_variate((_WHOLE(where(fits, drawn, 0.0)), fits))
            self._declare("draw", [X], _WHOLE(X), prepared=False)
            return
        if {"icdf", "isf"} & set(self.definition.given):
            with contextlib.suppress(NotImplementedError):
                velocities = members.gradient(drawn, False)
                pulled = [where(_UPSTREAM == 0, 0.0, _UPSTREAM * v) for v in velocities]
                self._declare("pullback", [_UPSTREAM, X], pulled, prepared=False)
                declare_variate((X, as_node(True)))
                self._declare("draw", [X], members.inside(drawn), prepared=False)
                return
        declare_variate((drawn, as_node(True)))
        self._declare("draw", [X], members.inside(X), prepared=False)

    def _declare_summaries(self) -> None:
        members, given = self._members, self.definition.given
        # The height of a density cannot be compared with a point mass.
        integrable = _AVERAGES if self.definition.has_atom else (*_AVERAGES, "mode")
        for name in (*_AVERAGES, "mode", "skewness", "kurtosis"):
            if name in given or name in integrable:
                self._declare(name, [], members.summary(name))
        self.together = [name for name in _AVERAGES if name in self._numerical]
        """These are integrated by one kernel, as each that integrates is slow to compile."""
        self._declare("together", [], [members.summary(name) for name in self.together])
        if self.definition.real_params and "grad_log_prob" in self.formulas:
            self._declare("grad_entropy", [], members.grad_entropy())
            with contextlib.suppress(NotImplementedError):
                self._declare("speed_of_ends", [], members.speed_of_ends())
                self._declare("fisher_information", [], members.fisher_information())


def _search(name: str, tail_probability: Function) -> Primitive:
    """Settle a count from a guess, by comparing the level with the tails as they are computed."""
    named = scalar_named(f"{name}.search")

    @named
    def rising(k: float, state: tuple[bool, Numbers]) -> float:
        upper, known = state
        probability = tail_probability(*((k, upper) + known))
        return -probability if upper else probability

    least_reaching = discrete_quantile(name, rising)

    @named
    def search(p: float, upper: bool, guess: float, ends: Numbers, known: Numbers) -> float:
        if not abs(guess) < 2.0**53:  # beyond, neighbouring counts are one float
            return guess
        k = least_reaching(-p if upper else p, guess, ends, (upper, known))
        last = min(k, HUGE)
        either = rising(last, (upper, known)) + rising(max(last - 1.0, ends[0]), (upper, known))
        return k if either == either else NAN

    return Primitive(f"{name}.search", search, active=NONE)


def _newton(name: str, tail: Function, log_density: Function) -> Primitive:
    solve = continuous_quantile(name, tail, log_density)

    @scalar_named(f"{name}.newton")
    def search(p: float, upper: bool, guess: float, ends: Numbers, known: Numbers) -> float:
        x = solve(p, upper, guess, ends, known)  # type: ignore[arg-type]
        # A tail that is NaN walls the search in, so that it ends on one side of that wall.
        for side in (-1.0, 1.0):
            beside = x + side * 1e-12 * abs(x)
            if ends[0] < beside < ends[1]:
                log_tail = tail(*((beside,) + known))[1]
                x = x if log_tail == log_tail else NAN
        return x

    return Primitive(f"{name}.newton", search, active=NONE)


_LAWS: dict[str, DefinedLaw] = {}


def law_for(definition: Definition) -> DefinedLaw:
    """Classes that define the same thing share a law, and so its kernels."""
    if (name := definition.name) not in _LAWS:
        _LAWS.setdefault(name, DefinedLaw(definition))
    return _LAWS[name]
