"""The inverse Wishart distribution."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.law import Outer, Rule, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array, Shape
from numbadist._families import typical
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.covariance import MATRIX
from numbadist._families.multivariate.elementwise import log_plus, log_velocity, product
from numbadist._families.multivariate.linear import (
    by_loops,
    diagonal,
    flat,
    gram,
    invert_if_lower,
    lower_inverse,
    symmetric_cholesky,
    symmetrized,
    transposed,
)
from numbadist._families.multivariate.wishart import BartlettLaw, Factored, wishart_start
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.sample import now
from numbadist._fit.search import inverse
from numbadist._math.primitives import INF, NAN

# X = (L·A⁻¹)(L·A⁻¹)ᵀ, where AᵀA is a standard Wishart matrix. So A is Bartlett's triangle, with
# its degrees of freedom in reverse order, and L·A⁻¹ is already the Cholesky factor of X.

_LEAST_PIVOT = 1e-290
"""A smaller diagonal entry of A has no inverse, and X has overflowed long before."""


class InverseWishartLaw(BartlettLaw):
    def rules(self) -> Iterator[Rule]:
        yield Rule("df", f"above {self.size - 1}, the dimension less 1", self.df > self.size - 1)
        yield from super().rules()

    @constant
    def concentration(self) -> Array:
        return 0.5 * (self.df[..., None] - self.positions[::-1])

    @property
    def jacobian_powers(self) -> Array:
        """Inverting a matrix has the Jacobian det(X)^(-p - 1)."""
        return self.positions - 2.0 * (self.size + 1)

    def _inverse(self, lower: Array) -> Array:
        """Each event has its own, and our loops outrun LAPACK's general inverse."""
        return by_loops(invert_if_lower, lower)[0] if self.size <= 128 else lower_inverse(lower)

    def _root(self, streams: Streams) -> tuple[Array, Array, Array]:
        """L·A⁻¹ and A⁻¹, and the logs of the gamma variates over `unit`."""
        bartlett, logs = self._bartlett(streams)
        flat(bartlett)[..., :: self.size + 1] = np.maximum(diagonal(bartlett), _LEAST_PIVOT)
        undone = self._inverse(bartlett)
        return self.scale_tril @ undone, undone, logs

    def draw(self, streams: Streams) -> Array:
        return self._squared(self._root(streams)[0], streams)

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        root, undone, logs = self._root(streams)
        by_factor = (upstream + transposed(upstream)) @ root @ transposed(undone)
        by_log_diagonal = -(root * by_factor).sum(axis=-2) / diagonal(undone)
        by_df = product(by_log_diagonal, log_velocity(self.concentration, logs, self.unit))
        return {"df": 0.25 * rows.total(by_df), self.way: np.tril(by_factor)}

    def read(self, x: Array) -> tuple[Array, Factored]:
        factor = symmetric_cholesky(x)
        logs = -log_plus(diagonal(factor), -np.log(diagonal(self.scale_tril)))
        whitener, inside = self._inverse(factor), rows.total(logs) < np.inf
        point = Factored(x, whitener, whitener @ self.scale_tril, logs)
        return rows.in_space(flat(x)) * inside, point

    def partials(self, point: Factored) -> dict[str, Array | Outer]:
        white = self.df[..., None, None] * self.identity - gram(transposed(point.bartlett))
        if self.way == "precision_matrix":
            by_matrix = symmetrized(-0.5 * self.scale_tril @ white @ transposed(self.scale_tril))
        elif self.way == "covariance_matrix":
            by_matrix = symmetrized(0.5 * transposed(self.whitener) @ white @ self.whitener)
        else:
            by_matrix = np.tril(transposed(self.whitener) @ white)
        return {"df": rows.total(point.log_diagonal - self.mean_log_diagonal), self.way: by_matrix}

    def grad_x(self, point: Factored) -> Array:
        white = gram(point.bartlett) - (self.df[..., None, None] + (self.size + 1)) * self.identity
        root = np.sqrt(diagonal(point.x))[..., None, :]  # in these units no term overflows
        unit = point.factor * root
        return symmetrized(0.5 * transposed(unit) @ white @ unit) / (root * transposed(root))

    def mean(self) -> Array:
        spare = self.df[..., None, None] - (self.size + 1)
        diverging = np.where(self.identity == 1.0, INF, NAN)
        return np.where(spare > 0.0, self.covariance_matrix / spare, diverging)

    def mode(self) -> Array:
        return self.covariance_matrix / (self.df[..., None, None] + (self.size + 1))

    def stddev(self) -> Array:
        spare, root = self.df[..., None, None] - (self.size + 1), rows.length(self.scale_tril)
        own = self.covariance_matrix * np.sqrt(1.0 + 2.0 / spare)
        scale = np.hypot(own, root[..., None] * root[..., None, :])
        finite = scale / np.sqrt(spare) / np.sqrt(spare + 1.0) / np.sqrt(spare - 2.0)
        return np.where(spare > 2.0, finite, np.where(spare > 0.0, INF, NAN))


@family(Law("InverseWishart"))
class InverseWishart(Multivariate):
    """The law of the inverse of a Wishart matrix, and the conjugate prior of a normal covariance.

    On p by p positive definite matrices its density is in proportion to
    det(X)^(-(df + p + 1)/2)·exp(-tr(ΨX⁻¹)/2). The mean is finite for df > p + 1, and the variance
    for df > p + 3. With df near p - 1, draws overflow as often as the law passes the largest float.

    Parameters
    ----------
    df : float or array
        The degrees of freedom, above p - 1.
    covariance_matrix, precision_matrix, scale_tril : array
        One of Ψ, which is SciPy's `scale`, its inverse, and its lower Cholesky factor.

    Examples
    --------
    >>> InverseWishart(5.0, [[2.0, 1.0], [1.0, 4.0]]).mean
    array([[1. , 0.5],
           [0.5, 2. ]])
    """

    df: Parameter = Parameter(POSITIVE, typical=typical.SIZE + 6.0)
    covariance_matrix: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.positive_definite, typical=typical.COVARIANCE
    )
    precision_matrix: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.positive_definite
    )
    scale_tril: Alternative = Alternative(
        MATRIX, default=None, constraint=constraints.lower_cholesky
    )
    support = constraints.positive_definite
    _LAW = InverseWishartLaw

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        batch, (size,) = super()._shapes(shapes)
        return batch, (size, size)


scipy_classes(invwishart_frozen=lambda f: InverseWishart(f.df, f.scale))


def _fit_start(sample: Sample, known: Params) -> Params:
    """The inverses of the rows are Wishart."""
    start = wishart_start(dataclasses.replace(sample, x=inverse(now(sample.x))), known)
    return start | {"covariance_matrix": symmetrized(inverse(start["covariance_matrix"]))}


register_fit(InverseWishart, Method(start=_fit_start, event_axes=2))
