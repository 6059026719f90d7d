"""An elementwise transform, or one of vectors, on an array under `@njit`.

What is saved for a gradient is the shape of x, and one buffer with three rows. The first two
hold derivatives, and the last has each entry's term of the log-Jacobian.
"""

from __future__ import annotations

import functools

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.law import Function
from numbadist._engine.backend import Shape
from numbadist._in_kernel.transforms.formulas import formula
from numbadist._in_kernel.transforms.numbers import Steps
from numbadist._in_kernel.transforms.operands import at, compiled, size_of, spread, weighted
from numbadist._in_kernel.transforms.value import ElementwiseType, VectorType, transform_params
from numbadist._in_kernel.transforms.vectors import VECTOR_MAPS

Saved = tuple[Shape, np.ndarray]


@scalar
def _sum(terms: np.ndarray, start: int, count: int) -> float:
    total = 0.0
    for i in range(start, start + count):
        total += at(terms, i)
    return total


@functools.cache
def _totals(ndim: int, event_dim: int, precision: np.dtype) -> Function:
    """(an array that ends in the terms, their shape) → their sum over each event."""
    named, real, batch_ndim = compiled(ndim, event_dim, precision), precision.type, ndim - event_dim

    def of_one_event(terms: np.ndarray, shape: Shape) -> float:
        return real(_sum(terms, terms.size - size_of(shape), size_of(shape)))

    def of_a_batch(terms: np.ndarray, shape: Shape) -> np.ndarray:
        totals, count = np.empty(shape[:batch_ndim], real), size_of(shape[batch_ndim:])
        start = terms.size - size_of(shape)
        for i in range(totals.size):
            totals.flat[i] = _sum(terms, start + i * count, count)
        return totals

    return named(of_a_batch if batch_ndim else of_one_event)


@functools.cache
def of_elements(kind: ElementwiseType, ndim: int, precision: np.dtype) -> Steps:
    forward, linearized = (formula(kind, name, precision) for name in ("call", "linearized"))
    named, real, batch_ndim = compiled(kind, ndim, precision), precision.type, ndim - kind.event_dim
    totals = _totals(ndim, kind.event_dim, precision)

    @named
    def call(t: object, x: np.ndarray) -> np.ndarray:
        params, values = spread(transform_params(t), x.shape), spread(x, x.shape)
        y = np.empty(x.shape, real)
        for i in range(x.size):
            y.flat[i] = forward(at(params, i), np.float64(real(at(values, i))))[0]
        return y

    @named
    def linearize(t: object, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, Saved]:
        params, values = spread(transform_params(t), x.shape), spread(x, x.shape)
        y, saved = np.empty(x.shape, real), np.empty((3, x.size))
        for i in range(x.size):
            found = linearized(at(params, i), np.float64(real(at(values, i))))
            y.flat[i], saved[2, i], saved[0, i], saved[1, i] = found
        return y, totals(saved, x.shape), (x.shape, saved)

    @named
    def pull(t: object, kept: Saved, dy: np.ndarray, dlog_det: np.ndarray) -> np.ndarray:
        shape, saved = kept
        dx, count = np.empty(shape, real), size_of(shape[batch_ndim:])
        for event in range(size_of(shape[:batch_ndim])):
            weight = at(dlog_det, event)
            for j in range(count):
                i = np.uint64(event * count + j)
                dx.flat[i] = weighted(at(dy, i), saved[0, i]) + weighted(weight, saved[1, i])
        return dx

    return Steps(call, linearize, pull)


@functools.cache
def log_det_of_elements(kind: ElementwiseType, ndim: int, precision: np.dtype) -> Function:
    of_both, real = formula(kind, "log_det", precision), precision.type
    totals = _totals(ndim, kind.event_dim, precision)

    @compiled(kind, ndim, precision)
    def log_det(t: object, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        params, (xs, ys) = spread(transform_params(t), x.shape), spread((x, y), x.shape)
        terms = np.empty(x.size)
        for i in range(x.size):
            pair = np.float64(real(at(xs, i))), np.float64(real(at(ys, i)))
            terms[i] = of_both(at(params, i), pair[0], pair[1])[0]
        return totals(terms, x.shape)

    return log_det


@functools.cache
def of_vectors(kind: VectorType, ndim: int, precision: np.dtype) -> Steps:
    forward_shape, inverse_shape, forward, inverse, pull_rows = VECTOR_MAPS[kind.kind]
    named, real, batch_ndim = compiled(kind, ndim, precision), precision.type, ndim - kind.event_dim
    totals, least = _totals(ndim, kind.event_dim, precision), float(np.finfo(precision).tiny)

    @named
    def mapped(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        y, saved = np.empty(forward_shape(x.shape), real), np.empty((3, x.size))
        forward(spread(x, x.shape), y, saved, size_of(x.shape[:-1]), x.shape[-1], least)
        return y, saved

    @named
    def call(t: object, x: np.ndarray) -> np.ndarray:
        return mapped(x)[0]

    @named
    def linearize(t: object, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, Saved]:
        y, saved = mapped(x)
        return y, totals(saved, x.shape), (x.shape, saved)

    @named
    def pull(t: object, kept: Saved, dy: np.ndarray, dlog_det: np.ndarray) -> np.ndarray:
        shape, saved = kept
        dx, rows, sharing = np.empty(shape, real), size_of(shape[:-1]), shape[:-1][batch_ndim:]
        pull_rows(saved, dy, dlog_det, dx, rows, shape[-1], size_of(sharing))
        return dx

    @named
    def call_inverse(t: object, y: np.ndarray) -> np.ndarray:
        x = np.empty(inverse_shape(y.shape), real)
        inverse(spread(y, y.shape), x, size_of(x.shape[:-1]), x.shape[-1], least)
        return x

    return Steps(call_inverse, None, None) if kind.inverted else Steps(call, linearize, pull)
