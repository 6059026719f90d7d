"""Log densities in float32 arithmetic meet the float32 target, against the float64 kernels."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numbadist as nd
from tests.cases import over_cases
from tests.compiler.test_vectors import assert_loop_in_vectors, needs_avx2

SINGLE = np.finfo(np.float32)
over_single = over_cases(lambda case: case.offers("single_log_prob"))


def laws_and_values(case, size, decades, seed):
    """Values from the bulk, from far in both tails, and from wherever the log density is near 0."""
    rng = np.random.default_rng(seed)
    params = {name: 10 ** rng.uniform(-decades, decades, size) for name in case.ranges}
    if "loc" in params:
        params["loc"] *= rng.choice([-1, 0, 1], size)
    d = case.family(**params)
    with np.errstate(all="ignore"):
        bulk = d.sample(4, rng=rng)
        strays = d.sample(4, rng=rng) * 10 ** rng.uniform(-decades, decades, (4, size))
        grid = np.float32(10 ** rng.uniform(-38, 38, (30, size)))
        nearest = np.nan_to_num(abs(d.log_prob(np.float64(grid))), nan=np.inf).argmin(axis=0)
        return params, np.float32([*bulk, *strays, grid[nearest, np.arange(size)]])


def errors_in_ulp(d, got, x):
    """Each error, over the larger of the value and what rounding the inputs does to it."""
    x = np.float64(x)
    exact, inputs = d.log_prob(x), d.params | {"value": x}
    with np.errstate(all="ignore"):
        moved = sum(abs(inputs[name] * slope) for name, slope in d.grad_log_prob(x).items())
        errors = abs(got - exact) / np.fmax(abs(exact), moved) / SINGLE.eps
        return np.where(got == np.float32(exact), 0, np.nan_to_num(errors, nan=np.inf))


@over_single
@pytest.mark.parametrize("decades", [1, 3, 9, 30])
def test_the_target_is_met(case, decades):
    params, x = laws_and_values(case, 3000, decades, seed=decades)
    d = case.family(**{name: np.float32(value) for name, value in params.items()})
    got = d.log_prob(x)
    assert got.dtype == np.float32
    assert errors_in_ulp(d.astype(np.float64), got, x).max() <= 8


@over_single
def test_python_numbers_need_not_fit_float32(case):
    params, x = laws_and_values(case, 60, 50, seed=0)
    for i, values in enumerate(x.T):
        d = case.family(**{name: float(value[i]) for name, value in params.items()})
        assert errors_in_ulp(d, d.log_prob(values), values).max() <= 8, d


@over_single
def test_edges_and_invalid_parameters_are_as_in_float64(case):
    x = np.float32([-np.inf, -1, -0.0, 0, 1e-45, 1, 2, SINGLE.max, np.inf, np.nan])[:, None]
    params = {name: np.float32([0.25, 1, 3, -1, 0, np.inf, np.nan]) for name in case.ranges}
    d = case.family(**params, validate_args=False)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(
            d.log_prob(x), np.float32(d.log_prob(np.float64(x))), rtol=2e-6, atol=1e-6
        )


@over_single
def test_every_layout_gives_the_same_bits(case):
    params, x = laws_and_values(case, 50, 2, seed=1)
    params = {name: np.float32(value) for name, value in params.items()}
    prepared = case.family(**params).log_prob(x)
    assert_array_equal(case.family(**params).log_prob(x[0]), prepared[0])
    one = case.family(**{name: float(value[0]) for name, value in params.items()})
    assert_array_equal(one.log_prob(x[:, 0]), prepared[:, 0])


def test_only_float32_values_are_computed_in_float32():
    d = nd.Gamma(np.float32([2.5]), np.float32(1))
    assert d.log_prob(1e-60) == np.float32(d.astype(np.float64).log_prob(1e-60))
    step, _ = d._plan("log_prob", (np.float32([1]),), (1,), d.dtype, d._backend)
    assert step.outputs == (np.float32,)


@needs_avx2
@over_single
def test_the_loop_compiles_to_vectors(case, monkeypatch):
    assert_loop_in_vectors(lambda: case.typical().log_prob(np.ones(5000, np.float32)), monkeypatch)
