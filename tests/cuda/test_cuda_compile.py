"""Every kernel compiles to machine code for an H100, and the simple ones are lean."""

import re

import numpy as np
import pytest

import numbadist as nd
from tests.cases import over_cases_on_cuda
from tests.cuda.everything import every_result
from tests.cuda.stand_in import CAPABILITY

SIMPLE = (nd.Normal, nd.ComplexNormal, nd.Uniform, nd.Laplace, nd.Exponential, nd.Bernoulli)


def compile_launched(stand_in, compiler):
    assert stand_in.launched
    for name in dict.fromkeys(stand_in.launched):
        compiled = compiler.compile_cubin(*stand_in.kernels[name], CAPABILITY)
        assert compiled.cubin.startswith(b"\x7fELF")
        assert "sm_90" in compiled.report
        yield name, compiled


def assert_lean(name, compiled, single):
    local_memory = re.findall(r"(\d+) bytes (?:stack frame|spill)", compiled.report)
    assert set(local_memory) == {"0"}, (name, compiled.report)
    if not single or name.startswith("map_kernel.identity."):  # that one rounds the totals
        return
    doubles = set(re.findall(r"\b[a-z][\w.]*\.f64[\w.]*", compiled.ptx))
    if name.startswith("sum_kernel"):  # totals are kept in double precision on purpose
        doubles -= {
            "cvt.f64.f32",
            "add.f64",
            "mov.f64",
            "selp.f64",
            "st.global.f64",
            "ld.global.f64",
        }
    assert not doubles, (name, doubles)


@over_cases_on_cuda(usual=())
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_kernel_compiles(case, dtype, stand_in, compiler):
    every_result(case, dtype, "cuda")
    for name, compiled in compile_launched(stand_in, compiler):
        if case.family in SIMPLE:
            assert_lean(name, compiled, dtype is np.float32)


@over_cases_on_cuda(lambda case: not case.row, every_family=True)
@pytest.mark.parametrize("dtype", [np.float32, pytest.param(np.float64, marks=pytest.mark.matrix)])
def test_draws_from_numbers_are_lean_and_stay_in_registers(case, dtype, stand_in, compiler):
    case.typical(dtype=dtype).sample(100, device="cuda")
    ((name, compiled),) = compile_launched(stand_in, compiler)
    assert_lean(name, compiled, dtype is np.float32 and case.family in (*SIMPLE, nd.Gamma))
    assert "st.global" in compiled.ptx
    assert "ld.global" not in compiled.ptx or case.family is nd.ComplexNormal  # loc is an array


def test_tables_masks_and_shuffles_compile(stand_in, compiler):
    nd.Categorical(logits=np.zeros((64, 8))).sample(8, device="cuda")
    nd.random.choice_with_mask([True, True], 1, device="cuda")
    nd.random.choice(1000, 2, replace=False, device="cuda")
    nd.random.dropout_mask(9, 0.5, device="cuda")
    names = " ".join(name for name, _ in compile_launched(stand_in, compiler))
    assert all(
        part in names
        for part in ("alias.build", "alias.draw", "fisher_yates", "redraw", "dropout_mask")
    )


def test_a_cubin_is_compiled_once(stand_in, compiler, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler.cache, "_folder", lambda: tmp_path)
    nd.Uniform(0, 1).sample(3, device="cuda")
    (name,) = stand_in.launched
    function, arguments = stand_in.kernels[name]
    entry, cubin = compiler.cached_cubin(name, lambda: function, arguments, CAPABILITY)
    assert entry.encode() in cubin
    assert compiler.cached_cubin(name, pytest.fail, arguments, CAPABILITY) == (entry, cubin)
    assert compiler.cached_cubin(name, lambda: function, arguments, (8, 0))[1] != cubin
