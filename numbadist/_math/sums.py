"""Tails and entropy of a count, and their gradients, in a time that barely grows with its size.

A sum runs from its heaviest term outwards. Where the masses change quickly, each comes from the
last by their ratio. Where they are smooth, a long run of them is an integral with corrections by
Euler and Maclaurin at its two ends. So a narrow law takes some hundreds of ratios, a wide one two
or three panels of quadrature, and a power law one panel for each factor of 8.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numbadist._compiler.jit import routine_named, scalar, scalar_named
from numbadist._math import count_tables
from numbadist._math.elementary import EPSILON, exp, log, maximum, minimum, times_exp, times_or_zero
from numbadist._math.primitives import INF, floor, where
from numbadist._math.quadrature import gauss_legendre
from numbadist._math.tail import Tail

Profile = tuple[float, float, float, bool, float]
"""(low, high, turn, peaked, horizon). The masses are monotone from low to turn, and from turn + 1
to high. They fall away from the turn if `peaked`, and otherwise towards it. The masses after one in
such a fall add up to at most `horizon` times it."""

Function = Callable[..., Any]
Kind = tuple[bool, int]
"""Whether each term is multiplied by minus its log mass, and whose score weighs it."""

_CORRECTIONS = np.array(count_tables.MIDPOINT_CORRECTIONS)
# A panel's width times its steepest log slope is at most the budget, and neither end of the support
# is nearer than a seventh of its width. Then the shortest one is smooth enough for the corrections.
_BUDGET, _CLEARANCE, _SHORTEST = 80.0, 7.0, 512.0
_LOOK_EVERY, _MOST_ROUNDS = 64, 2000
_VANISHED = -1490.0  # no float times exp of this is a float
_FADED = 1e-8  # above this mass, a small term may be only a score that passes through 0


class Sums(NamedTuple):
    tail: Callable[[float, float, object], Tail]
    """(k, mean, law): the smaller, roughly, of the tails up to and beyond a k in the support."""
    entropy: Callable[[object], float]
    tail_gradient: Callable[[float, float, object], tuple[Tail, float, float]]
    """(k, mean, law): that tail, and the derivatives of its log, which are its mean scores."""
    entropy_slope: Callable[[int, object], float]
    """(i, law): the derivative in parameter i, which is the mean of -score·log mass."""


@scalar
def _one(k: float, t: float, i: int, law: object) -> float:
    return 1.0


def sums_of(
    name: str,
    log_mass: Function,
    ratio_of: Function,
    profile_of: Function,
    score: Function = _one,
    parameters: int = 1,
) -> Sums:
    """`log_mass(k, t, law)` is at k + t, and is analytic between the ends of the support.

    `ratio_of(k, law)` is mass(k + 1)/mass(k), then that less 1. `score(k, t, i, law)` is the
    derivative of `log_mass` in parameter i, of which there are one or two.
    """
    between, information = _weighted_sums(name, log_mass, ratio_of, profile_of, _one)
    scored, entropy_slope = _weighted_sums(f"{name}.scored", log_mass, ratio_of, profile_of, score)

    @routine_named(name)
    def smaller_side(k: float, mean: float, law: object) -> Tail:
        factor, exponent, upper = 1.0, -INF, k + 0.5 > mean
        if k >= profile_of(law)[1]:
            return factor, exponent, True
        for attempt in range(2):  # the mean of a skewed law may lie far from its median
            factor, exponent = between(k, upper, 0, law)
            if attempt == 1 or factor * exp(exponent) <= 0.75:
                break
            upper = not upper
        return factor, exponent, upper

    @scalar_named(name)
    def tail(k: float, mean: float, law: object) -> Tail:
        factor, exponent, upper = smaller_side(k, mean, law)
        if exponent < -600.0:  # the first mass may be subnormal where the whole tail is not
            return 1.0, exponent + log(factor), upper
        return factor, exponent, upper

    @scalar_named(name)
    def entropy(law: object) -> float:
        return information(0, law)

    @scalar_named(name)
    def tail_gradient(k: float, mean: float, law: object) -> tuple[Tail, float, float]:
        factor, exponent, upper = smaller = smaller_side(k, mean, law)
        first = second = 0.0
        for i in range(parameters if exponent > -INF else 0):
            slope = scored(k, upper, i, law)[0] / factor  # the two sums share their exponent
            first, second = where(i == 0, slope, first), slope
        return smaller, first, second

    return Sums(tail, entropy, tail_gradient, entropy_slope)


def _weighted_sums(
    name: str, log_mass: Function, ratio_of: Function, profile_of: Function, weight: Function
) -> tuple[Function, Function]:
    """Sums of mass·`weight(k, t, i, law)`: over one tail, and with -log mass over the support."""
    named, named_routine = scalar_named(name), routine_named(name)

    @named
    def weighed(
        mass: float, logarithm: float, k: float, t: float, kind: Kind, law: object
    ) -> float:
        logs, i = kind
        return times_or_zero(
            times_or_zero(mass, weight(k, t, i, law)), where(logs, -logarithm, 1.0)
        )

    @named_routine
    def term_at(t: float, k: float, way: float, top: float, kind: Kind, law: object) -> float:
        """The weighed mass t steps on from k, over exp(top)."""
        logarithm = log_mass(k, way * t, law)
        return weighed(exp(logarithm - top), logarithm, k, way * t, kind, law)

    integral = gauss_legendre(term_at)

    @named_routine
    def correction(t: float, known: tuple[float, float, float, Kind, object]) -> float:
        """What turns the integral from t + ½ onwards into the sum from t + 1."""
        total = 0.0
        for i in range(_CORRECTIONS.size):
            change = term_at(*((t + 1.0 + i,) + known)) - term_at(*((t - i,) + known))
            total += _CORRECTIONS[i] * change
        return total

    @named
    def panel_width(k: float, way: float, remaining: float, profile: Profile, law: object) -> float:
        low, high = profile[:2]
        behind, ahead = where(way > 0.0, k - low, high - k), where(way > 0.0, high - k, k - low)
        width = _CLEARANCE * minimum(behind, ahead / (_CLEARANCE + 1.0))
        width = minimum(minimum(width, remaining), _BUDGET / abs(ratio_of(k, law)[1]))
        while width >= _SHORTEST and width * abs(ratio_of(k + way * width, law)[1]) > _BUDGET:
            width *= 0.7
        return floor(width)

    @named_routine
    def sweep(
        k: float, stop: float, kind: Kind, profile: Profile, law: object
    ) -> tuple[float, float]:
        """Σ `term_at` from k to `stop`, which fall that way, and the `top` that it is over."""
        way, top = where(stop >= k, 1.0, -1.0), log_mass(k, 0.0, law)
        negligible = 0.125 * EPSILON / profile[4]
        total = term = weighed(1.0, top, k, 0.0, kind, law)
        t, mass, smooth = 0.0, 1.0, False  # the sum has reached t steps on from k
        for _ in range(_MOST_ROUNDS):
            known, remaining = (k, way, top, kind, law), way * (stop - k) - t
            width = panel_width(k + way * t, way, remaining, profile, law)
            if smooth != (width >= _SHORTEST):
                smooth = not smooth
                total += where(smooth, 1.0, -1.0) * correction(t, known)
            if smooth:
                total += integral(t + 0.5, width, known)
                reached = k + way * (t + width)
                k, t = reached, (t + width) - way * (reached - k)
                logarithm = log_mass(k, way * t, law)
                mass = exp(logarithm - top)
                term = weighed(mass, logarithm, k, way * t, kind, law)
            else:
                block = 0.0
                for _ in range(int(minimum(remaining, 1.0 * _LOOK_EVERY))):
                    ratio = ratio_of(k + way * t - where(way > 0.0, 0.0, 1.0), law)[0]
                    mass *= where(way > 0.0, ratio, 1.0 / ratio)
                    t += 1.0
                    logarithm = top + log(mass) if kind[0] else 0.0
                    term = weighed(mass, logarithm, k, way * t, kind, law)
                    block += term
                    if mass < _FADED and abs(term) <= negligible * abs(total):
                        break
                total += block
            if remaining <= 0.0 or not (mass >= _FADED or abs(term) > negligible * abs(total)):
                break
        return total, top

    @named
    def between(k: float, upper: bool, i: int, law: object) -> tuple[float, float]:
        """The sum beyond k if `upper`, and otherwise up to k, as a factor and an exponent."""
        low, high, turn, peaked, _ = profile = profile_of(law)
        low, high = where(upper, k + 1.0, low), where(upper, high, k)
        factor, exponent = 0.0, -INF
        for inner, outer in ((minimum(high, turn), low), (maximum(low, turn + 1.0), high)):
            if low <= inner <= high:
                first, last = where(peaked, inner, outer), where(peaked, outer, inner)
                part, top = sweep(first, last, (False, i), profile, law)
                if top > exponent:
                    factor, exponent = times_or_zero(factor, exp(exponent - top)) + part, top
                elif top > -INF:
                    factor += times_or_zero(part, exp(top - exponent))
        return factor, exponent

    @named_routine
    def information(i: int, law: object) -> float:
        low, high, turn, peaked, _ = profile = profile_of(law)
        nats = 0.0
        for inner, outer in ((turn, low), (turn + 1.0, high)):
            first, last = where(peaked, inner, outer), where(peaked, outer, inner)
            # The first mass may be nearly 1, and then the next sets the scale of the rest.
            heaviest = log_mass(first, 0.0, law) if low <= inner <= high else -INF
            if heaviest > -INF:
                nats += _restored(weighed(1.0, heaviest, first, 0.0, (True, i), law), heaviest)
                if first != last:
                    second = first + where(last > first, 1.0, -1.0)
                    nats += _restored(*sweep(second, last, (True, i), profile, law))
        return nats

    return between, information


@scalar
def _restored(factor: float, exponent: float) -> float:
    return where(exponent > _VANISHED, times_exp(factor, exponent), 0.0)
