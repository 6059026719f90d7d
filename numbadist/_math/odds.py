"""The chances of success and failure, from either a probability or a logit."""

from numbadist._math.elementary import exp, log, log1p, maximum, minimum
from numbadist._math.jit import scalar
from numbadist._math.primitives import where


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
def logit(p: float) -> float:
    return where(p < 0.25, log(p / (1.0 - p)), log1p((2.0 * p - 1.0) / (1.0 - p)))
