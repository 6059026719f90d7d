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
from numbadist._core.arraymath import working_with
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
    """The base class of every distribution, with the methods that they all share.

    You normally build one of its subclasses, such as `Normal`. Those are immutable. Each takes its
    own parameters first, and then these keywords:

    - `dtype` is the dtype of draws. A float dtype also sets the precision of the parameters.
    - `device` is where arrays are kept and results are computed: "cpu", "cuda", "cuda:1" and so on.
      The default is wherever the parameters are.
    - `rng` is a seed, an `nd.Generator` or a NumPy generator, for the draws that are given no `rng`
      of their own. The default is the generator that `nd.seed` seeds.
    - `validate_args=False` skips checking the parameters and making a private copy of them. An
      invalid parameter then gives NaN in its own elements, and makes an integer draw raise.

    Call this class's own constructor only from a subclass that you write over arrays.

    Parameters
    ----------
    batch_shape : tuple of int, default ()
        The shape of the batch of distributions.
    event_shape : tuple of int, default ()
        The shape of one draw from one distribution.
    validate_args : bool, optional
        Unless this is False, the attributes that `arg_constraints` names are checked.

    Attributes
    ----------
    arg_constraints : dict
        The set of valid values for each parameter, by name.
    has_rsample : bool
        Whether draws can be differentiated with respect to the parameters.
    has_enumerate_support : bool
        Whether the support is finite, so that `enumerate_support` works.

    Notes
    -----
    **Valid parameters.** An invalid value, including NaN, raises a `ValueError` that names the
    family, the parameter, the rule, the value and its index. A wrong type raises `TypeError`.
    Scales, rates and concentrations may range from 1e-300 to 1e300, and counts and their means up
    to 2⁵³. With `validate_args=False`, NaN may also result from a float32 parameter above 2¹²⁶ in
    magnitude, or from a float32 scale or rate below 2⁻¹²⁴.

    **Inputs.** Any array-like is accepted, in any memory layout, except a masked array. Scalar
    inputs give NumPy scalars. Arrays are broadcast by position, also if they come from xarray or
    pandas. If two arguments give the same dimension name to axes that do not line up, that is a
    `ValueError`, but axes with different names are paired as NumPy would pair them. An `out` array
    may overlap an input. A quantity that a distribution lacks raises `NotImplementedError`.

    **Arithmetic.** `2 * d + 1`, `abs(d)`, `np.exp(d)` and the like give the distribution of that
    function of a draw. See `TransformedDistribution`.

    **Indexing.** `d[index]` selects from the batch as from a NumPy array of shape `batch_shape`,
    and never reaches the axes of an event. The result keeps the dtype, precision, device, generator
    and validation of `d`, but not xarray's dimension names. A distribution has no `len` and cannot
    be iterated over, so loop over `np.ndindex(d.batch_shape)`. Indexing raises
    `NotImplementedError` for:

    - a subclass that is written over arrays, or that keeps an array which is not a parameter;
    - a transform of your own, unless it maps single numbers and treats the whole batch alike;
    - a `CatTransform` or `StackTransform` whose `dim` is not a negative axis within the event;
    - an array in the index if the parameters are Dask arrays, unless it has one axis and the rest
      of the index is slices.

    **Subclassing.** To get compiled speed, gradients and `fit`, extend `Family`. You can instead
    extend this class as you would in torch: call its constructor, and define methods over NumPy
    arrays. Some methods then follow from others:

    | If you define | You also get |
    |---|---|
    | `log_prob` or `prob` | the other, and `log_likelihood` |
    | one of `cdf`, `sf`, `log_cdf` and `log_sf` | the rest, by subtraction, which loses far tails |
    | `icdf` or `isf` | the other |
    | `variance` or `stddev` | the other |
    | `rsample` | `sample` |
    | `grad_log_prob` | `log_likelihood_and_grad` |

    Such a subclass runs on the CPU, and works in every wrapper and with `register_kl`. A wrapper
    calls a univariate subclass's methods only inside its `support`, and computes any missing
    quantiles and moments numerically. It passes `rng` and `dtype` to a `sample` that accepts them.
    A `sample` with no `rng` argument draws from its own source, whatever the wrapper's seed.

    A subclass of a built-in family may override methods too. The table then applies to overrides
    of `log_prob`, `cdf`, `icdf`, `variance` and `grad_log_prob`, and `log_sf` follows `sf`. All
    other members stay as the family's, so a new density needs new tails, draws and summaries as
    well. Gradients, `fit`, inherited divergences and compiled code cannot use an override, so they
    raise an error. A subclass that overrides neither the density nor the tails is fitted as the
    family that it extends, without a call of its `__init__`.
    """

    arg_constraints: ClassVar[Mapping[str, constraints.Constraint]] = {}
    """The set in which each parameter lies."""
    has_rsample: bool = False
    """Whether draws have a pathwise gradient."""
    has_enumerate_support: bool = False
    """Whether `enumerate_support` works."""
    _HAS_FORMULAS: ClassVar[bool] = False
    """True for families and wrappers, and False for a class that is written only over arrays."""
    _PERIODIC: ClassVar[bool] = False
    """Values are angles. The density repeats, and the cdf runs from loc - π to loc + π."""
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
        """The shape to which the parameters broadcast. Each element is one distribution."""
        return self._batch_shape

    @property
    def event_shape(self) -> Shape:
        """The shape of one draw from one distribution. It is `()` for a univariate family."""
        return self._event_shape

    @property
    def dtype(self) -> np.dtype:
        """The dtype of draws.

        Notes
        -----
        Python numbers and integer arrays take the precision of any float arrays that they are
        combined with, and are otherwise float64. Combining float32 with float64 gives float64.

        Discrete draws are int64, unless `dtype` or `out` asks for another type. A type is refused,
        before anything is drawn, if a draw would not fit in it with a probability above 2⁻⁶⁴.
        """
        return self._checked_dtype(None)

    @property
    def device(self) -> str:
        """The name of the device where arrays are kept and results are computed. See `to`."""
        return self._backend.name

    @property
    def params(self) -> dict[str, Any]:
        """A dict of the parameters as you gave them, in the constructor's order.

        Each keeps its own shape, and is not broadcast to `batch_shape`.
        """
        return {name: vars(self)[name] for name in self.arg_constraints if name in vars(self)}

    @property
    def support(self) -> constraints.Constraint:
        """The set of values that a draw can take, as a constraint from `nd.constraints`."""
        self._lacks("support")

    def enumerate_support(self, expand: bool = True) -> Draws:
        """List every value of a finite support.

        Parameters
        ----------
        expand : bool, default True
            Whether to repeat the values across the batch. If False, the batch axes have length 1.

        Returns
        -------
        array
            The values along a new first axis, followed by the batch axes and then the event axes.

        Notes
        -----
        Every distribution in the batch must have the same support.
        """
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
        """The expected value, E[X]. For a vector or a matrix, it is that of each entry.

        A mean that diverges is ±inf, and one that diverges in both tails is NaN.

        Notes
        -----
        Where a wrapper has no closed form for its mean, variance or entropy, it computes them
        numerically. The method is deterministic, and aims at 12 digits. A distribution of integers
        is summed, over at most 2²⁵ terms. The cost for a mixture grows as the square of its number
        of components, but every mode is found, whatever its width and weight.

        A moment that diverges as a power law is infinite. If the sum or integral does not converge,
        the result is a `NotImplementedError`. That happens where floats are too far apart, as at a
        pole away from 0, or for a mode that is more than 1e10 of its widths from 0.
        """
        return self._summary("mean")

    @property
    def variance(self) -> Floats:
        """The variance, E[(X - mean)²]. For a vector or a matrix, it is that of each entry."""
        return self._summary("variance")

    @property
    def stddev(self) -> Floats:
        """The standard deviation, which is the square root of `variance`."""
        return self._summary("stddev")

    @property
    def mode(self) -> Draws:
        """The value at which the density or mass is greatest."""
        return self._summary("mode")

    @yielding_property
    def median(self) -> Floats:
        """The median, which is the smallest value whose cdf is at least ½."""
        self._require_ordered("median")
        return self._any_quantile(0.5, upper=False)

    @yielding_property
    def skewness(self) -> Floats:
        """The skewness, E[(X - mean)³] / stddev³.

        It is NaN if the variance is 0 or is not finite. See `moment` for its accuracy.
        """
        return self._standardized_moment("skewness")

    @yielding_property
    def kurtosis(self) -> Floats:
        """The excess kurtosis, E[(X - mean)⁴] / variance² - 3, which is 0 for a normal variable.

        It is NaN if the variance is 0 or is not finite. See `moment` for its accuracy.
        """
        return self._standardized_moment("kurtosis")

    def moment(self, n: int, *, central: bool = False) -> Floats:
        """Return a moment of a real, univariate distribution.

        Parameters
        ----------
        n : int
            The order of the moment, which is 0 or more.
        central : bool, default False
            If True, return E[(X - mean)ⁿ] instead of E[Xⁿ].

        Returns
        -------
        array
            The moment of each distribution in the batch. One that diverges is inf, or -inf if it is
            odd and diverges in the lower tail. An odd moment is NaN if it diverges in both tails,
            or if it is central and the mean is not finite.

        Raises
        ------
        NotImplementedError
            If the moment cannot be computed to its usual accuracy. The message says why.

        Notes
        -----
        `moment(1)` is `mean`, and `moment(2, central=True)` is `variance`. The exception is the
        circular variance of `VonMises`, whose moments are those of the angle between loc - π and
        loc + π.

        Most built-in families have closed forms up to the fourth moment, and affine transforms,
        mixtures and `ZeroInflated` make use of those. Any other moment is computed as by `expect`.
        So a skewness or kurtosis near 0 has an absolute error of about 1e-12. Central moments lose
        digits when the spread is small compared with the distance from 0, and are refused when that
        ratio falls to about 1e-10.

        Examples
        --------
        >>> import numbadist as nd
        >>> float(nd.Exponential(0.5).moment(2))
        8.0
        """
        self._require_ordered("moment")
        if isinstance(n, bool) or not isinstance(n, numbers.Real):
            raise TypeError(f"{self._owner}.moment: n must be an integer, got {type(n).__name__}")
        if not (float(n) >= 0 and float(n).is_integer()):
            raise ValueError(f"{self._owner}.moment: n must be a non-negative integer, got {n}")
        return self._of_moments("moment", n=int(float(n)), central=bool(central))

    def expect(self, function: Callable[[Floats], ArrayLike]) -> Floats:
        """Return E[function(X)] for a real, univariate distribution, by integration or summation.

        Parameters
        ----------
        function : callable
            An elementwise function. It receives a float64 array on the distribution's device, even
            if the distribution is one of integers. It is called far out in the tails, where it may
            overflow but must not raise.

        Returns
        -------
        array
            The expectation for each distribution in the batch. One that diverges is ±inf or NaN.

        Notes
        -----
        The last axes of the function's argument are those of the batch, so the function may use
        arrays of that shape, such as `d.mean`. It may not if the parameters are Dask arrays,
        because it then sees one chunk at a time.

        The function may have jumps, as `lambda x: x > 30` does. But a feature that is narrow enough
        to fall between the integration points is missed, so use `log_prob_between` for the
        probability of an interval.

        One distribution takes milliseconds. The error is about 1e-12 of the expectation of the
        function's absolute value, or 1e-9 if the tail is nearly too heavy for that to exist.
        """
        self._require_ordered("expect")
        if not callable(function):
            kind = type(function).__name__
            raise TypeError(f"{self._owner}.expect: function must be callable, got {kind}")
        return self._of_moments("expect", function=function)

    def interval(self, confidence: ArrayLike) -> tuple[Floats, Floats]:
        """Return the equal-tailed interval that holds a given probability.

        Parameters
        ----------
        confidence : float or array
            The probability inside the interval, from 0 to 1. Any other value gives NaN.

        Returns
        -------
        low, high : array
            The quantiles that leave a probability of (1 - confidence)/2 in each tail.

        Examples
        --------
        >>> import numbadist as nd
        >>> [round(float(end), 2) for end in nd.Normal().interval(0.95)]
        [-1.96, 1.96]
        """
        self._require_ordered("interval")
        level: Any = confidence
        if type(level) is int:
            level = float(level)
        elif not (type(level) is float or is_lazy(level)):
            level = as_array(level, f"{self._owner}.interval: confidence")[0]
        with working_with(level):
            # A negative confidence makes the tail negative, so that its quantiles are NaN.
            tail = (1.0 - level) / 2 - (level < 0) * abs(level - 1.0)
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
        """Return the entropy in nats, E[-log_prob(X)].

        Returns
        -------
        array
            The entropy of each distribution in the batch. For a density it is the differential
            entropy.
        """
        return self._summary("entropy")

    def perplexity(self) -> Floats:
        """Return the perplexity, which is the exponential of the entropy.

        Returns
        -------
        array
            The perplexity of each distribution in the batch.
        """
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
        """Draw random values.

        Parameters
        ----------
        shape : int or tuple of int, default ()
            How many draws to make from each distribution in the batch.
        rng : int, SeedSequence or Generator, optional
            The source of randomness. A seed gives the same draws at every call, while an
            `nd.Generator` or a NumPy generator advances. The default is the distribution's own
            `rng`, then that of a distribution inside it, and then the default generator.
        out : array, optional
            An array to fill and return. If you give no `shape`, the whole of it is filled.
        dtype : dtype, optional
            The dtype of the draws, if it should not be the distribution's.
        device : str, optional
            The device to draw on, if it should not be the distribution's.
        chunks : optional
            Chunk sizes for all the axes of the result, in any form that Dask accepts. The result is
            then a lazy Dask array of the same draws.
        sample_shape : int or tuple of int, optional
            Another name for `shape`, as in torch.

        Returns
        -------
        array
            The draws, of shape `(*shape, *batch_shape, *event_shape)`.

        Notes
        -----
        A Zipf or negative binomial draw that is too large for int64 becomes 2⁶³ - 1, with a
        `RuntimeWarning`.

        **With Dask.** If the parameters are Dask arrays and you give no `chunks`, the batch axes
        are chunked as the parameters are. The draws equal those made in memory on any machine that
        rounds in the same way. For matrices so large that BLAS uses several threads, the last bits
        can also depend on the number of those threads.

        Chunks that split only the first axis are the cheapest. A task holds about one chunk, or up
        to two million numbers if that is more, and the batch of a univariate family can be of any
        size. Other distributions need more memory:

        - For a wrapper or a multivariate family, each task holds all the parameters and at least
          one draw of the whole batch. If a multivariate family is involved, it holds thousands.
        - A `MixtureSameFamily` of five or more components that are not a built-in univariate family
          also makes a first pass to count its choices, and draws from all its components. A large
          batch of such mixtures is slow.

        Lazy draws raise `NotImplementedError` for `Truncated` counts that may exceed 2⁵³, for a
        mixture of that last kind that is nested with another such or with a `Mixture`, and for a
        wrapper around a subclass that overrides `sample`.

        Examples
        --------
        >>> import numbadist as nd
        >>> nd.Normal([0.0, 10.0, 20.0], 2.0).sample(5, rng=0).shape
        (5, 3)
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
        """Draw n random values. This is torch's older way to write `sample(n)`.

        Parameters
        ----------
        n : int
            How many draws to make from each distribution in the batch.
        rng, out, dtype, device, chunks : optional
            As for `sample`.

        Returns
        -------
        array
            The draws, of shape `(n, *batch_shape, *event_shape)`.
        """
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
        """Draw as `sample` does, from a distribution whose draws can be differentiated.

        This exists for code that was written for torch. To get the gradient, call `rsample_vjp`.

        Parameters
        ----------
        shape : int or tuple of int, default ()
            How many draws to make from each distribution in the batch.
        rng, out, dtype, device, chunks, sample_shape : optional
            As for `sample`.

        Returns
        -------
        array
            The same draws that `sample` would give.

        Raises
        ------
        NotImplementedError
            If `has_rsample` is False.
        """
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
        r"""Draw random values, and return a function that gives their gradient.

        This is the reparameterisation, or pathwise, gradient. "vjp" stands for vector-Jacobian
        product.

        Parameters
        ----------
        shape : int or tuple of int, default ()
            How many draws to make from each distribution in the batch.
        rng, out, dtype, device : optional
            As for `sample`.

        Returns
        -------
        z : array
            The same draws that `sample` would give.
        pullback : callable
            `pullback(upstream)` returns the gradient of `sum(upstream * z)` as a dict, with each
            entry in the shape of its parameter. So if `upstream` is the gradient of a loss with
            respect to z, the result is the gradient of that loss with respect to the parameters.

        Notes
        -----
        Every continuous univariate family has this. A draw is differentiated with its cdf F held
        fixed (Figurnov, Mohamed and Mnih, 2018), so that with the density f,

        $$\frac{\partial z}{\partial \theta} = -\frac{\partial F(z) / \partial \theta}{f(z)}.$$

        For `StudentT` and `FisherSnedecor`, torch differentiates the underlying gamma variates
        instead, which gives the same mean and a larger variance. An infinite bound of a
        `TruncatedNormal` has a gradient of 0. For `VonMises` the gradient is that of the angle
        before it is wrapped.

        You may overwrite z before you call the pullback. A family's pullback makes the draws again
        from their random stream, and a wrapper's keeps a private array of their size.

        Examples
        --------
        >>> import numbadist as nd
        >>> z, pullback = nd.Normal(0.0, 1.0).rsample_vjp(100, rng=0)
        >>> float(pullback(1.0)["loc"])
        100.0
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
        """Return the log of the density, or of the probability mass for a discrete distribution.

        Parameters
        ----------
        x : float or array
            The values at which to evaluate. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The log density at each x. It is -inf outside the support, and NaN where x is NaN. The
            axes of a vector or matrix event are removed.

        Examples
        --------
        >>> import numbadist as nd
        >>> nd.Exponential(2.0).log_prob([-1.0, 0.0, 1.0]).round(3)
        array([  -inf,  0.693, -1.307])
        """
        return self._evaluate("log_prob", x if value is None else _renamed(x, value), out)

    def prob(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """Return the density, or the probability mass for a discrete distribution.

        Parameters
        ----------
        x : float or array
            The values at which to evaluate. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The density at each x, which is 0 outside the support.
        """
        return self._evaluate("prob", x if value is None else _renamed(x, value), out)

    def cdf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """Return the cumulative distribution function, P(X ≤ x).

        Parameters
        ----------
        x : float or array
            The values at which to evaluate. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The probability for each x.
        """
        return self._evaluate("cdf", x if value is None else _renamed(x, value), out)

    def log_cdf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """Return log P(X ≤ x), which stays accurate where the cdf underflows or rounds to 1.

        Parameters
        ----------
        x : float or array
            The values at which to evaluate. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The log probability for each x.
        """
        return self._evaluate("log_cdf", x if value is None else _renamed(x, value), out)

    def sf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """Return the survival function, P(X > x), which stays accurate where `1 - cdf` would not.

        Parameters
        ----------
        x : float or array
            The values at which to evaluate. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The probability for each x.
        """
        return self._evaluate("sf", x if value is None else _renamed(x, value), out)

    def log_sf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """Return log P(X > x), which stays accurate where `sf` underflows or rounds to 1.

        Parameters
        ----------
        x : float or array
            The values at which to evaluate. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The log probability for each x.

        Examples
        --------
        >>> import numbadist as nd
        >>> float(nd.Normal().sf(50.0)), round(float(nd.Normal().log_sf(50.0)), 2)
        (0.0, -1254.83)
        """
        return self._evaluate("log_sf", x if value is None else _renamed(x, value), out)

    def log_prob_between(self, low: ArrayLike, high: ArrayLike) -> Floats:
        """Return log P(low < X ≤ high), accurately even for a narrow interval or one in a far tail.

        Parameters
        ----------
        low, high : float or array
            The ends of the interval. Either may be infinite.

        Returns
        -------
        array
            The log probability of each interval. It is -inf where high ≤ low.
        """
        self._require_univariate("log_prob_between")
        if self._lazy or is_lazy(low) or is_lazy(high):
            return lazily().between(self, low, high)
        return extension("_wrappers.between").log_prob_between(self, low, high)

    def icdf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """Return the quantile: the smallest value whose cdf is at least x.

        Parameters
        ----------
        x : float or array
            The probabilities. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The quantiles, which are floats even for a discrete distribution. They are NaN where x
            is not in [0, 1].

        Notes
        -----
        For a discrete distribution, `icdf(0)` is the lowest point of `support`, and `icdf(1)` is
        the highest point that has any probability.
        """
        return self._evaluate("icdf", x if value is None else _renamed(x, value), out)

    def isf(self, x: Value = None, *, out: Out = None, value: Value = None) -> Floats:
        """Return the upper quantile: the smallest value whose survival function is at most x.

        Use this in place of `icdf(1 - x)`, which loses accuracy when x is small.

        Parameters
        ----------
        x : float or array
            The probabilities. They are broadcast against the batch.
        out : array, optional
            An array to write the result into, which is then returned.
        value : float or array, optional
            Another name for `x`, as in torch.

        Returns
        -------
        array
            The quantiles, which are floats even for a discrete distribution. They are NaN where x
            is not in [0, 1].
        """
        return self._evaluate("isf", x if value is None else _renamed(x, value), out)

    # Likelihood and gradients

    def grad_log_prob(self, x: ArrayLike) -> dict[str, Floats]:
        """Return the partial derivatives of `log_prob` at each x.

        Parameters
        ----------
        x : float or array
            The values at which to differentiate.

        Returns
        -------
        dict
            An array for each real parameter, under the name by which you gave it. Integer
            parameters have no entry. A continuous distribution also has "value", the derivative
            with respect to x. A parameter inside a wrapper has a dotted key, such as "d.loc".

        Notes
        -----
        Each array has the shape of `log_prob(x)`. A parameter that is a vector or a matrix adds its
        own axes to that. So does a batch that a wrapper has taken in, such as the components of a
        mixture or the entries of an `Independent`.

        The derivatives are 0 outside the support. At the end of a parameter's range, such as a
        `probs` of 0, a derivative is one-sided and may be infinite. The gradient for a complex
        number is ∂/∂real + i·∂/∂imag, as in torch. The accuracy target is that of `log_prob`.

        Examples
        --------
        >>> import numbadist as nd
        >>> nd.Poisson(2.0).grad_log_prob([0, 2, 4])
        {'rate': array([-1.,  0.,  1.])}
        """
        return self._differentiate("grad_log_prob", x)

    def grad_log_cdf(self, x: ArrayLike) -> dict[str, Floats]:
        """Return the partial derivatives of `log_cdf` at each x, for a univariate distribution.

        Parameters
        ----------
        x : float or array
            The values at which to differentiate.

        Returns
        -------
        dict
            The derivatives, with the keys and shapes of `grad_log_prob`. They are 0 where x is
            infinite, and at or beyond an end of the support.

        Notes
        -----
        The gradients of the tails, draws and entropy are tested against mpmath, down to tails of
        1e-200 and for parameters out to their limits. The relative error allowed is 1e-10, or the
        effect of a change of 1e-13 in the arguments. For counts with tiny means or nearly even
        odds, it is 1e-11. The tests are `test_gradients.py` and `test_cancelling_gradients.py`, in
        `tests/families`. There are these exceptions:

        - Near a zero of the derivative, the relative error reaches 4e-9 for `Gamma` and
          `InverseGamma` at a concentration of 1e9, and for `FisherSnedecor` with `df1` = 2.
        - Within 1e-300 of an end of the support, the gradient of the smaller tail may overflow, and
          that of the other tail is then inf too.

        The noncentral families are slower than the rest, and take tens of microseconds a value.
        """
        return self._differentiate("grad_log_cdf", x)

    def grad_log_sf(self, x: ArrayLike) -> dict[str, Floats]:
        """Return the partial derivatives of `log_sf` at each x, for a univariate distribution.

        Parameters
        ----------
        x : float or array
            The values at which to differentiate.

        Returns
        -------
        dict
            The derivatives, with the keys and shapes of `grad_log_prob`. The rules and limits of
            `grad_log_cdf` apply.
        """
        return self._differentiate("grad_log_sf", x)

    def grad_entropy(self) -> dict[str, Floats]:
        """Return the partial derivatives of the entropy.

        Returns
        -------
        dict
            An array over the batch for each real parameter, with the keys of `grad_log_prob`.

        Notes
        -----
        Where a wrapper's entropy is numerical, so is this, to about 10 digits. It then raises
        `NotImplementedError` if a parameter moves a point of infinite density, as in a truncated
        and shifted `Gamma(0.5, 1)`.

        For a `BetaBinomial` whose concentrations and count all exceed m, the relative error is near
        1e-15·√m. For a `BetaBinomial`, `Multinomial` or `DirichletMultinomial` with nearly equal
        categories, the gradient is near 0 but its absolute error does not shrink with it.
        """
        return self._entropy_gradient()

    def fisher_information(self) -> Floats:
        """Return the Fisher information of one observation from a univariate family.

        Returns
        -------
        array
            The covariance matrix of `grad_log_prob`, of shape `(*batch_shape, k, k)`. Its rows are
            the k real parameters, in the order and the form in which `params` has them.

        Notes
        -----
        Wrappers and multivariate families raise `NotImplementedError`, and so do these:

        - `Uniform`, `Triangular`, `Pareto`, `GeneralizedPareto`, `TruncatedNormal` and others whose
          support depends on a parameter;
        - `NegativeBinomial`, `NegativeBinomial2`, `BetaBinomial`, `NoncentralChi2` and
          `NoncentralF`, which have no closed form for it;
        - `DiscreteUniform`, `Hypergeometric` and `ComplexNormal`, whose parameters are not real.

        `fit` reports the observed information for any distribution.

        For `GeneralizedExtremeValue` the information is smooth through a concentration of 0, and is
        inf at -½ and below. For `Categorical` it is singular, as the weights need not sum to 1.
        """
        self._require_univariate("fisher_information")
        return self._summary("fisher_information")

    def log_likelihood(self, x: ArrayLike, weights: ArrayLike | None = None) -> Floats:
        """Return the sum of `log_prob(x)`, without storing its terms.

        Parameters
        ----------
        x : array
            The observations.
        weights : array, optional
            A factor for each term. A weight of 0 drops its term, even if that is infinite or NaN.

        Returns
        -------
        float
            The sum over all the observations and the whole batch. It is accumulated in float64, and
            does not depend on the number of threads.
        """
        return self._likelihood("log_likelihood", x, weights)[0]

    def log_likelihood_and_grad(
        self, x: ArrayLike, weights: ArrayLike | None = None
    ) -> tuple[Floats, dict[str, Floats]]:
        """Return the log-likelihood and its gradient, from one pass over the data.

        Parameters
        ----------
        x : array
            The observations.
        weights : array, optional
            A factor for each term, as for `log_likelihood`.

        Returns
        -------
        total : float
            The value of `log_likelihood`.
        gradient : dict
            Its derivative for each real parameter, in the shape of that parameter.

        Examples
        --------
        >>> import numbadist as nd
        >>> total, gradient = nd.Poisson(2.0).log_likelihood_and_grad([1, 3, 4])
        >>> float(gradient["rate"])
        1.0
        """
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
        """Estimate the parameters of this family by maximum likelihood.

        Call this on the class, as in `nd.Gamma.fit(x)`. For a mixture or any other distribution
        that is built from parts, use `nd.fit`.

        Parameters
        ----------
        x : array or scipy.stats.CensoredData
            The observations.
        weights : array, optional
            Frequency weights. A weight of 2 counts an observation twice, and a weight of 0 drops
            it, even if it is NaN.
        censoring : array, optional
            A code for each observation: 0 or False if X = x, 1 or True if X > x, and -1 if X ≤ x.
            So a count of "5 or more" is x = 4 with the code 1.
        upper : array, optional
            For interval censoring. An observation with x < upper is only known to lie in
            (x, upper], and one with x = upper is exact. Use ±inf for an open end.
        truncation : tuple of (low, high), optional
            Says that each observation was only recorded because low ≤ X ≤ high. Each bound is a
            number, an array or None.
        axis : int or str, optional
            The axis of x that runs over the observations, or its name in xarray. Each slice along
            it is then fitted separately.
        nan_policy : {"raise", "omit"}, default "raise"
            Whether an observation that is NaN or masked in any argument is an error or is left out.
        start : dict, optional
            Starting values for some or all of the parameters.
        **fixed : float, array or Linear
            Parameters to hold at a value, which may differ between observations, or to model by a
            `Linear` regression. All the others are estimated, even those that have a default.

        Returns
        -------
        FitResult
            The estimates and their standard errors, with methods for intervals and tests.

        Raises
        ------
        ValueError
            If the data are empty, NaN, infinite or outside the support, or lie where the density is
            0 or infinite, as 0 does for `Gamma`. Also if there is plainly no maximum, as when every
            observation is right-censored, or for constant data under `Normal`.

        Notes
        -----
        Weights, censoring and truncation may be combined freely, and stay accurate where a
        probability underflows. The last two need a real, univariate distribution.

        **Convergence.** The search finds a local maximum. A small sample can have several under
        `Cauchy`, `StudentT`, and the noncentral and generalized families. If there is no maximum or
        none is found, you get a `RuntimeWarning` with the cause. The result then holds the best
        point reached, `converged` is False, and the errors and intervals are NaN. Typical causes
        are a `StudentT` on light-tailed data, collinear covariates, separation, a collapsed mixture
        component or an unidentified parameter.

        A maximum on the boundary, as for `Poisson` on all zeros, counts as converged. That
        parameter's standard error is NaN, and the other errors treat it as fixed.

        **Many fits at once.** With `axis`, a slice that is empty, constant or without a maximum is
        False in `converged` and has its reason in `message`. The other slices are not affected, and
        the call gives one warning. Weights, bounds and fixed parameters may broadcast against x,
        lie along the observations, or have the shape of the batch. A shape that could mean two of
        these is an error. All the slices share the same covariates.

        **Particular families.**

        - `Normal` and the other closed forms divide variances by n. The standard error of a complex
          `loc` is the root mean squared modulus of its error.
        - For `Laplace`, `loc` is the median, or midway between the two middle values. The errors
          come from the expected information. With censoring, a `loc` at a kink has no error.
        - For `Uniform`, `DiscreteUniform`, `Pareto`, `GeneralizedPareto` and `TruncatedNormal`, a
          free end of the support is estimated at the most extreme observation, and has no error
          there. Censored observations may keep it further out. For a one-sided `TruncatedNormal`,
          give `high=np.inf`.
        - For `GeneralizedPareto` and `GeneralizedExtremeValue`, the concentration is kept above -1,
          below which the likelihood is unbounded. At -½ or less the errors are NaN. Above about 5,
          the search may stall on a small sample.
        - For `Triangular`, the peak is an observation or an end, and there are no errors.
        - For `ComplexNormal`, `Uniform`, `DiscreteUniform`, `Triangular` and `Pareto`, a fixed
          parameter cannot differ between observations.
        - For `Binomial`, `BetaBinomial` and `Hypergeometric`, an integer parameter is estimated
          only if it is the one parameter left free, and it has no error.
        - For `Categorical`, the categories run from 0 to the largest value with a positive weight.
        - For `PoissonBinomial`, the number of trials is the length of `start["probs"]`, or else the
          largest count. The order of the trials is not identified, and estimates often tie.
        - For `Histogram` and `Empirical`, the weights are the observed proportions. `Histogram`
          needs its `edges`. The `values` of `Empirical` default to the distinct values of x.
        - For `Multinomial` and its relatives the total count is read from x, and so is the
          dimension of `LKJCholesky`.
        - For `LowRankMultivariateNormal`, the rank is that of `start["cov_factor"]`, or else 1.
        - For `VonMises`, x may be any angle. Without censoring, `loc` is estimated in [-π, π]. A
          censored observation is read as an angle between loc - π and loc + π.
        - For `ContinuousBernoulli`, `RelaxedBernoulli` and `LogitRelaxedBernoulli`, the estimate is
          of `probs`, so its logit cannot exceed about 36.

        **On a GPU.** A fit is always computed in float64. For data on a GPU, the likelihood is
        computed there and the fitted distribution lives there. The checks, starting values and
        linear predictors use a copy of the data on the host.

        **With Dask.** `x`, and anything else with a value for each observation, may be a Dask
        array. The estimates are those of a fit in memory, up to rounding, and so are the errors
        raised. Only summaries leave the workers, along with up to 2,000 observations for a start.
        With `axis`, each task gathers and fits a chunk of slices, and the results are NumPy arrays.
        `Triangular` must sort its data, so it refuses more than 262,144 distinct values.

        | Data | Passes over a Dask array |
        |---|---|
        | Counts, with up to 262,144 distinct values | 1 |
        | Continuous, with a closed form | 4 to 12, including the standard errors |
        | Continuous, by a search | about 7 |
        | Covariates, truncation, intervals or per-row parameters | one for each search step |
        | Censored, with a maximum at a kink or an end of the support | hundreds |

        A search for the concentration of a `Gamma` takes about 14 steps.

        Examples
        --------
        >>> import numbadist as nd
        >>> fit = nd.Exponential.fit([1.0, 2.0, 5.0], censoring=[False, False, True])
        >>> round(float(fit.params["rate"]), 4)
        0.25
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
        """Plot a real, univariate distribution with Matplotlib, which the `plot` extra installs.

        Parameters
        ----------
        kind : {"pdf", "cdf", "sf", "qq"}, default "pdf"
            What to draw: the density or mass, the cdf, the survival function, or a Q-Q plot of
            `data` against the distribution.
        data : array, optional
            Finite observations, of shape `(n,)`, or `(n, *batch_shape)` to give each distribution
            its own. They are drawn as a histogram behind a density, as proportions behind masses,
            and as an empirical curve behind a cdf or survival function. A Q-Q plot needs them.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is the current axes, so successive calls overlay.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Notes
        -----
        Masses are drawn as stems, or as an outline if there are more than 150. On linear axes, a
        curve stops just short of any point where the density is infinite. A Q-Q plot puts the i-th
        smallest of n observations against the quantile at (i - ½)/n. It shows at most 2,000 of
        them, including the extremes, and so does an empirical curve. For a `VonMises`, the angles
        in `data` are moved to within π of `loc`.

        A batch of up to 10 distributions gets a colour for each, and a legend of the parameters
        that differ. Up to 1,000 are drawn as thin lines of one colour, and more raise `ValueError`.

        If you set limits on `ax` beforehand, those are used. Otherwise x has this range:

        - It runs from the 0.001 quantile to the 0.999 quantile, or to an end of the support if that
          is near, and it is widened to cover `data`.
        - A heavy tail is cut off 4 interquartile ranges beyond the quartile, unless the density
          there is at least 2% of its typical height, as at a distant mode. Observations that are
          out of view still count towards the scale of the histogram.
        - Nothing is cut off if either axis of `ax` has a log scale.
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
        """Return a copy with some parameters changed.

        Parameters
        ----------
        **params
            The new values, by name. You may switch to another form, such as `logits` in place of
            `probs`. For a wrapper, use the dotted keys of its gradients, such as "d.loc".

        Returns
        -------
        Distribution
            The new distribution. This one is unchanged.

        Examples
        --------
        >>> import numbadist as nd
        >>> nd.Normal(0.0, 1.0).replace(scale=2.0)
        Normal(loc=0.0, scale=2.0)
        """
        self._lacks("replace")

    def expand(self, batch_shape: ShapeLike) -> Self:
        """Return a copy with a larger batch, by broadcasting the parameters.

        Parameters
        ----------
        batch_shape : tuple of int
            The new batch shape. The current one must broadcast to it.

        Returns
        -------
        Distribution
            The new distribution. Its parameters are views, so they take no more memory.
        """
        shape, what = as_shape(batch_shape, "batch_shape"), f"{self._owner}: batch_shape"
        if broadcast(self._batch_shape, shape, what) != shape:
            raise ValueError(f"{what} {self._batch_shape} cannot be expanded to {shape}")
        given = self._given()
        changes = lazily().expanded(self, shape) if self._lazy else self._expanded(shape)
        return self._copy(given | changes)

    def __getitem__(self, index: Index) -> Self:
        """Select from the batch, as from an array of shape `batch_shape`."""
        return indexed(self, index)

    # A law is one object, not a sequence. Python would otherwise iterate by index, and a law with
    # no batch would pass for an empty list.
    __iter__ = None

    def astype(self, dtype: DTypeLike) -> Self:
        """Return a copy with another dtype.

        Parameters
        ----------
        dtype : dtype
            The dtype of draws. A float dtype also sets the precision of the parameters.

        Returns
        -------
        Distribution
            The new distribution.
        """
        return self._copy(self._given(), dtype=np.dtype(dtype), weak=False)

    def to(self, device: Device) -> Self:
        """Return a copy on another device.

        Parameters
        ----------
        device : str
            "cpu", "cuda", or a particular GPU such as "cuda:1".

        Returns
        -------
        Distribution
            The new distribution. On a GPU its results are CuPy arrays, even those with no axes.

        Notes
        -----
        The CUDA code has not yet been run on a GPU. These notes describe its design.

        **Memory.** Inputs on the host are uploaded, but an `out` on the host is an error. Scalar
        parameters stay on the host. Running out of memory raises `MemoryError`, and leaves the
        generator as it was.

        **Validation.** Checking the parameters copies each array on the device and waits for the
        result. `validate_args=False` avoids both, although an integer draw still checks first. A
        validated distribution keeps its constants and its alias table between calls. CuPy has no
        read-only arrays, so do not write to the parameters that it returns.

        **Streams.** Work is queued on CuPy's current stream, or on torch's if CuPy's is the default
        stream. In that case, events order the call with the work on CuPy's stream, and the host
        does not wait. A stream that is being captured into a graph gets no events.

        **Precision.** Sums are kept in float64 and use no atomics, so they repeat from run to run.
        Subnormal float32 numbers are preserved, although CuPy's own arithmetic treats them as 0.
        The following are computed in float32. Everything else is computed in float64 and rounded,
        which is slow on a card with weak float64.

        - `Normal`, `ComplexNormal`, `Uniform`, `Laplace`, `Exponential` and `Bernoulli`.
        - The draws of `Gamma`, `Chi2`, `Beta`, `StudentT`, `Kumaraswamy`, `RelaxedBernoulli` and
          `Triangular`.
        - The `log_prob` of `Gamma`, `Chi2`, `InverseGamma`, `Beta`, `StudentT`, `LogNormal`,
          `Weibull`, `Cauchy`, `HalfCauchy`, `HalfNormal`, `Gumbel`, `Logistic` and `Rayleigh`,
          apart from its constants.

        **Cost.** The pullback of `rsample_vjp` stores its terms before it sums them. The summed
        gradient of a `Categorical` takes time in proportion to values × categories.
        """
        return self._copy(self._given(), device=backend_named(device).name)

    def _moved(self, backend: Backend, precision: np.dtype | None = None) -> Self:
        """This law on a device, and in a precision unless it is written only over arrays."""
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
        """Build from parameters by name, without calling a subclass's constructor."""
        raise NotImplementedError

    def _copy(self, given: dict[str, Any], replaced: Collection[str] = (), **changes: Any) -> Self:
        """Arguments that were not `replaced` have become plain arrays, and keep their labels."""
        copy, kept = self._assemble(given, **self._options() | changes), given.keys() - replaced
        copy._add_labels(tuple(a for a in self._axis_labels if a.argument in kept))
        # A subclass's own attributes might depend on a parameter that was replaced.
        if not (replaced or is_ours(type(self))):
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
    """Return the density, under the name that Paddle gives to `prob`.

    Parameters
    ----------
    x : float or array
        The values at which to evaluate.
    **options
        The keywords of `prob`.

    Returns
    -------
    array
        The density at each x.
    """
    return self.prob(x, **options)  # type: ignore[arg-type]
