"""Divergences between laws that have a covariance: the multivariate normals and the Wishart."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from numbadist._core.calls import Gradient
from numbadist._core.events.gradients import trailing
from numbadist._core.events.kernel import Kernel
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.covariance import by_covariance
from numbadist._families.multivariate.linear import diagonal, flat, gram, lower_inverse, transposed
from numbadist._families.multivariate.low_rank_normal import LowRankLaw, LowRankMultivariateNormal
from numbadist._families.multivariate.multivariate_normal import MultivariateNormal
from numbadist._families.multivariate.wishart import Wishart
from numbadist._kl.pairs import Worked, array_rule
from numbadist._kl.ratios import known_ratio, normal_scales, product, quotient, ratio, wide
from numbadist._kl.registry import Gradients
from numbadist._kl.shapes import mean_divergence, shape_divergence, shape_slopes

_DENSE_UP_TO = 32
"""Beyond this many dimensions, two low-rank laws are compared without any K by K matrix."""


class _Factor:
    """A law's covariance as L·Lᵀ, whichever way it was given."""

    def __init__(self, law: Any) -> None:
        self.law = law
        if isinstance(law, LowRankLaw):
            self.lower = law.scale_tril
            self.whitener = lower_inverse(self.lower)
        else:
            self.lower, self.whitener = law.scale_tril, law.whitener

    def gradient(self, white: Array) -> Gradient:
        """From twice the gradient for the covariance, in coordinates where that is the identity."""
        law = self.law
        if not isinstance(law, LowRankLaw):
            return {law.way: law.unwhitened(white)}
        by_matrix = by_covariance(white, self.whitener)
        return {"cov_factor": 2.0 * by_matrix @ law.cov_factor, "cov_diag": diagonal(by_matrix)}


def _change(p: Array, q: _Factor) -> tuple[Array, Array]:
    """M - I, where M is the factor p whitened by q, and its sum of squares below the diagonal."""
    change = q.whitener @ (p - q.lower)
    return change, np.square(rows.length(flat(np.tril(change, -1))))


def _square_change(change: Array) -> Array:
    """M·Mᵀ - I."""
    return change + transposed(change) + gram(change)


@Kernel
def _scales(p: float, q: float) -> float:
    return normal_scales(p, q)[0]


@array_rule(itertools.product((MultivariateNormal, LowRankMultivariateNormal), repeat=2))
def normal(p: Any, q: Any) -> Worked:
    laws = p._law, q._law
    if all(type(law) is LowRankLaw and law.size > _DENSE_UP_TO for law in laws):
        return _low_rank(*laws)
    first, second = map(_Factor, laws)
    change, below = _change(first.lower, second)
    z = second.whitener @ (p._law.loc - q._law.loc)[..., None]
    scales = rows.total(_scales(diagonal(first.lower), diagonal(second.lower)))

    def differentiate() -> Gradients:
        pull = (transposed(second.whitener) @ z)[..., 0]
        by_p = first.gradient(_square_change(transposed(change)))
        by_q = second.gradient(-_square_change(change) - z * transposed(z))
        return {"loc": pull} | by_p, {"loc": -pull} | by_q

    return scales + 0.5 * (below + np.square(rows.length(z[..., 0]))), differentiate


def _whitened(law: LowRankLaw, columns: Array) -> tuple[Array, Array]:
    """Precision·columns, and the sum of their squared Mahalanobis lengths."""
    top, bottom, _ = law.basis
    scaled = columns / law.root[..., None]
    along = transposed(top) @ scaled
    own = scaled - top @ along
    length = np.hypot(rows.length(flat(own)), rows.length(flat(bottom @ along)))
    return own / law.root[..., None], np.square(length)


def _low_rank(p: LowRankLaw, q: LowRankLaw) -> Worked:
    """By Woodbury's identity. q's own trace, which is K, is subtracted with the same rounding."""
    pull, distance = _whitened(q, (p.loc - q.loc)[..., None])
    (on_p, p_trace), (on_q, q_trace) = _whitened(q, p.cov_factor), _whitened(q, q.cov_factor)
    change = p.cov_diag - q.cov_diag
    trace = (p_trace - q_trace) + 2.0 * rows.total(q.offsets[1] * change)

    def differentiate() -> Gradients:
        by_p = {
            "loc": pull[..., 0],
            "cov_factor": on_p - _whitened(p, p.cov_factor)[0],
            "cov_diag": q.offsets[1] - p.offsets[1],
        }
        # q's covariance has the gradient -½·P·(Σp - Σq + δδᵀ)·P, where P is its precision.
        by_factor = (
            on_q @ (transposed(q.cov_factor) @ on_q) - _whitened(q, change[..., None] * on_q)[0]
        )
        by_factor = by_factor - on_p @ (transposed(p.cov_factor) @ on_q)
        top, relative = q.basis[0], change / q.cov_diag
        coupled = rows.total(top * (top @ (transposed(top) @ (relative[..., None] * top))))
        own = (relative * (1.0 - 2.0 * rows.total(top * top)) + coupled) / q.cov_diag
        shared = rows.total(on_p * on_p) - rows.total(on_q * on_q)
        return by_p, {
            "loc": -pull[..., 0],
            "cov_factor": by_factor - pull * (transposed(pull) @ q.cov_factor),
            "cov_diag": -0.5 * (own + shared + np.square(pull[..., 0])),
        }

    return 0.5 * (trace + distance) + (q.log_scale - p.log_scale), differentiate


@Kernel
def _bartlett(
    n: float, m: float, position: float, p_entry: float, q_entry: float
) -> tuple[float, float, float]:
    """One diagonal entry's term of KL between Wishart laws, and its derivatives in both df.

    Its square is a gamma variate, and it also scales the `position` entries to its left.
    """
    a, c, d = 0.5 * (n - position), 0.5 * (m - position), 0.5 * (m - n)
    entries = quotient(wide(p_entry), wide(q_entry))
    matched = product(wide(0.5 * n), product(entries, entries))
    value, excess, log_means = mean_divergence(0.5 * m, matched)
    change = -position * (d / n) / c
    lag = known_ratio((a / n) / (c / m), change)
    value += shape_divergence(a, c, d) + 0.5 * position * ratio(m, n)[2] + c * lag[2]
    by_log_a, by_c = shape_slopes(a, c, d)
    by_n = 0.5 * (by_log_a + c * change) / a + excess / n
    return value, by_n, 0.5 * (by_c - log_means - lag[1])


@array_rule([(Wishart, Wishart)])
def wishart(p: Any, q: Any) -> Worked:
    first, second = _Factor(p._law), _Factor(q._law)
    # A singular law has no density.
    n, m = (np.where(d._law.df > d._law.size - 1, d._law.df, np.nan) for d in (p, q))
    # The gradients have n·M·Mᵀ - m·I, in which a far larger n must not multiply the I as well.
    weight = np.where(n > 2.0 * m, m, n)
    change, below = _change(first.lower * trailing(np.sqrt(n / weight), 2), second)
    below = below * (weight / n)
    entries = diagonal(first.lower), diagonal(second.lower)
    terms = _bartlett(trailing(n, 1), trailing(m, 1), p._law.positions, *entries)

    def differentiate() -> Gradients:
        df, gap = trailing(weight, 2), trailing(weight - m, 2) * p._law.identity
        by_p = first.gradient(df * _square_change(transposed(change)) + gap)
        by_q = second.gradient(-df * _square_change(change) - gap)
        by_n, by_m = rows.total(terms[1]) + 0.5 * below, rows.total(terms[2])
        return {"df": by_n} | by_p, {"df": by_m} | by_q

    return rows.total(terms[0]) + 0.5 * n * below, differentiate
