"""A finite mixture of laws of any families."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import spread_to, sum_rightmost, weighted
from numbadist._core.arrays import broadcast
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution, Floats
from numbadist._core.domains import F64, I64, dtype_of
from numbadist._core.labels import Labels, shifted
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast
from numbadist._engine.devices import Device
from numbadist._families.discrete.categorical import Categorical
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.expectation import expectation
from numbadist._wrappers.gradients import Break, breaks_of
from numbadist._wrappers.inner import (
    at_atoms,
    atoms_of,
    bounds_of,
    has_masses,
    numbered,
    quantile,
    scaled,
    scores,
    tail_scores,
)
from numbadist._wrappers.mixing import Mixing, OfOne
from numbadist._wrappers.over_values import cuts_of, listed_points, point_masses
from numbadist._wrappers.partial_draw import inner_draw
from numbadist._wrappers.rows import components_of
from numbadist._wrappers.stream_draws import Stream
from numbadist._wrappers.summaries import Summarised


class _Union(constraints._Set):
    def __init__(self, parts: list[constraints.Constraint], zero: Array) -> None:
        self.parts, self.event_dim = parts, parts[0].event_dim
        self.is_discrete = all(part.is_discrete for part in parts)
        lows, highs = zip(*map(bounds_of, parts), strict=True)
        self.lower_bound = functools.reduce(np.minimum, lows, zero + np.inf)
        self.upper_bound = functools.reduce(np.maximum, highs, zero - np.inf)

    def _holds(self, x: Array) -> Array:
        return functools.reduce(operator.or_, (part.check(x) for part in self.parts))

    def __repr__(self) -> str:
        return " or ".join(map(repr, self.parts))


@built_in
class Mixture(Mixing):
    r"""A finite mixture of distributions, which may belong to different families.

    With normalised weights $w_k$ and component densities $f_k$, the density is

    $$f(x) = \sum_k w_k\,f_k(x).$$

    Parameters
    ----------
    components : list of Distribution
        The distributions to mix. Their batch shapes must broadcast together, and their event
        shapes must be equal.
    weights : array, optional
        The weight of each component, along the last axis. The weights need not sum to 1. They are
        equal by default.
    logits : array, optional
        The logarithms of the weights, which you may give instead of `weights`.

    Notes
    -----
    Each draw samples every component and keeps one, so `MixtureSameFamily` is faster for many
    components of one family.

    The mean and variance follow in closed form from the components'. The entropy of a univariate
    mixture is computed numerically, and the mode is available for integers.

    The keys of a gradient are "components.0.loc" and so on, and "weights" or "logits". They refer
    to the weights as you gave them, before they were normalised. There is no `rsample`, for the
    reason given under `MixtureSameFamily`.

    You may mix a discrete distribution with a continuous one. At a point mass, `log_prob` is then
    the log of that mass, and the densities add nothing to it. Such a mixture cannot be plotted or
    wrapped again, and it has an entropy but no `grad_entropy`.

    Examples
    --------
    >>> import numbadist as nd
    >>> float(nd.Mixture([nd.Normal(5.0), nd.Exponential(1.0)], [1, 3]).mean.round(6))
    2.0
    """

    _LAWS, _NUMBERS = ("components",), ("weights", "logits")
    _OF_COMPONENTS, _PREPARES_ONLY_SHAPES = ("weights", "logits"), True

    def __init__(
        self,
        components: Sequence[Distribution],
        weights: ArrayLike | None = None,
        *,
        logits: ArrayLike | None = None,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        arguments = {"components": components, "weights": weights, "logits": logits}
        if weights is None and logits is None and isinstance(components, list | tuple):
            arguments["weights"] = np.ones(len(components), int)  # which sets no precision
        self._wrap(arguments, dtype, device, rng, validate_args)

    @property
    def components(self) -> list[Distribution]:
        """The distributions that are mixed, in the order given."""
        return list(self._arguments["components"])

    @property
    def weights(self) -> Floats:
        """The probability of each component. These sum to 1, while `params` has them as given."""
        with self._backend.selected():
            return np.exp(self.logits)

    @property
    def logits(self) -> Floats:
        """The log of each component's probability."""
        self._require_values("normalised weights")
        with np.errstate(all="ignore"), self._backend.selected():
            return cast(self._log_weights, self._precision or F64, copy=True)

    @property
    def base_dist(self) -> Distribution:
        """Not available: a mixture of several distributions has `components` instead."""
        raise AttributeError("a Mixture has components, and no one base_dist")

    def _argument(self, name: str, value: Any) -> Any:
        if name != "components":
            return super()._argument(name, value)
        if not (
            isinstance(value, list | tuple) and all(isinstance(d, Distribution) for d in value)
        ):
            raise TypeError(f"Mixture: components must be a list of distributions, got {value!r}")
        if not value:
            raise ValueError("Mixture: there must be at least one component")
        return list(value)

    def _laws(self) -> list[Distribution]:
        return self._arguments["components"]

    _wrapped = _laws

    @property
    def _weights(self) -> tuple[str, Array]:
        name = "weights" if self._arguments["logits"] is None else "logits"
        return name, self._arguments[name]

    def _labels_of(self, name: str, value: object) -> Labels:
        labels = super()._labels_of(name, value)
        if name == "components":
            return labels
        return shifted(tuple(label for label in labels if label.axis < -1), self._axis + 2)

    def _prepare(self) -> None:
        if (self._arguments["weights"] is None) == (self._arguments["logits"] is None):
            raise ValueError("Mixture: give either weights or logits, but not both")
        (name, given), first = self._weights, self._inner
        if (shape := np.shape(given))[-1:] != (count := len(self._members),):
            raise ValueError(f"Mixture: {name} must end in an axis of {count}, got shape {shape}")
        self._batch_shape, self._event_shape = shape[:-1], first.event_shape
        for i, d in enumerate(self._members):
            if d.event_shape != first.event_shape or (d._kind is complex) != (
                first._kind is complex
            ):
                raise ValueError(
                    f"Mixture: components must have values of one shape, all real or all complex, "
                    f"got {first} and {d}"
                )
            self._batch_shape = broadcast(
                self._batch_shape, d.batch_shape, f"Mixture: components.{i}"
            )

    _check = Mixing._check_weights

    @cached_property
    def _kind(self) -> type:
        kinds = {d._kind for d in self._laws()}
        return kinds.pop() if len(kinds) == 1 else float

    def _default_dtype(self) -> np.dtype:
        if self._kind is int:
            return np.result_type(*(d.dtype for d in self._members))
        return dtype_of(self._kind, self._precision or F64)

    def _support_set(self) -> constraints.Constraint:
        parts = [d.support for d in self._members]
        with self._backend.selected():
            return (
                parts[0]
                if all(part is parts[0] for part in parts)
                else _Union(parts, self._array(0.0))
            )

    @cached_property
    def _is_searched(self) -> bool:
        return any(d.support.is_discrete for d in self._members)

    @cached_property
    def _atoms(self) -> list[Array]:
        if self._is_searched and not self.support.is_discrete:
            self._lacks("list of its point masses", "it mixes a discrete law with a density")
        live = self._per_event(self._log_weights > -np.inf)
        return [
            np.where(np.moveaxis(live, self._axis, 0)[k], place, np.nan)
            for k, d in enumerate(self._members)
            for place in atoms_of(d)
        ]

    def replace(self, **params: Any) -> Mixture:
        """Return a copy with some parameters changed.

        Parameters
        ----------
        **params
            The new values, by key, as for `Distribution.replace`. You may give `logits` to a
            mixture that was built with `weights`, or the reverse.

        Returns
        -------
        Mixture
            The new mixture. This one is unchanged.
        """
        unused = dict.fromkeys(self._NUMBERS) if params.keys() & set(self._NUMBERS) else {}
        return super().replace(**unused | params)

    def _expanded(self, shape: Shape) -> dict[str, Any]:
        return {"components": [d.expand(shape) for d in self._members]}

    def _each(self, function: OfOne, *values: Array) -> list[Array]:
        found = [function(d, *values) for d in self._members]
        return [np.stack(column) for column in zip(*found, strict=True)]

    def _listed_points(self, zeros: Array) -> Array:
        return np.concatenate([listed_points(d, zeros) for d in self._members])

    def _summaries(self, name: str) -> Array:
        shape = self._batch_shape + self._event_shape
        kind = complex if self._kind is complex and name == "mean" else float
        found = [self._array(getattr(d, name), dtype_of(kind, F64)) for d in self._members]
        return np.stack([spread_to(summary, shape) for summary in found], self._axis)

    def _masses(self, x: Array) -> Array | None:
        if self.support.is_discrete or not any(map(has_masses, self._members)):
            return None
        entries = [np.where(at_atoms(d, x), 1.0, 0.0) for d in self._members]
        return np.stack([sum_rightmost(on_mass, len(self._event_shape)) for on_mass in entries])

    def _quantiles_apart(self, levels: Array, upper: Array) -> Array:
        return np.stack([quantile(d, levels[..., k], upper) for k, d in enumerate(self._members)])

    def _breaks(self, least: float) -> list[Break]:
        return [found for d in self._members for found in breaks_of(d, self._array(0.0), least)]

    # Summaries

    @cached_property
    def _component_count(self) -> int:
        return sum(map(components_of, self._members))

    def _cuts(self, zeros: Array) -> Array:
        return np.concatenate([cuts_of(d, zeros) for d in self._members])

    def _entropy_of_rows(self) -> Array:
        """Where no one sum or integral covers every component, each discrete one has its own."""
        if self._kind is int or not self._is_searched:
            return super()._entropy_of_rows()
        total, noise, dense = self._zeros, self._zeros + self._log_prob_rounding(), []
        for k, d in enumerate(self._sources):
            if not d.support.is_discrete:
                dense.append(k)
                continue
            terms = (lambda x: -self._log_prob(x)), (lambda _: noise)
            if isinstance(d, Summarised):
                mean = d._expect(*terms)
            else:
                mean = expectation(d, terms[0], self._zeros, terms[1])
            total = total + weighted(np.exp(self._log_weights[..., k]), mean)
        return total + self._entropy_from(dense) if dense else total

    def _entropy_from(self, chosen: list[int]) -> Array:
        """What the components with densities add. The others matter only at their point masses."""
        logs = np.stack([self._log_weights[..., k] for k in chosen], -1)
        share = np.exp(logs).sum(-1)
        logs = np.where(share[..., None] > 0, logs, 0.0)
        laws = [self._sources[k] for k in chosen]
        rest = Mixture(laws, logits=logs, dtype=F64, device=self.device, validate_args=False)
        places, masses = point_masses(rest, self._zeros)
        shared = weighted(masses, np.log(share * masses) - self._log_prob(places)).sum(0)
        return weighted(share, rest._entropy() - np.log(share) + shared)

    # Draws

    @cached_property
    def _sources(self) -> list[Distribution]:
        return self._expanded(self._batch_shape)["components"]

    @cached_property
    def _chooser(self) -> Categorical:
        logs = np.where(self._log_weights <= 0, self._log_weights, 0.0)  # an invalid draw is NaN
        return Categorical(logits=logs).expand(self._batch_shape)

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        labels = self._per_event(inner_draw(self._chooser, shape, rng, I64))
        result = self._array(0, dtype)
        for k, d in enumerate(self._sources):
            x = inner_draw(d, shape, rng, dtype if d._kind is self._kind else I64)
            result = np.where(labels == k, cast(x, dtype), result)
        return result

    def _from_stream(self, stream: Stream) -> Array:
        return self._chosen(
            stream.uniform(), np.stack([stream.draw(d) + self._zeros for d in self._members], -1)
        )

    # Gradients

    def _ordered(self, by_weights: Gradient, by_components: Gradient) -> Gradient:
        return by_components | by_weights

    def _joined(self, gradients: list[Gradient]) -> Gradient:
        """The components share their value, so its derivative is the sum of theirs."""
        slopes = [g.pop("value") for g in gradients if "value" in g]
        found = numbered("components", gradients)
        return found | ({"value": functools.reduce(operator.add, slopes)} if slopes else {})

    def _component_scores(self, x: Array, shares: Array, summed: bool) -> Gradient:
        return self._joined(
            [scores(d, x, shares[k, ...], summed) for k, d in enumerate(self._members)]
        )

    def _component_tail_scores(self, x: Array, upper: Array, shares: Array) -> Gradient:
        return self._joined(
            [scaled(tail_scores(d, x, upper), shares[k, ...]) for k, d in enumerate(self._members)]
        )
