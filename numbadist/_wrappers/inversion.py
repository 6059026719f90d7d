"""Quantiles of any univariate law, from its tails."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from numbadist._core.arraymath import beside, elementwise
from numbadist._core.distribution import Distribution
from numbadist._core.domains import I64
from numbadist._engine.backend import Array
from numbadist._math.elementary import EPSILON, HUGE, exp, maximum, minimum
from numbadist._math.primitives import floor, where
from numbadist._math.roots import middle_float

# Any bracket closes in 65 halvings, and no more than 80 other steps are ever taken.
_MOST_STEPS, _FREE_NEWTON_STEPS, _GALLOPS = 145, 8, 30


def either(
    upper: Array,
    of_lower: Callable[[Array], Array],
    of_upper: Callable[[Array], Array],
    x: Array,
    unused: float,
) -> Array:
    """`of_upper(x)` where `upper`, and `of_lower(x)` elsewhere. `unused` is an x that is quick."""
    if not upper.any():
        return of_lower(x)
    if upper.all():
        return of_upper(x)
    return np.where(
        upper, of_upper(np.where(upper, x, unused)), of_lower(np.where(upper, unused, x))
    )


def quantile_at(d: Distribution, below: Array, above: Array) -> Array:
    """The quantile whose cdf is `below` and whose sf is `above`, from the smaller of the two."""
    return either(above < below, d.icdf, d.isf, np.minimum(below, above), 0.0)


@elementwise
def _newton_step(
    x: float,
    low: float,
    high: float,
    level: float,
    upper: float,
    tail: float,
    density: float,
    halve: float,
) -> tuple[float, float, float, float]:
    """On the log of a tail. It returns the next x, the new bracket, and whether to go on."""
    excess = where(upper > 0.0, level - tail, tail - level)
    low, high = where(excess >= 0.0, low, x), where(excess >= 0.0, x, high)
    step = excess * exp(tail - density)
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


def _iterated(
    d: Distribution, step: Callable[..., tuple[Array, ...]], wanted: Array, *state: Array
) -> Array:
    """Apply `step(count, x, low, high, level, upper)` where `wanted`, until it says to stop.

    A batch cannot be indexed through the public interface, so it is whole rows that drop out.
    """
    shape = np.broadcast_shapes(d.batch_shape, wanted.shape, *(a.shape for a in state))
    batch = shape[len(shape) - len(d.batch_shape) :]
    rows = math.prod(shape[: len(shape) - len(batch)])
    going, *columns = (np.broadcast_to(a, shape).reshape(rows, *batch) for a in (wanted, *state))
    result, index = columns[0].copy(), beside(wanted, np.arange(rows), I64)
    for count in range(_MOST_STEPS):
        if not (kept := going.any(tuple(range(1, going.ndim)))).all():
            index, going, columns = index[kept], going[kept], [a[kept] for a in columns]
        if not going.size:
            break
        x, columns[1], columns[2], more = step(count, *columns)
        result[index] = columns[0] = np.where(going, x, columns[0])
        going = going & (more > 0)
    return result.reshape(shape)


def inverted(
    d: Distribution,
    level: Array,
    upper: Array,
    guess: Array,
    bracket: tuple[Array, Array],
    wanted: Array,
    *,
    in_logs: bool = False,
) -> Array:
    """The least x in the bracket whose cdf is at least `level`, or whose sf is at most it.

    Elements that are not `wanted` keep their guess. A discrete law's search compares with its tails
    as they are computed, so the quantile of a tail is the point that it came from.
    """
    low, high = bracket
    whole = d._kind is int
    start = np.where(np.isnan(guess), np.zeros_like(guess), np.floor(guess) if whole else guess)
    guess = np.where(wanted, np.minimum(np.maximum(start, low), high), guess)

    def newton(
        count: int, x: Array, low: Array, high: Array, level: Array, upper: Array
    ) -> tuple[Array, ...]:
        tail = either(upper, d.log_cdf, d.log_sf, x, np.inf)
        halve = count >= _FREE_NEWTON_STEPS and count % 2
        return _newton_step(x, low, high, level, upper, tail, d.log_prob(x), halve)

    def search(
        count: int, x: Array, low: Array, high: Array, level: Array, upper: Array
    ) -> tuple[Array, ...]:
        tail = either(upper, *((d.log_cdf, d.log_sf) if in_logs else (d.cdf, d.sf)), x, np.inf)
        enough = np.where(upper, tail <= level, tail >= level)
        stride = 2.0**count if whole and count < _GALLOPS else np.inf
        return _search_step(x, low, high, enough, stride, whole)

    before = low - 1 if whole else np.nextafter(low, -np.inf)
    if d.support.is_discrete:
        return _iterated(d, search, wanted, guess, before, high, level, upper)
    level = level if in_logs else np.log(level)
    return np.maximum(_iterated(d, newton, wanted, guess, before, high, level, upper), low)
