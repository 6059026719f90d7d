"""Elements of a value: densities, tails, quantiles and their gradients. Also summaries."""

from __future__ import annotations

import typing
from typing import Any

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.domains import dtype_of
from numbadist._core.elements import edges
from numbadist._core.elements.context import Context, Element, return_type, validity
from numbadist._core.law import Function, Numbers
from numbadist._math.primitives import INF, NAN, like, where
from numbadist._math.search import discrete_quantile
from numbadist._math.tail import log_cdf_and_log_sf, log_tail_probability, tail_probability
from numbadist._rng.xoroshiro import Stream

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


def summary(context: Context) -> Element:
    """A formula with no edges. Arguments ahead of the parameters are its values."""
    function, flags = context.formula.function, context.form.flags
    prepare, constants = context.preparation()
    parts = typing.get_args(return_type(function))
    outputs = parts or (return_type(function),)
    valid, fill = validity(context.form, context.precision), context.spread(outputs)

    @context.scalar
    def one(arguments: Numbers) -> Numbers:
        return (function(*arguments),)

    @context.scalar
    def several(arguments: Numbers) -> Numbers:
        return function(*arguments)

    results = several if parts else one

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        if not valid(params, constants):
            return fill(NAN)
        return results(values + params + flags + constants)

    count = function.__wrapped__.__code__.co_argcount  # type: ignore[attr-defined]
    values = (float,) * (count - len(context.form.names) - len(flags) - constants)
    return Element(first, None, prepare, constants, values, outputs)


def guarded(
    context: Context,
    rule: str,
    quick: Function,
    careful: Function | None,
    outputs: Any = (float,),
    at_an_edge: Function | None = None,
) -> Element:
    """Guard functions (x, arguments + constants) → outputs with the edges of `rule`.

    There every output is the rule's answer, unless `at_an_edge` makes the outputs from that answer.
    """
    formulas, flags, discrete = context.law.formulas, context.form.flags, context.law.kind is int
    edge, (below, above) = EDGES[rule]
    edge = edges.no_edge if context.law.kind is complex else edge
    own_ends = edge is edges.quantile_edge and "quantile_ends" in formulas
    support = formulas["quantile_ends" if own_ends else "support"].function
    real = context.precision.type
    answers, model = (real(below), real(above)), dtype_of(context.value, context.precision).type(0)
    valid, fill = validity(context.form, context.precision), at_an_edge or context.spread(outputs)

    def guard(call: Function, stage: str) -> Function:
        @scalar_named(f"{context.name}.{stage}")
        def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
            x, arguments = values[0], params + flags
            settled, answer = edge(like(x, model), support(*arguments), discrete, answers)
            # One branch: LLVM discounts scalar code for each, and after two it will not vectorise.
            usable = valid(params, constants)
            if settled | (not usable):
                return fill(where(usable, answer, NAN))
            return call(x, arguments + constants)

        return first

    retry = guard(careful or quick, "careful")

    @context.scalar
    def second(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        return retry(noise, values, params, constants)

    passes = guard(quick, "quick"), second if careful else None
    return Element(*passes, *context.preparation(), (context.value,), outputs)


def pointwise(context: Context, rule: str, quick: Function, *settings: bool) -> Element:
    """A formula of one value, with any `settings` passed straight after that value."""

    def packed(function: Function) -> Function:
        @scalar_named(f"{context.name}.{function}")
        def call(x: float, known: Numbers) -> Numbers:
            return (function(*((x,) + settings + known)),)

        return call

    careful = context.formula.fallback
    return guarded(context, rule, packed(quick), careful and packed(careful))


def from_tail(context: Context) -> Element:
    """Any of the six tail functions from `tail`, the quantiles by a search."""
    function, upper = context.formula.function, context.quantity.endswith("sf")
    careful = context.formula.fallback
    convert = log_tail_probability if "log" in context.quantity else tail_probability

    @context.scalar
    def probability(x: float, known: Numbers) -> Numbers:
        return (convert(function(*((x,) + known)), upper),)

    @context.scalar
    def careful_probability(x: float, known: Numbers) -> Numbers:
        return (convert(careful(*((x,) + known)), upper),)  # type: ignore[misc]

    if context.quantity not in ("icdf", "isf"):
        return guarded(context, context.quantity, probability, careful and careful_probability)

    search = searched(context)

    @context.scalar
    def quantile(p: float, known: Numbers) -> Numbers:
        return (search(p, upper, known),)

    return guarded(context, context.quantity, quantile, None)


@scalar
def _beside_log_sf(log_cdf: float) -> tuple[float, float]:
    """For a `log_cdf` that is 0, -inf or NaN."""
    return log_cdf, where(log_cdf == 0.0, -INF, where(log_cdf < 0.0, 0.0, NAN))


def log_tails(context: Context) -> Element:
    """`log_cdf` and `log_sf` from one call of `tail`."""

    def both(tail: Function) -> Function:
        @scalar_named(f"{context.name}.{tail}")
        def call(x: float, known: Numbers) -> Numbers:
            return log_cdf_and_log_sf(tail(*((x,) + known)))

        return call

    quick, careful = context.formula.function, context.formula.fallback
    passes = both(quick), careful and both(careful)
    return guarded(context, "log_cdf", *passes, (float, float), _beside_log_sf)


def searched(context: Context) -> Function:
    """(p, upper, arguments + constants) → a discrete law's quantile, from its `tail`."""
    tail = context.formula.fallback or context.formula.function
    guess, support = (context.law.formulas[name].function for name in ("guess", "support"))
    arguments = len(context.form.names) + len(context.form.flags)

    @context.scalar
    def rising(k: float, state: Any) -> float:
        """The cdf, or minus the sf."""
        upper, known = state
        return where(upper, -1.0, 1.0) * tail_probability(tail(*((k,) + known)), upper)

    least_reaching = discrete_quantile(context.name, rising)

    @context.scalar
    def from_guess(p: float, upper: bool, known: Numbers) -> float:
        start, ends = guess(*((p, upper) + known)), support(*known[:arguments])
        return least_reaching(where(upper, -p, p), start, ends, (upper, known))

    return from_guess


def differentiated(context: Context, with_slope: bool) -> Element:
    arguments = len(context.form.names) + len(context.form.flags)

    def joined(gradient: Function, grad_x: Any) -> Function:
        named = scalar_named(f"{context.name}.{gradient}")

        @named
        def partials(x: float, known: Numbers) -> Numbers:
            return gradient(*((x,) + known))

        @named
        def partials_and_slope(x: float, known: Numbers) -> Numbers:
            return partials(x, known) + (grad_x(*((x,) + known[:arguments])),)

        return partials_and_slope if with_slope else partials

    gradient = context.formula
    grad_x = context.law.formulas["grad_x"] if with_slope else gradient
    quick = joined(gradient.function, grad_x.function)
    careful = gradient.fallback and joined(gradient.fallback, grad_x.fallback or grad_x.function)
    outputs = (*context.gradient, context.value) if with_slope else context.gradient
    return guarded(context, "gradient", quick, careful, outputs)
