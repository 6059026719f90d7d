"""The one rule for two different continuous families: a cross-entropy less an entropy."""

from __future__ import annotations

import itertools

import numpy as np

from numbadist._core.calls import Gradient
from numbadist._core.domains import F64, POSITIVE
from numbadist._core.events.kernel import Kernel
from numbadist._core.nested import moved
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._kl.duals import Dual, value_of
from numbadist._kl.expectations import LAWS, Expectations
from numbadist._kl.pairs import Worked, array_rule
from numbadist._kl.registry import RULES, Gradients
from numbadist._math.odds import logit
from numbadist._math.primitives import INF, NAN


def _never_fits(p: type[Expectations], q: type[Expectations]) -> bool:
    return p.least[0] < q.most[0] or p.least[1] > q.most[1]


def _has_expectations(p: type[Expectations], q: type[Expectations]) -> bool:
    return q.needs is not None and all(hasattr(p, name) for name in q.needs)


def _with_an_axis(d: Univariate, value: Array | float) -> Array:
    array = d._backend.put(
        np.asarray(value) if isinstance(value, int | float | np.generic) else value
    )
    return cast(array, F64).reshape(array.shape or (1,))


@Kernel
def _logit(p: float) -> float:
    return logit(p)


class _Side:
    """One of the two distributions.

    A positive parameter is differentiated in its log, and a probability in its logit. That keeps
    each step within the floats. `steps` has the parameters' own derivatives in those.
    """

    def __init__(self, d: Univariate, side: str) -> None:
        self.kind = next(LAWS[family] for family in type(d).__mro__ if family in LAWS)
        self.side, self.variables, self.steps = side, {}, {}
        values, one = [_with_an_axis(d, given) for given in d._params], _with_an_axis(d, 1.0)
        self.valid, relation = one > 0.0, d._form.relation
        for name, domain, value in zip(d._form.names, d._form.domains, values, strict=True):
            if name == "probs":
                self.steps[name] = value * (1.0 - value)
                self.variables["logits"] = Dual(_logit(value), {(side, name): one})
            else:
                self.steps[name] = value if domain is POSITIVE else one
                self.variables[name] = Dual(value, {(side, name): self.steps[name]})
            if not d._validated:
                self.valid = self.valid & (value >= domain.low) & (value <= domain.high)
        if relation and not d._validated:
            self.valid = self.valid & relation.holds(*values)

    def constant_law(self) -> Expectations:
        return self.kind({name: Dual(x.value) for name, x in self.variables.items()})

    def varying_law(self) -> Expectations:
        return self.kind(self.variables)

    def gradient(self, result: Dual) -> Gradient:
        partials = result.partials
        return {name: partials.get((self.side, name), 0.0) / s for name, s in self.steps.items()}


def mixed(p: Univariate, q: Univariate) -> Worked:
    first, second = _Side(p, "p"), _Side(q, "q")
    valid = first.valid & second.valid
    outside = np.where(valid, INF, NAN)
    if _never_fits(first.kind, second.kind):
        return outside, lambda: (first.gradient(Dual(INF)), second.gradient(Dual(INF)))

    p = moved(p, p._backend, F64 if p._precision else None)
    inner, outer = first.constant_law(), second.constant_law()
    value = outer.cross_entropy(inner).value - _with_an_axis(p, p.entropy())
    (low, high), (floor, ceiling) = (map(value_of, law.ends()) for law in (inner, outer))

    def differentiate() -> Gradients:
        cross_entropy = second.varying_law().cross_entropy(first.varying_law())
        by_p = first.gradient(cross_entropy)
        for name, partial in p.grad_entropy().items():
            # This overflows as a concentration nears 0, where its 1/a² outgrows the other terms.
            partial = _with_an_axis(p, partial)
            by_p[name] = np.where(abs(partial) == INF, 0.0, by_p[name]) - partial
        return by_p, second.gradient(cross_entropy)

    return np.where(valid & (low >= floor) & (high <= ceiling), value, outside), differentiate


def register_mixed() -> None:
    """Take every pair that this rule can serve, and that has no kernel of its own.

    It is called once, when all the families have been defined.
    """
    pairs = [
        (p, q)
        for (p, inner), (q, outer) in itertools.permutations(LAWS.items(), 2)
        if (p, q) not in RULES and (_never_fits(inner, outer) or _has_expectations(inner, outer))
    ]
    array_rule(pairs)(mixed)
