"""A law's image under a chain of transforms: its shapes, support, density and tails."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import beside, clipped, outside, sum_rightmost, working_on
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, F64
from numbadist._core.labels import Labels
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, next_float, widened
from numbadist._math.elementary import TINY
from numbadist._tracing.arrays import nodes_of
from numbadist._tracing.graph import CONSTANT
from numbadist._wrappers.inner import (
    Side,
    atoms_of,
    bounds_of,
    has_masses,
    is_atom,
    log_prob_within,
    log_tails,
    on_integers,
    peak_of,
    quantile,
    tail,
)
from numbadist._wrappers.log_space import image_under
from numbadist._wrappers.univariate import UnivariateWrapper
from numbadist.transforms import AffineTransform, ComposeTransform, Transform
from numbadist.transforms._base import Pulled
from numbadist.transforms._elementwise import reinterpreted

Range = tuple[Array, Array]
_NEGLIGIBLE = math.log(1e-110)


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
    if ((low <= least) & (high >= most)).all() and low.ndim == high.ndim == 0:
        return floor, ceiling
    rises, plain = beside(low, part.sign) > 0, part.with_cache(0)
    a, b = (
        plain(end.reshape((1,) * (part.event_dim - end.ndim) + end.shape)) for end in (low, high)
    )
    a = np.where(low <= least, np.where(rises, floor, ceiling), a)
    b = np.where(high >= most, np.where(rises, ceiling, floor), b)
    return np.minimum(a, b), np.maximum(a, b)


class Pushforward(UnivariateWrapper):
    """What `TransformedDistribution` knows by tracing a value back through its transforms."""

    _LAWS, _PASSES_SIDES_ON = ("base_distribution",), True
    _paths: list[str]
    _parts: list[Transform]
    """The simplest transforms that take `_inner` to this law."""
    _absorbed: tuple[Transform, ...] = ()
    """Any that come before those, and that `_inner` has taken in."""
    _only_shifts = False
    """It spares a kernel a division."""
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
        stages = [s for i, t in enumerate(self.transforms) for s in t._stages(f"transforms.{i}")]
        self._paths, self._parts = [path for path, _ in stages], [part for _, part in stages]
        if stages and (image := image_under(self._parts[0], base)):
            self._absorbed, self._paths, self._parts = (
                (self._parts[0],),
                self._paths[1:],
                self._parts[1:],
            )
            base = self._inner = image
            self._members = [image]
        if base._kind is complex:
            raise ValueError(f"{self._owner}: base_distribution must be real, got {base}")
        if (
            not self._plain
            and has_masses(base)
            and not all(_is_monotone(p) and not p.event_dim for p in self._parts)
        ):
            raise ValueError(
                f"{self._owner}: a law with point masses takes monotone transforms only"
            )
        if self._plain and not base.event_shape:
            self._axes = 0
            return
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
        return all(map(_is_monotone, self._parts))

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
        if _is_monotone(self._parts[-1]):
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
        if not all(part._plain for part in self._parts):
            return ()
        rises = math.prod([part.sign for part in self._parts]) > 0
        shifts = all(getattr(part, "scale", None) == 1 for part in self._parts)
        return ("_rises", rises), ("_only_shifts", shifts)

    @property
    def _on_integers(self) -> bool:
        whole = [
            isinstance(p, AffineTransform) and p._plain and p.loc % 1 == p.scale % 1 == 0
            for p in self._parts
        ]
        return all(whole) and on_integers(self._inner)

    def _rounds_alike(self, precision: np.dtype) -> bool:
        """Sums and products of doubles do. NumPy's exp and a kernel's may differ in the last bit."""
        for part, before in zip(self._parts, self._ranges[F64], strict=False):
            exact = isinstance(part, AffineTransform) and precision is F64
            fixed = all(node.op is CONSTANT for end in before for node in nodes_of(end))
            if not exact and (has_masses(self._inner) or not fixed):
                return False
        return super()._rounds_alike(precision)

    @cached_property
    def _outruns_floats(self) -> Array | None:
        """Where the base has mass below the least float, which the transforms spread out."""
        base, affine = self._inner, all(isinstance(part, AffineTransform) for part in self._parts)
        if affine or self._event_shape or not self._monotone or has_masses(base):
            return None
        if not (self._ranges[F64][0][0] == 0).any():
            return None
        edge, end = (self._forward(self._zeros + x) for x in (TINY, 0.0))
        # The density of log X at the edge stands in for the mass that lies beyond it.
        matters = base.log_prob(self._zeros + TINY) + math.log(TINY) > _NEGLIGIBLE
        lost = matters & (abs(edge - end) > 1e-290) & (abs(edge) < 1e300)
        return lost if lost.any() else None

    def _resolved(self, x: Array, inside: Array | bool = True) -> Array:
        """The base's value, or NaN where it has underflowed and its image would not have."""
        if self._outruns_floats is None:
            return x
        return np.where(self._outruns_floats & (abs(widened(x)) < TINY) & inside, np.nan, x)

    # Densities and tails

    def _traced(self, y: Array) -> list[Array]:
        """The value before each transform and after the last, each kept within its range.

        Rounding would otherwise take a draw at the edge of the support to just outside it.
        """
        y = cast(y, F32 if y.dtype == F32 and self._precision is not F64 else F64)
        values, given, ranges = [], y, self._ranges[y.dtype]
        for part, (low, high) in zip([*self._parts[::-1], None], ranges[::-1], strict=True):
            if (np.isfinite(low) | np.isfinite(high)).any() and outside(y, low, high).any():
                y = clipped(y, low, high)
            values.append(y)
            y = y if part is None else part.inv(y)
        if has_masses(self._inner):
            values[-1] = self._snapped(y, given)
        if self._outruns_floats is not None:
            (low, high), y = ranges[-1], widened(given)
            values[-1] = self._resolved(values[-1], (widened(low) < y) & (y < widened(high)))
        return values[::-1]

    def _snapped(self, x: Array, y: Array) -> Array:
        """x on the same side of each point mass as y is of its image, or on it if y is."""
        sign, dtype = math.prod(beside(x, part.sign) for part in self._parts), x.dtype
        whole = self._inner._kind is int
        for atom in [np.rint(x)] if whole else atoms_of(self._inner):
            atom = cast(atom, dtype)
            side, x = sign * (widened(y) - widened(self._forward(atom))), widened(x)
            short, past = (widened(next_float(atom, end)) for end in (-np.inf, np.inf))
            x = np.where(side < 0, np.minimum(x, short), np.where(side > 0, np.maximum(x, past), x))
            x = cast(np.where(side == 0, widened(atom), x), dtype)
        return x

    def _per_event(self, array: Array, y: Array) -> Array:
        return sum_rightmost(array, array.ndim - (y.ndim - len(self._event_shape)))

    def _density(self, y: Array, values: list[Array]) -> Array:
        result = base = sum_rightmost(self._inner.log_prob(values[0]), self._axes)
        masses = is_atom(self._inner, values[0])
        low, high = self._ranges[values[-1].dtype][-1]
        impossible = base == -np.inf
        if (np.isfinite(low) | np.isfinite(high)).any():
            impossible = impossible | (self._per_event(outside(y, low, high), y) > 0)
        for part, before, after in zip(self._parts, values, values[1:], strict=False):
            if masses is not True:
                jacobian = part.log_abs_det_jacobian(before, after)
                jacobian = jacobian if masses is False else np.where(masses, 0, jacobian)
                result = result - self._per_event(jacobian, y)
            if not _is_monotone(part):
                impossible = impossible | (self._per_event(~part.codomain.check(after), y) > 0)
        if self._event_shape or not self._monotone:
            impossible = impossible & (self._per_event(np.isnan(y), y) == 0)
        return np.where(impossible, -np.inf, result)

    def _log_prob(self, y: Array) -> Array:
        affine = all(type(part) is AffineTransform and not part._cache_size for part in self._parts)
        if not affine or self._event_shape or has_masses(self._inner) or y.dtype != F64:
            return self._density(y, self._traced(y))
        # These have an inverse everywhere and a constant Jacobian, so nothing else need be tested.
        x, (low, high) = y, self._bounds
        for part in reversed(self._parts):
            x = x - self._array(part.loc) if self._only_shifts else part.inv(x)  # type: ignore[attr-defined]
        x, bounded = self._array(x), (np.isfinite(low) | np.isfinite(high)).any()
        inner = (
            log_prob_within(self._inner, x, low, high, y) if bounded else self._inner.log_prob(x)
        )
        return inner - sum(np.log(abs(self._array(part.scale))) for part in self._parts)  # type: ignore[attr-defined]

    def _tail_point(self, y: Array) -> tuple[list[Array], Array]:
        """The traced values, and the base's point whose tails are those of y."""
        rises, values = self._rises, self._traced(y)
        y, low, high = map(widened, (y, *self._ranges[values[-1].dtype][-1]))
        short = (y < low) | (y == -np.inf) if has_masses(self._inner) else y <= low
        x = np.where(rises, values[0], self._before(values[0]))
        end = beside(x, np.where(rises, np.inf, -np.inf))
        return values, np.where(y >= high, end, np.where(short, -end, x))

    def _tail(self, y: Array, upper: Side, logged: bool) -> Array:
        return tail(self._inner, self._tail_point(y)[1], self._rises == upper, logged)

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        below, above = log_tails(self._inner, self._tail_point(y)[1])
        return np.where(self._rises, below, above), np.where(self._rises, above, below)

    def _quantile(self, level: Array, upper: Side) -> Array:
        rises, base = self._rises, self._inner
        if has_masses(base):
            # Reversal turns "the least point at which" into "the greatest", so ties must tip over.
            tipped = np.nextafter(level, beside(level, np.where(upper, np.inf, -np.inf)))
            level = np.where((level <= 0) | (level >= 1) | rises, level, tipped)
        x = self._resolved(quantile(base, level, rises == upper), (level > 0) & (level < 1))
        ranges = self._ranges[F64]
        (least, most), (low, high) = ranges[0], ranges[-1]
        y = np.minimum(np.maximum(self._forward(x), low), high)
        y = np.where(x == least, np.where(rises, low, high), y)
        return np.where(x == most, np.where(rises, high, low), y)

    # The chain rule

    def _links(self, values: list[Array]) -> list[tuple[str, Transform, Array, Array]]:
        return list(zip(self._paths, self._parts, values, values[1:], strict=False))

    def _pull(self, values: list[Array], upstream: Array, weights: Array | None) -> Pulled:
        """`Transform._pull` of the whole chain, given the value before and after each part."""
        gradient: Gradient = {}
        for path, part, before, after in reversed(self._links(values)):
            upstream, own = part._pull(before, after, upstream, weights)
            gradient = prefixed(path, own) | gradient
        return upstream, gradient

    def _pull_inverse(
        self, values: list[Array], upstream: Array, weights: Array | None
    ) -> Gradient:
        """`Transform._pull_inverse` of the whole chain, with the gradient in y under "value"."""
        gradient: Gradient = {}
        for path, part, before, after in self._links(values):
            upstream, own = part._pull_inverse(before, after, upstream, weights)
            gradient |= prefixed(path, own)
        return gradient | {"value": upstream}
