"""xoroshiro128++ (Blackman and Vigna, 2021), and the Threefry cipher that seeds it."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import scalar
from numbadist._interpreter.functions import interpreted_as

U64 = np.uint64
Word = Any
"""64 random bits. Numba makes `uint64 + 1` signed, so constants beside a word are wrapped."""

STATE = np.dtype([("s0", U64), ("s1", U64)], align=True)
Stream = Any
"""A record of dtype `STATE`. Records are passed by reference, so a callee can advance one."""

_THREEFRY_PARITY = U64(0x1BD11BDAA9FC1A22)


@scalar
def _rotate(x: Word, bits: int) -> Word:
    return (x << U64(bits)) | (x >> U64(64 - bits))


@scalar
def step(s0: Word, s1: Word) -> tuple[Word, Word, Word]:
    """Return the next word and the new state."""
    word = _rotate(s0 + s1, 17) + s0
    s1 ^= s0
    return word, _rotate(s0, 49) ^ s1 ^ (s1 << U64(21)), _rotate(s1, 28)


@scalar
def next_word(stream: Stream) -> Word:
    word, stream.s0, stream.s1 = step(stream.s0, stream.s1)
    return word


@scalar
def _mix(x: Word, y: Word, bits: int) -> tuple[Word, Word]:
    x += y
    return x, _rotate(y, bits) ^ x


@scalar
def _four_rounds(x: Word, y: Word, bits: tuple[int, int, int, int]) -> tuple[Word, Word]:
    x, y = _mix(x, y, bits[0])
    x, y = _mix(x, y, bits[1])
    x, y = _mix(x, y, bits[2])
    return _mix(x, y, bits[3])


@scalar
def threefry(k0: Word, k1: Word, x: Word, y: Word) -> tuple[Word, Word]:
    """Threefry-2x64-13 (Salmon et al., 2011): for each key, a bijection of the pairs (x, y)."""
    k2 = k0 ^ k1 ^ _THREEFRY_PARITY
    x, y = _four_rounds(x + k0, y + k1, (16, 42, 12, 31))
    x, y = _four_rounds(x + k1, y + k2 + U64(1), (16, 32, 24, 21))
    x, y = _four_rounds(x + k2, y + k0 + U64(2), (16, 42, 12, 31))
    return _mix(x + k0, y + k1 + U64(3), 16)


@interpreted_as(lambda state: SimpleNamespace(s0=state[0], s1=state[1]))
@intrinsic
def local_stream(typing_context: TypingContext, state: types.Type) -> Typed:
    """A stream with the state (s0, s1), which lasts until the caller returns."""
    record = from_dtype(STATE)

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        with builder.goto_entry_block():
            space = builder.alloca(ir.ArrayType(ir.IntType(64), 2))
        builder.store(args[0], space)
        return builder.bitcast(space, context.get_value_type(record))

    return record(types.UniTuple(types.uint64, 2)), emit
