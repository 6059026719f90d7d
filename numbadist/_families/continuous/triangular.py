"""The triangular distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Between, Parameter
from numbadist._core.domains import MODERATE, Relation
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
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
    search,
    start_of,
)
from numbadist._fit.corners import best_of
from numbadist._fit.starts import ends_with_room
from numbadist._math.elementary import (
    EPSILON,
    LOG_2,
    TINY,
    log,
    maximum,
    minimum,
    next_above,
    times_or_zero,
)
from numbadist._math.primitives import NAN, muladd, sqrt, where
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.unit import log_standard
from numbadist._rng.noise import UNIFORM


def _ordered(low: Any, peak: Any, high: Any) -> Any:
    return (low <= peak) & (peak <= high) & (low < high)


LAW: Law = Law("Triangular")
ORDER = Relation(
    "the parameters must have low ≤ peak ≤ high and low < high", _ordered, scalar(_ordered)
)


@family(LAW, relation=ORDER)
class Triangular(Univariate):
    r"""The triangular distribution, given by its least, likeliest and greatest values.

    $$
    f(x) = \frac{2}{b - a} \begin{cases} (x - a)/(c - a) & a \le x < c \\ (b - x)/(b - c) & c \le x
    \le b \end{cases}
    $$

    Parameters
    ----------
    low, high : array_like
        The ends $a < b$ of the support.
    peak : array_like
        The mode $c$, with $a \le c \le b$. It may be at either end.

    Notes
    -----
    At the peak itself, gradients are those of the falling side, if there is one. Draws invert the
    cdf.

    SciPy's `triang(c, loc, scale)` is `Triangular(loc, loc + c * scale, loc + scale)`.

    Examples
    --------
    >>> float(Triangular(0.0, 1.0, 4.0).cdf(1.0))
    0.25
    """

    low: Parameter = Parameter(MODERATE, constraint=constraints.dependent, typical=-1.0)
    peak: Parameter = Parameter(MODERATE, constraint=constraints.dependent, typical=0.3)
    high: Parameter = Parameter(MODERATE, constraint=constraints.dependent, typical=2.0)
    support = Between("low", "high")


@LAW.formula_with(noise=(UNIFORM,), float32_safe=True)
def variate(u: float, low: float, peak: float, high: float) -> tuple[tuple[float, bool], bool]:
    """The distance from the end of the draw's own side, in widths, and whether that side rises."""
    left, right = (peak - low) / (high - low), (high - peak) / (high - low)
    u += 0.5 * EPSILON  # an end has density 0
    rising = u < left
    return (sqrt(where(rising, u * left, maximum(1.0 - u, 0.5 * EPSILON) * right)), rising), True


@LAW.formula
def draw(place: tuple[float, bool], low: float, peak: float, high: float) -> float:
    share, rising = place
    x = muladd(where(rising, share, -share), high - low, where(rising, low, high))
    x = minimum(maximum(x, next_above(low)), -next_above(-high))  # an end may have no density
    return where(x > low, x, peak)  # there may be no float between the ends


@LAW.formula
def pullback(
    upstream: float, place: tuple[float, bool], low: float, peak: float, high: float
) -> tuple[float, float, float]:
    share, rising = place
    side = where(rising, peak - low, high - peak) / (high - low)
    by_peak, by_far_end = 0.5 * where(side > 0.0, share / side, 1.0), 0.5 * share
    by_end = 1.0 - by_peak - by_far_end
    by_low, by_high = where(rising, (by_end, by_far_end), (by_far_end, by_end))
    return upstream * by_low, upstream * by_peak, upstream * by_high


@scalar
def _side(x: float, low: float, peak: float, high: float) -> tuple[float, float, bool]:
    """The distances of x and of the peak from the end of x's side, and whether that side rises."""
    rising = (x < peak) | (peak == high)
    return where(rising, x - low, high - x), where(rising, peak - low, high - peak), rising


@scalar
def _log_height(low: float, peak: float, high: float) -> tuple[float]:
    return (LOG_2 - log(high - low),)


@LAW.formula_with(prepare=_log_height)
def log_prob(x: float, low: float, peak: float, high: float, log_height: float) -> float:
    gap, run, _ = _side(x, low, peak, high)
    return log_height + log_standard(gap, run, True)


@LAW.formula
def prob(x: float, low: float, peak: float, high: float) -> float:
    gap, run, _ = _side(x, low, peak, high)
    return 2.0 * (gap / run) / (high - low)


@LAW.formula
def grad_log_prob(x: float, low: float, peak: float, high: float) -> tuple[float, float, float]:
    gap, run, rising = _side(x, low, peak, high)
    width, sign = high - low, where(rising, -1.0, 1.0)
    by_end = sign * (times_or_zero(abs(peak - x) / run, width / gap) - 1.0) / width
    by_low, by_high = where(rising, (by_end, sign / width), (sign / width, by_end))
    return by_low, sign / run, by_high


@LAW.formula
def grad_x(x: float, low: float, peak: float, high: float) -> float:
    gap, _, rising = _side(x, low, peak, high)
    return where(rising, 1.0, -1.0) / gap


@scalar
def _parts(x: float, low: float, peak: float, high: float) -> tuple[float, float, bool]:
    """The lesser tail is length·height/width. Also whether it is the upper one."""
    gap, run, rising = _side(x, low, peak, high)
    height = gap / run
    in_corner = height * (gap / (high - low)) <= 0.5
    rest = muladd(abs(peak - x), 1.0 + height, where(rising, high - peak, peak - low))
    return where(in_corner, gap, rest), where(in_corner, height, 1.0), in_corner != rising


@scalar
def _thin_tail(x: float, low: float, peak: float, high: float) -> Tail:
    length, height, upper = _parts(x, low, peak, high)
    log_height = where(height < 1.0, log(length) - log(_side(x, low, peak, high)[1]), 0.0)
    return 1.0, log_height + log(length) - log(high - low), upper


@LAW.formula_with(fallback=_thin_tail)
def tail(x: float, low: float, peak: float, high: float) -> Tail:
    length, height, upper = _parts(x, low, peak, high)
    share = height * (length / (high - low))
    return where(share >= TINY, share, NAN), 0.0, upper


@LAW.formula
def grad_tail(x: float, low: float, peak: float, high: float) -> TailGradient:
    usual = tail(x, low, peak, high)
    smaller = where(usual[0] == usual[0], usual, _thin_tail(x, low, peak, high))
    gap, run, rising = _side(x, low, peak, high)
    width, sign = high - low, where(rising, 1.0, -1.0)
    # The corner on x's side holds gap²/(run·width), and the other tail loses what that gains.
    loss = sign * (gap / run) / _parts(x, low, peak, high)[0]
    by_gap, by_peak, by_far_end = where(
        smaller[2] != rising,
        (sign / gap, -sign / run, -sign / width),
        (-loss, loss * (gap / run), loss * (gap / width)),
    )
    by_end = -times_or_zero(by_gap, abs(peak - x) / run + where(rising, high - x, x - low) / width)
    by_low, by_high = where(rising, (by_end, by_far_end), (by_far_end, by_end))
    return smaller, (by_low, by_peak, by_high, 2.0 * by_gap)


@LAW.formula
def quantile(p: float, upper: bool, low: float, peak: float, high: float) -> float:
    if p > 0.5:
        p, upper = 1.0 - p, not upper
    start, end = where(upper, (high, low), (low, high))
    near, far = (peak - start) / (end - start), (end - peak) / (end - start)
    before = p < near
    end, side = where(before, (start, near), (end, far))
    height = sqrt(where(before, p, 1.0 - p) / side)
    # From whichever of the end and the peak is nearer, as that may be 0.
    from_peak = muladd(abs(p - near) / (side * (1.0 + height)), end - peak, peak)
    return where(height < 0.5, muladd(height, peak - end, end), from_peak)


@LAW.formula
def mean(low: float, peak: float, high: float) -> float:
    return minimum(maximum((low + peak + high) / 3.0, low), high)


@LAW.formula
def mode(low: float, peak: float, high: float) -> float:
    return peak


@LAW.formula
def stddev(low: float, peak: float, high: float) -> float:
    width = high - low
    return width * sqrt((1.0 - (peak - low) / width * ((high - peak) / width)) / 18.0)


@LAW.formula
def skewness(low: float, peak: float, high: float) -> float:
    left, right = (peak - low) / (high - low), (high - peak) / (high - low)
    spread = 1.0 - left * right
    return (right - left) * (1.0 + left) * (1.0 + right) * sqrt(0.08 / spread) / spread


@LAW.formula
def kurtosis(low: float, peak: float, high: float) -> float:
    return -0.6


@LAW.formula
def entropy(low: float, peak: float, high: float) -> float:
    return 0.5 - _log_height(low, peak, high)[0]


@LAW.formula
def grad_entropy(low: float, peak: float, high: float) -> tuple[float, float, float]:
    return -1.0 / (high - low), 0.0, 1.0 / (high - low)


# Fitting


_SHORTLIST, _MANY = 12, 1500


def _with_peak(problem: Problem, start: Params, peak: float) -> Estimate:
    """The best ends for a peak. A side that holds no data is upright."""
    least, most = float(problem.sample.least), float(problem.sample.most)
    upright = {"low": peak <= least, "high": peak >= most}
    pins = {"peak": peak} | {name: peak for name in problem.free if upright.get(name)}
    return search(
        problem.holding(pins, low=(-math.inf, least), high=(most, math.inf)), start | pins
    )


def _likely_peaks(
    problem: Problem, values: np.ndarray, weights: np.ndarray, params: Params, count: int
) -> list[float]:
    """The values of x that make the best peaks, once a Newton step has moved the free ends.

    The log-likelihood is a sum over each side of log(|x - end|/|peak - end|), less the log of the
    width. So running sums give it, and its derivatives in the ends, for every peak at once.
    """
    total, width = weights.sum(), params["high"] - params["low"]
    heights, slopes, curvatures = np.zeros(len(values)), [], []
    for name, order in (("low", slice(None)), ("high", slice(None, None, -1))):
        gaps, shares = np.maximum(abs(values[order] - params[name]) / width, 1e-150), weights[order]
        reached, inverse = np.cumsum(shares), 1 / gaps
        height, slope, curvature = (
            (np.cumsum(shares * term) - reached * term)[order]
            for term in (np.log(gaps), inverse, inverse * inverse)
        )
        heights += height
        moves = name in problem.free and gaps[0] > 1e-150
        slopes.append(slope - total if moves else 0.0)
        curvatures.append(curvature - total if moves else 1e100)
    (g, h), (a, b) = slopes, curvatures
    determinants = a * b - total * total
    gains = (b * g * g + 2 * total * g * h + a * h * h) / (2 * determinants)
    # A step is believed only where it is short enough for the likelihood to be a parabola.
    heights += np.where((np.greater(a, 0) & (determinants > 0)), np.minimum(gains, 2.0), 0.0)
    best = np.argpartition(-heights, min(count, len(values) - 1))[:count]
    return values[best].tolist()


def _fit_start(sample: Sample, known: Params) -> Params:
    ends = ends_with_room(sample, known)
    peak = 3 * sample.mean(sample.x) - ends["low"] - ends["high"]
    margin = 0.05 * (ends["high"] - ends["low"])
    return ends | {"peak": np.clip(peak, ends["low"] + margin, ends["high"] - margin)}


@each_series
def _fit_solve(problem: Problem) -> Estimate:
    best = _best_peak(problem) if problem.is_plain else maximize(problem)
    if best.log_likelihood == -math.inf:
        evaluated(problem, start_of(problem, problem.sample))
    return best


def _best_peak(problem: Problem, count: int = _SHORTLIST) -> Estimate:
    """It is a value of x or an end (Oliver, 1972), and many of those are local maxima."""
    sample, known = problem.sample, problem.known
    start = start_of(problem, sample)
    if "peak" in known:
        return _with_peak(problem, start, known["peak"])
    values, weights = sample.tallied()
    ends = [known.get("low", float(values[0])), known.get("high", float(values[-1]))]
    if len(values) <= _MANY:
        peaks = ends + values[:: max(len(values) // count, 1)].tolist()
        peaks += _likely_peaks(problem, values, weights, start, count)
    else:  # groups of neighbouring values tell where to look
        firsts = np.r_[0, np.linspace(1, len(values) - 1, _MANY - 1).astype(int)]
        middles = values[(firsts + np.r_[firsts[1:], len(values)] - 1) // 2]
        groups = Sample(sample.owner, sample.backend, middles, np.add.reduceat(weights, firsts))
        rough, count = _best_peak(problem.changed(sample=groups), 2).params, 1
        peaks, room = [rough["peak"]], (values[-1] - values[0]) / len(values)
        start |= {
            n: rough[n] + side * room for n, side in (("low", -1), ("high", 1)) if n in problem.free
        }
        peaks += [end for end in ends if abs(end - rough["peak"]) < 0.02 * (ends[1] - ends[0])]
    tried: dict[float, Estimate] = {}
    while peaks:
        tried |= {peak: _with_peak(problem, start, peak) for peak in dict.fromkeys(peaks)}
        best = best_of(*tried.values())
        peaks = [
            p for p in _likely_peaks(problem, values, weights, best.params, count) if p not in tried
        ]
    return best


def _fit_finish(problem: Problem, estimate: Estimate) -> Estimate:
    return estimate.without_errors("the likelihood has kinks, so there are no standard errors")


register_fit(
    Triangular,
    Method(
        start=_fit_start,
        solve=_fit_solve,
        finish=_fit_finish,
        kinks=("low", "peak", "high"),
        by_row=False,
    ),
)


scipy_names(triang=lambda c, loc, scale: Triangular(loc, loc + c * scale, loc + scale))
