"""Expectations as integrals over the quantiles' levels, on a log scale towards either end.

In these terms a law's location and scale do not matter, and a pole or a heavy tail is smooth.
"""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from numbadist._core.arraymath import aligned, beside
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._wrappers.inner import quantile
from numbadist._wrappers.over_values import Integrands
from numbadist._wrappers.quadrature import TOLERANCE, NoConvergence, Rule, Samples, Sums
from numbadist._wrappers.rows import components_of

# A depth s stands for the tail of probability exp(-s)/2. It is negative in the lower tail.
_RUNGS = np.arange(0.0, 681.0, 20.0)
_DEPTHS = np.array([1.0, 3.0, 8.0, 20.0, 45.0, 100.0, 250.0, 680.0])
_FIRST_CUTS = np.r_[-_DEPTHS[::-1], 0, _DEPTHS]
_MOST_PANELS = 2000


@dataclasses.dataclass
class _OverLevels(Rule):
    d: Distribution
    integrands: Integrands
    breadth: int

    def at(self, depth: Array, upper: Array) -> tuple[Array, Array, Array]:
        """The integrands, their rounding, and the level."""
        level = 0.5 * np.exp(-abs(depth))
        return *self.integrands(quantile(self.d, level, upper)), level

    def sample(self, start: Array, stop: Array, nodes: Array) -> Samples:
        values, noise, level = self.at(self.place(start, stop, nodes), stop > 0)
        return Samples(values, noise, level * (stop - start))


def over_levels(d: Distribution, integrands: Integrands, zeros: Array, wanted: Array) -> Array:
    """The expectations, which have converged or are infinite in the rows that are `wanted`."""

    def column(values: np.ndarray) -> Array:
        return aligned(beside(zeros, values), zeros.ndim + 2) + zeros

    rule, reaches, ends = _OverLevels(d, integrands, components_of(d)), [], []
    for upper in (False, True):
        values, _, level = rule.at(column(_RUNGS), beside(zeros, upper, bool))
        reach, *end = _far_end(values * level)
        reaches.append(reach.min(0, keepdims=True))
        ends.append(end)
    infinite = sum(np.where(grows & (last != 0), last * np.inf, 0) for last, grows in ends)
    left_out = np.fmax(*(abs(last) for last, _ in ends))

    def to_refine(sums: Sums) -> Array:
        finite = wanted & (infinite == 0) & ~np.isnan(sums.size)
        if (finite & (left_out > 0.1 * TOLERANCE * sums.size)).any():
            raise NoConvergence("its integral has not converged where floats give out")
        return finite

    # Among many components each quantile is a long search, so a hopeless integral stops early.
    most = max(_MOST_PANELS // max(rule.breadth // 32, 1) ** 2, 100)
    cuts = np.clip(column(_FIRST_CUTS), -reaches[0], reaches[1])
    sums, rough = rule.integrate(cuts, most, to_refine)
    if rough.any():
        raise NoConvergence("its integral does not converge")
    return np.where(infinite == 0, sums.value, infinite)


def _far_end(terms: Array) -> tuple[Array, Array, Array]:
    """The last rung with a finite term, that term, and whether the integral diverges beyond it.

    It diverges if the terms have stopped falling and show no sign of turning, as for a power law.
    """
    last = np.maximum(np.cumprod(np.isfinite(terms), axis=0).sum(0) - 1, 0)
    a, b, c = (np.take_along_axis(terms, np.maximum(last - i, 0)[None], 0)[0] for i in (2, 1, 0))
    earlier, later = np.log(b / a), np.log(c / b)
    grows = (last >= 3) & (later >= -1e-6) & (later >= earlier - 1e-6) & (later < math.inf)
    # With no finite rung past the median, nothing is known of the tail.
    return last * _RUNGS[1], np.where((last == 0) & ~np.isnan(c), np.inf, c), grows
