"""The multinomial distribution."""

from __future__ import annotations

from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.distribution import Distribution
from numbadist._core.events.gradients import settled
from numbadist._core.events.kernel import LONGEST_SCAN, Kernel, Row, scan_with
from numbadist._core.events.law import Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import number, scipy_classes
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.discrete import categorical, poisson
from numbadist._families.discrete.counts import COUNT
from numbadist._families.multivariate import poissonization, rows
from numbadist._families.multivariate.counts import (
    BINOMIAL,
    Counted,
    CountLaw,
    apportion,
    by_search,
    expectation,
    log_odds_of_halves,
    shares_start,
    solve_for_shares,
    total_counts,
)
from numbadist._families.multivariate.elementwise import product
from numbadist._families.multivariate.weights import WeightedLaw
from numbadist._fit import COUNTS, Method, register_fit
from numbadist._math.elementary import TINY, log, log_of_normal, maximum, xlogy
from numbadist._math.masses import (
    binomial_excess,
    binomial_mass,
    deviance,
    factorial_error,
    factorial_spread,
    log_of_mass,
    shortfall,
)
from numbadist._math.primitives import INF, NAN, fma, where
from numbadist._math.small_logit import logit_lost

# An alias table repays its making after this many trials for each category, and beats splits up to
# this many in one draw.
_TABLE_FROM, _LOOK_UPS_EACH = 4, 16


@scalar
def log_stirling(k: float) -> float:
    """log k! - (k log k - k)."""
    return factorial_error(k) + 0.5 * log_of_normal(factorial_spread(k))


@Kernel
def _surprise(x: float, n: float, p: float, log_p: float, norm: float) -> float:
    """One category's part of -log_prob: counts are Poisson(n·p) ones, given that they sum to n."""
    misfit = deviance(x, maximum(p, TINY) * (n / x), fma(n, p, -x)) - xlogy(x, shortfall(log_p))
    return misfit + (log_stirling(x) - x / maximum(n, 1.0) * norm)


@Kernel
def share_lost(logit: float, top: float, p: float, top_p: float) -> float:
    return logit_lost(logit - top, p, top_p)


@Kernel
def restored_surprise(
    x: float, n: float, p: float, log_p: float, norm: float, lost: float
) -> float:
    """With the digits of a logit that p lacks, which a huge count shows."""
    return fma(lost, fma(n, p, -x), _surprise(x, n, p, log_p, norm))


@scalar
def _outside(x: Row, n: float, p: Row, log_p: Row, lost: Row) -> float:
    return settled(NAN, rows.in_counts(x, n), -INF)


@scan_with(fallback=_outside)
def _log_prob(x: Row, n: float, p: Row, log_p: Row, lost: Row) -> float:
    norm, total = log_stirling(n), 0.0
    for i in range(x.size):
        total += restored_surprise(x[i], n, p[i], log_p[i], norm, lost[i])
    return where(rows.are_counts(x, n), 0.0 - total, NAN)


@Kernel
def _norm(n: float) -> float:
    return log_stirling(n)


@scalar
def _marginal(k: float, law: tuple[float, float, float, float]) -> float:
    n, p, q, log_p = law
    return log_of_mass(binomial_mass(k, n, p, q)) + xlogy(k, shortfall(log_p))


@scalar
def _cost(k: float, law: tuple[float, float, float, float]) -> float:
    n, p, _, log_p = law
    return _surprise(k, n, p, log_p, log_stirling(n))


_expect = expectation("multinomial", _marginal, _cost)


@Kernel
def mean_surprise(n: float, p: float, q: float, log_p: float) -> float:
    return 0.0 if q == 0.0 else _expect(n * p, n * p * q, 0.0, n, (n, p, q, log_p))


@scalar
def _misfit(k: float, law: tuple[float, float, float, float]) -> float:
    n, p, q, _ = law
    return deviance(k, maximum(p, TINY) * (n / k), binomial_excess(k, n, p, q))


_expect_misfit = expectation("multinomial_misfit", _marginal, _misfit)


@Kernel
def _mean_misfit(n: float, p: float, q: float, log_p: float) -> float:
    """E[X·log(X/(n·p))]/p for one category's count X: the entropy's slope in p, less a constant."""
    if n == 0.0 or q == 0.0:
        return 0.0
    if n * p < 1e-20:  # X is 0 or 1
        return -n * (log(n) + log_p)
    return _expect_misfit(n * p, n * p * q, 0.0, n, (n, p, q, log_p)) / p


@Kernel
def by_logit(x: float, n: float, p: float, q: float, logit: float) -> float:
    return where(logit == -INF, 0.0, -binomial_excess(x, n, p, q))


@Kernel
def by_weight(x: float, n: float, p: float, q: float, weight: float, whole: float) -> float:
    return where(x == 0.0, -n / whole, -binomial_excess(x, n, p, q) / weight)


class MultinomialLaw(CountLaw, WeightedLaw):
    longest_scan = LONGEST_SCAN

    @constant
    def after(self) -> Array:
        return rows.totals_after.rows(self.size, self.p)

    @constant
    def rounds(self) -> tuple[tuple[Array], ...]:
        return log_odds_of_halves(self.p)

    @constant
    def table(self) -> Array:
        return poissonization.alias_tables(self.p)

    @constant
    def head_means(self) -> Array:
        return poissonization.head_count(self.total_count)[..., None] * self.p

    @constant
    def head(self) -> tuple[Array, Array]:
        return poissonization.head_tables(
            self.head_means, self.head_width, poisson.Poisson._FORMS[0], self.head_means
        )

    @constant
    def norm(self) -> Array:
        return _norm(self.total_count)[..., None]

    @constant
    def logits_lost(self) -> Array:
        if self.way != "logits":
            return np.zeros_like(self.p)
        top, top_p = (rows.largest(each)[..., None] for each in (self.weights, self.p))
        return share_lost(self.weights, top, self.p, top_p)

    def draw(self, streams: Streams) -> Array:
        look_ups = _LOOK_UPS_EACH * self.size
        if self.wants_head_start(streams, look_ups):
            return self.trials(streams, poissonization.with_replacement, self.table, *self.head)
        if (
            _TABLE_FROM * self.size * self.laws <= streams.events * self.most
            and self.most <= look_ups
        ):
            return self.trials(
                streams,
                poissonization.with_replacement,
                self.table,
                *poissonization.no_head_start(self.p),
            )
        if self.has_few_trials:
            return self.trials(streams, by_search, self.p, self.after)
        return self.by_halves(streams, BINOMIAL, self.rounds)

    def log_prob(self, x: Array) -> Array:
        known = x, self.total_count[..., None], self.p, self.log_p, self.norm
        if self.way == "logits":
            return 0.0 - rows.total(restored_surprise(*known, self.logits_lost))
        return 0.0 - rows.total(_surprise(*known))

    def scan(self, x: Array, out: Array | None) -> Array:
        return _log_prob(x, self.total_count, self.p, self.log_p, self.logits_lost, out=out)

    def partials(self, x: Array) -> dict[str, Array | Outer]:
        n, weights = self.total_count[..., None], self.weights
        if self.way == "logits":
            return {"logits": by_logit(x, n, self.p, self.q, weights)}
        return {"probs": by_weight(x, n, self.p, self.q, weights, rows.total(weights)[..., None])}

    def mean(self) -> Array:
        return self.total_count[..., None] * self.p

    def variance(self) -> Array:
        return self.mean() * self.q

    def mode(self) -> Array:
        return apportion.rows(self.size, self.total_count, self.p)

    def entropy(self) -> Array:
        return rows.total(mean_surprise(self.total_count[..., None], self.p, self.q, self.log_p))

    def grad_entropy(self) -> dict[str, Array]:
        slopes = _mean_misfit(self.total_count[..., None], self.p, self.q, self.log_p)
        mean = rows.total(product(self.p, slopes))[..., None]
        return {self.way: self.through_weights(slopes - mean)}

    def through_weights(self, centred: Array) -> Array:
        """From a gradient in `p`, less its mean under `p`, to that in the weights as given."""
        if self.way == "logits":
            return product(self.p, centred)
        return centred / rows.total(self.weights)[..., None]


@family(Law("Multinomial", int))
class Multinomial(Counted):
    r"""The multinomial distribution, of the counts in each category over independent trials.

    $$ P(X = x) = \frac{n!}{x_1! \cdots x_K!}\, p_1^{x_1} \cdots p_K^{x_K}, \quad \sum_i x_i = n $$

    Parameters
    ----------
    total_count : array_like
        The number of trials $n$, an integer from 0 to $2^{53}$. It may differ across the batch.
    probs : array_like, optional
        The probabilities $p_i$ of the $K$ categories, along the last axis. They are divided by
        their sum.
    logits : array_like, optional
        Their logarithms, up to a constant. Give these or `probs`.

    Notes
    -----
    Counts that do not sum to exactly $n$ have probability 0.

    A few trials are drawn one by one. With more, independent Poisson counts supply most of them
    (Brown and Bromberg, 1984). Where it is faster, a draw is instead $K - 1$ binomial draws, so its
    time is bounded for any $n$.

    SciPy's `multinomial(n, p)` is `Multinomial(n, p)`.

    Examples
    --------
    >>> float(Multinomial(4, [1.0, 1.0]).prob([1, 3]).round(12))
    0.25
    """

    total_count: Parameter = Parameter(COUNT, default=1, typical=50)
    probs: Alternative = Alternative(
        categorical.PROBS,
        default=None,
        constraint=constraints.simplex,
        typical=typical.SHARES,
        summary="p",
    )
    logits: Alternative = Alternative(categorical.LOGITS, default=None, summary="log_p")
    _LAW = MultinomialLaw


def _from_scipy(frozen: Any) -> Distribution:
    if np.any(frozen.npcond):
        raise ValueError(f"from_scipy: invalid parameters for multinomial: {frozen.n}, {frozen.p}")
    return Multinomial(number(frozen.n), frozen.p)


scipy_classes(multinomial_frozen=_from_scipy)


register_fit(
    Multinomial, Method(COUNTS, shares_start, solve=solve_for_shares, implied=total_counts)
)
