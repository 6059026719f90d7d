"""The Gaussian and the Student t copula."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from numbadist._cached import cached_property
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import Domain
from numbadist._engine.backend import Array
from numbadist._engine.devices import Device
from numbadist._families.continuous.normal import Normal
from numbadist._families.continuous.student_t import StudentT
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.elementwise import gap, log_rising
from numbadist._families.multivariate.linear import times
from numbadist._families.multivariate.multivariate_normal import MultivariateNormal
from numbadist._families.multivariate.orthant import orthant
from numbadist._families.multivariate.student_t import MultivariateStudentT
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.copula import MATRIX, Copula
from numbadist._wrappers.copula_scores import (
    hyperbolic,
    interpolated_student_score,
    normal_score,
    normal_score_slope,
    student_score,
    student_score_slopes,
    student_score_table,
)

DF = Domain("from 0.1 to 1e300", 0.1, 1e300)
"""With fewer degrees of freedom, a latent draw would overflow more than once in 10³⁰."""


@built_in
class GaussianCopula(Copula):
    r"""Any univariate distributions, joined by the dependence of a normal vector.

    Use it to correlate quantities whose own distributions are known, as in a simulation of risks.
    The normal scores zᵢ = Φ⁻¹(Fᵢ(xᵢ)) are multivariate normal with correlations R, so the density
    is

    $$
    f(x) = \frac{\exp(-z^\top (R^{-1} - I) z/2)}{\sqrt{\det R}} \prod_i f_i(x_i).
    $$

    Parameters
    ----------
    marginals : list of Distribution
        The K univariate distributions, with densities fᵢ and cdfs Fᵢ. Their batches broadcast.
    correlation_matrix : array_like
        The K by K correlations R of the scores, which are not those of the coordinates.

    Notes
    -----
    Its extremes are independent in the limit, however strong the correlations are.

    It has draws, `log_prob`, `cdf`, `marginal`, `mean`, `variance`, `stddev` and `entropy`. It has
    no `conditional`, and does not work inside `@njit`. The notes on `MultivariateNormal` give the
    accuracy of `cdf`.

    The density, the entropy and the draws have gradients, whose keys are "correlation_matrix",
    "marginals.0.loc" and so on. A draw is differentiated with the noise behind its scores held
    fixed, and each coordinate moves as its marginal's quantile does.

    The density is computed from each marginal's `log_cdf` or `log_sf`, so it is accurate as far
    into the tails as those are. It is taken to be 0 where a marginal's cdf is exactly 0 or 1, and
    no draw lies there. If a marginal is discrete or has point masses, there are draws, moments and
    a `cdf`, but no density.

    Examples
    --------
    >>> from numbadist import Exponential, Normal
    >>> d = GaussianCopula([Normal(), Exponential(1.0)], [[1.0, 0.5], [0.5, 1.0]])
    >>> float(d.cdf([0.0, 0.6931471805599453]).round(12))
    0.333333333333
    """

    def __init__(
        self,
        marginals: Sequence[Distribution],
        correlation_matrix: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        arguments = {"marginals": marginals, MATRIX: correlation_matrix}
        self._wrap(arguments, dtype, device, rng, validate_args)

    @cached_property
    def _latent(self) -> Distribution:
        return MultivariateNormal(self._zeros, scale_tril=self._factor, **self._latent_options)

    @cached_property
    def _standard(self) -> Distribution:
        return Normal(self._array(np.zeros(1)), **self._latent_options)

    def _score(self, log_tail: Array) -> Array:
        return normal_score(log_tail)

    def _log_density(self, score: Array) -> Array:
        white = times(self._whitener, score)
        return 0.5 * rows.total((score - white) * (score + white)) - self._log_scale

    def _partials(self, score: Array, sign: Array) -> tuple[Array, Gradient]:
        pull = self._pull(times(self._whitener, score))
        slope = sign * normal_score_slope(abs(score))
        return (score - pull) * slope, {MATRIX: self._by_correlations(pull, 1.0)}

    def _orthant(self, score: Array) -> Array:
        return orthant(self._factor, score, np.inf)


@built_in
class StudentTCopula(Copula):
    r"""Any univariate distributions, joined by the dependence of a Student t vector.

    Its extremes come together even with no correlation, as losses do in a crash. Let t and T be
    the density and cdf of Student's distribution with ν degrees of freedom. The scores
    zᵢ = T⁻¹(Fᵢ(xᵢ)) have the multivariate t density with shape matrix R, so

    $$
    f(x) = t_R(z) \prod_i \frac{f_i(x_i)}{t(z_i)}.
    $$

    Parameters
    ----------
    marginals : list of Distribution
        The K univariate distributions, with densities fᵢ and cdfs Fᵢ. Their batches broadcast.
    df : float or array_like
        The degrees of freedom ν, from 0.1 up. As they grow, this approaches `GaussianCopula`.
    correlation_matrix : array_like
        The K by K shape matrix R of the scores, which has a diagonal of 1.

    Notes
    -----
    It has the same methods and limits as `GaussianCopula`, and its gradients also have "df".

    Examples
    --------
    >>> from numbadist import Uniform
    >>> d = StudentTCopula([Uniform(0.0, 1.0)] * 2, 3.0, [[1.0, 0.0], [0.0, 1.0]])
    >>> float((d.cdf([1e-9, 1e-9]) / 1e-9).round(3))
    0.116
    """

    _NUMBERS = ("df", MATRIX)
    df = parameter("df")

    def __init__(
        self,
        marginals: Sequence[Distribution],
        df: ArrayLike,
        correlation_matrix: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        arguments = {"marginals": marginals, "df": df, MATRIX: correlation_matrix}
        self._wrap(arguments, dtype, device, rng, validate_args)

    @property
    def _has_degrees(self) -> Array:
        return ((self._df >= DF.low) & (self._df <= DF.high))[..., 0]

    @property
    def _is_valid(self) -> Array:
        return self._has_degrees & self._has_correlations

    def _check(self) -> None:
        if self._validated:
            self._require(f"df must be {DF.rule}", self._has_degrees, df=self._df[..., 0])
        super()._check()

    @cached_property
    def _df(self) -> Array:
        """With an axis for the coordinates."""
        return self._number("df")[..., None]

    @cached_property
    def _latent(self) -> Distribution:
        df = self._df[..., 0]
        return MultivariateStudentT(df, self._zeros, self._factor, **self._latent_options)

    @cached_property
    def _standard(self) -> Distribution:
        return StudentT(self._df, **self._latent_options)

    @cached_property
    def _table(self) -> Array:
        return student_score_table(self._df)

    def _score(self, log_tail: Array) -> Array:
        if self._df.size == 1:
            return interpolated_student_score(log_tail, self._df, self._table)
        return student_score(log_tail, self._df)

    def _spread(self, score: Array) -> tuple[Array, ...]:
        """In a unit that keeps them finite: w = sinh(score) whitened, cosh(score), and 1 + wᵀR⁻¹w.

        Then the true logs of the last two.
        """
        shift = np.maximum(rows.largest(abs(score))[..., None] - 100.0, 0.0)
        sinh, cosh, log_cosh = hyperbolic(score, shift)
        white = times(self._whitener, sinh)
        square = rows.total(white * white)[..., None]  # if there is a shift, this dwarfs the 1
        return white, cosh, 1.0 + square, log_cosh, np.log1p(square) + 2.0 * shift

    def _log_density(self, score: Array) -> Array:
        df, size, (*_, log_cosh, log_stretch) = self._df, self._size, self._spread(score)
        norm = log_rising(0.5 * df, 0.5 * size) - size * log_rising(0.5 * df, 0.5)
        apart = (df + 1.0) * rows.total(log_cosh)[..., None]
        return (norm + apart - 0.5 * (df + size) * log_stretch)[..., 0] - self._log_scale

    def _partials(self, score: Array, sign: Array) -> tuple[Array, Gradient]:
        df, size = self._df, self._size
        white, cosh, stretch, log_cosh, log_stretch = self._spread(score)
        pull, weight = self._pull(white), (df + size) / stretch
        by_size = sign * ((df + 1.0) * np.tanh(score) - weight * pull * cosh)
        slope, drift = student_score_slopes(abs(score), df)
        by_norm = gap(0.5 * df, 0.5 * size) - size * gap(0.5 * df, 0.5)
        by_df = 0.5 * (by_norm - log_stretch)[..., 0] + rows.total(log_cosh + by_size * drift)
        return by_size * slope, {"df": by_df, MATRIX: self._by_correlations(pull, weight)}

    def _orthant(self, score: Array) -> Array:
        """A limit that overflows may yet have a tail, so it is kept finite."""
        z = np.sqrt(self._df) * np.sinh(score)
        z = np.where(np.isfinite(score), np.clip(z, -1e300, 1e300), z)
        return orthant(self._factor, z, self._df[..., 0])
