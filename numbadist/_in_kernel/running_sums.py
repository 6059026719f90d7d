"""Draws from a long row of weights, by a search of its running sums.

The sums are those that a scan of the row reaches, so a draw is the same with or without them. They
are written only as far as a draw has needed, so that a law which is drawn from once, or never, does
not pay for a pass. Entry 0 counts the weights summed so far, as an integer, and entry 1 + k is the
sum of k of them.
"""

from __future__ import annotations

import functools

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import is_cpu, scalar, scalar_named
from numbadist._core.domains import F64
from numbadist._core.elements import element
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.law import Function, Parameterization
from numbadist._engine.operation import NO_DRAW
from numbadist._families.discrete import categorical
from numbadist._families.discrete.row_weights import Norm, norm, weight_at
from numbadist._in_kernel.operands import WORD
from numbadist._interpreter.functions import interpreted_as
from numbadist._interpreter.numbers import reinterpreted
from numbadist._math.primitives import INF, int64, where
from numbadist._rng.sequential import MOST_ATTEMPTS, noise_reader
from numbadist._rng.xoroshiro import Stream

SUMS_TYPE = types.float64[::1]
_LONGEST_SCAN = 32
"""A scan of so few weights costs less than an allocation."""


def has_sums(form: Parameterization) -> bool:
    return form.law is categorical.LAW


def emit_sums(
    context: BaseContext, builder: ir.IRBuilder, kind: types.Array, row: ir.Value
) -> ir.Value:
    """Room for a row's sums. It is empty if the row is short or there is no memory to be had."""
    sums = context.make_array(SUMS_TYPE)(context, builder)
    if is_cpu(context.typing_context) and context.enable_nrt:
        size = context.make_array(kind)(context, builder, row).nitems
        with builder.if_then(builder.icmp_signed(">", size, WORD(_LONGEST_SCAN))):
            length = builder.add(size, WORD(2))
            memory = context.nrt.meminfo_alloc_unchecked(builder, builder.mul(length, WORD(8)))
            with builder.if_then(cgutils.is_not_null(builder, memory), likely=True):
                data = builder.bitcast(context.nrt.meminfo_data(builder, memory), sums.data.type)
                cgutils.memset(builder, data, WORD(16), 0)
                populate_array(sums, data, [length], [WORD(8)], 8, memory)
    return sums._getvalue()


# Threads that share a law may write the same sums at once. That is harmless, provided that none
# sees a count before the sums that it counts.


@interpreted_as(lambda sums: reinterpreted(sums[0], np.int64))
@intrinsic
def _read_count(typing_context: TypingContext, sums: types.Type) -> Typed:
    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        data = context.make_array(sums)(context, builder, args[0]).data
        return builder.load_atomic(builder.bitcast(data, WORD.as_pointer()), "acquire", 8)

    return types.int64(sums), emit


@interpreted_as(lambda sums, n: sums.__setitem__(0, reinterpreted(n, np.float64)))
@intrinsic
def _write_count(typing_context: TypingContext, sums: types.Type, count: types.Type) -> Typed:
    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> None:
        data = context.make_array(sums)(context, builder, args[0]).data
        builder.store_atomic(args[1], builder.bitcast(data, WORD.as_pointer()), "release", 8)

    return types.none(sums, types.int64), emit


@scalar
def _first_past(target: float, row: Row, is_logit: bool, peak: float, sums: Row) -> int:
    """The first category whose running sum is above the target, or else the row's size."""
    count = _read_count(sums)
    reached = sums[count + 1]
    if target < reached:
        first = 0
        # Three comparisons at a time wait for memory only once, and none of them is a branch.
        while count > 3:
            step, base = count >> 2, first + 1
            passed = int64(sums[np.uint64(base + step)] <= target)
            passed += int64(sums[np.uint64(base + 2 * step)] <= target)
            passed += int64(sums[np.uint64(base + 3 * step)] <= target)
            first, count = first + passed * step, count - 3 * step
        for _ in range(count - 1):
            first += int64(sums[np.uint64(first + 2)] <= target)
        return first
    for i in range(count, row.size):
        reached += weight_at(row, i, is_logit, peak)
        sums[i + 2] = reached
        if target < reached or i == row.size - 1:
            _write_count(sums, i + 1)
            return where(target < reached, i, row.size)
    return row.size


@functools.cache
def searching(form: Parameterization) -> Function:
    """(stream, row, constants, sums) → a draw from a valid row."""
    read, (is_logit,) = noise_reader(element(form, "draw", F64).noise), form.flags

    @scalar_named(form.name)
    def search(state: Stream, row: Row, constants: Norm, sums: Row) -> int:
        peak, total, _ = constants
        for _attempt in range(MOST_ATTEMPTS):  # rounding may leave the last sum short of the total
            category = _first_past(read(state)[0] * total, row, is_logit, peak, sums)
            if category < row.size:
                return category
        return NO_DRAW

    return search


@Kernel
def _survey(row: Row, is_logit: int, sums: Row) -> tuple[float, float, float]:
    constants = norm(row, is_logit == 1)
    _first_past(INF, row, is_logit == 1, constants[0], sums)
    return constants


def surveyed(row: np.ndarray, is_logit: bool) -> tuple[Norm, np.ndarray]:
    """A row's constants and all of its sums, which then need never be written to."""
    sums = np.zeros(row.size + 2)
    peak, total, log_total = map(float, _survey(row.astype(F64), int(is_logit), sums))
    return (peak, total, log_total), sums
