"""Fit a `Family`, of which nothing is known but its formulas."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Mapping

import numpy as np

from numbadist._core.deferral import is_lazy
from numbadist._defined.definition import declared_parameters
from numbadist._defined.formulas import DefinedLaw
from numbadist._defined.parameter import ends_of
from numbadist._fit.coordinates import Axis
from numbadist._fit.likelihood import Likelihood, Params
from numbadist._fit.method import Estimate, Method, Problem
from numbadist._fit.sample import OBSERVED, REALS, Sample, Values
from numbadist._fit.solve import among_corners, best_of, maximize, require_variety
from numbadist._tracing.graph import CONSTANT
from numbadist._tracing.law_nodes import parameter

_ROWS, _TRIALS, _CLIMBS, _MOST_CORNERS = 100, 300, 3, 3


def _law_of(family: type) -> DefinedLaw:
    return family._FORMS[0].law  # type: ignore[attr-defined]


def method_for(law: DefinedLaw) -> Method:
    low, high = (
        end.value if end.op is CONSTANT else side * math.inf
        for end, side in zip(law.ends, (-1, 1), strict=True)
    )
    if law.kind is float and (low, high) == REALS[1:3]:
        return Method(solve=_solve)
    rule = f"{'an integer ' * (law.kind is int)}from {low:g} to {high:g}"
    return Method(Values(rule, low, high), solve=_solve)


def _solve(problem: Problem) -> Estimate:
    require_variety(problem)
    law, declared = _law_of(problem.family), declared_parameters(problem.family)
    if "grad_log_prob" not in law.formulas:
        raise NotImplementedError(f"{problem.sample.owner} needs the gradient of _log_prob")
    axes = {name: Axis(*ends_of(declared[name].constraint, name)) for name in problem.free}
    problem = problem.holding({}, **axes)
    start = _start(problem)
    method = problem.method._replace(start=lambda sample, known: start)
    problem = dataclasses.replace(problem, method=method, units=_units(problem, start))
    estimate = maximize(problem)
    # The likelihood has a kink or a cliff where such a parameter passes a value of x.
    places = {place.key for place in (*law.ends, *law.landmarks)}
    corners = [name for name in _real(problem) if parameter(name).key in places]
    if estimate.converged or law.kind is int or not 0 < len(corners) <= _MOST_CORNERS:
        return estimate
    cornered = among_corners(problem, start, corners)
    return cornered if cornered.converged else best_of([estimate, cornered])


def _real(problem: Problem) -> list[str]:
    return [name for name in problem.free if problem.domain(name).kind is float]


def _few(problem: Problem) -> Likelihood:
    """Of a few rows. Censored ones are left out if there are others, as their terms are dear."""
    sample = problem.rough.sample
    sample = sample.on(OBSERVED) if sample.has(OBSERVED) else sample
    return Likelihood(problem.family, sample.thinned(_ROWS))


def _units(problem: Problem, params: Params) -> dict[str, float]:
    """For each parameter, the change that moves a row's log density by about 1."""
    if not (names := _real(problem)):
        return {}
    scores = np.nan_to_num(_few(problem).scores(params, names), posinf=0.0, neginf=0.0)
    units = 1 / np.array([math.hypot(*row) for row in scores])
    spread = _statistics(problem.rough.sample)[-1]
    return {n: u if 0 < u < math.inf else spread for n, u in zip(names, units, strict=True)}


def _statistics(sample: Sample) -> tuple[float, float, float, float, float]:
    """The least value, the lower and upper quartiles, the greatest value, and a spread."""
    low, first, third, high = map(float, np.quantile(sample.x, [0, 0.25, 0.75, 1]))
    return low, first, third, high, (third - first) or (high - low) or abs(high) or 1.0


def _candidates(problem: Problem, name: str) -> list[float]:
    """Values that would suit a location, an end, a scale, a rate or a shape."""
    low, first, third, high, spread = _statistics(problem.rough.sample)
    middle, axis, domain = 0.5 * first + 0.5 * third, problem.axes[name], problem.domain(name)
    size = abs(middle) or spread
    values = [middle, low - 0.5 * spread, high + 0.5 * spread]
    if axis.low == -math.inf and axis.high == math.inf:
        values += [0.1, -1.0, 1.0, first, third, math.log(size)]
    elif axis.low == -math.inf or axis.high == math.inf:
        end, side = (axis.high, -1) if axis.low == -math.inf else (axis.low, 1)
        gaps = 0.3, 1.0, 3.0, spread, 1 / spread, 1 / size, 0.9 * abs(low)
        values += [end + side * gap for gap in gaps]
    else:
        values += [axis.low + share * (axis.high - axis.low) for share in (0.1, 0.5, 0.9)]
    if (default := declared_parameters(problem.family)[name].default) is not None:
        values.append(default)
    if domain.kind is int:
        return sorted({min(max(math.ceil(v), domain.low), domain.high) for v in values})
    return sorted({float(v) for v in values if axis.low < v < axis.high})


def _guessed(problem: Problem) -> Params:
    """What the family's own `_guess` says of the free parameters."""
    if (guess := getattr(problem.family, "_guess", None)) is None:
        return {}
    sample = problem.rough.sample if is_lazy(problem.sample.x) else problem.sample
    found, names = guess(sample.x.copy(), sample.frequencies.copy()), problem.form.names
    if not isinstance(found, Mapping) and np.size(found) == len(names):
        found = dict(zip(names, np.ravel(found), strict=True))
    if not (isinstance(found, Mapping) and set(found) <= set(names)):
        raise TypeError(
            f"{problem.family.__name__}._guess must return a dict of some of "
            f"({', '.join(names)}), or a value for each, got {found!r}"
        )
    return {name: problem.domain(name).kind(found[name]) for name in problem.free if name in found}


def _start(problem: Problem) -> Params:
    """The family's guess if it is possible, or else the best of a short search from many places."""
    guessed, rough = _guessed(problem), problem.rough
    if len(guessed) == len(problem.free) and math.isfinite(rough.value(problem.known | guessed)):
        return problem.known | guessed
    few = _few(problem)
    for held in [guessed, {}][: 1 + bool(guessed)]:
        choices = [[held[n]] if n in held else _candidates(problem, n) for n in problem.free]
        trials = [problem.known | dict(zip(problem.free, t, strict=True)) for t in _some(choices)]
        values = [few.value(trial) for trial in trials]
        ranked = (trials[i] for i in np.argsort(values)[::-1] if math.isfinite(values[i]))
        possible = filter(lambda trial: math.isfinite(rough.value(trial)), ranked)
        starts = [trial for _, trial in zip(range(_CLIMBS), possible, strict=False)]
        if starts:
            climbed = map(functools.partial(_climbed, problem, few), starts)
            return max([*climbed, starts[0]], key=rough.value)
    raise ValueError(
        f"{problem.sample.owner}: no parameters were found that give every row a finite "
        "likelihood; check that x is inside the support, or give the family a _guess"
    )


def _some(choices: list[list[float]]) -> list[tuple[float, ...]]:
    """Every combination, or a fixed sample of them."""
    sizes = list(map(len, choices))
    if math.prod(sizes) <= _TRIALS:
        picks = np.array(list(np.ndindex(*sizes)))
    else:
        picks = np.random.default_rng(0).integers(sizes, size=(_TRIALS * len(sizes), len(sizes)))
    return [tuple(values[i] for values, i in zip(choices, pick, strict=True)) for pick in picks]


def _climbed(problem: Problem, few: Likelihood, origin: Params) -> Params:
    """A short simplex search, which takes cliffs and kinks in its stride."""
    from scipy import optimize

    if not (names := _real(problem)):
        return origin
    units = _units(problem, origin)
    axes = [problem.axes[name]._replace(unit=units[name]) for name in names]

    def moved(steps: np.ndarray) -> Params:
        triples = zip(names, axes, np.clip(steps, -12.0, 12.0), strict=True)
        return origin | {name: float(axis.moved(origin[name], u)) for name, axis, u in triples}

    def loss(steps: np.ndarray) -> float:
        value = few.value(moved(steps))
        return -value / few.sample.total if math.isfinite(value) else math.inf

    simplex = 0.5 * np.eye(len(names) + 1, len(names), -1)
    options = {"initial_simplex": simplex, "maxfev": 30 * len(names), "fatol": 1e-2, "xatol": 0.1}
    return moved(optimize.minimize(loss, simplex[0], method="Nelder-Mead", options=options).x)
