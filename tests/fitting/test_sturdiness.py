"""Small samples from extreme shapes: a fit is as good as any that other starts lead to."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from tests.fitting.shapes import GRIDS, by_simplex, laws_of

pytestmark = pytest.mark.filterwarnings("ignore:.*did not converge")
IN_CI = nd.Gamma, nd.Weibull, nd.NegativeBinomial2, nd.GeneralizedPareto, nd.GeneralizedExtremeValue


def scattered(d, fixed, count, rng):
    """Starts about the true parameters."""
    starts = {}
    for name in (name for name in d.params if name not in fixed):
        onto = nd.transform_to(d.arg_constraints[name])
        unit = d.params.get("scale", 1.0) if name == "loc" else 1.0
        starts[name] = onto(onto.inv(d.params[name]) + unit * rng.normal(size=count))
    return starts


@pytest.mark.parametrize(
    "family",
    [
        pytest.param(f, marks=getattr(pytest.mark, "exhaustive" if f in IN_CI else "matrix"))
        for f in GRIDS
    ],
    ids=lambda family: family.__name__,
)
def test_no_other_start_finds_a_higher_maximum(family):
    rng = np.random.default_rng(0)
    for d, fixed in laws_of(family):
        for rows in 15, 100:
            x = d.sample((rows, 3), rng=rows)
            fit = family.fit(x, axis=0, **fixed)
            again = family.fit(np.tile(x, 3), axis=0, start=scattered(d, fixed, 9, rng), **fixed)
            best = np.where(again.converged, again.log_likelihood, -np.inf).reshape(3, 3).max(0)
            # A fit may fail only where the likelihood rises past any maximum.
            wanted = np.where(fit.converged, best - 1e-6, best + 1e-9)
            assert ((fit.log_likelihood > wanted) | (best == -np.inf)).all(), (d, rows)
            if rows > 15 and fit.converged[0]:
                simplex = by_simplex(d, x[:, 0], fixed, d.params)
                assert fit.log_likelihood[0] > simplex - 1e-6, d


def test_a_very_heavy_tail():
    """The reference is by Newton's method in mpmath."""
    x = 10 + 2 * ((-np.log((np.arange(200) + 0.5) / 200)) ** -4.0 - 1) / 4
    found = nd.GeneralizedExtremeValue.fit(x).params.values()
    assert_allclose(list(found), [9.990896053, 1.978610013, 4.032069717], rtol=1e-6)


def test_a_heavy_tail_makes_no_false_corner():
    d = nd.GeneralizedExtremeValue(10.0, 2.0, 4.0)
    fit = type(d).fit(x := d.sample((300, 20), rng=300), axis=0)
    assert fit.converged.all()
    assert (fit.log_likelihood > d.log_prob(x).sum(0)).all()


def test_a_light_tail_that_ends_at_the_greatest_value():
    fit = nd.GeneralizedPareto.fit([0.5, 1.0, 1.4, 1.6, 1.7], loc=0.0)
    assert not fit.converged
    assert "concentration tends to -1" in fit.message


def test_a_spike_as_narrow_as_the_floats_is_no_maximum():
    fit = nd.StudentT.fit(nd.StudentT(0.2).sample((5, 20), rng=5), axis=0)
    assert (fit.params["scale"][fit.converged] > 1e-6).all()


def test_angles_that_lean_no_way():
    fit = nd.VonMises.fit(2 * np.pi * (np.arange(12) + 0.5) / 12)
    assert fit.converged
    assert fit.params["concentration"] < 1e-12
