"""A parameter that depends on covariates."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import elementwise
from numbadist._core.arrays import as_array
from numbadist._core.deferral import is_lazy
from numbadist._core.domains import F64
from numbadist._engine.devices import to_host
from numbadist._fit.coordinates import Axes
from numbadist._fit.table import Table
from numbadist._math.elementary import exp
from numbadist._registry import built_in
from numbadist._stored import LINEAR_VERSION, load_linear
from numbadist.transforms import Transform

LinkName: TypeAlias = Literal["identity", "log", "logit", "probit", "cloglog", "inverse", "sqrt"]


class Link(NamedTuple):
    predictor: Callable[[np.ndarray], np.ndarray]
    """The link function itself, from the parameter to the linear predictor."""
    parameter: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray, np.ndarray], Any]
    """The parameter's derivative in the predictor, given the predictor and the parameter."""
    name: str


@elementwise
def _exp_kernel(eta: float) -> tuple[float]:
    return (exp(eta),)


def _exp(eta: np.ndarray) -> np.ndarray:
    """Our kernel is four times as quick as NumPy's, on enough rows to repay its call."""
    return _exp_kernel(eta) if eta.size > 10_000 else np.exp(eta)


def _logistic(eta: np.ndarray) -> np.ndarray:
    return 1 / (1 + _exp(-eta))


def link_of(link: LinkName | Transform | None, axes: Axes) -> Link:
    """By default, the one that maps the line onto the parameter's interval."""
    from scipy import special

    if isinstance(link, Transform):
        return Link(
            link.inv, link, lambda eta, _: link.vjp(eta)[2](1.0, 0.0)["value"], repr(link.inv)
        )
    if link == "probit":
        root = np.sqrt(2 * np.pi)
        return Link(special.ndtri, special.ndtr, lambda eta, _: np.exp(-eta * eta / 2) / root, link)
    if link == "cloglog":
        return Link(
            lambda p: np.log(-np.log1p(-p)),
            lambda eta: -np.expm1(-np.exp(eta)),
            lambda eta, _: np.exp(eta - np.exp(eta)),
            link,
        )
    if link == "inverse":
        return Link(np.reciprocal, np.reciprocal, lambda _, value: -value * value, link)
    if link == "sqrt":
        return Link(np.sqrt, np.square, lambda eta, _: 2 * eta, link)
    axes = axes if link is None else Axes(*_INTERVALS[link])
    ends = int(np.isfinite(axes.low).any()) + int(np.isfinite(axes.high).any())
    if ends == 1 and not axes.low.any() and (axes.high == np.inf).all():
        return Link(np.log, _exp, lambda _, x: x, "log")
    if ends == 2 and not axes.low.any() and (axes.high == 1).all():
        return Link(special.logit, _logistic, lambda _, x: x * (1 - x), "logit")
    return Link(axes.coordinates, axes.at, lambda _, x: axes.slopes(x), list(_INTERVALS)[ends])


_INTERVALS = {"identity": (-np.inf, np.inf), "log": (0.0, np.inf), "logit": (0.0, 1.0)}
_LINKS = (*_INTERVALS, "probit", "cloglog", "inverse", "sqrt")


def private_copy(value: Any, what: str, kind: type = float) -> Any:
    """An array on the host that the caller cannot change. A lazy one stays lazy."""
    if is_lazy(value) or is_lazy(value := _unlabelled(value)):
        return value.copy()
    array = np.array(to_host(as_array(value, what, kind)[0]), order="C")
    array.setflags(write=False)
    return array


def _unlabelled(value: Any) -> Any:
    """The Dask array within xarray's, which would otherwise be computed whole."""
    return value.data if hasattr(value, "dims") and is_lazy(getattr(value, "data", 0)) else value


@built_in
class Linear:
    r"""A regression for one parameter of a fit.

    Pass one to `fit` under a parameter's name, as in `nd.Poisson.fit(y, rate=nd.Linear(X))`. For
    observation $i$ and the link function $g$, that parameter is then given by

    $$g(\theta_i) = \beta_0 + x_i^\top \beta + \text{offset}_i.$$

    Parameters
    ----------
    X : array or data frame, of shape (rows,) or (rows, columns)
        The covariates, with one row for each observation. They need no centring or scaling. A
        data frame's column names appear in `FitResult.summary`.
    link : str or Transform, optional
        The link function: "identity", "log", "logit", "probit", "cloglog", "inverse" or "sqrt".
        A transform is taken as the inverse link, from the linear predictor to the parameter. The
        default is the identity for a parameter that may be any number, the log for a positive one,
        and the logit for one between two bounds.
    offset : array, optional
        A known term of the linear predictor, such as the log of each observation's exposure.
    intercept : bool, default True
        Whether to include the constant $\beta_0$.

    Notes
    -----
    The parameter's entries in `FitResult.params` and `FitResult.stderr` are arrays over the
    coefficients, with the intercept first.

    Probabilities that sum to 1 are modelled by the log of each one's ratio to the first, as in
    multinomial logistic regression. If the likelihood is not smooth in the parameter, as for
    Laplace's `loc`, the standard errors come from the outer product of the scores.

    Examples
    --------
    >>> import numbadist as nd
    >>> nd.Normal.fit([1.0, 2.9, 5.1, 7.0], loc=nd.Linear([0, 1, 2, 3])).params["loc"].round(2)
    array([0.97, 2.02])
    """

    __slots__ = ("_X", "_intercept", "_link", "_names", "_offset")

    def __init__(
        self,
        X: ArrayLike,
        *,
        link: LinkName | Transform | None = None,
        offset: ArrayLike | None = None,
        intercept: bool = True,
    ) -> None:
        if not (link is None or isinstance(link, Transform) or link in _LINKS):
            raise ValueError(
                f"Linear: link must be a transform or one of {', '.join(_LINKS)}, got {link!r}"
            )
        table = private_copy(X, "Linear: X")
        if table.ndim not in (1, 2):
            raise ValueError(f"Linear: X must have shape (rows, columns), got {table.shape}")
        self._X = (table[:, None] if table.ndim == 1 else table).astype(F64, copy=False)
        if not (intercept or self._X.shape[1]):
            raise ValueError("Linear: X has no columns, and there is no intercept")
        self._link, self._intercept, self._names = link, bool(intercept), _column_names(X)
        self._offset = None if offset is None else private_copy(offset, "Linear: offset")

    @property
    def _terms(self) -> list[str]:
        """The name of each coefficient."""
        columns = self._names or [f"x{i}" for i in range(self._X.shape[1])]
        return ["intercept"] * self._intercept + columns

    def _over(self, X: Any, offset: Any) -> Linear:
        """The same regression on other rows, which have been read already."""
        return self._restored(self._record() | {"X": X, "offset": offset})

    def _placed(self, table: Table, key: str) -> Linear:
        """With an offset that has an axis for each of the table's."""
        X, offset = self._X, self._offset
        if len(X) != table.rows:
            raise ValueError(
                f"{table.owner}: the covariates of {key} have {len(X)} rows, but x has {table.rows}"
            )
        return self._over(
            X, offset if offset is None else table.placed(offset, f"the offset of {key}")
        )

    def _record(self) -> dict[str, Any]:
        return {name[1:]: getattr(self, name) for name in self.__slots__}

    @classmethod
    def _restored(cls, record: dict[str, Any]) -> Linear:
        self = cls.__new__(cls)
        for name in cls.__slots__:
            setattr(self, name, record[name[1:]])
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return load_linear, (self._record() | {"version": LINEAR_VERSION},)

    def __repr__(self) -> str:
        terms = self._terms + ["offset"] * (self._offset is not None)
        return (
            f"Linear({' + '.join(terms)}{'' if self._link is None else f', link={self._link!r}'})"
        )


def _column_names(X: object) -> list[str] | None:
    if (columns := getattr(X, "columns", None)) is not None:
        return list(map(str, columns))
    name = getattr(X, "name", None)
    return [name] if isinstance(name, str) and name and np.ndim(X) == 1 and not is_lazy(X) else None  # type: ignore[arg-type]
