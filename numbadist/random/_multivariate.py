"""The methods of `Generator` that draw vectors."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arrays import checked_out, require_exact
from numbadist._core.distribution import Draws, Floats
from numbadist._core.domains import F32, NONNEGATIVE, PROBABILITY
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.law import EventLaw, Rule, Streams, constant
from numbadist._core.law import Law, Parameterization
from numbadist._engine.backend import Array
from numbadist._engine.devices import Device, Out
from numbadist._families.discrete.counts import COUNT
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.counts import Counted
from numbadist._families.multivariate.covariance import MATRIX, VECTOR
from numbadist._families.multivariate.dirichlet import DirichletLaw
from numbadist._families.multivariate.hypergeometric import COLORS, UrnLaw
from numbadist._families.multivariate.hypergeometric import MultivariateHypergeometric as _Urn
from numbadist._families.multivariate.linear import cholesky, diagonal, transposed
from numbadist._families.multivariate.multinomial import MultinomialLaw
from numbadist._families.multivariate.multivariate_normal import normal_draws
from numbadist._math.elementary import ULP
from numbadist._math.rounding import rounding_of_shares, single_rounding_of
from numbadist.random._source import DType, Size, Source, require_choice

_DIRICHLET = Parameterization(Law("Generator.dirichlet"), {"alpha": NONNEGATIVE._replace(row=1)})
_MULTINOMIAL = Parameterization(
    Law("Generator.multinomial", int), {"n": COUNT, "pvals": PROBABILITY._replace(row=1)}
)
_NORMAL = Parameterization(Law("Generator.multivariate_normal"), {"mean": VECTOR, "cov": MATRIX})
_URN = Parameterization(
    Law("Generator.multivariate_hypergeometric", int), {"colors": COLORS, "nsample": COUNT}
)


class _SparseDirichletLaw(DirichletLaw):
    """A concentration of 0 gives a share of 0."""

    alpha: Array

    def rules(self) -> Iterator[Rule]:
        yield Rule("alpha", "0 or at least 1e-300", (self.alpha == 0) | (self.alpha >= 1e-300))

    @constant
    def concentration(self) -> Array:
        return self.alpha

    def draw(self, streams: Streams) -> Array:
        x = super().draw(streams)
        return x if self.smallest else np.where(self.alpha > 0, x, 0.0)


class _RemainderLaw(MultinomialLaw):
    """The last category takes whatever probability the others leave."""

    n: Array
    pvals: Array
    is_float32 = False

    @constant
    def total_count(self) -> Array:
        return self.n

    @constant
    def remainder(self) -> Array:
        return 1.0 - rows.total(self.pvals[..., :-1])

    @constant
    def rounding(self) -> Array:
        return rounding_of_shares(self.pvals)

    def rules(self) -> Iterator[Rule]:
        text = "probabilities with sum(pvals[:-1]) at most 1.0"
        yield Rule("pvals", text, self.remainder >= -1e-12 - self.rounding)

    @constant
    def p(self) -> Array:
        """A last entry that differs from the remainder only by rounding is the more exact.

        In float64 a small remainder is taken at its word, however round the numbers are.
        """
        p, remainder = self.pvals.copy(), np.maximum(self.remainder, 0.0)
        allowed = single_rounding_of(self.size) if self.is_float32 else self.size * ULP
        agrees = abs(p[..., -1] - remainder) <= allowed
        p[..., -1] = np.where(agrees, p[..., -1], remainder)
        return p


class _SampleLaw(UrnLaw):
    nsample: Array

    @constant
    def total_count(self) -> Array:
        return self.nsample


class _SingularNormalLaw(EventLaw):
    mean: Array
    cov: Array
    method: str

    @constant
    def scale(self) -> Array:
        own = np.sqrt(abs(diagonal(self.cov)))
        return own[..., :, None] * own[..., None, :]

    def misfit(self, root: Array, tol: float, absolute: float) -> Array:
        """Whether root·rootᵀ strays from each covariance."""
        error = abs(root @ transposed(root) - self.cov)
        return ~(error <= absolute + tol * self.scale).all(axis=(-2, -1))

    def _symmetric_root(self, matrix: Array) -> Array:
        """Unlike eigenvectors, whose signs are arbitrary, it is the same on every device."""
        if self.method == "eigh":
            values, vectors = np.linalg.eigh(matrix)
        else:
            _, values, vectors = np.linalg.svd(matrix)
            vectors = transposed(vectors)
        values = abs(values)
        values = values * (values > 2 * self.size * ULP * values.max(axis=-1, keepdims=True))
        return vectors * np.sqrt(values)[..., None, :] @ transposed(vectors)

    @constant
    def root(self) -> Array:
        if self.method == "cholesky":
            return cholesky(self.cov)
        # Factoring the correlations keeps the variables of small scale, unless those are noise.
        correlation = np.clip(np.where(self.scale > 0, self.cov / self.scale, 0.0), -1.0, 1.0)
        root = np.sqrt(diagonal(self.scale))[..., None] * self._symmetric_root(correlation)
        failed = self.misfit(root, 1e-6, 0.0)[..., None, None]
        return np.where(failed, self._symmetric_root(self.cov), root) if failed.any() else root

    def draw(self, streams: Streams) -> Array:
        return normal_draws(streams, self.mean, self.root)


class _Dirichlet(Multivariate):
    _LAW = _SparseDirichletLaw


class _Multinomial(Counted):
    _LAW = _RemainderLaw

    def _check_rules(self) -> None:
        self._law.is_float32 = self._precision is F32  # type: ignore[attr-defined]
        super()._check_rules()


class _Sample(_Urn):
    _LAW = _SampleLaw


class _Normal(Multivariate):
    _LAW = _SingularNormalLaw

    def factor(self, method: str, check_valid: str, tol: float) -> None:
        law: Any = self._law
        law.method, owner = method, self._form.owner
        rounding = (2.0**-23 if self._precision is F32 else ULP) * 4 * law.size
        with self._backend.selected(), np.errstate(all="ignore"):
            if method == "cholesky" and np.isnan(law.root).any():
                raise np.linalg.LinAlgError(f"{owner}: cov is not positive definite")
            if check_valid == "ignore" or not law.misfit(law.root, tol + rounding, tol).any():
                return
            skew = abs(law.cov - transposed(law.cov)) > tol + (tol + rounding) * law.scale
            fault = "is not symmetric" if skew.any() else "has a negative eigenvalue"
        message = f"{owner}: covariance is not symmetric positive-semidefinite: it {fault}"
        if check_valid == "raise":
            raise ValueError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def _has_no_entries(vector: object) -> bool:
    return not vector if isinstance(vector, list | tuple) else getattr(vector, "shape", ()) == (0,)


class MultivariateMethods(Source):
    """`size` leaves out the last axis of the result, and the parameters' other axes broadcast."""

    __slots__ = ()

    def _draw_vectors(
        self, law: Multivariate, size: Size, dtype: DType, out: Out, device: Device
    ) -> Draws:
        if size is None and out is not None:
            size = checked_out(out, law._form.owner).shape[:-1]
        return self._draw(law, size, dtype, out, device)

    def _draw_nothing(
        self, stand_in: Multivariate, size: Size, dtype: DType, out: Out, device: Device
    ) -> Draws:
        """Vectors of no categories, as NumPy allows. A law with one checks the other arguments."""
        if out is None:
            return self._draw(stand_in, size, dtype, None, device)[..., :0].copy()
        target = checked_out(out, stand_in._form.owner)
        size = target.shape[:-1] if size is None else size
        dtype = target.dtype if dtype is None else dtype
        drawn = self._draw_nothing(stand_in, size, dtype, None, device)
        require_exact(target, drawn.shape, drawn.dtype, stand_in._form.owner)
        return out  # type: ignore[return-value]

    def dirichlet(
        self,
        alpha: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw vectors of proportions that sum to 1 from a `Dirichlet` distribution.

        Parameters
        ----------
        alpha : array_like
            The concentrations, along the last axis. One that is 0 gives a proportion of 0.
        size : int or tuple of int, optional
            The shape of the result, without its last axis. The default is the shape of the batch.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        if _has_no_entries(alpha):
            law = _Dirichlet._transient(_DIRICHLET, ([1.0],), device)
            return self._draw_nothing(law, size, dtype, out, device)
        law = _Dirichlet._transient(_DIRICHLET, (alpha,), device)
        return self._draw_vectors(law, size, dtype, out, device)

    def multinomial(
        self,
        n: ArrayLike,
        pvals: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Draw vectors of counts from a `Multinomial` distribution.

        Parameters
        ----------
        n : array_like
            The number of trials.
        pvals : array_like
            The probabilities of the categories, along the last axis. The last category takes
            whatever probability the others leave.
        size : int or tuple of int, optional
            The shape of the result, without its last axis. The default is the shape of the batch.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        law = _Multinomial._transient(_MULTINOMIAL, (n, pvals), device)
        return self._draw_vectors(law, size, dtype, out, device)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw vectors from a `MultivariateNormal` distribution, whose covariance may be singular.

        Parameters
        ----------
        mean : array_like
            The mean, along the last axis.
        cov : array_like
            The covariance matrix, in the last two axes.
        check_valid : {"warn", "raise", "ignore"}, default "warn"
            What to do if `cov` is not symmetric and positive semidefinite.
        tol : float, default 1e-8
            The tolerance of that check.
        method : {"svd", "eigh", "cholesky"}, default "svd"
            How to factor `cov`. With "cholesky" it must be positive definite.
        size : int or tuple of int, optional
            The shape of the result, without its last axis. The default is the shape of the batch.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        require_choice("multivariate_normal: method", method, "svd", "eigh", "cholesky")
        require_choice("multivariate_normal: check_valid", check_valid, "warn", "raise", "ignore")
        if np.ndim(tol):
            raise TypeError("Generator.multivariate_normal: tol must be one number, got an array")
        law = _Normal._transient(_NORMAL, (mean, cov), device)
        law.factor(method, check_valid, tol)
        return self._draw_vectors(law, size, dtype, out, device)

    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: ArrayLike,
        size: Size = None,
        method: str = "marginals",
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Draw vectors of counts from a `MultivariateHypergeometric` distribution.

        Parameters
        ----------
        colors : array_like
            The number of items of each color in the urn, along the last axis.
        nsample : array_like
            The number of items that are taken, without replacement.
        method : {"marginals", "count"}, default "marginals"
            NumPy's choice of algorithm. Both give the same draws here.
        size : int or tuple of int, optional
            The shape of the result, without its last axis. The default is the shape of the batch.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        require_choice("multivariate_hypergeometric: method", method, "marginals", "count")
        if _has_no_entries(colors):
            law = _Sample._transient(_URN, ([0], nsample), device)
            return self._draw_nothing(law, size, dtype, out, device)
        law = _Sample._transient(_URN, (colors, nsample), device)
        return self._draw_vectors(law, size, dtype, out, device)
