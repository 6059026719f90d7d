"""The CPU engine: layouts, threads and memory."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._engine.cpu import threads
from tests.cases import over_cases
from tests.families.test_contract import sum_to

pytestmark = pytest.mark.engine("both")
LENGTHS = st.sampled_from([1, 2, 3, 7, 31, 170, 511, 512, 513, 1100, 4099])
SHAPES = st.lists(LENGTHS, min_size=1, max_size=4).filter(lambda shape: np.prod(shape) < 400_000)


@st.composite
def views(draw, shape, fill, broadcast=True, dtypes=(np.float64,)):
    """An array that broadcasts to `shape`, with its axes in any order, direction and spacing."""
    if broadcast:
        shape = [n if draw(st.booleans()) else 1 for n in shape[draw(st.integers(0, len(shape))) :]]
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2])) for _ in shape]
    base = np.asarray(
        fill([shape[axis] * abs(steps[axis]) for axis in order]), draw(st.sampled_from(dtypes))
    )
    return base.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]


@settings(max_examples=150)
@given(data=st.data(), shape=SHAPES)
def test_any_layout_gives_the_same_values(data, shape):
    rng = np.random.default_rng(0)
    operand = views(shape, lambda size: rng.uniform(1, 9, size), dtypes=(np.float64, np.int32))
    loc, scale, x = (data.draw(operand) for _ in range(3))
    out = data.draw(views(shape, np.zeros, broadcast=False))
    nd.Normal(loc, scale, validate_args=False).log_prob(x, out=out)
    expected = -0.5 * ((x - loc) / scale) ** 2 - np.log(scale * np.sqrt(2 * np.pi))
    assert_allclose(out, np.broadcast_to(expected, shape), rtol=1e-14)


@settings(max_examples=100)
@given(data=st.data(), shape=SHAPES)
def test_any_layout_gives_the_same_sums(data, shape):
    rng = np.random.default_rng(0)
    loc, scale, weights = (
        data.draw(views(shape, lambda size: rng.uniform(1, 9, size))) for _ in range(3)
    )
    x = data.draw(views(shape, lambda size: rng.uniform(10, 20, size), broadcast=False))
    total, grads = nd.Laplace(loc, scale, validate_args=False).log_likelihood_and_grad(x, weights)
    assert_allclose(total, np.sum(weights * ((loc - x) / scale - np.log(2 * scale))), rtol=1e-12)
    assert_allclose(grads["loc"], sum_to(weights / scale + 0 * x, loc.shape), rtol=1e-11)


def test_a_single_precision_sum_does_not_drift():
    x = np.full(3_000_001, 0.1, np.float32)
    assert nd.Normal().log_likelihood(x) == np.float32(x.size * float(nd.Normal().log_prob(x[0])))


@over_cases(compiles=True)
def test_results_do_not_depend_on_threads(case, monkeypatch):
    monkeypatch.setattr(threads, "_WORTH_A_THREAD_SECONDS", 1e-9)
    monkeypatch.setattr(threads, "_STEP_SECONDS", 1e-9)

    def results(count):
        nd.set_num_threads(count)
        for d, n in ((case.typical(), 200_001), (case.batched((3,)), 70_001)):
            x = d.sample(n, rng=0)
            total, grads = d.log_likelihood_and_grad(x)
            yield [value.tobytes() for value in (x, d.log_prob(x), total, *grads.values())]

    assert list(results(1)) == list(results(2)) == list(results(7))


def test_prepared_constants_give_the_bits_of_inline_ones():
    a = np.array([0.4, 3.0, 70.0])
    x = nd.Gamma(a, 2.0).sample(100, rng=0)
    tiled = nd.Gamma(np.tile(a, (100, 1)), 2.0)
    assert_array_equal(tiled.sample(rng=0), x)
    assert_array_equal(tiled.log_prob(x), nd.Gamma(a, 2.0).log_prob(x))


def test_threads_that_share_a_generator_never_share_a_draw():
    rng = nd.default_rng(0)
    with ThreadPoolExecutor(8) as pool:
        draws = list(pool.map(lambda n: rng.random(n)[0], [1, 600, 50_000] * 400))
    assert len(set(draws)) == rng.state["calls"] == 1200


def test_the_number_of_threads_is_checked():
    nd.set_num_threads(3)
    for wrong, error in ((0, ValueError), (1.5, TypeError)):
        with pytest.raises(error):
            nd.set_num_threads(wrong)
    assert nd.get_num_threads() == 3


def test_memory_is_the_output_and_little_more():
    column, row = np.linspace(1, 2, 2000)[:, None], np.linspace(1, 2, 1000)
    d, counts = nd.Gamma(column, row), np.ones(2_000_000, np.int32)
    x = d.sample()
    calls = [
        (d.sample, x.nbytes),
        (lambda: d.sample(out=x), 0),
        (lambda: d.log_prob(x[::-1]), x.nbytes),
        (lambda: nd.Gamma(2.0, 1.0).log_likelihood_and_grad(x, row), 0),
        (lambda: nd.Poisson(2.0).log_likelihood(counts), 0),
        (lambda: nd.Categorical([1, 2]).log_likelihood_and_grad(counts), 0),
        (lambda: nd.Normal().expand(x.shape).log_prob(1.0), x.nbytes),
    ]
    for call, output in calls:
        call()  # compiles
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert output <= peak < output + x.nbytes / 20
