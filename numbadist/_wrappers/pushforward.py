"""A law's image under a chain of transforms: its density, tails and their gradients."""

from __future__ import annotations

import math

import numpy as np

from numbadist._cached import cached_property
from numbadist._core.arraymath import beside, clipped, outside, sum_rightmost
from numbadist._core.calls import Gradient
from numbadist._core.domains import F32, F64
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast, next_float, widened
from numbadist._math.elementary import TINY
from numbadist._wrappers.chain import Chain, is_monotone
from numbadist._wrappers.inner import (
    Side,
    atoms_of,
    has_masses,
    is_atom,
    log_prob_within,
    log_tails,
    points_near,
    quantile,
    tail,
)
from numbadist.transforms import AffineTransform
from numbadist.transforms._base import Pulled
from numbadist.transforms._combined import Link, pull_chain, pull_chain_inverse

_NEGLIGIBLE = math.log(1e-110)


class Pushforward(Chain):
    """What `TransformedDistribution` knows by tracing a value back through its transforms."""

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
        for atom in [np.rint(x)] if whole else atoms_of(self._inner) + points_near(self._inner, x):
            atom = cast(atom, dtype)
            side, x = sign * (widened(y) - widened(self._forward(atom))), widened(x)
            short, past = (widened(next_float(atom, end)) for end in (-np.inf, np.inf))
            x = np.where(side < 0, np.minimum(x, short), np.where(side > 0, np.maximum(x, past), x))
            x = cast(np.where(side == 0, widened(atom), x), dtype)
        return x

    def _points_near(self, x: Array) -> list[Array]:
        return list(map(self._forward, points_near(self._inner, self._traced(x)[0])))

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
            if not is_monotone(part):
                impossible = impossible | (self._per_event(~part.codomain.check(after), y) > 0)
        if self._event_shape or not self._monotone:
            impossible = impossible & (self._per_event(np.isnan(y), y) == 0)
        return np.where(impossible, -np.inf, result)

    def _log_prob(self, y: Array) -> Array:
        steps = [p for p in self._parts if type(p) is AffineTransform and not p._cache_size]
        if (
            len(steps) < len(self._parts)
            or self._event_shape
            or has_masses(self._inner)
            or y.dtype != F64
        ):
            return self._density(y, self._traced(y))
        # Affine steps have an inverse everywhere and a constant Jacobian, so need no other test.
        x, log_jacobian, (low, high) = y, self._array(0.0), self._bounds
        for step in reversed(steps):
            x = x - self._array(step.loc) if self._only_shifts else self._array(step.inv(x))
            log_jacobian = log_jacobian + np.log(abs(self._array(step.scale)))
        if (np.isfinite(low) | np.isfinite(high)).any():
            return log_prob_within(self._inner, x, low, high, y) - log_jacobian
        return self._inner.log_prob(x) - log_jacobian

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

    def _links(self, values: list[Array]) -> list[Link]:
        return list(zip(self._paths, self._parts, values, values[1:], strict=False))

    def _pull(self, values: list[Array], upstream: Array, weights: Array | None) -> Pulled:
        """`Transform._pull` of the whole chain, given the value before and after each part."""
        return pull_chain(self._links(values), upstream, weights)

    def _pull_inverse(
        self, values: list[Array], upstream: Array, weights: Array | None
    ) -> Gradient:
        """`Transform._pull_inverse` of the whole chain, with the gradient in y under "value"."""
        by_y, gradient = pull_chain_inverse(self._links(values), upstream, weights)
        return gradient | {"value": by_y}
