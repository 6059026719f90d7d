"""Counts from alias tables: a head start for each category, then the last trials one by one.

Independent Poisson counts are multinomial given their sum, and independent binomial counts with one
chance are hypergeometric. So draw those, with a sum a little short of n and again if it passes n,
and make only the √n or so trials that are left.
Brown and Bromberg (1984) did so for the multinomial.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.events.kernel import Counts, Kernel, Row, Words
from numbadist._core.law import Parameterization
from numbadist._engine.backend import Array
from numbadist._engine.devices import backend_of
from numbadist._families.discrete.counts import RARE
from numbadist._families.multivariate import variates
from numbadist._families.multivariate.elementwise import scaled_exp
from numbadist._families.multivariate.linear import flat
from numbadist._math.primitives import int64
from numbadist._rng.noise import uniform
from numbadist._rng.sequential import MOST_ATTEMPTS
from numbadist._rng.xoroshiro import Stream, Word, step
from numbadist._samplers.alias import alias_draw, build_alias_table

State = tuple[Word, Word]
"""A stream's words, which stay in registers as a record's fields do not."""

_MOST_ENTRIES = 2**20


@Kernel
def _alias_table(weights: Row, table: Words) -> float:
    return build_alias_table(weights, table)


def alias_tables(weights: Array) -> Array:
    return _alias_table.rows(1 << max(weights.shape[-1] - 1, 1).bit_length(), weights)


def head_count(count: Array) -> Array:
    """A mean for the head start's sum, at which most attempts succeed and few trials are left."""
    return np.maximum(count - 0.5 * np.sqrt(count), 0.0)


def _reach(variance: Any) -> Any:
    """By Bernstein's inequality, a count is further than this from its mean once in 2⁶⁴ times."""
    return (2 * RARE * variance) ** 0.5 + RARE * 2 / 3 + 1


def head_width(largest_mean: float) -> int:
    reach = _reach(largest_mean)
    return 1 << int(min(largest_mean, reach) + reach + 1).bit_length()


def head_start_pays(width: int, categories: int, laws: int, events: int) -> bool:
    """An entry of a table costs about as much to make as a table saves on one count."""
    return events >= 2 * width * laws and width * categories * laws <= _MOST_ENTRIES


def head_tables(
    mean: Array, width: int, form: Parameterization, *params: Array
) -> tuple[Array, Array]:
    """Each category's lowest count and, end to end, the tables of its excess over that."""
    lowest = np.maximum(np.floor(mean - _reach(mean)), 0.0)
    counts = lowest[..., None] + backend_of(mean).put(np.arange(float(width)))
    log_masses = variates.log_masses(form, counts, *(own[..., None] for own in params))
    return lowest, flat(alias_tables(scaled_exp(log_masses, 1.0)))


def no_head_start(weights: Array) -> tuple[Array, Array]:
    return weights, backend_of(weights).empty((0,), np.dtype(np.uint64))


@scalar
def _head_start(state: State, count: int, lowest: Row, tables: Words, out: Counts) -> Any:
    """Fill `out`, and return the trials that are left and the new state."""
    (s0, s1), width = state, tables.size // out.size
    for _ in range(MOST_ATTEMPTS if width else 0):
        left = count
        for i in range(out.size):
            word, s0, s1 = step(s0, s1)
            out[i] = int64(lowest[i]) + alias_draw(word, tables[i * width : (i + 1) * width])
            left -= out[i]
        if left >= 0:
            return left, s0, s1
    for i in range(out.size):
        out[i] = 0
    return count, s0, s1


@Kernel
def with_replacement(
    stream: Stream, count: float, table: Words, lowest: Row, tables: Words, out: Counts
) -> float:
    left, s0, s1 = _head_start((stream.s0, stream.s1), int64(count), lowest, tables, out)
    for _ in range(left):
        word, s0, s1 = step(s0, s1)
        out[np.uint64(alias_draw(word, table))] += 1
    return 0.0


@Kernel
def without_replacement(
    stream: Stream,
    count: float,
    fewer: float,
    colors: Row,
    table: Words,
    lowest: Row,
    tables: Words,
    out: Counts,
) -> float:
    """Choose the items that are taken or those that stay, whichever are `fewer`.

    A pick is from the whole urn, and fails if that item has gone. At most half of them ever have.
    """
    left, s0, s1 = _head_start((stream.s0, stream.s1), int64(fewer), lowest, tables, out)
    while left > 0:
        word, s0, s1 = step(s0, s1)
        color = np.uint64(alias_draw(word, table))
        word, s0, s1 = step(s0, s1)
        found = uniform(word) * colors[color] < colors[color] - out[color]
        out[color] += found
        left -= found
    for i in range(out.size if fewer < count else 0):
        out[i] = int64(colors[i]) - out[i]
    return 0.0
