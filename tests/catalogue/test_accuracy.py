"""Densities, tails, quantiles and gradients against mpmath's, which a script has tabulated."""

import numpy as np
import pytest
from mpmath import mpf

from tests.catalogue.cases import (
    EXTREMES,
    FAMILIES,
    INTEGRATED,
    TABLES,
    over_families,
    points_of,
    swept,
)
from tests.catalogue.exact import LAWS

CLOSED, NUMERICAL, GRADIENTS = 1e-13, 1e-10, 1e-8
JUMPS = {
    ("LevyStable", "alpha", 1),
    ("LevyStable", "beta", 1),
    ("LevyStable", "beta", -1),
    ("Hypatia", "zeta", 0),
}
"""The law has no derivative in the parameter there."""
USUAL = "Burr", "SkewNormal", "CrystalBall", "DiscreteLaplace"


def rows_of(name, random):
    """For each law: x, the smaller side, and for density and tail the log, slopes and condition."""
    table = np.load(TABLES / f"{name}.npy")
    assert set(table[:, 0]) == set(range(len(swept(name)))), "tabulate the catalogue again"
    laws, chosen = list(enumerate(swept(name))), len(points_of(name))
    for index, params in laws[chosen:] if random else laws[:chosen]:
        _, x, upper, *columns = table[table[:, 0] == index].T
        sizes, parts = abs(np.array(np.broadcast_arrays(*params, x))), []
        for log, *slopes in np.split(np.array(columns), 2):
            parts.append((log, np.array(slopes), 1 + np.nansum(abs(sizes * slopes), axis=0)))
        yield FAMILIES[name](*params), x, upper > 0, sizes, *parts


def assert_within(error, bound, what, d, x):
    bad = ~(abs(error) <= bound)
    assert not bad.any(), f"{what} of {d} at {x[bad]} is off by {(error / bound)[bad]} bounds"


def check_values(name, random):
    bound = NUMERICAL if name in INTEGRATED else CLOSED
    for d, x, upper, _, (log_prob, _, of_density), (log_tail, slopes, of_tail) in rows_of(
        name, random
    ):
        own = (
            bound
            if "log_prob" in d._law._numerical or name.startswith(("Levy", "Wall"))
            else CLOSED
        )
        assert_within(
            d.log_prob(x) - log_prob, own * (of_density + abs(log_prob) / 100), "log_prob", d, x
        )
        tail, allowed = np.exp(log_tail), bound * of_tail
        small, large = np.where(upper, [d.sf(x), d.cdf(x)], [d.cdf(x), d.sf(x)])
        assert_within(small / tail - 1, allowed, "the smaller tail", d, x)
        assert_within(large - (1 - tail), allowed * tail + 2e-16, "the larger tail", d, x)
        small, large = np.where(upper, [d.log_sf(x), d.log_cdf(x)], [d.log_cdf(x), d.log_sf(x)])
        assert_within(small - log_tail, allowed, "the smaller tail's log", d, x)
        assert_within(large / np.log1p(-tail) - 1, 2 * allowed, "the larger tail's log", d, x)
        if d.support.is_discrete:
            levels = tail * np.where(upper, 1 + allowed, 1 - allowed)
            resolved = abs(log_prob - log_tail) < -np.log(4 * allowed)
            error = np.where(upper, d.isf(levels), d.icdf(levels)) - x
            assert_within(error * (resolved | (log_prob > log_tail)), 0.5, "the quantile", d, x)
        else:
            error = np.where(upper, d.isf(tail), d.icdf(tail)) - x
            assert_within(error * slopes[-1], allowed, "the quantile", d, x)


def check_gradients(name, random):
    """Each error is weighed by its argument's size, against the whole of the condition number."""
    for d, x, upper, sizes, density, tail in rows_of(name, random):
        # A slope is worse conditioned than its value. The reference is a difference, too.
        step = CLOSED if LAWS[name](*map(mpf, map(float, d.params.values()))).cdf else 1e-11
        above, below = d.grad_log_sf(x), d.grad_log_cdf(x)
        of_tail = {key: np.where(upper, above[key], below[key]) for key in above}
        for found, (_, slopes, condition) in (d.grad_log_prob(x), density), (of_tail, tail):
            for key, size, slope in zip([*d.params, "value"], sizes, slopes, strict=True):
                if key in found and (name, key, d.params.get(key)) not in JUMPS:
                    bound = GRADIENTS * (condition + size * np.nan_to_num(abs(slope)))
                    bound += step * condition**2
                    weight = np.where(size > 0, size, 1 / (1 + abs(slope)))
                    error = np.where(np.isnan(slope), 0, (found[key] - slope) * weight)
                    assert_within(error, bound, f"the slope in {key}", d, x)


@over_families(USUAL, in_ci=lambda name: name != "LevyStable")
def test_values(name):
    check_values(name, random=False)


@over_families(USUAL, in_ci=lambda name: name not in INTEGRATED)
def test_gradients(name):
    check_gradients(name, random=False)


@pytest.mark.matrix
@pytest.mark.parametrize("name", EXTREMES)
def test_random_laws(name):
    check_values(name, random=True)
    check_gradients(name, random=True)
