"""Finite mixtures."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, elementwise, spread_to, sum_to, weighted
from numbadist._core.arrays import broadcast
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import F64, I64
from numbadist._core.labels import Labels, shifted
from numbadist._core.nested import prefixed
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, widened
from numbadist._engine.devices import Device
from numbadist._families.discrete.categorical import Categorical
from numbadist._math.elementary import HUGE, exp, log
from numbadist._math.primitives import where
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import atoms_of, is_atom
from numbadist._wrappers.gradients import Break, scaled, scores, tail_scores
from numbadist._wrappers.inversion import quantile_at
from numbadist._wrappers.partial_draw import PartialDraw, inner_draw
from numbadist._wrappers.univariate import Tails, UnivariateWrapper

_FEW = 4


@elementwise
def _ratio(log_part: float, log_whole: float) -> tuple[float]:
    """An infinite whole is taken as 1, so that equal infinities make no NaN."""
    return (exp(log_part - where(abs(log_whole) <= HUGE, log_whole, 0.0)),)


@elementwise
def _log_of_product(factor: float, logarithm: float) -> tuple[float]:
    return (log(factor) + logarithm,)


def _log_sum_exp(terms: Array) -> Array:
    """Along the first axis, which is the one that NumPy reduces quickly."""
    peak = terms.max(0)
    return _log_of_product(_ratio(terms, peak).sum(0), peak)


@built_in
class MixtureSameFamily(UnivariateWrapper):
    """A draw from one of K components, chosen by the Categorical `mixture_distribution`.

    The components lie along the last batch axis of `component_distribution`, and may be
    multivariate. The density is Σₖ wₖ·fₖ(x), summed in logs. A component with a weight of 0, or a
    logit of -inf, is never drawn and adds nothing. Mean and variance are closed forms. A univariate
    mixture has all six tails, with quantiles by Newton's method, and its entropy by quadrature.

    >>> from numbadist import Categorical, Normal
    >>> float(MixtureSameFamily(Categorical([1, 3]), Normal([0.0, 4.0])).mean)
    3.0
    """

    _LAWS = ("component_distribution", "mixture_distribution")
    # A pathwise gradient in the weights would rest on rare draws between the modes.
    has_rsample = False

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        arguments = {
            "mixture_distribution": mixture_distribution,
            "component_distribution": component_distribution,
        }
        self._wrap(arguments, dtype, device, rng, validate_args)

    mixture_distribution = parameter("mixture_distribution")
    component_distribution = parameter("component_distribution")

    def _prepare(self) -> None:
        chooser, batch = self.mixture_distribution, self._inner.batch_shape
        what = f"{self._owner}: mixture_distribution"
        if not isinstance(chooser, Categorical):
            raise TypeError(f"{what} must be a Categorical, got {type(chooser).__name__}")
        if batch[-1:] != (self._count,):
            raise ValueError(
                f"{what} has {self._count} categories, but the components' batch_shape is {batch}"
            )
        self._batch_shape = broadcast(batch[:-1], chooser.batch_shape, what)
        self._event_shape = self._inner.event_shape

    def _inner_axes(self, name: str) -> int:
        return int(name == "component_distribution")

    def _labels_of(self, name: str, value: object) -> Labels:
        labels, axis = super()._labels_of(name, value), self._axis
        if name == "mixture_distribution":
            return shifted(labels, axis + 1)
        batch = tuple(label for label in labels if label.axis < axis)
        return shifted(batch, 1) + tuple(label for label in labels if label.axis > axis)

    @property
    def _count(self) -> int:
        return self._arguments["mixture_distribution"]._categories

    @cached_property
    def _log_weights(self) -> Array:
        chooser = self.mixture_distribution
        return (chooser if chooser._precision is F64 else chooser.astype(F64)).logits

    def _support_set(self) -> constraints.Constraint:
        inner = shared = self._inner.support
        while isinstance(shared, constraints.independent):
            shared = shared.base_constraint
        differs = any(
            isinstance(v, constraints.Constraint) or np.ndim(v) for v in vars(shared).values()
        )
        return constraints.MixtureSameFamilyConstraint(inner) if differs else inner

    @cached_property
    def _atoms(self) -> list[Array]:
        live = self._per_event(self._log_weights > -np.inf)
        places = [np.where(live, place, np.nan) for place in atoms_of(self._inner)]
        return [one for place in places for one in np.moveaxis(place, self._axis, 0)]

    @property
    def _axis(self) -> int:
        """That of the components, in an array of their values."""
        return -1 - len(self._event_shape)

    def _per_event(self, array: Array) -> Array:
        return aligned(array, array.ndim + len(self._event_shape))

    def _expanded(self, shape: Shape) -> dict[str, Distribution]:
        return {
            "mixture_distribution": self.mixture_distribution.expand(shape),
            "component_distribution": self._inner.expand((*shape, self._count)),
        }

    # Densities and tails

    @cached_property
    def _column(self) -> Distribution | None:
        """The components with batch shape (K, 1), if their parameters can simply be reshaped.

        Kernels then run along the values, which is several times faster than along a short K.
        """
        inner = self._inner
        plain = isinstance(inner, Univariate) and not (inner._form.has_rows or inner._overridden)
        if self._batch_shape or not plain:
            return None
        return inner.replace(**{k: p[:, None] for k, p in inner.params.items() if np.ndim(p)})

    def _each(self, method: str, x: Array) -> Array:
        """A method of every component, along a new first axis."""
        if self._column is not None:
            return getattr(self._column, method)(x.ravel()).reshape(self._count, *x.shape)
        values = getattr(self._inner, method)(np.expand_dims(x, self._axis))
        return np.moveaxis(values, -1, 0).copy(order="C")

    def _weights_first(self, model: Array) -> Array:
        """The log weights, to match what `_each` gave."""
        logs = cast(self._log_weights, model.dtype)
        return np.moveaxis(logs.reshape((1,) * (model.ndim - logs.ndim) + logs.shape), -1, 0)

    def _joint(self, logs: Array) -> Array:
        weights = self._weights_first(logs)
        if (weights == -np.inf).any():
            logs = np.where((weights == -np.inf) & (logs == np.inf), 0, logs)
        return logs + weights

    def _log_probs(self, x: Array) -> Array:
        logs = self._each("log_prob", x)
        if not self._atoms:
            return logs
        # A point mass outweighs any density, so only the components with the most masses count.
        masses = is_atom(self._inner, np.expand_dims(x, self._axis))
        masses = np.moveaxis(masses.sum(tuple(range(self._axis + 1, 0))), -1, 0)
        most = np.where(self._joint(logs) > -np.inf, masses, 0).max(0)
        return np.where(masses < most, -np.inf, logs)

    def _log_prob(self, x: Array) -> Array:
        return _log_sum_exp(self._joint(self._log_probs(x)))

    def _log_tails(self, x: Array) -> tuple[Array, Array]:
        below, above = (self._each(method, self._array(x)) for method in ("log_cdf", "log_sf"))
        return _log_sum_exp(self._joint(below)), _log_sum_exp(self._joint(above))

    def _extremes(self, lows: Array, highs: Array) -> tuple[Array, Array]:
        live = self._log_weights != -np.inf
        return np.where(live, lows, np.inf).min(-1), np.where(live, highs, -np.inf).max(-1)

    def _bracket(self, below: Array, above: Array) -> tuple[Array, Array]:
        """The quantile lies among the components' own."""
        each = quantile_at(self._inner, below[..., None], above[..., None])
        return self._extremes(each, each)

    def _estimate(self, below: Array, above: Array) -> tuple[Array, Array | bool]:
        """Far out, one component makes a tail, so start where the first would make it alone."""
        level, upper = np.minimum(below, above)[..., None], (above < below)[..., None]
        share = np.minimum(level * np.exp(-self._log_weights), 1 - 2.0**-20)
        alone = quantile_at(self._inner, np.where(upper, 1, share), np.where(upper, share, 1))
        low, high = self._extremes(alone, alone)
        return np.where(upper[..., 0], high, low), True

    def _ends(self) -> tuple[Array, Array]:
        zeros = self._zeros[..., None]
        return self._extremes(self._inner.icdf(zeros), self._inner.isf(zeros))

    # Draws

    def _for_each_element(self, d: Distribution, flags: Array) -> Array:
        return flags if d is self.mixture_distribution else flags.any(-1)  # type: ignore[return-value]

    @property
    def _pools_by_rank(self) -> bool:
        return self._count > _FEW

    @property
    def _draws_in_order(self) -> bool:
        return not self._pools_by_rank and super()._draws_in_order

    def _labels(self, shape: Shape, rng: RngLike) -> Array:
        """For each row and batch element, the flat index of a component in the whole batch."""
        chooser, batch = self.mixture_distribution.expand(self._batch_shape), self._batch_shape
        labels = inner_draw(chooser, shape, rng, I64).reshape(math.prod(shape), math.prod(batch))
        labels += self._array(np.arange(math.prod(batch)) * self._count, I64)
        return labels

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        source, cells = self._source, math.prod(self._batch_shape) * self._count
        if self._kind is int and 0 not in shape:
            source.sample(rng=0, dtype=dtype)  # raises now, if the real draw would
        labels, full = self._labels(shape, rng), shape + self._batch_shape + self._event_shape
        if not (self._pools_by_rank and labels.size):
            rows = len(labels)
            labels += self._array(np.arange(rows) * cells, I64)[:, None]
        else:
            rows, ranks = self._ranks(labels.ravel(), cells)
            if isinstance(rng, PartialDraw):
                return rng.pooled(source, labels.ravel(), ranks, dtype).reshape(full)
            labels = labels.ravel() + ranks * cells
        pool = inner_draw(source, (rows,), rng, dtype)
        return pool.reshape(rows * cells, *self._event_shape).take(labels, axis=0).reshape(full)

    def _ranks(self, labels: Array, cells: int) -> tuple[int, Array]:
        """The most that any label occurs, and how many like it come before each.

        Every component is then drawn that often, rather than once for each draw of the mixture.
        """
        order = np.argsort(labels.astype(np.uint16) if cells <= 2**16 else labels, kind="stable")
        counts = np.bincount(labels, minlength=cells)
        ranks = np.empty_like(labels)
        starts = (np.cumsum(counts) - counts)[labels[order]]
        ranks[order] = self._array(np.arange(labels.size), I64) - starts
        return int(counts.max()), ranks

    # Summaries

    def _weighted_mean(self, values: Array) -> Array:
        return weighted(self._per_event(np.exp(self._log_weights)), values).sum(self._axis)

    def _mean(self) -> Array:
        return self._weighted_mean(self._inner.mean)

    def _spread(self) -> tuple[Array, Array]:
        mean, inner = np.expand_dims(self._mean(), self._axis), self._inner
        each = np.where(np.isinf(mean), np.inf, np.hypot(inner.stddev, abs(inner.mean - mean)))
        counted = np.isfinite(each) & self._per_event(self._log_weights > -np.inf)
        unit = np.maximum(np.where(counted, each, 0).max(self._axis), np.finfo(F64).tiny)
        return unit, self._weighted_mean((each / np.expand_dims(unit, self._axis)) ** 2)

    # Gradients

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        logs = self._log_probs(x)
        log_prob = _log_sum_exp(joint := self._joint(logs))
        counts = self._counted(log_prob, weights)
        shares = weighted(counts, _ratio(joint, log_prob))
        inner = prefixed("component_distribution", self._scores(x, shares, summed))
        return log_prob, self._by_weights(logs, log_prob, shares, counts, summed) | inner

    def _by_weights(
        self, logs: Array, log_total: Array, shares: Array, counts: Array, summed: bool
    ) -> Gradient:
        """The gradient of Σ counts·`log_total`, which mixes `logs`, in the weights as given."""
        ((name, given),) = self.mixture_distribution.params.items()

        def gathered(terms: Array) -> Array:
            terms = np.moveaxis(terms, 0, -1)
            return sum_to(terms, (*self._batch_shape, self._count)) if summed else terms

        by_logits = gathered(shares - counts * np.exp(self._weights_first(logs)))
        # These sum to 0. That gives the heaviest its digits, which a weight near 1 would cancel.
        heaviest = self._array(np.arange(self._count)) == self._log_weights.argmax(-1)[..., None]
        balance = -np.where(heaviest, 0, by_logits).sum(-1, keepdims=True)
        if name == "logits":
            return {"mixture_distribution.logits": np.where(heaviest, balance, by_logits)}
        # A weight of 0 has a derivative all the same.
        whole = (given := widened(given)).sum(-1, keepdims=True, dtype=F64)
        by_probs = gathered(weighted(counts, np.expm1(logs - log_total))) / whole
        return {"mixture_distribution.probs": np.where(heaviest, balance / given, by_probs)}

    def _grad_smaller_tail(self, x: Array) -> Tails:
        x = self._array(x)
        sides = [self._each(method, x) for method in ("log_cdf", "log_sf")]
        below, above = (_log_sum_exp(self._joint(logs)) for logs in sides)
        upper, own = above < below, np.minimum(below, above)
        logs = np.where(upper, sides[1], sides[0])
        shares = _ratio(self._joint(logs), own)
        each = tail_scores(self._inner, x[..., None], upper[..., None])
        inner = self._with_one_value(scaled(each, np.moveaxis(shares, 0, -1)))
        by_weights = self._by_weights(logs, own, shares, np.ones_like(own), False)
        return Tails(below, above, by_weights | prefixed("component_distribution", inner))

    def _breaks(self, least: float) -> list[Break]:
        batch = self._inner.batch_shape
        columns = ([spread_to(x, batch) for x in points] for points in super()._breaks(least))
        return [Break(*(x[..., k] for x in points)) for points in columns for k in range(batch[-1])]

    def _scores(self, x: Array, shares: Array, summed: bool) -> Gradient:
        if summed and self._column is not None:
            totals = scores(self._column, x.ravel(), shares.reshape(self._count, x.size), True)
            return {name: total[:, 0] if total.ndim else total for name, total in totals.items()}
        values, shares = np.expand_dims(x, self._axis), np.moveaxis(shares, 0, -1)
        return self._with_one_value(scores(self._inner, values, shares, summed))

    def _with_one_value(self, gradient: Gradient) -> Gradient:
        """The components share their value, so its derivative is the sum of theirs."""
        if "value" in gradient:
            gradient["value"] = gradient["value"].sum(self._axis)
        return gradient
