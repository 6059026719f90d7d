"""The multivariate hypergeometric distribution."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from numbadist._core.distribution import parameter
from numbadist._core.events.kernel import Counts, Kernel, Row
from numbadist._core.events.law import Rule, Streams, constant
from numbadist._core.law import Form, Law
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.counts import COUNT, Counted, CountLaw, apportion, expectation
from numbadist._math.elementary import maximum, minimum
from numbadist._math.jit import scalar
from numbadist._math.masses import binomial_mass, hypergeometric_mass, log_of_mass
from numbadist._math.primitives import int64, where
from numbadist._rng.keys import RngLike
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.hypergeometric import hypergeometric_draw, urn_moments

COLORS = COUNT._replace(row=1)
FORM = Form(Law("MultivariateHypergeometric", int), {"colors": COLORS, "total_count": COUNT})


@Kernel
def _room(colors: Row) -> float:
    """How far the urn is from holding 2⁵³. Counting down is exact where adding up is not."""
    room = 2.0**53
    for i in range(colors.size):
        room -= colors[i]
    return room


@Kernel
def _by_marginals(stream: Stream, count: float, colors: Row, after: Row, out: Counts) -> float:
    left = int64(count)
    for i in range(out.size):
        taken = left
        if left > 0 and after[i] > 0.0:
            taken = hypergeometric_draw(stream, int64(colors[i]), int64(after[i]), left)
        out[i], left = taken, left - taken
    return 0.0


@Kernel
def _conditional(x: float, color: float, after: float, taken_after: float) -> float:
    """The log mass of one color's count, given the counts before it."""
    certain = (x + taken_after == 0.0) | (x + taken_after == color + after) | (color * after == 0.0)
    mass = hypergeometric_mass(x, 0.0, color, after, x + taken_after)
    return where(certain, 0.0, log_of_mass(mass))


@Kernel
def _fits(x: Row, colors: Row) -> float:
    fits = True
    for i in range(x.size):
        fits &= x[i] <= colors[i]
    return 1.0 * fits


Urn = tuple[float, float, float]


@scalar
def _marginal(k: float, urn: Urn) -> float:
    good, bad, count = urn
    return _conditional(k, good, bad, count - k)


@scalar
def _cost(k: float, urn: Urn) -> float:
    """The counts are independent binomial ones, given that they sum to `count`."""
    good, bad, count = urn
    whole = good + bad
    p, q = count / whole, (whole - count) / whole
    norm = log_of_mass(binomial_mass(count, 0.0, whole, p, q))
    return good / whole * norm - log_of_mass(binomial_mass(k, 0.0, good, p, q))


_expect = expectation("hypergeometric", _marginal, _cost)


@Kernel
def _mean_cost(good: float, whole: float, count: float) -> float:
    urn = good, whole - good, count
    if count == 0.0 or count == whole or good == 0.0 or good == whole:
        return 0.0
    mean, variance = urn_moments(urn)
    return _expect(mean, variance, maximum(count - urn[1], 0.0), minimum(good, count), urn)


@Kernel
def _moments(good: float, whole: float, count: float) -> tuple[float, float]:
    return urn_moments((good, whole - good, count))


class UrnLaw(CountLaw):
    colors: Array

    def rules(self) -> Iterator[Rule]:
        colors, count = self.given
        yield Rule(colors, "counts that sum to at most 2**53", _room(self.colors) >= 0)
        yield Rule(count, f"at most the sum of {colors}", self.total_count <= self.whole)

    @constant
    def whole(self) -> Array:
        return rows.total(self.colors)

    @constant
    def after(self) -> Array:
        return rows.totals_after.rows(self.size, self.colors)

    def draw(self, streams: Streams) -> Array:
        return self.trials(streams, _by_marginals, self.colors, self.after)

    def read(self, x: Array) -> tuple[Array, Array]:
        return super().read(x)[0] * _fits(x, self.colors), x

    def log_prob(self, x: Array) -> Array:
        taken_after = rows.totals_after.rows(self.size, x)
        return rows.total(_conditional(x, self.colors, self.after, taken_after))

    @property
    def _marginals(self) -> tuple[Array, Array, Array]:
        return self.colors, self.whole[..., None], self.total_count[..., None]

    def mean(self) -> Array:
        return _moments(*self._marginals)[0]

    def variance(self) -> Array:
        return _moments(*self._marginals)[1]

    def mode(self) -> Array:
        return apportion.rows(self.size, self.total_count, self.colors + 1.0)

    def entropy(self) -> Array:
        return rows.total(_mean_cost(*self._marginals))


class MultivariateHypergeometric(Counted):
    """The counts by color among n = `total_count` items, taken from an urn without replacement.

    The urn holds `colors[i]` items of color i, and at most 2⁵³ in all. The mass is
    Π C(colorsᵢ, xᵢ)/C(Σ colors, n). A draw is one hypergeometric draw for each color.

    >>> float(MultivariateHypergeometric([1, 1, 2], 2).prob([1, 0, 1]).round(4))
    0.3333
    """

    _FORMS, _LAW = (FORM,), UrnLaw
    colors, total_count = parameter("colors"), parameter("total_count")

    def __init__(
        self,
        colors: ArrayLike,
        total_count: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(FORM, (colors, total_count), dtype, device, rng, validate_args)

    def _highest(self) -> int:
        return min(super()._highest(), int(self._params[0].max()))
