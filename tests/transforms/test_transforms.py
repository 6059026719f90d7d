"""Transforms: inverses, Jacobians and gradients against differences, and digits at the extremes."""

import copy
import doctest
import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist import constraints as c
from numbadist import transforms as T
from numbadist._core import nested
from numbadist._core.arraymath import sum_to
from tests.transform_cases import BIJECTIONS, TRANSFORMS, argument


def jacobian(function, x, step=1e-6):
    """One row for each entry of the result, and one column for each of x."""
    x = np.asarray(x, float)
    moves = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.array([np.ravel(function(x + h) - function(x - h)) / (2 * step) for h in moves]).T


def test_every_transform_has_a_case():
    covered = {type(t).__name__ for t, _ in TRANSFORMS.values()}
    assert set(T.__all__) - covered == {"Transform", "identity_transform"}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_round_trip(name, dtype):
    t, shape = TRANSFORMS[name]
    x = argument((4, *shape)).astype(dtype)
    y = t(x)
    assert (y.dtype, y.shape) == (dtype, t.forward_shape(x.shape))
    assert t.inverse_shape(y.shape) == x.shape
    assert t.codomain.check(y).all()
    assert t.codomain.check(y).shape == y.shape[: y.ndim - t.codomain.event_dim]
    assert t.inv.inv is t
    back, rtol = t.inv(y), 3000 * np.finfo(dtype).eps
    assert back.dtype == dtype
    assert_allclose(t(back), y, rtol=rtol)
    assert t(x[:0]).shape == (0, *y.shape[1:])
    if t.bijective:
        assert_allclose(back, x, rtol=rtol)
        logs = t.log_abs_det_jacobian(x, y)
        assert (logs.dtype, logs.shape) == (dtype, x.shape[: x.ndim - t.domain.event_dim])
        assert_allclose(t.inv.log_abs_det_jacobian(y, x), -logs, rtol=rtol, atol=rtol)
    else:
        with pytest.raises(NotImplementedError, match="log_abs_det_jacobian"):
            t.log_abs_det_jacobian(x, y)


@pytest.mark.parametrize("name", [*BIJECTIONS, "cdf"])
def test_log_jacobian(name):
    t, shape = TRANSFORMS[name]
    x = argument(shape)
    matrix = jacobian(t, x)
    if name.startswith("correlation"):
        matrix = matrix[np.tri(4, k=-1, dtype=bool).ravel()]
    expected = np.linalg.slogdet(matrix[: x.size])[1]  # a simplex's last entry is not free
    assert t.log_abs_det_jacobian(x, t(x)).sum() == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("name", BIJECTIONS)
def test_gradients(name, inverted):
    t, shape = BIJECTIONS[name]
    x = argument((2, *shape))
    y, weights = t(x), np.array([0.7, -1.3])
    start, upstream = (y, argument(x.shape) - 0.3) if inverted else (x, argument(y.shape) - 0.3)

    def objective(t, at):
        result = t.inv(at) if inverted else t(at)
        logs = t.log_abs_det_jacobian(*((result, at) if inverted else (at, result)))
        return (upstream * result).sum() + weights @ logs.reshape(2, -1).sum(1)

    def with_parameter(path, value):
        return nested.changed("test", {"t": t}, {f"t.{path}": value})["t"]

    by_argument, by_parameter = (t._pull_inverse if inverted else t._pull)(x, y, upstream, weights)
    expected = jacobian(lambda at: objective(t, at), start, 1e-8)[0]
    assert_allclose(by_argument.ravel(), expected, rtol=1e-5, atol=1e-5)
    assert bool(by_parameter) == t._has_parameters
    for path, partials in by_parameter.items():
        value = nested.look_up(t, path)
        expected = jacobian(lambda v, p=path: objective(with_parameter(p, v), start), value)[0]
        assert_allclose(sum_to(partials, np.shape(value)).ravel(), expected, rtol=1e-6, atol=1e-6)


EXACT = [
    (T.SigmoidTransform(), lambda x: 1 / (1 + mp.exp(-x)), lambda x: mp.sech(x / 2) ** 2 / 4),
    (T.SoftplusTransform(), lambda x: mp.log1p(mp.exp(x)), lambda x: 1 / (1 + mp.exp(-x))),
    (T.TanhTransform(), mp.tanh, lambda x: mp.sech(x) ** 2),
]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("t", "function", "slope"), EXACT)
def test_digits(t, function, slope, dtype):
    x = dtype([-80, -20, -1.1, -1e-9, 1e-4, 0.9, 3, 30, 80])
    rtol = 6 * np.finfo(dtype).eps
    with mp.workdps(80):
        exact = list(map(mp.mpf, x.tolist()))
        assert_allclose(t(x), [float(function(v)) for v in exact], rtol)
        logs = [float(mp.log(slope(v))) for v in exact]
    assert_allclose(t.log_abs_det_jacobian(x, t(x)), logs, rtol)
    assert np.isfinite(t.log_abs_det_jacobian(dtype([-1e30, 1e30]), t(dtype([-1e30, 1e30])))).all()
    assert np.isnan([t(dtype("nan")), t.inv(dtype("nan")), t.inv(dtype(-2))]).all()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_ends_of_a_range_have_finite_inverses(dtype):
    assert np.isfinite(T.TanhTransform().inv(dtype([-1, 1]))).all()
    assert np.isfinite(T.SigmoidTransform().inv(dtype([0, 1]))).all()
    low, high, *ends = T.SigmoidTransform()(dtype([-1e4, 1e4, -np.inf, np.inf]))
    assert (low > 0, high < 1, ends) == (True, True, [0, 1])


@pytest.mark.parametrize("t", [T.StickBreakingTransform(), T.CorrCholeskyTransform()], ids=repr)
def test_small_remainders_keep_their_digits(t):
    x = np.array([60.0, -45.0, 50.0])
    assert t.codomain.check(t(x))
    assert_allclose(t.inv(t(x)), x, rtol=1e-13)
    assert t.codomain.check(t(np.float32([900, 900, -900])))


def test_the_lkj_laws_agree_on_unconstrained_numbers():
    x, laws = 3 * argument((5, 6)) - 1.5, (nd.LKJ(4, 2.5), nd.LKJCholesky(4, 2.5))
    free = [nd.TransformedDistribution(d, nd.biject_to(d.support).inv) for d in laws]
    assert_allclose(free[0].log_prob(x), free[1].log_prob(x), rtol=1e-12)


def test_a_vector_of_any_length_has_a_direction():
    found = nd.transform_to(c.sphere)(np.array([[1e-310], [1e300], [0.0]]) * [3, -4])
    assert_allclose(found, [[0.6, -0.8], [0.6, -0.8], [np.nan, np.nan]], rtol=1e-13)
    with pytest.raises(NotImplementedError, match="no transform to"):
        nd.biject_to(c.sphere)


def test_dtypes_and_scalars():
    assert type(T.ExpTransform()(1)) is np.float64
    assert type(T.AffineTransform(np.float32(1), 2)(1.0)) is np.float32
    assert T.AffineTransform([1.0], 2)(np.float32(1)).dtype == np.float64
    assert T.ComposeTransform([T.AffineTransform(0, -1), T.PowerTransform(-2)]).sign == 1
    assert T.AffineTransform(0, [-1, 2]).sign.tolist() == [-1, 1]


def test_the_cache_restores_an_argument_unless_it_changed():
    t = T.ComposeTransform([T.TanhTransform(), T.AffineTransform(1, 2)]).with_cache()
    x = np.array([50.0])
    y = t(x)
    assert t.inv(y) is x
    y[0] = 1.0
    assert t.inv(y) == 0
    assert T.TanhTransform().inv.with_cache().inv._cache_size == 1


@pytest.mark.parametrize("name", TRANSFORMS)
def test_copies(name):
    t, shape = TRANSFORMS[name]
    for twin in (pickle.loads(pickle.dumps(t)), copy.deepcopy(t), t.with_cache()):
        assert repr(twin) == repr(t)
        assert twin == t or name == "cdf"
        assert twin != T.PowerTransform(7)
        assert_array_equal(twin(argument(shape)), t(argument(shape)))


def test_parameters_are_copied():
    loc = np.zeros(2)
    t = T.AffineTransform(loc, 1)
    loc += 1
    assert t(0).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: T.AffineTransform(0, [1, 0]), ValueError, "not 0, got scale=0 at index 1"),
        (lambda: T.AffineTransform(np.nan, 1), ValueError, "AffineTransform: loc must be finite"),
        (lambda: T.PowerTransform("2"), TypeError, "exponent must be numeric"),
        (lambda: T.ExpTransform(2), ValueError, "cache_size"),
        (lambda: T.ExpTransform()(1j), TypeError, "must be real"),
        (lambda: T.StickBreakingTransform()(1.0), ValueError, "at least 1 axes"),
        (lambda: T.CorrCholeskyTransform()([1, 2]), ValueError, "lower triangle"),
        (lambda: T.ReshapeTransform(2, 3), ValueError, "differ in size"),
        (lambda: T.StackTransform([T.ExpTransform()])([1, 2]), ValueError, "length 1"),
        (lambda: T.ComposeTransform([np.exp]), TypeError, "takes transforms"),
        (lambda: T.CumulativeDistributionTransform(nd.Poisson(1)), ValueError, "continuous"),
        (lambda: nd.biject_to(c.boolean), NotImplementedError, "no transform to"),
        (lambda: nd.biject_to(c.positive_definite), NotImplementedError, "no transform to"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


SETS = [
    *(c.real, c.positive, c.nonnegative, c.unit_interval, c.real_vector, c.simplex),
    *(c.less_than(2), c.greater_than_eq(-1), c.half_open_interval(2, 5), c.corr_cholesky),
    c.interval(np.array([0, -np.inf, 1]), np.array([1, 2, np.inf])),
    c.interval(-np.inf, -3),
    c.independent(c.positive, 2),
    c.cat([c.simplex, c.positive], -1, [2, 1]),
    c.stack([c.simplex] * 3, -2),
]


@pytest.mark.parametrize("constraint", SETS, ids=repr)
def test_registries_reach_their_sets(constraint):
    for t in (nd.biject_to(constraint), nd.transform_to(constraint)):
        y = t(10 * argument(t.inverse_shape((3, 3))) - 5)
        assert y.shape == (3, 3)
        assert constraint.check(y).all()
    assert nd.biject_to(constraint).bijective


def test_matrices_and_registration():
    for constraint in (c.lower_cholesky, c.positive_definite, c.positive_semidefinite):
        assert constraint.check(nd.transform_to(constraint)(argument((3, 3)) - 1))

    class Negative(c.Constraint):
        pass

    nd.biject_to.register(Negative)(lambda _: nd.biject_to(c.less_than(0)))
    assert nd.biject_to(Negative())(0.0) == -1
    assert nd.biject_to(c.positive) == T.ExpTransform()


@pytest.mark.parametrize("module", [T._elementwise, T._structured, T._combined])
def test_doctests(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0
