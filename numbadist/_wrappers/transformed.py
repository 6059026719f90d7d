"""The law of a transform of a draw."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, sum_rightmost, weighted
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import F64, I64
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast
from numbadist._engine.devices import Device
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.expectation import expectation
from numbadist._wrappers.folding import Folding
from numbadist._wrappers.gradients import Break
from numbadist._wrappers.independent import Independent
from numbadist._wrappers.inner import (
    Side,
    at_atoms,
    atoms_of,
    is_atom,
    jumps_of,
    quantile,
    scores,
    tail_scores,
)
from numbadist._wrappers.mean_gradient import grad_mean, mean_partials
from numbadist._wrappers.over_values import listed_points
from numbadist._wrappers.partial_draw import inner_draw
from numbadist._wrappers.quadrature import Function
from numbadist._wrappers.stream_draws import Stream
from numbadist._wrappers.univariate import UnivariateWrapper
from numbadist.transforms import AffineTransform, ComposeTransform, ReshapeTransform, Transform

_ROUNDING = 1e-13  # of a log-Jacobian


@built_in
class TransformedDistribution(Folding):
    r"""The distribution of a function of a random variable.

    If $Y = g(X)$ for an invertible $g$, then the density of $Y$ is

    $$f_Y(y) = \frac{f_X(x)}{\lvert \det g'(x) \rvert}, \qquad x = g^{-1}(y).$$

    Arithmetic on a distribution, such as `2 * d + 1` or `np.exp(d)`, builds one of these.

    Parameters
    ----------
    base_distribution : Distribution
        The distribution of X.
    transforms : Transform or list of Transform
        The function g, as one transform or as several that are applied in order.

    Notes
    -----
    The support is the image of the base's support. No Jacobian is applied to a discrete base or
    to a point mass. A monotone function of a univariate distribution has all the tail functions
    and quantiles.

    The mean, variance, entropy and mode have closed forms under affine transforms. Under other
    elementwise transforms of independent entries, the first three are computed numerically, and
    the mode is available if the base is discrete.

    The keys of a gradient are "base_distribution.loc", "transforms.0.scale" and so on. If the base
    has `rsample_vjp`, so does this, and the gradient reaches the transforms' parameters too.

    **Arithmetic.** Each operation appends one transform, except that `a / d` appends two. `d / a`
    multiplies by `1 / a`, so a distribution with point masses can only be divided by a power of 2.

    **Functions that are not one-to-one.** For a continuous distribution on the real line, or
    `Independent` ones, `abs` and whole powers add up the densities of both branches. For any other
    distribution that takes negative values they give draws, but no density or tails. If more than
    1e-12 of a univariate distribution's probability lies outside a transform's domain, as for the
    square root or the log of a `Normal`, the constructor raises a `ValueError`.

    **Underflow.** The log of a `Gamma`, `Chi2`, `InverseGamma` or `Beta`, and the logit of a
    `Beta`, are computed entirely in log space, provided that the log or logit is the first
    transform. Their draws, densities, tails and gradients are then accurate at any concentration,
    also inside `Independent` and `MixtureSameFamily`. Any other base is evaluated at $g^{-1}(y)$,
    and if that underflows where the result would not, the result is NaN.

    Examples
    --------
    >>> import numbadist as nd
    >>> squashed = nd.TransformedDistribution(nd.Normal(), nd.TanhTransform())
    >>> squashed.log_prob([0.0, 1.0, 1.5]).round(2)
    array([  -0.92, -140.  ,    -inf])
    """

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        arguments = {"base_distribution": base_distribution, "transforms": transforms}
        self._wrap(arguments, dtype, device, rng, validate_args)

    base_distribution = parameter("base_distribution")

    def _around(self, d: Distribution, parts: list[Transform]) -> TransformedDistribution:
        return TransformedDistribution(
            d, parts, dtype=F64, device=self.device, validate_args=self._validated
        )

    # Draws

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        x = inner_draw(self._source, shape, rng, self._source_dtype(shape, dtype))
        return self._chain(self._resolved(cast(x, dtype)))

    def _from_stream(self, stream: Stream) -> Array:
        return self._forward(self._resolved(stream.draw(self._inner)))

    def _source_dtype(self, shape: Shape, dtype: np.dtype) -> np.dtype:
        """It also checks, before anything is drawn, that the transforms take such a draw."""
        source = self._source
        self._chain.forward_shape(shape + source.batch_shape + source.event_shape)
        return I64 if source._kind is int else dtype

    def _require_pullback(self) -> None:
        super()._require_pullback()
        if (obstacle := self._chain._obstacle()) is not None:
            self._lacks(
                "rsample_vjp",
                f"{obstacle._name} needs a _vjp, or a sign and a log_abs_det_jacobian",
            )

    def _sample_vjp(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> tuple[Array, Pullback]:
        x, inner = self._source.rsample_vjp(shape, rng=rng, dtype=self._source_dtype(shape, dtype))

        def pullback(upstream: Array) -> Gradient:
            by_x, own = self._pull(self._stations(self._array(x)), self._array(upstream), None)
            return prefixed("base_distribution", inner(by_x)) | own

        return self._chain(self._resolved(cast(x, dtype, copy=True))), pullback

    def _pull_atoms(self, y: Array, upstream: Array) -> Gradient:
        values = self._traced(y)
        by_x, own = self._pull(values, upstream, None)
        return super()._pull_atoms(values[0], by_x) | own

    # Summaries

    @property
    def _is_affine(self) -> bool:
        return all(isinstance(part, AffineTransform | ReshapeTransform) for part in self._parts)

    def _base_summary(self, name: str) -> Array:
        return self._array(getattr(self._source, name))

    @cached_property
    def _marginals(self) -> TransformedDistribution:
        """The entries of an event as a batch, if they are independent. Otherwise itself."""
        base = self._inner
        while isinstance(base, Independent):
            base = base._inner
        parts = [
            AffineTransform(p.loc, p.scale) if isinstance(p, AffineTransform) else p
            for p in self._uncached
        ]
        if not self._event_shape or base.event_shape or any(p.domain.event_dim for p in parts):
            return self
        return TransformedDistribution(base, parts, dtype=F64)

    def _expect(self, function: Function, noise: Function) -> Array:
        return self._base_expect(
            lambda x: function(self._forward(x)), lambda x: noise(self._forward(x))
        )

    def _base_expect(self, function: Function, noise: Function) -> Array:
        if isinstance(self._inner, TransformedDistribution):
            return self._source._expect(function, noise)  # type: ignore[attr-defined]
        return expectation(self._inner, function, self._zeros, noise)

    def _cuts(self, zeros: Array) -> Array:
        return self._forward(super()._cuts(zeros))

    def _listed_points(self, zeros: Array) -> Array:
        return self._forward(listed_points(self._inner, zeros))

    def _jumps_of_density(self, zeros: Array) -> list[Array]:
        return list(map(self._forward, jumps_of(self._inner, zeros)))

    def _landmark(self, level: float, upper: bool = False) -> Array:
        """The image of the base's serves as well, and needs no monotone transforms."""
        if self._event_shape:
            return self._zeros
        return self._forward(quantile(self._inner, self._zeros + level, upper))

    def _mean(self) -> Array:
        if branched := self._past_a_pole:
            return branched._mean()
        if self._is_affine:
            return self._forward(self._base_summary("mean"))
        return UnivariateWrapper._mean(self._marginals)

    def _spread(self) -> tuple[Array, Array]:
        if branched := self._past_a_pole:
            return branched._spread()
        if not self._is_affine:
            return UnivariateWrapper._spread(self._marginals)
        stddev = self._base_summary("stddev")
        for part in self._uncached:
            if isinstance(part, AffineTransform):
                stddev = stddev * abs(self._array(part.scale))
            else:
                stddev = part(stddev)
        return stddev, np.ones_like(stddev)

    def _mode(self) -> Array:
        self._by_branches("mode")
        if not (self._is_affine or self._is_discrete):
            self._lacks("mode", "a transform that is not affine moves the peak")
        return self._forward(self._base_summary("mode"))

    def _log_jacobian(self, x: Array) -> Array:
        return ComposeTransform(self._uncached).log_abs_det_jacobian(x, self._forward(x))

    def _stretch(self, x: Array) -> Array:
        """What the transforms add to the entropy at x. A point mass is not stretched."""
        return np.where(at_atoms(self._inner, x), 0, self._log_jacobian(x))

    def _mean_stretch(self) -> Array:
        return self._base_expect(self._stretch, lambda _: self._zeros + _ROUNDING)

    def _entropy(self) -> Array:
        if branched := self._by_branches("entropy"):
            return branched._entropy()
        inner = sum_rightmost(self._array(self._source.entropy()), self._axes)
        if self._is_discrete:
            return inner
        if self._is_affine and not self._atoms:
            source = self._source
            gained = self._log_jacobian(
                self._array(np.zeros(source.batch_shape + source.event_shape))
            )
        else:
            gained = self._marginals._numerical("entropy", TransformedDistribution._mean_stretch)
        return inner + sum_rightmost(gained, gained.ndim - len(self._batch_shape))

    # Gradients

    def _gradient(self, y: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        if branched := self._by_branches("density"):
            log_prob, gradient = branched._gradient(y, weights, summed)
            return log_prob, self._renamed(gradient)
        values, base = self._traced(y), self._inner
        x, log_prob = values[0], self._density(y, values)
        counts = self._counted(log_prob, weights)
        chained = not self._is_discrete and (not summed or self._chain._has_parameters)
        inner = scores(base, x, aligned(counts, counts.ndim + self._axes), summed)
        gradient = prefixed("base_distribution", inner)
        if not chained:
            return log_prob, gradient
        if summed:
            upstream = weighted(aligned(counts, x.ndim), base.grad_log_prob(x)["value"])
        else:
            upstream = gradient.pop("value")
        if atoms_of(base):
            counts = np.where(is_atom(base, x), 0, aligned(counts, x.ndim))
        return log_prob, gradient | self._pull_inverse(values, upstream, -counts)

    def _grad_log_tail(self, y: Array, upper: Side) -> Gradient:
        if branched := self._by_branches("tails"):
            return self._renamed(branched._grad_log_tail(y, upper))
        values, x = self._tail_point(y)
        inner = tail_scores(self._inner, x, self._rises == upper)
        gradient = prefixed("base_distribution", inner)
        if self._is_discrete:
            return gradient
        return gradient | self._pull_inverse(values, gradient["value"], None)

    def _breaks(self, least: float) -> list[Break]:
        if self._branched:
            return self._branched._breaks(least)
        found = []
        for points in super()._breaks(least):
            before, place, after = map(self._forward, points)
            found.append(
                Break.at(
                    place, 2 * np.fmax(np.fmax(abs(before - place), abs(after - place)), least)
                )
            )
        return found

    def _grad_entropy(self) -> Gradient:
        if branched := self._by_branches("entropy"):
            return self._renamed(branched._grad_entropy())
        source = self._source
        gradient = prefixed("base_distribution", source.grad_entropy())
        if self._is_discrete:
            return gradient
        if self._is_affine and not self._atoms:
            values = self._stations(self._array(np.zeros(source.batch_shape + source.event_shape)))
            return gradient | self._pull(values, np.zeros_like(values[-1]), self._zeros + 1)[1]
        self._marginals._require_numerical("grad_entropy")
        found = self._by_rows("grad_entropy", TransformedDistribution._grad_mean_stretch)
        # The marginals' base lies under any Independent, so its keys are shorter than these.
        by_base = [found.pop(name) for name in list(found)[: len(gradient)]]
        pairs = zip(gradient.items(), by_base, strict=True)
        return {name: g + gained for (name, g), gained in pairs} | found

    def _grad_mean_stretch(self) -> Gradient:
        """In the base's parameters, and then in the transforms'."""
        each = self._marginals
        base, zeros = each._inner, each._zeros

        def across(breaks: Break) -> Array:
            denser = base.log_prob(breaks.after) > base.log_prob(breaks.before)
            return each._log_jacobian(np.where(denser, breaks.after, breaks.before))

        def terms(x: Array) -> tuple[Array, Gradient]:
            own = self._pull(self._stations(x), np.zeros_like(x), np.ones_like(x))[1]
            return np.where(at_atoms(base, x), 0.0, 1.0), own

        own = mean_partials(base, zeros, terms, _ROUNDING) if self._chain._has_parameters else {}
        by_base = grad_mean(base, zeros, each._stretch, across, _ROUNDING)
        return prefixed("base_distribution", by_base) | own
