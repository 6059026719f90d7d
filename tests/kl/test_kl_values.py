"""Divergences and their gradients against mpmath."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from tests.exact.divergences import by_definition, by_formula, divergence, partial
from tests.kl_cases import FORMS, PAIRS, build, members

exhaustive = pytest.mark.exhaustive
INF = np.inf
KIN = [
    {"Gamma", "Exponential", "Chi2"},
    {"MultivariateNormal", "LowRankMultivariateNormal"},
]
WITHIN = [(p, q) for p, q in PAIRS if p == q or any({p, q} <= kin for kin in KIN)]
ACROSS = [pair for pair in PAIRS if pair not in WITHIN and "Multinomial" not in pair]
FAMILIES = [p for p, q in WITHIN if p == q]
COMMON = {"Normal", "Gamma", "Categorical", "MultivariateNormal", "Poisson"}


def over(pairs, is_common):
    cases = [
        pytest.param(*pair, marks=() if is_common(*pair) else exhaustive, id="-".join(pair))
        for pair in pairs
    ]
    return pytest.mark.parametrize(("first", "second"), cases)


over_families = pytest.mark.parametrize(
    "family", [pytest.param(name, marks=() if name in COMMON else exhaustive) for name in FAMILIES]
)


def check(p, q, method=by_formula, digits=120, rtol=1e-12, gradient_rtol=1e-11, atol=0.0):
    laws, what = (build(p), build(q)), f"{p} || {q}"
    value, expected = nd.kl_divergence(*laws), divergence(method, p, q, digits)
    assert_allclose(value, expected, rtol, err_msg=what)
    for side, gradient in enumerate(nd.grad_kl_divergence(*laws) if gradient_rtol else ()):
        assert list(gradient) == [
            k for k in laws[side].params if k in laws[side]._gradient_shapes()
        ]
        for name, found in gradient.items():
            if name == "total_count" and method is by_formula:
                continue  # the formula holds along equal counts only
            wanted = 0.0 if expected == INF else partial(method, p, q, side, name, digits)
            slack = gradient_rtol * np.abs(wanted).max() * (np.ndim(wanted) > 1) + atol
            assert_allclose(found, wanted, gradient_rtol, slack, err_msg=f"{side} {name} {what}")


def form_pairs(first, second):
    """Each form on each side, and with a different form opposite."""
    ours, theirs = members(first, 0), members(second, 1)
    if first == second and len(ours) == 2:
        return list(itertools.product(ours, theirs))
    return list(zip(ours * len(theirs), theirs[::-1] * len(ours), strict=True))[
        : max(len(ours), len(theirs))
    ]


@over(WITHIN, lambda p, q: p == q and p in COMMON)
def test_within_a_family(first, second):
    for p, q in form_pairs(first, second):
        check(p, q)


@exhaustive
@pytest.mark.parametrize(
    "family",
    [f for f in FAMILIES if not build(members(f, 0)[0]).event_shape and f != "Categorical"],
)
def test_the_formulas_agree_with_the_definition(family):
    p, q = members(family, 0)[0], members(family, 1)[0]
    assert_allclose(divergence(by_formula, p, q, 20), divergence(by_definition, p, q, 20), 1e-12)


@over(
    ACROSS, lambda p, q: (p, q) in [("Gamma", "Normal"), ("Uniform", "Gamma"), ("Normal", "Beta")]
)
def test_across_families(first, second):
    for p, q in form_pairs(first, second):
        check(p, q, by_definition, 21, gradient_rtol=1e-9, atol=1e-12)


def nudged(law, size):
    rng = np.random.default_rng(0)
    params = dict(law[1])
    for name in sorted(set(params) - {"total_count", "dim"}):
        noise = rng.uniform(0.5, 1.0, np.shape(params[name]))
        noise = noise + noise.T if name.endswith("matrix") else noise
        sign = -1 if name == "low" or (law[0], name) == ("Pareto", "scale") else 1
        params[name] = (np.array(params[name]) * (1 + sign * size * noise)).tolist()
    return law[0], params


@over_families
def test_equal_and_nearly_equal_laws(family):
    for p in members(family, 0):
        assert nd.kl_divergence(build(p), build(p)) == 0
        # Factoring a matrix rounds it, which a change of 1e-9 shows in its seventh digit.
        factored = any(name.endswith("matrix") or name == "cov_diag" for name in p[1])
        for size in (1e-9, 1e-3, 0.1):
            rtol = 1e-12 + factored * 1e-14 / size
            check(p, nudged(p, size), rtol=rtol, gradient_rtol=100 * rtol)


SIZES = [1e-300, 1e-20, 1e-3, 0.9, 1.0, 7.5, 1e6, 1e15, 1e300]
CHANCES = [0.0, 1e-320, 1e-300, 1e-10, 0.3, 0.5, 1 - 1e-10, 1.0]
LOGITS = [-INF, -800.0, -700.0, -30.0, -1e-10, 0.0, 2.0, 36.0, 700.0, INF]


def extreme_members(family, rng, count):
    """Valid members with each number drawn from the ends of its range."""
    while count:
        _, params = members(family, 0)[rng.integers(len(FORMS[family]))]
        for name in params:
            signed = name in ("loc", "low", "high")
            choices = {"probs": CHANCES, "logits": LOGITS}.get(name, SIZES)
            choices = [0.0, *SIZES, *-np.array(SIZES)] if signed else choices
            if name not in ("total_count", "dim"):
                params[name] = rng.choice(choices, np.shape(params[name])).tolist()
        try:
            build((family, params))
        except ValueError:
            continue
        count -= 1
        yield family, params


@pytest.mark.parametrize(
    "family",
    [
        pytest.param(name, marks=() if name in COMMON else exhaustive)
        for name in FAMILIES
        if "Multivariate" not in name and name != "Wishart"
    ],
)
def test_extreme_parameters(family):
    laws = list(extreme_members(family, np.random.default_rng(1), 120))
    for p, q in zip(laws[::2], laws[1::2], strict=True):
        first, second = build(p), build(q)
        assert nd.kl_divergence(first, first) == 0, p
        found, expected = nd.kl_divergence(first, second), divergence(by_formula, p, q, 700)
        assert found >= 0, (p, q)
        assert_allclose(found, expected, 1e-11, 1e-300, err_msg=f"{p} || {q}")
        for gradient in nd.grad_kl_divergence(first, second):
            for name, g in gradient.items():
                assert not np.isnan(g).any(), (name, p, q)
                assert found < INF or not g.any(), (name, p, q)


@exhaustive
def test_extreme_parameters_across_families():
    rng = np.random.default_rng(0)
    for first, second in ACROSS:
        if build(members(first, 0)[0]).support.is_discrete:
            continue
        laws = extreme_members(first, rng, 12), extreme_members(second, rng, 12)
        for p, q in zip(*laws, strict=True):
            by_p, by_q = nd.grad_kl_divergence(build(p), build(q))
            assert nd.kl_divergence(build(p), build(q)) >= 0, (p, q)
            assert not np.isnan([*by_p.values(), *by_q.values()]).any(), (p, q)


def test_normal_in_single_precision():
    rng = np.random.default_rng(0)
    scales = 10 ** rng.uniform(-20, 20, 500)
    changes = np.exp(rng.normal(size=500) * 10 ** rng.uniform(-6, 0.5, 500))
    usual = [nd.Normal(0, s, dtype=np.float32) for s in (scales, scales * changes)]
    for p, q in [usual, (nd.Normal(np.float32(1), 1e-42), nd.Normal(0, 2))]:
        wide = p.astype(np.float64), q.astype(np.float64)
        assert_allclose(nd.kl_divergence(p, q), nd.kl_divergence(*wide), 2e-6)
        by_q, expected = nd.grad_kl_divergence(p, q)[1], nd.grad_kl_divergence(*wide)[1]
        assert_allclose(by_q["scale"], expected["scale"], 2e-6)


def gamma(a, rate):
    return "Gamma", {"concentration": a, "rate": rate}


def beta(a, b):
    return "Beta", {"concentration1": a, "concentration0": b}


def wishart(df, scale):
    return "Wishart", {"df": df, "scale_tril": [[scale, 0.0], [0.5 * scale, 2 * scale]]}


def by_logits(family, logits, **others):
    return family, others | {"logits": logits}


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (gamma(1e15, 3e15), gamma(1.5e15, 4.5e15 + 1e7)),
        (gamma(1e-8, 1e-100), gamma(3e-8, 1e100)),
        (gamma(1.0, 2.0), gamma(1e12, 3.0)),
        (
            by_logits("Categorical", [0.0, -100.0, 1e-9]),
            by_logits("Categorical", [0.0, -101.0, 0.0]),
        ),
        (by_logits("Categorical", [0.0, -900.0]), by_logits("Categorical", [-900.0, 0.0])),
        *[
            pytest.param(*pair, marks=exhaustive)
            for pair in [
                (beta(1e14, 3e14), beta(2e14, 6e14 + 1e6)),
                (beta(1e12, 1.0), beta(2e12, 1.5)),
                (beta(1e-3, 1e-4), beta(5.0, 1e9)),
                (wishart(1e12, 1e-6), wishart(4e12, 0.6e-6)),
                (wishart(1e12, 1e-6), wishart(3.0, 1.0)),
                (wishart(1.0 + 1e-9, 1.0), wishart(50.0, 1e-3)),
                (by_logits("Bernoulli", 0.0), by_logits("Bernoulli", 1e-12)),
                (by_logits("Bernoulli", 60.0), by_logits("Bernoulli", 61.0)),
                (by_logits("Bernoulli", -600.0), by_logits("Bernoulli", 600.0)),
                (by_logits("Geometric", -36.0), by_logits("Geometric", 50.0)),
                (by_logits("ContinuousBernoulli", 0.0), by_logits("ContinuousBernoulli", 1e-7)),
                (by_logits("ContinuousBernoulli", 1e9), by_logits("ContinuousBernoulli", 1.01e9)),
            ]
        ],
    ],
)
def test_where_the_plain_formulas_cancel(p, q):
    check(p, q, digits=700, rtol=1e-11, gradient_rtol=1e-9)


@exhaustive
@pytest.mark.parametrize("rest", [1e-3, 3e-5, 1e-12, 1e-100])
def test_one_share_that_is_nearly_the_whole(rest):
    check(beta(1.0, rest), beta(2.0, rest), digits=300, rtol=1e-11, gradient_rtol=None)
    p, q = (("Dirichlet", {"concentration": [rest, a, 2 * rest]}) for a in (0.5, 0.51))
    check(p, q, digits=300, rtol=1e-11, gradient_rtol=None)


def binomial(n, probs):
    return "Binomial", {"total_count": n, "probs": probs}


@exhaustive
def test_unequal_counts_of_trials():
    check(binomial(3, 0.4), binomial(8, 0.2), by_definition, 40)
    check(binomial(2000, 0.5), binomial(2100, 0.48), by_definition, 30, 1e-11, 1e-9)
    counts, chances = [0, 4, 4, 4, 9, 9], [0.5, 0.0, 1.0, 0.5, 0.0, 0.5]
    found = nd.kl_divergence(nd.Binomial(counts, chances), nd.Binomial(6, 0.25))
    laws = [binomial(*pair) for pair in zip(counts, chances, strict=True)]
    assert_allclose(
        found, [divergence(by_definition, p, binomial(6, 0.25), 30) for p in laws], 1e-13
    )
    assert np.isfinite(found).tolist() == [True] * 5 + [False]
    # At this size both laws are normal, with one mean and variances in the ratio 2 to 3.
    huge = nd.kl_divergence(nd.Binomial(2**50, 0.5), nd.Binomial(2**51, 0.25))
    assert_allclose(huge, 0.5 * (2 / 3 - 1 - np.log(2 / 3)), 1e-12)


@exhaustive
def test_negative_binomial_counts():
    p, q = members("NegativeBinomial", 0)[0], members("NegativeBinomial", 1)[1]
    check(p, q, by_definition, 40)
    with pytest.raises(NotImplementedError, match=r"one total_count only, got p=3.0, q=2.0 at"):
        nd.kl_divergence(nd.NegativeBinomial([2, 3], 0.5), nd.NegativeBinomial(2, 0.5))


@exhaustive
def test_complex_normal_is_two_normals():
    p, q = nd.ComplexNormal(1 + 2j, 0.5), nd.ComplexNormal(-1j, 2.0)
    parts = nd.Normal([1, 2], 0.5 / np.sqrt(2)), nd.Normal([0, -1], 2.0 / np.sqrt(2))
    assert_allclose(nd.kl_divergence(p, q), nd.kl_divergence(*parts).sum(), 1e-14)
    for ours, real in zip(nd.grad_kl_divergence(p, q), nd.grad_kl_divergence(*parts), strict=True):
        assert_allclose(ours["loc"], real["loc"] @ [1, 1j], 1e-14)
        assert_allclose(ours["scale"], real["scale"].sum() / np.sqrt(2), 1e-14)


def test_large_low_rank_laws_agree_with_dense_ones():
    rng, size = np.random.default_rng(0), 40
    p, q = (
        nd.LowRankMultivariateNormal(
            rng.normal(size=(*batch, size)),
            rng.normal(size=(size, rank)),
            rng.uniform(0.5, 2, size),
        )
        for batch, rank in (((2,), 3), ((), 2))
    )
    dense = [nd.MultivariateNormal(d.loc, d.covariance_matrix) for d in (p, q)]
    assert_allclose(nd.kl_divergence(p, q), nd.kl_divergence(*dense), 1e-12)
    assert not nd.kl_divergence(p, p).any()
    gradients = nd.grad_kl_divergence(p, q), nd.grad_kl_divergence(*dense)
    for d, ours, theirs in zip((p, q), *gradients, strict=True):
        by_covariance = theirs["covariance_matrix"]
        assert_allclose(ours["loc"], theirs["loc"], 1e-10)
        assert_allclose(ours["cov_factor"], 2 * by_covariance @ d.cov_factor, 1e-9)
        assert_allclose(ours["cov_diag"], by_covariance.diagonal(0, -2, -1), 1e-9)
