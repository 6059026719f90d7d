"""Laws of matrices, directions and relaxed vectors under `@njit`, against the array methods."""

import numpy as np
import pytest
from numba import njit
from scipy import stats

import numbadist as nd
from tests.in_kernel.test_arrays import agrees, assert_same
from tests.in_kernel.test_event_gradients import COV, LOC, WEIGHTS, check_gradients

LOWER, TABLE = np.linalg.cholesky(COV), COV[:2].T
matrix = pytest.mark.matrix  # each case compiles a whole family


def case(name, build, arguments, invalid):
    """Each of `invalid` is a place among the arguments, and a value that it may not have."""
    return pytest.param(njit(build), arguments, invalid, id=name)


BAD_SCALES = [(0, 1.5), (0, np.nan), (1, -COV), (1, np.triu(COV)), (1, np.ones((3, 2)))]
BAD_WEIGHTS = [(0, 0.0), (1, np.array([np.nan, 1.0]))]
CASES = [
    case("Wishart", lambda df, s: nd.Wishart(df, s), (6.5, COV), BAD_SCALES),
    case(
        "Wishart-factor",
        lambda df, s: nd.Wishart(df, scale_tril=s),
        (2.5, LOWER),
        BAD_SCALES,
    ),
    case(
        "InverseWishart",
        lambda df, s: nd.InverseWishart(df, s),
        (5.0, COV),
        [*BAD_SCALES, (0, 2.0)],
    ),
    case(
        "InverseWishart-precision",
        lambda df, s: nd.InverseWishart(df, None, s),
        (9, COV),
        [(0, 2)],
    ),
    case("LKJ", lambda dim, eta: nd.LKJ(dim, eta), (3, 1.5), [(1, 0.0)]),
    case(
        "MatrixNormal",
        lambda m, u, v: nd.MatrixNormal(m, u, v),
        (TABLE, COV, np.eye(2) + 0.5),
        [(0, np.inf * TABLE), (1, -COV), (2, COV)],
    ),
    case(
        "VonMisesFisher",
        lambda m, k: nd.VonMisesFisher(m, k),
        (LOC, 3.0),
        [(0, 0 * LOC), (0, LOC[:1]), (1, -1.0)],
    ),
    case(
        "Relaxed",
        lambda t, p: nd.RelaxedOneHotCategorical(t, p),
        (0.7, WEIGHTS),
        [*BAD_WEIGHTS, (1, -WEIGHTS)],
    ),
    case(
        "ExpRelaxed",
        lambda t, w: nd.ExpRelaxedCategorical(t, logits=w),
        (0.7, LOC),
        BAD_WEIGHTS,
    ),
]


@pytest.mark.exhaustive
def test_each_density():
    density = njit(lambda d, x: d.log_prob(x))
    for own in CASES:
        d = own.values[0].py_func(*own.values[1])
        agrees(density, d, d.sample(rng=0))


@njit
def draws(d, states, out):
    for i in range(states.size):
        for index, entry in np.ndenumerate(d.sample(states[i])):
            out[i][index] = entry
    return out


def drawn(d, n, dtype=float):
    return draws(d, nd.default_rng(0).states(n), np.empty((n, *d.event_shape), dtype))


@njit
def summaries(d):
    return d.mean, d.variance, d.stddev, d.mode, d.entropy()


@njit
def weights_of(d):
    return d.probs, d.logits, d.temperature


@matrix
@pytest.mark.parametrize(("build", "arguments", "invalid"), CASES)
def test_a_law_that_is_built_inside(build, arguments, invalid):
    d, states = build.py_func(*arguments), nd.default_rng(0).states(1)
    members, x = weights_of if hasattr(d, "temperature") else summaries, d.sample(3, rng=0)

    @njit
    def inside(arguments, x, states):
        d = build(*arguments)
        return d.sample(states[0]), d.log_prob(x), *members(d)

    one, *found = inside(arguments, x[0], states)
    assert_same(tuple(found), (d.log_prob(x[0]), *members.py_func(d)), 1e-12)
    assert np.isfinite(d.log_prob(one))
    assert np.isnan(inside(arguments, x[0][:-1], states)[1])
    for place, value in invalid:
        changed = (*arguments[:place], value, *arguments[place + 1 :])
        assert all(np.isnan(result).all() for result in inside(changed, x[0], states))


@matrix
@pytest.mark.parametrize(("build", "arguments", "invalid"), CASES)
def test_a_law_that_is_passed_in(build, arguments, invalid):
    d = build.py_func(*arguments)
    check_gradients(d, np.inf)
    check_gradients(d, -1.0)
    ours, theirs = drawn(d, 20_000), d.sample(20_000, rng=0)
    for measure in (
        d.log_prob,
        lambda x: x.reshape(len(x), -1)[:, 1],
        lambda x: x.reshape(len(x), -1)[:, -2],
    ):
        assert stats.ks_2samp(measure(ours), measure(theirs)).pvalue > 1e-3


@matrix
def test_a_singular_wishart_has_draws_and_moments_but_no_density():
    d = nd.Wishart(2.0, COV)
    x = drawn(d, 20_000)
    assert (np.linalg.matrix_rank(x[:50], 1e-12) == 2).all()
    assert (abs(x.mean(0) - d.mean) < 4 * d.stddev / len(x) ** 0.5).all()
    agrees(summaries, d)
    assert np.isnan(njit(lambda df, x: nd.Wishart(df, x).log_prob(x))(2, COV))


@matrix
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_draws_that_would_round_to_singular_stay_in_the_support(dtype):
    for d in nd.Wishart(2.02, COV, dtype=dtype), nd.LKJ(3, 0.01, dtype=dtype):
        assert np.isfinite(d.log_prob(drawn(d, 2000, dtype))).all()


@matrix
def test_a_captured_law_and_its_parameters():
    table, poles = nd.MatrixNormal(TABLE, COV, np.eye(2) + 0.5), nd.VonMisesFisher(LOC, 2.0)
    scatter = nd.InverseWishart(5.0, precision_matrix=COV)

    @njit
    def parameters():
        covariances = table.row_covariance_matrix, table.column_covariance_matrix
        own = scatter.df, scatter.scale_tril, scatter.covariance_matrix
        return table.loc, covariances, poles.loc, poles.concentration, own

    agrees(parameters)
