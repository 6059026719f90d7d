"""The derivatives that the bridges share, on a GPU or on the stand-in for one."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist._bridges.layout import layout_of
from numbadist._bridges.quantities import Draw, Quantity
from numbadist._engine.devices import to_host
from tests.cuda.conftest import compiler, gpu, stand_in  # noqa: F401

pytestmark = [
    pytest.mark.matrix,
    pytest.mark.skipif(sys.platform != "linux", reason="needs the CUDA compiler"),
]
LAYOUT = layout_of(nd.Pareto, (), (("scale", (2,)), ("alpha", ())))
PARAMS, UPSTREAM = [np.array([0.5, 0.25]), 6.0], np.array([1.5, -2.0])


@pytest.mark.parametrize("name", ["log_prob", "sf", "icdf", "entropy", "variance", "lower end"])
def test_a_quantity(name, gpu):  # noqa: F811
    value = [np.array([0.7, 0.0])] * (name in ("log_prob", "sf", "icdf"))
    results = []
    for device, put in (None, np.asarray), (gpu.name, gpu.put):
        quantity = Quantity(name, (LAYOUT,), bool(value), device)
        arrays = [put(x) if np.ndim(x) else x for x in PARAMS + value]
        found = [quantity.value(quantity.arguments(arrays))]
        for wanted in [True] * len(arrays), [True] + [False] * (len(arrays) - 1):
            found += quantity.pull_back(arrays, put(UPSTREAM), wanted)
        results.append(list(map(to_host, found)))
    for expected, found in zip(*results, strict=True):
        assert_allclose(found, expected, rtol=1e-10, strict=True)


def test_a_draw(gpu):  # noqa: F811
    results = []
    for device, put in (None, np.asarray), (gpu.name, gpu.put):
        draw = Draw(LAYOUT, (3, 2), np.dtype(float), device)
        z, pull_back = draw.with_pullback([put(PARAMS[0]), PARAMS[1]], 0)
        results.append(list(map(to_host, [z, *pull_back(put(UPSTREAM), [True, True])])))
    for expected, found in zip(*results, strict=True):
        assert_allclose(found, expected, rtol=1e-10, strict=True)
