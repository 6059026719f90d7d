"""What follows from the methods that a user's subclass defines over arrays, and what cannot."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import aligned, beside, sum_to, weighted, working_with
from numbadist._core.arrays import as_array, checked_out, require_room
from numbadist._core.deferral import is_lazy
from numbadist._engine.backend import Array
from numbadist._engine.casts import assign, cast
from numbadist._engine.devices import Out
from numbadist._registry import is_ours

Method = Callable[..., object]
ADVICE = "define the law's formulas in a subclass of nd.Family, which derives the rest"
DENSITY = frozenset({"log_prob", "prob"})
TAILS = frozenset({"cdf", "sf", "log_cdf", "log_sf"})
DRAWS = frozenset({"sample", "rsample"})
MEMBERS = DENSITY | TAILS | DRAWS | {"icdf", "isf", "mean", "variance", "stddev", "mode", "entropy"}
"""The members that state a law. Its gradients and its likelihood follow from these."""
_DERIVED = (
    "grad_log_prob",
    "grad_log_cdf",
    "grad_log_sf",
    "log_likelihood",
    "log_likelihood_and_grad",
)


def own_methods(cls: type) -> list[str]:
    """The members and gradients that a user's subclass defines, which a wrapper must call."""
    if is_ours(cls):
        return []
    theirs = [vars(base) for base in cls.__mro__ if not is_ours(base)]
    derived = [name for name in _DERIVED if any(name in members for members in theirs)]
    return sorted(cls._overridden - DRAWS) + derived + sorted(cls._overridden & DRAWS)  # type: ignore[attr-defined]


class Rule(NamedTuple):
    member: str
    source: str
    method: Callable[[str, str], object]
    """Makes the member from its own name and its source's."""
    reverse: bool = False
    """Skipped for a subclass of a family, whose source may call this member and so would loop."""


def _as_value(x: Any, what: str) -> Any:
    """What a user's method is given: a float or a Dask array as it is, and otherwise an array."""
    return x if is_lazy(x) or type(x) is float else as_array(x, what, complex)[0]


def _pointwise(
    after: Callable[[Array], Array], before: Callable[[Array], Array] = lambda x: x
) -> Callable[[str, str], Method]:
    def make(member: str, source: str) -> Method:
        def method(d: Any, x: Any = None, *, out: Out = None, value: Any = None) -> object:
            what, x = f"{type(d).__name__}.{member}", x if value is None else value
            target = None if out is None else checked_out(out, what)
            x = _as_value(x, f"{what}: x")
            with working_with(x):
                found = getattr(d, source)(before(x))
            with working_with(found):
                result = after(found)
                if target is not None:
                    require_room(target, result.shape, what)
                    assign(target, result)
            return result if out is None else out

        return method

    return make


def _complement(p: Array) -> Array:
    return np.subtract(1, p)


def _log_complement(p: Array) -> Array:
    return np.log1p(-p)


def _complement_of_log(log_p: Array) -> Array:
    return -np.expm1(log_p)


def _total(terms: Any, weights: ArrayLike | None, shape: tuple[int, ...], own: int = 0) -> Array:
    """The weighted sum, down to a shape whose last `own` axes the weights lack."""
    if weights is not None:
        counts: Any = weights if is_lazy(weights) else as_array(weights, "weights")[0]
        counts = counts if is_lazy(terms) or is_lazy(counts) else beside(terms, counts)
        terms = weighted(aligned(counts, counts.ndim + own), terms)
    return terms.sum() if is_lazy(terms) else cast(sum_to(terms, shape), terms.dtype)[()]


def _likelihood(member: str, source: str) -> Method:
    def method(d: Any, x: ArrayLike, weights: ArrayLike | None = None) -> object:
        terms = d.log_prob(_as_value(x, "x"))
        with working_with(terms):
            return _total(terms if hasattr(terms, "dtype") else np.float64(terms), weights, ())

    return method


def _likelihood_and_gradient(member: str, source: str) -> Method:
    def method(d: Any, x: ArrayLike, weights: ArrayLike | None = None) -> object:
        x = as_array(x, "x", complex)[0]
        axes = max(x.ndim - len(d.event_shape), len(d.batch_shape))
        partials = {name: g for name, g in d.grad_log_prob(x).items() if name != "value"}
        with working_with(x):
            return d.log_likelihood(x, weights), {
                name: _total(g, weights, np.shape(getattr(d, name)), g.ndim - axes)
                for name, g in partials.items()
            }

    return method


def _summary(function: Callable[[Array], Array]) -> Callable[[str, str], property]:
    return lambda member, source: property(lambda d: function(getattr(d, source)))


def _same_draw(member: str, source: str) -> Method:
    return lambda d, *shape, **options: getattr(d, source)(*shape, **options)


# A member takes the first rule whose source is defined, or has itself been derived.
_RULES = [
    Rule("prob", "log_prob", _pointwise(np.exp)),
    Rule("log_prob", "prob", _pointwise(np.log), reverse=True),
    Rule("log_likelihood", "log_prob", _likelihood),
    Rule("log_likelihood_and_grad", "grad_log_prob", _likelihood_and_gradient),
    Rule("cdf", "log_cdf", _pointwise(np.exp), reverse=True),
    Rule("sf", "log_sf", _pointwise(np.exp), reverse=True),
    Rule("sf", "log_cdf", _pointwise(_complement_of_log), reverse=True),
    Rule("cdf", "log_sf", _pointwise(_complement_of_log), reverse=True),
    Rule("log_sf", "sf", _pointwise(np.log)),
    Rule("log_cdf", "cdf", _pointwise(np.log)),
    Rule("sf", "cdf", _pointwise(_complement)),
    Rule("log_sf", "cdf", _pointwise(_log_complement)),
    Rule("cdf", "sf", _pointwise(_complement), reverse=True),
    Rule("log_cdf", "sf", _pointwise(_log_complement), reverse=True),
    Rule("isf", "icdf", _pointwise(np.positive, _complement)),
    Rule("icdf", "isf", _pointwise(np.positive, _complement), reverse=True),
    Rule("stddev", "variance", _summary(np.sqrt)),
    Rule("variance", "stddev", _summary(np.square), reverse=True),
    Rule("sample", "rsample", _same_draw, reverse=True),
]
# Each of these would be the parent's, which is wrong if the subclass has changed what it rests on.
_RESTS_ON = {
    "grad_log_prob": DENSITY,
    "log_likelihood_and_grad": DENSITY,
    "fisher_information": DENSITY,
    "grad_log_cdf": frozenset({"cdf", "log_cdf"}),
    "grad_log_sf": frozenset({"cdf", "sf", "log_sf"}),
    "grad_entropy": frozenset({"entropy"}),
    "rsample_vjp": DRAWS,
}


def cannot_honour(family: type, what: str, overridden: frozenset[str]) -> str:
    name, own = family.__name__, " and ".join(sorted(overridden)) or "its law"
    return f"{name} defines {own} over arrays, so it has no {what}: {ADVICE}"


def _refusal(member: str, overridden: frozenset[str]) -> Method:
    def method(d: object, *arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError(cannot_honour(type(d), member, overridden))

    return method


def _defines(family: type, member: str) -> bool:
    owner = next(base for base in family.__mro__ if member in vars(base))
    return not is_ours(owner) and member not in vars(owner).get("_derived", ())


def complete(family: Any, has_formulas: bool) -> None:
    """Give a user's class the members that follow from its own, and note which those are.

    This is done once for the class, so that the built-in families pay for no check.
    """
    own = {name for name in (*MEMBERS, *_RESTS_ON, "log_likelihood") if _defines(family, name)}
    derived: dict[str, object] = {}
    for member, source, method, reverse in _RULES:
        wanted = member not in own and member not in derived and not (reverse and has_formulas)
        if wanted and (source in own or source in derived):
            derived[member] = method(member, source)
    for member, sources in _RESTS_ON.items():
        if member not in own and member not in derived and (changed := sources & own):
            derived[member] = _refusal(member, changed)
    for member, value in derived.items():
        setattr(family, member, value)
    family._derived, family._overridden = frozenset(derived), MEMBERS & own
