"""The relaxed one-hot categorical, or concrete, distribution."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.kernel import Kernel, Row, Scan
from numbadist._core.events.law import Outer, Streams
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._engine.backend import Array
from numbadist._families import typical
from numbadist._families.discrete import categorical
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.declared import declares_parameters
from numbadist._families.multivariate.elementwise import product, scaled_sum
from numbadist._families.multivariate.weights import WeightedLaw
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._fit.sample import POSITIVE_VALUES
from numbadist._math.elementary import exp, log, maximum, minimum
from numbadist._math.gamma import log_gamma
from numbadist._math.primitives import INF, where
from numbadist._math.rounding import SMALLEST_SINGLE

# A weight whose log is this many temperatures below 0 is a mask, as is the least float32 logit.
_MASK = 1e30


class Scored(NamedTuple):
    x: Array
    log_x: Array
    """It is 0 for a category that is left out."""
    log_shares: Array
    """The log softmax of logits - temperature·log x, likewise."""
    kept: Array
    """0 for a masked category with no share, which is left out, and otherwise 1."""
    count: Array  # type: ignore[assignment]


@scalar
def is_masked(log_p: float, temperature: float) -> bool:
    return log_p / maximum(temperature, 1.0) < -_MASK


@Kernel
def kept_share(x: float, log_p: float, temperature: float) -> tuple[float, float]:
    """`kept` and `log_x`. In either precision, the least positive number stands for no share."""
    masked = is_masked(log_p, temperature)
    return where(masked & (x >= 0.0) & (x <= SMALLEST_SINGLE), (0.0, 0.0), (1.0, log(x)))


@scalar
def _logit(i: int, log_p: Row, temperature: float, log_x: Row, kept: Row, lowest: float) -> float:
    return where(kept[i] == 1.0, log_p[i] - temperature * (log_x[i] - lowest), -INF)


@Scan
def log_softmax(log_p: Row, temperature: float, log_x: Row, kept: Row, out: Row) -> float:
    lowest, peak, whole = INF, -INF, 0.0
    for i in range(out.size):
        lowest = minimum(lowest, log_x[i])
    for i in range(out.size):
        peak = maximum(peak, _logit(i, log_p, temperature, log_x, kept, lowest))
    for i in range(out.size):
        whole += exp(_logit(i, log_p, temperature, log_x, kept, lowest) - peak)
    log_whole = log(whole)
    for i in range(out.size):
        own = _logit(i, log_p, temperature, log_x, kept, lowest) - peak
        out[i] = where(kept[i] == 1.0, own - log_whole, 0.0)
    return log_whole


@Kernel
def relaxed_norm(count: float, temperature: float) -> float:
    return where(count > 2.0, log_gamma(count), 0.0) + (count - 1.0) * log(temperature)


@Kernel
def by_logit(log_share: float, kept: float, count: float) -> float:
    return kept * (1.0 - count * exp(log_share))


class RelaxedLaw(WeightedLaw):
    temperature: Array

    def _perturbed(self, streams: Streams) -> Array:
        """The log probabilities plus standard Gumbel variates."""
        x = variates.gumbels(streams, self.size)
        return scaled_sum(x, 1.0, self.log_p, out=x)

    def _by_weights(self, by_logits: Array) -> Array:
        """The gradient of a draw in the weights as they were given."""
        return product(by_logits, 1.0 / self.weights) if self.way == "probs" else by_logits

    def draw(self, streams: Streams) -> Array:
        rows.softmax(x := self._perturbed(streams), self.temperature, streams.least)
        return x

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        shares, t = self._perturbed(streams), self.temperature
        shortfall = rows.largest(shares)[..., None] - shares
        rows.softmax(shares, t, 0.0)
        by_logits = shares * rows.centred.rows(self.size, shares, upstream) / t[..., None]
        return {
            "temperature": rows.total(product(by_logits, shortfall)) / t,
            self.way: self._by_weights(by_logits),
        }

    def read(self, x: Array) -> tuple[Array, Scored]:
        kept, log_x = kept_share(x, self.log_p, self.temperature[..., None])
        inside = rows.in_simplex(x, 0.0) * (rows.total(log_x) > -INF)
        return inside, self._scored(x, log_x, kept)

    def _scored(self, x: Array, log_x: Array, kept: Array) -> Scored:
        log_shares = log_softmax.rows(self.size, self.log_p, self.temperature, log_x, kept)
        return Scored(x, log_x, log_shares, kept, rows.total(kept))

    def _log_norm(self, point: Scored) -> Array:
        return relaxed_norm(point.count, self.temperature)

    def log_prob(self, point: Scored) -> Array:
        return self._log_norm(point) + rows.total(point.log_shares - point.log_x)

    def _by_logits(self, point: Scored) -> Array:
        return by_logit(point.log_shares, point.kept, point.count[..., None])

    def partials(self, point: Scored) -> dict[str, Array | Outer]:
        by_logits = self._by_logits(point)
        by_temperature = (point.count - 1) / self.temperature - rows.total(by_logits * point.log_x)
        by_weights = by_logits / self.weights if self.way == "probs" else by_logits
        return {
            "temperature": by_temperature,
            self.way: np.where(self.log_p == -INF, 0.0, by_weights),
        }

    def grad_x(self, point: Scored) -> Array:
        pull = -(self.temperature[..., None] * self._by_logits(point) + 1.0)
        return product(point.kept, pull / point.x)


@declares_parameters
class OfRelaxedWeights(Multivariate):
    """A family with a temperature and the weights of some categories."""

    temperature: Parameter = Parameter(POSITIVE, typical=0.7)
    probs: Alternative = Alternative(
        categorical.PROBS,
        default=None,
        constraint=constraints.simplex,
        typical=typical.SHARES,
        summary="p",
    )
    logits: Alternative = Alternative(categorical.LOGITS, default=None, summary="log_p")


@family(Law("RelaxedOneHotCategorical"))
class RelaxedOneHotCategorical(OfRelaxedWeights):
    r"""A smooth stand-in for a one-hot vector, also called the concrete or Gumbel-softmax law.

    It lets gradients pass through the choice of a category (Maddison, Mnih and Teh, 2017; Jang, Gu
    and Poole, 2017). A draw is softmax((logits + g)/t) for standard Gumbel variates g and the
    temperature t. On the simplex its density is

    $$
    f(x) = (K - 1)! \, t^{K - 1} \frac{\prod_i p_i x_i^{-t - 1}}{(\sum_i p_i x_i^{-t})^K}.
    $$

    Parameters
    ----------
    temperature : float or array_like
        The lower it is, the nearer a draw lies to a one-hot vector.
    probs : array_like, optional
        The weights p of the K categories, along the last axis. They need not sum to 1.
    logits : array_like, optional
        The logs of those weights. Give exactly one of `probs` and `logits`.

    Notes
    -----
    The density is taken to be 0 where any entry is 0. So an entry too small for its dtype is drawn
    as the smallest positive number.

    A category is masked if its weight is 0, or its logit is -inf or at least 1e30 below the
    largest, as the least float32 is. It is drawn as that smallest number too. If its entry is at
    most 2⁻¹⁴⁹ it is left out: `log_prob` is the density of the other entries, and its gradients are
    0.

    The mean, variance, mode and entropy have no closed form, and raise `NotImplementedError`.

    Examples
    --------
    >>> float(RelaxedOneHotCategorical(1.0, [0.5, 0.5]).prob([0.25, 0.75]).round(12))
    1.0
    """

    support = constraints.simplex
    _LAW = RelaxedLaw


def start_from_logs(sample: Sample, logs: np.ndarray, known: Params) -> Params:
    """But for a constant in each row, temperature·log x is the logits plus Gumbel variates."""
    size = logs.shape[-1]
    centre, deviations = moments(sample, logs - logs.mean(-1, keepdims=True))
    variance = np.square(deviations).sum(-1) / (size - 1)
    temperature = known.get("temperature", np.pi / np.sqrt(6 * variance))
    logits = np.asarray(temperature)[..., None] * centre
    weights = np.exp(np.maximum(logits - logits.max(-1, keepdims=True), -50))
    return {"temperature": temperature, "probs": weights / weights.sum(-1, keepdims=True)}


def _fit_start(sample: Sample, known: Params) -> Params:
    return start_from_logs(sample, np.log(sample.x), known)


register_fit(RelaxedOneHotCategorical, Method(POSITIVE_VALUES, _fit_start))
