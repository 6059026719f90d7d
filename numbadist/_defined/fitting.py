"""Fit a `Family`, of which nothing is known but its formulas."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping

import numpy as np

from numbadist._core.deferral import is_lazy
from numbadist._defined.definition import declared_parameters
from numbadist._defined.formulas import DefinedLaw
from numbadist._fit.coordinates import Axes
from numbadist._fit.likelihood import Likelihood
from numbadist._fit.method import Method
from numbadist._fit.problem import Problem
from numbadist._fit.sample import OBSERVED, REALS, Params, Sample, Values
from numbadist._fit.starting import shaped
from numbadist._tracing.graph import CONSTANT

_ROWS, _TRIALS, _CLIMBS = 100, 300, 3


def method_for(law: DefinedLaw) -> Method:
    low, high = (
        end.value if end.op is CONSTANT else side * math.inf
        for end, side in zip(law.ends, (-1, 1), strict=True)
    )
    rule = f"{'an integer ' * (law.kind is int)}from {low:g} to {high:g}"
    values = REALS if law.kind is float and (low, high) == REALS[1:3] else Values(rule, low, high)
    return Method(values, guesses=(_shared_start, _own_starts))


def _family(problem: Problem) -> type:
    return problem.model.family  # type: ignore[attr-defined]


def _shared_start(problem: Problem) -> Params:
    """To find a start takes a search of its own, so a batch first tries that of one series."""
    if not problem.batch or hasattr(_family(problem), "_guess"):
        return _starts(problem, range(math.prod(problem.batch)))
    return _starts(problem, range(1))


def _own_starts(problem: Problem) -> Params:
    return _starts(problem, range(math.prod(problem.batch)), guessing=False)


def _starts(problem: Problem, series: range, guessing: bool = True) -> Params:
    if not problem.batch:
        return _start(problem, guessing, must_succeed=guessing and not problem.start)
    found = [_start(problem.alone(i), guessing, must_succeed=False) for i in series]
    return shaped(problem, {key: np.array([start[key] for start in found]) for key in problem.free})


def _real(problem: Problem) -> list[str]:
    return [name for name in problem.free if problem.domain(name).kind is float]


def _few(problem: Problem) -> Likelihood:
    """Of a few rows. Censored ones are left out if there are others, as their terms are dear."""
    sample = problem.sample.few
    sample = sample.on(OBSERVED) if sample.has(OBSERVED) else sample
    return Likelihood(problem.model, sample.thinned(_ROWS), {})


def _units(problem: Problem, few: Likelihood, params: Params) -> np.ndarray:
    """For each real parameter, the change that moves a row's log density by about 1."""
    names, spread = _real(problem), _statistics(problem.sample.few)[-1]
    rows = [
        np.sqrt(shares) * [scores[n] for n in names] for shares, scores in few.scores(params, names)
    ]
    table = np.nan_to_num(np.hstack([np.zeros((len(names), 1)), *rows]), posinf=0.0, neginf=0.0)
    units = 1 / np.array([math.hypot(*row) for row in table])
    return np.where((units > 0) & (units < math.inf), units, spread)


def _statistics(sample: Sample) -> tuple[float, float, float, float, float]:
    """The least value, the lower and upper quartiles, the greatest value, and a spread."""
    low, first, third, high = map(float, np.quantile(sample.x, [0, 0.25, 0.75, 1]))
    return low, first, third, high, (third - first) or (high - low) or abs(high) or 1.0


def _candidates(problem: Problem, name: str) -> list[float]:
    """Values that would suit a location, an end, a scale, a rate or a shape."""
    low, first, third, high, spread = _statistics(problem.sample.few)
    middle, domain = 0.5 * first + 0.5 * third, problem.domain(name)
    least, most = problem.model.leaves[name].interval
    size = abs(middle) or spread
    values = [middle, low - 0.5 * spread, high + 0.5 * spread]
    if least == -math.inf and most == math.inf:
        values += [0.1, -1.0, 1.0, first, third, math.log(size)]
    elif least == -math.inf or most == math.inf:
        end, side = (most, -1) if least == -math.inf else (least, 1)
        gaps = 0.3, 1.0, 3.0, spread, 1 / spread, 1 / size, 0.9 * abs(low)
        values += [end + side * gap for gap in gaps]
    else:
        values += [least + share * (most - least) for share in (0.1, 0.5, 0.9)]
    if (default := declared_parameters(_family(problem))[name].default) is not None:
        values.append(default)
    if domain.kind is int:
        return sorted({min(max(math.ceil(v), domain.low), domain.high) for v in values})
    return sorted({float(v) for v in values if least < v < most})


def _guessed(problem: Problem) -> Params:
    """What the family's own `_guess` says of the free parameters."""
    if (guess := getattr(_family(problem), "_guess", None)) is None:
        return {}
    sample = problem.sample.few if is_lazy(problem.sample.x) else problem.sample
    found, names = guess(sample.x.copy(), sample.frequencies.copy()), list(problem.model.leaves)
    if not isinstance(found, Mapping) and np.size(found) == len(names):
        found = dict(zip(names, np.ravel(found), strict=True))
    if not (isinstance(found, Mapping) and set(found) <= set(names)):
        raise TypeError(
            f"{_family(problem).__name__}._guess must return a dict of some of "
            f"({', '.join(names)}), or a value for each, got {found!r}"
        )
    return {name: problem.domain(name).kind(found[name]) for name in problem.free if name in found}


def _start(problem: Problem, guessing: bool, must_succeed: bool) -> Params:
    """The family's guess if it is possible, or else the best of a short search from many places."""
    guessed, rough = _guessed(problem) if guessing else {}, problem.thinned()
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
    if must_succeed:
        raise ValueError(
            f"{problem.sample.owner}: no parameters were found that give every row a finite "
            "likelihood; check that x is inside the support, or give the family a _guess"
        )
    return trials[0]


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
    axes = Axes(*np.transpose([problem.model.leaves[name].interval for name in names]))
    units = np.where(axes.bounded, 1.0, _units(problem, few, origin))
    entries = np.array([origin[name] for name in names])

    def moved(steps: np.ndarray) -> Params:
        found = axes.moved(entries, units * np.clip(steps, -12.0, 12.0))
        return origin | dict(zip(names, found.tolist(), strict=True))

    def loss(steps: np.ndarray) -> float:
        value = few.value(moved(steps))
        return -value / few.sample.total if math.isfinite(value) else math.inf

    simplex = 0.5 * np.eye(len(names) + 1, len(names), -1)
    options = {"initial_simplex": simplex, "maxfev": 30 * len(names), "fatol": 1e-2, "xatol": 0.1}
    return moved(optimize.minimize(loss, simplex[0], method="Nelder-Mead", options=options).x)
