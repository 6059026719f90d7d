"""The uniform distribution on a range of integers."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.discrete import Discrete, extreme
from numbadist._core.domains import INTEGER, Domain, Relation
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parametric import ENUMERABLE
from numbadist._core.scipy_names import scipy_names
from numbadist._fit import (
    Estimate,
    Method,
    Params,
    Problem,
    Sample,
    each_series,
    evaluated,
    maximize,
    register_fit,
    start_of,
)
from numbadist._fit.sample import Values
from numbadist._math.elementary import log
from numbadist._math.primitives import INF, NAN, floor, int64, like, where
from numbadist._math.tail import Tail
from numbadist._rng.noise import WORD
from numbadist._rng.xoroshiro import U64, Stream, Word
from numbadist._samplers.integers import offset_attempt, offset_squeeze


@scalar
def _last(high: int) -> int:
    """Kernels get `high` modulo 2⁶⁴, so that 2⁶³ can be one."""
    return int64(U64(high) - U64(1))


@scalar
def _ordered(low: int, high: int) -> bool:
    return low <= _last(high)


LAW: Law = Law("DiscreteUniform", int, exact_values=True)
_PAST_END = Domain("an integer from -2**63 + 1 to 2**63", 1 - 2**63, 2**63, int)


@family(
    LAW, relation=Relation("low must be less than high", lambda low, high: low < high, _ordered)
)
class DiscreteUniform(Discrete):
    r"""The uniform distribution on a range of integers.

    $$ P(X = k) = \frac{1}{b - a}, \quad k = a, \ldots, b - 1 $$

    Parameters
    ----------
    low : array_like
        The least value $a$.
    high : array_like
        The integer $b > a$ just above the greatest value, as in Python's `range`.

    Notes
    -----
    The range may be the whole of int64, and integers are compared exactly even beyond $2^{53}$.
    Draws use Lemire's (2019) method, which has no modulo bias. There is no `mode`.

    SciPy's `randint(low, high)` is `DiscreteUniform(low, high)`.

    Examples
    --------
    >>> float(DiscreteUniform(0, 8).cdf(1))
    0.25
    """

    low: Parameter = Parameter(INTEGER, constraint=constraints.dependent, typical=0)
    high: Parameter = Parameter(_PAST_END, constraint=constraints.dependent, typical=1000)
    has_enumerate_support = ENUMERABLE

    @property
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(self.low, self._params[1] - 1)

    def _draw_range(self) -> tuple[int, int]:
        return extreme(self._params[0], "min"), extreme(self._params[1], "max") - 1


@scalar
def _span(low: int, high: int) -> Word:
    return U64(high) - U64(low)


@scalar
def _count(low: int, high: int) -> float:
    return where(low == high, 2.0**64, np.float64(_span(low, high)))


@scalar
def _place(x: float, low: int, high: int) -> tuple[int, bool, bool]:
    """⌊x⌋, and whether it lies below or above the range. The edges only compare rounded bounds."""
    beyond = (like(0.5, x) != 0) & (x >= 2.0**63)  # a float too large to convert
    k = int64(where(beyond, like(0, x), x))
    k -= k > x
    return k, (k < low) & (not beyond), (k > _last(high)) | beyond


@LAW.formula
def support(low: int, high: int) -> tuple[float, float]:
    return np.float64(low), np.float64(_last(high))


@scalar
def _careful_variate(stream: Stream, word: Word, low: int, high: int) -> tuple[Word, bool]:
    return offset_attempt(word, _span(low, high))


@LAW.formula_with(noise=(WORD,), fallback=_careful_variate)
def variate(word: Word, low: int, high: int) -> tuple[Word, bool]:
    return offset_squeeze(word, _span(low, high))


@LAW.formula
def draw(offset: Word, low: int, high: int) -> int:
    return int64(U64(low) + offset)


@LAW.formula
def log_prob(x: float, low: int, high: int) -> float:
    _, below, above = _place(x, low, high)
    return where(below | above, -INF, 0.0 - log(_count(low, high)))


@LAW.formula
def prob(x: float, low: int, high: int) -> float:
    _, below, above = _place(x, low, high)
    return where(below | above, 0.0, 1.0 / _count(low, high))


@scalar
def _shares(x: float, low: int, high: int) -> tuple[float, float]:
    k, below, above = _place(x, low, high)
    if below | above:
        return where(below, 0.0, 1.0), where(below, 1.0, 0.0)
    count = _count(low, high)
    return (np.float64(_span(low, k)) + 1.0) / count, np.float64(_span(k, _last(high))) / count


@LAW.formula
def cdf(x: float, low: int, high: int) -> float:
    return _shares(x, low, high)[0]


@LAW.formula
def sf(x: float, low: int, high: int) -> float:
    return _shares(x, low, high)[1]


@LAW.formula
def tail(x: float, low: int, high: int) -> Tail:
    lower, upper = _shares(x, low, high)
    return where(upper < lower, upper, lower), 0.0, upper < lower


@LAW.formula
def quantile(p: float, upper: bool, low: int, high: int) -> float:
    # The product can round across a whole number, so it is checked as `cdf` and `sf` would divide.
    count = _count(low, high)
    inside = floor(p * count)
    inside += where((inside + 1.0) / count <= p, 1.0, where(inside / count > p, -1.0, 0.0))
    if upper:
        return np.float64(int64(U64(_last(high)) - U64(inside)))
    return np.float64(int64(U64(low) + U64(inside) - U64(inside / count == p)))


@LAW.formula
def mean(low: int, high: int) -> float:
    last = _last(high)
    return ((low >> 1) + (last >> 1)) + 0.5 * ((low & 1) + (last & 1))


@LAW.formula
def variance(low: int, high: int) -> float:
    count = _count(low, high)
    return (count - 1.0) * (count + 1.0) / 12.0


@LAW.formula
def skewness(low: int, high: int) -> float:
    return where(_count(low, high) > 1.0, 0.0, NAN)


@LAW.formula
def kurtosis(low: int, high: int) -> float:
    spread = variance(low, high)
    return where(spread > 0.0, -1.2 - 0.2 / spread, NAN)


@LAW.formula
def entropy(low: int, high: int) -> float:
    return log(_count(low, high))


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"low": int(sample.least), "high": int(sample.most) + 1}


@each_series
def _fit_solve(problem: Problem) -> Estimate:
    if problem.sample.censoring is not None:
        return maximize(problem)
    estimate = evaluated(problem, start_of(problem, problem.sample))
    return estimate.noting("the ends bound the support, so they have no standard errors")


register_fit(
    DiscreteUniform, Method(Values("an integer"), by_row=False, start=_fit_start, solve=_fit_solve)
)


scipy_names(randint=lambda low, high, loc: DiscreteUniform(low + loc, high + loc))
