"""What users stored keeps opening. The fixtures are never rewritten: a new format adds new ones."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import numbadist as nd

FIXTURES = Path(__file__).parents[1] / "fixtures"


def next_word(rng):
    return rng.integers(2**64, dtype=np.uint64)


def assert_is_the_stored_generator(rng):
    expected = nd.default_rng(2024)  # its stream is pinned by test_bits.py
    expected.random(3), expected.spawn(2)
    assert next_word(rng) == next_word(expected)
    assert next_word(rng.spawn(1)[0]) == next_word(expected.spawn(1)[0])


def test_state_version_1():
    rng = nd.default_rng()
    rng.state = json.loads((FIXTURES / "state-v1.json").read_text())
    assert_is_the_stored_generator(rng)


def test_pickles_version_1():
    stored = pickle.loads((FIXTURES / "pickles-v1.pickle").read_bytes())
    assert_is_the_stored_generator(stored["generator"])
    assert list(map(repr, stored["distributions"])) == [
        "Normal(loc=1.0, scale=2.0)",
        "ComplexNormal(loc=(1+2j), scale=3.0, dtype=complex64)",
        "Uniform(low=[0.0, 1.0], high=5.0)",
        "Laplace(loc=0.0, scale=[1.0, 2.0], dtype=float32)",
        "Exponential(scale=2.0)",
        "Gamma(concentration=2.5, rate=-1.0)",
        "Poisson(rate=3.0, dtype=int32)",
        "DiscreteUniform(low=-5, high=9223372036854775808)",
        "Bernoulli(logits=0.5)",
        "Categorical(probs=[1.0, 3.0])",
    ]
    normal, _, uniform, laplace, *_ = stored["distributions"]
    normal.sample()
    assert stored["generator"].state["calls"] == 3
    assert uniform.log_prob(np.float32(2)).dtype == np.float32
    assert laplace.sample().tolist() == laplace.sample(rng=np.random.default_rng(5)).tolist()


def test_every_form_of_every_family_version_1():
    stored = pickle.loads((FIXTURES / "catalogue-v1.pickle").read_bytes())
    assert len({type(d) for d, _ in stored}) == 56
    for d, params in stored:
        assert {name: value.tolist() for name, value in d.params.items()} == params


def test_wrappers_and_transforms_version_1():
    stored = pickle.loads((FIXTURES / "wrappers-v1.pickle").read_bytes())
    assert list(map(repr, stored["transforms"])) == [
        "AbsTransform()",
        "AffineTransform(loc=[1.0, 2.0], scale=-2, event_dim=1)",
        "CatTransform(tseq=[ExpTransform(), SigmoidTransform()], dim=-1, lengths=[1, 2])",
        "ComposeTransform(parts=[SoftplusTransform(), PowerTransform(exponent=2.0)])",
        "CorrCholeskyTransform()",
        "CumulativeDistributionTransform(distribution=Normal(loc=0.0, scale=1.0))",
        "IndependentTransform(base_transform=TanhTransform().inv, reinterpreted_batch_ndims=1)",
        "LowerCholeskyTransform()",
        "PositiveDefiniteTransform()",
        "ReshapeTransform(in_shape=(2, 3), out_shape=(6,))",
        "SoftmaxTransform()",
        "StackTransform(tseq=[StickBreakingTransform()], dim=-2)",
        "_IntervalTransform(low=[0.0, -inf], high=1.0)",
    ]
    assert list(map(repr, stored["wrappers"])) == [
        "Independent(base_distribution=Normal(loc=[0.0, 1.0], scale=1.0), "
        "reinterpreted_batch_ndims=1)",
        "MixtureSameFamily(mixture_distribution=Categorical(logits=[0.0, -inf]), "
        "component_distribution=Normal(loc=[0.0, 1.0], scale=1.0))",
        "TransformedDistribution(base_distribution=Normal(loc=0.0, scale=1.0, dtype=float32), "
        "transforms=[TanhTransform(), AffineTransform(loc=1, scale=2, event_dim=0)])",
        "Truncated(d=Normal(loc=0.0, scale=1.0), low=40.0)",
        "Censored(d=Poisson(rate=3.0), high=[4.0, 5.0], dtype=int32)",
        "ZeroInflated(d=Normal(loc=0.0, scale=1.0), gate=2.0)",
    ]
    affine, x = stored["transforms"][1], np.ones(2)
    assert affine.inv(affine(x)) is x
    seeded = stored["wrappers"][3]
    assert seeded.sample() == seeded.sample(rng=5)


@pytest.mark.parametrize(
    "stored", [nd.Normal(), nd.Independent(nd.Normal(), 0), nd.transforms.ExpTransform()], ids=repr
)
def test_a_pickle_from_a_later_release_is_refused(stored):
    load, (record,), *_ = stored.__reduce_ex__(4)
    with pytest.raises(ValueError, match="version 2"):
        load(record | {"version": 2})


class Labelled(nd.Normal):
    def __init__(self, label):
        super().__init__(1.0, 2.0)
        self.label = label


class Positive(nd.Truncated):
    def __init__(self, d):
        super().__init__(d, low=0)
        self.label = "positive"


class Doubling(nd.transforms.AffineTransform):
    def __init__(self):
        super().__init__(0, 2)


def test_subclasses_of_wrappers_and_transforms_keep_their_types():
    d = nd.TransformedDistribution(Positive(nd.Normal()), Doubling().with_cache())
    copy = pickle.loads(pickle.dumps(d))
    assert (type(copy.base_dist), copy.base_dist.label) == (Positive, "positive")
    assert type(copy.transforms[0]) is Doubling
    assert copy.replace(**{"transforms.0.scale": 4}).log_prob(2) == d.log_prob(1) - np.log(2)


def test_a_subclass_keeps_its_type_and_attributes():
    copy = pickle.loads(pickle.dumps(Labelled("height")))
    assert (type(copy), copy.label, copy.scale) == (Labelled, "height", 2.0)
