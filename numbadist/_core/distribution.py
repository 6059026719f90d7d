"""The interface that every distribution has."""

from __future__ import annotations

import contextlib
import copyreg
import functools
import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

import numbadist.constraints as constraints
from numbadist._core import overrides
from numbadist._core.arithmetic import Arithmetic
from numbadist._core.arraymath import home, working_on
from numbadist._core.arrays import ShapeLike, as_array, as_shape, broadcast
from numbadist._core.calls import Calls
from numbadist._core.deferral import extension, is_lazy, lazily
from numbadist._core.foreign_names import ForeignNames
from numbadist._core.higher_moments import has_formula, yield_names, yielding_property
from numbadist._core.indexing import Index, indexed
from numbadist._core.pickling import extra_attributes
from numbadist._engine.backend import Backend, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device, Out, backend_named
from numbadist._float_mode import default_mode
from numbadist._registry import is_ours
from numbadist._rng.keys import RngLike, key_of
from numbadist._stored import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from numbadist._fit.arguments import NanPolicy, Truncation
    from numbadist._fit.linear import Linear
    from numbadist._fit.result import FitResult

Floats: TypeAlias = NDArray[np.floating]
"""A result. It is a NumPy scalar if it has no axes, a CuPy array on a GPU, and lazy with Dask."""
Draws: TypeAlias = NDArray[Any]
Value: TypeAlias = ArrayLike | None
"""The argument `x` of a density or a tail, or `value`, which is torch's name for it."""
Chunks: TypeAlias = int | str | Sequence[object] | Mapping[int, object] | None
PlotKind: TypeAlias = Literal["pdf", "cdf", "sf", "qq"]
_ONE: Shape = ()
"""The shape that asks for one draw."""


class Distribution(Calls, Arithmetic, ForeignNames):
    """The base class of every distribution. The built-in ones are immutable.

    Each of their constructors takes these keywords after its parameters.

    dtype
        The dtype of draws. A float dtype is also the precision of the parameters. By default
        Python numbers take the precision of the arrays that they meet.
    device
        Where arrays are kept and results are made. By default, where the parameters are.
    rng
        None, a seed, a `numbadist.Generator` or a NumPy generator. None is the default generator.
    validate_args
        If False, the parameters are neither checked nor copied, and invalid ones give NaN.

    Arithmetic with numbers, such as `2 * d + 1` or `np.exp(d)`, gives the law of that function
    of a draw.

    A subclass may be written as for torch: call this constructor, and define `log_prob`, `sample`
    and so on over arrays. For compiled speed, gradients and `fit`, extend `Family` instead.
    """

    arg_constraints: ClassVar[Mapping[str, constraints.Constraint]] = {}
    """The set in which each parameter lies."""
    has_rsample: bool = False
    """Whether draws have a pathwise gradient."""
    has_enumerate_support: bool = False
    """Whether `enumerate_support` works."""
    _HAS_FORMULAS: ClassVar[bool] = False
    """A subclass inherits a whole law, of which it may change a part."""
    _PERIODIC: ClassVar[bool] = False
    """Values are angles. The density repeats, and the tails span the turn about `loc`."""
    _LISTS_POINTS: ClassVar[bool] = False
    """It has point masses at any real values, which its parameters list."""

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if not is_ours(cls):
            overrides.complete(cls, cls._HAS_FORMULAS)
            yield_names(cls)
            if "rsample" in cls._overridden and not cls._HAS_FORMULAS:
                cls.has_rsample = vars(cls).get("has_rsample", True)

    def __init__(
        self,
        batch_shape: ShapeLike = (),
        event_shape: ShapeLike = (),
        validate_args: bool | None = None,
    ) -> None:
        """Unless `validate_args` is False, this checks the attributes in `arg_constraints`."""
        self._batch_shape = as_shape(batch_shape, "batch_shape")
        self._event_shape = as_shape(event_shape, "event_shape")
        for name, value in self.params.items() if validate_args or validate_args is None else ():
            rule = self.arg_constraints[name]
            if not (constraints.is_dependent(rule) or np.all(rule.check(value))):
                raise ValueError(f"{self._owner}: {name} must be in {rule!r}, got {value}")

    # Structure

    @property
    def batch_shape(self) -> Shape:
        """The shape to which the parameters broadcast."""
        return self._batch_shape

    @property
    def event_shape(self) -> Shape:
        """The shape of one draw."""
        return self._event_shape

    @property
    def dtype(self) -> np.dtype:
        """The dtype of draws."""
        return self._checked_dtype(None)

    @property
    def device(self) -> str:
        """Where arrays are kept and results are made."""
        return self._backend.name

    @property
    def params(self) -> dict[str, Any]:
        """The parameters as given, in constructor order, each in its own shape."""
        return {name: vars(self)[name] for name in self.arg_constraints if name in vars(self)}

    @property
    def support(self) -> constraints.Constraint:
        """The values that a draw may take."""
        self._lacks("support")

    def enumerate_support(self, expand: bool = True) -> Draws:
        """Every value of a finite support, along a new first axis."""
        self._lacks("enumerate_support")

    @property
    def _kind(self) -> type:
        with contextlib.suppress(NotImplementedError):
            return int if self.support.is_discrete else float
        return float

    def _validate(self) -> None:
        """Raise if a parameter is invalid."""

    def _extended_shape(self, sample_shape: ShapeLike = ()) -> Shape:
        """The shape of a draw. Subclasses that were written for torch call this."""
        return as_shape(sample_shape) + self._batch_shape + self._event_shape

    # Summaries

    @property
    def mean(self) -> Floats:
        """The expected value."""
        return self._summary("mean")

    @property
    def variance(self) -> Floats:
        """The variance of each entry of a draw."""
        return self._summary("variance")

    @property
    def stddev(self) -> Floats:
        """The standard deviation of each entry of a draw."""
        return self._summary("stddev")

    @property
    def mode(self) -> Draws:
        """The likeliest value."""
        return self._summary("mode")

    @yielding_property
    def median(self) -> Floats:
        """The least value whose cdf is at least ½."""
        self._require_ordered("median")
        return self._any_quantile(0.5, upper=False)

    @yielding_property
    def skewness(self) -> Floats:
        """The third central moment, over the cube of the standard deviation."""
        return self._standardized_moment("skewness")

    @yielding_property
    def kurtosis(self) -> Floats:
        """The fourth central moment over the squared variance, less a Normal's, which is 3."""
        return self._standardized_moment("kurtosis")

    def moment(self, n: int, *, central: bool = False) -> Floats:
        """E[Xⁿ], or E[(X - mean)ⁿ] if `central`, for a whole number n ≥ 0.

        One that diverges is ±inf, or NaN if it is odd and diverges on both sides.
        """
        self._require_ordered("moment")
        if isinstance(n, bool) or not isinstance(n, numbers.Real):
            raise TypeError(f"{self._owner}.moment: n must be an integer, got {type(n).__name__}")
        if not (float(n) >= 0 and float(n).is_integer()):
            raise ValueError(f"{self._owner}.moment: n must be a non-negative integer, got {n}")
        return self._of_moments("moment", n=int(float(n)), central=bool(central))

    def expect(self, function: Callable[[Floats], ArrayLike]) -> Floats:
        """E[function(X)], by quadrature or summation. One that diverges is ±inf or NaN.

        The function acts on each number of a float64 array, whose last axes are the batch's.
        """
        self._require_ordered("expect")
        if not callable(function):
            kind = type(function).__name__
            raise TypeError(f"{self._owner}.expect: function must be callable, got {kind}")
        return self._of_moments("expect", function=function)

    def interval(self, confidence: ArrayLike) -> tuple[Floats, Floats]:
        """The ends (low, high) that leave (1 - confidence)/2 in each tail.

        They are NaN unless the confidence is in [0, 1].
        """
        self._require_ordered("interval")
        level: Any = confidence
        if type(level) is int:
            level = float(level)
        elif not (type(level) is float or is_lazy(level)):
            level = as_array(level, f"{self._owner}.interval: confidence")[0]
        with working_on(CPU if is_lazy(level) else home(level)):
            tail = (1.0 - level) / 2 - (level < 0) * abs(level - 1.0)  # which is then no level
        return self._any_quantile(tail, upper=False), self._any_quantile(tail, upper=True)

    def _require_ordered(self, quantity: str) -> None:
        self._require_univariate(quantity)
        if self._kind is complex:
            self._lacks(quantity, "its values are complex")

    def _any_quantile(self, level: ArrayLike, upper: bool) -> Floats:
        if not self._HAS_FORMULAS:
            return extension("_wrappers.moments").quantile_of(self, level, upper)
        return self.isf(level) if upper else self.icdf(level)

    def _standardized_moment(self, name: str) -> Floats:
        self._require_ordered(name)
        if has_formula(self, name):
            return self._summary(name)
        return self._of_moments("standardized", name=name)

    def _of_moments(self, task: str, **options: object) -> Floats:
        compute = functools.partial(getattr(extension("_wrappers.moments"), task), **options)
        return lazily().over_batches(task, compute, self) if self._lazy else compute(self)

    def entropy(self) -> Floats:
        """The entropy in nats."""
        return self._summary("entropy")

    def perplexity(self) -> Floats:
        """`exp(entropy())`."""
        with np.errstate(over="ignore"), self._backend.selected():
            return np.exp(self.entropy())

    # Draws

    def sample(
        self,
        shape: ShapeLike = (),
        *,
        rng: RngLike = None,
        out: Out = None,
        dtype: DTypeLike | None = None,
        device: Device = None,
        chunks: Chunks = None,
        sample_shape: ShapeLike | None = None,
    ) -> Draws:
        """Draw an array of shape `(*shape, *batch_shape, *event_shape)`.

        With `out` and no `shape`, the leading axes of `out` are the shape. With `chunks`, in any
        form that Dask takes, the result is a lazy Dask array of the very same draws.
        `sample_shape` is torch's name for `shape`.
        """
        if sample_shape is not None:
            shape = _renamed_shape(shape, sample_shape)
        lead = (
            (shape,)
            if type(shape) is int and shape >= 0
            else as_shape(shape)
            if shape is not _ONE
            else _ONE
        )
        key = self._key if rng is None else key_of(rng)
        if chunks is not None:
            return lazily().sample(self, lead, key, chunks, dtype, device, out)
        if out is None:
            return self._draw(lead + self._batch_shape, key, dtype, device)
        full, target = self._shape_and_target(lead, out, f"{self._owner}.sample")
        self._draw(full, key, dtype, device, target)
        return out  # type: ignore[return-value]

    def sample_n(
        self,
        n: int,
        *,
        rng: RngLike = None,
        out: Out = None,
        dtype: DTypeLike | None = None,
        device: Device = None,
        chunks: Chunks = None,
    ) -> Draws:
        """`sample((n,))`."""
        options = _given(rng=rng, out=out, dtype=dtype, device=device, chunks=chunks)
        return self.sample((n,), **options)

    def rsample(
        self,
        shape: ShapeLike = (),
        *,
        rng: RngLike = None,
        out: Out = None,
        dtype: DTypeLike | None = None,
        device: Device = None,
        chunks: Chunks = None,
        sample_shape: ShapeLike | None = None,
    ) -> Draws:
        """The same draw as `sample`, for a family with a pathwise gradient."""
        self._require_rsample()
        shape = shape if sample_shape is None else _renamed_shape(shape, sample_shape)
        options = _given(rng=rng, out=out, dtype=dtype, device=device, chunks=chunks)
        return self.sample(shape, **options)

    def rsample_vjp(
        self,
        shape: ShapeLike = (),
        *,
        rng: RngLike = None,
        out: Out = None,
        dtype: DTypeLike | None = None,
        device: Device = None,
    ) -> tuple[Draws, Callable[[ArrayLike], dict[str, Floats]]]:
        """Draw z as `sample` does, and return it with its pullback.

        `pullback(upstream)` is the gradient of `sum(upstream * z)`, in the parameters' own shapes.
        It does not rely on `z`, which may be overwritten.
        """
        self._require_values("rsample_vjp")
        self._require_pullback()
        key = self._key if rng is None else key_of(rng)
        full, target = self._shape_and_target(as_shape(shape), out, f"{self._owner}.rsample_vjp")
        z, pullback = self._draw_and_pullback(full, key, dtype, device, target)
        return z if out is None else out, pullback  # type: ignore[return-value]

    def _require_rsample(self) -> None:
        if not self.has_rsample:
            self._lacks("pathwise gradient; use sample and grad_log_prob")

    def _require_pullback(self) -> None:
        """`rsample` needs less than this, as it only draws."""
        self._require_rsample()

    # Densities and tails

    def log_prob(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """The log density or log mass, which is -inf outside the support."""
        return self._evaluate("log_prob", x if value is None else _renamed(x, value), out)

    def prob(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """The density or mass."""
        return self._evaluate("prob", x if value is None else _renamed(x, value), out)

    def cdf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """P(X ≤ x)."""
        return self._evaluate("cdf", x if value is None else _renamed(x, value), out)

    def log_cdf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """log P(X ≤ x), accurate where the cdf underflows or rounds to 1."""
        return self._evaluate("log_cdf", x if value is None else _renamed(x, value), out)

    def sf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """P(X > x), accurate where the cdf rounds to 1."""
        return self._evaluate("sf", x if value is None else _renamed(x, value), out)

    def log_sf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """log P(X > x), accurate where that underflows or rounds to 1."""
        return self._evaluate("log_sf", x if value is None else _renamed(x, value), out)

    def log_prob_between(self, low: ArrayLike, high: ArrayLike) -> Floats:
        """log P(low < X ≤ high), accurate however narrow or far out the interval is.

        Either end may be infinite. An empty interval, with high ≤ low, gives -inf.
        """
        self._require_univariate("log_prob_between")
        if self._lazy or is_lazy(low) or is_lazy(high):
            return lazily().between(self, low, high)
        return extension("_wrappers.between").log_prob_between(self, low, high)

    def icdf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """The least value whose cdf is at least x. NaN unless x is in [0, 1]."""
        return self._evaluate("icdf", x if value is None else _renamed(x, value), out)

    def isf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """The least value whose sf is at most x. NaN unless x is in [0, 1]."""
        return self._evaluate("isf", x if value is None else _renamed(x, value), out)

    # Likelihood and gradients

    def grad_log_prob(self, x: ArrayLike) -> dict[str, Floats]:
        """The partial derivatives of `log_prob` at each x, which are 0 outside the support.

        The keys are the real parameters' names and, for a continuous law, "value" for d/dx. An
        inner law's parameter has a dotted name, such as "d.loc". A parameter that is a vector or
        a matrix adds its own axes.
        """
        return self._differentiate("grad_log_prob", x)

    def grad_log_cdf(self, x: ArrayLike) -> dict[str, Floats]:
        """The partial derivatives of `log_cdf`, which are 0 where the cdf is exactly 0 or 1."""
        return self._differentiate("grad_log_cdf", x)

    def grad_log_sf(self, x: ArrayLike) -> dict[str, Floats]:
        """The partial derivatives of `log_sf`, which are 0 where the sf is exactly 0 or 1."""
        return self._differentiate("grad_log_sf", x)

    def grad_entropy(self) -> dict[str, Floats]:
        """The partial derivatives of each batch element's entropy, keyed as in `grad_log_prob`."""
        return self._entropy_gradient()

    def fisher_information(self) -> Floats:
        """The covariance of `grad_log_prob` for one draw, of shape `(*batch_shape, k, k)`.

        Its rows are the k real parameters, in the order of `params`. Only univariate families have
        it. A Categorical's is singular, as the total of its weights is free.
        """
        self._require_univariate("fisher_information")
        return self._summary("fisher_information")

    def log_likelihood(self, x: ArrayLike, weights: ArrayLike | None = None) -> Floats:
        """`sum(weights * log_prob(x))`, with no temporary array. A weight of 0 drops its term."""
        return self._likelihood("log_likelihood", x, weights)[0]

    def log_likelihood_and_grad(
        self, x: ArrayLike, weights: ArrayLike | None = None
    ) -> tuple[Floats, dict[str, Floats]]:
        """`log_likelihood` and, from the same pass, its gradient in the parameters' own shapes."""
        return self._likelihood("log_likelihood_and_grad", x, weights)

    @classmethod
    def fit(
        cls,
        x: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        censoring: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        truncation: Truncation | None = None,
        axis: int | str | None = None,
        nan_policy: NanPolicy = "raise",
        start: Mapping[str, ArrayLike] | None = None,
        **fixed: ArrayLike | Linear,
    ) -> FitResult:
        """Estimate this family's parameters by maximum likelihood. `nd.fit` fits any law.

        Parameters
        ----------
        x : array or scipy.stats.CensoredData
            A value for each row.
        weights : array, optional
            Frequencies: 2 is the row twice, and 0 drops it.
        censoring : array, optional
            For each row: 0 if x was observed, -1 if the value is at most x, and 1 if it is above x.
        upper : array, optional
            A row with x < upper lies in (x, upper]. Either end may be infinite.
        truncation : (low, high), optional
            Each row was seen only because low ≤ X ≤ high. An end is a number, an array or None.
        axis : int or str, optional
            The axis of x that has the rows. Each slice along it is fitted by itself.
        nan_policy : "raise" or "omit"
            Whether a row that has a NaN in any argument is an error, or is left out.
        start : dict, optional
            Starting values for some of the parameters.
        **fixed
            Parameters to hold at a value, or to make a regression by `Linear`.
        """
        if changed := cls._overridden & (overrides.DENSITY | overrides.TAILS):
            raise NotImplementedError(overrides.cannot_honour(cls, "fit", changed))
        scheme = {"weights": weights, "censoring": censoring, "upper": upper}
        options = {"truncation": truncation, "axis": axis, "nan_policy": nan_policy, "start": start}
        with default_mode():
            return extension("_fit").fit_family(cls, x, fixed, scheme | options)

    def plot(
        self, kind: PlotKind = "pdf", data: ArrayLike | None = None, ax: Axes | None = None
    ) -> Axes:
        """Draw a univariate law on Matplotlib's axes `ax`, or on the current ones. Return them.

        `kind` is "pdf" for the density or mass, "cdf", "sf", or "qq" for `data` against the law's
        quantiles. Behind the other kinds, `data` is drawn as a histogram or as an empirical tail.
        It has the shape `(rows,)` or `(rows, *batch_shape)`.
        """
        with default_mode():
            return extension("_plot").plot(self, kind, data, ax)

    def to_scipy(self) -> Any:
        """This univariate law as a frozen `scipy.stats` distribution.

        Its methods have SciPy's names and conventions, and this law computes them, so they keep
        its accuracy in the tails. It works with `probplot`, `kstest` and whatever else takes a
        frozen distribution.

        Returns
        -------
        rv_continuous_frozen or rv_discrete_frozen
            The second, which has `pmf` in place of `pdf`, if the law is discrete.

        Raises
        ------
        NotImplementedError
            If the law is multivariate or complex, or its parameters are Dask arrays.

        Notes
        -----
        Results are NumPy arrays, computed on the CPU in float64. A batch acts as array parameters
        do in SciPy. `rvs` draws from its `random_state`, as SciPy's does, and not from this law's
        generator. Where a continuous law has a point mass, as a `Censored` one does, `pdf` gives
        that mass.

        Examples
        --------
        >>> import numbadist as nd
        >>> frozen = nd.Gamma(2.0, 1.0).to_scipy()
        >>> round(float(frozen.logsf(1000.0)), 4)
        -993.0912
        """
        return extension("_bridges.scipy").freeze(self)

    # Copies

    def replace(self, **params: Any) -> Self:
        """A copy with some parameters changed.

        `logits` may replace `probs`, and so on. The keys of a gradient, such as "d.loc", work too.
        """
        self._lacks("replace")

    def expand(self, batch_shape: ShapeLike) -> Self:
        """A copy whose parameters are broadcast to `batch_shape`, as views."""
        shape, what = as_shape(batch_shape, "batch_shape"), f"{self._owner}: batch_shape"
        if broadcast(self._batch_shape, shape, what) != shape:
            raise ValueError(f"{what} {self._batch_shape} cannot be expanded to {shape}")
        given = self._given()
        changes = lazily().expanded(self, shape) if self._lazy else self._expanded(shape)
        return self._copy(given | changes)

    def __getitem__(self, index: Index) -> Self:
        """The batch, indexed as an array of shape `batch_shape` would be."""
        return indexed(self, index)

    # A law is one object, not a sequence. Python would otherwise iterate by index, and a law with
    # no batch would pass for an empty list.
    __iter__ = None

    def astype(self, dtype: DTypeLike) -> Self:
        """A copy with the given `dtype`."""
        return self._copy(self._given(), dtype=np.dtype(dtype), weak=False)

    def to(self, device: Device) -> Self:
        """A copy on the given device."""
        return self._copy(self._given(), device=backend_named(device).name)

    def _moved(self, backend: Backend, precision: np.dtype | None = None) -> Self:
        """This law on a device, and in a precision if it has a choice of those."""
        d = self
        if precision is not None and precision is not self._precision and self._HAS_FORMULAS:
            d = self.astype(precision)
        return d if backend is d._backend else d.to(backend.name)

    def _given(self) -> dict[str, Any]:
        """The arguments that rebuild this distribution."""
        self._lacks("copy with another batch, dtype or device", overrides.ADVICE)

    def _expanded(self, shape: Shape) -> dict[str, Any]:
        """The arguments that change when the batch is broadcast to a shape."""
        raise NotImplementedError

    def _options(self) -> dict[str, Any]:
        """The constructor's keywords. `weak` says that the parameters set no precision."""
        return {
            "dtype": None if self._dtype is None else self._dtype.name,
            "device": None if self._backend is CPU else self.device,
            "rng": self._key,
            "validate_args": self._validated,
            "weak": self._precision is None,
        }

    @classmethod
    def _assemble(cls, params: dict[str, Any], weak: bool = False, **options: Any) -> Self:
        """Build from names, passing by a subclass's constructor."""
        raise NotImplementedError

    def _copy(self, given: dict[str, Any], replaced: Collection[str] = (), **changes: Any) -> Self:
        """Arguments that were not `replaced` have become plain arrays, and keep their labels."""
        copy, kept = self._assemble(given, **self._options() | changes), given.keys() - replaced
        copy._add_labels(tuple(a for a in self._axis_labels if a.argument in kept))
        if not (replaced or is_ours(type(self))):  # they might depend on what was replaced
            vars(copy).update(extra_attributes(self))
        return copy

    def _stored_form(self) -> tuple[Callable[[Record], object], Record]:
        """The function in `_stored` that rebuilds it, and the record which that takes."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[object, ...]:
        if not self._HAS_FORMULAS:
            return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]
        if self._lazy:  # this lasts no longer than a pickled Dask array does
            return lazily().assembler(self), (self._given(),)
        load, record = self._stored_form()
        return load, (record,), extra_attributes(self) or None

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value}" for name, value in self.params.items())
        return f"{type(self).__name__}({shown})"


def parameter(name: str) -> Any:
    """The read-only attribute for a parameter."""
    return property(lambda self: self.params[name], doc=f"The parameter `{name}`.")


def _given(**options: object) -> dict[str, Any]:
    """A subclass's `sample` may not know a keyword that the caller did not use."""
    return {name: value for name, value in options.items() if value is not None}


def _renamed(x: Value, value: Value) -> Value:
    if x is not None:
        raise TypeError("value is another name for x: give one of them")
    return value


def _renamed_shape(shape: ShapeLike, sample_shape: ShapeLike) -> ShapeLike:
    if as_shape(shape):
        raise TypeError("sample_shape is another name for shape: give one of them")
    return sample_shape


def paddles_probs(self: Distribution, x: Value = None, **options: Out | Value) -> Floats:
    """Paddle's name for `prob`."""
    return self.prob(x, **options)  # type: ignore[arg-type]
