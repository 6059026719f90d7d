"""What `fit` returns."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numbadist._stored as _stored
from numbadist._core.distribution import Distribution, PlotKind
from numbadist._core.parametric import brief
from numbadist._fit.covariances import StructuredCovariance
from numbadist._registry import built_in


@built_in
class FitResult:
    """A maximum-likelihood fit, as `Family.fit` returns it. It is immutable."""

    __slots__ = ("_record",)

    def __init__(self, record: dict[str, Any]) -> None:
        self._record = record

    @property
    def distribution(self) -> Any:
        """The family at `params`."""
        return self._record["distribution"]

    @property
    def params(self) -> dict[str, Any]:
        """Every parameter, estimated or fixed, in constructor order."""
        return self.distribution.params

    @property
    def stderr(self) -> dict[str, Any]:
        """The standard error of each estimated parameter. Where one is NaN, `message` says why."""
        return copy.deepcopy(self._record["stderr"])

    @property
    def covariance(self) -> np.ndarray:
        """The inverse of the observed information, in the order of `stderr`.

        A vector or matrix has a row for each of its entries, in the order of `ravel`.
        """
        kept = self._record["covariance"]
        if isinstance(kept, np.ndarray):
            return kept.copy()
        return StructuredCovariance(*kept).matrix()

    @property
    def log_likelihood(self) -> float:
        """The weighted log-likelihood at `params`, censored rows included."""
        return self._record["log_likelihood"]

    @property
    def converged(self) -> bool:
        """Whether `params` is a maximum of the likelihood."""
        return self._record["converged"]

    @property
    def message(self) -> str:
        """How the fit ended, and why any standard error is NaN."""
        return self._record["message"]

    def plot(self, kind: PlotKind = "pdf", data: ArrayLike | None = None, ax: Any = None) -> Any:
        """`distribution.plot`. A result keeps no data, so pass the rows again to see them."""
        return self.distribution.plot(kind, data, ax)

    def __repr__(self) -> str:
        stderr = self._record["stderr"]
        terms = [
            f"{name}={_shown(value, 6)} "
            + (f"± {_shown(stderr[name], 2)}" if name in stderr else "(fixed)")
            for name, value in self.params.items()
        ]
        return (
            f"FitResult({type(self.distribution).__name__}({', '.join(terms)}), "
            f"log_likelihood={self.log_likelihood:.10g}, converged={self.converged}, "
            f"message={self.message!r})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.load_fit_result, (self._record | {"version": _stored.FIT_RESULT_VERSION},)


def result_of(
    distribution: Distribution,
    stderr: dict[str, Any],
    covariance: np.ndarray | StructuredCovariance,
    log_likelihood: float,
    converged: bool,
    message: str,
) -> FitResult:
    return FitResult(
        {
            "distribution": distribution,
            "stderr": stderr,
            # A plain tuple, so that a pickle names no class of ours.
            "covariance": tuple(covariance)
            if isinstance(covariance, StructuredCovariance)
            else covariance,
            "log_likelihood": np.float64(log_likelihood),
            "converged": bool(converged),
            "message": message,
        }
    )


def _shown(value: Any, digits: int) -> str:
    if value.ndim == 0:
        return str(value) if value.dtype.kind in "iu" else f"{value:.{digits}g}"
    if isinstance(value, np.ndarray) and value.size <= 6:
        return f"[{', '.join(_shown(entry, digits) for entry in value)}]"
    return brief(value)
