"""The second difference of log Γ, which cancels twice if it is taken plainly."""

from numbadist._compiler.jit import routine
from numbadist._math.beta import stirling_fall
from numbadist._math.elementary import log1p, maximum, minimum
from numbadist._math.masses import table_deviance
from numbadist._math.tables import STIRLING_FROM


@routine
def log_gamma_cross(z: float, a: float, b: float) -> float:
    """log Γ(z + a + b) - log Γ(z + a) - log Γ(z + b) + log Γ(z), where that is below 1.

    One of a and b must be whole.
    """
    small, large, growth = minimum(a, b), maximum(a, b), 0.0
    while z < STIRLING_FROM:
        growth += (1.0 + growth) * (small / z) * (large / (z + small + large))
        z += 1.0
    excess = small * (large / (z + small + large))
    errors = stirling_fall(z, small) - stirling_fall(z + large, small)
    logarithms = 0.5 * log1p(excess / z) + log1p(growth)
    return table_deviance((0.0, large, small, z), excess) + logarithms + errors
