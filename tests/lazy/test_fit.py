"""A fit to Dask arrays finds the fit in memory, and no task holds more than a chunk of the data."""

import dask.array as da
import numpy as np
import pytest

import numbadist as nd
from numbadist._fit.model import family_model
from numbadist._fit.sample import Sample
from numbadist._fit.table import Table
from numbadist._lazy import columns, likelihood
from numbadist._lazy.fitting import read_lazily
from tests import cases


def lazily(value, chunks):
    return da.from_array(value, chunks) if np.ndim(value) and type(value) is not tuple else value


def assert_same_fit(family, x, chunks=1100, rtol=1e-7, **options):
    expected = family.fit(x, **options)
    found = family.fit(lazily(x, chunks), **{k: lazily(v, chunks + 7) for k, v in options.items()})
    assert (found.converged, list(found.stderr)) == (expected.converged, list(expected.stderr))
    assert found.log_likelihood == pytest.approx(expected.log_likelihood, rel=1e-11)
    for name, value in expected.params.items():
        np.testing.assert_allclose(found.params[name], value, rtol, 1e-9)
    for name, error in expected.stderr.items():
        np.testing.assert_allclose(found.stderr[name], error, 1e-4)


def gammas(rows=3000):
    return nd.Gamma(2.5, 4.0).sample(rows, rng=0)


@cases.over_cases(lambda case: case.name in ("Normal-scale", "Gamma-rate", "Poisson-rate"))
def test_weights_and_censoring(case):
    x, rng = case.typical().sample(3000, rng=0), np.random.default_rng(0)
    weights = rng.integers(0, 3, 3000) * (np.arange(3000) >= 1200)  # so a whole chunk drops out
    assert_same_fit(case.family, x)
    assert_same_fit(case.family, np.where(weights, x, np.nan), weights=weights)
    assert_same_fit(case.family, x, weights=weights, censoring=rng.integers(-1, 2, 3000))


@pytest.mark.exhaustive
@cases.over_cases(lambda case: case.is_first_form)
def test_every_family(case):
    d = case.typical()
    fixed = {k: int(d.params[k]) for k in ("total_count", "good") if k in d.params}
    fixed |= {"edges": tuple(d.edges)} if case.family is nd.Histogram else {}
    assert_same_fit(case.family, d.sample(2500, rng=1), 1300, 1e-5, **fixed)


def test_vectors():
    d = nd.MultivariateNormal([1.0, 2.0], [[2.0, 1.0], [1.0, 3.0]])
    assert_same_fit(nd.MultivariateNormal, d.sample(300, rng=0), 110, weights=np.arange(300.0))
    assert_same_fit(nd.Dirichlet, nd.Dirichlet([1.0, 2.0, 3.0]).sample(300, rng=0), 110)


def test_a_fixed_parameter_for_each_row():
    scale = np.linspace(1, 3, 300)
    assert_same_fit(nd.Normal, nd.Normal(1.0, scale).sample(rng=0), 110, scale=scale)


@pytest.mark.exhaustive
def test_counts_that_are_not_tallied(monkeypatch):
    trials = np.arange(1, 301)
    assert_same_fit(nd.Binomial, nd.Binomial(trials, 0.3).sample(rng=0), 110, total_count=trials)
    monkeypatch.setattr(columns, "MOST_DISTINCT", 3)
    x = nd.Poisson(5.0).sample(300, rng=0)
    assert_same_fit(nd.Poisson, x, 110, censoring=x > 6)
    assert_same_fit(nd.Categorical, x, 110)
    with pytest.raises(NotImplementedError, match="must sort x"):
        nd.Triangular.fit(da.from_array(gammas(300), 110))


@pytest.mark.exhaustive
def test_a_corner():
    x = nd.Laplace(1.0, 2.0).sample(60, rng=0)
    assert_same_fit(nd.Laplace, np.minimum(x, 3.0), 35, 1e-6, censoring=x > 3.0)


@pytest.mark.parametrize("rows", [1, 2, 301, 302])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_median_is_exact(rows, weighted):
    rng = np.random.default_rng(rows)
    x, weights = (
        rng.normal(size=rows).round(2),
        rng.integers(1, 3, rows) * 1.0 if weighted else None,
    )
    given = {"x": da.from_array(x, 200)} | ({"weights": weights} if weighted else {})
    lazy, _ = read_lazily(
        family_model(nd.Laplace, (), "fit"), Table("fit", x.shape, 0), given, False
    )
    assert lazy.median(lazy.x) == Sample("fit", None, x, weights).median(x)


def test_no_task_gathers_the_data_and_a_search_takes_few_passes(monkeypatch):
    x, reads, sizes = gammas(300_000), [], []
    expected = nd.Gamma.fit(x)

    def read(chunk):
        reads.append(len(chunk))
        return chunk

    def noting_size(function):
        return lambda parts: sizes.append(len((whole := function(parts))[0].ends[0])) or whole

    monkeypatch.setattr(likelihood, "_merge_sketches", noting_size(likelihood._merge_sketches))
    found = nd.Gamma.fit(da.from_array(x, 4000).map_blocks(read, meta=x[:0]))
    assert found.params == pytest.approx(expected.params, rel=1e-9)
    assert sum(reads) < 7 * len(x)
    assert max(sizes) < len(x) / 30


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"x": -1.0}, r"x is outside the support.* got -1.0 at index 250"),
        ({"x": np.nan}, r"x must not be NaN, got nan at index 250"),
        ({"weights": -1.0}, r"weights must be finite and non-negative, got -1.0 at index 250"),
        ({"censoring": 2}, r"censoring must be .* got 2.0 at index 250"),
        ({"rate": 0.0}, r"rate must be positive.* at index 30 of the chunk that starts at 220"),
    ],
)
def test_a_bad_row_is_named(change, text):
    data = {"x": gammas(300), "weights": np.ones(300), "censoring": np.zeros(300)}
    data["rate"] = np.ones(300)
    for name, value in change.items():
        data[name][250] = value
    with pytest.raises(ValueError, match=text):
        nd.Gamma.fit(**{name: da.from_array(column, 110) for name, column in data.items()})


def test_faults_of_the_whole_sample():
    ones = da.ones(9, chunks=4)
    for text, attempt in [
        ("x is empty", lambda: nd.Normal.fit(ones[ones < 0])),
        ("must have shape", lambda: nd.Normal.fit(ones[:, None])),
        ("but x has 9 rows", lambda: nd.Normal.fit(ones, weights=ones[1:])),
        ("are all 0", lambda: nd.Normal.fit(ones, weights=0 * ones)),
        (r"constant \(every value is 1.0\)", lambda: nd.Normal.fit(ones)),
        ("whole of the support", lambda: nd.Gamma.fit(-ones, censoring=1)),
        ("every row is right-censored", lambda: nd.Normal.fit(ones.cumsum(0), censoring=ones)),
    ]:
        with pytest.raises(ValueError, match=text):
            attempt()


def test_intervals_and_truncation():
    x = gammas(600)
    low = np.where(np.arange(600) % 2, np.floor(4 * x) / 4, x)
    upper, entry = np.where(np.arange(600) % 2, low + 0.25, x), 0.02 * (low > 0.02)
    here = nd.Gamma.fit(low, upper=upper, truncation=(entry, None))
    there = nd.Gamma.fit(
        lazily(low, 250), upper=lazily(upper, 200), truncation=(lazily(entry, 250), None)
    )
    assert there.params == pytest.approx(here.params, rel=1e-7)
    assert there.confidence_interval("rate") == pytest.approx(here.confidence_interval("rate"))


def test_a_regression():
    X = np.random.default_rng(0).normal([2000, 0], [10, 1], (600, 2))
    y = nd.Normal(X @ [0.1, 2.0], 1.5).sample(rng=0)
    here = nd.Normal.fit(y, loc=nd.Linear(X))
    there = nd.Normal.fit(lazily(y, 250), loc=nd.Linear(lazily(X, 250)))
    np.testing.assert_allclose(there.params["loc"], here.params["loc"], rtol=1e-7)
    np.testing.assert_allclose(there.stderr["loc"], here.stderr["loc"], rtol=1e-4)
    np.testing.assert_allclose(there.distribution.mean.compute(), here.distribution.mean)


def test_a_wrapper():
    d = nd.ZeroInflated(nd.Poisson(3.0), 0.3)
    x = d.sample(600, rng=0)
    assert nd.fit(d, lazily(x, 250)).params == pytest.approx(nd.fit(d, x).params, rel=1e-7)


@pytest.mark.parametrize("chunks", [(40, 2, 2), (15, 3, 1)], ids=["whole rows", "split rows"])
def test_a_batch_chunk_by_chunk(chunks):
    x = nd.Gamma(2.5, 4.0).sample((40, 3, 4), rng=0)
    x[:, :2, :2], x[:7, 2, 3] = np.nan, np.nan  # a whole chunk is empty
    with pytest.warns(RuntimeWarning, match="in 4 of 12 slices") as caught:
        there, here = (nd.Gamma.fit(y, axis=0, nan_policy="omit") for y in (lazily(x, chunks), x))
    assert len(caught) == 2
    np.testing.assert_equal((there.converged, there.message), (here.converged, here.message))
    np.testing.assert_allclose(there.params["rate"], here.params["rate"], rtol=1e-9)
    np.testing.assert_allclose(there.covariance, here.covariance, rtol=1e-6)
