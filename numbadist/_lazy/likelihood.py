"""The likelihood of a lazy sample: that of each block, summed as a tree."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._core.parametric import Parametric
from numbadist._fit.likelihood import Likelihood, Params, _Part, _total
from numbadist._fit.quadrature import condensed
from numbadist._fit.sample import Sample
from numbadist._lazy.graphs import reduce_now

_MOST_POINTS, _PIECES = 2**14, 512
"""A sketch that outgrows so many points is condensed again, into this many pieces or more."""


class LazyLikelihood(Likelihood):
    sample: Any

    def __init__(self, family: type[Parametric], sample: Sample) -> None:
        self.family, self.sample = family, sample

    def _reduced(self, function: Callable[..., Any], merge: Any, *arguments: Any) -> Any:
        work = functools.partial(_of_block, self.family, function, arguments)
        return reduce_now("likelihood", self.sample.blocks, work, merge)

    @functools.cached_property
    def sketch(self) -> Likelihood:
        """In memory, so that a search needs only a pass to make it and a pass to check it."""
        if self.family._FORMS[0].law.kind is not float or self.sample.per_row:
            return self
        sketch = Likelihood.__new__(Likelihood)
        sketch.family, sketch.sample = self.family, self.sample
        sketch._parts = self._reduced(_sketch, _merge_sketches)
        return sketch

    def value(self, params: Params) -> float:
        return self._reduced(Likelihood.value, _total, params)

    def value_and_gradient(self, params: Params, names: list[str]) -> tuple[float, np.ndarray]:
        return self._reduced(Likelihood.value_and_gradient, _merge_gradients, params, names)

    def require_possible(self, params: Params) -> None:
        self._reduced(Likelihood.require_possible, len, params)


def _of_block(
    family: type[Parametric],
    function: Callable[..., Any],
    arguments: tuple[object, ...],
    block: Sample,
) -> Any:
    with np.errstate(all="ignore"):
        return function(Likelihood(family, block), *arguments)


def _merge_gradients(parts: list[tuple[float, np.ndarray]]) -> tuple[float, np.ndarray]:
    values, gradients = zip(*parts, strict=True)
    with np.errstate(all="ignore"):
        return _total(list(values)), np.sum(gradients, axis=0)


def _sketch(likelihood: Likelihood) -> list[_Part]:
    return likelihood.sketch._parts


def _merge_sketches(sketches: list[list[_Part]]) -> list[_Part]:
    merged = []
    for side in sorted({part.side for sketch in sketches for part in sketch}):
        parts = [part for sketch in sketches for part in sketch if part.side == side]
        x = np.concatenate([part.x for part in parts])
        weights = np.concatenate(
            [np.ones(len(p.x)) if p.weights is None else p.weights for p in parts]
        )
        if len(x) > _MOST_POINTS:
            with np.errstate(all="ignore"):
                x, weights = condensed(x, weights, len(x) // _PIECES)
        merged.append(_Part(side, x, weights, {}))
    return merged
