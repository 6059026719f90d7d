"""The multivariate normal distribution."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.events.gradients import settled
from numbadist._core.events.kernel import LONGEST_SCAN, Kernel, Row, scan_with
from numbadist._core.events.law import Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array
from numbadist._engine.devices import to_host
from numbadist._families import typical
from numbadist._families.continuous.normal import Normal
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.covariance import MATRIX, VECTOR, CovarianceLaw
from numbadist._families.multivariate.elementwise import scaled_sum
from numbadist._families.multivariate.elliptical import Elliptical
from numbadist._families.multivariate.linear import affine, diagonal, flat, times, transposed
from numbadist._families.multivariate.orthant import orthant
from numbadist._fit import (
    Estimate,
    Method,
    Params,
    Problem,
    Sample,
    each_series,
    evaluated,
    maximize,
    register_fit,
)
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.sample import now
from numbadist._fit.starts import mean_outer_product
from numbadist._math.elementary import HUGE, LOG_SQRT_2PI, standardize
from numbadist._math.primitives import INF, NAN, muladd, sqrt, where


class Residual(NamedTuple):
    plain: Array
    """x - loc"""
    white: Array
    """The same, in coordinates where the spread is the identity."""
    distance: Array


@Kernel
def log_density(distance: float, log_scale: float, size: float) -> float:
    return -0.5 * distance * distance - (log_scale + size * LOG_SQRT_2PI)


@scalar
def white_square(x: Row, loc: Row, whitener: Row, scale: float) -> float:
    """|scale·whitener·(x - loc)|² for a lower triangle. Two of its rows share each pass over x."""
    size = x.size
    alone = whitener[0] * (x[0] - loc[0]) * scale if size & 1 else 0.0
    square = alone * alone
    for i in range(size & 1, size, 2):
        first, second = 0.0, 0.0
        for j in range(i + 2):
            plain = x[np.uint64(j)] - loc[np.uint64(j)]
            first = muladd(whitener[np.uint64(i * size + j)], plain, first)
            second = muladd(whitener[np.uint64((i + 1) * size + j)], plain, second)
        first, second = first * scale, second * scale
        square += muladd(first, first, second * second)
    return square


@scalar
def any_distance(x: Row, loc: Row, whitener: Row) -> float:
    """The Mahalanobis distance, even where squares overflow or underflow. NaN counts as inf."""
    square = white_square(x, loc, whitener, 1.0)
    if 1e-280 < square < 1e280:
        return sqrt(square)
    scale = where(square < 1.0, 2.0**600, 2.0**-600)
    square = white_square(x, loc, whitener, scale)
    return where(square == square, sqrt(square) / scale, INF)


@scalar
def _far_log_prob(x: Row, loc: Row, whitener: Row, log_scale: float) -> float:
    value = log_density(any_distance(x, loc, whitener), log_scale, 1.0 * x.size)
    return settled(value, rows.in_space(x), -INF)


@scan_with(fallback=_far_log_prob)
def _log_prob(x: Row, loc: Row, whitener: Row, log_scale: float) -> float:
    square = white_square(x, loc, whitener, 1.0)
    return where(square <= HUGE, -0.5 * square - (log_scale + x.size * LOG_SQRT_2PI), NAN)


@Kernel
def normal_entropy(log_scale: float, size: float) -> float:
    return log_scale + size * (0.5 + LOG_SQRT_2PI)


@Kernel
def _standardized(x: float, loc: float, scale: float) -> float:
    return standardize(x, loc, scale)


def normal_draws(streams: Streams, loc: Array, root: Array) -> Array:
    z = variates.normals(streams, loc.shape[-1])
    return affine(root, z, loc, streams.result(loc.shape[-1:], F64))


def elliptical_cdf(x: Array, loc: Array, factor: Array, df: Array | float = INF) -> Array:
    scales = rows.length(factor)
    return orthant(factor / scales[..., None], _standardized(x, loc, scales), df)


class EllipticalLaw(CovarianceLaw):
    """A law whose density depends on x only through its Mahalanobis distance from `loc`."""

    loc: Array
    longest_scan = LONGEST_SCAN

    def read(self, x: Array) -> tuple[Array, Residual]:
        plain = scaled_sum(self.loc, -1.0, x)
        white = times(self.whitener, plain)
        distance = rows.length(white)
        return rows.in_space_given(x, distance), Residual(plain, white, distance)

    def pull(self, white: Array) -> Array:
        """precision·(x - loc)."""
        return times(self.adjoint, white)

    @constant
    def adjoint(self) -> Array:
        return transposed(self.whitener).copy(order="C")

    def by_scale_tril(self, pull: Array, white: Array) -> Outer:
        return Outer(pull, white, -self.grad_log_scale, lower=True)

    def mode(self) -> Array:
        return self.loc


class NormalLaw(EllipticalLaw):
    def draw(self, streams: Streams) -> Array:
        return normal_draws(streams, self.loc, self.scale_tril)

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        z = variates.normals(streams, self.size)
        return {"loc": upstream, self.way: Outer(upstream, z, lower=True)}

    def log_prob(self, point: Residual) -> Array:
        return log_density(point.distance, self.log_scale, float(self.size))

    def scan(self, x: Array, out: Array | None) -> Array:
        return _log_prob(x, self.loc, flat(self.whitener), self.log_scale, out=out)

    def cdf(self, x: Array) -> Array:
        return elliptical_cdf(x, self.loc, self.scale_tril)

    def partials(self, point: Residual) -> dict[str, Array | Outer]:
        pull = self.pull(point.white)
        if self.way == "covariance_matrix":
            by_matrix = Outer(0.5 * pull, pull, -self.grad_log_scale)
        elif self.way == "precision_matrix":
            by_matrix = Outer(-0.5 * point.plain, point.plain, -self.grad_log_scale)
        else:
            by_matrix = self.by_scale_tril(pull, point.white)
        return {"loc": pull, self.way: by_matrix}

    def grad_x(self, point: Residual) -> Array:
        return -self.pull(point.white)

    def mean(self) -> Array:
        return self.loc

    def variance(self) -> Array:
        if self.way == "covariance_matrix":
            return diagonal(self.covariance_matrix)
        return np.square(self.scale_tril).sum(axis=-1)

    def stddev(self) -> Array:
        return rows.length(self.scale_tril)

    def entropy(self) -> Array:
        return normal_entropy(self.log_scale, float(self.size))

    def grad_entropy(self) -> dict[str, Array]:
        return {"loc": np.zeros_like(self.loc), self.way: self.grad_log_scale}


@family(Law("MultivariateNormal"))
class MultivariateNormal(Elliptical):
    r"""The normal law of a vector of K correlated numbers.

    It is the usual model of joint measurement errors, and the limit of sums of random vectors.
    With μ for `loc` and Σ for the covariance, its density is

    $$
    f(x) = \frac{\exp(-(x - \mu)^\top \Sigma^{-1} (x - \mu)/2)}{\sqrt{\det(2\pi\Sigma)}}.
    $$

    Parameters
    ----------
    loc : array_like
        The mean, along the last axis.
    covariance_matrix : array_like, optional
        Σ, which is positive definite. Give exactly one of the three matrices.
    precision_matrix : array_like, optional
        The inverse of Σ.
    scale_tril : array_like, optional
        The lower Cholesky factor L, where Σ = LLᵀ. A draw is loc + L·z for a standard normal z.

    Notes
    -----
    Variables may differ in scale by any factor. A covariance or precision must be symmetric to
    1e-5 of √(ΣᵢᵢΣⱼⱼ), and its gradient is symmetric.

    `cdf(x)` is the probability that every coordinate is at most its limit in x. It uses no random
    generator, and each result is independent of the others in the call. A limit of inf drops its
    coordinate, -inf gives 0, and NaN gives NaN. The method depends on the number of finite limits:

    - With one or two, it is Plackett's integral over the correlation, taken from -1 so that no term
      is negative. The relative error is about 1e-13, however small the result is.
    - With three, it is an adaptive integral of that, with a relative error of about 1e-12.
    - With more, it is Genz's separation of variables, reordered and with Botev's tilting, on
      lattice rules under 16 fixed shifts. The rule is doubled until 3.5 standard errors over the
      shifts are below both 1e-5 and 0.1% of the result. At the limit of 2 million points, ten times
      that error is accepted, and otherwise the result is NaN. Such results are not smooth in x on a
      scale below their error.

    A probability below about 1e-290 loses digits, and then becomes 0.

    Examples
    --------
    >>> MultivariateNormal([0.0, 1.0], [[4.0, 1.0], [1.0, 9.0]]).stddev.round(12)
    array([2., 3.])
    """

    loc: Parameter = Parameter(VECTOR, typical=typical.SHARES)
    covariance_matrix: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.positive_definite, typical=typical.COVARIANCE
    )
    precision_matrix: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.positive_definite
    )
    scale_tril: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.lower_cholesky
    )
    support = constraints.real_vector
    _LAW = NormalLaw

    def _kin(self, is_univariate: bool) -> type[Distribution]:
        return Normal if is_univariate else MultivariateNormal


# Fitting


def _scatter(problem: Problem, loc: np.ndarray) -> np.ndarray:
    """The mean outer product about `loc`, which must have full rank."""
    sample = problem.sample
    residuals = (sample.x - loc) * np.sqrt(sample.shares)[:, None]
    if not (varies := now(residuals.any(axis=0))).all():
        raise ValueError(
            f"{sample.owner}: column {varies.argmin()} of x is constant, so the covariance is "
            "singular"
        )
    scatter = now(residuals.T @ residuals)
    deviations = np.sqrt(np.diag(scatter))
    if not ((deviations > 1e-150) & (deviations < 1e150)).all():
        raise ValueError(f"{sample.owner}: the variances of x are beyond the range of a float")
    if np.linalg.matrix_rank(scatter / np.outer(deviations, deviations), hermitian=True) < len(loc):
        raise ValueError(
            f"{sample.owner}: the covariance is singular: x has too few distinct rows, or columns "
            "that depend linearly on one another"
        )
    return scatter


def _fit_start(sample: Sample, known: Params) -> Params:
    loc = known["loc"] if "loc" in known else sample.mean(sample.x)
    return {"loc": loc, "covariance_matrix": mean_outer_product(sample, sample.x - loc)}


@each_series
def _fit_solve(problem: Problem) -> Estimate:
    sample, params = problem.sample, dict(problem.known)
    if sample.per_row:
        return maximize(problem)
    total, stderr = sample.total, {}
    if "loc" in problem.free:
        params["loc"] = sample.mean(sample.x)
    if fits_spread := "covariance_matrix" in problem.free:
        params["covariance_matrix"] = _scatter(problem, params["loc"])
    law: Any = problem.model.law(params, validate=True)
    spread = to_host(law.covariance_matrix)
    deviations = np.sqrt(np.diag(spread))
    if "loc" in problem.free:
        stderr["loc"] = deviations / np.sqrt(total)
    if fits_spread:
        products = np.outer(deviations, deviations)
        stderr["covariance_matrix"] = np.hypot(products, spread) / np.sqrt(total)
    covariance: np.ndarray | StructuredCovariance = (
        StructuredCovariance("normal", (spread, total, "loc" in stderr))
        if fits_spread
        else spread / total
    )
    return evaluated(problem, params)._replace(stderr=stderr, covariance=covariance)


register_fit(MultivariateNormal, Method(start=_fit_start, solve=_fit_solve))


scipy_classes(multivariate_normal_frozen=lambda f: MultivariateNormal(f.mean, f.cov))
