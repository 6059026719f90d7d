"""One draw from one stream, as a graph, for a wrapper in a user's kernel."""

from __future__ import annotations

import functools
import itertools

import numpy as np

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.elements.sequential import sampler
from numbadist._core.law import Numbers, Parameterization
from numbadist._engine.backend import Array
from numbadist._engine.operation import NO_DRAW
from numbadist._math.primitives import NAN, where
from numbadist._rng import xoroshiro
from numbadist._rng.noise import UNIFORM
from numbadist._rng.sequential import noise_reader
from numbadist._tracing import law_nodes
from numbadist._tracing.arrays import each, symbols
from numbadist._tracing.draws import STREAM
from numbadist._tracing.graph import Node, Primitive
from numbadist._wrappers.traced_family import TracedFamily

_read_uniform = noise_reader((UNIFORM.double,))


@scalar
def _uniform(stream: xoroshiro.Stream, serial: float) -> float:
    return _read_uniform(stream)[0]


_UNIFORM = Primitive("uniform", _uniform)


@functools.cache
def _sampler(form: Parameterization) -> Primitive:
    attempt, name = sampler(form, F64), f"{form.name}.from_stream"
    whole = form.law.kind is int

    @scalar_named(name)
    def draw(stream: xoroshiro.Stream, serial: float, params: Numbers, constants: Numbers) -> float:
        x = np.float64(attempt(stream, params, constants)[0])
        return where(whole & (x == NO_DRAW), NAN, x)

    return Primitive(name, draw)


class Stream:
    """Each use is numbered, or two that were alike would be taken for one node."""

    def __init__(self) -> None:
        self._serial = itertools.count()

    def uniform(self) -> Array:
        """In [0, 1)."""
        return symbols(_UNIFORM(STREAM, next(self._serial)))

    def draw(self, d: Distribution) -> Array:
        """The only batch is that of a mixture, which keeps one entry, so they may share noise."""
        if not isinstance(d, TracedFamily):
            return d._from_stream(self)  # type: ignore[attr-defined]

        def one(_: Node, *params: Node) -> Node:
            groups = law_nodes.arguments(d._form, "draw", params)
            return _sampler(d._form)(STREAM, next(self._serial), *groups)

        return each(one, 0.0, *d.params.values())
