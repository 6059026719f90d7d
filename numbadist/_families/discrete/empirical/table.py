"""The same formulas for sorted values, their `merged` weights and their `running_totals`."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.law import Law, Parameterization
from numbadist._families.discrete.empirical.formulas import is_reached, log_of_mass, smaller_tail
from numbadist._families.discrete.row_weights import last_with_weight
from numbadist._families.running_totals import LEAST_PEAK, TOTALS, count_at_most
from numbadist._families.weighted_rows import PLACES
from numbadist._math.compensated import plus, settled
from numbadist._math.elementary import next_above, xlogy
from numbadist._math.primitives import INF, NAN, where
from numbadist._math.tail import Tail
from numbadist._rng.noise import UNIFORM


@Kernel
def merged(values: Row, weights: Row, masses: Row) -> float:
    """The last of each run of equal values gets all their weight. An invalid one gives NaN."""
    run = 0.0, 0.0
    for i in range(values.size):
        run = plus(run, where(0.0 <= weights[i] <= 1e300, weights[i], NAN))
        ends = i + 1 == values.size or values[i + 1] != values[i]
        masses[i], run = where(ends, settled(run), 0.0), where(ends, (0.0, 0.0), run)
    return 0.0


@scalar
def _norm_of_table(values: Row, masses: Row, below: Row, above: Row) -> tuple[float]:
    total, valid = below[values.size], True
    for i in range(values.size):
        valid &= (abs(values[i]) <= 1e300) & (masses[i] >= 0.0)
    return (where(valid & (total >= LEAST_PEAK), total, NAN),)


@scalar
def _rank(x: float, values: Row) -> int:
    """How many of the sorted values are at most x."""
    return where(x >= values[0], count_at_most(x, values, values.size), 0)


@scalar
def _mass_at(x: float, values: Row, masses: Row) -> tuple[int, float]:
    k = count_at_most(x, values, values.size) - 1
    return k, where(values[k] == x, masses[k], 0.0)


_LAW = Law("Empirical table", prepare=_norm_of_table)
TABLE = Parameterization(
    _LAW, {"values": PLACES} | dict.fromkeys(("masses", "below", "above"), TOTALS)
)


@_LAW.formula
def support(values: Row, masses: Row, below: Row, above: Row) -> tuple[float, float]:
    return -INF, INF


@_LAW.formula
def quantile_ends(values: Row, masses: Row, below: Row, above: Row) -> tuple[float, float]:
    return values[0], values[last_with_weight(masses, False)]


@_LAW.formula
def log_prob(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
    k, mass = _mass_at(x, values, masses)
    rest = total - mass
    if rest < mass:
        rest = below[_rank(-next_above(-x), values)] + above[k + 1]
    return log_of_mass(mass, rest, total)


@_LAW.formula
def prob(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
    return _mass_at(x, values, masses)[1] / total


@_LAW.formula
def place(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
    k, mass = _mass_at(x, values, masses)
    return where(mass > 0.0, np.float64(k), where(x == x, -1.0, NAN))


@_LAW.formula
def neighbours(
    x: float, values: Row, masses: Row, below: Row, above: Row, total: float
) -> tuple[float, float]:
    k = count_at_most(x, values, values.size)
    return values[k - 1], values[min(k, values.size - 1)]


@_LAW.formula
def tail(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> Tail:
    k = _rank(x, values)
    return smaller_tail(below[k], above[k], total)


@_LAW.formula
def quantile(
    p: float, upper: bool, values: Row, masses: Row, below: Row, above: Row, total: float
) -> float:
    k, length = 0, values.size
    while length > 1:
        half = length >> 1
        smaller = smaller_tail(below[np.uint64(k + half)], above[np.uint64(k + half)], total)
        k += where(is_reached(p, upper, smaller), 0, half)
        length -= half
    return values[k]


@_LAW.formula_with(noise=(UNIFORM,))
def variate(
    u: float, values: Row, masses: Row, below: Row, above: Row, total: float
) -> tuple[float, bool]:
    return values[count_at_most(u * total, below, values.size) - 1], True


@_LAW.formula
def draw(x: float, values: Row, masses: Row, below: Row, above: Row) -> float:
    return x


@_LAW.formula
def mode(values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
    best = 0
    for k in range(values.size):
        best = where(masses[k] > masses[best], k, best)
    return values[best]


@_LAW.formula
def entropy(values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
    nats, before = (0.0, 0.0), 0.0
    for k in range(values.size):
        log_mass = log_of_mass(masses[k], before + above[k + 1], total)
        nats = plus(nats, -xlogy(masses[k] / total, log_mass))
        before = where(masses[k] > 0.0, below[k + 1], before)
    return settled(nats)
