"""Quantiles of any univariate law, from its tails."""

from __future__ import annotations

import numpy as np

from numbadist._core.arraymath import elementwise
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._math.elementary import EPSILON, HUGE, exp, maximum, minimum
from numbadist._math.primitives import floor, where
from numbadist._math.roots import middle_float
from numbadist._wrappers.control import Arrays, iterated
from numbadist._wrappers.inner import tail

# Any bracket closes in 65 halvings, and no more than 80 other steps are ever taken.
_MOST_STEPS, _FREE_NEWTON_STEPS, _GALLOPS = 145, 8, 30


@elementwise
def _newton_step(
    x: float,
    low: float,
    high: float,
    level: float,
    upper: float,
    log_tail: float,
    density: float,
    halve: float,
) -> tuple[float, float, float, float]:
    """On the log of a tail. It returns the next x, the new bracket, and whether to go on."""
    excess = where(upper > 0.0, level - log_tail, log_tail - level)
    low, high = where(excess >= 0.0, low, x), where(excess >= 0.0, x, high)
    step = excess * exp(log_tail - density)
    proposal, middle = x - step, middle_float(low, high)
    inside = (low <= proposal) & (proposal <= high)
    close = (abs(excess) <= 1e-9) & (abs(step) <= 1e-9 * abs(x))  # this step squares the error
    exact = abs(excess) <= 64.0 * EPSILON * maximum(abs(level), 1.0)
    smooth = (abs(density) <= HUGE) & (abs(step) <= HUGE)
    settled = smooth & (close | exact | (abs(step) <= 2.0 * EPSILON * abs(x)))
    room = (low < middle) & (middle < high)
    onward = where(
        inside & (proposal != low) & (proposal != high) & (halve == 0.0), proposal, middle
    )
    answer = where(settled, where(inside, proposal, x), where(room, onward, high))
    known = excess == excess
    return where(known, answer, excess), low, high, where(room & known & (not settled), 1.0, 0.0)


@elementwise
def _search_step(
    x: float, low: float, high: float, enough: float, stride: float, whole: float
) -> tuple[float, float, float, float]:
    low, high = where(enough > 0.0, low, x), where(enough > 0.0, x, high)
    middle = middle_float(low, high)
    middle = where(whole > 0.0, minimum(maximum(floor(middle), low + 1.0), high - 1.0), middle)
    leap = where(enough > 0.0, x - stride, x + stride)
    probe = where((low < leap) & (leap < high), leap, middle)
    room = (low < probe) & (probe < high)
    return where(room, probe, high), low, high, where(room, 1.0, 0.0)


def inverted(
    d: Distribution,
    level: Array,
    upper: Array,
    guess: Array,
    bracket: tuple[Array, Array],
    wanted: Array,
    *,
    in_logs: bool = False,
    jumps: bool = False,
) -> Array:
    """The least x in the bracket whose cdf is at least `level`, or whose sf is at most it.

    Elements that are not `wanted` keep their guess. A law that is discrete or `jumps` is searched
    by its tails as they are computed, so the quantile of a tail is the point that it came from.
    """
    low, high = bracket
    whole = d._kind is int
    first = np.where(np.isnan(guess), np.zeros_like(guess), np.floor(guess) if whole else guess)
    guess = np.where(wanted, np.minimum(np.maximum(first, low), high), guess)

    def newton(
        count: Array, x: Array, low: Array, high: Array, level: Array, upper: Array
    ) -> Arrays:
        halve = (count >= _FREE_NEWTON_STEPS) & (count % 2 == 1)
        return _newton_step(
            x, low, high, level, upper, tail(d, x, upper, True), d.log_prob(x), halve
        )

    def search(
        count: Array, x: Array, low: Array, high: Array, level: Array, upper: Array
    ) -> Arrays:
        reached = tail(d, x, upper, in_logs)
        enough = np.where(upper, reached <= level, reached >= level)
        stride = np.where((count < _GALLOPS) & whole, np.rint(np.exp2(count)), np.inf)
        return _search_step(x, low, high, enough, stride, whole)

    start = wanted, guess, low - 1 if whole else np.nextafter(low, -np.inf), high
    if jumps or d.support.is_discrete:
        return iterated(d.batch_shape, search, _MOST_STEPS, *start, level, upper)
    level = level if in_logs else np.log(level)
    return np.maximum(iterated(d.batch_shape, newton, _MOST_STEPS, *start, level, upper), low)
