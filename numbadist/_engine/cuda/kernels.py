"""The three shapes of CUDA kernel: a map, a draw and a sum.

Each takes the frame that `layout.py` describes. None uses shared memory, barriers or atomics, so
results never depend on timing.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import cuda, types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._compiler.jit import scalar, scalar_named
from numbadist._engine.cuda.access import loader, storer
from numbadist._engine.cuda.layout import Access, Layout
from numbadist._engine.emit import converter, is_unsettled, outputs_type
from numbadist._engine.operation import Noise, Numbers, Operation
from numbadist._math.elementary import minimum
from numbadist._math.primitives import int64
from numbadist._rng.layout import BLOCK, LANES, Call, lane_state, side_state
from numbadist._rng.noise import Source
from numbadist._rng.xoroshiro import local_stream, step

THREADS_PER_BLOCK = 128
Frame = tuple[int, ...]
"""The words that a launch passes: a header, and then where each operand is."""
Kernel = Callable[[Frame], None]


@scalar
def _thread() -> int:
    return int64(cuda.blockIdx.x) * THREADS_PER_BLOCK + int64(cuda.threadIdx.x)


@scalar
def _call(frame: Frame) -> Call:
    return frame[2], frame[3], frame[4], frame[5]


def _parts(
    name: str, operation: Operation, layout: Layout
) -> tuple[Callable[..., Numbers], Intrinsic]:
    """The functions that compute one element's outputs, and that store some."""
    load, store = loader(operation.groups, layout), storer(len(operation.inputs), layout)
    first, second, conform = operation.first, operation.second, converter(outputs_type(operation))

    @scalar_named(name)
    def one_pass(frame: Frame, i: int, noise: Noise) -> Numbers:
        return conform(first(*((noise,) + load(frame, i))))

    @scalar_named(name)
    def two_passes(frame: Frame, i: int, noise: Noise) -> Numbers:
        results = one_pass(frame, i, noise)
        if not is_unsettled(results):
            return results
        stream = local_stream(side_state(_call(frame), i))
        return conform(second(*((stream, noise) + load(frame, i))))  # type: ignore[misc]

    return one_pass if second is None else two_passes, store


def map_kernel(name: str, operation: Operation, layout: Layout) -> Kernel:
    compute, store = _parts(name, operation, layout)
    index = np.int32 if layout.bits == 32 else int64

    def kernel(frame: Frame) -> None:
        i = index(_thread())
        while i < index(frame[0]):
            store(frame, i, compute(frame, i, ()))
            i = index(i + frame[1])

    return kernel


@scalar
def _no_lanes(call: Call, block: int, lane: int) -> tuple[()]:
    return ()


@scalar
def _no_pairs(states: tuple[()]) -> tuple[Noise, Noise, tuple[()]]:
    return (), (), ()


@functools.cache
def _lanes(sources: tuple[Source, ...]) -> tuple[Any, Any]:
    """The functions that seed one lane of every source, and that take two variates from each."""
    if not sources:
        return _no_lanes, _no_pairs
    seed_earlier, advance_earlier = _lanes(sources[:-1])
    last, pair, two_words = len(sources) - 1, sources[-1].pair, sources[-1].words == 2
    named = scalar_named(".".join(source.name for source in sources))

    @named
    def seed(call: Call, block: int, lane: int) -> Any:
        return seed_earlier(call, block, lane), lane_state(call, last, block, lane)

    @named
    def advance(states: Any) -> Any:
        earlier, (s0, s1) = states
        firsts, seconds, earlier = advance_earlier(earlier)
        word, s0, s1 = step(s0, s1)
        other = word
        if two_words:
            other, s0, s1 = step(s0, s1)
        first, second = pair(word, other)
        return firsts + (first,), seconds + (second,), (earlier, (s0, s1))

    return seed, advance


def draw_kernel(name: str, operation: Operation, layout: Layout) -> Kernel:
    """A thread is one lane of one block, so a warp stores 32 neighbours at a time."""
    compute, store = _parts(name, operation, layout)
    seed, advance = _lanes(operation.noise)

    def kernel(frame: Frame) -> None:
        block, lane = _thread() // LANES, _thread() % LANES
        i = block * BLOCK + lane
        # A GPU counts in 32 bits with half the instructions.
        left = np.int32(minimum((block + 1) * BLOCK, frame[0]) - i)
        states = seed(_call(frame), block, lane)
        while left > 0:
            firsts, seconds, states = advance(states)
            store(frame, i, compute(frame, i, firsts))
            if left > LANES:
                store(frame, i + LANES, compute(frame, i + LANES, seconds))
            i, left = i + 2 * LANES, np.int32(left - 2 * LANES)

    return kernel


def sum_kernel(name: str, operation: Operation, layout: Layout, chosen: Sequence[int]) -> Kernel:
    """Thread t totals the chosen outputs of elements t, t + threads, …, and stores that at t."""
    compute, store = _parts(name, operation, layout)
    zeros, add = _totals(layout.accesses[len(operation.inputs) :], chosen)

    def kernel(frame: Frame) -> None:
        i = thread = _thread()
        if thread < frame[1]:
            totals = zeros()
            while i < frame[0]:
                totals = add(totals, compute(frame, i, ()))
                i += frame[1]
            store(frame, thread, totals)

    return kernel


def _totals(outputs: Sequence[Access], chosen: Sequence[int]) -> tuple[Intrinsic, Intrinsic]:
    """Intrinsics for a tuple of totals in the outputs' dtypes: its zero, and adding to it."""
    kind = types.Tuple([getattr(types, str(access.dtype)) for access in outputs])

    def emit_add(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        sums = []
        for j, (position, wide) in enumerate(zip(chosen, kind, strict=True)):
            term = builder.extract_value(args[1], position)
            term = context.cast(builder, term, signature.args[1][position], wide)
            plus = context.get_function(operator.add, wide(wide, wide))
            sums.append(plus(builder, (builder.extract_value(args[0], j), term)))
        return context.make_tuple(builder, kind, sums)

    @intrinsic
    def zeros(typing_context: TypingContext) -> Typed:
        return kind(), lambda context, builder, signature, args: context.get_constant_null(kind)

    @intrinsic
    def add(typing_context: TypingContext, totals: types.Type, results: types.Type) -> Typed:
        return kind(kind, results), emit_add

    return zeros, add
