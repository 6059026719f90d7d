"""Compare a uniform variate with a probability exactly, drawing more of its bits on a tie."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import EPSILON
from numbadist._rng.noise import uniform_like
from numbadist._rng.xoroshiro import Stream, next_word


@scalar
def is_decided(u: float, p: float) -> bool:
    """u stands for all of [u, u + EPSILON). Is that wholly on one side of p?"""
    return (u >= p) | (u + EPSILON <= p)


@scalar
def falls_below(stream: Stream, u: float, p: float) -> bool:
    while not is_decided(u, p):  # each turn uses up bits of p, so this ends whatever the stream
        p, u = (p - u) / EPSILON, uniform_like(next_word(stream), p)
    return u < p
