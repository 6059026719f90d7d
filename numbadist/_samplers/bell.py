"""Draws of a count that is a sum of independent trials, as binomial and hypergeometric ones are.

A small mean is inverted. A large one uses the hat of Hörmann's BTRS (1993), with one change: the
hat's height is set from the variance alone, so no draw needs the mass at the mode. The tests check
that hat and squeeze are true bounds for both laws.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._math.elementary import SQRT_2PI, exp, maximum, minus_log
from numbadist._math.integers import count_of, small_integer
from numbadist._math.masses import Mass
from numbadist._math.primitives import floor, int64, muladd, sqrt, where
from numbadist._rng.noise import uniform
from numbadist._rng.sequential import MOST_ATTEMPTS
from numbadist._rng.xoroshiro import Stream, next_word
from numbadist._samplers.poisson import MOST_STEPS, REJECTION_FROM, STEPS_PER_TEST

Outline = tuple[float, float, float, float]
"""The mean, the variance, the chance of a binomial with the same skew, and the highest count."""
Attempt = tuple[int, bool]

_SHORT_STEPS = 18


Law = TypeVar("Law")
"""The constants of one law, in whatever form its family keeps them."""


class BellSampler(NamedTuple):
    """Each function's last argument is the law: whatever its outline, mass and ratio take."""

    attempt: Callable[[float, float, Any], Attempt]
    """(u, v, law): one attempt at any mean, with no branch."""
    short_inversion: Callable[[float, Any], Attempt]
    """(u, law): the same for a mean known to be small."""
    rejection: Callable[[float, float, Any], Attempt]
    """(u, v, law): the same for a large mean. It rejects every small one, so its "no" is final."""
    scalar_attempt: Callable[[float, float, Any], Attempt]
    """(u, v, law): the same with short cuts."""
    finish: Callable[[Stream, float, Any], Attempt]
    """(stream, u, law): the attempt that follows any of those, if it failed with that u."""
    draw: Callable[[Stream, Any], int]
    """(stream, law): a whole draw. A stream that is stuck may give the floor of the mean."""


@scalar
def bell_squeeze(variance: float) -> tuple[float, float]:
    """The hat's width b, and the height below which its middle is accepted with no test."""
    b = muladd(2.53, sqrt(variance), 1.15)
    return b, 0.92 - 4.2 / b


@scalar
def bell_proposal(u: float, outline: Outline) -> tuple[float, float, float]:
    """A count, its distance from the ends of u, and the height of the hat there."""
    mean, variance, p, _ = outline
    b, edge = bell_squeeze(variance)[0], 0.5 - abs(u - 0.5)
    a = muladd(0.0248, b, muladd(0.01, p, -0.0873))
    offset = floor(muladd(2.0 * a / edge + b, u - 0.5, mean - floor(mean) + 0.5))
    # A small urn has less variance than any binomial with its mean, and would poke 3% through.
    margin = maximum(muladd(-0.016, variance, 1.08), 1.0)
    height = (
        margin * (2.83 + 5.1 / b) * (1.0 / SQRT_2PI) * (edge * edge) / muladd(b, edge * edge, a)
    )
    return floor(mean) + offset, edge, height


@scalar
def _is_under(height: float, k: float, mass: Mass, outline: Outline) -> bool:
    exponent, spread = mass
    under = -0.5 * minus_log(height * height * spread) <= exponent
    return (k >= 0.0) & (k <= outline[3]) & under


def bell_sampler(
    name: str,
    outline_of: Callable[[Law], Outline],
    mass_of: Callable[[float, Law], Mass],
    mass_at_zero: Callable[[Law], float],
    ratio_of: Callable[[float, Law], float],
) -> BellSampler:
    """For a law that starts at 0 and leans right. `ratio_of(k, law)` is mass(k + 1)/mass(k)."""
    named = scalar_named(name)

    @named
    def first_steps(u: float, mass: float, law: Law) -> tuple[float, bool]:
        count = 0.0
        for k in range(_SHORT_STEPS):
            u -= mass
            count += where(u >= 0.0, 1.0, 0.0)
            mass *= ratio_of(1.0 * k, law)
        return count, u < 0.0

    @named
    def short_inversion(u: float, law: Law) -> Attempt:
        count, enough = first_steps(u, mass_at_zero(law), law)
        return small_integer(count), enough

    @named
    def rejection(u: float, v: float, law: Law) -> Attempt:
        outline = outline_of(law)
        k, _, height = bell_proposal(u, outline)
        accepted = _is_under(v * height, k, mass_of(k, law), outline)
        accepted &= outline[0] >= REJECTION_FROM
        return count_of(k), accepted

    @named
    def attempt(u: float, v: float, law: Law) -> Attempt:
        outline = outline_of(law)
        small = outline[0] < REJECTION_FROM
        k, _, height = bell_proposal(u, outline)
        mass = mass_of(where(small, 0.0, k), law)
        count, enough = first_steps(u, exp(mass[0]) / sqrt(mass[1]), law)
        accepted = where(small, enough, _is_under(v * height, k, mass, outline))
        return count_of(where(small, count, k)), accepted

    @named
    def scalar_attempt(u: float, v: float, law: Law) -> Attempt:
        outline = outline_of(law)
        if outline[0] < REJECTION_FROM:
            mass, count = mass_at_zero(law), 0
            for start in range(0, MOST_STEPS, STEPS_PER_TEST):
                for step in range(STEPS_PER_TEST):
                    u -= mass
                    count += u >= 0.0
                    mass *= ratio_of(1.0 * (start + step), law)
                if u < 0.0:
                    return count, True
            return 0, False  # rounding left the masses just short of 1
        k, edge, height = bell_proposal(u, outline)
        if (edge >= 0.07) & (v <= bell_squeeze(outline[1])[1]):
            return count_of(k), True
        accepted = _is_under(v * height, k, mass_of(k, law), outline)
        return count_of(k), accepted

    @named
    def finish(stream: Stream, u: float, law: Law) -> Attempt:
        v = 0.0
        if outline_of(law)[0] >= REJECTION_FROM:
            u, v = uniform(next_word(stream)), uniform(next_word(stream))
        return scalar_attempt(u, v, law)

    @named
    def draw(stream: Stream, law: Law) -> int:
        for _ in range(MOST_ATTEMPTS):
            k, accepted = finish(stream, uniform(next_word(stream)), law)
            if accepted:
                return k
        return int64(outline_of(law)[0])

    return BellSampler(attempt, short_inversion, rejection, scalar_attempt, finish, draw)
