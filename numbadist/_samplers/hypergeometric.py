"""Hypergeometric draws, which count the rarer kind in the smaller part of the urn."""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import exp, maximum, minimum
from numbadist._math.masses import Mass, hypergeometric_mass, urn_cells
from numbadist._math.primitives import sqrt, where
from numbadist._samplers.bell import Outline, bell_sampler

Urn = tuple[float, float, float]
"""The numbers of good items, of bad items, and of items that are drawn."""


@scalar
def urn_moments(urn: Urn) -> tuple[float, float]:
    good, bad, count = urn
    total = maximum(good + bad, 1.0)
    mean = count * good / total
    return mean, mean * (bad / total) * ((total - count) / maximum(total - 1.0, 1.0))


@scalar
def urn_outline(urn: Urn) -> Outline:
    good, bad, count = urn
    (mean, variance), total = urn_moments(urn), good + bad
    lean = (bad - good) * (total - 2.0 * count) / (total * total)
    return mean, variance, 0.5 - 0.5 * lean, minimum(good, count)


@scalar
def _mass(k: float, urn: Urn) -> Mass:
    good, bad, count = urn
    return hypergeometric_mass(k, 0.0, good, bad, count)


@scalar
def _mass_at_zero(urn: Urn) -> float:
    exponent, spread = _mass(0.0, urn)
    return exp(exponent) / sqrt(spread)


@scalar
def urn_ratio(k: float, urn: Urn) -> float:
    good, bad, count = urn
    a, b, c, d = urn_cells(k, 0.0, good, bad, count)
    return b * c / ((a + 1.0) * (d + 1.0))


_SAMPLER = bell_sampler("hypergeometric", urn_outline, _mass, _mass_at_zero, urn_ratio)
urn_attempt, urn_rejection = _SAMPLER.attempt, _SAMPLER.rejection
urn_retry, urn_finish = _SAMPLER.scalar_attempt, _SAMPLER.finish


@scalar
def reduced_urn(good: int, bad: int, count: int) -> Urn:
    taken = minimum(count, good + bad - count)
    return np.float64(minimum(good, bad)), np.float64(maximum(good, bad)), np.float64(taken)


@scalar
def good_taken(rare: int, good: int, bad: int, count: int) -> int:
    """The count in the real urn, from the one in the reduced urn."""
    left = good + bad - count
    in_smaller_part = where(good <= bad, rare, minimum(count, left) - rare)
    return where(count <= left, in_smaller_part, good - in_smaller_part)
