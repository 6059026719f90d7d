"""Transforms of whole vectors and matrices."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import beside, home, through_cholesky
from numbadist._core.arrays import ShapeLike, as_shape
from numbadist._core.domains import F64, I64
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, widened
from numbadist._engine.cpu.backend import CPU
from numbadist._registry import built_in
from numbadist.transforms._base import Transform
from numbadist.transforms._elementwise import log_sech_squared, sigmoid, softplus


def _zeros(model: Array, shape: Shape) -> Array:
    zeros = home(model).empty(shape, model.dtype)
    zeros.fill(0)
    return zeros


def _padded(array: Array, value: float, *, in_front: bool) -> Array:
    column = _zeros(array, (*array.shape[:-1], 1)) + value
    return np.concatenate([column, array] if in_front else [array, column], axis=-1)


def _sums_after(array: Array) -> Array:
    """The sum of the entries after each but the last. Unlike 1 - cumsum, it does not cancel."""
    return np.cumsum(array[..., :0:-1], axis=-1)[..., ::-1]


def _sums_before(array: Array) -> Array:
    """The sum of the entries before each, and then of all."""
    return _padded(np.cumsum(array, axis=-1), 0, in_front=True)


def _not_zero(array: Array) -> Array:
    """A share that has underflowed is taken as the least that has not."""
    return np.where((wide := widened(array)) == 0, np.finfo(array.dtype).tiny, wide)


@built_in
class ReshapeTransform(Transform):
    """A change in the shape of the last axes, which keeps the values.

    Parameters
    ----------
    in_shape : tuple of int
        The shape of the last axes of the argument.
    out_shape : tuple of int
        Their shape in the result. It must have the same size.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    bijective = True

    def __init__(self, in_shape: ShapeLike, out_shape: ShapeLike, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.in_shape = as_shape(in_shape, "ReshapeTransform: in_shape")
        self.out_shape = as_shape(out_shape, "ReshapeTransform: out_shape")
        if math.prod(self.in_shape) != math.prod(self.out_shape):
            raise ValueError(f"ReshapeTransform: {in_shape} and {out_shape} differ in size")
        self.domain = constraints.independent(constraints.real, len(self.in_shape))
        self.codomain = constraints.independent(constraints.real, len(self.out_shape))

    def _given(self) -> dict[str, object]:
        return {"in_shape": self.in_shape, "out_shape": self.out_shape}

    def _batch(self, shape: Sequence[int], event: Shape) -> Shape:
        cut = len(shape) - len(event)
        if cut < 0 or tuple(shape[cut:]) != event:
            raise ValueError(f"{self._name}: shape {tuple(shape)} does not end in {event}")
        return tuple(shape[:cut])

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return self._batch(shape, self.in_shape) + self.out_shape

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self._batch(shape, self.out_shape) + self.in_shape

    def _call(self, x: Array) -> Array:
        return x.reshape(self.forward_shape(x.shape))

    def _inverse(self, y: Array) -> Array:
        return y.reshape(self.inverse_shape(y.shape))

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        return _zeros(x, self._batch(x.shape, self.in_shape))

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return self._inverse(upstream)

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return self._call(upstream)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return np.zeros_like(x)


@built_in
class SoftmaxTransform(Transform):
    r"""The softmax along the last axis, $y_i = e^{x_i} / \sum_j e^{x_j}$.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Notes
    -----
    It is not a bijection, so a distribution that it transforms has draws but no density. `inv`
    gives $\log y$. `StickBreakingTransform` is a bijection to the same set.
    """

    domain, codomain = constraints.real_vector, constraints.simplex

    def _call(self, x: Array) -> Array:
        weights = np.exp(widened(x - x.max(-1, keepdims=True)))
        return weights / cast(weights.sum(-1, keepdims=True, dtype=F64), x.dtype)

    def _inverse(self, y: Array) -> Array:
        return np.log(widened(y))

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        # Measured from the largest share's upstream, a share near 1 loses no digits.
        lead = upstream - np.take_along_axis(upstream, y.argmax(-1)[..., None], -1)
        return y * (lead - (y * lead).sum(-1, keepdims=True))

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return upstream / _not_zero(y)


@built_in
class StickBreakingTransform(Transform):
    r"""A bijection from $n$ real numbers to $n + 1$ positive proportions that sum to 1.

    For $i = 1, \ldots, n$, proportion $i$ takes the fraction
    $\operatorname{sigmoid}(x_i - \log(n + 1 - i))$ of what remains, and the last takes the rest. So
    zeros give equal proportions.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Examples
    --------
    >>> StickBreakingTransform()([0.0, 0.0, 0.0]).round(12)
    array([0.25, 0.25, 0.25, 0.25])
    """

    domain, codomain, bijective = constraints.real_vector, constraints.simplex, True

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        *batch, length = super().forward_shape(shape)
        return (*batch, length + 1)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        *batch, length = super().inverse_shape(shape)
        if not length:
            raise ValueError(f"{self._name}: a simplex needs an entry, got shape {tuple(shape)}")
        return (*batch, length - 1)

    @staticmethod
    def _later(x: Array) -> Array:
        """How many shares follow each break."""
        return beside(x, np.arange(x.shape[-1], 0, -1))

    def _logits(self, x: Array) -> Array:
        return x - np.log(self._later(x))

    def _call(self, x: Array) -> Array:
        logits = self._logits(cast(x, F64))  # so that many float32 shares still sum to 1
        left = _padded(np.cumprod(sigmoid(-logits), axis=-1), 1, in_front=True)
        return cast(_padded(sigmoid(logits), 1, in_front=False) * left, x.dtype)

    def _inverse(self, y: Array) -> Array:
        y = _not_zero(y)
        return np.log(y[..., :-1]) - np.log(_sums_after(y) / self._later(y[..., :-1]))

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        logits = self._logits(x)
        return -(softplus(-logits) + self._later(x) * softplus(logits)).sum(-1)

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        logits, terms = self._logits(x), upstream * y
        return terms[..., :-1] * sigmoid(-logits) - sigmoid(logits) * _sums_after(terms)

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        y = _not_zero(y)
        return _padded(upstream, 0, in_front=False) / y - _sums_before(upstream / _sums_after(y))

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        logits = self._logits(x)
        return sigmoid(-logits) - self._later(x) * sigmoid(logits)


def _square_side(owner: str, shape: Shape) -> int:
    if shape[-2] != shape[-1]:
        raise ValueError(f"{owner} needs square matrices, got shape {shape}")
    return shape[-1]


@built_in
class CorrCholeskyTransform(Transform):
    r"""A bijection from $n(n - 1)/2$ real numbers to the Cholesky factor of a correlation matrix.

    The numbers fill the part of an $n \times n$ matrix below its diagonal, row by row. Each row has
    length 1: an entry is $\tanh x$ times the length that remains, and the diagonal takes the rest.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    domain, codomain, bijective = constraints.real_vector, constraints.corr_cholesky, True

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        *batch, length = super().forward_shape(shape)
        side = (1 + math.isqrt(1 + 8 * length)) // 2
        if side * (side - 1) != 2 * length:
            raise ValueError(f"{self._name}: {length} numbers do not fill a lower triangle")
        return (*batch, side, side)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        side = _square_side(self._name, super().inverse_shape(shape))
        return (*shape[:-2], side * (side - 1) // 2)

    def _places(self, x: Array) -> tuple[Array, Array]:
        rows, columns = np.tril_indices(self.forward_shape(x.shape)[-1], -1)
        return beside(x, rows, I64), beside(x, columns, I64)

    def _matrix(self, x: Array) -> Array:
        matrix = _zeros(x, self.forward_shape(x.shape))
        matrix[(..., *self._places(x))] = x
        return matrix

    def _vector(self, matrix: Array) -> Array:
        rows, columns = np.tril_indices(matrix.shape[-2], -1)
        return matrix[..., beside(matrix, rows, I64), beside(matrix, columns, I64)]

    def _lengths_left(self, x: Array) -> Array:
        """What is left of each row's length before each entry. It is never 0."""
        logs = _sums_before(self._matrix(0.5 * log_sech_squared(x))[..., :-1])
        return np.maximum(np.exp(logs), np.finfo(x.dtype).tiny)

    def _powers(self, x: Array) -> Array:
        """The power of each sech x in the Jacobian."""
        rows, columns = self._places(x)
        return (rows - columns + 1).astype(x.dtype)

    def _call(self, x: Array) -> Array:
        fractions = self._matrix(np.tanh(x))
        return (fractions + beside(x, np.eye(fractions.shape[-1]))) * self._lengths_left(x)

    def _inverse(self, y: Array) -> Array:
        rest = np.sqrt(_not_zero(self._vector(_sums_after(cast(y, F64) ** 2))))
        return cast(np.arcsinh(self._vector(widened(y)) / rest), y.dtype)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        return 0.5 * (self._powers(x) * log_sech_squared(x)).sum(-1)

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        own = self._vector(upstream * self._lengths_left(x)) * np.exp(log_sech_squared(x))
        return own - np.tanh(x) * self._vector(_sums_after(upstream * y))

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        entries, rest = self._vector(y), self._vector(_sums_after(y * y))
        own = upstream / np.sqrt(entries * entries + rest)
        return self._matrix(own) - y * _sums_before(self._matrix(own * entries / rest)[..., :-1])

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return -self._powers(x) * np.tanh(x)


@built_in
class LowerCholeskyTransform(Transform):
    """A map from square matrices to lower-triangular ones with a positive diagonal.

    It keeps the entries below the diagonal, exponentiates the diagonal, and ignores the rest.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Notes
    -----
    It is not a bijection, so a distribution that it transforms has draws but no density.
    """

    domain: constraints.Constraint = constraints.independent(constraints.real, 2)
    codomain: constraints.Constraint = constraints.lower_cholesky

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        _square_side(self._name, super().forward_shape(shape))
        return tuple(shape)

    inverse_shape = forward_shape

    @staticmethod
    def _with_diagonal(matrix: Array, function: Callable[[Array], Array]) -> Array:
        on_diagonal = beside(matrix, np.eye(matrix.shape[-1]), bool)
        diagonal = function(matrix.diagonal(0, -2, -1))
        return np.where(on_diagonal, diagonal[..., None], np.tril(matrix))

    def _call(self, x: Array) -> Array:
        return self._with_diagonal(widened(x), np.exp)

    def _inverse(self, y: Array) -> Array:
        return self._with_diagonal(widened(y), np.log)

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return self._with_diagonal(upstream, lambda own: own * y.diagonal(0, -2, -1))

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return self._with_diagonal(upstream, lambda own: own / y.diagonal(0, -2, -1))


@built_in
class PositiveDefiniteTransform(LowerCholeskyTransform):
    """A map from square matrices to positive definite ones.

    It gives $L L^T$, where $L$ is the result of `LowerCholeskyTransform`.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Notes
    -----
    It is not a bijection, so a distribution that it transforms has draws but no density.
    """

    codomain = constraints.positive_definite

    def _call(self, x: Array) -> Array:
        factor = super()._call(x)
        return factor @ factor.swapaxes(-2, -1)

    def _inverse(self, y: Array) -> Array:
        factor = np.linalg.cholesky(y := widened(y))
        # CuPy does not raise as NumPy does: it leaves such a matrix half factored.
        if home(y) is not CPU:
            mirrored = np.tril(y) + np.tril(y, -1).swapaxes(-2, -1)
            known = ~np.isnan(mirrored).any((-2, -1))
            if (known & ~constraints.positive_definite.check(mirrored)).any():
                raise np.linalg.LinAlgError("Matrix is not positive definite")
        return super()._inverse(factor)

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        factor = super()._call(x)
        return super()._vjp(x, factor, (upstream + upstream.swapaxes(-2, -1)) @ factor)

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        factor = super()._call(x)
        by_factor = super()._inverse_vjp(x, factor, upstream)
        return through_cholesky(factor, by_factor, np.linalg.inv(factor))
