"""Quantiles of a continuous law, by Newton's method inside a bracket."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from numbadist._compiler.jit import Known, routine, scalar
from numbadist._math.elementary import (
    HUGE,
    SMALLEST,
    TINY,
    exp,
    expm1,
    finite,
    log,
    maximum,
    times_exp,
)
from numbadist._math.primitives import bits_of_float, copysign, float_from_bits, where
from numbadist._math.tail import Tail, log_tail_probability

_U64 = np.uint64
# Newton's method squares the miss, so one step from here leaves only rounding.
_CLOSE = 1e-9
_ONE_FLOAT = 1.001 * 2.0**-53
# After this many steps every other one halves the bracket, and 65 halvings close any bracket.
_TRUSTED_STEPS = 12
_MOST_STEPS = _TRUSTED_STEPS + 2 * 66


@scalar
def middle_float(low: float, high: float) -> float:
    """The float with as many others below it as above it in the bracket, or 0 if that is inside."""
    bits = (_U64(bits_of_float(abs(low))) + _U64(bits_of_float(abs(high)))) >> _U64(1)
    middle = copysign(float_from_bits(bits), where(low < 0.0, -1.0, 1.0))
    return where((low < 0.0) & (high > 0.0), 0.0, middle)


@scalar
def _log_miss(tail: Tail, upper: bool, p: float) -> float:
    """log(tail/p). Dividing first keeps the digits that two large logs would lose."""
    ratio = tail[0] / p
    if tail[2] == upper and TINY <= ratio <= HUGE:
        return log(ratio) + tail[1]
    return log_tail_probability(tail, upper) - log(p)


@scalar
def _advanced(x: float, sign: float, log_size: float, end: float) -> float:
    """Take a step of ±exp(log_size) in x as one in log|x - end|, where power laws are straight."""
    gap = x - end
    stretch = copysign(exp(log_size - log(abs(gap))), sign * gap)
    if not abs(stretch) > 1e-17:
        return x + copysign(exp(log_size), sign)
    return x + gap * expm1(stretch) if abs(stretch) < 0.5 else end + times_exp(gap, stretch)


def continuous_quantile(
    name: str, tail: Callable[..., Tail], log_density: Callable[..., float]
) -> Callable[[float, bool, float, tuple[float, float], Known], float]:
    """The routine (p, upper, guess, support, known) → the x whose cdf, or sf if `upper`, is p.

    `tail` and `log_density` take (x, *known) in float64, and see only points strictly inside the
    support. Any guess will do, NaN included; a good one takes two to four steps.
    """

    def solve(
        p: float, upper: bool, guess: float, support: tuple[float, float], known: Known
    ) -> float:
        if p > 0.5:
            p, upper = 1.0 - p, not upper
        low, high = support
        own_end, other_end = (high, low) if upper else (low, high)
        end = own_end if abs(own_end) <= HUGE else other_end
        x = finite(guess)
        for steps in range(_MOST_STEPS):
            if x in (low, high):  # the root is likely to be within a float of this end
                x += copysign(maximum(abs(x) * _ONE_FLOAT, SMALLEST), 1.0 if x == low else -1.0)
            if not low < x < high or (steps > _TRUSTED_STEPS and steps % 2 == 0):
                x = middle_float(low, high)
                if not low < x < high:
                    break
            miss = _log_miss(tail(*((x,) + known)), upper, p)
            if miss == 0.0:
                return x
            rises = (miss < 0.0) != upper
            low, high = (x, high) if rises else (low, x)
            log_size = log(abs(miss)) + (log(p) + miss) - log_density(*((x,) + known))
            moved = _advanced(x, 1.0 if rises else -1.0, log_size, end)
            # Far from the root the logs are too large to subtract, and a null step proves nothing.
            if (abs(miss) < _CLOSE or (moved == x and abs(miss) < 1.0)) and low <= moved <= high:
                return moved
            x = moved
        return high

    solve.__qualname__ = f"{name}.quantile"
    return routine(solve)
