"""Functions that users' formulas call, and so that must answer for every float, as NumPy's do."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import (
    HUGE,
    LOG_2,
    PI,
    SQRT_2PI,
    exp,
    finite,
    hypotenuse,
    log,
    log1p,
    maximum,
    minimum,
    times_or_zero,
)
from numbadist._math.gamma import digamma, log_gamma
from numbadist._math.normal import normal_cdf, normal_middle, normal_quantile, scaled_normal_tail
from numbadist._math.primitives import INF, NAN, copysign, floor, fma, where
from numbadist._math.trigamma import trigamma
from numbadist._math.trigonometry import modest, sin_cos_pi

_ROOT_2 = 2.0**0.5
# π/2 in three parts.
_RIGHT_ANGLE = 1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33


@scalar
def is_odd(n: float) -> bool:
    return n - 2.0 * floor(0.5 * n) == 1.0


@scalar
def power(base: float, exponent: float) -> float:
    size = exp(times_or_zero(exponent, log(abs(base))))
    signed = where(exponent == floor(exponent), where(is_odd(exponent), -size, size), NAN)
    return where(base < 0.0, signed, size)


@scalar
def log_add_exp(a: float, b: float) -> float:
    return maximum(a, b) + log1p(exp(where(a == b, 0.0, -abs(a - b))))


@scalar
def finite_maximum(a: float, b: float) -> float:
    return finite(maximum(a, b))


@scalar
def hypot(a: float, b: float) -> float:
    total = abs(a) + abs(b)
    ordinary = (total > 0.0) & (maximum(abs(a), abs(b)) <= HUGE)
    return where(ordinary, hypotenuse(a, b), total)


@scalar
def arcsinh(x: float) -> float:
    size = minimum(abs(x), 1e300)
    near = log1p(size + size * (size / (1.0 + hypotenuse(1.0, size))))
    return copysign(where(abs(x) > 1e300, log(abs(x)) + LOG_2, near), x)


@scalar
def nearest_whole(x: float) -> float:
    """Halves go to the even neighbour."""
    below = floor(x)
    return below + where((x - below > 0.5) | ((x - below == 0.5) & is_odd(below)), 1.0, 0.0)


@scalar
def _turned(t: float, quarters: float) -> float:
    """sin(πt + quarters·π/2), for |t| ≤ ¼."""
    sine, cosine = sin_cos_pi(t)
    size = where(is_odd(quarters), cosine, sine)
    return where(is_odd(floor(0.5 * quarters)), -size, size)


@scalar
def _sine(x: float, more_quarters: float) -> float:
    angle = modest(x)
    quarters = floor(angle * (2.0 / PI) + 0.5)
    rest = fma(quarters, -_RIGHT_ANGLE[1], fma(quarters, -_RIGHT_ANGLE[0], angle))
    return _turned(fma(quarters, -_RIGHT_ANGLE[2], rest) / PI, quarters + more_quarters)


@scalar
def sin(x: float) -> float:
    return where(abs(x) <= HUGE, _sine(where(abs(x) <= HUGE, x, 0.0), 0.0), NAN)


@scalar
def cos(x: float) -> float:
    return where(abs(x) <= HUGE, _sine(where(abs(x) <= HUGE, x, 0.0), 1.0), NAN)


@scalar
def sin_cos_of_half_turns(x: float) -> tuple[float, float]:
    quarters = floor(2.0 * x + 0.5)
    t = x - 0.5 * quarters
    return _turned(t, quarters), _turned(t, quarters + 1.0)


@scalar
def log_abs_gamma(x: float) -> float:
    """The reflection formula serves below 0."""
    direct = log_gamma(where(x > 0.0, x, 1.0 - x))
    if x > 0.0:
        return where(x <= HUGE, direct, INF)
    return log(PI / abs(sin_cos_of_half_turns(x)[0])) - direct


@scalar
def gamma_sign(x: float) -> float:
    return where(x > 0.0, 1.0, where(x == floor(x), NAN, where(is_odd(floor(x)), -1.0, 1.0)))


@scalar
def any_digamma(x: float) -> float:
    direct = digamma(where(x > 0.0, x, 1.0 - x))
    if x > 0.0:
        return where(x <= HUGE, direct, INF)
    sine, cosine = sin_cos_of_half_turns(x)
    return direct - PI * cosine / sine


@scalar
def any_trigamma(x: float) -> float:
    direct = trigamma(where(x > 0.0, x, 1.0 - x))
    ratio = PI / sin_cos_of_half_turns(x)[0]
    return where(x > 0.0, direct, ratio * ratio - direct)


@scalar
def erf(x: float) -> float:
    z = _ROOT_2 * abs(x)
    return copysign(where(z < 1.0, z * normal_middle(z), 1.0 - 2.0 * normal_cdf(-z)), x)


@scalar
def erfcx(x: float) -> float:
    right = 2.0 * scaled_normal_tail(_ROOT_2 * abs(x))
    return where(x < 0.0, 2.0 * exp(x * x) - right, right)


@scalar
def _normal_tail_parts(z: float) -> tuple[float, float]:
    """Φ(-|z|)·exp(z²/2), and exp(-z²/2) with the rounding of z² put back."""
    size = minimum(abs(z), 64.0)
    square = size * size
    return scaled_normal_tail(abs(z)), (1.0 - 0.5 * fma(size, size, -square)) * exp(-0.5 * square)


@scalar
def log_ndtr(z: float) -> float:
    """log Φ(z), with one logarithm for both signs."""
    scaled, bell = _normal_tail_parts(z)
    tail = scaled * bell
    inner = where(z < 0.0, scaled, 1.0 - tail)
    return log(inner) + where(z < 0.0, -0.5 * z * z, (1.0 - inner) - tail)


@scalar
def log_ndtr_slope(z: float) -> float:
    """φ(z)/Φ(z), in which nothing underflows on the left."""
    scaled, bell = _normal_tail_parts(z)
    return where(z < 0.0, 1.0, bell) / (SQRT_2PI * where(z < 0.0, scaled, 1.0 - scaled * bell))


@scalar
def ndtri(p: float) -> float:
    if (p > 0.0) & (p < 1.0):
        return normal_quantile(p)
    return where(p == 0.0, -INF, where(p == 1.0, INF, NAN))
