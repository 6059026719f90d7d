"""Masses and tails of the number of successes in independent trials with unlike chances.

The trials are tilted, by adding θ to every logit, until the count in question is their mean. Its
tilted mass is then about the largest, so a discrete Fourier inversion finds it with no
cancellation, and the tilt is undone in logs (Peres, Lee and Keich, 2021, tilt a convolution so).
The characteristic function dies within a few dozen nodes, whatever the number of trials.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math.compensated import plus, settled
from numbadist._math.elementary import exp, expm1, maximum, minimum
from numbadist._math.odds import log_chances, log_logistic, log_odds
from numbadist._math.primitives import INF, copysign, floor, sqrt, where
from numbadist._math.removable import exprel
from numbadist._math.trigonometry import sin_cos_pi

Trials = tuple[Any, bool, int, bool]
"""A row of chances or logits; whether logits; a trial to leave out, or -1; whether to count
failures in the place of successes."""
_MOST_STEPS = 1500
_NEGLIGIBLE = 1e-37  # the square of the characteristic function


@scalar
def bulk_radius(variance: float) -> float:
    """By Bernstein's inequality, under 2⁻⁶⁵ of the mass lies further than this above the mean."""
    return 15.1 + sqrt(229.0 + 91.0 * variance)


@scalar
def _entry(trials: Trials, i: int) -> float:
    """A trial that is left out is one that never counts."""
    row, is_logit, skipped, flipped = trials
    never = where(is_logit, where(flipped, INF, -INF), where(flipped, 1.0, 0.0))
    return where(i == skipped, never, np.float64(row[i]))


@scalar
def _logit(trials: Trials, i: int) -> float:
    return where(trials[3], -1.0, 1.0) * log_odds(_entry(trials, i), trials[1])


@scalar
def _tilted(trials: Trials, i: int, tilt: tuple[float, float, float]) -> tuple[float, bool]:
    """The chance of a trial's rarer outcome, and whether its likelier one counts."""
    (theta, up, down), entry, flipped = tilt, _entry(trials, i), trials[3]
    if trials[1]:
        y = where(flipped, -entry, entry) + theta
        ratio = exp(-abs(y))
        return ratio / (1.0 + ratio), y > 0.0
    counts, fails = (
        where(flipped, 1.0 - entry, entry) * up,
        where(flipped, entry, 1.0 - entry) * down,
    )
    return minimum(counts, fails) / (counts + fails), counts > fails


@scalar
def _tilt_by(theta: float) -> tuple[float, float, float]:
    half = minimum(maximum(0.5 * theta, -700.0), 700.0)
    return theta, exp(half), exp(-half)


@scalar
def _moments(trials: Trials, theta: float) -> tuple[float, float, float]:
    """How many tilted trials are likelier to count, the mean less that, and the variance."""
    tilt, likely, excess, variance = _tilt_by(theta), 0.0, 0.0, 0.0
    for i in range(trials[0].size):
        rare, counts = _tilted(trials, i, tilt)
        likely, excess = likely + where(counts, 1.0, 0.0), excess + where(counts, -rare, rare)
        variance += rare * (1.0 - rare)
    return likely, excess, variance


@scalar
def _saddle(trials: Trials, k: float) -> tuple[float, float, float, bool]:
    """A tilt that brings the mean near k, its `likely` and variance, and whether one was found.

    With huge logits, no float may be such a tilt.
    """
    theta, low, high = 0.0, -INF, INF
    likely, excess, variance = _moments(trials, theta)
    for _ in range(_MOST_STEPS):
        miss = (likely - k) + excess
        if abs(miss) <= 0.1 + 0.1 * sqrt(variance):
            return theta, likely, variance, True
        low, high = where(miss < 0.0, theta, low), where(miss < 0.0, high, theta)
        step = copysign(minimum(abs(miss) / variance, 2.0 + abs(theta)), -miss)
        inside = (low < theta + step) & (theta + step < high)
        trial = where(inside & (high - low == INF), theta + step, 0.5 * low + 0.5 * high)
        trial = where(inside & (abs(step) < 0.25 * (high - low)), theta + step, trial)
        if not (low < trial < high):
            break
        theta = trial
        likely, excess, variance = _moments(trials, theta)
    return theta, likely, variance, False


@scalar
def _half_angle(turns: float) -> tuple[float, float]:
    """sin πt and cos πt, up to a sign that both share."""
    t = turns - floor(turns + 0.5)
    near = abs(t) <= 0.25
    sine, cosine = sin_cos_pi(where(near, abs(t), 0.5 - abs(t)))
    return copysign(where(near, sine, cosine), t), where(near, cosine, sine)


@scalar
def _turned(steps: float, nodes: float) -> tuple[float, float]:
    """exp(2πi·steps/nodes) - 1, for a whole number of steps."""
    sine, cosine = _half_angle((steps - nodes * floor(steps / nodes + 0.5)) / nodes)
    return -2.0 * sine * sine, 2.0 * sine * cosine


@scalar
def _geometric(theta: float, terms: float, r: float, nodes: float) -> tuple[float, float]:
    """1 + z + … to so many terms, where z = exp(-θ - 2πi·r/nodes) and r is not 0."""
    (a, b), (c, d) = _turned(-r * terms, nodes), _turned(-r, nodes)
    far, near = exp(-theta * terms), exp(-theta)
    a, b, c, d = expm1(-theta * terms) + far * a, far * b, expm1(-theta) + near * c, near * d
    size = c * c + d * d
    return (a * c + b * d) / size, (b * c - a * d) / size


@scalar
def _inverted(trials: Trials, theta: float, shift: float, nodes: float, terms: float) -> float:
    """Σ exp(-θt)·P(k + t) under the tilt, over t below `terms`. `shift` is `likely` less k."""
    tilt = _tilt_by(theta)
    total, r = where(terms > 1.0, terms * exprel(-theta * terms) / exprel(-theta), 1.0), 1.0
    while 2.0 * r < nodes:
        (fall, rise), (real, imag) = _turned(r, nodes), _turned(r * shift, nodes)
        real += 1.0
        for i in range(trials[0].size):
            rare, counts = _tilted(trials, i, tilt)
            a, b = rare * fall, rare * where(counts, -rise, rise)
            real, imag = real + (real * a - imag * b), imag + (real * b + imag * a)
        if real * real + imag * imag < _NEGLIGIBLE:
            break
        a, b = _geometric(theta, terms, r, nodes) if terms > 1.0 else (1.0, 0.0)
        total, r = total + 2.0 * (real * a - imag * b), r + 1.0
    return total / nodes


@routine
def chance_of(k: float, or_more: bool, trials: Trials) -> tuple[float, float]:
    """(factor, exponent) of the chance of k counts, or of k or more if k is above their mean."""
    least, most, log_least, log_most = 0.0, 0.0, (0.0, 0.0), (0.0, 0.0)
    for i in range(trials[0].size):
        log_p, log_q = log_chances(_entry(trials, i), trials[1])
        log_p, log_q = where(trials[3], (log_q, log_p), (log_p, log_q))
        least, most = least + where(log_q > -INF, 0.0, 1.0), most + where(log_p > -INF, 1.0, 0.0)
        log_least = plus(log_least, where(log_q > -INF, log_q, 0.0))
        log_most = plus(log_most, where(log_p > -INF, log_p, 0.0))
    if not least < k < most:
        return 1.0, where(k == most, settled(log_most), where(k == least, settled(log_least), -INF))

    theta, likely, variance, found = _saddle(trials, k)
    tilt, undone = _tilt_by(theta), ((likely - k) * theta, 0.0)
    for i in range(trials[0].size):
        side, y = where(_tilted(trials, i, tilt)[1], 1.0, -1.0), _logit(trials, i)
        undone = plus(undone, log_logistic(side * y) - log_logistic(side * (y + theta)))
    exponent = settled(undone)
    if not found:  # the exponent is then beyond 1e15, and the factor is lost in its rounding
        return 1.0, exponent
    reach = floor(bulk_radius(variance) + 0.1 * sqrt(variance) + 2.0)
    nodes = 2.0 * minimum(reach, floor(0.5 * (most - least + 1.0))) + 1.0
    terms = where(or_more, minimum(most - k, reach) + 1.0, 1.0)
    return _inverted(trials, theta, likely - k, nodes, terms), exponent
