"""Data on a GPU gives the fit that it gives on the CPU."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd

Z = np.random.default_rng(0).normal(size=60)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("family", "data"),
    [
        (nd.Normal, {"x": Z}),
        (
            nd.Normal,
            {"x": Z, "weights": Z**2, "censoring": np.arange(60) % 3 - 1, "scale": 1 + Z**2},
        ),
        (nd.MultivariateNormal, {"x": Z.reshape(-1, 2)}),
    ],
)
def test_fit(gpu, family, data):
    there = family.fit(**{name: gpu.put(column) for name, column in data.items()})
    here = family.fit(**data)
    assert there.distribution.device == gpu.name
    assert there.log_likelihood == pytest.approx(here.log_likelihood, rel=1e-12)
    assert_allclose(there.distribution.to("cpu").loc, here.params["loc"], rtol=1e-10)
    assert_allclose(there.covariance, here.covariance, rtol=1e-6, atol=1e-9)
