"""The class that users extend."""

from __future__ import annotations

import inspect
import math
import weakref
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._core.discrete import Discrete
from numbadist._core.distribution import Draws
from numbadist._core.higher_moments import YIELDING
from numbadist._defined.definition import declared_parameters, definition_of
from numbadist._defined.fitting import method_for
from numbadist._defined.formulas import DefinedLaw, law_for
from numbadist._defined.integrated import Integrated
from numbadist._engine.backend import Shape
from numbadist._engine.devices import Device
from numbadist._fit.method import Method
from numbadist._float_mode import default_mode
from numbadist._in_kernel import teach_family
from numbadist._registry import is_ours
from numbadist._rng.keys import RngLike
from numbadist._tracing.graph import CONSTANT
from numbadist._tracing.surroundings import Surroundings

T = TypeVar("T")
_OPTIONS = {"dtype": None, "device": None, "rng": None, "validate_args": True}


class _Traced:
    """What a class defines. It is read at first use, when the formulas' helpers are all defined."""

    def __init__(self, family: type[Family]) -> None:
        self.surroundings, self.signature = Surroundings(), _signature_of(family)
        self.names, self.is_ours = tuple(declared_parameters(family)), is_ours(family)
        with default_mode():  # constants are folded
            self.forms = (law_for(definition_of(family, self.surroundings)).form,)


# This is kept off the class, as Dask sends a notebook's class to its workers whole.
_TRACED: weakref.WeakKeyDictionary[type, _Traced] = weakref.WeakKeyDictionary()


def _traced(family: type[Family]) -> _Traced:
    found = _TRACED.get(family)
    if found is None or (not found.is_ours and found.surroundings.have_changed()):
        found = _TRACED[family] = _Traced(family)
    return found


def _signature_of(family: type[Family]) -> inspect.Signature:
    argument, declared = inspect.Parameter, declared_parameters(family)
    arguments, kind = [], argument.POSITIONAL_OR_KEYWORD
    for name, parameter in declared.items():
        if name in (*_OPTIONS, "value") or (hasattr(Family, name) and name not in YIELDING):
            raise TypeError(
                f"{family.__name__}: a parameter cannot be called {name}, which every "
                "distribution has already"
            )
        default = argument.empty if parameter.default is None else parameter.default
        arguments.append(argument(name, kind, default=default))
    arguments += [argument(name, argument.KEYWORD_ONLY, default=v) for name, v in _OPTIONS.items()]
    # A parameter with no default may follow one that has it, as it can be given by name.
    return inspect.Signature(arguments, __validate_parameters__=False)


class _OfTheClass:
    """An attribute that follows from what a subclass declares, on it or on its instances."""

    def __init__(self, read: Callable[[type[Family]], object], of_the_base: object) -> None:
        self._read, self._of_the_base = read, of_the_base

    def __get__(self, instance: object, family: type[Family]) -> object:
        return self._of_the_base if family is Family else self._read(family)


def _derived(read: Callable[[type[Family]], T], of_the_base: T) -> T:
    return cast(T, _OfTheClass(read, of_the_base))


def _own_signature(family: type[Family]) -> inspect.Signature | None:
    return _signature_of(family) if family.__init__ is Family.__init__ else None


def _constraints(family: type[Family]) -> dict[str, constraints.Constraint]:
    return {name: p.constraint for name, p in declared_parameters(family).items()}


def _law_of(family: type[Family]) -> DefinedLaw:
    return cast(DefinedLaw, _traced(family).forms[0].law)


def _is_enumerable(family: type[Family]) -> bool:
    low, high = (law := _law_of(family)).ends
    return law.kind is int and not (low.equals(-math.inf) or high.equals(math.inf))


class Family(Integrated):
    """The base of a univariate family that you define, by formulas in plain NumPy.

    Declare each parameter as a `Parameter`, and set `support` to a constraint or define `_support`.
    Then define `_log_prob(self, x)`, or `_as_distribution(self)`. The tails, quantiles, draws,
    summaries and gradients follow, by numerical integration where you give no formula for them.

    >>> import numpy as np
    >>> import numbadist as nd
    >>> class Lindley(nd.Family):
    ...     rate = nd.Parameter(nd.constraints.positive, default=1.0)
    ...     support = nd.constraints.nonnegative
    ...
    ...     def _log_prob(self, x):
    ...         return 2 * np.log(self.rate) - np.log1p(self.rate) + np.log1p(x) - self.rate * x
    >>> float(Lindley(2.0).prob(0.0).round(6))
    1.333333
    """

    _FORMS = _derived(lambda family: _traced(family).forms, ())
    __signature__ = _derived(_own_signature, None)
    arg_constraints = _derived(_constraints, {})
    has_rsample = _derived(lambda family: _law_of(family).kind is float, True)
    has_enumerate_support = _derived(_is_enumerable, False)
    discrete: ClassVar[bool] = False
    """Whether the ends that `_support` gives are those of a range of integers."""
    normalized: ClassVar[bool] = True
    """If False, `_log_prob` may be short of a constant, which is then integrated."""
    _has_atom: ClassVar[bool] = False
    """The lower end has a point mass, which `_log_prob` gives. Both log tails need formulas."""

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        own = vars(cls).keys() & {"support", "_support", "_as_distribution"}
        if own and "support" not in own:  # it replaces a base class's way to state the support
            cls.support = Family.support  # type: ignore[method-assign]
        if own == {"support"}:
            cls._support = None  # type: ignore[attr-defined]
        teach_family(cls)

    def __init__(
        self,
        *params: ArrayLike,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
        **named: ArrayLike,
    ) -> None:
        traced = _traced(type(self))
        if named or len(params) != len(traced.names):
            try:
                bound = traced.signature.bind(*params, **named)
            except TypeError as error:
                raise TypeError(f"{type(self).__name__}: {error}") from None
            bound.apply_defaults()
            params = tuple(bound.arguments[name] for name in traced.names)
        self._setup(traced.forms[0], params, dtype, device, rng, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        """The values that a draw may take."""
        ends = self._law.ends
        if any(end.op is not CONSTANT for end in ends):
            found = [self._summary(name) for name in ("low_end", "high_end")]
        low, high = (end.value if end.op is CONSTANT else found[i] for i, end in enumerate(ends))
        kind = constraints.integer_interval if self._law.kind is int else constraints.interval
        return kind(low, high)

    def enumerate_support(self, expand: bool = True) -> Draws:
        """Every value of a finite support, along a new first axis."""
        if not self.has_enumerate_support:
            return super().enumerate_support(expand)
        return Discrete.enumerate_support(cast(Discrete, self), expand)

    @classmethod
    def _fit_method(cls) -> Method:
        return method_for(_law_of(cls))

    def _expanded(self, shape: Shape) -> dict[str, Any]:
        if shape and not self._params:
            self._lacks("batch", "it has no parameter to broadcast")
        return super()._expanded(shape)

    def _shared_support(self) -> tuple[int, int]:
        return Discrete._shared_support(cast(Discrete, self))
