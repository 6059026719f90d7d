"""A gamma variate whose concentration is raised by a Poisson count, with no count drawn."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import exp, maximum
from numbadist._math.primitives import sqrt, where
from numbadist._rng.noise import EXPONENTIAL, NORMAL
from numbadist._samplers.gamma import GammaVariate

NONCENTRAL_NOISE = (EXPONENTIAL, NORMAL, NORMAL)


@scalar
def noncentral_gamma(
    central: GammaVariate, noise: tuple[float, float, float], mean: float
) -> GammaVariate:
    """The count is 0 unless a Poisson process first fires within `mean`.

    If it does, the count is 1 more than one with the mean that is left. That adds half a
    noncentral χ² of two degrees: a pair of normals, one of them shifted.
    """
    (g, s), (wait, z, other) = central, noise
    shifted = z + sqrt(2.0 * maximum(mean - wait, 0.0))
    raised = where(s == 0.0, g, g * exp(s)) + 0.5 * (shifted * shifted + other * other)
    return where(wait < mean, raised, g), where(wait < mean, 0.0, s)
