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
    """The base class for a univariate family that you define by formulas in plain NumPy.

    Declare each parameter as a `Parameter`, state the support, and write the log density. The
    tails, quantiles, draws, moments, gradients and `fit` then follow, by numerical integration
    wherever you give no formula.

    Parameters
    ----------
    *params, **named : float or array
        The values of the parameters that your subclass declares, in that order or by name.
    dtype, device, rng, validate_args
        The options that every distribution takes. See `Distribution`.

    Notes
    -----
    **What a subclass defines.** It needs a support and `_log_prob`, or else `_as_distribution`.
    The rest is optional, and gains speed or accuracy in the far tails. The class is read when it
    is first used, so any mistake in it is reported then.

    | Member | Meaning |
    |---|---|
    | `support` | An interval from `nd.constraints`. One of integers makes the family discrete. |
    | `_support(self)` | Instead of `support`: its ends `(low, high)`, from the parameters. |
    | `discrete = True` | Says that `_support` gives a range of integers. |
    | `_log_prob(self, x)` | The log density or log mass. |
    | `normalized = False` | Says that `_log_prob` lacks its normalising constant. |
    | `_as_distribution(self)` | Instead of all the above: a distribution built from others. |
    | `_cdf`, `_sf`, `_log_cdf`, `_log_sf` | The tails. Each takes `self` and x. |
    | `_icdf`, `_isf` | The quantiles. Each takes `self` and a probability. |
    | `_mean`, `_variance`, `_skewness`, `_kurtosis` | The moments. Each takes only `self`. |
    | `_entropy`, `_mode` | The entropy and the mode. Each takes only `self`. |
    | `_sample(self)` | One draw, made from draws of other distributions. |
    | `_is_valid(self)` | A joint condition on the parameters. Its docstring is the error message. |
    | `_guess(cls, x, weights)` | A class method on arrays: a dict of starting values for `fit`. |

    `_log_prob` is only used for valid parameters and for x in the support, including its ends. A
    family with no parameters cannot be expanded to a batch.

    **What a formula may use.** A formula is called with symbolic arguments, and what it does
    to them is compiled. Both sides of an `if` are followed, up to 256 paths, so a formula cannot
    raise. Anything that is not listed here is a `TypeError` that names it and its line.

    - From Python: arithmetic, comparisons, `if`, `and`, `or`, `abs`, `min`, `max`, loops of a fixed
      length, helper functions, methods, properties and `super()`.
    - From NumPy and `math`: the real elementary functions, rounding and logic, and `where`,
      `select`, `clip`, `polyval` and `logaddexp`.
    - From `scipy.special`: `gamma`, `gammaln`, `digamma`, `beta`, `betaln`, `binom`, `erf`, `erfc`,
      `erfcx`, `erfcinv`, `ndtr`, `log_ndtr`, `ndtri`, `ndtri_exp`, `expit`, `log_expit`, `logit`,
      `exprel`, `xlogy`, `xlog1py`, `entr`, `boxcox`, `owens_t` and `voigt_profile`; `i0`, `i1`,
      `k0`, `k1` and `kv`, with their scaled forms; and `gammainc`, `betainc` and `stdtr`, with
      their complements and inverses.
    - The densities, tails, quantiles and summaries of any univariate family, including yours. But
      a formula that uses another distribution's mean, variance or entropy has no gradient, so its
      gradients and `fit` raise `NotImplementedError`.

    Arithmetic is in float64, whatever the dtype of the result. A formula overflows and loses
    digits where NumPy would, with four exceptions: the log of a sum of exponentials does not
    underflow, `log(1 + y)` becomes `log1p(y)`, `log(-expm1(y))` is accurate for any y, and
    `gammaln(x + a) - gammaln(x + b)` is accurate for large x. Use `xlogy` where 0 may multiply the
    log of 0.

    **Building from other distributions.** In a formula, a distribution can be combined with a
    number by `+`, `-`, `*`, `/` and `**`, and passed to `np.exp`, `np.log` and `np.sqrt`. The tails
    and quantiles then come from the inner distribution. So do the draws, unless it is a wrapper,
    or a power or log that is not computed in log space (see `TransformedDistribution`).

    - A power or a log needs a distribution with no negative values, and a discrete distribution
      can only be shifted. Parameters that make the inner distribution invalid raise `ValueError`.
    - Where the inner value overflows or underflows, its power or log is NaN, unless that is
      computed in log space. The density there is taken as 0 if it has already fallen below 1e-110.
    - `TransformedDistribution` may be used, with `AffineTransform`, `ExpTransform`,
      `PowerTransform` and `SigmoidTransform`.
    - `Mixture`, `Truncated`, and `ZeroInflated` of a discrete distribution may be used, but supply
      only a density, so their tails are numerical. A truncation must keep at least 1e-4 of the
      nearer tail.

    **Samplers.** In `_sample`, each call of a distribution's `sample()` is an independent draw.
    Return `np.nan` to reject the attempt and start again. After 1,000 rejections the draw is NaN.
    Nothing checks that the sampler agrees with the density. The gradient of a draw is taken with
    its cdf held fixed.

    **Accuracy of the numerical members.**

    - Each tail is integrated directly, to a relative 1e-10 down to probabilities of 1e-100. Below
      that its log has a relative error of 1e-12. If you give a formula for only one tail, it also
      serves the other down to 1e-3.
    - A quantile is found by a search, to a relative 1e-10 in the probability or to the nearest
      float. If you give both `_log_cdf` and `_log_sf`, it is as accurate as they are. If you give
      `_icdf` or `_isf`, only the far end of the other tail is searched.
    - With no sampler, a draw is the quantile of a uniform variate, and reaches probabilities of
      2⁻⁵⁴ in each tail.
    - A missing normalising constant is integrated to 1e-10, once for each distribution.
    - The mean, variance, entropy and Fisher information, and the gradients of the tails, the
      draws, the entropy and the constant, are expectations of some function. Each is accurate to
      1e-9 of the expectation of that function's absolute value. A moment that diverges is inf, and
      a mean that diverges in both tails is NaN.
    - The mode is the highest peak found by climbing from 32 quantiles and from the breakpoints.

    The breakpoints are read from your formula. They are the ends of the support, the places where
    a comparison changes, and those where the argument of a nonlinear function is zero or
    stationary, such as `x = loc`. Poles, kinks, jumps, power-law tails and narrow peaks at these
    points cost no accuracy, and a single peak needs no breakpoint. A further peak that has none
    can be missed. The check of the total probability then raises, unless `normalized` is False or
    that peak holds less than 2e-10 of the probability.

    **When integration fails.** Every integral estimates its own error, and raises a `ValueError`
    that names the parameters if it cannot reach its accuracy. That happens if the density does not
    integrate to 1, if the formula's own rounding error exceeds 1e-10 (as a gamma density's does
    above a shape of about 3e5), or if a tail is too heavy for float64 and is not a power law.
    Gradients that are integrals also raise if the density has a moving jump whose position cannot
    be solved for, as in `floor(x / width)`. If the support depends on a real parameter, there is no
    `fisher_information`.

    Compiled code cannot raise, so there the result is NaN, or -2⁶³ for an integer draw. The same
    goes for a numerical member that another family's formula calls, and for Dask draws from a
    batch of millions.

    **Speed of the numerical members.** For a single distribution called from Python, a table is
    built on first use, in a few milliseconds, and each value then takes 5 to 30 ns. Otherwise each
    value takes its own integrals, and 10 to 300 µs. That applies to batches, compiled code,
    probabilities below 1e-100, counts outside the likeliest 32,768, and all gradients of tails and
    draws. The two methods agree within their accuracy, but not bit for bit. If you give both log
    tails, quantiles and draws need no integral. A family's first numerical member takes about 3 s
    to compile, and each further one about 1 s.

    **Fitting.** `fit` starts from `_guess`, if that gives every observation some probability.
    Otherwise it tries a few hundred combinations of values that suit the data, and climbs from
    the best three. A likelihood with several maxima may need a `_guess`. A parameter that is an end
    of the support or the position of a kink may be estimated at one of the observations, and then
    has no standard error.

    **Editing a family.** Compiled code is cached by what it computes. An edited formula or a
    redefined class is compiled again, and an unchanged one loads from disk in a new process. If a
    formula reads a global, a class attribute, or a list, dict or array, then distributions that are
    built after a change to it see the change, and earlier ones do not. A change to an attribute of
    any other object is not noticed until the class is defined again. Your own `@njit(cache=True)`
    function keeps the formulas that it was compiled with until its own file changes. A pickle
    refers to your class by name, so the class must be importable where the pickle is opened.

    Examples
    --------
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
        """The set of values that a draw can take, as a constraint from `nd.constraints`."""
        ends = self._law.ends
        if any(end.op is not CONSTANT for end in ends):
            found = [self._summary(name) for name in ("low_end", "high_end")]
        low, high = (end.value if end.op is CONSTANT else found[i] for i, end in enumerate(ends))
        kind = constraints.integer_interval if self._law.kind is int else constraints.interval
        return kind(low, high)

    def enumerate_support(self, expand: bool = True) -> Draws:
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
