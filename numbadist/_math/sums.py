"""Tails and entropy of a count, summed to full accuracy in a time that barely grows with its size.

A sum runs from its heaviest term outwards. Where the masses change quickly, each comes from the
last by their ratio. Where they are smooth, a long run of them is an integral with corrections by
Euler and Maclaurin at its two ends. So a narrow law takes some hundreds of ratios, a wide one two
or three panels of quadrature, and a power law one panel for each factor of 8.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numbadist._math import count_tables
from numbadist._math.elementary import EPSILON, exp, log, maximum, minimum, times_exp, xlogy
from numbadist._math.jit import routine, scalar_named
from numbadist._math.primitives import INF, floor, where
from numbadist._math.quadrature import gauss_legendre
from numbadist._math.tail import Tail

Profile = tuple[float, float, float, bool, float]
"""(low, high, turn, peaked, horizon). The masses are monotone from low to turn, and from turn + 1
to high. They fall away from the turn if `peaked`, and otherwise towards it. The masses after one in
such a fall add up to at most `horizon` times it."""

_CORRECTIONS = np.array(count_tables.MIDPOINT_CORRECTIONS)
# A panel's width times its steepest log slope is at most the budget, and neither end of the support
# is nearer than a seventh of its width. Then the shortest one is smooth enough for the corrections.
_BUDGET, _CLEARANCE, _SHORTEST = 80.0, 7.0, 512.0
_LOOK_EVERY, _MOST_ROUNDS = 64, 2000


class Sums(NamedTuple):
    tail: Callable[[float, float, Any], Tail]
    """(k, mean, law): the smaller, roughly, of the tails up to and beyond a k in the support."""
    entropy: Callable[[Any], float]


def sums_of(
    name: str,
    log_mass: Callable[[float, float, Any], float],
    ratio_of: Callable[[float, Any], tuple[float, float]],
    profile_of: Callable[[Any], Profile],
) -> Sums:
    """`log_mass(k, t, law)` is at k + t, and is analytic between the ends of the support.

    `ratio_of(k, law)` is mass(k + 1)/mass(k), then that less 1.
    """
    named = scalar_named(name)

    def named_routine(function: Any) -> Any:
        return routine(named(function).__wrapped__)

    @named_routine
    def term_at(t: float, k: float, way: float, top: float, logs: bool, law: Any) -> float:
        """The mass t steps on from k, over exp(top), and times minus its log if `logs`."""
        logarithm = log_mass(k, way * t, law)
        return exp(logarithm - top) * where(logs, -logarithm, 1.0)

    integral = gauss_legendre(term_at)

    @named_routine
    def correction(t: float, known: Any) -> float:
        """What turns the integral from t + ½ onwards into the sum from t + 1."""
        total = 0.0
        for i in range(_CORRECTIONS.size):
            change = term_at(*((t + 1.0 + i,) + known)) - term_at(*((t - i,) + known))
            total += _CORRECTIONS[i] * change
        return total

    @named
    def panel_width(k: float, way: float, remaining: float, profile: Profile, law: Any) -> float:
        low, high = profile[:2]
        behind, ahead = where(way > 0.0, k - low, high - k), where(way > 0.0, high - k, k - low)
        width = _CLEARANCE * minimum(behind, ahead / (_CLEARANCE + 1.0))
        width = minimum(minimum(width, remaining), _BUDGET / abs(ratio_of(k, law)[1]))
        while width >= _SHORTEST and width * abs(ratio_of(k + way * width, law)[1]) > _BUDGET:
            width *= 0.7
        return floor(width)

    @named_routine
    def sweep(k: float, stop: float, logs: bool, profile: Profile, law: Any) -> tuple[float, float]:
        """Σ `term_at` from k to `stop`, which fall that way, and the `top` that it is over."""
        way, top = where(stop >= k, 1.0, -1.0), log_mass(k, 0.0, law)
        negligible = 0.125 * EPSILON / profile[4]
        total = term = where(logs, -top, 1.0)
        t, mass, smooth = 0.0, 1.0, False  # the sum has reached t steps on from k
        for _ in range(_MOST_ROUNDS):
            known, remaining = (k, way, top, logs, law), way * (stop - k) - t
            width = panel_width(k + way * t, way, remaining, profile, law)
            if smooth != (width >= _SHORTEST):
                smooth = not smooth
                total += where(smooth, 1.0, -1.0) * correction(t, known)
            if smooth:
                total += integral(t + 0.5, width, known)
                reached = k + way * (t + width)
                k, t = reached, (t + width) - way * (reached - k)
                term = term_at(t, k, way, top, logs, law)
                mass = term_at(t, k, way, top, False, law) if logs else term
            else:
                block = 0.0
                for _ in range(int(minimum(remaining, 1.0 * _LOOK_EVERY))):
                    ratio = ratio_of(k + way * t - where(way > 0.0, 0.0, 1.0), law)[0]
                    mass *= where(way > 0.0, ratio, 1.0 / ratio)
                    term = -xlogy(mass, top + log(mass)) if logs else mass
                    block += term
                    t += 1.0
                    if term <= negligible * total:
                        break
                total += block
            if remaining <= 0.0 or not term > negligible * total:
                break
        return total, top

    @named
    def between(low: float, high: float, profile: Profile, law: Any) -> tuple[float, float]:
        """The mass from low to high, as a factor and an exponent."""
        turn, peaked = profile[2:4]
        factor, exponent = 0.0, -INF
        for first, last in ((minimum(high, turn), low), (maximum(low, turn + 1.0), high)):
            if low <= first <= high:
                part, top = sweep(
                    where(peaked, first, last), where(peaked, last, first), False, profile, law
                )
                if top > exponent:
                    factor, exponent = factor * exp(exponent - top) + part, top
                elif top > -INF:
                    factor += part * exp(top - exponent)
        return factor, exponent

    @named_routine
    def tail(k: float, mean: float, law: Any) -> Tail:
        profile = profile_of(law)
        low, high = profile[:2]
        factor, exponent, upper = 1.0, -INF, k + 0.5 > mean
        if k >= high:
            return factor, exponent, True
        for attempt in range(2):  # the mean of a skewed law may lie far from its median
            factor, exponent = between(
                where(upper, k + 1.0, low), where(upper, high, k), profile, law
            )
            if attempt == 1 or factor * exp(exponent) <= 0.75:
                break
            upper = not upper
        if exponent < -600.0:  # the first mass may be subnormal where the whole tail is not
            return 1.0, exponent + log(factor), upper
        return factor, exponent, upper

    @named_routine
    def entropy(law: Any) -> float:
        low, high, turn, peaked, _ = profile = profile_of(law)
        nats = 0.0
        for inner, outer in ((turn, low), (turn + 1.0, high)):
            first, last = where(peaked, inner, outer), where(peaked, outer, inner)
            # The first mass may be nearly 1, and then the next sets the scale of the rest.
            heaviest = log_mass(first, 0.0, law) if low <= inner <= high else -INF
            if heaviest > -INF:
                nats -= times_exp(heaviest, heaviest)
                if first != last:
                    part, top = sweep(
                        first + where(last > first, 1.0, -1.0), last, True, profile, law
                    )
                    nats += times_exp(part, top) if top > -INF else 0.0
        return nats

    return Sums(tail, entropy)
