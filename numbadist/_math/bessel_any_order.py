"""The modified Bessel function I of any order from 0 up, as the von Mises-Fisher law needs it.

By Poisson's integral, I of order a - ½ at κ is a multiple of ∫(1 - w²)^(a - 1)·exp(κw) dw. With
w = 1 - 2t, that integrand is a Beta(a, a) density tilted by exp(-2κt). It is summed over the logit
of t, where the trapezoid rule converges geometrically. Ratios of neighbouring orders are moments
of t, and so come with no cancellation at any κ.
"""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import exp, expm1, hypotenuse, log, log1p
from numbadist._math.primitives import sqrt


@scalar
def likeliest_share(a: float, kappa: float) -> float:
    """The t at which the logit's density peaks. It is at most ½."""
    return a / (a + kappa + hypotenuse(a, kappa))


@scalar
def tilted_beta_fall(excess: float, peak: float, a: float, kappa: float) -> tuple[float, float]:
    """At odds of 1 + `excess` times the peak's: t/peak - 1, and a·log(1 + excess) less the gain in
    log density."""
    rise = (1.0 - peak) * excess / (1.0 + peak * excess)
    return rise, 2.0 * a * log1p(peak * excess) + 2.0 * (kappa * peak) * rise


@scalar
def tilted_beta(a: float, kappa: float) -> tuple[float, float, float, float]:
    """log ∫(1 - w²)^(a - 1)·exp(κ(w - 1)) dw over (-1, 1), for a ≥ ½ and κ ≥ 0.

    Then, under that law, E[w]/κ, 1 - E[w], and the standard deviation of w. E[w] is the ratio of
    the Bessel functions of orders a + ½ and a - ½.
    """
    peak, step = likeliest_share(a, kappa), 0.22 / sqrt(1.0 + 0.25 * a)
    mass, first, second, across = 1.0, 0.0, 0.0, 1.0
    for side in range(2):
        count, height, rise = 0.0, 1.0, 0.0
        while height * (1.0 + rise * rise) > 1e-18:
            count += 2.0 * side - 1.0
            excess = expm1(count * step)
            rise, fall = tilted_beta_fall(excess, peak, a, kappa)
            height, widening = exp(a * count * step - fall), 1.0 + peak * excess
            mass, first = mass + height, first + height * rise
            second += height * rise * rise
            across += height * (1.0 + excess) / widening / widening
    first, second, square = first / mass, second / mass, 4.0 * peak * (1.0 - peak)
    log_square = log1p(-(1.0 - 2.0 * peak) * (1.0 - 2.0 * peak)) if peak > 0.25 else log(square)
    log_integral = a * log_square - 2.0 * (kappa * peak) + log(0.5 * step * mass)
    # By parts, E[w]/κ = E[1 - w²]/2a.
    mean_over_kappa = square * across / mass / (2.0 * a)
    deviation = 2.0 * peak * sqrt(second - first * first)
    return log_integral, mean_over_kappa, 2.0 * peak * (1.0 + first), deviation
