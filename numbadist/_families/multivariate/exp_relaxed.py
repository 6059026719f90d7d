"""The log of a relaxed one-hot categorical vector."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.events.law import Outer, Streams
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.elementwise import product, scaled_exp
from numbadist._families.multivariate.relaxed_one_hot import (
    OfRelaxedWeights,
    RelaxedLaw,
    Scored,
    is_masked,
    start_from_logs,
)
from numbadist._fit import Method, register_fit
from numbadist._math.elementary import exp, log1p
from numbadist._math.primitives import where
from numbadist._math.rounding import SMALLEST_SINGLE

_NO_SHARE = math.log(SMALLEST_SINGLE)


@Kernel
def normalize_logs(x: Row, temperature: float) -> float:
    """Turn x into the log softmax of x/temperature, in place. The largest keeps its digits."""
    heaviest, others = rows.place_of_largest(x), 0.0
    peak = x[heaviest]
    for i in range(x.size):
        x[i] = (x[i] - peak) / temperature
        others += where(i == heaviest, 0.0, exp(x[i]))
    log_whole = log1p(others)
    for i in range(x.size):
        x[i] -= log_whole
    return log_whole


@Kernel
def kept_log(x: float, log_p: float, temperature: float) -> tuple[float, float]:
    return where(is_masked(log_p, temperature) & (x <= _NO_SHARE), (0.0, 0.0), (1.0, x))


class ExpRelaxedLaw(RelaxedLaw):
    def draw(self, streams: Streams) -> Array:
        normalize_logs(x := self._perturbed(streams), self.temperature)
        return x

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        """A category of weight 0 stays at -inf, whatever moves."""
        x, t = self.draw(streams), self.temperature[..., None]
        upstream = np.where(self.log_p == -np.inf, 0.0, upstream)
        by_logits = (upstream - scaled_exp(x, 1.0) * rows.total(upstream)[..., None]) / t
        return {
            "temperature": -rows.total(product(by_logits, x)),
            self.way: self._by_weights(by_logits),
        }

    def read(self, x: Array) -> tuple[Array, Scored]:
        kept, log_x = kept_log(x, self.log_p, self.temperature[..., None])
        point = self._scored(x, log_x, kept)
        return rows.in_space(log_x) * ~(rows.total(point.log_shares) == -np.inf), point

    def log_prob(self, point: Scored) -> Array:
        return self._log_norm(point) + rows.total(point.log_shares)

    def grad_x(self, point: Scored) -> Array:
        return -self.temperature[..., None] * self._by_logits(point)


@family(Law("ExpRelaxedCategorical"))
class ExpRelaxedCategorical(OfRelaxedWeights):
    r"""The law of the log of a `RelaxedOneHotCategorical` draw, which no temperature underflows.

    A draw is log softmax((logits + g)/t) for standard Gumbel variates g and the temperature t
    (Maddison, Mnih and Teh, 2017). The density of the differences of its K entries is

    $$
    f(x) = (K - 1)! \, t^{K - 1} \frac{\prod_i p_i e^{-t x_i}}{(\sum_i p_i e^{-t x_i})^K}.
    $$

    Parameters
    ----------
    temperature : float or array_like
        The lower it is, the nearer the exponential of a draw lies to a one-hot vector.
    probs : array_like, optional
        The weights p of the categories, along the last axis. They need not sum to 1.
    logits : array_like, optional
        The logs of those weights. Give exactly one of `probs` and `logits`.

    Notes
    -----
    As in torch, `log_prob` takes any real vector, and ignores a shift of all its entries. A
    category of weight 0 is drawn as -inf, and the density is then that of the others. The mean,
    variance, mode and entropy have no closed form, and raise `NotImplementedError`.

    Examples
    --------
    >>> float(ExpRelaxedCategorical(2.0, [0.5, 0.5]).prob([-0.693147, -0.693147]).round(12))
    0.5
    """

    support = constraints.real_vector
    _LAW = ExpRelaxedLaw


register_fit(
    ExpRelaxedCategorical,
    Method(start=lambda sample, known: start_from_logs(sample, sample.x, known)),
)
