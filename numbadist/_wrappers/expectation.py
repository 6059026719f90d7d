"""Expectations under a univariate law, by quadrature or by summation, to about 12 digits."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import aligned, beside, weighted
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._wrappers.inner import quantile
from numbadist._wrappers.quadrature import clenshaw_curtis

Function = Callable[[Array], Array]
Integrands = Callable[[Array], tuple[Array, Array]]

_TOLERANCE, _MOST_ROUNDS, _NODES_AT_ONCE = 1e-12, 300, 2**18
_MOST_TERMS, _TERMS_AT_ONCE = 2**25, 2**16
# A depth s stands for the tail of probability exp(-s)/2.
_RUNGS = np.arange(0.0, 681.0, 20.0)
_DEPTHS = np.array([1.0, 3.0, 8.0, 20.0, 45.0, 100.0, 250.0, 680.0])
_FIRST_CUTS, _SPLIT = np.r_[-_DEPTHS[::-1], 0, _DEPTHS], np.linspace(0, 1, 5)


class NoConvergence(ArithmeticError):
    pass


_RULE = clenshaw_curtis(32)


def expectation(d: Distribution, function: Function, zeros: Array, noise: Function) -> Array:
    """E[function(X)] in the shape of `zeros`. `noise(x)` is the rounding in `function(x)`."""
    return expectations(d, lambda x: (function(x), noise(x)), zeros)[0]


def expectations(d: Distribution, integrands: Integrands, zeros: Array) -> Array:
    """Several at once, along a new first axis, and from the same points.

    `integrands(x)` gives the values and their rounding. x has an axis of length 1 in front of the
    shape of `zeros`, and they lie along that.
    """
    if d._kind is int:
        runs = likely_points(d, zeros[None])
        return sum(weighted(d.prob(k), integrands(k)[0]).sum(0) for k in runs)  # type: ignore[return-value]
    if d.support.is_discrete:
        raise NoConvergence("the points of its support are not known")
    return _integral(d, integrands, zeros[None])


def likely_points(d: Distribution, zeros: Array) -> Iterator[Array]:
    """The integers that hold all of a law's mass but 1e-30, in runs along a new first axis."""
    for level, most in (1e-300, 2**12), (1e-30, _MOST_TERMS):
        first, last = d.icdf(zeros + level), d.isf(zeros + level)
        spans = np.where(np.isnan(last - first), 0, last - first)
        count = float(spans.max()) + 1 if zeros.size else 1
        if count <= most and not (np.maximum(-first, last) > 2**53).any():
            run = max(_TERMS_AT_ONCE // max(zeros.size, 1), 1)
            for start in range(0, int(count), run):
                steps = beside(zeros, np.arange(start, min(start + run, count)))
                yield first + aligned(steps, zeros.ndim + 1)
            return
    raise NoConvergence(f"its sum has more than {_MOST_TERMS} terms")


def _integral(d: Distribution, integrands: Integrands, zeros: Array) -> Array:
    """Integrals over the quantiles' levels, on a log scale towards either end.

    In these terms the law's location and scale do not matter. Each batch element cuts up its own
    worst panel in each round. A depth is negative in the lower tail.
    """

    def column(values: ArrayLike, more_axes: int = 0) -> Array:
        return aligned(beside(zeros, values), zeros.ndim + 1 + more_axes)

    nodes, fine, coarse = (column(part, 1) for part in _RULE)

    def at(depth: Array, upper: Array) -> tuple[Array, Array]:
        level = 0.5 * np.exp(-abs(depth))
        return quantile(d, level, upper), level

    def panels_at(cuts: Array) -> Array:
        """For each: its ends, its integral, the integral of the magnitude, the error, the noise."""
        if len(cuts) > 2 and cuts.size * len(nodes) > _NODES_AT_ONCE:
            return np.concatenate([panels_at(cuts[i : i + 2]) for i in range(len(cuts) - 1)], 1)
        start, stop = cuts[:-1], cuts[1:]
        x, level = at(start + (stop - start) * nodes, stop > 0)
        scale = level * (stop - start)
        values, noise = integrands(x)
        terms = values * scale
        sums = [fine * terms, fine * abs(terms), (fine - coarse) * terms, fine * noise * scale]
        value, size, error, excused = (part.sum(0) for part in sums)
        return np.stack(np.broadcast_arrays(start, stop, value, size, abs(error), excused))

    reaches, ends = [], []
    for upper in (False, True):
        x, level = at(column(_RUNGS) + zeros, beside(zeros, upper, bool))
        reach, *end = _far_end(integrands(x)[0] * level)
        reaches.append(reach.min(0, keepdims=True))
        ends.append(end)
    panels = panels_at(np.clip(column(_FIRST_CUTS), -reaches[0], reaches[1]))

    size = panels[3].sum(0)
    infinite = sum(np.where(grows & (last != 0), last * np.inf, 0) for last, grows in ends)
    finite = (infinite == 0) & ~np.isnan(size)
    if any((finite & (abs(last) > 0.1 * _TOLERANCE * size)).any() for last, _ in ends):
        raise NoConvergence("its integral has not converged where floats give out")
    for _ in range(_MOST_ROUNDS):
        value, size, error, excused = panels[2:].sum(1)
        if not (rough := finite & (error > _TOLERANCE * size + excused)).any():
            return np.where(infinite == 0, value, infinite)
        excess = np.where(rough, (panels[4] - panels[5]) / size, -np.inf).max(1, keepdims=True)
        worst = column(np.arange(panels.shape[1])) == excess.argmax(0)
        start, stop = np.where(worst, panels[:2, :, :1], 0).sum(1)
        parts = panels_at(start + (stop - start) * column(_SPLIT))
        panels = np.concatenate([np.where(worst, parts[:, :1], panels), parts[:, 1:]], axis=1)
    raise NoConvergence("its integral does not converge")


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
