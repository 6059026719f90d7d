"""The log-likelihood of a weighted, censored sample, as a function of the parameters."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.distribution import Distribution
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host
from numbadist._fit.quadrature import WORTHWHILE, condensed
from numbadist._fit.sample import LEFT, OBSERVED, RIGHT, Sample

Params = dict[str, Any]
_TERMS = {OBSERVED: "log_prob", LEFT: "log_cdf", RIGHT: "log_sf"}


def build(family: type[Parametric], params: Params, device: str | None = None) -> Distribution:
    return family._assemble(params, True, dtype=None, device=device, rng=None, validate_args=True)


class _Part(NamedTuple):
    """The rows with one censoring code, where the kernels read them."""

    side: int
    x: Array
    weights: Array | None
    per_row: Params


class Likelihood:
    def __init__(self, family: type[Parametric], sample: Sample) -> None:
        self.family, self.sample = family, sample
        self._parts = [self._part(side) for side in _TERMS if sample.has(side)]

    def _part(self, side: int) -> _Part:
        rows, put = self.sample.on(side), self.sample.backend.put
        x, weights = rows.x, rows.weights
        # Counts and censoring times tend to repeat, and their terms are the dearest.
        if (side != OBSERVED or self.family._FORMS[0].law.kind is int) and not rows.per_row:
            x, weights = rows.tallied()
        elif side != OBSERVED:
            weights = rows.frequencies
        per_row = {name: put(column) for name, column in rows.per_row.items()}
        return _Part(side, put(x), None if weights is None else put(weights), per_row)

    @functools.cached_property
    def sketch(self) -> Likelihood:
        """Nearly the same function from far fewer terms, or else this one."""
        on_host = self.sample.backend is CPU
        smooth = self.family._FORMS[0].law.kind is float and not self.sample.per_row
        if not (on_host and smooth and any(len(part.x) >= WORTHWHILE for part in self._parts)):
            return self
        sketch = copy.copy(self)
        sketch._parts = [
            _Part(part.side, *condensed(part.x, part.weights), {})
            if len(part.x) >= WORTHWHILE
            else part
            for part in self._parts
        ]
        return sketch

    def _laws(self, params: Params) -> Iterator[tuple[_Part, Distribution]]:
        return ((part, build(self.family, params | part.per_row)) for part in self._parts)

    def _sum(self, part: _Part, terms: Array) -> float:
        with self.sample.backend.selected():
            return float(to_host((part.weights * terms).sum()))

    def _valid_laws(self, params: Params) -> list[tuple[_Part, Distribution]]:
        try:
            return list(self._laws(params))
        except ValueError:
            return []

    def value(self, params: Params) -> float:
        """-inf if the parameters are invalid, or if a numerical member cannot reach them."""
        try:
            terms = [
                float(to_host(d.log_likelihood(part.x, part.weights)))
                if part.side == OBSERVED
                else self._sum(part, getattr(d, _TERMS[part.side])(part.x))
                for part, d in self._valid_laws(params)
            ]
        except ArithmeticError:
            return -math.inf
        return _total(terms)

    def value_and_gradient(self, params: Params, names: list[str]) -> tuple[float, np.ndarray]:
        try:
            return self._value_and_gradient(params, names)
        except ArithmeticError:
            return -math.inf, np.zeros(len(names))

    def _value_and_gradient(self, params: Params, names: list[str]) -> tuple[float, np.ndarray]:
        terms, gradient = [], np.zeros(len(names))
        for part, d in self._valid_laws(params):
            if part.side == OBSERVED:
                term, grads = d.log_likelihood_and_grad(part.x, part.weights)
                terms.append(float(to_host(term)))
                gradient += [to_host(grads[name]) for name in names]
            else:
                terms.append(self._sum(part, getattr(d, _TERMS[part.side])(part.x)))
                grads = getattr(d, f"grad_{_TERMS[part.side]}")(part.x)
                gradient += [self._sum(part, grads[name]) for name in names]
        return _total(terms), gradient

    def scores(self, params: Params, names: list[str]) -> np.ndarray:
        """Each row's gradient times the root of its share of the weight, a column for each."""
        blocks = []
        for part, d in self._laws(params):
            grads = getattr(d, f"grad_{_TERMS[part.side]}")(part.x)
            weights = 1.0 if part.weights is None else to_host(part.weights)
            block = np.array([to_host(grads[name]) for name in names])
            blocks.append(block * np.sqrt(weights / self.sample.total))
        return np.hstack(blocks)

    def require_possible(self, params: Params) -> None:
        """Refuse a row that has no probability at these parameters."""
        for part, _ in self._laws(params):
            rows = self.sample.on(part.side)
            d = build(self.family, params | rows.per_row)
            terms = to_host(getattr(d, _TERMS[part.side])(rows.backend.put(rows.x)))
            rows.require(terms > -np.inf, "is outside the support that the fixed parameters allow")


def likelihood_of(family: type[Parametric], sample: Sample) -> Likelihood:
    if not is_lazy(sample.x):
        return Likelihood(family, sample)
    return lazily().LazyLikelihood(family, sample)


def _total(terms: list[float]) -> float:
    total = sum(terms)
    return total if terms and not math.isnan(total) else -math.inf
