"""A change of draws is always a decision."""

import numpy as np
import pytest

import numbadist as nd
from tests.pinned.draws import COUNT_METHODS, GROUPS, MANY, OWN_METHODS, REAL_METHODS
from tests.pinned.record import agree, load, record, summarize

PINS = load()


@pytest.mark.filterwarnings("ignore:Zipf.*passed int64")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if group.usual else [pytest.mark.exhaustive])
        for name, group in GROUPS.items()
    ],
)
def test_draws_are_as_pinned(name):
    found = {label: record(call) for label, call in GROUPS[name].calls.items()}
    changes = [
        f"{label}: {PINS[name][label]} has become {draws}"
        for label, draws in found.items()
        if not agree(draws, PINS[name][label])
    ]
    advice = f"If that is meant, run `python -m tests.pinned '{name}'` and tell the changelog."
    assert not changes, "\n".join([*changes, advice])


def test_every_call_has_a_pin_and_every_pin_a_call():
    calls = {(name, label) for name, group in GROUPS.items() for label in group.calls}
    assert calls == {(name, label) for name, pins in PINS.items() for label in pins}


def test_every_method_of_the_generator_is_pinned():
    pinned = {*REAL_METHODS, *COUNT_METHODS, *(name.split()[0] for name in OWN_METHODS)}
    methods = {name for name in dir(nd.Generator) if callable(getattr(nd.Generator, name))}
    assert {name for name in methods - pinned if name[0] != "_"} == {
        "spawn",
        "states",
        "stream_key",
        "to_numpy",
    }


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_a_pin_notices_one_late_draw_but_not_rounding(dtype):
    rng = np.random.default_rng(0)
    x = rng.gamma(3.0, 100.0, MANY).astype(dtype)
    pin = summarize(x)
    for place in (0, 777, MANY - 1):
        other = x.copy()
        other[place] *= 2
        assert not agree(summarize(other), pin)
    assert not agree(summarize(np.concatenate([x[:-2], x[:-3:-1]])), pin)
    if dtype is not np.int64:
        assert agree(summarize(x + np.spacing(x) * rng.integers(-2, 3, MANY).astype(dtype)), pin)
