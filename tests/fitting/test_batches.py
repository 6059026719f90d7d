"""Each slice of a batch gets the fit that it would get alone."""

import warnings

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_equal

import numbadist as nd
from tests.cases import over_cases
from tests.fitting.test_catalogue import fixed_for

GAMMAS = nd.Gamma(2.5, 4.0).sample((40, 3, 2), rng=0)


def assert_each_is_as_alone(batch, alone):
    for index in np.ndindex(batch.converged.shape):
        one = alone(*index)
        assert batch.converged[index] == one.converged
        assert batch.log_likelihood[index] == pytest.approx(one.log_likelihood, rel=1e-9)
        assert batch.bic[index] == pytest.approx(one.bic, rel=1e-9)
        for key in one.stderr if one.converged else ():
            assert_allclose(batch.params[key][index], one.params[key], rtol=1e-6, atol=1e-9)
            assert_allclose(batch.stderr[key][index], one.stderr[key], rtol=1e-4)


@over_cases(lambda case: case.is_first_form)
def test_every_family(case):
    d = case.typical()
    x, fixed = d.sample((3, 200), rng=0), fixed_for(d)
    if case.family is nd.PoissonBinomial:  # or else each series has its own number of trials
        fixed["start"] = d.params
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*did not converge")
        batch = case.family.fit(x, axis=1, **fixed)
        assert_each_is_as_alone(batch, lambda i: case.family.fit(x[i], **fixed))
    assert batch.distribution.batch_shape == (3,)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_axis_with_a_scheme_for_each_row_or_each_value(axis):
    weights, codes = 1 + np.arange(40) % 3, GAMMAS > 1
    x, censoring = (np.moveaxis(v, 0, axis) for v in (np.minimum(GAMMAS, 1), codes))
    scheme = {"weights": weights, "truncation": (0.01, None)}
    assert_each_is_as_alone(
        nd.Gamma.fit(x, axis=axis, censoring=censoring, **scheme),
        lambda i, j: nd.Gamma.fit(
            np.minimum(GAMMAS, 1)[:, i, j], censoring=codes[:, i, j], **scheme
        ),
    )


def test_a_fixed_parameter_for_each_slice():
    shapes = np.arange(1.0, 7).reshape(3, 2)
    assert_each_is_as_alone(
        nd.Gamma.fit(GAMMAS, axis=0, concentration=shapes),
        lambda i, j: nd.Gamma.fit(GAMMAS[:, i, j], concentration=shapes[i, j]),
    )


def test_a_trend_in_each_slice():
    year, offset = np.arange(1980, 2020), 0.1 * np.sqrt(GAMMAS[::-1])
    batch = nd.Gamma.fit(GAMMAS, axis=0, rate=nd.Linear(year, offset=offset))
    assert_each_is_as_alone(
        batch,
        lambda i, j: nd.Gamma.fit(GAMMAS[:, i, j], rate=nd.Linear(year, offset=offset[:, i, j])),
    )
    assert batch.distribution.batch_shape == GAMMAS.shape
    assert_allclose(batch.predict(rate=[2030]).rate[0], np.exp(batch.params["rate"] @ [1, 2030]))


def test_a_wrapper_in_each_slice():
    d = nd.ZeroInflated(nd.Poisson(3.0), 0.3)
    x = d.sample((100, 3), rng=0)
    assert_each_is_as_alone(nd.fit(d, x, axis=0), lambda i: nd.fit(d, x[:, i]))


def test_an_integer_parameter_in_each_slice():
    x = nd.Binomial([10, 30], 0.4).sample(50, rng=0)
    batch = nd.Binomial.fit(x, axis=0, probs=0.4)
    assert_each_is_as_alone(batch, lambda i: nd.Binomial.fit(x[:, i], probs=0.4))


def test_a_slice_that_fails_is_marked_and_stops_no_other():
    x = nd.StudentT(2.0).sample((5, 40), rng=0)
    x[0], x[1], x[2], x[3, ::2] = np.nan, 7.0, np.linspace(0, 1, 40), np.nan
    with pytest.warns(RuntimeWarning, match="did not converge in 3 of 5 slices") as caught:
        fit = nd.StudentT.fit(x, axis=1, nan_policy="omit")
    assert [warning.filename for warning in caught] == [__file__]
    assert fit.converged.tolist() == [False, False, False, True, True]
    for message, cause in zip(fit.message, ["empty", "constant", "df tends to inf"], strict=False):
        assert cause in message
    assert np.isnan([fit.params["loc"][:2], fit.distribution.icdf(0.3)[:2]]).all()
    assert np.isnan(fit.stderr["loc"][:3]).all()
    assert fit.params["df"][3] == pytest.approx(nd.StudentT.fit(x[3, 1::2]).params["df"])
    assert "Converged in 2 of 5 slices" in fit.summary()
    assert np.isnan(fit.confidence_interval("loc")[0]).tolist() == [True] * 3 + [False] * 2


def test_a_batch_of_which_no_slice_can_be_fitted():
    with pytest.warns(RuntimeWarning, match="in 2 of 2 slices"):
        fit = nd.Gamma.fit([[np.nan] * 3, [0.0] * 3], axis=1, nan_policy="omit")
    assert np.isnan([fit.params["rate"], fit.stderr["rate"], fit.distribution.mean]).all()


def test_the_axis_may_be_a_dimension_and_the_gaps_a_mask():
    expected = nd.Gamma.fit(np.where(GAMMAS > 1, np.nan, GAMMAS), axis=0, nan_policy="omit").params
    labelled = xr.DataArray(GAMMAS, dims=["year", "lat", "lon"]).transpose("lat", "year", "lon")
    for x, axis in (labelled.where(labelled <= 1), "year"), (np.ma.masked_greater(GAMMAS, 1), 0):
        assert_equal(nd.Gamma.fit(x, axis=axis, nan_policy="omit").params, expected)


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (GAMMAS, {}, "give axis= to fit each slice"),
        (GAMMAS, {"axis": 3}, "axis 3 is out of bounds"),
        (GAMMAS, {"axis": "year"}, "no dimension called 'year'"),
        ([[1, 2], [np.nan, 3]], {"axis": 0}, r"must not be NaN.* index 1 of the slice \(0,\)"),
        ([[1, 2], [3, -1]], {"axis": 0}, r"outside the support.* index 1 of the slice \(1,\)"),
        (GAMMAS[:2, :2, 0], {"axis": 0, "weights": [1, 2]}, "could lie along more than one axis"),
    ],
)
def test_a_batch_that_cannot_be(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        nd.Gamma.fit(x, **options)
