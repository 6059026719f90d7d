"""Our constraints as another library's, and how the ends of a support move with the parameters."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as ours
from numbadist._bridges.slopes import formula_partials
from numbadist._core.arraymath import beside, working_on
from numbadist._core.calls import Gradient
from numbadist._core.domains import F64
from numbadist._core.parametric import Parametric
from numbadist._defined.family import Family
from numbadist._defined.formulas import DefinedLaw
from numbadist._engine.backend import Array
from numbadist._wrappers.inner import bounds_of

_NAMED_RANGES = {
    (ours.interval, -math.inf, math.inf): "real",
    (ours.interval, 0, math.inf): "nonnegative",
    (ours.greater_than_eq, 0, math.inf): "nonnegative",
    (ours.interval, 0, 1): "unit_interval",
    (ours.greater_than, 0, math.inf): "positive",
    (ours.integer_interval, 0, 1): "boolean",
    (ours.integer_interval, 0, math.inf): "nonnegative_integer",
    (ours.integer_interval, 1, math.inf): "positive_integer",
}


def translated(constraint: ours.Constraint, theirs: Any) -> Any:
    """A constraint whose bounds are numbers. `theirs` has the other library's, by our names."""
    if ours.is_dependent(constraint):
        return theirs.dependent(is_discrete=False, event_dim=0)
    if isinstance(constraint, ours.independent):
        base, axes = translated(constraint.base_constraint, theirs), constraint.event_dim
        is_vector = base is theirs.real and axes == 1
        return theirs.real_vector if is_vector else theirs.independent(base, axes)
    if not isinstance(constraint, ours.interval | ours.greater_than | ours.less_than):
        return getattr(theirs, repr(constraint))
    low = getattr(constraint, "lower_bound", -math.inf)
    high = getattr(constraint, "upper_bound", math.inf)
    if name := _NAMED_RANGES.get((type(constraint), low, high)):
        return getattr(theirs, name)
    if isinstance(constraint, ours.greater_than):
        return theirs.greater_than(low)
    if isinstance(constraint, ours.integer_interval):
        return theirs.integer_interval(low, high)
    if isinstance(constraint, ours.half_open_interval | ours.less_than):
        return theirs.less_than(high) if low == -math.inf else theirs.half_open_interval(low, high)
    return real_range(low, high, low > -math.inf, high < math.inf, theirs)


def real_range(low: Any, high: Any, has_low: bool, has_high: bool, theirs: Any) -> Any:
    """Their bijection from the real line is chosen by the constraint, and needs finite bounds."""
    if has_low:
        return theirs.interval(low, high) if has_high else theirs.greater_than_eq(low)
    return theirs.less_than_eq(high) if has_high else theirs.real


def end_of(law: Parametric, upper: bool) -> Array:
    """For each element of the batch. The upper end of a vector of counts is its total."""
    support = law.support
    end = getattr(support, "upper_bound", math.inf) if upper else bounds_of(support)[0]
    with working_on(law._backend):
        result = law._backend.empty(law.batch_shape, F64)
        result[...] = beside(result, end)
    return result


def end_partials(law: Parametric, upper: bool) -> Gradient:
    """They are 0 where the end is infinite."""
    end, names = end_of(law, upper), law._form.real_names
    if isinstance(law, Family):
        slopes: Mapping[str, ArrayLike] = formula_partials(law, law._law.ends[upper])
    else:
        slopes = law._end_slopes(end, upper)
    moves, partials = np.isfinite(end) | law._PERIODIC, {}
    for name in names:
        own = np.shape(law.params[name])[np.ndim(law.params[name]) - law._inner_axes(name) :]
        slope = beside(end, slopes.get(name, np.zeros(own)))
        partials[name] = np.where(moves.reshape(end.shape + (1,) * len(own)), slope, 0.0)
    return partials


def bounding_parameters(family: type[Parametric]) -> set[str]:
    """The names of those whose values decide a discrete family's support."""
    form = family._FORMS[0]
    if not isinstance(law := form.law, DefinedLaw):
        return set(form.names) - set(form.real_names)
    read = law.ends[0].variables | law.ends[1].variables
    return {n for n, p in zip(form.names, law.definition.params, strict=True) if p.value in read}
