"""Hot loops compile to vector instructions, and their vector forms change no result."""

import dataclasses
import itertools
import re
from functools import partial

import llvmlite.binding as llvm
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numbadist as nd
from numbadist._compiler import cache, lanes, native
from numbadist._compiler.jit import scalar
from numbadist._compiler.lanes.flow import Unsupported
from numbadist._compiler.lanes.widen import widened
from numbadist._core import discrete
from numbadist._core.domains import F64
from numbadist._engine.cpu import backend, stages
from numbadist._engine.cpu.program import Program
from numbadist._engine.operation import Operation, Slot
from numbadist._families.discrete.single_logits import surveyed
from numbadist._math.memory import array_at
from tests.cases import has_tails, over_cases
from tests.processes import run

pytestmark = pytest.mark.engine("compiled")
exhaustive = pytest.mark.exhaustive
needs_avx2 = pytest.mark.skipif(
    not llvm.get_host_cpu_features().get("avx2"), reason="expects vectors of 256 bits"
)
LEVELS = np.concatenate([np.linspace(0, 1, 41), [1e-300, 1e-40, 1e-9, np.nan, -1.0, 1 - 1e-12]])
NAMES = itertools.count()


def programs_of(call, monkeypatch):
    """The programs that a call runs, last first."""
    used = []
    for name in ("plan_for", "run_whole"):
        method = getattr(Program, name)
        monkeypatch.setattr(Program, name, lambda p, *work, m=method: used.append(p) or m(p, *work))
    call()
    return list(dict.fromkeys(used[::-1]))


def assert_in_vectors(stage, kind="double|float|i64"):
    """It must store its results a whole vector at a time, and so compute them that way.

    It is compiled afresh, as code from the disk cache cannot be shown.
    """
    code = native.compile_function(f"shown.{next(NAMES)}", stage).library.get_llvm_str()
    assert re.search(rf"store(\.\S+\(| )<(4|8|16|32) x ({kind})> %", code)


def assert_loop_in_vectors(call, monkeypatch):
    program = programs_of(call, monkeypatch)[0]
    first_pass = dataclasses.replace(program._operation, second=None)
    options = program._numbers, program._has_lockstep
    assert_in_vectors(stages.operation_stage(f"shown.{next(NAMES)}", first_pass, *options))


@needs_avx2
@over_cases(compiles=True)
@pytest.mark.parametrize("layout", ["numbers", pytest.param("arrays", marks=exhaustive)])
def test_log_prob_compiles_to_vectors(case, layout, monkeypatch):
    monkeypatch.setattr(discrete, "FEWEST", 2**62)
    d = case.typical() if layout == "numbers" else case.batched((5000,))
    x = d.sample(() if d.batch_shape else 5000, rng=0)
    assert_loop_in_vectors(lambda: d.log_prob(x), monkeypatch)


@needs_avx2
@pytest.mark.parametrize(
    ("d", "method"),
    [
        (nd.Normal(1.0, 2.0), "sample"),
        (nd.Gamma(2.5, 1.0), "sample"),
        (nd.Normal(1.0, 2.0), "cdf"),
        (nd.Gamma(2.5, 1.0), "cdf"),
        pytest.param(nd.Beta(2.5, 4.0), "sample", marks=exhaustive),
        pytest.param(nd.Poisson(1e9), "sample", marks=exhaustive),
        pytest.param(nd.Binomial(10**9, 0.3), "sample", marks=exhaustive),
        pytest.param(nd.VonMises(0.0, 4.0), "sample", marks=exhaustive),
        pytest.param(nd.Normal(1.0, 2.0), "icdf", marks=exhaustive),
        pytest.param(nd.StudentT(5.0), "icdf", marks=exhaustive),
        pytest.param(nd.Beta(2.5, 4.0), "grad_log_cdf", marks=exhaustive),
        pytest.param(nd.Gamma(2.5, 1.0), "log_likelihood_and_grad", marks=exhaustive),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_other_hot_loops_compile_to_vectors(d, method, monkeypatch):
    argument = 5000 if method == "sample" else np.full(5000, 0.3)
    assert_loop_in_vectors(lambda: getattr(d, method)(argument), monkeypatch)


@needs_avx2
@pytest.mark.parametrize("name", ["NORMAL", "EXPONENTIAL"])
@pytest.mark.parametrize("precision", ["double", "single"])
def test_noise_compiles_to_vectors(name, precision):
    source = getattr(getattr(nd._rng.noise, name), precision)
    assert_in_vectors(stages.noise_stage(f"{source.name}.shown", source), "double|float")


@needs_avx2
def test_the_check_notices_a_scalar_loop(monkeypatch):
    (program,) = programs_of(lambda: nd.Gamma(2.5, 1.0).cdf(np.ones(5000)), monkeypatch)
    with pytest.raises(AssertionError):
        assert_in_vectors(stages.operation_stage("scalar", program._operation, program._numbers, 0))


def both_ways(call, monkeypatch, module, threshold):
    for value in (2**62, 0):
        monkeypatch.setattr(module, threshold, value)
        yield call()


def in_vectors(call, monkeypatch):
    """The result with every lockstep kernel earned, and whether one ran."""
    ran, plan_for = [], Program.plan_for

    def watched(program, *work):
        plan = plan_for(program, *work)
        ran.append(program._has_lockstep and plan != program._plainly)
        return plan

    def never_refused(*arguments):
        """A refused body would run as scalar code under the name of a lockstep kernel."""
        try:
            return widened(*arguments)
        except Unsupported as error:
            raise AssertionError("the body has no form in lanes") from error

    with monkeypatch.context() as patch:
        patch.setattr(lanes, "widened", never_refused)
        patch.setattr("numbadist._engine.cpu.program._LOCKSTEP_FROM", 0)
        patch.setattr(Program, "plan_for", watched)
        return call(), bool(ran) and ran[-1]


def assert_lockstep_changes_nothing(call, monkeypatch):
    monkeypatch.setattr("numbadist._engine.cpu.program._LOCKSTEP_FROM", 2**62)
    scalar, (vector, in_lockstep) = call(), in_vectors(call, monkeypatch)
    assert in_lockstep
    np.testing.assert_equal(vector, scalar)


# These take a series or a search. The others' formulas are vectorised by LLVM itself.
SERIES = """Beta BetaBinomial Binomial Categorical Chi2 FisherSnedecor Gamma Hypergeometric
    InverseGamma LogSeries NegativeBinomial NegativeBinomial2 NoncentralChi2 NoncentralF Poisson
    StudentT VonMises Zipf Empirical Histogram PoissonBinomial"""
IN_LOCKSTEP = {"log_sf": SERIES.split(), "icdf": [*SERIES.split(), "Geometric", "InverseGaussian"]}


@over_cases(has_tails, compiles=True)
def test_vectors_give_the_bits_of_scalar_code(case, monkeypatch):
    """Each element has parameters of its own, and the levels reach both tails, so lanes diverge.

    An element alone runs as scalar code, whether its kernel has a form in lockstep or not.
    """
    d, x = case.batched((LEVELS.size,)), LEVELS
    singles = [
        case.family(**{name: value[i : i + 1] for name, value in d.params.items()})
        for i in range(LEVELS.size)
    ]
    for name in ("icdf", "log_sf"):
        scalar = [getattr(one, name)(x[i : i + 1])[0] for i, one in enumerate(singles)]
        x, in_lockstep = in_vectors(partial(getattr(d, name), x), monkeypatch)
        assert in_lockstep == (case.family.__name__ in IN_LOCKSTEP[name]), name
        assert_array_equal(x, scalar, err_msg=name)


@exhaustive
@pytest.mark.parametrize("d", [nd.Gamma([0.1, 3, 900], 2), nd.Beta([0.1, 3, 900], 2.5)], ids=repr)
def test_gradients_in_lockstep_give_the_bits_of_scalar_code(d, monkeypatch):
    x = d.icdf(LEVELS[:, None])
    assert_lockstep_changes_nothing(lambda: d.grad_log_cdf(x), monkeypatch)
    if isinstance(d, nd.Beta):  # Gamma's pullback keeps its series for the second pass
        assert_lockstep_changes_nothing(lambda: d.rsample_vjp(50, rng=0)[1](1.0), monkeypatch)


def test_Categorical_rows_in_lockstep_give_the_bits_of_scalar_code(monkeypatch):
    logits = np.random.default_rng(0).normal(0, 3, (101, 18)).astype(np.float32)
    logits[::3, 4:9] = -np.inf
    d = nd.Categorical(logits=logits, validate_args=False)  # so that it keeps no sums
    x, in_singles = np.arange(-1.0, 100.0) % 20, partial(surveyed, logits, True, backend.CPU)
    wide = d.replace(logits=logits.astype(float))
    for call in (lambda: d.sample(rng=0), lambda: d.log_prob(x), wide.entropy, in_singles):
        assert_lockstep_changes_nothing(call, monkeypatch)


@pytest.mark.parametrize(("length", "expected"), [(50_000, 16), (2**22 + 1, 1)])
def test_long_rows_fill_every_lane_unless_ctrl_c_would_wait_too_long(length, expected, monkeypatch):
    """A vector with one lane at work takes as long as a full one."""

    def tell_counts(address, count, start, call):
        out = array_at(array_at(address, np.int64)[2], np.float64)
        for i in range(count):
            out[i] = count

    monkeypatch.setattr(cache, "load", lambda key: None)  # the stage above may have been edited
    monkeypatch.setattr(stages, "operation_stage", lambda *_: tell_counts)
    row, counts = Slot(F64, True), np.empty(48)
    step = Operation(f"counts.{length}", ((row,),), (F64,), scalar(lambda: None), loops=True)
    backend.CPU.map(step, (np.broadcast_to(np.zeros(length), (48, length)), counts), (48,))
    assert counts[0] == expected
    assert not (counts % expected).any()


@over_cases(lambda case: getattr(case.family, "_TABULATED", ()), compiles=True)
def test_tables_give_the_bits_of_formulas(case, monkeypatch):
    d, rng = case.typical(), np.random.default_rng(0)
    counts = np.minimum(d.sample(4000, rng=0), d.icdf(0.99)) + rng.choice([0, 0, 0, -2, 0.5], 4000)
    levels = np.concatenate([rng.uniform(0.01, 0.99, 4000), d.cdf(counts), d.sf(counts)])
    levels = levels[(levels > 0.01) & (levels < 0.99)]  # some are exactly at a step
    for name in sorted(d._TABULATED):
        method, x = getattr(d, name), levels if name in ("icdf", "isf") else counts
        assert_array_equal(*both_ways(lambda: method(x), monkeypatch, discrete, "FEWEST"))  # noqa: B023
        with monkeypatch.context() as patch:
            (program, *_) = programs_of(lambda: method(np.tile(x, 2)), patch)  # noqa: B023
        assert program._operation.name.startswith("tabulated")


@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf, 0.0, 1.0, 1e-300, 1e18, -3.0])
def test_Poisson_values_that_no_table_holds_are_still_right(odd):
    d, x = nd.Poisson(70.0), np.append(np.full(20_000, 0.25), odd)
    for method in (d.log_prob, d.cdf, d.icdf, d.isf):
        assert_array_equal(method(x)[-2:], method(x[-2:]))
    assert np.isnan(nd.Poisson(np.array(-1.0), validate_args=False).icdf(x)).all()


@pytest.mark.parametrize(
    "body",
    [
        "%y = call double @sin(double 1.0)",
        "store double 1.0, ptr %error",
        "%y = alloca [4 x double]",
        "br i1 true, label %a, label %b\na:\nbr label %b\nb:\nbr i1 true, label %a, label %c\nc:",
    ],
)
def test_code_with_no_form_in_lanes_is_refused(body):
    function = f"define i32 @f(ptr %result, ptr %error, i64 %i) {{\nentry:\n{body}\nret i32 0\n}}"
    with pytest.raises(Unsupported):
        widened(function, "g", 16)


@exhaustive
@pytest.mark.parametrize(
    "environment",
    [
        {"NUMBA_CPU_NAME": "generic"},
        pytest.param({"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}, marks=needs_avx2),
        {"NUMBA_BOUNDSCHECK": 1},
    ],
    ids=["generic", "AVX2", "bounds"],
)
def test_large_calls_agree_on_other_processors(environment):
    work = """[
        nd.StudentT(5.0).icdf(u)[::4000], nd.Gamma(0.7, 2.0).log_sf(30 * u)[::4000],
        nd.Poisson(9.0).icdf(u)[::4000], nd.Beta(2.5, 4.0).log_prob(u)[::4000],
        nd.Categorical(logits=np.outer(u, [1, 2, 3])).entropy()[::4000],
    ]"""
    levels = "np.linspace(0.01, 0.98, 40_000)"
    script = f"import numpy as np, numbadist as nd; u = {levels}; print(*np.ravel({work}))"
    expected = eval(work, {"nd": nd, "np": np, "u": eval(levels)})
    found = np.array(run(script, **environment).split(), float)
    np.testing.assert_allclose(found, np.ravel(expected), rtol=1e-13)
