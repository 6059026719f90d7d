"""Transforms to correlation matrices and to unit vectors."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import beside, through_cholesky
from numbadist._core.domains import F64
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast, widened
from numbadist._registry import built_in
from numbadist.transforms._base import Transform
from numbadist.transforms._structured import (
    CorrCholeskyTransform,
    LowerCholeskyTransform,
    PositiveDefiniteTransform,
)


@built_in
class _CorrMatrixTransform(CorrCholeskyTransform):
    """y = L·Lᵀ, where L is `CorrCholeskyTransform` of x.

    The Jacobian is that of the entries below the diagonal, which is what `LKJ` has a density of.
    """

    codomain = constraints.corr_matrix  # type: ignore[assignment]

    def _powers(self, x: Array) -> Array:
        """Squaring L adds (n - 1 - i)·log Lᵢᵢ, and Lᵢᵢ is the product of its row's sech x."""
        return (self.forward_shape(x.shape)[-1] - self._places(x)[1]).astype(x.dtype)

    @staticmethod
    def _with_diagonal(matrix: Array, entry: int) -> Array:
        return np.where(beside(matrix, np.eye(matrix.shape[-1]), bool), entry, matrix)

    def _call(self, x: Array) -> Array:
        factor = super()._call(cast(x, F64))
        lower = np.tril(factor @ factor.swapaxes(-2, -1))
        return cast(self._with_diagonal(lower + lower.swapaxes(-2, -1), 1), x.dtype)

    def _inverse(self, y: Array) -> Array:
        wide = cast(y, F64)
        logs = PositiveDefiniteTransform()._inverse(0.5 * (wide + wide.swapaxes(-2, -1)))
        return cast(super()._inverse(LowerCholeskyTransform()._call(logs)), y.dtype)

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        factor, both = super()._call(x), upstream + upstream.swapaxes(-2, -1)
        return super()._vjp(x, factor, self._with_diagonal(both, 0) @ factor)

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        factor = super()._call(x)
        by_factor = super()._inverse_vjp(x, factor, upstream)
        return through_cholesky(factor, by_factor, np.linalg.inv(factor))


@built_in
class _SphereTransform(Transform):
    """y = x/|x| along the last axis, or NaN for x = 0. It is not a bijection, and `inv` is y."""

    domain, codomain = constraints.real_vector, constraints.sphere

    def _call(self, x: Array) -> Array:
        wide = cast(x, F64)
        wide = wide / abs(wide).max(-1, keepdims=True)  # so that no square overflows
        return cast(wide / np.sqrt((wide * wide).sum(-1, keepdims=True)), x.dtype)

    def _inverse(self, y: Array) -> Array:
        return y.copy()

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        length = (widened(x) * y).sum(-1, keepdims=True)
        return (upstream - y * (upstream * y).sum(-1, keepdims=True)) / length

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return upstream
