"""The multivariate Student t distribution."""

from __future__ import annotations

from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, POSITIVE
from numbadist._core.events.gradients import settled
from numbadist._core.events.kernel import Kernel, Row, kernel_with, scan_with
from numbadist._core.events.law import Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.continuous.student_t import StudentT
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.covariance import MATRIX, VECTOR
from numbadist._families.multivariate.elementwise import (
    gap,
    log_rising,
    log_velocity,
    product,
    scaled_exp,
    scaled_sum,
)
from numbadist._families.multivariate.elliptical import Elliptical
from numbadist._families.multivariate.linear import flat, times
from numbadist._families.multivariate.multivariate_normal import (
    EllipticalLaw,
    MultivariateNormal,
    Residual,
    any_distance,
    elliptical_cdf,
    white_square,
)
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.search import inverse
from numbadist._fit.shapes import cholesky
from numbadist._fit.starts import mean_outer_product
from numbadist._math.elementary import PI, log, log1p
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.trigamma import trigamma_bend

_OVERFLOWS_BELOW = 1.0


@scalar
def _far_log_stretch(distance: float, df: float) -> float:
    return 2.0 * log(distance) - log(df)


@kernel_with(fallback=_far_log_stretch)
def _log_stretch(distance: float, df: float) -> float:
    """log(1 + distance²/df)."""
    t = distance / sqrt(df)
    return where(t < 1e100, log1p(t * t), NAN)


@scalar
def _far_log_prob(x: Row, loc: Row, whitener: Row, df: float, log_norm: float) -> float:
    distance = any_distance(x, loc, whitener)
    stretch = _log_stretch(distance, df)
    stretch = stretch if stretch == stretch else _far_log_stretch(distance, df)
    return settled(log_norm - 0.5 * (df + x.size) * stretch, rows.in_space(x), -INF)


@scan_with(fallback=_far_log_prob)
def _log_prob(x: Row, loc: Row, whitener: Row, df: float, log_norm: float) -> float:
    square = white_square(x, loc, whitener, 1.0)
    is_usual = (square > 1e-280) & (square < 1e280) & (square / df < 1e200)
    return where(is_usual, log_norm - 0.5 * (df + x.size) * log1p(square / df), NAN)


@Kernel
def _entropy_slope(a: float, d: float) -> float:
    """½·(d/a - b·(ψ'(a) - ψ'(b))) for b = a + d, with the leading terms cancelled by hand."""
    b = a + d
    bends = trigamma_bend(a) * b - trigamma_bend(b) * a * (a / b)
    return -0.5 * (0.5 * d * (1.0 + a / b) + bends) / a / a


class StudentLaw(EllipticalLaw):
    df: Array

    @constant
    def log_norm(self) -> Array:
        half = 0.5 * self.size
        return log_rising(0.5 * self.df, half) - half * np.log(PI * self.df) - self.log_scale

    @constant
    def mean_log_stretch(self) -> Array:
        return gap(0.5 * self.df, 0.5 * self.size)

    def draw(self, streams: Streams) -> Array:
        z, half = variates.normals(streams, self.size), 0.5 * self.df[..., None]
        scale = scaled_exp(variates.log_gammas(streams, half, half), -0.5)
        spread = times(self.scale_tril, z)
        if (self.df < _OVERFLOWS_BELOW).any():  # such a draw is pulled in along its own ray
            reach = np.maximum(np.maximum(rows.length(z), rows.length(spread)), 1.0)
            scale = np.minimum(scale, 0.25 * streams.most / reach[..., None])
        return scaled_sum(spread, scale, self.loc, out=streams.result(self.event, F64))

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        z, half = variates.normals(streams, self.size), 0.5 * self.df[..., None]
        logs = variates.log_gammas(streams, half, half)
        scale, shrinkage = scaled_exp(logs, -0.5), log_velocity(half, logs, half) - 1.0 / half
        outward = rows.total(upstream * times(self.scale_tril, z))
        return {
            "df": product(outward, -0.25 * (scale * shrinkage)[..., 0]),
            "loc": upstream,
            "scale_tril": Outer(product(upstream, scale), z, lower=True),
        }

    def log_prob(self, point: Residual) -> Array:
        return self.log_norm - 0.5 * (self.df + self.size) * _log_stretch(point.distance, self.df)

    def scan(self, x: Array, out: Array | None) -> Array:
        return _log_prob(x, self.loc, flat(self.whitener), self.df, self.log_norm, out=out)

    def cdf(self, x: Array) -> Array:
        return elliptical_cdf(x, self.loc, self.scale_tril, self.df)

    def _damped(self, point: Residual) -> tuple[Array, Array]:
        """√(df + distance²), and the pull towards loc, which is weaker far from it."""
        reach = np.hypot(np.sqrt(self.df), point.distance)
        inward = scaled_sum(point.white, ((self.df + self.size) / reach)[..., None], 0.0)
        return reach, self.pull(scaled_sum(inward, (1.0 / reach)[..., None], 0.0))

    def partials(self, point: Residual) -> dict[str, Array | Outer]:
        reach, pull = self._damped(point)
        spare = np.square(point.distance / reach) - self.size / reach / reach
        by_df = 0.5 * (self.mean_log_stretch - _log_stretch(point.distance, self.df) + spare)
        return {"df": by_df, "loc": pull, "scale_tril": self.by_scale_tril(pull, point.white)}

    def grad_x(self, point: Residual) -> Array:
        return -self._damped(point)[1]

    def mean(self) -> Array:
        return np.where(self.df[..., None] > 1.0, self.loc, NAN)

    def stddev(self) -> Array:
        df = self.df[..., None]
        finite = rows.length(self.scale_tril) * np.sqrt(df / (df - 2.0))
        return np.where(df > 2.0, finite, np.where(df > 1.0, INF, NAN))

    def variance(self) -> Array:
        return np.square(self.stddev())

    def entropy(self) -> Array:
        return 0.5 * (self.df + self.size) * self.mean_log_stretch - self.log_norm

    def grad_entropy(self) -> dict[str, Array]:
        by_df = _entropy_slope(0.5 * self.df, 0.5 * self.size)
        return {"df": by_df, "loc": np.zeros_like(self.loc), "scale_tril": self.grad_log_scale}


@family(Law("MultivariateStudentT"))
class MultivariateStudentT(Elliptical):
    r"""The Student t law of a vector of K numbers: a normal vector with a random common scale.

    It models correlated data with outliers, such as returns on assets. A draw is μ + L·z/√(χ²/ν)
    for a standard normal z, where ν is `df`, μ is `loc` and L is `scale_tril`. Its density is

    $$
    f(x) = \frac{\Gamma((\nu + K)/2)}{\Gamma(\nu/2) \, (\nu\pi)^{K/2} \det L}
           \left(1 + \frac{\lVert L^{-1}(x - \mu) \rVert^2}{\nu}\right)^{-(\nu + K)/2}.
    $$

    Parameters
    ----------
    df : float or array_like
        The degrees of freedom. The fewer there are, the heavier the tails.
    loc : array_like
        The centre, along the last axis.
    scale_tril : array_like
        The lower Cholesky factor of SciPy's `shape`. The covariance is LLᵀ·df/(df - 2).

    Notes
    -----
    The mean is NaN for df ≤ 1, and the variance is inf for 1 < df ≤ 2. With a tiny `df`, a draw
    that would pass the largest float is pulled in along its own direction. `cdf` has the same error
    as that of `MultivariateNormal`. If `df` is below 1.2, it may be NaN at a finite limit more than
    1e280 scales from `loc`.

    The gradient of a draw that was pulled in may be inf or NaN. At a large `df`, the gradient of a
    draw in `df` has a relative error of about 1e-16·√df.

    Examples
    --------
    >>> MultivariateStudentT(4.0, [0.0, 0.0], [[1.0, 0.0], [0.0, 3.0]]).variance.round(12)
    array([ 2., 18.])
    """

    df: Parameter = Parameter(POSITIVE, typical=5.0)
    loc: Parameter = Parameter(VECTOR, typical=typical.SHARES)
    scale_tril: Parameter = Parameter(
        MATRIX, constraint=constraints.lower_cholesky, typical=np.tril(typical.COVARIANCE)
    )
    support = constraints.real_vector
    _LAW = StudentLaw

    def _kin(self, is_univariate: bool) -> type[Distribution]:
        return StudentT if is_univariate else MultivariateStudentT

    def _part(self, family: type[Distribution], params: dict[str, Array]) -> Distribution:
        return super()._part(family, {"df": self._law.df} | params)

    def _conditioned(
        self, loc: Array, factor: Array, distance: Array, count: int
    ) -> tuple[type[Distribution], dict[str, Array]]:
        df = self._in_batch(self._law.df)
        spread = np.hypot(np.sqrt(df), distance) / np.sqrt(df + count)
        scale_tril = factor * spread[..., None, None]
        return MultivariateStudentT, {"df": df + count, "loc": loc, "scale_tril": scale_tril}


def _from_scipy(frozen: Any) -> Distribution:
    factor = MultivariateNormal(frozen.loc, frozen.shape).scale_tril
    return MultivariateStudentT(frozen.df, frozen.loc, factor)


scipy_classes(multivariate_t_frozen=_from_scipy)


def _fit_start(sample: Sample, known: Params) -> Params:
    """A few steps of EM (Liu and Rubin, 1995), each of which counts the far rows for less."""
    df, x, size = known.get("df", 4.0), sample.x, sample.x.shape[-1]
    pull, dfs = np.ones((*x.shape[:-1], 1)), np.asarray(df)[..., None]
    for _ in range(8):
        loc = known.get("loc", sample.mean(pull * x) / sample.mean(pull))
        spread = mean_outer_product(sample, np.sqrt(pull / sample.mean(pull)) * (x - loc))
        factor = known.get("scale_tril", cholesky(spread))
        z = (inverse(factor) * (x - loc)[..., None, :]).sum(-1)
        pull = (dfs + size) / (dfs + np.square(z).sum(-1, keepdims=True))
    return {"df": df, "loc": loc, "scale_tril": factor}


register_fit(MultivariateStudentT, Method(start=_fit_start))
