"""Divergences on CUDA agree with the CPU, and their kernels compile for an H100."""

import numpy as np
import pytest

import numbadist as nd
from tests.cuda.test_cuda_compile import compile_launched
from tests.cuda.test_cuda_parity import assert_same
from tests.kl.test_kl import entries
from tests.kl_cases import build, members

pytestmark = pytest.mark.usefixtures("gpu")
exhaustive = pytest.mark.exhaustive
# One pair for each way in which a divergence is computed.
WITHIN = "Beta Binomial ContinuousBernoulli Gumbel Categorical Dirichlet LKJCholesky Wishart"
PAIRS = [
    *[(name, name) for name in WITHIN.split()],
    ("MultivariateNormal", "LowRankMultivariateNormal"),
    ("TruncatedNormal", "TruncatedNormal"),
    ("Uniform", "Gamma"),
    ("Normal", "Beta"),
]


def assert_agree(p, q):
    for on_device, on_host in zip(entries(p.to("cuda"), q), entries(p, q), strict=True):
        assert_same(on_device, on_host)


def test_one_law_on_the_device_brings_the_work_there():
    p, q = nd.Normal(np.float32([0, 1, 2]), 0.5), nd.Normal(np.float32([1, 1, 1]))
    assert_agree(p, q)
    assert_same(nd.kl_divergence(p, q.to("cuda")), nd.kl_divergence(p, q))
    assert_agree(nd.Independent(p, 1), nd.Independent(q, 1))


@exhaustive
@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_each_kind_of_rule(first, second, stand_in, compiler):
    assert_agree(build(members(first, 0)[0]).expand(2), build(members(second, 1)[-1]))
    assert list(compile_launched(stand_in, compiler))


@exhaustive
def test_a_diagonal_normal_and_a_numerical_pair():
    diagonal = nd.Independent(nd.Normal([0.0, 1.0, 2.0], 0.5), 1)
    assert_agree(diagonal, build(members("MultivariateNormal", 0)[0]))
    p, q = nd.Uniform([0.2, 0.4], 0.9), nd.Normal() + 1
    for function in (
        nd.kl_divergence,
        lambda *laws, **on: nd.grad_kl_divergence(*laws, **on)[0]["low"],
    ):
        assert_same(function(p.to("cuda"), q, numerical=True), function(p, q, numerical=True))


@exhaustive
def test_large_low_rank_laws():
    rng = np.random.default_rng(0)
    laws = [(rng.normal(size=40), rng.normal(size=(40, 2)), np.ones(40) + i) for i in range(2)]
    assert_agree(*(nd.LowRankMultivariateNormal(*params) for params in laws))
