"""Outputs that are huge, sizes that are impossible, and memory."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numbadist as nd
from numbadist._engine.cpu.backend import CPU
from numbadist._rng.layout import BLOCK
from numbadist._wrappers import base
from numbadist.random import _orders
from tests.faults.hostile import unchanged
from tests.faults.subjects import KINDS, over_subjects
from tests.random import test_generator
from tests.wrapper_cases import CASES as WRAPPERS

pytestmark = pytest.mark.engine("compiled")
IMPOSSIBLE = [10**17, 2**63, 10**30, (2**32, 2**32), (2**62, 4), -1]
REFUSED = MemoryError, ValueError


@over_subjects("Normal-scale", "Dirichlet-concentration", "Independent-real")
def test_an_impossible_size_is_refused_with_the_generator_unchanged(subject):
    d, rng = subject.build(**subject.params((2,))), nd.default_rng(0)
    for shape in IMPOSSIBLE:
        with unchanged(rng), pytest.raises(REFUSED):
            d.sample(shape, rng=rng)


@pytest.mark.parametrize("size", IMPOSSIBLE)
def test_generators_refuse_an_impossible_size(size):
    rng, wide = nd.default_rng(0), np.broadcast_to(0.0, (3, 10**17))
    calls = [
        *(lambda n=n, a=a: getattr(rng, n)(*a, size) for n, a in test_generator.SHARED.items()),
        lambda: rng.dirichlet([1.0, 2.0], size),
        lambda: rng.dropout_mask(size, 0.5, packed=True),
        lambda: rng.choice(5, size),
        lambda: rng.choice(2**62, size, replace=False),
        lambda: rng.choice(wide, 2),
        lambda: rng.permutation(wide),
        lambda: rng.permuted(wide, axis=0),
    ]
    if isinstance(size, int):
        calls += [lambda f=f: f(size) for f in (rng.spawn, rng.states, rng.bytes)]
        calls += [lambda: rng.categorical([0.0], size), lambda: rng.choice_with_mask([True], size)]
        calls += [lambda: rng.permutation(size)] * (size > 0)
    for call in calls:
        with unchanged(rng), pytest.raises(REFUSED):
            call()


@pytest.mark.exhaustive
def test_an_output_past_2_to_the_31_is_right_to_its_end():
    d, size = nd.DiscreteUniform(1, 256), 2**31 + 3 * BLOCK + 5
    out = d.sample(out=np.zeros(size, np.uint8)[::-1], rng=0)
    assert out.min() == 1
    assert_array_equal(out[:BLOCK], d.sample(BLOCK, rng=0))
    # The last blocks are what their position gives when they are drawn alone.
    end, start = np.empty(4 * BLOCK + 5, np.uint8), 2**31 - BLOCK
    step, inputs = d._sampler((size,), end.dtype, CPU)
    CPU.map(step, (*inputs, end), end.shape, (*nd.default_rng(0)._key.claim()[:3], start))
    assert_array_equal(out[start:], end)
    assert np.mean(out[2**31 :] == out[: size - 2**31]) < 0.01
    assert abs(end.mean() - 128) < 3


@pytest.mark.exhaustive
def test_a_sum_past_2_to_the_32_counts_every_term():
    x = np.broadcast_to(np.arange(4097.0), (2**20 + 1, 4097))
    total = nd.Normal().log_likelihood(x)
    assert total == pytest.approx(len(x) * nd.Normal().log_prob(x[0]).sum(), rel=1e-10)


def spare_memory(call):
    """The peak of what is allocated, less the result."""
    tracemalloc.start()
    try:
        result = call()
        return tracemalloc.get_traced_memory()[1] - result.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.exhaustive
def test_memory_is_the_output_and_a_constant_up_to_1e8():
    d = nd.Normal(dtype=np.float32)
    d.log_prob(d.sample(99_999))
    for size in (10**7, 10**8):
        x = np.broadcast_to(np.float32(1), size)
        assert spare_memory(lambda size=size: d.sample(size)) < 2**16
        assert spare_memory(lambda x=x: d.log_prob(x)) < 2**16


@over_subjects(in_ci=KINDS)
def test_spare_memory_does_not_grow_with_the_size(subject, monkeypatch):
    monkeypatch.setattr(base, "_DRAWN_PIECE", 2**16)
    nd.set_num_threads(1)
    d = subject.build(**subject.params((1,)))
    point = d.sample()

    def spare(size):
        x = np.broadcast_to(point, (size, *point.shape))
        return np.array([spare_memory(lambda: d.sample(size)), spare_memory(lambda: d.log_prob(x))])

    spare(2**16)  # compiles
    assert (spare(2**20) - spare(2**19)).max() < 2**18


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.exhaustive] * (n != "lognormal")) for n in WRAPPERS]
)
def test_drawing_a_wrapper_in_pieces_changes_no_draw(name, monkeypatch):
    d, rng, twin = WRAPPERS[name](), nd.default_rng(0), nd.default_rng(0)
    whole = d.sample((3, 3 * BLOCK + 1), rng=rng)
    monkeypatch.setattr(base, "_DRAWN_PIECE", 4 * BLOCK * whole[0, 0].size)
    assert_array_equal(d.sample((3, 3 * BLOCK + 1), rng=twin), whole)
    assert rng.state == twin.state


def test_cutting_a_long_shuffle_into_stints_changes_no_draw(monkeypatch):
    def draws():
        rng, items = nd.default_rng(0), np.arange(600.0).reshape(2, 300)
        yield from (rng.permutation(300), rng.permuted(items, axis=1), rng.permutation(items[0]))
        yield from (rng.choice(10**9, 300, False), rng.choice(items[:, ::-1], 200, False, axis=1))

    whole = list(draws())
    monkeypatch.setattr(_orders, "_STINT", 7)
    for cut, expected in zip(draws(), whole, strict=True):
        assert_array_equal(cut, expected)
