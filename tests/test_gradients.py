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
from tests.cases import over_cases, over_points
from tests.test_accuracy import build, nudged, to_mp

TOLERANCE, ROUNDING = 1e-10, 1e-13
LEVELS = np.array([1e-200, 1e-12, 0.02, 0.41])


def derivative(function, arguments, name, unit=None):
    """A central difference. Its step leaves 12 digits of the least precise exact laws."""
    at = arguments[name]
    if not mp.isfinite(at):
        return mpf(0)
    sizes = [abs(mp.log10(abs(v))) for v in arguments.values() if v and mp.isfinite(v)]
    with mp.workdps(int(exact.DIGITS + 2.2 * max(sizes, default=0))):
        step = min(abs(at) or 1, unit or mp.inf) * mpf(10) ** -14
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
    return x[np.isfinite(d.log_cdf(x)) & np.isfinite(d.log_sf(x)) & ((x == 0) | (abs(x) > 1e-300))]


def smallest_length(arguments):
    """A step must not carry the value or a parameter past another."""
    points = [v for k, v in arguments.items() if k in ("value", "low", "peak", "high", "loc")]
    gaps = [abs(a - b) for a in points for b in points if a != b]
    return min([*gaps, arguments.get("scale", mp.inf), mp.inf])


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(exact.DIGITS):
        yield


@over_points(lambda case: case.offers("grad_tail") and not case.row, extremes=True)
def test_tail_gradients(case, params):
    d, exact_params = build(case, params, np.float64)
    x, memory = inner_values(case, d), {}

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

                return derivative(log_tail, arguments, name, smallest_length(arguments))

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

            return derivative(entropy, params, name, smallest_length(params))

        assert_derivative(got, partial, exact_params, f"d/d{name}")


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "d",
    [
        *(nd.NoncentralChi2(*p) for p in [(0.6, 1.5), (3.0, 160.0), (2.0, 5e5), (4e5, 3e5)]),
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


@over_cases(lambda case: case.offers("grad_tail"), always=True)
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
        x = np.arange(d.icdf(1e-18), min(d.isf(1e-18), 1e6) + 1)
        weights = d.prob(x)
    else:
        t = np.arange(-3.5, 3.5, 1 / 64) + 1 / 128
        level = 0.5 / (1 + np.exp(np.pi * np.sinh(t)))
        weights = np.tile(np.pi * np.cosh(t) * level * (1 - 2 * level) / 64, 2)
        x = np.concatenate([d.icdf(level), d.isf(level)])
    inside = np.isfinite(d.log_prob(x))
    scores = [g for name, g in d.grad_log_prob(x[inside]).items() if name != "value"]
    return np.column_stack(scores), weights[inside]


@over_cases(lambda case: case.offers("fisher_information") and "cdf" not in case.lacks, always=True)
def test_information_is_the_covariance_of_the_score(case):
    for seed in range(3):
        d = case.family(**case.random_params(np.random.default_rng(seed)))
        scores, weights = scores_and_weights(case, d)
        want = scores.T @ (weights[:, None] * scores)
        assert_allclose(d.fisher_information(), want, rtol=1e-9, atol=1e-11 * abs(want).max())


@over_cases(lambda case: case.offers("fisher_information"))
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_information_is_per_batch_element(case, dtype):
    d = case.batched((2, 3), dtype)
    matrices = d.fisher_information()
    one = case.family(**{name: value[1, 2] for name, value in d.params.items()})
    assert (matrices.shape[:-2], matrices.dtype) == ((2, 3), dtype)
    assert_array_equal(matrices[1, 2], one.fisher_information())
