"""`Transform.vjp` against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist import transforms as T
from numbadist._core import nested
from tests.transform_cases import BIJECTIONS, TRANSFORMS, argument


def differences(function, point, step=1e-6):
    point = np.array(point, float)
    steps = step * np.eye(point.size).reshape(point.size, *point.shape)
    found = [(function(point + h) - function(point - h)) / (2 * step) for h in steps]
    return np.reshape(found, point.shape)


def check(t, x, has_jacobian=True):
    y, log_det, pullback = t.vjp(x)
    rng = np.random.default_rng(1)
    dy, dlog_det = rng.normal(size=y.shape), rng.normal(size=log_det.shape) * has_jacobian

    def total(t, x):
        jacobian = t.log_abs_det_jacobian(x, t(x)) if has_jacobian else 0
        return np.sum(dy * t(x)) + np.sum(dlog_det * jacobian)

    def changed(key, value):
        return t._copy(nested.changed("", t._given(), {key: value}))

    assert_array_equal(y, t(x))
    assert_array_equal(log_det, t.log_abs_det_jacobian(x, y) if has_jacobian else np.nan)
    gradient = pullback(dy, dlog_det)
    for key, found in gradient.items():
        if key == "value":
            expected = differences(lambda x: total(t, x), x)
        else:
            expected = differences(lambda p, k=key: total(changed(k, p), x), nested.look_up(t, key))
        assert_allclose(found, expected, rtol=1e-6, atol=1e-7, strict=True, err_msg=key)
    return list(gradient)


@pytest.mark.parametrize("batch", [(), (2,)])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_every_transform(name, batch):
    t, shape = TRANSFORMS[name]
    check(t, argument(batch + shape), name in BIJECTIONS or name == "cdf")


def test_keys_and_an_argument_that_the_parameters_broadcast():
    parts = [T.ExpTransform(), T.AffineTransform([[1.0], [2.0]], 3.0).inv, T.PowerTransform([2, 3])]
    keys = check(T.ComposeTransform(parts), 1.2)
    assert keys == ["parts.1.inv.loc", "parts.1.inv.scale", "parts.2.exponent", "value"]
    cdf = T.CumulativeDistributionTransform(nd.Normal([0.0, 1.0], 2.0))
    assert check(cdf, [[0.3], [0.1]]) == ["distribution.loc", "distribution.scale", "value"]


def test_the_arguments_of_a_pullback_broadcast_and_keep_the_precision():
    _, _, pullback = T.StickBreakingTransform().vjp(np.float32(argument((2, 3))))
    found = pullback([1, 2, 3, 4], 2)["value"]
    assert found.dtype == np.float32
    assert_array_equal(found, pullback([[1, 2, 3, 4]] * 2, [2, 2])["value"])
    with pytest.raises(ValueError, match=r"dy has shape \(3,\)"):
        pullback(np.ones(3), 1)
    with pytest.raises(ValueError, match=r"dlog_det has shape \(2, 1\), but log_det has \(2,\)"):
        pullback(1, np.ones((2, 1)))


@pytest.mark.parametrize("cache_size", [0, 1])
def test_the_caller_may_overwrite_every_array(cache_size):
    t = T.ComposeTransform([T.PowerTransform(2.0), T.ExpTransform()], cache_size)
    y, log_det, pullback = t.vjp(x := argument(3))
    before = pullback(1, 1)
    expected = {key: g.copy() for key, g in before.items()}
    for array in (t.inv(y), x, y, log_det, before["value"]):
        array[...] = 7
    np.testing.assert_equal(pullback(1, 1), expected)


def test_a_missing_jacobian_has_no_gradient():
    assert np.isnan(T.SoftmaxTransform().vjp([0.0, 1.0])[2](1, 1)["value"]).all()


class Unsigned(T.Transform):
    domain = codomain = nd.constraints.real

    def _call(self, x):
        return np.sinh(x)

    def log_abs_det_jacobian(self, x, y):
        return np.log(np.cosh(x))


class Monotone(Unsigned):
    sign = 1


class Complete(Monotone):
    def _grad_log_jacobian(self, x, y):
        return np.tanh(x)


def test_a_users_transform_gives_what_it_can():
    x = argument(3)
    check(Complete(), x)
    pullback = Monotone().vjp(x)[2]
    assert_allclose(pullback(2, 0)["value"], 2 * np.cosh(x))
    with pytest.raises(NotImplementedError, match=r"Monotone .* needs _grad_log_jacobian"):
        pullback(2, 1)
    with pytest.raises(NotImplementedError, match="Unsigned has no gradient"):
        T.ComposeTransform([T.ExpTransform(), Unsigned()]).vjp(x)
