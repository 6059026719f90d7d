"""A model, its data and what is known of its parameters: all that an estimator is given."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.domains import Domain
from numbadist._fit.estimate import Estimate, gathered
from numbadist._fit.likelihood import Likelihood, series_of
from numbadist._fit.method import Method
from numbadist._fit.model import Leaf, Model
from numbadist._fit.regression import Regression
from numbadist._fit.sample import FEW, Params, Sample
from numbadist._fit.shapes import Interval


@dataclasses.dataclass(frozen=True)
class Problem:
    model: Model
    sample: Sample
    known: Params
    """The parameters that are held. One that has a value for each row is here as its mean."""
    start: Params = dataclasses.field(default_factory=dict)
    """The caller's starting values."""
    regressions: dict[str, Regression] = dataclasses.field(default_factory=dict)
    coefficients: Params = dataclasses.field(default_factory=dict)
    """Those from which some of the regressions start."""
    searched: Mapping[str, Interval] = dataclasses.field(default_factory=dict)
    """Intervals that are narrower than the model's."""
    _likelihoods: dict[int, Likelihood] = dataclasses.field(default_factory=dict)
    """Shared by the problems that `holding` makes."""

    @property
    def method(self) -> Method:
        return self.model.method

    @property
    def batch(self) -> tuple[int, ...]:
        return self.sample.batch

    @functools.cached_property
    def free(self) -> list[str]:
        return [key for key in self.model.leaves if key not in self.known]

    def leaf(self, key: str) -> Leaf:
        """The model's, as it is searched here. Beside a held parameter, a scale is identified."""
        leaf, path = self.model.leaves[key], key[: key.rfind(".") + 1]
        scaled_by = leaf.scaled_by if f"{path}{leaf.scaled_by}" in self.free else None
        return leaf._replace(searched=self.searched.get(key, leaf.searched), scaled_by=scaled_by)

    def domain(self, key: str) -> Domain:
        return self.model.leaves[key].domain

    @property
    def is_direct(self) -> bool:
        """It has no regression, no truncation and no row between two values."""
        return not (self.regressions or self.sample.columns)

    @property
    def is_plain(self) -> bool:
        """Its rows are all observed, and are all of one law."""
        return self.is_direct and self.sample.censoring is None and not self.sample.per_row

    @property
    def likelihood(self) -> Likelihood:
        if 0 not in self._likelihoods:
            kind = lazily().LazyLikelihood if is_lazy(self.sample.x) else Likelihood
            self._likelihoods[0] = kind(self.model, self.sample, self.regressions)
        return self._likelihoods[0]

    def thinned(self, size: int = FEW) -> Likelihood:
        """The likelihood of a few rows that stand for them all."""
        if size not in self._likelihoods:
            few = self.sample.few if size == FEW else self.sample.thinned(size)
            self._likelihoods[size] = (
                self.likelihood
                if few is self.sample
                else Likelihood(self.model, few, self.regressions)
            )
        return self._likelihoods[size]

    def holding(self, params: Params, **searched: Interval) -> Problem:
        """With more parameters held at these values, and others searched in narrower intervals."""
        known, intervals = self.known | params, {**self.searched, **searched}
        return dataclasses.replace(self, known=known, searched=intervals)

    def changed(self, **changes: Any) -> Problem:
        """A problem with another likelihood."""
        return dataclasses.replace(self, **changes, _likelihoods={})

    @functools.cached_property
    def pooled(self) -> Problem:
        """With one value of each parameter for all the rows, in the place of any regression."""
        return self.changed(regressions={}, coefficients={}) if self.regressions else self

    # The series of a batch

    def of_series(self, params: Params, index: np.ndarray | int) -> Params:
        return series_of(self.model, params, index, self.regressions)

    def series(self, index: np.ndarray) -> Problem:
        return self._part(self.sample.series(index), index)

    def alone(self, index: int) -> Problem:
        return self._part(self.sample.alone(index), index)

    def _part(self, sample: Sample, index: np.ndarray | int) -> Problem:
        return self.changed(
            sample=sample,
            known=self.of_series(self.known, index),
            start=series_of(self.model, self.start, index),
            coefficients=self.of_series(self.coefficients, index),
        )

    def gathered(self, parts: list[tuple[np.ndarray, Estimate]]) -> Estimate:
        estimate = gathered(self.batch[0], self.free, parts)
        return estimate._replace(params=self.known | estimate.params)


def each_series(solve: Callable[..., Estimate]) -> Callable[..., Estimate]:
    """Let an estimator for one series take a batch. A dict among its arguments holds parameters."""

    @functools.wraps(solve)
    def solve_each(problem: Problem, *arguments: object) -> Estimate:
        if not problem.batch:
            return solve(problem, *arguments)
        parts, refusals = [], np.full(problem.batch, "", object)
        for i in range(problem.batch[0]):
            own = (problem.of_series(a, i) if isinstance(a, dict) else a for a in arguments)
            try:
                found = solve(problem.alone(i), *own)
            except ValueError as error:
                refusals[i] = str(error).removeprefix(f"{problem.sample.owner}: ")
            else:
                parts.append((np.array([i]), found.series(None, problem.free)))
        if not parts:
            raise NoneFitted(refusals)
        return problem.gathered(parts).saying(refusals, refusals != "")

    return solve_each


class NoneFitted(ValueError):
    """Every series of a batch was refused. The argument has the reason for each."""
