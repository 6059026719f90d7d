"""What users stored keeps opening. The fixtures are never rewritten: a new format adds new ones."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import numbadist as nd

FIXTURES = Path(__file__).with_name("fixtures")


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


def test_a_pickle_from_a_later_release_is_refused():
    load, (record,), _ = nd.Normal().__reduce__()
    with pytest.raises(ValueError, match="version 2"):
        load(record | {"version": 2})


class Labelled(nd.Normal):
    def __init__(self, label):
        super().__init__(1.0, 2.0)
        self.label = label


def test_a_subclass_keeps_its_type_and_attributes():
    copy = pickle.loads(pickle.dumps(Labelled("height")))
    assert (type(copy), copy.label, copy.scale) == (Labelled, "height", 2.0)
