"""The public functions, and the choice of a rule for two families."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from numbadist._core.calls import Gradient
from numbadist._core.deferral import extension, lazily
from numbadist._core.distribution import Distribution, Floats
from numbadist._core.overrides import DENSITY, cannot_honour

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Gradients = tuple[Gradient, Gradient]
Families = tuple[type, type]


class Rule(NamedTuple):
    divergence: Callable[[Any, Any], Any]
    gradient: Callable[[Any, Any], Gradients] | None


RULES: dict[Families, Rule] = {}
OR_NUMERICAL = "pass numerical=True if both laws are univariate"


def kl_divergence(p: Distribution, q: Distribution, *, numerical: bool = False) -> Floats:
    """KL(p ‖ q), the mean of log p(x) - log q(x) under p, for each element of the two batches.

    It is inf where p has mass outside the support of q. A pair of families that has no closed form
    raises NotImplementedError; `register_kl` adds one. With `numerical`, two univariate laws that
    have none are integrated or summed instead.

    >>> from numbadist import Normal
    >>> kl_divergence(Normal([0.0, 1.0, 2.0]), Normal())
    array([0. , 0.5, 2. ])
    """
    if numerical:
        return _by_rule_or_numerically(kl_divergence, p, q)
    divergence = _rule(type(p), type(q)).divergence
    if p._lazy or q._lazy:
        return lazily().over_batches("kl_divergence", kl_divergence, p, q)
    return divergence(p, q)


def grad_kl_divergence(p: Distribution, q: Distribution, *, numerical: bool = False) -> Gradients:
    """The partial derivatives of each element of `kl_divergence`: a dict for p, and one for q.

    The keys are those of `grad_log_prob`. An infinite divergence has a gradient of 0. With
    `numerical`, two univariate laws whose rule is missing, or has no gradient, are integrated.

    >>> from numbadist import Normal
    >>> by_p, by_q = grad_kl_divergence(Normal([0.0, 1.0, 2.0]), Normal())
    >>> by_p["loc"]
    array([0., 1., 2.])
    """
    if numerical:
        return _by_rule_or_numerically(grad_kl_divergence, p, q)
    gradient = _rule(type(p), type(q)).gradient
    if gradient is None:
        raise NotImplementedError(
            f"the rule for {named(type(p), type(q))} has no gradient: "
            f"give one as register_kl(..., grad=function), or {OR_NUMERICAL}"
        )
    if p._lazy or q._lazy:
        return lazily().over_batches("grad_kl_divergence", grad_kl_divergence, p, q)
    return gradient(p, q)


def _by_rule_or_numerically(function: Callable[..., T], p: Distribution, q: Distribution) -> T:
    """A rule may also decline a pair once it has seen it, as when two transforms differ."""
    if getattr(p, "_lazy", False) or getattr(q, "_lazy", False):
        each = functools.partial(function, numerical=True)
        return lazily().over_batches(function.__name__, each, p, q)
    try:
        return function(p, q)
    except NotImplementedError:
        if p.event_shape or q.event_shape:
            raise
    return getattr(extension("_wrappers.numerical_kl"), function.__name__)(p, q)


def register_kl(
    type_p: type, type_q: type, *, grad: Callable[[Any, Any], Gradients] | None = None
) -> Callable[[F], F]:
    """A decorator that makes `function(p, q)` the divergence for two families and their subclasses.

    The most specific rule is used, and a later rule for the same two families replaces an earlier
    one. `grad(p, q)` gives the two dicts of `grad_kl_divergence`.
    """
    for name, family in (("type_p", type_p), ("type_q", type_q)):
        if not (isinstance(family, type) and issubclass(family, Distribution)):
            raise TypeError(f"register_kl: {name} must be a Distribution subclass, got {family!r}")
    if grad is not None and not callable(grad):
        raise TypeError(f"register_kl: grad must be a function, got {grad!r}")

    def register(function: F) -> F:
        if not callable(function):
            raise TypeError(f"register_kl: a rule must be a function, got {function!r}")
        RULES[type_p, type_q] = Rule(function, grad)
        return function

    return register


def named(type_p: type, type_q: type) -> str:
    return f"KL({type_p.__name__} || {type_q.__name__})"


def _rule(type_p: type, type_q: type) -> Rule:
    return RULES.get((type_p, type_q)) or _inherited_rule(type_p, type_q)


def _inherited_rule(type_p: type, type_q: type) -> Rule:
    for name, family in (("p", type_p), ("q", type_q)):
        if not issubclass(family, Distribution):
            raise TypeError(f"KL(p || q): {name} must be a distribution, got {family.__name__}")
    by_p = [(a, b) for a in type_p.__mro__ for b in type_q.__mro__ if (a, b) in RULES]
    if not by_p:
        raise NotImplementedError(
            f"there is no rule for {named(type_p, type_q)}: add one with register_kl, "
            f"or {OR_NUMERICAL}"
        )
    for family, ruled in zip((type_p, type_q), by_p[0], strict=True):
        # A rule for the parent knows nothing of a density that a subclass has changed.
        own = family._overridden & DENSITY  # type: ignore[attr-defined]
        if ruled._HAS_FORMULAS and any(getattr(family, n) is not getattr(ruled, n) for n in own):  # type: ignore[attr-defined]
            raise NotImplementedError(
                cannot_honour(
                    family, f"rule for {named(type_p, type_q)} until register_kl adds one", own
                )
            )
    best, best_for_q = by_p[0], min(by_p, key=lambda pair: type_q.__mro__.index(pair[1]))
    if RULES[best].divergence is not RULES[best_for_q].divergence:
        warnings.warn(
            f"{named(type_p, type_q)} is ambiguous, and takes the rule for {named(*best)}: "
            f"register one for {named(best[0], best_for_q[1])}",
            RuntimeWarning,
            stacklevel=4,
        )
    return RULES[best]
