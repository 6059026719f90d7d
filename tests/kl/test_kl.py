"""The rules that exist, how one is chosen, and what all of them do with shapes and bad input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._kl import registry
from tests.kl_cases import build, members
from tests.test_examples import printed_numbers

exhaustive = pytest.mark.exhaustive
INF = np.inf

# The keys of the registry of torch 2.14, as each p with its qs. Its one other key is the rule for
# two laws of any one exponential family; the second table has what that and inheritance reach.
TORCH = {
    "Bernoulli": "Bernoulli Poisson",
    "Beta": "Beta ContinuousBernoulli Exponential Gamma Normal Pareto Uniform",
    "Binomial": "Binomial",
    "Categorical": "Categorical",
    "Cauchy": "Cauchy",
    "ContinuousBernoulli": "ContinuousBernoulli Exponential Normal Pareto Uniform",
    "Dirichlet": "Dirichlet",
    "Exponential": "Beta ContinuousBernoulli Exponential Gamma Gumbel Normal Pareto Uniform",
    "Gamma": "Beta ContinuousBernoulli Exponential Gamma Gumbel Normal Pareto Uniform",
    "Geometric": "Geometric",
    "Gumbel": "Beta ContinuousBernoulli Exponential Gamma Gumbel Normal Pareto Uniform",
    "HalfNormal": "HalfNormal",
    "Independent": "Independent",
    "Laplace": "Beta ContinuousBernoulli Exponential Gamma Laplace Normal Pareto Uniform",
    "LowRankMultivariateNormal": "LowRankMultivariateNormal MultivariateNormal",
    "MultivariateNormal": "LowRankMultivariateNormal MultivariateNormal",
    "Normal": "Beta ContinuousBernoulli Exponential Gamma Gumbel Laplace Normal Pareto Uniform",
    "OneHotCategorical": "OneHotCategorical",
    "Pareto": "Beta ContinuousBernoulli Exponential Gamma Normal Pareto Uniform",
    "Poisson": "Bernoulli Binomial Poisson",
    "TransformedDistribution": "TransformedDistribution",
    "Uniform": "Beta ContinuousBernoulli Exponential Gamma Gumbel Normal Pareto Uniform",
}
INHERITED = "Wishart LogNormal InverseGamma HalfCauchy LogisticNormal Weibull"


def test_every_pair_of_torch_has_a_rule_and_a_gradient():
    pairs = [(p, q) for p, qs in TORCH.items() for q in qs.split()]
    assert len(pairs) == 87 - 1
    for heir, base in [
        ("Chi2", "Gamma"),
        ("OneHotCategoricalStraightThrough", "OneHotCategorical"),
    ]:
        pairs += [(heir, q) for p, q in pairs if p == base]
        pairs += [(p, heir) for p, q in pairs if q == base]
    for p, q in pairs + [(name, name) for name in INHERITED.split()]:
        assert registry._rule(getattr(nd, p), getattr(nd, q)).gradient is not None


@pytest.fixture
def own_rules():
    before = dict(registry.RULES)
    yield
    registry.RULES.clear()
    registry.RULES.update(before)


class Shifted(nd.Normal):
    pass


@pytest.mark.usefixtures("own_rules")
def test_the_most_specific_rule_is_used():
    p, q = Shifted(1.0), nd.Normal()
    nd.register_kl(nd.Distribution, nd.Distribution)(lambda p, q: "any")
    assert nd.kl_divergence(p, q) == 0.5
    assert nd.kl_divergence(nd.Zipf(2.0), q) == "any"

    @nd.register_kl(Shifted, nd.Normal)
    def first(p, q):
        return "first"

    assert first(p, q) == nd.kl_divergence(p, q) == "first"
    assert nd.kl_divergence(q, p) == 0.5
    nd.register_kl(nd.Normal, Shifted)(lambda p, q: "second")
    with pytest.warns(RuntimeWarning, match=r"register one for KL\(Shifted \|\| Shifted\)"):
        assert nd.kl_divergence(p, p) == "first"


@pytest.mark.usefixtures("own_rules")
def test_a_rule_replaces_ours_and_its_gradient():
    d = nd.Normal(np.zeros(3))
    nd.register_kl(nd.Normal, nd.Normal)(lambda p, q: np.ones(3))
    assert nd.kl_divergence(nd.Independent(d, 1), nd.Independent(d, 1)) == 3
    with pytest.raises(NotImplementedError, match=r"KL\(Normal \|\| Normal\) has no gradient"):
        nd.grad_kl_divergence(d, d)
    nd.register_kl(nd.Normal, nd.Normal, grad=lambda p, q: ({"loc": 2}, {}))(lambda p, q: 1)
    assert nd.grad_kl_divergence(d, d) == ({"loc": 2}, {})


def test_refusals():
    for function in (nd.kl_divergence, nd.grad_kl_divergence):
        with pytest.raises(NotImplementedError, match=r"no rule for KL\(Normal \|\| Poisson\)"):
            function(nd.Normal(), nd.Poisson(1.0))
        with pytest.raises(TypeError, match="q must be a distribution, got float"):
            function(nd.Normal(), 1.0)
        with pytest.raises(ValueError, match=r"KL\(Normal \|\| Normal\).*\(3,\).*\(2,\)"):
            function(nd.Normal([0, 0]), nd.Normal([0, 0, 0]))
        with pytest.raises(ValueError, match=r"event shapes \(2,\) and \(3,\) differ"):
            function(nd.Dirichlet([1, 1]), nd.Dirichlet([1, 1, 1]))
        with pytest.raises(ValueError, match="p has 2 categories, but q has 3"):
            function(nd.Categorical([1, 1]), nd.Categorical([1, 1, 1]))
    with pytest.raises(TypeError, match="type_q must be a Distribution subclass"):
        nd.register_kl(nd.Normal, nd.Normal())
    with pytest.raises(TypeError, match="grad must be a function"):
        nd.register_kl(nd.Normal, nd.Normal, grad=1)


KINDS = [
    ("Normal", "Normal"),
    ("Gamma", "Normal"),
    ("Normal", "Gamma"),
    ("Categorical", "Categorical"),
    ("MultivariateNormal", "LowRankMultivariateNormal"),
    *[
        pytest.param(name, name, marks=exhaustive)
        for name in ("Binomial", "Beta", "Dirichlet", "Wishart", "Multinomial", "LogisticNormal")
    ],
]


def entries(p, q):
    by_p, by_q = nd.grad_kl_divergence(p, q)
    return [nd.kl_divergence(p, q), *by_p.values(), *by_q.values()]


@pytest.mark.parametrize(("first", "second"), KINDS)
def test_shapes_and_precision(first, second):
    p, q = build(members(first, 0)[0]), build(members(second, 1)[0])
    alone = entries(p, q)
    assert type(alone[0]) is np.float64
    for shapes in [((4, 1), (2,)), ((), (3,)), ((1,), ()), ((0,), ())]:
        batch = np.broadcast_shapes(*shapes)
        for found, one in zip(
            entries(p.expand(shapes[0]), q.expand(shapes[1])), alone, strict=True
        ):
            assert found.shape == batch + one.shape
            assert found.flags.writeable
            assert_allclose(found, np.broadcast_to(one, found.shape), 1e-13)
    single = p.astype(np.float32), q.astype(np.float32)
    for found, one in zip(entries(*single), alone, strict=True):
        assert found.dtype == np.float32
        assert_allclose(found, one, 1e-4)
    numbers = not any(map(np.ndim, q.params.values()))
    assert nd.kl_divergence(single[0], q).dtype == (np.float32 if numbers else np.float64)
    assert nd.kl_divergence(single[0], q.astype(np.float64)).dtype == np.float64


@pytest.mark.parametrize(("first", "second"), KINDS)
@pytest.mark.parametrize("side", [0, 1])
def test_an_invalid_element_gives_nan_and_spares_the_others(first, second, side):
    laws = [members(first, 0)[0], members(second, 1)[0]]
    built = list(map(build, laws))
    alone, (name, value) = entries(*built), list(laws[side][1].items())[-1]
    broken = laws[side][1] | {name: [-np.array(value), value, np.nan * np.array(value)]}
    built[side] = build((laws[side][0], broken), validate_args=False)
    for found, one in zip(entries(*built), alone, strict=True):
        assert np.isnan(found[::2]).all()
        assert_allclose(found[1], one, 1e-13)


def test_a_support_that_fits_is_judged_for_each_element():
    p, q = nd.Uniform([-1.0, 0.0, 1.0], 2.0), nd.Exponential(1.0)
    assert_allclose(nd.kl_divergence(p, q), [INF, 1 - np.log(2), 1.5])
    assert_allclose(nd.grad_kl_divergence(p, q)[1]["rate"], [0, 0, 0.5])
    assert_allclose(nd.kl_divergence(p, nd.Gamma(1.0, 1.0)), [INF, 1 - np.log(2), 1.5])
    assert_allclose(nd.grad_kl_divergence(p, nd.Gamma(1.0, 1.0))[0]["low"], [0, 1, 1.5])


@exhaustive
def test_ends_of_supports_and_moments_that_diverge():
    flat, unit = nd.Beta(1.0, 1.0), nd.Uniform(0.0, 1.0)
    for p, q in [(flat, unit), (unit, flat), (nd.ContinuousBernoulli(0.5), unit)]:
        assert nd.kl_divergence(p, q) == pytest.approx(0, abs=1e-15)
        assert not np.isnan(entries(p, q)).any()
    heavy = nd.Pareto(1.0, [0.5, 1.0, 2.0, 3.0])
    for q, finite in [(nd.Gamma(2.0, 1.0), 2), (nd.Normal(), 3), (nd.LogNormal(), 0)]:
        value, *partials = entries(heavy, q)
        assert_array_equal(value == INF, np.arange(4) < finite)
        assert np.isfinite(partials).all()
        assert not np.array(partials)[:, :finite].any()


@exhaustive
def test_certain_outcomes():
    p, q = nd.Bernoulli([[0.0], [1.0]]), nd.Bernoulli([0.0, 0.25, 1.0])
    value, by_p, by_q = entries(p, q)
    assert_allclose(value, [[0, np.log(4 / 3), INF], [INF, np.log(4), 0]])
    assert_array_equal(by_p, [[0, -INF, 0], [0, INF, 0]])
    assert_allclose(by_q, [[1, 4 / 3, 0], [0, -4, -1]])
    logits = nd.Bernoulli(logits=p.logits), nd.Bernoulli(logits=q.logits)
    assert_allclose(entries(*logits), [value, np.zeros((2, 3)), [[0, 0.25, 0], [0, -0.75, 0]]])
    silent = nd.Poisson([0.0, 1e-9])
    assert_allclose(nd.kl_divergence(silent, nd.Binomial(3, 0.5)), [np.log(8), INF])
    assert_allclose(nd.kl_divergence(p, silent), [[0, 1e-9], [INF, 1e-9 - np.log(1e-9)]])
    assert not np.isnan(entries(p, silent)).any()


def test_unchecked_weights_past_their_limit_have_no_divergence():
    p, q = nd.Categorical([[1e308, 1], [1, 1]], validate_args=False), nd.Categorical([1, 1])
    assert_array_equal([nd.kl_divergence(p, q), nd.kl_divergence(q, p)], [[np.nan, 0]] * 2)


def test_categories_that_cannot_occur():
    p, q = nd.Categorical([[1, 1, 0, 0], [1, 1, 1, 1]]), nd.Categorical([1, 2, 1, 0])
    value, by_p, by_q = entries(p, q)
    assert_allclose(value, [np.log(2) / 2, INF])
    assert_allclose(by_p, [np.log(2) * np.array([0.25, -0.25, -INF, -0.25]), [0] * 4])
    assert_allclose(by_q, [[-0.25, 0, 0.25, 0.25], [0] * 4], atol=1e-16)
    value, by_p, by_q = entries(nd.Categorical(logits=p.logits), nd.Categorical(logits=q.logits))
    assert_allclose(value, [np.log(2) / 2, INF])
    assert_allclose(by_p, [np.log(2) * np.array([0.25, -0.25, 0, 0]), [0] * 4])
    assert_allclose(by_q, [[-0.25, 0, 0.25, 0], [0] * 4], atol=1e-16)
    assert nd.kl_divergence(nd.Categorical([1, 2, 7]), nd.Categorical([3, 6, 21])) == 0


def test_multinomials_of_unequal_counts_share_no_value():
    p, q = nd.Multinomial([1, 2], [1, 3]), nd.OneHotCategorical([1, 1])
    one = nd.kl_divergence(nd.Categorical([1, 3]), nd.Categorical([1, 1]))
    assert_array_equal(nd.kl_divergence(p, q), [one, INF])
    assert nd.kl_divergence(nd.Multinomial(0, [1, 0]), nd.Multinomial(0, [0, 1])) == 0


def test_independent_sums_over_its_event():
    base = nd.Uniform([[1.0, 2.0], [1.0, -1.0]], 3.0), nd.Exponential([1.0, 2.0])
    p, q = (nd.Independent(d, 1) for d in base)
    assert_allclose(nd.kl_divergence(p, q), [nd.kl_divergence(*base)[0].sum(), INF])
    for ours, inner in zip(nd.grad_kl_divergence(p, q), nd.grad_kl_divergence(*base), strict=True):
        assert list(ours) == [f"base_distribution.{name}" for name in inner]
        for found, expected in zip(ours.values(), inner.values(), strict=True):
            assert_array_equal(found, [expected[0], [0, 0]])
    rows = nd.Independent(nd.Categorical(np.ones((2, 3)), dtype=np.float32), 1)
    assert type(nd.kl_divergence(rows, rows)) is np.float32
    assert nd.grad_kl_divergence(rows, rows)[0]["base_distribution.probs"].shape == (2, 3)
    with pytest.raises(NotImplementedError, match="one reinterpreted_batch_ndims, got 1 and 0"):
        nd.kl_divergence(
            nd.Independent(nd.Normal([0, 0]), 1), nd.Independent(nd.Dirichlet([1, 1]), 0)
        )


def test_a_shared_bijection_changes_nothing():
    def both(transform, loc=1.0):
        return [nd.TransformedDistribution(nd.Normal(m), transform) for m in (loc, 0 * loc)]

    assert nd.kl_divergence(*both(nd.ExpTransform())) == 0.5
    assert_array_equal(nd.kl_divergence(*both(nd.AffineTransform(np.ones(3), 2.0))), [0.5] * 3)
    assert nd.kl_divergence(*both(nd.StickBreakingTransform(), np.ones(4))) == 2
    spread = both(nd.AffineTransform(np.ones(3), 2.0, event_dim=1), np.ones(1))
    assert nd.kl_divergence(*spread) == 1.5
    assert_array_equal(nd.grad_kl_divergence(*spread)[1]["base_distribution.loc"], [-1] * 3)
    with pytest.raises(NotImplementedError, match="needs equal transforms"):
        nd.kl_divergence(both(nd.ExpTransform())[0], both(nd.SigmoidTransform())[1])
    with pytest.raises(NotImplementedError, match="needs bijective transforms"):
        nd.kl_divergence(*both(nd.AbsTransform()))


def test_variational_inference_recovers_the_posterior():
    shape, exact_shape, rate, exact_rate, gap = printed_numbers("variational_inference.py")
    assert_allclose([shape, rate], [exact_shape, exact_rate], 0.02)
    assert 0 <= gap < 1e-3
