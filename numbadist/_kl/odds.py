"""Two chances of success compared, each given as a probability or as a logit."""

from typing import NamedTuple

from numbadist._compiler.jit import scalar
from numbadist._kl.ratios import known_ratio
from numbadist._math.elementary import expm1
from numbadist._math.odds import chances, log_chances, logit
from numbadist._math.primitives import INF, where


class Trial(NamedTuple):
    """Of one trial under p and under q. Each change is from p to q."""

    divergence: float
    log_success: float
    """The change in the log of the chance of success."""
    log_failure: float
    by_p: float
    """The derivative of the divergence, in the parameter as it was given."""
    by_q: float


@scalar
def _outcome(chance: float, excess: float, log_p: float, log_q: float) -> tuple[float, float]:
    """One outcome's term of the divergence, which is never negative, and its log ratio."""
    near, change = abs(excess) < 0.5 * chance, excess / chance
    _, close, bend = known_ratio(1.0 + change, change)
    logarithm = where(near, close, where(log_p == log_q, 0.0, log_q - log_p))
    far = where(logarithm == -INF, INF, excess - where(chance == 0.0, 0.0, chance * logarithm))
    return where(near, chance * bend, far), logarithm


@scalar
def compare_trials(p: float, p_is_logit: bool, q: float, q_is_logit: bool) -> Trial:
    (p1, p0), (q1, q0) = chances(p, p_is_logit), chances(q, q_is_logit)
    start, end = where(p_is_logit, p, logit(p)), where(q_is_logit, q, logit(q))
    shift = where(start == end, 0.0, end - start)
    by_logits = expm1(-abs(shift)) * where(shift < 0.0, p1 * q0, -q1 * p0)
    excess = where(p_is_logit | q_is_logit, by_logits, q - p)
    log_p, log_q = log_chances(p, p_is_logit), log_chances(q, q_is_logit)
    success, log_success = _outcome(p1, excess, log_p[0], log_q[0])
    failure, log_failure = _outcome(p0, -excess, log_p[1], log_q[1])
    spread = p1 * p0
    by_p = where(p_is_logit, where(spread == 0.0, 0.0, -spread * shift), log_failure - log_success)
    by_probs = where(p1 == 0.0, 1.0 / q0, where(p0 == 0.0, -1.0 / q1, excess / (q1 * q0)))
    return Trial(
        success + failure, log_success, log_failure, by_p, where(q_is_logit, excess, by_probs)
    )
