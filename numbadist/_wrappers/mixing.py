"""What the two kinds of finite mixture share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, elementwise, sum_to, weighted
from numbadist._core.calls import Gradient
from numbadist._core.domains import F64
from numbadist._engine.backend import Array, StandIn
from numbadist._engine.casts import cast
from numbadist._math.elementary import HUGE, exp, exp_of_negative, log
from numbadist._math.primitives import where
from numbadist._wrappers.inner import both_quantiles, log_tails, quantile_at
from numbadist._wrappers.univariate import Tails, UnivariateWrapper

OfOne = Callable[..., Sequence[Array]]
"""From a component and some arrays to some results."""


@elementwise
def _ratio(log_part: float, log_whole: float) -> tuple[float]:
    """An infinite whole is taken as 1, so that equal infinities make no NaN."""
    return (exp(log_part - where(abs(log_whole) <= HUGE, log_whole, 0.0)),)


@elementwise
def _log_of_product(factor: float, logarithm: float) -> tuple[float]:
    return (log(factor) + logarithm,)


@elementwise
def _term_of_total(log_part: float, peak: float) -> tuple[float]:
    """`_ratio` in fewer steps, for a sum of at least 1, in which an underflow is lost anyway."""
    return (exp_of_negative(log_part - where(abs(peak) <= HUGE, peak, 0.0)),)


def _peak_of(terms: Array) -> Array:
    """It may pass over a NaN, which the sum will meet. That saves a kernel four steps in five."""
    if not isinstance(terms, StandIn):
        return terms.max(0)
    return functools.reduce(
        lambda a, b: np.where(a < b, b, a), map(terms.__getitem__, range(terms.shape[0]))
    )


def _log_sum_exp(terms: Array) -> Array:
    """Along the first axis, which NumPy reduces quickly."""
    peak = _peak_of(terms)
    return _log_of_product(_term_of_total(terms, peak).sum(0), peak)


def _log_sum_and_shares(terms: Array) -> tuple[Array, Array]:
    ratios = _ratio(terms, peak := _peak_of(terms))
    total = ratios.sum(0)
    scale = np.where((total > 0) & (total < np.inf), 1 / total, 1)
    return _log_of_product(total, peak), ratios * scale


class Mixing(UnivariateWrapper):
    """Results for each component lie along a new first axis, and weights along their last."""

    # A pathwise gradient in the weights would rest on rare draws between the modes.
    has_rsample = False

    @property
    def _weights(self) -> tuple[str, Array]:
        """The key of the weights, which ends in "logits" if they are logs, and their values."""
        raise NotImplementedError

    def _each(self, function: OfOne, *values: Array) -> list[Array]:
        raise NotImplementedError

    def _summaries(self, name: str) -> Array:
        """That of each component, along the axis before the event's."""
        raise NotImplementedError

    def _masses(self, x: Array) -> Array | None:
        """How many entries of x are on a point mass of each component, if that may differ."""
        raise NotImplementedError

    def _component_scores(self, x: Array, shares: Array, summed: bool) -> Gradient:
        raise NotImplementedError

    def _component_tail_scores(self, x: Array, upper: Array, shares: Array) -> Gradient:
        raise NotImplementedError

    @property
    def _count(self) -> int:
        return self._weights[1].shape[-1]

    def _check_weights(self) -> None:
        name, given = self._weights[0], self._array(self._weights[1])
        least, top = given.min(-1), given.max(-1)
        if not name.endswith("logits"):
            self._require("weights must not be negative", least >= 0, least=least)
            self._require(
                "the largest weight must be from 1e-300 to 1e300",
                (top >= 1e-300) & (top <= 1e300),
                largest=top,
            )
        else:
            self._require("the largest logit must be finite", np.isfinite(top), largest=top)

    @property
    def _peak(self) -> Array | None:
        return None

    @cached_property
    def _heaviest(self) -> Array:
        return (
            self._array(np.arange(self._count))
            == self._array(self._weights[1]).argmax(-1)[..., None]
        )

    @cached_property
    def _log_weights(self) -> Array:
        """Normalised, by a total that keeps the digits of a weight near 1."""
        given = self._array(self._weights[1])
        top = given.max(-1, keepdims=True)
        if self._weights[0].endswith("logits"):
            logs, ratios = given - top, np.exp(given - top)
        else:
            ratios = given / top
            logs = np.where(ratios > 1e-300, np.log(ratios), np.log(given) - np.log(top))
        return logs - np.log1p(np.where(self._heaviest, 0, ratios).sum(-1, keepdims=True))

    @property
    def _axis(self) -> int:
        """That of the components, in an array of their values."""
        return -1 - len(self._event_shape)

    def _per_event(self, array: Array) -> Array:
        return aligned(array, array.ndim + len(self._event_shape))

    # Densities and tails

    def _weights_first(self, model: Array) -> Array:
        """The log weights, to match what `_each` gave."""
        logs = cast(self._log_weights, model.dtype)
        return np.moveaxis(logs.reshape((1,) * (model.ndim - logs.ndim) + logs.shape), -1, 0)

    def _joint(self, logs: Array) -> Array:
        """The log weights plus the components' logs. A weight of 0 drops even an infinite one."""
        weights = self._weights_first(logs)
        if (idle := weights == -np.inf).any():
            ceiling = cast(np.where(idle, 0.0, np.inf), logs.dtype)
            logs = np.where(ceiling < logs, ceiling, logs)
        return logs + weights

    def _log_probs(self, x: Array) -> Array:
        (logs,) = self._each(lambda d, x: [d.log_prob(x)], x)
        if (masses := self._masses(x)) is None:
            return logs
        # A point mass outweighs any density, so only the components with the most masses count.
        most = np.where(self._joint(logs) > -np.inf, masses, 0).max(0)
        return np.where(masses < most, -np.inf, logs)

    def _log_prob(self, x: Array) -> Array:
        return _log_sum_exp(self._joint(self._log_probs(x)))

    def _log_mixed(self, function: OfOne, *values: Array) -> Array:
        """The log of the weighted sum of something whose log each component gives."""
        return _log_sum_exp(self._joint(self._each(function, *values)[0]))

    def _log_tails(self, x: Array) -> tuple[Array, Array]:
        below, above = (_log_sum_exp(self._joint(t)) for t in self._each(log_tails, self._array(x)))
        return below, above

    def _extremes(self, lows: Array, highs: Array) -> tuple[Array, Array]:
        live = self._weights_first(lows) != -np.inf
        return np.where(live, lows, np.inf).min(0), np.where(live, highs, -np.inf).max(0)

    def _quantiles(self, below: Array, above: Array) -> Array:
        return self._each(lambda d, *tails: [quantile_at(d, *tails)], below, above)[0]

    def _bracket(self, below: Array, above: Array) -> tuple[Array, Array]:
        """The quantile lies among the components' own."""
        each = self._quantiles(below, above)
        return self._extremes(each, each)

    def _quantiles_apart(self, levels: Array, upper: Array) -> Array:
        """Each component's, at a level of its own along the last axis."""
        raise NotImplementedError

    def _estimate(self, below: Array, above: Array) -> tuple[Array, Array | bool]:
        """Far out, one component makes a tail, so start where the first would make it alone."""
        level, upper = np.minimum(below, above)[..., None], above < below
        share = np.minimum(level * np.exp(-self._log_weights), 1 - 2.0**-20)
        alone = self._quantiles_apart(share, upper)
        low, high = self._extremes(alone, alone)
        return np.where(upper, high, low), True

    def _ends(self) -> tuple[Array, Array]:
        return self._extremes(*self._each(both_quantiles, self._zeros))

    def _chosen(self, u: Array, options: Array) -> Array:
        """The entry along the last axis that a uniform variate picks, which has some weight."""
        weights = np.exp(self._log_weights)
        result, before = options[..., 0], weights[..., 0]
        for k in range(1, self._count):
            taken = (u >= before) & (weights[..., k] > 0)
            result, before = np.where(taken, options[..., k], result), before + weights[..., k]
        return result

    # Summaries

    def _weighted_mean(self, values: Array) -> Array:
        return weighted(self._per_event(np.exp(self._log_weights)), values).sum(self._axis)

    def _mean(self) -> Array:
        return self._weighted_mean(self._summaries("mean"))

    def _spread(self) -> tuple[Array, Array]:
        mean = np.expand_dims(self._mean(), self._axis)
        gaps = abs(self._summaries("mean") - mean)
        each = np.where(np.isinf(mean), np.inf, np.hypot(self._summaries("stddev"), gaps))
        counted = np.isfinite(each) & self._per_event(self._log_weights > -np.inf)
        unit = np.maximum(np.where(counted, each, 0).max(self._axis), np.finfo(F64).tiny)
        return unit, self._weighted_mean((each / np.expand_dims(unit, self._axis)) ** 2)

    # Gradients

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        logs = self._log_probs(x)
        log_prob, shares = _log_sum_and_shares(self._joint(logs))
        counts = self._counted(log_prob, weights)
        shares = weighted(counts, shares)
        by_weights = self._by_weights(logs, log_prob, shares, counts, summed)
        return log_prob, self._ordered(by_weights, self._component_scores(x, shares, summed))

    def _ordered(self, by_weights: Gradient, by_components: Gradient) -> Gradient:
        """As the constructor's arguments are."""
        return by_weights | by_components

    def _by_weights(
        self, logs: Array, log_total: Array, shares: Array, counts: Array, summed: bool
    ) -> Gradient:
        """The gradient of Σ counts·`log_total`, which mixes `logs`, in the weights as given."""
        (key, given), heaviest = self._weights, self._heaviest

        def gathered(terms: Array) -> Array:
            terms = np.moveaxis(terms, 0, -1)
            return sum_to(terms, (*self._batch_shape, self._count)) if summed else terms

        weights = self._weights_first(logs)
        by_logits = gathered(shares - counts * np.exp(weights))
        # These sum to 0. That gives the heaviest its digits, which a weight near 1 would cancel.
        balance = -np.where(heaviest, 0, by_logits).sum(-1, keepdims=True)
        if key.endswith("logits"):
            return {key: np.where(heaviest, balance, by_logits)}
        # A weight of 0 has a derivative all the same.
        whole = (given := self._array(given)).sum(-1, keepdims=True)
        by_probs = gathered(weighted(counts, np.expm1(logs - log_total))) * (1 / whole)
        return {key: np.where(heaviest, balance * (1 / given.max(-1, keepdims=True)), by_probs)}

    def _grad_smaller_tail(self, x: Array) -> Tails:
        sides = self._each(log_tails, x := self._array(x))
        below, above = (_log_sum_exp(self._joint(logs)) for logs in sides)
        upper = above < below
        logs = np.where(upper, sides[1], sides[0])
        own, shares = _log_sum_and_shares(self._joint(logs))
        by_weights = self._by_weights(logs, own, shares, np.ones_like(own), False)
        return Tails(
            below, above, self._ordered(by_weights, self._component_tail_scores(x, upper, shares))
        )
