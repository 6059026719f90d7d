"""P(X ≤ limits) in any dimension, for a normal or Student t vector. The normal's `df` is inf.

X is L·z/radius, for a lower triangular L. So each z in turn has a limit that depends on those
before it, and the probability is an integral over a unit cube (Genz, 1992).
"""

from __future__ import annotations

import math

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64
from numbadist._core.events.kernel import Kernel, Row, Scan
from numbadist._engine.backend import Array
from numbadist._engine.devices import backend_of
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.lattice import MOST_SMOOTHED, PRIMES, SHIFTS, lattice
from numbadist._families.multivariate.linear import flat
from numbadist._families.multivariate.orthant_integrals import small_orthant
from numbadist._math.elementary import (
    LOG_SQRT_2PI,
    PI,
    SQRT_2PI,
    exp,
    expm1,
    hypotenuse,
    log,
    log1pmx_near_zero,
    maximum,
    minimum,
)
from numbadist._math.far_normal import far_normal_score
from numbadist._math.gamma import any_poisson_kernel, poisson_norm
from numbadist._math.normal import normal_cdf, normal_log_cdf, normal_quantile, scaled_normal_tail
from numbadist._math.primitives import INF, NAN, copysign, floor, sqrt, where
from numbadist._math.trigonometry import sin_cos_pi

# The error that is sought, and how many times that is accepted from the largest rule.
_ABSOLUTE, _RELATIVE, _GRACE = 1e-5, 1e-3, 10.0
_STANDARD_ERRORS, _SWEEPS = 3.5, 40
# The points in one element of a kernel, and the numbers that one call may work in.
_RUN, _ROOM = 16, 2**20


@scalar
def _mean_below(limit: float) -> float:
    """E[Z | Z ≤ limit]."""
    if limit < 0.0:
        return -1.0 / (SQRT_2PI * scaled_normal_tail(-limit))
    return -exp(-0.5 * limit * limit - LOG_SQRT_2PI) / normal_cdf(limit)


@Kernel
def _reorder(lower: Row, limits: Row, room: Row) -> float:
    """Put first each variable that is least likely to meet its limit, given the earlier means.

    That order is Gibson, Glasbey and Elston's (1994). Rotations keep L triangular. The result is
    the number of limits below inf, or -1 if one is -inf.
    """
    size, count, is_empty = limits.size, 0.0, False
    for i in range(size):
        if limits[i] != limits[i]:
            return NAN
        room[i] = limits[i]
        count, is_empty = count + 1.0 * (limits[i] < INF), is_empty | (limits[i] == -INF)
    if is_empty:
        return -1.0
    for i in range(size):
        best, least = i, INF
        for j in range(i, size):
            square = 0.0
            for k in range(i, size):
                square += lower[j * size + k] * lower[j * size + k]
            score = minimum(room[j] / sqrt(square + 1e-300), 1e300)
            if limits[j] < INF and score < least:
                best, least = j, score
        limits[i], limits[best] = limits[best], limits[i]
        room[i], room[best] = room[best], room[i]
        for k in range(size):
            own, other = i * size + k, best * size + k
            lower[own], lower[other] = lower[other], lower[own]
        for k in range(i, size):
            pivot, entry = lower[i * size + i], lower[i * size + k]
            if k == i and pivot < 0.0:
                for j in range(i, size):
                    lower[j * size + i] = -lower[j * size + i]
            elif k > i and entry != 0.0:
                length = hypotenuse(pivot, abs(entry))
                cosine, sine = pivot / length, entry / length
                for j in range(i, size):
                    first, second = lower[j * size + i], lower[j * size + k]
                    lower[j * size + i] = cosine * first + sine * second
                    lower[j * size + k] = cosine * second - sine * first
        mean = _mean_below(maximum(least, -1e300))
        for j in range(i + 1, size):
            room[j] -= lower[j * size + i] * mean
    return count


@Kernel
def _tilt(lower: Row, limits: Row, df: float, means: Row, tilt: Row) -> float:
    """The means of z, and the log radius, about which to integrate. L has a unit diagonal here.

    They approach the saddle point of Botev (2017), where the integrand is flattest even in a far
    tail. The integral is the same for any others, so the search need not converge.
    """
    size, log_radius = limits.size, 0.0
    for i in range(size):
        means[i], tilt[i] = 0.0, 0.0
    if df < INF and limits[0] < 0.0:
        log_radius = 0.5 * log(df) - log(hypotenuse(sqrt(df), -limits[0]))
    for _ in range(_SWEEPS):
        radius, pull = exp(log_radius), 0.0
        for i in range(size):
            scaled, coupling = minimum(radius * limits[i], 1e100), 0.0
            room = scaled - tilt[i]
            for j in range(i):
                room -= lower[i * size + j] * (tilt[j] + means[j])
                coupling += lower[i * size + j] * lower[i * size + j]
            mean = _mean_below(room)
            slope = minimum(maximum(-mean * (room - mean), 0.0), 1.0)
            step = (mean - means[i]) / (1.0 + slope * coupling)
            means[i] += step
            for j in range(i):
                tilt[j] += lower[i * size + j] * step
            pull += scaled * mean
        if df < INF:  # the log radius is at its mode where df·radius² + pull = df
            drawn_in = df * radius * radius + maximum(pull, 0.0)
            log_radius += 0.25 * log((df + maximum(-pull, 0.0)) / drawn_in)
    return log_radius


@scalar
def _coordinate(point: float, generator: float, shift: float, smooth: bool) -> tuple[float, float]:
    """A change of variable that makes the integrand periodic, and its slope.

    Sidi's sine (1993) also smooths the integrand at the ends, but in many dimensions its slopes
    vary too much. There a fold like a tent serves.
    """
    t = point * generator + shift
    t -= floor(t)
    u, slope = abs(2.0 * t - 1.0), 1.0
    if smooth:
        sine, cosine = sin_cos_pi(0.5 * minimum(t, 1.0 - t))
        sine, cosine = 2.0 * sine * cosine, (cosine - sine) * (cosine + sine)
        u, slope = t - copysign(sine * cosine, 0.5 - t) / PI, 2.0 * sine * sine
    return minimum(maximum(u, 1e-16), 1.0 - 2e-16), slope


@Scan
def _lattice_sum(
    first: float,
    points: float,
    generator: Row,
    shift: Row,
    lower: Row,
    limits: Row,
    tilt: Row,
    df: float,
    centre: float,
    smoothed: float,
    z: Row,
) -> float:
    """The integrand's total over the run of points from `first`.

    The last variable needs no coordinate, so the radius has that one. Its log is taken from a
    logistic law about `centre`, and weighted to its own. The weight vanishes smoothly at
    both ends, and so is periodic already.
    """
    size, total = limits.size, 0.0
    half, width = 0.5 * df, 1.3 / df + 0.5 / sqrt(df)
    log_peak = any_poisson_kernel(half, half, log(half)) + poisson_norm(half, half + 1.0)
    log_norm = log_peak + log(df * width)
    for step in range(_RUN):
        point, radius, log_weight, product = first + step, 1.0, 0.0, 1.0
        if df < INF:
            u = point * generator[size - 1] + shift[size - 1]
            u = maximum(u - floor(u), 1e-16)
            y = centre + width * log(u / (1.0 - u))
            radius = exp(minimum(maximum(y, -740.0), 700.0))
            excess = expm1(2.0 * y)
            fall = where(abs(y) < 0.15, log1pmx_near_zero(excess), 2.0 * y - excess)
            log_weight = log_norm + half * fall - log(u * (1.0 - u))
        for i in range(size):
            room = radius * limits[i] - tilt[i]
            for j in range(i):
                room -= lower[i * size + j] * z[j]
            u, slope = 0.5, 1.0
            if i < size - 1:
                u, slope = _coordinate(point, generator[i], shift[i], i < smoothed)
            if room < -20.0:  # the tilt may make up for a chance that would underflow
                log_chance = normal_log_cdf(room)
                log_weight, chance = log_weight + log_chance, 1.0
                z[i] = tilt[i] - minimum(far_normal_score(log(u) + log_chance), 1e100)
            else:
                chance = normal_cdf(room)
                z[i] = tilt[i] + normal_quantile(u * chance)
            product *= chance * slope
            log_weight += tilt[i] * (0.5 * tilt[i] - z[i])  # the last tilt is 0
            if product < 1e-100:
                log_weight, product = log_weight + log(product), 1.0
        total += where(point < points, exp(log_weight + log(product)), 0.0)
    return total


def _lattice_means(points: int, has_radius: bool, *known: Array) -> Array:
    """For each row of the arguments, the integrand's mean under each shift."""
    backend, (count, size) = backend_of(known[1]), known[1].shape
    generator, shifts = lattice(points, size)
    rule = backend.put(np.roll(generator, -has_radius)), backend.put(shifts)
    firsts = backend.put(np.arange(0.0, points, _RUN)[:, None])
    means, step = backend.empty((count, SHIFTS), F64), max(_ROOM // (len(firsts) * shifts.size), 1)
    for start in range(0, count, step):
        some = [part[start : start + step, None, None] for part in known]
        room = backend.empty((len(some[0]), len(firsts), SHIFTS, size), F64)
        sums = _lattice_sum(firsts, float(points), *rule, *some, room)
        means[start : start + step] = rows.total(sums.swapaxes(1, 2)) / points
    return means


def _by_lattices(lower: Array, limits: Array, df: Array, has_radius: bool) -> Array:
    """Each row takes larger rules until its own error is small, whatever the other rows do."""
    backend, (count, size) = backend_of(limits), limits.shape
    pivots = lower[:, :: size + 1]
    lower, limits = flat(lower.reshape(count, size, size) / pivots[..., None]), limits / pivots
    tilt = backend.empty(limits.shape, F64)
    centre = _tilt(lower, limits, df, backend.empty(limits.shape, F64), tilt)
    # With every limit high, all that is lost is at the very end of the first coordinate's range.
    smoothed = np.maximum(1.0 * (limits[:, 0] > 2.0), size * (size + has_radius <= MOST_SMOOTHED))
    earlier = np.full_like(df, INF)
    result, left = np.full_like(df, NAN), backend.put(np.arange(count))
    for points in PRIMES:
        known = (part[left] for part in (lower, limits, tilt, df, centre, smoothed))
        means = _lattice_means(points, has_radius, *known)
        mean = rows.total(means) / SHIFTS
        error = rows.length(means - mean[:, None]) / math.sqrt(SHIFTS * (SHIFTS - 1))
        allowed = np.minimum(_ABSOLUTE, _RELATIVE * mean + 1e-300)
        # No rule is three times as good as one of half its size, unless it has missed something.
        error, earlier[left] = np.maximum(error, earlier[left] / 3.0), error
        done = _STANDARD_ERRORS * error <= allowed * (_GRACE if points == PRIMES[-1] else 1.0)
        result[left[done]] = np.minimum(mean[done], 1.0)
        if not len(left := left[~done & ~np.isnan(mean)]):
            break
    return result


def orthant(factor: Array, limits: Array, df: Array | float) -> Array:
    """`factor` is that of the correlation matrix. The arguments' batches broadcast."""
    backend, size = backend_of(limits), limits.shape[-1]
    shape = np.broadcast_shapes(factor.shape[:-2], limits.shape[:-1], getattr(df, "shape", ()))

    def own_copy(array: Array | float, *ending: int) -> Array:
        copy = backend.empty((*shape, *ending), F64)
        copy[...] = array
        return copy.reshape(-1, *ending)

    lower, limits, degrees = own_copy(flat(factor), size**2), own_copy(limits, size), own_copy(df)
    count = _reorder(lower, limits, backend.empty(limits.shape, F64))
    # Of more than three variables, the first two give a bound, which may settle it.
    result = small_orthant(np.where(count > 3.0, 2.0, count), lower, limits, degrees)
    if size > 3 and (large := (count > 3.0) & (result > 0.0)).any():
        has_radius = not isinstance(df, float)
        result[large] = _by_lattices(lower[large], limits[large], degrees[large], has_radius)
    return result.reshape(shape)
