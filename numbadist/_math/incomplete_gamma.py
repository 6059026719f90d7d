"""The regularised incomplete gamma functions P and Q, their inverse, and its shape derivative.

The plane is cut as in Gil, Segura and Temme (2012): Temme's uniform expansion near x = a for
large a, a power series to the left and a continued fraction to the right. The series and the
fraction then take at most about 100 terms, whatever a is.

Functions take log x beside x, so that an x that underflowed still has a right answer.
"""

from numbadist._compiler.jit import routine, scalar, unrolled
from numbadist._math import tables
from numbadist._math.elementary import (
    EPSILON,
    HUGE,
    SQRT_2PI,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
)
from numbadist._math.gamma import (
    any_poisson_kernel,
    digamma,
    log_factorial,
    log_gamma,
    log_gamma_1p,
    poisson_norm,
)
from numbadist._math.normal import normal_quantile, scaled_normal_tail
from numbadist._math.primitives import INF, NAN, double_polynomial, muladd, sqrt, where
from numbadist._math.tables import UNIFORM_FROM, UNIFORM_WITHIN
from numbadist._math.tail import Tail, chosen_tail
from numbadist._math.tail_slopes import log_tail_slope

_temme = double_polynomial(tables.TEMME)
_velocity = double_polynomial(tables.GAMMA_VELOCITY)
_MOST_TERMS = 400.0
_FRACTION_FROM, _ASYMPTOTIC_FROM = 1.25, 2.0**54


@scalar
def _is_uniform(a: float, x: float) -> bool:
    return (a >= UNIFORM_FROM) & (abs(x - a) <= UNIFORM_WITHIN * a)


@scalar
def _next_term(state: tuple[float, ...]) -> tuple[float, ...]:
    a, x, n, harmonic, term, total, slope = state
    inverse = 1.0 / (a + n)
    term, harmonic = term * (x * inverse), harmonic + inverse
    return a, x, n + 1.0, harmonic, term, total + term, slope - term * harmonic


@scalar
def _next_step(state: tuple[float, ...]) -> tuple[float, ...]:
    a, first, n, d, d_slope, step, step_slope, total, slope = state
    carry, carry_slope = n * ((a - n) * d), n * (d + (a - n) * d_slope)
    d = 1.0 / ((first + 2.0 * n) + carry)
    d_slope = d * d * (1.0 - carry_slope)
    ratio, ratio_slope = -carry * d, -(carry_slope * d + carry * d_slope)
    step, step_slope = step * ratio, step_slope * ratio + step * ratio_slope
    return a, first, n + 1.0, d, d_slope, step, step_slope, total + step, slope + step_slope


_4_terms, _4_steps = unrolled(_next_term, 2), unrolled(_next_step, 2)


@scalar
def _series(a: float, x: float) -> tuple[float, float]:
    """S = Σ xⁿ/((a + 1)…(a + n)) and ∂S/∂a, where P = S·xᵃe⁻ˣ/Γ(a + 1)."""
    n, harmonic, term, total, slope = 1.0, 0.0, 1.0, 1.0, 0.0
    while n < _MOST_TERMS and term >= 0.25 * EPSILON * total:
        _, _, n, harmonic, term, total, slope = _4_terms((a, x, n, harmonic, term, total, slope))
    return total, slope


@scalar
def _fraction(a: float, x: float, sloped: bool) -> tuple[float, float]:
    """Legendre's fraction F, where Q = F·xᵃe⁻ˣ/Γ(a), by Steed's method; and ∂F/∂a if `sloped`."""
    first = x + 1.0 - a
    d = 1.0 / first
    state: tuple[float, ...] = a, first, 1.0, d, d * d, d, d * d, d, d * d
    while True:
        state = _4_steps(state)
        _, _, n, _, _, step, step_slope, total, slope = state
        change = abs(step) + where(sloped, abs(step_slope), 0.0)
        if not (n < _MOST_TERMS and change > 0.125 * EPSILON * total):
            return total, slope


@scalar
def _small_shape_upper(a: float, x: float, log_x: float) -> float:
    """Q for a < 1 and small x, where 1 - P would cancel (DLMF 8.7.3)."""
    power, total = 1.0, 0.0
    for n in range(1, 22):
        power *= -x / n
        total += power / (a + n)
    leading = expm1(a * log_x - log_gamma_1p(a))
    return -leading - (1.0 + leading) * a * total


@routine
def gamma_tail(a: float, x: float, log_x: float) -> tuple[Tail, float]:
    """The smaller of P(a, x) and Q(a, x), roughly, and the log of its ratio to x·density.

    The ratio is returned apart because, far out, both logs are too large to subtract.
    """
    if x == INF:
        return (1.0, -INF, True), 0.0
    kernel = any_poisson_kernel(a, x, log_x)
    norm = poisson_norm(a, a + 1.0)
    exponent = kernel + norm
    if _is_uniform(a, x):
        correction = _temme((x - a) / a, 1.0 / a) / (SQRT_2PI * sqrt(a))
        factor = scaled_normal_tail(sqrt(-2.0 * kernel)) + (correction if x > a else -correction)
        return (factor, kernel, x > a), log(factor / a) - norm
    if x > a and x > _FRACTION_FROM:
        fraction = _fraction(a, x, False)[0]
        # A tiny a times a tiny fraction could underflow.
        if a < 1.0:
            return (fraction, exponent + log(a), True), log(fraction)
        return (a * fraction, exponent, True), log(fraction)
    if a < 1.0 and a * log_x > -0.5:
        upper = _small_shape_upper(a, x, log_x)
        return (upper, 0.0, True), log(upper / a) - exponent
    series = _series(a, x)[0]
    return (series, exponent, False), log(series / a)


@routine
def gamma_log_velocity(a: float, x: float, log_x: float) -> float:
    """∂(log x)/∂a at a fixed P(a, x): the implicit gradient of Figurnov et al. (2018)."""
    if _is_uniform(a, x):
        return _velocity((x - a) / a, 1.0 / a) / a
    if x > a and x > _FRACTION_FROM:
        fraction, slope = _fraction(a, x, True)
        return (log_x - digamma(a)) * fraction + slope
    series, slope = _series(a, x)
    return -((log_x - digamma(a + 1.0)) * series + slope) / a


@scalar
def _earlier_term(state: tuple[float, ...]) -> tuple[float, ...]:
    """A step of Horner's rule for `_series` as over/under, with the derivatives of both in a."""
    a, x, n, over, over_slope, under, under_slope = state
    under, under_slope = under * (a + n), muladd(under_slope, a + n, under)
    over, over_slope = muladd(x, over, under), muladd(x, over_slope, under_slope)
    return a, x, n - 1.0, over, over_slope, under, under_slope


_64_terms = unrolled(_earlier_term, 6)


@scalar
def quick_gamma_log_velocity(a: float, x: float, log_x: float) -> float:
    """`gamma_log_velocity` with no branch. It is NaN where 64 terms are too few, or cancel."""
    over, over_slope, under, under_slope = _64_terms((a, x, 64.0, 1.0, 0.0, 1.0, 0.0))[3:]
    spread = under_slope / under
    fall = digamma(a + 1.0) - log_x + spread - over_slope / over
    sound = (exp(64.0 * log_x) < 0.125 * EPSILON * over) & (over <= HUGE) & (fall > 0.004 * spread)
    by_series = where(sound, fall * (over / under), NAN)
    return where(_is_uniform(a, x), _velocity((x - a) / a, 1.0 / a), by_series) / a


@routine
def gamma_tail_gradient(a: float, x: float, log_x: float) -> tuple[Tail, float, float]:
    """`gamma_tail`'s tail, and the derivatives of its log in a and in log x."""
    tail, log_ratio = gamma_tail(a, x, log_x)
    if x > _ASYMPTOTIC_FROM * maximum(a, 1.0):  # Q = xᵃ⁻¹e⁻ˣ/Γ(a) to the last bit
        return tail, log_x - digamma(a), -x
    by_log_x = log_tail_slope(tail, log_ratio)
    return tail, -gamma_log_velocity(a, x, log_x) * by_log_x, by_log_x


@scalar
def _first_guess(a: float, p: float, upper: bool, least: float) -> float:
    z = -normal_quantile(p) if upper else normal_quantile(p)
    cube_root = maximum(1.0 - 1.0 / (9.0 * a) + z / (3.0 * sqrt(a)), 0.0)
    if a >= 1.0:  # Wilson and Hilferty (1931)
        return maximum(a * cube_root * cube_root * cube_root, least)
    far = -log(p) - log_gamma(a)  # Q ≈ xᵃ⁻¹e⁻ˣ/Γ(a)
    return maximum(far + (a - 1.0) * log(far), least) if upper and far > 1.0 else least


@routine
def gamma_quantile(a: float, p: float, upper: bool) -> tuple[float, float]:
    """Solve P = p, or Q = p if `upper`, for 0 < p < 1. Return (x, s): the root is x·exp(s)."""
    if p > 0.5:
        p, upper = 1.0 - p, not upper
    log_p = log(p)
    # P ≤ xᵃ/Γ(a + 1) bounds the root below, and is exact once x is below rounding error.
    log_least = ((log1p(-p) if upper else log_p) + log_factorial(a)) / a
    if log_least < -40.0:
        return 1.0, log_least
    if a > 1e30:  # the whole law lies within a few floats, where the normal limit is exact
        return a + sqrt(a) * (-normal_quantile(p) if upper else normal_quantile(p)), 0.0
    x = _first_guess(a, p, upper, exp(log_least))
    sign = -1.0 if upper else 1.0
    # Both log tails are concave in log x, so Newton's method there converges from any start.
    for _ in range(64):
        tail, log_ratio = gamma_tail(a, x, log(x))
        log_tail, log_ratio = chosen_tail(tail, log_ratio, upper)
        ratio = sign * exp(log_ratio)
        step = (log_p - log_tail) * ratio
        bend = step * (a - x - 1.0 / ratio)
        if abs(bend) < 1.0:
            step /= 1.0 + 0.5 * bend  # Halley's correction
        x += x * expm1(minimum(step, 2.0))
        if abs(step) < EPSILON or abs(bend) + abs(step) < 1e-6:
            break
    return x, 0.0
