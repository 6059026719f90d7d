"""The law of a transform of a draw."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from numbadist import constraints
from numbadist._core.arraymath import aligned, beside, sum_rightmost, weighted, working_on
from numbadist._core.arrays import wider
from numbadist._core.distribution import Distribution, Gradient, parameter
from numbadist._core.domains import F32, F64, I64
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._families.wrappers.base import (
    atoms_of,
    bounds_of,
    has_masses,
    is_atom,
    kind_of,
    scores,
)
from numbadist._families.wrappers.expectation import Function, expectation
from numbadist._families.wrappers.independent import Independent
from numbadist._families.wrappers.inversion import either
from numbadist._families.wrappers.univariate import Univariate
from numbadist._rng.keys import RngLike
from numbadist.transforms import AffineTransform, ComposeTransform, ReshapeTransform, Transform
from numbadist.transforms._elementwise import reinterpreted

Range = tuple[Array, Array]


def _is_monotone(part: Transform) -> bool:
    """Whether it acts on one number at a time, and keeps or reverses their order."""
    if part.domain.event_dim and not isinstance(part, AffineTransform):
        return False
    with contextlib.suppress(NotImplementedError):
        return part.sign is not None
    return False


def _image(part: Transform, low: Array, high: Array) -> Range:
    """What a transform makes of a range, with the very rounding that a draw would get."""
    floor, ceiling = (beside(low, end) for end in bounds_of(part.codomain))
    if not _is_monotone(part):
        return floor, ceiling
    least, most = (beside(low, end) for end in bounds_of(part.domain))
    rises, plain = beside(low, part.sign) > 0, part.with_cache(0)
    a, b = (
        plain(end.reshape((1,) * (part.event_dim - end.ndim) + end.shape)) for end in (low, high)
    )
    a = np.where(low <= least, np.where(rises, floor, ceiling), a)
    b = np.where(high >= most, np.where(rises, ceiling, floor), b)
    return np.minimum(a, b), np.maximum(a, b)


class TransformedDistribution(Univariate):
    """The law of a draw from `base_distribution` after `transforms`, which is one or a list.

    The density is the base's at the inverse, over the Jacobian. A point mass, or a discrete base,
    takes no Jacobian. The support is the image of the base's. Monotone transforms of a univariate
    law have all six tails. Moments and entropy are closed forms for affine transforms, and by
    quadrature for others that act on one independent number at a time.

    >>> from numbadist import Normal, transforms
    >>> squashed = TransformedDistribution(Normal(), transforms.TanhTransform())
    >>> squashed.log_prob([0.0, 1.0, 1.5]).round(2)
    array([  -0.92, -140.  ,    -inf])
    """

    _LAWS = ("base_distribution",)
    _chain: ComposeTransform
    _paths: list[str]
    _parts: list[Transform]
    _axes: int
    """How many of the base's batch axes belong to the event."""

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        arguments = {"base_distribution": base_distribution, "transforms": transforms}
        self._wrap(arguments, dtype, device, rng, validate_args)

    base_distribution = parameter("base_distribution")

    @property
    def transforms(self) -> list[Transform]:
        """The transforms, in the order in which they are applied."""
        return list(self._arguments["transforms"])

    def _argument(self, name: str, value: Any) -> Any:
        if name != "transforms":
            return super()._argument(name, value)
        parts = list(value) if isinstance(value, list | tuple) else [value]
        if not all(isinstance(part, Transform) for part in parts):
            raise TypeError(f"{self._owner}: transforms must be one or more Transforms: {value!r}")
        return parts

    def _prepare(self) -> None:
        base, self._chain = self.base_dist, ComposeTransform(self.transforms)
        stages = [s for i, t in enumerate(self.transforms) for s in t._stages(f"transforms.{i}")]
        self._paths, self._parts = [path for path, _ in stages], [part for _, part in stages]
        if kind_of(base) is complex:
            raise ValueError(f"{self._owner}: base_distribution must be real, got {base}")
        if has_masses(base) and not all(_is_monotone(p) and not p.event_dim for p in self._parts):
            raise ValueError(
                f"{self._owner}: a law with point masses takes monotone transforms only"
            )
        shape = self._chain.forward_shape(base.batch_shape + base.event_shape)
        before, after = self._chain.domain.event_dim, self._chain.codomain.event_dim
        self._axes = max(before - len(base.event_shape), 0)
        cut = len(shape) - after - max(len(base.event_shape) - before, 0)
        self._batch_shape, self._event_shape = shape[:cut], shape[cut:]
        needed = self._chain.inverse_shape(shape)
        if needed[len(needed) - len(base.event_shape) :] != base.event_shape:
            raise ValueError(f"{self._owner}: the transforms would broadcast an event of the base")

    _kind = float

    @property
    def _divisible(self) -> bool:
        """A cache knows an array by identity, and a `dim` may count axes from the first."""
        simple = all(not p._cache_size and not hasattr(p, "dim") for p in self._parts)
        return simple and super()._divisible

    @property
    def _is_discrete(self) -> bool:
        return self.base_dist.support.is_discrete

    @functools.cached_property
    def _monotone(self) -> bool:
        return all(map(_is_monotone, self._parts))

    def _expanded(self, shape: Shape) -> dict[str, Distribution]:
        whole = self._chain.inverse_shape(shape + self._event_shape)
        return super()._expanded(whole[: len(whole) - len(self.base_dist.event_shape)])

    def _forward(self, x: Array) -> Array:
        """The transforms, with their caches left alone."""
        for part in self._uncached:
            x = part(x)
        return x

    @functools.cached_property
    def _uncached(self) -> list[Transform]:
        return [part.with_cache(0) for part in self._parts]

    # The support

    def _ranges_in(self, dtype: np.dtype) -> list[Range]:
        low, high = bounds_of(self.base_dist.support)
        ranges = [(self._array(low, dtype), self._array(high, dtype))]
        for part in self._parts:
            ranges.append(_image(part, *ranges[-1]))
        return ranges

    @functools.cached_property
    def _ranges(self) -> dict[np.dtype, list[Range]]:
        """Bounds on the value before each transform and after the last, in either precision."""
        return {dtype: self._ranges_in(dtype) for dtype in (F32, F64)}

    @functools.cached_property
    def _bounds(self) -> Range:
        return self._ranges[F64][-1]

    @property
    def support(self) -> constraints.Constraint:
        if not self._parts:
            return reinterpreted(self.base_dist.support, self._axes)
        last = self._parts[-1].codomain
        if _is_monotone(self._parts[-1]):
            with working_on(self._backend):
                ends = self._ranges[self._precision or F64][-1]
                pairs = zip(ends, bounds_of(last), strict=True)
                if self._is_discrete or any((a != beside(a, b)).any() for a, b in pairs):
                    last = self._interval(*ends)
        return reinterpreted(last, len(self._event_shape) - last.event_dim)

    @functools.cached_property
    def _atoms(self) -> list[Array]:
        return list(map(self._forward, atoms_of(self.base_dist)))

    @functools.cached_property
    def _rises(self) -> Array:
        if not self._monotone:
            self._lacks("tails", "its transforms are not monotone")
        return (
            math.prod([self._array(part.sign) for part in self._parts], start=self._zeros + 1) > 0
        )

    # Densities and tails

    def _traced(self, y: Array) -> list[Array]:
        """The value before each transform and after the last, each kept within its range.

        Rounding would otherwise take a draw at the edge of the support to just outside it.
        """
        y = y.astype(wider(self._precision, y.dtype if y.dtype == F32 else F64), copy=False)
        values, given, ranges = [], y, self._ranges[y.dtype]
        for part, (low, high) in zip([*self._parts[::-1], None], ranges[::-1], strict=True):
            if (np.isfinite(low) | np.isfinite(high)).any() and ((y < low) | (y > high)).any():
                y = np.minimum(np.maximum(y, low), high)
            values.append(y)
            y = y if part is None else part.inv(y)
        if has_masses(self.base_dist):
            values[-1] = self._snapped(y, given)
        return values[::-1]

    def _snapped(self, x: Array, y: Array) -> Array:
        """x on the same side of each point mass as y is of its image, or on it if y is."""
        sign = math.prod(beside(x, part.sign) for part in self._parts)
        whole = kind_of(self.base_dist) is int
        for atom in [np.rint(x)] if whole else atoms_of(self.base_dist):
            atom = atom.astype(x.dtype)
            side = sign * (y - self._forward(atom))
            short, past = (np.nextafter(atom, x.dtype.type(end)) for end in (-np.inf, np.inf))
            x = np.where(side < 0, np.minimum(x, short), np.where(side > 0, np.maximum(x, past), x))
            x = np.where(side == 0, atom, x)
        return x

    def _per_event(self, array: Array, y: Array) -> Array:
        return sum_rightmost(array, array.ndim - (y.ndim - len(self._event_shape)))

    def _density(self, y: Array, values: list[Array]) -> Array:
        result = base = sum_rightmost(self.base_dist.log_prob(values[0]), self._axes)
        masses = is_atom(self.base_dist, values[0])
        low, high = self._ranges[values[-1].dtype][-1]
        outside = base == -np.inf
        if (np.isfinite(low) | np.isfinite(high)).any():
            outside = outside | (self._per_event((y < low) | (y > high), y) > 0)
        for part, before, after in zip(self._parts, values, values[1:], strict=False):
            if masses is not True:
                jacobian = part.log_abs_det_jacobian(before, after)
                jacobian = jacobian if masses is False else np.where(masses, 0, jacobian)
                result = result - self._per_event(jacobian, y)
            if not _is_monotone(part):
                outside = outside | (self._per_event(~part.codomain.check(after), y) > 0)
        if self._event_shape or not self._monotone:
            outside = outside & (self._per_event(np.isnan(y), y) == 0)
        return np.where(outside, -np.inf, result)

    def _log_prob(self, y: Array) -> Array:
        return self._density(y, self._traced(y))

    def _tail(self, y: Array, upper: bool, prefix: str) -> Array:
        rises, values = self._rises, self._traced(y)
        x = np.where(rises, values[0], self._before(values[0]))
        lower_tail, upper_tail = (getattr(self.base_dist, prefix + name) for name in ("cdf", "sf"))
        result = either(rises == upper, lower_tail, upper_tail, x, np.inf)
        low, high = self._ranges[values[-1].dtype][-1]
        none, whole = (-np.inf, 0.0) if prefix else (0.0, 1.0)
        short = y < low if has_masses(self.base_dist) else y <= low
        result = np.where(short, whole if upper else none, result)
        return np.where(y >= high, none if upper else whole, result)

    def _cdf(self, y: Array) -> Array:
        return self._tail(y, False, "")

    def _sf(self, y: Array) -> Array:
        return self._tail(y, True, "")

    def _log_cdf(self, y: Array) -> Array:
        return self._tail(y, False, "log_")

    def _log_sf(self, y: Array) -> Array:
        return self._tail(y, True, "log_")

    def _quantile(self, level: Array, upper: bool) -> Array:
        rises, base = self._rises, self.base_dist
        if has_masses(base):
            # Reversal turns "the least point at which" into "the greatest", so ties must tip over.
            tipped = np.nextafter(level, np.inf if upper else -np.inf)
            level = np.where(rises | (level <= 0) | (level >= 1), level, tipped)
        x = either(rises == upper, base.icdf, base.isf, level, 0.0)
        ranges = self._ranges[F64]
        (least, most), (low, high) = ranges[0], ranges[-1]
        y = np.minimum(np.maximum(self._forward(x), low), high)
        y = np.where(x == least, np.where(rises, low, high), y)
        return np.where(x == most, np.where(rises, high, low), y)

    # Draws

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        source = self._source
        self._chain.forward_shape(shape + source.batch_shape + source.event_shape)
        x = source.sample(shape, rng=rng, dtype=I64 if kind_of(source) is int else dtype)
        return self._chain(x.astype(dtype, copy=False))

    # Summaries

    @property
    def _is_affine(self) -> bool:
        return all(isinstance(part, AffineTransform | ReshapeTransform) for part in self._parts)

    def _base_summary(self, name: str) -> Array:
        return self._array(getattr(self._source, name))

    @functools.cached_property
    def _marginals(self) -> TransformedDistribution:
        """The entries of an event as a batch, if they are independent. Otherwise itself."""
        base = self.base_dist
        while isinstance(base, Independent):
            base = base.base_dist
        parts = [
            AffineTransform(p.loc, p.scale) if isinstance(p, AffineTransform) else p
            for p in self._uncached
        ]
        if not self._event_shape or base.event_shape or any(p.domain.event_dim for p in parts):
            return self
        return TransformedDistribution(base, parts, dtype=F64)

    def _expect(self, function: Function, noise: Function) -> Array:
        return self._base_expect(
            lambda x: function(self._forward(x)), lambda x: noise(self._forward(x))
        )

    def _base_expect(self, function: Function, noise: Function) -> Array:
        if isinstance(self.base_dist, TransformedDistribution):
            return self._source._expect(function, noise)  # type: ignore[attr-defined]
        return expectation(self.base_dist, function, self._zeros, noise)

    def _landmark(self, level: float, upper: bool = False) -> Array:
        """The image of the base's serves as well, and needs no monotone transforms."""
        if self._event_shape:
            return self._zeros
        return self._forward(
            (self.base_dist.isf if upper else self.base_dist.icdf)(self._zeros + level)
        )

    def _mean(self) -> Array:
        if self._is_affine:
            return self._forward(self._base_summary("mean"))
        return Univariate._mean(self._marginals)

    def _spread(self) -> tuple[Array, Array]:
        if not self._is_affine:
            return Univariate._spread(self._marginals)
        stddev = self._base_summary("stddev")
        for part in self._uncached:
            if isinstance(part, AffineTransform):
                stddev = stddev * abs(self._array(part.scale))
            else:
                stddev = part(stddev)
        return stddev, np.ones_like(stddev)

    def _mode(self) -> Array:
        if not (self._is_affine or self._is_discrete):
            self._lacks("mode", "a transform that is not affine moves the peak")
        return self._forward(self._base_summary("mode"))

    def _log_jacobian(self, x: Array) -> Array:
        return ComposeTransform(self._uncached).log_abs_det_jacobian(x, self._forward(x))

    def _entropy(self) -> Array:
        inner = sum_rightmost(self._array(self._source.entropy()), self._axes)
        if self._is_discrete:
            return inner
        if self._is_affine and not self._atoms:
            source = self._source
            gained = self._log_jacobian(
                self._array(np.zeros(source.batch_shape + source.event_shape))
            )
        else:
            each = self._marginals

            def stretch(x: Array) -> Array:
                return np.where(is_atom(each.base_dist, x) & (x == x), 0, each._log_jacobian(x))

            gained = each._guarded("entropy", lambda: each._base_expect(stretch, lambda _: 1e-13))
        return inner + sum_rightmost(gained, gained.ndim - len(self._batch_shape))

    # Gradients

    def _gradient(self, y: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        values, base = self._traced(y), self.base_dist
        x, log_prob = values[0], self._density(y, values)
        counts = self._counted(log_prob, weights)
        chained = not self._is_discrete and (not summed or self._chain._has_parameters)
        inner = scores(base, x, aligned(counts, counts.ndim + self._axes), summed)
        gradient = prefixed("base_distribution", inner)
        if not chained:
            return log_prob, gradient
        if summed:
            upstream = weighted(aligned(counts, x.ndim), base.grad_log_prob(x)["value"])
        else:
            upstream = gradient.pop("value")
        if atoms_of(base):
            counts = np.where(is_atom(base, x), 0, aligned(counts, x.ndim))
        for path, part, before, after in zip(
            self._paths, self._parts, values, values[1:], strict=False
        ):
            upstream, own = part._pull_inverse(before, after, upstream, -counts)
            gradient |= prefixed(path, own)
        return log_prob, gradient | {"value": upstream}
