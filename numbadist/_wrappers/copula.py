"""Univariate laws, joined by the dependence of a normal or a Student t vector."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import (
    clipped,
    spread_to,
    sum_to,
    through_cholesky,
    weighted,
    working_on,
)
from numbadist._core.arrays import broadcast
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import F64
from numbadist._core.events.coordinates import Indices, picked_coordinates
from numbadist._core.labels import Labels, shifted
from numbadist._core.overrides import cannot_honour
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast
from numbadist._families.multivariate.linear import (
    diagonal,
    gram,
    lower_inverse,
    symmetric_cholesky,
    symmetric_entries,
    symmetrized,
    times,
    transposed,
)
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.gradients import Differentiable
from numbadist._wrappers.inner import (
    bounds_of,
    has_masses,
    log_tails,
    numbered,
    quantile,
    scaled,
    scores,
    tail_scores,
)
from numbadist._wrappers.partial_draw import inner_draw

MATRIX = "correlation_matrix"
T = TypeVar("T")


class Copula(Differentiable):
    """Coordinate i is Fᵢ⁻¹(G(zᵢ)), where z is a latent vector whose coordinates have the cdf G.

    A subclass gives the laws of z, and the copula's density as a function of scores. Those stand
    for z, and come from the log of each marginal's smaller tail.
    """

    _LAWS, _PREPARES_ONLY_SHAPES = ("marginals",), True
    _NUMBERS: ClassVar[tuple[str, ...]] = (MATRIX,)
    """Any before the matrix are parameters of the latent laws too."""
    correlation_matrix = parameter(MATRIX)

    @property
    def marginals(self) -> list[Distribution]:
        """The distribution of each coordinate, as a list."""
        return list(self._laws())

    @property
    def base_dist(self) -> Distribution:
        """Not available: a copula has `marginals` instead."""
        raise AttributeError(f"a {self._owner} has marginals, and no one base_dist")

    def marginal(self, indices: Indices) -> Distribution:
        r"""Return the marginal distribution of some of the coordinates.

        Parameters
        ----------
        indices : int or sequence of int
            The coordinates to keep, in the order wanted. They must be distinct.

        Returns
        -------
        Distribution
            A copula of the same kind, or for a single integer that coordinate's own distribution.
        """
        self._require_values("marginal")
        if self._overridden:
            raise NotImplementedError(cannot_honour(type(self), "marginal", self._overridden))
        places, is_bare = picked_coordinates(indices, self._size, f"{self._owner}.marginal")
        d = self._laws()[places[0]]
        if not is_bare:
            with working_on(self._backend):
                chosen = self._backend.put(np.array(places))
                matrix = self._arguments[MATRIX][..., chosen, :][..., chosen]
            d = self.replace(marginals=[self._laws()[i] for i in places], correlation_matrix=matrix)
        return d if d.batch_shape == self._batch_shape else d.expand(self._batch_shape)

    # Structure

    def _argument(self, name: str, value: Any) -> Any:
        if name != "marginals":
            if value is None:
                raise TypeError(f"{self._owner} needs a {name}")
            return super()._argument(name, value)
        what = f"{self._owner}: marginals"
        if not isinstance(value, list | tuple) or not all(
            isinstance(d, Distribution) for d in value
        ):
            raise TypeError(f"{what} must be a list of distributions, got {value!r}")
        if not value or any(d.event_shape or d._kind is complex for d in value):
            raise ValueError(f"{what} must be one or more laws of a real number, got {value!r}")
        return list(value)

    def _laws(self) -> list[Distribution]:
        return self._arguments["marginals"]

    _wrapped = _laws

    @property
    def _size(self) -> int:
        return len(self._laws())

    @cached_property
    def _kind(self) -> type:
        return float

    def _inner_axes(self, name: str) -> int:
        return 2 * (name == MATRIX)

    def _labels_of(self, name: str, value: object) -> Labels:
        """Batch axes come before the one axis of an event."""
        labels, own = super()._labels_of(name, value), self._inner_axes(name)
        return shifted(tuple(label for label in labels if label.axis < -own), own - 1)

    def _prepare(self) -> None:
        size, shape = self._size, np.shape(self._arguments[MATRIX])
        if shape[-2:] != (size, size):
            raise ValueError(
                f"{self._owner}: {MATRIX} must end in {(size, size)} for {size} marginals, got "
                f"shape {shape}"
            )
        self._batch_shape, self._event_shape = shape[:-2], (size,)
        others = {f"marginals.{i}": d.batch_shape for i, d in enumerate(self._laws())}
        others |= {name: np.shape(self._arguments[name]) for name in self._NUMBERS[:-1]}
        for name, own in others.items():
            self._batch_shape = broadcast(self._batch_shape, own, f"{self._owner}: {name}")

    def _check(self) -> None:
        if not self._validated or np.all(good := self._has_correlations):
            return
        matrix = self._number(MATRIX)
        errors, symmetric = abs(diagonal(matrix) - 1.0), symmetric_entries(matrix).all((-2, -1))
        eigenvalues = np.linalg.eigvalsh(symmetrized(np.where(np.isfinite(matrix), matrix, 0.0)))
        self._require(
            f"{MATRIX} must be symmetric and positive definite, with 1 on its diagonal",
            good,
            symmetric=symmetric,
            least_eigenvalue=eigenvalues[..., 0],
            error_of_diagonal=errors.max(-1),
        )

    @property
    def _has_correlations(self) -> Array:
        return constraints.corr_matrix.check(self._arguments[MATRIX])

    @property
    def _is_valid(self) -> Array:
        return self._has_correlations

    @cached_property
    def _validity(self) -> Array:
        """1 or NaN for each element of the batch, with an axis for the coordinates."""
        good = self._array(self._validated or self._is_valid, np.dtype(bool))
        return np.where(good, 1.0, np.nan)[..., None]

    @cached_property
    def _known(self) -> Array:
        """`_validity`, with NaN too where a marginal is invalid."""
        unchecked = (d for d in self._members if isinstance(d, Wrapper) or not d._validated)
        return self._validity + sum(0.0 * self._array(d.cdf(0.0))[..., None] for d in unchecked)

    def _support_set(self) -> constraints.Constraint:
        return constraints.independent(constraints.stack([d.support for d in self._members], -1), 1)

    def _expanded(self, shape: Shape) -> dict[str, Any]:
        return {"marginals": [d.expand(shape) for d in self._members]}

    def _require_univariate(self, quantity: str) -> None:
        if quantity != "cdf":
            super()._require_univariate(quantity)

    @property
    def has_rsample(self) -> bool:  # type: ignore[override]
        return not any(map(has_masses, self._members))

    def _require_pullback(self) -> None:
        self._require_rsample()

    def _require_density(self, quantity: str) -> None:
        if not self.has_rsample:
            self._lacks(quantity, "a marginal has point masses, so there is no joint density")

    # The correlations

    @cached_property
    def _off_diagonal(self) -> Array:
        return self._array(~np.eye(self._size, dtype=bool), np.dtype(bool))

    @cached_property
    def _factor(self) -> Array:
        """The diagonal is taken as exactly 1, so its gradient is 0."""
        matrix = np.where(self._off_diagonal, self._number(MATRIX), 1.0)
        return symmetric_cholesky(matrix * self._validity[..., None])

    @cached_property
    def _whitener(self) -> Array:
        return lower_inverse(self._factor)

    @cached_property
    def _log_scale(self) -> Array:
        """Half the log determinant."""
        return np.log(diagonal(self._factor)).sum(-1)

    @cached_property
    def _grad_log_scale(self) -> Array:
        return 0.5 * gram(transposed(self._whitener))

    def _pull(self, white: Array) -> Array:
        """R⁻¹z, from z in the coordinates where it is uncorrelated."""
        return times(transposed(self._whitener).copy(order="C"), white)

    def _by_correlations(self, pull: Array, weight: Array | float) -> Array:
        """½·weight·pull·pullᵀ - ½·R⁻¹."""
        outer = (0.5 * weight * pull)[..., :, None] * pull[..., None, :]
        return np.where(self._off_diagonal, symmetrized(outer) - self._grad_log_scale, 0.0)

    # What a subclass writes

    @property
    def _latent_options(self) -> dict[str, Any]:
        return {"dtype": F64, "device": self.device, "validate_args": False}

    @property
    def _zeros(self) -> Array:
        return spread_to(self._array(0.0), self._batch_shape + self._event_shape)

    @cached_property
    def _latent(self) -> Distribution:
        """The law of z, which is given `_factor` as its `scale_tril`."""
        raise NotImplementedError

    @cached_property
    def _standard(self) -> Distribution:
        """That of each of its coordinates, with a last batch axis for them."""
        raise NotImplementedError

    def _score(self, log_tail: Array) -> Array:
        """That of an upper tail."""
        raise NotImplementedError

    def _log_density(self, score: Array) -> Array:
        raise NotImplementedError

    def _partials(self, score: Array, sign: Array) -> tuple[Array, Gradient]:
        """Those of `_log_density` in each log tail, and in the copula's own parameters.

        `sign` is 1 for an upper tail, and -1 for a lower one.
        """
        raise NotImplementedError

    def _orthant(self, score: Array) -> Array:
        raise NotImplementedError

    # Densities and the cdf

    def _each(self, function: Callable[..., T], *values: Array) -> list[T]:
        """A function of each marginal, and of its coordinate of some arrays."""
        return [function(d, *(v[..., i] for v in values)) for i, d in enumerate(self._members)]

    def _stacked(self, columns: Sequence[Array], shape: Shape) -> Array:
        return np.stack([spread_to(self._array(column), shape) for column in columns], -1)

    def _scores_at(self, x: Array) -> tuple[Array, Array]:
        """The scores, and whether each is that of an upper tail."""
        tails = zip(*self._each(log_tails, x), strict=True)
        below, above = (self._stacked(side, x.shape[:-1]) for side in tails)
        upper = above < below
        size = self._score(np.minimum(below, above) * self._validity)
        return np.where(upper, size, -size), upper

    def _joint(self, x: Array, score: Array) -> Array:
        """The density is taken to be 0 on the edge of the support, where it has no limit."""
        self._require_density("log_prob")
        apart = sum(self._each(lambda d, own: d.log_prob(own), x))
        is_edge = np.isinf(score).any(-1) & ~np.isnan(score).any(-1)
        return np.where(is_edge, -np.inf, apart + self._log_density(score))

    def _log_prob(self, x: Array) -> Array:
        x = cast(x, F64)
        return self._joint(x, self._scores_at(x)[0])

    def _tail(self, x: Array, upper: bool, logged: bool) -> Array:
        """Only the cdf comes here."""
        return self._orthant(self._scores_at(cast(x, F64))[0])

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        x = cast(x, F64)
        score, upper = self._scores_at(x)
        log_prob = self._joint(x, score)
        counts = self._counted(log_prob, weights)
        by_tails, own = self._partials(score, np.where(upper, 1.0, -1.0))

        def of_marginal(d: Distribution, x: Array, upper: Array, by_tail: Array) -> Gradient:
            through_tail = scaled(tail_scores(d, x, upper), weighted(counts, by_tail))
            return {k: g + through_tail[k] for k, g in scores(d, x, counts, False).items()}

        each = self._each(of_marginal, x, upper, by_tails)
        by_value = self._stacked([gradient.pop("value") for gradient in each], x.shape[:-1])
        return log_prob, numbered("marginals", each) | scaled(own, counts) | {"value": by_value}

    # Summaries

    def _of_marginals(self, name: str) -> Array:
        summaries = [getattr(d, name) for d in self._members]
        return self._stacked(summaries, self._batch_shape) * self._known

    def _mean(self) -> Array:
        return self._of_marginals("mean")

    def _variance(self) -> Array:
        return self._of_marginals("variance")

    def _stddev(self) -> Array:
        return self._of_marginals("stddev")

    def _entropy(self) -> Array:
        """The marginals' entropies, less their mutual information, which is that of z."""
        self._require_density("entropy")
        latent = self._latent.entropy() - self._size * self._standard.entropy()[..., 0]
        return self._array(latent + sum(self._array(d.entropy()) for d in self._members))

    def _grad_entropy(self) -> Gradient:
        self._require_density("grad_entropy")
        batch, own = self._batch_shape, self._latent.grad_entropy()
        each = [d.expand(batch).grad_entropy() for d in self._members]
        shared = {
            name: self._array(own[name] - self._size * self._standard.grad_entropy()[name][..., 0])
            for name in self._NUMBERS[:-1]
        }
        by_matrix = np.where(self._off_diagonal, self._grad_log_scale, 0.0)
        by_matrix = spread_to(by_matrix, batch + 2 * self._event_shape)
        partials = numbered("marginals", each) | shared | {MATRIX: by_matrix}
        return scaled(partials, spread_to(self._known[..., 0], batch))

    # Draws

    @property
    def _sources(self) -> list[Distribution]:
        return [self._latent]

    def _from_latent(self, z: Array, dtype: np.dtype) -> Array:
        limits = np.finfo(dtype)
        least, step = float(limits.smallest_subnormal), float(limits.eps)

        def coordinate(d: Distribution, level: Array, upper: Array) -> Array:
            x = self._array(quantile(d, level, upper))
            if has_masses(d):
                return x
            # A draw must not round onto an end of the support, where the density is 0.
            ends = (self._array(end) for end in bounds_of(d.support))
            low, high = (np.clip(end, -float(limits.max), float(limits.max)) for end in ends)
            rooms = [np.maximum(step * abs(end), least) for end in (low, high)]
            return clipped(x, self._array(low + rooms[0]), self._array(high - rooms[1]))

        levels = self._standard.cdf(-abs(z)) * self._known
        return self._stacked(self._each(coordinate, levels, z > 0), z.shape[:-1])

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        return self._from_latent(inner_draw(self._latent, shape, rng, F64), dtype)

    def _sample_vjp(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> tuple[Array, Pullback]:
        """Each coordinate moves so that its log tail stays equal to that of z."""
        z, pull_latent = self._latent.rsample_vjp(shape, rng=rng)
        x, upper = self._from_latent(z, dtype), z > 0

        def pullback(upstream: Array) -> Gradient:
            each = self._each(tail_scores, x, upper)
            slopes = self._stacked([gradient.pop("value") for gradient in each], x.shape[:-1])
            by_tails = weighted(upstream, 1.0 / slopes) * self._known
            latent = scaled(tail_scores(self._standard, z, upper), by_tails)
            pulled = pull_latent(latent["value"])
            shared = {
                name: self._array(pulled[name] + sum_to(latent[name].sum(-1), pulled[name].shape))
                for name in self._NUMBERS[:-1]
            }
            by_matrix = through_cholesky(self._factor, pulled["scale_tril"], self._whitener)
            each = [scaled(gradient, -by_tails[..., i]) for i, gradient in enumerate(each)]
            by_matrix = np.where(self._off_diagonal, by_matrix, 0.0)
            return numbered("marginals", each) | shared | {MATRIX: by_matrix}

        return x.copy(), pullback
