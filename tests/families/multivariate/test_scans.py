"""Kernels that take several events to a vector give the bits of scalar code, and the right law."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from numbadist._core.events.kernel import Row, Scan, Singles
from numbadist._families.multivariate import hypergeometric
from numbadist._math.primitives import where
from tests.compiler.test_vectors import assert_lockstep_changes_nothing, in_vectors

exhaustive = pytest.mark.exhaustive
LENGTHS = 1, 2, 3, 5, 8, 63, 64, 65, 128, 129, 301


@Scan
def both_ways(x: Row, y: Singles, out: Row) -> float:
    total = 0.0
    for i in range(x.size):
        total = 2.0 * where(abs(total) > 1e6, 0.0, total) + x[i] * y[y.size - 1 - i]
        out[i] = x[x.size - 1 - i] + y[i]
    return total


@Scan
def until_negative(x: Row, out: Row) -> float:
    total = 0.0
    for i in range(x.size):
        if x[i] < 0.0:
            break
        total += x[i]
        out[i] += total
    return total


@pytest.mark.parametrize("shapes", [((37,), (37,)), ((21, 1), (3,))], ids=["own", "shared"])
def test_each_lane_reads_and_writes_its_own_row(shapes, monkeypatch):
    rng = np.random.default_rng(0)
    for length in LENGTHS:
        x, y = (rng.integers(-9, 9, (*shape, length + 1))[..., 1:] for shape in shapes)
        x, y, want = x.astype(float), y.astype(np.float32), 0.0
        for i in range(length):
            want = 2.0 * np.where(abs(want) > 1e6, 0.0, want) + x[..., i] * y[..., -1 - i]
        room = np.full((*want.shape, length + 1), 0.5)
        total, in_lockstep = in_vectors(lambda: both_ways(x, y, room[..., :-1]), monkeypatch)  # noqa: B023
        assert in_lockstep
        assert_array_equal(total, want)
        assert_array_equal(room[..., :-1], x[..., ::-1] + y)
        assert (room[..., -1] == 0.5).all()


def test_a_lane_that_has_left_a_loop_writes_no_more(monkeypatch):
    for length in LENGTHS:
        x = np.random.default_rng(length).integers(-1, length, (37, length)).astype(float)
        out, going = np.ones_like(x), np.logical_and.accumulate(x >= 0, axis=-1)
        total, in_lockstep = in_vectors(lambda: until_negative(x, out), monkeypatch)  # noqa: B023
        assert in_lockstep
        assert_array_equal(total, (x * going).sum(axis=-1))
        assert_array_equal(out, 1 + going * x.cumsum(axis=-1))


def weights(rng, batch, size):
    return rng.uniform(0.3, 3.0, (*batch, size))


def factor(rng, batch, size):
    return np.tril(rng.uniform(-0.3, 0.3, (*batch, size, size))) + np.eye(size)


LAWS = {
    "Dirichlet": lambda *a: nd.Dirichlet(weights(*a) * weights(*a[:2], 1) ** 3),
    "MultivariateNormal": lambda *a: nd.MultivariateNormal(weights(*a), scale_tril=factor(*a)),
    "MultivariateStudentT": lambda *a: nd.MultivariateStudentT(3.5, weights(*a), factor(*a)),
    "Multinomial": lambda *a: nd.Multinomial(40, logits=weights(*a)),
    "OneHotCategorical": lambda *a: nd.OneHotCategorical(weights(*a)),
    "LKJCholesky": lambda *a: nd.LKJCholesky(a[2], weights(*a)[..., 0]),
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[exhaustive] * (i > 1)) for i, name in enumerate(LAWS)],
)
@pytest.mark.parametrize(
    ("lead", "batch"), [((35,), (3,)), pytest.param((), (35,), marks=exhaustive)], ids=str
)
def test_a_scan_agrees_with_the_passes_over_arrays(name, lead, batch, monkeypatch):
    for size in (2, 5, 18, 31):
        d = LAWS[name](np.random.default_rng(size), batch, size)
        x = d.sample(lead, rng=0).astype(float)
        for i, odd in enumerate([np.nan, np.inf, -1.0, 0.0, 1e200, 5e-324]):
            x[3 * i, ..., -1] = odd
        assert_lockstep_changes_nothing(lambda: d.log_prob(x), monkeypatch)  # noqa: B023
        found = d.log_prob(x)
        with monkeypatch.context() as patch:
            patch.setattr(type(d._law), "longest_scan", 0)
            assert_allclose(found, d.log_prob(x), rtol=1e-13, atol=1e-13)


def test_MultivariateNormal_draws_are_the_same_in_vectors(monkeypatch):
    d = LAWS["MultivariateNormal"](np.random.default_rng(0), (3,), 5)
    assert_lockstep_changes_nothing(lambda: d.sample(35, rng=0), monkeypatch)


@pytest.mark.parametrize("colors", [[3, 0, 9, 4], [40, 2, 1, 0], [[5, 5, 5, 5], [1, 2, 3, 6]]])
def test_many_draws_from_an_urn_follow_its_masses(colors, monkeypatch):
    calls, chain = [], hypergeometric.UrnLaw.wants_chain
    monkeypatch.setattr(
        hypergeometric.UrnLaw, "wants_chain", lambda *a: calls.append(chain(*a)) or calls[-1]
    )
    colors, counts = np.broadcast_to(colors, (2, 4)), [7, 12]
    draws = nd.MultivariateHypergeometric(colors, counts).sample(30_000, rng=0)
    assert all(calls)
    for own, count, x in zip(colors, counts, draws.swapaxes(0, 1), strict=True):
        outcomes, seen = np.unique(x, axis=0, return_counts=True)
        expected = len(x) * stats.multivariate_hypergeom(own, count).pmf(outcomes)
        assert (expected > 0).all()
        assert expected.sum() > 0.999 * len(x)
        common = expected > 5
        misfit = (np.square(seen - expected) / expected)[common].sum()
        assert stats.chi2(common.sum()).sf(misfit) > 1e-4
