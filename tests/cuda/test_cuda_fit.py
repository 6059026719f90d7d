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


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "fit",
    [
        lambda x: nd.Normal.fit(x.reshape(20, 3), axis=0, censoring=np.arange(20) % 4 == 0),
        lambda x: nd.Normal.fit(x, loc=nd.Linear(np.arange(60)), truncation=(-3.0, 3.0)),
        lambda x: nd.fit(nd.Truncated(nd.Normal(0.0, 1.0), -3.0, 3.0), x),
    ],
    ids=["batch", "regression", "wrapper"],
)
def test_the_general_fitter(gpu, fit):
    there, here = fit(gpu.put(Z)), fit(Z)
    assert there.distribution.device == gpu.name
    assert_allclose(there.log_likelihood, here.log_likelihood, rtol=1e-12)
    assert_allclose(there.covariance, here.covariance, rtol=1e-5, atol=1e-9)
