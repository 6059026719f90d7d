"""The raw bit stream, which never changes, and the step from bits to floats."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist._rng import noise
from numbadist._rng.xoroshiro import step, threefry

ONES = 2**64 - 1


def words(*values):
    return map(np.uint64, values)


def raw(rng, size):
    return rng.integers(2**64, size=size, dtype=np.uint64)


compiled_step = njit(lambda s0, s1: step(s0, s1))
compiled_threefry = njit(lambda k0, k1, x, y: threefry(k0, k1, x, y))


def sequence(state, count):
    for _ in range(count):
        word, *state = compiled_step(*words(*state))
        yield word


def test_xoroshiro_known_answers():
    """The reference implementation, seeded by SplitMix64 from 0, as in Bitcoin Core's tests."""
    got = list(sequence((0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4), 4))
    assert got == [0x6F68E1E7E2646EE1, 0xBF971B7F454094AD, 0x48F2DE556F30DE38, 0x6EA7C59F89BBFC75]


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        ((0, 0), (0, 0), (0xF167B032C3B480BD, 0xE91F9FEE4B7A6FB5)),
        ((ONES, ONES), (ONES, ONES), (0xCCDEC5C917A874B1, 0x4DF53ABCA26CEB01)),
        (
            (0x243F6A8885A308D3, 0x13198A2E03707344),
            (0xA4093822299F31D0, 0x082EFA98EC4E6C89),
            (0xC3AAC71561042993, 0x3FE7AE8801AFF316),
        ),
    ],
)
def test_threefry_known_answers(counter, key, expected):
    """From Random123's kat_vectors."""
    assert compiled_threefry(*words(*key, *counter)) == expected


def test_simd_lanes_are_xoroshiro_streams_in_the_documented_layout():
    rng = nd.default_rng(7)
    key = np.random.SeedSequence(7).generate_state(2, np.uint64)
    for call in range(2):
        blocks = raw(rng, (3, 128, 32))
        for block, lane in np.ndindex(3, 32):
            state = compiled_threefry(*key, *words(call, 32 * block + lane))
            assert blocks[block, :, lane].tolist() == list(sequence(state, 128))


def test_the_stream_is_pinned():
    rng = nd.default_rng(0)
    assert raw(rng, 5000)[[0, 1, 32, 4096]].tolist() == [
        0x7F852FF1A95FA50A,
        0x1D0099014A4A0B99,
        0x6D9BD303B14842D2,
        0x517951C0165F54BF,
    ]
    assert raw(rng, 1).tolist() == [0x417C9A012EDE4F9A]
    assert raw(rng.spawn(2)[1], 1).tolist() == [0x3F3F7F84F5D3FC66]


@pytest.mark.parametrize("size", [1, 15, 17, 33, 65, 513, 1025, 4097])
def test_a_short_draw_is_the_start_of_a_long_one(size):
    for d in (nd.Normal(), nd.Gamma(1.2, 1.0), nd.Normal(dtype=np.float32)):
        assert d.sample(size, rng=3).tobytes() == d.sample(10_000, rng=3)[:size].tobytes()


@pytest.mark.parametrize("precision", ["double", "single"])
def test_extreme_words_stay_inside_open_ends(precision):
    def extremes(kind):
        pair = getattr(kind, precision).pair
        convert = njit(lambda a, b: pair(a, b))
        return np.array([convert(*words(a, b)) for a in (0, ONES) for b in (0, ONES)])

    uniforms = extremes(noise.UNIFORM)
    assert (uniforms.min(), 1 - uniforms.max()) == (
        0,
        2.0**-53 if precision == "double" else 2.0**-24,
    )
    bits = 53 if precision == "double" else 48
    for magnitudes in (extremes(noise.EXPONENTIAL), abs(extremes(noise.LAPLACE))):
        assert magnitudes.min() == pytest.approx(2.0**-bits, rel=1e-6, abs=0)
        assert magnitudes.max() == pytest.approx(bits * np.log(2), rel=1e-6)
    assert_allclose(abs(extremes(noise.CAUCHY)), 1, rtol=1e-15)  # the ends of the quarter turn
    radii = np.hypot(*extremes(noise.NORMAL).T)
    assert radii.min() > 0
    assert radii.max() == pytest.approx(8.5717 if precision == "double" else 7.5391, abs=1e-4)
