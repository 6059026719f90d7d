"""What a law computes once and keeps: alias tables, and constants."""

import ast
import inspect
import pickle
import textwrap

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numbadist as nd
from numbadist._core.constants import needed
from tests.cases import CASES
from tests.cuda.test_cuda_parity import assert_same


def builds(stand_in):
    return sum("alias.build" in name for name in stand_in.launched)


@pytest.mark.parametrize(("shape", "on_device"), [((5000,), 0), ((3, 200), 0), ((64, 8), 1)])
def test_a_gpu_builds_only_many_tables_and_only_once(stand_in, shape, on_device):
    home = nd.Categorical(logits=np.random.default_rng(0).normal(size=shape))
    d = home.to("cuda")
    for size in (8, 9):
        assert_same(d.sample(size, rng=0), home.sample(size, rng=0))
    assert sum("alias.draw" in name for name in stand_in.launched) == 2
    assert builds(stand_in) == on_device


def test_the_cpu_keeps_a_table_but_does_not_pickle_it():
    d = nd.Categorical(logits=np.linspace(0, 1, 5000), rng=0)
    stored, plan = pickle.dumps(d), ((8,), d.dtype, d._backend)
    assert d._sampler(*plan)[1][1] is d._sampler(*plan)[1][1]
    assert pickle.dumps(d) == stored


def test_an_unvalidated_law_sees_a_change_to_its_row():
    probs = np.eye(5000)[3].copy()
    d = nd.Categorical(probs=probs, validate_args=False)
    assert_array_equal(d.sample(8), 3)
    probs[:] = np.roll(probs, 1)
    assert_array_equal(d.sample(8), 4)


def test_a_normals_constants_take_the_shape_of_its_scale():
    d = nd.Normal(np.zeros((8, 5)), np.ones(5))
    (loc, scale), shape = needed(d._form, "log_prob", d._params)
    assert (loc, scale.shape, shape) == (0, (5,), (5,))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_constants_never_name_a_parameter_that_is_left_out(case):
    """The bytecode's answer, beside the syntax tree's."""
    for form in case.family._FORMS:
        if prepare := form.law.formulas["log_prob"].prepare:
            (tree,) = ast.parse(textwrap.dedent(inspect.getsource(prepare))).body
            named = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            kept, _ = needed(form, "log_prob", (1,) * len(form.names))
            assert list(kept) == [argument.arg in named for argument in tree.args.args][: len(kept)]
