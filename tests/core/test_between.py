"""`log_prob_between` against mpmath, where a difference of tails would cancel or underflow."""

import dask.array as da
import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.cases import over_cases


def normal_mass(low, high, loc=0):
    low, high = mp.mpf(low) - loc, mp.mpf(high) - loc
    return mp.ncdf(-low) - mp.ncdf(-high) if low > 0 else mp.ncdf(high) - mp.ncdf(low)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (-1, 2),
        (40, 41),
        (-1001, -1000),
        (1, 1 + 1e-12),
        (-1e-200, 1e-200),
        (300, 300 + 1e-9),
        (-9, 10),
        (-np.inf, -50),
        (50, np.inf),
    ],
)
def test_normal(low, high):
    with mp.workdps(260):
        want = float(mp.log(normal_mass(low, high)))
    assert nd.Normal().log_prob_between(low, high) == pytest.approx(want, rel=1e-12, abs=0)


def test_counts_exclude_the_lower_end():
    d = nd.Poisson(1e9)
    assert_allclose(d.log_prob_between([1e9 - 1, 1e9 - 0.5], 1e9 + 0.5), d.log_prob(1e9), 1e-13)
    assert d.log_prob_between(3.2, 3.9) == -np.inf


@pytest.mark.parametrize("same_family", [False, True])
def test_the_gap_between_two_modes(same_family):
    if same_family:
        d = nd.MixtureSameFamily(nd.Categorical([1, 1]), nd.Normal([0.0, 60.0]))
    else:
        d = nd.Mixture([nd.Normal(), nd.Normal(60.0)])
    with mp.workdps(50):
        want = float(mp.log((normal_mass(12, 47) + normal_mass(12, 47, 60)) / 2))
    assert d.log_prob_between(12, 47) == pytest.approx(want, rel=1e-13)


def test_a_point_mass_counts_at_the_upper_end_alone():
    d = nd.ZeroInflated(nd.Normal(), 0.25)
    half = 0.75 * (nd.Normal().cdf(1.0) - 0.5)
    assert_allclose(np.exp(d.log_prob_between([-1, 0], [0, 1])), [half + 0.25, half])


def test_edges():
    low, high = [1, 2, -3, -np.inf, np.nan, 0, np.inf], [1, 1, -2, np.inf, 1, np.nan, np.inf]
    want = [-np.inf, -np.inf, -np.inf, 0, np.nan, np.nan, -np.inf]
    assert_array_equal(nd.Gamma(2.0, 1.0).log_prob_between(low, high), want)
    assert np.isnan(nd.Normal(0.0, -1.0, validate_args=False).log_prob_between(1, [1, 2])).all()


def test_shapes_precision_and_dask():
    d, low = nd.Normal(np.float32([0, 1, 2])), np.float32([[0], [1]])
    found = d.log_prob_between(low, 3.0)
    assert (found.shape, found.dtype) == ((2, 3), np.float32)
    assert_array_equal(d.log_prob_between(da.from_array(low, 1), 3.0).compute(), found)
    with pytest.raises(ValueError, match="high"):
        d.log_prob_between(0, [1, 2])
    with pytest.raises(NotImplementedError, match="multivariate"):
        nd.Dirichlet([1.0, 2.0]).log_prob_between(0, 1)


@pytest.mark.exhaustive
@over_cases(lambda case: case.is_first_form and case.family is not nd.ComplexNormal)
def test_every_family(case):
    d = case.typical()
    low, high = d.icdf([0.1, 0.5]) - (d.dtype.kind == "i"), d.icdf([0.6, 0.501])
    assert_allclose(np.exp(d.log_prob_between(low, high)), d.cdf(high) - d.cdf(low), 1e-11)
