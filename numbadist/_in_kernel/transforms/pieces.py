"""A CatTransform or a StackTransform under `@njit`: each part's own steps, on its own piece.

The steps are written out, as Numba cannot loop over parts of different types.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import cast

import numpy as np
from numba.core.errors import TypingError

from numbadist._compiler.jit import scalar
from numbadist._core.law import Function
from numbadist._engine.backend import Array, Shape
from numbadist._in_kernel.transforms.numbers import Steps
from numbadist._in_kernel.transforms.operands import at, compiled, shape_of, size_of, spread
from numbadist._in_kernel.transforms.value import PiecewiseType, TransformType, rearranged

StepsFor = Callable[[TransformType, int, np.dtype], Steps]
Runs = tuple[int, int, int, int]
"""Where a piece lies in the flat whole: its first place, and its runs' stride, length and count."""


@scalar
def _runs(before: Shape, length: int, after: Shape, start: int, stop: int) -> Runs:
    inner = size_of(after)
    return start * inner, length * inner, (stop - start) * inner, size_of(before)


@scalar
def _gather(whole: Array, runs: Runs, piece: Array) -> None:
    first, stride, length, count = runs
    for i in range(count):
        for j in range(length):
            piece.flat[i * length + j] = at(whole, first + i * stride + j)


@scalar
def _scatter(piece: Array, runs: Runs, whole: Array) -> None:
    first, stride, length, count = runs
    for i in range(count):
        for j in range(length):
            whole.flat[first + i * stride + j] = at(piece, i * length + j)


@functools.cache
def _cutter(ndim: int, axis: int, stacked: bool, precision: np.dtype) -> Function:
    """(a spread operand, the shape of the whole, start, stop) → a piece along an axis."""
    named, real = compiled(ndim, axis, stacked, precision), precision.type
    later, kept = axis + 1, 0 if stacked else 1

    def number(whole: Array, shape: Shape, start: int, stop: int) -> float:
        return at(whole, start)

    def array(whole: Array, shape: Shape, start: int, stop: int) -> Array:
        piece = np.empty(shape[:axis] + (stop - start,)[:kept] + shape[later:], real)
        _gather(whole, _runs(shape[:axis], shape[axis], shape[later:], start, stop), piece)
        return piece

    return named(number if stacked and ndim == 1 else array)


@functools.cache
def _joiner(axis: int, stacked: bool, precision: np.dtype) -> Function:
    """A tuple of pieces → the whole."""
    real, later = precision.type, axis if stacked else axis + 1

    @compiled(axis, stacked, precision)
    def join(pieces: tuple[Array, ...]) -> Array:
        before, after, length = shape_of(pieces[0])[:axis], shape_of(pieces[0])[later:], 0
        for piece in pieces:
            if shape_of(piece)[:axis] != before or shape_of(piece)[later:] != after:
                raise ValueError("the parts of a transform give pieces that cannot be joined")
            length += size_of(shape_of(piece)[axis:later])
        whole, start = np.empty(before + (length,) + after, real), 0
        for piece in pieces:
            stop = start + size_of(shape_of(piece)[axis:later])
            _scatter(piece, _runs(before, length, after, start, stop), whole)
            start = stop
        return whole

    return join


def of_pieces(kind: PiecewiseType, ndim: int, precision: np.dtype, steps_for: StepsFor) -> Steps:
    (dim, lengths, _), count, what = kind.layout, len(kind.parts), f"{kind.title} in compiled code"
    stacked, gains = not lengths, {p.inverse()[0].event_dim - p.event_dim for p in kind.parts}
    if len(gains) > 1:
        raise TypingError(f"{what}: its parts give pieces with different numbers of axes")
    y_ndim, batch_ndim = ndim + gains.pop(), ndim - kind.event_dim
    if not -min(ndim, y_ndim) <= dim < min(ndim, y_ndim):
        raise TypingError(f"{what}: an array of {min(ndim, y_ndim)} axes has no axis {dim}")
    axis, y_axis = dim % ndim, dim % y_ndim
    # Within an event the pieces' log-Jacobians add up. Otherwise they are joined as x is.
    adds = axis >= batch_ndim
    event_dim = kind.event_dim - (stacked and adds)
    names = {
        "spread": spread,
        "cut_x": _cutter(ndim, axis, stacked, precision),
        "cut_y": _cutter(y_ndim, y_axis, stacked, precision),
        "cut_batch": _cutter(batch_ndim, axis, stacked, precision),
        "join_x": _joiner(axis, stacked, precision),
        "join_y": _joiner(y_axis, stacked, precision),
    }
    steps = []
    for i, part in enumerate(kind.parts):
        if event_dim < part.event_dim:
            raise TypingError(f"{what}: axis {dim} cuts through an event of {part.title}")
        part = part.widened(event_dim - part.event_dim)
        steps.append(steps_for(part, ndim - stacked, precision))
        names[f"part{i}"] = rearranged(part, kind.places(i))
        names |= {f"{name}{i}": step for name, step in steps[-1]._asdict().items()}
    sizes = lengths or ((1,) * count,) * 2

    def each(template: str) -> list[str]:
        """The source for each part. {x} and {y} stand for the ends of its pieces."""
        ends = [[f"{sum(own[:i])}, {sum(own[: i + 1])}" for own in sizes] for i in range(count)]
        return [template.format(i=i, x=x, y=y) for i, (x, y) in enumerate(ends)]

    def packed(template: str) -> str:
        return f"({', '.join(each(template))},)"

    def checked(array: str, length: int) -> str:
        message = f"{kind.title}: axis {dim} must have length {length}"
        return f"if {array}.shape[{dim}] != {length}: raise ValueError({message!r})"

    def defined(name: str, arguments: str, *lines: str) -> Function:
        namespace = {"__name__": __name__, **names}
        source = "\n    ".join([f"def {name}({arguments}):", *lines])
        exec(compile(source, f"<{kind.title}.{name}>", "exec"), namespace)
        return compiled(kind, ndim, precision)(cast(Function, namespace[name]))

    start = checked("x", sum(sizes[0])), "whole = spread(x, x.shape)"
    arguments = "part{i}(t), cut_x(whole, x.shape, {x})"
    call = defined("call", "t, x", *start, f"return join_y({packed('call{i}(' + arguments + ')')})")
    if any(own.linearize is None for own in steps):
        return Steps(call, None, None)
    log_det = " + ".join(each("log_det{i}")) if adds else f"join_x({packed('log_det{i}')})"
    linearize = defined(
        "linearize",
        "t, x",
        *start,
        *each("y{i}, log_det{i}, saved{i} = linearize{i}(" + arguments + ")"),
        f"y = join_y({packed('y{i}')})",
        checked("y", sum(sizes[1])),
        f"return y, {log_det}, (x.shape, y.shape, {packed('saved{i}')})",
    )
    weights = "dlog_det" if adds else f"cut_batch(dlog_det, x_shape[:{batch_ndim}], {{x}})"
    pulled = packed("pull{i}(part{i}(t), saved[{i}], cut_y(dy, y_shape, {y}), " + weights + ")")
    pull = defined(
        "pull",
        "t, kept, dy, dlog_det",
        "x_shape, y_shape, saved = kept",
        f"return join_x({pulled})",
    )
    return Steps(call, linearize, pull)
