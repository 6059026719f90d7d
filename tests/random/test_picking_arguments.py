"""Flags, exact integers and empty populations, in the methods that pick items or draw vectors."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numbadist as nd


@pytest.mark.parametrize(
    "flag", [[0.0, 1.0, 0.0], (1.0,), [], np.ones(1), np.ones(3), "no"], ids=repr
)
def test_a_flag_is_not_an_array(flag):
    rng = nd.default_rng(0)
    before = rng.state
    with pytest.raises(TypeError, match="replace must be True or False"):
        rng.choice(3, 2, flag)
    with pytest.raises(TypeError, match="shuffle must be True or False"):
        rng.choice(3, 2, shuffle=flag)
    assert rng.state == before


@pytest.mark.parametrize("flag", [False, 0, np.False_, np.array(False)], ids=repr)
def test_a_flag_is_any_truth_value(flag):
    assert sorted(nd.default_rng(0).choice(9, 9, flag)) == list(range(9))


@pytest.mark.parametrize("option", [{"method": np.array(["svd"])}, {"tol": np.ones(2)}], ids=str)
def test_an_option_is_not_an_array(option):
    with pytest.raises((TypeError, ValueError), match="must be one"):
        nd.default_rng(0).multivariate_normal([0, 0], np.eye(2), **option)


@pytest.mark.parametrize("items", [[2**63 + 1, -1], [2**53 + 1, 0.5], [np.uint64(2**53 + 1), -1]])
def test_items_are_not_rounded(items):
    rng = nd.default_rng(0)
    for picks in (rng.choice(items, 2, False), rng.permutation(items), rng.permuted(items)):
        assert int(max(picks)) == int(items[0])
    assert rng.permutation([2**60, 0.5]).dtype == np.float64


def test_a_float_result_must_hold_the_integers():
    rng, items = nd.default_rng(0), np.array([2**53 + 1, 0])
    with pytest.raises(ValueError, match="float64 is too small"):
        rng.choice(items, dtype=float)
    with pytest.raises(ValueError, match="float64 is too small"):
        rng.permuted(items, out=np.zeros(2))
    assert rng.permuted(items - 1, out=np.zeros(2)).max() == 2**53


@pytest.mark.parametrize(
    "call",
    [
        lambda rng, flags: rng.choice(2, 9, p=flags),
        lambda rng, flags: rng.choice(flags, 9).astype(int),
        lambda rng, flags: rng.permuted(flags, out=np.zeros(2, int)),
        lambda rng, flags: rng.multinomial(flags, flags),
        lambda rng, flags: rng.dirichlet(flags),
        lambda rng, flags: rng.multivariate_hypergeometric(flags, 1),
        lambda rng, flags: rng.multivariate_normal(flags, np.diag(flags)),
        lambda rng, flags: [
            c.check(flags) for c in (nd.constraints.simplex, nd.constraints.one_hot)
        ],
    ],
)
def test_true_is_1_whatever_its_byte(call):
    odd = np.array([0, 255], np.uint8).view(bool)
    assert_array_equal(call(nd.default_rng(0), odd), call(nd.default_rng(0), np.array([0, 1]) == 1))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("choice", (0, 0)),
        ("choice", (-1, 0)),
        ("choice", ([], (2, 0), False)),
        ("choice", (np.empty((0, 2)), 0)),
        ("permutation", (0,)),
        ("permuted", ([],)),
        ("dirichlet", ([],)),
        ("dirichlet", (np.empty(0), 3)),
        ("multivariate_hypergeometric", ([], 0, 3)),
        ("multivariate_hypergeometric", ([0, 0], 0, 2)),
    ],
)
def test_empty_draws_are_numpys(method, arguments):
    ours, numpys = (getattr(m.default_rng(0), method)(*arguments) for m in (nd, np.random))
    assert_array_equal(ours, numpys, strict=True)


def test_nothing_comes_from_an_empty_population():
    rng, out = nd.default_rng(0), np.empty((3, 0))
    assert rng.dirichlet([], out=out) is out
    with pytest.raises(ValueError, match="out"):
        rng.dirichlet([], out=np.empty((3, 1)))
    with pytest.raises(ValueError, match="a is empty"):
        rng.choice(0, 1)
    with pytest.raises(ValueError, match="nsample"):
        rng.multivariate_hypergeometric([], 1)
