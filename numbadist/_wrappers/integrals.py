"""The expectation of any function under one law, which is inf or NaN if it does not exist.

The far tails say whether it does. The rest is an integral of the density, as a quantile may take a
search. Only where floats are too sparse for that, as at a pole, is it an integral over levels.
"""

from __future__ import annotations

import numpy as np

from numbadist._core.arraymath import aligned, beside, clipped
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._wrappers.expectation import has_angles
from numbadist._wrappers.far_tails import FarTail, far_tail
from numbadist._wrappers.inner import both_quantiles, bounds_of, quantile
from numbadist._wrappers.over_integers import over_integers
from numbadist._wrappers.over_levels import over_levels
from numbadist._wrappers.over_values import cuts_of, over_points, over_values
from numbadist._wrappers.quadrature import Function, NoConvergence
from numbadist._wrappers.rows import components_of

_MOST_DOUBT, _MOST_NOISE = 1e-9, 1e-5
_LEVEL_ROUNDING = 1e-10  # of a quantile that is itself numerical
_DECADES = 10.0 ** np.arange(-6, 13)


def middle_of(d: Distribution, zeros: Array) -> Array:
    """The median or, for a law with no tails, a point of its support. NaN if it is invalid."""
    try:
        return quantile(d, zeros + 0.5, False)
    except NotImplementedError:
        return clipped(zeros, *(beside(zeros, end) for end in bounds_of(d.support)))


def integral(d: Distribution, function: Function, noise: Function, zeros: Array) -> Array:
    """E[function(X)] in the shape of `zeros`. `noise(x)` is what the rounding of x does to that."""
    if d._kind is not int and d.support.is_discrete:
        return over_points(d, lambda x: (function(x), x), zeros)[0]

    def at_quantiles(x: Array) -> tuple[Array, Array]:
        values = function(x)
        return values, noise(x) + _LEVEL_ROUNDING * abs(values)

    def by_levels(rows: Array) -> Array:
        x = np.stack(both_quantiles(d, zeros + 0.05))
        if (rows & (noise(x).sum(0) > _MOST_NOISE * abs(function(x)).sum(0))).any():
            raise NoConvergence("its values lie too close together for floats to tell apart")
        return over_levels(d, at_quantiles, zeros, rows)[0]

    if has_angles(d):
        return by_levels(zeros == 0)
    centre = middle_of(d, zeros)
    low, high = (beside(zeros, end) + zeros for end in bounds_of(d.support))

    def inside(x: Array) -> Array:
        return function(clipped(x, low, high))

    tails = far_tail(d, inside, centre, -1.0, low), far_tail(d, inside, centre, 1.0, high)
    far, doubt = tails[0].value + tails[1].value, tails[0].doubt + tails[1].doubt
    wanted = np.isfinite(far) & ~np.isnan(centre)
    if not wanted.any():
        return far + 0 * centre
    if d._kind is int:
        near, size = over_integers(d, inside, centre, tails)
        good = wanted
    else:
        near, size, good = _over_density(d, inside, noise, centre, tails)
    if (wanted & good & (doubt > _MOST_DOUBT * (size + abs(far)))).any():
        raise NoConvergence("its terms are still large where floats give out, and are not a power")
    found = np.where(wanted, near + far, far + 0 * centre)
    if (left := wanted & ~good).any():
        return np.where(left, by_levels(left), found)
    return found


def _over_density(
    d: Distribution,
    function: Function,
    noise: Function,
    centre: Array,
    tails: tuple[FarTail, FarTail],
) -> tuple[Array, Array, Array]:
    """Between the far tails: the integral, that of the magnitude, and where they can be trusted."""
    zeros, axis = np.zeros_like(centre), -1 - centre.ndim
    first, last = centre - tails[0].reach, centre + tails[1].reach
    exists = np.isfinite(tails[0].value + tails[1].value)

    def integrands(x: Array) -> tuple[Array, Array]:
        counted = exists & (x >= first) & (x <= last)
        values = np.where(counted, function(x), 0.0)
        rounding = np.where(counted, noise(x), 0.0)
        # The magnitude only sets a scale, so its kinks need not be resolved.
        pairs = (values, abs(values)), (rounding, rounding + abs(values))
        return np.concatenate(pairs[0], axis), np.concatenate(pairs[1], axis)

    try:
        cuts = cuts_of(d, zeros)
    except NotImplementedError:
        ends = np.stack([beside(zeros, end) + zeros for end in bounds_of(d.support)])
        decades = aligned(beside(zeros, np.r_[-_DECADES, _DECADES]), zeros.ndim + 1)
        cuts = np.concatenate([ends, centre + decades])
    marks = [cuts, np.stack([first, last])]
    (value, size), good = over_values(d, integrands, zeros, marks, components_of(d))
    return value, size, good
