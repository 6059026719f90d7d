"""Expectations under a law of integers: term by term near its centre, and as an integral beyond."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from numbadist._core.arraymath import aligned, beside, weighted
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._wrappers.far_tails import FarTail
from numbadist._wrappers.inner import bounds_of
from numbadist._wrappers.quadrature import Function, NoConvergence, Rule, Samples

_FIRST_RUN, _SMOOTH_FROM, _MOST_TERMS, _TERMS_AT_ONCE = 32, 2**16, 2**25, 2**18
_NEGLIGIBLE, _MOST_LOST, _MOST_PANELS = 1e-17, 1e-9, 2000
_FIRST_CUTS = np.r_[0.0, 2.0 ** np.arange(-1, 11)]


@dataclasses.dataclass
class _Polygon(Rule):
    """The area under the straight lines that join a sum's terms is the sum, but for half a term.

    The coordinate is the log of the distance from the centre. The integrands are 1 and a function.
    """

    d: Distribution
    function: Function
    centre: Array
    side: float

    def sample(self, start: Array, stop: Array, nodes: Array) -> Samples:
        distance = np.exp(self.place(start, stop, nodes))
        whole = np.floor(distance)
        shares = 1 - (distance - whole), distance - whole
        points = [self.centre + self.side * k for k in (whole, whole + 1)]
        masses = [
            share * np.exp(self.d.log_prob(k) + np.log(distance))
            for share, k in zip(shares, points, strict=True)
        ]
        terms = sum(weighted(m, self.function(k)) for m, k in zip(masses, points, strict=True))
        values = np.concatenate([masses[0] + masses[1], terms], axis=2)
        corners = abs(values) * (4 / distance**2 + 1e-12)
        return Samples(values, corners, (stop - start) + np.zeros_like(distance))


def over_integers(
    d: Distribution, function: Function, centre: Array, tails: tuple[FarTail, FarTail]
) -> tuple[Array, Array]:
    """The expectation up to the reach of the far tails, and that of the magnitude."""
    low, high = (beside(centre, end) for end in bounds_of(d.support))
    spans = centre - low, high - centre
    reaches = [np.minimum(span, tail.reach) for span, tail in zip(spans, tails, strict=True)]
    wanted = ~np.isnan(centre) & np.isfinite(tails[0].value + tails[1].value)
    furthest = float(np.where(wanted, np.maximum(*reaches), 0).max())
    # Masses that were listed one by one need not be smooth, nor fall away from the centre.
    listed = _has_rows(d) and furthest <= _MOST_TERMS

    def sums(start: int, stop: int, weight: float = 1.0) -> Array:
        """Of the mass, the terms and their sizes, at these distances on both sides."""
        total, run = np.stack([np.zeros_like(centre)] * 3), max(_TERMS_AT_ONCE // centre.size, 1)
        for first in range(start, stop, run):
            steps = beside(centre, np.arange(first, min(first + run, stop)))
            distance = aligned(steps, centre.ndim + 1)
            for side, reach in zip((-1, 1), reaches, strict=True):
                k = centre + side * distance
                masses = np.where(distance <= reach, weight * d.prob(k), 0.0)
                terms = weighted(masses, function(k))
                total = total + np.stack([masses.sum(0), terms.sum(0), abs(terms).sum(0)])
        return total

    found, done = sums(0, 1, 0.5), 1
    while wanted.any() and done <= furthest and (listed or done < _SMOOTH_FROM):
        stop = min(max(2 * done, _FIRST_RUN), int(furthest) + 1)
        found, done = found + (run := sums(done, stop)), stop
        settled = (run[0] < _NEGLIGIBLE) & (run[2] < _NEGLIGIBLE * found[2])
        if not listed and (~wanted | (settled & (abs(found[0] - 1) < 1e-11))).all():
            return found[1], found[2]
    if wanted.any() and done <= furthest:
        found = found + sums(done, done + 1, 0.5)
        for side, reach in zip((-1, 1), reaches, strict=True):
            last = np.where(wanted & (reach >= done), reach + 1, done)
            found = found + _beyond(_Polygon(d, function, centre, side), done, last, found[2])
    if (wanted & (abs(found[0] - 1) > _MOST_LOST)).any():
        raise NoConvergence("its masses do not add up to 1")
    return found[1], found[2]


def _beyond(rule: _Polygon, start: int, stop: Array, size: Array) -> Array:
    steps = aligned(beside(stop, _FIRST_CUTS), stop.ndim + 2)
    cuts = np.minimum(math.log(start) + steps, np.log(stop))
    sums, rough = rule.integrate(cuts, _MOST_PANELS, lambda sums: np.isfinite(sums.size))
    if (rough[1] & (sums.error[1] > _MOST_LOST * (size + sums.size[1]))).any():
        raise NoConvergence("its sum is long, and its terms are not smooth")
    return np.stack([sums.value[0], sums.value[1], sums.size[1]])


def _has_rows(d: Distribution) -> bool:
    if members := getattr(d, "_members", None):
        return any(map(_has_rows, members))
    return hasattr(d, "_form") and d._form.has_rows
