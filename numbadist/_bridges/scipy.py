"""A univariate law as a frozen distribution of `scipy.stats`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.stats._distn_infrastructure import rv_continuous_frozen, rv_discrete_frozen

from numbadist._bridges.layout import covering
from numbadist._core.arrays import ShapeLike, as_array, as_shape
from numbadist._core.distribution import Distribution, Draws, Floats
from numbadist._core.domains import F32, F64, I64
from numbadist._engine.cpu.backend import CPU
from numbadist._wrappers.truncated import Truncated
from numbadist.random import Generator

_MOMENTS = {"m": "mean", "v": "variance", "s": "skewness", "k": "kurtosis"}
# The options that tune SciPy's quadrature and summation. Ours needs no tuning.
_TUNING = {"epsabs", "epsrel", "limit", "points", "maxcount", "tolerance", "chunksize"}


def freeze(law: Distribution) -> Any:
    law._require_ordered("to_scipy")
    law._require_values("to_scipy")
    law = law._moved(CPU, F64 if law._precision is F32 else None)
    is_discrete = law.support.is_discrete if law._HAS_FORMULAS else law._kind is int
    return FrozenDiscrete(law) if is_discrete else FrozenContinuous(law)


def _in_double(x: ArrayLike) -> Any:
    array, precision = as_array(x, "x")
    return array.astype(F64) if precision is F32 else array


def _of_value(ours: str) -> Callable[..., Floats]:
    def method(self: Any, x: ArrayLike) -> Floats:
        return getattr(self.law, ours)(_in_double(x))

    method.__doc__ = f"The law's `{ours}`."
    return method


def _draws(law: Distribution, size: ShapeLike | None, source: Any) -> Draws:
    """SciPy's `size` includes the batch's axes. Both of NumPy's kinds of generator have `bytes`."""
    shape = law.batch_shape if size is None else as_shape(size, "size")
    law, lead = covering(law, shape)
    draws = law.sample(lead, rng=np.frombuffer(source.bytes(16), "<u4"))
    if law._PERIODIC:  # into the turn that the tails span
        start = law.icdf(0.0)
        draws = start + (draws - start) % (2 * np.pi)
    return draws.astype(I64 if law._kind is int else F64, copy=False)


class _Unfrozen:
    """A frozen law's `dist`: the family of its shifts and scalings, which `fit` may estimate."""

    def __init__(self, law: Distribution, **options: Any) -> None:
        self.law = law
        super().__init__(**options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return super()._updated_ctor_param() | {"law": self.law}  # type: ignore[misc]

    def _shape_info(self) -> list[Any]:
        return []

    def _argcheck(self) -> Any:
        if self.law.batch_shape:  # SciPy flattens the values, and would pair them with other laws
            raise NotImplementedError("a batch has no unfrozen form: index it before to_scipy()")
        return np.True_

    _cdf, _logcdf = _of_value("cdf"), _of_value("log_cdf")
    _sf, _logsf = _of_value("sf"), _of_value("log_sf")

    def _ppf(self, q: ArrayLike) -> Floats:
        return self.law._any_quantile(q, upper=False)

    def _isf(self, q: ArrayLike) -> Floats:
        return self.law._any_quantile(q, upper=True)

    def _rvs(self, size: ShapeLike | None = None, random_state: Any = None) -> Draws:
        return _draws(self.law, size, random_state)

    def _stats(self, moments: str = "mv") -> list[Floats | None]:
        return [getattr(self.law, name) if m in moments else None for m, name in _MOMENTS.items()]

    def _munp(self, n: int) -> Floats:
        return self.law.moment(n)

    def _entropy(self) -> Floats:
        return self.law.entropy()


class _UnfrozenContinuous(_Unfrozen, stats.rv_continuous):
    _pdf, _logpdf = _of_value("prob"), _of_value("log_prob")


class _UnfrozenDiscrete(_Unfrozen, stats.rv_discrete):
    _pmf, _logpmf = _of_value("prob"), _of_value("log_prob")

    def __new__(cls, *arguments: Any, **options: Any) -> _UnfrozenDiscrete:
        return super().__new__(cls)  # SciPy's takes only its own keywords

    def _argcheck(self) -> Any:
        if self.law._kind is not int:
            raise NotImplementedError("a discrete law whose draws are floats has no unfrozen form")
        return super()._argcheck()


class _Frozen:
    """Its methods go straight to the law. SciPy's would drop a point mass at an end."""

    _UNFROZEN: type

    def __init__(self, law: Distribution) -> None:
        self.law, self.args = law, ()
        self.kwds: dict[str, Any] = {}
        self.a, self.b = (law._any_quantile(0.0, upper) for upper in (False, True))
        self.dist = self._UNFROZEN(law, a=self.a, b=self.b, name=type(law).__name__)

    cdf, logcdf = _of_value("cdf"), _of_value("log_cdf")
    sf, logsf = _of_value("sf"), _of_value("log_sf")

    def ppf(self, q: ArrayLike) -> Floats:
        return self._quantile(_in_double(q), upper=False)

    def isf(self, q: ArrayLike) -> Floats:
        return self._quantile(_in_double(q), upper=True)

    def _quantile(self, q: Any, upper: bool) -> Floats:
        return self.law._any_quantile(q, upper)

    def rvs(self, size: ShapeLike | None = None, random_state: Any = None) -> Draws:
        if random_state is None:
            random_state = self.dist.random_state
        elif isinstance(random_state, Generator):
            random_state = random_state.to_numpy()
        elif not isinstance(random_state, np.random.Generator | np.random.RandomState):
            random_state = np.random.RandomState(operator.index(random_state))
        return _draws(self.law, size, random_state)

    def stats(self, moments: str = "mv") -> Floats | tuple[Floats, ...]:
        found = tuple(getattr(self.law, name) for m, name in _MOMENTS.items() if m in moments)
        return found[0] if len(found) == 1 else found

    def median(self) -> Floats:
        return self.law.median

    def mean(self) -> Floats:
        return self.law.mean

    def var(self) -> Floats:
        return self.law.variance

    def std(self) -> Floats:
        return self.law.stddev

    def moment(self, order: int) -> Floats:
        return self.law.moment(order)

    def entropy(self) -> Floats:
        return self.law.entropy()

    def interval(self, confidence: ArrayLike) -> tuple[Floats, Floats]:
        level = _in_double(confidence)
        if np.any((level < 0) | (level > 1)):
            raise ValueError(f"confidence must be in [0, 1], got {level}")
        return self.ppf((1 - level) / 2), self.isf((1 - level) / 2)

    def expect(
        self,
        func: Callable[[float], float] | None = None,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
        **tuning: object,
    ) -> Floats:
        """E[func(X)] over lb ≤ X ≤ ub. As in SciPy, `func` need only take single numbers."""
        if unknown := tuning.keys() - _TUNING:
            raise TypeError(f"expect does not take {', '.join(sorted(unknown))}")
        law = self.law
        mass: Any = 1.0
        if lb is not None or ub is not None:
            low, high = -np.inf if lb is None else lb, np.inf if ub is None else ub
            mass = np.exp(law.log_prob_between(np.nextafter(low, -np.inf), high))
            if not (conditional or mass.any()):
                return mass
            law = Truncated(law, low, high)
        mean = law.mean if func is None else law.expect(np.vectorize(func, [float]))
        return mean if conditional else mass * mean

    def support(self) -> tuple[Floats, Floats]:
        return self.a, self.b

    def __reduce__(self) -> tuple[object, ...]:
        """It names nothing private, so it opens in any release."""
        attributes = {"random_state": self.dist.random_state}
        return operator.methodcaller("to_scipy"), (self.law,), (None, attributes)

    def __repr__(self) -> str:
        return f"{self.law!r}.to_scipy()"


class FrozenContinuous(_Frozen, rv_continuous_frozen):
    _UNFROZEN = _UnfrozenContinuous
    pdf, logpdf = _of_value("prob"), _of_value("log_prob")


class FrozenDiscrete(_Frozen, rv_discrete_frozen):
    _UNFROZEN = _UnfrozenDiscrete
    pmf, logpmf = _of_value("prob"), _of_value("log_prob")

    def _quantile(self, q: Any, upper: bool) -> Floats:
        """SciPy puts the level 0 one below the lowest point."""
        return super()._quantile(q, upper) - (q == int(upper))
