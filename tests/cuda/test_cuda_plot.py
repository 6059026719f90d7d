"""A law and data on a GPU are plotted from copies on the host."""

import pytest
from numpy.testing import assert_allclose
from scipy import stats

import numbadist as nd


@pytest.mark.exhaustive
def test_a_plot_on_the_device(gpu):
    ax = pytest.importorskip("matplotlib.figure").Figure().add_subplot()
    d = nd.Normal([0.0, 1.0], device="cuda")
    d.plot("pdf", d.sample(20, rng=0), ax)
    x, y = ax.lines[1].get_data()
    assert_allclose(y, stats.norm.pdf(x, 1), rtol=1e-12)
    assert len(ax.patches) == 2
