"""Divergences among laws of counts."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._families.discrete.bernoulli import Bernoulli
from numbadist._families.discrete.binomial import Binomial
from numbadist._families.discrete.poisson import Poisson
from numbadist._kl.fused import (
    ITSELF,
    Arguments,
    Divergence,
    View,
    fused,
    register_fused,
    unchanged,
)
from numbadist._kl.odds import compare_trials
from numbadist._kl.ratios import any_ratio, known_ratio, weighted_bend
from numbadist._math.elementary import exp, log, maximum, minimum, times_or_zero
from numbadist._math.masses import binomial_excess, binomial_mass, log_of_mass, shortfall
from numbadist._math.odds import by_odds, chances, log_chances
from numbadist._math.primitives import INF, NAN, floor, sqrt, where


@routine
def _log_binomial_mass(k: float, n: float, odds: float, is_logit: bool) -> float:
    (p, q), (log_p, log_q) = chances(odds, is_logit), log_chances(odds, is_logit)
    rare = times_or_zero(k, shortfall(log_p)) + times_or_zero(n - k, shortfall(log_q))
    return log_of_mass(binomial_mass(k, n, p, q)) + rare


@scalar
def _by_no_success(n: float, odds: float, is_logit: bool) -> tuple[float, float]:
    """Minus the log of the chance that n trials all fail, and its derivative."""
    p, q = chances(odds, is_logit)
    slope = where(is_logit, p, 1.0 / q)
    return times_or_zero(n, -log_chances(odds, is_logit)[1]), times_or_zero(n, slope)


@routine
def _unequal_binomials(p: Arguments, q: Arguments) -> Divergence:
    """A sum over the bulk of p, in strides so far below its width that they change nothing."""
    n, m = np.float64(p[0]), np.float64(q[0])
    (p1, p0), (q1, q0) = chances(p[1], p[2]), chances(q[1], q[2])
    log_p, log_q = log_chances(p[1], p[2]), log_chances(q[1], q[2])
    if n == 0.0 or log_p[0] == -INF:
        value, by_q = _by_no_success(m, q[1], q[2])
        falls = (n > 0.0) & (n < m) & (log_q[0] > -INF) & (not p[2])
        return value, (where(falls, -INF, 0.0),), (by_q,)
    if n > m or minimum(log_q[0], log_q[1]) == -INF:
        return INF, (0.0,), (0.0,)
    centre, width = floor(n * p1 + 0.5), sqrt(n * p1 * p0)
    stride, centre = maximum(floor(0.25 * width), 1.0), minimum(centre, n)
    reach = floor((10.0 * width + 30.0) / stride) * stride
    at_centre = _log_binomial_mass(centre, n, p[1], p[2]) - _log_binomial_mass(
        centre, m, q[1], q[2]
    )
    k, rest, by_logit = centre - reach, 0.0, 0.0
    for _ in range(int(2.0 * reach / stride) + 1):
        log_mass = _log_binomial_mass(k, n, p[1], p[2]) if 0.0 <= k <= n else -INF
        if log_mass > -INF:
            gain = log_mass - _log_binomial_mass(k, m, q[1], q[2]) - at_centre
            term = stride * exp(log_mass) * gain
            rest, by_logit = rest + term, by_logit - term * binomial_excess(k, n, p1, p0)
        k += stride
    by_p = INF if p0 == 0.0 and not p[2] else by_odds(by_logit, p[1], p[2])
    by_q = where(q1 < 0.5, m * q1 - n * p1, (m - n) + (n * p0 - m * q0))
    return maximum(at_centre + rest, 0.0), (by_p,), (by_odds(by_q, q[1], q[2]),)


@fused((Binomial, Binomial), fallback=_unequal_binomials)
def binomial(p: Arguments, q: Arguments) -> Divergence:
    trial, n = compare_trials(p[1], p[2], q[1], q[2]), np.float64(p[0])
    value = where(p[0] == q[0], times_or_zero(n, trial.divergence), NAN)
    return value, (times_or_zero(n, trial.by_p),), (times_or_zero(n, trial.by_q),)


@fused((Poisson, Binomial))
def poisson_to_binomial(p: Arguments, q: Arguments) -> Divergence:
    """Only the Poisson law that is all at 0 fits a finite support."""
    value, by_q = _by_no_success(np.float64(q[0]), q[1], q[2])
    return where(p[0] == 0.0, value, INF), (0.0,), (by_q,)


@scalar
def _one_trial_params(own: Arguments) -> Arguments:
    return (1,) + own


_ONE_TRIAL = View(_one_trial_params, unchanged)
register_fused(Poisson, Bernoulli, poisson_to_binomial, (ITSELF, _ONE_TRIAL))
register_fused(Bernoulli, Binomial, binomial, (_ONE_TRIAL, ITSELF), _unequal_binomials)
register_fused(Binomial, Bernoulli, binomial, (ITSELF, _ONE_TRIAL), _unequal_binomials)


@fused((Bernoulli, Poisson))
def bernoulli_to_poisson(p: Arguments, q: Arguments) -> Divergence:
    (p1, p0), (log_p1, log_p0), rate = chances(p[0], p[1]), log_chances(p[0], p[1]), q[0]
    rates = any_ratio(rate, p1)
    # A logit may be finite where its probability has underflowed.
    log_rates = where((p1 == 0.0) & (log_p1 > -INF), log(rate) - log_p1, rates[1])
    success = where(log_rates == -INF, INF, weighted_bend(p1, rate - p1, rates))
    failure = where(
        p1 < 0.5, p0 * known_ratio(1.0 / p0, p1 / p0)[2], p1 + times_or_zero(p0, log_p0)
    )
    by_probs = -log_rates - log_p0
    by_p = where(p[1], times_or_zero(p1 * p0, by_probs), by_probs)
    return success + failure, (by_p,), (where(p1 == 0.0, 1.0, (rate - p1) / rate),)
