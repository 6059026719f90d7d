"""Weights of categories, given as `probs` or as `logits`."""

from __future__ import annotations

from collections.abc import Iterator

from numbadist._core.events.law import EventLaw, Rule, constant
from numbadist._engine.backend import Array
from numbadist._families.discrete import categorical
from numbadist._families.multivariate import rows
from numbadist._math.primitives import INF


class WeightedLaw(EventLaw):
    @property
    def way(self) -> str:
        return list(self.given)[-1]

    @property
    def weights(self) -> Array:
        return self.given[self.way]

    def rules(self) -> Iterator[Rule]:
        nothing = -INF if self.way == "logits" else 0
        yield Rule(self.way, f"above {nothing} somewhere", rows.largest(self.weights) > nothing)

    @property
    def index(self) -> categorical.Categorical:
        """The law of one trial's category."""
        probs, logits = self.given.get("probs"), self.given.get("logits")
        return categorical.Categorical(probs, logits, validate_args=False)

    @constant
    def p(self) -> Array:
        return self.index.probs

    @constant
    def log_p(self) -> Array:
        return self.index.logits

    @constant
    def q(self) -> Array:
        """1 - p, with all its digits."""
        return rows.totals_without.rows(self.size, self.p)
