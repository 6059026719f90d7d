"""The PTX that NVVM emits gives the CPU's results."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist._engine import devices
from numbadist._engine.cuda.layout import reciprocal
from tests.cuda import ptx
from tests.cuda.ptx_runtime import PtxRuntime
from tests.cuda.test_cuda_parity import assert_same

X = np.array([-np.inf, -40, -3, -1e-3, 0, 1e-40, 0.4, 1, 2.5, 9, 700, np.inf, np.nan])
BOTH_PRECISIONS = pytest.mark.parametrize("dtype", [np.float32, np.float64])
_runtime = functools.cache(PtxRuntime)


@pytest.fixture
def device(compiler, monkeypatch):
    monkeypatch.setattr(devices, "runtime", _runtime)
    return devices.backend_named("cuda")


@pytest.mark.exhaustive
@BOTH_PRECISIONS
@pytest.mark.parametrize("d", [nd.Normal(1.0, 2.0), nd.Gamma(0.7, 2.0), nd.Poisson(40.5)], ids=repr)
def test_draws_and_densities(device, d, dtype):
    kind, x = dtype if d.has_rsample else None, X.astype(dtype)
    for size in (2047, 4200):  # a Poisson law takes a table for the second
        expected = d.sample(size, rng=1, dtype=kind)
        assert_same(d.sample(size, rng=1, dtype=kind, device="cuda"), expected)
    assert_same(d.log_prob(device.put(x)), d.log_prob(x))


@pytest.mark.parametrize(
    ("d", "dtype"), [(nd.Normal(), np.float32), (nd.Gamma(2.5, 1), np.float64)]
)
def test_tails(device, d, dtype):
    assert_same(d.log_sf(device.put(X.astype(dtype))), d.log_sf(X.astype(dtype)))


@BOTH_PRECISIONS
def test_broadcast_operands_and_sums(device, dtype):
    rng = np.random.default_rng(0)
    loc, scale, x = (rng.uniform(1, 2, s).astype(dtype) for s in [(70, 1), (3, 1, 1), (3, 70, 10)])
    home = nd.Normal(loc, scale)
    d, strided = home.to("cuda"), device.put(x)[..., ::-2]
    assert_same(d.log_prob(strided), home.log_prob(x[..., ::-2]))
    assert_same(d.log_likelihood(strided), home.log_likelihood(x[..., ::-2]))


class Huge:
    """The description of a float64 array that no host could hold, of which some entries exist."""

    dtype = np.dtype(np.float64)

    def __init__(self, entries, first, shape, strides):
        self.shape, self.strides = shape, strides
        self.__cuda_array_interface__ = {"data": (entries.ctypes.data - 8 * first, False)}


@pytest.mark.parametrize(
    ("origin", "bits"),
    [(2**30 - 2**14, 32), (2**31, 64), (2**33, 64)],
    ids=["2^30", "2^31", "2^33"],
)
def test_the_last_indices_of_a_huge_draw(device, monkeypatch, origin, bits):
    """Only one block of threads is run. Each element's loc says which row and column it is in."""
    columns, runtime = 997, _runtime()
    rows = (origin + 5000) // columns
    first_row, flat = origin // columns, np.arange(origin, rows * columns)
    locs, scales = np.arange(rows - first_row) * 100.0, 1.0 + np.arange(columns)
    out, expected = np.zeros(flat.size), np.empty(flat.size)
    step, _ = nd.Normal()._sampler((1,), out.dtype, device)
    spread = locs[flat // columns - first_row], scales[flat % columns]
    devices.CPU.map(step, (*spread, expected), flat.shape, (1, 2, 3, origin))
    operands = (
        Huge(locs, first_row, (rows, 1), (8, 8)),
        Huge(scales, 0, (columns,), (8,)),
        Huge(out, origin, (rows, columns), (8 * columns, 8)),
    )
    monkeypatch.setattr(runtime, "only_block", origin // 2**14)
    device.map(step, operands, (rows, columns), (1, 2, 3, 0))
    assert runtime.launched[-1].endswith(f"x{bits}")
    assert_allclose(out, expected, rtol=1e-12, atol=1e-9)


@pytest.mark.parametrize("bits", [32, 64])
def test_a_reciprocal_divides_exactly(bits):
    top = 2 ** (bits - 1) - 1
    near_powers = (2**k + j for k in range(2, bits - 1) for j in (-1, 0, 1))
    for divisor in [*range(2, 300), *near_powers, top]:
        multiplier, shift = reciprocal(divisor, bits)
        assert multiplier < 2**bits
        last_multiple = top // divisor * divisor
        for n in (0, divisor - 1, divisor, last_multiple - 1, last_multiple, top):
            assert n * multiplier >> (bits + shift) == n // divisor


@pytest.mark.parametrize(
    "statement",
    [
        "popc.b32 %r1, %r2",
        "add.rz.f32 %f1, %f2, %f3",
        "mul.ftz.f32 %f1, %f2, %f3",
        "cvt.rz.f32.f64 %f1, %fd1",
        "ld.shared.f32 %f1, [%rd1]",
        ".shared .b8 tile[4]",
    ],
)
def test_unknown_ptx_raises(statement):
    with pytest.raises(NotImplementedError, match="unknown PTX"):
        ptx.translate(f".visible .entry kernel() {{ {statement}; }}")
