"""Elements of a value: densities, tails, quantiles and their gradients. Also summaries."""

from __future__ import annotations

import typing
from typing import Any

from numbadist._core.domains import dtype_of
from numbadist._core.elements import edges
from numbadist._core.elements.recipe import Element, Recipe, return_type, validity
from numbadist._core.law import Function
from numbadist._math.jit import scalar_named
from numbadist._math.primitives import INF, NAN, like, where
from numbadist._math.search import discrete_quantile
from numbadist._math.tail import log_tail_probability, tail_probability

EDGES = {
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


def summary(recipe: Recipe) -> Element:
    """A formula with no edges. Arguments ahead of the parameters are its values."""
    function, flags = recipe.formula.function, recipe.form.flags
    prepare, constants = recipe.preparation()
    parts = typing.get_args(return_type(function))
    outputs = parts or (return_type(function),)
    valid, fill = validity(recipe.form, recipe.precision), recipe.spread(outputs)

    @recipe.scalar
    def one(arguments: Any) -> Any:
        return (function(*arguments),)

    @recipe.scalar
    def several(arguments: Any) -> Any:
        return function(*arguments)

    results = several if parts else one

    @recipe.scalar
    def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
        if not valid(params, constants):
            return fill(NAN)
        return results(values + params + flags + constants)

    count = function.__wrapped__.__code__.co_argcount  # type: ignore[attr-defined]
    values = (float,) * (count - len(recipe.form.names) - len(flags) - constants)
    return Element(first, None, prepare, constants, values, outputs)


def guarded(
    recipe: Recipe, rule: str, quick: Function, careful: Function | None, outputs: Any = (float,)
) -> Element:
    """Guard functions (x, arguments + constants) → outputs with the edges of `rule`."""
    formulas, flags, discrete = recipe.law.formulas, recipe.form.flags, recipe.law.kind is int
    edge, (below, above) = EDGES[rule]
    edge = edges.no_edge if recipe.law.kind is complex else edge
    own_ends = edge is edges.quantile_edge and "quantile_ends" in formulas
    support = formulas["quantile_ends" if own_ends else "support"].function
    real = recipe.precision.type
    answers, model = (real(below), real(above)), dtype_of(recipe.value, recipe.precision).type(0)
    valid, fill = validity(recipe.form, recipe.precision), recipe.spread(outputs)

    def guard(call: Function, stage: str) -> Function:
        @scalar_named(f"{recipe.name}.{stage}")
        def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
            x, arguments = values[0], params + flags
            settled, answer = edge(like(x, model), support(*arguments), discrete, answers)
            # One branch: LLVM discounts scalar code for each, and after two it will not vectorise.
            usable = valid(params, constants)
            if settled | (not usable):
                return fill(where(usable, answer, NAN))
            return call(x, arguments + constants)

        return first

    retry = guard(careful or quick, "careful")

    @recipe.scalar
    def second(stream: Any, noise: Any, values: Any, params: Any, constants: Any) -> Any:
        return retry(noise, values, params, constants)

    passes = guard(quick, "quick"), second if careful else None
    return Element(*passes, *recipe.preparation(), (recipe.value,), outputs)


def pointwise(recipe: Recipe, rule: str, quick: Function, *settings: bool) -> Element:
    """A formula of one value, with any `settings` passed straight after that value."""

    def packed(function: Function) -> Function:
        @scalar_named(f"{recipe.name}.{function}")
        def call(x: Any, known: Any) -> Any:
            return (function(*((x,) + settings + known)),)

        return call

    careful = recipe.formula.otherwise
    return guarded(recipe, rule, packed(quick), careful and packed(careful))


def from_tail(recipe: Recipe) -> Element:
    """Any of the six tail functions from `tail`, the quantiles by a search."""
    function, upper = recipe.formula.function, recipe.quantity.endswith("sf")
    careful = recipe.formula.otherwise
    convert = log_tail_probability if "log" in recipe.quantity else tail_probability

    @recipe.scalar
    def probability(x: Any, known: Any) -> Any:
        return (convert(function(*((x,) + known)), upper),)

    @recipe.scalar
    def careful_probability(x: Any, known: Any) -> Any:
        return (convert(careful(*((x,) + known)), upper),)  # type: ignore[misc]

    if recipe.quantity not in ("icdf", "isf"):
        return guarded(recipe, recipe.quantity, probability, careful and careful_probability)

    search = searched(recipe)

    @recipe.scalar
    def quantile(p: float, known: Any) -> Any:
        return (search(p, upper, known),)

    return guarded(recipe, recipe.quantity, quantile, None)


def searched(recipe: Recipe) -> Function:
    """(p, upper, arguments + constants) → a discrete law's quantile, from its `tail`."""
    tail = recipe.formula.otherwise or recipe.formula.function
    guess, support = (recipe.law.formulas[name].function for name in ("guess", "support"))
    arguments = len(recipe.form.names) + len(recipe.form.flags)

    @recipe.scalar
    def rising(k: float, state: Any) -> float:
        """The cdf, or minus the sf."""
        upper, known = state
        return where(upper, -1.0, 1.0) * tail_probability(tail(*((k,) + known)), upper)

    least_reaching = discrete_quantile(recipe.name, rising)

    @recipe.scalar
    def from_guess(p: float, upper: bool, known: Any) -> float:
        start, ends = guess(*((p, upper) + known)), support(*known[:arguments])
        return least_reaching(where(upper, -p, p), start, ends, (upper, known))

    return from_guess


def differentiated(recipe: Recipe, with_slope: bool) -> Element:
    arguments = len(recipe.form.names) + len(recipe.form.flags)

    def joined(gradient: Function, slope: Any) -> Function:
        named = scalar_named(f"{recipe.name}.{gradient}")

        @named
        def partials(x: Any, known: Any) -> Any:
            return gradient(*((x,) + known))

        @named
        def partials_and_slope(x: Any, known: Any) -> Any:
            return partials(x, known) + (slope(*((x,) + known[:arguments])),)

        return partials_and_slope if with_slope else partials

    gradient = recipe.formula
    slope = recipe.law.formulas["slope"] if with_slope else gradient
    quick = joined(gradient.function, slope.function)
    careful = gradient.otherwise and joined(gradient.otherwise, slope.otherwise or slope.function)
    outputs = (*recipe.gradient, recipe.value) if with_slope else recipe.gradient
    return guarded(recipe, "gradient", quick, careful, outputs)
