"""Weights of categories, given as `probs` or as `logits`."""

from __future__ import annotations

from collections.abc import Iterator

from numbadist._core.domains import F64
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.events.law import EventLaw, Rule, constant
from numbadist._engine.backend import Array
from numbadist._families.discrete import categorical
from numbadist._families.discrete.row_weights import log_share, norm, weight_at
from numbadist._families.multivariate import rows
from numbadist._math.primitives import INF, NAN, where

# Up to this many weights, one scalar kernel is done before a `Categorical` could be set up.
_FEW_WEIGHTS = 2048


@Kernel
def normalize_weights(weights: Row, is_logit: int, p: Row, log_p: Row) -> float:
    """The result is the largest weight, or NaN for a row that is not valid."""
    peak, total, log_total = norm(weights, is_logit == 1)
    for i in range(weights.size):
        p[i] = where(peak == peak, weight_at(weights, i, is_logit == 1, peak) / total, NAN)
        log_p[i] = log_share(weights, i, is_logit == 1, peak) - log_total
    return peak


class WeightedLaw(EventLaw):
    @property
    def weights(self) -> Array:
        return self.given[self.way]

    def rules(self) -> Iterator[Rule]:
        nothing = -INF if self.way == "logits" else 0
        peak = self.normalized[2] if self.has_few_weights else rows.largest(self.weights)
        yield Rule(self.way, f"above {nothing} somewhere", peak > nothing)

    @property
    def has_few_weights(self) -> bool:
        return self.weights.size <= _FEW_WEIGHTS

    @constant
    def normalized(self) -> tuple[Array, Array, Array]:
        """`p`, `log_p` and the largest weight, with the bits that `index` gives."""
        weights = self.weights
        p, log_p = self.backend.empty(weights.shape, F64), self.backend.empty(weights.shape, F64)
        return p, log_p, normalize_weights(weights, int(self.way == "logits"), p, log_p)

    @property
    def index(self) -> categorical.Categorical:
        """The law of one trial's category."""
        probs, logits = self.given.get("probs"), self.given.get("logits")
        return categorical.Categorical(probs, logits, validate_args=False)

    @constant
    def p(self) -> Array:
        return self.normalized[0] if self.has_few_weights else self.index.probs

    @constant
    def log_p(self) -> Array:
        return self.normalized[1] if self.has_few_weights else self.index.logits

    @constant
    def q(self) -> Array:
        """1 - p, with all its digits."""
        return rows.totals_without.rows(self.size, self.p)
