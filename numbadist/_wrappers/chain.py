"""A law and a chain of transforms: their shapes, and the range of a value at each step."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import beside, working_on
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, F64
from numbadist._core.labels import Labels
from numbadist._engine.backend import Array, Shape
from numbadist._tracing.arrays import nodes_of
from numbadist._tracing.graph import CONSTANT
from numbadist._wrappers.inner import Side, atoms_of, bounds_of, has_masses, on_integers, peak_of
from numbadist._wrappers.log_space import image_under
from numbadist._wrappers.univariate import UnivariateWrapper
from numbadist.transforms import AffineTransform, ComposeTransform, Transform
from numbadist.transforms._elementwise import reinterpreted

Range = tuple[Array, Array]


def is_monotone(part: Transform) -> bool:
    """Whether it acts on one number at a time, and keeps or reverses their order."""
    if part.domain.event_dim and not isinstance(part, AffineTransform):
        return False
    with contextlib.suppress(NotImplementedError):
        return part.sign is not None
    return False


def _image(part: Transform, low: Array, high: Array) -> Range:
    """What a transform makes of a range, with the very rounding that a draw would get."""
    floor, ceiling = (beside(low, end) for end in bounds_of(part.codomain))
    if not is_monotone(part):
        return floor, ceiling
    least, most = (beside(low, end) for end in bounds_of(part.domain))
    if ((low <= least) & (high >= most)).all() and low.ndim == high.ndim == 0:
        return floor, ceiling
    rises, plain = beside(low, part.sign) > 0, part.with_cache(0)
    a, b = (
        plain(end.reshape((1,) * (part.event_dim - end.ndim) + end.shape)) for end in (low, high)
    )
    a = np.where(low <= least, np.where(rises, floor, ceiling), a)
    b = np.where(high >= most, np.where(rises, ceiling, floor), b)
    return np.minimum(a, b), np.maximum(a, b)


class Chain(UnivariateWrapper):
    """What `TransformedDistribution` knows before it is given a value."""

    _LAWS = ("base_distribution",)
    _paths: list[str]
    _parts: list[Transform]
    """The simplest transforms that take `_inner` to this law."""
    _absorbed: tuple[Transform, ...] = ()
    """Any that come before those, and that `_inner` has taken in."""
    _only_shifts = False
    """Every transform is affine with a scale of 1, which spares a kernel a division."""
    _axes: int
    """How many of the base's batch axes belong to the event."""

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
        base = self._inner
        self._paths, self._parts = [], []
        for i, transform in enumerate(self._arguments["transforms"]):
            for path, part in transform._stages(f"transforms.{i}"):
                self._paths.append(path)
                self._parts.append(part)
        if self._parts and (image := image_under(self._parts[0], base)):
            self._absorbed = (self._parts[0],)
            self._paths, self._parts = self._paths[1:], self._parts[1:]
            base = self._inner = image
            self._members = [image]
        if base._kind is complex:
            raise ValueError(f"{self._owner}: base_distribution must be real, got {base}")
        if not base.event_shape and all([p._plain and not p.event_dim for p in self._parts]):  # noqa: C419
            self._axes, self._batch_shape = 0, base.batch_shape
            return
        are_monotone = (is_monotone(p) and not p.event_dim for p in self._parts)
        if not (self._plain or all(are_monotone)) and has_masses(base):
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

    @cached_property
    def _chain(self) -> ComposeTransform:
        return ComposeTransform(self._parts if self._absorbed else self.transforms)

    def _inner_axes(self, name: str) -> int:
        inner = len(self._inner.event_shape)
        event = max(ComposeTransform(self.transforms).domain.event_dim, inner)
        return event if name == "transforms" else event - inner

    def _labels_of(self, name: str, value: object) -> Labels:
        """Axes lose their names in a transform that changes how many there are."""
        kept = all(part.domain.event_dim == part.codomain.event_dim for part in self._parts)
        return super()._labels_of(name, self.transforms if name == "transforms" else value) * kept

    @property
    def _divisible(self) -> bool:
        """A cache knows an array by identity, and a `dim` may count axes from the first."""
        simple = all(not p._cache_size and not hasattr(p, "dim") for p in self._parts)
        return simple and super()._divisible

    @property
    def _is_discrete(self) -> bool:
        return self._inner.support.is_discrete

    @cached_property
    def _monotone(self) -> bool:
        return all(map(is_monotone, self._parts))

    def _expanded(self, shape: Shape) -> dict[str, Distribution]:
        base = self.base_dist if self._absorbed else self._inner
        return {"base_distribution": base.expand(self._base_shape(shape))}

    def _base_shape(self, shape: Shape) -> Shape:
        whole = self._chain.inverse_shape(shape + self._event_shape)
        return whole[: len(whole) - len(self._inner.event_shape)]

    @cached_property
    def _source(self) -> Distribution:
        return self._inner.expand(self._base_shape(self._batch_shape))

    def _forward(self, x: Array) -> Array:
        """The transforms, with their caches left alone."""
        for part in self._uncached:
            x = part(x)
        return x

    def _stations(self, x: Array) -> list[Array]:
        """x, and what each transform in turn makes of it."""
        values = [x]
        for part in self._uncached:
            values.append(part(values[-1]))
        return values

    @cached_property
    def _uncached(self) -> list[Transform]:
        return [part.with_cache(0) for part in self._parts]

    # The support

    def _ranges_in(self, dtype: np.dtype) -> list[Range]:
        low, high = bounds_of(self._inner.support)
        ranges = [(self._array(low, dtype), self._array(high, dtype))]
        for part in self._parts:
            ranges.append(_image(part, *ranges[-1]))
        return ranges

    @cached_property
    def _ranges(self) -> dict[np.dtype, list[Range]]:
        """Bounds on the value before each transform and after the last, in either precision."""
        return {dtype: self._ranges_in(dtype) for dtype in (F32, F64)}

    @cached_property
    def _bounds(self) -> Range:
        return self._ranges[F64][-1]

    def _support_set(self) -> constraints.Constraint:
        if not self._parts:
            return reinterpreted(self._inner.support, self._axes)
        last = self._parts[-1].codomain
        if is_monotone(self._parts[-1]):
            with working_on(self._backend):
                ends = self._ranges[self._precision or F64][-1]
                pairs = zip(ends, bounds_of(last), strict=True)
                if self._is_discrete or any((a != beside(a, b)).any() for a, b in pairs):
                    last = self._interval(*ends)
        return reinterpreted(last, len(self._event_shape) - last.event_dim)

    @cached_property
    def _atoms(self) -> list[Array]:
        return list(map(self._forward, atoms_of(self._inner)))

    @cached_property
    def _rises(self) -> Side:
        if not self._monotone:
            self._lacks("tails", "its transforms are not monotone")
        signs = [part.sign for part in self._parts]
        if all(type(sign) is int for sign in signs):
            return math.prod(signs) > 0
        return math.prod(map(self._array, signs), start=self._zeros + 1) > 0

    @property
    def _peak(self) -> Array | None:
        peak = None if self._inner.event_shape else peak_of(self._inner)
        return None if peak is None else self._forward(self._array(peak) + self._zeros)

    def _facts(self) -> tuple[tuple[str, object], ...]:
        rises = shifts = True
        for part in self._parts:
            if not part._plain:
                return ()
            rises, shifts = rises == (part.sign > 0), shifts and getattr(part, "scale", None) == 1
        return ("_rises", rises), ("_only_shifts", shifts)

    @property
    def _on_integers(self) -> bool:
        whole = [
            isinstance(p, AffineTransform) and p._plain and p.loc % 1 == p.scale % 1 == 0
            for p in self._parts
        ]
        return all(whole) and on_integers(self._inner)

    def _rounds_alike(self, precision: np.dtype) -> bool:
        """Sums and products of doubles do, but a kernel's exp may not be NumPy's to the bit."""
        for part, before in zip(self._parts, self._ranges[F64], strict=False):
            exact = isinstance(part, AffineTransform) and precision is F64
            fixed = all(node.op is CONSTANT for end in before for node in nodes_of(end))
            if not exact and (has_masses(self._inner) or not fixed):
                return False
        return super()._rounds_alike(precision)
