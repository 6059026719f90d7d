"""Generator, the default generator, and the `rng=` argument."""

import copy
import inspect
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import numbadist as nd
from tests.fit import SIGNIFICANCE, assert_fits

SHARED = {
    "random": (),
    "uniform": (-1.0, 3.0),
    "standard_normal": (),
    "normal": (1.0, 2.0),
    "laplace": (1.0, 2.0),
    "standard_exponential": (),
    "exponential": (3.0,),
    "standard_gamma": (0.7,),
    "gamma": (2.5, 3.0),
    "poisson": (12.0,),
    "standard_cauchy": (),
    "gumbel": (1.0, 2.0),
    "logistic": (1.0, 2.0),
    "lognormal": (1.0, 0.5),
    "rayleigh": (3.0,),
    "weibull": (1.7,),
    "pareto": (2.5,),
    "geometric": (0.2,),
    "integers": (-3, 40),
    "beta": (0.7, 2.5),
    "chisquare": (3.0,),
    "f": (3.0, 7.0),
    "noncentral_chisquare": (0.5, 3.0),
    "noncentral_f": (3.0, 7.0, 2.0),
    "standard_t": (3.0,),
    "triangular": (-1.0, 0.5, 4.0),
    "vonmises": (2.5, 3.0),
    "wald": (2.0, 0.7),
    "power": (0.4,),
    "binomial": (60, 0.7),
    "negative_binomial": (2.5, 0.3),
    "hypergeometric": (40, 25, 30),
    "zipf": (3.2,),
    "logseries": (0.8,),
}
OWN = {
    "dirichlet": ([1.0, 2.0], 100),
    "multinomial": (9, [0.4, 0.6], 100),
    "multivariate_hypergeometric": ([9, 12], 8, 100),
    "multivariate_normal": ([0.0, 1.0], np.eye(2), 100),
    "categorical": ([0.0, 1.0, 0.5], 100),
    "dropout_mask": (100, 0.5),
    "choice_with_mask": (np.ones(100, bool), 20),
}
TESTED_ELSEWHERE = (
    *("choice", "shuffle", "permutation", "permuted", "bytes"),
    *("states", "stream_key", "resample"),
)
INTEGER_TYPES = [
    np.bool_,
    *(np.dtype(f"{kind}{size}").type for kind in "iu" for size in (1, 2, 4, 8)),
]


def call(source, name):
    if name in SHARED:
        return getattr(source, name)(*SHARED[name], size=100)
    result = getattr(source, name)(*OWN[name])
    return result[0] if isinstance(result, tuple) else result


def test_has_every_method_of_numpys_with_its_arguments():
    theirs = np.random.default_rng(0)
    for name in {name for name in dir(theirs) if name[0] != "_"} - {"bit_generator"}:
        wanted = inspect.signature(getattr(theirs, name)).parameters
        ours = inspect.signature(getattr(nd.default_rng(0), name)).parameters
        assert list(ours)[: len(wanted)] == list(wanted), name
        for key in wanted.keys() - {"dtype"}:
            assert (ours[key].kind, ours[key].default) == (wanted[key].kind, wanted[key].default)


def test_every_sampler_is_tested_and_is_a_module_function():
    samplers = {name for name in dir(nd.Generator) if name[0] != "_"}
    samplers -= {"state", "spawn", "to_numpy"}
    assert samplers == {*SHARED, *OWN, *TESTED_ELSEWHERE}
    assert samplers <= set(nd.random.__all__)
    assert all(getattr(nd.random, name).__name__ == name for name in samplers)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", SHARED)
def test_matches_numpy(name):
    ours, theirs = getattr(nd.default_rng(0), name), getattr(np.random.default_rng(0), name)
    x, y = (method(*SHARED[name], size=200_000) for method in (ours, theirs))
    assert x.dtype == y.dtype
    assert stats.ks_2samp(x, y).pvalue > SIGNIFICANCE
    assert np.isscalar(ours(*SHARED[name]))


@pytest.mark.parametrize("name", SHARED)
def test_out_and_dtype(name):
    dtype = np.int32 if call(np.random.default_rng(0), name).dtype.kind == "i" else np.float32
    out = np.empty((4, 5), dtype)
    assert getattr(nd.default_rng(0), name)(*SHARED[name], out=out) is out
    expected = getattr(nd.default_rng(0), name)(*SHARED[name], size=(4, 5), dtype=dtype)
    assert_array_equal(out, expected, strict=True)


@pytest.mark.parametrize("name", [*SHARED, *OWN])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_default_generator_repeats_a_seed_and_not_itself(name, seed):
    nd.seed(seed)
    rng, draws = nd.default_rng(seed), [call(nd.random, name) for _ in range(3)]
    assert len({draw.tobytes() for draw in draws}) == 3
    for draw in draws:
        assert_array_equal(draw, call(rng, name))


def test_numpy_size_rule():
    assert nd.random.normal([0.0, 1.0, 2.0], [[1.0], [2.0]]).shape == (2, 3)
    assert nd.random.normal([0.0, 1.0, 2.0], size=(4, 3)).shape == (4, 3)
    assert nd.random.normal(size=0).shape == (0,)
    for size in (4, (3, 1), ()):
        with pytest.raises(ValueError, match="size"):
            nd.random.normal([0.0, 1.0, 2.0], size=size)
    with pytest.raises(TypeError, match="size"):
        nd.random.normal(size=[1.0])


def test_normal_takes_any_mix():
    single = np.array([1, 2], np.float32)
    assert_array_equal(nd.random.normal(single, 0.0), single, strict=True)
    assert nd.random.normal(1.0, single).dtype == np.float32
    assert nd.random.normal(single, np.ones(2)).dtype == np.float64
    assert nd.random.normal(1 + 2j, 0.0) == 1 + 2j
    for dtype in (np.complex64, np.complex128):
        z = nd.random.normal(np.full(200_000, 1 + 2j, dtype), 3.0)
        assert z.dtype == dtype
        assert_fits(z.imag, stats.norm(2, 3 / np.sqrt(2)))


def test_zero_scales_and_shapes_are_allowed_and_negative_ones_are_not():
    rng = nd.default_rng(0)
    draws = (
        rng.uniform(2, 2),
        rng.laplace(2, 0),
        rng.exponential(0),
        rng.gamma(0),
        rng.gamma(2, 0),
        rng.poisson(0),
    )
    assert draws == (2, 2, 0, 0, 0, 0)
    assert (rng.gumbel(2, 0), rng.logistic(2, 0), rng.lognormal(0, 0)) == (2, 2, 1)
    assert (rng.rayleigh(0), rng.weibull(0), rng.geometric(1)) == (0, 0, 1)
    before = rng.state
    for name, params in [
        ("uniform", (2, 1)),
        ("normal", (0, -1)),
        ("gamma", (-1,)),
        ("poisson", (np.nan,)),
    ]:
        with pytest.raises(ValueError, match=rf"Generator\.{name}: "):
            getattr(rng, name)(*params)
    assert rng.state == before


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_integers_reach_both_ends_of_every_type(dtype):
    low, high = (
        (0, 1) if dtype is np.bool_ else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    )
    for first in (low, high - 1):
        x = nd.random.integers(first, first + 1, 100, dtype, endpoint=True)
        assert x.dtype == dtype
        assert set(x.tolist()) == {first, first + 1}
    x = nd.random.integers([low, high], [low + 1, high + 1], dtype=dtype)
    assert x.tolist() == [low, high]
    whole = nd.random.integers(low, high + 1, 10_000, dtype)
    assert abs(np.mean(whole > (low + high) // 2) - 0.5) < 0.025
    for bounds in ((low - 1, high), (low, high + 2), (1, 1)):
        with pytest.raises(ValueError, match=r"Generator\.integers"):
            nd.random.integers(*bounds, dtype=dtype)


def test_categorical():
    x = nd.random.categorical([[0.0, -np.inf, np.log(3)], [-np.inf, 0.0, -np.inf]], 100_000)
    assert x.shape == (2, 100_000)
    assert_fits(x[0], stats.rv_discrete(values=([0, 2], [0.25, 0.75])))
    assert_array_equal(x[1], 1)
    assert nd.random.categorical(np.zeros((2, 3, 4), np.float32), 1).shape == (2, 3, 1)


@pytest.mark.parametrize("shape", [(), (0,), (3, 7), (5_000_003,)])
def test_a_packed_mask_is_the_same_mask(shape):
    mask = nd.default_rng(0).dropout_mask(shape, 0.8)
    assert (mask.dtype, mask.shape) == (bool, shape)
    assert_array_equal(
        nd.default_rng(0).dropout_mask(shape, 0.8, packed=True), np.packbits(mask), strict=True
    )


def test_dropout_keeps_its_share():
    assert_fits(nd.random.dropout_mask(10**6, 0.8).astype(int), stats.bernoulli(0.8))
    assert nd.random.dropout_mask((2, 3), [0.0, 1.0, 1.0], packed=True).tolist() == [0b01101100]
    with pytest.raises(ValueError, match="keep_prob"):
        nd.random.dropout_mask(3, 1.5)


def test_choice_with_mask_pads_when_entries_run_out():
    mask = np.array([[True, False, True], [False, False, True]])
    index, valid = nd.random.choice_with_mask(mask, 5)
    assert valid.tolist() == [True] * 3 + [False] * 2
    assert sorted(index[:3].tolist()) == np.argwhere(mask).tolist()
    assert_array_equal(index[3:], np.zeros((2, 2), np.int64), strict=True)
    assert not nd.random.choice_with_mask(~np.ones((2, 2), bool), 3)[1].any()
    assert nd.random.choice_with_mask(mask, 0)[0].shape == (0, 2)
    with pytest.raises(TypeError, match="bool"):
        nd.random.choice_with_mask([0.5, 1.0], 1)


def test_choice_with_mask_favours_no_ordered_pair():
    pairs = [nd.random.choice_with_mask([True] * 4, 2)[0][:, 0] @ [4, 1] for _ in range(3000)]
    counts = np.bincount(pairs, minlength=16).reshape(4, 4)
    assert not counts.diagonal().any()
    assert stats.chisquare(counts[~np.eye(4, dtype=bool)]).pvalue > SIGNIFICANCE


def test_state_survives_json_and_restores_draws_and_children():
    rng = nd.default_rng(0)
    rng.random(3), rng.spawn(2)
    state = json.loads(json.dumps(rng.state))
    expected = rng.random(), rng.spawn(1)[0].random()
    other = nd.default_rng()
    other.state = state
    assert (other.random(), other.spawn(1)[0].random()) == expected


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"version": None},
        {"key": "12"},
        {"key": 5},
        {"calls": -1},
        {"children": 1.0},
        {"bit_generator": "PCG64"},
    ],
)
def test_a_malformed_state_is_refused(change):
    rng = nd.default_rng(0)
    before = rng.state
    with pytest.raises(ValueError, match="state"):
        rng.state = nd.default_rng(1).state | change
    assert rng.state == before


def test_children_are_independent_and_leave_the_parent_alone():
    rng = nd.default_rng(0)
    family = [*rng.spawn(2), *rng.spawn(1), rng]
    family += family[0].spawn(2)
    draws = np.array([member.standard_normal(100_000) for member in family])
    assert abs(np.corrcoef(draws) - np.eye(6)).max() < 0.015
    assert_array_equal(draws[3], nd.default_rng(0).standard_normal(100_000))


def test_every_kind_of_rng():
    d, expected = nd.Normal(), nd.default_rng(0).standard_normal(3)
    for rng in (0, np.int64(0), np.random.SeedSequence(0), nd.default_rng(0)):
        assert_array_equal(d.sample(3, rng=rng), expected)
    first, second = np.random.default_rng(0), np.random.default_rng(0)
    assert d.sample(rng=first) == d.sample(rng=second) != d.sample(rng=first)
    for wrong, error in ((1.5, TypeError), ("0", TypeError), (-1, ValueError)):
        with pytest.raises(error, match=r"rng must|seed must"):
            d.sample(rng=wrong)


def test_the_call_wins_over_the_constructor_which_wins_over_the_default():
    d, default = nd.Normal(rng=1), nd.random.normal.__self__
    before = default.state
    assert d.sample(rng=2) == nd.default_rng(2).normal()
    assert d.sample() == nd.default_rng(1).normal()
    assert default.state == before


def test_copies_do_not_freeze_the_default_generator():
    d = nd.Normal()
    copies = [d, copy.deepcopy(d), pickle.loads(pickle.dumps(d))]
    assert len({other.sample() for other in copies}) == 3
    nd.seed(4)
    assert copies[2].sample() == nd.default_rng(4).normal()


def test_one_pickle_keeps_a_shared_generator_shared():
    rng = nd.default_rng(0)
    first, second, own = pickle.loads(pickle.dumps([nd.Normal(rng=rng), nd.Normal(rng=rng), rng]))
    assert [first.sample(), second.sample(), own.normal()] == [rng.normal() for _ in range(3)]
