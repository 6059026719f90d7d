"""The Generator class."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from numbadist import _stored
from numbadist._core.arrays import ShapeLike, as_array, as_shape, broadcast, checked_out
from numbadist._core.distribution import Distribution
from numbadist._core.domains import I64
from numbadist._engine.devices import backend_named
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.discrete.bernoulli import Bernoulli
from numbadist._families.discrete.categorical import Categorical
from numbadist._families.discrete.geometric import Geometric
from numbadist._families.discrete.poisson import Poisson
from numbadist._rng.keys import BorrowedKey, Key, RngLike, Seed, key_of
from numbadist.random import _forms, _masks
from numbadist.random._integers import integer_range
from numbadist.random._states import make_states

Size = ShapeLike | None
DType = DTypeLike | None


class Generator:
    """A source of random arrays, with the methods and conventions of NumPy's Generator.

    Samplers also take `dtype`, `out` and `device`. Threads may share a generator: no two calls
    ever get the same stream. The draws are not NumPy's for the same seed.
    """

    __slots__ = ("_key",)

    def __init__(self, seed: Seed = None) -> None:
        self._key = Key(seed)

    @classmethod
    def _with_key(cls, key: Key) -> Self:
        self = cls.__new__(cls)
        self._key = key
        return self

    @property
    def state(self) -> dict[str, Any]:
        """A small, versioned, JSON-safe dict. Assign one to return to it."""
        return self._key.state

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        self._key.state = state

    def spawn(self, n_children: int) -> list[Generator]:
        """Independent child generators. Spawning does not change this one's draws."""
        return [self._with_key(self._key.spawn()) for _ in range(_count(n_children, "n_children"))]

    def states(self, n: int, *, device: Any = None) -> Any:
        """Independent streams for compiled code, as in `nd.Normal(0, 1).sample(states[i])`.

        The result is an array of n xoroshiro records (`s0`, `s1`): a NumPy array, or a Numba
        device array on a GPU. Stream i does not depend on n or on the device.
        """
        return make_states(_count(n, "n"), self._key, backend_named(device or "cpu"))

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.load_generator, (self._key,)

    def __repr__(self) -> str:
        return "Generator(xoroshiro128++)"

    def _draw(self, law: Distribution, size: Size, dtype: DType, out: Any, device: Any) -> Any:
        """NumPy's rule: `size` is the whole shape, and the parameters must broadcast to it."""
        owner, shape = law._form.owner, law._batch_shape
        target = None if out is None else checked_out(out, owner)
        if size is not None:
            shape = (size,) if type(size) is int and size >= 0 else as_shape(size, "size")
        elif target is not None:
            shape = target.shape
        if broadcast(law._batch_shape, shape, f"{owner}: size") != shape:
            raise ValueError(f"{owner}: parameters of shape {law._batch_shape} exceed size {shape}")
        if target is None:
            return law._draw(shape, self._key.claim, dtype, device)
        law._draw_into(target, shape, self._key.claim, dtype, device)
        return out

    def random(
        self, size: Size = None, dtype: DType = None, out: Any = None, *, device: Any = None
    ) -> Any:
        """Uniform draws in [0, 1)."""
        return self.uniform(0.0, 1.0, size, dtype=dtype, out=out, device=device)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Uniform draws in [low, high). If the two are equal, that is the draw."""
        law = Distribution._transient(_forms.UNIFORM, (low, high), device)
        return self._draw(law, size, dtype, out, device)

    def standard_normal(
        self, size: Size = None, dtype: DType = None, out: Any = None, *, device: Any = None
    ) -> Any:
        """Normal draws with mean 0 and deviation 1."""
        return self.normal(0.0, 1.0, size, dtype=dtype, out=out, device=device)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Normal draws. `scale` may be 0. A complex `loc` or dtype gives circular complex draws."""
        form = _forms.COMPLEX_NORMAL if _asks_for_complex(loc, dtype, out) else _forms.NORMAL
        law = Distribution._transient(form, (loc, scale), device)
        return self._draw(law, size, dtype, out, device)

    def laplace(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Laplace draws. `scale` may be 0."""
        law = Distribution._transient(_forms.LAPLACE, (loc, scale), device)
        return self._draw(law, size, dtype, out, device)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DType = None,
        method: str = "zig",
        out: Any = None,
        *,
        device: Any = None,
    ) -> Any:
        """Exponential draws with mean 1. Both of NumPy's methods give the same draws here."""
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', got {method!r}")
        return self.exponential(1.0, size, dtype=dtype, out=out, device=device)

    def exponential(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Exponential draws with mean `scale`, which may be 0."""
        law = Distribution._transient(_forms.EXPONENTIAL, (scale,), device)
        return self._draw(law, size, dtype, out, device)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DType = None,
        out: Any = None,
        *,
        device: Any = None,
    ) -> Any:
        """Gamma draws with scale 1."""
        return self.gamma(shape, 1.0, size, dtype=dtype, out=out, device=device)

    def gamma(
        self,
        shape: ArrayLike,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Gamma draws. The second parameter is a scale, where `Gamma` takes a rate."""
        law = Gamma._transient(_forms.GAMMA, (shape, scale), device)
        return self._draw(law, size, dtype, out, device)

    def standard_cauchy(
        self, size: Size = None, *, dtype: DType = None, out: Any = None, device: Any = None
    ) -> Any:
        """Cauchy draws with median 0 and scale 1."""
        law = Distribution._transient(_forms.CAUCHY, (0.0, 1.0), device)
        return self._draw(law, size, dtype, out, device)

    def gumbel(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Gumbel draws. `scale` may be 0."""
        law = Distribution._transient(_forms.GUMBEL, (loc, scale), device)
        return self._draw(law, size, dtype, out, device)

    def logistic(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Logistic draws. `scale` may be 0."""
        law = Distribution._transient(_forms.LOGISTIC, (loc, scale), device)
        return self._draw(law, size, dtype, out, device)

    def lognormal(
        self,
        mean: ArrayLike = 0.0,
        sigma: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Draws whose logs are normal, with the given mean and deviation."""
        law = Distribution._transient(_forms.LOGNORMAL, (mean, sigma), device)
        return self._draw(law, size, dtype, out, device)

    def rayleigh(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Rayleigh draws. `scale` may be 0."""
        law = Distribution._transient(_forms.RAYLEIGH, (scale,), device)
        return self._draw(law, size, dtype, out, device)

    def weibull(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Weibull draws with scale 1. A concentration `a` of 0 gives 0."""
        law = Distribution._transient(_forms.WEIBULL, (1.0, a), device)
        return self._draw(law, size, dtype, out, device)

    def pareto(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Lomax draws: `Pareto(1, a)`, less 1."""
        law = Distribution._transient(_forms.PARETO, (1.0, a), device)
        return self._draw(law, size, dtype, out, device)

    def geometric(
        self,
        p: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """The trials up to and including the first success: `Geometric(p)`, plus 1."""
        law = Geometric._transient(_forms.GEOMETRIC, (p,), device)
        return self._draw(law, size, dtype, out, device)

    def poisson(
        self,
        lam: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Poisson counts with mean `lam`."""
        law = Poisson._transient(_forms.POISSON, (lam,), device)
        return self._draw(law, size, dtype, out, device)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DType = None,
        endpoint: bool = False,
        *,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Uniform integers in [low, high), or in [0, low) if there is no `high`.

        With `endpoint`, the upper bound is included. The dtype may be any integer type, or bool.
        """
        if dtype is None:
            dtype = I64 if out is None else checked_out(out, "Generator.integers").dtype
        low, high = (0, low) if high is None else (low, high)
        bounds = integer_range(low, high, np.dtype(dtype), endpoint)
        law = Distribution._transient(_forms.INTEGERS, bounds, device)
        return self._draw(law, size, dtype, out, device)

    def categorical(
        self,
        logits: ArrayLike,
        num_samples: int,
        *,
        dtype: DType = None,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """Indices along the last axis of `logits`, with replacement: `(*batch, num_samples)`."""
        law = Categorical._transient(_forms.CATEGORICAL, (logits,), device)
        size = (*law._batch_shape, _count(num_samples, "num_samples"))
        law._params, law._batch_shape = (law._params[0][..., None, :],), (*law._batch_shape, 1)
        return self._draw(law, size, dtype, out, device)

    def dropout_mask(
        self,
        shape: ShapeLike,
        keep_prob: ArrayLike,
        *,
        packed: bool = False,
        out: Any = None,
        device: Any = None,
    ) -> Any:
        """A bool array whose entries are true with probability `keep_prob`.

        With `packed`, the result is `np.packbits` of that same mask: flat, and an eighth the size.
        """
        law = Bernoulli._transient(_forms.DROPOUT, (keep_prob,), device)
        shape = as_shape(shape)
        if not packed:
            return self._draw(law, shape, np.bool_, out, device)
        return _masks.packed_mask(law, shape, self._key, out)

    def choice_with_mask(
        self, mask: ArrayLike, count: int, *, device: Any = None
    ) -> tuple[Any, Any]:
        """Choose `count` true entries of `mask`, without replacement and in random order.

        Returns `(index, valid)`. `index` is `(count, mask.ndim)`. If the true entries run out,
        its last rows are zeros, and `valid` is false for them.
        """
        return _masks.choose(mask, _count(count, "count"), self._key, device)


def _count(n: Any, what: str) -> int:
    try:
        count = operator.index(n)
    except TypeError:
        raise TypeError(f"{what} must be an int, got {n!r}") from None
    if count < 0:
        raise ValueError(f"{what} must not be negative, got {count}")
    return count


def _asks_for_complex(loc: Any, dtype: DType, out: Any) -> bool:
    if (
        type(loc) is not float
        and as_array(loc, "Generator.normal: loc", complex)[0].dtype.kind == "c"
    ):
        return True
    if dtype is None and out is not None:
        dtype = checked_out(out, "Generator.normal").dtype
    return dtype is not None and np.dtype(dtype).kind == "c"


def default_rng(seed: RngLike = None) -> Generator:
    """A generator from a seed, or from fresh entropy if there is none.

    A `Generator` is returned as it is. A NumPy generator is advanced to seed a new one.
    """
    if isinstance(seed, Generator):
        return seed
    key = Key() if seed is None else key_of(seed)
    if isinstance(key, BorrowedKey):
        key = Key(key.claim()[:2])
    return Generator._with_key(key)
