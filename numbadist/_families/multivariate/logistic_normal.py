"""The logistic-normal distribution."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.events.law import EventLaw, Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._engine.backend import Array, Shape
from numbadist._families import typical
from numbadist._families.continuous.normal import normal_divergence
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.elementwise import log_plus, scaled_exp, scaled_sum
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._fit.sample import POSITIVE_VALUES
from numbadist._kl.pairs import Worked, array_rule
from numbadist._math.elementary import LOG_SQRT_2PI, SMALLEST, maximum

_LIFT = 2.0**500


class _Sticks(NamedTuple):
    x: Array
    rest: Array
    """What is left of the stick after each break."""
    log_x: Array
    z: Array
    """The normal variates, standardised."""


@Kernel
def _break_stick(odds: Row, least: float, out: Row) -> float:
    rest = 1.0
    for i in range(odds.size):
        out[i] = maximum(rest / (1.0 + 1.0 / odds[i]), least)
        rest /= 1.0 + odds[i]
    out[odds.size] = maximum(rest, least)
    return rest


@Kernel
def _by_log_odds(odds: Row, shares: Row, upstream: Row, out: Row) -> float:
    """A break trades its own upstream against the mean of those of the rest of the stick."""
    lead = 0.0  # of the next share's upstream over that mean
    for i in range(odds.size - 1, -1, -1):
        lead = (upstream[i] - upstream[i + 1] + lead) / (1.0 + odds[i])
        out[i] = shares[i] * lead
    return lead


class LogisticNormalLaw(EventLaw):
    loc: Array
    scale: Array

    @constant
    def centre(self) -> Array:
        """The mean log odds of each break. With a loc of 0, they give equal shares."""
        return self.loc - np.log(self.positions[:0:-1])

    @constant
    def log_norm(self) -> Array:
        logs = np.broadcast_to(np.log(self.scale), (*self.scale.shape[:-1], self.size - 1))
        return -logs.sum(axis=-1) - (self.size - 1) * LOG_SQRT_2PI

    def draw(self, streams: Streams) -> Array:
        logits = variates.normals(streams, self.size - 1, loc=self.centre, scale=self.scale)
        return _break_stick.rows(self.size, scaled_exp(logits, 1.0), streams.least)

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        z = variates.normals(streams, self.size - 1)
        odds = scaled_exp(scaled_sum(z, self.scale, self.centre), 1.0)
        shares = _break_stick.rows(self.size, odds, 0.0)
        by_loc = _by_log_odds.rows(self.size - 1, odds, shares, upstream)
        return {"loc": by_loc, "scale": by_loc * z}

    def read(self, x: Array) -> tuple[Array, _Sticks]:
        log_x, rest = log_plus(x, 0.0), rows.totals_after.rows(self.size, x)[..., :-1]
        z = (log_x[..., :-1] - log_plus(rest, self.centre)) / self.scale
        return rows.in_simplex(x, SMALLEST), _Sticks(x, rest, log_x, z)

    def log_prob(self, point: _Sticks) -> Array:
        return self.log_norm - 0.5 * np.square(rows.length(point.z)) - rows.total(point.log_x)

    def partials(self, point: _Sticks) -> dict[str, Array | Outer]:
        return {"loc": point.z / self.scale, "scale": (point.z * point.z - 1.0) / self.scale}

    def grad_x(self, point: _Sticks) -> Array:
        """The shares are scaled up, or two terms could overflow and leave NaN."""
        pull, rest, x = point.z / self.scale, _LIFT * point.rest, _LIFT * point.x
        nothing = np.zeros_like(pull[..., :1])
        earlier = np.concatenate([nothing, np.cumsum(pull / rest, axis=-1)], axis=-1)
        return _LIFT * (earlier - (np.concatenate([pull, nothing], axis=-1) + 1.0) / x)


@family(Law("LogisticNormal"))
class LogisticNormal(Multivariate):
    r"""The logistic-normal distribution of proportions, in torch's stick-breaking form.

    It turns $K$ independent normal variables $u_i$ into $K + 1$ proportions that sum to 1. Each
    proportion in turn takes the fraction $\operatorname{sigmoid}(u_i - \log(K + 1 - i))$ of what
    remains, for $i = 1, \ldots, K$, and the last takes the rest. With the standard normal density
    $\phi$,

    $$
    f(x) = \frac{1}{x_1 \cdots x_{K + 1}} \prod_{i=1}^{K} \frac{1}{\sigma_i}\, \phi\left(\frac{u_i -
    \mu_i}{\sigma_i}\right), \quad u_i = \log\frac{(K + 1 - i)\, x_i}{x_{i + 1} + \cdots + x_{K +
    1}}
    $$

    Parameters
    ----------
    loc : array_like
        The means $\mu_i$ of the normal variables, along the last axis. Zeros centre the draws on
        equal proportions.
    scale : array_like
        Their standard deviations $\sigma_i > 0$.

    Notes
    -----
    The density is 0 where any proportion is 0. So a proportion too small for its dtype is drawn as
    the smallest positive number. The mean, variance, mode and entropy have no closed form, and are
    not available.

    Examples
    --------
    >>> LogisticNormal([0.0, 0.0], 1e-9).sample().round(3)
    array([0.333, 0.333, 0.333])
    """

    loc: Parameter = Parameter(REAL, default=0.0, typical=typical.SHARES)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=typical.WEIGHTS)
    support = constraints.simplex
    _LAW = LogisticNormalLaw

    def _event_axes(self, name: str) -> int:
        return 1

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        """The last axes broadcast too, and either parameter may lack one."""
        *batch, breaks = self._batch_shape or (1,)
        if not breaks:
            raise ValueError("LogisticNormal: loc and scale need a last axis of length 1 or more")
        return tuple(batch), (breaks + 1,)

    def _gradient_ending(self, name: str) -> Shape:
        return (self._event_shape[0] - 1,)


# Divergences


@Kernel
def _of_one_entry(
    p_loc: float, p_scale: float, q_loc: float, q_scale: float
) -> tuple[float, float, float, float, float]:
    value, by_p, by_q = normal_divergence((p_loc, p_scale), (q_loc, q_scale))
    return value, by_p[0], by_p[1], by_q[0], by_q[1]


@array_rule([(LogisticNormal, LogisticNormal)])
def _divergence(p: Any, q: Any) -> Worked:
    """The law is an invertible map of independent normal variates."""
    value, *by = _of_one_entry(p._law.loc, p._law.scale, q._law.loc, q._law.scale)
    gradients = {"loc": by[0], "scale": by[1]}, {"loc": by[2], "scale": by[3]}
    return rows.total(value), lambda: gradients


def _fit_start(sample: Sample, known: Params) -> Params:
    x = sample.x
    rests = np.cumsum(x[..., :0:-1], -1)[..., ::-1]
    variates = np.log(x[..., :-1]) - np.log(rests) + np.log(np.arange(x.shape[-1] - 1, 0, -1))
    return dict(zip(("loc", "scale"), moments(sample, variates, known.get("loc")), strict=True))


register_fit(
    LogisticNormal, Method(POSITIVE_VALUES, _fit_start, closed=True, vectors=("loc", "scale"))
)
