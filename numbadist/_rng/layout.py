"""Which stream feeds which element. Changing anything here changes the raw bit stream.

The flat output is cut into blocks. In a block, element i takes its noise from lane i mod LANES,
two elements at a time. Every stream's state is a cipher of its position, so any block can be
computed alone, by any thread or device.
"""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._rng.xoroshiro import U64, Word, threefry

LANES = 32
BLOCK = 4096

Call = tuple[int, int, int, int]
"""One use of a generator: two key words, the call's number, and the position of its first element.

That position is 0 unless a draw is made in pieces, and is always a multiple of BLOCK.
"""

# The top byte of a position says what the stream is for. Noise sources count up from 0.
_SIDE = 255


@scalar
def _state(call: Call, purpose: int, position: int) -> tuple[Word, Word]:
    k0, k1, number, _ = call
    return threefry(U64(k0), U64(k1), U64(number), (U64(purpose) << U64(56)) | U64(position))


@scalar
def lane_state(call: Call, source: int, block: int, lane: int) -> tuple[Word, Word]:
    """The stream of one noise source, for one lane of a block."""
    return _state(call, source, (call[3] // BLOCK + block) * LANES + lane)


@scalar
def side_state(call: Call, index: int) -> tuple[Word, Word]:
    """The stream on which one element finishes a rejected draw, so that no other is disturbed."""
    return _state(call, _SIDE, call[3] + index)
