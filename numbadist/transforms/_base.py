"""What every transform shares: reading arguments, the cache, inversion and the chain rule."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

import numbadist._stored as _stored
from numbadist._cached import cached_property
from numbadist._core import nested
from numbadist._core.arraymath import aligned, beside, home, weighted, working_on
from numbadist._core.arrays import as_array, wider
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Floats
from numbadist._core.domains import F32, F64
from numbadist._core.labels import labels_of, require_aligned
from numbadist._core.prototypes import Outline
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_named
from numbadist._registry import is_built_in
from numbadist.constraints import Constraint
from numbadist.transforms._pullback import Pullback, vjp

Pulled = tuple[Array, Gradient]
"""A gradient in a transform's argument, and those in its parameters, element by element."""


class Transform(nested.Node):
    """A map from `domain` to `codomain`. Call it on an array, and use `inv` for the inverse.

    Parameters
    ----------
    cache_size : {0, 1}, default 0
        With 1, the latest pair (x, y) is remembered, so `t.inv(t(x))` is x itself even where y has
        rounded to an end of its range. A pair that was changed in place is forgotten.

    Attributes
    ----------
    domain, codomain : Constraint
        The sets of the arguments and of the results.
    bijective : bool
        Whether the map is one-to-one and onto, as a transformed density needs.

    Notes
    -----
    To write your own, subclass this, set the three attributes, and define `_call(x)`, `_inverse(y)`
    and `log_abs_det_jacobian(x, y)`. If it is a monotone map of single numbers, set `sign` too, and
    the gradients of draws and of tail probabilities follow.

    Any other map needs `_vjp(x, y, upstream)`, the gradient in x of `sum(upstream * y)`, or
    `rsample_vjp` raises an error. A gradient of the log-Jacobian needs `_grad_log_jacobian(x, y)`,
    its gradient in x. The parameters of your own transform get no gradient.
    """

    bijective = False
    domain: Constraint
    codomain: Constraint
    _cache_size = 0
    _plain = False
    """It acts on one number at a time, and any parameters are Python numbers."""
    _cached: tuple[tuple[Any, Any], tuple[Any, Any]] | None = None

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"{self._name}: cache_size must be 0 or 1, got {cache_size!r}")
        self._cache_size = cache_size

    @property
    def _name(self) -> str:
        return type(self).__name__

    @property
    def event_dim(self) -> int:
        """The number of last axes that are transformed together.

        It raises `ValueError` if the domain and the codomain differ in this.
        """
        if self.domain.event_dim != self.codomain.event_dim:
            raise ValueError(f"{self._name}: use domain.event_dim or codomain.event_dim")
        return self.domain.event_dim

    @cached_property
    def inv(self) -> Transform:
        """The inverse transform, whose own `inv` is this one."""
        inverse = self._inverted()
        inverse.inv = self
        return inverse

    def _inverted(self) -> Transform:
        return _InverseTransform(self)

    @property
    def sign(self) -> Array | int:
        """+1 where the transform increases, and -1 where it decreases.

        A transform that is not monotone raises `NotImplementedError`.
        """
        raise NotImplementedError(f"{self._name} is not monotone, so it has no sign")

    def with_cache(self, cache_size: int = 1) -> Transform:
        """Return this transform with another cache size.

        Parameters
        ----------
        cache_size : {0, 1}, default 1
            Whether to remember the latest argument and result.

        Returns
        -------
        Transform
            A copy, or this transform itself if it already has that size.
        """
        if cache_size == self._cache_size:
            return self
        twin = self._rebuilt(self._given(), cache_size)
        Transform.__init__(twin, cache_size)
        return twin

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        """Return the shape of `t(x)`.

        Parameters
        ----------
        shape : sequence of int
            The shape of x.
        """
        return self._checked_shape(shape, self.domain)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        """Return the shape of `t.inv(y)`.

        Parameters
        ----------
        shape : sequence of int
            The shape of y.
        """
        return self._checked_shape(shape, self.codomain)

    def _checked_shape(self, shape: Sequence[int], side: Constraint) -> Shape:
        if len(shape) < side.event_dim:
            raise ValueError(
                f"{self._name} needs at least {side.event_dim} axes, got shape {tuple(shape)}"
            )
        return tuple(shape)

    # Values

    def __call__(self, x: ArrayLike) -> Floats:
        return self._remembered(0, self._call, self.forward_shape, x)

    def _inv_call(self, y: ArrayLike) -> Floats:
        return self._remembered(1, self._inverse, self.inverse_shape, y)

    def log_abs_det_jacobian(self, x: ArrayLike, y: ArrayLike) -> Floats:
        r"""Return the log-Jacobian, $\log |\det(dy/dx)|$.

        Parameters
        ----------
        x : array_like
            The argument of the transform.
        y : array_like
            Its result, `t(x)`.

        Returns
        -------
        array
            One value for each event: the last `domain.event_dim` axes of x are reduced.
        """
        return self._applied(self._log_jacobian, self.forward_shape, x, y)

    def vjp(self, x: ArrayLike) -> tuple[Floats, Floats, Pullback]:
        """Apply the transform, and return a function that gives its vector-Jacobian product.

        Parameters
        ----------
        x : array_like
            The argument of the transform.

        Returns
        -------
        y : array
            The result, `t(x)`.
        log_det : array
            The log-Jacobian. It is NaN if the transform has none.
        pullback : callable
            `pullback(dy, dlog_det)` is the gradient of `sum(dy * y) + sum(dlog_det * log_det)`, as
            a dict. The key "value" is for x, and each parameter has a key such as "scale" or
            "parts.1.loc". Each entry has the shape of the array that it is the gradient in.

        Notes
        -----
        `dy` and `dlog_det` broadcast to the shapes of `y` and `log_det`, so either may be a number.
        If there is no log-Jacobian, the gradient is NaN unless `dlog_det` is 0.

        The pullback keeps its own copies, so x and y may be overwritten, and it may be called
        again.

        Examples
        --------
        >>> from numbadist.transforms import ExpTransform
        >>> y, log_det, pullback = ExpTransform().vjp(0.0)
        >>> float(pullback(3.0, 1.0)["value"])
        4.0
        """
        return vjp(self, x)

    def _call(self, x: Array) -> Array:
        raise NotImplementedError(f"{self._name} has no _call")

    def _inverse(self, y: Array) -> Array:
        raise NotImplementedError(f"{self._name} has no inverse")

    def _log_jacobian(self, x: Array, y: Array) -> Array:
        raise NotImplementedError(f"{self._name} has no log_abs_det_jacobian")

    @cached_property
    def _context(self) -> tuple[np.dtype | None, Backend]:
        return nested.context([self])

    def _applied(
        self, function: Callable[..., Array], check: Callable[[Shape], Shape], *values: ArrayLike
    ) -> Floats:
        """Call a method on float arrays of one precision and one device."""
        (precision, backend), arrays = self._context, []
        for value in values:
            array, own = as_array(value, f"{self._name}: the argument")
            precision, backend = wider(precision, own), home(array) if backend is CPU else backend
            arrays.append(array)
        check(arrays[0].shape)
        if labels := labels_of(values[0], "the argument"):
            require_aligned(self._name, nested.labels_within(self, self._name) + labels)
        with working_on(backend):
            result = function(*(cast(backend.put(array), precision or F64) for array in arrays))
            if backend is not CPU and precision is F32:  # its arithmetic may have been `widened`
                result = cast(result, F32)
        return result[()] if isinstance(result, np.ndarray) and not result.ndim else result

    def _remembered(
        self,
        side: int,
        function: Callable[[Array], Array],
        check: Callable[[Shape], Shape],
        value: Any,
    ) -> Floats:
        if (cached := self._cached) is not None and _is_cached(value, cached[0][side]):
            with working_on(home(cached[0][1 - side])):
                if all(np.all(now == then) for now, then in zip(*cached, strict=True)):
                    return cached[0][1 - side]
        result = self._applied(function, check, value)
        if self._cache_size and hasattr(value, "copy") and hasattr(value, "dtype"):
            pair = (result, value) if side else (value, result)
            with working_on(home(result)):
                self._cached = pair, (pair[0].copy(), pair[1].copy())
        return result

    # Gradients. A transform writes `_slope`, or else `_vjp` and `_inverse_vjp`, and also
    # `_grad_log_jacobian` and `_partials`. A combination writes `_pull` and `_pull_inverse`.

    def _writes(self, *methods: str) -> bool:
        return any(getattr(type(self), name) is not getattr(Transform, name) for name in methods)

    @property
    def _has_slope(self) -> bool:
        if self._writes("_slope"):
            return True
        if not self.domain.event_dim and self._writes("log_abs_det_jacobian", "_log_jacobian"):
            with contextlib.suppress(NotImplementedError):
                return self.sign is not None
        return False

    def _obstacle(self, inverse: bool = False) -> Transform | None:
        """The transform, this one or one within it, that no draw's gradient can pass."""
        passes = self._writes("_inverse_vjp" if inverse else "_vjp") or self._has_slope
        return None if passes else self

    def _slope(self, x: Array, y: Array) -> Array:
        """dy/dx, for a monotone map of single numbers."""
        if not self._has_slope:
            raise NotImplementedError(f"{self._name} has no gradient")
        return beside(x, self.sign) * np.exp(self.log_abs_det_jacobian(x, y))

    def _vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        """The gradient in x of `sum(upstream * y)`."""
        return weighted(upstream, self._slope(x, y))

    def _inverse_vjp(self, x: Array, y: Array, upstream: Array) -> Array:
        """The gradient in y of `sum(upstream * x)`."""
        return np.where(upstream == 0, 0, upstream / self._slope(x, y))

    def _grad_log_jacobian(self, x: Array, y: Array) -> Array:
        """The gradient in x of the log-Jacobian."""
        raise NotImplementedError(f"{self._name} has no gradient: it needs _grad_log_jacobian")

    def _partials(self, x: Array, y: Array) -> dict[str, tuple[Array, Array]]:
        """For each parameter, the derivatives of y and of the log-Jacobian at a fixed x."""
        return {}

    @property
    def _has_parameters(self) -> bool:
        return False

    def _pull(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        """The gradient of `sum(upstream * y) + sum(weights * log-Jacobian)`, as a function of x.

        `weights` lines up with the first axes of x, and has length 1 along those of an event. With
        None, there need be no log-Jacobian.
        """
        by_x = self._with_jacobian(self._vjp(x, y, upstream), x, y, weights)
        return by_x, self._by_parameter(x, y, upstream, weights)

    def _pull_inverse(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        """The gradient of `sum(upstream * x) + sum(weights * log-Jacobian)`, as a function of y."""
        by_y = self._inverse_vjp(x, y, self._with_jacobian(upstream, x, y, weights))
        # At a fixed y, a parameter moves x by just enough to undo its own effect on y.
        return by_y, self._by_parameter(x, y, -by_y, weights)

    def _with_jacobian(self, by_x: Array, x: Array, y: Array, weights: Array | None) -> Array:
        if weights is None:
            return by_x
        return by_x + weighted(aligned(weights, x.ndim), self._grad_log_jacobian(x, y))

    def _by_parameter(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Gradient:
        gradient = {}
        for name, (of_y, of_jacobian) in self._partials(x, y).items():
            gradient[name] = weighted(aligned(upstream, of_y.ndim), of_y)
            if weights is not None:
                own = aligned(aligned(weights, x.ndim), of_y.ndim)
                gradient[name] = gradient[name] + weighted(own, of_jacobian)
        return gradient

    def _stages(self, path: str) -> list[tuple[str, Transform]]:
        """The simplest transforms that make this one in turn, each with its dotted name."""
        return [(path, self)]

    # Copies

    @property
    def _is_ours(self) -> bool:
        return is_built_in(type(self))

    def _rebuilt(self, arguments: dict[str, object], cache_size: int) -> Self:
        if self._is_ours:
            return type(self)(**arguments, cache_size=cache_size)
        twin = copy.copy(self)  # a subclass's constructor is unknown
        vars(twin).update(arguments)
        return twin

    def _copy(self, arguments: dict[str, Any]) -> Self:
        return self._rebuilt(arguments, self._cache_size)

    def _on(self, device: str) -> Transform:
        return nested.moved(self, backend_named(device))

    def __getstate__(self) -> dict[str, object]:
        return {k: v for k, v in vars(self).items() if k not in ("inv", "_cached", "_context")}

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        if not self._is_ours:
            return super().__reduce_ex__(protocol)
        record = {
            "version": _stored.TRANSFORM_VERSION,
            "transform": self._name,
            "arguments": nested.on_host(self._given()) | {"cache_size": self._cache_size},
            "device": self._context[1].name,
        }
        return _stored.load_transform, (record,)

    def __eq__(self, other: object) -> bool:
        if not (self._is_ours and type(other) is type(self)):
            return self is other
        return all(map(_same, self._given().values(), other._given().values()))

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return nested.described(self._name, self._given())


def _is_cached(value: object, cached: object) -> bool:
    """An array is known by its identity. A single number has none that survives a call."""
    single = all(isinstance(v, np.ndarray | np.generic) and not v.ndim for v in (value, cached))
    return value is cached or (single and value.dtype == cached.dtype and value == cached)  # type: ignore[attr-defined]


def _same(a: object, b: object) -> bool:
    a, b = nested.on_host({"a": a, "b": b}).values()
    return np.array_equal(a, b) if np.ndarray in (type(a), type(b)) else bool(a == b)


def _negated(weights: Array | None) -> Array | None:
    return None if weights is None else -weights


class _InverseTransform(Transform):
    def __init__(self, inv: Transform) -> None:
        self.inv, self._cache_size = inv, inv._cache_size

    domain = property(lambda self: self.inv.codomain)
    codomain = property(lambda self: self.inv.domain)
    bijective = property(lambda self: self.inv.bijective)

    @property
    def sign(self) -> Array | int:
        return self.inv.sign

    @property
    def _has_parameters(self) -> bool:
        return self.inv._has_parameters

    def _obstacle(self, inverse: bool = False) -> Transform | None:
        return self.inv._obstacle(not inverse)

    def with_cache(self, cache_size: int = 1) -> Transform:
        return self.inv.with_cache(cache_size).inv

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return self.inv.inverse_shape(shape)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self.inv.forward_shape(shape)

    def __call__(self, x: ArrayLike) -> Floats:
        return self.inv._inv_call(x)

    def log_abs_det_jacobian(self, x: ArrayLike, y: ArrayLike) -> Floats:
        forward = self.inv.log_abs_det_jacobian(y, x)
        with working_on(home(forward)):
            return -forward

    def _pull(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        by_x, rest = self.inv._pull_inverse(y, x, upstream, _negated(weights))
        return by_x, nested.prefixed("inv", rest)

    def _pull_inverse(self, x: Array, y: Array, upstream: Array, weights: Array | None) -> Pulled:
        by_y, rest = self.inv._pull(y, x, upstream, _negated(weights))
        return by_y, nested.prefixed("inv", rest)

    def _given(self) -> dict[str, object]:
        return {"inv": self.inv}

    @property
    def _outline(self) -> Outline:
        forward = getattr(self.inv, "_outline", None)
        return forward and (type(self), forward)

    def _copy(self, arguments: dict[str, Any]) -> Any:
        return arguments["inv"].inv

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        return getattr, (self.inv, "inv")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _InverseTransform) and self.inv == other.inv

    __hash__ = Transform.__hash__

    def __repr__(self) -> str:
        return f"{self.inv!r}.inv"
