"""Binomial draws, which count the rarer of the two outcomes."""

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import exp, log1p, maximum, minimum
from numbadist._math.masses import Mass, binomial_mass
from numbadist._math.primitives import where
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.bell import Outline, bell_sampler

Coins = tuple[float, float, float]
"""The number of trials, the smaller chance and the larger."""


@scalar
def binomial_outline(coins: Coins) -> Outline:
    n, p, q = coins
    return n * p, n * p * q, p, n


@scalar
def _mass(k: float, coins: Coins) -> Mass:
    n, p, q = coins
    return binomial_mass(k, n, p, q)


@scalar
def _mass_at_zero(coins: Coins) -> float:
    return exp(coins[0] * log1p(-coins[1]))


@scalar
def binomial_ratio(k: float, coins: Coins) -> float:
    n, p, q = coins
    return (n - k) * (1.0 / (k + 1.0)) * (p / q)


(
    binomial_attempt,
    binomial_short_inversion,
    binomial_rejection,
    binomial_retry,
    binomial_finish,
    _draw,
) = bell_sampler("binomial", binomial_outline, _mass, _mass_at_zero, binomial_ratio)


@scalar
def rarer_side(n: int, p: float, q: float) -> Coins:
    return np.float64(n), np.float64(minimum(p, q)), np.float64(maximum(p, q))


@scalar
def successes(rare: int, n: int, p: float, q: float) -> int:
    return where(p <= q, rare, n - rare)


@routine
def binomial_draw(stream: Stream, n: int, p: float, q: float) -> int:
    """The successes in n ≤ 2⁵³ trials. q is 1 - p, given apart to keep its digits."""
    return successes(_draw(stream, rarer_side(n, p, q)), n, p, q)
