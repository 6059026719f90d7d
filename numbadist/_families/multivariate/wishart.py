"""The Wishart distribution."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import aligned
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import F32, POSITIVE
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.events.law import EventLaw, Outer, Rule, Streams, constant, holds_throughout
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array, Shape
from numbadist._families import typical
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.covariance import MATRIX, CovarianceLaw
from numbadist._families.multivariate.declared import declares_parameters
from numbadist._families.multivariate.definite import keep_definite, rounding
from numbadist._families.multivariate.elementwise import (
    entropy_of_gamma,
    gamma_norm,
    log_plus,
    log_velocity,
    product,
    trigamma_term,
)
from numbadist._families.multivariate.linear import (
    diagonal,
    flat,
    gram,
    lower_gram,
    lower_inverse,
    lower_product,
    symmetric_cholesky,
    symmetrized,
    transposed,
)
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.sample import now
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI, exp
from numbadist._math.gamma import digamma, far_poisson_kernel, poisson_kernel
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.whole_line import hypot

# Bartlett (1933): X = (L·A)(L·A)ᵀ for a lower triangular A with independent entries. Those below
# the diagonal are standard normal, and ½·Aᵢᵢ² is gamma with concentration (df - i)/2. Densities
# come from the same variates, so that nothing cancels at a large df.

_LEAST_BOUNDED = 10
"""Below this order, a determinant is enough to show that most draws are definite."""


class Factored(NamedTuple):
    x: Array
    factor: Array
    """That of x, or its inverse for an inverse Wishart law."""
    bartlett: Array
    log_diagonal: Array
    """The logs of the diagonal of `bartlett`."""


@Kernel
def finish_bartlett(logs: Row, units: Row, normals: Row) -> float:
    """Make A in place, from normal variates and the logs of its gamma variates over their units."""
    size = logs.size
    for i in range(size):
        normals[i * size + i] = exp(0.5 * logs[i]) * sqrt(2.0 * units[i])
        for j in range(i + 1, size):
            normals[i * size + j] = 0.0
    return 0.0


@Kernel
def half_square_below(size: int, matrix: Row) -> float:
    """Half the sum of the squares below the diagonal. NaN counts as inf."""
    total = 0.0
    for i in range(size):
        for j in range(i):
            total += 0.5 * matrix[i * size + j] * matrix[i * size + j]
    return where(total == total, total, INF)


@Kernel
def diagonal_term(entry: float, log_entry: float, a: float, jacobian_power: float) -> float:
    """A gamma log density, and the part of the log Jacobian that has this entry."""
    y = 0.5 * entry * entry
    kernel = poisson_kernel(a - 1.0, y)
    if kernel != kernel:
        kernel = far_poisson_kernel(a - 1.0, y, 2.0 * log_entry - LOG_2)
    return kernel - jacobian_power * log_entry


@Kernel
def mean_log_root(a: float) -> float:
    """E[log Aᵢᵢ]."""
    return 0.5 * (digamma(a) + LOG_2)


@Kernel
def entropy_term(a: float, jacobian_power: float, size: float) -> float:
    """That of one diagonal entry, with an equal share of the normal variates'."""
    return entropy_of_gamma(a) + jacobian_power * mean_log_root(a) + 0.25 * (size - 1.0)


@Kernel
def log_volume(log_scale: float, size: float) -> float:
    """What the normal variates' norms and the constant Jacobian take from the log density."""
    return (size + 1.0) * log_scale + size * (LOG_2 + 0.5 * (size - 1.0) * LOG_SQRT_2PI)


@Kernel
def wishart_deviation(df: float, entry: float, root: float) -> float:
    """That of Xᵢⱼ, from Σᵢⱼ and √(Σᵢᵢ·Σⱼⱼ)."""
    return sqrt(df) * hypot(entry, root)


@Kernel
def _bound_inverse(lower: Row, out: Row) -> float:
    """For each row of the inverse, a bound on the sum of the sizes of its entries."""
    for i in range(out.size):
        total = 1.0
        for j in range(i):
            total += abs(lower[i * out.size + j]) * out[j]
        out[i] = total / lower[i * out.size + i]
    return 0.0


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
        return mean_log_root(self.concentration)

    @constant
    def log_volume(self) -> Array:
        return log_volume(self.log_scale, float(self.size))

    @constant
    def log_norm(self) -> Array:
        return rows.total(gamma_norm(self.concentration)) - self.log_volume

    @constant
    def unit(self) -> Array:
        return np.maximum(self.concentration, 1.0)

    def _bartlett(self, streams: Streams) -> tuple[Array, Array]:
        """A, and the logs of its gamma variates over `unit`."""
        bartlett = variates.normals(streams, self.size, self.size)
        logs = variates.log_gammas(streams, self.concentration, self.unit)
        finish_bartlett(logs, self.unit, flat(bartlett))
        return bartlett, logs

    def _squared(self, root: Array, streams: Streams) -> Array:
        x = lower_gram(root)
        flat(x)[..., :: self.size + 1] = np.maximum(diagonal(x), streams.least)
        return x

    def _amplification(self, bartlett: Array) -> Array:
        """A number whose square is at least each (X⁻¹)ᵢᵢ over (Σ⁻¹)ᵢᵢ."""
        raise NotImplementedError

    def _keep_definite(self, x: Array, root: Array, bartlett: Array, dtype: np.dtype) -> None:
        """X less a diagonal D is definite if tr(D·X⁻¹) < 1, which spares factoring a large one."""
        if self.size >= _LEAST_BOUNDED:
            _, relative, absolute = rounding(self.size, dtype == F32)
            noise = rows.total(
                (relative * diagonal(x) + absolute) * diagonal(self.precision_matrix)
            )
            if (4.0 * np.square(self._amplification(bartlett)) * noise < 1.0).all():
                return
        keep_definite(x, root, dtype)

    def log_prob(self, point: Factored) -> Array:
        entries, powers = diagonal(point.bartlett), self.jacobian_powers
        terms = diagonal_term(entries, point.log_diagonal, self.concentration, powers)
        return (
            rows.total(terms) - half_square_below(self.size, flat(point.bartlett)) + self.log_norm
        )

    def _by_df(self, point: Factored) -> Array:
        return rows.total(point.log_diagonal - self.mean_log_diagonal)

    @property
    def roots_of_diagonal(self) -> Array:
        """√(Σᵢᵢ·Σⱼⱼ)."""
        root = rows.length(self.scale_tril)
        return root[..., None] * root[..., None, :]

    def stddev(self) -> Array:
        raise NotImplementedError

    def variance(self) -> Array:
        return np.square(self.stddev())

    def entropy(self) -> Array:
        terms = entropy_term(self.concentration, self.jacobian_powers, float(self.size))
        return rows.total(terms) + self.log_volume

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
        _, relative, absolute = rounding(self.size, dtype == F32)
        of_correlations, of_draw = self.least_eigenvalues
        return of_correlations > 4.0 * relative and of_draw > 4.0 * absolute

    def draw(self, streams: Streams) -> Array:
        bartlett = self._bartlett(streams)[0]
        return self._definite(lower_product(self.scale_tril, bartlett), bartlett, streams)

    def _amplification(self, bartlett: Array) -> Array:
        return rows.length(_bound_inverse.rows(self.size, flat(bartlett)))

    def _definite(self, root: Array, bartlett: Array, streams: Streams) -> Array:
        x = self._squared(root, streams)
        if not self._is_far_from_singular(streams.precision):
            self._keep_definite(x, root, bartlett, streams.precision)
        return x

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
        point = Factored(x, factor, lower_product(self.whitener, factor), logs)
        return rows.in_space(flat(x)) * inside, point

    def partials(self, point: Factored) -> dict[str, Array | Outer]:
        df = self.df[..., None, None]
        if self.way == "precision_matrix":
            by_matrix = 0.5 * (df * self.covariance_matrix - symmetrized(point.x))
        else:
            by_matrix = self.unwhitened(lower_gram(point.bartlett) - df * self.identity)
        return {"df": self._by_df(point), self.way: by_matrix}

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
        df = self.df[..., None, None]
        return wishart_deviation(df, self.covariance_matrix, self.roots_of_diagonal)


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

    def _definite(self, root: Array, bartlett: Array, streams: Streams) -> Array:
        is_regular = (self.has_density == 1.0)[..., None, None]
        return np.where(is_regular, super()._definite(root, bartlett, streams), lower_gram(root))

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


@declares_parameters
class OfScaleMatrix(Multivariate):
    """A family of square matrices, with degrees of freedom and a scale matrix."""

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

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        batch, (size,) = super()._shapes(shapes)
        return batch, (size, size)


@family(Law("Wishart"))
class Wishart(OfScaleMatrix):
    r"""The law of a scatter matrix: the sum of zzᵀ over `df` normal vectors z with covariance Σ.

    It is the sampling distribution of a covariance estimate, and the conjugate prior of a normal
    precision matrix. On p by p positive definite matrices, with ν for `df`, its density is

    $$
    f(X) = \frac{\det(X)^{(\nu - p - 1)/2} \exp(-\operatorname{tr}(\Sigma^{-1} X)/2)}
                {\det(2\Sigma)^{\nu/2} \, \Gamma_p(\nu/2)}.
    $$

    Parameters
    ----------
    df : float or array_like
        The degrees of freedom: any number above p - 1, or a smaller positive whole number.
    covariance_matrix : array_like, optional
        Σ, which is SciPy's `scale`. Give exactly one of the three matrices.
    precision_matrix : array_like, optional
        The inverse of Σ.
    scale_tril : array_like, optional
        The lower Cholesky factor of Σ.

    Notes
    -----
    Draws use the decomposition of Bartlett (1933). With `df` near p - 1 or a nearly singular Σ,
    some would be singular to within rounding. Their diagonals are raised by about p roundings, or
    4p² in float64, which keeps them in the support. The gradient of a draw in `scale_tril` is lower
    triangular, where torch leaves entries above the diagonal.

    A whole `df` below p gives singular matrices of that rank, in
    `constraints.positive_semidefinite`. They have draws, moments and the gradient of a draw in the
    matrix, but no density. So `log_prob`, the entropy, divergences and every gradient in `df` are
    NaN. `mode` is NaN unless `df` is above p + 1.

    Examples
    --------
    >>> Wishart(3.0, [[2.0, 1.0], [1.0, 2.0]]).mean
    array([[6., 3.],
           [3., 6.]])
    """

    support = _Support()
    _LAW = WishartLaw

    def _law_for(self, params: dict[str, Array]) -> type[EventLaw]:
        is_regular = holds_throughout(params["df"] > self._event_shape[-1] - 1)
        return WishartLaw if is_regular else SingularWishartLaw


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
