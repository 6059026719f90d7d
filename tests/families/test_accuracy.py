"""Values and gradients against mpmath, at each switch of algorithm and at extreme parameters.

The error allowed is TOLERANCE × max(1, condition number), relative to the exact value.
"""

import numpy as np
import pytest
from mpmath import mp, mpf

import numbadist as nd
from tests import exact
from tests.cases import has_tails, over_points
from tests.exact.elementary import Gamma, gamma_tails
from tests.sweep.reference import nudged, remembering, sensitivity, to_mp
from tests.sweep.table import TOLERANCE

LEVELS = np.array([1e-300, 1e-100, 1e-30, 1e-10, 1e-4, 0.003, 0.1, 0.37, 0.5])
PRECISIONS = pytest.mark.parametrize("dtype", [np.float64, np.float32])


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(exact.DIGITS):
        yield


def build(case, params, dtype):
    """Ours and mpmath's, with the same rounded parameters. None if float32 cannot hold them."""
    try:
        with np.errstate(over="ignore"):
            rounded = {
                name: value
                if isinstance(value, int)
                else np.asarray(value).astype(
                    np.result_type(dtype, 1j) if isinstance(value, complex) else dtype
                )
                for name, value in params.items()
            }
        d = case.family(**rounded)
    except ValueError:
        assert dtype is np.float32
        return None, None
    return d, {name: to_mp(value) for name, value in rounded.items()}


def values_of(case, params, dtype):
    d = case.family(**params)
    if not has_tails(case):
        x = d.sample(8, rng=0)
        return x.astype(np.result_type(dtype, 1j)) if abs(x).max() < 1e30 else x
    x = np.concatenate([d.icdf(LEVELS), d.isf(LEVELS)])
    with np.errstate(over="ignore"):
        x = np.concatenate([x, 3 * x[[0, 9]], [1e-300, 1e-20, 1.0, 1e20, 1e300]]).astype(dtype)
    return np.unique(x[np.isfinite(x)])


def assert_close(got, function, arguments, dtype, what):
    want, info = function(**arguments), np.finfo(dtype)
    if mp.isnan(want):
        assert np.isnan(got), what
        return
    if abs(want) > float(info.max):
        assert got == np.inf * float(mp.sign(want)), f"{what}: got {got}, want {want}"
        return
    tolerance = TOLERANCE[dtype]
    error = abs(to_mp(got) - want) - float(info.tiny)
    if not error <= tolerance * abs(want):
        change = sensitivity(want, (function(**moved) for moved in nudged(arguments)))
        assert error <= tolerance * change, f"{what}: got {got!r}, want {mp.nstr(want, 17)}"


@over_points(extremes=True)
@PRECISIONS
def test_densities_and_tails(case, params, dtype):
    """Parameters beyond float32 stay Python numbers, which meet float32 values all the same."""
    d, exact_params = build(case, params, dtype)
    if d is None:
        d, exact_params = case.family(**params), build(case, params, np.float64)[1]
    x, laws = values_of(case, params, dtype), {}
    for method in {"log_prob", "prob", "cdf", "sf", "log_cdf", "log_sf"} - set(case.lacks):

        def function(x, method=method, **params):
            law = laws.setdefault(repr(params), remembering(case.exact)(**params))
            return getattr(law, method)(x)

        results = getattr(d, method)(x)
        for value, got in zip(x, results, strict=True):
            point = int(value) if case.discrete and value % 1 == 0 else to_mp(value)
            arguments = exact_params | {"x": point}
            assert_close(got, function, arguments, results.dtype.type, f"{method}({value!r})")


@over_points(has_tails, extremes=True)
@PRECISIONS
def test_quantiles(case, params, dtype):
    """The level lies between the exact tails just below and just above the quantile."""
    d, exact_params = build(case, params, dtype)
    if d is None:
        d, exact_params, dtype = *build(case, params, np.float64), np.float64
    law, info, tolerance = case.exact(**exact_params), np.finfo(dtype), TOLERANCE[dtype]
    levels = np.concatenate([LEVELS, [0.8, 1 - 1e-6]]).astype(dtype)
    levels = levels[levels > 0]
    anchors = [abs(exact_params.get(name, 0)) for name in ("loc", "low", "high")]
    anchors = [anchor for anchor in anchors if mp.isfinite(anchor)]
    for upper, method in enumerate((d.icdf, d.isf)):
        for level, x in zip(to_mp(levels), to_mp(method(levels)), strict=True):
            if mp.isinf(x):
                x = mpf(float(info.max)) * mp.sign(x)
                assert (law.tails(x)[upper] > level) == ((x > 0) == upper)
                continue
            slack = (
                tolerance * abs(x) + float(info.eps) * max(anchors) * (x != 0) + float(info.tiny)
            )
            around = [law.tails(x - max(slack, case.discrete))[upper], law.tails(x + slack)[upper]]
            assert min(around) * (1 - tolerance) <= level <= max(around) * (1 + tolerance), (
                upper,
                level,
                x,
            )


@over_points(extremes=True)
def test_summaries(case, params):
    d, exact_params = build(case, params, np.float64)
    for name in {"mean", "variance", "stddev", "entropy"} - set(case.lacks):
        got = d.entropy() if name == "entropy" else getattr(d, name)

        def function(name=name, **params):
            return getattr(case.exact(**params), name)()

        assert_close(got, function, exact_params, np.float64, name)


def differentiate(function, at, scale):
    step = scale * mpf(10) ** -25
    return (function(at + step) - function(at - step)) / (2 * step)


@over_points(lambda case: has_tails(case) and not case.row, extremes=True)
def test_log_prob_gradients(case, params):
    d, exact_params = build(case, params, np.float64)
    x = np.concatenate([d.icdf(LEVELS[2:-1]), d.isf(LEVELS[2:-1])])
    x = x[np.isfinite(d.log_prob(x)) & (case.discrete | ((x > d.icdf(0.0)) & (x < d.icdf(1.0))))]
    for name, gradient in d.grad_log_prob(x).items():

        def partial(name=name, **arguments):
            def log_prob(moved):
                others = arguments | {name: moved}
                value = others.pop("value")
                return case.exact(**others).log_prob(value)

            at = arguments[name]
            # Terms can be as large as the arguments' extremes, and the result as small.
            exponents = [abs(mp.log10(abs(v))) for v in arguments.values() if v and mp.isfinite(v)]
            with mp.workdps(min(140 + 2.2 * max(exponents, default=0), 800)):
                return differentiate(
                    log_prob,
                    at,
                    min(abs(at) or abs(arguments["value"]) or 1, arguments.get("scale", 1))
                    * mpf(10) ** -60,
                )

        for value, got in zip(x, gradient, strict=True):
            arguments = exact_params | {"value": int(value) if case.discrete else to_mp(value)}
            assert_close(got, partial, arguments, np.float64, f"d/d{name} at {value!r}")


@pytest.mark.parametrize("a", [1e-3, 0.05, 0.7, 1.0, 2.0, 3.3, 19.9, 20.1, 150.0, 1e5, 1e12])
def test_gamma_pathwise_gradient(a):
    """dx/da = -(∂P/∂a)/density, in the series, the fraction and the uniform expansion."""
    x, pullback = nd.Gamma(np.full(4000, a), 1.0).rsample_vjp(rng=1)
    got = pullback(1.0)["concentration"]
    order = [i for i in np.argsort(x) if x[i] > 1e-300]
    for i in order[:3] + order[:: len(order) // 8] + order[-6:]:
        point, upper = to_mp(x[i]), int(x[i] > a)
        step = mp.sqrt(a) * mpf(10) ** -8 if a > 400 else a * mpf(10) ** -20
        change = gamma_tails(a + step, point)[upper] - gamma_tails(a - step, point)[upper]
        want = abs(change) / (2 * step) / Gamma(mpf(a), mpf(1)).prob(point)
        assert got[i] == pytest.approx(float(want), rel=1e-12, abs=0)
