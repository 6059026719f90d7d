"""Distributions inside users' `@cuda.jit` kernels give what they give under `@njit`."""

import runpy
import textwrap

import numba
import numpy as np
import pytest
from numba import cuda, njit
from numba.cuda.random import init_xoroshiro128p_states_cpu, xoroshiro128p_dtype
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.cases import over_cases_on_cuda
from tests.cuda.conftest import has_gpu
from tests.cuda.stand_in import CAPABILITY, load_on_host
from tests.in_kernel.test_in_kernel import constructor, define, quantities
from tests.processes import run
from tests.test_examples import EXAMPLES, ROOT, run_page

pytestmark = [
    pytest.mark.usefixtures("gpu", "compiler"),
    pytest.mark.filterwarnings("ignore:Grid size"),
]


def launch(function, threads, *arrays):
    """Run a kernel on host arrays, which it may change. It must compile through NVVM too."""
    blocks, kinds = -(-threads // 32), tuple(map(numba.typeof, arrays))
    assert ".entry" in cuda.compile_ptx(function, kinds, cc=CAPABILITY)[0]
    if has_gpu():
        on_device = list(map(cuda.to_device, arrays))
        cuda.jit(function)[blocks, 32](*on_device)
        for array, changed in zip(arrays, on_device, strict=True):
            changed.copy_to_host(array)
        return
    words, llvm_types = [], []
    for array in arrays:  # Numba's array struct, one field at a time
        words += [0, 0, array.size, array.itemsize, array.ctypes.data, *array.shape, *array.strides]
        llvm_types += ["ptr", "ptr", "i64", "i64", "ptr"] + ["i64"] * 2 * array.ndim
    load_on_host(function, kinds, llvm_types)(blocks, 32, *words)


@over_cases_on_cuda()
def test_every_method(case):
    names, build = constructor(case)
    # The others' formulas meet the CUDA compiler in test_cuda_compile.py.
    results = ["x", *quantities(case)[: None if case.representative else 1]]
    if case.representative and not case.row and case.family is not nd.DiscreteUniform:
        results.append(f"d.grad_log_prob(x).{list(case.ranges)[-1]}")
    element = njit(
        define(
            f"def kernel(i, states, out, {names}):\n"
            + "".join(f" {name} = {name}[i]\n" for name in case.ranges)
            + f" d = {build}\n x, q = d.sample(states[i]), (i + 0.5) / len(out)\n"
            + "".join(f" out[i, {j}] = {text}\n" for j, text in enumerate(results))
        )
    )
    kernel = define(
        f"def kernel(states, out, {names}):\n element(cuda.grid(1), states, out, {names})",
        cuda=cuda,
        element=element,
    )
    params = case.random_params(np.random.default_rng(0), [(64,)] * 9).values()
    states, expected_states = (nd.default_rng(0).states(64) for _ in range(2))
    out, expected = np.zeros((2, 64, len(results)), np.result_type(case.typical().dtype, float))
    launch(kernel, 64, states, out, *params)
    for i in range(64):
        element(i, expected_states, expected, *params)
    assert_array_equal(states, expected_states)
    assert_allclose(out, expected, rtol=1e-12, atol=1e-12)


def test_tail_gradients_laws_that_unify_and_a_long_row():
    @njit
    def element(i, states, whole, weights, out):
        d = nd.Logistic(1, 2) if i % 2 else nd.Logistic(np.float32(0.5), np.float32(3))
        row = nd.Categorical(whole) if i % 3 else nd.Categorical(weights)
        out[i, 0], out[i, 1] = d.grad_log_cdf(0.5 * i).scale, d.grad_log_sf(0.5 * i).value
        out[i, 2] = row.sample(states[i])

    def kernel(states, whole, weights, out):
        element(cuda.grid(1), states, whole, weights, out)

    rows, (out, expected) = (np.arange(50), np.linspace(1, 0, 70)), np.zeros((2, 32, 3))
    launch(kernel, 32, nd.default_rng(0).states(32), *rows, out)
    states = nd.default_rng(0).states(32)
    for i in range(32):
        element(i, states, *rows, expected)
    assert_allclose(out, expected, rtol=1e-12)
    assert out[3, 0] == pytest.approx(nd.Logistic(1, 2).grad_log_cdf(1.5)["scale"], rel=1e-12)


@pytest.mark.parametrize("body", ["nd.Normal(x)", "nd.Normal().log_prob(x)"])
def test_arrays_are_refused(body):
    with pytest.raises(Exception, match="in @njit but not on CUDA"):
        cuda.compile_ptx(define(f"def kernel(x):\n {body}"), (numba.float64[:],), cc=CAPABILITY)


def test_single_precision_draws_use_no_doubles():
    def kernel(states, x):
        i = cuda.grid(1)
        x[i] = nd.Gamma(x[i], 2).sample(states[i]) + nd.Normal(x[i]).sample(states[i])

    kinds = numba.typeof(nd.random.states(1)), numba.float32[::1]
    ptx, _ = cuda.compile_ptx(kernel, kinds, cc=CAPABILITY)
    assert ".f64" not in ptx
    assert ".local" not in ptx


def test_states_are_the_same_on_the_device():
    states = nd.default_rng(0).states(300, device="cuda")
    assert_array_equal(
        states.copy_to_host() if has_gpu() else states.get(), nd.default_rng(0).states(300)
    )


def test_numbas_own_states_and_a_captured_distribution():
    d, states, out = nd.Poisson(30.0), np.empty(32, xoroshiro128p_dtype), np.zeros(32)
    init_xoroshiro128p_states_cpu(states, np.uint64(1), np.uint64(0))
    draw = njit(lambda state: d.sample(state))
    expected = [draw(state) for state in states.copy()]

    def kernel(states, out):
        out[cuda.grid(1)] = d.sample(states[cuda.grid(1)])

    launch(kernel, 32, states, out)
    assert out.tolist() == expected
    assert len(set(expected)) > 5


def test_the_option_pricer_has_the_same_paths():
    example = runpy.run_path(str(EXAMPLES / "jump_diffusion.py"))
    payoffs = np.zeros(20_000)
    launch(
        example["make_kernel"]().py_func,
        payoffs.size,
        nd.default_rng(0).states(payoffs.size),
        payoffs,
    )
    serial = [
        example["discounted_payoff"](state) for state in nd.default_rng(0).states(payoffs.size)
    ]
    assert_allclose(payoffs, serial, rtol=1e-11, atol=1e-11)
    assert abs(payoffs.mean() - example["merton_price"]()) < 4 * payoffs.std() / np.sqrt(
        payoffs.size
    )


@pytest.mark.exhaustive
@pytest.mark.parametrize("first", [True, False])
def test_either_import_order(first):
    """In the harder order, CUDA has compiled something before numbadist is imported."""
    warm_up = textwrap.dedent("""
        import numpy, types
        if not hasattr(numpy, "row_stack"):  # numba-cuda cannot start without it
            numpy.row_stack = lambda arrays: numpy.vstack(arrays)
        from numba import cuda, float64
        card = types.SimpleNamespace(compute_capability=(9, 0))
        cuda.dispatcher.get_current_device = lambda: card
        cuda.compile_ptx(lambda x: None, (float64,), cc=(9, 0))
    """)
    imports = ["import numbadist as nd\n", warm_up][:: 1 if first else -1]
    kernel = "def kernel(x):\n x[0] = nd.Laplace(0, 2).cdf(x[0])\n"
    report = "print('.entry' in cuda.compile_ptx(kernel, (float64[:],), cc=(9, 0))[0])"
    assert run("".join([*imports, kernel, report])) == "True"


def test_code_in_the_gpu_page():
    run_page(ROOT / "docs" / "gpu.md")


@pytest.mark.exhaustive
def test_wrappers():
    captured = nd.Mixture([nd.Normal(), nd.Exponential(2.0)], [1, 3])

    @njit
    def element(i, states, out):
        d = nd.Censored(2 * nd.Truncated(nd.Normal(0.1 * i, 1.0), 0.0, 1.0), high=1.5)
        x = d.sample(states[i])
        out[i, 0], out[i, 1], out[i, 2] = x, d.log_prob(x), captured.grad_log_prob(x).weights_0

    def kernel(states, out):
        element(cuda.grid(1), states, out)

    states, out, expected = nd.default_rng(0).states(32), np.zeros((32, 3)), np.zeros((32, 3))
    launch(kernel, 32, states.copy(), out)
    for i in range(32):
        element(i, states, expected)
    assert_allclose(out, expected, rtol=1e-12)
    assert out[:, 0].min() < out[:, 0].max() == 1.5
