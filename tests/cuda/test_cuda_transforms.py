"""Transforms inside users' `@cuda.jit` kernels, and their gradients on device arrays."""

import numba
import numpy as np
import pytest
from numba import cuda
from numba.core.errors import TypingError
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist import transforms as T
from tests.cuda.stand_in import CAPABILITY
from tests.cuda.test_cuda_in_kernel import launch
from tests.cuda.test_cuda_wrappers import assert_same
from tests.transform_cases import TRANSFORMS, argument

pytestmark = [
    pytest.mark.usefixtures("gpu", "compiler"),
    pytest.mark.filterwarnings("ignore:Grid size"),
]
BOUNDED = nd.biject_to(nd.constraints.interval(-1, 3))


def test_built_and_global_transforms_in_a_kernel():
    def kernel(x, out):
        i = cuda.grid(1)
        t = T.ComposeTransform((T.PowerTransform(1.5), T.AffineTransform(0, -2), BOUNDED))
        y, log_det, pullback = t.vjp(x[i])
        out[0, i], out[1, i], out[2, i] = y, log_det, pullback(2, 1).value
        out[3, i], out[4, i] = t.inv(t(x[i])), t.log_abs_det_jacobian(x[i], y)

    x, out = np.linspace(0.1, 2, 32), np.zeros((5, 32))
    launch(kernel, 32, x, out)
    t = T.ComposeTransform((T.PowerTransform(1.5), T.AffineTransform(0, -2), BOUNDED))
    y, log_det, pullback = t.vjp(x)
    assert_allclose(out, [y, log_det, pullback(2, 1)["value"], x, log_det], rtol=1e-12, atol=1e-14)


def test_a_kernel_cannot_transform_an_array():
    def kernel(x):
        x[0] = BOUNDED(x)[0]

    with pytest.raises(TypingError, match="only numbers on CUDA"):
        cuda.compile_ptx(kernel, (numba.float64[::1],), cc=CAPABILITY)


@pytest.mark.parametrize("name", ["compose", "softmax"])
def test_vjp_of_device_arrays(gpu, name):
    t, shape = TRANSFORMS[name]
    (*found, pull_there), (*expected, pull) = (
        t.vjp(x) for x in (gpu.put(argument(shape)), argument(shape))
    )
    assert_same(tuple(found), tuple(expected))
    for dlog_det in 0, 2.0:
        assert_same(pull_there(found[0], dlog_det), pull(expected[0], dlog_det))
