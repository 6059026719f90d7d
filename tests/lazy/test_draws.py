"""A lazy draw is the draw in memory, bit for bit."""

import dask.array as da
import numpy as np
import pytest

import numbadist as nd
from numbadist import transforms as T
from numbadist._wrappers import row_range
from tests import cases, wrapper_cases
from tests.families.multivariate import cases as vector_cases
from tests.lazy.checks import assert_same_draws, deferred, nothing_computed
from tests.wrapper_cases import mixture, transformed

pytestmark = pytest.mark.usefixtures("small_slabs")
LONG = 20_011  # a batch that is cut, and not where the blocks are


@pytest.mark.parametrize(
    "chunks", [(7, 1001, 2), (1, -1, -1), (-1, -1, 1), ((3, 0, 4), (1, 4096, 914), 3), "20 KiB", -1]
)
def test_any_chunks(chunks):
    assert_same_draws(nd.Gamma([0.5, 1.0, 7.0], 2.0), (7, 5011), chunks)


@pytest.mark.parametrize("shape", [(), (1,), (0,), (3, 0), (5,)])
def test_few_draws(shape):
    for d in nd.Normal(), nd.Normal([0.0, 1.0]), nd.ZeroInflated(nd.Normal(), 0.5):
        assert_same_draws(d, shape, 2)


@cases.over_cases()
def test_univariate(case):
    assert_same_draws(case.typical(), 9001, 1234)
    assert_same_draws(d := case.batched((3,)), 4001, (1234, 2))
    assert_same_draws(d, 4001, None, deferred(d))
    assert_same_draws(d := case.batched((LONG,)), 2, (1, 9001))
    assert_same_draws(d, (), None, deferred(d, 8500))


@pytest.mark.exhaustive
@cases.over_cases(lambda case: not case.row)
def test_a_batch_whose_chunks_alone_would_choose_other_algorithms(case):
    for first, second in zip(case.points, case.points[1:], strict=False):
        halves = {k: np.repeat([first[k], second[k]], [9001, 9002]) for k in first}
        d = case.family(**halves)
        assert_same_draws(d, 2, (1, 9001), deferred(d, 9001))


def test_the_algorithm_is_that_of_the_whole_draw():
    # Alone, these chunks would take no table, inversion, and no table.
    assert_same_draws(nd.Poisson(30.0), 9001, 1001)
    d = nd.Poisson(np.repeat([1.0, 500.0], LONG))
    assert_same_draws(d, (), LONG, deferred(d, LONG))
    d = nd.Categorical(logits=np.random.default_rng(0).normal(size=(LONG, 3)))
    assert_same_draws(d, 8, (1, 9001), deferred(d, 9001))


def test_parameters_that_broadcast():
    loc, scale = np.arange(150.0)[:, None], np.linspace(1, 2, 151)
    d = nd.Normal(loc, scale)
    assert_same_draws(d, 2, (1, 70, 100), nd.Normal(da.from_array(loc, 40), scale))
    assert_same_draws(nd.Normal(0.0, scale).expand((150, 151)), (), (70, 100))


def test_dtypes():
    assert_same_draws(nd.Normal(), 9001, 1234, dtype=np.float32)
    assert_same_draws(nd.Poisson(3.0), 9001, 1234, dtype=np.int8)
    # One parameter that float32 cannot hold moves the whole batch to double precision.
    d = nd.Normal(0.0, np.r_[np.ones(LONG), 1e-60])
    assert_same_draws(d, (), 9001, deferred(d, 9001), dtype=np.float32)


def _vector_cases():
    usual = "Dirichlet-concentration", "MultivariateNormal-scale_tril"
    for case in vector_cases.CASES:
        marks = [] if case.name in usual else [pytest.mark.exhaustive]
        yield pytest.param(case, id=case.name, marks=marks)


@pytest.mark.parametrize("case", list(_vector_cases()))
def test_multivariate(case):
    assert_same_draws(d := case.make(), 45_001, (9001, *[2] * len(d.event_shape)))
    assert_same_draws(d := case.make((2,)), (3, 8001), 5000, deferred(d))
    assert_same_draws(case.make((9001,)), (), 5000)


@pytest.mark.exhaustive
def test_a_multivariate_batch_that_only_repeats():
    assert_same_draws(nd.Multinomial(500, [1, 2, 3]).expand((64,)), 700, 130)
    factor = np.tril(np.random.default_rng(0).uniform(0.5, 1, (40, 40)))
    assert_same_draws(
        nd.MultivariateNormal(np.zeros(40), scale_tril=factor).expand((2,)), 9001, 4500
    )


def _wrapper_cases():
    usual = "truncated", "inflated counts", "mixture", "mixture of counts", "lognormal"
    for name, make in wrapper_cases.CASES.items():
        yield pytest.param(make, id=name, marks=[] if name in usual else [pytest.mark.exhaustive])


@pytest.mark.parametrize("make", list(_wrapper_cases()))
def test_wrappers(make):
    assert_same_draws(d := make(), (2, 2501), 1111)
    assert_same_draws(d, 5001, 1111, deferred(d))


def test_a_wrapper_that_draws_in_pieces_in_memory(monkeypatch):
    monkeypatch.setattr("numbadist._wrappers.base._DRAWN_PIECE", 1)
    vectors = nd.Independent(nd.Dirichlet([[1.0, 2.0, 3.0]] * 2), 1)
    counts = nd.ZeroInflated(nd.Poisson(600.0), 0.3)  # a piece is too short for a table
    ranked = mixture(nd.ZeroInflated(nd.Normal(np.arange(5.0)), 0.3), [9, 1, 1, 1, 1])
    for d in vectors, counts, ranked, nd.Censored(ranked, 0.5):
        assert_same_draws(d, 21_001, 3001)


def test_a_mixture_of_many_components(monkeypatch):
    monkeypatch.setattr(row_range, "_POOL", 5000)
    weights = np.random.default_rng(0).uniform(size=(2, 6)) ** 3
    assert_same_draws(mixture(nd.Normal(np.arange(6.0)), weights), (3, 3001), 1000)
    inner = mixture(nd.Normal(np.arange(12.0).reshape(2, 6)), weights)
    assert_same_draws(mixture(inner, [1, 2]), 9001, 1000)
    pooled = mixture(nd.Normal(np.arange(6.0)) + 0, weights)
    assert_same_draws(pooled, (3, 3001), 1000)
    monkeypatch.setattr("numbadist._wrappers.mixture._LARGEST_POOL", 0)
    assert_same_draws(pooled, 9001, 1000)


def test_transforms_along_an_axis():
    parts = [T.ExpTransform(), T.AffineTransform(1.0, 2.0)]
    assert_same_draws(transformed(nd.Normal([0.0, 1.0]), T.StackTransform(parts, -1)), 9001, 1000)
    with pytest.raises(ValueError, match="dim of StackTransform must be negative"):
        transformed(nd.Normal([0.0, 1.0]), T.StackTransform(parts, 0)).sample(2, chunks=1)


def test_every_kind_of_generator_advances_as_it_would():
    d = nd.ZeroInflated(nd.Normal(), 0.5)
    first, second = np.random.default_rng(1), np.random.default_rng(1)
    assert (d.sample(9001, rng=first) == d.sample(9001, rng=second, chunks=1000)).all()
    assert first.random() == second.random()
    eager, lazy = nd.Normal(rng=3), nd.Normal(rng=3)
    assert (eager.sample_n(9) == lazy.sample_n(9, chunks=4).compute()).all()
    assert (eager.rsample(9) == lazy.rsample(9, chunks=4).compute()).all()
    drawn = nd.Normal().sample(9, chunks=4)
    assert (drawn.compute() == drawn.compute()).all()


def test_thin_columns_cost_little_more_than_the_draw(monkeypatch):
    monkeypatch.undo()
    sizes, draw = [], row_range.flat_draws

    def counted(d, whole, call, first, size, dtype):
        sizes.append(first % 4096 + size)
        return draw(d, whole, call, first, size, dtype)

    monkeypatch.setattr(row_range, "flat_draws", counted)
    assert_same_draws(nd.Normal(), (100_001, 30), (-1, 1))
    assert len(sizes) > 1
    assert sum(sizes) < 1.01 * 3_000_030


def test_a_chunk_of_a_huge_draw_is_computed_alone(monkeypatch):
    monkeypatch.undo()
    drawn = nd.Normal().sample(10**9, rng=0, chunks=10**6)
    assert (drawn[:5000].compute() == nd.Normal().sample(5000, rng=0)).all()
    assert drawn[-5000:].std().compute() == pytest.approx(1, abs=0.05)


def test_an_overflow_is_reported_when_it_is_computed():
    drawn = nd.Zipf(1.01).sample(100, rng=0, chunks=50)
    with pytest.warns(RuntimeWarning, match="passed int64"):
        drawn.compute()


def _of_five(d):
    return mixture(d, np.ones(5))


class _Folded(nd.Normal):
    def sample(self, *arguments, **options):
        return abs(super().sample(*arguments, **options))


@pytest.mark.parametrize(
    ("make", "options", "error", "text"),
    [
        (nd.Normal, {"chunks": (2, 2)}, ValueError, "do not cut the shape"),
        (nd.Normal, {"chunks": ((2, 2),)}, ValueError, "do not cut the shape"),
        (nd.Normal, {"chunks": 0}, ValueError, "do not cut the shape"),
        (nd.Normal, {"chunks": -2}, ValueError, "do not cut the shape"),
        (nd.Normal, {"out": np.empty(9)}, TypeError, "cannot be written to out"),
        (nd.Normal, {"device": "cuda"}, ValueError, "computed on the CPU"),
        (nd.Normal, {"dtype": int}, TypeError, "dtype must be"),
        (lambda: nd.Poisson(300.0), {"dtype": np.int8}, ValueError, "too small"),
        (lambda: _of_five(_of_five(nd.Normal(np.eye(5)) + 0)), {}, NotImplementedError, "within"),
        (lambda: nd.Censored(_Folded(), 1.0), {}, NotImplementedError, "a sample of its own"),
        pytest.param(
            lambda: nd.Truncated(nd.Zipf(1.5), 2),
            {},
            NotImplementedError,
            "give it a high bound",
            marks=pytest.mark.exhaustive,
        ),
    ],
)
def test_a_refused_draw_leaves_the_generator_alone(make, options, error, text):
    rng = nd.default_rng(0)
    with nothing_computed(), pytest.raises(error, match=text):
        make().sample(9, rng=rng, **{"chunks": 4} | options)
    assert rng.state == nd.default_rng(0).state
