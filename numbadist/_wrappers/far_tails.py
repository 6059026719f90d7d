"""The part of an expectation beyond the range of floats, from the way its terms fall before that.

Against u, the log of the distance from the law's centre, a power tail's terms are exp(-rate·u).
They have a finite integral only if the rate is positive, and that is then known.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from numbadist._core.arraymath import aligned, beside
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._wrappers.quadrature import Function

# The values of u at which the terms are first examined.
_RUNGS = np.linspace(-740.0, 640.0, 70)
_STEP, _FINER = 20.0, 24
_LOG_LEAST_MASS, _LOG_LARGEST_VALUE = -620.0, 660.0
_NEAR = 0.25
# How far short of the last u in range the terms are read, to find the rate at which they fall.
_BEHIND = np.array([0.0, _NEAR, 2 * _NEAR, 2.0, 8.0])
_ROUNDING = 1e-11  # of a rate, which is a difference of logs in the hundreds
_LEVEL = 1e-9
"""A rate below this is taken as 0."""


class FarTail(NamedTuple):
    reach: Array
    """The distance from the centre at which it starts. It is inf if the law ends on this side."""
    value: Array
    """Its part of the expectation, which is infinite if that diverges."""
    doubt: Array
    """How wrong the value may be."""


def far_tail(
    d: Distribution, function: Function, centre: Array, side: float, end: Array
) -> FarTail:
    """`side` is -1 or 1, and `end` is the support's end there."""
    if not np.isinf(end).any():
        zeros = np.zeros_like(centre)
        return FarTail(zeros + np.inf, zeros, zeros)

    def column(values: np.ndarray) -> Array:
        return aligned(beside(centre, values), centre.ndim + 1) + np.zeros_like(centre)

    def at(u: Array) -> tuple[Array, Array]:
        """The log of the mass for each unit of u, and the function."""
        distance = np.ceil(np.exp(u)) if d._kind is int else np.exp(u)
        x = centre + side * distance
        return d.log_prob(x) + np.log(distance), function(x)

    def last_in_range(u: Array, log_mass: Array, values: Array) -> Array:
        in_range = (log_mass > _LOG_LEAST_MASS) & (np.log(abs(values)) < _LOG_LARGEST_VALUE)
        return np.where(in_range, u, u[0]).max(0)

    rungs = column(_RUNGS)
    log_masses, values = at(rungs)
    edge = last_in_range(rungs, log_masses, values)
    for step in _STEP / _FINER, _STEP / _FINER**2:
        u = np.minimum(edge + column(step * np.arange(_FINER)), _RUNGS[-1])
        edge = last_in_range(u, *at(u))

    log_mass, near = at(edge - column(np.r_[_BEHIND, -0.1]))
    # A density that stops well within the floats has an end, whatever its `support` says.
    stops = (log_mass[-1] == -np.inf) & (log_mass[0] > -100) & (edge < 70)
    is_tail = np.isinf(end) & ~stops & (log_mass[0] > -np.inf)
    log_size = np.log(abs(near))
    terms = log_mass + log_size
    rate, drift = _fall(terms)

    # Past the edge the density is still known in logs, and so is a function that is a power.
    ahead, (decay, bend) = rungs - edge, _fall(log_size)
    continued = np.where(abs(bend) < 1e-6, log_size[0] - decay * ahead, np.nan)
    later = log_masses + np.where(np.isinf(values), continued, np.log(abs(values)))
    known = (ahead > 0) & np.isfinite(later)
    line = terms[0] - rate * ahead
    strays = known & (abs(later - line) > 1)

    rises = (rate < _LEVEL) & (terms[0] > np.fmax(terms[3], terms[4]) - 8 * _LEVEL)
    # A factor that is a power of u bends the terms by rate/u, and never turns them.
    stays = drift * np.maximum(0.75 * abs(edge), 100) <= abs(rate)
    diverges = rises & stays & ~(known & (later < terms[0] - 1)).any(0)

    first, falls = np.exp(terms[0]), rate >= _LEVEL
    value = np.where(falls, first / rate, 0.0)
    share = np.minimum((abs(drift) / rate + 0.1 * _ROUNDING) / rate, 1e3)
    doubt = np.where(falls, value * share, first / _LEVEL)
    doubt = np.where(first > 0, doubt, 0.0)
    missed = np.exp(np.where(falls, np.fmax(later, line), later))
    doubt = doubt + _STEP * np.where(strays, missed, 0.0).sum(0)
    value = np.sign(near[0]) * np.where(diverges, np.inf, value)
    return FarTail(
        np.where(is_tail, np.exp(edge), np.inf),
        np.where(is_tail, value, 0.0),
        np.where(is_tail & ~diverges, doubt, 0.0),
    )


def _fall(logs: Array) -> tuple[Array, Array]:
    """How fast the logs fall with u at the edge, and how fast that rate grows, beyond rounding."""
    rate, earlier = (logs[1] - logs[0]) / _NEAR, (logs[2] - logs[1]) / _NEAR
    change = rate - earlier
    return rate, np.sign(change) * np.maximum(abs(change) - _ROUNDING, 0.0) / _NEAR
