"""Expectations under a mixture, as integrals of the density between its components' quantiles.

A mixture's quantile function jumps between modes, and every point of it takes a search. Its
density is smooth and quick, but a mode could hide between nodes. So each component cuts the line
where its own mass lies, and the result stands only if the nodes account for all the mass.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from numbadist._core.arraymath import aligned, beside, clipped, weighted
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._math.elementary import ULP
from numbadist._wrappers.inner import atoms_of, jumps_of, quantile
from numbadist._wrappers.quadrature import NoConvergence, Rule, Samples
from numbadist._wrappers.rows import components_of

Integrands = Callable[[Array], tuple[Array, Array]]

_TINY, _HUGE, _REMOTE = 1e-300, 1e300, 1e-280
_FIXED_CUTS = np.array([-_HUGE, -1, -_TINY, _TINY, 1, _HUGE])
# For a normal law these are under three standard deviations apart, which one panel resolves.
_LEVELS = np.array([0.0, 1e-16, 1e-7, 5e-3, 0.5])
_SPARE_PANELS, _MOST_GROWTH = 2000, 8
_MOST_LOST = 1e-10
"""The share of the mass, or of an integral, that rounding may take before a result is withheld."""


def cuts_of(d: Distribution, zeros: Array) -> Array:
    """Points between which the density is simple, along a new first axis. Any may be NaN."""
    if components_of(d) > 1:
        return d._cuts(zeros)  # type: ignore[attr-defined]
    levels = aligned(beside(zeros, _LEVELS), zeros.ndim + 1) + zeros
    cuts = [quantile(d, levels, False), quantile(d, levels[:-1], True)]
    return np.concatenate(cuts + jumps_of(d, zeros))


def _distinct(points: Array, filler: float) -> Array:
    """Each row's numbers in order and once each, and then `filler`, which is no less than any."""
    points = np.sort(np.where(np.isnan(points), filler, points), axis=0)
    rest = np.sort(np.where(points[1:] == points[:-1], filler, points[1:]), axis=0)
    return np.concatenate([points[:1], rest])[: int((rest < filler).sum(0).max()) + 2]


def point_masses(d: Distribution, zeros: Array) -> tuple[Array, Array]:
    """The places of those of a law with a density, and their masses, along a new first axis."""
    places = _distinct(np.stack([zeros + np.nan, *(x + zeros for x in atoms_of(d))]), np.inf)
    there = places < np.inf
    places = np.where(there, places, 0.0)
    return places, np.where(there, d.prob(places), 0.0)


def listed_points(d: Distribution, zeros: Array) -> Array:
    """Those of a discrete law that is not of integers, along a new first axis. Any may repeat."""
    if not hasattr(d, "_listed_points"):
        raise NoConvergence("the points of its support are not known")
    return d._listed_points(zeros)


def over_points(d: Distribution, integrands: Integrands, zeros: Array) -> Array:
    """The expectations under such a law."""
    points = np.sort(listed_points(d, zeros), axis=0)[:, None]
    repeats = np.concatenate([points[:1] != points[:1], points[1:] == points[:-1]])
    masses = np.where(repeats & (points == points), 0.0, d.prob(points))
    return weighted(masses, integrands(points)[0]).sum(0)


def _folded(start: Array, stop: Array) -> tuple[Array, Array, Array]:
    """A panel's ends in order of magnitude, and the log of their ratio, or 0 if it holds 0."""
    near, far = np.where(stop < 0, stop, start), np.where(stop < 0, start, stop)
    return near, far, np.where((start < 0) & (stop > 0), 0.0, np.log1p((far - near) / near))


@dataclasses.dataclass
class _OverValues(Rule):
    """Nodes are spaced on a log scale, which makes a heavy tail or a pole at 0 smooth.

    The first integrand is 1, whose integral is the mass.
    """

    d: Distribution
    integrands: Integrands
    breadth: int
    pools_noise = False  # it is allowed for generously, and would hide the error in a gap

    def place(self, start: Array, stop: Array, fractions: Array) -> Array:
        near, far, length = _folded(start, stop)
        fractions = np.where(stop < 0, 1 - fractions, fractions)
        return np.where(fractions == 1, far, near + near * np.expm1(length * fractions))

    def sample(self, start: Array, stop: Array, nodes: Array) -> Samples:
        near, _, length = _folded(start, stop)
        # A jump or a point mass lies on a cut, so the end nodes stand just inside.
        first, last = (np.minimum(2 * ULP * abs(x), (stop - start) / 2) for x in (start, stop))
        x = clipped(near + near * np.expm1(length * nodes), start + first, stop - last)
        shift = np.where(length > 0, np.log1p((x - near) / near) / length - nodes, 0.0)
        height = np.exp(self.d.log_prob(x) + np.log(abs(x)))
        height = np.where((height > 0) & (length > 0), height, 0.0)
        values, noise = self.integrands(x)
        values = np.concatenate([np.ones_like(x), values + np.zeros_like(x)], axis=2)
        values = np.where(height > 0, values, 0.0)
        # A transform within the law rounds x again, and the shift is undone to first order only.
        grain = ULP / length
        excused = abs(values) * (np.minimum(4 * grain, 1e-11) + np.minimum((64 * grain) ** 2, 1e-8))
        excused[:, :, 1:] += np.where(height > 0, noise, 0.0)
        remote = (height < _REMOTE) | (abs(x) < _REMOTE) | (abs(x) > 1 / _REMOTE)
        return Samples(values, excused, height * length, shift, remote | (length < 16 * ULP))


def over_values(
    d: Distribution, integrands: Integrands, zeros: Array, marks: Sequence[Array], breadth: int
) -> tuple[Array, Array]:
    """The expectations, and the rows in which they all can be trusted.

    They cannot if one diverges, or if there is mass where floats are too sparse, as at some poles.
    `marks` are the `cuts_of` the law, and any others that the integrands need.
    """
    fixed = aligned(beside(zeros, _FIXED_CUTS), zeros.ndim + 1)
    cuts = [fixed + zeros, *marks]
    on_points = size = mass = zeros
    if atoms_of(d):
        places, masses = point_masses(d, zeros)
        terms = weighted(masses[:, None], integrands(places[:, None])[0])
        on_points, size, mass = terms.sum(0), abs(terms).sum(0), masses.sum(0)
        cuts.append(places)
    points = np.concatenate(cuts)
    points = clipped(np.where(abs(points) < _TINY, _TINY, points), fixed[0], fixed[-1])
    rule = _OverValues(d, integrands, breadth)
    points = _distinct(points, _HUGE)[:, None]
    most = _SPARE_PANELS + _MOST_GROWTH * len(points)
    sums, rough = rule.integrate(points, most, lambda sums: np.isfinite(sums.size.sum(0)))
    value, size = sums.value[1:] + on_points, sums.size[1:] + size
    good = np.isfinite(size) & (sums.doubtful[1:] <= _MOST_LOST * size + sums.noise[1:])
    return value, good.all(0) & ~rough.any(0) & (abs(sums.value[0] + mass - 1) <= _MOST_LOST)
