"""A family of one's own gives on CUDA what it gives on the CPU."""

import numpy as np
import pytest
from numba import cuda
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist._engine.devices import to_host
from tests.catalogue.cases import over_families, typical
from tests.cuda.test_cuda_in_kernel import launch
from tests.defined import twins

pytestmark = [
    pytest.mark.usefixtures("gpu", "compiler"),
    pytest.mark.filterwarnings("ignore:Grid size"),
]
X = np.array([0.1, 1.0, 7.0])


def test_one_law():
    here, there = twins.Gamma(2.5, 2.0), twins.Gamma(2.5, 2.0, device="cuda")
    assert_allclose(to_host(there.log_prob(X)), here.log_prob(X), 1e-14)
    assert_allclose(to_host(there.sf(X)), here.sf(X), 1e-13)
    assert_allclose(to_host(there.sample(2000, rng=0)), here.sample(2000, rng=0), 1e-13)


@pytest.mark.exhaustive
def test_a_batch_that_is_integrated_on_the_device():
    there = twins.Zipf(X + 1.5, device="cuda")
    assert_allclose(to_host(there.log_prob(3)), nd.Zipf(X + 1.5).log_prob(3), 1e-11)
    with pytest.raises(ValueError, match="diverges"):
        twins.Zipf([2.0, 1 + 1e-12], device="cuda").log_prob(3)


@pytest.mark.exhaustive
def test_in_a_kernel():
    def kernel(x, out):
        i = cuda.grid(1)
        if i < x.size:
            d = twins.Gamma(2.5, 2.0)
            out[i, 0], out[i, 1] = d.log_prob(x[i]), d.sf(x[i])

    out, original = np.zeros((3, 2)), nd.Gamma(2.5, 2.0)
    launch(kernel, 3, X, out)
    assert_allclose(out.T, [original.log_prob(X), original.sf(X)], 1e-12)


@over_families(in_ci=lambda name: name in ("SkewNormal", "NoncentralT"))
def test_the_catalogue(name):
    here, there = typical(name), typical(name, device="cuda")
    x = here.sample(50, rng=0)
    assert_allclose(to_host(there.sample(50, rng=0)), x, 1e-11)
    assert_allclose(to_host(there.log_prob(x)), here.log_prob(x), 1e-11)
