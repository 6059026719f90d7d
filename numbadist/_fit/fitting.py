"""`Family.fit`: from the caller's arguments to a problem, and from its estimate to a result."""

from __future__ import annotations

import dataclasses
import warnings

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core import parameters
from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.domains import F64
from numbadist._core.events.distribution import Multivariate
from numbadist._core.law import Parameterization
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.likelihood import Params, build
from numbadist._fit.method import Estimate, Method, Problem, has_method, method_of
from numbadist._fit.result import FitResult, result_of
from numbadist._fit.sample import Sample, read_sample, require_rows, require_weight, usable
from numbadist._fit.solve import evaluated, maximize


def fit(
    cls: type[Parametric],
    x: ArrayLike,
    weights: ArrayLike | None,
    censoring: ArrayLike | None,
    fixed: Params,
) -> FitResult:
    family, owner = _family_of(cls), f"{cls.__name__}.fit"
    method = method_of(family)
    form = form_with(family, owner, fixed)
    # Trial parameters overflow as a matter of course. What is returned has been checked.
    with np.errstate(all="ignore"):
        if any(map(is_lazy, (x, weights, censoring, *fixed.values()))):
            sample, fixed = lazily().read_lazily(family, owner, x, weights, censoring, fixed)
        else:
            sample, fixed, weight = read_rows(family, owner, x, weights, censoring, fixed)
            require_weight(owner, weight)
            require_rows(owner, len(sample.x))
        known = fixed | {name: _typical(sample, name) for name in sample.per_row}
        problem = Problem(family, form, method, sample, known)
        if problem.free:
            estimate = (method.solve or maximize)(problem)
        else:
            estimate = evaluated(problem, known, "every parameter is fixed")
    device = None if sample.backend is CPU else sample.backend.name
    distribution = build(cls, estimate.params | fixed, device)
    if not estimate.converged:
        warnings.warn(f"{owner} did not converge: {estimate.message}", RuntimeWarning, stacklevel=3)
    stderr, covariance = _errors(problem.free, estimate)
    return result_of(
        distribution,
        stderr,
        covariance,
        estimate.log_likelihood,
        estimate.converged,
        estimate.message,
    )


def read_rows(
    family: type[Parametric],
    owner: str,
    x: ArrayLike,
    weights: ArrayLike | None,
    censoring: ArrayLike | None,
    fixed: Params,
    places: np.ndarray | None = None,
) -> tuple[Sample, Params, float]:
    """The usable rows, which may be none; the fixed parameters; and the weight of all the rows."""
    method, form = method_of(family), form_with(family, owner, fixed)
    given = read_sample(
        owner, form, x, weights, censoring, issubclass(family, Multivariate), places
    )
    if given.censoring is not None and not method.censors:
        raise ValueError(f"{owner} takes no censoring: that is for real, univariate families")
    fixed = checked_fixed(form, method, owner, given.x.shape, fixed)
    per_row = {name: p for name, p in fixed.items() if np.ndim(p) and not form.has_rows}
    sample = dataclasses.replace(given, per_row=per_row)
    return usable(sample, method.values, form.law.kind is int), fixed, given.total


def _family_of(cls: type[Parametric]) -> type[Parametric]:
    """A user's subclass is fitted as the family that it extends."""
    for base in cls.__mro__:
        if has_method(base):
            return base
    raise NotImplementedError(
        f"{cls.__name__} has no fit; maximise its log_likelihood_and_grad with scipy.optimize"
    )


def form_with(family: type[Parametric], owner: str, fixed: Params) -> Parameterization:
    """The first form that has the fixed names, if the rest can be estimated."""
    form = next((form for form in family._FORMS if set(fixed) <= set(form.names)), None)
    if form is None:
        choices = " or ".join(f"({', '.join(form.names)})" for form in family._FORMS)
        raise TypeError(f"{owner} can fix any of {choices}, got ({', '.join(fixed)})")
    free = {n: d.kind for n, d in zip(form.names, form.domains, strict=True) if n not in fixed}
    integers = [name for name, kind in free.items() if kind is int]
    if integers and len(free) > 1 and not form.law.exact_values:
        needed = integers[0] if len(integers) == 1 else f"all but one of {', '.join(integers)}"
        raise ValueError(
            f"{owner} needs {needed} to be given: an integer parameter is estimated only when "
            "every other parameter is fixed"
        )
    return form


def checked_fixed(
    form: Parameterization, method: Method, owner: str, of_x: Shape, fixed: Params
) -> Params:
    """The fixed parameters on the host, in double precision."""
    domains = {n: d for n, d in zip(form.names, form.domains, strict=True) if n in fixed}
    part = Parameterization(form.law, domains, owner=owner)
    values = []
    for name, domain in domains.items():
        alone = Parameterization(form.law, {name: domain}, owner=owner)
        (value,) = parameters.convert(alone, (fixed[name],), F64, CPU, True).values
        if not domain.row:
            shapes = [(), of_x] if method.by_row else [()]
        else:
            shapes = [of_x[1:] * domain.row or np.shape(value)[-1:]]
        if np.shape(value) not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise ValueError(f"{owner}: {name} must have shape {wanted}, got {np.shape(value)}")
        values.append(value)
    if len(domains) == len(form.names):
        part.relation = form.relation
    parameters.validate(part, tuple(values))
    return dict(zip(domains, values, strict=True))


def _typical(sample: Sample, name: str) -> float:
    return float(sample.mean(sample.per_row[name].astype(F64)))


def _errors(
    free: list[str], estimate: Estimate
) -> tuple[Params, np.ndarray | StructuredCovariance]:
    """The errors of every free parameter, with NaN for those that have none."""
    if list(estimate.stderr) == free:
        return dict(estimate.stderr), estimate.covariance
    shapes = {name: np.shape(estimate.params[name]) for name in free}
    missing = {name: np.full(shape, np.nan)[()] for name, shape in shapes.items()}
    covariance = np.full((sum(map(np.size, missing.values())),) * 2, np.nan)
    places = [free.index(name) for name in estimate.stderr]
    covariance[np.ix_(places, places)] = estimate.covariance
    return missing | estimate.stderr, covariance
