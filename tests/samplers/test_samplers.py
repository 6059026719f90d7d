"""Draws follow their laws."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_array_equal
from scipy import special, stats

import numbadist as nd
from numbadist._rng.xoroshiro import local_stream
from numbadist._samplers import poisson
from numbadist._samplers.alias import build_alias_table
from numbadist._samplers.bernoulli import falls_below
from tests.cases import is_continuous, over_points
from tests.fit import assert_fits

N = 1_000_000


def test_the_fit_test_notices_small_faults():
    z = np.random.default_rng(0).normal(size=N)
    assert_fits(z, stats.norm())
    for wrong in (z * 1.01, z + 0.01, z.clip(-3.9, 3.9)):
        with pytest.raises(AssertionError):
            assert_fits(wrong, stats.norm())


@over_points(lambda case: case.oracle, always=True)
def test_many_draws_at_one_point(case, params):
    assert_fits(case.family(**params).sample(N), case.oracle(**params))


@over_points(lambda case: case.oracle)
def test_one_draw_at_each_of_many_points(case, params):
    """With a parameter for each element there is no table and nothing is hoisted."""
    assert_fits(case.family(**params).expand(N).sample(), case.oracle(**params))


@over_points(lambda case: case.oracle and is_continuous(case))
def test_single_precision(case, params):
    assert_fits(case.family(**params).sample(N, dtype=np.float32), case.oracle(**params))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_normals_that_share_words_are_independent(dtype):
    first, second = nd.Normal().sample((N // 64, 2, 32), dtype=dtype).transpose(1, 0, 2)
    assert_fits((first + second) / np.sqrt(2), stats.norm())
    assert_fits(first**2 + second**2, stats.chi2(2))
    assert_fits(np.arctan2(first, second), stats.uniform(-np.pi, 2 * np.pi))


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_complex_normal_is_circular(dtype):
    z = (nd.ComplexNormal(1 - 2j, 3.0).sample(N, dtype=dtype) - (1 - 2j)) / 3
    assert_fits(abs(z) ** 2, stats.expon())
    assert_fits(np.angle(z), stats.uniform(-np.pi, 2 * np.pi))


def test_each_batch_element_keeps_its_own_law():
    shapes, logits = [0.3, 4.0, 9.9, 50.0], np.log([[0.1, 0.2, 0.7], [0.5, 0.499, 0.001]])
    for draws, a in zip(nd.Gamma(shapes, 1.0).sample(N // 4).T, shapes, strict=True):
        assert_fits(draws, stats.gamma(a))
    for draws, rate in zip(nd.Poisson(shapes).sample(N // 4).T, shapes, strict=True):
        assert_fits(draws, stats.poisson(rate))
    for draws, row in zip(nd.Categorical(logits=logits).sample(N // 4).T, logits, strict=True):
        assert_fits(draws, stats.rv_discrete(values=(range(3), special.softmax(row))))


@pytest.mark.parametrize("rate", [6e5, 8e5, 1e10, 2.0**53])
def test_poisson_at_huge_rates(rate):
    k = nd.Poisson(rate).sample(N)
    if rate < 1e6:
        assert_fits(k, stats.poisson(rate))
    else:
        assert_fits((k - int(rate)) / np.sqrt(rate), stats.norm())
    assert abs((k[k > rate] % 2).mean() - 0.5) < 0.004


@pytest.mark.parametrize(("a", "dtype"), [(1e9, np.float64), (1e20, np.float64), (1e6, np.float32)])
def test_gamma_at_huge_concentrations(a, dtype):
    x = nd.Gamma(a, 1.0).sample(N, dtype=dtype).astype(float)
    assert_fits((np.cbrt(x / a) - 1 + 1 / (9 * a)) * 3 * np.sqrt(a), stats.norm())


def test_gamma_draws_survive_a_standard_draw_that_underflows():
    x = nd.Gamma(0.002, 1e-200).sample(N)
    assert x.min() > 0
    for log_y in (-1100.0, -800.0, -300.0):
        expected = np.exp(0.002 * log_y) / special.gamma(1.002)
        assert (np.log(x) + np.log(1e-200) < log_y).mean() == pytest.approx(expected, abs=0.0025)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_uniform_is_even_over_a_range_of_few_floats(dtype):
    low = dtype(1024)
    x = nd.Uniform(low, low + 4 * np.spacing(low)).sample(N)
    assert_fits((x - low) / np.spacing(low), stats.randint(0, 4))


def test_integers_have_no_modulo_bias():
    count = 3 * 2**62
    offsets = (nd.DiscreteUniform(-(2**63), 2**62).sample(N).view(np.uint64) + 2**63) % count
    assert_fits(offsets / count, stats.uniform())
    assert_fits(offsets % 3, stats.randint(0, 3))
    assert_fits(nd.DiscreteUniform(-(2**63), 2**63).sample(N) / 2**63, stats.uniform(-1, 2))


@njit
def _poisson_attempts(u, v, rate):
    b, sure = poisson.poisson_constants(rate)
    full = [poisson.poisson_attempt(x, v, rate, b, sure)[1] for x in u]
    return np.array(full), sure


def test_poisson_hat_and_squeeze_are_true_bounds():
    """The top of the hat is never accepted, and the top of the squeeze always is."""
    u = np.linspace(0, 1, 20001)[1:-1]
    for rate in [*np.arange(10, 40, 0.047), 14.047, 26.014, *np.geomspace(40, 1e9, 40)]:
        accepted, sure = _poisson_attempts(u, 1.0, rate)
        assert not accepted.any(), rate
        assert _poisson_attempts(u[abs(u - 0.5) <= 0.43], sure, rate)[0].all(), rate


@pytest.mark.parametrize("size", [1, 2, 3, 8, 100, 1000])
def test_alias_tables_hold_each_probability_to_rounding(size):
    rng = np.random.default_rng(size)
    build = njit(lambda weights, table: build_alias_table(weights, table))
    sparse = rng.random(size) ** 30 * (rng.random(size) < 0.7) + (np.arange(size) == 0)
    for weights in (np.ones(size), rng.random(size), sparse):
        table = np.empty(1 << (size - 1).bit_length(), np.uint64)
        build(weights, table)
        masses, full = [0] * table.size, 2**63 // table.size
        for column, entry in enumerate(table.tolist()):
            masses[column] += entry // (2 * table.size)
            masses[entry % table.size] += full - entry // (2 * table.size)
        got = np.array(masses) / 2**63
        np.testing.assert_allclose(
            got[:size].astype(float), weights / weights.sum(), rtol=1e-13, atol=2.0**-63
        )
        assert_array_equal(got[:size][weights == 0], 0)
        assert_array_equal(got[size:], 0)


@pytest.mark.parametrize(("dtype", "grid"), [(np.float64, 2.0**-53), (np.float32, 2.0**-24)])
def test_bernoulli_resolves_probabilities_finer_than_its_uniforms(dtype, grid):
    @njit
    def successes(states, u, p):
        return sum([falls_below(local_stream((s[0], s[1])), u, p) for s in states])

    states = np.random.default_rng(0).integers(2**64, size=(100_000, 2), dtype=np.uint64)
    assert successes(states, dtype(0), dtype(0.3 * grid)) / 100_000 == pytest.approx(0.3, abs=0.007)
