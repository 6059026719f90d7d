"""Transforms of one number at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as constraints
from numbadist._core import nested
from numbadist._core.arraymath import (
    aligned,
    beside,
    elementwise,
    home,
    spread_to,
    sum_rightmost,
    weighted,
    working_on,
)
from numbadist._core.arrays import broadcast
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._core.labels import labels_of, require_aligned
from numbadist._core.prototypes import Outline, outline_of
from numbadist._engine.backend import Array, Shape, StandIn
from numbadist._engine.casts import cast, widened
from numbadist._math.elementary import (
    EPSILON,
    HUGE,
    LOG_2,
    SMALLEST,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
)
from numbadist._math.odds import chances, half_tanh, logit
from numbadist._math.primitives import copysign, where
from numbadist._registry import built_in
from numbadist.transforms._base import Transform


@elementwise
def sigmoid(x: float) -> tuple[float]:
    """Strictly between 0 and 1 for a finite x."""
    p = chances(x, True)[0]
    return (where(abs(x) <= HUGE, minimum(maximum(p, SMALLEST), 1.0 - EPSILON), p),)


@elementwise
def _sigmoid_slope(x: float) -> tuple[float]:
    p, q = chances(x, True)
    return (p * q,)


@elementwise
def _log_sigmoid_slope(x: float) -> tuple[float]:
    return (-abs(x) - 2.0 * log1p(exp(-abs(x))),)


@elementwise
def _half_tanh(x: float) -> tuple[float]:
    """In one kernel with the sigmoid, this shares its exponential."""
    return (half_tanh(x),)


@elementwise
def _logit(p: float) -> tuple[float]:
    inner = where(p == 1.0, 1.0 - EPSILON, where(p == 0.0, SMALLEST, p))
    return (logit(inner),)


@elementwise
def softplus(x: float) -> tuple[float]:
    return (maximum(x, 0.0) + log1p(exp(-abs(x))),)


@elementwise
def _inverse_softplus(y: float) -> tuple[float]:
    return (y + log(-expm1(-y)),)


@elementwise
def _atanh(y: float) -> tuple[float]:
    size = where(abs(y) == 1.0, 1.0 - EPSILON, abs(y))
    return (copysign(0.5 * log1p(2.0 * size / (1.0 - size)), y),)


@elementwise
def log_sech_squared(x: float) -> tuple[float]:
    """Near 0 it is log(1 - tanh²x), which keeps the digits of a small result."""
    less_one, near = expm1(-2.0 * abs(x)), abs(x) < 1.0
    tanh = less_one / (2.0 + less_one)
    logarithm = log1p(where(near, -tanh * tanh, 1.0 + less_one))
    return (where(near, logarithm, 2.0 * (LOG_2 - abs(x) - logarithm)),)


class _Elementwise(Transform):
    """A monotone bijection, whose gradients all follow from `_slope`."""

    bijective = _plain = True

    @property
    def _outline(self) -> Outline:
        """For a wrapper's prototype."""
        given = outline_of(list(arguments.values())) if (arguments := self._given()) else ()
        if given is None or self._axis_labels or not self._is_ours:
            return None
        return type(self), self._cache_size, self.domain.event_dim, self._plain, given


@built_in
class ExpTransform(_Elementwise):
    """The exponential, $y = e^x$, from the real line to the positive numbers.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    domain, codomain, sign = constraints.real, constraints.positive, +1

    def _call(self, x: Array) -> Array:
        return np.exp(widened(x))

    def _inverse(self, y: Array) -> Array:
        return np.log(widened(y))

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        return x.copy()

    def _slope(self, x: Array, y: Array) -> Array:
        return y

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return np.ones_like(x)


@built_in
class SigmoidTransform(_Elementwise):
    """The logistic function, $y = 1/(1 + e^{-x})$, from the real line to the unit interval.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Notes
    -----
    A finite x never gives exactly 0 or 1. The inverse treats 0 and 1 as the nearest floats inside
    the interval.
    """

    domain, codomain, sign = constraints.real, constraints.unit_interval, +1

    def _call(self, x: Array) -> Array:
        return sigmoid(x)

    def _inverse(self, y: Array) -> Array:
        return _logit(y)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        return _log_sigmoid_slope(x)

    def _slope(self, x: Array, y: Array) -> Array:
        return _sigmoid_slope(x)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return -_half_tanh(x)


@built_in
class SoftplusTransform(_Elementwise):
    r"""The softplus function, $y = \log(1 + e^x)$, from the real line to the positive numbers.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    domain, codomain, sign = constraints.real, constraints.positive, +1

    def _call(self, x: Array) -> Array:
        return softplus(x)

    def _inverse(self, y: Array) -> Array:
        return _inverse_softplus(y)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        return -softplus(-x)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return sigmoid(-x)


@built_in
class TanhTransform(_Elementwise):
    r"""The hyperbolic tangent, $y = \tanh x$, from the real line to the interval from -1 to 1.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Notes
    -----
    Large values of x round to ±1, so the inverse treats ±1 as the nearest floats inside the
    interval. The density of a transformed draw is therefore finite. With `cache_size=1`, the
    density of the latest draws is exact as well.

    Examples
    --------
    >>> float(TanhTransform().inv(1.0).round(3))
    18.715
    """

    domain, codomain, sign = constraints.real, constraints.interval(-1.0, 1.0), +1

    def _call(self, x: Array) -> Array:
        return np.tanh(widened(x))

    def _inverse(self, y: Array) -> Array:
        return _atanh(y)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        return log_sech_squared(x)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return -2 * np.tanh(x)


@built_in
class AbsTransform(Transform):
    """The absolute value, $y = |x|$.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Notes
    -----
    It is not a bijection, and `inv` gives the non-negative x. `TransformedDistribution` adds the
    densities of the two branches.
    """

    domain, codomain = constraints.real, constraints.positive

    def _call(self, x: Array) -> Array:
        return abs(widened(x))

    def _inverse(self, y: Array) -> Array:
        return y

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return upstream * np.sign(x)

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        return upstream


class _Parametrised(_Elementwise):
    """Its parameters broadcast with its argument."""

    _shape: Shape = ()
    _has_parameters = True
    _meets_rules: Array | bool = True
    """Where the parameters are symbols, which cannot raise: whether they are valid."""

    def _parameter(
        self, name: str, given: ArrayLike, rule: str, holds: Callable[[Any], Any]
    ) -> Any:
        if (type(given) is float or (type(given) is int and abs(given) < 2**53)) and holds(given):
            return given
        self._plain, what = False, f"{self._name}: {name}"
        value = nested.real_argument(given, what)

        def checked(array: Array) -> Array:  # Dask sends this, so it must not hold the transform
            with working_on(home(array)):
                good = holds(widened(array))
                if message := nested.fault(f"{what} must be {rule}", good, **{name: array}):
                    raise ValueError(message)
            return array

        if isinstance(value, StandIn):
            self._meets_rules = self._meets_rules & holds(value)
        value = value.map_blocks(checked, meta=value._meta) if is_lazy(value) else checked(value)
        self._shape = broadcast(self._shape, np.shape(value), what)
        if labels := labels_of(given, name):
            self._axis_labels += labels
            require_aligned(self._name, self._axis_labels)
        return value

    def _finite(self, name: str, given: ArrayLike) -> Any:
        return self._parameter(name, given, "finite", lambda value: abs(value) < np.inf)

    def _nonzero(self, name: str, given: ArrayLike) -> Any:
        rule = "finite and not 0"
        return self._parameter(name, given, rule, lambda v: (abs(v) < np.inf) & (v != 0))

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        own = self._checked_shape(shape, self.domain)
        return broadcast(self._shape, own, f"{self._name}: the argument")

    inverse_shape = forward_shape


def _sign(value: Any) -> Array | int:
    if not hasattr(value, "dtype"):
        return 1 if value > 0 else -1
    if is_lazy(value):
        return np.sign(value)
    with home(value).selected():
        return cast(np.sign(widened(value)), value.dtype)


def _operand(x: Array, parameter: Array | float) -> Array:
    return widened(beside(x, parameter))


@built_in
class AffineTransform(_Parametrised):
    """The affine map $y = a + b x$.

    Parameters
    ----------
    loc : array_like
        The shift $a$.
    scale : array_like
        The factor $b$. It may be negative, but not 0.
    event_dim : int, default 0
        The number of last axes over which the log-Jacobian is summed.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.

    Examples
    --------
    >>> AffineTransform(1.0, -2.0).inv([1.0, 5.0])
    array([-0., -2.])
    """

    def __init__(
        self, loc: ArrayLike, scale: ArrayLike, event_dim: int = 0, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.loc, self.scale = self._finite("loc", loc), self._nonzero("scale", scale)
        self.domain = self.codomain = reinterpreted(constraints.real, operator.index(event_dim))

    def _given(self) -> dict[str, object]:
        return {"loc": self.loc, "scale": self.scale, "event_dim": self.event_dim}

    @property
    def sign(self) -> Array | int:
        return _sign(self.scale)

    def _call(self, x: Array) -> Array:
        return _operand(x, self.loc) + _operand(x, self.scale) * widened(x)

    def _inverse(self, y: Array) -> Array:
        return (widened(y) - _operand(y, self.loc)) / _operand(y, self.scale)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        each = np.broadcast_to(np.log(abs(_operand(x, self.scale))), self.forward_shape(x.shape))
        return sum_rightmost(each, self.event_dim) if self.event_dim else each.copy()

    def _slope(self, x: Array, y: Array) -> Array:
        return beside(x, self.scale)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return np.zeros_like(x)

    def _partials(self, x: Array, y: Array) -> dict[str, tuple[Array, Array]]:
        return {"loc": (np.ones_like(x), beside(x, 0)), "scale": (x, 1 / self._slope(x, y))}


@built_in
class PowerTransform(_Parametrised):
    """The power $y = x^p$, for a positive x, or for any x if the exponent is an integer.

    Parameters
    ----------
    exponent : array_like
        The exponent $p$, which must not be 0.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    domain = codomain = constraints.positive

    def __init__(self, exponent: ArrayLike, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.exponent = self._nonzero("exponent", exponent)

    def _given(self) -> dict[str, object]:
        return {"exponent": self.exponent}

    @property
    def sign(self) -> Array | int:
        return _sign(self.exponent)

    def _call(self, x: Array) -> Array:
        return widened(x) ** beside(x, self.exponent)

    def _inverse(self, y: Array) -> Array:
        return widened(y) ** (1 / beside(y, self.exponent))

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        power = beside(x, self.exponent)
        return np.log(abs(power)) + weighted(power - 1, np.log(abs(widened(x))))

    def _slope(self, x: Array, y: Array) -> Array:
        power = beside(x, self.exponent)
        return power * x ** (power - 1)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return weighted(beside(x, self.exponent) - 1, 1 / x)

    def _partials(self, x: Array, y: Array) -> dict[str, tuple[Array, Array]]:
        size = np.log(abs(x))
        return {"exponent": (weighted(y, size), 1 / beside(x, self.exponent) + size)}


@built_in
class CumulativeDistributionTransform(_Parametrised):
    """The cdf of a distribution, $y = F(x)$, which makes that distribution's draws uniform.

    Its inverse is the quantile function. It is the building block of a copula.

    Parameters
    ----------
    distribution : Distribution
        A continuous univariate distribution.
    cache_size : {0, 1}, default 0
        Whether to remember the latest argument and result. See `Transform`.
    """

    codomain, sign = constraints.unit_interval, +1

    def __init__(self, distribution: Distribution, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        if not isinstance(distribution, Distribution):
            raise TypeError(f"{self._name} takes a distribution, got {type(distribution).__name__}")
        if distribution.event_shape or distribution.support.is_discrete:
            raise ValueError(f"{self._name} takes a continuous univariate law, got {distribution}")
        self.distribution, self._shape, self._plain = distribution, distribution.batch_shape, False

    @property
    def domain(self) -> constraints.Constraint:  # type: ignore[override]
        """The support of the distribution."""
        return self.distribution.support

    def _given(self) -> dict[str, object]:
        return {"distribution": self.distribution}

    def _call(self, x: Array) -> Array:
        return self.distribution.cdf(x)

    def _inverse(self, y: Array) -> Array:
        return self.distribution.icdf(y)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        return self.distribution.log_prob(x)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return self.distribution.grad_log_prob(x)["value"]

    def _partials(self, x: Array, y: Array) -> dict[str, tuple[Array, Array]]:
        tail = self.distribution.grad_log_cdf(x)
        return {
            f"distribution.{name}": (weighted(aligned(y, score.ndim), tail[name]), score)
            for name, score in self.distribution.grad_log_prob(x).items()
            if name != "value"
        }


@built_in
class _IntervalTransform(_Parametrised):
    """From the real line to intervals, of which some may be unbounded on either side."""

    domain, sign, _has_parameters = constraints.real, +1, False

    def __init__(self, low: ArrayLike, high: ArrayLike, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.low = self._parameter("low", low, "below inf", lambda value: value < np.inf)
        self.high = self._parameter("high", high, "above -inf", lambda value: value > -np.inf)
        self.codomain = constraints.interval(self.low, self.high)

    def _given(self) -> dict[str, object]:
        return {"low": self.low, "high": self.high}

    def _ends(self, model: Array) -> tuple[Array, Array]:
        return beside(model, self.low), beside(model, self.high)

    def _by_case(
        self, both: Array, above: Array | float, below: Array | float, neither: Array | float
    ) -> Array:
        has_low, has_high = (spread_to(np.isfinite(end), self._shape) for end in self._ends(both))
        return np.where(
            has_low, np.where(has_high, both, above), np.where(has_high, below, neither)
        )

    def _call(self, x: Array) -> Array:
        low, high, share, x = map(widened, (*self._ends(x), sigmoid(x), x))
        return self._by_case(low + (high - low) * share, low + np.exp(x), high - np.exp(-x), x)

    def _inverse(self, y: Array) -> Array:
        low, high, y = map(widened, (*self._ends(y), y))
        above, below = np.log(y - low), -np.log(high - y)
        return self._by_case(above + below, above, below, y)

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        low, high = self._ends(x)
        return self._by_case(np.log(high - low) + _log_sigmoid_slope(x), x, -x, 0)

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        return self._by_case(-_half_tanh(x), 1, -np.ones_like(x), np.zeros_like(x))


def reinterpreted(constraint: constraints.Constraint, axes: int) -> constraints.Constraint:
    """A constraint with more axes in its event, or itself if there are none."""
    return constraints.independent(constraint, axes) if axes else constraint
