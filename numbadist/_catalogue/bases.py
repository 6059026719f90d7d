"""What the catalogue's families share: their registration, a start for fits, and three patterns."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ClassVar, TypeVar

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue.logs import log1mexp, magnitude
from numbadist._defined.family import Family
from numbadist._families.continuous.exponential import Exponential
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._families.continuous.normal import Normal
from numbadist._families.continuous.uniform import Uniform
from numbadist._fit import Method
from numbadist._registry import built_in
from numbadist._tracing.laws import SymbolicLaw

C = TypeVar("C", bound="Catalogued")
_QUARTILES = 0.25, 0.5, 0.75


class Catalogued(Family):
    _TYPICAL: ClassVar[dict[str, float]]
    """Its arguments in benchmarks and pictures, and the shapes from which a fit starts."""
    _LEANS: ClassVar[str | None] = None
    """The parameter whose sign is that of the skewness."""
    _IS_TRUNCATED: ClassVar[bool] = False
    """`low` and `high` only cut the law off, so their estimates are the extremes of the data."""
    _never_jumps: ClassVar[bool] = True

    @classmethod
    def _fit_method(cls) -> Method:
        method, ends = super()._fit_method(), ("low", "high")
        return (
            method._replace(lower="low", upper="high", bounds=ends) if cls._IS_TRUNCATED else method
        )

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """The typical law, moved and stretched to have the quartiles of the data."""
        guess = dict(cls._TYPICAL)
        scales = [name for name in guess if name.startswith("scale")]
        if not scales or "low" in guess:
            return {}
        theirs = np.quantile(x, _QUARTILES, weights=weights, method="inverted_cdf")
        if cls._LEANS and np.average(x, weights=weights) < theirs[1]:
            guess[cls._LEANS] *= -1
        ours = _quartiles(cls, *guess.values())
        if "loc" not in guess:
            stretch = theirs[1] / ours[1]
        else:
            stretch = (theirs[2] - theirs[0]) / (ours[2] - ours[0])
            guess["loc"] = theirs[1] + stretch * (guess["loc"] - ours[1])
        return guess | {name: stretch * guess[name] for name in scales}


@functools.cache
def _quartiles(family: Callable[..., Family], *arguments: float) -> np.ndarray:
    return np.quantile(family(*arguments).sample(400, rng=0), _QUARTILES)


def catalogued(*typical: float) -> Callable[[type[C]], type[C]]:
    """Register a family, with typical arguments."""

    def register(family: type[C]) -> type[C]:
        family._TYPICAL = dict(zip(family.arg_constraints, typical, strict=True))
        return built_in(family)

    return register


# Draws, for samplers


def uniform() -> float:
    return Uniform(0.0, 1.0).sample()


def both_tails(u: float) -> tuple[float, float]:
    """u and 1 - u for a uniform draw, each moved to the middle of its step, so neither is 0."""
    return u + 2.0**-54, (1 - u) - 2.0**-54


def exponential() -> float:
    return Exponential(1.0).sample()


def normal() -> float:
    return Normal(0.0, 1.0).sample()


def log_exponential() -> SymbolicLaw:
    """The law of the log of any continuous law's cumulative hazard."""
    return -Gumbel(0.0, 1.0)


class Monotone(Catalogued):
    """A rising function of another law, which gives it tails, quantiles and draws."""

    def _base(self) -> SymbolicLaw:
        raise NotImplementedError

    def _to_base(self, x: float) -> float:
        raise NotImplementedError

    def _from_base(self, y: float) -> float:
        raise NotImplementedError

    def _cdf(self, x: float) -> float:
        return self._base().cdf(self._to_base(x))

    def _sf(self, x: float) -> float:
        return self._base().sf(self._to_base(x))

    def _log_cdf(self, x: float) -> float:
        return self._base().log_cdf(self._to_base(x))

    def _log_sf(self, x: float) -> float:
        return self._base().log_sf(self._to_base(x))

    def _icdf(self, p: float) -> float:
        return self._from_base(self._base().icdf(p))

    def _isf(self, p: float) -> float:
        return self._from_base(self._base().isf(p))

    def _sample(self) -> float:
        return self._from_base(self._base().sample())


class ByTail(Catalogued):
    """A law whose four tail functions follow from one."""

    def _tail(self, x: float) -> tuple[float, bool]:
        """The log of a tail that is not near 1, and whether it is the upper."""
        raise NotImplementedError

    def _cdf(self, x: float) -> float:
        log_tail, upper = self._tail(x)
        return np.where(upper, 1 - np.exp(log_tail), np.exp(log_tail))

    def _sf(self, x: float) -> float:
        log_tail, upper = self._tail(x)
        return np.where(upper, np.exp(log_tail), 1 - np.exp(log_tail))

    def _log_cdf(self, x: float) -> float:
        log_tail, upper = self._tail(x)
        return np.where(upper, log1mexp(log_tail), log_tail)

    def _log_sf(self, x: float) -> float:
        log_tail, upper = self._tail(x)
        return np.where(upper, log_tail, log1mexp(log_tail))


def two_tails(log_cdf: float, log_sf: float) -> tuple[float, bool]:
    """`_tail`, from formulas that are each accurate where they are the smaller."""
    upper = ~(log_cdf < log_sf)
    return np.where(upper, log_sf, log_cdf), upper


class Symmetric(ByTail):
    """A law that is symmetric about `loc`. Distances from that are in units of `scale`."""

    loc: float
    scale: float
    support = constraints.real

    def _log_beyond(self, distance: float) -> float:
        """The log of one tail."""
        raise NotImplementedError

    def _tail(self, x: float) -> tuple[float, bool]:
        z = (x - self.loc) / self.scale
        return self._log_beyond(magnitude(z)), z >= 0

    def _mean(self) -> float:
        return self.loc

    def _mode(self) -> float:
        return self.loc

    def _skewness(self) -> float:
        return 0.0
