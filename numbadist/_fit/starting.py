"""Where the searches of a problem start."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from numbadist._fit.layout import Layout
from numbadist._fit.method import Start
from numbadist._fit.model import FamilyModel, Model
from numbadist._fit.problem import Problem
from numbadist._fit.sample import Params, Sample, now

Starter = Callable[[Problem], Params]


def constant_fault(sample: Sample) -> str:
    every = "" if sample.batch else f" (every value is {now(sample.x[0])})"
    return (
        f"x is constant{every}, so the likelihood has no maximum; give more data or fix a parameter"
    )


def estimated(model: Model, start: Start, sample: Sample, known: Params) -> Params:
    """A family's first estimates. They are of its first form, so those of another are derived."""
    guess = start(sample.as_observed(model.kind is int), known)
    found = {key: now(guess[key]) for key in model.leaves if key in guess and key not in known}
    if missing := [key for key in model.leaves if key not in known and key not in guess]:
        assert isinstance(model, FamilyModel)
        given = guess | known
        law = model.law(
            {key: _typed(model, key, now(given[key])) for key in model.family._FORMS[0].names}
        )
        found |= {key: getattr(law, key) for key in missing}
    return found


def _typed(model: Model, key: str, value: np.ndarray) -> object:
    kind = model.leaves[key].domain.kind if key in model.leaves else float
    return np.asarray(value, kind) if np.ndim(value) else kind(value)


def shaped(problem: Problem, guess: Params) -> Params:
    """Every parameter, with a value of its own for each series of each that is free."""
    model, start = problem.model, dict(problem.known)
    for key in problem.free:
        value, shape_of = guess[key], model.leaves[key].shape_of
        if shape_of(given := problem.start.get(key, value)) != shape_of(value):
            value = given  # only the caller knows such things as the rank of a factor
        if problem.batch:
            value = np.broadcast_to(value, problem.batch + shape_of(value))
        start[key] = _typed(model, key, value)
    return start


def start_of(problem: Problem, sample: Sample, start: Start | None = None) -> Params:
    """Every parameter, with the family's first estimates of the free ones."""
    model, estimator = problem.model, start or problem.method.start
    assert estimator is not None
    params = shaped(
        problem, estimated(model, estimator, sample, problem.known) if problem.free else {}
    )
    if problem.batch or start:
        return params
    try:
        model.law(params | problem.sample.per_row, validate=True)
    except ValueError as error:
        if problem.sample.is_constant:
            raise ValueError(f"{sample.owner}: {constant_fault(problem.sample)}") from None
        raise ValueError(
            f"{sample.owner}: x is outside the support or the range of every valid law ({error})"
        ) from None
    return params


def from_rows(problem: Problem, start: Start | None = None) -> Params:
    # A few rows of counts might all lie on the boundary, though the rest do not.
    whole = problem.model.kind is int or problem.model.event_axes
    return start_of(problem, problem.sample if whole else problem.sample.few, start)


def starters(problem: Problem) -> list[Starter]:
    """The caller's start, then the family's, and then any others that it knows."""
    method = problem.method
    found: list[Starter] = [from_rows, *method.guesses] if method.start else [*method.guesses]

    def given(own: Problem) -> Params:
        values = own.start
        rest = found[0](own.holding(values)) if set(own.free) - set(values) else {}
        return inside(own, shaped(own, rest | values))

    return [given, *found] if problem.start.keys() & set(problem.free) else found


def inside(problem: Problem, params: Params) -> Params:
    """The same start, but off the boundary, where a search would leave it."""
    if any(problem.domain(key).kind is not float for key in problem.free):
        return params
    layout = Layout(problem, params)
    return params | layout.params(layout.axes.inside(layout.entries(params)))


def with_regressions(problem: Problem, pooled: Params, given: Params) -> Params:
    """A start that gives every row the pooled parameters, unless coefficients are `given`."""
    start = inside(problem.pooled, pooled)
    for key, regression in problem.regressions.items():
        constant = regression.constant(problem.sample.few, start[key])
        start[key] = np.broadcast_to(given.get(key, constant), constant.shape)
    return start
