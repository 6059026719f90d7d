"""The class of a bridged law, as far as torch and NumPyro agree on it."""

from __future__ import annotations

import copy
import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

import numbadist.constraints as ours
from numbadist._bridges import load_class
from numbadist._bridges.layout import Dimensions, Layout, layout_of
from numbadist._bridges.quantities import Quantity
from numbadist._bridges.supports import real_range, translated
from numbadist._core.arrays import as_shape, broadcast
from numbadist._core.declaration import Dimension
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Shape
from numbadist._stored import stored_class

_OUR_OPTIONS = "dtype", "device", "rng", "validate_args"


def _at_a_value(name: str) -> Callable[..., Any]:
    def method(self: Bridged, value: Any) -> Any:
        return self._member(name, value)

    method.__name__, method.__doc__ = name, getattr(Parametric, name).__doc__.splitlines()[0]
    return method


def _summary(name: str) -> Any:
    return property(lambda self: self._member(name), doc=f"The law's {name}.")


class Bridged:
    """It keeps the caller's arrays, and builds our law from them at each call.

    So it sees an optimizer's changes in place, and its arrays may be tracers. Its attributes are
    what a pickle stores.
    """

    _LIBRARY: ClassVar[str]
    _CONSTRAINTS: ClassVar[Any]
    """The library's constraints, by our names."""
    _family: ClassVar[type[Parametric]]
    _constructor: ClassVar[inspect.Signature]
    arg_constraints: ClassVar[dict[str, Any]]

    _arguments: dict[str, Any]
    _dimensions: Dimensions
    _batch_shape: Any
    """The library's kind of shape. `expand` makes it wider than that of the arguments."""

    # What a library supplies

    @staticmethod
    def _compute(quantity: Quantity, arrays: Sequence[Any]) -> Any:
        raise NotImplementedError

    @staticmethod
    def _broadcast(array: Any, shape: Shape) -> Any:
        raise NotImplementedError

    def _as_array(self, name: str) -> Any:
        """A parameter that was given, as an attribute shows it."""
        raise NotImplementedError

    @staticmethod
    def _is_finite(end: Any) -> bool | None:
        """None if that differs within the batch, or is not known yet."""
        raise NotImplementedError

    @classmethod
    def _attributes_for(cls, family: type[Parametric]) -> dict[str, Any]:
        return {}

    # The class

    @classmethod
    @functools.cache
    def _class_for(cls, family: type[Parametric]) -> type[Self]:
        if clashes := [name for name in family.arg_constraints if hasattr(cls, name)]:
            raise TypeError(
                f"to_{cls._LIBRARY}: {family.__name__} has a parameter called {clashes[0]}, which "
                f"every distribution of {cls._LIBRARY} has already"
            )
        given = inspect.signature(family).parameters.values()
        taken = [p.replace(annotation=p.empty) for p in given if p.name not in _OUR_OPTIONS]
        taken.append(
            inspect.Parameter("validate_args", inspect.Parameter.KEYWORD_ONLY, default=None)
        )
        constraints, support = cls._CONSTRAINTS, family.support
        if isinstance(support, ours.Constraint) and not ours.is_dependent(support):
            support = translated(support, constraints)
        else:
            is_discrete = family._FORMS[0].law.kind is int or family._LISTS_POINTS
            event_dim = int(hasattr(family, "_LAW"))
            support = constraints.dependent_property(
                cls._moving_support, is_discrete=is_discrete, event_dim=event_dim
            )
        attributes = {
            **{name: _parameter(name) for name in family.arg_constraints},
            "__doc__": f"`numbadist.{family.__name__}` for {cls._LIBRARY}.",
            "__module__": cls.__module__,
            "_family": family,
            "_constructor": inspect.Signature(taken, __validate_parameters__=False),
            "arg_constraints": {
                name: translated(rule, constraints) for name, rule in family.arg_constraints.items()
            },
            "support": support,
            "has_rsample": family.has_rsample,
            "has_enumerate_support": family.has_enumerate_support,
        }
        bridged = type(cls)(family.__name__, (cls,), attributes | cls._attributes_for(family))  # type: ignore[misc]
        bridged.__signature__ = bridged._constructor
        return bridged

    @classmethod
    @functools.cache
    def _defaults_for(cls, count: int, keywords: tuple[str, ...]) -> dict[str, Any]:
        """Every argument in order, once a call of this form has been checked, which is slow."""
        try:
            bound = cls._constructor.bind(*range(count), **dict.fromkeys(keywords))
        except TypeError as error:
            raise TypeError(f"{cls._family.__name__}: {error}") from None
        bound.apply_defaults()
        return bound.arguments

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | None:
        """Keep the arguments, and return `validate_args`."""
        defaults = self._defaults_for(len(args), tuple(kwargs))
        given = defaults | dict(zip(defaults, args, strict=False)) | kwargs
        self._arguments, self._dimensions = {}, ()
        for name in self.arg_constraints:
            if isinstance(getattr(self._family, name), Dimension):
                self._dimensions += ((name, operator.index(given[name])),)
            elif given[name] is not None:
                self._arguments[name] = given[name]
        return given["validate_args"]

    def _find_layout(self) -> Layout:
        """Once the arguments are arrays or numbers."""
        layout = self._layout
        for name, _, axes in layout.parameters:
            if name not in self._arguments:  # the weights of an Empirical are equal by default
                rows = next(iter(self._arguments.values()))
                self._arguments[name] = self._from_numpy(np.ones(rows.shape[-axes:], np.int8))
        return layout

    @staticmethod
    def _from_numpy(array: np.ndarray) -> Any:
        return array

    @property
    def _layout(self) -> Layout:
        shapes = [(name, getattr(p, "shape", ())) for name, p in self._arguments.items()]
        return layout_of(self._family, self._dimensions, tuple(shapes))  # type: ignore[arg-type]

    def _arrays(self, layout: Layout) -> list[Any]:
        return [self._arguments[p.name] for p in layout.parameters]

    def _expanded(self, batch_shape: Sequence[int]) -> Self:
        shape, own = as_shape(batch_shape, "batch_shape"), tuple(self._batch_shape)
        what = f"{self._family.__name__}: batch_shape"
        if broadcast(own, shape, what) != shape:
            raise ValueError(f"{what} {own} cannot be expanded to {shape}")
        expanded = copy.copy(self)
        expanded._batch_shape = type(self._batch_shape)(shape)
        return expanded

    # Members

    def _member(self, name: str, *value: Any) -> Any:
        layout = self._layout
        result = self._compute(
            Quantity(name, (layout,), bool(value)), [*self._arrays(layout), *value]
        )
        if layout.batch_shape == self._batch_shape:
            return result
        batch = tuple(result.shape if value else layout.batch_shape)
        shape = broadcast(tuple(self._batch_shape), batch, f"{self._family.__name__}.{name}: value")
        return self._broadcast(result, shape + tuple(result.shape[len(batch) :]))

    cdf, log_cdf = _at_a_value("cdf"), _at_a_value("log_cdf")
    sf, log_sf = _at_a_value("sf"), _at_a_value("log_sf")
    icdf, isf = _at_a_value("icdf"), _at_a_value("isf")
    mean, median, mode = _summary("mean"), _summary("median"), _summary("mode")
    variance, stddev = _summary("variance"), _summary("stddev")

    def entropy(self) -> Any:
        """The entropy in nats."""
        return self._member("entropy")

    def _enumerated(self, values: Any, expand: bool) -> Any:
        """A list of events, with the batch's axes after the first."""
        batch, event = tuple(self._batch_shape), self._layout.event_shape
        column = values.reshape(-1, *[1] * len(batch), *event)
        return self._broadcast(column, (len(column), *batch, *event)) if expand else column

    def _moving_support(self) -> Any:
        theirs, layout, high = self._CONSTRAINTS, self._layout, self._member("upper end")
        if layout.event_shape:
            return theirs.multinomial(high)
        low = self._member("lower end")
        if layout.value.kind is int:
            return theirs.integer_interval(low, high)
        if self._family._LISTS_POINTS:
            return theirs.points(low, high)
        has_low, has_high = self._is_finite(low), self._is_finite(high)
        if has_low is None or has_high is None:
            return theirs.extended_interval(low, high)
        return real_range(low, high, has_low, has_high, theirs)


def _parameter(name: str) -> property:
    def read(self: Bridged) -> Any:
        if name not in self._arguments:
            return dict(self._dimensions).get(name) or self._member(name)
        array = self._as_array(name)
        if name == "probs" and self._family.arg_constraints[name] is ours.simplex:
            return array / array.sum(-1)[..., None]
        return array

    return property(read, doc=f"The parameter `{name}`.")


def divergence(p: Bridged, q: Bridged) -> Any:
    layouts = p._layout, q._layout
    arrays = p._arrays(layouts[0]) + q._arrays(layouts[1])
    shape = broadcast(tuple(p._batch_shape), tuple(q._batch_shape), "kl_divergence: the batch of q")
    return p._broadcast(p._compute(Quantity("kl_divergence", layouts), arrays), shape)


def stored_form(cls: type[Bridged]) -> str | tuple[Callable[..., type], tuple[str, str | type]]:
    """A class that `_class_for` made is pickled by its family, and any other by its name."""
    if "_family" not in vars(cls):
        return cls.__qualname__
    return load_class, (cls._LIBRARY, stored_class(cls._family))
