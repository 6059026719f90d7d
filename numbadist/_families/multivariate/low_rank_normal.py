"""The multivariate normal distribution with a low-rank plus diagonal covariance."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.declaration import Parameter
from numbadist._core.distribution import Distribution
from numbadist._core.domains import NONNEGATIVE, POSITIVE
from numbadist._core.events.kernel import Kernel
from numbadist._core.events.law import EventLaw, Outer, Rule, Streams, constant, holds_throughout
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parametric import implied
from numbadist._engine.backend import Array, Shape
from numbadist._families import typical
from numbadist._families.continuous.normal import Normal
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.covariance import MATRIX, VECTOR
from numbadist._families.multivariate.elementwise import product, scaled_sum
from numbadist._families.multivariate.elliptical import Elliptical
from numbadist._families.multivariate.linear import (
    diagonal,
    graded_qr,
    gram,
    lower_inverse,
    times,
    transposed,
    triangular_root,
)
from numbadist._families.multivariate.multivariate_normal import (
    MultivariateNormal,
    elliptical_cdf,
    log_density,
    normal_entropy,
)
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._fit.starts import mean_outer_product
from numbadist._math.elementary import hypotenuse, maximum
from numbadist._math.primitives import INF, where

_LARGE = 2.0**600
_STIFF = 100.0
_DEPENDENT = 1e-14
"""A variable depends on the earlier ones if they leave less than K times this of its spread."""


class _Residual(NamedTuple):
    """x - loc as the shortest (own, shared) for which it equals √D·own + F·shared."""

    own: Array
    shared: Array
    distance: Array


@Kernel
def _joint_length(a: float, b: float) -> float:
    longer = maximum(a, b)
    return where((longer > 0.0) & (longer < INF), hypotenuse(a, b), longer)


class LowRankLaw(EventLaw):
    """Woodbury's identity as a least-squares problem, in which no terms cancel."""

    loc: Array
    cov_factor: Array
    cov_diag: Array

    @constant
    def root(self) -> Array:
        return np.sqrt(self.cov_diag)

    @constant
    def scaled_factor(self) -> Array:
        return self.cov_factor / self.root[..., None]

    @functools.cached_property
    def is_stiff(self) -> bool:
        """Some rows of the problem so outweigh others that their rounding would swamp those."""
        return bool((abs(self.scaled_factor) > _STIFF).any())

    @constant
    def basis(self) -> tuple[Array, Array, Array]:
        """The top and bottom of Q, where F/√D over the identity is QR, and log |det R|."""
        scaled = self.scaled_factor
        rank = scaled.shape[-1]
        identity = np.broadcast_to(self.backend.put(np.eye(rank)), (*scaled.shape[:-2], rank, rank))
        factorize = graded_qr if self.is_stiff else np.linalg.qr
        q, r = factorize(np.concatenate([scaled, identity], axis=-2))
        top, bottom = q[..., : self.size, :].copy(order="C"), q[..., self.size :, :].copy(order="C")
        return top, bottom, np.log(abs(diagonal(r))).sum(axis=-1)

    @constant
    def log_scale(self) -> Array:
        return np.log(self.root).sum(axis=-1) + self.basis[2]

    @constant
    def offsets(self) -> tuple[Array, Array]:
        """The gradients of `log_scale` in F and in D."""
        top, bottom, _ = self.basis
        by_diag = 0.5 * self._unexplained(top, bottom) / self.cov_diag
        return top @ transposed(bottom) / self.root[..., None], by_diag

    def _unexplained(self, top: Array, bottom: Array) -> Array:
        """1 - hᵢ, where hᵢ is the square of row i of Q. It nears 0 where Dᵢ is small.

        As QQᵀ is a projection, hᵢ(1 - hᵢ) is the sum of the squares of the rest of its row i. That
        does not cancel, and is needed for at most twice the rank's number of rows.
        """
        leverage = np.square(top).sum(axis=-1)
        if not (leverage > 0.99).any():
            return 1.0 - leverage
        heavy = np.argsort(-leverage, axis=-1)[..., : 2 * top.shape[-1], None]
        chosen, itself = np.take_along_axis(top, heavy, -2), heavy == self.positions
        others = np.where(itself, 0.0, chosen @ transposed(top)), chosen @ transposed(bottom)
        rest = sum(np.square(part).sum(axis=-1, keepdims=True) for part in others)
        redone = itself.any(axis=-2) & (leverage > 0.5)
        return np.where(redone, (itself * rest).sum(axis=-2) / leverage, 1.0 - leverage)

    def draw(self, streams: Streams) -> Array:
        own = variates.normals(streams, self.size, loc=self.loc, scale=self.root)
        own += times(self.cov_factor, variates.normals(streams, self.cov_factor.shape[-1]))
        return own

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        own = variates.normals(streams, self.size, scale=0.5 / self.root)
        shared = variates.normals(streams, self.cov_factor.shape[-1])
        return {"loc": upstream, "cov_factor": Outer(upstream, shared), "cov_diag": upstream * own}

    def read(self, x: Array) -> tuple[Array, _Residual]:
        offset = scaled_sum(self.loc, -1.0, x)
        point = self._residual(offset)
        if not holds_throughout(is_finite := point.distance < INF):
            # Dividing by √D may overflow where the residual does not, and that is linear.
            unit = np.where(is_finite, 1.0, _LARGE)[..., None]
            own, shared, distance = self._residual(offset / unit)
            point = _Residual(own * unit, shared * unit, distance * unit[..., 0])
        return rows.in_space_given(x, point.distance), point

    def _residual(self, offset: Array) -> _Residual:
        top, bottom, _ = self.basis
        scaled = scaled_sum(offset, 1.0 / self.root, 0.0)
        along = times(transposed(top), scaled)
        own, shared = scaled - times(top, along), times(bottom, along)
        if self.is_stiff:  # what the heavy rows have rounded lies along Q too
            along = times(transposed(top), own) - times(transposed(bottom), shared)
            own, shared = own - times(top, along), shared + times(bottom, along)
        return _Residual(own, shared, _joint_length(rows.length(own), rows.length(shared)))

    def log_prob(self, point: _Residual) -> Array:
        return log_density(point.distance, self.log_scale, float(self.size))

    def cdf(self, x: Array) -> Array:
        return elliptical_cdf(x, self.loc, self.scale_tril)

    def partials(self, point: _Residual) -> dict[str, Array | Outer]:
        pull, (by_factor, by_diag) = -self.grad_x(point), self.offsets
        return {
            "loc": pull,
            "cov_factor": Outer(pull, point.shared, -by_factor),
            "cov_diag": scaled_sum(0.5 * pull, pull, -by_diag),
        }

    def grad_x(self, point: _Residual) -> Array:
        return scaled_sum(point.own, -1.0 / self.root, 0.0)

    def mean(self) -> Array:
        return self.loc

    mode = mean

    def variance(self) -> Array:
        return np.square(self.cov_factor).sum(axis=-1) + self.cov_diag

    def stddev(self) -> Array:
        return np.hypot(rows.length(self.cov_factor), self.root)

    def entropy(self) -> Array:
        return normal_entropy(self.log_scale, float(self.size))

    def grad_entropy(self) -> dict[str, Array]:
        by_factor, by_diag = self.offsets
        return {"loc": np.zeros_like(self.loc), "cov_factor": by_factor, "cov_diag": by_diag}

    def covariance_matrix(self) -> Array:
        return gram(self.cov_factor) + self.identity * self.cov_diag[..., None]

    def precision_matrix(self) -> Array:
        return (self.identity - gram(self.basis[0])) / (
            self.root[..., None] * self.root[..., None, :]
        )

    @constant
    def scale_tril(self) -> Array:
        """From a QR decomposition too, as forming the covariance would round a small D away."""
        batch = np.broadcast_shapes(self.cov_factor.shape[:-2], self.root.shape[:-1])
        halves = self.cov_factor, self.identity * self.root[..., None]
        stacked = [np.broadcast_to(half, batch + half.shape[-2:]) for half in halves]
        return triangular_root(np.concatenate(stacked, axis=-1))


class DenseLaw(LowRankLaw):
    """Woodbury's identity divides by D. Where that has zeros, the K by K factor serves instead."""

    def rules(self) -> Iterator[Rule]:
        size, rank = self.cov_factor.shape[-2:]
        is_new = diagonal(self.scale_tril) > size * _DEPENDENT * self.stddev()
        holds = is_new.all(axis=-1) & ((self.cov_diag == 0.0).sum(axis=-1) <= rank)
        yield Rule("cov_diag", "positive enough for a positive definite covariance", holds)

    @constant
    def whitener(self) -> Array:
        return lower_inverse(self.scale_tril)

    @constant
    def log_scale(self) -> Array:
        return np.log(diagonal(self.scale_tril)).sum(axis=-1)

    @constant
    def offsets(self) -> tuple[Array, Array]:
        by_factor = transposed(self.whitener) @ (self.whitener @ self.cov_factor)
        return by_factor, 0.5 * np.square(self.whitener).sum(axis=-2)

    def draw(self, streams: Streams) -> Array:
        own = scaled_sum(variates.normals(streams, self.size), self.root, self.loc)
        return own + times(self.cov_factor, variates.normals(streams, self.cov_factor.shape[-1]))

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        by_diag = product(upstream, variates.normals(streams, self.size) * (0.5 / self.root))
        shared = variates.normals(streams, self.cov_factor.shape[-1])
        return {"loc": upstream, "cov_factor": Outer(upstream, shared), "cov_diag": by_diag}

    def read(self, x: Array) -> tuple[Array, _Residual]:
        """`own` is left whitened, as `grad_x` needs it."""
        white = times(self.whitener, scaled_sum(self.loc, -1.0, x))
        shared, distance = times(self.loadings, white), rows.length(white)
        return rows.in_space_given(x, distance), _Residual(white, shared, distance)

    @constant
    def loadings(self) -> Array:
        return transposed(self.whitener @ self.cov_factor).copy(order="C")

    def grad_x(self, point: _Residual) -> Array:
        return -times(transposed(self.whitener), point.own)

    def precision_matrix(self) -> Array:
        return gram(transposed(self.whitener))


@family(Law("LowRankMultivariateNormal"))
class LowRankMultivariateNormal(Elliptical):
    r"""The multivariate normal distribution with a low-rank plus diagonal covariance.

    This is the model of factor analysis. A draw is $\mu + F z + \sqrt{D}\, z'$, for two standard
    normal vectors $z$ and $z'$.

    $$
    f(x) = \frac{\exp\left(-\frac{1}{2} (x - \mu)^T \Sigma^{-1} (x -
    \mu)\right)}{\sqrt{\det(2\pi\Sigma)}}, \quad \Sigma = F F^T + D
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$, with its $K$ entries along the last axis.
    cov_factor : array_like
        The $K \times R$ matrix $F$ of factor loadings, in the last two axes.
    cov_diag : array_like
        The $K$ variances on the diagonal of $D$.

    Notes
    -----
    By Woodbury's identity, a draw, a density or a gradient takes $O(K R)$ time for each vector.
    Only the three matrix attributes, `cdf` and `conditional` form a $K \times K$ matrix.

    `cov_diag` may have zeros if the covariance stays positive definite. The whole batch then costs
    as much as a `MultivariateNormal`, and the gradient of a draw in such a zero is not finite.

    Examples
    --------
    >>> LowRankMultivariateNormal([0.0, 0.0], [[1.0], [2.0]], [1.0, 1.0]).variance
    array([2., 5.])
    """

    loc: Parameter = Parameter(VECTOR, typical=typical.SHARES)
    cov_factor: Parameter = Parameter(MATRIX, typical=typical.COVARIANCE[:, :2])
    cov_diag: Parameter = Parameter(NONNEGATIVE._replace(row=1), typical=typical.WEIGHTS)
    support = constraints.real_vector
    _LAW = LowRankLaw
    covariance_matrix, scale_tril = implied("covariance_matrix"), implied("scale_tril")
    precision_matrix = implied("precision_matrix")

    def _law_for(self, params: dict[str, Array]) -> type[EventLaw]:
        has_zeros = (params["cov_diag"] >= 0.0) & (params["cov_diag"] < POSITIVE.low)
        return LowRankLaw if holds_throughout(~has_zeros) else DenseLaw

    def _ending(self, name: str, size: int) -> Shape:
        return (size, self._params[1].shape[-1]) if name == "cov_factor" else (size,)

    def _kin(self, is_univariate: bool) -> type[Distribution]:
        return Normal if is_univariate else MultivariateNormal

    def _marginal(self, places: Array, is_bare: bool) -> Distribution:
        law = self._law
        loc, factor = law.loc[..., places], law.cov_factor[..., places, :]
        if is_bare:
            return self._part(
                Normal, {"loc": loc[..., 0], "scale": law.stddev()[..., places][..., 0]}
            )
        params = {"loc": loc, "cov_factor": factor, "cov_diag": law.cov_diag[..., places]}
        return self._part(LowRankMultivariateNormal, params)


def _fit_start(sample: Sample, known: Params) -> Params:
    """The first principal component of the correlations. A start for the factor sets its rank."""
    loc, deviations = moments(sample, sample.x, known.get("loc"))
    correlations = np.nan_to_num(mean_outer_product(sample, (sample.x - loc) / deviations))
    strengths, directions = np.linalg.eigh(correlations)
    factor = deviations[..., None] * directions[..., -1:] * np.sqrt(0.5 * strengths[..., None, -1:])
    return {"loc": loc, "cov_factor": factor, "cov_diag": 0.5 * deviations**2}


register_fit(LowRankMultivariateNormal, Method(start=_fit_start, factor="cov_factor"))
