"""What the laws of counts with a fixed total share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.discrete import whole_numbers
from numbadist._core.domains import I64
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.kernel import Counts, Kernel, Row
from numbadist._core.events.law import EventLaw, Streams, constant
from numbadist._core.law import Parameterization
from numbadist._engine.backend import Array
from numbadist._families.discrete import binomial
from numbadist._families.multivariate import poissonization, rows, variates
from numbadist._fit import Estimate, Params, Problem, Sample, start_of
from numbadist._fit.sample import now
from numbadist._fit.starts import estimate_of_shares
from numbadist._math.elementary import ULP, exp, log, maximum, minimum, xlogy
from numbadist._math.primitives import floor, sqrt, where
from numbadist._rng.noise import uniform
from numbadist._rng.xoroshiro import Stream, next_word

BINOMIAL: Parameterization = binomial.Binomial._FORMS[1]
# Trials are drawn one by one up to this many for each category, where splits would cost more.
SEARCHES_EACH = 2
_HEAD_START_FROM = 4
_SMALL_ENTROPY = 0.5


@scalar
def category_at(target: float, after: Row) -> int:
    """The first category that is followed by a weight of at most `target`, by bisection."""
    first, span = 0, after.size
    while span > 1:
        half = span >> 1
        first += half * (after[np.uint64(first + half - 1)] > target)
        span -= half
    return first


@Kernel
def by_search(stream: Stream, count: float, weights: Row, after: Row, out: Counts) -> float:
    """One trial at a time. `after` is the weight that follows each category."""
    for i in range(out.size):
        out[i] = 0
    whole = weights[0] + after[0]
    for _ in range(int(count)):
        out[category_at(uniform(next_word(stream)) * whole, after)] += 1
    return 0.0


@Kernel
def apportion(count: float, weights: Row, out: Row) -> float:
    """The counts that maximise Π weightˣ/x!: each in turn goes to the largest weight/(x + 1)."""
    whole, left = rows.total(weights), count
    for i in range(out.size):  # no category ends below its quota, rounded down
        out[i] = floor(count * (weights[i] / whole) * (1.0 - (out.size + 2) * ULP))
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


def with_small_entropies(entropy: Array, weights: Array, of_top: Any, ways: Any) -> Array:
    """A small entropy has cancelled in its sum over the categories, and is found another way.

    It is that of the heaviest category's count, `of_top(weight, rest)`, and the mean of that of the
    others given their total. `ways(weight, rest)` is the mean log of the number of ways for a
    category to have its count. Each of those logs is exactly 0 at the likely counts.
    """
    small = entropy < _SMALL_ENTROPY
    if weights.shape[-1] < 2 or not small.any():
        return entropy
    ranked = np.sort(weights, axis=-1)
    top, lesser = ranked[..., -1:], ranked[..., :-1].copy(order="C")
    rest = rows.total(lesser)[..., None]
    within = ways(rest, top)[..., 0] - rows.total(ways(lesser, (rest - lesser) + top))
    redone = of_top(top[..., 0], rest[..., 0]) + within
    return np.where(small & (redone == redone), redone, entropy)


def halvings(weights: Array) -> tuple[tuple[Array, Array], ...]:
    """Merge the last half of the categories into the first, until one is left.

    The result has the weights that meet in each round, from the last round to the first.
    """
    rounds = []
    while (size := weights.shape[-1]) > 1:
        first, second = weights[..., : size // 2], weights[..., (size + 1) // 2 :]
        rounds.append((second, first))
        weights = np.concatenate([first + second, weights[..., size // 2 : (size + 1) // 2]], -1)
    return tuple(reversed(rounds))


@Kernel
def log_odds(weight: float, other: float) -> float:
    return where(weight == other, 0.0, log(weight / other))


def log_odds_of_halves(weights: Array) -> tuple[tuple[Array], ...]:
    return tuple((log_odds(*pair),) for pair in halvings(weights))


class CountLaw(EventLaw):
    total_count: Array

    @constant
    def most(self) -> int:
        count = self.total_count
        return int(count.item() if count.size == 1 else count.max())

    def read(self, x: Array) -> tuple[Array, Array]:
        return rows.in_counts(x, self.total_count), x

    def trials(self, streams: Streams, kernel: Kernel, *tables: Array | int) -> Array:
        """Run a kernel of (stream, count, *tables, out) for each event."""
        out = streams.result(self.event, I64)
        kernel(self.total_count, *tables, out, call=streams.next_call(1))
        return out

    def by_halves(
        self, streams: Streams, form: Parameterization, rounds: tuple[tuple[Array, ...], ...]
    ) -> Array:
        """Undo the `halvings`, splitting each count by a draw of a univariate law.

        That is K - 1 draws in log K calls, which fill SIMD lanes where a chain of them would not.
        """
        out, size = streams.result(self.event, I64), 1
        out[..., 0] = self.total_count
        for weights in rounds:
            pairs = weights[0].shape[-1]
            first, second = out[..., :pairs], out[..., size : size + pairs]
            params = (first, *weights) if form is BINOMIAL else (*weights, first)
            first -= variates.fill(streams, second, form, *params)
            size += pairs
        return out

    @constant
    def laws(self) -> int:
        """How many different laws the batch holds."""
        return math.prod(np.broadcast_shapes(*(p.shape[: self.axes] for p in self.given.values())))

    @constant
    def head_width(self) -> int:
        return poissonization.head_width(float(self.head_means.max()))  # type: ignore[attr-defined]

    def wants_head_start(self, streams: Streams, most_left: int) -> bool:
        """Whether it saves many trials, leaves few enough, and repays its tables."""
        if not _HEAD_START_FROM * self.size < self.most <= most_left**2:
            return False
        return poissonization.head_start_pays(self.head_width, self.size, self.laws, streams.events)

    @property
    def has_few_trials(self) -> bool:
        return self.most <= SEARCHES_EACH * self.size


class Counted(Multivariate):
    """Draws are int64, or of any dtype that holds the total count."""

    has_rsample = False

    def _require_drawable(self, dtype: np.dtype, size: int) -> None:
        if not self._validated:  # an integer has no NaN to give
            self._check_rules()
        if dtype != I64 and size and (most := self._highest()) > whole_numbers(dtype)[1]:
            raise ValueError(f"{self._form.owner}: {dtype} is too small for counts up to {most}")

    def _highest(self) -> int:
        return self._law.most  # type: ignore[attr-defined]

    @property
    def support(self) -> constraints.Constraint:
        return constraints.multinomial(self.params["total_count"])


def total_counts(x: np.ndarray) -> Params:
    """A fit reads each row's `total_count` from the row, unless it is given."""
    totals = now(np.nansum(x, -1))
    return {"total_count": totals.flat[0].item() if np.ptp(totals) == 0 else totals}


def shares_start(sample: Sample, known: Params) -> Params:
    means = sample.mean(sample.x)
    return {"probs": means / means.sum(-1, keepdims=True)}


def solve_for_shares(problem: Problem) -> Estimate:
    sample = problem.sample
    trials = sample.total * sample.mean(sample.x).sum(-1)
    return estimate_of_shares(problem, start_of(problem, sample)["probs"], trials)
