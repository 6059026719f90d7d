"""Draws keep off the open ends of their supports."""

import numpy as np
import pytest

import numbadist as nd
from tests.sweep.test_sweep import OVER_FORMS


def has_a_nearest_point(form):
    """A Wishart draw can be singular to within rounding, and then no one entry is to blame."""
    return not form.discrete and form.family is not nd.Wishart


@pytest.mark.parametrize("form", [each for each in OVER_FORMS if has_a_nearest_point(*each.values)])
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_draws_stay_where_the_density_is_finite(form, precision):
    """At these parameters, many a draw lies nearer to an open end than any float does."""
    params = (form.table() if precision == "float64" else form.table().narrowed()).params
    d = form.build(**params)
    x = d.sample(200, rng=0)
    assert np.isfinite(x).all()
    # Even the float32 nearest a draw may have a log density that only a float64 can hold.
    log_prob = d.log_prob(x if d.event_shape else x * np.float64(1))
    laws = np.flatnonzero(~np.isfinite(log_prob).all(axis=0))
    assert not laws.size, [[value[i].tolist() for value in params.values()] for i in laws]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("d", "low", "high"),
    [
        pytest.param(nd.Gamma(1e-60, 1.0), 2.0**-149, 2.0**-149, id="Gamma"),
        pytest.param(nd.LogNormal(0.0, 500.0), 2.0**-149, np.finfo("f").max, id="LogNormal"),
        pytest.param(nd.Pareto(1.0, 1e12), 1.0, 1.0, id="Pareto"),
        pytest.param(nd.Pareto(1 + 1e-9, 1e12), 1 + 2.0**-23, 1 + 2.0**-23, id="Pareto-between"),
    ],
)
def test_a_draw_made_in_float64_is_rounded_into_the_support(d, low, high):
    x = d.sample(1000, rng=0, dtype=np.float32)
    assert (x.min(), x.max()) == (low, high)
