"""Rows that lie in intervals or were truncated, against likelihoods that are written out."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import numbadist as nd
from tests.fitting.checks import assert_maximises

LIVES = nd.Weibull(3.0, 1.7).sample(240, rng=0)
ROW = np.arange(240)


def test_every_kind_of_row_in_one_sample():
    kind, weights, entry = ROW % 4, 1.0 + ROW % 3, np.floor(LIVES) * (ROW % 2) / 2
    low = np.select([kind == 1, kind == 2], [np.floor(LIVES), -np.inf], LIVES)
    high = np.select([kind == 1, kind == 3], [low + 1, np.inf], LIVES)
    end = np.where(ROW % 5, np.inf, np.ceil(LIVES) + 2)

    def log_likelihood(scale, concentration):
        law = stats.weibull_min(concentration, scale=scale)
        mass = law.sf(np.maximum(low, entry)) - law.sf(np.minimum(high, end))
        seen = np.where(kind == 0, law.pdf(LIVES), mass)
        return weights @ np.log(seen / (law.sf(entry) - law.sf(end)))

    fit = nd.Weibull.fit(low, upper=high, weights=weights, truncation=(entry, end))
    assert_maximises(fit, log_likelihood)


def test_open_ends_are_censoring():
    codes = ROW % 3 - 1
    low, high = np.where(codes < 0, -np.inf, LIVES), np.where(codes > 0, np.inf, LIVES)
    assert nd.Weibull.fit(low, upper=high).params == nd.Weibull.fit(LIVES, censoring=codes).params


def test_scipys_censored_data():
    data = stats.CensoredData([1, 2.5, 3], left=[0.7], right=[4, 5], interval=[[2, 3], [1, 4]])
    low, high = [1, 2.5, 3, -np.inf, 4, 5, 2, 1], [1, 2.5, 3, 0.7, np.inf, np.inf, 3, 4]
    assert nd.Weibull.fit(data).params == pytest.approx(nd.Weibull.fit(low, upper=high).params)
    with pytest.raises(ValueError, match="keeps its rows in no order"):
        nd.Weibull.fit(data, weights=np.ones(8))


def test_a_truncation_holds_its_ends_and_an_interval_only_its_upper():
    counts = np.array([1, 1, 2, 3, 3, 4, 6])
    fit = nd.Poisson.fit(counts, upper=counts + (counts > 3) * 2, truncation=(1, 9))

    def log_likelihood(rate):
        p = stats.poisson(rate).pmf(np.arange(10))
        seen = [*p[counts[:5]], p[5:7].sum(), p[7:9].sum()]
        return np.log(seen / p[1:].sum()).sum()

    assert_maximises(fit, log_likelihood)


def test_a_truncation_whose_probability_is_below_the_floats():
    """An exponential law has no memory, so the excesses alone tell its rate."""
    excess = nd.Exponential(2.0).sample(100, rng=0)
    fit = nd.Exponential.fit(5000 + excess, truncation=(5000, None))
    assert fit.params["rate"] == pytest.approx(1 / excess.mean(), rel=1e-8)
    assert fit.stderr["rate"] == pytest.approx(fit.params["rate"] / 10, rel=1e-4)


def test_intervals_far_in_a_tail_and_narrow_ones():
    low, high = np.array([60.0, -61.0, 1.0, 0.0]), np.array([60.5, -60.0, 1 + 1e-12, 3.0])
    fit = nd.Normal.fit(low, upper=high, scale=1.0)

    def log_likelihood(loc):
        with mpmath.workdps(900):
            ends = [[mpmath.ncdf(end, mpmath.mpf(loc)) for end in own] for own in (low, high)]
            return float(sum(mpmath.log(b - a) for a, b in zip(*ends, strict=True)))

    assert_maximises(fit, log_likelihood)


def test_a_truncation_is_the_wrapper():
    x = LIVES[(LIVES > 1) & (LIVES < 5)]
    wrapped = nd.fit(nd.Truncated(nd.Weibull(1.0, 1.0), 1.0, 5.0), x)
    assert_allclose(wrapped.covariance, nd.Weibull.fit(x, truncation=(1, 5)).covariance, rtol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"upper": [1, 1, 5]}, "upper must be at least x, got 1.0 at index 1"),
        ({"upper": [1, np.nan, 5]}, "upper must not be NaN"),
        ({"upper": [2, 3, 5], "censoring": [0, -1, 0]}, "must equal x in a row that has a"),
        ({"truncation": (1.5, None)}, "x lies outside its truncation, got 1.0 at index 0"),
        ({"truncation": (3, 2)}, "low must be at most its high"),
        ({"truncation": ([0, 0], None)}, "but x has 3 rows"),
        ({"truncation": (None, 4), "censoring": [0, 0, 1]}, "outside its truncation"),
        ({"nan_policy": "propagate"}, "nan_policy must be 'raise' or 'omit'"),
        ({"start": {"scale": -1.0}}, "scale must be positive"),
    ],
)
def test_a_scheme_that_cannot_be(options, cause):
    with pytest.raises(ValueError, match=cause):
        nd.Weibull.fit([1.0, 2.0, 4.0], **options)
