"""A distribution that has Dask arrays among its parameters.

It becomes an instance of a subclass of its family, so that no other distribution pays for a check.
"""

from __future__ import annotations

import functools
import operator
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numba.core.errors import TypingError
from numba.extending import typeof_impl

from numbadist import constraints
from numbadist._core.arrays import ShapeLike, as_array
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution, Gradient
from numbadist._core.parameterized import _numpy_number
from numbadist._engine.backend import Shape
from numbadist._families.wrappers.base import Wrapper
from numbadist._lazy.chunkwise import evaluate, over_batches
from numbadist._lazy.draws import sample
from numbadist._lazy.recipe import Recipe, assembler, refuse_gpu, unknown_sizes


def defer(d: Any, given: dict[str, Any], device: Any) -> None:
    """Finish a constructor, which has set the options. The stand-in checks all but the values."""
    if device is not None and str(device) != "cpu":
        raise refuse_gpu(d._owner)
    if not isinstance(d, Wrapper):
        given = {name: _parameter(d, name, value) for name, value in given.items()}
    for name, value in given.items():
        if isinstance(value, Distribution) and d._inner_axes(name) > len(value.batch_shape):
            raise ValueError(f"{d._owner}: {name} has too few batch axes, {value.batch_shape}")
    recipe = Recipe(d._owner)
    d._precision = np.dtype(float)  # any precision says that arrays are not weak
    plan = recipe.add_distribution(d, given)
    if np.isnan(shape := recipe.shape).any():
        raise unknown_sizes(f"{d._owner}: a parameter")
    model = recipe.stand_in(plan, len(shape))
    d._batch_shape, d._precision = model.batch_shape[1:], model._precision
    if hasattr(model, "_event_shape"):
        d._event_shape = model._event_shape
    if not isinstance(d, Wrapper):
        d._params = tuple(map(_converted, given.values(), model._params, d._form.domains))
    d.__class__ = _deferred(d.__class__)


def _parameter(d: Distribution, name: str, value: Any) -> Any:
    if is_lazy(value):
        return value.compute() if name == "dim" else value.copy()  # a dim sets the event's shape
    if type(value) in (bool, int, float, complex):
        return value
    array = as_array(value, f"{d._owner}: {name}", complex)[0]
    return array.copy() if d._validated else array


def _converted(value: Any, model: Any, domain: Any) -> Any:
    """As the stand-in keeps it. Integers stay as given, as a cast would hide their faults."""
    if not (is_lazy(value) or np.size(model) == 0):
        return model
    with np.errstate(over="ignore"):
        value = value if domain.kind is int else value.astype(model.dtype, copy=False)
    return value if is_lazy(value) else np.broadcast_to(value, value.shape)  # which is read-only


@functools.cache
def _deferred(family: type[Distribution]) -> type:
    members: dict[str, Any] = {"_family": family, "__module__": family.__module__}
    if any(form.has_rows for form in getattr(family, "_FORMS", ())):
        weights = [name for name in ("probs", "logits") if hasattr(family, name)]
        members |= {name: _by_chunk(name) for name in weights}
    return type(family.__name__, (Deferred, family), members)


def _by_chunk(name: str) -> property:
    return property(lambda self: over_batches(name, operator.attrgetter(name), self))


class Deferred(Distribution):
    _lazy = True
    _family: ClassVar[type[Distribution]]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """For `type(d)(...)`, whose parameters may not be lazy."""
        self.__class__ = self._family  # type: ignore[assignment]
        self.__init__(*arguments, **options)  # type: ignore[misc]

    @classmethod
    def _assemble(cls, params: dict[str, Any], weak: bool = False, **options: Any) -> Any:
        return cls._family._assemble(params, weak, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        """This carries it between processes. It lasts no longer than a pickled Dask array does."""
        return assembler(self), (self._given(),)

    # Structure

    @property
    def params(self) -> dict[str, Any]:
        """The parameters as given, in constructor order, each in its own shape."""
        if isinstance(self, Wrapper):
            return dict(self._arguments)
        precision = self._precision or np.dtype(float)
        pairs = zip(self._form.names, self._params, strict=True)
        return {name: p if is_lazy(p) else _numpy_number(p, precision) for name, p in pairs}

    @property
    def support(self) -> constraints.Constraint:
        if isinstance(self, Wrapper):
            self._needs_values("support")
        return super().support

    @property
    def has_enumerate_support(self) -> bool:
        """False: the support may differ from chunk to chunk."""
        return False

    def enumerate_support(self, expand: bool = True) -> NoReturn:
        self._needs_values("enumerate_support")

    def rsample_vjp(self, *arguments: Any, **options: Any) -> NoReturn:
        self._needs_values("rsample_vjp")

    def _needs_values(self, what: str) -> NoReturn:
        raise NotImplementedError(
            f"{self._owner} has no {what} while its parameters are Dask arrays: compute them first"
        )

    def expand(self, batch_shape: ShapeLike) -> Self:
        """A copy whose parameters are broadcast to `batch_shape`."""
        shape = self._expandable(batch_shape)
        given = self.params
        for name in self._LAWS if isinstance(self, Wrapper) else given.keys() - {"dim"}:
            value, axes = given[name], self._inner_axes(name)
            own = value.batch_shape if isinstance(value, Distribution) else value.shape
            whole = shape + (1,) * (axes - len(own)) + own[max(len(own) - axes, 0) :]
            is_law = isinstance(value, Distribution)
            given[name] = value.expand(whole) if is_law else np.broadcast_to(value, whole)
        return self._copy(given)

    # Methods

    def _evaluate(self, quantity: str, x: Any, out: Any = None) -> Any:
        return evaluate(self, quantity, x, out)

    def _summary(self, quantity: str) -> Any:
        return over_batches(quantity, operator.methodcaller("_summary", quantity), self)

    def grad_entropy(self) -> Gradient:
        """The partial derivatives of each batch element's entropy."""
        return over_batches("grad_entropy", operator.methodcaller("grad_entropy"), self)

    def fisher_information(self) -> Any:
        """The covariance of `grad_log_prob` for one draw."""
        return over_batches("fisher_information", operator.methodcaller("fisher_information"), self)

    def _draw(self, shape: Shape, key: Any, dtype: Any, device: Any, out: Any = None) -> Any:
        lead = shape[: len(shape) - len(self._batch_shape)]
        return sample(self, lead, key, None, dtype, device, out)

    def _draw_into(self, out: Any, shape: Shape, key: Any, dtype: Any, device: Any) -> None:
        self._draw(shape, key, dtype, device, out)


@typeof_impl.register(Deferred)
def _refuse_in_compiled_code(d: Deferred, context: Any) -> NoReturn:
    raise TypingError(f"compiled code cannot take a {d._owner} of Dask arrays: compute them first")
