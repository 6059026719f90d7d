"""How a family says that it is fitted, and what an estimator is given and returns."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.domains import Domain
from numbadist._core.family import fixed_ends
from numbadist._core.law import Parameterization
from numbadist._core.parametric import Parametric
from numbadist._core.univariate import Univariate
from numbadist._fit.coordinates import Axis
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.likelihood import Likelihood, Params, likelihood_of
from numbadist._fit.sample import REALS, Sample, Values, values_between

CLOSED_FORM, FOUND = "the maximum has a closed form", "the search reached a maximum"
_FEW = 500
"""So many rows serve for a start, and for the shape of the likelihood."""


class Estimate(NamedTuple):
    params: Params
    log_likelihood: float
    message: str
    converged: bool = True
    stderr: dict[str, Any] = {}  # noqa: RUF012
    """Of the parameters that have one, in constructor order."""
    covariance: np.ndarray | StructuredCovariance = np.empty((0, 0))
    """Of the same parameters."""

    def noting(self, remark: str) -> Estimate:
        return self._replace(message=f"{self.message}; {remark}")

    def without_errors(self, reason: str) -> Estimate:
        return self._replace(stderr={}, covariance=np.empty((0, 0))).noting(reason)

    def with_errors(
        self, stderr: dict[str, float], correlation: ArrayLike | None = None
    ) -> Estimate:
        """A standard error may be a float though its square is not."""
        errors = np.array(list(stderr.values()))
        correlation = np.eye(len(errors)) if correlation is None else correlation
        covariance = np.outer(errors, errors) * correlation
        covariance[np.equal(correlation, 0)] = 0.0
        return self._replace(stderr=dict(zip(stderr, errors, strict=True)), covariance=covariance)


def _no_start(sample: Sample, known: Params) -> Params:
    return {}


def _by_scale(params: Params) -> float:
    return params.get("scale", 1.0)


class Method(NamedTuple):
    values: Values = REALS
    """All that a moving support can hold. `register_fit` reads a fixed one from the family."""
    start: Callable[[Sample, Params], Params] = _no_start
    """Estimates of the parameters, given the known ones, that take each row as observed."""
    closed: bool = False
    """With no censoring, the start is the maximum."""
    lower: str | None = None
    """The parameter at which the support begins."""
    upper: str | None = None
    """The parameter at which it ends."""
    unit: Callable[[Params], float] = _by_scale
    """A large change in a parameter that is a location."""
    solve: Callable[[Problem], Estimate] | None = None
    """Takes the place of `solve.maximize`, on which it may build."""
    censors: bool = True
    by_row: bool = True
    """A fixed parameter may have a value for each row."""
    interior: bool = False
    """The density can be 0 or infinite at an end of a fixed support, so no value may lie there."""


_METHODS: dict[type, Method] = {}


def register_fit(family: type[Parametric], method: Method) -> None:
    if issubclass(family, Univariate) and (ends := fixed_ends(family)):
        discrete = family._FORMS[0].law.kind is int
        method = method._replace(values=values_between(*ends, discrete, method.interior))
    _METHODS[family] = method


def has_method(family: type) -> bool:
    return family in _METHODS or hasattr(family, "_fit_method")


def method_of(family: type[Parametric]) -> Method:
    """A family that a user defines is not registered, but makes its own from its formulas."""
    return _METHODS.get(family) or family._fit_method()  # type: ignore[attr-defined]


@dataclasses.dataclass(frozen=True)
class Problem:
    family: type[Parametric]
    form: Parameterization
    method: Method
    sample: Sample
    known: Params
    """The parameters that are held. One that has a value for each row is here as its mean."""
    axes: dict[str, Axis] = dataclasses.field(default_factory=dict)
    """Intervals that are narrower than a parameter's domain."""
    units: dict[str, float] = dataclasses.field(default_factory=dict)
    """A large change in some parameters, where the method's one `unit` will not do for all."""
    _likelihoods: dict[str, Likelihood] = dataclasses.field(default_factory=dict)
    """Shared by the problems that `holding` makes."""

    @functools.cached_property
    def free(self) -> list[str]:
        return [name for name in self.form.names if name not in self.known]

    @property
    def likelihood(self) -> Likelihood:
        if "all" not in self._likelihoods:
            self._likelihoods["all"] = likelihood_of(self.family, self.sample)
        return self._likelihoods["all"]

    @property
    def rough(self) -> Likelihood:
        """The likelihood of a few rows that stand for them all."""
        if "few" not in self._likelihoods:
            few = self.sample.thinned(_FEW)
            whole = few is self.sample
            self._likelihoods["few"] = self.likelihood if whole else Likelihood(self.family, few)
        return self._likelihoods["few"]

    def holding(self, params: Params, **axes: Axis) -> Problem:
        return dataclasses.replace(self, known=self.known | params, axes=self.axes | axes)

    def domain(self, name: str) -> Domain:
        return self.form.domains[self.form.names.index(name)]

    def axis(self, name: str, params: Params) -> Axis:
        axis = self.axes.get(name) or Axis.of(self.domain(name))
        return axis._replace(unit=self.units.get(name) or self.method.unit(params))
