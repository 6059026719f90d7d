"""The categorical distribution, with draws as one-hot vectors."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative
from numbadist._core.distribution import Draws
from numbadist._core.events.gradients import settled
from numbadist._core.events.kernel import Kernel, Row, scan_with
from numbadist._core.events.law import Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parametric import ENUMERABLE
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.discrete import categorical
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.counts import Counted, shares_start, solve_for_shares
from numbadist._families.multivariate.multinomial import MultinomialLaw
from numbadist._fit import COUNTS, Method, register_fit
from numbadist._math.primitives import INF, NAN, where


@Kernel
def _chosen(x: Row, log_p: Row) -> float:
    result = 0.0
    for i in range(x.size):
        result = where(x[i] == 1.0, log_p[i], result)
    return result


@scalar
def _outside(x: Row, log_p: Row) -> float:
    return settled(NAN, rows.in_counts(x, 1.0), -INF)


@scan_with(fallback=_outside)
def _log_prob(x: Row, log_p: Row) -> float:
    return where(rows.are_counts(x, 1.0), _chosen(x, log_p), NAN)


class OneHotLaw(MultinomialLaw):
    @constant
    def total_count(self) -> Array:
        return self.backend.put(np.ones((1,) * self.axes))

    def log_prob(self, x: Array) -> Array:
        return _chosen(x, self.log_p)

    def scan(self, x: Array, out: Array | None) -> Array:
        return _log_prob(x, self.log_p, out=out)

    def entropy(self) -> Array:
        return self.index.entropy()

    def grad_entropy(self) -> dict[str, Array]:
        return self.index.grad_entropy()

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        """Straight through: that of `p`."""
        return {self.way: self.through_weights(rows.centred.rows(self.size, self.p, upstream))}


@family(Law("OneHotCategorical", int))
class OneHotCategorical(Counted):
    r"""The categorical distribution as a one-hot vector, with a 1 at the chosen category.

    $$ P(X = x) = p_1^{x_1} \cdots p_K^{x_K} $$

    for a vector $x$ of one 1 and $K - 1$ zeros.

    Parameters
    ----------
    probs : array_like, optional
        The probabilities $p_i$ of the $K$ categories, along the last axis. They are divided by
        their sum.
    logits : array_like, optional
        Their logarithms, up to a constant. Give these or `probs`.

    Notes
    -----
    It is a `Multinomial` with one trial. The position of the 1 has the `Categorical` distribution.

    Examples
    --------
    >>> OneHotCategorical([0.0, 1.0, 0.0]).sample()
    array([0, 1, 0])
    """

    probs: Alternative = Alternative(
        categorical.PROBS,
        default=None,
        constraint=constraints.simplex,
        typical=typical.SHARES,
        summary="p",
    )
    logits: Alternative = Alternative(categorical.LOGITS, default=None, summary="log_p")
    support = constraints.one_hot
    _LAW = OneHotLaw
    has_enumerate_support = ENUMERABLE

    def enumerate_support(self, expand: bool = True) -> Draws:
        r"""Return every one-hot vector, along a new first axis.

        Parameters
        ----------
        expand : bool, default True
            Whether to repeat the vectors across the batch. If False, the batch's axes have length
            1.

        Returns
        -------
        array
            The $K$ vectors, with shape `(K, *batch_shape, K)` if `expand` is True.
        """
        self._require_values("enumerate_support")
        (size,), batch = self._event_shape, self._batch_shape
        vectors = np.eye(size, dtype=self.dtype).reshape(size, *[1] * len(batch), size)
        vectors = self._backend.put(vectors)
        return np.broadcast_to(vectors, (size, *batch, size)) if expand else vectors


@family(Law("OneHotCategoricalStraightThrough", int))
class OneHotCategoricalStraightThrough(OneHotCategorical):
    r"""A `OneHotCategorical` whose draws have the straight-through gradient.

    $$ P(X = x) = p_1^{x_1} \cdots p_K^{x_K} $$

    for a vector $x$ of one 1 and $K - 1$ zeros. The gradient of a draw is taken to be that of the
    vector $p$ (Bengio, Léonard and Courville, 2013).

    Parameters
    ----------
    probs : array_like, optional
        The probabilities $p_i$ of the $K$ categories, along the last axis. They are divided by
        their sum.
    logits : array_like, optional
        Their logarithms, up to a constant. Give these or `probs`.

    Notes
    -----
    The gradient that `rsample_vjp` gives is a biased estimate.

    Examples
    --------
    >>> OneHotCategoricalStraightThrough([0.0, 1.0]).rsample()
    array([0, 1])
    """

    has_rsample = True  # though the gradient is a biased stand-in


register_fit(OneHotCategorical, Method(COUNTS, shares_start, solve=solve_for_shares))
