"""The truncated normal distribution.

Everything is measured from the mode, in a unit near the law's own spread: the least of the scale,
the width and scale²/|mode - loc|. On both sides the density is then a `normal_slice` of moderate
shape, however distant or narrow the interval is.
"""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from numbadist import constraints
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import MODERATE, POSITIVE, Domain, Relation
from numbadist._core.law import Form, Law
from numbadist._math.elementary import (
    LOG_2,
    TINY,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
    standardize,
)
from numbadist._math.jit import scalar
from numbadist._math.normal import central_normal_quantile, normal_cdf, normal_quantile
from numbadist._math.normal_slice import REACH, fall, slice_moments
from numbadist._math.primitives import (
    INF,
    NAN,
    floor,
    muladd,
    power_of_two,
    split_exponent,
    sqrt,
    where,
)
from numbadist._math.removable import exprel
from numbadist._math.roots import continuous_quantile
from numbadist._math.tail import Tail
from numbadist._math.tilted import tilted_quantile
from numbadist._rng.keys import RngLike
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import Stream


def _ordered(loc: Any, scale: Any, low: Any, high: Any) -> Any:
    return low < high


LAW: Law = Law("TruncatedNormal")
FORM = Form(
    LAW,
    {
        "loc": MODERATE,
        "scale": POSITIVE,
        "low": Domain("a number up to 1e300, or -inf", -INF, 1e300),
        "high": Domain("a number from -1e300, or inf", -1e300, INF),
    },
    relation=Relation("low must be less than high", _ordered, scalar(_ordered)),
)
# Draws invert the normal cdf on an interval this near to `loc` and this wide, in scales.
_NEAR, _WIDE = 2.0, 0.6


class TruncatedNormal(Distribution):
    """The law of `Normal(loc, scale)`, given that it lies in [low, high].

    The bounds are on the data's scale, unlike SciPy's, and may be infinite. Values, moments and
    gradients stay accurate however distant or narrow the interval is. Draws invert the normal cdf
    where that is well conditioned. Elsewhere they are by rejection from an exponential, as in
    Robert (1995), and more than 9 in 10 are accepted.

    >>> float(TruncatedNormal(0.0, 1.0, low=45.0).isf(1e-30).round(9))
    46.509022789
    """

    _FORMS = (FORM,)
    loc, scale = parameter("loc"), parameter("scale")
    low, high = parameter("low"), parameter("high")

    def __init__(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        low: ArrayLike = -INF,
        high: ArrayLike = INF,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(FORM, (loc, scale, low, high), dtype, device, rng, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.interval(self.low, self.high)


@LAW.formula
def support(loc: float, scale: float, low: float, high: float) -> tuple[float, float]:
    return low, high


@LAW.formula
def mode(loc: float, scale: float, low: float, high: float) -> float:
    return minimum(maximum(loc, low), high)


@scalar
def _shape(loc: float, scale: float, low: float, high: float) -> tuple[float, float, float]:
    """(zoom, slope, steepness). The unit, which need not be a float, is the power of two zoom⁻³."""
    distance = abs(mode(loc, scale, low, high) - loc)
    log_scale, log_distance = split_exponent(scale)[0], split_exponent(distance)[0]
    log_unit = minimum(log_scale, 2.0 * log_scale - log_distance)
    zoom = power_of_two(floor(minimum(log_unit, split_exponent(high - low)[0]) / -3.0))
    scaled = scale * zoom
    # The floors change no result, and keep 0 from meeting ∞.
    slope = maximum(distance / scaled / scaled / zoom, 1e-300)
    return zoom, slope, maximum(1.0 / (scaled * zoom * zoom), 1e-200)


@scalar
def _in_units(length: float, zoom: float) -> float:
    return length * zoom * zoom * zoom


@scalar
def _from_units(length: float, zoom: float) -> float:
    return length / zoom / zoom / zoom


@scalar
def _sides(loc: float, scale: float, low: float, high: float, zoom: float) -> tuple[float, float]:
    peak = mode(loc, scale, low, high)
    return _in_units(peak - low, zoom), _in_units(high - peak, zoom)


@scalar
def _masses(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float]:
    """The shape, then the areas on each side of the mode under a curve that peaks at 1."""
    zoom, slope, steepness = _shape(loc, scale, low, high)
    left, right = _sides(loc, scale, low, high, zoom)
    below, above = slice_moments(left, slope, steepness), slice_moments(right, slope, steepness)
    return zoom, slope, steepness, below[0], above[0]


@scalar
def _log_norm(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float]:
    zoom, slope, steepness, left, right = _masses(loc, scale, low, high)
    return zoom, slope, steepness, log(left + right) - 3.0 * LOG_2 * split_exponent(zoom)[0]


@LAW.formula_with(prepare=_log_norm)
def log_prob(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    log_norm: float,
) -> float:
    return -fall(_in_units(abs(x - mode(loc, scale, low, high)), zoom), slope, steepness) - log_norm


@LAW.formula_with(prepare=_masses)
def prob(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    left: float,
    right: float,
) -> float:
    drop = fall(_in_units(abs(x - mode(loc, scale, low, high)), zoom), slope, steepness)
    root = zoom * exp(drop / -3.0)
    return root / (left + right) * root * root


@scalar
def _moments(loc: float, scale: float, low: float, high: float) -> tuple[float, float, float]:
    """The means of the offset from the mode in units, of its square, and of the fall."""
    zoom, slope, steepness = _shape(loc, scale, low, high)
    left, right = _sides(loc, scale, low, high, zoom)
    below, above = slice_moments(left, slope, steepness), slice_moments(right, slope, steepness)
    # About an inner mode the two sides cancel, and what remains is the gap between the end heights.
    left, right = minimum(left, REACH), minimum(right, REACH)
    spread = 0.5 * (right - left) * (right + left)
    inner = spread * exprel(-abs(spread) * steepness * steepness)
    inner *= exp(-fall(minimum(left, right), 0.0, steepness))
    first = where((low < loc) & (loc < high), inner, above[1] - below[1])
    mass, second = below[0] + above[0], below[2] + above[2]
    drop = muladd(0.5 * second * steepness, steepness, slope * (below[1] + above[1]))
    return first / mass, second / mass, drop / mass


@scalar
def _centres(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float, float, float]:
    zoom, slope, steepness, left, right = _masses(loc, scale, low, high)
    offset, _, mean_fall = _moments(loc, scale, low, high)
    at_low = prob(low, loc, scale, low, high, zoom, slope, steepness, left, right)
    at_high = prob(high, loc, scale, low, high, zoom, slope, steepness, left, right)
    return zoom, slope, steepness, _from_units(offset, zoom), mean_fall, at_low, at_high


@LAW.formula_with(prepare=_centres)
def grad_log_prob(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    mean_offset: float,
    mean_fall: float,
    at_low: float,
    at_high: float,
) -> tuple[float, float, float, float]:
    offset = x - mode(loc, scale, low, high)
    excess = fall(_in_units(abs(offset), zoom), slope, steepness) - mean_fall
    return (offset - mean_offset) / scale / scale, 2.0 * excess / scale, at_low, -at_high


@LAW.formula
def slope(x: float, loc: float, scale: float, low: float, high: float) -> float:
    return (loc - x) / scale / scale


@scalar
def _any_tail(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    left: float,
    right: float,
) -> Tail:
    factor, exponent, upper = tail(x, loc, scale, low, high, zoom, slope, steepness, left, right)
    if factor == factor:
        return factor, exponent, upper
    # An area too small for the unit is that of a flat sliver, or of a cliff.
    u = _in_units(abs(x - mode(loc, scale, low, high)), zoom)
    log_length = log(where(upper, high - x, x - low)) + 3.0 * log(zoom)
    log_area = minimum(log_length, -log(muladd(u * steepness, steepness, slope)))
    return 1.0 / (left + right), exponent + log_area, upper


@LAW.formula_with(prepare=_masses, otherwise=_any_tail)
def tail(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    left: float,
    right: float,
) -> Tail:
    offset = x - mode(loc, scale, low, high)
    upper, u, mass = offset > 0.0, _in_units(abs(offset), zoom), left + right
    behind, drop = where(upper, left, right), fall(u, slope, steepness)
    # Past a fall of ¼ the outer part is never near 1. Short of it, a lesser area may lie inward.
    inward = (drop < 0.25) & (behind + u < 0.5 * mass)
    width = where(inward, u, _in_units(where(upper, high - x, x - low), zoom))
    edge_slope = where(inward, slope, muladd(u * steepness, steepness, slope))
    area = slice_moments(width, edge_slope, steepness)[0] + where(inward, behind, 0.0)
    return where(area > 1e-300, area / mass, NAN), where(inward, 0.0, -drop), upper != inward


@scalar
def _normal_shares(loc: float, scale: float, low: float, high: float) -> tuple[float, float, float]:
    """The untruncated law's probabilities below, inside and above the interval."""
    a, b = standardize(low, loc, scale), standardize(high, loc, scale)
    below, above = normal_cdf(a), normal_cdf(-b)
    return below, where(a > 0.0, normal_cdf(-a) - above, normal_cdf(b) - below), above


@scalar
def _normal_tail(
    p: float, q: float, below: float, inside: float, above: float
) -> tuple[float, float]:
    """The untruncated law's lesser tail at the point with cdf p and sf q, and 1 or -1 for which."""
    lower, upper = muladd(p, inside, below), muladd(q, inside, above)
    return minimum(lower, upper), where(lower < upper, 1.0, -1.0)


@scalar
def _hat(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float, float]:
    """The exponential that touches the density from above, and starts at the end nearer to loc.

    It gives that end, the signed unit, the width, the rate, the point of contact and the steepness.
    """
    zoom, slope, steepness = _shape(loc, scale, low, high)
    left, right = _sides(loc, scale, low, high, zoom)
    width = minimum(left + right, REACH)
    contact = minimum(0.5 * width, 1.0 / muladd(0.8, steepness, slope))
    rate = muladd((contact - minimum(left, right)) * steepness, steepness, slope)
    start, sign = where(left > right, (high, -1.0), (low, 1.0))
    return start, _from_units(sign, zoom), width, maximum(rate, 1e-100), contact, steepness


@scalar
def _plan(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float, float, float, float, float]:
    """The constants of both samplers. `inside` is 0 where draws are by rejection."""
    below, inside, above = _normal_shares(loc, scale, low, high)
    start, unit, width, rate, contact, steepness = _hat(loc, scale, low, high)
    inverts = (abs(mode(loc, scale, low, high) - loc) < _NEAR * scale) & (
        high - low > _WIDE * scale
    )
    shares = below, where(inverts, inside, 0.0), above
    return shares + (start, unit, expm1(-rate * width), -1.0 / rate, contact, steepness)


@scalar
def _proposal(
    u: float, start: float, unit: float, loss: float, span: float, contact: float, steepness: float
) -> tuple[float, float]:
    """A draw from the hat, and how far the log density lies below the hat's there."""
    distance = log1p(u * loss) * span
    return muladd(distance, unit, start), fall(distance - contact, 0.0, steepness)


@scalar
def _careful_variate(
    stream: Stream,
    u: float,
    v: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
    start: float,
    unit: float,
    loss: float,
    span: float,
    contact: float,
    steepness: float,
) -> tuple[float, bool]:
    if inside > 0.0:
        level, sign = _normal_tail(u, 1.0 - u, below, inside, above)
        return muladd(sign * scale, normal_quantile(level), loc), level > 0.0
    x, shortfall = _proposal(u, start, unit, loss, span, contact, steepness)
    return x, v < exp(-shortfall)


@LAW.formula_with(noise=(UNIFORM, UNIFORM), prepare=_plan, otherwise=_careful_variate)
def variate(
    u: float,
    v: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
    start: float,
    unit: float,
    loss: float,
    span: float,
    contact: float,
    steepness: float,
) -> tuple[float, bool]:
    if inside > 0.0:
        level, sign = _normal_tail(u, 1.0 - u, below, inside, above)
        z = central_normal_quantile(level)
        return muladd(sign * scale, z, loc), z == z
    x, shortfall = _proposal(u, start, unit, loss, span, contact, steepness)
    return x, v < 1.0 - shortfall


@LAW.formula
def draw(x: float, loc: float, scale: float, low: float, high: float) -> float:
    return minimum(maximum(x, low), high)


@scalar
def _log_density(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    left: float,
    right: float,
) -> float:
    return log_prob(
        x, loc, scale, low, high, zoom, slope, steepness, log(left + right) - 3.0 * log(zoom)
    )


_solve = continuous_quantile(LAW.name, _any_tail, _log_density)


@scalar
def _solved_quantile(
    p: float,
    upper: bool,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
) -> float:
    cdf, sf = where(upper, (1.0 - p, p), (p, 1.0 - p))
    level, sign = _normal_tail(cdf, sf, below, inside, above)
    if level > TINY and inside > 1e-6 * level:
        guess = muladd(sign * scale, normal_quantile(level), loc)
    else:
        start, unit, width, rate, _, _ = _hat(loc, scale, low, high)
        near, far = where(start == low, (cdf, sf), (sf, cdf))
        guess = muladd(width * tilted_quantile(near, far, -rate * width), unit, start)
    known = (loc, scale, low, high) + _masses(loc, scale, low, high)
    return _solve(p, upper, draw(guess, loc, scale, low, high), (low, high), known)


@LAW.formula_with(prepare=_normal_shares, otherwise=_solved_quantile)
def quantile(
    p: float,
    upper: bool,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
) -> float:
    cdf, sf = where(upper, (1.0 - p, p), (p, 1.0 - p))
    level, sign = _normal_tail(cdf, sf, below, inside, above)
    z = central_normal_quantile(level)
    x = muladd(sign * scale, z, loc)
    # The error is a few roundings of scale·(1 + |z|), which a small x cannot afford.
    return where(abs(x) > 0.03 * scale * (1.0 - z), draw(x, loc, scale, low, high), NAN)


@LAW.formula
def mean(loc: float, scale: float, low: float, high: float) -> float:
    offset = _from_units(_moments(loc, scale, low, high)[0], _shape(loc, scale, low, high)[0])
    return mode(loc, scale, low, high) + offset


@LAW.formula
def stddev(loc: float, scale: float, low: float, high: float) -> float:
    first, second, _ = _moments(loc, scale, low, high)
    return _from_units(sqrt(second - first * first), _shape(loc, scale, low, high)[0])


@LAW.formula
def entropy(loc: float, scale: float, low: float, high: float) -> float:
    return _log_norm(loc, scale, low, high)[3] + _moments(loc, scale, low, high)[2]
