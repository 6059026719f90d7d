"""What the laws of counts with a fixed total share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist import constraints
from numbadist._core.discrete import whole_numbers
from numbadist._core.domains import I64, Domain
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.kernel import Counts, Kernel, Row
from numbadist._core.events.law import EventLaw, Streams, constant
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._families.multivariate import rows
from numbadist._math.elementary import exp, maximum, minimum, xlogy
from numbadist._math.jit import scalar_named
from numbadist._math.primitives import floor, int64, sqrt, where
from numbadist._rng.noise import uniform
from numbadist._rng.xoroshiro import Stream, next_word
from numbadist._samplers.binomial import binomial_draw

COUNT = Domain("an integer from 0 to 2**53", 0, 2**53, int)
# Trials are drawn one by one up to this many for each category, where binomials would cost more.
_SEARCHES_EACH = 3


@Kernel
def by_search(stream: Stream, count: float, weights: Row, after: Row, out: Counts) -> float:
    """Each trial finds its category by bisection. `after` is the weight that follows each."""
    for i in range(out.size):
        out[i] = 0
    whole = weights[0] + after[0]
    for _ in range(int(count)):
        target, first, span = uniform(next_word(stream)) * whole, 0, out.size
        while span > 1:
            half = span >> 1
            first += half * (after[np.uint64(first + half - 1)] > target)
            span -= half
        out[np.uint64(first)] += 1
    return 0.0


@Kernel
def by_binomials(stream: Stream, count: float, weights: Row, after: Row, out: Counts) -> float:
    """Each category takes a binomial share of the trials that are left (Davis, 1993)."""
    left = int64(count)
    for i in range(out.size):
        taken, whole = left, weights[i] + after[i]
        if left > 0 and after[i] > 0.0:
            taken = binomial_draw(stream, left, weights[i] / whole, after[i] / whole)
        out[i], left = taken, left - taken
    return 0.0


@Kernel
def apportion(count: float, weights: Row, out: Row) -> float:
    """The counts that maximise Π weightˣ/x!: each in turn goes to the largest weight/(x + 1)."""
    whole, left = rows.total(weights), count
    for i in range(out.size):  # no category ends below its quota, rounded down
        out[i] = floor(count * (weights[i] / whole) * (1.0 - (out.size + 2) * 2.0**-52))
        left -= out[i]
    turns = 0
    while left > 0.0 and turns < 6 * out.size + 8:
        best = 0
        for i in range(out.size):
            best = where(weights[i] / (out[i] + 1.0) > weights[best] / (out[best] + 1.0), i, best)
        out[best], left, turns = out[best] + 1.0, left - 1.0, turns + 1
    return whole


def expectation(name: str, log_mass: Callable[..., float], cost: Callable[..., float]) -> Any:
    """The mean of `cost(k, law)` over a bell-shaped count, in at most 256 terms.

    A wide bell is summed in strides of a quarter of its deviation. It is so smooth that this errs
    by exp(-2π²·16), as the trapezoidal rule does on a normal density.
    """

    @scalar_named(name)
    def expect(mean: float, variance: float, low: float, high: float, law: Any) -> float:
        reach, stride = 10.0 * sqrt(variance) + 40.0, maximum(floor(0.25 * sqrt(variance)), 1.0)
        start, stop = maximum(floor(mean - reach), low), minimum(mean + reach, high)
        moment, whole = 0.0, 0.0
        for step in range(256):
            k = start + step * stride
            if not k <= stop or k - start != step * stride:
                break
            mass = exp(log_mass(k, law))
            moment, whole = moment + xlogy(mass, cost(k, law)), whole + mass
        return moment / whole

    return expect


class CountLaw(EventLaw):
    total_count: Array

    @constant
    def most(self) -> int:
        return int(self.total_count.max())

    def read(self, x: Array) -> tuple[Array, Array]:
        return rows.in_counts(x, self.total_count), x

    def trials(self, streams: Streams, kernel: Kernel, *tables: Array) -> Array:
        """Run a kernel of (stream, count, *tables, out) for each event."""
        out = self.backend.empty((*streams.shape, self.size), I64)
        kernel(self.total_count, *tables, out, call=streams.next_call(1))
        return out

    def scatter(self, streams: Streams, weights: Array, after: Array) -> Array:
        """Multinomial counts."""
        few = self.most <= _SEARCHES_EACH * self.size
        return self.trials(streams, by_search if few else by_binomials, weights, after)


class Counted(Multivariate):
    """Draws are int64, or of any dtype that holds the total count."""

    def _fill(self, out: Array, shape: Shape, claim: Callable[[], Any], backend: Backend) -> None:
        if not self._validated:  # an integer has no NaN to give
            self._validate()
            self._check_rules()
        if (
            out.dtype != I64
            and out.size
            and (most := self._highest()) > whole_numbers(out.dtype)[1]
        ):
            raise ValueError(
                f"{self._form.owner}: {out.dtype} is too small for counts up to {most}"
            )
        super()._fill(out, shape, claim, backend)

    def _highest(self) -> int:
        return self._law.most  # type: ignore[attr-defined]

    @property
    def support(self) -> constraints.Constraint:
        return constraints.multinomial(self.params["total_count"])
