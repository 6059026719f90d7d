"""The probability of an interval under any univariate law, and its gradient."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import home, spread_to, working_on
from numbadist._core.arrays import as_array, broadcast, wider
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.labels import labels_of, require_aligned
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._engine.cpu.backend import CPU
from numbadist._wrappers.base import adapted
from numbadist._wrappers.interval_mass import Edge, edge, grad_log_mass, log_mass, slopes_at
from numbadist._wrappers.mixing import Mixing


def log_prob_between(d: Distribution, low: ArrayLike, high: ArrayLike) -> Array:
    """The public method: it reads the arguments, and rounds a result made in float64."""
    what = f"{d._owner}.log_prob_between"
    if d._kind is complex:
        d._lacks("log_prob_between", "complex numbers have no order")
    (start, first), (stop, last) = as_array(low, f"{what}: low"), as_array(high, f"{what}: high")
    require_aligned(what, d._axis_labels + labels_of(low, "low") + labels_of(high, "high"))
    shape = broadcast(d.batch_shape, start.shape, f"{what}: low")
    shape = broadcast(shape, stop.shape, f"{what}: high")
    backend = next((b for b in (d._backend, home(start), home(stop)) if b is not CPU), CPU)
    precision = wider(d._precision, wider(first, last)) or F64
    with working_on(backend):
        ends = [spread_to(cast(backend.put(end), F64), shape) for end in (start, stop)]
        result = cast(log_mass_between(d._moved(backend), *ends), precision)
    return result if result.ndim else result[()]


def _edges(d: Distribution, low: Array, high: Array) -> tuple[Distribution, Edge, Edge]:
    d = adapted(d)
    shape = np.broadcast_shapes(d.batch_shape, low.shape, high.shape)
    low, high = (np.floor(end) if d._kind is int else end for end in (low, high))
    return d, edge(d, spread_to(low, shape)), edge(d, spread_to(np.maximum(low, high), shape))


def log_mass_between(d: Distribution, low: Array, high: Array) -> Array:
    """log P(low < X ≤ high), from arrays of float64."""
    if isinstance(d, Mixing) and not d._overridden:
        # Between two modes both tails are large, and yet the density is too uneven for one rule.
        return d._log_mixed(lambda part, *ends: [log_mass_between(part, *ends)], low, high)
    d, start, stop = _edges(d, low, high)
    outside = np.exp(start.log_cdf) + np.exp(stop.log_sf)
    found = np.where(outside < 0.25, np.log1p(-outside), log_mass(d, start, stop))
    return np.where((start.x == stop.x) & ~np.isnan(start.log_cdf), -np.inf, found)


def log_mass_and_gradient(d: Distribution, low: Array, high: Array) -> tuple[Array, Gradient]:
    """The gradient is in the parameters, element by element."""
    inner, start, stop = _edges(d, low, high)
    if isinstance(d, Mixing):
        total = log_mass_between(d, start.x, stop.x)
    else:
        total = log_mass(inner, start, stop)
    slopes = slopes_at(inner, start), slopes_at(inner, stop)
    return total, grad_log_mass(inner, start, stop, total, *slopes)
