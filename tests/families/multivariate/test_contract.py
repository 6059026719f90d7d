"""What every multivariate family promises, whatever its mathematics."""

import copy
import doctest
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._core.arraymath import sum_to
from numbadist._core.events import pieces
from numbadist._core.events.distribution import Multivariate
from numbadist._registry import built_ins
from tests.families.multivariate.cases import CASES, SUMMARIES, over_cases, summary

BATCHES = (4, 1), (2,), ()

EXPORTED = list(built_ins(Multivariate))


def test_every_form_of_every_family_has_a_case():
    families = {getattr(nd, name) for name in EXPORTED}
    assert families == {case.family for case in CASES}
    tested = {case.make()._form for case in CASES}
    forms = {form for family in families for form in family._FORMS}
    assert forms - tested == {nd.OneHotCategoricalStraightThrough._FORMS[0]}


@pytest.mark.parametrize("name", EXPORTED)
def test_the_docstring_example(name):
    (test,) = doctest.DocTestFinder(recurse=False).find(getattr(nd, name), globs=vars(nd).copy())
    assert doctest.DocTestRunner().run(test) == (0, 1)


@over_cases()
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("batches", [((),), BATCHES, ((0,),)])
def test_shapes_and_dtypes(case, dtype, batches):
    d = case.make(*batches, dtype=dtype)
    batch = np.broadcast_shapes(*batches[: len(case.params)])
    real = dtype if any(p.dtype.kind == "f" for p in d.params.values()) else np.float64
    assert d.batch_shape == batch
    for shape in [(), (5,), (2, 0)]:
        x = d.sample(shape)
        assert x.shape == shape + batch + d.event_shape
        assert x.dtype == d.dtype == (np.int64 if case.discrete else real)
        assert np.all(d.support.check(x))
        for result in (d.log_prob(x), d.prob(x)):
            assert (result.shape, result.dtype) == (shape + batch, real)
            assert isinstance(result, np.ndarray) == bool(result.shape)
        total, grads = d.log_likelihood_and_grad(x)
        assert total == pytest.approx(d.log_prob(x).sum(), rel=1e-5)
        assert {k: (g.shape, g.dtype) for k, g in grads.items()} == {
            k: (p.shape, real) for k, p in d.params.items() if p.dtype.kind == "f"
        }
    for name in SUMMARIES:
        if name in case.lacks:
            with pytest.raises(NotImplementedError, match=f"has no {name}"):
                summary(d, name)
        else:
            result = summary(d, name)
            assert result.shape == batch + d.event_shape * (name != "entropy")
            assert result.dtype == real


@over_cases()
def test_a_batch_is_its_elements(case):
    d = case.make(*BATCHES)
    x, full = d.sample(rng=0), d.expand(d.batch_shape)
    for index in np.ndindex(d.batch_shape):
        one = case.family(**{k: p[index] if p.ndim else p for k, p in full.params.items()})
        assert one.log_prob(x[index]) == pytest.approx(d.log_prob(x)[index], rel=1e-12)
        for name in set(SUMMARIES) - set(case.lacks):
            assert_allclose(summary(one, name), summary(d, name)[index], rtol=1e-12)


@over_cases(lambda case: not case.lacks)
def test_draws_have_the_stated_moments_and_entropy(case):
    d, n = case.make(*BATCHES), 10_000
    x = d.sample(n, rng=0)
    assert_allclose(d.stddev**2, d.variance, rtol=1e-12)
    for values, mean in [
        (x, d.mean),
        ((x - d.mean) ** 2, d.variance),
        (-d.log_prob(x), d.entropy()),
    ]:
        assert np.all(abs(values.mean(0) - mean) <= 5 * values.std(0) / n**0.5 + 1e-12)
    bounded = np.all(d.params["concentration"] > 1, -1) if case.family is nd.Dirichlet else True
    assert np.all((d.log_prob(d.mode) >= d.log_prob(x).max(0) - 1e-12)[bounded])


@over_cases()
def test_draws_and_density_agree_that_the_score_has_mean_zero(case):
    d, n = case.make((2,)), 20_000
    for name, score in d.grad_log_prob(d.sample(n, rng=1)).items():
        if name != "value":
            assert np.all(abs(score.mean(0)) <= 5 * score.std(0) / n**0.5), name


@over_cases()
def test_gradients_match_differences(case):
    d = case.make((2,), ())
    assert nd.gradcheck(d, d.sample(2, rng=0))


@over_cases(lambda case: case.name.split("-")[1] in ("concentration", "covariance_matrix"))
@pytest.mark.parametrize("key", [-2, -1])
def test_gradcheck_finds_a_wrong_entry(case, key, monkeypatch):
    d = case.make()
    x = d.sample(rng=0)
    grads = d.grad_log_prob(x)
    name = list(grads)[key]
    grads[name] = np.array(grads[name])
    grads[name].flat[np.flatnonzero(grads[name])[-1]] *= 1.001
    monkeypatch.setattr(d, "grad_log_prob", lambda x: grads)
    with pytest.raises(AssertionError, match=name):
        nd.gradcheck(d, x)


@over_cases()
@pytest.mark.parametrize("numbers", [2**16, 20])
@pytest.mark.parametrize("batches", [((),), BATCHES])
def test_the_likelihood_is_the_weighted_sum(case, numbers, batches, monkeypatch):
    monkeypatch.setattr(pieces, "_CPU_NUMBERS", numbers)
    d = case.make(*batches)
    x = d.sample(6, rng=0).astype(float)
    weights = np.arange(12.0).reshape(2, 6, *[1] * len(d.batch_shape)) % 6
    kept = d.log_prob(x)
    x[0] = np.inf  # outside the support, but with a weight of 0
    assert np.all(d.log_prob(x)[0] == -np.inf)
    total, grads = d.log_likelihood_and_grad(x, weights)
    assert total == d.log_likelihood(x, weights) == pytest.approx((weights * kept).sum())
    assert d.log_likelihood(x) == -np.inf
    partials = d.grad_log_prob(x)
    assert not any(partial[0].any() for partial in partials.values())
    for name, gradient in grads.items():
        scale = weights.reshape(weights.shape + (1,) * len(case.params[name][1]))
        assert_allclose(gradient, sum_to(scale * partials[name], gradient.shape), atol=1e-10)


@over_cases()
def test_nan_in_gives_nan_out(case):
    d = case.make()
    x = d.sample(2, rng=0).astype(float)
    x[0].flat[0] = np.nan
    for result in (d.log_prob(x), d.prob(x), *d.grad_log_prob(x).values()):
        assert np.isnan(result[0]).all()
        assert np.isfinite(result[1]).all()
    assert np.isnan(d.log_likelihood(x))


@over_cases()
def test_nothing_depends_on_threads_and_no_draw_on_the_pieces(case, monkeypatch):
    d, results = case.make((2,), ()), []
    monkeypatch.setattr(pieces, "_CPU_NUMBERS", 2**12)
    for threads in (1, 3):
        nd.set_num_threads(threads)
        x = d.sample(9000, rng=0)
        total, grads = d.log_likelihood_and_grad(x)
        results.append([x, d.log_prob(x), total, *grads.values()])
    for pair in zip(*results, strict=True):
        assert_array_equal(*pair)
    monkeypatch.setattr(pieces, "_CPU_NUMBERS", 2**24)
    assert_array_equal(d.sample(9000, rng=0), x)


@pytest.mark.exhaustive
@over_cases()
@pytest.mark.engine("compiled")
def test_the_likelihood_makes_no_temporary_of_the_size_of_the_data(case, monkeypatch):
    monkeypatch.setattr(pieces, "_CPU_NUMBERS", 2**12)
    nd.set_num_threads(1)
    d = case.make()
    x = d.sample(1000, rng=0)
    x = np.resize(x, (600_000 // x[0].size, *d.event_shape)).astype(np.float32)
    d.log_likelihood_and_grad(x)  # compiles
    tracemalloc.start()
    d.log_likelihood_and_grad(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 3


@over_cases()
def test_out_and_layouts(case):
    d = case.make((2,))
    x = d.sample(5, rng=3)
    out = np.zeros(x.shape[::-1], x.dtype).T
    assert d.sample(out=out, rng=3) is out
    assert_array_equal(out, x)
    assert_array_equal(d.sample(5, rng=3, dtype=np.float32), x.astype(np.float32))
    expected, result = d.log_prob(x), np.zeros((3, 5, 2))
    assert d.log_prob(out, out=result) is result
    assert_array_equal(result[2], expected)
    assert_array_equal(d.log_prob(x.tolist()), expected)
    assert_allclose(d.prob(x), np.exp(expected), rtol=1e-14)
    x = x.astype(float)
    assert_array_equal(d.log_prob(x, out=x.reshape(-1)[-10:].reshape(5, 2)), expected)
    turned = {k: np.asfortranarray(p) if p.ndim else p for k, p in d.params.items()}
    assert_allclose(case.family(**turned, validate_args=False).log_prob(out), expected, rtol=1e-13)


@over_cases()
def test_a_refused_call_changes_nothing(case):
    d, rng = case.make((2,)), nd.default_rng(0)
    state, out = rng.state, np.zeros((3, 2, 9))
    with pytest.raises(ValueError, match="out has shape"):
        d.sample(out=out, rng=rng)
    with pytest.raises(TypeError, match="dtype must be"):
        d.sample(dtype=complex, rng=rng)
    with pytest.raises(ValueError, match="must end in"):
        d.log_prob(np.zeros(9))
    with pytest.raises(ValueError, match="does not broadcast"):
        d.log_prob(np.zeros((5, *d.event_shape)))
    lacking = ["log_cdf", "sf", "log_sf", "icdf", "isf", "grad_log_cdf", "grad_log_sf"]
    for method in lacking + ["cdf"] * (not hasattr(d, "conditional")):
        with pytest.raises(NotImplementedError, match=case.family.__name__):
            getattr(d, method)(1)
    with pytest.raises(NotImplementedError, match="multivariate: it has no fisher_information"):
        d.fisher_information()
    with pytest.raises((ValueError, NotImplementedError), match=r"out has shape|no pathwise"):
        d.rsample_vjp(out=out, rng=rng)
    assert rng.state == state
    assert not out.any()


@over_cases()
def test_invalid_parameters(case):
    good = case.make((2,))
    x = good.sample(rng=0)
    for name in case.params:
        arguments = case.arguments((2,))
        arguments[name][1, ...].flat[0] = np.nan if arguments[name].dtype.kind == "f" else -1
        with pytest.raises(
            ValueError, match=rf"{case.family.__name__}: {name} must be .* index \(?1"
        ):
            case.family(**arguments)
        d = case.family(**arguments, validate_args=False)
        arguments[name][...] = good.params[name]  # too late
        results = [d.log_prob(x), *d.grad_log_prob(x).values()]
        results += [summary(d, name) for name in set(SUMMARIES) - set(case.lacks)]
        if case.discrete:
            with pytest.raises(ValueError, match=name):
                d.sample()
        else:
            results.append(d.sample())
        for result in results:
            assert np.isfinite(result[0]).all()
            assert np.isnan(result[1]).all()
        assert d.log_prob(x)[0] == pytest.approx(good.log_prob(x)[0], rel=1e-13)


@over_cases()
def test_copies(case):
    arguments = case.arguments((2,), ())
    d = case.family(**arguments, rng=5)
    x = d.sample(3, rng=0)
    expected = d.log_prob(x)
    for name in case.params:
        arguments[name][...] = 0
    last = list(case.params)[-1]
    copies = pickle.loads(pickle.dumps(d)), copy.deepcopy(d), d.to("cpu")
    for other in (*copies, d.replace(**{last: d.params[last]})):
        assert type(other) is case.family
        assert repr(other) == repr(d)
        assert_array_equal(other.log_prob(x), expected)
    assert_array_equal(copies[0].sample(), d.sample())
    wide = d.expand((4, 2))
    assert (wide.batch_shape, wide.event_shape) == ((4, 2), d.event_shape)
    assert_allclose(wide.log_prob(x[0]), np.broadcast_to(expected[0], (4, 2)), rtol=1e-13)
    assert len(np.unique(wide.sample(20).swapaxes(0, 1).reshape(4, -1), axis=0)) == 4
    for name, gradient in wide.log_likelihood_and_grad(x[0])[1].items():
        assert_allclose(gradient[3], d.grad_log_prob(x[0])[name], atol=1e-12)
    assert_allclose(d.astype(np.float32).log_prob(x), expected, rtol=1e-4, atol=1e-5)
    assert repr(d).startswith(f"{case.family.__name__}({next(iter(d.params))}=")


@over_cases()
def test_rsample_is_offered_where_a_draw_has_a_gradient(case):
    d = case.make()
    through = case.family is nd.OneHotCategoricalStraightThrough
    lacking = case.discrete or case.family is nd.LKJCholesky
    assert d.has_rsample == (through or not lacking)
    if d.has_rsample:
        assert_array_equal(d.rsample(4, rng=0), d.sample(4, rng=0))
    else:
        with pytest.raises(NotImplementedError, match="no pathwise gradient"):
            d.rsample()


@pytest.mark.exhaustive
@over_cases(lambda case: case.name.split("-")[1] in ("concentration", "scale_tril", "probs"))
def test_wrappers_take_them(case):
    d, weights = case.make((2,)), np.array([0.25, 0.75])
    both, either = nd.Independent(d, 1), nd.MixtureSameFamily(nd.Categorical(weights), d)
    x, y = both.sample(3, rng=0), either.sample(3, rng=0)
    assert_allclose(both.log_prob(x), d.log_prob(x).sum(-1))
    assert_allclose(either.prob(y), d.prob(y[:, None]) @ weights)
    assert nd.gradcheck(either, y[0])
