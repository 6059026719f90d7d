"""An estimate in the caller's terms."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbadist._engine.backend import Shape
from numbadist._fit.estimate import Estimate, gathered
from numbadist._fit.problem import Problem
from numbadist._fit.sample import Params


@dataclasses.dataclass(frozen=True)
class Fitted:
    estimate: Estimate
    """With only the free parameters. A regression's coefficients are on the caller's columns."""
    total: Any
    """The weight of the rows that were used."""
    freedom: int = 0
    """How many numbers were estimated for each series."""
    shapes: dict[str, Shape] = dataclasses.field(default_factory=dict)
    """That of one row's value of each parameter that is a regression."""

    @classmethod
    def joined(
        cls, count: int, parts: Sequence[tuple[np.ndarray, Fitted]], messages: np.ndarray
    ) -> Fitted:
        """A batch from some of its series. The others have these messages, and no estimates."""
        total, messages = np.zeros(count), messages.copy()
        for places, part in parts:
            total[places], messages[places] = part.total, part.estimate.message
        if not (
            found := [(at, part) for at, part in parts if part.estimate.params or part.total.any()]
        ):
            return cls(Estimate({}, np.full(count, np.nan), messages, np.zeros(count, bool)), total)
        first = found[0][1]
        estimate = gathered(
            count, list(first.estimate.params), [(at, p.estimate) for at, p in found]
        )
        return cls(estimate._replace(message=messages), total, first.freedom, first.shapes)


def reported(problem: Problem, estimate: Estimate) -> Fitted:
    estimate, freedom = estimate.completed(problem.free), 0
    params = {key: estimate.params[key] for key in problem.free}
    for key, value in params.items():
        if key in problem.regressions:
            freedom += int(np.prod(value.shape[-2:]))
        else:
            freedom += problem.leaf(key).degrees_of_freedom(value)
    estimate = estimate._replace(params=params)
    if problem.regressions:
        estimate = _on_raw_columns(problem, estimate)
    shapes = {key: regression.freedom.shape for key, regression in problem.regressions.items()}
    return Fitted(estimate, problem.sample.total, freedom, shapes)


def raw_coefficients(problem: Problem, params: Params) -> Params:
    """The same parameters, with each regression's coefficients on the caller's columns."""
    raw = dict(params)
    for key, regression in problem.regressions.items():
        found = regression.design.to_raw @ params[key]
        raw[key] = found.reshape(found.shape[:-1] + regression.ending)
    return raw


def _on_raw_columns(problem: Problem, estimate: Estimate) -> Estimate:
    from scipy.linalg import block_diag

    batch, blocks = problem.batch, []
    for key, error in estimate.stderr.items():
        if (regression := problem.regressions.get(key)) is None:
            blocks.append(np.eye(int(np.prod(error.shape[len(batch) :]))))
        else:
            blocks.append(np.kron(regression.design.to_raw, np.eye(regression.freedom.size)))
    # An entry with no error, as on a boundary, must not spoil those that have one.
    mapping, covariance = block_diag(*blocks), estimate.matrix
    lacking = np.isnan(np.diagonal(covariance, 0, -2, -1)) @ (mapping != 0).T
    covariance = mapping @ np.where(np.isnan(covariance), 0.0, covariance) @ mapping.T
    covariance[lacking[..., None] | lacking[..., None, :]] = np.nan
    params = raw_coefficients(problem, estimate.params)
    errors = np.sqrt(np.diagonal(covariance, 0, -2, -1))
    parts = np.split(errors, np.cumsum([len(block) for block in blocks])[:-1], -1)
    stderr = {
        key: part.reshape(params[key].shape) if key in problem.regressions else error
        for (key, error), part in zip(estimate.stderr.items(), parts, strict=True)
    }
    return estimate._replace(params=params, stderr=stderr, covariance=covariance)
