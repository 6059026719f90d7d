"""Truncated normals in the tails and on narrow intervals, and a diagonal against a full normal."""

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose

import numbadist as nd
from tests.exact.divergences import by_formula, exactly
from tests.kl_cases import build, members

INF = np.inf
NAMES = "loc", "scale", "low", "high"


def exact_truncated(numbers):
    laws = (dict(zip(NAMES, part, strict=True)) for part in (numbers[:4], numbers[4:]))
    return by_formula(*(("TruncatedNormal", law) for law in laws))


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ((0.4, 0.7, -1.0, 2.0), (-0.3, 1.6, -1.5, INF)),
        ((0.0, 1.0, 500.0, INF), (1.0, 1.5, 499.0, INF)),
        ((0.0, 1.0, -INF, -1e6), (3.0, 1.0, -INF, -1e6)),
        ((0.0, 1.0, 3.0, 3 + 1e-9), (5.0, 0.2, 3.0, 3 + 1e-9)),
        ((1.0, 2.0, -1.0, 5.0), (1 + 1e-9, 2 - 1e-9, -1 - 1e-12, 5 + 1e-13)),
        ((1e-200, 2e-200, 0.0, 3e-200), (0.0, 1e-200, -1e-200, 3e-200)),
        ((0.0, 1.0, -INF, INF), (1.0, 30.0, -INF, INF)),
    ],
)
def test_truncated_normals_against_mpmath(p, q):
    laws = nd.TruncatedNormal(*p), nd.TruncatedNormal(*q)
    found = [g for side in nd.grad_kl_divergence(*laws) for g in side.values()]
    with mp.workdps(150):
        numbers = exactly([*p, *q])
        value = exact_truncated(numbers)
        assert_allclose(nd.kl_divergence(*laws), float(value), rtol=1e-12)
        for i, inwards in enumerate([1, 1, 1, -1, 1, 1, -1, 1]):  # p's support must stay in q's
            step = inwards * p[1] * mpf(10) ** -60
            moved = exact_truncated([x + step * (j == i) for j, x in enumerate(numbers)])
            assert_allclose(found[i], float((moved - value) / step), rtol=1e-11, err_msg=str(i))
    assert nd.kl_divergence(laws[0], laws[0]) == 0


def test_a_truncated_normal_that_lacks_the_support():
    p, q = nd.TruncatedNormal(0.0, 1.0, [-1.0, 0.0], [1.0, 99.0]), nd.TruncatedNormal(0, 1, 0, 98)
    assert (nd.kl_divergence(p, q) == INF).all()
    assert not np.any([list(side.values()) for side in nd.grad_kl_divergence(p, q)])


@pytest.mark.parametrize("family", ["MultivariateNormal", "LowRankMultivariateNormal"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_diagonal_normal_against_a_full_one(family, order):
    full, scale = members(family, 0)[0], [0.5, 1.5, 2.0]
    loc = np.array([[0.1, -0.4, 1.0], [2.0, 0.0, 0.3]])
    laws = (nd.Independent(nd.Normal(loc, scale), 1), build(full))[::order]
    same = (
        "MultivariateNormal",
        exactly({"loc": list(loc[1]), "scale_tril": np.diag(scale).tolist()}),
    )
    expected = by_formula(*(same, (family, exactly(full[1])))[::order])
    assert_allclose(nd.kl_divergence(*laws)[1], float(expected), rtol=1e-13)
    for side, gradient in enumerate(nd.grad_kl_divergence(*laws)):
        assert list(gradient) == list(laws[side].grad_log_prob(loc))[:-1]
        for name, g in gradient.items():
            given = laws[side].base_dist if "." in name else laws[side]
            value = given.params[name.rpartition(".")[2]]
            step, ends = 1e-6 * np.arange(1, g[0].size + 1).reshape(g.shape[1:]), []
            step = step + step.T if name.endswith("matrix") else step
            for sign in (1, -1):
                pair = list(laws)
                pair[side] = pair[side].replace(**{name: value + sign * step})
                ends.append(nd.kl_divergence(*pair))
            assert_allclose((g * step).reshape(2, -1).sum(1), (ends[0] - ends[1]) / 2, rtol=1e-6)


def test_what_a_diagonal_normal_keeps_and_what_is_not_one():
    full = nd.MultivariateNormal(np.zeros(2, np.float32), np.eye(2, dtype=np.float32))
    assert nd.kl_divergence(nd.Independent(nd.Normal([0, 1], 2), 1), full).dtype == np.float32
    unchecked = nd.Normal(0.0, [[1.0, 1.0], [1.0, -1.0]], validate_args=False)
    assert_allclose(nd.kl_divergence(full, nd.Independent(unchecked, 1)), [0, np.nan])
    with pytest.raises(NotImplementedError, match=r"needs Independent\(Normal"):
        nd.kl_divergence(nd.Independent(nd.Laplace([0, 1], 1), 1), full)
