"""A copula's latent variable, or score, from the log of the smaller tail of a marginal.

The log keeps a tail that a float cannot hold. These give the score of an upper tail, which is ≥ 0.
"""

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.events.kernel import Kernel, Row, kernel_with, scan_with
from numbadist._engine.backend import Array
from numbadist._engine.devices import backend_of
from numbadist._families.continuous import student_t
from numbadist._math.beta import log_gamma_gap, shares_of
from numbadist._math.beta_slopes import beta_tail_gradient
from numbadist._math.elementary import (
    EPSILON,
    LOG_2,
    PI,
    SQRT_2PI,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
)
from numbadist._math.far_normal import far_normal_score
from numbadist._math.normal import central_normal_quantile, scaled_normal_tail
from numbadist._math.primitives import INF, NAN, int64, sqrt, where
from numbadist._math.tail import log_tail_probability
from numbadist._math.tail_slopes import carried_to
from numbadist._math.whole_line import arcsinh


@kernel_with(fallback=far_normal_score)
def normal_score(log_tail: float) -> float:
    return -central_normal_quantile(exp(log_tail))


@Kernel
def normal_score_slope(z: float) -> float:
    """The derivative of the score in the log tail, which is minus Mills' ratio."""
    return -SQRT_2PI * scaled_normal_tail(z)


# A t variable z can overflow where its log tail is moderate. So its score is v = arsinh(z/√df),
# whose density is in proportion to cosh(v)^(-df). sinh² v is the odds of Beta(½, df/2).


@routine
def _both_tails(log_odds: float, df: float) -> tuple[float, float, float]:
    """log P(|Z| > z), and its derivatives in df at a fixed z and in the log odds."""
    shares = shares_of(exp(log_odds), log_odds)
    tail, _, by_b, by_log_odds = beta_tail_gradient(0.5, 0.5 * df, shares, True)
    outer = carried_to(tail, True)
    return log_tail_probability(tail, True), 0.5 * by_b * outer, by_log_odds * outer


@scalar
def _far_student_score(log_tail: float, df: float) -> float:
    """The log of both tails is concave in the log odds, so Newton's method cannot fail."""
    if not log_tail > -INF:
        return -log_tail
    z = far_normal_score(log_tail)
    stretch = z / df * z
    log_odds = stretch + log(-expm1(-stretch))
    for _ in range(30):
        found, _by_df, slope = _both_tails(log_odds, df)
        step = (found - LOG_2 - log_tail) / slope
        log_odds -= step
        if abs(step) <= 1e-10 * maximum(abs(log_odds), 1.0):
            return where(log_odds > 40.0, 0.5 * log_odds + LOG_2, arcsinh(exp(0.5 * log_odds)))
    return NAN


@kernel_with(fallback=_far_student_score)
def student_score(log_tail: float, df: float) -> float:
    if not (log_tail > -600.0 and df > 0.0):
        return NAN
    z = student_t.quantile(minimum(exp(log_tail), 0.5), True, df, 0.0, 1.0)
    return where(z < 1e300, arcsinh(z / sqrt(df)), NAN)


# That search takes far longer than the rest of a density. So for one df the score is interpolated,
# to within rounding, by Chebyshev series on panels of u = log(1 - 10·log(2·tail)).

_PANELS, _TERMS, _WIDTH = 48, 10, 0.125
_ANGLES = np.pi * (np.arange(_TERMS) + 0.5) / _TERMS
_NODES = _WIDTH * (np.arange(_PANELS)[:, None] + 0.5 + 0.5 * np.cos(_ANGLES))
_TO_SERIES = 2.0 / _TERMS * np.cos(_ANGLES[:, None] * np.arange(_TERMS))


def student_score_table(df: Array) -> Array:
    """The series of score/u, as one row. The first coefficient of each is doubled."""
    backend = backend_of(df)
    log_tails, nodes = backend.put(-LOG_2 - 0.1 * np.expm1(_NODES)), backend.put(_NODES)
    ratios = student_score(log_tails, df.reshape(1, 1)) / nodes
    return (ratios[..., None] * backend.put(_TO_SERIES)).sum(axis=1).ravel()


@scalar
def _beyond_table(log_tail: float, df: float, table: Row) -> float:
    return _far_student_score(log_tail, df) if df > 0.0 else NAN


@scan_with(fallback=_beyond_table)
def interpolated_student_score(log_tail: float, df: float, table: Row) -> float:
    u = log1p(10.0 * maximum(-log_tail - LOG_2, 0.0))
    is_covered = (u < _PANELS * _WIDTH) & (log_tail == log_tail)
    panel = int64(where(is_covered, u / _WIDTH, 0.0))
    twice, ahead, beyond = 4.0 * (u / _WIDTH - panel) - 2.0, 0.0, 0.0
    for k in range(_TERMS - 1, 0, -1):  # Clenshaw's recurrence
        ahead, beyond = table[np.uint64(panel * _TERMS + k)] + twice * ahead - beyond, ahead
    ratio = 0.5 * (table[np.uint64(panel * _TERMS)] + twice * ahead) - beyond
    return where(is_covered, u * ratio, NAN)


@Kernel
def student_score_slopes(v: float, df: float) -> tuple[float, float]:
    """The derivatives of the score in the log tail and in df."""
    if not (v < INF and df > 0.0):
        return NAN, NAN
    if v * v * (1.0 + df) < EPSILON * EPSILON:  # the density is flat, and the tail is ½
        return -0.5 * sqrt(PI) * exp(-log_gamma_gap(0.5 * df, 0.5)), 0.0
    rise = -expm1(-2.0 * v)
    _log_tail, by_df, by_log_odds = _both_tails(2.0 * (v + log(0.5 * rise)), df)
    half_tanh = 0.5 * rise / (2.0 - rise)
    return half_tanh / by_log_odds, -half_tanh * (by_df / by_log_odds + 1.0 / df)


@Kernel
def hyperbolic(v: float, shift: float) -> tuple[float, float, float]:
    """sinh v and cosh v, both over exp(shift), and log cosh v."""
    size = abs(v)
    scale, fall = 0.5 * exp(size - shift), expm1(-size)
    rise = -fall * (2.0 + fall)
    near = log1p(0.5 * fall * fall / (1.0 + fall))
    log_cosh = where(size < 1.0, near, size + log1p(-0.5 * rise))
    return where(v < 0.0, -scale, scale) * rise, scale * (2.0 - rise), log_cosh
