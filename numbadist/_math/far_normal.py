"""The normal quantile of a tail that is known by its log, and may be too small for a float."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI, SQRT_2PI, log
from numbadist._math.normal import scaled_normal_tail
from numbadist._math.primitives import INF, sqrt, where


@scalar
def far_normal_score(log_tail: float) -> float:
    """The z with log Φ(-z) = log_tail < -7, by Newton's method from the asymptotic series."""
    leading = -(log_tail + LOG_SQRT_2PI)
    z = sqrt(2.0) * sqrt(leading - 0.5 * (log(leading) + LOG_2))
    for _ in range(4):
        scaled = scaled_normal_tail(z)
        z += (log(scaled) - 0.5 * z * z - log_tail) * SQRT_2PI * scaled
    return where(log_tail == -INF, INF, z)
