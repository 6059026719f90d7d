"""Beta draws, as the shares of two gamma variates in their sum."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import HUGE, exp, maximum
from numbadist._math.primitives import where
from numbadist._samplers.gamma import GammaVariate


@scalar
def beta_shares(first: GammaVariate, second: GammaVariate) -> tuple[float, float]:
    """x and 1 - x. The boosts meet as logs, so tiny concentrations never give 0/0."""
    lead = maximum(first[1], -HUGE) - maximum(second[1], -HUGE)
    damping = where(lead == 0.0, 1.0, exp(-abs(lead)))
    g, h = first[0] * where(lead < 0.0, damping, 1.0), second[0] * where(lead < 0.0, 1.0, damping)
    return g / (g + h), h / (g + h)
