"""A univariate law with extra zeros."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, weighted
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, widened
from numbadist._engine.devices import Device
from numbadist._families.discrete.bernoulli import Bernoulli
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.gradients import Break
from numbadist._wrappers.inner import (
    at_atoms,
    atoms_of,
    both_quantiles,
    bounds_of,
    log_prob_within,
    log_tails,
    quantile_at,
    scaled,
    scores,
    tail,
    tail_scores,
)
from numbadist._wrappers.over_values import listed_points
from numbadist._wrappers.partial_draw import inner_draw
from numbadist._wrappers.stream_draws import Stream
from numbadist._wrappers.univariate import Tails, UnivariateWrapper


class _WithZero(constraints._Set):
    def __init__(self, base: constraints.Constraint) -> None:
        self.base_constraint, self.is_discrete = base, base.is_discrete
        low, high = bounds_of(base)
        self.lower_bound, self.upper_bound = np.minimum(low, 0), np.maximum(high, 0)

    def _holds(self, x: Array) -> Array:
        return self.base_constraint.check(x) | constraints.interval(0, 0).check(x)

    def __repr__(self) -> str:
        return f"{self.base_constraint!r} or 0"


@built_in
class ZeroInflated(UnivariateWrapper):
    r"""A univariate distribution with extra probability at zero.

    A draw is 0 with probability $g$, and is otherwise a draw X from `d`. So the mass at zero is
    $g + (1 - g)\,P(X = 0)$, and elsewhere the mass or density is $(1 - g)\,f_d(x)$.

    Parameters
    ----------
    d : Distribution
        The univariate distribution to inflate. For a hurdle model, give `Truncated(d, low=1)`.
    gate : float or array
        The probability $g$ of an extra zero, from 0 to 1.

    Notes
    -----
    If `d` is continuous, `log_prob` is a log mass at 0 and a log density everywhere else.

    The mean, variance and entropy follow in closed form from those of `d`. The mode is available
    for integers. The keys of a gradient are "gate", and those of `d` with the prefix "d.". There is
    no `rsample`.

    Examples
    --------
    >>> import numbadist as nd
    >>> float(nd.ZeroInflated(nd.Poisson(4.0), 0.25).mean)
    3.0
    """

    _LAWS, _NUMBERS = ("d",), ("gate",)
    has_rsample = False
    _PREPARES_ONLY_SHAPES = True

    def __init__(
        self,
        d: Distribution,
        gate: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        if gate is None:
            raise TypeError("ZeroInflated: gate must be numeric, got None")
        self._wrap({"d": d, "gate": gate}, dtype, device, rng, validate_args)

    d, gate = parameter("d"), parameter("gate")

    def _prepare(self) -> None:
        self._set_shape()

    def _check(self) -> None:
        gate = self._number("gate")
        self._require("gate must be in [0, 1]", (gate >= 0) & (gate <= 1), gate=gate)

    @cached_property
    def _gate(self) -> Array:
        gate = self._number("gate")
        return np.where((gate >= 0) & (gate <= 1), gate, 0.5) if self._invalid else gate

    def _support_set(self) -> constraints.Constraint:
        inner = self._inner.support
        with self._backend.selected():
            return inner if inner.check(self._zeros).all() else _WithZero(inner)

    @cached_property
    def _atoms(self) -> list[Array]:
        if self._inner.support.is_discrete:
            return []
        return [*atoms_of(self._inner), np.where(self._gate > 0, 0.0, np.nan)]

    @cached_property
    def _log_zeros(self) -> tuple[Array, Array]:
        """The log of the mass at 0: of the inner law, and of this one."""
        inner = np.where(
            at_atoms(self._inner, self._zeros), self._inner.log_prob(self._zeros), -np.inf
        )
        rest = (1 - self._gate) * -np.expm1(inner)
        summed = np.logaddexp(np.log(self._gate), np.log1p(-self._gate) + inner)
        return inner, np.where(rest < 0.5, np.log1p(-rest), summed)

    def _is_zero(self, x: Array) -> Array:
        """Where `log_prob` is the mass at 0. With no such mass, it is the inner density."""
        return widened(x) == np.where(self._log_zeros[1] != -np.inf, 0.0, np.nan)

    def _log_prob(self, x: Array) -> Array:
        # A gate of 1 shuts out even an infinite density.
        inner = log_prob_within(self._inner, x, np.where(self._gate == 1, np.inf, -np.inf), np.inf)
        passed = np.log1p(-self._gate).astype(inner.dtype) + inner
        return np.where(self._is_zero(x), cast(self._log_zeros[1], inner.dtype), passed)

    def _log_tails(self, x: Array) -> tuple[Array, Array]:
        x = self._array(x)
        return self._inflated(x, *log_tails(self._inner, x))

    def _inflated(self, x: Array, below: Array, above: Array) -> tuple[Array, Array]:
        shut, passed = np.log(self._gate), np.log1p(-self._gate)
        return (
            np.logaddexp(passed + below, np.where(x >= 0, shut, -np.inf)),
            np.logaddexp(passed + above, np.where(x < 0, shut, -np.inf)),
        )

    def _estimate(self, below: Array, above: Array) -> tuple[Array, Array | bool]:
        gate, passed = self._gate, 1 - self._gate
        negative = below <= passed * tail(self._inner, self._before(self._zeros), False, False)
        positive = np.where(
            below < above,
            below > gate + passed * tail(self._inner, self._zeros, False, False),
            above < passed * tail(self._inner, self._zeros, True, False),
        )
        lower = np.where(negative, below, below - gate) / passed
        upper = np.where(negative, above - gate, above) / passed
        x = quantile_at(self._inner, np.maximum(lower, 0), np.maximum(upper, 0))
        return np.where(negative, np.minimum(x, 0), np.where(positive, np.maximum(x, 0), 0)), False

    def _ends(self) -> tuple[Array, Array]:
        low, high = both_quantiles(self._inner, self._zeros)
        low, high = (np.where(self._gate < 1, end, 0) for end in (low, high))
        zero = np.where(self._gate > 0, 0, np.nan)
        return np.fmin(low, zero), np.fmax(high, zero)

    @cached_property
    def _coin(self) -> Bernoulli:
        return Bernoulli(self._gate + self._zeros, dtype=bool, device=self.device)

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        coin, x = self._coin, inner_draw(self._source, shape, rng, dtype)
        return np.where(inner_draw(coin, shape, rng, coin.dtype), dtype.type(0), x)

    def _from_stream(self, stream: Stream) -> Array:
        x = stream.draw(self._inner)
        return np.where(stream.uniform() < self._gate, 0.0, x)

    def _listed_points(self, zeros: Array) -> Array:
        return np.concatenate([zeros[None], listed_points(self._inner, zeros)])

    def _mean(self) -> Array:
        return weighted(1 - self._gate, self._array(self._inner.mean))

    def _spread(self) -> tuple[Array, Array]:
        between = weighted(np.sqrt(self._gate), self._array(self._inner.mean))
        return np.where(self._gate < 1, np.hypot(self._inner.stddev, between), 0), 1 - self._gate

    def _entropy(self) -> Array:
        inner, own = self._log_zeros
        elsewhere = self._inner.entropy() + weighted(np.exp(inner), inner)
        rescaled = elsewhere + np.expm1(inner) * np.log1p(-self._gate)
        return weighted(1 - self._gate, rescaled) - weighted(np.exp(own), own)

    def _mode(self) -> Array:
        if self._kind is not int:
            self._lacks("mode", "a mass and a density cannot be compared")
        return self._likeliest(self._zeros, self._inner.mode).astype(np.int64)

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        log_prob, zero, (inner, own) = self._log_prob(x), self._is_zero(x), self._log_zeros
        counts = self._counted(log_prob, weights)
        share = np.where(zero, np.exp(np.log1p(-self._gate) + inner - own), 1).astype(counts.dtype)
        gradient = prefixed("d", scores(self._inner, x, counts * share, summed))
        by_gate = np.where(zero, -np.expm1(inner) * np.exp(-own), -1 / (1 - self._gate))
        return log_prob, gradient | {"gate": weighted(counts, by_gate)}

    def _grad_smaller_tail(self, x: Array) -> Tails:
        x = self._array(x)
        inner_below, inner_above = log_tails(self._inner, x)
        below, above = self._inflated(x, inner_below, inner_above)
        upper, own = above < below, np.minimum(below, above)
        same = np.where(upper, inner_above, inner_below)
        other = np.where(upper, inner_below, inner_above)
        share = np.exp(np.log1p(-self._gate) + same - own)
        by_gate = np.where(upper == (x < 0), np.exp(other - own), -1 / (1 - self._gate))
        inner = prefixed("d", scaled(tail_scores(self._inner, x, upper), share))
        return Tails(below, above, inner | {"gate": by_gate})

    def _breaks(self, least: float) -> list[Break]:
        return [Break.at(self._zeros, least), *super()._breaks(least)]

    def _grad_entropy(self) -> Gradient:
        (inner, own), passed = self._log_zeros, 1 - self._gate + self._zeros
        log_passed, mass = np.log1p(-self._gate), np.exp(inner)
        worth = weighted(mass, log_passed + inner - own)
        at_zero = scaled(self._inner.grad_log_prob(self._zeros), worth)
        gradient = {
            name: weighted(aligned(passed, at_zero[name].ndim), g + at_zero[name])
            for name, g in self._inner.grad_entropy().items()
        }
        elsewhere = self._inner.entropy() + weighted(mass, inner)
        by_gate = weighted(-np.expm1(inner), log_passed - own) - elsewhere
        return prefixed("d", gradient) | {"gate": by_gate}
