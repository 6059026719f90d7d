"""Poisson mixtures over the first shape of a gamma law or of a beta law's odds.

The variable is r > 0, and the term j has the weight e⁻ᵐmʲ/j! and the shapes (a + j, b). Sums start
at their largest term. A narrow sum follows recurrences, in the direction that only adds. A wide one
is so smooth that every ⌊0.4·√j⌋-th term gives the same total, so none takes more than about 1,000
steps or 60 direct terms.
"""

from __future__ import annotations

from typing import NamedTuple

from numbadist._compiler.jit import Known, routine_named, scalar, scalar_named
from numbadist._math.elementary import EPSILON, exp, hypotenuse, log, log1p, maximum, minimum
from numbadist._math.gamma import any_poisson_kernel, count_norm
from numbadist._math.log_newton import REACH, Root, log_newton, moved
from numbadist._math.noncentral_entropy import (
    NO_VALUES,
    Function,
    Shapes,
    Values,
    added,
    bulk,
    entropy_of,
)
from numbadist._math.normal import normal_quantile
from numbadist._math.primitives import INF, floor, sqrt, where
from numbadist._math.tail import Tail, log_tail_probability
from numbadist._math.tail_slopes import carried_to

_WIDE_FROM, _MOST_STEPS = 2500.0, 5000
_NEGLIGIBLE = 1e-19
_DWARFING = -1e15  # beside a log like this, that of a sum of such terms is lost in rounding


class Central(NamedTuple):
    """The law that is mixed, as functions of (a, b, root)."""

    log_step: Function
    """The log of what the upper tail gains from shape a to a + 1: the density of log r, over a."""
    tail: Function
    growth: Function
    """(u, v): the density of shape a + j + 1 is (u + v·j)/(a + j) times that of a + j."""
    scores: Function
    """Takes j first, and gives the derivatives of that term's log density in a and in b."""
    tail_gradient: Function
    """Takes j first, and gives a `Tail` and the derivatives of its log in a, b and log r."""


class Mixture(NamedTuple):
    density: Function
    """(root, shapes) → the log density of log r, and the posterior mean of j."""
    scores: Function
    """(root, shapes) → that log density, and its derivatives in a, b and m."""
    tail: Function
    """(root, shapes) → a `Tail`."""
    tail_gradient: Function
    """(root, shapes) → that `Tail`, and the derivatives of its log in a, b, m and log r."""
    quantile: Function
    """(p, upper, shapes) → a `Root`."""
    mode: Function
    """shapes → the mode of r, times b + 1 if that is finite."""
    entropy: Function
    """shapes → the entropy of r, plus log b if that is finite."""
    entropy_gradient: Function
    """shapes → its derivatives in a, b and m. With a finite b, they are of it less log a."""


@scalar
def _log_weight(j: float, m: float) -> float:
    return any_poisson_kernel(j, m, log(m)) + count_norm(j)


@scalar
def _peak(a: float, m: float, u: float, v: float) -> float:
    """The least j with m·(u + v·j) ≤ (j + 1)(a + j), found with no square that could overflow."""
    lift, linear = sqrt(m) * sqrt(u), 0.5 * (a + 1.0 - m * v)
    if not lift > sqrt(a):
        return 0.0
    c = lift * sqrt(1.0 - a / lift / lift)
    reach = hypotenuse(c, linear) + abs(linear)
    return floor(c * (c / reach) if linear > 0.0 else reach) + 1.0


def _strided(name: str, term: Function) -> Function:
    """The sum of `term(j, known)` = (a log, values): its log, and the values' weighted means."""

    @routine_named(name)
    def strided(peak: float, known: Known) -> tuple[float, Values]:
        stride = floor(0.4 * sqrt(peak)) if peak >= 64.0 else 1.0
        j, step = peak, stride
        top, total, means = 0.0, 0.0, NO_VALUES
        for n in range(400):
            log_term, values = term(j, known)
            if n == 0:
                top = log_term
                if not top > _DWARFING:
                    return top + log(2.0 * stride), values
            weight = exp(minimum(log_term - top, 600.0))
            if weight > 0.0:
                total, means = total + weight, added(means, weight, values)
            j += step
            if j < 0.0 or not weight > _NEGLIGIBLE * total:
                if step < 0.0 or peak == 0.0:
                    break
                j, step = peak - stride, -stride
        return top + log(stride * total), added(NO_VALUES, 1.0 / total, means)

    return strided


def _density(name: str, central: Central) -> tuple[Function, Function]:
    log_step, growth, central_scores = central.log_step, central.growth, central.scores

    @scalar_named(name)
    def term(j: float, known: tuple[Root, Shapes]) -> tuple[float, Values]:
        root, (a, b, m) = known
        return _log_weight(j, m) + log_step(a + j, b, root) + log(a + j), (j, 0.0, 0.0, 0.0)

    @scalar_named(name)
    def scored_term(j: float, known: tuple[Root, Shapes]) -> tuple[float, Values]:
        root, (a, b, m) = known
        return term(j, known)[0], central_scores(j, a, b, root) + (j - m, 0.0)

    wide, scored = _strided(f"{name}.density", term), _strided(f"{name}.scores", scored_term)

    @routine_named(name)
    def density(root: Root, shapes: Shapes) -> tuple[float, float]:
        a, b, m = shapes
        u, v = growth(a, b, root)
        if u == INF:
            return -INF, INF
        peak = _peak(a, m, u, v)
        if peak >= _WIDE_FROM:
            log_density, means = wide(peak, (root, shapes))
            return log_density, means[0]
        size, rest, moment, j = 1.0, 0.0, peak, peak
        while size > _NEGLIGIBLE:
            size *= m * (u + v * j) / ((j + 1.0) * (a + j))
            j += 1.0
            rest, moment = rest + size, moment + j * size
        size, j = 1.0, peak
        while size > _NEGLIGIBLE and j > 0.0:
            j -= 1.0
            size *= (j + 1.0) * (a + j) / (m * (u + v * j))
            rest, moment = rest + size, moment + j * size
        return term(peak, (root, shapes))[0] + log1p(rest), moment / (1.0 + rest)

    @scalar_named(name)
    def scores(root: Root, shapes: Shapes) -> tuple[float, Values]:
        a, b, m = shapes
        u, v = growth(a, b, root)
        log_density, (by_a, by_b, excess, _) = scored(_peak(a, m, u, v), (root, shapes))
        by_m = where(m * u > _NEGLIGIBLE * a, excess / m, u / a - 1.0)
        return log_density, (by_a, by_b, by_m, 0.0)

    return density, scores


@scalar
def _sum_up(j: float, part: float, step: float, a: float, m: float, u: float, v: float) -> float:
    """Upper tails from the term j on. `step` is their gain from shape a + j to the next."""
    total = part
    for _ in range(_MOST_STEPS):
        part = (part + step) * (m / (j + 1.0))
        step *= m * (u + v * j) / ((j + 1.0) * (a + j + 1.0))
        total, j = total + part, j + 1.0
        if not part > 0.125 * EPSILON * total:
            break
    return total


@scalar
def _sum_down(j: float, part: float, step: float, a: float, m: float, u: float, v: float) -> float:
    """Lower tails from the term j down."""
    total = part
    while j > 0.0 and part >= 0.125 * EPSILON * total:
        step *= j * (a + j) / (m * (u + v * (j - 1.0)))
        part = part * j / m + step
        total, j = total + part, j - 1.0
    return total


@scalar
def _start(j: float, upper: bool, a: float, m: float, u: float, v: float) -> tuple[float, float]:
    """The last term that matters, on the side from which a tail's recurrence adds.

    Also its `step` relative to that of the term j, which has fewer digits to lose in a logarithm.
    """
    size = 1.0
    for _ in range(_MOST_STEPS):
        down = j * (a + j), m * (u + v * (j - 1.0))
        over, under = where(upper, down, (m * (u + v * j), (j + 1.0) * (a + j + 1.0)))
        if (over == 0.0) | (not size * (over / under) > _NEGLIGIBLE):
            break
        size, j = size * (over / under), j + where(upper, -1.0, 1.0)
    return j, size


def _tail(name: str, central: Central) -> Function:
    central_tail, central_step, growth = central.tail, central.log_step, central.growth

    @scalar_named(name)
    def tail_term(j: float, known: tuple[Root, Shapes, bool]) -> tuple[float, Values]:
        root, (a, b, m), upper = known
        log_tail = log_tail_probability(central_tail(a + j, b, root), upper)
        return _log_weight(j, m) + log_tail, NO_VALUES

    wide = _strided(f"{name}.tail", tail_term)

    @scalar_named(name)
    def log_tail(peak: float, upper: bool, root: Root, shapes: Shapes) -> float:
        if peak >= _WIDE_FROM:
            return wide(peak, (root, shapes, upper))[0]
        a, b, m = shapes
        u, v = growth(a, b, root)
        anchor = maximum(peak - 1.0, 0.0)
        j, size = _start(anchor, upper, a, m, u, v)
        log_part = tail_term(j, (root, shapes, upper))[0]
        log_step = _log_weight(anchor, m) + central_step(a + anchor, b, root)
        unit = maximum(log_part, log_step)
        if not unit > _DWARFING:
            return log_part
        state = j, exp(log_part - unit), size * exp(log_step - unit), a, m, u, v
        return unit + log(_sum_up(*state) if upper else _sum_down(*state))

    @routine_named(name)
    def tail(root: Root, shapes: Shapes) -> Tail:
        a, b, m = shapes
        u, v = growth(a, b, root)
        if u == INF:
            return 1.0, -INF, True
        peak = _peak(a, m, u, v)
        # The smaller side lies away from the largest term's mean, unless a small shape misleads.
        upper = u + v * peak > a + peak and peak + 1.0 + sqrt(m) >= m
        for attempt in range(2):
            logarithm = log_tail(peak, upper, root, shapes)
            if attempt == 1 or logarithm < -0.25:
                break
            upper = not upper
        return 1.0, logarithm, upper

    return tail


def _tail_gradient(name: str, central: Central, tail: Function) -> Function:
    central_gradient, growth = central.tail_gradient, central.growth

    @scalar_named(name)
    def sloped_term(j: float, known: tuple[Root, Shapes, bool]) -> tuple[float, Values]:
        root, (a, b, m), upper = known
        own, by_a, by_b, by_log_r = central_gradient(j, a, b, root)
        # A rise in m moves weight to the next term, whose tail differs by the density over a + j.
        slopes = by_a, by_b, -by_log_r / (a + j), by_log_r
        carry = carried_to(own, upper)
        slopes = added(NO_VALUES, carry, slopes) if carry != 0.0 else NO_VALUES
        return _log_weight(j, m) + log_tail_probability(own, upper), slopes

    sloped = _strided(f"{name}.tail_gradient", sloped_term)

    @scalar_named(name)
    def tail_gradient(root: Root, shapes: Shapes) -> tuple[Tail, Values]:
        (a, b, m), own = shapes, tail(root, shapes)
        u, v = growth(a, b, root)
        return own, sloped(_peak(a, m, u, v), (root, shapes, own[2]))[1]

    return tail_gradient


def poisson_mixture(name: str, central: Central) -> Mixture:
    (density, scores), tail, growth = _density(name, central), _tail(name, central), central.growth

    @scalar_named(name)
    def probe(root: Root, shapes: Shapes) -> tuple[Tail, float, float]:
        own, (log_density, j) = tail(root, shapes), density(root, shapes)
        u, v = growth(shapes[0], shapes[1], root)
        return own, log_tail_probability(own, own[2]) - log_density, shapes[0] + j - (u + v * j)

    search = log_newton(name, probe)

    @routine_named(name)
    def quantile(p: float, upper: bool, shapes: Shapes) -> Root:
        if p > 0.5:
            p, upper = 1.0 - p, not upper
        centre, width = bulk(shapes)
        distance = log1p(-width * normal_quantile(p))
        return search(
            p, upper, moved(centre, distance if upper else -distance), -REACH, REACH, shapes
        )

    @scalar_named(name)
    def mode(shapes: Shapes) -> float:
        """It is a - 1 + E[j] at that very point, which bisection finds."""
        a, b, m = shapes
        if a < 1.0 or (a == 1.0 and m <= 1.0):
            return 0.0
        low, high = a - 1.0, a + m
        for _ in range(64):
            middle = 0.5 * (low + high)
            r = middle / where(b < INF, b + 1.0, 1.0)
            rising = density((r, log(r)), shapes)[1] > middle - (a - 1.0)
            low, high = (middle, high) if rising else (low, middle)
        return low

    entropy, entropy_gradient = entropy_of(name, density, scores)
    tail_gradient = _tail_gradient(name, central, tail)
    return Mixture(density, scores, tail, tail_gradient, quantile, mode, entropy, entropy_gradient)
