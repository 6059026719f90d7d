"""The Dirichlet distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.deferral import is_lazy
from numbadist._core.domains import POSITIVE
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.gradients import settled
from numbadist._core.events.kernel import LONGEST_SCAN, Kernel, Row, Scan, kernel_with, scan_with
from numbadist._core.events.law import EventLaw, Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import number, scipy_classes
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.elementwise import (
    entropy_of_gamma,
    gamma_norm,
    gap,
    log_plus,
    log_velocity,
    product,
    trigamma_term,
)
from numbadist._fit import (
    Estimate,
    Method,
    Params,
    Problem,
    Sample,
    each_series,
    evaluated,
    register_fit,
)
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.estimate import FOUND
from numbadist._fit.sample import POSITIVE_VALUES
from numbadist._fit.starting import constant_fault
from numbadist._math.elementary import TINY, log, log_of_normal, maximum, minimum
from numbadist._math.gamma import (
    digamma,
    far_kernel_with_excess,
    gamma_entropy,
    kernel_with_excess,
    log_gamma,
    peak_of,
)
from numbadist._math.primitives import INF, NAN, fma, sqrt, where
from numbadist._math.rounding import SLACK
from numbadist._math.tables import STIRLING_FROM

CONCENTRATIONS = POSITIVE._replace(row=1)
IN_LOGS_BELOW = 0.1
"""No gamma variate of this concentration or more is near underflow."""


# With A = Σ a, the density is Π gamma(aᵢ).pdf(t·xᵢ)·tᴷ⁻¹/gamma(A).pdf(t) for any t. At t = A each
# factor is near its peak, and no large terms are left to cancel. Small a need no such care: t = 1.


@Kernel
def stretch_of(a: Row) -> float:
    return where(rows.largest(a) - 1.0 < STIRLING_FROM, 1.0, rows.total(a))


@scalar
def _excess(x: float, k: float, stretch: float) -> float:
    return where(stretch == 1.0, 0.0, fma(stretch, x, -peak_of(k)))


@scalar
def far_term(x: float, a: float, stretch: float) -> float:
    return far_kernel_with_excess(a - 1.0, log(x) + log(stretch), _excess(x, a - 1.0, stretch))


@kernel_with(fallback=far_term)
def term(x: float, a: float, stretch: float) -> float:
    return kernel_with_excess(a - 1.0, stretch * x, _excess(x, a - 1.0, stretch))


@Kernel
def norm_rest(total: float, stretch: float, size: float) -> float:
    if stretch == 1.0:
        return log_gamma(total)
    return (size - 1.0) * log(stretch) - (term(1.0, total, stretch) + gamma_norm(total))


@Kernel
def log_density(terms: float, log_norm: float) -> float:
    """Where one zero of x gives inf and another -inf, the density is taken to be 0."""
    return where(terms == terms, terms + log_norm, -INF)


@scalar
def any_log_prob(x: Row, a: Row, stretch: float, log_norm: float) -> float:
    terms = 0.0
    for i in range(a.size):
        own = term(x[i], a[i], stretch)
        terms += own if own == own else far_term(x[i], a[i], stretch)
    return settled(log_density(terms, log_norm), rows.in_simplex(x, 0.0), -INF)


@scan_with(fallback=any_log_prob)
def _usual_log_prob(x: Row, a: Row, stretch: float, log_norm: float) -> float:
    """With no stretch, a `term` is a plain log. The test reads `a`, which a vector may share."""
    terms, whole, least = 0.0, 0.0, 1.0
    if rows.largest(a) - 1.0 < STIRLING_FROM:
        for i in range(a.size):
            terms, whole = terms + (a[i] - 1.0) * log_of_normal(x[i]), whole + x[i]
            least = minimum(least, x[i])
    else:
        for i in range(a.size):
            terms, whole = terms + term(x[i], a[i], stretch), whole + x[i]
    return where((abs(whole - 1.0) < SLACK) & (least >= TINY), terms + log_norm, NAN)


@Scan
def stretch_and_norm(a: Row) -> tuple[float, float]:
    stretch, log_norm = stretch_of(a), 0.0
    for i in range(a.size):
        log_norm += gamma_norm(a[i])
    return stretch, log_norm + norm_rest(rows.total(a), stretch, 1.0 * a.size)


@Kernel
def slope(x: float, a: float) -> float:
    return where(a == 1.0, 0.0, (a - 1.0) / x)


@Kernel
def entropy_rest(total: float, size: float) -> float:
    return gamma_entropy(total) + (size - 1.0) * digamma(total)


@Kernel
def entropy_slope(a: float, total: float, size: float) -> float:
    """(total - size)·ψ'(total) - (a - 1)·ψ'(a)."""
    return (trigamma_term(total, size) * (a / total) - trigamma_term(a, 1.0)) / a


@Kernel
def share_deviation(a: float, others: float, total: float) -> float:
    return sqrt(a) * sqrt(others) / total / sqrt(total + 1.0)


@Kernel
def peak(a: Row, out: Row) -> float:
    heaviest, whole = rows.place_of_largest(a), 0.0
    for i in range(a.size):
        whole += maximum(a[i] - 1.0, 0.0)
    for i in range(a.size):
        out[i] = where(a[heaviest] < 1.0, 1.0 * (i == heaviest), maximum(a[i] - 1.0, 0.0) / whole)
    return whole


class DirichletLaw(EventLaw):
    concentration: Array
    longest_scan = LONGEST_SCAN

    @constant
    def total(self) -> Array:
        return rows.total(self.concentration)

    @constant
    def others(self) -> Array:
        return rows.totals_without.rows(self.size, self.concentration)

    @constant
    def smallest(self) -> float:
        least = float((a := self.concentration).min())
        return least if least == least else float(np.where(a == a, a, 1.0).min())

    @constant
    def stretch(self) -> Array:
        return stretch_of(self.concentration)

    @constant
    def log_norm(self) -> Array:
        rest = norm_rest(self.total, self.stretch, float(self.size))
        return rows.total(gamma_norm(self.concentration)) + rest

    @constant
    def scan_constants(self) -> tuple[Array, Array]:
        """`stretch` and `log_norm` from one kernel."""
        return stretch_and_norm(self.concentration)

    @constant
    def minus_mean_log(self) -> Array:
        return gap(self.concentration, self.others)

    def _gammas(self, streams: Streams) -> Array:
        """The variates, or for tiny concentrations the logs of their ratios to `stretch`."""
        if self.smallest >= IN_LOGS_BELOW:
            return variates.gammas(streams, self.concentration, boosted=self.smallest < 1.0)
        return variates.log_gammas(streams, self.concentration, self.stretch[..., None])

    def _normalized(self, x: Array, least: float) -> Array:
        if self.smallest >= IN_LOGS_BELOW:
            rows.normalize(x, least)
        else:
            rows.softmax(x, 1.0, least)
        return x

    def shares(self, streams: Streams, least: float) -> Array:
        return self._normalized(self._gammas(streams), least)

    def draw(self, streams: Streams) -> Array:
        return self.shares(streams, streams.least)

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        x = self._gammas(streams)
        if self.smallest >= IN_LOGS_BELOW:
            velocity = log_velocity(self.concentration, log_plus(x, 0.0), 1.0)
        else:
            velocity = log_velocity(self.concentration, x, self.stretch[..., None])
        shares = self._normalized(x, 0.0)
        by_log = shares * rows.centred.rows(self.size, shares, upstream)
        return {"concentration": product(by_log, velocity)}

    def read(self, x: Array) -> tuple[Array, Array]:
        return rows.in_simplex(x, 0.0), x

    def log_prob(self, x: Array) -> Array:
        terms = term(x, self.concentration, self.stretch[..., None])
        return log_density(rows.total(terms), self.log_norm)

    def scan(self, x: Array, out: Array | None) -> Array:
        return _usual_log_prob(x, self.concentration, *self.scan_constants, out=out)

    def partials(self, x: Array) -> dict[str, Array | Outer]:
        return {"concentration": log_plus(x, self.minus_mean_log)}

    def grad_x(self, x: Array) -> Array:
        return slope(x, self.concentration)

    def mean(self) -> Array:
        return self.concentration / self.total[..., None]

    def variance(self) -> Array:
        total = self.total[..., None]
        return self.concentration / total * (self.others / total) / (total + 1.0)

    def stddev(self) -> Array:
        return share_deviation(self.concentration, self.others, self.total[..., None])

    def mode(self) -> Array:
        return peak.rows(self.size, self.concentration)

    def entropy(self) -> Array:
        return rows.total(entropy_of_gamma(self.concentration)) - entropy_rest(
            self.total, float(self.size)
        )

    def grad_entropy(self) -> dict[str, Array]:
        total = self.total[..., None]
        return {"concentration": entropy_slope(self.concentration, total, float(self.size))}


@family(Law("Dirichlet"))
class Dirichlet(Multivariate):
    r"""The Dirichlet distribution, of a vector of proportions that sum to 1.

    It is the conjugate prior for the probabilities of a `Categorical` or a `Multinomial`.

    $$
    f(x) = \frac{\Gamma(a_1 + \cdots + a_K)}{\Gamma(a_1) \cdots \Gamma(a_K)} \prod_{i=1}^{K}
    x_i^{a_i - 1}, \quad x_i \ge 0, \quad \sum_i x_i = 1
    $$

    Parameters
    ----------
    concentration : array_like
        The shapes $a_i > 0$, along the last axis. The means are proportional to them, and the
        larger their sum is, the smaller are the variances.

    Notes
    -----
    A value must be in `constraints.simplex`. If the density is unbounded, `mode` is as in torch:
    the values $a_i - 1$, clipped at 0 and normalized.

    A draw is a vector of gamma draws divided by their sum, computed from logarithms if the shapes
    are tiny. An entry too small for its dtype becomes the smallest positive number, not 0. For the
    gradient of a draw, the quantile of each gamma variable is held fixed.

    SciPy's `dirichlet(alpha)` is `Dirichlet(alpha)`.

    Examples
    --------
    >>> Dirichlet([1.0, 3.0]).mean
    array([0.25, 0.75])
    """

    concentration: Parameter = Parameter(CONCENTRATIONS, typical=typical.WEIGHTS)
    support = constraints.simplex
    _LAW = DirichletLaw


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """By Stirling's formula, the total is (K - 1)/2 over the mean's divergence from x."""
    mean, mean_log = sample.mean(sample.x), sample.mean(np.log(sample.x))
    gap = abs(np.vecdot(mean, np.log(mean) - mean_log))[..., None]
    return {"concentration": mean * (sample.x.shape[-1] - 1) / (2 * gap)}


@each_series
def _fit_solve(problem: Problem) -> Estimate:
    """Newton's method on the sufficient statistics, in time linear in K (Minka, 2000)."""
    from scipy.special import digamma, polygamma

    sample, x = problem.sample, problem.sample.x
    check = constraints.simplex.check
    inside = x.map_blocks(check, drop_axis=1, dtype=bool) if is_lazy(x) else check(x)  # type: ignore[attr-defined]
    summing = np.broadcast_to(inside[:, None], x.shape)
    sample.require(summing, "is outside the support: each row must sum to 1")
    if sample.is_constant or x.shape[1] == 1:
        raise ValueError(f"{sample.owner}: {constant_fault(sample)}")
    a, mean_log = _fit_start(sample, {})["concentration"], sample.mean(np.log(x))
    last_change = np.inf
    for _ in range(1000):
        # The information is diag(1/spread) - trigamma(Σ a), which Sherman and Morrison invert.
        spread = 1 / polygamma(1, a)
        coupling = 1 / (1 / polygamma(1, a.sum()) - spread.sum())
        pull = spread * (digamma(a.sum()) - digamma(a) + mean_log)
        step = pull + coupling * spread * pull.sum()
        change = np.abs(step / a).max()
        if not change > 1e-14 or last_change <= change < 1e-6:
            break
        a, last_change = np.maximum(a + step, a / 4), change
    if not ((a >= 1e-300) & (a <= 1e300)).all():
        raise ValueError(f"{sample.owner}: x is too nearly constant for the concentration")
    estimate = evaluated(problem, {"concentration": a}, FOUND)
    if not (change < 1e-6 and coupling > 0):
        message = "no maximum was found: x varies too little for the concentration to be resolved"
        return estimate._replace(message=message, converged=False)
    total = sample.total
    return estimate._replace(
        stderr={"concentration": np.sqrt((spread + coupling * spread**2) / total)},
        covariance=StructuredCovariance(
            "diagonal plus outer", (spread / total, coupling / total, spread)
        ),
    )


register_fit(Dirichlet, Method(POSITIVE_VALUES, _fit_start, solve=_fit_solve))


scipy_classes(dirichlet_frozen=lambda f: Dirichlet(number(f.alpha)))
