"""Gradients of tails, draws and entropy, and Fisher information, against mpmath.

The error allowed is TOLERANCE, relative to the exact derivative. Where that is near a zero of its
own, it is what a change of ROUNDING in the arguments would do.
"""

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests import exact
from tests.cases import CASES, has_tails, over_cases, over_points
from tests.exact.elementary import Categorical
from tests.families.test_accuracy import build
from tests.sweep.reference import nudged, to_mp

TOLERANCE, ROUNDING = 1e-10, 1e-13
LEVELS = np.array([1e-200, 1e-12, 0.02, 0.41])
LENGTHS = ("value", "low", "peak", "high", "loc", "scale")


def step_for(name, arguments, ends):
    """It must not carry the value or a parameter past another, or past an end of the support."""
    at, ends = arguments[name], [to_mp(end) for end in ends if np.isfinite(end)]
    if name in LENGTHS:
        points = [v for k, v in arguments.items() if k in LENGTHS and k != "scale"] + ends
        room = [abs(a - b) for a in points for b in points] + [arguments.get("scale", 0)]
    elif name in ("probs", "power"):
        room = [abs(at - 1)]
    else:  # a shape may move an end in proportion
        loc = arguments.get("loc", 0)
        room = [abs(at * (arguments["value"] - end) / (end - loc)) for end in ends if end != loc]
    return min(length for length in [abs(at) or 1, *room] if length) * mpf(10) ** -14


def derivative(function, arguments, name, ends=()):
    """A central difference, whose step leaves 12 digits of the least precise exact laws."""
    at = arguments[name]
    if not mp.isfinite(at):
        return mpf(0)
    sizes = [abs(mp.log10(abs(v))) for v in arguments.values() if v and mp.isfinite(v)]
    with mp.workdps(max(int(exact.DIGITS + 2.2 * max(sizes, default=0)), mp.dps)):
        step = step_for(name, arguments, ends)
        ahead, behind = (function(**arguments | {name: at + h}) for h in (step, -step))
        return (ahead - behind) / (2 * step)


def assert_derivative(got, function, arguments, what):
    want = function(**arguments)
    if abs(want) > np.finfo(float).max:
        assert got == np.inf * float(mp.sign(want)), what
        return
    error = abs(to_mp(got) - want) - np.finfo(float).tiny
    if not error <= TOLERANCE * abs(want):
        changes = [abs(function(**moved) - want) for moved in nudged(arguments, ROUNDING)]
        allowed = mp.fsum(change for change in changes if mp.isfinite(change))
        assert error <= allowed, f"{what}: got {got!r}, want {mp.nstr(want, 17)}"


def inner_values(case, d):
    x = np.unique(np.concatenate([d.icdf(LEVELS), d.isf(LEVELS)]))
    x = x[np.isfinite(x)]
    # Within 1e-300 of 0 or of an end, the smaller tail's gradient may overflow.
    gaps = abs(x[:, None] - [0, *d.icdf([0.0, 1.0])])
    clear = ((gaps == 0) | (gaps > 1e-300)).all(axis=1)
    return x[np.isfinite(d.log_cdf(x)) & np.isfinite(d.log_sf(x)) & clear]


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(exact.DIGITS):
        yield


@over_points(lambda case: case.offers("grad_tail") and not case.row, extremes=True)
def test_tail_gradients(case, params):
    d, exact_params = build(case, params, np.float64)
    x, ends, memory = inner_values(case, d), d.icdf([0.0, 1.0]), {}

    def log_tails(value, **params):
        key = (value, *params.values())
        if key not in memory:
            lower, upper = case.exact(**params).tails(value)
            small = min(lower, upper)
            logs = mp.log(small), mp.log1p(-small)
            memory[key] = mp.matrix(logs if lower < upper else logs[::-1])
        return memory[key]

    for upper, gradients in enumerate((d.grad_log_cdf(x), d.grad_log_sf(x))):
        for name, gradient in gradients.items():

            def partial(name=name, upper=upper, **arguments):
                def log_tail(**arguments):
                    return log_tails(**arguments)[upper]

                return derivative(log_tail, arguments, name, ends)

            for value, got in zip(x, gradient, strict=True):
                arguments = {"value": int(value) if case.discrete else to_mp(value)} | exact_params
                assert_derivative(got, partial, arguments, f"{upper=}, d/d{name} at {value!r}")


@over_points(
    lambda case: (
        case.offers("grad_entropy") and not case.row and "noncentrality" not in case.ranges
    ),
    extremes=True,
)
def test_entropy_gradients(case, params):
    d, exact_params = build(case, params, np.float64)
    for name, got in d.grad_entropy().items():

        def partial(name=name, **params):
            def entropy(**params):
                return case.exact(**params).entropy()

            return derivative(entropy, params, name)

        assert_derivative(got, partial, exact_params, f"d/d{name}")


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "d",
    [
        *(nd.NoncentralChi2(*p) for p in [(0.6, 1.5), (3.0, 160.0), (2e5, 3e5), (4e5, 3e5)]),
        *(nd.NoncentralF(*p) for p in [(0.8, 1.5, 2.0), (6.0, 40.0, 150.0), (4e5, 7e5, 3e5)]),
    ],
    ids=repr,
)
def test_noncentral_entropy_gradients(d):
    """mpmath's quadrature is too coarse to difference, but our entropy is held to it elsewhere."""
    steps = np.arange(-4, 5) / 200
    for name, got in d.grad_entropy().items():
        entropies = d.replace(**{name: d.params[name] * (1 + steps)}).entropy()
        want = np.polynomial.polynomial.polyfit(steps, entropies, 7)[1] / d.params[name]
        assert_allclose(got, want, rtol=1e-9)


@over_cases(lambda case: case.offers("grad_tail") or case.row)
def test_tail_gradients_at_the_ends(case):
    d = case.batched((3,))
    x = np.array([-np.inf, np.inf, np.nan])[:, None]
    for gradients in (d.grad_log_cdf(x), d.grad_log_sf(x)):
        assert list(gradients) == list(d.grad_log_prob(x))
        for gradient in gradients.values():
            assert_array_equal(gradient[:2], 0)
            assert np.isnan(gradient[2]).all()


def scores_and_weights(case, d):
    """A rule for expectations: every likely count, or tanh-sinh nodes on the quantiles."""
    if case.discrete:
        x = np.arange(d.icdf(1e-18), d.isf(1e-18) + 1)
        weights = d.prob(x)
    else:
        t = np.arange(-3.5, 3.5, 1 / 64) + 1 / 128
        level = 0.5 / (1 + np.exp(np.pi * np.sinh(t)))
        weights = np.tile(np.pi * np.cosh(t) * level * (1 - 2 * level) / 64, 2)
        x = np.concatenate([d.icdf(level), d.isf(level)])
    inside = np.isfinite(d.log_prob(x))
    scores = [g for name, g in d.grad_log_prob(x[inside]).items() if name != "value"]
    return np.column_stack(scores), weights[inside]


def has_light_scores(case):
    """The squared scores of the other two have weight beyond the reach of the rule."""
    heavy = case.family in (nd.Zipf, nd.GeneralizedExtremeValue)
    return case.offers("fisher_information") and has_tails(case) and not heavy


@over_cases(has_light_scores)
def test_information_is_the_covariance_of_the_score(case):
    for seed in range(3):
        d = case.family(**case.random_params(np.random.default_rng(seed)))
        scores, weights = scores_and_weights(case, d)
        want = scores.T @ (weights[:, None] * scores)
        assert_allclose(d.fisher_information(), want, rtol=1e-9, atol=1e-11 * abs(want).max())


@pytest.mark.parametrize(
    ("d", "entry", "want"),
    [
        (nd.Zipf(1.01), 0, lambda s: mp.diff(lambda s: mp.log(mp.zeta(s)), s, 2)),
        (nd.Zipf(70.0), 0, lambda s: mp.diff(lambda s: mp.log(mp.zeta(s)), s, 2)),
        (nd.Beta(1e9, 1e-3), 0, lambda a, b: mp.psi(1, a) - mp.psi(1, a + b)),
        (nd.Gamma(1e-8, 2.0), 0, lambda a, rate: mp.psi(1, a)),
        (
            nd.StudentT(1e8),
            0,
            lambda v, *_: (
                (mp.psi(1, v / 2) - mp.psi(1, v / 2 + 0.5)) / 4
                - (v + 5) / (2 * v * (v + 1) * (v + 3))
            ),
        ),
        (
            nd.FisherSnedecor(3.0, 1e8),
            1,
            lambda m, n: (
                (mp.psi(1, n / 2) - mp.psi(1, (m + n) / 2)) / 4
                - m / (n * (m + n))
                + m / (2 * n * (m + n + 2))
            ),
        ),
        (nd.Binomial(7, logits=600.0), 0, lambda n, logit: n / (4 * mp.cosh(logit / 2) ** 2)),
    ],
)
def test_information_where_the_textbook_formula_cancels(d, entry, want):
    exact_value = want(*map(to_mp, d.params.values()))
    assert_allclose(d.fisher_information()[entry, entry], float(exact_value), rtol=1e-12)


@pytest.mark.parametrize(
    "d", [nd.Uniform(0, 1), nd.DiscreteUniform(0, 3), nd.NegativeBinomial(2, 0.5)]
)
def test_a_law_with_no_such_information_says_so(d):
    with pytest.raises(NotImplementedError, match="has no fisher_information"):
        d.fisher_information()


@over_cases(lambda case: case.offers("fisher_information"))
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_information_is_per_batch_element(case, dtype):
    d = case.batched((2, 3), dtype)
    matrices = d.fisher_information()
    one = case.family(**{name: value[1, 2] for name, value in d.params.items()})
    assert (matrices.shape[:-2], matrices.dtype) == ((2, 3), dtype)
    assert_array_equal(matrices[1, 2], one.fisher_information())


@over_points(lambda case: not case.discrete and has_tails(case) and not case.circular)
def test_pullbacks_keep_the_tail_fixed(case, params):
    """This holds them to mpmath, through the gradients of the tails."""
    d = case.family(**params).expand(200)
    x, pullback = d.rsample_vjp(rng=0)
    lower, upper = d.grad_log_cdf(x), d.grad_log_sf(x)
    tail = {name: np.where(d.cdf(x) < 0.5, lower[name].T, upper[name].T).T for name in lower}
    with np.errstate(invalid="ignore"):
        clear = np.spacing(abs(x)) * abs(tail["value"]) < 1e-13  # rounding x did not move the tail
    clear &= tail["value"] != 0
    assert clear.any()
    for name, got in pullback(1.0).items():
        want = -(tail[name][clear].T / tail["value"][clear]).T
        assert_allclose(
            got[clear], want, rtol=TOLERANCE, atol=1e-13 * abs(want).max(), err_msg=name
        )


@pytest.mark.parametrize(
    ("d", "x", "lower", "upper"),
    [
        (nd.Poisson(0.0), 0, [-1], [np.inf]),
        (nd.Poisson(0.0), 1, [0], [0]),
        (nd.Bernoulli(0.0), 0, [-1], [np.inf]),
        (nd.Bernoulli(1.0), 0, [-np.inf], [1]),
        (nd.Bernoulli(logits=0.0), 0, [-0.5], [0.5]),
        (nd.Bernoulli(logits=1000.0), 0, [-1], [0]),
        (nd.Binomial(4, 0.0), 0, [-4], [np.inf]),
        (nd.Binomial(4, 1.0), 3, [-np.inf], [4]),
        (nd.Binomial(4, 0.5), 4, [0], [0]),
        (nd.Geometric(1.0), 0, [1], [-np.inf]),
        (nd.NegativeBinomial(3.0, 0.0), 0, [0, -3], [0, np.inf]),
        (nd.LogSeries(0.0), 1, [-0.5], [np.inf]),
        (nd.Gamma(2.0, 1.0), 1000, [0, 0, 0], [6.4859709429, -1e6 / 1001, -1000 / 1001]),
    ],
)
@pytest.mark.exhaustive
def test_tail_gradients_on_the_edge_of_the_parameters(d, x, lower, upper):
    assert_allclose(list(d.grad_log_cdf(x).values()), lower, rtol=1e-9)
    assert_allclose(list(d.grad_log_sf(x).values()), upper, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("probs", [0.5, 2.0, 1e-30, 3.0]),
        ("logits", [0.0, 0.0, 1.0]),
        ("logits", [-800.0, 40.0, 0.0, -30.0]),
    ],
)
def test_categorical(name, row):
    d, entries = nd.Categorical(**{name: row}), {str(i): mpf(v) for i, v in enumerate(row)}

    def slopes(quantity):
        def function(**entries):
            return quantity(Categorical(**{name: list(entries.values())}))

        with mp.workdps(500):
            return np.array([float(derivative(function, entries, i)) for i in entries])

    for k in range(len(row)):
        assert_allclose(
            d.grad_log_cdf(k)[name], slopes(lambda law, k=k: law.log_cdf(k)), rtol=1e-12
        )
    for k in range(len(row) - 1):
        assert_allclose(d.grad_log_sf(k)[name], slopes(lambda law, k=k: law.log_sf(k)), rtol=1e-12)
    assert_allclose(d.grad_entropy()[name], slopes(Categorical.entropy), rtol=1e-12)
    scores = d.grad_log_prob(np.arange(len(row)))[name]
    information = d.expand(2).fisher_information()
    assert information.shape == (2, len(row), len(row))
    assert_allclose(information[1], scores.T @ (d.probs[:, None] * scores), rtol=1e-12, atol=1e-30)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_family_declares_its_gradients(case):
    """The tests above go by what a family declares, so they would pass over one that forgot."""
    if case.typical()._gradient_shapes() and not case.row:
        assert case.offers("grad_tail") == has_tails(case)
        assert case.offers("grad_entropy") == ("entropy" not in case.lacks)
    assert case.has_pullback == (not case.discrete)
