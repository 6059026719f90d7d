"""The same formulas as look-ups, given the `running_totals` and the `log_heights` too."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.law import Law, Parameterization
from numbadist._families.continuous.histogram import formulas
from numbadist._families.continuous.histogram.formulas import (
    LAW,
    bin_of,
    lesser_side,
    log_height,
    norm_of,
    point_in,
    quantile_in,
    tail_in,
)
from numbadist._families.discrete.categorical import PROBS
from numbadist._families.discrete.row_weights import norm
from numbadist._families.running_totals import TOTALS, count_at_most, first_reaching
from numbadist._families.weighted_rows import PLACES
from numbadist._math.elementary import TINY, maximum, minimum
from numbadist._math.primitives import NAN, where
from numbadist._math.tail import Tail
from numbadist._rng.noise import UNIFORM


@Kernel
def log_heights(weights: Row, edges: Row, logs: Row) -> float:
    peak, _, log_total = norm(weights, False)
    for k in range(weights.size):
        logs[k] = log_height(k, weights, edges, peak, log_total)
    return 0.0


@scalar
def _norm_of_table(
    weights: Row, edges: Row, below: Row, above: Row, logs: Row
) -> tuple[float, float]:
    return norm_of(weights, edges)[:2]


_LAW = Law("Histogram table", prepare=_norm_of_table)
_LAW.formulas["closed_ends"] = LAW.formulas["closed_ends"]
TABLE = Parameterization(
    _LAW, {"weights": PROBS, "edges": PLACES} | dict.fromkeys(("below", "above", "logs"), TOTALS)
)


@_LAW.formula
def support(weights: Row, edges: Row, below: Row, above: Row, logs: Row) -> tuple[float, float]:
    return formulas.support(weights, edges)


@_LAW.formula
def quantile_ends(
    weights: Row, edges: Row, below: Row, above: Row, logs: Row
) -> tuple[float, float]:
    return formulas.quantile_ends(weights, edges)


@scalar
def far_tail(
    x: float,
    weights: Row,
    edges: Row,
    below: Row,
    above: Row,
    logs: Row,
    peak: float,
    total: float,
) -> Tail:
    k = bin_of(x, weights, edges)
    return tail_in(x, k, (below[k], above[k + 1]), weights, edges, total)


@_LAW.formula_with(fallback=far_tail)
def tail(
    x: float,
    weights: Row,
    edges: Row,
    below: Row,
    above: Row,
    logs: Row,
    peak: float,
    total: float,
) -> Tail:
    k = bin_of(x, weights, edges)
    mass, upper = lesser_side(x, k, (below[k], above[k + 1]), weights, edges)
    return where(mass >= TINY * maximum(total, 1.0), mass / total, NAN), 0.0, upper


@_LAW.formula
def quantile(
    p: float,
    upper: bool,
    weights: Row,
    edges: Row,
    below: Row,
    above: Row,
    logs: Row,
    peak: float,
    total: float,
) -> float:
    level, side = minimum(p, 1.0 - p), upper != (p > 0.5)
    k = first_reaching(level, side, below, above, total)
    passed = where(side, above[k + 1], below[k])
    return quantile_in(level, side, k, passed, weights, edges, total)


@_LAW.formula_with(noise=(UNIFORM, UNIFORM))
def variate(
    u: float,
    v: float,
    weights: Row,
    edges: Row,
    below: Row,
    above: Row,
    logs: Row,
    peak: float,
    total: float,
) -> tuple[float, bool]:
    k = count_at_most(u * total, below, weights.size) - 1
    return point_in(k, v, False, edges), True


@_LAW.formula
def draw(x: float, weights: Row, edges: Row, below: Row, above: Row, logs: Row) -> float:
    return x


@_LAW.formula
def log_prob(
    x: float,
    weights: Row,
    edges: Row,
    below: Row,
    above: Row,
    logs: Row,
    peak: float,
    total: float,
) -> float:
    return logs[np.uint64(bin_of(x, weights, edges))]
