"""How a family says that it is fitted."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from numbadist._core.family import fixed_ends
from numbadist._core.parametric import Parametric
from numbadist._core.univariate import Univariate
from numbadist._fit.sample import REALS, Params, Sample, Values, values_between
from numbadist._fit.shapes import Interval

if TYPE_CHECKING:
    from numbadist._fit.estimate import Estimate
    from numbadist._fit.problem import Problem

Start = Callable[[Sample, Params], Params]
"""Estimates of the parameters, given the known ones, that take each row as observed.

The sample may be a batch of series, which then each have their own.
"""


class Method(NamedTuple):
    values: Values = REALS
    """All that a moving support can hold. `register_fit` reads a fixed one from the family."""
    start: Start | None = None
    closed: bool = False
    """With no censoring the start is the maximum, and the information there is as expected."""
    restarts: tuple[Start, ...] = ()
    """Where to search again if that fails, or if the sample is small enough for several maxima."""
    guesses: tuple[Callable[[Problem], Params], ...] = ()
    """Starts that need the likelihood itself. They are tried after any others."""
    refine: Callable[[Problem, Params], Params] | None = None
    """Improves any start before the search does."""
    solve: Callable[[Problem], Estimate] | None = None
    """Takes the place of `solve.maximize`, on which it may build, if the problem `is_direct`."""
    finish: Callable[[Problem, Estimate], Estimate] | None = None
    """Amends any estimate."""
    lower: str | None = None
    """The parameter at which the support begins."""
    upper: str | None = None
    """The parameter at which it ends."""
    kinks: tuple[str, ...] = ()
    """The likelihood has a kink where one of these passes a value of x."""
    bounds: tuple[str, ...] = ()
    """Those of a truncation, which `nd.fit` holds."""
    searched: Mapping[str, Interval] = MappingProxyType({})
    """Intervals that are narrower than the parameters' constraints."""
    implied: Callable[[np.ndarray], Params] | None = None
    """The parameters that x itself determines, such as the total of each row's counts."""
    vectors: tuple[str, ...] = ()
    """Parameters that are vectors, although their domains do not say so."""
    factor: str | None = None
    """A matrix that matters only through its product with its transpose."""
    shared_scale: Mapping[str, str] = MappingProxyType({})
    """Covariances that matter only through their product with another parameter, and which."""
    endings: Callable[..., dict[str, tuple[int, ...]]] | None = None
    """From the lengths of an event's axes, if they may differ, the shape of each parameter."""
    event_axes: int = 1
    """Of a multivariate family."""
    censors: bool = True
    by_row: bool = True
    """A fixed parameter may have a value for each row."""
    interior: bool = False
    """The density can be 0 or infinite at an end of a fixed support, so no value may lie there."""


_METHODS: dict[type, Method] = {}


def register_fit(family: type[Parametric], method: Method) -> None:
    if not issubclass(family, Univariate):
        method = method._replace(censors=False)
    elif ends := fixed_ends(family):
        discrete = family._FORMS[0].law.kind is int
        method = method._replace(values=values_between(*ends, discrete, method.interior))
    _METHODS[family] = method


def has_method(family: type) -> bool:
    return hasattr(family, "_fit_method") or any(base in _METHODS for base in family.__mro__)


def method_of(family: type[Parametric]) -> Method:
    """A subclass has that of the family it extends. A user's family makes one from its formulas."""
    if hasattr(family, "_fit_method"):
        return family._fit_method()
    return next(_METHODS[base] for base in family.__mro__ if base in _METHODS)
