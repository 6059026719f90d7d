"""Geometric draws from an exponential `hazard`. Each failure multiplies the mass by exp(-decay)."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import expm1, log1p, minimum
from numbadist._math.integers import small_integer
from numbadist._math.primitives import floor, int64
from numbadist._rng.noise import uniform
from numbadist._rng.xoroshiro import Stream, next_word

_RUN = 2.0**26


@scalar
def short_geometric(hazard: float, decay: float) -> tuple[int, bool]:
    """The failures, and whether one float has bits enough to count them."""
    short = decay * _RUN >= 1.0
    return small_integer(floor(hazard / decay)), short


@scalar
def geometric_draw(stream: Stream, hazard: float, decay: float) -> int:
    """A huge count is drawn as whole runs and the rest, which are independent."""
    k, short = short_geometric(hazard, decay)
    if short:
        return k
    runs = floor(hazard / (_RUN * decay))
    rest = floor(-log1p(uniform(next_word(stream)) * expm1(-_RUN * decay)) / decay)
    return int64(runs * _RUN) + int64(minimum(rest, _RUN - 1.0))
