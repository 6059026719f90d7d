"""From a caller's arguments to a problem, and from its estimate to a result."""

from __future__ import annotations

import collections
import dataclasses
import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.domains import F64
from numbadist._core.parametric import Parametric
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_named
from numbadist._fit.arguments import Arguments, keys_by_row, read_arguments
from numbadist._fit.estimate import Estimate
from numbadist._fit.likelihood import series_of
from numbadist._fit.linear import Linear
from numbadist._fit.method import has_method
from numbadist._fit.model import Model, family_model
from numbadist._fit.problem import NoneFitted, Problem
from numbadist._fit.reading import read_rows
from numbadist._fit.regression import Design, Regression
from numbadist._fit.report import Fitted, reported
from numbadist._fit.result import FitResult, result_of
from numbadist._fit.sample import Params, Sample
from numbadist._fit.solve import faults, solved
from numbadist._fit.starting import starters

_AT_ONCE = 2**19
"""Series climb together until they hold so many values, which bounds the memory."""
EMPTY = "the slice is empty, or has no row that can be used"


def fit_family(
    cls: type[Parametric], x: ArrayLike, fixed: dict[str, ArrayLike | Linear], options: Params
) -> FitResult:
    owner = f"{cls.__name__}.fit"
    if not has_method(cls):
        raise NotImplementedError(
            f"{cls.__name__} has no fit of its own: give such a law to nd.fit, which starts from it"
        )
    # A family of the user's own may have had a parameter of this name before it was a keyword.
    for name in options.keys() & set(cls._FORMS[0].names) - {"weights", "censoring"}:
        if (value := options.pop(name)) is not None and not isinstance(value, str):
            fixed[name] = value
    start = options.get("start") or {}
    named = [*fixed, *(key for key in start if any(key in form.names for form in cls._FORMS))]
    return fit_model(family_model(cls, tuple(dict.fromkeys(named)), owner), x, fixed, {}, options)


def fit_model(
    model: Model,
    x: ArrayLike,
    fixed: Mapping[str, ArrayLike | Linear],
    start: Params,
    options: Params,
) -> FitResult:
    # Trial parameters overflow as a matter of course. What is returned has been checked.
    with np.errstate(all="ignore"):
        arguments = checked(model, read_arguments(model, x, fixed, start, **options))
        if arguments.table.batch and arguments.is_lazy(model):
            fitted = lazily().fit_chunks(model, arguments)
        else:
            fitted = fitted_to(model, arguments)
        result = result_of(model, arguments, fitted)
    if not np.all(result.converged):
        warnings.warn(_complaint(model.owner, result), RuntimeWarning, stacklevel=4)
    return result


def _complaint(owner: str, result: FitResult) -> str:
    if not np.ndim(result.converged):
        return f"{owner} did not converge: {result.message}"
    messages = np.asarray(result.message)[~np.asarray(result.converged)]
    commonest, count = collections.Counter(messages.tolist()).most_common(1)[0]
    return (
        f"{owner} did not converge in {len(messages)} of {np.size(result.converged)} slices, which "
        f"`converged` marks. In {count} of them: {commonest}"
    )


def checked(model: Model, arguments: Arguments) -> Arguments:
    """With the fixed parameters in double precision. Invalid ones, and starts, are refused."""
    fixed = {key: value for key, value in arguments.fixed.items() if not is_lazy(value)}
    # A NaN that is to be omitted takes the place of a valid value while the rest are checked.
    gaps = {k: np.isnan(v) for k, v in fixed.items() if arguments.omit and np.isnan(v).any()}
    filled = {key: np.where(gap, np.nanmax(fixed[key]), fixed[key]) for key, gap in gaps.items()}
    valid = model.checked(
        {k: v for k, v in (fixed | filled).items() if not np.all(gaps.get(k, False))}
    )
    model.checked(arguments.start)
    valid = {key: value for key, value in valid.items() if key not in gaps}
    return dataclasses.replace(arguments, fixed=arguments.fixed | valid)


def problem_of(model: Model, arguments: Arguments, slices: np.ndarray | None = None) -> Problem:
    """A batch has only the series that have usable rows. One series must have some."""
    table, columns = arguments.table, arguments.by_row(model)
    if any(map(is_lazy, columns.values())):
        sample, weight = lazily().read_lazily(model, table, columns, arguments.omit)
    else:
        for key, value in arguments.fixed.items():
            if arguments.omit and np.isnan(value).any():
                columns[f"fixed.{key}"] = value
        backend = backend_named(arguments.device) if arguments.device else CPU
        sample, weight = read_rows(model, table, columns, backend, arguments.omit, None, slices)
    if np.any(weight == np.inf) or not (table.batch or weight):
        fault = "overflow when summed" if np.any(weight) else "are all 0, so the data is empty"
        nothing = "x is empty once NaN is omitted" if "weights" not in columns else ""
        raise ValueError(f"{model.owner}: {nothing or f'the weights {fault}'}")
    if not (table.batch or len(sample.x)):
        raise ValueError(f"{model.owner}: every row is censored to the whole of the support")
    by_row = keys_by_row(model, table, arguments.fixed)
    steady = {key: value for key, value in arguments.fixed.items() if key not in by_row}
    known = {key: table.by_series(value, model.leaves[key].own) for key, value in steady.items()}
    per_row = {key: column for key, column in sample.per_row.items() if key not in steady}
    if per_row.keys() != sample.per_row.keys():
        sample = dataclasses.replace(sample, per_row=per_row)
    start = arguments.start
    if table.batch:
        live = places_of(sample, table.slices, slices)
        known, start = series_of(model, known, live), series_of(model, start, live)
    problem = Problem(model, sample, known, start)
    if not sample.x.size:
        return problem
    return _with_regressions(_with_typical_values(problem), arguments)


def places_of(sample: Sample, shape: tuple[int, ...], slices: np.ndarray | None) -> np.ndarray:
    """Where a batch's series lie among those of its arguments, whose first has these `slices`."""
    assert sample.slices is not None
    return np.ravel_multi_index(
        tuple((sample.slices - (0 if slices is None else slices[0])).T), shape
    )


def _with_typical_values(problem: Problem) -> Problem:
    model, sample, known = problem.model, problem.sample, dict(problem.known)
    known |= {key: sample.mean(column.astype(F64)) for key, column in sample.per_row.items()}
    problem = Problem(model, sample, known, problem.start)
    integers = [key for key in problem.free if problem.domain(key).kind is int]
    if integers and len(problem.free) > 1 and not model.exact_values:
        needed = integers[0] if len(integers) == 1 else f"all but one of {', '.join(integers)}"
        raise ValueError(
            f"{model.owner} needs {needed} to be given: an integer parameter is estimated only "
            "when every other parameter is fixed"
        )
    return problem


def _with_regressions(problem: Problem, arguments: Arguments) -> Problem:
    regressions, coefficients = {}, {}
    for key, linear in arguments.linear.items():
        leaf, design = problem.model.leaves[key], Design.of(linear, problem.sample.covariates[key])
        model_value = starters(problem)[0](problem)[key] if leaf.own else 0.0
        freedom = leaf.freedom(model_value, in_regression=True)
        regressions[key] = Regression(key, design, freedom)
        if (given := arguments.coefficients.get(key)) is not None:
            wanted = (len(linear._terms), *regressions[key].ending)
            if given.shape != wanted:
                raise ValueError(
                    f"{problem.model.owner}: the start of {key} must have the shape of its "
                    f"coefficients, {wanted}, got {given.shape}"
                )
            coefficients[key] = design.from_raw(given.reshape(len(given), -1))
    return (
        problem.changed(regressions=regressions, coefficients=coefficients)
        if regressions
        else problem
    )


def solved_batch(problem: Problem) -> Estimate:
    """Every series of a batch, a cache's worth at a time. One that is refused is marked."""
    messages, parts = faults(problem), []
    sound = np.flatnonzero(messages == "")
    numbers = not any(problem.model.leaves[key].own for key in problem.free) or problem.start
    count = -(-len(sound) * problem.sample.x[:, :1].size // _AT_ONCE) if numbers else 1
    for index in filter(len, np.array_split(sound, max(count, 1))):
        part = problem if len(index) == problem.batch[0] else problem.series(index)
        try:
            parts.append((index, solved(part)))
        except NoneFitted as error:
            messages[index] = error.args[0]
    if not parts:
        raise NoneFitted(messages)
    estimate = problem.gathered(parts).saying(messages, messages != "")
    # A series whose likelihood is not finite gets NaN, and keeps only its message.
    lost = ~np.isfinite(estimate.log_likelihood)
    if not lost.any():
        return estimate
    kept = np.flatnonzero(~lost)
    return problem.gathered([(kept, estimate.series(kept, problem.free))]).saying(estimate.message)


def fitted_to(model: Model, arguments: Arguments, slices: np.ndarray | None = None) -> Fitted:
    """The estimate in the caller's terms, for every series of the arguments."""
    problem, table = problem_of(model, arguments, slices), arguments.table
    if not table.batch:
        if fault := faults(problem):
            raise ValueError(f"{model.owner}: {fault}")
        return reported(problem, solved(problem))
    live = places_of(problem.sample, table.slices, slices)
    messages = np.full(table.batch, EMPTY, object)
    try:
        if len(live):
            return Fitted.joined(
                table.batch[0], [(live, reported(problem, solved_batch(problem)))], messages
            )
    except NoneFitted as error:
        messages[live] = error.args[0]
    return Fitted.joined(table.batch[0], [], messages)
