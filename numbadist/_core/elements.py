"""Complete a family's formulas into total functions of one element.

A formula may assume valid parameters and a value inside the support. An element wraps it with the
checks that make this so, and derives what a family leaves out, such as `prob` from `log_prob`.
"""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numbadist._core import edges
from numbadist._core.domains import F64, dtype_of
from numbadist._core.law import Form, Formula, Function
from numbadist._core.tuples import spread, weigh, within
from numbadist._math.elementary import exp
from numbadist._math.jit import scalar, scalar_named
from numbadist._math.primitives import INF, NAN, like, sqrt
from numbadist._math.search import discrete_quantile
from numbadist._math.tail import log_tail_probability, tail_probability
from numbadist._rng.noise import Source
from numbadist._rng.sequential import noise_reader

# No sampler rejects this often by chance. A stream that is stuck, as an all-zero state is, does.
_MOST_ATTEMPTS = 1000

_EDGES = {
    "log_prob": (edges.density_edge, (-INF, -INF)),
    "prob": (edges.density_edge, (0.0, 0.0)),
    "gradient": (edges.density_edge, (0.0, 0.0)),
    "cdf": (edges.tail_edge, (0.0, 1.0)),
    "sf": (edges.tail_edge, (1.0, 0.0)),
    "log_cdf": (edges.tail_edge, (-INF, 0.0)),
    "log_sf": (edges.tail_edge, (0.0, -INF)),
    "icdf": (edges.quantile_edge, (0.0, 1.0)),
    "isf": (edges.quantile_edge, (1.0, 0.0)),
}

# The formulas from which each quantity can come, in order of preference.
_ORIGINS = {
    "prob": ("prob", "log_prob"),
    "variance": ("variance", "stddev"),
    "stddev": ("stddev", "variance"),
    "icdf": ("quantile", "tail"),
    "isf": ("quantile", "tail"),
    **{name: (name, "tail") for name in ("cdf", "sf", "log_cdf", "log_sf")},
    **dict.fromkeys(("draw", "pullback"), ("variate",)),
    **dict.fromkeys(("weighted_log_prob", "lone_log_prob"), ("log_prob",)),
    **dict.fromkeys(("likelihood", "weighted_likelihood"), ("grad_log_prob",)),
}


class Element(NamedTuple):
    first: Function
    """(noise, values, params, constants) → outputs"""
    second: Function | None
    """(stream, noise, values, params, constants) → outputs"""
    prepare: Function
    """params → constants"""
    constants: int
    values: tuple[type, ...]
    outputs: tuple[type, ...]
    noise: tuple[Source, ...] = ()
    rejects: bool = False


def origin(form: Form, quantity: str) -> tuple[str, Formula]:
    """The formula that a quantity comes from, and its name."""
    for name in _ORIGINS.get(quantity, (quantity.removeprefix("draw_by_"),)):
        if name in form.law.formulas:
            return name, form.law.formulas[name]
    raise NotImplementedError(f"{form.law.name} has no {quantity}")


@functools.cache
def element(form: Form, quantity: str, precision: np.dtype) -> Element:
    return _Composer(form, quantity, precision).compose()


@scalar
def _nothing(params: Any) -> tuple[()]:
    return ()


@scalar
def _square(x: float) -> float:
    return x * x


def _return_type(function: Any) -> Any:
    return typing.get_type_hints(function.__wrapped__)["return"]


class _Composer:
    def __init__(self, form: Form, quantity: str, precision: np.dtype) -> None:
        self.form, self.quantity, self.precision = form, quantity, precision
        self.law = form.law
        self.origin, self.formula = origin(form, quantity)
        self.name = f"{form.name}.{quantity}.{precision}"
        self.scalar = scalar_named(self.name)
        self.value = complex if self.law.kind is complex else float
        self.gradient = tuple(domain.kind for domain in form.domains if domain.kind is not int)

    def compose(self) -> Element:
        quantity = self.quantity
        if quantity.startswith("weighted_"):
            return self.weighted(self.other(quantity.removeprefix("weighted_")))
        if quantity == "pullback" or quantity.startswith("draw"):
            return self.sampled()
        if quantity == "likelihood":
            return self.likelihood()
        if quantity == "grad_log_prob":
            return self.differentiated(with_slope=self.law.kind is not int)
        if quantity == "lone_log_prob":
            return self.pointwise("log_prob", self.formula.alone or self.formula.function)
        if self.origin == "quantile":
            return self.pointwise(quantity, self.formula.function, quantity == "isf")
        if self.origin == "tail":
            return self.from_tail()
        if self.origin != quantity:
            convert = {"prob": exp, "variance": _square, "stddev": sqrt}[quantity]
            return self.converted(self.other(self.origin), convert)
        if quantity in _EDGES:
            return self.pointwise(quantity, self.formula.function)
        return self.summary()

    def other(self, quantity: str) -> Element:
        return element(self.form, quantity, self.precision)

    def spread(self, outputs: tuple[type, ...]) -> Function:
        return spread([dtype_of(kind, self.precision) for kind in outputs])

    def preparation(self) -> tuple[Function, int]:
        function, flags = self.formula.prepare, self.form.flags
        if function is None:
            return _nothing, 0

        @self.scalar
        def prepare(params: Any) -> Any:
            return function(*(params + flags))

        return prepare, len(typing.get_args(_return_type(function)))

    def pointwise(self, rule: str, quick: Function, *settings: bool) -> Element:
        """A formula of one value, with any `settings` passed straight after that value."""

        def packed(function: Function) -> Function:
            @scalar_named(f"{self.name}.{function}")
            def call(x: Any, known: Any) -> Any:
                return (function(*((x,) + settings + known)),)

            return call

        careful = self.formula.otherwise
        return self.guarded(rule, packed(quick), careful and packed(careful))

    def summary(self) -> Element:
        """A formula with no edges. Arguments ahead of the parameters are its values."""
        function, flags = self.formula.function, self.form.flags
        prepare, constants = self.preparation()
        outputs = (_return_type(function),)
        valid, fill = validity(self.form, self.precision), self.spread(outputs)

        @self.scalar
        def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
            if not valid(params, constants):
                return fill(NAN)
            return (function(*(values + params + flags + constants)),)

        count = function.__wrapped__.__code__.co_argcount  # type: ignore[attr-defined]
        values = (float,) * (count - len(self.form.names) - len(flags) - constants)
        return Element(first, None, prepare, constants, values, outputs)

    def guarded(
        self, rule: str, quick: Function, careful: Function | None, outputs: Any = (float,)
    ) -> Element:
        """Guard functions (x, arguments + constants) → outputs with the edges of `rule`."""
        formulas, flags, discrete = self.law.formulas, self.form.flags, self.law.kind is int
        edge, (below, above) = _EDGES[rule]
        edge = edges.no_edge if self.law.kind is complex else edge
        own_ends = edge is edges.quantile_edge and "quantile_ends" in formulas
        support = formulas["quantile_ends" if own_ends else "support"].function
        real = self.precision.type
        answers, model = (real(below), real(above)), dtype_of(self.value, self.precision).type(0)
        valid, fill = validity(self.form, self.precision), self.spread(outputs)

        def guard(call: Function, stage: str) -> Function:
            @scalar_named(f"{self.name}.{stage}")
            def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
                x, arguments = values[0], params + flags
                settled, answer = edge(like(x, model), support(*arguments), discrete, answers)
                if not valid(params, constants):
                    return fill(NAN)
                if settled:
                    return fill(answer)
                return call(x, arguments + constants)

            return first

        retry = guard(careful or quick, "careful")

        @self.scalar
        def second(stream: Any, noise: Any, values: Any, params: Any, constants: Any) -> Any:
            return retry(noise, values, params, constants)

        passes = guard(quick, "quick"), second if careful else None
        return Element(*passes, *self.preparation(), (self.value,), outputs)

    def from_tail(self) -> Element:
        """Any of the six tail functions from `tail`, the quantiles by a search."""
        function, upper = self.formula.function, self.quantity.endswith("sf")
        convert = log_tail_probability if "log" in self.quantity else tail_probability

        @self.scalar
        def probability(x: Any, known: Any) -> Any:
            return (convert(function(*((x,) + known)), upper),)

        if self.quantity not in ("icdf", "isf"):
            return self.guarded(self.quantity, probability, None)

        guess, support = (self.law.formulas[name].function for name in ("guess", "support"))
        arguments = len(self.form.names) + len(self.form.flags)
        search = discrete_quantile(self.name, probability, upper)

        @self.scalar
        def searched(p: float, known: Any) -> Any:
            return (search(p, guess(*((p, upper) + known)), support(*known[:arguments]), known),)

        return self.guarded(self.quantity, searched, None)

    def differentiated(self, with_slope: bool) -> Element:
        gradient = self.formula.function
        slope = self.law.formulas["slope"].function if with_slope else None
        arguments = len(self.form.names) + len(self.form.flags)

        @self.scalar
        def partials(x: Any, known: Any) -> Any:
            return gradient(*((x,) + known))

        @self.scalar
        def partials_and_slope(x: Any, known: Any) -> Any:
            return partials(x, known) + (slope(*((x,) + known[:arguments])),)  # type: ignore[misc]

        if with_slope:
            return self.guarded("gradient", partials_and_slope, None, (*self.gradient, self.value))
        return self.guarded("gradient", partials, None, self.gradient)

    def likelihood(self) -> Element:
        """log_prob and its gradient together, so that they share their common terms."""
        density, partials = self.other("log_prob"), self.differentiated(with_slope=False)
        quick, careful, gradient = density.first, density.second, partials.first
        prepare_density, prepare_gradient, n = density.prepare, partials.prepare, density.constants
        named = scalar_named(f"{self.name}.joined")

        @named
        def prepare(params: Any) -> Any:
            return prepare_density(params) + prepare_gradient(params)

        @named
        def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
            value = quick(noise, values, params, constants[:n])
            return value + gradient(noise, values, params, constants[n:])

        @named
        def second(stream: Any, noise: Any, values: Any, params: Any, constants: Any) -> Any:
            value = careful(stream, noise, values, params, constants[:n])  # type: ignore[misc]
            return value + gradient(noise, values, params, constants[n:])

        outputs, constants = density.outputs + partials.outputs, n + partials.constants
        return Element(first, careful and second, prepare, constants, density.values, outputs)

    def followed_by(self, inner: Element, after: Function) -> Element:
        """Pass an element's outputs through `after(outputs, values)`."""
        quick, careful = inner.first, inner.second

        @self.scalar
        def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
            return after(quick(noise, values[:1], params, constants), values)

        @self.scalar
        def second(stream: Any, noise: Any, values: Any, params: Any, constants: Any) -> Any:
            return after(careful(stream, noise, values[:1], params, constants), values)  # type: ignore[misc]

        return inner._replace(first=first, second=careful and second)

    def converted(self, inner: Element, convert: Callable[[float], float]) -> Element:
        @self.scalar
        def after(outputs: Any, values: Any) -> Any:
            return (convert(outputs[0]),)

        return self.followed_by(inner, after)

    def weighted(self, inner: Element) -> Element:
        @self.scalar
        def after(outputs: Any, values: Any) -> Any:
            return weigh(outputs, values[1])

        return self.followed_by(inner, after)._replace(values=(*inner.values, float))

    def sampled(self) -> Element:
        """A standard variate, by rejection if need be, then `draw` or `pullback` of it."""
        drawing = self.quantity != "pullback"
        attempt, careful, flags = self.formula.function, self.formula.otherwise, self.form.flags
        finish = self.law.formulas["draw" if drawing else "pullback"].function
        values, outputs = ((), (self.law.kind,)) if drawing else ((self.value,), self.gradient)
        valid, fill = validity(self.form, self.precision), self.spread(outputs)
        noise = tuple(n.double if self.precision == F64 else n.single for n in self.formula.noise)
        fresh_noise, rejects = noise_reader(noise), self.formula.rejects

        @self.scalar
        def drawn(variate: Any, values: Any, arguments: Any) -> Any:
            return (finish(*((variate,) + arguments)),)

        @self.scalar
        def pulled_back(variate: Any, values: Any, arguments: Any) -> Any:
            return finish(*(values + (variate,) + arguments))

        result = drawn if drawing else pulled_back

        @self.scalar
        def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
            variate, accepted = attempt(*(noise + params + flags + constants))
            if accepted & valid(params, constants):
                return result(variate, values, params + flags)
            return fill(NAN)

        @self.scalar
        def attempt_again(stream: Any, inputs: Any) -> Any:
            return attempt(*inputs)

        @self.scalar
        def attempt_carefully(stream: Any, inputs: Any) -> Any:
            return careful(*((stream,) + inputs))  # type: ignore[misc]

        decide = attempt_carefully if careful else attempt_again

        @self.scalar
        def second(stream: Any, noise: Any, values: Any, params: Any, constants: Any) -> Any:
            if valid(params, constants):
                for attempts in range(_MOST_ATTEMPTS):
                    if rejects or attempts > 0:
                        noise = fresh_noise(stream)
                    variate, accepted = decide(stream, noise + params + flags + constants)
                    if accepted:
                        return result(variate, values, params + flags)
            return fill(NAN)

        passes = first, second if rejects or careful else None
        return Element(*passes, *self.preparation(), values, outputs, noise, rejects)


@functools.cache
def validity(form: Form, precision: np.dtype) -> Function:
    """(params, constants) → whether the parameters are valid.

    A row is too long to check for each element, so its `prepare` gives NaN for a bad one.
    """
    inside = within([domain.bounds(precision) for domain in form.domains])
    related, flags = form.relation and form.relation.compiled, form.flags
    named = scalar_named(f"{form.name}.{precision}")

    @named
    def in_domains(params: Any, constants: Any) -> bool:
        return inside(params)

    @named
    def in_relation(params: Any, constants: Any) -> bool:
        return inside(params) & related(*(params + flags))  # type: ignore[misc]

    @named
    def prepared(params: Any, constants: Any) -> bool:
        return constants[0] == constants[0]

    return prepared if form.has_rows else in_relation if related else in_domains
