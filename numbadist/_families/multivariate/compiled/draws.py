"""The univariate draws of which an event is made, all from one stream."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import allocating, scalar, scalar_named
from numbadist._core.domains import F64
from numbadist._core.elements import element
from numbadist._core.law import Function, Parameterization
from numbadist._engine.backend import Array
from numbadist._families.multivariate import counts, variates
from numbadist._math.elementary import minus_log
from numbadist._rng.noise import exponential, normals
from numbadist._rng.sequential import noise_reader
from numbadist._rng.xoroshiro import Stream, next_word


def _sampler(form: Parameterization) -> Function:
    inner = element(form, "draw", F64)
    finish, prepare, read = inner.second, inner.prepare, noise_reader(inner.noise)

    @scalar_named(form.name)
    def draw(stream: Stream, first: float, second: float) -> float:
        params = first, second
        return finish(stream, read(stream), (), params, prepare(params))[0]  # type: ignore[misc]

    return draw


gamma, log_gamma, binomial = map(_sampler, (variates.GAMMA, variates.LOG_GAMMA, counts.BINOMIAL))


@scalar
def gumbel(stream: Stream) -> float:
    return minus_log(exponential(next_word(stream)))


@allocating
def standard_normals(stream: Stream, size: int) -> Array:
    z = np.empty(size + 1)
    for i in range(0, size, 2):
        z[i], z[i + 1] = normals(next_word(stream), next_word(stream))
    return z[:size]
