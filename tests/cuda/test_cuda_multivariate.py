"""The multivariate families on CUDA agree with the CPU, and their kernels compile for an H100."""

import pickle

import numpy as np
import pytest

import numbadist as nd
from tests.cuda.test_cuda_compile import compile_launched
from tests.cuda.test_cuda_parity import assert_same
from tests.families.multivariate.cases import CASES, SUMMARIES, definite, over_cases, summary
from tests.families.multivariate.test_generator import CALLS

pytestmark = pytest.mark.usefixtures("gpu")
exhaustive = pytest.mark.exhaustive


def every_result(case, dtype, device):
    home = case.make((2,), dtype=dtype)
    d, x = home.to(device), home.sample(3, rng=0)
    total, summed = d.log_likelihood_and_grad(x, np.array([[0.0], [0.5], [2.0]], dtype))
    results = {"sample": d.sample(3, rng=0), "log_prob": d.log_prob(x), "total": total}
    results |= {name: summary(d, name) for name in set(SUMMARIES) - set(case.lacks)}
    for name in ("probs", "logits", "scale_tril", "covariance_matrix", "precision_matrix"):
        if hasattr(case.family, name):
            results[name] = getattr(d, name)
    if "entropy" not in case.lacks:
        results |= {f"entropy {name}": g for name, g in d.grad_entropy().items()}
    if d.has_rsample:
        pulled = d.rsample_vjp(3, rng=0)[1](np.cos(np.arange(x.size)).reshape(x.shape))
        results |= {f"pulled {name}": g for name, g in pulled.items()}
    results |= {f"partial {name}": g for name, g in d.grad_log_prob(x).items()}
    return results | {f"summed {name}": g for name, g in summed.items()}


@exhaustive
@over_cases()
def test_every_method(case):
    for dtype in (np.float64, np.float32):
        expected = every_result(case, dtype, "cpu")
        for name, result in every_result(case, dtype, "cuda").items():
            assert_same(result, expected[name], name)


def test_work_goes_where_it_is_asked(gpu):
    d = nd.MultivariateNormal(np.ones(6), definite(np.random.default_rng(0), (6, 6)))
    x = d.sample(5, rng=0)
    on_device = d.sample(5, rng=0, device="cuda")
    assert_same(on_device, x)
    assert_same(d.log_prob(on_device), d.log_prob(x))
    assert_same(d.sample(out=gpu.empty(x.shape, x.dtype), rng=0), x)
    assert_same(pickle.loads(pickle.dumps(d.to("cuda"))).expand(2).mean, np.ones((2, 6)))
    there, here = (d.rsample_vjp(5, rng=0, device=on)[1](x) for on in ("cuda", "cpu"))
    assert_same(there["covariance_matrix"], here["covariance_matrix"])
    with pytest.raises(ValueError, match=r"positive definite, got .* at index 1"):
        nd.MultivariateNormal([0, 0], [np.eye(2), [[1, 2], [2, 1]]], device="cuda")


@exhaustive
@pytest.mark.parametrize(
    "d",
    [
        nd.Dirichlet([0.01, 2.0]),
        nd.Multinomial(5, [1.0, 2.0]),
        nd.Multinomial(300, [1.0, 2.0]),
        nd.Multinomial(10**9, [1.0, 2.0]),
        nd.MultivariateHypergeometric([50, 70], 80),
        nd.MultivariateHypergeometric([500, 700], 400),
    ],
    ids=repr,
)
def test_each_sampler_over_several_blocks(d):
    assert_same(d.sample(5000, rng=0, device="cuda"), d.sample(5000, rng=0))


@exhaustive
def test_a_tiny_diagonal_keeps_its_gradient():
    d = nd.LowRankMultivariateNormal(np.zeros(3), [[1.0], [2.0], [0.5]], [1.0, 1e-10, 2.0])
    assert_same(d.to("cuda").grad_entropy()["cov_diag"], d.grad_entropy()["cov_diag"])


@exhaustive
def test_invalid_parameters_give_nan():
    d = nd.Wishart(3, [np.eye(2), [[1, 2], [2, 1]]], validate_args=False)
    x = [[np.eye(2)], [-np.eye(2)]]
    assert_same(d.to("cuda").log_prob(x), d.log_prob(x))


@exhaustive
@pytest.mark.parametrize("name", CALLS)
def test_generator_methods(name):
    x, y = (getattr(nd.default_rng(0), name)(*CALLS[name], 9, device=on) for on in ("cuda", "cpu"))
    assert_same(x, y)


@exhaustive
def test_every_kernel_compiles(stand_in, compiler):
    for case in CASES:
        every_result(case, np.float64, "cuda")
    nd.Multinomial([5, 5], [1.0, 2.0]).sample(100, device="cuda")
    nd.Multinomial([10**9, 5], [1.0, 2.0], device="cuda").sample(3)
    nd.MultivariateHypergeometric([9, 9], 2).sample(3, device="cuda")
    # One layout of each is enough: the others differ only in how they find their operands.
    own = stand_in.launched
    stand_in.launched[:] = {name.split(".float")[0].split(".n.")[0]: name for name in own}.values()
    names = " ".join(name for name, _ in compile_launched(stand_in, compiler))
    for part in ("with_repl", "without_repl", "by_search", "log_odds", "LogGamma", "Binomial"):
        assert part in names


@exhaustive
def test_many_draws_from_an_urn_and_a_likelihood_with_no_gradient(stand_in, compiler):
    urn = nd.MultivariateHypergeometric([9, 4, 7], 6)
    assert_same(urn.to("cuda").sample(2**13, rng=0), urn.sample(2**13, rng=0))
    d = nd.Dirichlet([9.0, 4.0, 7.0])
    x = d.sample(5, rng=0)
    assert_same(d.to("cuda").log_likelihood(x), d.log_likelihood(x))
    assert list(compile_launched(stand_in, compiler))
