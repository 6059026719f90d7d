"""Zipf draws, by rejection from the hat of Hörmann and Derflinger (1996).

The hat has the exact mass at 1, and for each k above it the area under x⁻ˢ from k - ½ to k + ½.
That curve is convex, so the area is never less than k⁻ˢ. At least 98% of attempts are accepted.
"""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import EPSILON, exp, expm1, log, log1p, maximum, minimum
from numbadist._math.primitives import floor, int64, power_of_two, split_exponent, where
from numbadist._rng.noise import uniform
from numbadist._rng.xoroshiro import Stream, next_word
from numbadist._samplers.poisson import LARGEST_DRAW

Hat = tuple[float, float, float]
"""The hat's mass at 1 and its whole mass, in units of the area beyond 1½; then the squeeze's c."""

_RESOLVED_BITS = 26.0  # what one uniform is trusted to give of a count
_RESOLVED = 2.0**_RESOLVED_BITS
_SQRT_HALF = 0.5**0.5
_CERTAIN = 100.0  # a power from which no uniform gives anything but 1


@scalar
def overshoot(k: float, s: float) -> float:
    """The hat's mass at k, over k⁻ˢ."""
    h = 0.5 / k
    width = expm1((s - 1.0) * log1p(2.0 * h / (1.0 - h))) / (s - 1.0)
    return k * width * exp((1.0 - s) * log1p(h))


@scalar
def zipf_constants(s: float, bounded: bool) -> Hat:
    """The overshoot is a series in 1/k² with positive terms, so it is at most 1 + c/k²."""
    s = minimum(s, _CERTAIN)
    one = (s - 1.0) * exp((s - 1.0) * log(1.5))
    rest = where(bounded, -expm1((1.0 - s) * log(2.0**63 / 1.5)), 1.0)
    return one, one + rest, 4.001 * (overshoot(2.0, s) - 1.0)  # 4 would touch at 2


@scalar
def _proposal(u: float, s: float, hat: Hat) -> float:
    """A point that rounds to the count, or 1."""
    passed = minimum(u * hat[1] - hat[0], 1.0 - EPSILON)
    return where(passed < 0.0, 1.0, maximum(1.5 * exp(log1p(-passed) / (1.0 - s)), 1.5))


@scalar
def zipf_squeeze(u: float, v: float, s: float, hat: Hat) -> tuple[int, bool]:
    k = minimum(floor(_proposal(u, s, hat) + 0.5), _RESOLVED)
    return int64(k), (k == 1.0) | ((k < _RESOLVED) & (v * (k * k + hat[2]) <= k * k))


@scalar
def _huge_count(stream: Stream, x: float, s: float) -> int:
    """Keep the leading bits of x + ½, and draw the rest afresh from the hat over their block."""
    binade = split_exponent((x + 0.5) * _SQRT_HALF)[0]  # ⌊log₂⌋, as mantissas start from √½
    width = power_of_two(maximum(binade - _RESOLVED_BITS, 0.0))
    start = floor((x + 0.5) / width) * width
    block = expm1((1.0 - s) * log1p(width / (start - 0.5)))
    offset = (start - 0.5) * expm1(log1p(uniform(next_word(stream)) * block) / (1.0 - s))
    return int64(start) + int64(minimum(offset, width - 1.0))


@scalar
def zipf_attempt(
    stream: Stream, u: float, v: float, s: float, bounded: bool, hat: Hat
) -> tuple[int, bool]:
    x = _proposal(u, s, hat)
    if x >= 2.0**63:
        return LARGEST_DRAW, not bounded
    k = _huge_count(stream, x, s) if x >= _RESOLVED else int64(x + 0.5)
    return k, (k == 1) or v * overshoot(1.0 * k, s) <= 1.0
