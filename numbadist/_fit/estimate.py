"""What an estimator returns, for one series or for a batch of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numbadist._engine.backend import Shape
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.sample import Params

CLOSED_FORM, FOUND = "the maximum has a closed form", "the search reached a maximum"


class Estimate(NamedTuple):
    """In a batch, each field has the axis of the series first, or is shared by them all."""

    params: Params
    log_likelihood: Any
    message: Any
    converged: Any = True
    stderr: Params = {}  # noqa: RUF012
    """Of the parameters that have one, in constructor order."""
    covariance: np.ndarray | StructuredCovariance = np.empty((0, 0))
    """Of the same parameters."""

    @property
    def batch(self) -> Shape:
        return np.shape(self.log_likelihood)

    def saying(self, message: Any, where: ArrayLike = True) -> Estimate:
        """With another message, in the series that `where` marks."""
        new, old = np.asarray(message, object), np.asarray(self.message, object)
        return self._replace(message=np.where(where, new, old)[()])

    def noting(self, remark: str, where: ArrayLike = True) -> Estimate:
        """With a remark added to the message."""
        return self.saying(self.message + f"; {remark}", where) if np.any(where) else self

    def failing(self, message: Any, where: ArrayLike = True) -> Estimate:
        """Marked as not converged, and so with no standard errors."""
        if not np.any(where):
            return self
        converged = self.converged & ~np.asarray(where)
        return self._erased(where).saying(message, where)._replace(converged=converged)

    def without_errors(self, reason: str, where: ArrayLike = True) -> Estimate:
        return self._erased(where).noting(reason, where) if np.any(where) else self

    def _erased(self, where: ArrayLike) -> Estimate:
        if np.all(where):
            return self._replace(stderr={}, covariance=np.empty((0, 0)))

        def erased(value: np.ndarray) -> np.ndarray:
            return np.where(where, np.nan, value.T).T

        stderr = {key: erased(error) for key, error in self.stderr.items()}
        return self._replace(
            stderr=stderr, covariance=erased(self.matrix) if stderr else self.matrix
        )

    def with_errors(self, stderr: Params, correlation: ArrayLike | None = None) -> Estimate:
        """The errors are kept as well as the covariance, as their squares may overflow."""
        stderr = {key: np.float64(error) for key, error in stderr.items()}
        errors = np.concatenate([np.reshape(e, (*self.batch, -1)) for e in stderr.values()], -1)
        correlation = np.eye(errors.shape[-1]) if correlation is None else np.asarray(correlation)
        products = errors[..., None] * errors[..., None, :]
        uncorrelated = (correlation == 0) & ~np.isnan(products)
        covariance = np.where(uncorrelated, 0.0, products * correlation)
        return self._replace(stderr=stderr, covariance=covariance)

    @property
    def matrix(self) -> np.ndarray:
        kept = self.covariance
        return kept.matrix() if isinstance(kept, StructuredCovariance) else kept

    def completed(self, free: Sequence[str]) -> Estimate:
        """With an error for each free parameter, which is NaN for those that have none."""
        if list(self.stderr) == list(free):
            return self
        stderr, has_one = {}, []
        for key in free:
            stderr[key] = self.stderr.get(key, np.full(np.shape(self.params[key]), np.nan)[()])
            has_one += [key in self.stderr] * np.prod(
                stderr[key].shape[len(self.batch) :], dtype=int
            )
        covariance = np.full((*self.batch, len(has_one), len(has_one)), np.nan)
        places = np.flatnonzero(has_one)
        covariance[..., places[:, None], places] = self.matrix
        return self._replace(stderr=stderr, covariance=covariance)

    def series(self, index: np.ndarray | None, free: Sequence[str]) -> Estimate:
        """Some series of a batch. With an index of None, one series as a batch of one."""
        whole, batch = self.completed(free), self.batch
        return Estimate(
            {key: np.asarray(whole.params[key])[index] for key in free},
            np.asarray(whole.log_likelihood)[index],
            np.broadcast_to(np.asarray(whole.message, object), batch)[index],
            np.broadcast_to(whole.converged, batch)[index],
            {key: np.asarray(error)[index] for key, error in whole.stderr.items()},
            np.broadcast_to(matrix := whole.matrix, batch + matrix.shape[-2:])[index],
        )


def gathered(
    count: int, free: Sequence[str], parts: Sequence[tuple[np.ndarray, Estimate]]
) -> Estimate:
    """A batch of `count` series, from the estimates for some of them. A later part prevails.

    Only the free parameters are kept. A series that no part has is NaN, with no message.
    """
    places, estimates = zip(*((at, part.completed(free)) for at, part in parts), strict=True)
    is_whole = len(np.unique(np.concatenate(places))) == count

    def joined(columns: Sequence[Any], empty: object, dtype: type | None = None) -> np.ndarray:
        if len({np.shape(column)[1:] for column in columns}) > 1:
            raise ValueError(
                "a parameter has different lengths in different parts of the batch: give it a start"
            )
        kind = dtype or np.result_type(*columns, *([] if is_whole else [float]))
        whole = np.empty((count, *np.shape(columns[0])[1:]), kind)
        if not is_whole:
            whole[...] = empty
        for at, column in zip(places, columns, strict=True):
            whole[at] = column
        return whole

    return Estimate(
        {key: joined([e.params[key] for e in estimates], np.nan) for key in free},
        joined([e.log_likelihood for e in estimates], np.nan),
        joined([e.message for e in estimates], "", object),
        joined([e.converged for e in estimates], False, bool),
        {key: joined([e.stderr[key] for e in estimates], np.nan) for key in free},
        joined([e.matrix if free else np.empty((1, 0, 0)) for e in estimates], np.nan),
    )
