"""A copula's latent variable, or score, from the log of the smaller tail of a marginal.

The log keeps a tail that a float cannot hold. These give the score of an upper tail, which is ≥ 0.
"""

from numbadist._compiler.jit import routine, scalar
from numbadist._core.events.kernel import Kernel, kernel_with
from numbadist._math.beta import log_gamma_gap, shares_of
from numbadist._math.beta_slopes import beta_tail_gradient
from numbadist._math.elementary import EPSILON, LOG_2, PI, SQRT_2PI, exp, expm1, log, log1p, maximum
from numbadist._math.far_normal import far_normal_score
from numbadist._math.incomplete_beta import beta_odds_quantile
from numbadist._math.normal import central_normal_quantile, scaled_normal_tail
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.tail import log_tail_probability
from numbadist._math.tail_slopes import carried_to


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
def _score_of_odds(odds: float, log_odds: float) -> float:
    near = log1p(sqrt(odds) + odds / (1.0 + sqrt(1.0 + odds)))
    return where(log_odds > 40.0, 0.5 * log_odds + LOG_2, near)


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
            return _score_of_odds(exp(log_odds), log_odds)
    return NAN


@kernel_with(fallback=_far_student_score)
def student_score(log_tail: float, df: float) -> float:
    both = 2.0 * exp(log_tail)
    if not (log_tail > -600.0 and df > 0.0):
        return NAN
    if both >= 1.0:
        return 0.0
    z = central_normal_quantile(0.5 * both)
    hint = where(df >= 2.0, expm1(z * z / (df - 0.5)), NAN)
    odds, log_odds = beta_odds_quantile(0.5, 0.5 * df, both, True, hint)
    return _score_of_odds(odds, log_odds)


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
