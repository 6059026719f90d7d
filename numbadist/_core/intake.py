"""Convert, copy and check the usual parameters in one compiled call.

The usual ones are numbers and NumPy arrays that need no cast, and are valid. For them this gives
what `parameters.convert` and `validate` would, in a tenth of the time. It leaves the rest to those.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._compiler.native import Object, entry_of, id_of, returned
from numbadist._core.domains import F64
from numbadist._core.law import Parameterization
from numbadist._engine.backend import Array, Shape
from numbadist._engine.cpu import earning, objects
from numbadist._engine.cpu.objects import array_header, made, set_item, shared, type_of
from numbadist._float_mode import is_default_mode
from numbadist._math.memory import array_at, record_at, stack_space

Taken = tuple[tuple[Any, ...], Shape, np.dtype | None, Hashable]
"""The values, the batch's shape, the precision, and a signature of the dtypes and shapes."""
_RULE = np.dtype(
    [("low", float), ("high", float)] + [(n, np.int64) for n in ("least", "most", "whole", "row")]
)
_FORM = np.dtype([("known", objects.KNOWN), ("rules", np.int64)])
_MOST_AXES, _MOST_ENTRIES = 8, 2**20  # it holds the GIL


@scalar
def _precision(value: int, known: Any) -> int:
    """The id of the dtype that it asks for, or 0."""
    kind = type_of(value)
    if kind == known.ndarray:
        dtype = array_header(value).dtype
        return 0 if dtype == known.i8 else dtype
    return known.f8 if kind == known.float64 else known.f4 if kind == known.float32 else 0


@routine
def _broadcast(header: Any, row: int, batch: Array) -> int:
    """Widen the batch, whose last axis comes first. Return the size, or 0 for an unusual array."""
    lengths, strides = array_at(header.shape, np.intp), array_at(header.strides, np.intp)
    size = 1 if max(row, 1) <= header.ndim <= _MOST_AXES else 0
    for axis in range(header.ndim * size):
        length, back = lengths[axis], header.ndim - row - 1 - axis
        if length != 1:
            if strides[axis] == 0 or (back >= 0 and length != batch[back] != 1):
                return 0
            if back >= 0:
                batch[back] = length
            size *= length
    return size if size <= _MOST_ENTRIES else 0


@scalar
def _inside(entries: Array, size: int, low: float, high: float) -> bool:
    inside = True
    for i in range(size):
        inside &= (entries[i] >= low) & (entries[i] <= high)
    return inside


@routine
def _array(value: int, size: int, rule: Any, known: Any, check: int, copy: int) -> int:
    """The array to keep, or None if it is invalid. A view is safe from a change of shape."""
    kept = made(objects.call_with(known.copy if copy else known.view, value))
    header = array_header(kept)
    if copy:
        header.flags &= ~objects.WRITEABLE
    if not check:
        return kept
    if not header.flags & objects.CONTIGUOUS or not header.flags & objects.ALIGNED:
        valid = False
    elif rule.whole:
        valid = _inside(array_at(header.data, np.int64), size, rule.least, rule.most)
    elif header.dtype == known.f4:
        valid = _inside(array_at(header.data, np.float32), size, rule.low, rule.high)
    else:
        valid = _inside(array_at(header.data, np.float64), size, rule.low, rule.high)
    if valid:
        return kept
    objects.drop_reference(kept)
    return shared(known.none)


@routine
def _number(value: int, rule: Any, known: Any, single: bool) -> int:
    """The Python number to keep, or None if it is invalid."""
    if rule.row:
        return shared(known.none)
    if rule.whole:
        valid = type_of(value) == known.int and objects.is_within(value, rule.least, rule.most)
        return shared(value if valid else known.none)
    if type_of(value) == known.float32 or objects.is_a_double(value, known):
        given = objects.float_value(value)
        real = np.float64(np.float32(given)) if single else given
        if rule.low <= given <= rule.high and rule.low <= real <= rule.high:
            return made(objects.new_float(real))
    return shared(known.none)


def _take(address: int, params: Object, check: int, copy: int) -> Object:
    given = id_of(params)
    form, count = record_at(address, _FORM, 0), objects.tuple_size(given)
    known, precision = form.known, 0
    for j in range(count):
        own = _precision(objects.tuple_item(given, j), known)
        if own and (own != (precision or own) or own not in (known.f8, known.f4)):
            return returned(shared(known.none))
        precision = precision or own
    batch, axes = array_at(stack_space(8 * _MOST_AXES), np.int64), 0
    for back in range(_MOST_AXES):
        batch[back] = 1
    signature, length = stack_space(8 * count * (_MOST_AXES + 2)), 0
    words, values = array_at(signature, np.int64), made(objects.new_tuple(count))
    for j in range(count):
        value, rule = objects.tuple_item(given, j), record_at(form.rules, _RULE, j)
        words[length], length = 0, length + 1
        if type_of(value) != known.ndarray:
            kept = _number(value, rule, known, precision == known.f4)
        else:
            header = array_header(value)
            size = _broadcast(header, rule.row, batch)
            if size and (header.dtype == known.i8) == rule.whole:
                kept = _array(value, size, rule, known, check or rule.whole, check and copy)
                words[length - 1], axes = header.dtype, max(axes, header.ndim - rule.row)
                for axis in range(header.ndim):
                    words[length], length = -array_at(header.shape, np.intp)[axis], length + 1
            else:
                kept = shared(known.none)
        set_item(values, j, kept)
        if kept == known.none:
            objects.drop_reference(values)
            return returned(shared(known.none))
    shape, taken = made(objects.new_tuple(axes)), made(objects.new_tuple(4))
    for axis in range(axes):
        set_item(shape, axis, made(objects.new_int(batch[axes - 1 - axis])))
    set_item(taken, 0, values)
    set_item(taken, 1, shape)
    set_item(taken, 2, shared(precision or known.none))
    set_item(taken, 3, made(objects.new_bytes(signature, 8 * length)))
    return returned(taken)


class Intake:
    """For one parameterization. Like a kernel, it is compiled only when it has been earned."""

    _account = earning.Account()

    def __init__(self, form: Parameterization, precision: np.dtype = F64) -> None:
        """It holds parameters to the bounds of the kernels of that precision."""
        self._is_usual = all(domain.kind is not complex for domain in form.domains)
        rules = [
            (0.0, 0.0, int(max(d.low, 1 - 2**63)), int(min(d.high, 2**63 - 1)), True, d.row)
            if d.kind is int
            else (*d.bounds(precision), 0, 0, False, d.row)
            for d in form.domains
        ]
        self._rules = np.array(rules, _RULE)
        self._form = np.array((objects.KNOWN_IDS, self._rules.ctypes.data), _FORM)
        self.address = self._form.ctypes.data
        self.take: Callable[[int, tuple[Any, ...], bool, bool], Taken | None] = self._until_earned
        """From `address`, a tuple of parameters, and whether to check and to copy them."""

    def admits(self, values: tuple[Any, ...]) -> bool:
        """True only if each is within its bounds. False means that Python must check them."""
        return is_default_mode() and self.take(self.address, values, True, False) is not None

    def _until_earned(self, *arguments: Any) -> Taken | None:
        if not self._is_usual or earning.is_jit_disabled() or not self._account.has_earned(1):
            return None
        self.take = entry_of("take", lambda: _take)
        return self.take(*arguments)


intake_for = functools.cache(Intake)
