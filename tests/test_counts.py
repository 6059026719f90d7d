"""What is special to the families of counts."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import njit
from scipy import stats

from numbadist._math import count_tables
from numbadist._rng.xoroshiro import U64, local_stream
from numbadist._samplers import binomial, hypergeometric
from numbadist._samplers.bell import bell_proposal, bell_squeeze
from tests.fit import assert_fits

exhaustive = pytest.mark.exhaustive


def test_the_committed_tables_are_what_their_script_writes():
    code = "import make_count_tables as script; print(script.render(), end='')"
    scripts = Path(__file__).parents[1] / "scripts"
    written = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], cwd=scripts)
    committed = Path(count_tables.__file__).read_text("utf-8")
    assert written.decode().splitlines() == committed.splitlines()


# The samplers that other families build on


def repeated(draw):
    @njit
    def draws(seed, size, a, b, c):
        stream, result = local_stream((U64(seed), U64(seed))), np.empty(size, np.int64)
        for i in range(size):
            result[i] = draw(stream, a, b, c)
        return result

    return draws


@exhaustive
def test_scalar_binomial_draws():
    draws = repeated(binomial.binomial_draw)
    for n, p in [(1, 0.3), (19, 0.5), (20, 0.5), (900, 0.125), (77, 0.9), (10**12, 1 - 2e-11)]:
        assert_fits(draws(2**62 - 57, 300_000, n, p, 1 - p), stats.binom(n, p))
        assert 0 <= draws(0, 1, n, p, 1 - p)[0] <= n  # a stream that is stuck
    assert_fits(2**53 - draws(2**62 - 57, 10**5, 2**53, 1.0, 2.0**-51), stats.poisson(4))
    for n, p in [(0, 0.5), (7, 0.0), (2**53, 1.0)]:
        assert (draws(2**62 - 57, 100, n, p, 1 - p) == n * p).all()


@exhaustive
def test_scalar_hypergeometric_draws():
    draws = repeated(hypergeometric.hypergeometric_draw)
    for good, bad, n in [(3, 4, 2), (20, 20, 20), (90, 30, 100), (40, 900, 700), (700, 500, 300)]:
        assert_fits(draws(2**62 - 57, 300_000, good, bad, n), stats.hypergeom(good + bad, good, n))
        assert max(0, n - bad) <= draws(0, 1, good, bad, n)[0] <= min(good, n)
    for good, bad, n, only in [(0, 0, 0, 0), (5, 0, 3, 3), (0, 5, 3, 0), (4, 9, 13, 4)]:
        assert (draws(2**62 - 57, 100, good, bad, n) == only).all()


def hat_margins(outline_of):
    """The most that the mass reaches of the hat, and the least that it reaches of the squeeze."""

    @njit
    def margins(law, lowest, masses):
        outline, most, least = outline_of(law), 0.0, np.inf
        for i in range(1, 20_000):
            k, edge, height = bell_proposal(i / 20_000, outline)
            share = masses[int(k - lowest)] / height if 0 <= k - lowest < masses.size else 0.0
            most, least = max(most, share), min(least, share) if edge >= 0.07 else least
        return most, least / bell_squeeze(outline[1])[1]

    return margins


def assert_bounds(margins, law, family, *params):
    mean, variance = family.stats(*params)
    k = np.arange(max(int(mean - 9 * variance**0.5), 0), mean + 9 * variance**0.5 + 9)
    most, least = margins(tuple(map(float, law)), k[0], np.exp(family.logpmf(k, *params)))
    assert 0.9 < most < 0.997, law
    assert least > 1.003, law


MEANS = [*np.arange(10, 30, 0.37), *np.geomspace(30, 1e6, 12)]


@exhaustive
def test_the_binomial_hat_and_squeeze_are_true_bounds():
    margins = hat_margins(binomial.binomial_outline)
    for mean, chance in itertools.product(MEANS, [0.5, 0.46, 0.35, 0.2, 0.05, 1e-3]):
        n = np.ceil(mean / chance)
        assert_bounds(margins, (n, mean / n, 1 - mean / n), stats.binom, n, mean / n)


@exhaustive
def test_the_hypergeometric_hat_and_squeeze_are_true_bounds():
    """Every small urn, where the margins are least, and then a grid."""
    margins = hat_margins(hypergeometric.urn_outline)
    urns = [(n, g, c) for n in range(40, 70) for g in range(n // 2 + 1) for c in range(g + 1)]
    shares = itertools.combinations_with_replacement([0.5, 0.3, 0.02], 2)
    for mean, (x, y) in itertools.product(MEANS, shares):
        total = int(mean / x / y) + 1
        urns.append((total, int(total * x), int(total * y)))
    for total, good, count in urns:
        if good * count >= 10 * total:
            assert_bounds(margins, (good, total - good, count), stats.hypergeom, total, good, count)
