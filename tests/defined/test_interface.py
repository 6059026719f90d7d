"""A family of one's own has what a built-in has."""

import doctest
import pickle

import dask.array as da
import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from numbadist import constraints as c
from tests.defined import twins
from tests.defined.examples import Lindley, Maxwell, lindley_log_sf

X = np.array([0.1, 1.0, 7.0])
# The twin's kernels are those that test_twins.py compiles.
MINE, BUILT_IN = twins.Gamma(2.5, 2.0), nd.Gamma(2.5, 2.0)


def test_the_docstring_s_example():
    (example,) = doctest.DocTestFinder(recurse=False).find(nd.Family)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0


@pytest.mark.parametrize("shape", [(), (1,)])
@pytest.mark.parametrize("name", ["log_prob", "cdf", "log_sf", "icdf", "isf"])
def test_the_edges_of_the_support_and_nan(name, shape):
    x = np.array([-np.inf, -1.0, 0.0, 1.0, 2.0, np.inf, np.nan])
    assert_allclose(getattr(MINE.expand(shape), name)(x), getattr(BUILT_IN, name)(x), 1e-12)


def test_broadcasting_float32_and_out():
    a = np.array([[0.5], [3.0]], np.float32)
    d, original = twins.Gamma(a, 2.0), nd.Gamma(a, 2.0)
    tails, draws = d.sf(X.astype(np.float32)), d.sample(3, rng=0)
    assert (tails.dtype, draws.dtype, draws.shape) == (np.float32, np.float32, (3, 2, 1))
    assert_allclose(tails, original.sf(X.astype(np.float32)), 1e-6)
    assert MINE.cdf(np.empty((0, 2))).shape == (0, 2)
    x = np.array([1.0, 1e3, np.nan])  # the second is beyond the table
    assert MINE.log_sf(x, out=x) is x
    assert_allclose(x, BUILT_IN.log_sf([1.0, 1e3, np.nan]), 1e-12)


def test_unvalidated_parameters_give_nan():
    assert_allclose(twins.Gamma([2.5, -1], 2.0, validate_args=False).cdf(1), [MINE.cdf(1), np.nan])
    assert np.isnan(twins.Gamma(-1.0, 2.0, validate_args=False).cdf(1.0))


def test_results_do_not_depend_on_threads_sizes_or_chunks():
    nd.set_num_threads(1)
    draws = MINE.sample(200_000, rng=3)
    nd.set_num_threads(2)
    assert_array_equal(MINE.sample(200_000, rng=3), draws)
    assert_array_equal(MINE.sample(200_000, rng=3, chunks=70_000).compute(), draws)
    assert MINE.sf(draws[:2000])[5] == MINE.sf(float(draws[5]))


def test_dask_arrays_as_values_and_as_parameters():
    assert_array_equal(MINE.cdf(da.from_array(X, chunks=2)).compute(), MINE.cdf(X))
    lazy = twins.Gamma(da.from_array(X, chunks=2), 2.0)
    assert_allclose(lazy.sf(1.0).compute(), nd.Gamma(X, 2.0).sf(1.0), 1e-12)
    assert_allclose(lazy.mean.compute(), X / 2, 1e-12)


def test_pickles_hold_the_parameters_and_not_the_tables():
    MINE.cdf(1.0)
    stored = pickle.dumps(MINE)
    assert len(stored) < 1000
    copy = pickle.loads(stored)
    assert type(copy) is twins.Gamma
    assert_array_equal(copy.sample(3, rng=1), MINE.sample(3, rng=1))


def test_a_class_that_is_pickled_whole():
    """Dask sends a notebook's class to its workers so."""
    import cloudpickle

    class Local(nd.Family):
        rate = nd.Parameter(c.positive, default=1.0)
        support = c.nonnegative

        def _log_prob(self, x):
            return np.log(self.rate) - self.rate * x

    assert repr(pickle.loads(cloudpickle.dumps(Local(2.0)))) == "Local(rate=2.0)"


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "wrap",
    [
        lambda d: nd.Truncated(d, 1.0, 3.0),
        lambda d: nd.TransformedDistribution(d, nd.AffineTransform(0.0, 2.0)),
        lambda d: nd.MixtureSameFamily(nd.Categorical([0.3, 0.7]), d.replace(rate=[1.0, 3.0])),
    ],
)
def test_wrappers(wrap):
    mine, built_in = wrap(MINE), wrap(BUILT_IN)
    for name, x in ("log_prob", X), ("sf", X), ("icdf", 0.3):
        assert_allclose(getattr(mine, name)(x), getattr(built_in, name)(x), 1e-10)
    assert_allclose(mine.mean, built_in.mean, 1e-10)
    assert stats.kstest(mine.sample(500, rng=0), built_in.sample(500, rng=1)).pvalue > 1e-3


def test_plot():
    from matplotlib.figure import Figure

    x, y = MINE.plot(ax=Figure().add_subplot()).lines[0].get_data()
    assert_allclose(y, BUILT_IN.prob(x), 1e-12)


def test_in_compiled_code():
    @numba.njit
    def run(given, rate, states):
        d = twins.Gamma(2.5, rate=rate)
        return given.log_prob(1.0), d.grad_log_prob(1.0).rate, d.sf(1.0), d.sample(states[0])

    states = nd.default_rng(0).states(1)
    *got, draw = run(MINE, 2.0, states.copy())
    want = BUILT_IN.log_prob(1.0), BUILT_IN.grad_log_prob(1.0)["rate"], BUILT_IN.sf(1.0)
    assert_allclose(got, want, 1e-12)
    uniform = numba.njit(lambda states: nd.Uniform(0.0, 1.0).sample(states[0]))(states.copy())
    assert BUILT_IN.cdf(draw) == pytest.approx(uniform, abs=1e-10)
    # Where Python raises, compiled code has NaN.
    assert np.isnan(run(MINE, -1.0, states)[1:]).all()


def test_compiled_code_refuses_what_it_would_pass_by():
    class Overridden(Lindley):
        def log_prob(self, x):
            return 0.0

    class Doubled(Lindley):
        def __init__(self, rate):
            super().__init__(2 * rate)

    with pytest.raises(numba.TypingError, match="defines log_prob"):
        numba.njit(lambda: Overridden(1.0).rate)()
    with pytest.raises(numba.TypingError, match="__init__ of its own"):
        numba.njit(lambda: Doubled(1.0).rate)()


@pytest.mark.exhaustive
def test_a_missing_constant_in_compiled_code():
    @numba.njit
    def run(power):
        d = twins.Zipf(power)
        return d.log_prob(3), d.grad_log_prob(3).power

    original = nd.Zipf(2.0)
    assert_allclose(run(2.0), [original.log_prob(3), original.grad_log_prob(3)["power"]], 1e-11)
    assert np.isnan(run(1 + 1e-12)).all()


@pytest.mark.exhaustive
def test_counts():
    d = twins.Binomial(4, 0.3)
    assert d.enumerate_support().tolist() == [0, 1, 2, 3, 4]
    assert d.log_prob([0.5, 5, -1]).tolist() == [-np.inf] * 3
    assert (d.sample(2).dtype, d.sample(2, dtype=np.int8).dtype) == (np.int64, np.int8)
    assert_array_equal(d.icdf(d.cdf(np.arange(5))), np.arange(5))
    assert_allclose(d.cdf([-1, 2.5, 4, np.inf]), nd.Binomial(4, 0.3).cdf([-1, 2.5, 4, np.inf]))
    with pytest.raises(ValueError, match="int8 is too small"):
        twins.Binomial(1000, 0.3).sample(dtype=np.int8)
    with pytest.raises(ValueError, match="beyond int64"):
        twins.Zipf(1.02).sample(50, rng=0)


def test_arithmetic_on_a_law():
    d, x, p = Maxwell(2.0), np.array([1e-30, 1.0, 30.0]), np.array([1e-100, 0.3])
    original = stats.maxwell(scale=2.0)
    assert_allclose(d.log_prob([-1.0, 0.0, *x]), original.logpdf([-1.0, 0.0, *x]), 1e-13)
    assert_allclose(d.sf(x), original.sf(x), 1e-12)
    assert_allclose(d.icdf(p), original.ppf(p), 1e-12)


class Reflected(nd.Family):
    loc, scale, power = nd.Parameter(), nd.Parameter(), nd.Parameter()

    def _as_distribution(self):
        return self.loc + self.scale * nd.Exponential(1.0) ** self.power


@pytest.mark.exhaustive
def test_arithmetic_that_turns_a_law_around():
    p = np.array([1e-80, 0.3, 0.9])
    for point, original in [
        ((1.0, -2.0, 0.5), stats.weibull_max(2, 1, 2)),
        ((0.0, 2.0, -0.25), stats.invweibull(4, 0, 2)),
    ]:
        d, x = Reflected(*point), original.ppf(p)
        assert (d.support.lower_bound, d.support.upper_bound) == original.support()
        assert_allclose([d.icdf(p), d.cdf(x), d.prob(x)], [x, p, original.pdf(x)], 1e-11)
        z, pullback = d.rsample_vjp(5, rng=0)
        assert_allclose(pullback(1.0)["scale"], (z - point[0]).sum() / point[1], 1e-12)
    with pytest.raises(ValueError, match=r"must make a valid law.*scale=0.0"):
        Reflected(0.0, 0.0, 1.0)


@pytest.mark.exhaustive
def test_a_family_with_no_parameters():
    class Flat(nd.Family):
        support = c.unit_interval

        def _log_prob(self, x):
            return 0.0

        def _icdf(self, p):
            return p

    assert Flat().log_likelihood_and_grad([0.2, 0.4]) == (0.0, {})
    assert Flat().rsample_vjp(2)[1](1.0) == {}
    with pytest.raises(NotImplementedError, match="no parameter to broadcast"):
        Flat().expand((2,))


def test_the_root_of_a_normal_is_refused():
    class Root(nd.Family):
        def _as_distribution(self):
            return nd.Normal() ** 0.5

    with pytest.raises(ValueError, match="must make a valid law"):
        Root()


class WithCdf(Lindley):
    def _cdf(self, x):
        return -np.expm1(lindley_log_sf(x, self.rate))

    def _mean(self):
        return (self.rate + 2) / (self.rate * (self.rate + 1))


@pytest.mark.exhaustive
def test_a_formula_for_one_tail_does_not_spoil_the_other():
    d, x = WithCdf(2.0), np.array([0.1, 1.0, 4.0, 100.0])
    assert_allclose(d.log_sf(x), lindley_log_sf(x, 2.0), 1e-12)
    by_rate = x / 3 / (3 + 2 * x) - x
    assert_allclose(d.grad_log_sf(x)["rate"], by_rate, 1e-10)
    assert nd.check_family(WithCdf([0.1, 2.0])) is True


class Faulty(nd.Family):
    """The exponential law, with one slip for each parameter that is not 0."""

    extra, in_sf, in_icdf, in_mean = (nd.Parameter(default=0.0) for _ in range(4))
    support = c.nonnegative

    def _log_prob(self, x):
        return self.extra - x

    def _sf(self, x):
        return np.exp(-x * (1 + self.in_sf))

    def _icdf(self, p):
        return -np.log1p(-p) * (1 + self.in_icdf)

    def _mean(self):
        return 1 + self.in_mean


@pytest.mark.exhaustive
def test_check_family_says_what_is_wrong():
    assert nd.check_family(Faulty())
    for slip, complaint in {
        "extra": r"has a mass of 1.000001, and not 1",
        "in_sf": r"_sf disagrees with the density",
        "in_icdf": r"_icdf disagrees with the density",
        "in_mean": r"_mean disagrees with the density: it gives the value 1.000001",
    }.items():
        with pytest.raises(ValueError, match=complaint):
            nd.check_family(Faulty(**{slip: [0.0, 1e-6]}))
    assert_allclose(Faulty().isf([1e-50, 0.01, 0.7]), -np.log([1e-50, 0.01, 0.7]), 1e-12)


def test_check_family_takes_only_a_family_s_law():
    assert nd.check_family(MINE) is True
    for other in (twins.Gamma, BUILT_IN):
        with pytest.raises(TypeError, match="check_family takes"):
            nd.check_family(other)


def test_fit_with_a_guess_weights_and_a_fixed_parameter():
    class Guessed(twins.Gamma):
        @classmethod
        def _guess(cls, x, weights):
            seen.append(weights.sum())
            return {"concentration": 1.0, "rate": 1 / np.average(x, weights=weights)}

    Guessed.__name__, seen = "Gamma", []  # so that it shares the twin's kernels
    x, weights = BUILT_IN.sample(50, rng=0), np.arange(50) % 3
    got, want = (f.fit(x, weights=weights, rate=2.0) for f in (Guessed, nd.Gamma))
    assert seen == [weights.sum()]
    assert_allclose(got.params["concentration"], want.params["concentration"], 1e-8)
    assert type(got.distribution) is Guessed
    with pytest.raises(ValueError, match="outside the support"):
        Guessed.fit([1.0, -2.0])


@pytest.mark.exhaustive
def test_fit_of_censored_and_of_lazy_data():
    x = BUILT_IN.sample(200, rng=0)
    got, want = (f.fit(np.minimum(x, 2), censoring=x > 2) for f in (twins.Gamma, nd.Gamma))
    assert_allclose([*got.params.values()], [*want.params.values()], 1e-7)
    lazy = twins.Gamma.fit(da.from_array(x, chunks=80))
    assert lazy.log_likelihood == pytest.approx(nd.Gamma.fit(x).log_likelihood, rel=1e-12)


def _truncated_gamma(a, b):
    return nd.Truncated(nd.Gamma(a, 1.0), 0.5, b)


def _hurdle(a, b):
    return nd.ZeroInflated(nd.Truncated(nd.Poisson(b), low=1), a / 4)


def _log_logistic(a, b):
    steps = [nd.AffineTransform(a, 1 / b), nd.ExpTransform()]
    return nd.TransformedDistribution(nd.Logistic(0.0, 1.0), steps)


@pytest.mark.exhaustive
@pytest.mark.parametrize("build", [_truncated_gamma, _hurdle, _log_logistic])
def test_wrappers_as_a_distribution(build):
    class Tied(nd.Family):
        a, b = nd.Parameter(c.positive), nd.Parameter(c.positive)

        def _as_distribution(self):
            return build(self.a, self.b)

    d, original, x = Tied(2.0, 9.0), build(2.0, 9.0), np.tile(np.arange(12.0), 100)
    assert_allclose(d.log_prob(x), original.log_prob(x), 1e-12)
    x, h = x[(x > 0) & (x < 9)], 1e-6
    moved = [build(2.0, 9.0 + step).log_likelihood(x) for step in (h, -h)]
    assert_allclose(d.log_likelihood_and_grad(x)[1]["b"], (moved[0] - moved[1]) / (2 * h), 1e-5)


class LogGamma(nd.Family):
    concentration = nd.Parameter(nd.constraints.positive)

    def _as_distribution(self):
        return np.log(nd.Gamma(self.concentration, 1.0))


class LogOfTwiceAGamma(LogGamma):
    def _as_distribution(self):
        return np.log(2 * nd.Gamma(self.concentration, 2.0))


def test_the_log_of_a_gamma_stays_in_log_space():
    y, law = [-1000.0, -3.0], stats.loggamma(1e-3)
    assert_allclose(LogGamma(1e-3).log_prob(y), law.logpdf(y), 1e-12)


def test_an_inner_value_beyond_the_floats_gives_no_wrong_number():
    d, law = LogOfTwiceAGamma(1e-3), stats.loggamma(1e-3)
    for ours, theirs in (d.log_prob, law.logpdf), (d.cdf, law.cdf):
        assert_allclose(ours([-1000.0, -730.0, -700.0]), [np.nan, np.nan, theirs(-700.0)], 1e-12)
    assert_allclose(d.icdf([0.0, 0.3, 0.6]), [-np.inf, np.nan, law.ppf(0.6)], 1e-11)
    assert d.cdf(1000.0) == 1
    assert LogOfTwiceAGamma(0.5).prob([-1000.0, 1000.0]).tolist() == [0, 0]


@pytest.mark.exhaustive
def test_a_law_of_a_law_has_a_fisher_information_if_its_support_is_fixed():
    assert_allclose(LogGamma(2.0).fisher_information(), [[np.pi**2 / 6 - 1]], 1e-9)
    assert_allclose(Maxwell(2.0).fisher_information(), [[6 / 4]], 1e-9)


def test_a_count_s_quantiles_invert_the_tails_that_it_gives():
    class Waiting(nd.Family):
        stays = nd.Parameter(nd.constraints.unit_interval)
        support = nd.constraints.nonnegative_integer

        def _log_prob(self, k):
            return k * np.log(self.stays) + np.log1p(-self.stays)

        def _cdf(self, k):
            return 1 - self.stays ** (k + 1)

        def _sf(self, k):
            return self.stays ** (k + 1)

        def _log_cdf(self, k):
            return np.log(self._cdf(k))

        def _log_sf(self, k):
            return (k + 1) * np.log(self.stays)

    d, k = Waiting(0.97), np.arange(60)
    assert (d.icdf(d.cdf(k)) == k).all()
    assert (d.isf(d.sf(k)) == k).all()

    batch = Waiting(np.full(500, 0.97))
    assert_array_equal(batch.sample(rng=3), d.sample(500, rng=3))


def test_a_batch_draws_by_inverting_the_tails_that_it_gives():
    class Lifetime(nd.Family):
        rate = nd.Parameter(c.positive)
        support = c.positive

        def _log_prob(self, x):
            return np.log(self.rate) - self.rate * x

        def _log_cdf(self, x):
            return np.log(-np.expm1(-self.rate * x))

        def _log_sf(self, x):
            return -self.rate * x

    rates = np.geomspace(1e-200, 1e200, 401)
    levels = nd.Uniform(0.0, 1.0).sample(401, rng=3) + 2.0**-54
    assert_allclose(Lifetime(rates).sample(rng=3), -np.log1p(-levels) / rates, rtol=1e-12)
