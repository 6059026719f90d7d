"""`numerical=True`, against closed forms, and where quadrature alone would be wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import numbadist as nd
from numbadist._wrappers import numerical_kl

INF = np.inf


def entries(source, p, q, **options):
    by_p, by_q = source.grad_kl_divergence(p, q, **options)
    return [source.kl_divergence(p, q, **options), *by_p.values(), *by_q.values()]


def divergence(p, q):
    return nd.kl_divergence(p, q, numerical=True)


def mixture(components, weights=(1.0, 1.0)):
    return nd.MixtureSameFamily(nd.Categorical(weights), components)


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (nd.Normal([0.0, 3.0], [[1.0], [0.01]]), nd.Normal(1.0, 2.0)),
        (nd.Uniform([0.2, -1.0], [0.9, 1.0]), nd.Uniform([0.0, -0.5], 3.0)),  # ends that move
        (nd.Uniform(0.2, 0.9), nd.Normal()),
        (nd.Categorical([1.0, 2.0, 3.0]), nd.Categorical([[3.0, 2.0, 1.0], [1.0, 0.0, 1.0]])),
        pytest.param(nd.Gamma([0.3, 2.0], 1.5), nd.Gamma(3.0, 1.0), marks=pytest.mark.exhaustive),
        pytest.param(nd.Poisson([3.0, 800.0]), nd.Poisson(2.0), marks=pytest.mark.exhaustive),
    ],
)
def test_a_pair_with_a_rule_gets_the_same_by_quadrature(p, q):
    for found, expected in zip(entries(numerical_kl, p, q), entries(nd, p, q), strict=True):
        assert found.shape == expected.shape
        assert_allclose(found, expected, rtol=1e-10, atol=1e-13)
    assert (divergence(p, q) == nd.kl_divergence(p, q)).all()


@pytest.mark.parametrize("scale", [1.0, 1e-4])
def test_a_normal_against_a_mixture(scale):
    p, q = nd.Normal(0.3, scale), mixture(nd.Normal([0.0, 1.0], [1.0, 2.0]))
    with pytest.raises(NotImplementedError, match="numerical=True"):
        nd.kl_divergence(p, q)

    def term(z):
        x = 0.3 + scale * z
        ratio = stats.norm.pdf(z) / scale / stats.norm.pdf(x, [0, 1], [1, 2]).mean()
        return stats.norm.pdf(z) * np.log(ratio)

    assert_allclose(divergence(p, q), integrate.quad(term, -12, 12, epsabs=1e-13)[0], rtol=1e-11)
    found = nd.grad_kl_divergence(p, q, numerical=True)[1]["component_distribution.loc"]
    ends = [q.replace(**{"component_distribution.loc": [0.0, 1 + h]}) for h in (1e-5, -1e-5)]
    assert_allclose(found[1], (divergence(p, ends[0]) - divergence(p, ends[1])) / 2e-5, rtol=1e-6)


def test_a_rule_that_declines_gives_way():
    p, q = 2 * nd.Normal() + 1, 3 * nd.Normal()
    with pytest.raises(NotImplementedError, match="numerical=True"):
        nd.kl_divergence(p, q)
    assert_allclose(divergence(p, q), nd.kl_divergence(nd.Normal(1, 2), nd.Normal(0, 3)), 1e-12)


def test_inf_wherever_q_lacks_the_support():
    gap = mixture(nd.Uniform([0.0, 1 + 1e-12], [1.0, 2.0]))
    for p, q in [
        (nd.Normal(), nd.Truncated(nd.Normal(), -1e3, 1e3)),
        (nd.Normal() + 1, nd.Uniform(-1e3, 1e3)),
        (nd.Uniform(0.1, 2.0), gap),
        (nd.Uniform(1.1, 3.0), gap + 1),
        (nd.Categorical([1.0, 1.0]), nd.Normal()),
        (nd.Normal(), nd.Categorical([1.0, 1.0])),
    ]:
        value, *partials = entries(nd, p, q, numerical=True)
        assert value == INF
        assert not any(g.any() for g in partials)
    assert_allclose(divergence(nd.Uniform(0.25, 0.75), gap), np.log(4), rtol=1e-12)
    no_weight = mixture(nd.Uniform([0.0, 5.0], [1.0, 6.0]), [1.0, 0.0])
    assert_allclose(divergence(no_weight, nd.Uniform(0.0, 2.0)), np.log(2), rtol=1e-12)


def test_a_narrow_peak_of_q_is_found():
    spike = mixture(nd.Normal([0.0, 0.3], [1.0, 1e-6]))
    assert_allclose(divergence(nd.Normal(), spike), 0.6931098312528584, rtol=1e-12)  # by mpmath


def test_nan_where_quadrature_cannot_see():
    assert np.isnan(numerical_kl.kl_divergence(nd.Normal(1e15, 1.0), nd.Normal(1e15, 2.0)))
    # Mass enters a category that had none, where the derivative is -inf.
    p, q = nd.Categorical([0.0, 1.0]), nd.Categorical([1.0, 1.0])
    assert np.isnan(numerical_kl.grad_kl_divergence(p, q)[0]["probs"]).tolist() == [True, False]


@pytest.mark.exhaustive
def test_nan_for_a_pole_among_too_few_floats_and_for_a_jump_that_moves():
    assert np.isnan(numerical_kl.kl_divergence(nd.Beta(2.0, 0.2), nd.Beta(1.0, 2.0)))
    steps = mixture(nd.Uniform([0.0, 1.0], [1.2, 2.0]))
    by_q = nd.grad_kl_divergence(nd.Uniform(0.5, 1.5), steps, numerical=True)[1]
    assert np.isnan(by_q["component_distribution.low"]).tolist() == [False, True]


@pytest.mark.exhaustive
def test_precision_invalid_elements_and_dask():
    p, q = nd.Normal(0.0, np.float32([1, -1]), validate_args=False), nd.Normal() + 1
    found = entries(nd, p, q, numerical=True)
    assert {each.dtype for each in found} == {np.dtype(np.float32)}
    assert all(np.isnan(each).tolist() == [False, True] for each in found)
    assert found[0][0] == 0.5
    da = pytest.importorskip("dask.array")
    lazy = divergence(nd.Normal(da.arange(3.0, chunks=2)), q)
    assert_allclose(lazy.compute(), [0.5, 0.0, 0.5], atol=1e-13)


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (nd.Censored(nd.Normal(), 0.0), "point masses"),
        (nd.VonMises(0.0, 1.0), "real line"),
        (nd.Dirichlet([1.0, 1.0]), "no rule"),
    ],
)
def test_refusals(p, message):
    for pair in ((p, nd.Normal()), (nd.Normal(), p)):
        with pytest.raises(NotImplementedError, match=message):
            divergence(*pair)
