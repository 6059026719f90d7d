"""Each function that a formula may call, and its derivative, beside NumPy's or SciPy's own."""

import functools
import math

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import numbadist as nd  # noqa: F401 (registers the functions that are laws' tails)
from numbadist._tracing.derivatives import derivative
from numbadist._tracing.graph import FUNCTIONS, apply, variable
from numbadist._tracing.primitives import real
from numbadist._tracing.printing import printed

# Finite differences stay clear of the integers and halves, at which many of these jump.
VALUES = np.array([-31.7, -6.1, -2.3, -0.83, -0.21, 1e-3, 0.13, 0.41, 0.77, 1.3, 4.9, 27.3])
EDGES = np.array(
    [-np.inf, -3.0, -1.0, 0.0, 1e-200, 1e-9, 0.5, 1.0, 2.0, 2.5, 600.0, np.inf, np.nan]
)
NOT_UFUNCS = {"where", "clip", "select", "polyval", "zeros_like", "ones_like", "full_like", "round"}
NOT_UFUNCS |= {"lgamma", "comb", "factorial", "bitwise_and", "bitwise_or", "bitwise_xor", "invert"}
OF_LAWS = {name for name in FUNCTIONS if "inc" in name or name.startswith("stdtr")}
POSITIVE_ONLY = {"beta", "betaln", "binom", "boxcox", "boxcox1p", "voigt_profile", *OF_LAWS}


def ufunc_of(name):
    return getattr(special, name, None) or getattr(np, name, None)


# NumPy has other names for some, and its oldest release lacks those.
NAMES = sorted(
    n for n in FUNCTIONS.keys() - NOT_UFUNCS if getattr(ufunc_of(n), "__name__", "") == n
)
GROUPS = {"plain": [n for n in NAMES if n not in OF_LAWS], "laws": sorted(OF_LAWS)}
CASES = [pytest.param(n, marks=[pytest.mark.exhaustive] * (n in OF_LAWS)) for n in NAMES]


@functools.cache
def compiled(group, with_slopes):
    """One function for a whole group, as each compile has a price."""
    arguments, outputs, places = [variable(name) for name in "abc"], [], {}
    for name in GROUPS[group]:
        used = arguments[: ufunc_of(name).nin]
        value = real(ufunc_of(name)(*used))
        own = [derivative(value, a.value) for a in used] if with_slopes else [value]
        places[name] = slice(len(outputs), len(outputs) + len(own))
        outputs += own
    function = printed(f"test.{group}.{with_slopes}", arguments, outputs)
    return numba.njit(lambda a, b, c: function(a, b, c)), places


def ours(name, points, with_slopes=False):
    function, places = compiled("laws" if name in OF_LAWS else "plain", with_slopes)
    return np.array([function(*point, *[0.0] * (3 - len(point)))[places[name]] for point in points])


def grid(name, values):
    if name in POSITIVE_ONLY:
        values = values[(values > 1e-4) & (values < 100)]
    count = ufunc_of(name).nin
    axes = [values, 1.07 * values if values[0] > -np.inf else values, values][:count]
    if name in OF_LAWS and not name.endswith(("ammainc", "ammaincc", "stdtr")):
        axes[-1] = values[values < 1]
    if name.endswith(("inv", "it")) and name in OF_LAWS:
        axes[:-1] = [axis[axis > 0.3] for axis in axes[:-1]]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, count)


def theirs(name, points):
    with np.errstate(all="ignore"):
        return ufunc_of(name)(*points.T).astype(float)


@pytest.mark.parametrize("name", CASES)
def test_value(name):
    points = grid(name, VALUES)
    if name == "binom":
        points = points[points[:, 0] - points[:, 1] > -1]
    assert_allclose(ours(name, points)[:, 0], theirs(name, points), rtol=2e-11, atol=1e-300)


@pytest.mark.parametrize("name", [name for name in GROUPS["plain"] if ufunc_of(name).nin == 1])
def test_value_at_poles_and_infinities(name):
    points = EDGES[:, None]
    got, want = ours(name, points)[:, 0], theirs(name, points)
    # NaN is an answer at a pole or an infinity, where libraries differ, but another number is not.
    excused = np.isnan(got) & ~(np.isfinite(want) & np.isfinite(EDGES))
    excused |= np.isnan(want) & np.isinf(got)
    assert_allclose(got[~excused], want[~excused], rtol=1e-12, atol=1e-300)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", NAMES)
def test_derivative(name):
    points = grid(name, VALUES)
    if name == "binom":
        points = points[points[:, 0] - points[:, 1] > -0.9]
    slopes, value = ours(name, points, True), theirs(name, points)
    for axis in range(points.shape[1]):
        step = 1e-7 * np.abs(points) * (np.arange(points.shape[1]) == axis)
        with np.errstate(invalid="ignore"):
            change = theirs(name, points + step) - theirs(name, points - step)
        want, known = change / (2 * step[:, axis]), np.isfinite(change)
        noise = 1e-7 * (
            np.abs(value) + np.abs(points).max(axis=1) * ("mod" in name or "rem" in name)
        )
        error = np.abs(slopes[:, axis] - want)
        assert (error <= 1e-6 * np.abs(want) + noise / np.abs(points[:, axis]))[known].all()


def test_functions_that_are_not_ufuncs():
    x, n = variable("x"), variable("n")

    def formulas(x, n):
        chosen = np.select([x < 0, x < 1], [x, np.ones_like(x)], np.full_like(x, 7.0))
        powers = sum(x**k for k in (-3, -1, 0, 2, 5)) + abs(x) ** 2.5 + abs(x) ** -0.5
        either = ((x > 0) ^ (n > 3)) | ~(x < 4) & (n > 0)
        return np.clip(x, -1, n), chosen, np.polyval([2, n, 1], x), powers, 1.0 * either

    function = printed("test.others", [x, n], [*formulas(x, n), apply("comb", n, 2.0)])
    run = numba.njit(lambda x, n: function(x, n))
    for point in (np.array([x, n]) for x in VALUES for n in (1.0, 5.0)):
        want = *formulas(*point), math.comb(int(point[1]), 2)
        assert_allclose(run(*point), want, rtol=1e-14)
