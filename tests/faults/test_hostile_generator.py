"""Hypothesis drives every method of `Generator`, its state, and the transforms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import numbadist as nd
from numbadist._engine.cpu.backend import CPU
from numbadist.random import _orders
from tests.faults import hostile
from tests.faults.hostile import assert_agrees, assert_same, is_refusal, leaves, outcome
from tests.processes import COMPILING, python, run
from tests.random.test_generator import OWN, SHARED
from tests.transform_cases import TRANSFORMS, argument

ITEMS = np.arange(1.0, 5.0)
ARRAYS = {
    **{name: [np.full(3, value) for value in values] for name, values in SHARED.items()},
    **{name: [np.array(value) for value in values[:-1]] for name, values in OWN.items()},
    "dropout_mask": [np.full(3, 0.5)],
    "choice": [ITEMS / 10],
}
CALLS = {
    "dropout_mask": lambda rng, p, size, out: rng.dropout_mask(size, p, out=out),
    "categorical": lambda rng, logits, size, out: rng.categorical(logits, size, out=out),
    "choice": lambda rng, p, size, out: rng.choice(ITEMS, size, p=p, out=out),
    "choice_with_mask": lambda rng, mask, size, out: rng.choice_with_mask(mask, size),
}
WRONG_SIZES = [
    -1,
    2.0,
    "3",
    np.nan,
    [None],
    np.ma.array(3, mask=True),
    (np.ma.array(3, mask=True),),
]


def over(names, *usual):
    marked = [pytest.param(n, marks=[pytest.mark.exhaustive] * (n not in usual)) for n in names]
    return pytest.mark.parametrize("name", marked)


def sample(name, rng, *arrays, size=3, out=None):
    if name in CALLS:
        return CALLS[name](rng, *arrays, size, out)
    return getattr(rng, name)(*arrays, size=size, out=out)


@over(ARRAYS, "normal", "integers", "choice", "choice_with_mask")
@given(data=st.data(), size=st.sampled_from([3, 3, (0, 3), np.int8(3), [1, 3], 0, (), None]))
def test_samplers_with_awkward_arguments(name, data, size):
    arrays = [data.draw(hostile.arguments(array)) for array in ARRAYS[name]]

    def draw(*arrays):
        rng = nd.default_rng(0)
        try:
            return sample(name, rng, *arrays, size=size)
        except Exception:
            assert rng.state["calls"] == 0
            raise

    result = assert_agrees(draw, *arrays, what=name)
    assert is_refusal(result) or not any(np.isnan(leaf).any() for leaf in leaves(result))


@over([name for name in ARRAYS if name != "choice_with_mask"], "normal", "choice")
def test_samplers_with_awkward_sizes_and_outs(name):
    arrays, rng = ARRAYS[name], nd.default_rng(0)
    expected = sample(name, nd.default_rng(0), *arrays)
    for size in WRONG_SIZES:
        with hostile.unchanged(rng):
            assert is_refusal(outcome(sample, name, rng, *arrays, size=size)), size
    for bad in hostile.BAD_OUTS:
        out = bad(np.zeros_like(expected))
        if name == "choice" and np.shape(out) == (3,) and not isinstance(out, list):
            continue  # items may be of any dtype
        with hostile.unchanged(rng, out):
            assert is_refusal(outcome(sample, name, rng, *arrays, out=out)), out
    for good in hostile.GOOD_OUTS:
        out = good(np.zeros_like(expected))
        assert_same(sample(name, nd.default_rng(0), *arrays, out=out), expected)
    for i, array in enumerate(arrays):
        if (array.shape, array.dtype) == (expected.shape, expected.dtype):
            shared = [*arrays[:i], array.copy(), *arrays[i + 1 :]]
            assert_same(sample(name, nd.default_rng(0), *shared, out=shared[i][::-1]), expected)


REORDERINGS = {
    "permutation": lambda rng, x, axis: rng.permutation(x, axis),
    "permuted": lambda rng, x, axis: rng.permuted(x, axis=axis),
    "permuted flat": lambda rng, x, axis: rng.permuted(x),
    "choice": lambda rng, x, axis: rng.choice(x, 2, axis=axis),
    "distinct": lambda rng, x, axis: rng.choice(x, 2, False, axis=axis),
    "shuffle": lambda rng, x, axis: (rng.shuffle(x, axis), x)[1],
}


@pytest.mark.parametrize("name", REORDERINGS)
@given(
    shape=st.sampled_from([(5,), (3, 4), (0,), (2, 0), (1, 1)]),
    layout=st.sampled_from([*hostile.GOOD_OUTS, hostile.masked]),
    axis=st.integers(-1, 2),
)
def test_items_of_any_layout_move_alike_and_keep_their_mask(name, shape, layout, axis):
    places = np.arange(float(np.prod(shape))).reshape(shape)
    items = layout(places.copy())
    found, expected = (
        outcome(REORDERINGS[name], nd.default_rng(0), x, axis) for x in (items, places)
    )
    assert_same(found, expected)
    if layout is hostile.masked and not is_refusal(found):
        assert_same(np.ma.getmaskarray(found), expected % 2 == 0)


def test_a_mask_that_would_be_lost_is_refused():
    rng, items = nd.default_rng(0), hostile.masked(ITEMS)
    for call in (
        lambda: rng.permutation([items, items]),
        lambda: rng.choice([items, items]),
        lambda: rng.choice(items, out=np.zeros(3)),
        lambda: rng.permuted(items, out=np.zeros(4)),
        lambda: rng.shuffle(items.copy().harden_mask()),
        lambda: rng.choice(np.ma.array(3, mask=True)),
        lambda: rng.spawn(np.ma.array(3, mask=True)),
        lambda: nd.default_rng(items.astype(int)),
    ):
        with hostile.unchanged(rng), pytest.raises((TypeError, ValueError), match="mask"):
            call()


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just(ITEMS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=100)
@given(field=st.sampled_from([None, *nd.default_rng(0).state]), junk=JUNK, drop=hostile.rarely(5))
def test_a_state_is_taken_exactly_or_refused(field, junk, drop):
    rng, state = nd.default_rng(0), nd.default_rng(1).state
    if field is None:
        state = junk
    elif drop:
        del state[field]
    else:
        state[field] = junk
    if is_refusal(outcome(setattr, rng, "state", state)):
        assert rng.state == nd.default_rng(0).state
    else:
        assert repr(rng.state) == repr(state)


@over(TRANSFORMS, "affine")
@given(data=st.data(), batch=st.sampled_from([(), (2,), (0,)]))
def test_transforms_with_awkward_arguments(name, data, batch):
    t, shape = TRANSFORMS[name]
    inside = argument(batch + shape)
    x, y = (data.draw(hostile.arguments(array, spoil=2)) for array in (inside, t(inside)))
    assert_agrees(t, x, what="forward")
    assert_agrees(t.inv, y, what="inverse")
    assert_agrees(t.log_abs_det_jacobian, x, y, what="log_abs_det_jacobian")


def test_the_driver_takes_numpy_scalars_and_refuses_an_array_that_is_too_short():
    rows, done, saved = np.arange(5), np.empty(4, int), np.empty(1, int)
    CPU.map(_orders._SHUFFLE, (rows, saved, np.int64(0), np.int64(2), done[0, ...]), ())
    assert done[0] == 2
    with pytest.raises(ValueError, match="shape"):
        CPU.map(_orders._SHUFFLE, (np.zeros((2, 5), int), saved, 0, 2, done), (4,))


def test_reshaping_an_unchecked_parameter_does_not_reach_the_distribution():
    loc = np.arange(6.0)
    d = nd.Normal(loc, np.ones(1), validate_args=False)
    expected = d.log_prob(loc)
    loc.resize(3, 2)  # in place
    assert_same(d.log_prob(np.arange(6.0)), expected)


@pytest.mark.exhaustive
def test_bounds_checks_reach_our_kernels_whatever_the_cache_holds():
    script = f"""
        import numpy as np
        from numbadist._core.events.kernel import Kernel, Row
        {COMPILING}

        def entry(row: Row, i: int) -> float:
            return row[i]

        try:
            print(Kernel(entry)(np.arange(9.0)[:2], 5))
        except IndexError:
            print("caught")
    """
    assert [run(script, NUMBA_BOUNDSCHECK=flag) for flag in (0, 1)] == ["5.0", "caught"]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "names",
    [
        "Categorical-logits and not OneHot and not fits",
        "Multinomial-probs or Dirichlet-concentration or MultivariateNormal-scale_tril",
        "choice or categorical or any_layout",
    ],
)
def test_kernels_that_index_arrays_stay_within_bounds(names, request):
    files = [request.path, request.path.with_name("test_hostile_distributions.py")]
    chosen = ["-m", "", "-k", f"({names}) and not within_bounds", "-p", "no:cacheprovider"]
    chosen += ["--engine", "compiled"]
    python("-m", "pytest", "-q", *chosen, *files, cwd=request.config.rootpath, NUMBA_BOUNDSCHECK=1)
