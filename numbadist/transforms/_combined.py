"""Transforms made of other transforms."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Iterable, Sequence

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import aligned, spread_to, sum_rightmost
from numbadist._core.calls import Gradient
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._registry import built_in
from numbadist.constraints import Constraint
from numbadist.transforms._base import Pulled, Transform
from numbadist.transforms._elementwise import reinterpreted

Link = tuple[str, Transform, Array, Array]
"""One transform of a chain: the prefix of its keys, itself, its argument and its result."""


def pull_chain(links: Sequence[Link], upstream: Array, weights: Array | None) -> Pulled:
    """`Transform._pull` of a whole chain."""
    found: Gradient = {}
    for path, part, before, after in reversed(links):
        upstream, own = part._pull(before, after, upstream, weights)
        found = prefixed(path, own) | found
    return upstream, found


def pull_chain_inverse(links: Sequence[Link], upstream: Array, weights: Array | None) -> Pulled:
    """`Transform._pull_inverse` of a whole chain."""
    found: Gradient = {}
    for path, part, before, after in links:
        upstream, own = part._pull_inverse(before, after, upstream, weights)
        found |= prefixed(path, own)
    return upstream, found


class _Combination(Transform):
    _members: list[Transform]

    def _adopt(self, members: Iterable[Transform], cache_size: int) -> list[Transform]:
        """The members hold the caches, since each sees the very arrays that its neighbours made."""
        Transform.__init__(self, cache_size)
        self._members = list(members)
        for member in self._members:
            if not isinstance(member, Transform):
                raise TypeError(f"{self._name} takes transforms, got {type(member).__name__}")
        if cache_size:
            self._members = [member.with_cache(cache_size) for member in self._members]
        return self._members

    @property
    def bijective(self) -> bool:  # type: ignore[override]
        """Whether all the transforms within this one are bijections."""
        return all(member.bijective for member in self._members)

    @property
    def _has_parameters(self) -> bool:
        return any(member._has_parameters for member in self._members)

    def _obstacle(self, inverse: bool = False) -> Transform | None:
        return next(filter(None, (member._obstacle(inverse) for member in self._members)), None)


@built_in
class ComposeTransform(_Combination):
    """Several transforms, applied one after another.

    Parameters
    ----------
    parts : iterable of Transform
        The transforms, in the order in which they are applied.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Examples
    --------
    >>> from numbadist.transforms import AffineTransform, ExpTransform
    >>> float(ComposeTransform([ExpTransform(), AffineTransform(1, 2)])(0.0))
    3.0
    """

    def __init__(self, parts: Iterable[Transform], cache_size: int = 0) -> None:
        self.parts = self._adopt(parts, cache_size)

    def _given(self) -> dict[str, object]:
        return {"parts": self.parts}

    def _event_dims(self) -> tuple[int, int]:
        """The fewest axes of an event of x, and then of y, that hold the events of every part."""
        needed = gained = 0
        for part in self.parts:
            needed = max(needed, part.domain.event_dim - gained)
            gained += part.codomain.event_dim - part.domain.event_dim
        return needed, needed + gained

    @property
    def domain(self) -> Constraint:  # type: ignore[override]
        """The set of arguments, with enough axes in its events for every part."""
        first = self.parts[0].domain if self.parts else constraints.real
        return reinterpreted(first, self._event_dims()[0] - first.event_dim)

    @property
    def codomain(self) -> Constraint:  # type: ignore[override]
        """The set of results, with enough axes in its events for every part."""
        last = self.parts[-1].codomain if self.parts else constraints.real
        return reinterpreted(last, self._event_dims()[1] - last.event_dim)

    @property
    def sign(self) -> Array | int:
        return math.prod(part.sign for part in self.parts)

    def _inverted(self) -> Transform:
        return ComposeTransform([part.inv for part in reversed(self.parts)])

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        for part in self.parts:
            shape = part.forward_shape(shape)
        return tuple(shape)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self.inv.forward_shape(shape)

    def _call(self, x: Array) -> Array:
        for part in self.parts:
            x = part(x)
        return x

    def _links(self, x: Array, y: Array) -> list[Link]:
        values = [x]
        for part in self.parts[:-1]:
            values.append(part(values[-1]))
        paths = [f"parts.{i}" for i in range(len(self.parts))]
        return list(zip(paths, self.parts, values, [*values[1:], y], strict=False))

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        x = spread_to(x, self.inverse_shape(self.forward_shape(x.shape)))
        terms = [part.log_abs_det_jacobian(a, b) for _, part, a, b in self._links(x, y)]
        batch_ndim = x.ndim - self._event_dims()[0]
        totals = [sum_rightmost(term, term.ndim - batch_ndim) for term in terms]
        return functools.reduce(operator.add, totals) if totals else np.zeros_like(x)

    def _pull(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        return pull_chain(self._links(x, y), upstream, weights)

    def _pull_inverse(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        return pull_chain_inverse(self._links(x, y), upstream, weights)

    def _stages(self, path: str) -> list[tuple[str, Transform]]:
        return [s for i, part in enumerate(self.parts) for s in part._stages(f"{path}.parts.{i}")]


identity_transform = ComposeTransform([])


@built_in
class IndependentTransform(_Combination):
    """A transform whose log-Jacobian is summed over more axes, which become part of the event.

    Parameters
    ----------
    base_transform : Transform
        The transform to apply.
    reinterpreted_batch_ndims : int
        The number of last batch axes to sum over.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    def __init__(
        self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0
    ) -> None:
        (self.base_transform,) = self._adopt([base_transform], cache_size)
        self.reinterpreted_batch_ndims = axes = reinterpreted_batch_ndims
        self.domain = constraints.independent(base_transform.domain, axes)
        self.codomain = constraints.independent(base_transform.codomain, axes)

    def _given(self) -> dict[str, object]:
        axes = self.reinterpreted_batch_ndims
        return {"base_transform": self.base_transform, "reinterpreted_batch_ndims": axes}

    @property
    def sign(self) -> Array | int:
        return self.base_transform.sign

    def _inverted(self) -> Transform:
        return IndependentTransform(self.base_transform.inv, self.reinterpreted_batch_ndims)

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return self.base_transform.forward_shape(super().forward_shape(shape))

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self.base_transform.inverse_shape(super().inverse_shape(shape))

    def _call(self, x: Array) -> Array:
        return self.base_transform(x)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        each = self.base_transform.log_abs_det_jacobian(x, y)
        return sum_rightmost(each, self.reinterpreted_batch_ndims)

    def _pull(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        by_x, rest = self.base_transform._pull(x, y, upstream, weights)
        return by_x, prefixed("base_transform", rest)

    def _pull_inverse(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        by_y, rest = self.base_transform._pull_inverse(x, y, upstream, weights)
        return by_y, prefixed("base_transform", rest)

    def _stages(self, path: str) -> list[tuple[str, Transform]]:
        return self.base_transform._stages(f"{path}.base_transform")


class _Piecewise(_Combination):
    """One transform for each piece of an array along the axis `dim`."""

    transforms: list[Transform]
    dim: int
    _lengths: tuple[list[int], list[int]]
    """Of the pieces of x, and of y."""

    def _keep(self, tseq: Iterable[Transform], dim: int, cache_size: int) -> None:
        self.transforms, self.dim = self._adopt(tseq, cache_size), operator.index(dim)
        if not self.transforms:
            raise ValueError(f"{self._name} needs at least one transform")

    def _resized(self, shape: Shape, side: int) -> Shape:
        length = sum(self._lengths[side])
        if not -len(shape) <= self.dim < len(shape) or shape[self.dim] != length:
            raise ValueError(f"{self._name}: axis {self.dim} must have length {length}: {shape}")
        axis = self.dim % len(shape)
        return (*shape[:axis], sum(self._lengths[1 - side]), *shape[axis + 1 :])

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return self._resized(super().forward_shape(shape), 0)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self._resized(super().inverse_shape(shape), 1)

    def _split(self, array: Array, side: int) -> list[Array]:
        """An axis of length 1 is a broadcast one, which every piece shares."""
        if array.shape[self.dim] != sum(self._lengths[side]):
            return [array] * len(self.transforms)
        return np.split(array, list(itertools.accumulate(self._lengths[side][:-1])), self.dim)

    def _join(self, pieces: Sequence[Array], axis: int) -> Array:
        return np.concatenate(pieces, axis)

    def _call(self, x: Array) -> Array:
        pairs = zip(self.transforms, self._split(x, 0), strict=True)
        return self._join([t(piece) for t, piece in pairs], self.dim)

    def _inverse(self, y: Array) -> Array:
        pairs = zip(self.transforms, self._split(y, 1), strict=True)
        return self._join([t.inv(piece) for t, piece in pairs], self.dim)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        triples = zip(self.transforms, self._split(x, 0), self._split(y, 1), strict=True)
        terms = [t.log_abs_det_jacobian(a, b) for t, a, b in triples]
        axis, batch_ndim = self.dim % x.ndim, x.ndim - self.domain.event_dim
        if axis >= batch_ndim:
            return sum(sum_rightmost(term, term.ndim - batch_ndim) for term in terms)  # type: ignore[return-value]
        kept = batch_ndim - isinstance(self, StackTransform)
        return self._join([sum_rightmost(term, term.ndim - kept) for term in terms], axis)

    def _pulled(
        self, method: str, side: int, x: Array, y: Array, upstream: Array, weights: Array | None
    ) -> Pulled:
        shares = (
            [None] * len(self.transforms)
            if weights is None
            else self._split(aligned(weights, x.ndim), 0)
        )
        rows = zip(
            self._split(x, 0), self._split(y, 1), self._split(upstream, side), shares, strict=True
        )
        pieces, found = [], Gradient()
        for i, row in enumerate(rows):
            piece, own = getattr(self.transforms[i], method)(*row)
            pieces.append(piece)
            found |= prefixed(f"tseq.{i}", own)
        return self._join(pieces, self.dim), found

    def _pull(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        return self._pulled("_pull", 1, x, y, upstream, weights)

    def _pull_inverse(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        return self._pulled("_pull_inverse", 0, x, y, upstream, weights)


@built_in
class CatTransform(_Piecewise):
    """Different transforms for consecutive pieces of an array, whose results are concatenated.

    Parameters
    ----------
    tseq : iterable of Transform
        One transform for each piece.
    dim : int, default 0
        The axis along which the array is split.
    lengths : iterable of int, optional
        The length of each piece of the argument. The default is 1 for each.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    def __init__(
        self,
        tseq: Iterable[Transform],
        dim: int = 0,
        lengths: Iterable[int] | None = None,
        cache_size: int = 0,
    ) -> None:
        self._keep(tseq, dim, cache_size)
        self.lengths = [1] * len(self.transforms) if lengths is None else list(map(int, lengths))
        if len(self.lengths) != len(self.transforms):
            raise ValueError(f"{self._name} needs a length for each transform, got {self.lengths}")
        pairs = zip(self.transforms, self.lengths, strict=True)
        self._lengths = self.lengths, [piece_length(t, n, self.dim) for t, n in pairs]
        self.domain = constraints.cat([t.domain for t in self.transforms], dim, self.lengths)
        self.codomain = constraints.cat(
            [t.codomain for t in self.transforms], dim, self._lengths[1]
        )

    @property
    def length(self) -> int:
        """The length that the argument must have along `dim`."""
        return sum(self.lengths)

    def _given(self) -> dict[str, object]:
        return {"tseq": self.transforms, "dim": self.dim, "lengths": self.lengths}


def piece_length(transform: Transform, length: int, dim: int) -> int:
    """The length along `dim` of a piece after a transform, which can change only the last."""
    of_vectors = dim == -1 and transform.domain.event_dim == transform.codomain.event_dim == 1
    return transform.forward_shape((length,))[-1] if of_vectors else length


@built_in
class StackTransform(_Piecewise):
    """A different transform for each slice of an array, whose results are stacked.

    Parameters
    ----------
    tseq : iterable of Transform
        One transform for each slice.
    dim : int, default 0
        The axis along which the slices are taken.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    def __init__(self, tseq: Iterable[Transform], dim: int = 0, cache_size: int = 0) -> None:
        self._keep(tseq, dim, cache_size)
        self._lengths = ([1] * len(self.transforms),) * 2
        self.domain = constraints.stack([t.domain for t in self.transforms], dim)
        self.codomain = constraints.stack([t.codomain for t in self.transforms], dim)

    def _given(self) -> dict[str, object]:
        return {"tseq": self.transforms, "dim": self.dim}

    def _split(self, array: Array, side: int) -> list[Array]:
        return [piece.squeeze(self.dim) for piece in super()._split(array, side)]

    def _join(self, pieces: Sequence[Array], axis: int) -> Array:
        return np.stack(pieces, axis)

    def _through_slices(self, shape: Shape, first: Transform) -> Shape:
        """Every slice changes shape as the first does."""
        rest = list(shape)
        count = rest.pop(self.dim)
        rest = list(first.forward_shape(rest))
        rest.insert(self.dim % (len(rest) + 1), count)
        return tuple(rest)

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return self._through_slices(super().forward_shape(shape), self.transforms[0])

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self._through_slices(super().inverse_shape(shape), self.transforms[0].inv)
