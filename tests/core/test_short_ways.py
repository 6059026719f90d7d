"""Remembered plans, prototypes and the compiled intake change nothing but the time."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import numbadist as nd
from numbadist._core import intake, parameters, prototypes
from numbadist._core.calls import Calls
from numbadist._core.intake import Intake
from numbadist._wrappers import repeated
from tests.cases import over_cases

T, F32 = nd.transforms, np.float32
NUMBERS = st.sampled_from([0.5, 2.0, 3, 0, -1, -1e-60, 1e-60, 1e60, np.inf, np.nan, 2**60, 2**70])
SHAPES = st.sampled_from([(), (1,), (3,), (2, 1), (2, 3), (0,), (4,)])
LAYOUTS = {
    "plain": lambda a: a,
    "strided": lambda a: np.stack([a, a], -1)[..., 0],
    "repeated": lambda a: np.broadcast_to(a, (2, *a.shape)),
    "column": lambda a: a[..., None],
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "scalar": lambda a: a.ravel()[0] if a.size else a,
}


@st.composite
def arguments(draw):
    value = draw(st.one_of(st.sampled_from([1, 2.0]), NUMBERS))
    if draw(st.integers(0, 2)) == 0:
        return value
    array = np.ones(draw(SHAPES), draw(st.sampled_from([np.float64, F32, np.int64])))
    with np.errstate(all="ignore"):
        array.flat[-1:] = np.float64(value).astype(array.dtype)
    return LAYOUTS[draw(st.sampled_from(["plain"] * 5 + list(LAYOUTS)))](array)


@pytest.mark.engine("compiled")
@pytest.mark.parametrize("family", [nd.Normal, nd.Binomial, nd.Categorical, nd.Multinomial])
def test_the_compiled_intake_gives_what_python_would(family):
    form, taken = family._FORMS[0], []
    own = Intake(form)

    @settings(max_examples=500)
    @given(st.tuples(*[arguments()] * len(form.names)), st.booleans(), st.booleans())
    def compare(values, check, copy):
        references = list(map(sys.getrefcount, values))
        if (found := own.take(own.address, values, check, copy)) is not None:
            taken.append(found[3])
            expected = parameters.convert(form, values, None, None, copy and check)
            assert found[1:3] == expected[1:3]
            for j, domain in enumerate(form.domains):
                a, b = found[0][j], expected[0][j]
                assert type(a) is type(b)
                assert_array_equal(a, b, strict=True)
                assert not check or np.all(
                    (domain.low <= a + np.int64(0)) & (a + np.int64(0) <= domain.high)
                )
                if isinstance(a, np.ndarray):
                    assert a.flags.writeable == b.flags.writeable
                    assert np.shares_memory(a, values[j]) == (not (copy and check))
            del a, b, expected
        del found
        for value, before, after in zip(
            values, references, list(map(sys.getrefcount, values)), strict=True
        ):
            assert before == after or not isinstance(value, np.ndarray)

    compare()
    assert len(set(taken)) >= 4  # or little was compared


@pytest.mark.engine("compiled")
def test_the_compiled_intake_leaves_every_error_to_python():
    good = np.array([1.0, 2.0])
    assert intake.intake_for(nd.Normal._FORMS[0]).admits((good, good))
    with pytest.raises(ValueError, match=r"scale must be positive.*got -2.0 at index 1"):
        nd.Normal(good, good * [1, -1])
    with pytest.raises(ValueError, match=r"low must be less than high.*at index 1"):
        nd.Uniform(good, 1.5)
    with pytest.raises(ValueError, match="does not broadcast"):
        nd.Normal(good, np.ones(3))


def assert_same(found, expected):
    if isinstance(expected, tuple | dict):
        assert len(found) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_same(found[key], expected[key])
    else:
        assert type(found) is type(expected)
        assert_array_equal(found, expected, strict=True)


@over_cases()
@pytest.mark.parametrize("dtype", [np.float64, F32])
def test_a_remembered_plan_serves_the_next_law(case, dtype):
    for shapes in ([None] * 9, [(3,), *[None] * 8]):
        for seed in range(2):
            d = case.family(**case.random_params(np.random.default_rng(seed), shapes, dtype))
            key, shape = nd.default_rng(0)._key, (5, *d.batch_shape)
            assert_same(x := d.sample(5, rng=0), Calls._draw(d, shape, key, None, None))
            x = x if case.discrete or x.dtype.kind == "c" else x.astype(dtype)
            assert_same(d.log_prob(x), Calls._evaluate(d, "log_prob", x))
            assert_same(d.grad_log_prob(x), Calls._differentiate(d, "grad_log_prob", x))
            method = "log_likelihood_and_grad"
            assert_same(d.log_likelihood_and_grad(x), Calls._likelihood(d, method, x, None))


def test_a_remembered_float32_kernel_is_not_used_beyond_its_range():
    x = np.array([0.0, 1e-39], F32)
    for scale in (1.0, 1e-39, 1.0):
        d = nd.Normal(np.zeros(2, F32), np.full(2, scale, F32))
        assert_same(d.log_prob(x), Calls._evaluate(d, "log_prob", x))
        assert np.isfinite(d.log_prob(x)).all()


def test_one_remembered_law_of_counts_still_has_its_tables():
    d = nd.Poisson(4.0)
    d.sample(2000, dtype=np.int64)
    key = nd.default_rng(0)._key
    assert_same(d.sample(5000, rng=0, dtype=np.int64), Calls._draw(d, (5000,), key, None, None))


@pytest.mark.parametrize(
    "engine", [pytest.param(n, marks=pytest.mark.engine(n)) for n in ("interpreted", "compiled")]
)
class TestOneDraw:
    @pytest.mark.parametrize(
        "numbers", [(1.0, 2.0), (1, 2), (np.float64(1), 2), (F32(1), 2), (2**60, 1)]
    )
    def test_is_the_first_of_many(self, numbers, engine):
        assert_same(nd.default_rng(0).normal(*numbers), nd.default_rng(0).normal(*numbers, 3)[0])
        assert_same(nd.default_rng(0).integers(10), nd.default_rng(0).integers(0, [10, 10])[0])

    @pytest.mark.parametrize(
        ("method", "numbers"),
        [
            ("normal", (1.0, -2.0)),
            ("normal", (np.nan, 1.0)),
            ("normal", (1.0, "2")),
            ("normal", (1.0, 10**400)),
            ("uniform", (2.0, 1.0)),
            ("integers", (3, 3)),
            ("integers", (2**63 + 1,)),
        ],
    )
    def test_of_bad_numbers_raises_and_changes_nothing(self, method, numbers, engine):
        rng = nd.default_rng(0)
        with pytest.raises((ValueError, TypeError), match=method):
            getattr(rng, method)(*numbers)
        assert rng.state == nd.default_rng(0).state
        assert rng.normal() == nd.default_rng(0).normal()


def normals(k, dtype=np.float64, **options):
    return nd.Normal(np.array([0.1, k], dtype), np.array([1, 2], dtype), **options)


WRAPPERS = {
    "truncated": lambda k: nd.Truncated(nd.Exponential(abs(k)), 0, 4 + k),
    "batch": lambda k: nd.Censored(normals(k), np.array([-1.0, -k * k])),
    "inflated": lambda k: nd.ZeroInflated(nd.Poisson(3 + k), abs(k) / 4),
    "scaled": lambda k: k * nd.Gamma(2.0, 1.0) + 1,
    "nested": lambda k: nd.Truncated(k * nd.Normal() + 1, 0.0),
    "power": lambda k: nd.Uniform(k, 3.0) ** 2,
    "tanh": lambda k: nd.TransformedDistribution(
        normals(k, F32, validate_args=False), [T.TanhTransform()], validate_args=False
    ),
    "mixture": lambda k: nd.MixtureSameFamily(nd.Categorical([1.0, abs(k)]), normals(k)),
    "unlike": lambda k: nd.Mixture([nd.Normal(k), nd.Exponential(1.0)], [1, abs(k)]),
    "independent": lambda k: nd.Independent(normals(k), int(k > 0)),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_prototype_serves_other_values(name):
    """The sign of k, and whether it is 1, change some compositions' kernels."""
    x = np.array([[0.0, 0.25], [1.0, 0.5], [2.0, -0.5]])

    def results(d, evaluate):
        tails = () if d.event_shape else ("cdf", "log_sf")
        found = [evaluate(d, f, y) for f in ("log_prob", *tails) for y in (x, x.astype(F32))]
        return *found, d.sample(3, rng=0), *([evaluate(d, "log_prob", 0.5)] if tails else [])

    numbers = [2.0, 1.0, -1.5, 0.5, -2.0]
    followed = [results(d := WRAPPERS[name](k), type(d)._evaluate) for k in numbers]
    assert d._prototype is not None
    for k, found in zip(numbers, followed, strict=True):
        prototypes.PROTOTYPES.clear()
        repeated._CONSTRUCTORS.clear()
        assert_same(found, results(WRAPPERS[name](k), Calls._evaluate))


def test_a_prototype_still_checks_values():
    for _ in range(3):
        nd.Truncated(nd.Normal(), 0.0, 1.0), nd.ZeroInflated(nd.Poisson(1.0), 0.5).log_prob(0.0)
        nd.ZeroInflated(normals(1.0, validate_args=False), 0.5, validate_args=False)
    with pytest.raises(ValueError, match="low must be at most high"):
        nd.Truncated(nd.Normal(), 2.0, 1.0)
    with pytest.raises(ValueError, match=r"gate must be in \[0, 1\]"):
        nd.ZeroInflated(nd.Poisson(1.0), 1.5)
    d = nd.ZeroInflated(normals(np.nan, validate_args=False), 0.5, validate_args=False)
    assert np.isnan(d.log_prob(np.zeros(2))).tolist() == [False, True]


def test_an_unvalidated_composition_follows_its_arrays():
    loc = np.zeros(2)
    for _ in range(2):
        d = nd.Truncated(nd.Normal(loc, 1.0, validate_args=False), 0.0, validate_args=False)
        d.log_prob(x := np.ones((9, 2)))
        loc += 1
        assert_same(d.log_prob(x), nd.Truncated(nd.Normal(loc, 1.0), 0.0).log_prob(x))


def test_a_prototype_gives_way_to_an_integer_that_no_float_holds():
    prototypes.PROTOTYPES.clear()
    repeated._CONSTRUCTORS.clear()
    for high in (10, 2**60 + 1, 10, 2**60 + 1):
        d = nd.ZeroInflated(nd.DiscreteUniform(1, high), 0.5)
        assert d.log_prob(3.0) == pytest.approx(np.log(0.5 / (high - 1)), rel=1e-14)
