"""Scalar functions mean in the interpreter what they mean to Numba."""

import itertools
import operator

import numpy as np
import pytest
from numba import from_dtype
from numba.core.registry import cpu_target
from numpy.testing import assert_array_equal

import numbadist as nd
from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64
from numbadist._engine.cpu import earning
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.cpu.program import Program
from numbadist._engine.operation import Operation, Slot
from numbadist._interpreter.numbers import number, select
from numbadist._math.memory import array_at, stack_space
from tests import engines

INTEGERS = [np.bool_, np.int32, np.int64, np.uint32, np.uint64]
NUMBERS = [*INTEGERS, np.float32, np.float64]


@pytest.mark.parametrize(
    ("names", "kinds"),
    [("add sub mul truediv", NUMBERS), ("and_ or_ xor", INTEGERS), ("lshift rshift", INTEGERS[1:])],
)
def test_operators_promote_as_they_do_in_numba(names, kinds):
    context = cpu_target.typing_context
    cpu_target.target_context.refresh()
    for name, a, b in itertools.product(names.split(), kinds, kinds):
        function, types = (
            getattr(operator, name),
            (from_dtype(np.dtype(a)), from_dtype(np.dtype(b))),
        )
        expected = context.resolve_function_type(function, types, {}).return_type
        found = function(number(a(1)), number(b(1)))
        assert from_dtype(found.data.dtype) == from_dtype(np.dtype(found.kind)) == expected, (
            name,
            a,
            b,
        )


def test_a_choice_has_the_type_that_numba_unifies():
    for a, b in itertools.product(NUMBERS, NUMBERS):
        expected = cpu_target.typing_context.unify_types(*(from_dtype(np.dtype(k)) for k in (a, b)))
        for condition in (np.True_, np.array([True, False])):
            found = select(number(condition), number(a(1)), number(b(1)))
            assert from_dtype(found.data.dtype) == expected, (a, b)


@scalar
def _collatz(noise, inputs):
    """It writes as it goes, and elements part ways after they have written."""
    n, row = inputs
    steps = 0
    while n > 1.0:
        row[steps % row.size] += n
        n, steps = n / 2.0 if n % 2.0 == 0.0 else 3.0 * n + 1.0, steps + 1
    return (1.0 * steps,)


def collatz(name):
    step = Operation(f"collatz.{name}", ((Slot(F64), Slot(F64, True)),), (F64,), _collatz)
    rows, steps = np.ones((12, 3)), np.empty(12)
    CPU.map(step, (np.arange(1.0, 13), rows, steps), (12,))
    return steps, rows


@pytest.mark.engine("interpreted")
def test_elements_that_branch_apart_write_their_rows_once():
    steps, rows = collatz("interpreted")
    assert steps.tolist() == [0, 1, 7, 2, 5, 8, 16, 3, 19, 6, 14, 9]
    assert rows[2].tolist() == [1 + 3 + 16 + 2, 1 + 10 + 8, 1 + 5 + 4]
    with engines.using("compiled"):
        assert_array_equal(collatz("compiled")[1], rows)


@pytest.mark.parametrize("ticks", [3, 40, 150])
def test_work_that_runs_out_of_time_is_undone_and_compiled(ticks, monkeypatch):
    with engines.using("interpreted"):
        expected = collatz("interpreted")
    clock = itertools.count()
    monkeypatch.setattr("numbadist._interpreter.branches.perf_counter", lambda: next(clock))
    monkeypatch.setattr(earning, "MOST_SECONDS", ticks)
    monkeypatch.setattr(Program, "_has_earned", lambda *_: False)
    with engines.using("cheaper"):
        for found, right in zip(collatz("compiled"), expected, strict=True):
            assert_array_equal(found, right)
    assert next(clock) == ticks + 2  # so it was cut short


@pytest.mark.parametrize(
    ("x", "loc"),
    [
        ((9000,), ()),
        ((700, 13), (13,)),
        ((13, 700), (13, 1)),
        ((7, 40, 33), (40, 1)),
        ((33, 2), (33, 1)),
    ],
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_sums_and_draws_of_several_blocks_have_the_same_bits(x, loc, dtype):
    rng, found = np.random.default_rng(0), []
    d, x = nd.Normal(rng.normal(size=loc).astype(dtype), 0.3), rng.normal(size=x).astype(dtype)
    for name in ("interpreted", "compiled"):
        with engines.using(name):
            total, gradient = d.log_likelihood_and_grad(x)
            found.append([total, *gradient.values(), d.sample(9001 // d.loc.size, rng=0)])
    for interpreted, compiled in zip(*found, strict=True):
        assert_array_equal(interpreted, compiled, strict=True)


@pytest.mark.engine("both")
def test_the_comparison_notices_one_bit(monkeypatch):
    noise = engines.program.interpret.__globals__["_noise"]
    patched = "numbadist._engine.cpu.interpreted._noise"
    monkeypatch.setattr(patched, lambda *arguments: np.nextafter(noise(*arguments), 9))
    with pytest.raises(AssertionError, match="the interpreter gives"):
        nd.Normal().sample(3)


@scalar
def _from_memory(noise, inputs):
    place = array_at(stack_space(8), np.float64)
    place[0] = inputs[0]
    return (place[0],)


def test_what_cannot_be_interpreted_costs_a_compile_and_a_warning(monkeypatch):
    step, out = Operation("from_memory", ((Slot(F64),),), (F64,), _from_memory), np.empty(1)
    monkeypatch.setattr(Program, "_has_earned", lambda *_: False)
    with engines.using("cheaper"), pytest.warns(RuntimeWarning, match="interpret from_memory"):
        CPU.map(step, (2.0, out), (1,))
    assert out[0] == 2.0
