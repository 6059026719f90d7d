"""A family as a NumPyro distribution."""

# mypy: disable-error-code="import-untyped"

from __future__ import annotations

import copy
import copyreg
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.distributions import Distribution, biject_to, constraints, kl_divergence
from numpyro.distributions.batch_util import promote_batch_shape
from numpyro.distributions.transforms import SigmoidTransform, Transform

from numbadist._bridges import callbacks
from numbadist._bridges.bridged import Bridged, divergence, stored_form
from numbadist._bridges.callbacks import is_traced, padded
from numbadist._bridges.layout import domains_of
from numbadist._bridges.supports import bounding_parameters
from numbadist._core.arrays import as_shape, broadcast
from numbadist._core.domains import dtype_of
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Shape

# The constraints that NumPyro lacks


class _Points(constraints.interval):
    is_discrete = True


class _ExtendedInterval(constraints.interval):
    """Either bound may be infinite, which is not known while the parameters are traced."""

    def feasible_like(self, prototype: Any) -> jax.Array:
        return jnp.broadcast_to(_OntoInterval(self)(0.0), jnp.shape(prototype))


@biject_to.register(_ExtendedInterval)
class _OntoInterval(Transform):
    """For each element, the map that NumPyro has for an interval with those of its ends finite."""

    def __init__(self, interval: _ExtendedInterval) -> None:
        self.interval = interval

    @property
    def codomain(self) -> _ExtendedInterval:
        return self.interval

    def _ends(self) -> tuple[jax.Array, ...]:
        """Whether each is finite, then each as a finite number, so that no gradient is NaN."""
        low, high = self.interval.lower_bound, self.interval.upper_bound
        has_low, has_high = jnp.isfinite(low), jnp.isfinite(high)
        low, high = jnp.where(has_low, low, 0.0), jnp.where(has_high, high, 0.0)
        return has_low, has_high, low, high, jnp.where(has_low & has_high, high - low, 1.0)

    def __call__(self, x: Any) -> jax.Array:
        has_low, has_high, low, high, width = self._ends()
        distance = jnp.exp(jnp.where(has_low ^ has_high, x, 0.0))
        between = low + width * SigmoidTransform()(x)
        bounded = jnp.where(has_high, between, low + distance)
        return jnp.where(has_low, bounded, jnp.where(has_high, high - distance, x))

    def _inverse(self, y: Any) -> jax.Array:
        has_low, has_high, low, high, _ = self._ends()
        above = jnp.log(jnp.where(has_low, y - low, 1.0))
        below = jnp.log(jnp.where(has_high, high - y, 1.0))
        return jnp.where(has_low, above - below, jnp.where(has_high, below, y))

    def log_abs_det_jacobian(self, x: Any, y: Any, intermediates: object = None) -> jax.Array:
        has_low, has_high, _, _, width = self._ends()
        between = jnp.log(width) + SigmoidTransform().log_abs_det_jacobian(x, y)
        return jnp.where(has_low & has_high, between, jnp.where(has_low | has_high, x, 0.0))

    def tree_flatten(self) -> tuple[object, ...]:
        return (self.interval,), (("interval",), {})


class _Class(type(Distribution)):  # type: ignore[misc]
    """Lets pickle find a class that no module holds."""


copyreg.pickle(_Class, stored_form)  # type: ignore[arg-type]


class Law(Bridged, Distribution, metaclass=_Class):
    _LIBRARY = "numpyro"
    _CONSTRAINTS = SimpleNamespace(
        **vars(constraints),
        extended_interval=_ExtendedInterval,
        half_open_interval=constraints.interval,
        one_hot=constraints.multinomial(1),
        points=_Points,
    )
    pytree_data_fields: tuple[str, ...] = ("_arguments",)
    pytree_aux_fields = ("_dimensions",)

    @classmethod
    def _attributes_for(cls, family: type[Parametric]) -> dict[str, Any]:
        smooth = list(family.arg_constraints) if family.has_rsample else []
        # A sampler would never settle on a density that repeats along the whole line.
        angles = {"support": constraints.circular} if family._PERIODIC else {}
        return {"pytree_data_fields": (), "reparametrized_params": smooth, **angles}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        validate_args, owner = self._bind(args, kwargs), self._family.__name__
        for name, value in self._arguments.items():
            self._arguments[name] = callbacks.as_input(value, f"{owner}: {name}")
        layout = self._find_layout()
        super().__init__(layout.batch_shape, layout.event_shape, validate_args=validate_args)
        self._align()

    def _align(self) -> None:
        """Give each parameter all the batch's axes, so that `scan` and `vmap` may stack laws."""
        layout, rank = self._layout, len(self._batch_shape)
        given, aligned = self._arrays(layout), {}
        for (name, kind, axes), value in zip(layout.parameters, given, strict=True):
            if rank + axes and not hasattr(value, "ndim"):
                precision = callbacks.precision_of(given)
                value = np.asarray(value, None if kind is int else dtype_of(kind, precision))
            with jax.ensure_compile_time_eval():
                aligned[name] = padded(value, rank + axes) if rank + axes else value
        self._arguments = aligned

    def validate_args(self, strict: bool = True) -> None:
        """Raise ValueError for an invalid parameter. With `strict`, refuse a traced one too."""
        if not is_traced(*(arrays := self._arrays(layout := self._layout))):
            layout.law([np.asarray(x) if hasattr(x, "ndim") else x for x in arrays], check=True)
        elif strict:
            raise RuntimeError("traced parameters cannot be validated")

    def get_args(self) -> dict[str, Any]:
        """The parameters that were given."""
        return dict(self._dimensions) | self._arguments

    _compute, _broadcast = staticmethod(callbacks.compute), staticmethod(jnp.broadcast_to)  # type: ignore[assignment]

    def _as_array(self, name: str) -> jax.Array:
        return jnp.asarray(self._arguments[name])

    @staticmethod
    def _is_finite(end: jax.Array) -> bool | None:
        if is_traced(end):
            return None
        finite = np.isfinite(np.asarray(end))
        return True if finite.all() else None if finite.any() else False

    def expand(self, batch_shape: Sequence[int]) -> Self:
        """The same law, with its batch broadcast to `batch_shape`."""
        expanded = self._expanded(batch_shape)
        expanded._align()
        return expanded

    def log_prob(self, value: Any, intermediates: object = None) -> jax.Array:
        """The log density or log mass, which is -inf outside the support."""
        result = self._member("log_prob", value)
        if (
            self._validate_args
            and not is_traced(result)
            and not (np.asarray(result) > -np.inf).all()
        ):
            self._validate_sample(jnp.asarray(value))  # this warns
        return result

    def sample(self, key: jax.Array, sample_shape: Shape = ()) -> jax.Array:
        """Draws, with their pathwise gradient if the family has one."""
        layout = self._layout
        shape = as_shape(sample_shape, "sample_shape") + _whole_batch(self)
        return callbacks.sample(layout, self._arrays(layout), shape, key)

    def enumerate_support(self, expand: bool = True) -> jax.Array:
        """Every value of a finite support, along a new first axis."""
        layout, bounding, arrays = self._layout, bounding_parameters(self._family), []
        for name, value in zip(
            [p.name for p in layout.parameters], self._arrays(layout), strict=True
        ):
            if is_traced(value) and name in bounding:
                raise NotImplementedError(
                    f"{self._family.__name__} has no enumerate_support while {name} is traced"
                )
            if is_traced(value):  # any valid value gives the same support
                domain = domains_of(self._family)[name]
                value = np.full(value.shape, min(max(domain.low, 1), domain.high))
            arrays.append(np.asarray(value))
        return self._enumerated(jnp.asarray(layout.law(arrays).enumerate_support(False)), expand)


def _whole_batch(law: Law) -> Shape:
    """`scan` and `vmap` add axes to a law's parameters, and leave its `batch_shape` as it was."""
    return broadcast(law._batch_shape, law._layout.batch_shape, "a parameter")


@promote_batch_shape.register
def _(law: Law) -> Law:
    promoted = copy.copy(law)
    promoted._batch_shape = _whole_batch(law)
    return promoted


kl_divergence.add((Law, Law), divergence)
