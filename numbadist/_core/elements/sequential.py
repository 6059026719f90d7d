"""A law's draws from one stream, a draw at a time, as users' kernels make them."""

from __future__ import annotations

import functools

import numpy as np

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.elements import element
from numbadist._core.law import Function, Numbers, Parameterization
from numbadist._rng.sequential import noise_reader
from numbadist._rng.xoroshiro import U64, Stream, Word, local_stream


@scalar
def idle_stream() -> tuple[Word, Word]:
    """The state of a stream that nothing will read."""
    return U64(0), U64(0)


@functools.cache
def sampler(form: Parameterization, working: np.dtype) -> Function:
    """(stream, params, constants) → (a draw,)"""
    inner, named = element(form, "draw", working), scalar_named(f"{form.name}.sampler.{working}")
    first, second, rejects = inner.first, inner.second, inner.rejects
    read = noise_reader(inner.noise)

    @named
    def directly(state: Stream, params: Numbers, constants: Numbers) -> Numbers:
        return first(read(state), (), params, constants)

    @named
    def by_rejection(state: Stream, params: Numbers, constants: Numbers) -> Numbers:
        noise = read(local_stream(idle_stream())) if rejects else read(state)
        return second(state, noise, (), params, constants)  # type: ignore[misc]

    return directly if second is None else by_rejection
