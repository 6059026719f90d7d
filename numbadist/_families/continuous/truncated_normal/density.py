"""The truncated normal's density and its gradient."""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._families.continuous.truncated_normal.frame import (
    LAW,
    from_units,
    in_units,
    masses,
    mode,
    moments,
)
from numbadist._math.elementary import LOG_2, exp, log
from numbadist._math.normal_slice import fall
from numbadist._math.primitives import split_exponent


@scalar
def log_normaliser(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float]:
    zoom, slope, steepness, left, right = masses(loc, scale, low, high)
    return zoom, slope, steepness, log(left + right) - 3.0 * LOG_2 * split_exponent(zoom)[0]


@LAW.formula_with(prepare=log_normaliser)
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
    return -fall(in_units(abs(x - mode(loc, scale, low, high)), zoom), slope, steepness) - log_norm


@LAW.formula_with(prepare=masses)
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
    drop = fall(in_units(abs(x - mode(loc, scale, low, high)), zoom), slope, steepness)
    root = zoom * exp(drop / -3.0)
    return root / (left + right) * root * root


@scalar
def centres(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float, float, float]:
    zoom, slope, steepness, left, right = masses(loc, scale, low, high)
    offset, _, mean_fall = moments(loc, scale, low, high)
    at_low = prob(low, loc, scale, low, high, zoom, slope, steepness, left, right)
    at_high = prob(high, loc, scale, low, high, zoom, slope, steepness, left, right)
    return zoom, slope, steepness, from_units(offset, zoom), mean_fall, at_low, at_high


@LAW.formula_with(prepare=centres)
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
    excess = fall(in_units(abs(offset), zoom), slope, steepness) - mean_fall
    return (offset - mean_offset) / scale / scale, 2.0 * excess / scale, at_low, -at_high


@LAW.formula
def grad_x(x: float, loc: float, scale: float, low: float, high: float) -> float:
    return (loc - x) / scale / scale
