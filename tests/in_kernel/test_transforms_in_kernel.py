"""Transforms under `@njit` give what they give in Python."""

import gc
import pickle
import textwrap

import numba
import numpy as np
import pytest
from numba import njit
from numba.core.errors import TypingError
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist import constraints as c
from numbadist import transforms as T
from tests.processes import python

INF = np.inf
EVERY_PART = T.ComposeTransform(
    [
        T.AffineTransform(0.5, -2),
        T.SoftplusTransform(),
        T.PowerTransform(1.5),
        T.TanhTransform(),
        T.SigmoidTransform().inv,
        T.ExpTransform(),
    ]
)
ABOVE = nd.biject_to(c.greater_than(np.array([1.0, 2.0])))
JOINED = nd.biject_to(c.cat([c.positive, c.simplex], -1, [2, 4]))
SINGLE = nd.biject_to(c.interval(-1, 3))


def everything(t, x, dy, dlog_det):
    y, log_det, pullback = t.vjp(x)
    back = t.inv(y)
    jacobians = t.log_abs_det_jacobian(x, y), t.inv.log_abs_det_jacobian(y, back)
    return y, log_det, t(x), back, jacobians[0], jacobians[1], pullback(dy, dlog_det)


compiled_everything = njit(everything)


def assert_same(found, expected, rtol=1e-12):
    *values, gradient = expected
    for own, theirs in zip(
        (*found[:-1], found[-1].value), (*values, gradient["value"]), strict=True
    ):
        assert_allclose(own, theirs, rtol=rtol, atol=rtol / 100, strict=True)


def check(t, shape, dtype=np.float64):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape).astype(dtype)[()]
    y, log_det, _ = t.vjp(x)
    arguments = t, x, rng.normal(size=y.shape)[()], rng.normal(size=log_det.shape)[()]
    rtol = 1e-11 if dtype == np.float64 else 1e-4
    assert_same(compiled_everything(*arguments), everything(*arguments), rtol)


def exhaustive(*case):
    return pytest.param(*case, marks=pytest.mark.exhaustive)


MIXED = c.interval(np.array([0, 1, -INF, -INF]), np.array([2, INF, 3, INF]))


@pytest.mark.parametrize(
    ("t", "shape"),
    [
        (EVERY_PART, ()),
        (T.CumulativeDistributionTransform(nd.Normal(1.0, 2.0)), ()),
        (nd.biject_to(c.independent(MIXED, 1)), (3, 4)),
        (nd.biject_to(c.corr_cholesky), (2, 6)),
        (JOINED, (5,)),
        exhaustive(EVERY_PART, (2, 3)),
        exhaustive(T.identity_transform, (3,)),
        exhaustive(T.AffineTransform(1.0, [2, -3], event_dim=1).inv, (2,)),
        exhaustive(nd.biject_to(c.simplex), (0,)),
        exhaustive(nd.biject_to(c.corr_cholesky), (0,)),
        exhaustive(nd.biject_to(c.independent(c.simplex, 1)), (2, 3, 4)),
        exhaustive(JOINED, (3, 5)),
        exhaustive(nd.biject_to(c.cat([c.real, MIXED], 0, [2, 1])), (3, 4)),
        exhaustive(nd.biject_to(c.stack([c.positive, c.unit_interval])), (2,)),
        exhaustive(nd.biject_to(c.stack([c.positive, c.less_than(2.0)], -1)), (3, 2)),
        exhaustive(nd.biject_to(c.stack([c.corr_cholesky] * 2)), (2, 3)),
        exhaustive(nd.biject_to(c.independent(c.stack([c.simplex] * 2, -2), 1)), (3, 2, 2)),
    ],
)
def test_a_passed_transform(t, shape):
    check(t, shape)
    kind = numba.typeof(t)
    assert pickle.loads(pickle.dumps(kind)) is kind


@pytest.mark.exhaustive
@pytest.mark.parametrize("constraint", [c.simplex, c.corr_cholesky, c.interval(-1, 3)])
def test_single_precision_arrays(constraint):
    check(nd.biject_to(constraint), (2, 3), np.float32)


def built(x, loc, scale):
    affine = T.AffineTransform(scale=scale, loc=loc)
    t = T.ComposeTransform([affine, T.ExpTransform(), T.PowerTransform(3).inv])
    u = T.ComposeTransform((t, T.AffineTransform(1, 2))).inv
    y, log_det, pullback = u.vjp(x)
    return y, log_det, u.inv(y), affine.log_abs_det_jacobian(x, x), pullback(2, dlog_det=0.5)


def test_transforms_built_in_a_kernel():
    compiled = njit(built)
    assert_same(compiled(2.5, 0.5, -2.0), built(2.5, 0.5, -2.0))
    for invalid in (INF, 1.0), (0.0, 0.0), (0.0, np.nan):
        *values, gradient = compiled(2.5, *invalid)
        assert np.isnan([*values, gradient.value]).all()


def test_globals_precision_and_a_missing_jacobian():
    @njit
    def run(x):
        y, log_det, pullback = T.AbsTransform().vjp(-x)
        folded = y, log_det, pullback(3, 0).value, pullback(3, 1).value
        return np.array((SINGLE(x), T.SigmoidTransform()(x))), folded

    squashed, folded = run(np.float32(40))
    assert squashed.dtype == np.float32
    assert squashed.tolist() == [SINGLE(np.float32(40)), 1 - 2**-24]
    np.testing.assert_array_equal(folded, [40, np.nan, -3, np.nan])


def test_a_captured_transform_keeps_its_converted_parameters_alive():
    x = np.arange(200_000, dtype=np.float32)  # Numba only points to so large a constant
    shift = T.AffineTransform(x, 2)
    run = njit(lambda x: shift(x))
    run.compile((numba.typeof(x),))
    gc.collect()
    litter = [np.full(x.size, -1.0) for _ in range(4)]
    np.testing.assert_array_equal(run(x), 3 * x)
    del litter


def test_arrays_broadcast_or_raise_and_may_be_overwritten():
    @njit
    def run(x, dy):
        y, log_det, pullback = ABOVE.vjp(x)
        for i in range(len(x)):
            x[i, 0] = y[i, 0] = log_det[i, 0] = 7.0
        return pullback(dy, 1).value

    x, dy = np.linspace(-1, 1, 6).reshape(2, 3).T, np.array([[2.0], [3.0], [4.0]])
    expected = dy * np.exp(x) + 1
    assert_allclose(run(x, dy), expected, rtol=1e-14)
    for bad in (np.ones((3, 2)).T, dy[:2]), (x, dy[:2]):
        with pytest.raises(ValueError, match="does not broadcast"):
            run(*bad)


def test_shapes_that_do_not_fit():
    with pytest.raises(ValueError, match="do not fill a lower triangle"):
        compiled_everything(
            T.CorrCholeskyTransform(), np.ones((2, 4)), np.ones((2, 3, 3)), np.ones(2)
        )
    with pytest.raises(ValueError, match="axis -1 must have length 5"):
        compiled_everything(JOINED, np.ones(4), np.ones(6), 1.0)


def test_a_call_in_dead_code_leaves_its_callees_for_the_next():
    @njit
    def run(x):
        side = 3
        return T.SigmoidTransform()(x) if side * side == 10 else T.ExpTransform()(x)

    assert run(0.0) == 1


def test_two_precisions_unify():
    @njit
    def run(standard, x):
        t = T.AffineTransform(0, 1) if standard else T.AffineTransform(0.5, x)
        return t(x)

    assert [run(flag, np.float32(3)) for flag in (True, False)] == [3.0, 9.5]


@pytest.mark.exhaustive
def test_a_users_cached_function_under_prange(tmp_path):
    script = tmp_path / "user.py"
    script.write_text(
        textwrap.dedent("""
        import numba, numpy as np, numbadist as nd
        from numba.core.runtime import rtsys

        @numba.njit(cache=True, parallel=True)
        def total(t, u, x):
            result = 0.0
            for i in numba.prange(len(x)):
                result += u.vjp(x[i])[2](x[0], 1).value[0] + t.vjp(x[i, 0])[2](1, 1).value
            return result

        t = nd.transforms.CumulativeDistributionTransform(nd.Normal(np.float32(0), 1))
        u = nd.biject_to(nd.constraints.cat([nd.constraints.less_than(np.ones(2))], -1, [2]))
        found = total(t, u, np.ones((9, 2)))
        memory = rtsys.get_allocation_stats()
        print(found, len(total.stats.cache_hits), memory.alloc - memory.free)
    """)
    )
    cold, warm = (list(map(float, python(script, NUMBA_NRT_STATS=1).split())) for _ in range(2))
    expected = 9 * (1 - np.e + nd.Normal().prob(1.0) - 1)
    assert (cold, warm) == (pytest.approx([expected, 0, 0]), pytest.approx([expected, 1, 0]))


class Own(T.ExpTransform):
    pass


@pytest.mark.parametrize(
    ("function", "t", "message"),
    [
        (lambda t: t(1.0), Own(), "Own, which is written for arrays"),
        (lambda t: t(1.0), T.SoftmaxTransform(), "SoftmaxTransform"),
        (lambda t: t(1.0), T.TanhTransform(cache_size=1), "TanhTransform's cache"),
        (lambda t: t(1.0), T.StickBreakingTransform(), "needs an array with 1 or more axes"),
        (lambda t: t(1.0), ABOVE, "needs an array with 1 or more axes"),
        (lambda t: t(1j), SINGLE, "takes real numbers"),
        (lambda t: t.sign, SINGLE, "ComposeTransform has no sign in compiled code"),
        (lambda t: t.vjp(1.0, 2.0), SINGLE, "vjp in compiled code: too many"),
        (lambda t: t.log_abs_det_jacobian(1, 1), T.AbsTransform(), "has no log_abs_det_jacobian"),
        (lambda t: t.inv.vjp(np.ones(2)), T.StickBreakingTransform(), r"\.inv has no vjp"),
        (lambda t: T.ComposeTransform([t, t]), SINGLE, "give the parts as a tuple"),
        (lambda t: T.AffineTransform(t, 1), np.ones(2), "loc must be a real scalar"),
        (lambda t: T.ExpTransform(cache_size=t), 1, "cache_size"),
        (lambda t: T.SoftmaxTransform(), 1, "SoftmaxTransform cannot be built"),
    ],
)
def test_typing_errors_name_the_cause(function, t, message):
    with pytest.raises(TypingError, match=message):
        njit(function)(t)
