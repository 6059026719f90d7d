"""The chances of success and failure, from either a probability or a logit."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import EPSILON, SMALLEST, exp, expm1, log, log1p, maximum, minimum
from numbadist._math.primitives import copysign, where


@scalar
def chances(odds: float, is_logit: bool) -> tuple[float, float]:
    ratio = exp(-abs(odds))
    common, rare = 1.0 / (1.0 + ratio), ratio / (1.0 + ratio)
    p, q = where(odds < 0.0, rare, common), where(odds < 0.0, common, rare)
    return where(is_logit, p, odds), where(is_logit, q, 1.0 - odds)


@scalar
def log_chances(odds: float, is_logit: bool) -> tuple[float, float]:
    shared = log1p(exp(-abs(odds)))
    log_p, log_q = minimum(odds, 0.0) - shared, -maximum(odds, 0.0) - shared
    return where(is_logit, log_p, log(odds)), where(is_logit, log_q, log1p(-odds))


@scalar
def logistic(y: float) -> float:
    return chances(y, True)[0]


@scalar
def log_logistic(y: float) -> float:
    return log_chances(y, True)[0]


@scalar
def half_tanh(y: float) -> float:
    """tanh(y/2) = 2·logistic(y) - 1."""
    fall = expm1(-abs(y))
    return copysign(fall / (2.0 + fall), y)


@scalar
def logit(p: float) -> float:
    return where(p < 0.25, log(p / (1.0 - p)), log1p((2.0 * p - 1.0) / (1.0 - p)))


@scalar
def log_odds(odds: float, is_logit: bool) -> float:
    return where(is_logit, odds, logit(odds))


@scalar
def by_odds(by_logit: float, odds: float, is_logit: bool) -> float:
    """Turn a derivative in the logit into one in the parameter as it was given."""
    return where(is_logit | (by_logit == 0.0), by_logit, by_logit / (odds * (1.0 - odds)))


@scalar
def inside_unit_interval(x: float) -> float:
    """Move a draw that was rounded to 0 or 1, where its log density is infinite, just inside."""
    return minimum(maximum(x, SMALLEST), 1.0 - EPSILON)


@scalar
def logistic_of_laplace(signed: float) -> float:
    """The standard logistic variate with the same tails as a Laplace one."""
    return copysign(log1p(2.0 * expm1(abs(signed))), signed)
