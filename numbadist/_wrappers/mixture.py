"""A finite mixture whose components are one batch."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import spread_to
from numbadist._core.arrays import broadcast
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import I64
from numbadist._core.labels import Labels, shifted
from numbadist._core.nested import prefixed
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device
from numbadist._families.discrete.categorical import Categorical
from numbadist._registry import built_in, is_built_in
from numbadist._rng.keys import RngLike, key_of
from numbadist._wrappers.gradients import Break
from numbadist._wrappers.inner import (
    atoms_of,
    is_atom,
    points_near,
    quantile,
    scaled,
    scores,
    tail_scores,
)
from numbadist._wrappers.mixing import Mixing, OfOne
from numbadist._wrappers.over_values import cuts_of, listed_points
from numbadist._wrappers.partial_draw import PartialDraw, chosen_draws, inner_draw
from numbadist._wrappers.row_range import pooled_in_parts
from numbadist._wrappers.rows import components_of
from numbadist._wrappers.stream_draws import Stream
from numbadist._wrappers.traced_family import TracedFamily

_FEW, _LARGEST_POOL = 4, 2**20


@built_in
class MixtureSameFamily(Mixing):
    r"""A finite mixture of distributions of one family.

    If component k has the probability $w_k$ and the parameters $\theta_k$, the density is

    $$f(x) = \sum_k w_k\,f(x \mid \theta_k).$$

    Parameters
    ----------
    mixture_distribution : Categorical
        The distribution that chooses among the K components. A component with a weight of 0, or a
        logit of -inf, is never drawn and adds nothing to the density.
    component_distribution : Distribution
        A batch of distributions, whose last batch axis runs over the K components. They may be
        multivariate.

    Notes
    -----
    The mean and variance follow in closed form from the components'. A univariate mixture also
    has the tail functions, quantiles by Newton's method, and an entropy that is computed
    numerically. The mode is available for integers.

    The keys of a gradient are "mixture_distribution.logits", "component_distribution.loc" and so
    on. There is no `rsample`. The gradient of a draw with respect to the weights would come from
    the draws that fall between the modes. It would be biased if the support had a gap, and any
    practical sample would miss it if the modes were far apart.

    Examples
    --------
    >>> import numbadist as nd
    >>> float(nd.MixtureSameFamily(nd.Categorical([1, 3]), nd.Normal([0.0, 4.0])).mean)
    3.0
    """

    _LAWS = ("component_distribution", "mixture_distribution")
    _COMMUTES_WITH_TRANSFORMS = True
    _OF_COMPONENTS, _PREPARES_ONLY_SHAPES = ("component_distribution",), True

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
        chooser, batch = self._arguments["mixture_distribution"], self._inner.batch_shape
        what = f"{self._owner}: mixture_distribution"
        if not issubclass(getattr(chooser, "family", type(chooser)), Categorical):
            raise TypeError(f"{what} must be a Categorical, got {type(chooser).__name__}")
        if batch[-1:] != (self._count,):
            raise ValueError(
                f"{what} has {self._count} categories, but the components' batch_shape is {batch}"
            )
        self._batch_shape = broadcast(batch[:-1], chooser.batch_shape, what)
        self._event_shape = self._inner.event_shape

    def _check(self) -> None:
        if isinstance(self._arguments["mixture_distribution"], TracedFamily):
            self._check_weights()

    def _labels_of(self, name: str, value: object) -> Labels:
        labels, axis = super()._labels_of(name, value), self._axis
        if name == "mixture_distribution":
            return shifted(labels, axis + 1)
        batch = tuple(label for label in labels if label.axis < axis)
        return shifted(batch, 1) + tuple(label for label in labels if label.axis > axis)

    @cached_property
    def _weights(self) -> tuple[str, Array]:
        ((name, given),) = self._arguments["mixture_distribution"].params.items()
        return f"mixture_distribution.{name}", given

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

    def _each(self, function: OfOne, *values: Array) -> list[Array]:
        if self._column is not None:
            found = function(self._column, *(x.ravel() for x in values))
            return [result.reshape(self._count, *values[0].shape) for result in found]
        found = function(self._inner, *(np.expand_dims(x, self._axis) for x in values))
        return [np.moveaxis(result, -1, 0).copy(order="C") for result in found]

    @cached_property
    def _component_count(self) -> int:
        return self._count * components_of(self._inner)

    def _cuts(self, zeros: Array) -> Array:
        each = cuts_of(self._inner, spread_to(zeros[..., None], (*zeros.shape, self._count)))
        return np.moveaxis(each, -1, 0).reshape(-1, *zeros.shape)

    def _listed_points(self, zeros: Array) -> Array:
        each = listed_points(self._inner, spread_to(zeros[..., None], (*zeros.shape, self._count)))
        return np.moveaxis(each, -1, 0).reshape(-1, *zeros.shape)

    def _points_near(self, x: Array) -> list[Array]:
        each = points_near(self._inner, x[..., None])
        return [points[..., k] for points in each for k in range(self._count)]

    def _summaries(self, name: str) -> Array:
        return getattr(self._inner, name)

    def _masses(self, x: Array) -> Array | None:
        if not self._atoms:
            return None
        masses = is_atom(self._inner, np.expand_dims(x, self._axis))
        masses = spread_to(
            masses, np.broadcast_shapes(masses.shape, (self._count, *self._event_shape))
        )
        return np.moveaxis(masses.sum(tuple(range(self._axis + 1, 0))), -1, 0)

    def _quantiles_apart(self, levels: Array, upper: Array) -> Array:
        return np.moveaxis(quantile(self._inner, levels, upper[..., None]), -1, 0)

    # Draws

    def _for_each_element(self, d: Distribution, flags: Array) -> Array:
        return flags if d is self._arguments["mixture_distribution"] else flags.any(-1)  # type: ignore[return-value]

    @property
    def _draws_by_label(self) -> bool:
        """Whether each draw's parameters can be picked out, and handed to the family's kernel."""
        d = self._inner
        plain = isinstance(d, Univariate) and is_built_in(type(d)) and not d._form.has_rows
        return plain and self._count > _FEW

    @property
    def _pools_by_rank(self) -> bool:
        return self._count > _FEW and not self._draws_by_label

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
        if self._draws_by_label and labels.size:
            return chosen_draws(source, labels, rng, dtype).reshape(full)
        if self._pools_by_rank and labels.size:
            return self._pooled(labels.ravel(), cells, rng, dtype).reshape(full)
        labels += self._array(np.arange(len(labels)) * cells, I64)[:, None]
        return self._from_pool(labels, len(labels), rng, dtype).reshape(full)

    def _from_pool(self, places: Array, rows: int, rng: RngLike, dtype: np.dtype) -> Array:
        pool = inner_draw(self._source, (rows,), rng, dtype)
        count = rows * math.prod(self._source.batch_shape)
        return pool.reshape(count, *self._event_shape).take(places, axis=0)

    def _pooled(self, labels: Array, cells: int, rng: RngLike, dtype: np.dtype) -> Array:
        """Uneven weights leave most of a pool unused, so a large one is drawn a part at a time."""
        rows, ranks = self._ranks(labels, cells)
        if isinstance(rng, PartialDraw):
            return rng.pooled(self._source, labels, ranks, dtype)
        if rows * cells * math.prod(self._event_shape) > _LARGEST_POOL and self._backend is CPU:
            found = pooled_in_parts(self._source, labels, ranks, key_of(rng), dtype)
            if found is not None:
                return found
        return self._from_pool(labels + ranks * cells, rows, rng, dtype)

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

    def _from_stream(self, stream: Stream) -> Array:
        d = self._inner
        if self._batch_shape or not isinstance(d, TracedFamily):
            return self._chosen(stream.uniform(), spread_to(stream.draw(d), d.batch_shape))
        u = stream.uniform()
        params = {k: self._chosen(u, spread_to(p, d.batch_shape)) for k, p in d.params.items()}
        return stream.draw(TracedFamily(d.family, d._form, params, None))

    # Gradients

    def _breaks(self, least: float) -> list[Break]:
        batch = self._inner.batch_shape
        columns = ([spread_to(x, batch) for x in points] for points in super()._breaks(least))
        return [Break(*(x[..., k] for x in points)) for points in columns for k in range(batch[-1])]

    def _component_scores(self, x: Array, shares: Array, summed: bool) -> Gradient:
        if summed and self._column is not None:
            totals = scores(self._column, x.ravel(), shares.reshape(self._count, x.size), True)
            return self._with_one_value({k: g[:, 0] if g.ndim else g for k, g in totals.items()})
        values, shares = np.expand_dims(x, self._axis), np.moveaxis(shares, 0, -1)
        return self._with_one_value(scores(self._inner, values, shares, summed))

    def _component_tail_scores(self, x: Array, upper: Array, shares: Array) -> Gradient:
        each = tail_scores(self._inner, x[..., None], upper[..., None])
        return self._with_one_value(scaled(each, np.moveaxis(shares, 0, -1)))

    def _with_one_value(self, gradient: Gradient) -> Gradient:
        """The components share their value, so its derivative is the sum of theirs."""
        if "value" in gradient:
            gradient["value"] = gradient["value"].sum(self._axis)
        return prefixed("component_distribution", gradient)
