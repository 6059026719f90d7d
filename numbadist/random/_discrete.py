"""The methods of `Generator` that draw integers and masks."""

from __future__ import annotations

import functools

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numbadist._core.arrays import ShapeLike, as_shape, checked_out
from numbadist._core.distribution import Draws
from numbadist._core.domains import I64
from numbadist._core.routes import plain_program
from numbadist._core.univariate import Univariate
from numbadist._engine.cpu.program import Program
from numbadist._engine.devices import Device, Out
from numbadist._families.discrete.bernoulli import Bernoulli
from numbadist._families.discrete.binomial import Binomial
from numbadist._families.discrete.categorical import Categorical
from numbadist._families.discrete.geometric import Geometric
from numbadist._families.discrete.hypergeometric import Hypergeometric
from numbadist._families.discrete.log_series import LogSeries
from numbadist._families.discrete.negative_binomial import NegativeBinomial
from numbadist._families.discrete.poisson import Poisson
from numbadist._families.discrete.zipf import Zipf
from numbadist.random import _count_forms, _forms, _masks
from numbadist.random._integers import integer_range
from numbadist.random._source import DType, Size, Source, as_count


@functools.cache
def _one_integer() -> Program:
    return plain_program(_forms.INTEGERS, "draw")[0]


class DiscreteMethods(Source):
    __slots__ = ()

    def geometric(
        self,
        p: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """The trials up to and including the first success: `Geometric(p)`, plus 1."""
        return self._sample(Geometric, _forms.GEOMETRIC, (p,), size, dtype, out, device)

    def poisson(
        self,
        lam: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Poisson counts with mean `lam`."""
        return self._sample(Poisson, _forms.POISSON, (lam,), size, dtype, out, device)

    def binomial(
        self,
        n: ArrayLike,
        p: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """The successes in `n` trials, each with chance `p`. `n` is at most 2⁵³."""
        return self._sample(Binomial, _count_forms.BINOMIAL, (n, p), size, dtype, out, device)

    def negative_binomial(
        self,
        n: ArrayLike,
        p: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """The failures before `n` successes of chance `p`: `NegativeBinomial(n, probs=1 - p)`."""
        return self._sample(
            NegativeBinomial, _count_forms.NEGATIVE_BINOMIAL, (n, p), size, dtype, out, device
        )

    def hypergeometric(
        self,
        ngood: ArrayLike,
        nbad: ArrayLike,
        nsample: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """How many are good, of `nsample` taken without replacement from up to 2⁵³."""
        return self._sample(
            Hypergeometric,
            _count_forms.HYPERGEOMETRIC,
            (ngood, nbad, nsample),
            size,
            dtype,
            out,
            device,
        )

    def zipf(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """`Zipf(a)`, conditioned as in NumPy to fit int64."""
        return self._sample(Zipf, _count_forms.ZIPF, (a,), size, dtype, out, device)

    def logseries(
        self,
        p: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Counts from 1, with masses in proportion to pᵏ/k."""
        return self._sample(LogSeries, _count_forms.LOGSERIES, (p,), size, dtype, out, device)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DType = None,
        endpoint: bool = False,
        *,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Uniform integers in [low, high), or in [0, low) if there is no `high`.

        With `endpoint`, the upper bound is included. The dtype may be any integer type, or bool.
        """
        low, high = (0, low) if high is None else (low, high)
        is_usual = dtype is out is device is None and endpoint is False
        if is_usual and type(low) is int and type(high) is int and -(2**63) < low < high < 2**63:
            if (
                size is None
                and (k := _one_integer().on_numbers((low, high), self._key)) is not None
            ):
                return k
            return self._sample(Univariate, _forms.INTEGERS, (low, high), size, None, None, None)
        if dtype is None:
            dtype = I64 if out is None else checked_out(out, "Generator.integers").dtype
        draws = size is None or 0 not in as_shape(size, "size")
        bounds = integer_range(low, high, np.dtype(dtype), endpoint, draws)
        return self._sample(Univariate, _forms.INTEGERS, bounds, size, dtype, out, device)

    def categorical(
        self,
        logits: ArrayLike,
        num_samples: int,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Indices along the last axis of `logits`, with replacement: `(*batch, num_samples)`."""
        law = Categorical._transient(_forms.CATEGORICAL, (logits,), device)
        size = (*law._batch_shape, as_count(num_samples, "num_samples"))
        law._params, law._batch_shape = (law._params[0][..., None, :],), (*law._batch_shape, 1)
        return self._draw(law, size, dtype, out, device)

    def dropout_mask(
        self,
        shape: ShapeLike,
        keep_prob: ArrayLike,
        *,
        packed: bool = False,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """A bool array whose entries are true with probability `keep_prob`.

        With `packed`, the result is `np.packbits` of that same mask: flat, and an eighth the size.
        """
        law = Bernoulli._transient(_forms.DROPOUT, (keep_prob,), device)
        shape = as_shape(shape)
        if not packed:
            return self._draw(law, shape, np.bool_, out, device)
        return _masks.packed_mask(law, shape, self._key, out)

    def choice_with_mask(
        self, mask: ArrayLike, count: int, *, device: Device = None
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Choose `count` true entries of `mask`, without replacement and in random order.

        Returns `(index, valid)`. `index` is `(count, mask.ndim)`. If the true entries run out,
        its last rows are zeros, and `valid` is false for them.
        """
        return _masks.choose(mask, as_count(count, "count"), self._key, device)
