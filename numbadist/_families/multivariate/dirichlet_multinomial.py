"""The Dirichlet-multinomial distribution."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import LARGEST, POSITIVE
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.events.law import Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law, Parameterization
from numbadist._core.scipy_names import number, scipy_classes
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.discrete import beta_binomial
from numbadist._families.discrete.counts import COUNT, count_rule, is_count
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.counts import (
    BINOMIAL,
    Counted,
    CountLaw,
    apportion,
    by_search,
    log_odds_of_halves,
    shares_start,
    total_counts,
    with_small_entropies,
)
from numbadist._families.multivariate.dirichlet import CONCENTRATIONS, DirichletLaw
from numbadist._fit import COUNTS, Method, Params, Sample, register_fit
from numbadist._math.beta import binomial_norm, far_binomial_kernel, log_beta, shares_of
from numbadist._math.elementary import exp, log, log1p, xlogy
from numbadist._math.primitives import floor, where


@scalar
def _has_count(own: float, after: float, left: int) -> bool:
    return is_count(left)


# A sum of concentrations may pass the limit on any one.
_CONDITIONAL = Parameterization(
    beta_binomial.LAW,
    {"own": POSITIVE, "after": POSITIVE._replace(high=LARGEST), "left": COUNT},
    relation=count_rule(_has_count),
)
_ENTROPY_UP_TO = 2**20


@routine
def _negative_binomial(k: float, a: float, n: float, total: float) -> float:
    """The log mass at k of the negative binomial with concentration a and mean n·a/total."""
    odds = n / total
    shares = shares_of(odds, log(odds) if odds < 1e300 else log(n) - log(total))
    if k == 0.0:
        return a * shares[3]
    first_failure = -log1p(k / a) if a > 1.0 else log(a) - log(a + k)
    return first_failure + far_binomial_kernel(k, a, shares) + binomial_norm(k, a)


@Kernel
def _entropy(a: Row, others: Row, n: float, total: float) -> float:
    """The counts are independent negative binomial ones, given that they sum to n."""
    whole = _negative_binomial(n, total, n, total)
    result = whole
    for i in range(a.size if a.size > 1 and 0.0 <= n <= _ENTROPY_UP_TO else 0):
        for k in range(int(n) + 1):
            own = _negative_binomial(1.0 * k, a[i], n, total)
            result -= xlogy(exp(own + _negative_binomial(n - k, others[i], n, total) - whole), own)
    return where(a.size > 1, result, 0.0)


@Kernel
def _mean_log_ways(a: float, others: float, n: float) -> float:
    """The mean of log C(k + a - 1, k) over one category's count k."""
    total = a + others
    whole, result = _negative_binomial(n, total, n, total), 0.0
    for i in range(int(n) if 0.0 <= n <= _ENTROPY_UP_TO else 0):
        k = i + 1.0
        both = _negative_binomial(k, a, n, total) + _negative_binomial(n - k, others, n, total)
        result -= xlogy(exp(both - whole), log_beta(a, k) + log(k))
    return result


@Kernel
def _score(k: float, n: float, a: float, others: float) -> float:
    """A category's count is beta-binomial, and the other counts say no more of its own a."""
    return where(others > 0.0, beta_binomial.score_in_first(k, n - k, a, others), 0.0)


@Kernel
def _entropy_slopes(a: float, others: float, n: float, total: float) -> tuple[float, float]:
    """The derivatives of one category's part of `_entropy`, in its own a and in any other.

    Each is the covariance of its term with a score of its count's beta-binomial law.
    """
    whole = _negative_binomial(n, total, n, total)
    centre = _negative_binomial(floor(n * (a / total) + 0.5), a, n, total)
    by_own = by_other = 0.0
    for k in range(int(n) + 1 if others > 0.0 and 0.0 <= n <= _ENTROPY_UP_TO else 0):
        own = _negative_binomial(1.0 * k, a, n, total)
        term = xlogy(exp(own + _negative_binomial(n - k, others, n, total) - whole), centre - own)
        by_own += term * _score(1.0 * k, n, a, others)
        by_other += term * _score(n - k, n, others, a)
    return by_own, by_other


class DirichletMultinomialLaw(CountLaw, DirichletLaw):
    longest_scan = 0

    @constant
    def after(self) -> Array:
        return rows.totals_after.rows(self.size, self.concentration)

    def draw(self, streams: Streams) -> Array:
        weights = self.shares(streams, 0.0)
        if self.has_few_trials:
            return self.trials(
                streams, by_search, weights, rows.totals_after.rows(self.size, weights)
            )
        return self.by_halves(streams, BINOMIAL, log_odds_of_halves(weights))

    def log_prob(self, x: Array) -> Array:
        """Each count is beta-binomial, given those before it."""
        left = x + rows.totals_after.rows(self.size, x)
        params = (own[..., :-1] for own in (self.concentration, self.after, left))
        return rows.total(variates.log_masses(_CONDITIONAL, x[..., :-1], *params))

    def partials(self, x: Array) -> dict[str, Array | Outer]:
        n = self.total_count[..., None]
        return {"concentration": _score(x, n, self.concentration, self.others)}

    def mean(self) -> Array:
        return self.total_count[..., None] * super().mean()

    def variance(self) -> Array:
        n, total = self.total_count[..., None], self.total[..., None]
        return self.mean() * (self.others / total) * ((n + total) / (1.0 + total))

    def stddev(self) -> Array:
        return np.sqrt(self.variance())

    def mode(self) -> Array:
        a = self.concentration
        # If no concentration passes 1, the mass is greatest with all trials in the heaviest.
        first = self.positions == a.argmax(axis=-1)[..., None]
        weights = np.where(a.max(axis=-1, keepdims=True) > 1.0, np.maximum(a - 1.0, 0.0), first)
        return apportion.rows(self.size, self.total_count, weights)

    def _require_short_sums(self) -> None:
        if self.total_count.size and self.most > _ENTROPY_UP_TO:
            raise NotImplementedError(
                "DirichletMultinomial has no entropy for a total_count above 2**20"
            )

    def entropy(self) -> Array:
        self._require_short_sums()
        n = self.total_count

        def of_top(a: Array, b: Array) -> Array:
            return beta_binomial.BetaBinomial(
                a, b, n.astype(np.int64), validate_args=False
            ).entropy()

        def ways(a: Array, others: Array) -> Array:
            return _mean_log_ways(a, others, n[..., None])

        entropy = _entropy(self.concentration, self.others, n, self.total)
        return with_small_entropies(entropy, self.concentration, of_top, ways)

    def grad_entropy(self) -> dict[str, Array]:
        self._require_short_sums()
        n, total = self.total_count[..., None], self.total[..., None]
        by_own, by_other = _entropy_slopes(self.concentration, self.others, n, total)
        return {"concentration": by_own + rows.totals_without.rows(self.size, by_other)}


@family(Law("DirichletMultinomial", int))
class DirichletMultinomial(Counted):
    r"""The Dirichlet-multinomial distribution, of overdispersed counts in several categories.

    It is a `Multinomial` whose probabilities are drawn from a `Dirichlet`, which is also how it is
    drawn. With $A = a_1 + \cdots + a_K$,

    $$
    P(X = x) = \frac{n!\, \Gamma(A)}{\Gamma(n + A)} \prod_{i=1}^{K} \frac{\Gamma(x_i + a_i)}{x_i!\,
    \Gamma(a_i)}, \quad \sum_i x_i = n
    $$

    Parameters
    ----------
    concentration : array_like
        The shapes $a_i > 0$ of the Dirichlet distribution, along the last axis.
    total_count : array_like
        The number of trials $n$.

    Notes
    -----
    `entropy` sums $n$ terms for each category, so it is limited to $n \le 2^{20}$.

    SciPy's `dirichlet_multinomial(alpha, n)` is `DirichletMultinomial(alpha, n)`.

    Examples
    --------
    >>> float(DirichletMultinomial([1.0, 1.0], 3).prob([1, 2]).round(12))
    0.25
    """

    concentration: Parameter = Parameter(CONCENTRATIONS, typical=typical.WEIGHTS)
    total_count: Parameter = Parameter(COUNT, typical=50)
    _LAW = DirichletMultinomialLaw


scipy_classes(
    dirichlet_multinomial_frozen=lambda f: DirichletMultinomial(number(f.alpha), number(f.n))
)


def _fit_start(sample: Sample, known: Params) -> Params:
    """Pearson's statistic is the multinomial's times 1 + (n - 1)/(A + 1)."""
    probs, trials = shares_start(sample, known)["probs"], sample.x.sum(-1, keepdims=True)
    probs, size = np.maximum(probs, 1e-6), sample.x.shape[-1]
    pearson = sample.mean(np.square(sample.x - trials * probs) / probs).sum(-1, keepdims=True)
    excess = np.maximum(pearson / max(size - 1, 1) / sample.mean(trials) - 1, 0.05)
    return {"concentration": probs * np.maximum((sample.mean(trials) - 1) / excess - 1, 0.1)}


register_fit(DirichletMultinomial, Method(COUNTS, _fit_start, implied=total_counts))
