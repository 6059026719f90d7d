"""Each member of a bridged law, with its derivatives, on our own arrays.

Nothing here knows of torch or JAX. A call takes the parameters of each law, and then any value.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numbadist._bridges.layout import Layout, Operand, covering
from numbadist._bridges.slopes import formula_partials
from numbadist._bridges.supports import end_of, end_partials
from numbadist._core.arraymath import aligned, beside, sum_to, weighted, working_on
from numbadist._core.calls import Gradient
from numbadist._core.domains import F64
from numbadist._core.parametric import Parametric
from numbadist._defined.family import Family
from numbadist._engine.backend import Array, Shape
from numbadist._families.continuous.histogram import Histogram
from numbadist._kl import grad_kl_divergence, kl_divergence
from numbadist._math.elementary import EPSILON
from numbadist._registry import is_ours
from numbadist._wrappers.inner import is_atom, scaled
from numbadist._wrappers.mean_gradient import grad_mean, mean_partials

SECOND_DERIVATIVE = (
    "numbadist has first derivatives only, and its gradients cannot be differentiated"
)


def _as_operand(law: Parametric, x: ArrayLike) -> Array:
    """In double precision, on the law's device."""
    return beside(law._backend.empty((), F64), x)


def _either(condition: Array, first: Gradient, second: Gradient) -> Gradient:
    return {
        name: np.where(aligned(condition, np.ndim(second[name])), partial, second[name])
        for name, partial in first.items()
    }


def _density_partials(law: Parametric, x: ArrayLike) -> Gradient:
    partials = law.grad_log_prob(x)
    if law._kind is int and law.has_rsample:  # a straight-through draw is a constant to its mass
        partials["value"] = np.zeros_like(next(iter(partials.values())))
    return partials


def _tail_partials(law: Parametric, x: ArrayLike, tail: str) -> Gradient:
    return scaled(getattr(law, f"grad_log_{tail}")(x), getattr(law, tail)(x))


def _velocities(law: Parametric, z: Array) -> Gradient:
    """The tail at a quantile z keeps its level, so ∂z/∂θ = -(∂ log tail/∂θ)/(∂ log tail/∂z)."""
    smaller = _either(law.cdf(z) <= 0.5, law.grad_log_cdf(z), law.grad_log_sf(z))
    rate = smaller.pop("value")
    partials = {name: -partial / aligned(rate, partial.ndim) for name, partial in smaller.items()}
    for upper, end in (False, law.icdf), (True, law.isf):  # there the ratio is 0/0
        if (at_end := z == end(np.float64(0))).any():
            partials = _either(at_end, end_partials(law, upper), partials)
    return partials


def _quantile_partials(law: Parametric, level: ArrayLike = 0.5, upper: bool = False) -> Gradient:
    law, level = law._moved(law._backend, F64), _as_operand(law, level)
    z = _as_operand(law, law.isf(level) if upper else law.icdf(level))
    if law._kind is int:  # a step function
        return scaled(law.grad_log_prob(z) | {"value": z}, np.where(z == z, 0.0, z))
    by_level = np.where(is_atom(law, z), 0.0, np.exp(-law.log_prob(z)))
    return _velocities(law, z) | {"value": -by_level if upper else by_level}


def _moment_partials(law: Parametric, name: str) -> Gradient:
    """Of the mean or the variance. They are NaN where it is not finite."""
    law = law._moved(law._backend, F64)
    finite = np.isfinite(_as_operand(law, getattr(law, name)))
    known = np.where(finite, 1.0, np.nan)
    if isinstance(law, Family) and name in (given := law._law.definition.given):
        with contextlib.suppress(NotImplementedError):  # it may be that of a built-in law
            return scaled(formula_partials(law, given[name]), known)
    return scaled(_integrated_partials(law, 1 if name == "mean" else 2, finite), known)


def _integrated_partials(law: Parametric, order: int, finite: Array) -> Gradient:
    """Of E[(X - mean)^order] with the mean held, as the mean of a score or of a velocity.

    The first misses a jump in the density that it is not told of, and the second a gap in the
    support. A user's family may have either, so there the two must agree.
    """
    mean, spread = np.where(finite, law.mean, 0.0), law.isf(0.01) - law.icdf(0.01)
    zeros, rounding = np.zeros_like(mean), EPSILON * abs(mean) * spread ** (order - 1)

    def power(x: Array) -> Array:
        return np.where(finite, (x - mean) ** order, 0.0)

    def by_scores() -> Gradient:
        return grad_mean(law, zeros, power, lambda jump: power(jump.place), rounding)

    def terms(x: Array) -> tuple[Array, Gradient]:
        return np.where(finite, order * (x - mean) ** (order - 1), 0.0), _velocities(law, x)

    if law._kind is int or isinstance(law, Histogram):
        return by_scores()
    partials = mean_partials(law, zeros, terms, EPSILON * abs(mean) * (order - 1))
    for name, other in {} if is_ours(type(law)) else by_scores().items():
        if (abs(other - partials[name]) > 1e-6 * (abs(other) + spread**order)).any():
            raise NotImplementedError(
                f"{law._owner}: a jump in its density keeps the gradient of a moment from being "
                "integrated: define _mean and _variance"
            )
    return partials


def _stddev_partials(law: Parametric) -> Gradient:
    return scaled(_moment_partials(law, "variance"), 0.5 / _as_operand(law, law.stddev))


def _member(name: str) -> Callable[..., Array]:
    def value(law: Parametric, *x: ArrayLike) -> Array:
        found = getattr(law, name)
        return found(*x) if callable(found) else found

    return value


def _is_ordered(layout: Layout) -> bool:
    return not layout.event_shape and layout.value.kind is not complex


def _has_quantiles(layout: Layout) -> bool:
    """Those of a law of listed points move with the points, which its tails do not show."""
    return _is_ordered(layout) and not layout.family._LISTS_POINTS


def _has_moments(layout: Layout) -> bool:
    return _has_quantiles(layout) and not layout.family._PERIODIC


class _Rule(NamedTuple):
    partials: Callable[..., Any]
    """For each element of the result, by name. There is a dict for each law, if there are two."""
    applies: Callable[[Layout], bool] = lambda layout: True


_VALUES: dict[str, Callable[..., Array]] = {
    "kl_divergence": kl_divergence,
    "lower end": functools.partial(end_of, upper=False),
    "upper end": functools.partial(end_of, upper=True),
}
_RULES = {
    "log_prob": _Rule(_density_partials),
    "log_cdf": _Rule(_member("grad_log_cdf"), _is_ordered),
    "log_sf": _Rule(_member("grad_log_sf"), _is_ordered),
    "cdf": _Rule(functools.partial(_tail_partials, tail="cdf"), _is_ordered),
    "sf": _Rule(functools.partial(_tail_partials, tail="sf"), _is_ordered),
    "icdf": _Rule(_quantile_partials, _has_quantiles),
    "isf": _Rule(functools.partial(_quantile_partials, upper=True), _has_quantiles),
    "median": _Rule(_quantile_partials, _has_quantiles),
    "entropy": _Rule(_member("grad_entropy")),
    "mean": _Rule(functools.partial(_moment_partials, name="mean"), _has_moments),
    "variance": _Rule(functools.partial(_moment_partials, name="variance"), _has_moments),
    "stddev": _Rule(_stddev_partials, _has_moments),
    "kl_divergence": _Rule(grad_kl_divergence),
    "lower end": _Rule(functools.partial(end_partials, upper=False), _has_quantiles),
    "upper end": _Rule(functools.partial(end_partials, upper=True), _has_quantiles),
}


class Quantity(NamedTuple):
    """A member of one law, or the divergence of two."""

    name: str
    layouts: tuple[Layout, ...]
    takes_value: bool = False
    device: str | None = None

    @property
    def operands(self) -> tuple[Operand, ...]:
        parameters = tuple([p for layout in self.layouts for p in layout.parameters])
        return parameters + (self.layouts[0].value,) * self.takes_value

    @property
    def is_differentiable(self) -> bool:
        return self.name in _RULES and _RULES[self.name].applies(self.layouts[0])

    def no_gradient(self, operand: Operand | None = None) -> NotImplementedError:
        what = f"{self.layouts[0].family.__name__}.{self.name} has no gradient"
        where = f" in its {operand.name}, which is discrete" if operand else ""
        return NotImplementedError(f"{what}{where}: use detach() or jax.lax.stop_gradient")

    def arguments(self, arrays: Sequence[Any]) -> list[Any]:
        """The laws, and then any value."""
        laws, start = [], 0
        for layout in self.layouts:
            laws.append(
                layout.law(arrays[start : (start := start + len(layout.parameters))], self.device)
            )
        return [*laws, *arrays[start:]]

    def value(self, arguments: Sequence[Any]) -> Array:
        return (_VALUES.get(self.name) or _member(self.name))(*arguments)

    def partials(self, arguments: Sequence[Any], wanted: Sequence[bool]) -> list[Array]:
        """In each operand that is wanted: the result's axes, and then the operand's own."""
        if not self.is_differentiable:
            raise self.no_gradient()
        with working_on(arguments[0]._backend):
            found = _RULES[self.name].partials(*arguments)
        return self.chosen([found] if len(self.layouts) == 1 else found, wanted)

    def chosen(self, gradients: Sequence[Gradient], wanted: Sequence[bool]) -> list[Array]:
        pairs = zip(self.layouts, gradients, strict=True)
        sources = [gradient for layout, gradient in pairs for _ in layout.parameters]
        chosen = []
        for operand, source, is_wanted in zip(self.operands, [*sources, gradients[0]], wanted):  # noqa: B905
            if is_wanted and operand.name not in source:
                raise self.no_gradient(operand)
            chosen += [source[operand.name]] if is_wanted else []
        return chosen

    def pull_back(
        self, arrays: Sequence[Any], upstream: Any, wanted: Sequence[bool]
    ) -> list[Array]:
        """The gradient of Σ upstream·result in each operand that is wanted, in its own shape."""
        law, *rest = arguments = self.arguments(arrays)
        # The upstream of a sum repeats one number, which then multiplies the totals instead.
        repeats = isinstance(upstream, np.ndarray) and upstream.size and not any(upstream.strides)
        factor = upstream.item(0) if repeats else 0.0
        with working_on(law._backend):
            if self.name == "log_prob" and not wanted[-1]:  # one pass, with no temporary array
                gradient = law.log_likelihood_and_grad(rest[0], None if factor else upstream)[1]
                totals = self.chosen([gradient], wanted)
            else:
                terms = self.partials(arguments, wanted)
                if not factor:
                    weights = beside(terms[0], upstream, terms[0].real.dtype)
                    terms = [weighted(aligned(weights, t.ndim), t) for t in terms]
                totals = list(map(_summed, terms, itertools.compress(arrays, wanted)))
            return totals if factor in (0, 1) else [factor * total for total in totals]


def _summed(terms: Array, operand: Any) -> Array:
    shape = np.shape(operand)
    return terms if terms.shape == shape else sum_to(terms, shape)


class Draw(NamedTuple):
    """One event for each element of `shape`, which the batch broadcasts to."""

    layout: Layout
    shape: Shape
    dtype: np.dtype
    device: str | None = None

    def value(self, arrays: Sequence[Any], seed: Any) -> Array:
        """Integers come as int64."""
        law, lead = covering(self.layout.law(arrays, self.device), self.shape)
        return law.sample(lead, rng=seed, dtype=None if law._kind is int else self.dtype)

    def with_pullback(
        self, arrays: Sequence[Any], seed: Any
    ) -> tuple[Array, Callable[[Any, Sequence[bool]], list[Array]]]:
        """From an upstream, the pullback gives the gradient in each parameter that is wanted."""
        law, lead = covering(self.layout.law(arrays, self.device), self.shape)
        z, pullback = law.rsample_vjp(lead, rng=seed, dtype=self.dtype)

        def pull_back(upstream: Any, wanted: Sequence[bool]) -> list[Array]:
            totals = Quantity("rsample", (self.layout,)).chosen([pullback(upstream)], wanted)
            with working_on(law._backend):
                return list(map(_summed, totals, itertools.compress(arrays, wanted)))

        return z, pull_back
