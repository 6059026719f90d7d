"""The interface that every family shares."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist
from numbadist import _stored, constraints
from numbadist._core.arrays import (
    PRECISIONS,
    ShapeLike,
    as_array,
    as_shape,
    broadcast,
    checked_out,
    require_exact,
)
from numbadist._core.batch import SMALL, Batch, plain_program, require_on, write
from numbadist._core.conveniences import Conveniences
from numbadist._core.deferral import TakesDask, lazily
from numbadist._core.domains import F64
from numbadist._core.labels import labels_of, require_aligned
from numbadist._core.parameterized import Parameterized
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.cpu.backend import CPU, Program
from numbadist._engine.devices import backend_named, backend_of, to_host
from numbadist._engine.operation import Operation
from numbadist._float_mode import default_mode
from numbadist._rng.keys import AnyKey, Loan, RngLike, key_of
from numbadist._rng.layout import Call

Gradient = dict[str, Any]
Value: TypeAlias = ArrayLike | None
"""The argument `x` of a density or a tail, or `value`, which is torch's name for it."""


def _renamed(x: Value, value: Value) -> Value:
    if x is not None:
        raise TypeError("value is another name for x: give one of them")
    return value


def _renamed_shape(shape: ShapeLike, sample_shape: ShapeLike) -> ShapeLike:
    if as_shape(shape):
        raise TypeError("sample_shape is another name for shape: give one of them")
    return sample_shape


def parameter(name: str) -> Any:
    """The read-only attribute for a parameter."""
    return property(lambda self: self.params[name], doc=f"The parameter `{name}`.")


def alternative(name: str) -> Any:
    """A parameter that is computed, by the formula of its name, when the other one was given."""

    def read(self: Distribution) -> Any:
        return self.params[name] if name in self._form.names else self._summary(name)

    return property(read, doc=f"The parameter `{name}`, as given or as implied.")


class Distribution(Parameterized, Conveniences, TakesDask):
    """The base class of every family. Instances are immutable.

    Each constructor takes these keywords after its parameters.

    dtype
        The dtype of draws. A float dtype is also the precision of the parameters. By default
        Python numbers take the precision of the arrays that they meet.
    device
        Where arrays are kept and results are made. By default, where the parameters are.
    rng
        None, a seed, a `numbadist.Generator` or a NumPy generator. None is the default generator.
    validate_args
        If False, the parameters are neither checked nor copied, and invalid ones give NaN.
    """

    _plain_sampler: Program | None = None

    # What a family offers

    @property
    def has_rsample(self) -> bool:
        """Whether draws have a pathwise gradient."""
        return self._form.law.kind is not int

    @property
    def support(self) -> constraints.Constraint:
        raise NotImplementedError(f"{type(self).__name__} has no support")

    @property
    def has_enumerate_support(self) -> bool:
        """Whether `enumerate_support` works."""
        return False

    def enumerate_support(self, expand: bool = True) -> Any:
        """Every value of a finite support, along a new first axis."""
        raise NotImplementedError(f"{type(self).__name__} has no enumerate_support")

    # Summaries

    @property
    def mean(self) -> Any:
        return self._summary("mean")

    @property
    def variance(self) -> Any:
        return self._summary("variance")

    @property
    def stddev(self) -> Any:
        return self._summary("stddev")

    @property
    def mode(self) -> Any:
        return self._summary("mode")

    def entropy(self) -> Any:
        """The entropy in nats."""
        return self._summary("entropy")

    def perplexity(self) -> Any:
        """`exp(entropy())`."""
        with np.errstate(over="ignore"), self._backend.selected():
            return np.exp(self.entropy())

    # Draws

    def sample(
        self,
        shape: ShapeLike = (),
        *,
        rng: RngLike = None,
        out: Any = None,
        dtype: DTypeLike | None = None,
        device: Any = None,
        chunks: Any = None,
        sample_shape: ShapeLike | None = None,
    ) -> Any:
        """Draw an array of shape `(*shape, *batch_shape, *event_shape)`.

        With `out` and no `shape`, the leading axes of `out` are the shape. With `chunks`, in any
        form that Dask takes, the result is a lazy Dask array of the very same draws.
        `sample_shape` is torch's name for `shape`.
        """
        if sample_shape is not None:
            shape = _renamed_shape(shape, sample_shape)
        full = (shape,) if type(shape) is int and shape >= 0 else as_shape(shape)
        key = self._key if rng is None else key_of(rng)
        if chunks is not None:
            return lazily().sample(self, full, key, chunks, dtype, device, out)
        if out is None:
            return self._draw(full + self._batch_shape, key, dtype, device)
        target = checked_out(out, f"{self._owner}.sample")
        full = (
            full or target.shape[: max(target.ndim - len(self._batch_shape + self.event_shape), 0)]
        )
        self._draw_into(target, full + self._batch_shape, key, dtype, device)
        return out

    def sample_n(
        self,
        n: int,
        *,
        rng: RngLike = None,
        out: Any = None,
        dtype: DTypeLike | None = None,
        device: Any = None,
        chunks: Any = None,
    ) -> Any:
        """`sample((n,))`."""
        if chunks is not None:  # a subclass's `sample` may not know the keyword
            return self.sample((n,), rng=rng, out=out, dtype=dtype, device=device, chunks=chunks)
        return self.sample((n,), rng=rng, out=out, dtype=dtype, device=device)

    def rsample(
        self,
        shape: ShapeLike = (),
        *,
        rng: RngLike = None,
        out: Any = None,
        dtype: DTypeLike | None = None,
        device: Any = None,
        chunks: Any = None,
        sample_shape: ShapeLike | None = None,
    ) -> Any:
        """The same draw as `sample`, for a family with a pathwise gradient."""
        self._require_rsample()
        if sample_shape is not None:
            shape = _renamed_shape(shape, sample_shape)
        if chunks is not None:
            return self.sample(shape, rng=rng, out=out, dtype=dtype, device=device, chunks=chunks)
        return self.sample(shape, rng=rng, out=out, dtype=dtype, device=device)

    def rsample_vjp(
        self,
        shape: ShapeLike = (),
        *,
        rng: RngLike = None,
        out: Any = None,
        dtype: DTypeLike | None = None,
        device: Any = None,
    ) -> tuple[Any, Callable[[ArrayLike], Gradient]]:
        """Draw z as `sample` does, and return it with its pullback.

        `pullback(upstream)` is the gradient of `sum(upstream * z)`, in the parameters' own shapes.
        It replays the draw from its stream, so it keeps no array and `z` may be overwritten.
        """
        self._require_rsample()
        if not {"pullback", "grad_tail"} & set(self._form.law.formulas):
            raise NotImplementedError(f"{type(self).__name__} has no rsample_vjp")
        recorder = _Recorder(self._key if rng is None else key_of(rng))
        z = self.sample(shape, rng=recorder, out=out, dtype=dtype, device=device)
        drawn, precision = as_array(z, "z", complex)
        full, backend = drawn.shape, backend_of(drawn)

        def pullback(upstream: ArrayLike) -> Gradient:
            array = self._checked_upstream(upstream, full, self._form.law.kind)
            targets = self._gradient_shapes()
            context = (backend.put(array),), full, precision or F64, backend
            totals = self._total("pullback", *context, list(targets.values()), recorder.call)
            return dict(zip(targets, totals, strict=True))

        return z, pullback

    def _checked_upstream(self, upstream: ArrayLike, shape: Shape, kind: type = float) -> Array:
        """A pullback's argument as an array, which must broadcast to the draw's shape."""
        what = f"{self._owner}: upstream"
        array, _ = as_array(upstream, what, kind)
        require_aligned(self._owner, self._axis_labels + labels_of(upstream, "upstream"))
        if broadcast(shape, array.shape, what) != shape:
            raise ValueError(f"{what} has shape {array.shape}, but the draw has {shape}")
        return array

    def _require_aligned(self, x: object, weights: object) -> None:
        if labels := labels_of(x, "x") + labels_of(weights, "weights", -len(self.event_shape)):
            require_aligned(self._owner, self._axis_labels + labels)

    def _require_rsample(self) -> None:
        if not self.has_rsample:
            raise NotImplementedError(
                f"{type(self).__name__} has no pathwise gradient; use sample and grad_log_prob"
            )

    def _sampler(
        self, shape: Shape, dtype: np.dtype, backend: Backend
    ) -> tuple[Operation, tuple[Any, ...]]:
        return self._plan(self._draw_quantity(), (), shape, PRECISIONS[dtype] or F64, backend)

    def _draw_quantity(self) -> str:
        """A family may pick a leaner kernel by name: "draw_by_x" takes its variate from `x`.

        Of a batch it may read only each parameter's extremes, which is all that a lazy draw keeps.
        """
        return "draw"

    def _draw(self, shape: Shape, key: AnyKey, dtype: Any, device: Any) -> Any:
        """The generator is claimed last, so that a call that fails leaves it as it was."""
        if self._plain and dtype is None and device is None and (size := math.prod(shape)) <= SMALL:
            if (program := self._plain_sampler) is None:
                program = self._plain_sampler = plain_program(self._form, self._draw_quantity())[0]
            result = np.empty(shape, program.dtype)
            program.run_whole(shape, self._params + (result,), key.claim(size), size)
            return result if shape else result[()]
        dtype = self.dtype if dtype is None else self._checked_dtype(dtype)
        backend = self._backend if device is None else backend_named(device)
        result = backend.empty(shape, dtype)
        step, inputs = self._sampler(shape, dtype, backend)
        backend.map(step, inputs + (result,), shape, key.claim(result.size))
        return result if shape else result[()]

    def _draw_into(self, out: Array, shape: Shape, key: AnyKey, dtype: Any, device: Any) -> None:
        backend = self._backend_to_fill(out, shape, dtype, device)
        write(backend, *self._sampler(shape, out.dtype, backend), out, key.claim)

    def _backend_to_fill(self, out: Array, shape: Shape, dtype: Any, device: Any) -> Backend:
        """Where a draw into `out` is made, once that has passed its checks."""
        wanted = self._checked_dtype(out.dtype if dtype is None else dtype)
        require_exact(out, shape + self.event_shape, wanted, self._owner)
        implied = backend_of(out) if self._backend is CPU else self._backend
        backend = implied if device is None else backend_named(device)
        require_on(backend, out)
        return backend

    # Densities and tails

    def log_prob(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """The log density or log mass, which is -inf outside the support."""
        return self._evaluate("log_prob", x if value is None else _renamed(x, value), out)

    def prob(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """The density or mass."""
        return self._evaluate("prob", x if value is None else _renamed(x, value), out)

    def cdf(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """P(X ≤ x)."""
        return self._evaluate("cdf", x if value is None else _renamed(x, value), out)

    def log_cdf(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """log P(X ≤ x), accurate where the cdf underflows or rounds to 1."""
        return self._evaluate("log_cdf", x if value is None else _renamed(x, value), out)

    def sf(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """P(X > x), accurate where the cdf rounds to 1."""
        return self._evaluate("sf", x if value is None else _renamed(x, value), out)

    def log_sf(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """log P(X > x), accurate where that underflows or rounds to 1."""
        return self._evaluate("log_sf", x if value is None else _renamed(x, value), out)

    def icdf(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """The least value whose cdf is at least x. NaN unless x is in [0, 1]."""
        return self._evaluate("icdf", x if value is None else _renamed(x, value), out)

    def isf(self, x: Value = None, *, out: Any = None, value: Value = None) -> Any:
        """The least value whose sf is at most x. NaN unless x is in [0, 1]."""
        return self._evaluate("isf", x if value is None else _renamed(x, value), out)

    # Likelihood and gradients

    def _gradient_shapes(self) -> dict[str, Shape]:
        triples = zip(self._form.names, self._form.domains, self._params, strict=True)
        return {name: getattr(p, "shape", ()) for name, d, p in triples if d.kind is not int}

    def grad_log_prob(self, x: ArrayLike) -> Gradient:
        """The partial derivatives of `log_prob` at each x, which are 0 outside the support.

        The keys are the real parameters' names and, for a continuous law, "value" for d/dx.
        """
        return self._partials("grad_log_prob", x)

    def grad_log_cdf(self, x: ArrayLike) -> Gradient:
        """The partial derivatives of `log_cdf`, which are 0 where the cdf is exactly 0 or 1."""
        return self._partials("grad_log_cdf", x)

    def grad_log_sf(self, x: ArrayLike) -> Gradient:
        """The partial derivatives of `log_sf`, which are 0 where the sf is exactly 0 or 1."""
        return self._partials("grad_log_sf", x)

    def _partials(self, quantity: str, x: ArrayLike) -> Gradient:
        names = list(self._gradient_shapes()) + ["value"] * (self._form.law.kind is not int)
        context = self._read(quantity, x=x)
        partials = self._evaluate_all(quantity, *context) if names else []
        return dict(zip(names, partials, strict=True))

    def grad_entropy(self) -> Gradient:
        """The partial derivatives of each batch element's entropy."""
        names = list(self._gradient_shapes())
        return dict(zip(names, self._summaries("grad_entropy") if names else [], strict=True))

    def fisher_information(self) -> Any:
        """The covariance of `grad_log_prob` for one draw, of shape `(*batch_shape, k, k)`.

        Its rows are the k real parameters, in the order of `params`.
        """
        triangle, size = self._summaries("fisher_information"), len(self._gradient_shapes())
        matrix = self._backend.empty((*self._batch_shape, size, size), triangle[0].dtype)
        places = itertools.combinations_with_replacement(range(size), 2)
        with self._backend.selected():
            for (i, j), entry in zip(places, triangle, strict=True):
                matrix[..., i, j] = matrix[..., j, i] = entry
        return matrix

    def log_likelihood(self, x: ArrayLike, weights: ArrayLike | None = None) -> Any:
        """`sum(weights * log_prob(x))`, with no temporary array. A weight of 0 drops its term."""
        return self._weighted_total("log_likelihood", "log_prob", x, weights, [()])[0]

    def log_likelihood_and_grad(
        self, x: ArrayLike, weights: ArrayLike | None = None
    ) -> tuple[Any, Gradient]:
        """`log_likelihood` and, from the same pass, its gradient in the parameters' own shapes."""
        targets = self._gradient_shapes()
        quantity, shapes = "likelihood" if targets else "log_prob", [(), *targets.values()]
        total, *grads = self._weighted_total(
            "log_likelihood_and_grad", quantity, x, weights, shapes
        )
        return total, dict(zip(targets, grads, strict=True))

    def _weighted_total(
        self, method: str, quantity: str, x: Any, weights: Any, targets: list[Shape]
    ) -> list[Any]:
        if weights is None:
            return self._unweighted_total(quantity, self._read(method, x=x), targets)
        context = self._read(method, x=x, weights=weights)
        return self._total(f"weighted_{quantity}", *context, targets)

    def _unweighted_total(self, quantity: str, context: Any, targets: list[Shape]) -> list[Any]:
        values, shape, precision, backend = context
        return self._total(quantity, values, shape, precision, backend, targets)

    @classmethod
    def fit(
        cls,
        x: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        censoring: ArrayLike | None = None,
        **fixed: Any,
    ) -> Any:
        """Estimate the parameters that are not `fixed`, by maximum likelihood.

        `weights` are frequencies. `censoring` is, for each row, 0 if x was observed, -1 if the
        value is at most x, and 1 if it is above x. The result is a `FitResult`.
        """
        from numbadist._fit import fit

        with default_mode():
            return fit(cls, x, weights, censoring, fixed)

    # Pickles

    def __reduce__(self) -> tuple[Any, ...]:
        family = type(self)
        exported = getattr(numbadist, family.__name__, None) is family
        record = {
            "version": _stored.DISTRIBUTION_VERSION,
            "family": family.__name__ if exported else family,
            "params": {k: to_host(p) for k, p in self._given().items()},
            "options": self._options(),
        }
        return _stored.load_distribution, (record,), self._extra_attributes() or None

    def _extra_attributes(self) -> dict[str, Any]:
        """What a user's subclass has added."""
        return {name: value for name, value in vars(self).items() if name not in _OWN_ATTRIBUTES}


_OWN_ATTRIBUTES = {*Batch.__annotations__, *vars(Batch), *vars(Parameterized), *vars(Distribution)}


class _Recorder(Loan):
    """For a draw that claims one call."""

    @property
    def call(self) -> Call:
        return self.calls[-1]
