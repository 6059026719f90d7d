"""Hypothesis drives every constructor and method. A result is right, NaN or a clear error.

Right means what plain arrays give, and what each element of the batch gives when it stands alone.
"""

import copy
import pickle

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import numbadist as nd
from numbadist._registry import built_ins
from tests.faults import hostile
from tests.faults.hostile import assert_agrees, assert_same, is_refusal, leaves, outcome
from tests.faults.subjects import KINDS, SUBJECTS, over_subjects

USUAL = "Normal-scale", "Categorical-logits"
WITH_OUT = "log_prob", "prob", "cdf", "sf", "log_cdf", "log_sf", "icdf", "isf"


def pulled_back(d, x, weights):
    z, pullback = d.rsample_vjp(rng=0)
    return z, pullback(x)


def method(name):
    return lambda d, x: getattr(d, name)(x)


# Each takes the distribution, then as many as it needs of x and the weights.
OF_THE_LAW = {
    "mean": lambda d: d.mean,
    "variance": lambda d: d.variance,
    "stddev": lambda d: d.stddev,
    "entropy": lambda d: d.entropy(),
    "perplexity": lambda d: d.perplexity(),
    "grad_entropy": lambda d: d.grad_entropy(),
    "fisher_information": lambda d: d.fisher_information(),
    "kl_divergence": lambda d: nd.kl_divergence(d, d),
    "grad_kl_divergence": lambda d: nd.grad_kl_divergence(d, d),
}
OF_A_VALUE = {
    name: method(name) for name in (*WITH_OUT, "grad_log_prob", "grad_log_cdf", "grad_log_sf")
}
OF_THE_BATCH = {
    "mode": lambda d: d.mode,
    "sample": lambda d: d.sample(rng=0),
    "sample_n": lambda d: d.sample_n(2, rng=0),
    "rsample": lambda d: d.rsample(0, rng=0),
    "structure": lambda d: (d.batch_shape, d.event_shape, d.has_rsample, d.has_enumerate_support),
    "repr": lambda d: repr(d).startswith(type(d).__name__),
    "expand": lambda d: d.expand((1, *d.batch_shape)).sample(rng=0),
    "copies": lambda d: [
        twin.sample(rng=0)
        for twin in (d.replace(), d.to("cpu"), d.astype(d.dtype), copy.deepcopy(d))
    ],
    "pickle": lambda d: pickle.loads(pickle.dumps(d)).sample(rng=0),
}
OF_DATA = {
    "log_likelihood": lambda d, x, weights: d.log_likelihood(x, weights),
    "log_likelihood_and_grad": lambda d, x, weights: d.log_likelihood_and_grad(x, weights),
    "rsample_vjp": pulled_back,
    "support": lambda d, x, weights: d.support.check(d.sample(rng=0)),
}


def shapes(subject):
    return st.sampled_from([(3,), (3,), (0,), (2, 1)] + [()] * subject.numbers)


def points(subject, shape):
    """Floats inside the support, with the given batch shape."""
    x = np.asarray(subject.build(**subject.params(shape)).sample(rng=1))
    return x.astype(np.result_type(x, float))


def test_every_distribution_is_a_subject():
    families = set(built_ins(nd.Distribution).values()) - set(built_ins(nd.Family).values())
    assert {type(s.build(**s.params((1,)))) for s in SUBJECTS} == families


@over_subjects(*USUAL, in_ci=KINDS)
@given(data=st.data(), validate=st.booleans())
def test_awkward_arguments_give_what_plain_ones_do(subject, data, validate):
    shape = data.draw(shapes(subject))
    params = {k: data.draw(hostile.arguments(p), label=k) for k, p in subject.params(shape).items()}

    def build(side):
        given = {name: getattr(argument, side) for name, argument in params.items()}
        return outcome(subject.build, **given, validate_args=validate)

    d = build("given")
    if any(argument.plain is None for argument in params.values()):
        assert is_refusal(d)
        return
    plain = build("plain")
    if is_refusal(d) or is_refusal(plain):
        return assert_same(d, plain)
    inside = points(subject, shape)
    event = inside.shape[len(shape) :]
    if inside.size and data.draw(hostile.rarely(4)):
        first = inside.reshape(-1, *event)[0, ...]
        inside = np.broadcast_to(first, data.draw(st.sampled_from([(), (0, 1, 1)])) + event)
    x = data.draw(hostile.arguments(inside, spoil=2), label="x")
    weights = data.draw(hostile.arguments(np.ones(shape)), label="weights")
    law = hostile.Argument(d, plain)
    for name, call in (OF_THE_LAW | OF_THE_BATCH).items():
        assert_agrees(call, law, what=name)
    for name, call in OF_A_VALUE.items():
        assert_agrees(call, law, x, what=name)
    for name, call in OF_DATA.items():
        if (x.plain is not None and weights.plain is not None) or "likelihood" in name:
            assert_agrees(call, law, x, weights, what=name)


@over_subjects(*USUAL)
@given(data=st.data())
def test_unchecked_elements_are_right_or_nan_whatever_their_neighbours(subject, data):
    params = {k: data.draw(hostile.spoiled(p, 2), label=k) for k, p in subject.params((3,)).items()}
    x = data.draw(hostile.spoiled(points(subject, (3,)), 2), label="x")
    d = outcome(subject.build, **params, validate_args=False)
    if is_refusal(d):  # an integer that cannot be stored
        assert is_refusal(outcome(subject.build, **params))
        return
    calls = OF_A_VALUE | {name: lambda d, x, f=f: f(d) for name, f in OF_THE_LAW.items()}
    together = {name: outcome(call, d, x) for name, call in calls.items()}
    for i in range(3):
        alone = outcome(subject.build, **{name: p[i : i + 1] for name, p in params.items()})
        is_subnormal = any(
            np.any((abs(p[i] + 0.0) < 1e-300) & (p[i] != 0)) for p in params.values()
        )
        for name, result in together.items():
            if is_refusal(result):
                continue
            own = [leaf[i : i + 1] for leaf in leaves(result)]
            if is_refusal(alone) or (name in WITH_OUT and np.isnan(x[i]).any()):
                assert all(np.isnan(leaf).any() for leaf in own), f"{name} of element {i}: {own}"
            elif not (is_subnormal and any(np.isnan(leaf).any() for leaf in own)):
                assert_same(own, outcome(calls[name], alone, x[i : i + 1]), f"{name} at {i}")


@over_subjects(*USUAL, in_ci=KINDS)
@settings(max_examples=15)
@given(data=st.data(), validate=st.booleans())
def test_an_out_is_filled_or_is_refused_untouched(subject, data, validate):
    shape, rng = data.draw(shapes(subject)), nd.default_rng(0)
    d, x = subject.build(**subject.params(shape), validate_args=validate), points(subject, shape)
    calls = {name: lambda out, name=name: getattr(d, name)(x, out=out) for name in WITH_OUT}
    calls["sample"] = lambda out: d.sample(1, rng=rng, out=out)
    calls["rsample_vjp"] = lambda out: d.rsample_vjp(1, rng=rng, out=out)[0]
    good, bad = (data.draw(st.sampled_from(outs)) for outs in (hostile.GOOD_OUTS, hostile.BAD_OUTS))
    for name, call in calls.items():
        state, expected = rng.state, outcome(call, None)
        if isinstance(expected, NotImplementedError):
            continue
        rng.state, blank = state, np.zeros_like(expected)
        with hostile.unchanged(rng, out := bad(blank)):
            assert is_refusal(outcome(call, out)), name
        out = good(blank)
        assert call(out) is out
        assert_same(out, expected, name)


@over_subjects(*USUAL)
@settings(max_examples=8)
@given(data=st.data(), turn=st.sampled_from([1, -1]))
def test_an_out_may_overlap_any_input(subject, data, turn):
    inputs = subject.params((3,)) | {"x": points(subject, (3,))}
    shared = data.draw(st.sampled_from(list(inputs)))

    def call(name, x, out, **params):
        d = subject.build(**params, validate_args=False)
        return d.sample(rng=0, out=out) if name == "sample" else getattr(d, name)(x, out=out)

    for name in (*WITH_OUT, "sample"):
        expected = outcome(call, name, out=None, **inputs)
        if isinstance(expected, NotImplementedError):
            continue
        source = inputs[shared]
        memory = np.zeros(source.nbytes + expected.nbytes, np.uint8)
        inside = memory[: source.nbytes].view(source.dtype).reshape(source.shape)
        inside[...] = source
        out = memory[: expected.nbytes].view(expected.dtype).reshape(expected.shape)[::turn]
        assert_same(call(name, out=out, **inputs | {shared: inside}), expected, name)


@over_subjects("Normal-scale", keep=lambda subject: "-real" not in subject.name, in_ci=KINDS)
@settings(max_examples=12)
@given(data=st.data())
def test_fits_of_awkward_data(subject, data):
    d = subject.build(**subject.params((1,)))
    rows = data.draw(st.sampled_from([9, 9, 9, 0, 1, 2]))
    x = d.sample(9, rng=0)[:rows, 0]
    x = data.draw(hostile.arguments(x.astype(np.result_type(x, float)), spoil=2), label="x")
    weights = data.draw(hostile.arguments(np.ones(rows)), label="weights")
    censoring = data.draw(hostile.arguments(np.zeros(rows), spoil=6), label="censoring")
    whole = {k: p[0] for k, p in subject.params((1,)).items() if p.dtype.kind == "i"}

    def fit(x, weights, censoring):
        result = type(d).fit(x, weights=weights, censoring=censoring, **whole)
        assert not (result.converged and np.isnan(result.log_likelihood))
        return result.params, result.log_likelihood, result.converged

    assert_agrees(fit, x, weights, censoring, what="fit")
