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
    """The result of a maximum-likelihood fit.

    `Distribution.fit` and `nd.fit` return one of these, and it is immutable. After a fit with
    `axis=`, each figure is an array whose leading axes run over the separate fits.

    Parameters
    ----------
    record : dict
        The state that the fitter passes in. Do not call this constructor yourself.

    Notes
    -----
    The result keeps a copy of the data for its intervals and tests. So does its pickle, unless
    the data were Dask arrays.

    Examples
    --------
    >>> import numbadist as nd
    >>> fit = nd.Poisson.fit([2, 4, 3, 7])
    >>> float(fit.params["rate"]), round(float(fit.stderr["rate"]), 4)
    (4.0, 1.0)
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
        """The fitted distribution.

        If a parameter differs between observations, as in a regression, this is a batch with one
        distribution for each of them.
        """
        if isinstance(law := self._record["distribution"], functools.partial):
            with default_mode(), np.errstate(all="ignore"):
                law = self._record["distribution"] = law()
        return law

    @property
    def params(self) -> dict[str, Any]:
        """A dict of all the parameters, whether estimated or fixed.

        The entry for a regression holds its coefficients, with the intercept first.
        """
        if (params := self._record.get("params")) is None:
            return self.distribution.params
        return {key: value.copy() for key, value in params.items()}

    @property
    def stderr(self) -> dict[str, Any]:
        """A dict of the standard errors of the estimated parameters.

        Where an error is NaN, `message` says why.

        Notes
        -----
        The errors come from the observed information, and are computed to about six digits. That
        falls to four in a regression on many thousands of observations, and to three if the spread
        of the data is only 1e-9 of their distance from 0.
        """
        return copy.deepcopy(self._record["stderr"])

    @property
    def covariance(self) -> np.ndarray:
        """The covariance matrix of the estimates, which is the inverse of the observed information.

        Its rows follow the order of `stderr`. A parameter that is a vector or a matrix has a row
        for each of its entries, in the order of `ravel`.
        """
        kept = self._record["covariance"]
        if isinstance(kept, np.ndarray):
            return kept.copy()
        return StructuredCovariance(*kept).matrix()

    @property
    def log_likelihood(self) -> Any:
        """The log-likelihood at `params`, allowing for any weights, censoring and truncation."""
        return copy.copy(self._record["log_likelihood"])

    @property
    def aic(self) -> Any:
        """Akaike's information criterion, 2k - 2·log_likelihood, for k free parameters."""
        return 2 * self._record["freedom"] - 2 * self.log_likelihood

    @property
    def bic(self) -> Any:
        """The Bayesian information criterion, k·log(n) - 2·log_likelihood.

        Here k is the number of free parameters, and n is the number of observations, or their
        total weight.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._record["freedom"] * np.log(self._record["total"]) - 2 * self.log_likelihood

    @property
    def converged(self) -> Any:
        """Whether `params` is a maximum of the likelihood. If it is not, `message` says why."""
        return copy.copy(self._record["converged"])

    @property
    def message(self) -> Any:
        """A short text that says how the fit ended, and why any standard error is NaN."""
        return copy.copy(self._record["message"])

    def summary(self) -> str:
        """Return a table of the estimates and their standard errors.

        Returns
        -------
        str
            The table, ready to print. After a fit with `axis=`, it shows the quartiles of the
            estimates over the separate fits.
        """
        return summary.table(self, self._infer("study", "regressions_of"))

    def predict(self, **new_X: ArrayLike | Linear) -> Any:
        """Return the fitted distribution at new values of the covariates.

        Parameters
        ----------
        **new_X : array, data frame or Linear
            The new covariates of each regression, under its parameter's key. A data frame must
            have the same columns as in the fit. To give a new offset, pass `Linear(X, offset=...)`;
            otherwise the offset is 0. If a fixed parameter had a value for each observation, give
            its new values here too.

        Returns
        -------
        Distribution
            A batch, with one distribution for each row of the new covariates.

        Examples
        --------
        >>> import numbadist as nd
        >>> fit = nd.Normal.fit([1.0, 2.9, 5.1, 7.0], loc=nd.Linear([0, 1, 2, 3]))
        >>> fit.predict(loc=[4, 5]).mean.round(2)
        array([ 9.05, 11.07])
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
        """Return a confidence interval for a parameter, or for a function of the parameters.

        Parameters
        ----------
        what : str or callable
            A key of `stderr`, or a smooth function of the fitted distribution, such as
            `lambda d: d.isf(0.01)`. If that is an array, each entry gets its own interval.
        confidence : float, default 0.95
            The confidence level.
        method : {"profile", "wald", "bootstrap"}, default "profile"
            "profile" gives the values that a likelihood-ratio test would not reject, and an end
            may be infinite. "wald" gives the estimate ± a multiple of its standard error, using
            the delta method for a function. "bootstrap" gives Efron's BCa interval from a
            parametric bootstrap.
        resamples : int, default 999
            The number of samples that the bootstrap draws and refits.
        rng : int or Generator, optional
            The seed or generator for the bootstrap.

        Returns
        -------
        low, high : float or array
            The ends of the interval. They are NaN if the fit did not converge.

        Notes
        -----
        The bootstrap redraws each observation with its own covariates and truncation, so any
        weights must be whole numbers. It censors the draws at limits that come from the
        Kaplan-Meier estimate of the censoring distribution. If some observations were intervals,
        it instead records each draw in the way that the nearest observation was recorded.

        A bootstrap or a profile that takes more than a second shows its progress on a terminal.
        After a fit to Dask arrays, a bootstrap loads all the data into memory, and so does any
        interval of a fit with `axis=`.

        Examples
        --------
        >>> import numbadist as nd
        >>> low, high = nd.Poisson.fit([2, 4, 3, 7]).confidence_interval("rate")
        >>> round(float(low), 2), round(float(high), 2)
        (2.35, 6.29)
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
        """Test whether the data could have come from the fitted model.

        The p-value comes from a parametric bootstrap that refits each sample, so it allows for the
        parameters having been estimated.

        Parameters
        ----------
        statistic : {"ad", "ks", "cvm"}, default "ad"
            The test statistic: Anderson-Darling, Kolmogorov-Smirnov or Cramér-von Mises.
        resamples : int, default 999
            The number of samples to draw. The smallest possible p-value is 1/(resamples + 1).
        rng : int or Generator, optional
            The seed or generator for those samples.

        Returns
        -------
        GoodnessOfFit
            A named tuple of the `statistic` and its `pvalue`.

        Notes
        -----
        The samples are censored and truncated as the data were; see `confidence_interval`. A
        censored observation or a count corresponds to a range of values of the cdf, and the
        statistic spreads it evenly over that range.
        """
        return self._infer("goodness", "goodness_of_fit", statistic, resamples, rng)

    def _infer(self, module: str, function: str, *arguments: object) -> Any:
        with default_mode(), np.errstate(all="ignore"):
            return getattr(extension(f"_inference.{module}"), function)(self, *arguments)

    def plot(self, kind: PlotKind = "pdf", data: ArrayLike | None = None, ax: Any = None) -> Any:
        """Plot the fitted distribution, as `Distribution.plot` does.

        Parameters
        ----------
        kind : {"pdf", "cdf", "sf", "qq"}, default "pdf"
            What to draw: the density or mass, the cdf, the survival function or a Q-Q plot.
        data : array, optional
            Observations to draw beside the distribution. A Q-Q plot needs them.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is the current axes.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Notes
        -----
        The data are drawn as they were recorded, with no weights. If they were censored at some
        limit, plot them with `nd.Censored(fit.distribution, high=limit)` instead.
        """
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
    shown = {key: table.without_rows(value, model.leaves[key].own) for key, value in fixed.items()}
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
    """That of a parameter for which no slice has an estimate."""
    leaf = model.leaves[key]
    if key in arguments.start:
        return leaf.shape_of(arguments.start[key])
    return (arguments.columns["x"].shape[-1] if model.event_axes else 1,) * leaf.own
