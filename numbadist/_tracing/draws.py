"""A law's draw within a formula. It is a function of noise, which the engines supply in vectors."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from numbadist._compiler.jit import scalar_named
from numbadist._core.domains import F64
from numbadist._core.elements import element, origin
from numbadist._core.law import Numbers, Parameterization
from numbadist._engine.operation import NO_DRAW
from numbadist._math.primitives import NAN, where
from numbadist._rng.noise import Noise
from numbadist._rng.xoroshiro import Stream
from numbadist._tracing import law_nodes
from numbadist._tracing.graph import HANDLE, Node, Primitive, unsupported

STREAM = Node(HANDLE, (), "stream")
_NOISES: dict[str, Noise] = {}
"""By the name of each variable that stands for some."""
_used: contextvars.ContextVar[collections.Counter[str]] = contextvars.ContextVar("used")


@contextlib.contextmanager
def drawing() -> Iterator[None]:
    """Within this, each draw takes noise of its own. Only one path of a formula runs in each."""
    token = _used.set(collections.Counter())
    try:
        yield
    finally:
        _used.reset(token)


def _fresh(noise: Noise) -> Node:
    if (used := _used.get(None)) is None:
        unsupported("a law's sample, except in _sample")
    used[kind := noise.double.name] += 1
    _NOISES[name := f"noise.{kind}.{used[kind]}"] = noise
    return Node(HANDLE, (), name)


def noise_of(graph: Node) -> tuple[list[Node], tuple[Noise, ...]]:
    """The variables that a graph's draws read, and what each stands for."""
    names = sorted(graph.variables & _NOISES.keys())
    return [Node(HANDLE, (), name) for name in names], tuple(_NOISES[name] for name in names)


@functools.cache
def _primitive(form: Parameterization) -> Primitive:
    inner, named = element(form, "draw", F64), scalar_named(f"{form.name}.draw.node")
    first, second, whole = inner.first, inner.second, form.law.kind is int

    @named
    def as_float(outputs: Numbers) -> float:
        x = np.float64(outputs[0])
        return where(whole & (x == NO_DRAW), NAN, x)

    @named
    def quick(noise: Numbers, params: Numbers, constants: Numbers) -> float:
        return as_float(first(noise, (), params, constants))

    @named
    def careful(noise: Numbers, params: Numbers, constants: Numbers, stream: Stream) -> float:
        x = quick(noise, params, constants)
        return x if x == x else as_float(second(stream, noise, (), params, constants))  # type: ignore[misc]

    if second is None:
        return Primitive(f"{form.name}.draw", quick, unread=slice(3, 4))
    return Primitive(f"{form.name}.draw", careful, quick=quick, quick_reads=slice(3))


def drawn(form: Parameterization, params: Sequence[Node]) -> Node:
    noise = law_nodes.packed(*map(_fresh, origin(form, "draw")[1].noise))
    return _primitive(form)(noise, *law_nodes.arguments(form, "draw", params), STREAM)
