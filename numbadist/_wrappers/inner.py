"""What a wrapper asks of a law inside it.

Each element may want a tail of its own. An inner wrapper takes both sides in one call, as a call
for each would double the cost at every level of nesting.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeGuard

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import aligned, beside, clipped, spread_to, weighted
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.nested import prefixed
from numbadist._core.overrides import own_methods
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast, widened
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.traced_family import TracedFamily

Side = Array | bool
"""Whether the upper tail is meant, for all elements or for each."""


def _takes_both_sides(d: Distribution) -> TypeGuard[Wrapper]:
    return isinstance(d, Wrapper) and d._TAKES_BOTH_SIDES and not own_methods(type(d))


def _applied(d: Wrapper, formula: str, x: Array, *sides: Side) -> dict[str, Array]:
    shape = np.broadcast_shapes(d.batch_shape, x.shape, *map(np.shape, sides))
    x = x if x.dtype.kind == "f" else cast(x, F64)
    values = [
        v if isinstance(v, bool) else spread_to(beside(x, v, v.dtype), shape) for v in (x, *sides)
    ]
    return d._apply(formula, tuple(values), shape, F64)


def _either(
    upper: Side,
    of_lower: Callable[[Array], Array],
    of_upper: Callable[[Array], Array],
    x: Array,
    unused: float,
) -> Array:
    """`of_upper(x)` where `upper`, and `of_lower(x)` elsewhere. `unused` is an x that is quick."""
    if isinstance(upper, bool):
        return of_upper(x) if upper else of_lower(x)
    if (every := upper.all()) or not upper.any():
        return of_upper(x) if every else of_lower(x)
    return np.where(
        upper, of_upper(np.where(upper, x, unused)), of_lower(np.where(upper, unused, x))
    )


def log_prob_within(
    d: Distribution, x: Array, low: Array | float, high: Array | float, probe: Array | None = None
) -> Array:
    """`log_prob` where x is from low to high, and -inf elsewhere.

    A `probe` is tested in the place of x, which is then in the support but for its rounding.
    """
    if isinstance(d, TracedFamily):
        return d.log_prob_within(x, low, high, probe)
    tested = widened(x if probe is None else probe)
    if probe is not None:
        x = clipped(x, *(beside(x, end) for end in bounds_of(d.support)))
    return np.where((tested < low) | (tested > high), -np.inf, d.log_prob(x))


def tail(d: Distribution, x: Array, upper: Side, logged: bool) -> Array:
    if _takes_both_sides(d):
        return _applied(d, "_tail", x, upper, logged)[""]
    return _either(upper, *((d.log_cdf, d.log_sf) if logged else (d.cdf, d.sf)), x, np.inf)


def log_tails(d: Distribution, x: Array) -> tuple[Array, Array]:
    """`log_cdf` and `log_sf`."""
    if _takes_both_sides(d):
        found = _applied(d, "_both_tails", x)
        return found["below"], found["above"]
    if isinstance(d, TracedFamily):
        return d.log_tails(x)
    return d.log_cdf(x), d.log_sf(x)


def quantile(d: Distribution, level: Array, upper: Side) -> Array:
    if _takes_both_sides(d):
        return _applied(d, "_quantile", level, upper)[""]
    return _either(upper, d.icdf, d.isf, level, 0.0)


def both_quantiles(d: Distribution, level: Array) -> tuple[Array, Array]:
    """`icdf` and `isf` at one level. At 0 they are the least and the greatest value."""
    return quantile(d, level, False), quantile(d, level, True)


def quantile_at(d: Distribution, below: Array, above: Array) -> Array:
    """The quantile whose cdf is `below` and whose sf is `above`, from the smaller of the two."""
    return quantile(d, np.minimum(below, above), above < below)


def tail_scores(d: Distribution, x: Array, upper: Side) -> Gradient:
    """`grad_log_sf` where `upper`, and `grad_log_cdf` elsewhere. Both are 0, and quick, at inf."""
    if _takes_both_sides(d):
        return _applied(d, "_grad_log_tail", x, upper)
    if isinstance(d, TracedFamily):
        return d.tail_scores(x, upper)
    upper = beside(x, upper, bool)
    if (every := upper.all()) or not upper.any():
        x = spread_to(x, np.broadcast_shapes(x.shape, upper.shape))
        return d.grad_log_sf(x) if every else d.grad_log_cdf(x)
    above = d.grad_log_sf(np.where(upper, x, np.inf))
    return {k: g + above[k] for k, g in d.grad_log_cdf(np.where(upper, np.inf, x)).items()}


def scores(d: Distribution, x: Array, weights: Array, summed: bool) -> Gradient:
    """An inner law's weighted gradient: summed by its own fused pass, or element by element."""
    if summed:
        return d.log_likelihood_and_grad(x, weights)[1]
    return scaled(d.grad_log_prob(x), weights)


def scaled(partials: Gradient, weights: Array) -> Gradient:
    """Partial derivatives times weights. A row of parameters has axes beyond the weights'."""
    return {name: weighted(aligned(weights, g.ndim), g) for name, g in partials.items()}


def numbered(path: str, gradients: Iterable[Gradient]) -> Gradient:
    """The gradients of a list of laws as one, with keys such as "components.0.loc"."""
    parts = (prefixed(f"{path}.{i}", own) for i, own in enumerate(gradients))
    return {key: g for part in parts for key, g in part.items()}


def atoms_of(d: Distribution) -> list[Array]:
    if isinstance(d, Wrapper):
        return d._atoms
    form = getattr(d, "_form", None)
    return [d.icdf(0.0)] if form and form.law.has_atom else []


def jumps_of(d: Distribution, zeros: Array) -> list[Array]:
    """Where the density of a histogram within jumps, along a new first axis."""
    return d._jumps_of_density(zeros) if hasattr(d, "_jumps_of_density") else []


def lists_points(d: Distribution) -> bool:
    """Whether it holds a law with masses at any real values, such as an Empirical."""
    return any(map(lists_points, d._members)) if isinstance(d, Wrapper) else d._LISTS_POINTS


def points_near(d: Distribution, x: Array) -> list[Array]:
    """The places of such masses that lie next to x."""
    return d._points_near(x) if lists_points(d) else []  # type: ignore[attr-defined]


def on_integers(d: Distribution) -> bool:
    """Whether its values are sure to be whole, even if they are held as floats."""
    return d._on_integers if isinstance(d, Wrapper) else d._kind is int


def has_masses(d: Distribution) -> bool:
    return d.support.is_discrete or bool(atoms_of(d))


def is_atom(d: Distribution, x: Array) -> Any:
    """Where `log_prob` is a mass rather than a density. It is a bool if that is so for all x."""
    found = [widened(x) == widened(cast(atom, x.dtype)) for atom in atoms_of(d)]
    return functools.reduce(np.logical_or, found) if found else d.support.is_discrete


def at_atoms(d: Distribution, x: Array) -> Array:
    """`is_atom`, but always an array, and false where x is NaN."""
    return is_atom(d, x) & (x == x)


def peak_of(d: Distribution) -> Array | None:
    """The mode of the family within, as a value of `d`. A density's kink is mostly there."""
    if isinstance(d, Wrapper):
        return d._peak
    try:
        return d.mode
    except NotImplementedError:
        return None


def bounds_of(support: constraints.Constraint) -> tuple[Any, Any]:
    """The least and greatest that any entry of a value may be, as far as a constraint says."""
    if isinstance(support, constraints.independent):
        return bounds_of(support.base_constraint)
    if isinstance(support, constraints.MixtureSameFamilyConstraint):
        (low, high), axis = bounds_of(support.base_constraint), -1 - support.event_dim
        return (
            low.min(axis) if np.ndim(low) >= -axis else low,
            high.max(axis) if np.ndim(high) >= -axis else high,
        )
    if support.event_dim:
        return -np.inf, np.inf
    return getattr(support, "lower_bound", -np.inf), getattr(support, "upper_bound", np.inf)
