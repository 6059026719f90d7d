"""Poisson draws: inversion for small rates, and Hörmann's transformed rejection (1993) above."""

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import LOG_2, exp, log1pmx_near_zero, maximum, minimum, minus_log
from numbadist._math.integers import count_of, small_integer
from numbadist._math.masses import factorial_error, factorial_spread
from numbadist._math.primitives import floor, int64, muladd, split_exponent, sqrt, where
from numbadist._rng.noise import uniform
from numbadist._rng.sequential import MOST_ATTEMPTS
from numbadist._rng.xoroshiro import Stream, next_word

REJECTION_FROM = 10.0
LARGEST_DRAW = 2**63 - 1
"""What a draw past int64 becomes."""
EXACT_UP_TO = 2.0**52
"""A rate whose proposals are all whole floats."""
MOST_STEPS, STEPS_PER_TEST = 100, 4
"""For an inversion. A test costs more than a step, both in lockstep and as a branch."""
_SHORT_STEPS = 18  # enough for 98.6% of draws at the largest rate
# With the published constants the hat dips 0.6% below the mass near a rate of 14, and the squeeze
# rises 0.6% above it near 26. These margins make both true bounds, so the sampler is exact.
_HAT_MARGIN, _SQUEEZE_MARGIN = 1.01, 0.98


@scalar
def poisson_constants(rate: float) -> tuple[float, float]:
    """The hat's width b, and the height below which its middle is accepted with no test."""
    b = muladd(2.53, sqrt(rate), 0.931)
    return b, _SQUEEZE_MARGIN * (0.9277 - 3.6224 / (b - 2.0))


@scalar
def _proposal(u: float, rate: float, b: float) -> tuple[float, float, float]:
    """Return the proposal less floor(rate), its distance from the ends of u, and the hat's a."""
    a, edge = muladd(0.02483, b, -0.059), 0.5 - abs(u - 0.5)
    return floor(muladd(2.0 * a / edge + b, u - 0.5, rate - floor(rate) + 0.43)), edge, a


@scalar
def _is_under_mass(v: float, k: float, edge: float, a: float, b: float, rate: float) -> bool:
    hat = _HAT_MARGIN * (1.1239 * (b - 3.4) + 1.1328) * edge * edge
    height = v * hat / ((b - 3.4) * muladd(b, edge * edge, a))
    # k·log(rate/k) - (rate - k), with the two cancelled by hand where the ratio is near 1.
    inverse, excess = 1.0 / maximum(k, 1.0), rate - k
    exponent, mantissa = split_exponent(rate * inverse)
    near = exponent == 0.0
    f = where(near, excess * inverse, mantissa - 1.0)
    rest = where(near, 0.0, muladd(k, muladd(exponent, LOG_2, f), -excess))
    log_mass = muladd(k, log1pmx_near_zero(f), rest - factorial_error(k))
    # The root in k! moves under the height's logarithm, which saves taking a second one.
    under = -0.5 * minus_log(height * height * factorial_spread(k)) <= log_mass
    return (k >= 0.0) & (k < 2.0**60) & under


@scalar
def _count(rate: float, offset: float, accepted: bool) -> tuple[int, bool]:
    """Adding as integers keeps the low bits of a count near 2⁵³."""
    return count_of(floor(rate)) + small_integer(offset), accepted


@scalar
def poisson_attempt(u: float, v: float, rate: float, b: float, sure: float) -> tuple[int, bool]:
    """One attempt, with no branch. It rejects every small rate."""
    offset, edge, a = _proposal(u, rate, b)
    accepted = _is_under_mass(v, floor(rate) + offset, edge, a, b, rate)
    return _count(rate, offset, accepted & (rate >= REJECTION_FROM))


@scalar
def poisson_inversion(u: float, rate: float) -> tuple[int, bool]:
    mass, count = exp(-rate), 0
    for start in range(0, MOST_STEPS, STEPS_PER_TEST):
        for k in range(STEPS_PER_TEST):
            u -= mass
            count += u >= 0.0
            mass *= rate * (1.0 / (start + k + 1))
        if u < 0.0:
            return count, True
    return 0, False  # rounding left the masses just short of 1


@scalar
def poisson_short_inversion(u: float, rate: float) -> tuple[int, bool]:
    """The first steps of `poisson_inversion`, with no branch, and whether they were enough."""
    # What is left of u is kept in units of exp(-rate)·rateᵏ, so that a step is one `muladd`.
    # The absolute value keeps a rate of -0.0 from turning its sign.
    left, inverse, factorial, count = muladd(u, exp(rate), -1.0), 1.0 / abs(rate), 1.0, 0
    for k in range(1, _SHORT_STEPS):
        count += left >= 0.0
        factorial *= k
        left = muladd(left, inverse, -1.0 / factorial)
    return count, left < 0.0


@scalar
def poisson_mixed_attempt(u: float, v: float, rate: float) -> tuple[int, bool]:
    """The short inversion for a small rate and one attempt for a large one, with no branch."""
    few, enough = poisson_short_inversion(u, rate)
    many, accepted = poisson_attempt(*((u, v, rate) + poisson_constants(rate)))
    small = rate < REJECTION_FROM
    return where(small, few, many), where(small, enough, accepted)


@scalar
def poisson_scalar_attempt(
    u: float, v: float, rate: float, b: float, sure: float
) -> tuple[int, bool]:
    """The same attempt with short cuts, and inversion for small rates."""
    if rate < REJECTION_FROM:
        return poisson_inversion(u, rate)
    offset, edge, _ = _proposal(u, rate, b)
    if edge >= 0.07 and v <= sure:
        return _count(rate, offset, True)
    return poisson_attempt(u, v, rate, b, sure)


@routine
def poisson_draw(stream: Stream, rate: float) -> int:
    """A whole draw at any rate: a huge one is a sum of pieces. A stuck stream may give the mean."""
    if not rate < 2.0**63 + 2.0**40:
        return LARGEST_DRAW
    total = 0
    while rate > 0.0:
        piece = minimum(rate, EXACT_UP_TO)
        (b, sure), count = poisson_constants(piece), int64(piece)
        for _ in range(MOST_ATTEMPTS):
            u, v = uniform(next_word(stream)), uniform(next_word(stream))
            k, accepted = poisson_scalar_attempt(u, v, piece, b, sure)
            if accepted:
                count = k
                break
        total += minimum(count, LARGEST_DRAW - total)
        rate -= piece
    return total
