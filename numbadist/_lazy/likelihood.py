"""The likelihood of a lazy sample: that of each block, summed as a tree."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numbadist._fit.likelihood import Likelihood, Part
from numbadist._fit.model import Model
from numbadist._fit.quadrature import condensed
from numbadist._fit.regression import Regression
from numbadist._fit.sample import Params, Sample
from numbadist._lazy.graphs import reduce_now

_MOST_POINTS, _PIECES = 2**14, 512
"""A sketch that outgrows so many points is condensed again, into this many pieces or more."""


class LazyLikelihood(Likelihood):
    sample: Any

    is_tallied = False

    def _reduced(self, function: Callable[..., Any], merge: Any, *arguments: Any) -> Any:
        work = functools.partial(_of_block, self.model, self.regressions, function, arguments)
        return reduce_now("likelihood", self.sample.blocks, work, merge)

    @functools.cached_property
    def sketch(self) -> Likelihood:
        """In memory, so that a search needs only a pass to make it and a pass to check it."""
        sample = self.sample
        if self.model.kind is not float or self._varies or sample.x.ndim > 1 or sample.columns:
            return self
        sketch = Likelihood(self.model, sample, {})
        sketch.parts = self._reduced(_sketch, _merge_sketches)
        return sketch

    def value_and_gradient(self, params: Params, keys: Sequence[str]) -> tuple[Any, Params]:
        return self._reduced(Likelihood.value_and_gradient, _merge_gradients, params, keys)

    def curvatures(self, params: Params, key: str, shift: np.ndarray, central: bool) -> Params:
        return self._reduced(Likelihood.curvatures, _added, params, key, shift, central)

    def require_possible(self, params: Params) -> None:
        self._reduced(Likelihood.require_possible, len, params)


def _of_block(
    model: Model,
    regressions: dict[str, Regression],
    function: Callable[..., Any],
    arguments: tuple[object, ...],
    block: Sample,
) -> Any:
    with np.errstate(all="ignore"):
        return function(Likelihood(model, block, regressions), *arguments)


def _added(parts: Sequence[Params]) -> Params:
    with np.errstate(all="ignore"):
        return {key: sum(part[key] for part in parts) for key in parts[0]}


def _merge_gradients(parts: list[tuple[float, Params]]) -> tuple[float, Params]:
    values, gradients = zip(*parts, strict=True)
    return -np.inf if -np.inf in values else sum(values), _added(gradients)


def _sketch(likelihood: Likelihood) -> list[Part]:
    return likelihood.sketch.parts


def _merge_sketches(sketches: list[list[Part]]) -> list[Part]:
    merged = []
    for side in sorted({part.side for sketch in sketches for part in sketch}):
        parts = [part for sketch in sketches for part in sketch if part.side == side]
        x = np.concatenate([part.ends[0] for part in parts])
        weights = np.concatenate(
            [np.ones(len(p.ends[0])) if p.weights is None else p.weights for p in parts]
        )
        if len(x) > _MOST_POINTS:
            with np.errstate(all="ignore"):
                x, weights = condensed(x, weights, len(x) // _PIECES)
        merged.append(Part(side, 1.0, (x,), weights))
    return merged
