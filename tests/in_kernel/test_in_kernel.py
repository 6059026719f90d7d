"""Distributions inside `@njit` code. tests/cuda/test_cuda_in_kernel.py has `@cuda.jit`."""

import textwrap

import numba
import numpy as np
import pytest
from numba import njit, prange
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.cases import TAILS, over_cases
from tests.fit import assert_fits
from tests.processes import python

INVALID_DRAW = np.iinfo(np.int64).min


def define(source, **names):
    """Kernels name their family and its keywords, so they are written out for each case."""
    namespace = {"nd": nd, "np": np} | names
    exec(textwrap.dedent(source), namespace)
    return namespace["kernel"]


def constructor(case):
    keywords = ", ".join(f"{name}={name}" for name in case.ranges)
    return ", ".join(case.ranges), f"nd.{case.family.__name__}({keywords})"


def arguments(case, params):
    return [np.array(value) if case.row else value for value in params.values()]


def quantities(case):
    """Expressions in d, x and q that mean the same in Python and in compiled code."""
    calls = [
        f"d.{name}({'q' if name[0] == 'i' else 'x'})"
        for name in ("log_prob", "prob", *TAILS)
        if name not in case.lacks
    ]
    return [
        *calls,
        "d.entropy()",
        *(f"d.{name}" for name in ("mean", "variance", "stddev", "mode") if name not in case.lacks),
    ]


@pytest.mark.filterwarnings("ignore:.*of the draws passed int64")
@over_cases(compiles=True)
def test_values_are_those_of_the_array_methods(case):
    names, build = constructor(case)
    kernel = njit(
        define(f"def kernel(x, q, {names}):\n d = {build}\n return {', '.join(quantities(case))}")
    )
    for params in case.points + case.extremes + case.invalid:
        if case.family is nd.DiscreteUniform and params["high"] == 2**63:
            continue  # compiled code has no such int64
        d = case.family(**params, validate_args=False)
        draws = [] if params in case.invalid else d.sample(2).tolist()
        kind = complex if case.family is nd.ComplexNormal else float
        for x, q in zip(
            [0.0, np.nan, 1e-320, *draws], [0.0, np.nan, 1e-200, 0.3, 0.9], strict=False
        ):
            expected = [eval(text, {"d": d, "x": kind(x), "q": q}) for text in quantities(case)]
            got = kernel(kind(x), q, *arguments(case, params))
            assert_array_equal(got[1:], expected[1:], f"{params} at {x}")
            # log_prob may use a table-driven logarithm, which rounds differently.
            assert_allclose(got[0], expected[0], rtol=1e-13, atol=1e-13)


def test_the_table_driven_log_prob_on_both_sides_of_its_switches():
    log_prob, levels = njit(lambda d, x: d.log_prob(x)), np.geomspace(1e-200, 0.5, 150)
    gammas = [nd.Gamma(a, 0.7) for a in (0.3, 1.0, 8.9, 9.1, 256.9, 257.1, 1e7)]
    for d in gammas + [nd.Poisson(rate) for rate in (0.0, 1e-9, 3.0, 39.5, 255.0, 1e7)]:
        x = np.concatenate([d.icdf(levels), d.isf(levels), d.sample(300)])
        assert_allclose([log_prob(d, value) for value in x], d.log_prob(x), rtol=4e-14, atol=1e-15)


@njit
def gradient(d, x):
    return d.grad_log_prob(x)


@over_cases(lambda case: not case.row and case.typical()._gradient_shapes(), compiles=True)
def test_gradients_are_named_tuples(case):
    d = case.typical()
    for x in (d.sample(), d.dtype.type(10**15)):  # far out, a second pass may take over
        assert gradient(d, x)._asdict() == d.grad_log_prob(x)


@njit
def draws(d, states, n):
    return np.array([d.sample(states[i % states.size]) for i in range(n)])


@over_cases(lambda case: case.oracle, compiles=True)
def test_draws_follow_their_law(case):
    for params in case.points:
        x = draws(case.family(**params), nd.random.states(3), 300_000)
        assert x.dtype == case.typical().dtype
        assert_fits(x, case.oracle(**params))


def test_complex_and_single_precision_draws():
    assert_fits(
        abs(draws(nd.ComplexNormal(1j), nd.random.states(1), 10**5) - 1j) ** 2, stats.expon()
    )
    x = draws(nd.Gamma(np.float32(0.7), 1), nd.random.states(1), 10**5)
    assert x.dtype == np.float32
    assert_fits(x, stats.gamma(0.7))


@over_cases(compiles=True)
def test_invalid_parameters_and_stuck_streams_never_hang(case):
    for params in case.invalid:
        x = draws(case.family(**params, validate_args=False), nd.random.states(1), 2)
        assert_array_equal(x, INVALID_DRAW) if case.whole else assert_array_equal(np.isnan(x), True)
    for params in case.points:
        d = case.family(**params)
        (x,) = draws(d, np.zeros_like(nd.random.states(1)), 1)
        assert d.support.check(x) or x == INVALID_DRAW or np.isnan(x)


def test_every_way_to_give_parameters():
    @njit
    def means():
        return (
            nd.Normal().mean,
            nd.Normal(scale=2, loc=3).mean,
            nd.Normal(4).stddev,
            nd.Gamma(6, 2).mean,
            nd.Gamma(6, scale=2).mean,
            nd.Bernoulli(None, 0).probs,
            nd.Exponential(4).scale,
            nd.Uniform(1, high=2.5).high,
            nd.Categorical(np.array([1, 3])).prob(x=1),
        )

    assert means() == (0, 3, 1, 3, 12, 0.5, 0.25, 2.5, 0.75)


def test_precision_follows_the_arguments():
    @njit
    def kinds(single, state):
        results = (
            nd.Normal(0, 1).log_prob(single),
            nd.Gamma(single, 1).cdf(2),
            nd.Normal(single, 1.0).mean,
        )
        return results, nd.Normal(single).sample(state), nd.Normal(0, 1).sample(state)

    kinds(np.float32(1), nd.random.states(1)[0])
    (results, *samples), f4, f8 = (
        kinds.nopython_signatures[0].return_type,
        numba.float32,
        numba.float64,
    )
    assert [*results, *samples] == [f4, f4, f8, f4, f8]


def test_distributions_may_be_captured_and_integers_stay_exact():
    whole, coin = nd.DiscreteUniform(2**63 - 4, 2**63), nd.Categorical([1.0, 3.0])
    assert njit(lambda: (whole.cdf(2**63 - 3), coin.mean))() == (0.5, 0.75)
    assert njit(lambda d: d.cdf(2**63 - 3))(whole) == 0.5


def test_nothing_is_allocated_and_a_row_is_kept_alive():
    @njit(_nrt=False)
    def without_an_allocator(state, weights):
        return nd.Gamma(2.0, 1.0).sample(state) + nd.Categorical(weights).sample(state)

    @njit
    def from_a_temporary():
        d = nd.Categorical(np.arange(1.0, 5.0))
        return np.full(4, -7.0).sum(), d.prob(3)

    assert without_an_allocator(nd.random.states(1)[0], np.ones(3)) > 0
    assert from_a_temporary() == (-28, 0.4)


def test_a_caller_with_fastmath_leaves_the_formulas_alone():
    assert njit(fastmath=True)(lambda x: nd.Normal(0.0, 1.0).cdf(x))(-30.0) == nd.Normal().cdf(
        -30.0
    )


def test_streams_do_not_depend_on_how_many_there_are():
    states = nd.default_rng(0).states(10_000)
    assert states.dtype == np.dtype([("s0", "u8"), ("s1", "u8")])
    assert_array_equal(nd.default_rng(0).states(7), states[:7])
    assert nd.default_rng(0).states(0).shape == (0,)
    assert hex(states[1]["s0"]) == "0x171a7bc98ebe21d3"
    rng = nd.default_rng(0)
    assert np.unique([rng.states(500)["s0"] for _ in range(2)]).size == 1000
    first_draws = draws(nd.Normal(), nd.random.states(400_000), 400_000)
    assert_fits(first_draws[1::2] + first_draws[::2], stats.norm(0, np.sqrt(2)))


def test_prange_gives_the_serial_draws():
    def move(d, x, states):
        for i in prange(x.size):
            x[i] = nd.Gamma(0.5 + x[i], 2.0).sample(states[i]) + d.sample(states[i])

    results = []
    for parallel in (False, True):
        x, states = np.linspace(0, 3, 1000), nd.default_rng(0).states(1000)
        njit(parallel=parallel)(move)(nd.Poisson(20.0), x, states)
        results.append((x.tobytes(), states.tobytes()))
    assert results[0] == results[1]
    assert results[0][1] != nd.default_rng(0).states(1000).tobytes()


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "imports", ["import numba, numbadist as nd", "import numbadist as nd, numba"]
)
def test_a_users_cached_function(tmp_path, imports):
    script = tmp_path / "user.py"
    script.write_text(
        textwrap.dedent(f"""
        {imports}

        @numba.njit(cache=True, parallel=True)
        def total(d, states):
            result = 0
            for i in numba.prange(states.size):
                result += d.sample(states[i]) + int(nd.Normal(0, 9).icdf(1e-5 * (i + 1)))
            return result

        print(total(nd.Poisson(4.0), nd.default_rng(0).states(99)), len(total.stats.cache_hits))
    """)
    )
    (cold, misses), (warm, hits) = (python(script).split() for _ in range(2))
    assert (misses, hits, cold) == ("0", "1", warm)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("nd.Normal(x * 1j)", r"Normal in compiled code: loc must be a real number, or an array"),
        ("nd.Normal(0.0, 1.0, rng=3)", "not rng="),
        ("nd.Normal(mu=0.0)", "unexpected keyword argument 'mu'"),
        ("nd.Gamma(2.0)", r"give \(concentration, rate\) or \(concentration, scale\)"),
        ("nd.DiscreteUniform(0.5, 2)", "low must be an integer"),
        ("nd.Categorical(0.5)", "probs must be a 1-D array"),
        ("nd.Normal().sample()", r"takes one stream, as in sample\(states\[i\]\)"),
        ("nd.Normal().sample(states)", "takes one stream"),
        ("nd.Normal().sample(10)", "takes one stream"),
        ("nd.Normal().log_prob([1.0])", "x must be a real number or an array of them, got list"),
        ("nd.Normal().log_likelihood()", "takes x and perhaps weights"),
        ("nd.Normal(x).support", "Normal has no support in compiled code"),
        ("nd.ComplexNormal(x).grad_log_cdf(x)", "ComplexNormal has no grad_log_cdf"),
        ("nd.Normal().cdf(1.0, out=x)", "has no keyword out"),
        ("nd.Normal().logpdf(1.0)", "Normal has no logpdf in compiled code"),
        ("nd.ComplexNormal().cdf(1.0)", "ComplexNormal has no cdf"),
        ("nd.Uniform(0, 1).mode", "Uniform has no mode"),
        ("nd.DiscreteUniform(0, 2).grad_log_prob(0)", "no grad_log_prob in compiled code"),
    ],
)
def test_a_misuse_gets_a_short_error(body, cause):
    with pytest.raises(TypingError, match=cause) as error:
        njit(define(f"def kernel(x, states):\n {body}"))(np.ones(2), nd.random.states(2))
    assert len(str(error.value)) < 900


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("nd.Normal(x)[1:]", "Normal in compiled code is indexed by integers, not slice"),
        ("nd.Normal(x)[0, 0]", "has too few batch axes"),
        ("nd.Normal()[0]", "has too few batch axes"),
        ("(nd.Normal(x) if x[0] else nd.Normal(0, x)).mean", r"unify Normal.loc=\S+ (array|scale)"),
        ("(nd.Normal() if x[0] else nd.Cauchy()).mean", "Cannot unify (Normal|Cauchy)"),
    ],
)
def test_an_index_or_a_branch_that_has_no_type(body, cause):
    # Python may copy a short ending into each branch, and the two would then never meet.
    with pytest.raises(TypingError, match=cause):
        njit(define(f"def kernel(x):\n return {body}, x[0], x[1]"))(np.ones(2))
