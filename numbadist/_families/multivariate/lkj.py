"""The LKJ distribution of correlation matrices."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.declaration import Dimension, Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.events.law import Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.definite import keep_definite
from numbadist._families.multivariate.elementwise import log_velocity, product
from numbadist._families.multivariate.linear import (
    diagonal,
    flat,
    gram,
    lower_gram,
    lower_inverse,
    symmetric_cholesky,
    transposed,
)
from numbadist._families.multivariate.lkj_cholesky import (
    DIM,
    LKJ_FIT,
    LKJLaw,
    OfDimension,
    log_diagonal,
    square_before,
)
from numbadist._fit import register_fit
from numbadist._math.primitives import bits_of_float, sqrt
from numbadist._math.rounding import ASYMMETRY, single_rounding
from numbadist._math.trigamma import trigamma_gap


@Kernel
def misses_one(entry: float, size: int) -> float:
    return 1.0 * (abs(entry - 1.0) > ASYMMETRY + single_rounding(size, bits_of_float(entry)))


@Kernel
def _variance_of_log_beta(a: float, b: float) -> float:
    return trigamma_gap(a, b)


@Kernel
def to_correlations(size: int, x: Row) -> float:
    """Scale a matrix in place to a diagonal of 1, which most have already."""
    for i in range(size):
        if x[i * size + i] != 1.0:
            root = sqrt(x[i * size + i])
            for j in range(size):
                x[i * size + j] = x[j * size + i] = x[i * size + j] / root
            x[i * size + i] = 1.0
    return 0.0


class CorrelationLaw(LKJLaw):
    """A point is the matrix's Cholesky factor, whose diagonal gives the determinant."""

    longest_scan = 0

    @constant
    def powers(self) -> Array:
        return 2.0 * (self.concentration[..., None] - 1.0) * (self.positions > 0.0)

    def _with_unit_diagonal(self, x: Array) -> Array:
        return np.where(self.identity == 1.0, 1.0, x)

    def draw(self, streams: Streams) -> Array:
        factor = super().draw(streams)
        x = lower_gram(factor)
        flat(x)[..., :: self.size + 1] = 1.0
        keep_definite(x, factor, streams.precision)
        to_correlations(self.size, flat(x))
        return x

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        """Each row of the factor turns towards its diagonal as its gamma variate grows."""
        factor, unit = super().draw(streams), np.maximum(self.b, 1.0)
        streams.rewind()
        velocity = log_velocity(self.b, variates.log_gammas(streams, self.b, unit), unit)
        by_factor = np.where(self.identity == 1.0, 0.0, upstream + transposed(upstream)) @ factor
        own, before = diagonal(factor), np.tril(factor, -1)
        turn = diagonal(by_factor) * rows.total(before * before) - own * rows.total(
            by_factor * before
        )
        turn = np.where(own > streams.least, own * turn, 0.0)  # one that underflowed stays so
        return {"concentration": 0.5 * rows.total(product(turn, velocity))}

    def read(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        factor = symmetric_cholesky(self._with_unit_diagonal(x))
        logs = log_diagonal(diagonal(factor), square_before(factor, self.positions))
        is_unit = rows.total(misses_one(diagonal(x), self.size)) == 0.0
        return rows.in_space(flat(x)) * (is_unit & (rows.total(logs) > -np.inf)), (factor, logs)

    def grad_x(self, point: tuple[Array, Array]) -> Array:
        inverse = gram(transposed(lower_inverse(point[0])))
        return np.where(self.identity == 1.0, 0.0, (self._each_entry() - 1.0) * inverse)

    def _each_entry(self) -> Array:
        return self.concentration[..., None, None]

    def mean(self) -> Array:
        return self._with_unit_diagonal(np.zeros_like(self._each_entry()))

    def variance(self) -> Array:
        return (1.0 - self.identity) / (2.0 * self._each_entry() + (self.size - 1))

    def grad_entropy(self) -> dict[str, Array]:
        """-(concentration - 1) times the variance of the log determinant."""
        terms = _variance_of_log_beta(self.b[..., 1:], 0.5 * self.positions[1:])
        return {"concentration": (1.0 - self.concentration) * rows.total(terms)}


@family(Law("LKJ"))
class LKJ(OfDimension):
    r"""The law of a correlation matrix by Lewandowski, Kurowicka and Joe (2009).

    It is the usual prior for correlations. With η for `concentration`, the density of the entries
    below the diagonal is

    $$
    f(C) \propto \det(C)^{\eta - 1}.
    $$

    Parameters
    ----------
    dim : int
        The number of rows of the matrix, 2 or more.
    concentration : float or array_like, default 1
        At 1 every correlation matrix is as likely, and larger values favour weak correlations.
        Each has mean 0 and variance 1/(2·concentration + dim - 1).

    Notes
    -----
    `LKJCholesky` is the law of its Cholesky factor. A draw that would be singular to within
    rounding is shrunk towards the identity by that much. `mode` is NaN for a concentration below 1.
    A value must be in `constraints.corr_matrix`, and its diagonal is then taken to be 1.

    Examples
    --------
    >>> float(LKJ(2, 1.0).prob([[1.0, 0.3], [0.3, 1.0]]).round(12))
    0.5
    """

    dim: Dimension = Dimension(DIM, typical=typical.SIZE)
    concentration: Parameter = Parameter(POSITIVE, default=1.0, typical=1.5)
    support = constraints.corr_matrix
    _LAW = CorrelationLaw
    has_rsample = True


register_fit(LKJ, LKJ_FIT)
