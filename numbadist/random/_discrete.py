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
from numbadist.random import _forms, _masks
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
        """Draw the number of trials up to and including the first success.

        This is 1 more than a draw from `Geometric`, which counts only the failures.

        Parameters
        ----------
        p : array_like
            The probability of a success in each trial.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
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
        """Draw from a `Poisson` distribution.

        Parameters
        ----------
        lam : array_like
            The mean, which is at most 2⁵³.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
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
        """Draw from a `Binomial` distribution.

        Parameters
        ----------
        n : array_like
            The number of trials, which is at most 2⁵³.
        p : array_like
            The probability of a success in each trial.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Binomial, _forms.BINOMIAL, (n, p), size, dtype, out, device)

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
        """Draw the number of failures before a given number of successes.

        This is a draw from `NegativeBinomial(n, probs=1 - p)`.

        Parameters
        ----------
        n : array_like
            The number of successes. It need not be an integer.
        p : array_like
            The probability of a success in each trial.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(
            NegativeBinomial, _forms.NEGATIVE_BINOMIAL, (n, p), size, dtype, out, device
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
        """Draw the number of good items in a sample without replacement, as `Hypergeometric` does.

        Parameters
        ----------
        ngood, nbad : array_like
            The numbers of good and of other items in the population. Their sum is at most 2⁵³.
        nsample : array_like
            The size of the sample.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(
            Hypergeometric, _forms.HYPERGEOMETRIC, (ngood, nbad, nsample), size, dtype, out, device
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
        """Draw from a `Zipf` distribution. As in NumPy, a value too large for int64 is redrawn.

        Parameters
        ----------
        a : array_like
            The exponent, which is above 1.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Zipf, _forms.ZIPF, (a,), size, dtype, out, device)

    def logseries(
        self,
        p: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Draw from a `LogSeries` distribution.

        Parameters
        ----------
        p : array_like
            The shape, from 0 up to but not including 1.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(LogSeries, _forms.LOGSERIES, (p,), size, dtype, out, device)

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
        """Draw integers uniformly from a range.

        Parameters
        ----------
        low : array_like
            The least value. If there is no `high`, this is the upper bound and the range starts at
            0.
        high : array_like, optional
            The upper bound.
        endpoint : bool, default False
            Whether the upper bound is included.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.

        Notes
        -----
        `dtype` may be any integer type, or bool.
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
        """Draw indices with replacement from each of a batch of `Categorical` distributions.

        Parameters
        ----------
        logits : array_like
            The logarithms of the weights, along the last axis. Any other axes are the batch.
        num_samples : int
            The number of draws from each distribution.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.

        Returns
        -------
        array of int
            The indices, with shape `(*batch, num_samples)`.
        """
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
        """Draw an array of independent booleans, as for dropout in a neural network.

        Parameters
        ----------
        shape : int or tuple of int
            The shape of the mask.
        keep_prob : array_like
            The probability that an entry is True.
        packed : bool, default False
            Whether to return `np.packbits` of the same mask, which is flat and an eighth the size.
        out, device : optional
            An array to hold the mask, and where to make it. See `Generator`.
        """
        law = Bernoulli._transient(_forms.DROPOUT, (keep_prob,), device)
        shape = as_shape(shape)
        if not packed:
            return self._draw(law, shape, np.bool_, out, device)
        return _masks.packed_mask(law, shape, self._key, out)

    def choice_with_mask(
        self, mask: ArrayLike, count: int, *, device: Device = None
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Choose some of the true entries of a mask, without replacement and in random order.

        Parameters
        ----------
        mask : array_like of bool
            The entries that may be chosen.
        count : int
            The number to choose.
        device : str, optional
            Where to make the result. See `Generator`.

        Returns
        -------
        index : array of int
            The position of each choice, with shape `(count, mask.ndim)`. If there are too few true
            entries, the last rows are zeros.
        valid : array of bool
            Which rows of `index` are real choices.
        """
        return _masks.choose(mask, as_count(count, "count"), self._key, device)
