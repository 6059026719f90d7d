"""A result, opened again as the problem that it solved."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._engine.devices import to_host
from numbadist._fit import Params, Problem, summary
from numbadist._fit.arguments import Arguments
from numbadist._fit.fitting import places_of, problem_of
from numbadist._fit.laws import law_of, link_for
from numbadist._fit.model import FamilyModel, Model
from numbadist._fit.result import FitResult
from numbadist._fit.shapes import Simplex
from numbadist._fit.table import Table
from numbadist._wrappers.law_model import LawModel


class Study:
    """Here one series is a batch of one: each estimate has a first axis for the series."""

    def __init__(self, fit: FitResult, method: str) -> None:
        self.fit, self.owner, record = fit, f"FitResult.{method}", fit._record
        law, template, params = fit.distribution, record["template"], fit.params
        self.model: Model = (
            FamilyModel(type(law), law._form, self.owner)
            if template is None
            else LawModel(template, self.owner)
        )
        if data := record["data"]:
            self.arguments = Arguments(**data | {"table": Table(*data["table"]), "device": None})
        else:
            fixed = {key: value for key, value in params.items() if key not in record["stderr"]}
            self.arguments = Arguments(Table(self.owner, (1,), 0), {}, fixed, {}, {}, {})
        self.table = self.arguments.table
        self.converged = np.ravel(fit.converged)
        self.estimates = {key: self.by_series(to_host(params[key])) for key in record["stderr"]}
        self.stderr = {key: self.by_series(error) for key, error in record["stderr"].items()}

    @property
    def errors(self) -> np.ndarray:
        """All the standard errors, of shape (series, entries). There must be some."""
        return np.concatenate([e.reshape(len(e), -1) for e in self.stderr.values()], 1)

    def by_series(self, value: Any) -> np.ndarray:
        return np.reshape(value, (len(self.converged), *np.shape(value)[len(self.table.slices) :]))

    def as_given(self, by_series: np.ndarray) -> Any:
        return by_series.reshape(self.table.slices + by_series.shape[1:])[()]

    def law(self, estimates: Params) -> Distribution:
        """In the shape of the fitted law. Invalid parameters give NaN."""
        given = {key: self.as_given(value) for key, value in estimates.items()}
        fixed, linear = self.arguments.fixed, self.arguments.linear
        shapes = self.fit._record["shapes"]
        return law_of(self.model, self.table, given, fixed, linear, shapes, validate=False)

    def problem(self, in_memory: bool) -> tuple[Problem, Params, np.ndarray]:
        """The problem of the series that converged, its estimates, and those series' places."""
        arguments = self.arguments
        if not arguments.columns:
            raise ValueError(
                f"{self.owner} needs the data, which a pickle lacks if it is of a fit to Dask "
                "arrays, or from before results kept their data: fit again, or ask for a "
                "Wald interval"
            )
        if (in_memory or self.table.batch) and arguments.is_lazy(self.model):
            arguments = _computed(arguments)
        problem, places = problem_of(self.model, arguments), np.flatnonzero(self.converged)
        if problem.batch:
            live = places_of(problem.sample, self.table.slices, None)
            problem = problem.series(np.flatnonzero(self.converged[live]))
        params = dict(problem.known)
        for key, values in self.estimates.items():
            value = values[places] if problem.batch else values[0]
            if regression := problem.regressions.get(key):
                value = regression.design.from_raw(
                    value.reshape(*value.shape[: 1 + len(problem.batch)], -1)
                )
            params[key] = value if np.ndim(value) else value.item()
        return problem, params, places


def _computed(arguments: Arguments) -> Arguments:
    def here(value: Any) -> Any:
        return np.asarray(value) if is_lazy(value) else value

    return dataclasses.replace(
        arguments,
        columns={name: here(column) for name, column in arguments.columns.items()},
        fixed={key: here(value) for key, value in arguments.fixed.items()},
        linear={
            k: own._over(here(own._X), here(own._offset)) for k, own in arguments.linear.items()
        },
    )


class Quantity:
    """What an interval is for. From estimates it gives an array of shape (series, entries)."""

    def __init__(self, study: Study, what: str | Callable[[Any], Any]) -> None:
        self.study, self.key = study, what if isinstance(what, str) else None
        if not (callable(what) or (self.key is not None and what in study.estimates)):
            error = ValueError if isinstance(what, str) else TypeError
            raise error(
                f"{study.owner}: what must be a function of the law, or one of the estimated "
                f"parameters ({', '.join(study.estimates)}), got {what!r}"
            )
        self._what = what

    @functools.cached_property
    def estimate(self) -> np.ndarray:
        return self(self.study.estimates)

    def __call__(self, estimates: Params) -> np.ndarray:
        """It also notes where each entry lies in the array that the caller expects."""
        study, count = self.study, len(self.study.converged)
        if isinstance(self._what, str):
            found = study.as_given(estimates[self._what])
            self._axes = range(len(study.table.slices))
        else:
            found = np.asarray(self._what(study.law(estimates)))
            self._axes = self._axes_of_series(found.shape)
        if found.dtype.kind not in "biuf":
            raise TypeError(f"{study.owner}: an interval is for real numbers, got {found.dtype}")
        first = np.moveaxis(found, self._axes, range(len(self._axes)))
        self._shape = first.shape
        return first.reshape(count, -1).astype(float)

    def _axes_of_series(self, shape: tuple[int, ...]) -> Any:
        table = self.study.table
        count = len(table.slices)
        if count and shape == table.shape and self.study.fit.distribution.batch_shape == shape:
            return [axis for axis in range(len(shape)) if axis != table.axis]
        if shape[len(shape) - count :] != table.slices:
            raise ValueError(
                f"{self.study.owner}: the function's result must end in the shape of the batch of "
                f"fits, {table.slices}, got {shape}"
            )
        return range(len(shape) - count, len(shape))

    def as_given(self, values: np.ndarray) -> Any:
        return np.moveaxis(values.reshape(self._shape), range(len(self._axes)), self._axes)[()]


def progress(total: int, task: str) -> Any:
    """A bar, which shows only on a terminal, and only once the work has lasted a second."""
    from tqdm import tqdm

    return tqdm(total=total, desc=task, disable=None, delay=1, leave=False)


def regressions_of(fit: FitResult) -> dict[str, summary.Terms]:
    study, found = Study(fit, "summary"), {}
    for key, linear in study.arguments.linear.items():
        freedom, link = link_for(study.model.leaves[key], linear, fit._record["shapes"][key])
        entries = [freedom.name(key, entry) for entry in range(freedom.size)]
        name = (
            f"{link.name} of each weight over the first"
            if isinstance(freedom, Simplex)
            else link.name
        )
        found[key] = summary.Terms(
            [f"{e}: {term}" for term in linear._terms for e in entries], name
        )
    return found
