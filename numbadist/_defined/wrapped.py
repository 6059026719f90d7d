"""What some wrappers and transforms are within a formula."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence

import numpy as np

from numbadist._tracing import primitives as p
from numbadist._tracing.graph import Node, apply, as_node, unsupported
from numbadist._tracing.laws import QUANTILES, Curved, Map, SymbolicLaw
from numbadist._tracing.primitives import real, where
from numbadist._tracing.surroundings import STAND_INS
from numbadist._wrappers.transformed import TransformedDistribution
from numbadist._wrappers.truncated import Truncated
from numbadist._wrappers.unlike_mixture import Mixture
from numbadist._wrappers.zero_inflated import ZeroInflated
from numbadist.transforms import AffineTransform, ExpTransform, PowerTransform, SigmoidTransform

_NARROWEST = 1e-4
"""A window whose mass is a smaller share of the tails that it comes from would lose its digits."""


def _law(value: object) -> SymbolicLaw:
    if not isinstance(value, SymbolicLaw):
        unsupported(f"a {type(value).__name__} where a univariate law is needed")
    return value


class _Reweighted(SymbolicLaw):
    """A law that has only a density, from which a family derives the rest."""

    def log_density(self, x: Node) -> Node:
        raise NotImplementedError

    def at(self, quantity: str, x: Node) -> Node:
        if not quantity.endswith("prob"):
            raise NotImplementedError(f"a wrapper has no {quantity} within a formula")
        log_prob = where(self.valid, self.log_density(x), math.nan)
        return log_prob if quantity == "log_prob" else p.EXP(log_prob)


class _Truncated(_Reweighted):
    def __init__(self, d: object, low: object = None, high: object = None) -> None:
        self._base = base = _law(d)
        first = real(-math.inf if low is None else low)
        last = real(math.inf if high is None else high)
        if base.discrete:
            first, last = apply("ceil", first), p.FLOOR(last)
        self.discrete = base.discrete
        self.ends = apply("maximum", base.ends[0], first), apply("minimum", base.ends[1], last)
        before = first - 1 if base.discrete else first
        below, above = base.at("log_cdf", last), base.at("log_sf", before)
        outer = where(above < below, above, below)
        gap = where(above < below, base.at("log_sf", last), base.at("log_cdf", before)) - outer
        self._log_mass = outer + p.LOG1MEXP(gap)
        self.valid = base.valid & (gap < -_NARROWEST * apply("maximum", 1.0, -outer))

    def log_density(self, x: Node) -> Node:
        outside = (x < self.ends[0]) | (x > self.ends[1])
        return where(outside, -math.inf, self._base.at("log_prob", x) - self._log_mass)


class _ZeroInflated(_Reweighted):
    def __init__(self, d: object, gate: object) -> None:
        self._base, self._gate = _law(d), real(gate)
        if not self._base.discrete:
            unsupported("ZeroInflated of a continuous law, which has both a mass and a density")
        self.discrete, (low, high) = True, self._base.ends
        self.ends = apply("minimum", low, 0.0), apply("maximum", high, 0.0)
        self.valid = self._base.valid & (self._gate >= 0) & (self._gate <= 1)

    def log_density(self, x: Node) -> Node:
        gate, kept, zero = self._gate, p.LOG1P(-self._gate), self._base.at("log_prob", as_node(0))
        # The first form has a derivative at a gate of 0, and the second does not underflow.
        plain, logged = p.LOG(gate + (1 - gate) * p.EXP(zero)), p.LOG_ADD_EXP(p.LOG(gate), zero)
        at_zero = where((zero > -700) | (gate > 1e-280), plain, logged)
        return where(x == 0, at_zero, kept + self._base.at("log_prob", x))


class _Mixture(SymbolicLaw):
    def __init__(
        self, components: object, weights: object = None, *, logits: object = None
    ) -> None:
        given = logits if weights is None else weights
        if not isinstance(components, Sequence) or not (weights is None or logits is None):
            unsupported("this Mixture: give a list of laws, and either weights or logits")
        self._parts = parts = list(map(_law, components))
        shares = [1.0] * len(parts) if given is None else given
        if not isinstance(shares, Sequence | np.ndarray) or len(shares) != len(parts):
            unsupported("a Mixture whose weights are not a list with one for each component")
        if len({part.discrete for part in parts}) != 1:
            unsupported("a Mixture of masses and densities")
        terms = list(map(real, shares))
        if logits is not None:
            top = p.HELD(_combined("maximum", terms))
            terms = [p.EXP(term - top) for term in terms]
        total = functools.reduce(operator.add, terms)
        self._weights, self.discrete = [term / total for term in terms], parts[0].discrete
        lows, highs = zip(*(part.ends for part in parts), strict=True)
        self.ends = _combined("minimum", lows), _combined("maximum", highs)
        rules = [part.valid & (w >= 0) for part, w in zip(parts, self._weights, strict=True)]
        self.valid = functools.reduce(operator.and_, rules, total > 0)

    def _mean_of(self, terms: Sequence[Node]) -> Node:
        return functools.reduce(operator.add, map(operator.mul, self._weights, terms))

    def _log_of_mean(self, quantity: str, x: Node) -> Node:
        """The weights stay out of the logs, so that one of 0 has a derivative."""
        logs = [part.at(quantity, x) for part in self._parts]
        live = [where(w > 0, term, -math.inf) for w, term in zip(self._weights, logs, strict=True)]
        top = p.HELD(_combined("maximum", live))
        ratios = [p.EXP(apply("minimum", term - top, 700.0)) for term in logs]
        return where(abs(top) == math.inf, top, top + p.LOG(self._mean_of(ratios)))

    def at(self, quantity: str, x: Node) -> Node:
        if quantity in QUANTILES:
            raise NotImplementedError(f"a mixture has no {quantity} within a formula")
        if not quantity.startswith("log"):
            result = self._mean_of([part.at(quantity, x) for part in self._parts])
        elif quantity == "log_prob":
            result = self._log_of_mean(quantity, x)
        else:  # the log of a tail near 1 has its digits in the other
            other = self._log_of_mean("log_sf" if quantity == "log_cdf" else "log_cdf", x)
            result = where(other < -1.0, p.LOG1MEXP(other), self._log_of_mean(quantity, x))
        return where(self.valid, result, math.nan)

    def summary(self, quantity: str) -> Node:
        if quantity not in ("mean", "variance"):
            return super().summary(quantity)
        mean = self._mean_of([part.summary("mean") for part in self._parts])
        if quantity == "mean":
            return mean
        return self._mean_of(
            [d.summary(quantity) + (d.summary("mean") - mean) ** 2 for d in self._parts]
        )


def _combined(operation: str, terms: Sequence[Node]) -> Node:
    return functools.reduce(functools.partial(apply, operation), terms)


class _Transform:
    def __init__(self, apply_to: Callable[[SymbolicLaw], SymbolicLaw]) -> None:
        self.apply_to = apply_to


def _transformed(base_distribution: object, transforms: object) -> SymbolicLaw:
    law = _law(base_distribution)
    for step in transforms if isinstance(transforms, Sequence) else [transforms]:
        if not isinstance(step, _Transform):
            unsupported(f"this {type(step).__name__} in a TransformedDistribution")
        law = step.apply_to(law)
    return law


def _sigmoid(law: SymbolicLaw) -> SymbolicLaw:
    always = as_node(True)
    return Curved(law, Map(p.EXPIT, p.LOGIT, lambda y: -p.LOG(y) - p.LOG1P(-y), always, always))


STAND_INS.update(
    {
        Mixture: _Mixture,
        Truncated: _Truncated,
        ZeroInflated: _ZeroInflated,
        TransformedDistribution: _transformed,
        AffineTransform: lambda loc, scale: _Transform(lambda law: law * scale + loc),
        PowerTransform: lambda exponent: _Transform(lambda law: law**exponent),
        ExpTransform: lambda: _Transform(SymbolicLaw._exp),
        SigmoidTransform: lambda: _Transform(_sigmoid),
    }
)
