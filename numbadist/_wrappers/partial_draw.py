"""How a wrapper draws just some rows of a large draw, for a lazy array."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from numbadist._core.distribution import Distribution
from numbadist._core.overrides import DRAWS
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast
from numbadist._rng.keys import BorrowedKey, RngLike, key_of
from numbadist._rng.layout import BLOCK, Call


class PartialDraw(BorrowedKey):
    """Takes the place of a key. Whatever is drawn through it is the same few of `count` rows."""

    count: int

    def draw(self, d: Distribution, shape: Shape, dtype: np.dtype) -> Array:
        raise NotImplementedError

    def placed(self, each: int) -> Call:
        """The next call, moved on to the first of these rows, which have `each` draws."""
        raise NotImplementedError

    def pooled(self, source: Distribution, cells: Array, ranks: Array, dtype: np.dtype) -> Array:
        """Each flat batch element's draw of that rank, among those that these rows take of it."""
        raise NotImplementedError


def inner_draw(d: Distribution, shape: Shape, rng: RngLike, dtype: np.dtype, **place: Any) -> Array:
    if isinstance(rng, PartialDraw):
        return rng.draw(d, shape, dtype)
    options = {"rng": rng, "dtype": dtype, **place}
    if not d._overridden & DRAWS:
        return d.sample(shape, **options)
    # As in torch, a user's own method need take nothing but the shape.
    draw = d.sample if "sample" in d._overridden or d._HAS_FORMULAS else d.rsample
    taken = inspect.signature(draw).parameters
    if not any(p.kind is p.VAR_KEYWORD for p in taken.values()):
        options = {name: value for name, value in options.items() if name in taken}
    x = draw(shape, **options)
    return cast(x if hasattr(x, "dtype") else np.asarray(x), dtype)


def chosen_draws(d: Any, labels: Array, rng: RngLike, dtype: np.dtype) -> Array:
    """For rows of flat indices into a family's batch, a draw of each of those elements."""
    backend, batch = d._backend, d.batch_shape
    step, inputs = d._sampler((1, *batch), dtype, backend)
    call = (
        rng.placed(labels.shape[1])
        if isinstance(rng, PartialDraw)
        else key_of(rng).claim(labels.size)
    )
    ahead, labels = call[3] % BLOCK, labels.ravel()  # a block is computed from its start
    labels = np.pad(labels, (ahead, 0)) if ahead else labels
    picked = [
        p if np.isscalar(p) else np.broadcast_to(p, batch).ravel().take(labels) for p in inputs
    ]
    out = backend.empty(labels.shape, dtype)
    backend.map(step, (*picked, out), out.shape, (*call[:3], call[3] - ahead))
    if report := getattr(d, "_report_overflow", None):
        report(out[ahead:])
    return out[ahead:]
