"""Expectations under a univariate law, by quadrature or by summation, to about 12 digits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from numbadist._core.arraymath import aligned, beside, weighted
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.inner import jumps_of
from numbadist._wrappers.over_levels import over_levels
from numbadist._wrappers.over_values import Integrands, cuts_of, over_points, over_values
from numbadist._wrappers.quadrature import Function, NoConvergence
from numbadist._wrappers.rows import components_of, postponed

_MOST_TERMS, _TERMS_AT_ONCE = 2**25, 2**16
_COST_OF_SEARCHES = 2.0**17  # in evaluations, of the quantiles that one row of a mixture takes


def expectation(d: Distribution, function: Function, zeros: Array, noise: Function) -> Array:
    """E[function(X)] in the shape of `zeros`. `noise(x)` is the rounding in `function(x)`."""
    return expectations(d, lambda x: (function(x), noise(x)), zeros)[0]


def expectations(
    d: Distribution,
    integrands: Integrands,
    zeros: Array,
    others: Sequence[Distribution] = (),
    at_quantiles: Integrands | None = None,
) -> Array:
    """Several at once, along a new first axis, and from the same points.

    `integrands(x)` gives the values and their rounding. x has an axis of length 1 in front of the
    shape of `zeros`, and they lie along that. They may have a feature wherever one of the `others`
    has a mode. `at_quantiles` stands in for them where x is a quantile, whose rounding is unknown.
    """
    if d._kind is int:
        runs = (k[:, None] for k in likely_points(d, zeros))
        return sum(weighted(d.prob(k), integrands(k)[0]).sum(0) for k in runs)  # type: ignore[return-value]
    if d.support.is_discrete:
        return over_points(d, integrands, zeros)
    if not zeros.size:
        return integrands(zeros[None, None])[0][0]
    at_quantiles = at_quantiles or integrands
    laws = d, *others
    is_simple = all(components_of(law) == 1 and not jumps_of(law, zeros) for law in laws)
    if is_simple or has_angles(d):
        return over_levels(d, at_quantiles, zeros, zeros == 0)
    breadth = sum(map(components_of, laws))
    found, good = over_values(d, integrands, zeros, [cuts_of(law, zeros) for law in laws], breadth)
    if not (wanted := ~(good | postponed(np.where(good, 1.0, _COST_OF_SEARCHES)))).any():
        return found
    return np.where(wanted, over_levels(d, at_quantiles, zeros, wanted), found)


def has_angles(d: Distribution) -> bool:
    """The density of an angle repeats along the whole line."""
    return any(map(has_angles, d._members)) if isinstance(d, Wrapper) else d._PERIODIC


def likely_points(d: Distribution, zeros: Array) -> Iterator[Array]:
    """The integers that hold all of a law's mass but 1e-30, in runs along a new first axis."""
    for level, most in (1e-300, 2**12), (1e-30, _MOST_TERMS):
        first, last = d.icdf(zeros + level), d.isf(zeros + level)
        spans = np.where(np.isnan(last - first), 0, last - first)
        later = postponed(np.minimum(spans + 1, _MOST_TERMS) * components_of(d))
        count = float(np.where(later, 0, spans).max()) + 1 if zeros.size else 1
        if count <= most and not (~later & (np.maximum(-first, last) > 2**53)).any():
            run = max(_TERMS_AT_ONCE // max(zeros.size, 1), 1)
            first = np.where(later, np.nan, first)
            for start in range(0, int(count), run):
                steps = beside(zeros, np.arange(start, min(start + run, count)))
                yield first + aligned(steps, zeros.ndim + 1)
            return
    raise NoConvergence(f"its sum has more than {_MOST_TERMS} terms")
