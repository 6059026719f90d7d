"""How an expectation under a univariate law moves with that law's parameters.

The gradient of E[h(X)] is E[h·score], plus what crosses each break in the density as that moves.
A break's flux is the jump in the gradient of the cdf, so its own motion need not be known.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

import numpy as np

from numbadist._core.arraymath import aligned, beside, weighted
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array, Shape
from numbadist._wrappers.expectation import expectations
from numbadist._wrappers.gradients import Break, breaks_of
from numbadist._wrappers.inner import at_atoms, atoms_of, is_atom, scaled
from numbadist._wrappers.quadrature import Function

# Between distant modes, the rounding of a level moves a quantile, and so a score, by this much.
_QUANTILE_NOISE = 1e-11


def mean_partials(
    d: Distribution,
    zeros: Array,
    terms: Callable[[Array], tuple[Array, Gradient]],
    rounding: Array | float,
    is_stray: Function | None = None,
) -> Gradient:
    """The mean of weights·partials, where `terms(x)` gives both. `rounding` is the weights'."""
    endings: dict[str, Shape] = {}

    def integrands(x: Array) -> tuple[Array, Array]:
        (weights, partials), axis = terms(x), x.ndim - zeros.ndim - 1
        endings.update({k: g.shape[x.ndim :] for k, g in partials.items() if k != "value"})
        rows = [partials[k].reshape(*x.shape, math.prod(ending)) for k, ending in endings.items()]
        each = np.concatenate([x[..., None][..., :0], *rows], -1).swapaxes(axis, -1)[..., 0]
        noise = rounding + (rounding + _QUANTILE_NOISE) * abs(weights)
        if np.isfinite(weights).all() and np.isfinite(each).all():
            return each * weights, abs(each) * noise
        return np.where(weights == 0, 0, weighted(each, weights)), weighted(abs(each), noise)

    def at_quantiles(x: Array) -> tuple[Array, Array]:
        values, noise = integrands(x)
        if is_stray is None:
            return values, noise
        return np.where(stray := is_stray(x), 0, values), np.where(stray, 0, noise)

    means = np.moveaxis(expectations(d, integrands, zeros, (), at_quantiles), 0, -1)
    cuts = itertools.pairwise(itertools.accumulate(map(math.prod, endings.values()), initial=0))
    return {
        name: means[..., start:stop].reshape(zeros.shape + ending)
        for (name, ending), (start, stop) in zip(endings.items(), cuts, strict=True)
    }


def _distinct_breaks(d: Distribution, zeros: Array, span: Array) -> Break:
    """All of them along a new first axis. One that repeats another, or is not finite, is at inf."""
    least = max(1e-100 * float(np.where(span > 0, np.minimum(span, 1), 1).min()), 1e-320)
    columns = zip(*breaks_of(d, beside(zeros, 0.0), least), strict=True)
    found = Break(*(np.stack([point + zeros for point in column]) for column in columns))
    earlier = aligned(beside(zeros, np.tri(len(found.place), k=-1), bool), zeros.ndim + 2)
    repeats = (earlier & (found.place[:, None] == found.place)).any(1)
    return Break(*(np.where(repeats | ~np.isfinite(found.place), np.inf, x) for x in found))


def _is_stray(d: Distribution, x: Array, span: Array) -> Array:
    """Quantiles that the rounding of their level has left in a gap between modes, with no mass."""
    nearby = d.log_prob(x) + np.log(abs(x) + span)
    return (nearby < np.minimum(d.log_cdf(x), d.log_sf(x)) - 45) & ~at_atoms(d, x)


def grad_mean(
    d: Distribution,
    zeros: Array,
    h: Function,
    h_across: Callable[[Break], Array],
    rounding: Array | float,
) -> Gradient:
    """The gradient of E[h(X)] for a fixed h. `h_across` stands for h at each break."""
    # Any constant would do, and this one keeps the terms small. The median may be in a gap.
    centre = h(d.icdf(zeros + 1 / math.e))
    centre = np.where(np.isfinite(centre), centre, 0)
    span = d.isf(zeros + 1e-3) - d.icdf(zeros + 1e-3)

    def terms(x: Array) -> tuple[Array, Gradient]:
        return h(x) - centre, d.grad_log_prob(x)

    gradient = mean_partials(d, zeros, terms, rounding, lambda x: _is_stray(d, x, span))
    if d.support.is_discrete or not zeros.size:
        return gradient
    breaks = _distinct_breaks(d, zeros, span)
    before, after = (scaled(d.grad_log_cdf(x), d.cdf(x)) for x in (breaks.before, breaks.after))
    fluxes = {name: after[name] - before[name] for name in gradient}
    if atoms_of(d):
        masses = np.where(is_atom(d, breaks.place), d.prob(breaks.place), 0)
        gained = scaled(d.grad_log_prob(breaks.place), masses)
        fluxes = {name: flux - gained[name] for name, flux in fluxes.items()}
    worth = h_across(breaks) - centre
    worth = np.where(np.isfinite(worth), worth, 0)  # there is no density on either side
    return {name: gradient[name] + term.sum(0) for name, term in scaled(fluxes, worth).items()}


def grad_entropy(d: Distribution, zeros: Array, rounding: Array | float) -> Gradient:
    def across(breaks: Break) -> Array:
        """1 less the divided difference of p·log p, between the densities on the two sides."""
        sides = d.log_prob(breaks.before), d.log_prob(breaks.after)
        gap = np.clip(abs(sides[0] - sides[1]), 1e-300, 700)
        return 1 - np.maximum(*sides) - gap / np.expm1(gap)

    return grad_mean(d, zeros, lambda x: -d.log_prob(x), across, rounding)
