"""What a fit returns."""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

import numbadist._stored as _stored
from numbadist._core.deferral import extension, is_lazy
from numbadist._core.distribution import PlotKind
from numbadist._fit import summary
from numbadist._fit.arguments import Arguments
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.laws import law_of
from numbadist._fit.linear import Linear
from numbadist._fit.model import Model, leaves_of
from numbadist._fit.report import Fitted
from numbadist._float_mode import default_mode
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike

if TYPE_CHECKING:
    from numbadist._inference.goodness import GoodnessOfFit


@built_in
class FitResult:
    """A maximum-likelihood fit, as `Family.fit` and `nd.fit` return it. It is immutable.

    It keeps a copy of the data, for its intervals and tests. If the fit had an `axis`, each figure
    is an array whose first axes are those of the batch of slices.
    """

    __slots__ = ("_record",)

    def __init__(self, record: dict[str, Any]) -> None:
        self._record = record

    @classmethod
    def _from_version_1(cls, record: dict[str, Any]) -> FitResult:
        """That held one plain family, and neither its data nor the number of its rows."""
        law = record["distribution"]
        leaves, params = leaves_of(type(law), law._form), law.params
        freedom = sum(leaves[key].degrees_of_freedom(params[key]) for key in record["stderr"])
        added = {"freedom": freedom, "total": np.float64(np.nan), "template": None, "data": None}
        return cls(record | added | {"shapes": {}})

    @property
    def distribution(self) -> Any:
        """The fitted law. If a parameter varies by row, its batch has the shape of x."""
        if isinstance(law := self._record["distribution"], functools.partial):
            with default_mode(), np.errstate(all="ignore"):
                law = self._record["distribution"] = law()
        return law

    @property
    def params(self) -> dict[str, Any]:
        """Every parameter, estimated or fixed, by key. A regression's entry is its coefficients."""
        if (params := self._record.get("params")) is None:
            return self.distribution.params
        return {key: value.copy() for key, value in params.items()}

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
    def log_likelihood(self) -> Any:
        """The weighted log-likelihood at `params`, with any censoring and truncation."""
        return copy.copy(self._record["log_likelihood"])

    @property
    def aic(self) -> Any:
        """Akaike's criterion: 2k - 2·log_likelihood, where k numbers were estimated."""
        return 2 * self._record["freedom"] - 2 * self.log_likelihood

    @property
    def bic(self) -> Any:
        """Schwarz's criterion: k·log(n) - 2·log_likelihood, where n is the weight of the rows."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._record["freedom"] * np.log(self._record["total"]) - 2 * self.log_likelihood

    @property
    def converged(self) -> Any:
        """Whether `params` is a maximum of the likelihood."""
        return copy.copy(self._record["converged"])

    @property
    def message(self) -> Any:
        """How the fit ended, and why any standard error is NaN."""
        return copy.copy(self._record["message"])

    def summary(self) -> str:
        """A table of the estimates and their errors, to print. A batch's has their quartiles."""
        return summary.table(self, self._infer("study", "regressions_of"))

    def predict(self, **new_X: ArrayLike | Linear) -> Any:
        """The fitted law at new covariates, with a batch element for each of their rows.

        Parameters
        ----------
        **new_X
            For each regression, by its key, the new covariates: an array, a data frame with the
            same columns, or a `Linear` that also has the new offset. Without one, that is 0. A
            fixed parameter that varies by row is given here too.
        """
        return self._infer("prediction", "predict", new_X)

    def confidence_interval(
        self,
        what: str | Callable[[Any], ArrayLike],
        confidence: float = 0.95,
        *,
        method: Literal["profile", "wald", "bootstrap"] = "profile",
        resamples: int = 999,
        rng: RngLike = None,
    ) -> tuple[Any, Any]:
        """The ends (low, high) of an interval. They are NaN for a fit that did not converge.

        Parameters
        ----------
        what : str or callable
            A key of `stderr`, or a smooth function of the fitted law, such as
            `lambda d: d.isf(0.01)`. Each entry of an array gets an interval of its own.
        confidence : float
            The share of samples in which the interval should hold the true value.
        method : str
            "profile" keeps the values that a likelihood-ratio test would not reject. "wald" is
            the estimate ± a multiple of its standard error, by the delta method for a function.
            "bootstrap" refits samples from the fitted law, and is Efron's BCa interval.
        resamples : int
            The number of samples that the bootstrap draws.
        rng : optional
            The bootstrap's seed or generator.
        """
        arguments = what, confidence, method, resamples, rng
        return self._infer("intervals", "confidence_interval", *arguments)

    def goodness_of_fit(
        self,
        statistic: Literal["ad", "ks", "cvm"] = "ad",
        *,
        resamples: int = 999,
        rng: RngLike = None,
    ) -> GoodnessOfFit:
        """Test whether the data could have come from a law of this kind.

        The result has the `statistic` and its `pvalue`. That is found by refitting samples from
        the fitted law, each censored and truncated as the data was.

        Parameters
        ----------
        statistic : str
            "ad" for Anderson and Darling's, "ks" for Kolmogorov and Smirnov's, or "cvm" for
            Cramér and von Mises'.
        resamples : int
            The number of samples to draw. The least p-value is 1/(resamples + 1).
        rng : optional
            A seed or a generator.
        """
        return self._infer("goodness", "goodness_of_fit", statistic, resamples, rng)

    def _infer(self, module: str, function: str, *arguments: object) -> Any:
        with default_mode(), np.errstate(all="ignore"):
            return getattr(extension(f"_inference.{module}"), function)(self, *arguments)

    def plot(self, kind: PlotKind = "pdf", data: ArrayLike | None = None, ax: Any = None) -> Any:
        """`distribution.plot`. Pass the rows as `data` to see them too."""
        return self.distribution.plot(kind, data, ax)

    def __repr__(self) -> str:
        return summary.one_line(self)

    def __reduce__(self) -> tuple[Any, ...]:
        data = self._record["data"]
        if data and any(map(is_lazy, data["columns"].values())):
            data = data | {"columns": None}  # a Dask graph would not outlast its release
        record = self._record | {"distribution": self.distribution, "data": data}
        return _stored.load_fit_result, (record | {"version": _stored.FIT_RESULT_VERSION},)


def result_of(model: Model, arguments: Arguments, fitted: Fitted) -> FitResult:
    table, estimate, shapes = arguments.table, fitted.estimate, fitted.shapes
    fixed = arguments.fixed
    if lacking := [key for key in model.leaves if key not in fixed and key not in estimate.params]:
        shapes = {key: _likely_shape(model, arguments, key) for key in lacking}
        counts = {key: (len(linear._terms),) for key, linear in arguments.linear.items()}
        blank = {k: np.full(table.batch + counts.get(k, ()) + shapes[k], np.nan) for k in lacking}
        estimate = estimate._replace(params=blank).completed(lacking)
    estimates = {key: table.unflattened(value) for key, value in estimate.params.items()}
    parts = model, table, estimates, fixed, arguments.linear, shapes, arguments.device
    # A regression's law has an element for every row, and many callers never ask for it.
    law = functools.partial(law_of, *parts) if arguments.linear else law_of(*parts)
    covariance = estimate.covariance
    if table.batch:
        covariance = table.unflattened(estimate.matrix)
    elif isinstance(covariance, StructuredCovariance):
        covariance = tuple(covariance)  # type: ignore[assignment]
    shown = {
        k: v
        if table.varies_by_row(v, model.leaves[k].own) or np.ndim(v) <= model.leaves[k].own
        else v.squeeze(table.axis)
        for k, v in fixed.items()
    }
    params = {key: _as_numpy((shown | estimates)[key]) for key in model.leaves}
    is_its_own = model.template is None and not (arguments.linear or table.batch)
    data = {f.name: getattr(arguments, f.name) for f in dataclasses.fields(arguments)}
    converged = table.unflattened(estimate.converged)
    return FitResult(
        {
            "distribution": law,
            "params": None if is_its_own else params,
            "stderr": {key: table.unflattened(error) for key, error in estimate.stderr.items()},
            "covariance": covariance,
            "log_likelihood": np.float64(table.unflattened(estimate.log_likelihood)),
            "converged": converged if table.batch else bool(converged),
            "message": table.unflattened(estimate.message),
            "freedom": fitted.freedom,
            "total": np.float64(table.unflattened(fitted.total)),
            "template": model.template,
            "shapes": shapes,
            # Plain containers, so that a pickle names no class of ours but through `_stored`.
            "data": data | {"table": tuple(table)},
        }
    )


def _as_numpy(value: Any) -> Any:
    return value if is_lazy(value) else np.asarray(value)[()]


def _likely_shape(model: Model, arguments: Arguments, key: str) -> tuple[int, ...]:
    """That of a parameter which no slice has told."""
    leaf = model.leaves[key]
    if key in arguments.start:
        return leaf.shape_of(arguments.start[key])
    return (arguments.columns["x"].shape[-1] if model.event_axes else 1,) * leaf.own
