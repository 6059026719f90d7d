"""A long row's tails and quantiles come from one table, with the bits of a scan."""

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._engine.cpu.backend import CPU
from numbadist._families.discrete import categorical
from tests.cases import TAILS

K = 60
VALUES = np.array([*range(-1, K + 1), 3.5, -0.5, -np.inf, np.inf, 1e300, np.nan])
LEVELS = np.array([*np.linspace(0, 1, 31), 1e-300, 1e-30, 1 - 1e-15, -0.1, 1.1, np.nan])
# Far tails at both ends, with masks at the ends and inside.
LOGITS = -0.9 * (np.arange(K) - 27.3) ** 2 * [[1.0], [0.01], [3.0]]
LOGITS[1, [0, 1, 20, 21, K - 1]] = -np.inf


def laws():
    yield nd.Categorical(logits=LOGITS)
    yield nd.Categorical(logits=LOGITS[1].astype(np.float32))
    yield nd.Categorical(logits=np.vstack([LOGITS[0], np.full(K, np.nan)]), validate_args=False)
    yield pytest.param(nd.Categorical(np.exp(LOGITS)), marks=pytest.mark.exhaustive)


@pytest.mark.parametrize("d", list(laws()), ids=["batch", "float32", "invalid", "probs"])
def test_Categorical_tables_give_the_bits_of_scans(d, monkeypatch):
    steps = d.cdf(np.arange(K)[:, None])[:, 0], d.sf(np.arange(K)[:, None])[:, 0]
    for name in TAILS:
        x = np.concatenate([LEVELS, *steps]) if name in ("icdf", "isf") else VALUES
        found = getattr(d, name)(x[:, None])
        with monkeypatch.context() as patch:
            patch.setattr(categorical, "_LONG_ROW", 2**62)
            assert_array_equal(found, getattr(d, name)(x[:, None]), strict=True, err_msg=name)


@pytest.mark.parametrize("row", [*LOGITS, np.linspace(-1500, 0, 2000)], ids=range(4))
def test_Categorical_tails_are_accurate_however_small(row):
    d, x = nd.Categorical(logits=row), np.arange(row.size - 1)
    with mp.workdps(40):
        weights = np.array([mp.exp(mpf(logit)) for logit in row])
        lower, upper = np.cumsum(weights)[:-1], np.cumsum(weights[::-1])[-2::-1]
        for got, own, other in ((d.log_cdf(x), lower, upper), (d.log_sf(x), upper, lower)):
            want = [-mp.log1p(b / a) if a else -mp.inf for a, b in zip(own, other, strict=True)]
            assert_allclose(got, np.array(want, float), rtol=1e-13, atol=1e-300)


@pytest.mark.parametrize("name", TAILS)
@pytest.mark.parametrize("batch", [(), (3,), "expanded"])
def test_Categorical_passes_over_each_row_once(name, batch, monkeypatch):
    """Only a look-up, which is at most a bisection, runs for each value."""
    calls, run = [], CPU.map
    d = nd.Categorical(np.ones(5000)).expand(3) if batch == "expanded" else None
    d = d or nd.Categorical(np.ones((*batch, 5000)))
    monkeypatch.setattr(
        type(CPU), "map", lambda _, op, *rest: calls.append((op.name, rest[1])) or run(op, *rest)
    )
    getattr(d, name)(np.full((10_000, 1), 0.5))
    *passes, (last, _) = calls
    assert sum(np.prod(shape) for _, shape in passes) == (3 if batch == (3,) else 1)
    assert last.endswith(("tables._tail", "tables._quantile"))


def test_Categorical_drops_a_nan_with_a_weight_of_0():
    d = nd.Categorical(logits=[0.0, 1.0, 2.0])
    found = d.log_likelihood_and_grad([1.0, np.nan, 2.0], [2.0, 0.0, 1.0])[1]["logits"]
    assert_array_equal(found, d.log_likelihood_and_grad([1.0, 2.0], [2.0, 1.0])[1]["logits"])
    assert np.isnan(d.log_likelihood_and_grad([1.0, np.nan], [2.0, 0.5])[1]["logits"]).all()


@pytest.mark.parametrize("length", [1, 2, 18, 129, 256, 257, 1152, 5000])
def test_Categorical_in_float32_is_within_two_steps_of_float64(length):
    rng = np.random.default_rng(length)
    logits = rng.normal(size=(14, length)) * np.geomspace(1e-3, 1e3, 14)[:, None]
    logits[:3, -1] += [20.0, 60.0, 92.0]  # the others' weights are tiny, or subnormal
    logits[3, : length - 1], logits[4, 1 : length // 2], logits[5] = -np.inf, -np.inf, 7.0
    logits[6], logits[7, 0] = logits[6] + 1e6, np.finfo(np.float32).min
    logits = logits.astype(np.float32)
    single, double = nd.Categorical(logits=logits), nd.Categorical(logits=logits.astype(float))
    x = np.stack([logits.argmax(axis=-1), rng.integers(-1, length + 1, 14)])
    for call in (lambda d: d.log_prob(x), lambda d: d.entropy()):
        assert call(single).dtype == np.float32
        assert_allclose(call(single), call(double), rtol=2.0**-22, atol=2.0**-149)
    assert_array_equal(single.log_prob(x.astype(float)), double.log_prob(x))
    assert_array_equal(single[8].log_prob(np.tile(x[:, 8], 5000))[:2], single.log_prob(x)[:, 8])


@pytest.mark.parametrize("length", [3, 1100])
def test_Categorical_in_float32_gives_nan_for_a_bad_row(length):
    logits = np.zeros((7, length), np.float32)
    logits[0, 0], logits[1, -1], logits[2, 0], logits[3, -1] = np.nan, np.nan, np.inf, np.inf
    logits[4], logits[5, :-1], logits[5, 0] = -np.inf, -np.inf, np.nan
    d = nd.Categorical(logits=logits, validate_args=False)
    for found in (d.log_prob(1), d.log_prob(-1), d.entropy()):
        assert_array_equal(np.isnan(found), np.arange(7) < 6)
