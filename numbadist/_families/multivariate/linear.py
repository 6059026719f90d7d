"""Stacks of matrices. One that is not valid gives NaN or is flagged, and never stops the others."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64, POSITIVE
from numbadist._core.events.kernel import LONGEST_SCAN, Kernel, Row, Scan
from numbadist._engine.backend import Array
from numbadist._engine.devices import backend_of
from numbadist._families.multivariate.elementwise import scaled_sum
from numbadist._math.elementary import HUGE, log, minimum
from numbadist._math.primitives import NAN, bits_of_float, muladd, sqrt, where
from numbadist._math.rounding import ASYMMETRY, single_rounding

# Up to this many entries, a loop beats a call to BLAS for each matrix.
_SMALL_MATRIX = 25
_SMALL_FACTOR = 16  # likewise for LAPACK, up to this order
_SMALL_PRODUCT = 6  # and for a product of triangles
_LEAST = POSITIVE.low
_UNSHARED_PRODUCTS, _SHORTEST_BLOCK = 2**18, 16


def diagonal(matrix: Array) -> Array:
    return matrix.diagonal(0, -2, -1)


def flat(matrix: Array) -> Array:
    """Each matrix as a row."""
    return matrix.reshape(*matrix.shape[:-2], matrix.shape[-2] * matrix.shape[-1])


def _as_matrices(entries: Array, columns: int) -> Array:
    return entries.reshape(*entries.shape[:-1], entries.shape[-1] // columns, columns)


def transposed(matrix: Array) -> Array:
    return matrix.swapaxes(-2, -1)


def symmetrized(matrix: Array) -> Array:
    return 0.5 * matrix + 0.5 * transposed(matrix)


def gram(matrix: Array) -> Array:
    """M·Mᵀ, symmetric to the last bit."""
    return symmetrized(matrix @ transposed(matrix))


def _identity_like(matrix: Array) -> Array:
    return backend_of(matrix).put(np.eye(matrix.shape[-1]))


@scalar
def _at(size: int, row: int, column: int) -> np.uint64:
    """An unsigned index, which Numba need not test for a count from the end."""
    return np.uint64(row * size + column)


@scalar
def _are_mirrored(size: int, entry: float, mirror: float, first: float, second: float) -> bool:
    """The tolerance scales with the `first` and `second` diagonal entries that they share."""
    allowed = ASYMMETRY + single_rounding(size, bits_of_float(entry) | bits_of_float(mirror))
    return abs(entry - mirror) <= allowed * sqrt(abs(first)) * sqrt(abs(second))


@Kernel
def _mirrored(size: int, entry: float, mirror: float, first: float, second: float) -> float:
    return 1.0 * _are_mirrored(size, entry, mirror, first, second)


def symmetric_entries(matrix: Array) -> Array:
    size, ends = matrix.shape[-1], diagonal(matrix)
    return _mirrored(size, matrix, transposed(matrix), ends[..., None], ends[..., None, :]) == 1.0


def _factor_each(stack: Array) -> Array:
    """NumPy refuses a whole stack for one bad matrix, so halve it until that one is alone."""
    try:
        return np.linalg.cholesky(stack)
    except np.linalg.LinAlgError:
        if (half := len(stack) // 2) == 0:
            return stack * np.nan
        return np.concatenate([_factor_each(stack[:half]), _factor_each(stack[half:])])


def cholesky(matrix: Array) -> Array:
    """The lower factor of the symmetric part, or NaN where that is not positive definite."""
    return _by_lapack(symmetrized(matrix))


def _by_lapack(matrix: Array) -> Array:
    if not matrix.size:
        return matrix
    factor = _factor_each(matrix.reshape(-1, *matrix.shape[-2:])).reshape(matrix.shape)
    if isinstance(factor, np.ndarray):
        return factor
    # CuPy does not raise, and leaves a failed factor half done.
    error = abs((factor * factor).sum(axis=-1) / diagonal(matrix) - 1.0)
    done = ((error < 1e-9) & (diagonal(factor) > 0)).all(axis=-1)
    return np.where(done[..., None, None], factor, np.nan)


@scalar
def _symmetric_entry(size: int, matrix: Row, i: int, j: int) -> float:
    """The mean of an entry and its mirror image, or NaN if they differ by more than rounding."""
    entry, mirror = matrix[_at(size, i, j)], matrix[_at(size, j, i)]
    mean = 0.5 * entry + 0.5 * mirror
    if entry - mirror != 0.0:
        ends = matrix[_at(size, i, i)], matrix[_at(size, j, j)]
        mean = where(_are_mirrored(size, entry, mirror, ends[0], ends[1]), mean, NAN)
    return mean


@Kernel
def _symmetric_part(size: int, matrix: Row, out: Row) -> float:
    for i in range(size):
        for j in range(i + 1):
            out[_at(size, i, j)] = out[_at(size, j, i)] = _symmetric_entry(size, matrix, i, j)
    return 0.0


@Kernel
def factor_if_symmetric(size: int, matrix: Row, out: Row) -> float:
    """The result is the factor's log determinant, which is finite only for a sound matrix."""
    log_scale = 0.0
    for i in range(size):
        for j in range(i + 1):
            rest = _symmetric_entry(size, matrix, i, j)
            for k in range(j):
                rest = muladd(-out[_at(size, i, k)], out[_at(size, j, k)], rest)
            out[_at(size, j, i)] = 0.0
            out[_at(size, i, j)] = sqrt(rest) if i == j else rest / out[_at(size, j, j)]
        log_scale += log(out[_at(size, i, i)])
    return log_scale


@Kernel
def invert_if_lower(size: int, lower: Row, out: Row) -> float:
    """The result is the log determinant, or NaN unless this is a factor with a finite inverse."""
    log_scale, sound = 0.0, True
    for j in range(size - 1, -1, -1):  # a column's entries do not wait for one another
        pivot = lower[_at(size, j, j)]
        log_scale, sound = log_scale + log(pivot), sound & (pivot >= _LEAST)
        for i in range(j):
            out[_at(size, i, j)] = 0.0
            sound &= lower[_at(size, i, j)] == 0.0
        for i in range(j, size, 4):  # four sums at a time, of which the last may repeat
            rows = i, minimum(i + 1, size - 1), minimum(i + 2, size - 1), minimum(i + 3, size - 1)
            rests = 1.0 * (i == j), 0.0, 0.0, 0.0
            for k in range(j + 1, rows[3] + 1):
                entry = -lower[_at(size, k, j)]
                rests = (
                    muladd(out[_at(size, rows[0], k)], entry, rests[0]),
                    muladd(out[_at(size, rows[1], k)], entry, rests[1]),
                    muladd(out[_at(size, rows[2], k)], entry, rests[2]),
                    muladd(out[_at(size, rows[3], k)], entry, rests[3]),
                )
            for n in range(minimum(4, size - i)):
                out[_at(size, i + n, j)] = entry = rests[n] / pivot
                sound &= abs(entry) <= HUGE
    return where(sound, log_scale, NAN)


def by_loops(kernel: Kernel, matrix: Array) -> tuple[Array, Array]:
    """The matrices that one of those kernels writes, and its results."""
    out = backend_of(matrix).empty(matrix.shape, F64)
    return out, kernel(matrix.shape[-1], flat(matrix), flat(out))


def symmetric_cholesky(matrix: Array) -> Array:
    """The lower factor. Its diagonal is positive only for a symmetric, positive definite matrix."""
    if matrix.shape[-1] <= _SMALL_FACTOR:
        return by_loops(factor_if_symmetric, matrix)[0]
    return _by_lapack(by_loops(_symmetric_part, matrix)[0])


def is_definite(symmetric: Array) -> Array:
    """Whether each of a stack of matrices, known to be symmetric, has a Cholesky factor."""
    by_lapack = symmetric.shape[-1] > _SMALL_FACTOR and isinstance(symmetric, np.ndarray)
    factor = _factor_each(symmetric) if by_lapack else symmetric_cholesky(symmetric)
    return (diagonal(factor) > 0).all(axis=-1)  # type: ignore[return-value]


def lower_inverse(lower: Array) -> Array:
    """LU finds no pivot to swap in an upper triangle, so this is plain back substitution."""
    if not lower.size:
        return lower.copy()
    usable: Any = np.isfinite(lower).all(axis=(-2, -1)) & (diagonal(lower) > 0).all(axis=-1)
    usable = usable[..., None, None]
    upper = transposed(np.where(usable, np.tril(lower), _identity_like(lower)))
    return np.where(usable, transposed(np.linalg.inv(upper)), np.nan).copy(order="C")


@Kernel
def multiply_lowers(size: int, left: Row, right: Row, out: Row) -> float:
    for i in range(size):
        for j in range(size):
            entry = 0.0
            for k in range(j, i + 1):
                entry = muladd(left[_at(size, i, k)], right[_at(size, k, j)], entry)
            out[_at(size, i, j)] = entry
    return 0.0


def lower_product(left: Array, right: Array) -> Array:
    """The product of two lower triangular matrices."""
    if (size := left.shape[-1]) > _SMALL_PRODUCT:
        return left @ right
    return _as_matrices(multiply_lowers.rows(size * size, size, flat(left), flat(right)), size)


@Kernel
def square_lower(size: int, lower: Row, out: Row) -> float:
    for i in range(size):
        for j in range(i + 1):
            entry = 0.0
            for k in range(j + 1):
                entry = muladd(lower[_at(size, i, k)], lower[_at(size, j, k)], entry)
            out[_at(size, i, j)] = out[_at(size, j, i)] = entry
    return 0.0


@Kernel
def _mirror(size: int, matrix: Row) -> float:
    for i in range(size):
        for j in range(i):
            matrix[_at(size, j, i)] = matrix[_at(size, i, j)]
    return 0.0


def lower_gram(lower: Array) -> Array:
    """`gram` of a lower triangular matrix for each event."""
    if (size := lower.shape[-1]) <= _SMALL_FACTOR:
        return by_loops(square_lower, lower)[0]
    square = lower @ transposed(lower)
    _mirror(size, flat(square))
    return square


@Scan
def multiply_both_sides(n: int, p: int, left: Row, middle: Row, right: Row, out: Row) -> float:
    """left·middle·rightᵀ, for an n by p matrix between two lower triangles."""
    for i in range(n):
        for j in range(p):
            entry = 0.0
            for k in range(j + 1):
                entry = muladd(middle[_at(p, i, k)], right[_at(p, j, k)], entry)
            out[_at(p, i, j)] = entry
    for i in range(n - 1, -1, -1):  # a row needs only those above it
        for j in range(p):
            entry = 0.0
            for k in range(i + 1):
                entry = muladd(left[_at(n, i, k)], out[_at(p, k, j)], entry)
            out[_at(p, i, j)] = entry
    return 0.0


def between_lowers(left: Array, middle: Array, right: Array) -> Array:
    """left·middle·rightᵀ for each event."""
    n, p = middle.shape[-2:]
    if max(n, p) ** 2 > LONGEST_SCAN:
        return left @ times(right[..., None, :, :], middle)
    return _as_matrices(multiply_both_sides.rows(n * p, n, p, *map(flat, (left, middle, right))), p)


def triangular_root(wide: Array) -> Array:
    """The Cholesky factor of M·Mᵀ. Forming that product would square the condition number."""
    lower = transposed(np.linalg.qr(transposed(wide), mode="r"))  # type: ignore[arg-type]
    return lower * np.sign(diagonal(lower))[..., None, :] + 0.0


def graded_qr(tall: Array) -> tuple[Array, Array]:
    """Q and R of the matrix times some rotation, with errors in proportion to each row's size.

    Householder's method needs the heavy rows first, and large pivots (Powell and Reid, 1969). The
    rotation puts all that is new in each leading row into its pivot.
    """
    order = np.argsort(-abs(tall).max(axis=-1), axis=-1)[..., None]
    heavy_first = np.take_along_axis(tall, order, -2)
    rotation = np.linalg.qr(transposed(heavy_first[..., : tall.shape[-1], :]))[0]
    q, r = np.linalg.qr(heavy_first @ rotation)
    return np.take_along_axis(q, np.argsort(order, axis=-2), -2), r


@Kernel
def multiply(matrix: Row, vector: Row, out: Row) -> float:
    for i in range(out.size):
        entry, start = 0.0, np.uint64(i * vector.size)
        for j in range(vector.size):
            entry = muladd(matrix[start + np.uint64(j)], vector[j], entry)
        out[i] = entry
    return 0.0


@Scan
def _shifted_product(matrix: Row, vector: Row, shift: Row, out: Row) -> float:
    """Two sums at a time keep the core busy. An odd last one is made twice."""
    for i in range(0, out.size, 2):
        k, first, second = minimum(i + 1, out.size - 1), 0.0, 0.0
        for j in range(vector.size):
            first = muladd(matrix[_at(vector.size, i, j)], vector[j], first)
            second = muladd(matrix[_at(vector.size, k, j)], vector[j], second)
        out[i], out[k] = first + shift[i], second + shift[k]
    return 0.0


def affine(matrix: Array, vectors: Array, shift: Array, out: Array) -> Array:
    """matrix·vector + shift for each event."""
    if vectors.shape[-1] > _SMALL_FACTOR:
        return scaled_sum(times(matrix, vectors), 1.0, shift, out=out)
    _shifted_product(flat(matrix), vectors, shift, out)
    return out


def _in_blocks(left: Array, right: Array) -> Array:
    """left·right, in calls too small for OpenBLAS to share out: its threads move the last bits."""
    block = _UNSHARED_PRODUCTS >> (right.size - 1).bit_length()
    if not (isinstance(left, np.ndarray) and _SHORTEST_BLOCK <= block < len(left)):
        return left @ right
    out, whole = np.empty((len(left), right.shape[1])), len(left) // block * block
    stacks = left[:whole].reshape(-1, block, left.shape[1])
    np.matmul(stacks, right, out=out[:whole].reshape(-1, block, right.shape[1]))
    np.matmul(left[whole:], right, out=out[whole:])
    return out


def times(matrix: Array, vectors: Array) -> Array:
    """matrix·vector for each event."""
    rows, columns = matrix.shape[-2:]
    if math.prod(matrix.shape[:-2]) == 1:
        product = _in_blocks(vectors.reshape(-1, columns), matrix.reshape(rows, columns).T)
        return product.reshape(*vectors.shape[:-1], rows)
    if rows * columns <= _SMALL_MATRIX:
        return multiply.rows(rows, flat(matrix), vectors)
    return (matrix @ vectors[..., None])[..., 0]
