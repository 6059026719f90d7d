"""What every exported family promises."""

import copy
import doctest
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._registry import built_ins
from tests import wrapper_cases
from tests.cases import CASES, TAILS, has_tails, over_cases, over_points
from tests.catalogue import cases as catalogue
from tests.families.multivariate import cases as multivariate

SEEDS = st.integers(0, 2**32 - 1)
EXPORTED = list(built_ins(nd.Distribution).values())
# Whatever another suite has no case for is held to this contract, so no family can go untested.
TESTED_ELSEWHERE = {
    *(case.family for case in multivariate.CASES),
    *(type(make()) for make in wrapper_cases.CASES.values()),
    *catalogue.FAMILIES.values(),
}
FAMILIES = [family for family in EXPORTED if family not in TESTED_ELSEWHERE]


def shapes(case, count):
    return hnp.mutually_broadcastable_shapes(
        num_shapes=count, min_dims=int(not case.representative), max_dims=3, min_side=0, max_side=4
    )


def mixes(case, *shapes):
    """A shape for each parameter, or None for a Python number."""
    one = st.sampled_from([None] * case.representative + list(shapes))
    return st.tuples(*[one] * len(case.ranges))


def value_methods(case):
    return [name for name in ("log_prob", "prob", *TAILS) if name not in case.lacks]


def sum_to(array, shape):
    array = array.sum(axis=tuple(range(array.ndim - len(shape))))
    return array.sum(axis=tuple(i for i, n in enumerate(shape) if n == 1), keepdims=True)


def test_the_families_are_those_with_cases():
    assert set(FAMILIES) == {case.family for case in CASES}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_form_of_every_family_has_a_case(family):
    covered = {tuple(case.ranges) for case in CASES if case.family is family}
    assert covered == {form.names for form in family._FORMS}


@pytest.mark.parametrize("family", FAMILIES)
def test_docstring_example(family):
    (example,) = doctest.DocTestFinder(recurse=False).find(family)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0


@over_points(lambda case: case.oracle, always=True)
def test_agrees_with_scipy_in_the_bulk(case, params):
    d, law = case.family(**params), case.oracle(**params)
    levels = np.linspace(0.013, 0.987, 15) + 1e-4
    x = law.ppf(levels)
    density = "pmf" if case.discrete else "pdf"
    names = {
        "log_prob": f"log{density}",
        "prob": density,
        "cdf": "cdf",
        "sf": "sf",
        "log_cdf": "logcdf",
    }
    for ours, theirs in names.items():
        assert_allclose(
            getattr(d, ours)(x), getattr(law, theirs)(x), rtol=1e-10, atol=1e-15, err_msg=ours
        )
    assert_allclose(d.icdf(levels), x, rtol=1e-10)
    assert_allclose(d.isf(levels), law.isf(levels), rtol=1e-10)
    mean, variance = law.mean(), law.var()
    if case.family is nd.StudentT and d.df <= 1:
        mean = variance = np.nan  # as in torch
    elif np.isnan(variance):
        variance = np.inf  # likewise
    if np.isnan(mean) and d.support.lower_bound == 0:
        mean = np.inf
    assert_allclose([d.mean, d.variance, d.stddev], [mean, variance, variance**0.5], rtol=1e-12)


@over_points(lambda case: "mode" not in case.lacks)
def test_nothing_is_likelier_than_the_mode(case, params):
    d = case.family(**params)
    if case.family is nd.Bernoulli and d.probs == 0.5:
        assert np.isnan(d.mode)
    else:
        assert d.log_prob(d.sample(2000)).max() <= d.log_prob(d.mode) + 1e-12


@over_cases()
@given(data=st.data(), seed=SEEDS, lead=hnp.array_shapes(min_dims=0, max_dims=2, min_side=0))
def test_shapes_and_support_of_draws(case, data, seed, lead):
    layout = data.draw(shapes(case, len(case.ranges)))
    params = case.random_params(np.random.default_rng(seed), layout.input_shapes)
    d = case.family(**params)
    x = d.sample(lead, rng=seed)
    assert (d.batch_shape, d.event_shape) == (layout.result_shape, ())
    assert np.shape(x) == lead + d.batch_shape
    assert x.dtype == d.dtype
    assert np.all(d.support.check(x))
    assert np.all(np.isfinite(d.log_prob(x)))
    assert all(np.shape(v) == d.batch_shape for v in case.summaries(d).values())
    assert list(d.params) == list(params)
    for name, value in params.items():
        assert_array_equal(d.params[name], value)


@over_cases()
@given(data=st.data(), seed=SEEDS)
def test_broadcasting_matches_one_element_at_a_time(case, data, seed):
    rng, layout = np.random.default_rng(seed), data.draw(shapes(case, len(case.ranges) + 1))
    params = case.random_params(rng, layout.input_shapes)
    x, full = case.typical().sample(layout.input_shapes[-1], rng=seed), layout.result_shape
    method = data.draw(st.sampled_from([m for m in ("log_prob", "cdf") if m not in case.lacks]))
    got = getattr(case.family(**params), method)(x)
    assert np.shape(got) == full
    rows = {name: np.shape(p)[-1:] if case.row else () for name, p in params.items()}
    for index in np.ndindex(full):
        one = {name: np.broadcast_to(p, full + rows[name])[index] for name, p in params.items()}
        assert got[index] == getattr(case.family(**one), method)(np.broadcast_to(x, full)[index])


@over_cases()
def test_dtypes_follow_numpy(case):
    single, double = np.dtype(np.float32), np.dtype(np.float64)
    x = case.typical().sample(3)
    narrow = x.astype(np.complex64 if x.dtype.kind == "c" else single)
    wide = x.astype(np.result_type(x, double))
    strong = case.batched((3,), single)
    integers = all(isinstance(low, int) for low, _ in case.ranges.values())
    if not case.row:
        assert case.typical().log_prob(narrow).dtype == single
    assert type(case.typical().log_prob(x[0].item())) is np.float64
    assert strong.log_prob(narrow).dtype == single
    assert strong.log_prob(wide).dtype == double
    assert strong.log_prob(x[0].item()).dtype == (double if integers else single)
    assert strong.variance.dtype == (double if integers else single)
    assert strong.log_likelihood(narrow).dtype == single
    assert all(g.real.dtype == single for g in strong.grad_log_prob(narrow).values())
    assert strong.sample().dtype == (np.int64 if case.whole else narrow.dtype)
    assert case.typical().sample(2, dtype=narrow.dtype).dtype == narrow.dtype
    assert case.typical(dtype=narrow.dtype).sample(2).dtype == narrow.dtype
    with pytest.raises(TypeError, match="dtype must be"):
        case.typical(dtype=np.float16)


@over_cases(lambda case: has_tails(case) and not case.circular)
@given(seed=SEEDS)
def test_quantiles_invert_tails(case, seed):
    d = case.family(**case.random_params(np.random.default_rng(seed)))
    x = d.sample(50, rng=seed)
    assert_allclose(d.cdf(x) + d.sf(x), 1, rtol=1e-14)
    assert_allclose(d.icdf(d.cdf(x)), x, rtol=1e-9, atol=1e-10)
    assert_allclose(d.isf(d.sf(x)), x, rtol=1e-9, atol=1e-10)


@over_cases(lambda case: has_tails(case) and not case.circular)
def test_edges_of_the_support(case):
    d = case.typical()
    low, high = d.support.lower_bound, getattr(d.support, "upper_bound", np.inf)
    outside = np.array([-np.inf, low - 0.5, high + 0.5, np.inf])
    assert_array_equal(d.log_prob(outside), -np.inf)
    assert_array_equal(d.prob(outside), 0)
    assert_array_equal(d.cdf(outside), [0, 0, 1, 1])
    assert_array_equal(d.sf(outside), [1, 1, 0, 0])
    assert_array_equal(d.log_cdf(outside), [-np.inf, -np.inf, 0, 0])
    assert_array_equal(d.log_sf(outside), [0, 0, -np.inf, -np.inf])
    levels = [0, 1, -0.1, 1.1, np.inf]
    assert_array_equal(d.icdf(levels), [low, high, np.nan, np.nan, np.nan])
    assert_array_equal(d.isf(levels), [high, low, np.nan, np.nan, np.nan])
    for gradient in d.grad_log_prob(outside).values():
        assert_array_equal(gradient, 0)
    for method in d.log_prob, d.prob:
        assert_array_equal(method(-0.0), method(0.0))
    if case.discrete:
        assert d.log_prob(low + 0.5) == -np.inf
        assert d.cdf(low + 0.5) == d.cdf(low)


@over_cases()
def test_nan_in_gives_nan_out(case):
    d = case.typical()
    for method in value_methods(case):
        assert np.isnan(getattr(d, method)(np.nan)), method
    total, grads = d.log_likelihood_and_grad([d.sample(), np.nan])
    assert np.isnan(total)
    for gradient in [*d.grad_log_prob(np.nan).values(), *grads.values()]:
        assert np.isnan(gradient).all()


@over_cases(always=True)
def test_arg_constraints_hold_for_valid_parameters(case):
    for params in case.points:
        for name, value in case.family(**params).params.items():
            constraint = case.family.arg_constraints[name]
            if constraint is nd.constraints.simplex:
                value = value / value.sum()
            assert nd.constraints.is_dependent(constraint) or constraint.check(value), name
            if isinstance(constraint, nd.constraints.interval) and constraint.lower_bound == 0:
                with pytest.raises(ValueError, match=name):
                    case.family(**params | {name: -1})


@over_cases(always=True)
def test_what_a_family_lacks_says_so(case):
    d = case.typical()
    for name in case.lacks:
        with pytest.raises(NotImplementedError, match=f"{case.family.__name__} has no {name}"):
            getattr(d, name)(0.5)
    assert d.has_rsample == (not case.discrete)
    for method in () if d.has_rsample else (d.rsample, d.rsample_vjp):
        with pytest.raises(NotImplementedError, match="no pathwise gradient"):
            method()


@over_cases()
def test_invalid_parameters(case):
    valid, rng = case.typical().params, nd.default_rng(0)
    has_mean = case.family is not nd.Cauchy
    for params in case.invalid:
        with pytest.raises(ValueError, match=f"^{case.family.__name__}: .*must .*got"):
            case.family(**params)
        mixed = {
            name: np.stack([np.resize(valid[name], np.shape(value)), value])
            for name, value in params.items()
        }
        with pytest.raises(ValueError, match=r"at index \(?1"):
            case.family(**mixed)
        d = case.family(**mixed, validate_args=False)
        results = [
            *(v for name, v in case.summaries(d).items() if name != "mean" or has_mean),
            *(getattr(d, name)(1.0) for name in value_methods(case)),
        ]
        if case.whole:
            before = rng.state
            with pytest.raises(ValueError, match="must"):
                d.sample(rng=rng)
            assert rng.state == before
        else:
            results.append(d.sample())
        for result in results:
            assert_array_equal(np.isnan(result), [False, True])


@over_cases(always=True)
@pytest.mark.parametrize("wrong", ["one", [None, 1], {}, np.ma.array([1.0, 2.0], mask=[0, 1])])
def test_wrong_types(case, wrong):
    d = case.typical()
    with pytest.raises(TypeError, match=case.family.__name__):
        d.replace(**{list(case.ranges)[-1]: wrong})
    with pytest.raises(TypeError, match="log_prob"):
        d.log_prob(wrong)


@over_cases()
@given(data=st.data(), seed=SEEDS)
def test_gradients_match_finite_differences(case, data, seed):
    mix = data.draw(mixes(case, (2, 3), (3,)))
    d = case.family(**case.random_params(np.random.default_rng(seed), mix))
    assert nd.gradcheck(d, d.sample(2, rng=seed))


@over_cases()
@given(data=st.data(), seed=SEEDS, weighted=st.booleans())
def test_likelihood_is_the_sum_of_its_terms(case, data, seed, weighted):
    rng, layout = np.random.default_rng(seed), data.draw(shapes(case, len(case.ranges) + 1))
    d = case.family(**case.random_params(rng, layout.input_shapes))
    x = d.expand(layout.result_shape).sample(rng=seed)
    weights = rng.normal(size=layout.input_shapes[-1]) if weighted else None
    w = np.asarray(1.0 if weights is None else weights)
    total, grads = d.log_likelihood_and_grad(x, weights)
    assert_allclose([total, d.log_likelihood(x, weights)], np.sum(w * d.log_prob(x)), atol=1e-12)
    partials = d.grad_log_prob(x)
    assert list(partials) == list(grads) + ["value"] * (not case.discrete)
    for name, gradient in grads.items():
        terms = (w[..., None] if case.row else w) * partials[name]
        assert np.shape(gradient) == np.shape(d.params[name])
        assert_allclose(gradient, sum_to(np.asarray(terms), np.shape(gradient)), atol=1e-11)


@over_cases(has_tails)
def test_a_weight_of_zero_drops_an_impossible_value(case):
    d = case.typical()
    x = d.sample()
    assert d.log_likelihood([x, -np.inf], [2, 0]) == 2 * d.log_prob(x)
    assert d.log_likelihood([x, -np.inf]) == -np.inf


@over_cases(lambda case: case.has_pullback and has_tails(case))
@given(data=st.data(), seed=SEEDS)
def test_pullback_is_the_derivative_at_a_fixed_quantile(case, data, seed):
    rng = np.random.default_rng(seed)
    params = case.random_params(rng, data.draw(mixes(case, (3,))))
    d = case.family(**params)
    z, pullback = d.rsample_vjp(4, rng=seed)
    assert_array_equal(z, d.sample(4, rng=seed))
    assert_array_equal(z, d.rsample(4, rng=seed))
    if case.circular:  # into the turn that the tails span
        z = d.mean + (z - d.mean + np.pi) % (2 * np.pi) - np.pi
    upstream, levels, step = rng.normal(size=z.shape), d.cdf(z), 1e-6
    for name, gradient in pullback(upstream).items():
        ahead, behind = (d.replace(**{name: params[name] + h}).icdf(levels) for h in (step, -step))
        gradient = gradient.sum(-1) if case.row else gradient  # the whole row has moved
        want = sum_to(upstream * (ahead - behind) / (2 * step), np.shape(gradient))
        assert_allclose(gradient, want, rtol=1e-6, atol=1e-6)


@over_cases()
@pytest.mark.parametrize("n", [700])
def test_out_is_filled_and_returned(case, n):
    d = case.batched((3,))
    x = d.sample(n, rng=5)
    for out in (np.empty_like(x), np.empty_like(x, order="F"), np.empty((2 * n, 3), x.dtype)[::-2]):
        assert d.sample(rng=5, out=out) is out
        assert_array_equal(out, x)
    scores = np.empty((3, n)).T
    assert d.log_prob(x, out=scores) is scores
    assert_array_equal(scores, d.log_prob(x))


@over_cases()
def test_a_failed_call_changes_nothing(case):
    rng = nd.default_rng(0)
    d, before = case.batched((3,), rng=rng), rng.state
    frozen = np.zeros((2, 3), d.dtype)
    frozen.flags.writeable = False
    for out in (np.zeros((2, 4), d.dtype), frozen, np.zeros((2, 3), np.float16), [0.0] * 3):
        with pytest.raises((ValueError, TypeError), match="out"):
            d.sample(2, out=out)
        assert not np.any(out)
    for shape in (-1, 1.0, [1.0], "2", 2**62, (2**40, 2**40)):
        with pytest.raises((ValueError, TypeError, MemoryError)):
            d.sample(shape)
    assert rng.state == before


@over_cases()
def test_is_immutable(case):
    params = case.random_params(np.random.default_rng(0), [(3,)] * 9)
    d = case.family(**params)
    before = d.sample(rng=0)
    for name, value in params.items():
        value[...] = 0
        with pytest.raises(ValueError, match="read-only"):
            d.params[name][...] = 0
        with pytest.raises(AttributeError):
            setattr(d, name, value)
    assert_array_equal(d.sample(rng=0), before)


@over_cases()
def test_copies(case):
    for d in (case.typical(rng=1), case.batched((2, 3), np.float32, rng=1)):
        copies = [pickle.loads(pickle.dumps(d)), copy.deepcopy(d)]
        x = d.sample(4)
        for other in copies:
            assert_array_equal(other.sample(4), x, strict=True)
        for other in (*copies, copy.copy(d), d.to("cpu"), d.replace(), d.replace(**d.params)):
            assert (type(other), repr(other), other.device) == (type(d), repr(d), "cpu")
            assert_array_equal(other.log_prob(x), d.log_prob(x), strict=True)
        assert repr(d).startswith(f"{case.family.__name__}({next(iter(case.ranges))}=")
        wider = d.expand((5, 2, 3))
        assert wider.sample(2).shape == (2, 5, 2, 3)
        assert_array_equal(wider.log_prob(x[0]), np.broadcast_to(d.log_prob(x[0]), (5, 2, 3)))
        with pytest.raises(ValueError, match="batch_shape"):
            wider.expand((2, 3))
        assert d.astype(np.float32).variance.dtype == np.float32
        assert d.astype(np.float64).variance.dtype == np.float64
        with pytest.raises(TypeError, match="takes"):
            d.replace(nonsense=1.0)


@over_cases(always=True)
@pytest.mark.parametrize("seed", [0, 1])
def test_successive_draws_differ(case, seed):
    d = case.typical(rng=seed)
    assert len({d.sample(200).tobytes() for _ in range(3)}) == 3
