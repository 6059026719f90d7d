"""The multivariate hypergeometric distribution."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.events.kernel import Counts, Kernel, Row, Words
from numbadist._core.events.law import Rule, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import number, scipy_classes
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.discrete import binomial, hypergeometric
from numbadist._families.discrete.counts import COUNT
from numbadist._families.multivariate import poissonization, rows, variates
from numbadist._families.multivariate.counts import (
    Counted,
    CountLaw,
    apportion,
    expectation,
    halvings,
    total_counts,
    with_small_entropies,
)
from numbadist._families.multivariate.elementwise import scaled_exp
from numbadist._fit import (
    COUNTS,
    Estimate,
    Method,
    Problem,
    Sample,
    each_series,
    evaluated,
    register_fit,
)
from numbadist._fit.diagnosis import NO_MAXIMUM
from numbadist._fit.estimate import FOUND
from numbadist._fit.sample import now
from numbadist._math.beta import log_beta
from numbadist._math.elementary import log, maximum, minimum
from numbadist._math.masses import binomial_mass, hypergeometric_mass, log_of_mass
from numbadist._math.primitives import int64
from numbadist._rng.xoroshiro import Stream, step
from numbadist._samplers.alias import alias_draw
from numbadist._samplers.hypergeometric import Urn, urn_moments

COLORS = COUNT._replace(row=1)
# Picks beat splits up to this many for each color.
_PICKS_EACH = 8
# Tables for all the counts that may be left pay after this many events, and this many for each
# entry of one color's tables.
_CHAIN_FROM, _EVENTS_EACH, _MOST_ENTRIES = 2**13, 4, 2**18


@Kernel
def _room(colors: Row) -> float:
    """How far the urn is from holding 2⁵³. Counting down is exact where adding up is not."""
    room = 2.0**53
    for i in range(colors.size):
        room -= colors[i]
    return room


@Kernel
def _fits(x: Row, colors: Row) -> float:
    fits = True
    for i in range(x.size):
        fits &= x[i] <= colors[i]
    return 1.0 * fits


@Kernel
def _by_chain(stream: Stream, count: float, width: int, tables: Words, out: Counts) -> float:
    """Each color but the last has a table of `width` words for each count that may be left."""
    left, last, s0, s1 = int64(count), out.size - 1, stream.s0, stream.s1
    each = tables.size // last
    for i in range(last):
        word, s0, s1 = step(s0, s1)
        start = np.uint64(i * each + left * width)
        out[i] = taken = alias_draw(word, tables[start : start + np.uint64(width)])
        left -= taken
    out[last] = left
    return 0.0


@scalar
def _marginal(k: float, urn: Urn) -> float:
    good, bad, count = urn
    return log_of_mass(hypergeometric_mass(k, 0.0, good, bad, count))


@scalar
def _cost(k: float, urn: Urn) -> float:
    """The counts are independent binomial ones, given that they sum to `count`."""
    good, bad, count = urn
    whole = good + bad
    p, q = count / whole, (whole - count) / whole
    norm = log_of_mass(binomial_mass(count, whole, p, q))
    return good / whole * norm - log_of_mass(binomial_mass(k, good, p, q))


_expect = expectation("hypergeometric", _marginal, _cost)


@Kernel
def _mean_cost(good: float, whole: float, count: float) -> float:
    urn = good, whole - good, count
    if count == 0.0 or count == whole or good == 0.0 or good == whole:
        return 0.0
    mean, variance = urn_moments(urn)
    return _expect(mean, variance, maximum(count - urn[1], 0.0), minimum(good, count), urn)


@scalar
def _log_ways(k: float, urn: Urn) -> float:
    good = urn[0]
    return 0.0 if k == 0.0 or k == good else -log_beta(k, good - k + 1.0) - log(k)


_expect_log_ways = expectation("hypergeometric_ways", _marginal, _log_ways)


@Kernel
def _mean_log_ways(good: float, bad: float, count: float) -> float:
    urn = good, bad, count
    mean, variance = urn_moments(urn)
    return _expect_log_ways(mean, variance, maximum(count - bad, 0.0), minimum(good, count), urn)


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

    @constant
    def rounds(self) -> tuple[tuple[Array, Array], ...]:
        return halvings(self.colors)

    @constant
    def fewer(self) -> Array:
        return np.minimum(self.total_count, self.whole - self.total_count)

    @constant
    def table(self) -> Array:
        """An empty urn is never picked from, but a table needs some weight."""
        return poissonization.alias_tables(self.colors + (self.whole == 0)[..., None])

    @constant
    def head_chance(self) -> Array:
        return (poissonization.head_count(self.fewer) / np.maximum(self.whole, 1.0))[..., None]

    @constant
    def head_means(self) -> Array:
        return self.colors * self.head_chance

    @constant
    def head(self) -> tuple[Array, Array]:
        law = binomial.Binomial._FORMS[0], self.colors, self.head_chance
        return poissonization.head_tables(self.head_means, self.head_width, *law)

    @constant
    def chain_width(self) -> int:
        return 1 << max(min(self.most, int(self.colors[..., :-1].max())), 1).bit_length()

    @constant
    def chain(self) -> Array:
        """Each count is hypergeometric, given those before it. No draw leaves more than remain."""
        good, bad = (own[..., :-1, None, None] for own in (self.colors, self.after))
        left = np.minimum(self.backend.put(np.arange(self.most + 1.0))[:, None], good + bad)
        counts = self.backend.put(np.arange(float(self.chain_width)))
        logs = variates.log_masses(hypergeometric.Hypergeometric._FORMS[0], counts, good, bad, left)
        return poissonization.alias_tables(scaled_exp(logs, 1.0)).reshape(*logs.shape[:-3], -1)

    def wants_chain(self, streams: Streams) -> bool:
        """Whether it takes fewer look-ups than picks would, and repays its tables."""
        if streams.events < _CHAIN_FROM or not 1 < self.size <= self.most:
            return False
        entries = (self.most + 1) * self.chain_width * self.laws
        return _EVENTS_EACH * entries <= streams.events and entries * self.size <= _MOST_ENTRIES

    def draw(self, streams: Streams) -> Array:
        if self.wants_chain(streams):
            return self.trials(streams, _by_chain, self.chain_width, self.chain)
        picks = _PICKS_EACH * self.size
        if (ahead := self.wants_head_start(streams, picks)) or self.most <= picks:
            head = self.head if ahead else poissonization.no_head_start(self.colors)
            urn = self.fewer, self.colors, self.table
            return self.trials(streams, poissonization.without_replacement, *urn, *head)
        return self.by_halves(streams, hypergeometric.Hypergeometric._FORMS[0], self.rounds)

    def read(self, x: Array) -> tuple[Array, Array]:
        return super().read(x)[0] * _fits(x, self.colors), x

    def log_prob(self, x: Array) -> Array:
        """Each count is hypergeometric, given those before it."""
        left = x + rows.totals_after.rows(self.size, x)
        return rows.total(
            variates.log_masses(
                hypergeometric.Hypergeometric._FORMS[0], x, self.colors, self.after, left
            )
        )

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
        count = self.total_count

        def of_top(good: Array, bad: Array) -> Array:
            urn = [each.astype(np.int64) for each in (good, bad, count)]
            return hypergeometric.Hypergeometric(
                urn[0], urn[1], urn[2], validate_args=False
            ).entropy()

        def ways(good: Array, bad: Array) -> Array:
            return _mean_log_ways(good, bad, count[..., None])

        entropy = rows.total(_mean_cost(*self._marginals))
        return with_small_entropies(entropy, self.colors, of_top, ways)


@family(Law("MultivariateHypergeometric", int))
class MultivariateHypergeometric(Counted):
    r"""The multivariate hypergeometric distribution, of counts in a sample without replacement.

    An urn holds items of $K$ colors. The variable is the number of each color in a random sample.

    $$
    P(X = x) = \frac{\binom{m_1}{x_1} \cdots \binom{m_K}{x_K}}{\binom{m_1 + \cdots + m_K}{n}}, \quad
    \sum_i x_i = n
    $$

    Parameters
    ----------
    colors : array_like
        The number $m_i$ of items of each color, along the last axis. Their total is at most
        $2^{53}$.
    total_count : array_like
        The size $n$ of the sample, which is at most that total.

    Notes
    -----
    A few items are picked one by one. With more, independent binomial counts supply most of them.
    Where it is faster, a draw is instead $K - 1$ hypergeometric draws, which a large sample from
    one distribution takes from alias tables.

    SciPy's `multivariate_hypergeom(m, n)` is `MultivariateHypergeometric(m, n)`.

    Examples
    --------
    >>> float(MultivariateHypergeometric([1, 1, 2], 2).prob([1, 0, 1]).round(4))
    0.3333
    """

    colors: Parameter = Parameter(COLORS, typical=(40 * typical.WEIGHTS).astype(int))
    total_count: Parameter = Parameter(COUNT, typical=50)
    _LAW = UrnLaw

    def _highest(self) -> int:
        return min(super()._highest(), int(self._params[0].max()))


scipy_classes(multivariate_hypergeom_frozen=lambda f: MultivariateHypergeometric(f.m, number(f.n)))


def _best_urn(sample: Sample, size: int) -> np.ndarray:
    """Of this many items. The likelihood is concave in each count, so greedy moves find it."""
    x, means = now(sample.x), sample.mean(sample.x)
    colors = np.maximum(np.floor(size * means / means.sum()), sample.most)

    def gains(counts: np.ndarray) -> np.ndarray:
        """Of one more item of each color. It is infinite while there are too few for some row."""
        found = -sample.mean(np.log1p(-x / (counts + 1)))
        return np.where(counts < sample.most, np.inf, found)

    while True:
        more, fewer, spare = gains(colors), gains(colors - 1), size - colors.sum()
        if not spare and more.max() <= fewer.min():
            return colors.astype(np.int64)
        colors[more.argmax()] += spare >= 0
        colors[fewer.argmin()] -= spare <= 0


@each_series
def _fit_solve(problem: Problem) -> Estimate:
    """The urn's size is sought on ever finer grids. One with no end is a multinomial law."""
    sample = problem.sample
    tried: dict[int, Estimate] = {}
    sizes = np.geomspace(least := max(sample.most.sum(), 1), most := 1e6 * least, 60)
    while fresh := sorted(set(np.rint(sizes).astype(int).tolist()) - set(tried)):
        for size in fresh:
            urn = problem.known | {"colors": _best_urn(sample, size)}
            tried[size] = evaluated(problem, urn, FOUND)
        order = sorted(tried)
        place = max(range(len(order)), key=lambda i: tried[order[i]].log_likelihood)
        # Rounding makes the likelihood jagged, so the next grid spans more than two neighbours.
        sizes = np.linspace(order[max(place - 8, 0)], order[min(place + 8, len(order) - 1)], 48)
        if order[place] > most / 100:
            trend = "the likelihood rises as the urn grows, toward a multinomial law"
            return tried[order[place]].failing(f"{NO_MAXIMUM}: {trend}")
    return tried[order[place]].noting("an integer parameter has no standard error")


register_fit(MultivariateHypergeometric, Method(COUNTS, solve=_fit_solve, implied=total_counts))
