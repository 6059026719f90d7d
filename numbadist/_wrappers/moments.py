"""Moments, skewness, kurtosis and the expectation of a function, for any univariate law.

An expectation passes through mixtures and transforms to the laws within. There it is a closed form
if it is a power up to the fourth and the family has one, and otherwise an `integral`.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from numbadist._core.arraymath import beside, spread_to, weighted, working_on
from numbadist._core.arrays import as_array
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, F64
from numbadist._core.higher_moments import changes_law, has_formula
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._math.elementary import ULP
from numbadist._wrappers.base import Wrapper, adapted
from numbadist._wrappers.expectation import has_angles
from numbadist._wrappers.inner import both_quantiles
from numbadist._wrappers.integrals import integral, middle_of
from numbadist._wrappers.mixing import Mixing
from numbadist._wrappers.mixture import MixtureSameFamily
from numbadist._wrappers.quadrature import Function, NoConvergence
from numbadist._wrappers.rows import by_rows, whole_rows
from numbadist._wrappers.transformed import TransformedDistribution
from numbadist._wrappers.zero_inflated import ZeroInflated
from numbadist.transforms import AffineTransform

_CLOSED_FORMS = "mean", "stddev", "skewness", "kurtosis"


@dataclasses.dataclass(frozen=True)
class _Power:
    """The function ((x - centre)/unit - offset)ⁿ. The offset keeps digits that a centre loses."""

    n: int
    centre: Array
    unit: Array
    offset: Array

    def base(self, x: Array) -> Array:
        return (x - self.centre) / self.unit - self.offset

    def __call__(self, x: Array) -> Array:
        return self.base(x) ** self.n

    def noise(self, x: Array) -> Array:
        grain = 4 * ULP * abs(x / self.unit)
        return self.n * (abs(self.base(x)) + grain) ** (self.n - 1) * grain


# The members of a law


def quantile_of(d: Distribution, level: object, upper: bool) -> Array:
    """For a law that a user wrote over arrays, which may have tails but no quantiles."""
    law = Wrapper._ADAPTER(d)
    return law.isf(level) if upper else law.icdf(level)  # type: ignore[arg-type]


def standardized(d: Distribution, name: str) -> Array:
    """The "skewness" or the "kurtosis"."""
    return _computed(d, name, lambda law, zeros: _standardized(law, name, zeros))


def moment(d: Distribution, n: int, central: bool) -> Array:
    return _computed(d, f"moment {n}", lambda law, zeros: _moment(law, n, central, zeros))


def expect(d: Distribution, function: Function) -> Array:
    """The batch stays whole, as the function may hold arrays of its shape."""

    def checked(x: Array) -> Array:
        what = f"{d._owner}.expect: the function's result"
        values, _ = as_array(function(x.copy()), what, complex)
        if values.dtype.kind == "c":
            raise TypeError(
                f"{d._owner}.expect: function must give real numbers, got {values.dtype}"
            )
        if values.shape not in (x.shape, ()):
            raise ValueError(
                f"{d._owner}.expect: function must act on each number of an array, but from the "
                f"shape {x.shape} it gave {values.shape}"
            )
        return spread_to(beside(x, values), x.shape)

    def compute(law: Distribution, zeros: Array) -> Array:
        return _expectation(law, checked, zeros)

    return _computed(d, "expectation", compute, divisible=False)


def _computed(
    d: Distribution,
    quantity: str,
    compute: Callable[[Distribution, Array], Array],
    divisible: bool = True,
) -> Array:
    """In float64, a few rows at a time, and then rounded to the law's precision."""
    backend, precision = d._backend, d._precision or F64

    def of_rows(shape: tuple[int, ...], law: Distribution) -> dict[str, Array]:
        zeros = backend.put(np.zeros(shape))
        with whole_rows():
            return {"": spread_to(compute(law, zeros), shape) if zeros.size else zeros}

    with working_on(backend):
        law = adapted(d)
        law = law.astype(F64) if precision is F32 and d._HAS_FORMULAS else law
        try:
            if divisible:
                found = by_rows(of_rows, [law], d.batch_shape, backend)[""]
            else:
                found = of_rows(d.batch_shape, law)[""]
        except NoConvergence as reason:
            d._lacks(f"{quantity} that can be computed", str(reason))
        found = backend.put(np.asarray(found)) if np.isscalar(found) else found
        if isinstance(law, Wrapper):
            return law._finished(found, precision)
        result = cast(found, precision, copy=True)
    return result if result.ndim else result[()]


# Moments


def _affine(d: Distribution, zeros: Array) -> tuple[Distribution, Array, Array] | None:
    """The law within, the shift and the factor, if `d` is an affine map of a univariate law."""
    if not isinstance(d, TransformedDistribution) or changes_law(d) or d._inner.event_shape:
        return None
    shift, factor = zeros, zeros + 1
    for part in d._uncached:
        if not isinstance(part, AffineTransform):
            return None
        scale = d._array(part.scale)
        shift, factor = d._array(part.loc) + scale * shift, scale * factor
    return d._inner, shift, factor


def _frame(d: Distribution, zeros: Array) -> tuple[Array, Array]:
    """A centre near the mean, and a unit in which powers neither overflow nor underflow."""
    if has_formula(d, "skewness"):
        mean, stddev = (d._summary(name) + zeros for name in ("mean", "stddev"))
        if (np.isfinite(mean) & (stddev > 0) & (stddev < np.inf)).all():
            return mean, stddev
    centre = middle_of(d, zeros)
    try:
        low, high = both_quantiles(d, zeros + 0.05)
    except NotImplementedError:
        return centre, zeros + 1
    span = high - low
    return centre, np.where((span > 0) & (span < np.inf), span, 1.0)


def _central(d: Distribution, orders: list[int], zeros: Array) -> tuple[Array, list[Array]]:
    """A unit, and central moments in that unit. With no mean, an even one is inf."""
    centre, unit = _frame(d, zeros)
    mean = _expectation(d, _Power(1, centre, unit, zeros), zeros)
    exists = np.isfinite(mean)
    offset = np.where(exists, mean, 0.0)
    found = [_expectation(d, _Power(n, centre, unit, offset), zeros) for n in orders]
    return unit, [
        m if n % 2 == 0 else np.where(exists, m if n > 1 else 0.0, np.nan)
        for n, m in zip(orders, found, strict=True)
    ]


def _standardized(d: Distribution, name: str, zeros: Array) -> Array:
    if has_formula(d, name):
        return d._summary(name) + zeros
    n = 1 + _CLOSED_FORMS.index(name)
    if affine := _affine(d, zeros):
        inner, shift, factor = affine
        return (factor / abs(factor)) ** n * _standardized(inner, name, zeros) + 0 * shift
    _, (variance, power) = _central(d, [2, n], zeros)
    if n == 3:
        return power / variance / np.sqrt(variance)
    return power / variance / variance - 3


def _moment(d: Distribution, n: int, central: bool, zeros: Array) -> Array:
    if n == 0:
        return np.where(np.isnan(middle_of(d, zeros)), np.nan, 1.0)
    if n == 1 + central and not has_angles(d) and not changes_law(d):
        return (d._summary("variance") if central else d._summary("mean")) + zeros
    if central and (affine := _affine(d, zeros)):
        inner, shift, factor = affine
        return _times_power(_moment(inner, n, True, zeros), factor, n) + 0 * shift
    if central:
        unit, (found,) = _central(d, [n], zeros)
    else:
        centre, unit = _frame(d, zeros)
        unit = np.maximum(abs(centre), unit)
        found = _expectation(d, _Power(n, zeros, unit, zeros), zeros)
    return _times_power(found, unit, n)


def _times_power(value: Array, unit: Array, n: int) -> Array:
    """value·unitⁿ, where the power alone may leave the floats."""
    half = unit ** (n // 2)
    found = value * half * half * unit ** (n % 2)
    return np.where(np.isfinite(value) & (value != 0), found, value * np.sign(unit) ** n)


# Expectations


def _expectation(d: Distribution, function: Function, zeros: Array) -> Array:
    if not changes_law(d):
        if isinstance(d, Mixing):
            return d._weighted_mean(_of_components(d, function, zeros))
        if isinstance(d, ZeroInflated):
            passed = weighted(1 - d._gate, _expectation(d._inner, function, zeros))
            return passed + weighted(d._gate, function(zeros[None])[0])
        if isinstance(d, TransformedDistribution) and not d._inner.event_shape:
            return _of_transformed(d, function, zeros)
    if not isinstance(function, _Power):
        return integral(d, function, np.zeros_like, zeros)
    found = _closed_form(d, function, zeros)
    if (known := np.isfinite(found)).all():
        return found
    # Whether it diverges, and on which side, is for the tails to say.
    return np.where(known, found, integral(d, function, function.noise, zeros))


def _closed_form(d: Distribution, power: _Power, zeros: Array) -> Array:
    """By the binomial theorem, from a family's summaries. NaN if it lacks one."""
    n, unit = power.n, power.unit
    if n > 4 or not all(has_formula(d, name) for name in _CLOSED_FORMS[2 : max(n, 3)]):
        return zeros + np.nan
    mean, *higher = (d._summary(name) + zeros for name in _CLOSED_FORMS[:n])
    gap = power.base(mean)
    total = gap**n
    for j, summary in enumerate(higher, 2):
        standard = {2: zeros + 1, 3: summary, 4: summary + 3}[j]
        central = np.where(higher[0] == 0, 0.0, standard * (higher[0] / unit) ** j)
        total = total + math.comb(n, j) * central * gap ** (n - j)
    return total


def _of_components(d: Mixing, function: Function, zeros: Array) -> Array:
    """Each one's expectation, along a last axis."""
    if not isinstance(d, MixtureSameFamily):
        return np.stack([_expectation(part, function, zeros) for part in d._members], -1)
    wider = spread_to(zeros[..., None], (*zeros.shape, d._count)).copy()
    if isinstance(function, _Power):
        arrays = function.centre, function.unit, function.offset
        return _expectation(d._inner, _Power(function.n, *(a[..., None] for a in arrays)), wider)
    return _expectation(
        d._inner, lambda x: np.moveaxis(function(np.moveaxis(x, -1, 0)), 0, -1), wider
    )


def _of_transformed(d: TransformedDistribution, function: Function, zeros: Array) -> Array:
    """A power tail is plain in the law's own density, and an exponential one in its base's."""
    affine = _affine(d, zeros)
    if affine and isinstance(function, _Power):
        inner, shift, factor = affine
        centre, unit = (function.centre - shift) / factor, function.unit / factor
        return _expectation(inner, _Power(function.n, centre, unit, function.offset), zeros)
    if not (affine or d.support.is_discrete):
        try:
            return integral(d, function, getattr(function, "noise", np.zeros_like), zeros)
        except (NoConvergence, NotImplementedError):
            if d._past_a_pole:
                raise
    return _expectation(d._inner, lambda x: function(d._forward(x)), zeros)
