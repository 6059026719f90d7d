"""The beta and Dirichlet laws, and the LKJ law that is made of them.

Shares of gamma variates are independent of their total. So the divergence of the shares is that of
the variates less that of the total, at any rates. The rates here give the two totals one mean.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.events.gradients import trailing
from numbadist._core.events.kernel import Kernel, Row
from numbadist._engine.backend import Array
from numbadist._families.continuous.beta import Beta
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.dirichlet import Dirichlet
from numbadist._families.multivariate.lkj_cholesky import LKJCholesky
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.pairs import Worked, array_rule
from numbadist._kl.ratios import Wide, product, quotient, wide, wide_sum
from numbadist._kl.registry import Gradients
from numbadist._kl.shapes import gamma_divergence, mean_divergence, shape_divergence, shape_slopes
from numbadist._math.compensated import plus
from numbadist._math.double_double import exact_sum
from numbadist._math.elementary import maximum
from numbadist._math.primitives import INF, NAN, where

_GAUSS_NODES = 0.5 - 12**-0.5, 0.5 + 12**-0.5


@Kernel
def _totals(
    a: float, a_lost: float, c: float, c_lost: float
) -> tuple[float, float, float, float, float, float]:
    """From the total concentrations: the divergence of the totals, its slopes, and the rates."""
    d = (c - a) + (c_lost - a_lost)
    rates = quotient(wide_sum(c, c_lost), wide_sum(a, a_lost))
    return (shape_divergence(a, c, d),) + shape_slopes(a, c, d) + rates


@scalar
def _share_terms(
    a: float, c: float, total: float, total_by_log: float, total_by_c: float, rates: Wide
) -> tuple[float, float, float]:
    """One variate's divergence, and the derivatives of the whole in its two concentrations."""
    value, by_log_a, by_c, _ = gamma_divergence(a, c, rates)
    return value, (by_log_a - total_by_log * (a / total)) / a, by_c - total_by_c


@scalar
def _less_total(parts: float, total: float) -> float:
    """NaN if it cancels, which it does only if one share is nearly the whole under both laws."""
    return where(parts == INF, INF, where(parts - total < 1e-4 * total, NAN, parts - total))


@routine
def _dominant_less_total(a: float, c: float, rests: Arguments, rates: Wide) -> float:
    """That share's divergence less the total's, as an integral along the short way between them.

    `rests` has the sums of the other concentrations, and their difference.
    """
    value = mean_divergence(c, product(wide(a), rates))[0]
    for t in _GAUSS_NODES:
        shape = a + t * rests[0]
        by_log_a, by_c = shape_slopes(shape, c + t * rests[1], (c - a) + t * rests[2])
        value -= 0.5 * (by_log_a * (rests[0] / shape) + by_c * rests[1])
    return value


@scalar
def _beta(p: Arguments, q: Arguments) -> tuple[Divergence, float, float, Wide]:
    sums = exact_sum(p[0], p[1]) + exact_sum(q[0], q[1])
    total = _totals(*sums)
    first = _share_terms(p[0], q[0], sums[0], total[1], total[2], total[3:])
    second = _share_terms(p[1], q[1], sums[0], total[1], total[2], total[3:])
    whole = (
        _less_total(first[0] + second[0], total[0]),
        (first[1], second[1]),
        (first[2], second[2]),
    )
    return whole, first[0], second[0], total[3:]


@routine
def _lopsided_beta(p: Arguments, q: Arguments) -> Divergence:
    (_, by_p, by_q), first, second, rates = _beta(p, q)
    a, b, c, e, lesser = where(p[0] > p[1], p + q + (second,), (p[1], p[0], q[1], q[0], first))
    return maximum(lesser + _dominant_less_total(a, c, (b, e, e - b), rates), 0.0), by_p, by_q


@fused((Beta, Beta), fallback=_lopsided_beta)
def beta(p: Arguments, q: Arguments) -> Divergence:
    return _beta(p, q)[0]


@Kernel
def _exact_total(x: Row) -> tuple[float, float]:
    """The sum, and what its rounding lost."""
    running = 0.0, 0.0
    for i in range(x.size):
        running = plus(running, x[i])
    return running


@Kernel
def _share(a: float, c: float, exponent: float, head: float, tail: float) -> float:
    return gamma_divergence(a, c, (exponent, head, tail))[0]


@Kernel
def _share_slopes(
    a: float,
    c: float,
    total: float,
    total_by_log: float,
    total_by_c: float,
    exponent: float,
    head: float,
    tail: float,
) -> tuple[float, float]:
    return _share_terms(a, c, total, total_by_log, total_by_c, (exponent, head, tail))[1:]


@Kernel
def _whole(
    a: Row, c: Row, terms: Row, total: float, exponent: float, head: float, tail: float
) -> float:
    value = _less_total(rows.total(terms), total)
    if value == value:
        return value
    best = rows.place_of_largest(a)
    lesser = a_rest = c_rest = shift = 0.0
    for i in range(a.size):
        if i != best:
            lesser, shift = lesser + terms[i], shift + (c[i] - a[i])
            a_rest, c_rest = a_rest + a[i], c_rest + c[i]
    rests, rates = (a_rest, c_rest, shift), (exponent, head, tail)
    return lesser + _dominant_less_total(a[best], c[best], rests, rates)


def _shares(a: Array, c: Array) -> tuple[Array, Any]:
    """The divergence between Dirichlet laws, and what gives its two rows of derivatives."""
    total, lost = _exact_total(a)
    of_totals, *context = _totals(total, lost, *_exact_total(c))
    along = [trailing(array, 1) for array in (total, *context)]
    value = _whole(a, c, _share(a, c, *along[3:]), of_totals, *context[2:])
    return value, lambda: _share_slopes(a, c, *along)


@array_rule([(Dirichlet, Dirichlet)])
def dirichlet(p: Any, q: Any) -> Worked:
    value, slopes = _shares(p._law.concentration, q._law.concentration)

    def differentiate() -> Gradients:
        by_p, by_q = slopes()
        return {"concentration": by_p}, {"concentration": by_q}

    return value, differentiate


@array_rule([(LKJCholesky, LKJCholesky)])
def lkj_cholesky(p: Any, q: Any) -> Worked:
    """Each row's direction is uniform, and the square of its diagonal entry has a beta law."""
    half = 0.5 * p._law.positions[1:]

    def concentrations(d: Any) -> Array:
        first = trailing(d._law.concentration, 1) + (half[-1] - half)
        return np.stack([first, np.broadcast_to(half, first.shape)], axis=-1)

    value, slopes = _shares(concentrations(p), concentrations(q))

    def differentiate() -> Gradients:
        by_p, by_q = (rows.total(by[..., 0]) for by in slopes())
        return {"concentration": by_p}, {"concentration": by_q}

    return rows.total(value), differentiate
