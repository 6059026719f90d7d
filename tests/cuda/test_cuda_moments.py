"""Moments and expectations are on a GPU what they are on the CPU."""

import numpy as np
import pytest

import numbadist as nd
from tests.cuda.test_cuda_wrappers import assert_same

LAWS = {
    "power tail": lambda: nd.Pareto(1.0, np.array([3.5, 5.1])),
    "one law": lambda: nd.Normal(1.0, 2.0, dtype=np.float32),
    "counts": lambda: nd.ZeroInflated(nd.Geometric(np.array([0.5, 1e-5])), 0.2),
    "mixture": lambda: 2 - nd.MixtureSameFamily(nd.Categorical([1, 3]), nd.Normal([0.0, 3.0], 1.0)),
    "pole": lambda: nd.Beta(2.0, 0.5),
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.matrix if i else pytest.mark.exhaustive)
        for i, name in enumerate(LAWS)
    ],
)
def test_moments(gpu, name):
    def members(d):
        moments = d.moment(0), d.moment(3), d.moment(5, central=True), d.expect(abs)
        return d.median, d.skewness, d.kurtosis, d.interval(0.9), *moments

    d = LAWS[name]()
    assert_same(members(d.to("cuda")), members(d), 1e-9 if d.dtype != np.float32 else 1e-6)
