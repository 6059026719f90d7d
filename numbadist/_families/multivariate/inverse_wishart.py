"""The inverse Wishart distribution."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.events.kernel import Kernel
from numbadist._core.events.law import Outer, Rule, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.elementwise import log_plus, log_velocity, product
from numbadist._families.multivariate.linear import (
    by_loops,
    diagonal,
    flat,
    gram,
    invert_if_lower,
    lower_gram,
    lower_inverse,
    lower_product,
    symmetric_cholesky,
    symmetrized,
    transposed,
)
from numbadist._families.multivariate.wishart import (
    BartlettLaw,
    Factored,
    OfScaleMatrix,
    wishart_start,
)
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.sample import now
from numbadist._fit.search import inverse
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.whole_line import hypot

# X = (L·A⁻¹)(L·A⁻¹)ᵀ, where AᵀA is a standard Wishart matrix. So A is Bartlett's triangle, with
# its degrees of freedom in reverse order, and L·A⁻¹ is already the Cholesky factor of X.

LEAST_PIVOT = 1e-290
"""A smaller diagonal entry of A has no inverse, and X has overflowed long before."""


@Kernel
def inverse_mean(spare: float, entry: float, on_diagonal: float) -> float:
    """That of Xᵢⱼ, from df - p - 1 and Ψᵢⱼ."""
    return where(spare > 0.0, entry / spare, where(on_diagonal == 1.0, INF, NAN))


@Kernel
def inverse_deviation(spare: float, entry: float, root: float) -> float:
    """That of Xᵢⱼ, from df - p - 1, Ψᵢⱼ and √(Ψᵢᵢ·Ψⱼⱼ)."""
    scale = hypot(entry * sqrt(1.0 + 2.0 / spare), root)
    finite = scale / sqrt(spare) / sqrt(spare + 1.0) / sqrt(spare - 2.0)
    return where(spare > 2.0, finite, where(spare > 0.0, INF, NAN))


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

    def _root(self, bartlett: Array) -> tuple[Array, Array]:
        """L·A⁻¹ and A⁻¹."""
        flat(bartlett)[..., :: self.size + 1] = np.maximum(diagonal(bartlett), LEAST_PIVOT)
        undone = self._inverse(bartlett)
        return lower_product(self.scale_tril, undone), undone

    def _amplification(self, bartlett: Array) -> Array:
        return rows.length(flat(bartlett))

    def draw(self, streams: Streams) -> Array:
        bartlett = self._bartlett(streams)[0]
        x = self._squared(root := self._root(bartlett)[0], streams)
        self._keep_definite(x, root, bartlett, streams.precision)
        return x

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        bartlett, logs = self._bartlett(streams)
        root, undone = self._root(bartlett)
        by_factor = (upstream + transposed(upstream)) @ root @ transposed(undone)
        by_log_diagonal = -(root * by_factor).sum(axis=-2) / diagonal(undone)
        by_df = product(by_log_diagonal, log_velocity(self.concentration, logs, self.unit))
        return {"df": 0.25 * rows.total(by_df), self.way: np.tril(by_factor)}

    def read(self, x: Array) -> tuple[Array, Factored]:
        factor = symmetric_cholesky(x)
        logs = -log_plus(diagonal(factor), -np.log(diagonal(self.scale_tril)))
        whitener, inside = self._inverse(factor), rows.total(logs) < np.inf
        point = Factored(x, whitener, lower_product(whitener, self.scale_tril), logs)
        return rows.in_space(flat(x)) * inside, point

    def partials(self, point: Factored) -> dict[str, Array | Outer]:
        white = self.df[..., None, None] * self.identity - gram(transposed(point.bartlett))
        return {"df": self._by_df(point), self.way: self.unwhitened(white)}

    def grad_x(self, point: Factored) -> Array:
        white = (
            lower_gram(point.bartlett)
            - (self.df[..., None, None] + (self.size + 1)) * self.identity
        )
        root = np.sqrt(diagonal(point.x))[..., None, :]  # in these units no term overflows
        unit = point.factor * root
        return symmetrized(0.5 * transposed(unit) @ white @ unit) / (root * transposed(root))

    @property
    def spare(self) -> Array:
        return self.df[..., None, None] - (self.size + 1)

    def mean(self) -> Array:
        return inverse_mean(self.spare, self.covariance_matrix, self.identity)

    def mode(self) -> Array:
        return self.covariance_matrix / (self.df[..., None, None] + (self.size + 1))

    def stddev(self) -> Array:
        return inverse_deviation(self.spare, self.covariance_matrix, self.roots_of_diagonal)


@family(Law("InverseWishart"))
class InverseWishart(OfScaleMatrix):
    r"""The law of the inverse of a Wishart matrix, and the conjugate prior of a normal covariance.

    On p by p positive definite matrices, with ν for `df`, its density is

    $$
    f(X) = \frac{\det(\Psi/2)^{\nu/2}}{\Gamma_p(\nu/2)}
           \det(X)^{-(\nu + p + 1)/2} \exp(-\operatorname{tr}(\Psi X^{-1})/2).
    $$

    Parameters
    ----------
    df : float or array_like
        The degrees of freedom, above p - 1.
    covariance_matrix : array_like, optional
        The scale matrix Ψ, which is SciPy's `scale`. Give exactly one of the three matrices.
    precision_matrix : array_like, optional
        The inverse of Ψ.
    scale_tril : array_like, optional
        The lower Cholesky factor of Ψ.

    Notes
    -----
    The mean is finite if `df` is above p + 1, and the variance if it is above p + 3. With `df` near
    p - 1, draws overflow as often as the law passes the largest float. A draw that would be
    singular to within rounding has its diagonal raised, as for `Wishart`.

    Examples
    --------
    >>> InverseWishart(5.0, [[2.0, 1.0], [1.0, 4.0]]).mean
    array([[1. , 0.5],
           [0.5, 2. ]])
    """

    df: Parameter = Parameter(POSITIVE, typical=typical.SIZE + 6.0)
    support = constraints.positive_definite
    _LAW = InverseWishartLaw


scipy_classes(invwishart_frozen=lambda f: InverseWishart(f.df, f.scale))


def _fit_start(sample: Sample, known: Params) -> Params:
    """The inverses of the rows are Wishart."""
    start = wishart_start(dataclasses.replace(sample, x=inverse(now(sample.x))), known)
    return start | {"covariance_matrix": symmetrized(inverse(start["covariance_matrix"]))}


register_fit(InverseWishart, Method(start=_fit_start, event_axes=2))
