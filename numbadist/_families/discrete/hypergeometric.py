"""The hypergeometric distribution."""

from __future__ import annotations

from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import routine, scalar
from numbadist._core.declaration import Parameter
from numbadist._core.discrete import extreme
from numbadist._core.domains import Relation
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parametric import ENUMERABLE
from numbadist._core.scipy_names import scipy_names
from numbadist._families.discrete.counts import (
    COUNT,
    MOST,
    NEARLY_CERTAIN,
    Counts,
    bernstein_range,
    is_count,
    skewed_guess,
)
from numbadist._fit import COUNTS, Method, Params, Sample, register_fit
from numbadist._math.beta import imbalance
from numbadist._math.differences import log_gamma_cross
from numbadist._math.elementary import exp, maximum, minimum, times_exp
from numbadist._math.masses import (
    FAR,
    VANISHED,
    hypergeometric_mass,
    log_of_mass,
    urn_cells,
    wide_hypergeometric_log_mass,
)
from numbadist._math.primitives import NAN, floor, int64, sqrt, where
from numbadist._math.sums import Profile, sums_of
from numbadist._math.tail import Tail
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.hypergeometric import (
    Urn,
    good_taken,
    reduced_urn,
    urn_attempt,
    urn_finish,
    urn_moments,
    urn_ratio,
    urn_rejection,
    urn_retry,
)
from numbadist._samplers.poisson import REJECTION_FROM

_LIFTED = -24.0  # a tail that starts from this log mass is still the smaller one
_Magnified = tuple[Urn, float]
"""An urn, and a whole number that is added to each of its log masses."""


def _fits(good: Any, bad: Any, count: Any) -> Any:
    return (count <= good + bad) & (good + bad <= MOST)


_compiled_fits = scalar(_fits)


@scalar
def _is_urn(good: int, bad: int, count: int) -> bool:
    return is_count(good) & is_count(bad) & is_count(count) & _compiled_fits(good, bad, count)


def urn_rule(good: str, bad: str, count: str) -> Relation:
    return Relation(f"{good} + {bad} must be from {count} to 2**53", _fits, _is_urn)


LAW: Law = Law("Hypergeometric", int)


@family(LAW, relation=urn_rule("good", "bad", "total_count"))
class Hypergeometric(Counts):
    r"""The hypergeometric distribution, of successes in a sample taken without replacement.

    A population has items of two kinds, which NumPy calls good and bad. The variable is the number
    of good items in a random sample.

    $$
    P(X = k) = \frac{\binom{g}{k} \binom{b}{n - k}}{\binom{g + b}{n}}, \quad \max(0, n - b) \le k
    \le \min(n, g)
    $$

    Parameters
    ----------
    good : array_like
        The number $g$ of good items in the population.
    bad : array_like
        The number $b$ of other items. The total $g + b$ is at most $2^{53}$.
    total_count : array_like
        The size $n \le g + b$ of the sample.

    Notes
    -----
    A very small tail probability $P$ has a relative error of about 1e-15 times $|\log P|$.

    Draws invert the cdf if the mean is small, and otherwise use rejection under the envelope of
    Hörmann's (1993) binomial sampler. A large sample from one distribution comes from an alias
    table.

    SciPy's `hypergeom(M, n, N)` is `Hypergeometric(n, M - n, N)`.

    Examples
    --------
    >>> float(Hypergeometric(5, 15, 8).mean)
    2.0
    """

    good: Parameter = Parameter(COUNT, typical=300)
    bad: Parameter = Parameter(COUNT, typical=500)
    total_count: Parameter = Parameter(COUNT, typical=100)
    has_enumerate_support = ENUMERABLE

    @property
    def support(self) -> constraints.Constraint:
        good, bad, count = self.params.values()
        with self._backend.selected():
            return constraints.integer_interval(np.maximum(count - bad, 0), np.minimum(good, count))

    def _draw_quantity(self) -> str:
        if 0 in self._batch_shape:
            return "draw"
        with self._backend.selected():
            good, bad, count = (extreme(p, "min") for p in self._params)
            most_good, most_bad, most_taken = (extreme(p, "max") for p in self._params)
        least = min(good, bad) * min(count, good + bad - most_taken)
        return "draw_by_rejection" if least > REJECTION_FROM * (most_good + most_bad) else "draw"

    def _draw_range(self) -> tuple[int, int]:
        """The law is that of a sum of independent trials (Vatutin and Mikhailov, 1982)."""
        good, bad, count = self._wide_params()
        total = np.maximum(good + bad, 1)
        mean = count * good / total
        variance = mean * (bad / total) * (total - count) / np.maximum(total - 1, 1)
        return bernstein_range(mean, variance, 1 / 3, np.minimum(good, count))


@scalar
def _urn(good: int, bad: int, count: int) -> Urn:
    return np.float64(good), np.float64(bad), np.float64(count)


@scalar
def _ends(urn: Urn) -> tuple[float, float]:
    good, bad, count = urn
    return maximum(count - bad, 0.0), minimum(good, count)


@LAW.formula
def support(good: int, bad: int, count: int) -> tuple[float, float]:
    return _ends(_urn(good, bad, count))


@scalar
def _careful_variate(
    stream: Stream, u: float, v: float, good: int, bad: int, count: int
) -> tuple[int, bool]:
    return urn_finish(stream, u, reduced_urn(good, bad, count))


@LAW.formula_with(noise=(UNIFORM, UNIFORM), fallback=_careful_variate)
def variate(u: float, v: float, good: int, bad: int, count: int) -> tuple[int, bool]:
    return urn_attempt(u, v, reduced_urn(good, bad, count))


@scalar
def _retry(stream: Stream, u: float, v: float, good: int, bad: int, count: int) -> tuple[int, bool]:
    return urn_retry(u, v, reduced_urn(good, bad, count))


@LAW.formula_with(noise=(UNIFORM, UNIFORM), fallback=_retry, rejects=True)
def rejection(u: float, v: float, good: int, bad: int, count: int) -> tuple[int, bool]:
    """For a batch whose means are all large."""
    return urn_rejection(u, v, reduced_urn(good, bad, count))


@LAW.formula
def draw(rare: int, good: int, bad: int, count: int) -> int:
    return good_taken(rare, good, bad, count)


@scalar
def _uncertain_log_mass(k: float, t: float, urn: Urn) -> float:
    log_mass = log_of_mass(hypergeometric_mass(*((k, t) + urn)))
    return where(log_mass < NEARLY_CERTAIN, log_mass, NAN)


@scalar
def _certain_log_prob(k: float, good: int, bad: int, count: int) -> float:
    """A table that is nearly certain has an empty cell."""
    a, b, c, d = urn_cells(*((k, 0.0) + _urn(good, bad, count)))
    opposite, beside, below = (a + d, b, c) if a * d == 0.0 else (b + c, a, d)
    return 0.0 - log_gamma_cross(opposite + 1.0, beside, below)


@LAW.formula_with(fallback=_certain_log_prob)
def log_prob(k: float, good: int, bad: int, count: int) -> float:
    return _uncertain_log_mass(k, 0.0, _urn(good, bad, count))


@LAW.formula
def far_prob(k: float, good: int, bad: int, count: int) -> float:
    log_mass, lost = wide_hypergeometric_log_mass(*((k, 0.0) + _urn(good, bad, count)))
    return times_exp(exp(lost), log_mass)


@routine
def _log_mass(k: float, t: float, law: _Magnified) -> float:
    urn, lift = law
    if lift > 0.0:
        log_mass, lost = wide_hypergeometric_log_mass(*((k, t) + urn))
        return (log_mass + lift) + lost
    log_mass = _uncertain_log_mass(k, t, urn)
    if log_mass == log_mass:
        return log_mass
    return _certain_log_prob(k, int64(urn[0]), int64(urn[1]), int64(urn[2]))


@scalar
def _ratio(k: float, law: _Magnified) -> tuple[float, float]:
    ratio = urn_ratio(k, law[0])
    return ratio, ratio - 1.0


@scalar
def _mode(urn: Urn) -> float:
    """⌊(n + 1)(good + 1)/(total + 2)⌋, as a correction to a near count so that nothing rounds."""
    good, bad, count = urn
    low, high = _ends(urn)
    near = minimum(maximum(floor(urn_moments(urn)[0]), low), high)
    a, b, c, d = urn_cells(near, 0.0, good, bad, count)
    return near + floor((imbalance(a, b, c, d) + (b + c + 1.0)) / (good + bad + 2.0))


@scalar
def _profile(law: _Magnified) -> Profile:
    urn = law[0]
    return _ends(urn) + (_mode(urn), True, 4.0 + 4.0 * sqrt(urn_moments(urn)[1]))


_SUMS = sums_of("hypergeometric", _log_mass, _ratio, _profile)
_tail, _entropy = _SUMS.tail, _SUMS.entropy


@LAW.formula
def tail(x: float, good: int, bad: int, count: int) -> Tail:
    k, urn = floor(x), _urn(good, bad, count)
    centre = urn_moments(urn)[0]
    first = minimum(where(k + 0.5 > centre, k + 1.0, k), _ends(urn)[1])
    log_mass = _log_mass(first, 0.0, (urn, 0.0))
    lift = where(VANISHED < log_mass < FAR, floor(_LIFTED - log_mass), 0.0)
    factor, exponent, upper = _tail(k, centre, (urn, lift))
    return (factor * exp(exponent), -lift, upper) if lift > 0.0 else (factor, exponent, upper)


@LAW.formula
def guess(level: float, upper: bool, good: int, bad: int, count: int) -> float:
    centre, spread = urn_moments(_urn(good, bad, count))
    total = good + bad + 1.0
    lean = (bad - good) / total * (good + bad - 2 * count) / total
    return skewed_guess(level, upper, centre, spread, lean)


@LAW.formula
def mean(good: int, bad: int, count: int) -> float:
    return urn_moments(_urn(good, bad, count))[0]


@LAW.formula
def mode(good: int, bad: int, count: int) -> float:
    return _mode(_urn(good, bad, count))


@LAW.formula
def variance(good: int, bad: int, count: int) -> float:
    return urn_moments(_urn(good, bad, count))[1]


@LAW.formula
def entropy(good: int, bad: int, count: int) -> float:
    return _entropy((_urn(good, bad, count), 0.0))


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """The least urn, or the fewest draws, that could give the data."""
    draws = sample.per_row.get("total_count", known.get("total_count", 0))
    most = sample.most
    return {"good": most, "bad": np.maximum((draws - sample.x).max(0), 0), "total_count": most}


register_fit(Hypergeometric, Method(COUNTS, start=_fit_start))


scipy_names(hypergeom=lambda M, n, N: Hypergeometric(n, M - n, N))
