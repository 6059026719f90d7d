"""The Wishart distribution."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import aligned
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import F64, POSITIVE
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.events.law import EventLaw, Outer, Rule, Streams, constant, holds_throughout
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast
from numbadist._families import typical
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.covariance import MATRIX, CovarianceLaw
from numbadist._families.multivariate.elementwise import (
    entropy_of_gamma,
    gamma_norm,
    log_plus,
    log_velocity,
    product,
    scaled_exp,
    trigamma_term,
)
from numbadist._families.multivariate.linear import (
    diagonal,
    flat,
    gram,
    is_definite,
    lower_inverse,
    symmetric_cholesky,
    symmetrized,
    transposed,
)
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.sample import now
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI, maximum
from numbadist._math.gamma import digamma, far_poisson_kernel, poisson_kernel
from numbadist._math.primitives import NAN

# Bartlett (1933): X = (L·A)(L·A)ᵀ for a lower triangular A with independent entries. Those below
# the diagonal are standard normal, and ½·Aᵢᵢ² is gamma with concentration (df - i)/2. Densities
# come from the same variates, so that nothing cancels at a large df.


class Factored(NamedTuple):
    x: Array
    factor: Array
    """That of x, or its inverse for an inverse Wishart law."""
    bartlett: Array
    log_diagonal: Array
    """The logs of the diagonal of `bartlett`."""


@Kernel
def _diagonal_term(entry: float, log_entry: float, a: float, later: float) -> float:
    """A gamma log density, and the part of the log Jacobian that has this entry."""
    y = 0.5 * entry * entry
    kernel = poisson_kernel(a - 1.0, y)
    if kernel != kernel:
        kernel = far_poisson_kernel(a - 1.0, y, 2.0 * log_entry - LOG_2)
    return kernel - later * log_entry


@Kernel
def _digamma(a: float) -> float:
    return digamma(a)


@Kernel
def _is_doubtful(root: Row, x: Row, size: int, relative: float, absolute: float) -> float:
    """The least eigenvalue of a correlation matrix is at least its determinant over e."""
    determinant, noise = 1.0, relative
    for i in range(0, x.size, size + 1):
        determinant *= root[i] * (root[i] / x[i])
        noise = maximum(noise, absolute / x[i])
    return 1.0 * (determinant < 8.0 * noise)


def _rounding(size: int, dtype: np.dtype) -> tuple[float, float, float]:
    """The error of a factorisation; then all that can move an eigenvalue, relative and absolute."""
    limits, margin = np.finfo(dtype), 2.0 * size * size * float(np.finfo(F64).eps)
    return margin, size * float(limits.eps) + 2.0 * margin, size * float(limits.smallest_subnormal)


def keep_definite(x: Array, root: Array, dtype: np.dtype) -> None:
    """Where rounding leaves a draw singular, raise its diagonal by as much as rounding can take."""
    size = x.shape[-1]
    margin, relative, absolute = _rounding(size, dtype)
    doubtful = _is_doubtful(flat(root), flat(x), size, relative, absolute) == 1.0
    if not doubtful.any():
        return
    chosen = x[doubtful]
    stored = cast(cast(chosen, dtype), F64)
    flat(stored)[..., :: size + 1] *= 1.0 - margin
    singular = ~is_definite(stored)
    if singular.any():
        lift = relative * diagonal(chosen) + absolute
        flat(chosen)[..., :: size + 1] += np.where(singular[..., None], lift, 0.0)
        x[doubtful] = chosen


class BartlettLaw(CovarianceLaw):
    """A law of matrices that are a function of A."""

    df: Array

    @constant
    def concentration(self) -> Array:
        """That of each ½·Aᵢᵢ²."""
        raise NotImplementedError

    @property
    def jacobian_powers(self) -> Array:
        """Those of each Aᵢᵢ, in the Jacobian of X with respect to the independent variates."""
        raise NotImplementedError

    @constant
    def mean_log_diagonal(self) -> Array:
        return 0.5 * (_digamma(self.concentration) + LOG_2)

    @constant
    def log_volume(self) -> Array:
        """What the normal variates' norms and the constant Jacobian take from the log density."""
        p = self.size
        return (p + 1) * self.log_scale + p * (LOG_2 + 0.5 * (p - 1) * LOG_SQRT_2PI)

    @constant
    def log_norm(self) -> Array:
        return rows.total(gamma_norm(self.concentration)) - self.log_volume

    @constant
    def unit(self) -> Array:
        return np.maximum(self.concentration, 1.0)

    def _bartlett(self, streams: Streams) -> tuple[Array, Array]:
        """A, and the logs of its gamma variates over `unit`."""
        p = self.size
        bartlett = np.tril(variates.normals(streams, p, p))
        logs = variates.log_gammas(streams, self.concentration, self.unit)
        flat(bartlett)[..., :: p + 1] = scaled_exp(logs, 0.5) * np.sqrt(2.0 * self.unit)
        return bartlett, logs

    def _is_far_from_singular(self, dtype: np.dtype) -> bool:
        return False

    def _squared(self, root: Array, streams: Streams) -> Array:
        x = gram(root)
        flat(x)[..., :: self.size + 1] = np.maximum(diagonal(x), streams.least)
        if not self._is_far_from_singular(streams.precision):
            keep_definite(x, root, streams.precision)
        return x

    def log_prob(self, point: Factored) -> Array:
        entries, later = diagonal(point.bartlett), self.jacobian_powers
        terms = _diagonal_term(entries, point.log_diagonal, self.concentration, later)
        below = rows.length(flat(np.tril(point.bartlett, -1)))
        return rows.total(terms) - 0.5 * below * below + self.log_norm

    def stddev(self) -> Array:
        raise NotImplementedError

    def variance(self) -> Array:
        return np.square(self.stddev())

    def entropy(self) -> Array:
        terms = entropy_of_gamma(self.concentration) + self.jacobian_powers * self.mean_log_diagonal
        return rows.total(terms) + 0.25 * self.size * (self.size - 1) + self.log_volume

    def grad_entropy(self) -> dict[str, Array]:
        terms = trigamma_term(self.concentration, 1.0 + 0.5 * self.jacobian_powers)
        by_df = -0.5 * rows.total(terms / self.concentration)
        return {"df": by_df, self.way: (self.size + 1) * self.grad_log_scale}


class WishartLaw(BartlettLaw):
    def rules(self) -> Iterator[Rule]:
        text = f"above {self.size - 1}, the dimension less 1, or else whole"
        yield Rule("df", text, (self.df > self.size - 1) | (self.df == np.floor(self.df)))
        yield from super().rules()

    @constant
    def concentration(self) -> Array:
        return 0.5 * (self.df[..., None] - self.positions)

    @property
    def jacobian_powers(self) -> Array:
        return self.positions[::-1]

    @constant
    def least_eigenvalues(self) -> tuple[float, float]:
        """Of a draw's correlations and of the draw itself, but for a chance of about p·e⁻⁵⁰.

        Each is at least 1 over the trace of the inverse. (Σ⁻¹)ᵢᵢ/(X⁻¹)ᵢᵢ is χ² with df - p + 1
        degrees, and Xᵢᵢ/Σᵢᵢ is χ² with df.
        """
        degrees, precisions = self.df - (self.size - 1), diagonal(self.precision_matrix)
        least, most = degrees * np.exp(-1.0 - 100.0 / degrees), 2.0 * self.df + 200.0
        inflation = (diagonal(self.covariance_matrix) * precisions).sum(axis=-1)
        bounds = least / (most * inflation), least / precisions.sum(axis=-1)
        return float(bounds[0].min()), float(bounds[1].min())

    def _is_far_from_singular(self, dtype: np.dtype) -> bool:
        """For a batch, finding out would cost more than checking the draws."""
        if self._whole is not None or not self.is_single:
            return False
        _, relative, absolute = _rounding(self.size, dtype)
        of_correlations, of_draw = self.least_eigenvalues
        return of_correlations > 4.0 * relative and of_draw > 4.0 * absolute

    def draw(self, streams: Streams) -> Array:
        return self._squared(self.scale_tril @ self._bartlett(streams)[0], streams)

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        bartlett, logs = self._bartlett(streams)
        by_root = (upstream + transposed(upstream)) @ (self.scale_tril @ bartlett)
        by_log_diagonal = (self.scale_tril * by_root).sum(axis=-2) * diagonal(bartlett)
        by_df = product(by_log_diagonal, log_velocity(self.concentration, logs, self.unit))
        return {"df": 0.25 * rows.total(by_df), self.way: np.tril(by_root @ transposed(bartlett))}

    def read(self, x: Array) -> tuple[Array, Factored]:
        factor = symmetric_cholesky(x)
        logs = log_plus(diagonal(factor), np.log(diagonal(self.whitener)))
        inside = rows.total(logs) > -np.inf
        return rows.in_space(flat(x)) * inside, Factored(x, factor, self.whitener @ factor, logs)

    def partials(self, point: Factored) -> dict[str, Array | Outer]:
        df = self.df[..., None, None]
        if self.way == "precision_matrix":
            by_matrix = 0.5 * (df * self.covariance_matrix - symmetrized(point.x))
        else:
            by_matrix = transposed(self.whitener) @ (gram(point.bartlett) - df * self.identity)
            is_factor = self.way == "scale_tril"
            by_matrix = (
                np.tril(by_matrix) if is_factor else symmetrized(0.5 * by_matrix @ self.whitener)
            )
        return {"df": rows.total(point.log_diagonal - self.mean_log_diagonal), self.way: by_matrix}

    def grad_x(self, point: Factored) -> Array:
        inverse = gram(transposed(lower_inverse(point.factor)))
        return 0.5 * (
            (self.df[..., None, None] - (self.size + 1)) * inverse - self.precision_matrix
        )

    def mean(self) -> Array:
        return self.df[..., None, None] * self.covariance_matrix

    def mode(self) -> Array:
        factor = self.df[..., None, None] - (self.size + 1)
        return np.where(factor > 0.0, factor, NAN) * self.covariance_matrix

    def stddev(self) -> Array:
        root = rows.length(self.scale_tril)
        scale = np.hypot(self.covariance_matrix, root[..., None] * root[..., None, :])
        return np.sqrt(self.df[..., None, None]) * scale


class SingularWishartLaw(WishartLaw):
    """Some elements of the batch have a whole df below p, and so a rank of df and no density.

    Their A has only its first df columns (Uhlig, 1994).
    """

    @constant
    def has_density(self) -> Array:
        """1 or NaN."""
        return np.where(self.df > self.size - 1, 1.0, NAN)

    @constant
    def concentration(self) -> Array:
        halves = 0.5 * (self.df[..., None] - self.positions)
        return np.where(halves > 0.0, halves, 1.0)

    def _bartlett(self, streams: Streams) -> tuple[Array, Array]:
        bartlett, logs = super()._bartlett(streams)
        return np.where(self.positions < self.df[..., None, None], bartlett, 0.0), logs

    def _is_far_from_singular(self, dtype: np.dtype) -> bool:
        return False

    def _squared(self, root: Array, streams: Streams) -> Array:
        is_regular = (self.has_density == 1.0)[..., None, None]
        return np.where(is_regular, super()._squared(root, streams), gram(root))

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        partials: Any = super().pullback(streams, upstream)
        return partials | {"df": partials["df"] * self.has_density}

    def read(self, x: Array) -> tuple[Array, Factored]:
        inside, point = super().read(x)
        return inside * self.has_density, point

    def entropy(self) -> Array:
        return super().entropy() * self.has_density

    def grad_entropy(self) -> dict[str, Array]:
        partials = super().grad_entropy().items()
        return {name: g * aligned(self.has_density, g.ndim) for name, g in partials}


class _Support:
    def __get__(self, d: Wishart | None, owner: type) -> constraints.Constraint:
        is_singular = isinstance(getattr(d, "_law", None), SingularWishartLaw)
        return constraints.positive_semidefinite if is_singular else constraints.positive_definite

    def __set__(self, d: Wishart, value: NoReturn) -> None:
        raise AttributeError("support cannot be set")


@family(Law("Wishart"))
class Wishart(Multivariate):
    """The law on p by p positive definite matrices of Σ zzᵀ over `df` normal vectors z.

    Its density is in proportion to det(X)^((df - p - 1)/2)·exp(-tr(Σ⁻¹X)/2), for any real
    df > p - 1. Give Σ as for `MultivariateNormal`. Draws are by Bartlett (1933). With df near p - 1
    some would be singular to within rounding, and their diagonals are raised by that much.

    A whole df below p gives singular matrices of that rank. They have draws and moments but no
    density, so their `log_prob` and entropy are NaN.

    >>> Wishart(3.0, [[2.0, 1.0], [1.0, 2.0]]).mean
    array([[6., 3.],
           [3., 6.]])
    """

    df: Parameter = Parameter(POSITIVE, typical=typical.SIZE + 2.0)
    covariance_matrix: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.positive_definite, typical=typical.COVARIANCE
    )
    precision_matrix: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.positive_definite
    )
    scale_tril: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.lower_cholesky
    )
    support = _Support()
    _LAW = WishartLaw

    def _law_for(self, params: dict[str, Array]) -> type[EventLaw]:
        is_regular = holds_throughout(params["df"] > self._event_shape[-1] - 1)
        return WishartLaw if is_regular else SingularWishartLaw

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        batch, (size,) = super()._shapes(shapes)
        return batch, (size, size)


scipy_classes(wishart_frozen=lambda f: Wishart(f.df, f.scale))


def wishart_start(sample: Sample, known: Params) -> Params:
    """The log determinant of the mean exceeds the mean of that by about p(p + 1)/(2·df)."""
    mean, size = sample.mean(sample.x), sample.x.shape[-1]
    gap = np.linalg.slogdet(mean).logabsdet - sample.mean(
        np.linalg.slogdet(now(sample.x)).logabsdet
    )
    df = known.get("df", np.maximum(size * (size + 1) / (2 * gap), size))
    return {"df": df, "covariance_matrix": mean / np.asarray(df)[..., None, None]}


register_fit(Wishart, Method(start=wishart_start, event_axes=2))
