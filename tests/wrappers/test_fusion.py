"""A composition is one kernel, which agrees with the same formulas on arrays."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import numbadist as nd
from numbadist import transforms as T
from numbadist._compiler.jit import Compilable
from numbadist._core import prototypes
from numbadist._engine.cpu.program import Program
from numbadist._tracing.printing import needed
from numbadist._wrappers import fused, repeated
from tests.cases import over_cases
from tests.fit import assert_fits
from tests.wrapper_cases import CASES, mixture, transformed

FUSED = "truncated", "censored", "inflated", "mixture", "lognormal", "hurdle", "unlike"
METHODS = "log_prob", "cdf", "log_sf", "grad_log_prob", "grad_log_cdf"


@pytest.fixture
def launches(monkeypatch):
    """An entry for each small call of a kernel."""
    names, run = [], Program.run_whole

    def counted(program, *arguments):
        names.append(program)
        return run(program, *arguments)

    monkeypatch.setattr(Program, "run_whole", counted)
    return names


def stop_fusing(monkeypatch):
    """Laws that were built before must not lend their kernels."""
    monkeypatch.setattr(fused, "_DEEPEST", -1)
    prototypes.PROTOTYPES.clear()
    repeated._CONSTRUCTORS.clear()


def peak_bytes(call):
    """Compiling takes memory too, and a kernel may be compiled again when it has had more use."""
    call()
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", FUSED)
def test_one_kernel_gives_what_arrays_give(name, launches, monkeypatch):
    d = CASES[name]()
    x = d.sample(2000, rng=0)
    found = [getattr(d, method)(x) for method in METHODS]
    launches.clear()
    for method in METHODS:
        getattr(d, method)(x)
    assert len(launches) == len(METHODS)
    stop_fusing(monkeypatch)
    on_arrays = CASES[name]()
    for method, result in zip(METHODS, found, strict=True):
        expected = getattr(on_arrays, method)(x)
        if isinstance(result, dict):
            assert list(result) == list(expected)
            for key, partial in result.items():
                assert_allclose(partial, expected[key], rtol=1e-9, atol=1e-13, strict=True)
        else:
            assert_allclose(result, expected, rtol=1e-12, strict=True)
    assert len(launches) > 2 * len(METHODS)


@over_cases(lambda case: not case.row and case.family is not nd.ComplexNormal)
def test_every_family_can_be_fused(case):
    inner = case.typical()
    x, d = inner.sample(2000, rng=0), nd.Mixture([inner, inner], [1, 3])
    assert_allclose(d.log_prob(x), inner.log_prob(x), rtol=1e-14, atol=1e-14)
    composition = nd.Mixture([inner + 1, nd.ZeroInflated(inner, 0.5)])._composed[0]
    assert composition.graph("_scores", (np.dtype(float),)).outputs


def test_small_large_and_tabulated_calls_have_the_same_bits():
    for d in CASES["truncated tail"](), CASES["hurdle"](), nd.Poisson(3.0) + 2:
        x = np.resize(d.sample(50, rng=0).astype(float), 20_000)
        x[:3] = np.nan, 2.5, -7
        for method in d.log_prob, d.log_cdf:
            assert_array_equal(method(x[:50]), [method(float(one)) for one in x[:50]])
            assert_array_equal(method(x)[:50], method(x[:50]))
            assert_array_equal(method(x[1:])[:49], method(x[1:50]))
        assert d.log_likelihood(x[3:]) == pytest.approx(d.log_prob(x[3:]).sum(), rel=1e-13)


def test_unvalidated_arrays_are_read_at_each_call():
    scale = np.ones(2)
    d = transformed(nd.Normal(0.0, scale, validate_args=False), T.ExpTransform())
    x = np.full((100, 2), 2.0)
    d.log_prob(x)
    scale *= 3
    assert_allclose(d.log_prob(x), stats.lognorm.logpdf(x, 3), rtol=1e-14)


def test_an_out_may_be_an_unvalidated_parameter():
    loc, x = np.arange(3000.0), np.full(3000, 2.0)
    expected = nd.ZeroInflated(nd.Normal(loc, 1.0), 0.3).log_prob(x)
    d = nd.ZeroInflated(nd.Normal(loc, 1.0, validate_args=False), 0.3)
    assert_array_equal(d.log_prob(x, out=loc[::-1]), expected)


def test_the_end_of_a_curved_support_is_inside():
    high = np.linspace(0.1, 3, 200)
    d = np.exp(nd.Uniform(0.0, high))
    assert np.isfinite(d.log_prob(np.exp(high))).all()


@pytest.mark.parametrize("method", ["cdf", "icdf", "grad_log_sf"])
def test_the_cost_of_nesting_is_not_exponential(method, launches, monkeypatch):
    stop_fusing(monkeypatch)

    def cost(depth):
        d, x = nd.Normal(), np.array([0.3, 0.7])
        for i in range(depth):
            d = nd.Truncated(d, -3 + 0.01 * i, 3 - 0.01 * i) * -1
        getattr(d, method)(x)
        launches.clear()
        getattr(d, method)(x)
        return len(launches)

    assert 0 < cost(8) < 5 * cost(4)


@pytest.mark.engine("compiled")
@pytest.mark.parametrize("shape", [(-1,), (1, -1), (2, -1, 5)])
def test_memory_does_not_depend_on_the_shape_of_x(shape):
    d = mixture(nd.Normal(np.arange(100.0), 1.0), np.ones(100))
    x = np.linspace(0, 100, 30_000)
    assert_array_equal(d.log_prob(x.reshape(shape)).ravel(), d.log_prob(x))
    window = nd.Truncated(d, 5, 95)
    for method in d.log_prob, d.log_likelihood_and_grad, window.cdf:
        assert peak_bytes(lambda method=method: method(x.reshape(shape))) < 30 * x.size * 8


@pytest.mark.engine("compiled")
@pytest.mark.parametrize("wrap", [lambda d: d, lambda d: d + 0])
def test_an_uneven_mixture_draws_in_little_memory(wrap):
    weights, count = 1 / np.arange(1, 301) ** 2, 100_000
    d = mixture(wrap(nd.Normal(100.0 * np.arange(300), 1.0)), weights)
    # A whole pool would hold 18 million draws, and a part of one holds a million.
    assert peak_bytes(lambda: d.sample(count, rng=0)) < 8 * (10 * count + 4 * 2**20)
    x = d.sample(count, rng=0)
    labels = np.rint(x / 100).astype(int)
    expected = count * np.append(weights[:9], weights[9:].sum()) / weights.sum()
    assert stats.chisquare(np.bincount(np.minimum(labels, 9)), expected).pvalue > 1e-4
    assert_fits(x - 100 * labels, stats.norm())
    assert np.unique(x).size == count


# Log space


def test_the_log_of_a_gamma_stays_in_log_space():
    d, law = np.log(nd.Gamma(1e-3, 1.0)), stats.loggamma(1e-3)
    y = np.array([-5000.0, -1000.0, -3.0])
    assert_allclose([d.log_prob(y), d.log_cdf(y)], [law.logpdf(y), law.logcdf(y)], rtol=1e-12)
    assert_allclose(d.icdf(law.cdf(y)), y, rtol=1e-9)
    assert_allclose([d.mean, d.variance], law.stats(), rtol=1e-13)
    by_shape = d.grad_log_prob(y)["base_distribution.concentration"]
    assert_allclose(by_shape, y - special.digamma(1e-3), rtol=1e-12)
    z, pullback = d.rsample_vjp(20_000, rng=0)
    assert_fits(z, law)
    slope = pullback(1 / z.size)["base_distribution.concentration"]
    assert slope == pytest.approx(special.polygamma(1, 1e-3), rel=0.03)
    assert_array_equal(d.expand(2).log_prob(-1000.0), d.log_prob([-1000.0] * 2))
    assert (-d).log_prob(1000.0) == pytest.approx(law.logpdf(-1000), rel=1e-13)


def test_the_logit_of_independent_betas_stays_in_log_space():
    d = transformed(nd.Independent(nd.Beta([1e-3, 2e-3], 1e-3), 1), T.SigmoidTransform().inv)
    expected = -1e-3 * 2000 - 1e-3 * 900 - special.betaln([1e-3, 2e-3], 1e-3).sum()
    assert d.log_prob([-2000.0, 900.0]) == pytest.approx(expected, rel=1e-13)
    draws = d.sample(1000, rng=0)
    assert draws.min() < -2000 < 2000 < draws.max()


def test_any_other_base_that_underflows_gives_nan():
    d = np.log(nd.Weibull(1.0, 1e-3))
    assert np.isnan([d.log_prob(-1000.0), d.cdf(-1000.0), d.icdf(0.1)]).all()
    assert d.cdf(-100.0) == pytest.approx(-np.expm1(-np.exp(-0.1)), rel=1e-13)
    draws = d.sample(100, rng=0)
    assert np.isnan(draws).any()
    assert np.nanmin(draws) > -709


def test_a_divergence_minds_the_log():
    log_gamma = np.log(nd.Gamma(2.0, 1.0))
    with pytest.raises(NotImplementedError, match="equal transforms"):
        nd.kl_divergence(log_gamma, transformed(nd.Gamma(3.0, 1.0)))


@over_cases(lambda case: not case.row and case.family is not nd.ComplexNormal)
def test_both_tails_at_once_are_the_familys_own(case):
    inner = case.typical()
    x = np.append(inner.sample(40, rng=0), [-np.inf, -1e300, 0, 1e300, np.inf, np.nan])
    d = nd.Mixture([inner, inner], [1, 3])
    assert_allclose(d.log_cdf(x), inner.log_cdf(x), rtol=1e-13)
    assert_allclose(d.log_sf(x), inner.log_sf(x), rtol=1e-13)


@pytest.mark.parametrize("inner", [nd.Gamma(2.5, 1.0), nd.SkewNormal(0.0, 1.0, 2.0)], ids=repr)
def test_a_truncated_tail_evaluates_the_inner_one_once(inner):
    composition = nd.Truncated(inner, 0.5, 3.0)._composed[0]
    graph = composition.graph("_tail", (np.dtype(float), False, True))
    at_x = [node for node in needed(graph.outputs, []) if graph.values[0].value in node.variables]
    calls = [node for node in at_x if node.op.name.startswith(inner._form.name)]
    assert sum(isinstance(node.op.code, Compilable) for node in calls) == 1
